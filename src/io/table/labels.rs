//! Reading the cells of a table that has a column for each label.

use std::borrow::Cow;
use std::collections::HashSet;

use super::grid::{Grid, is_missing_number};
use crate::data::coding::numerals::{Decimal, number};
use crate::io::coding::{LabelStyle, label_word};
use crate::io::fault::{Parsed, refuse};
use crate::io::plan::Role;
use crate::io::{BlankLabels, ReadOptions};

/// What people tick a label with.
const MARKS: [&str; 7] = ["x", "×", "✓", "✔", "✔\u{FE0F}", "✅", "√"];

/// The columns that only share their name with one of the training data's tags, since most of their cells are no label values.
pub(super) fn columns_named_like_tags(
    grid: &Grid<'_>,
    options: &ReadOptions,
) -> Parsed<Vec<String>> {
    let Some(schema) = options.like.as_ref().filter(|_| options.labels.is_empty()) else {
        return Ok(Vec::new());
    };
    let labels = schema.label_names().unwrap_or_default();
    let mut labels: HashSet<&str> = labels.iter().map(String::as_str).collect();
    // Listing numbered columns would make all their names.
    if let Some(features) = (schema.columns.as_ref()).filter(|it| it.first_number().is_none()) {
        (features.list().iter()).for_each(|feature| _ = labels.remove(feature.name()));
    }
    let columns = (0..grid.names.len()).filter(|&at| labels.contains(grid.names[at]));
    let mut votes = Vec::from_iter(columns.map(|at| (at, 0_isize)));
    if !votes.is_empty() {
        grid.for_each_row(&mut |cells, _| {
            for (at, vote) in &mut votes {
                let (text, mut values) = (&cells[*at], LabelCells::new(Decimal::Point, options));
                if !is_missing_number(text) {
                    let is_label = mark_of(text).is_some() || values.read(text).is_ok();
                    *vote += if is_label { 1 } else { -1 };
                }
            }
            Ok(())
        })?;
    }
    votes.retain(|it| it.1 < 0);
    Ok(votes.iter().map(|it| grid.names[it.0].into()).collect())
}

fn mark_of(text: &str) -> Option<usize> {
    MARKS.iter().position(|it| it.eq_ignore_ascii_case(text))
}

pub(super) struct LabelCells<'a> {
    options: &'a ReadOptions,
    decimal: Decimal,
    style: LabelStyle,
    /// Whether the labels are ticked or blank.
    are_marked: bool,
}

impl<'a> LabelCells<'a> {
    pub(super) fn new(decimal: Decimal, options: &'a ReadOptions) -> Self {
        Self {
            options,
            decimal,
            style: LabelStyle::default(),
            are_marked: false,
        }
    }

    /// A tick counts only if it is the one value in all the label columns: beside `✓` or `1`, `x` may mean no or unknown.
    pub(super) fn of_columns(
        grid: &Grid<'_>,
        roles: &[Role],
        decimal: Decimal,
        options: &'a ReadOptions,
    ) -> Self {
        let is_label = |&at: &usize| matches!(roles[at], Role::Label(_));
        let columns: Vec<usize> = (0..roles.len()).filter(is_label).collect();
        let mut mark = None;
        let is_known = |text: &&str| !is_missing_number(text) && !options.means_unknown(text, None);
        let mut check = |cells: &[Cow<'_, str>], _| {
            for text in columns.iter().map(|&at| &*cells[at]).filter(is_known) {
                if mark_of(text).is_none_or(|found| *mark.get_or_insert(found) != found) {
                    // This only ends the search, which most files do in their first row.
                    refuse!("another value");
                }
            }
            Ok(())
        };
        let is_sole = !columns.is_empty() && grid.for_each_row(&mut check).is_ok();
        Self {
            are_marked: is_sole && mark.is_some(),
            ..Self::new(decimal, options)
        }
    }

    /// `None` stands for unknown.
    pub(super) fn read(&mut self, text: &str) -> Parsed<Option<bool>> {
        if text.is_empty() {
            let meaning = self.options.blank_labels;
            let is_absent = meaning.map_or(self.are_marked, |it| it == BlankLabels::Absent);
            // It counts as a 0, so that a -1 beside it is asked about.
            return (is_absent.then(|| self.style.truth(text, Some(0.0)))).transpose();
        }
        if is_missing_number(text) {
            return Ok(None);
        }
        // With either mark, `1.0` and `1,000` can be only one valid label.
        let whole = text.split_once(['.', ',']).filter(|(whole, fraction)| {
            !whole.is_empty() && fraction.bytes().all(|digit| digit == b'0')
        });
        let value = number(whole.map_or(text, |parts| parts.0), self.decimal);
        match value.or_else(|| label_word(text)) {
            value if self.options.means_unknown(text, value) => Ok(None),
            _ if self.are_marked => Ok(Some(true)),
            value => self.style.truth(text, value).map(Some),
        }
    }
}
