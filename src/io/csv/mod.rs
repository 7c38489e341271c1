//! CSV and TSV, as programs and spreadsheets save them.

mod header;
mod headless;
mod records;
mod respell;
mod sheet;
mod write;

use std::collections::HashMap;

use super::ReadOptions;
use super::fault::{Parsed, refuse};
use super::lines::Lines;
use super::table::{self, Grid};
use crate::data::MultiLabelData;
use crate::data::coding::numerals::Decimal;
use sheet::Sheet;

pub(super) use write::{RecordWriter, guarded, writable, write};

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let text = lines.read_to_end()?;
    if text.trim().is_empty() {
        refuse!("the file is empty");
    }
    if options.needs_labels() {
        refuse!(
            "a CSV file does not say which columns are labels: use the option `labels` or \
             `tags` or `label_count`, or `unlabelled` if there are none. If this is not CSV, use `format`"
        );
    }
    let (sheet, warnings) = Sheet::new(&text, options)?;
    let grid = Grid {
        names: sheet.names.iter().map(AsRef::as_ref).collect(),
        is_numbered: sheet.is_numbered,
        rows: &sheet,
        nrows: sheet.nrows,
        bytes: text.len(),
        header_line: sheet.header_line,
        usual_decimal: match sheet.delimiter() {
            b';' => Decimal::Comma,
            _ => Decimal::Point,
        },
        lists: HashMap::new(),
        tag_prefix: None,
    };
    let mut data = table::read(&grid, options)?;
    data.warnings.splice(..0, warnings);
    Ok(data)
}
