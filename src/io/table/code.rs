//! From a table to features, labels, ids and groups.

use std::collections::HashMap;
use std::sync::Arc;

use super::cells::Cell;
use super::column_types::{ColumnTypes, decimal_mark};
use super::columns::Table;
use super::labels::{LabelCells, columns_named_like_tags};
use super::marks::{is_missing, is_missing_number};
use super::printed_vectors;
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

/// The least memory that a row and a column take as they are coded, in small allocations.
const ROW_BYTES: usize = 96;
const CODED_COLUMN_BYTES: usize = 384;

pub(in crate::io) fn read(table: &Table, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let data = printed_vectors::spread(table, options).and_then(|it| read_rows(&it, options));
    data.map_err(|fault| fault.among_lines(&table.source.lines))
}

/// Columns that the options left as features may be plainly ids or free text. Most show that in their cells. Numbers, and
/// rows that are merged, show it only once they are coded, and the table is then coded again.
fn read_rows(table: &Table, options: &ReadOptions) -> Parsed<MultiLabelData> {
    options.limits.check(Limit::Rows, table.nrows)?;
    options.limits.check(Limit::Columns, table.columns.len())?;
    require_room(ROW_BYTES * table.nrows + CODED_COLUMN_BYTES * table.columns.len())?;
    let mut given = options.clone();
    (given.ignore).extend(columns_named_like_tags(table, options));
    let list = table.names();
    let places: HashMap<&str, usize> = list.iter().copied().zip(0..).collect();
    let is_typed = |name: &str| {
        places
            .get(name)
            .is_some_and(|&at| table.columns[at].kind.is_typed())
    };
    let code_with = |purposes: &[(String, Purpose)]| {
        Coding::new(table, &list, &with_purposes(&given, purposes))?.finish()
    };
    let coding = Coding::new(table, &list, &given)?;
    let mut purposes = match options.like {
        None => coding.types.plain_ids_and_texts(),
        Some(_) => Vec::new(),
    };
    let mut data = match purposes.is_empty() {
        true => coding.finish()?,
        false => {
            drop(coding);
            code_with(&purposes)?
        }
    };
    let further = ambiguity::plain_ids_and_texts(&data, options, true, &is_typed)?;
    if !further.is_empty() {
        drop(data);
        purposes.extend(further);
        sort_by(&mut purposes, |a, b| {
            places.get(&*a.0).cmp(&places.get(&*b.0))
        });
        data = code_with(&purposes)?;
    }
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

/// A table whose columns the options have been applied to, and whose types are known, but whose rows are not yet coded.
struct Coding<'a> {
    table: &'a Table,
    names: Names<'a>,
    labels: Vec<usize>,
    tag_columns: Vec<usize>,
    categorical: Vec<usize>,
    is_text: Vec<bool>,
    types: ColumnTypes<'a>,
}

impl<'a> Coding<'a> {
    /// `list` has the table's names.
    fn new(table: &'a Table, list: &'a [&'a str], options: &'a ReadOptions) -> Parsed<Self> {
        let names = Names::new(list, options);
        let in_header = |fault: Fault| table.in_header(fault);
        let labels = names.labels().map_err(in_header)?;
        let tag_columns = names.tags().map_err(in_header)?;
        let mut categorical =
            (names.select(&options.categorical, "categorical")).map_err(in_header)?;
        let in_training = options
            .columns_in_training()
            .filter(|_| options.learns_categories);
        for column in in_training
            .unwrap_or_default()
            .iter()
            .filter(|it| it.categories().is_some())
        {
            categorical.extend(names.find(column.name()).map_err(in_header)?);
        }
        (names.select(&options.as_features, "as_features")).map_err(in_header)?;
        let mut left_out = names.ignored().map_err(in_header)?;
        (labels.iter().chain(&tag_columns)).for_each(|&at| left_out[at] = true);
        let is_text = names.text(&left_out).map_err(in_header)?;
        (left_out.iter_mut().zip(&is_text)).for_each(|(left_out, is_text)| *left_out |= is_text);
        Ok(Self {
            types: ColumnTypes::new(table, &left_out, &categorical, options)?,
            table,
            names,
            labels,
            tag_columns,
            categorical,
            is_text,
        })
    }

    fn finish(mut self) -> Parsed<MultiLabelData> {
        let (table, names, options) = (self.table, &self.names, self.names.options);
        let are_located = !options.labels.is_empty() || options.label_count.is_some();
        let label_columns = match self.tag_columns.is_empty() {
            // The third column is not the training data's tag `3`.
            true if table.source.is_numbered && !are_located => LabelColumns::Absent,
            true => LabelColumns::Each(&self.labels),
            false => LabelColumns::Tags(&self.tag_columns),
        };
        let plan = Plan::new(names, label_columns, &mut |at| match self.is_text[at] {
            true => Ok(Column::text(names.list[at], None)),
            false => self.types.column(at),
        });
        let mut plan = plan.map_err(|fault| table.in_header(fault))?;
        let mut tags = None;
        if let Some(first) = self.tag_columns.first() {
            let found = Tags::new(
                table,
                &self.tag_columns,
                self.categorical.contains(first),
                options,
            )?;
            plan.label_names = tags.insert(found).names.clone();
        }
        (options.limits).check_shape(table.nrows, plan.label_names.len(), table.source.bytes)?;
        let notation = Notation {
            decimal: match options.decimal {
                Some(mark) => Decimal::of_mark(mark),
                None => decimal_mark(&self.types, &plan)?,
            },
            day_first: self.types.day_first,
        };
        let data = code_rows(table, names, &plan, tags.as_ref(), notation)?;
        let mut data = ambiguity::settle_rows(data, options)?;
        data.are_tags = tags.is_some() && !data.labels.has_unknown();
        Ok(data)
    }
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
