//! From cells of text, as CSV, JSON Lines and fastText files give them, to features and labels.

mod column_types;
pub(super) mod grid;
mod labels;
mod tags;
mod tally;

use std::sync::Arc;

use super::ambiguity::Purpose;
use super::assemble::{push, require_room};
use super::coding::TableCoder;
use super::fault::{Fault, Parsed};
use super::names::Names;
use super::plan::{LabelColumns, Plan, Role};
use super::{ReadOptions, ambiguity};
use crate::data::coding::numerals::{Decimal, number};
use crate::data::coding::units::Notation;
use crate::data::{Column, MultiLabelData, Target};
use crate::warning::Warning;
use column_types::{ColumnTypes, decimal_mark};
use grid::{is_missing, is_missing_number};
use labels::LabelCells;
use tags::Tags;

pub(super) use grid::{Grid, Visitor};

/// Reads the table a second time if a column that the options left as a feature is plainly an id or free text.
pub(super) fn read(grid: &Grid<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    /// The least memory that a row and a column take, in small allocations.
    const BYTES: [usize; 2] = [96, 384];
    require_room(BYTES[0] * grid.nrows + BYTES[1] * grid.names.len())?;
    let (mut settled, mut notices) = (options.clone(), Vec::new());
    (settled.ignore).extend(labels::columns_named_like_tags(grid, options)?);
    let mut data = read_once(grid, &settled)?;
    for (column, purpose) in ambiguity::plain_ids_and_texts(&data, options, true)? {
        match (purpose, &settled.id) {
            (Purpose::Text, _) => settled.text.push(column.clone()),
            (_, None) => settled.id = Some(column.clone()),
            (_, Some(_)) => settled.ignore.push(column.clone()),
        }
        notices.push(match purpose {
            Purpose::Text => Warning::FreeText { column },
            _ => Warning::IdentifierColumn { column },
        });
    }
    if !notices.is_empty() {
        drop(data);
        data = read_once(grid, &settled)?;
        data.warnings.extend(notices);
    }
    if options.like.is_none() {
        for column in data.records().columns().unwrap_or_default() {
            let categories = column.categories().unwrap_or_default();
            ambiguity::require_one_spelling(column.name(), categories, 0, options)?;
        }
    }
    Ok(data)
}

fn read_once(grid: &Grid<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let names = Names::new(&grid.names, options);
    let in_header = |fault: Fault| fault.at_line(grid.header_line);
    let labels = names.labels().map_err(in_header)?;
    let tag_columns = names.tags().map_err(in_header)?;
    let categorical = (names.select(&options.categorical, "categorical")).map_err(in_header)?;
    (names.select(&options.as_features, "as_features")).map_err(in_header)?;
    let are_located = !options.labels.is_empty() || options.label_count.is_some();
    let label_columns = match tag_columns.is_empty() {
        // The third column is not the training data's tag `3`.
        true if grid.is_numbered && !are_located => LabelColumns::Absent,
        true => LabelColumns::Each(&labels),
        false => LabelColumns::Tags(&tag_columns),
    };
    let mut left_out = names.ignored().map_err(in_header)?;
    (labels.iter().chain(&tag_columns)).for_each(|&at| left_out[at] = true);
    let is_text = names.text(&left_out).map_err(in_header)?;
    (left_out.iter_mut().zip(&is_text)).for_each(|(left_out, is_text)| *left_out |= is_text);

    let mut types = ColumnTypes::new(grid, &left_out, &categorical, options)?;
    let plan = Plan::new(&names, label_columns, &mut |at| match is_text[at] {
        true => Ok(Column::text(grid.names[at], None)),
        false => types.column(grid, at, options),
    });
    let mut plan = plan.map_err(in_header)?;
    let mut tags = None;
    if let Some(first) = tag_columns.first() {
        let found = Tags::new(grid, &tag_columns, categorical.contains(first), options)?;
        plan.label_names = tags.insert(found).names.clone();
    }
    (options.limits).check_shape(grid.nrows, plan.label_names.len(), grid.bytes)?;
    let notation = Notation {
        decimal: match options.decimal {
            Some(mark) => Decimal::of_mark(mark),
            None => decimal_mark(&types, grid, &plan)?,
        },
        day_first: types.day_first,
    };
    let data = code_rows(grid, &names, &plan, tags.as_ref(), notation)?;
    ambiguity::settle_rows(data, options)
}

fn code_rows(
    grid: &Grid<'_>,
    names: &Names<'_>,
    plan: &Plan,
    tags: Option<&Tags<'_>>,
    notation: Notation,
) -> Parsed<MultiLabelData> {
    let (options, mut coder) = (names.options, TableCoder::new(names, plan));
    let mut labels = LabelCells::of_columns(grid, &plan.roles, notation.decimal, options);
    // For each feature column that is text, its cells.
    let columns = plan.columns.list().iter();
    let mut texts = Vec::from_iter(columns.map(|it| it.is_text().then(Vec::<Arc<str>>::new)));
    grid.for_each_row(&mut |cells, _| {
        // An empty row among those to predict needs its prediction, and says nothing of the labels.
        let is_gap = options.is_for_prediction() && cells.iter().all(|cell| cell.is_empty());
        for (at, text) in cells.iter().map(|cell| &**cell).enumerate() {
            let stored = match plan.roles[at] {
                Role::Ignored => Ok(()),
                Role::Label(_) if is_gap => Ok(()),
                Role::Label(label) => {
                    (labels.read(text)).and_then(|it| coder.rows.set_label(label, it))
                }
                Role::RowName => {
                    coder.put_row_name(at, (is_gap || !is_missing(text)).then_some(text))
                }
                Role::Feature(column) => match &mut texts[column] {
                    Some(texts) => push(texts, text.into()),
                    None if lacks_value(&coder.targets[column], text, options) => {
                        coder.put_missing(column)
                    }
                    None => {
                        coder.put_text(column, text, notation, || number(text, notation.decimal))
                    }
                },
            };
            stored.map_err(|fault| fault.in_column(grid.names[at]))?;
        }
        match tags {
            _ if is_gap => coder.rows.set_all_labels_unknown()?,
            Some(tags) => tags.put(cells, &mut coder.rows)?,
            None => {}
        }
        coder.rows.end_row(None, grid.bytes)
    })?;
    let mut data = coder.finish()?;
    let texts = texts.into_iter().flatten().map(Arc::from);
    data.features = data.features.with_texts(texts.collect());
    Ok(data)
}

#[inline]
fn lacks_value(target: &Target<'_>, text: &str, options: &ReadOptions) -> bool {
    let is_usual_mark = match target.categories {
        None => is_missing_number(text),
        Some(_) => is_missing(text) && !target.has_category(text),
    };
    is_usual_mark || options.means_missing(text)
}
