//! Measuring what a workbook unpacks to, before calamine takes the memory for it.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::sheet::Merged;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::Parsed;

/// What calamine takes for each cell of an xls or ods sheet, even an empty one.
pub(super) const RANGE_CELL_BYTES: u64 = 64;

type Zip = ZipArchive<BufReader<BinaryFile>>;

/// Unpacks each part, as its stated size may be false. That also tests its checksum, which calamine stops short of.
pub(super) fn check_zip(file: &BinaryFile, zip: &mut Zip) -> Parsed<()> {
    let stated = zip.decompressed_size().unwrap_or_default();
    file.check_unpacked(stated.try_into().unwrap_or(u64::MAX))?;
    let mut unpacked = 0;
    for at in 0..zip.len() {
        let part = zip.by_index(at).map_err(damaged)?;
        // calamine holds every style and shared string, however short their XML is.
        let element_bytes = match part.name().map_err(damaged)?.rsplit('/').next() {
            Some("styles.xml") => 256,
            Some("sharedStrings.xml") => 16,
            _ => 0,
        };
        let mut part = BufReader::with_capacity(1 << 16, part);
        while let chunk @ [_, ..] = part.fill_buf().map_err(damaged)? {
            let length = chunk.len();
            unpacked += (length + element_bytes * memchr::memchr_iter(b'<', chunk).count()) as u64;
            file.check_unpacked(unpacked)?;
            part.consume(length);
        }
    }
    Ok(())
}

/// The extent of an ods sheet so far. A cell or a row may stand for any number of copies.
#[derive(Default)]
struct Extent {
    name: String,
    /// Where the current cell is, and how often it and its row repeat.
    row: u64,
    column: u64,
    row_copies: u64,
    copies: u64,
    /// Up to the last row and column with a value.
    height: u64,
    width: u64,
}

impl Extent {
    fn bytes(&self) -> u64 {
        (self.height.saturating_mul(self.width)).saturating_mul(RANGE_CELL_BYTES)
    }

    fn of_text(&self, length: u64) -> u64 {
        length.saturating_mul(self.copies.saturating_mul(self.row_copies).max(1))
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = element.try_get_attribute(name).ok()??;
    let value = found.normalized_value(quick_xml::XmlVersion::Implicit1_0);
    Some(value.ok()?.into())
}

fn count(element: &BytesStart<'_>, name: &str) -> u64 {
    (attribute(element, name).and_then(|it| it.parse().ok())).unwrap_or(1)
}

/// Checks the size of an ods file's sheets once their repeats are written out, and gives each one's merged cells.
pub(super) fn scan_ods(file: &BinaryFile, zip: &mut Zip) -> Parsed<HashMap<String, Vec<Merged>>> {
    let content = BufReader::new(zip.by_name("content.xml").map_err(damaged)?);
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    let (mut sheet, mut unpacked) = (Extent::default(), 0_u64);
    let mut merged = HashMap::<String, Vec<Merged>>::new();
    loop {
        buffer.clear();
        let added = match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Eof => return Ok(merged),
            Event::Text(text) => sheet.of_text(text.trim().len() as u64),
            Event::GeneralRef(_) => sheet.of_text(1),
            Event::Start(element) | Event::Empty(element) => match element.name().as_ref() {
                "table:table" => {
                    let finished = std::mem::take(&mut sheet);
                    sheet.name = attribute(&element, "table:name").unwrap_or_default();
                    finished.bytes()
                }
                "table:table-row" => {
                    sheet.row = sheet.row.saturating_add(sheet.row_copies);
                    sheet.row_copies = count(&element, "table:number-rows-repeated");
                    (sheet.column, sheet.copies) = (0, 0);
                    0
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    sheet.column = sheet.column.saturating_add(sheet.copies);
                    sheet.copies = count(&element, "table:number-columns-repeated");
                    let spanned = count(&element, "table:number-rows-spanned");
                    if spanned > 1 {
                        merged.entry(sheet.name.clone()).or_default().push(Merged {
                            column: sheet.column as usize,
                            first_row: sheet.row as usize,
                            last_row: sheet.row.saturating_add(spanned - 1) as usize,
                        });
                    }
                    let mut length = 0;
                    for part in element.attributes().flatten() {
                        let key = part.key.as_ref();
                        if key.starts_with("office:") || key == "table:formula" {
                            sheet.height = sheet.row.saturating_add(sheet.row_copies);
                            sheet.width =
                                sheet.width.max(sheet.column.saturating_add(sheet.copies));
                            length += part.value.len() as u64;
                        }
                    }
                    sheet.of_text(length)
                }
                "text:s" => sheet.of_text(count(&element, "text:c")),
                _ => 0,
            },
            _ => 0,
        };
        unpacked = unpacked.saturating_add(added);
        file.check_unpacked(unpacked.saturating_add(sheet.bytes()))?;
    }
}

/// Checks the size of an xls file's texts once each cell has its own copy of the shared one that it refers to.
pub(super) fn check_xls(file: &BinaryFile, mut stream: impl Read) -> Parsed<()> {
    const SHARED_STRINGS: usize = 0xFC;
    const CONTINUATION: usize = 0x3C;
    const STRING_CELL: usize = 0xFD;
    const PASSWORD: usize = 0x2F;
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map_err(damaged)?;
    let (mut at, mut last_kind, mut unpacked) = (0, 0, 0);
    let (mut strings, mut ends, mut lengths) = (Vec::new(), Vec::new(), None);
    while let Some((kind, length)) = integer(&bytes, at, 2).zip(integer(&bytes, at + 2, 2)) {
        let record = bytes.get(at + 4..at + 4 + length).unwrap_or_default();
        at += 4 + length;
        last_kind = if kind == CONTINUATION {
            last_kind
        } else {
            kind
        };
        match last_kind {
            PASSWORD => break,
            SHARED_STRINGS => {
                strings.extend(record);
                ends.push(strings.len());
            }
            STRING_CELL => {
                let lengths = lengths.get_or_insert_with(|| string_lengths(&strings, &ends));
                let length = integer(record, 6, 4).and_then(|string| lengths.get(string));
                // A character may take three bytes, and calamine copies the sheet once more.
                unpacked += 4 * *length.unwrap_or(&0) as u64;
            }
            _ => {}
        }
    }
    file.check_unpacked(unpacked)
}

fn integer(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    let digits = bytes.get(at..at.checked_add(width)?)?.iter().rev();
    Some(digits.fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
}

/// The characters in each shared string, as [MS-XLS] 2.5.293 lays them out. `ends` are those of the records. A string that
/// runs past one says again there whether its characters take two bytes.
fn string_lengths(strings: &[u8], ends: &[usize]) -> Vec<usize> {
    let mut at = 8;
    let next = || {
        let (length, mut flags) = (integer(strings, at, 2)?, integer(strings, at + 2, 1)?);
        let (mut left, mut trailer) = (length, 0_usize);
        at += 3;
        for (flag, width, item_bytes) in [(8, 2, 4), (4, 4, 1)] {
            if flags & flag != 0 {
                trailer = trailer.checked_add(item_bytes * integer(strings, at, width)?)?;
                at += width;
            }
        }
        loop {
            let end = *ends.get(ends.partition_point(|&end| end < at))?;
            let width = 1 + (flags & 1);
            if left * width <= end - at {
                at = (at + left * width).checked_add(trailer)?;
                return Some(length);
            }
            left -= (end - at) / width;
            (flags, at) = (integer(strings, end, 1)?, end + 1);
        }
    };
    std::iter::from_fn(next).collect()
}
