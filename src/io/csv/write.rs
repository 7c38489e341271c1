//! Writing CSV and TSV, with the labels last.

use std::borrow::Cow;
use std::io::{self, Write};

use csv::QuoteStyle;

use crate::data::CellValue;
use crate::io::output::{NamedRows, Number};
use crate::io::table::marks::is_like_formula;

pub(in crate::io) fn write(
    out: &mut dyn Write,
    table: &NamedRows<'_>,
    delimiter: u8,
) -> io::Result<()> {
    // A quoted header tells the reader that a quote which spans lines of TSV is no stray one.
    let style = match delimiter == b'\t' && table.text_with(&['\n', '\r']).is_some() {
        true => QuoteStyle::Always,
        false => QuoteStyle::Necessary,
    };
    let mut writer = RecordWriter::new(out, delimiter, style);
    let mut cells = Vec::from_iter(table.names().iter().map(|name| guarded(name).into()));
    writer.put(&cells)?;
    let mut units = vec![None; table.row_names.len()];
    units.extend(table.columns.list().iter().map(|column| column.unit()));
    for row in 0..table.data.nrows() {
        cells.clear();
        for (cell, unit) in table.names_of_row(row).chain(table.cells(row)).zip(&units) {
            cells.push(match cell {
                CellValue::Number(number) => match unit.and_then(|unit| unit.written(number)) {
                    Some(text) => guarded(&text).into(),
                    None => Number(number).to_string().into(),
                },
                CellValue::Category(text) => guarded(text).into(),
                CellValue::Missing => "".into(),
            });
        }
        let digit = |label: Option<bool>| label.map_or("", |it| if it { "1" } else { "0" }).into();
        cells.extend(table.labels(row).map(digit));
        // Readers skip a row of empty cells.
        if cells.iter().all(|cell| cell.is_empty()) {
            cells.fill("NA".into());
        }
        writer.put(&cells)?;
    }
    writer.0.flush()
}

pub(in crate::io) struct RecordWriter<'a>(pub(in crate::io) csv::Writer<&'a mut dyn Write>);

impl<'a> RecordWriter<'a> {
    pub(in crate::io) fn new(out: &'a mut dyn Write, delimiter: u8, style: QuoteStyle) -> Self {
        let mut builder = csv::WriterBuilder::new();
        builder.delimiter(delimiter).quote_style(style);
        Self(builder.from_writer(out))
    }

    pub(in crate::io) fn put(&mut self, cells: &[Cow<'_, str>]) -> io::Result<()> {
        let written = self.0.write_record(cells.iter().map(|it| it.as_bytes()));
        written.map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }
}

/// Puts an apostrophe before text that a spreadsheet would run. Padding is removed, since it could
/// hide a formula's start and the reader drops it anyway.
pub(in crate::io) fn guarded(text: &str) -> String {
    let text = text.trim();
    let guard = if is_like_formula(text) { "'" } else { "" };
    format!("{guard}{text}")
}
