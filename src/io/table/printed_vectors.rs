//! Vectors that a program has printed into one cell each, as pandas writes a column of embeddings to CSV.

use std::borrow::Cow;

use super::cells::Cell;
use super::columns::{Kind, Table, TableColumn};
use super::values::{Value, Vectors};
use crate::io::ReadOptions;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::names::among;

/// The table with a column for each position of such vectors, as JSON and Parquet give them.
pub(super) fn spread<'t>(table: &'t Table, options: &ReadOptions) -> Parsed<Cow<'t, Table>> {
    let is_named = among(&options.given_names());
    let holds_vectors = |column: &TableColumn| {
        let is_filled = |cell: &Cell<'_>| !is_absent(*cell, options);
        let mut lists = column.cells.iter().filter(is_filled).map(items).peekable();
        if column.kind != Kind::Untyped
            || !matches!(lists.peek(), Some(Some(_)))
            || is_named(&column.name)
        {
            return false;
        }
        match options.columns_in_training() {
            Some(known) => known
                .iter()
                .any(|it| it.name().strip_suffix(".0") == Some(&column.name)),
            // Lists of whole numbers may be tags, and a pair may be an interval that names a category.
            None => lists.map_while(|it| it).any(|items| {
                let is_fraction = |item: &str| item.parse().is_ok_and(|it: f64| it.fract() != 0.0);
                items.clone().count() > 2 && items.clone().any(is_fraction)
            }),
        }
    };
    let found = Vec::from_iter(table.columns.iter().map(holds_vectors));
    if !found.contains(&true) {
        return Ok(Cow::Borrowed(table));
    }
    let mut columns = Vec::new();
    for (column, is_found) in table.columns.iter().zip(found) {
        match is_found {
            true => columns.extend(positions(column, options)?),
            false => columns.push(column.clone()),
        }
    }
    Ok(Cow::Owned(Table::of_columns(
        columns,
        table.nrows,
        table.source.clone(),
    )))
}

fn is_absent(cell: Cell<'_>, options: &ReadOptions) -> bool {
    cell.is_empty() || cell.is_marked_missing(options) || matches!(cell, Cell::Text("[]"))
}

/// What stands between a cell's brackets, if that starts with a number. Python has commas between the items, and numpy spaces.
fn items(cell: Cell<'_>) -> Option<impl Iterator<Item = &str> + Clone> {
    let Cell::Text(text) = cell else {
        return None;
    };
    let inner = text.strip_prefix('[')?.strip_suffix(']')?;
    let items = inner
        .split([',', ' ', '\n', '\r'])
        .filter(|item| !item.is_empty());
    items
        .clone()
        .next()?
        .parse::<f64>()
        .is_ok()
        .then_some(items)
}

fn positions(column: &TableColumn, options: &ReadOptions) -> Parsed<Vec<TableColumn>> {
    let mut vectors = Vectors::new(&*column.name);
    for (row, cell) in column.cells.iter().enumerate() {
        let placed = |fault: Fault| fault.at_row(row).in_column(&column.name);
        (vector(cell, options).and_then(|it| vectors.push(it))).map_err(placed)?;
    }
    Ok(vectors.columns)
}

fn vector(cell: Cell<'_>, options: &ReadOptions) -> Parsed<Value<'static>> {
    if is_absent(cell, options) {
        return Ok(Value::NULL);
    }
    let Some(items) = items(cell) else {
        refuse!(
            "this cell is no list of numbers, as others are: correct it, or name the column in `ignore`, `text` or `categorical`"
        );
    };
    let number = |item: &str| match item.parse() {
        Ok(number) => Ok(Value::Cell(Cell::Number(number))),
        Err(_) if item == "..." => {
            refuse!("numpy has cut this vector short: write it with `tolist()`")
        }
        Err(_) => refuse!(
            "this list has an item that is no number: correct it, or name the column in `ignore`, `text` or `categorical`"
        ),
    };
    items.map(number).collect::<Parsed<_>>().map(Value::List)
}
