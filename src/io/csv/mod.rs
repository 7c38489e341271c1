//! CSV and TSV, as programs and spreadsheets save them.

mod header;
mod layout;
mod records;
mod write;

use super::ReadOptions;
use super::fault::{Parsed, refuse};
use super::lines::Lines;
use super::table::{self, Cell};
use crate::data::MultiLabelData;

pub(super) use layout::Layout;
pub(super) use write::{RecordWriter, guarded, write};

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
    let layout = Layout::new(&text, false, options)?;
    let (mut table, places) = (layout.empty_table(text.len())?, layout.places());
    let warnings = layout.visit_rows(&mut |cells, line| {
        table.push_row(places.iter().map(|&at| Cell::Text(&cells[at])), line)
    })?;
    drop(text);
    let mut data = table::read(&table, options)?;
    data.warnings.splice(..0, warnings);
    Ok(data)
}
