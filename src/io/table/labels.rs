//! Reading the cells of a table that has a column for each label.

use std::collections::HashSet;

use super::cells::Cell;
use super::columns::Table;
use super::marks::is_missing_number;
use crate::data::coding::numerals::{Decimal, number};
use crate::io::coding::{LabelStyle, label_word};
use crate::io::fault::Parsed;
use crate::io::plan::Role;
use crate::io::{BlankLabels, ReadOptions};

/// What people tick a label with.
const MARKS: [&str; 7] = ["x", "×", "✓", "✔", "✔\u{FE0F}", "✅", "√"];

/// The columns that only share their name with one of the training data's tags, since most of their cells are no label values.
pub(super) fn columns_named_like_tags(table: &Table, options: &ReadOptions) -> Vec<String> {
    let Some(schema) = options.like.as_ref().filter(|_| options.labels.is_empty()) else {
        return Vec::new();
    };
    let labels = schema.label_names().unwrap_or_default();
    let mut labels: HashSet<&str> = labels.iter().map(String::as_str).collect();
    // Listing numbered columns would make all their names.
    if let Some(features) = (schema.columns.as_ref()).filter(|it| it.first_number().is_none()) {
        (features.list().iter()).for_each(|feature| _ = labels.remove(feature.name()));
    }
    let mut found = Vec::new();
    for column in (table.columns.iter()).filter(|it| labels.contains(&*it.name)) {
        let mut votes = 0_isize;
        for cell in column.cells.iter() {
            let text = cell.text();
            if !is_missing_number(&text) {
                let mut values = LabelCells::new(Decimal::Point, options);
                let is_label = mark_of(&text).is_some() || values.read(cell).is_ok();
                votes += if is_label { 1 } else { -1 };
            }
        }
        found.extend((votes < 0).then(|| column.name.clone()));
    }
    found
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
    /// Whether no option can change what 0, 1, true and false mean.
    are_plain: bool,
}

impl<'a> LabelCells<'a> {
    pub(super) fn new(decimal: Decimal, options: &'a ReadOptions) -> Self {
        Self {
            options,
            decimal,
            style: LabelStyle::default(),
            are_marked: false,
            are_plain: !options.recodes_labels() && options.unknown_label.is_none(),
        }
    }

    /// A tick counts only if it is the one value in all the label columns: beside `✓` or `1`, `x` may mean no or unknown.
    pub(super) fn of_columns(
        table: &Table,
        roles: &[Role],
        decimal: Decimal,
        options: &'a ReadOptions,
    ) -> Self {
        let columns = table.columns.iter().zip(roles);
        let columns = columns.filter(|it| matches!(it.1, Role::Label(_)));
        let is_known = |text: &str| {
            let is_marked_missing = mark_of(text).is_none() && options.means_missing_word(text);
            !is_missing_number(text) && !options.means_unknown(text, None) && !is_marked_missing
        };
        let texts = columns.flat_map(|it| it.0.cells.iter()).map(Cell::text);
        let mut marks = texts.filter(|it| is_known(it)).map(|it| mark_of(&it));
        let first = marks.next().flatten();
        let is_tick = first.is_some_and(|at| options.named_truth(MARKS[at], None) != Some(false));
        Self {
            are_marked: is_tick && marks.all(|mark| mark == first),
            ..Self::new(decimal, options)
        }
    }

    /// `None` stands for unknown.
    #[inline]
    pub(super) fn read(&mut self, cell: Cell<'_>) -> Parsed<Option<bool>> {
        if self.are_plain {
            match (cell, cell.number()) {
                (Cell::Truth(truth), _) => return Ok(Some(truth)),
                (Cell::Text("1"), _) | (_, Some(1.0)) => return Ok(Some(true)),
                (Cell::Text("0"), _) | (_, Some(0.0)) => {
                    return self.style.truth("0", Some(0.0)).map(Some);
                }
                _ => {}
            }
        }
        self.read_text(&cell.text(), cell.decimal(self.decimal))
    }

    fn read_text(&mut self, text: &str, decimal: Decimal) -> Parsed<Option<bool>> {
        let options = self.options;
        if text.is_empty() {
            let meaning = options.blank_labels;
            let is_absent = meaning.map_or(self.are_marked, |it| it == BlankLabels::Absent);
            // It counts as a 0, so that a -1 beside it is asked about.
            return (is_absent.then(|| self.style.truth(text, Some(0.0)))).transpose();
        }
        // With either mark, `1.0` and `1,000` can be only one valid label.
        let whole = text.split_once(['.', ',']).filter(|(whole, fraction)| {
            let is_label = !whole.is_empty() && options.label_threshold.is_none();
            is_label && fraction.bytes().all(|digit| digit == b'0')
        });
        let value = number(whole.map_or(text, |parts| parts.0), decimal);
        let value = value.or_else(|| label_word(text));
        if let Some(truth) = options.named_truth(text, value) {
            return Ok(Some(truth));
        }
        // A mark that was meant for the features, such as 0, does not take a label's own values away.
        let is_valid = matches!(value, Some(0.0 | 1.0))
            || (value == Some(-1.0) && options.label_threshold.is_none())
            || (self.are_marked && mark_of(text).is_some());
        if is_missing_number(text)
            || options.means_unknown(text, value)
            || (!is_valid && options.means_missing(text))
        {
            return Ok(None);
        }
        match self.are_marked {
            true => Ok(Some(true)),
            false => (self.style.truth(text, options.thresholded(text, value))).map(Some),
        }
    }
}
