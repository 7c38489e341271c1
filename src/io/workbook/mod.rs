//! Workbooks of Excel and LibreOffice. A sheet's titles, header and notes are found by the rules of CSV.

mod book;
mod sheet;
mod sizes;

use super::ReadOptions;
use super::binary::{BinaryFile, without_panic};
use super::csv::Layout;
use super::fault::{Fault, Parsed, refuse};
use super::names::among;
use super::table::{self, Cell, Table};
use crate::data::MultiLabelData;
use crate::error::{listed, quoted};
use crate::warning::Warning;
use book::Book;
use sheet::Sheet;

/// The most sheets that a message lists.
const MOST_LISTED: usize = 12;

pub(super) fn read(file: &BinaryFile, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let (sheet, mut warnings) = without_panic(|| choose_sheet(&mut Book::open(file)?, options))?;
    if options.needs_labels() {
        refuse!(
            "a workbook does not say which columns are labels: use the option `labels` or `tags` or \
             `label_count`, or `unlabelled` if there are none"
        );
    }
    let table = table_in(sheet, file, options, &mut warnings)?;
    let mut data = table::read(&table, options)?;
    data.warnings.splice(..0, warnings);
    Ok(data)
}

/// The sheet that the options name, or else the only one with a table. A warning names each other that is not empty.
fn choose_sheet(book: &mut Book<'_>, options: &ReadOptions) -> Parsed<(Sheet, Vec<Warning>)> {
    let names = book.sheet_names();
    if let Some(wanted) = &options.sheet {
        let folded = |name: &str| name.trim().to_lowercase();
        let found = (names.iter().find(|it| it.0 == *wanted))
            .or_else(|| names.iter().find(|it| folded(&it.0) == folded(wanted)));
        let Some((name, _)) = found else {
            refuse!(
                "the option `sheet` names {}, but the workbook has {}",
                quoted(wanted),
                listed(names.iter().map(|it| &it.0), MOST_LISTED)
            );
        };
        let sheet = book.read_sheet(name)?;
        if sheet.is_empty() {
            refuse!("the sheet {} is empty", quoted(name));
        }
        return Ok((sheet, Vec::new()));
    }
    let wanted = options.wanted_names();
    let mut filled = Vec::new();
    for (name, is_visible) in names {
        let sheet = book.read_sheet(&name)?;
        if !sheet.is_empty() {
            filled.push(((sheet.has_table(&wanted), is_visible), name, sheet));
        }
    }
    // A table wins over notes, and then a visible sheet over a hidden one.
    let Some(best) = filled.iter().map(|it| it.0).max() else {
        refuse!("the workbook is empty");
    };
    let (mut chosen, others): (Vec<_>, Vec<_>) = filled.into_iter().partition(|it| it.0 == best);
    if chosen.len() > 1 {
        refuse!(
            "the sheets {} all have data: name one with the option `sheet`",
            listed(chosen.iter().map(|it| &it.1), MOST_LISTED)
        );
    }
    let skipped = (others.into_iter()).map(|(_, name, _)| Warning::SkippedSheet { name });
    Ok((chosen.remove(0).2, skipped.collect()))
}

/// The layout is found in the sheet's text. The cells are then taken from the sheet itself, with their types.
fn table_in(
    sheet: Sheet,
    file: &BinaryFile,
    options: &ReadOptions,
    warnings: &mut Vec<Warning>,
) -> Parsed<Table> {
    let text = sheet.to_csv(file, options.is_for_prediction())?;
    let with_commas = options.clone().delimiter(',');
    let layout = Layout::new(&text, true, &with_commas)?;
    let mut table = layout.empty_table(file.size_as_text(text.len() as u64))?;
    let (places, mut rows) = (layout.places(), sheet.rows());
    warnings.extend(layout.visit_rows(&mut |_, line| {
        let cells = rows.advance_to(line - 1);
        let blank_as_text = |&at: &usize| match cells.get(at) {
            None | Some(Cell::Null) => Cell::Text(""),
            Some(&cell) => cell,
        };
        table.push_row(places.iter().map(blank_as_text), line)
    })?);
    require_results(&sheet, &table, &places, options)?;
    Ok(table)
}

/// Refuses a formula whose result the workbook lacks, as when a program wrote it. But programs also write a text
/// such as `=)` as a formula, so a few among texts are taken as they stand.
fn require_results(
    sheet: &Sheet,
    table: &Table,
    places: &[usize],
    options: &ReadOptions,
) -> Parsed<()> {
    let (is_ignored, is_text) = (among(&options.ignore), among(&options.text));
    for (column, place) in table.columns.iter().zip(places) {
        let rows = sheet.uncomputed.get(place).into_iter().flatten();
        let mut lines = rows.map(|row| row + 1);
        let is_in_table = |line: &usize| table.source.lines.binary_search(line).is_ok();
        let name = &*column.name;
        let is_text = is_text(name) || options.text_in_training().any(|it| it == name);
        let are_texts = is_text && 2 * lines.clone().count() < table.nrows;
        if let Some(line) = lines
            .find(is_in_table)
            .filter(|_| !are_texts && !is_ignored(name))
        {
            let cause = "this cell is a formula whose result the file lacks: open the workbook in a spreadsheet and \
                         save it, or leave the column out with the option `ignore`";
            return Err(Fault::new(cause).at_line(line).in_column(name));
        }
    }
    Ok(())
}
