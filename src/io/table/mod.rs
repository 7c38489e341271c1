//! From cells of text, as CSV, JSON Lines and fastText files give them, to features and labels.

mod calendar;
pub(super) mod cells;
mod decimal;
mod example;
mod grid;
mod labels;
mod survey;
mod tags;
mod tally;

use std::borrow::Cow;
use std::sync::Arc;

use super::assemble::{Rows, push, require_room};
use super::coding::Coder;
use super::fault::{Fault, Parsed};
use super::identifiers::Purpose;
use super::names::Names;
use super::plan::{LabelColumns, Plan, Role, finish_table};
use super::row_names::RowNameColumns;
use super::{ReadOptions, doubts};
use crate::data::coding::units::Notation;
use crate::data::{Column, MultiLabelData};
use crate::warning::Warning;
use cells::{is_missing, is_missing_number};
use labels::LabelCells;
use survey::Survey;
use tags::Tags;

pub(super) use grid::{Grid, RowSource, Visitor};

/// Reads the table again, if a column that the options left as a feature is plainly an id or free text.
pub(super) fn read(grid: &Grid<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    /// The small allocations that a row and a column take at least.
    const BYTES: [usize; 2] = [96, 384];
    require_room(BYTES[0] * grid.nrows + BYTES[1] * grid.names.len())?;
    let (mut told, mut notices) = (options.clone(), Vec::new());
    told.ignore.extend(labels::namesakes(grid, options)?);
    let mut data = read_as_told(grid, &told)?;
    for (column, purpose) in doubts::plain_ids_and_texts(&data, options, true)? {
        match (purpose, &told.id) {
            (Purpose::Text, _) => told.text.push(column.clone()),
            (_, None) => told.id = Some(column.clone()),
            (_, Some(_)) => told.ignore.push(column.clone()),
        }
        notices.push(match purpose {
            Purpose::Text => Warning::FreeText { column },
            _ => Warning::IdentifierColumn { column },
        });
    }
    if !notices.is_empty() {
        drop(data);
        data = read_as_told(grid, &told)?;
        data.warnings.extend(notices);
    }
    for column in data
        .records()
        .columns()
        .into_iter()
        .flatten()
        .filter(|_| options.like.is_none())
    {
        doubts::require_one_spelling(
            column.name(),
            column.categories().unwrap_or_default(),
            0,
            options,
        )?;
    }
    Ok(data)
}

fn read_as_told(grid: &Grid<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let names = Names::new(&grid.names);
    let in_header = |fault: Fault| fault.at_line(grid.header_line);
    let labels = names.labels(options).map_err(in_header)?;
    let tag_columns = names.tags(options).map_err(in_header)?;
    let categorical =
        (names.select(&options.categorical, "categorical", options)).map_err(in_header)?;
    (names.select(&options.as_features, "as_features", options)).map_err(in_header)?;
    let are_located = !options.labels.is_empty() || options.label_count.is_some();
    let label_columns = match tag_columns.is_empty() {
        // The third column is not the training data's tag `3`.
        true if grid.is_numbered && !are_located => LabelColumns::Absent,
        true => LabelColumns::Each(&labels),
        false => LabelColumns::Tags(&tag_columns),
    };
    let mut left_out = names.ignored(options).map_err(in_header)?;
    (label_columns.positions().iter()).for_each(|&at| left_out[at] = true);
    let is_text = names.text(&left_out, options).map_err(in_header)?;
    (left_out.iter_mut().zip(&is_text)).for_each(|(left_out, is_text)| *left_out |= is_text);

    let mut survey = Survey::new(grid, &left_out, &categorical, options)?;
    let plan = Plan::new(&names, label_columns, options, |at| match is_text[at] {
        true => Ok(Column::text(grid.names[at], None)),
        false => survey.column(grid, at, options),
    });
    let plan = plan.map_err(in_header)?;
    let tags = (!tag_columns.is_empty()).then(|| {
        Tags::survey(
            grid,
            &tag_columns,
            categorical.contains(&tag_columns[0]),
            options,
        )
    });
    let tags = tags.transpose()?;
    let mut layout = plan.layout();
    if let Some(tags) = &tags {
        layout.label_names = tags.names().into();
        layout.absent_labels.clear();
    }
    (options.limits).check_shape(grid.nrows, layout.label_names.len(), grid.bytes)?;

    let decimal = decimal::choose(&survey, grid, &plan, options)?;
    let mut reader = RowReader {
        notation: Notation {
            decimal,
            day_first: survey.day_first,
        },
        options,
        coders: plan.coders(options),
        texts: (plan.columns.list().iter())
            .map(|it| it.is_text().then(Vec::new))
            .collect(),
        labels: LabelCells::of_columns(grid, &plan.roles, decimal, options),
        row_names: plan.row_names.clone(),
        rows: Rows::new(layout.label_names.len(), options.limits),
    };
    grid.for_each_row(|cells, _| {
        // A gap among rows to predict needs its answer, and says nothing of the labels.
        let is_gap = options.is_for_prediction() && cells.iter().all(|cell| cell.is_empty());
        reader.cells(cells, is_gap, &plan.roles, &grid.names)?;
        match &tags {
            _ if is_gap => reader.rows.set_all_labels_unknown()?,
            Some(tags) => tags.put(cells, &mut reader.rows)?,
            None => {}
        }
        reader.rows.end_row(None, grid.bytes)
    })?;
    let mut data = finish_table(
        reader.rows,
        layout,
        &reader.coders,
        reader.row_names,
        options,
    )?;
    let texts = reader.texts.into_iter().flatten().map(Arc::from);
    data.features = data.features.with_texts(texts.collect());
    doubts::settle_rows(data, options)
}

struct RowReader<'a> {
    notation: Notation,
    options: &'a ReadOptions,
    coders: Vec<Coder<'a>>,
    /// For each feature column that is text, its cells.
    texts: Vec<Option<Vec<Arc<str>>>>,
    labels: LabelCells<'a>,
    row_names: RowNameColumns,
    rows: Rows,
}

impl RowReader<'_> {
    fn cells(
        &mut self,
        cells: &[Cow<'_, str>],
        is_gap: bool,
        roles: &[Role],
        names: &[&str],
    ) -> Parsed<()> {
        for (at, text) in cells.iter().enumerate() {
            let stored = match roles[at] {
                Role::Ignored => Ok(()),
                Role::Label(_) if is_gap => Ok(()),
                Role::RowName => {
                    let text = Some(&**text).filter(|text| is_gap || !is_missing(text));
                    self.row_names.set(self.rows.len(), at, text)
                }
                Role::Label(label) => {
                    (self.labels.read(text)).and_then(|truth| self.rows.set_label(label, truth))
                }
                Role::Feature(column) => self.feature(column, text),
            };
            stored.map_err(|fault| fault.in_column(names[at]))?;
        }
        Ok(())
    }

    fn feature(&mut self, column: usize, text: &str) -> Parsed<()> {
        if let Some(texts) = &mut self.texts[column] {
            return push(texts, text.into());
        }
        let coder = &mut self.coders[column];
        let missing = match coder.target.categories {
            None => is_missing_number(text),
            Some(_) => is_missing(text) && !coder.target.has_category(text),
        };
        if missing || self.options.means_missing(text) {
            coder.put_missing(&mut self.rows);
            return Ok(());
        }
        coder.put(text, self.notation, &mut self.rows)
    }
}
