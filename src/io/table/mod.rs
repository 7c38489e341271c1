//! From cells of text, as CSV, JSON Lines and fastText files give them, to features and labels.

pub(super) mod cells;
mod decimal;
mod grid;
mod labels;
pub(super) mod spelling;
mod survey;
mod tags;
mod units;

use std::borrow::Cow;
use std::sync::Arc;

use cells::{Decimal, is_missing, is_missing_number, number};
pub(super) use grid::{Grid, RowSource, Visitor};
use labels::LabelCells;
use spelling::look_alikes;
use survey::Survey;
use tags::Tags;

use super::ReadOptions;
use super::assemble::{Rows, push};
use super::coding::Coder;
use super::fault::{Fault, Parsed};
use super::names::Names;
use super::plan::{LabelColumns, Plan, Role, finish_table};
use super::row_names::RowNameColumns;
use crate::data::{Column, MultiLabelData};
use crate::warning::Warning;

pub(super) fn read(grid: &Grid<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let names = Names::new(&grid.names);
    let in_header = |fault: Fault| fault.at_line(grid.header_line);
    let labels = names.labels(options).map_err(in_header)?;
    let tag_columns = names.tags(options).map_err(in_header)?;
    let categorical =
        (names.select(&options.categorical, "categorical", options)).map_err(in_header)?;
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
        false => survey.column(grid, at),
    });
    let plan = plan.map_err(in_header)?;
    let tags = (!tag_columns.is_empty()).then(|| Tags::survey(grid, &tag_columns, options));
    let tags = tags.transpose()?;
    let (mut layout, mut warnings) = (plan.layout(), Vec::new());
    if let Some(tags) = &tags {
        layout.label_names = tags.names().into();
        warnings.extend(look_alikes(grid.names[tag_columns[0]], tags.names()));
        layout.absent_labels.clear();
    }
    (options.limits).check_shape(grid.nrows, layout.label_names.len(), grid.bytes)?;
    if options.like.is_none() {
        // Free text has a warning of its own, and respelling it would not help.
        let columns = (plan.columns.list().iter()).filter(|it| !it.is_free_text(grid.nrows));
        warnings.extend(columns.filter_map(|it| look_alikes(it.name(), it.categories()?)));
    }
    let mut has_unit = vec![false; plan.columns.list().len()];
    for (at, column) in plan.numeric_columns() {
        if let Some(unit) = survey.tallies[at].unit() {
            has_unit[column] = true;
            let (column, unit) = (grid.names[at].into(), unit.into());
            warnings.push(Warning::DroppedUnit { column, unit });
        }
    }

    let decimal = decimal::choose(&survey, grid, &plan, options)?;
    let mut reader = RowReader {
        decimal,
        has_unit,
        coders: plan.coders(),
        texts: (plan.columns.list().iter())
            .map(|it| it.is_text().then(Vec::new))
            .collect(),
        labels: LabelCells::of_columns(grid, &plan.roles, decimal, options),
        row_names: plan.row_names.clone(),
        rows: Rows::new(layout.label_names.len(), options.limits),
    };
    grid.for_each_row(|cells, _| {
        reader.cells(cells, &plan.roles, &grid.names)?;
        (tags.iter()).try_for_each(|tags| tags.put(cells, &mut reader.rows))?;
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
    data.warnings.splice(..0, warnings);
    Ok(data)
}

struct RowReader<'a> {
    decimal: Decimal,
    /// For each feature column, whether a unit follows its numbers.
    has_unit: Vec<bool>,
    coders: Vec<Coder<'a>>,
    /// For each feature column that is text, its cells.
    texts: Vec<Option<Vec<Arc<str>>>>,
    labels: LabelCells<'a>,
    row_names: RowNameColumns,
    rows: Rows,
}

impl RowReader<'_> {
    fn cells(&mut self, cells: &[Cow<'_, str>], roles: &[Role], names: &[&str]) -> Parsed<()> {
        for (at, text) in cells.iter().enumerate() {
            let stored = match roles[at] {
                Role::Ignored => Ok(()),
                Role::RowName => {
                    let text = Some(&**text).filter(|text| !is_missing(text));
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
        let missing = match coder.is_numeric() {
            true => is_missing_number(text),
            false => is_missing(text) && !coder.has_category(text),
        };
        if missing {
            coder.put_missing(&mut self.rows);
            return Ok(());
        }
        let measure = self.has_unit[column].then(|| units::split(text)).flatten();
        let amount = measure.map_or(text, |(amount, _)| amount);
        coder.put(text, || number(amount, self.decimal), &mut self.rows)
    }
}
