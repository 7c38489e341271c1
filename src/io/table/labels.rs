//! What the cell of one label says.

use std::borrow::Cow;

use super::cells::{Decimal, is_missing_number, number};
use super::grid::Grid;
use crate::io::coding::{LabelStyle, label_word};
use crate::io::fault::{Parsed, refuse};
use crate::io::plan::Role;
use crate::io::{BlankLabels, ReadOptions};

/// What people tick a label with.
const MARKS: [&str; 7] = ["x", "×", "✓", "✔", "✔\u{FE0F}", "✅", "√"];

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

    /// A mark counts only as the labels' one value: beside `✓` or `1`, `x` may mean no or unknown.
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
                let found = MARKS.iter().find(|mark| mark.eq_ignore_ascii_case(text));
                if found.is_none_or(|found| *mark.get_or_insert(found) != found) {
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
