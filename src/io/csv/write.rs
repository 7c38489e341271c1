//! Writing CSV and TSV, with the labels last.

use std::io::{self, Write};

use crate::data::{CellValue, Column, MultiLabelData};
use crate::error::Result;
use crate::io::output::{Number, Table, require_no_weights};
use crate::io::table::cells::is_like_formula;

pub(in crate::io) fn writable(data: &MultiLabelData) -> Result<Table<'_>> {
    require_no_weights(data, "CSV")?;
    Table::new(data)
}

pub(in crate::io) fn write(out: impl Write, table: &Table<'_>, delimiter: u8) -> io::Result<()> {
    // A quoted header tells the reader that a quote which spans lines of TSV is no stray one.
    let style = match delimiter == b'\t' && table.texts().any(|text| text.contains(['\n', '\r'])) {
        true => csv::QuoteStyle::Always,
        false => csv::QuoteStyle::Necessary,
    };
    let mut writer = RecordWriter::new(out, delimiter, style);
    writer.put(table.names().map(guarded))?;
    for row in 0..table.data.nrows() {
        let units = table
            .row_names
            .iter()
            .map(|_| None)
            .chain(table.columns.list().iter().map(Column::unit));
        let features =
            (table.names_of_row(row).chain(table.cells(row)).zip(units)).map(|cell| match cell {
                (CellValue::Number(number), unit) => {
                    let written = unit.and_then(|unit| unit.written(number));
                    written.map_or_else(|| Number(number).to_string(), |text| guarded(&text))
                }
                (CellValue::Category(text), _) => guarded(text),
                (CellValue::Missing, _) => String::new(),
            });
        let label = |known: bool| u8::from(known).to_string();
        let labels = table
            .labels(row)
            .map(|it| it.map(label).unwrap_or_default());
        let mut cells: Vec<String> = features.chain(labels).collect();
        // Readers skip a row of empty cells.
        if cells.iter().all(String::is_empty) {
            cells.fill("NA".into());
        }
        writer.put(cells)?;
    }
    writer.0.flush()
}

pub(in crate::io) struct RecordWriter<W: Write>(pub(in crate::io) csv::Writer<W>);

impl<W: Write> RecordWriter<W> {
    pub(in crate::io) fn new(out: W, delimiter: u8, style: csv::QuoteStyle) -> Self {
        Self(
            csv::WriterBuilder::new()
                .delimiter(delimiter)
                .quote_style(style)
                .from_writer(out),
        )
    }

    pub(in crate::io) fn put(
        &mut self,
        cells: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> io::Result<()> {
        self.0
            .write_record(cells)
            .map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })
    }
}

/// Padding goes first, since it could hide a formula's start and the reader drops it anyway.
pub(in crate::io) fn guarded(text: &str) -> String {
    let text = text.trim();
    let guard = if is_like_formula(text) { "'" } else { "" };
    format!("{guard}{text}")
}
