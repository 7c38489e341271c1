//! Labels from columns that list each row's tags.

mod column;
mod escapes;
mod form;
mod numbers;
mod python;
mod separator;
mod words;

use std::borrow::Cow;
use std::collections::HashMap;

use column::{Cell, TagColumn};

use super::cells::{Decimal, is_missing};
use super::grid::Grid;
use super::labels::LabelCells;
use crate::io::assemble::{Rows, push};
use crate::io::fault::{Fault, Parsed};
use crate::io::plan::known_labels;
use crate::io::{BlankLabels, Limit, ReadOptions};

/// The labels that a cell has, or leaves unknown.
type Meaning = Vec<(usize, Option<bool>)>;

pub(super) struct Tags<'a> {
    columns: &'a [usize],
    options: &'a ReadOptions,
    /// Each different cell's place in `meanings`, so that it is parsed once.
    cells: HashMap<String, usize>,
    meanings: Vec<Meaning>,
    names: Vec<String>,
}

impl<'a> Tags<'a> {
    /// The training data's labels come first, then the file's other tags, sorted.
    pub(super) fn survey(
        grid: &Grid<'_>,
        columns: &'a [usize],
        options: &'a ReadOptions,
    ) -> Parsed<Self> {
        let mut tags = Self {
            columns,
            options,
            cells: HashMap::new(),
            meanings: Vec::new(),
            names: options.like.as_ref().map(known_labels).unwrap_or_default(),
        };
        let mut places = Vec::new();
        grid.for_each_row(|row, line| {
            for &at in columns {
                let text = &*row[at];
                if !tags.cells.contains_key(text) && !text.is_empty() && !tags.is_unknown(text) {
                    tags.cells.insert(text.into(), places.len());
                    push(&mut places, (line, grid.names[at]))?;
                }
            }
            Ok(())
        })?;
        // Among lists, `None` is what Python prints for a missing one.
        let is_list = |text: &String| text == "None" || text.starts_with(['[', '{', '(']);
        if tags.cells.len() > 1
            && tags.cells.keys().all(is_list)
            && let Some(none) = tags.cells.remove("None")
        {
            places.remove(none);
            (tags.cells.values_mut()).for_each(|at| *at -= usize::from(*at > none));
        }
        tags.interpret(&places)?;
        if tags.names.is_empty() && grid.nrows > 0 {
            let cause = "no row has a tag: if the file has no labels, use the option `unlabelled`";
            return Err(Fault::new(cause).in_column(grid.names[columns[0]]));
        }
        Ok(tags)
    }

    pub(super) fn names(&self) -> &[String] {
        &self.names
    }

    /// Among several columns, `NA` beside a tag only fills the row up.
    pub(super) fn put(&self, row: &[Cow<'_, str>], rows: &mut Rows) -> Parsed<()> {
        let texts = || self.columns.iter().map(|&at| &*row[at]);
        let mut cells = texts().filter_map(|text| self.cells.get(text)).peekable();
        let is_blank_unknown = self.options.blank_labels == Some(BlankLabels::Unknown);
        if cells.peek().is_none() && (is_blank_unknown || texts().any(|text| !text.is_empty())) {
            return (0..self.names.len()).try_for_each(|label| rows.set_label(label, None));
        }
        let mut labels: Meaning = cells
            .flat_map(|&cell| &self.meanings[cell])
            .copied()
            .collect();
        // A tag that is listed twice must not be both present and unknown.
        labels.sort_unstable_by_key(|&(label, truth)| (label, truth.is_none()));
        labels.dedup_by_key(|entry| entry.0);
        (labels.into_iter()).try_for_each(|(label, truth)| rows.set_label(label, truth))
    }

    fn is_unknown(&self, text: &str) -> bool {
        is_missing(text) || self.options.means_unknown(text, text.parse().ok())
    }

    /// `places` has the first line and the column of each different cell.
    fn interpret(&mut self, places: &[(usize, &str)]) -> Parsed<()> {
        let cell = |&(line, column)| Cell {
            text: "",
            line,
            column,
        };
        let mut cells: Vec<Cell<'_>> = places.iter().map(cell).collect();
        (self.cells.iter()).for_each(|(text, &at)| cells[at].text = text);
        let column = TagColumn::new(&cells, &self.names, self.columns.len() > 1, self.options)?;

        let known = self.names.len();
        let mut labels: HashMap<String, usize> = self.names.iter().cloned().zip(0..).collect();
        let mut values = LabelCells::new(Decimal::Point, self.options);
        for (at, cell) in cells.iter().enumerate() {
            let mut meaning = Meaning::new();
            let read = column.read(at, &mut values, |tag, truth| {
                if !labels.contains_key(tag) {
                    labels.insert(tag.into(), self.names.len());
                    self.names.push(tag.into());
                    self.options.limits.check(Limit::Labels, self.names.len())?;
                }
                meaning.extend((truth != Some(false)).then(|| (labels[tag], truth)));
                Ok(())
            });
            read.map_err(|fault| cell.blame(fault))?;
            self.meanings.push(meaning);
        }
        // The labels of multi-hot lists are in order already, where `10` follows `9`.
        if column.positions.is_empty() {
            self.names[known..].sort_unstable();
            let mut sorted = vec![0; self.names.len()];
            (self.names.iter().enumerate()).for_each(|(at, name)| sorted[labels[name]] = at);
            (self.meanings.iter_mut().flatten()).for_each(|(label, _)| *label = sorted[*label]);
        }
        Ok(())
    }
}
