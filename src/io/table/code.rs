//! From a table to features, labels, ids and groups.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::Cell;
use super::column_types::{ColumnTypes, decimal_mark};
use super::columns::Table;
use super::labels::{LabelCells, columns_named_like_tags};
use super::marks::{is_missing, is_missing_number};
use super::tags::Tags;
use crate::data::coding::numerals::{Decimal, number};
use crate::data::coding::units::{Notation, Unit};
use crate::data::{Column, MultiLabelData, Target};
use crate::io::ambiguity::{self, Purpose};
use crate::io::assemble::{push, require_room};
use crate::io::coding::TableCoder;
use crate::io::fault::{Fault, Parsed};
use crate::io::names::Names;
use crate::io::plan::{LabelColumns, Plan, Role};
use crate::io::{Limit, ReadOptions};
use crate::numeric::sort_by;
use crate::warning::Warning;

/// The least memory that a row takes as it is coded, in small allocations.
const ROW_BYTES: usize = 96;

pub(in crate::io) fn read(table: &Table, options: &ReadOptions) -> Parsed<MultiLabelData> {
    read_rows(table, options).map_err(|fault| fault.among_lines(&table.source.lines))
}

/// Starts again whenever columns that the options left as features turn out to be plainly ids or free text.
fn read_rows(table: &Table, options: &ReadOptions) -> Parsed<MultiLabelData> {
    options.limits.check(Limit::Rows, table.nrows)?;
    options.limits.check(Limit::Columns, table.columns.len())?;
    require_room(ROW_BYTES * table.nrows + 384 * table.columns.len())?;
    let mut given = options.clone();
    (given.ignore).extend(columns_named_like_tags(table, options));
    let places: HashMap<&str, usize> = table.names().into_iter().zip(0..).collect();
    let is_typed = |name: &str| {
        places
            .get(name)
            .is_some_and(|&at| table.columns[at].kind.is_typed())
    };
    let (mut purposes, mut is_first, mut is_judged) = (Vec::new(), true, false);
    let mut data = loop {
        let settled = with_purposes(&given, &purposes);
        let found = match read_once(table, &settled, is_first && options.like.is_none())? {
            Reading::Purposes(found) => found,
            Reading::Data(data) if is_judged => break data,
            Reading::Data(data) => {
                is_judged = true;
                match ambiguity::plain_ids_and_texts(&data, options, true, &is_typed)? {
                    found if found.is_empty() => break data,
                    found => found,
                }
            }
        };
        is_first = false;
        purposes.extend(found);
        sort_by(&mut purposes, |a, b| {
            places.get(&*a.0).cmp(&places.get(&*b.0))
        });
    };
    data.warnings
        .extend(purposes.into_iter().map(|(column, purpose)| match purpose {
            Purpose::Text => Warning::FreeText { column },
            _ => Warning::IdentifierColumn { column },
        }));
    if options.like.is_none() {
        for column in data.records().columns().unwrap_or_default() {
            let categories = column.categories().unwrap_or_default();
            ambiguity::require_one_spelling(column.name(), categories, 0, options)?;
        }
    }
    Ok(data)
}

/// The first column of ids names the rows, and any other is left out.
fn with_purposes(options: &ReadOptions, purposes: &[(String, Purpose)]) -> ReadOptions {
    let mut options = options.clone();
    for (column, purpose) in purposes.iter().cloned() {
        match (purpose, &options.id) {
            (Purpose::Text, _) => options.text.push(column),
            (_, None) => options.id = Some(column),
            (_, Some(_)) => options.ignore.push(column),
        }
    }
    options
}

#[allow(clippy::large_enum_variant, reason = "there is only ever one")]
enum Reading {
    Data(MultiLabelData),
    /// The columns that are plainly no features, as their cells show before they are coded.
    Purposes(Vec<(String, Purpose)>),
}

fn read_once(table: &Table, options: &ReadOptions, seeks_purposes: bool) -> Parsed<Reading> {
    let list = table.names();
    let names = Names::new(&list, options);
    let in_header = |fault: Fault| table.in_header(fault);
    let labels = names.labels().map_err(in_header)?;
    let tag_columns = names.tags().map_err(in_header)?;
    let categorical = (names.select(&options.categorical, "categorical")).map_err(in_header)?;
    (names.select(&options.as_features, "as_features")).map_err(in_header)?;
    let are_located = !options.labels.is_empty() || options.label_count.is_some();
    let label_columns = match tag_columns.is_empty() {
        // The third column is not the training data's tag `3`.
        true if table.source.is_numbered && !are_located => LabelColumns::Absent,
        true => LabelColumns::Each(&labels),
        false => LabelColumns::Tags(&tag_columns),
    };
    let mut left_out = names.ignored().map_err(in_header)?;
    (labels.iter().chain(&tag_columns)).for_each(|&at| left_out[at] = true);
    let is_text = names.text(&left_out).map_err(in_header)?;
    (left_out.iter_mut().zip(&is_text)).for_each(|(left_out, is_text)| *left_out |= is_text);

    let mut types = ColumnTypes::new(table, &left_out, &categorical, options)?;
    if let Some(found) =
        (seeks_purposes.then(|| types.plain_ids_and_texts())).filter(|it| !it.is_empty())
    {
        return Ok(Reading::Purposes(found));
    }
    let plan = Plan::new(&names, label_columns, &mut |at| match is_text[at] {
        true => Ok(Column::text(list[at], None)),
        false => types.column(at),
    });
    let mut plan = plan.map_err(in_header)?;
    let mut tags = None;
    if let Some(first) = tag_columns.first() {
        let found = Tags::new(table, &tag_columns, categorical.contains(first), options)?;
        plan.label_names = tags.insert(found).names.clone();
    }
    (options.limits).check_shape(table.nrows, plan.label_names.len(), table.source.bytes)?;
    let notation = Notation {
        decimal: match options.decimal {
            Some(mark) => Decimal::of_mark(mark),
            None => decimal_mark(&types, &plan)?,
        },
        day_first: types.day_first,
    };
    let data = code_rows(table, &names, &plan, tags.as_ref(), notation)?;
    ambiguity::settle_rows(data, options).map(Reading::Data)
}

fn code_rows(
    table: &Table,
    names: &Names<'_>,
    plan: &Plan,
    tags: Option<&Tags<'_>>,
    notation: Notation,
) -> Parsed<MultiLabelData> {
    let (options, mut coder) = (names.options, TableCoder::new(names, plan));
    let mut labels = LabelCells::of_columns(table, &plan.roles, notation.decimal, options);
    // For each feature column that is text, its cells.
    let columns = plan.columns.list().iter();
    let mut texts = Vec::from_iter(columns.map(|it| it.is_text().then(Vec::<Arc<str>>::new)));
    let all = Vec::from_iter(0..table.columns.len());
    table.for_each_row(&all, &mut |cells, _| {
        // An empty row among those to predict needs its prediction, and says nothing of the labels.
        let is_gap = options.is_for_prediction() && cells.iter().all(|cell| cell.is_empty());
        for (at, &cell) in cells.iter().enumerate() {
            let stored = match plan.roles[at] {
                Role::Ignored => Ok(()),
                Role::Label(_) if is_gap => Ok(()),
                Role::Label(label) => {
                    (labels.read(cell)).and_then(|it| coder.rows.set_label(label, it))
                }
                Role::RowName => {
                    let text = cell.text();
                    let is_given = !is_missing(&text) && !options.means_missing_word(&text);
                    coder.put_row_name(at, (is_gap || is_given).then_some(&text))
                }
                Role::Feature(column) => match &mut texts[column] {
                    Some(texts) => push(texts, cell.text().into()),
                    None => put_feature(&mut coder, column, cell, notation, options),
                },
            };
            stored.map_err(|fault| fault.in_column(names.list[at]))?;
        }
        match tags {
            _ if is_gap => coder.rows.set_all_labels_unknown()?,
            Some(tags) => tags.put(cells, &mut coder.rows)?,
            None => {}
        }
        coder.rows.end_row(None, table.source.bytes)
    })?;
    let mut data = coder.finish()?;
    let texts = texts.into_iter().flatten().map(Arc::from);
    data.features = data.features.with_texts(texts.collect());
    Ok(data)
}

#[inline]
fn put_feature(
    coder: &mut TableCoder<'_>,
    column: usize,
    cell: Cell<'_>,
    notation: Notation,
    options: &ReadOptions,
) -> Parsed<()> {
    let target = &coder.targets[column];
    // A typed cell of the column's own type needs no reading. Any other is read as its text, by the rules of a file.
    let typed = match (cell, target.column.unit()) {
        (Cell::Text("0"), Some(Unit::Plain)) => Some(0.0),
        (Cell::Text(_), _) => None,
        (Cell::Truth(truth), Some(Unit::Plain)) => Some(truth.into()),
        (Cell::Date(value), Some(Unit::Date { .. })) | (Cell::Time(value), Some(Unit::Time)) => {
            Some(value)
        }
        (_, Some(Unit::Plain)) => cell.number(),
        _ => None,
    };
    if let Some(value) = typed.filter(|it| it.is_finite() && !cell.is_marked_missing(options)) {
        coder.rows.set_feature(target.start, value);
        return Ok(());
    }
    let text = cell.text();
    if lacks_value(target, &text, options) {
        return coder.put_missing(column);
    }
    let decimal = cell.decimal(notation.decimal);
    let notation = Notation {
        decimal,
        ..notation
    };
    coder.put_text(column, &text, notation, || number(&text, decimal))
}

#[inline]
fn lacks_value(target: &Target<'_>, text: &str, options: &ReadOptions) -> bool {
    let is_usual_mark = match target.categories {
        None => is_missing_number(text),
        Some(_) => is_missing(text) && !target.has_category(text),
    };
    is_usual_mark || options.means_missing(text)
}
