//! Opening an xlsx, xls or ods file with calamine, and taking a sheet's cells from it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};

use calamine::{
    Data, DataRef, Dimensions, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError,
    XlsOptions, Xlsx, XlsxFormulaMetadata,
};
use jiff::SignedDuration;
use zip::ZipArchive;

use super::sheet::{Merged, Sheet};
use super::sizes::{self, RANGE_CELL_BYTES};
use crate::data::coding::dates;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::table::Cell;
use crate::numeric::sort_by;

const LOCKED: &str = "the workbook has a password: save it without one";

pub(super) struct Book<'a> {
    file: &'a BinaryFile,
    sheets: Sheets<BufReader<BinaryFile>>,
    /// Those of an ods file, by sheet, which calamine does not give.
    merged: HashMap<String, Vec<Merged>>,
    /// The bytes of the sheets read so far.
    unpacked: u64,
}

impl<'a> Book<'a> {
    pub(super) fn open(file: &'a BinaryFile) -> Parsed<Self> {
        let mut merged = HashMap::new();
        let sheets = if file.reader(0).fill_buf()?.starts_with(b"PK") {
            let mut zip = ZipArchive::new(file.reader(0)).map_err(damaged)?;
            let has_part = |ending: &str| zip.file_names().flatten().any(|it| it.ends_with(ending));
            if has_part("workbook.xml") {
                sizes::check_zip(file, &mut zip)?;
                Sheets::Xlsx(Xlsx::new(file.reader(0)).map_err(damaged)?)
            } else if has_part("META-INF/manifest.xml") {
                sizes::check_zip(file, &mut zip)?;
                let manifest = zip.by_name("META-INF/manifest.xml").map_err(damaged)?;
                if io::read_to_string(manifest).is_ok_and(|it| it.contains("encryption-data")) {
                    refuse!("{LOCKED}");
                }
                merged = sizes::scan_ods(file, &mut zip)?;
                Sheets::Ods(Ods::new(file.reader(0)).map_err(damaged)?)
            } else if has_part("workbook.bin") {
                refuse!("the file is a binary workbook, xlsb: save it as xlsx");
            } else {
                refuse!("the file is a zip archive, and no workbook: unpack it");
            }
        } else {
            Sheets::Xls(open_xls(file)?)
        };
        Ok(Self {
            file,
            sheets,
            merged,
            unpacked: 0,
        })
    }

    /// Each sheet of cells, and whether it is visible.
    pub(super) fn sheet_names(&self) -> Vec<(String, bool)> {
        let sheets = self.sheets.sheets_metadata().iter();
        let sheets = sheets.filter(|it| it.typ == SheetType::WorkSheet);
        (sheets.map(|it| (it.name.clone(), it.visible == SheetVisible::Visible))).collect()
    }

    pub(super) fn read_sheet(&mut self, name: &str) -> Parsed<Sheet> {
        let mut merged = self.merged_cells(name)?;
        sort_by(&mut merged, Ord::cmp);
        let is_1904 = match &self.sheets {
            Sheets::Xlsx(book) => book.has_1904_epoch(),
            Sheets::Xls(book) => book.has_1904_epoch(),
            _ => false,
        };
        let mut spend = |bytes: usize| {
            self.unpacked += bytes as u64;
            self.file.check_unpacked(self.unpacked)
        };
        let mut sheet = Sheet::default();
        if let Sheets::Xlsx(book) = &mut self.sheets {
            // Cell by cell, since calamine's range takes memory for all that lie between two.
            let mut cells = book.worksheet_cells_reader(name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
                let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
                let value = match (cell.value, &cell.formula) {
                    (DataRef::Empty, Some(formula)) => {
                        sheet.uncomputed.entry(column).or_default().push(row);
                        Data::String(format!("={}", formula_text(formula)))
                    }
                    (value, _) => value.into(),
                };
                spend(put(&mut sheet, row, column, &value, is_1904)?)?;
            }
        } else {
            let range = self.sheets.worksheet_range(name).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                let (row, column) = (top as usize + row, left as usize + column);
                spend(put(&mut sheet, row, column, value, is_1904)?)?;
            }
        }
        sheet.fill(&merged, &mut spend)?;
        Ok(sheet)
    }

    fn merged_cells(&mut self, name: &str) -> Parsed<Vec<Merged>> {
        let areas = match &mut self.sheets {
            Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
            Sheets::Xls(book) => book.merge_cells_by_sheet_name(name).map_err(damaged)?,
            _ => return Ok(self.merged.remove(name).unwrap_or_default()),
        };
        let merged = |area: Dimensions| Merged {
            column: area.start.1 as usize,
            first_row: area.start.0 as usize,
            last_row: area.end.0 as usize,
        };
        let areas = areas.into_iter().map(merged);
        Ok(areas.filter(|it| it.first_row < it.last_row).collect())
    }
}

fn formula_text(formula: &XlsxFormulaMetadata) -> &str {
    match formula {
        XlsxFormulaMetadata::Normal { formula } => formula,
        _ => "",
    }
}

fn open_xls(file: &BinaryFile) -> Parsed<Xls<BufReader<BinaryFile>>> {
    let mut compound = cfb::CompoundFile::open(file.reader(0)).map_err(damaged)?;
    // An xlsx file with a password is wrapped so.
    if compound.is_stream("EncryptedPackage") {
        refuse!("{LOCKED}");
    }
    if let Ok(stream) = compound.open_stream("Workbook") {
        sizes::check_xls(file, stream)?;
    }
    let mut options = XlsOptions::default();
    options.max_cells = (file.most_unpacked() / RANGE_CELL_BYTES) as usize;
    Xls::new_with_options(file.reader(0), options).or_else(|error| {
        if let XlsError::CellLimitExceeded { requested, .. } = error {
            file.check_unpacked(requested as u64 * RANGE_CELL_BYTES)?;
        }
        Err(match error {
            XlsError::Password => Fault::new(LOCKED),
            error => damaged(error),
        })
    })
}

/// Gives the bytes that the sheet has gained.
fn put(sheet: &mut Sheet, row: usize, column: usize, value: &Data, is_1904: bool) -> Parsed<usize> {
    let error;
    let cell = match value {
        Data::Empty => Cell::Null,
        Data::Int(number) => Cell::Number(*number as f64),
        Data::Float(number) => Cell::Number(*number),
        Data::Bool(truth) => Cell::Truth(*truth),
        Data::String(text) => Cell::Text(text.trim()),
        Data::DateTime(serial) if serial.is_duration() => Cell::Number(hours(serial.as_f64())),
        Data::DateTime(serial) => moment(serial.as_f64(), is_1904),
        Data::DateTimeIso(text) => dates::days(text)[0].map_or(Cell::Text(text), Cell::Date),
        Data::DurationIso(text) => match text.parse::<SignedDuration>() {
            Ok(span) if (0..24).contains(&span.as_hours()) && !span.is_negative() => {
                Cell::Time(span.as_secs_f64() / 3600.0)
            }
            Ok(span) => Cell::Number(span.as_secs_f64() / 3600.0),
            Err(_) => Cell::Text(text),
        },
        // As in the sheet's CSV, `#N/A` is missing, and `#DIV/0!` is refused among numbers.
        Data::Error(kind) => {
            error = kind.to_string();
            Cell::Text(&error)
        }
    };
    sheet.put(row, column, cell)
}

/// A sheet keeps time to the millisecond, and further digits are noise.
fn seconds(days: f64) -> f64 {
    (days * 86_400_000.0).round() / 1e3
}

fn hours(days: f64) -> f64 {
    seconds(days) / 3600.0
}

/// The date or the time of day that Excel's serial number stands for.
fn moment(serial: f64, is_1904: bool) -> Cell<'static> {
    let epoch = match serial {
        0.0..1.0 => return Cell::Time(hours(serial)),
        _ if is_1904 => 24_107.0,
        // Excel counts a 29 February 1900.
        1.0..60.0 => 25_568.0,
        _ => 25_569.0,
    };
    Cell::Date(seconds(serial - epoch) / 86_400.0)
}
