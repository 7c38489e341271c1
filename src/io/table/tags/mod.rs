//! Labels from columns that list each row's tags.

mod column;
mod form;
mod printed_lists;
mod separator;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use column::{TagCell, TagColumn};

use super::cells::Cell;
use super::columns::Table;
use super::labels::LabelCells;
use super::marks::is_missing;
use crate::data::coding::numerals::Decimal;
use crate::data::coding::spelling::{Spellings, usual_spellings};
use crate::io::ambiguity::{are_regions, require_one_spelling};
use crate::io::assemble::{Rows, push, require_room};
use crate::io::fault::{Fault, Parsed};
use crate::io::plan::known_labels;
use crate::io::{BlankLabels, Limit, ReadOptions};
use crate::numeric::sort_by;

/// The labels that a cell has or leaves unknown, and if the column is partial, those that it lacks.
type Meaning = Vec<(usize, Option<bool>)>;

pub(super) struct Tags<'a> {
    columns: &'a [usize],
    options: &'a ReadOptions,
    /// Each distinct cell's place in `meanings`, so that it is parsed once.
    cells: HashMap<Cow<'a, str>, usize>,
    meanings: Vec<Meaning>,
    pub(super) names: Vec<String>,
    /// Whether cells say which labels they lack, so that a label which one leaves out is unknown.
    is_partial: bool,
    /// Whether a null has no tags. Where an empty list could say that, it leaves them unknown.
    is_null_empty: bool,
}

impl<'a> Tags<'a> {
    /// The training data's labels come first, then the file's other tags, sorted. If the caller has `declared`
    /// the column categorical, `NA` may be a tag.
    pub(super) fn new(
        table: &'a Table,
        columns: &'a [usize],
        declared: bool,
        options: &'a ReadOptions,
    ) -> Parsed<Self> {
        /// What a cell takes as it is parsed, for each of its bytes.
        const BYTES_PER_BYTE: usize = 48;
        let names = options.like.as_ref().map(known_labels).unwrap_or_default();
        let known = names.len();
        let takes_na = declared || names.iter().any(|name| name == "NA");
        let mut tags = Self {
            columns,
            options,
            cells: HashMap::new(),
            meanings: Vec::new(),
            names,
            is_partial: false,
            is_null_empty: false,
        };
        let is_unknown = |text: &str| {
            (is_missing(text) && !(takes_na && text == "NA"))
                || options.means_unknown(text, text.parse().ok())
                || options.means_missing_word(text)
        };
        let (mut places, mut na_row) = (Vec::<TagCell<'_>>::new(), None);
        let first_name = &table.columns[columns[0]].name;
        table.for_each_row(columns, &mut |cells, row| {
            for (cell, &at) in cells.iter().zip(columns) {
                let (text, column) = (cell.text(), &*table.columns[at].name);
                if let Some(&at) = tags.cells.get(&text) {
                    places[at].rows += 1;
                } else if !is_unknown(&text) {
                    require_room(BYTES_PER_BYTE * text.len())?;
                    tags.cells.insert(text, places.len());
                    push(
                        &mut places,
                        TagCell {
                            text: "",
                            row,
                            column,
                            rows: 1,
                        },
                    )?;
                } else if text == "NA"
                    && !options.means_unknown(&text, None)
                    && !options.means_missing(&text)
                {
                    na_row.get_or_insert(row);
                }
            }
            Ok(())
        })?;
        // Among lists, `None` is what Python prints for a missing one.
        let is_list = |text: &Cow<'_, str>| text == "None" || text.starts_with(['[', '{', '(']);
        if tags.cells.len() > 1
            && tags.cells.keys().all(is_list)
            && let Some(none) = tags.cells.remove("None")
        {
            places.remove(none);
            (tags.cells.values_mut()).for_each(|at| *at -= usize::from(*at > none));
        }
        let has_lists = (columns.iter()).any(|&at| table.columns[at].first_list.is_some());
        tags.is_null_empty = options.blank_labels == Some(BlankLabels::Absent)
            || !(has_lists || table.source.has_unknown_nulls || places.is_empty());
        tags.interpret(places, table.source.tag_prefix)?;
        let refusal = |cause: &str| Fault::new(cause).in_column(first_name);
        let names = || tags.names.iter().map(String::as_str);
        let may_be_region = || names().any(|it| it == "NA") || are_regions(names());
        if let Some(row) = na_row.filter(|_| known == 0 && may_be_region()) {
            let cause = "`NA` may be a tag, or mean that the tags are unknown: name the column in the option \
                         `categorical` if it is a tag, or else `NA` in the option `unknown_label`";
            return Err(refusal(cause).at_row(row));
        }
        if tags.names.is_empty() && table.nrows > 0 {
            return Err(refusal(
                "no row has a tag: if the file has no labels, use the option `unlabelled`",
            ));
        }
        if table.source.tag_prefix.is_none() {
            require_one_spelling(first_name, &tags.names, known, options)?;
        }
        Ok(tags)
    }

    /// Sets a row's labels. Among several columns, `NA` beside a tag is only padding.
    pub(super) fn put(&self, row: &[Cell<'_>], rows: &mut Rows) -> Parsed<()> {
        let given = || self.columns.iter().map(|&at| row[at]);
        let place = |cell: Cell<'_>| self.cells.get(&*cell.text()).copied();
        let mut cells = given().filter_map(place).peekable();
        let says_none = |cell: Cell<'_>| match cell {
            Cell::Null => self.is_null_empty,
            _ => cell.is_empty(),
        };
        let is_blank_unknown =
            self.is_partial || self.options.blank_labels == Some(BlankLabels::Unknown);
        if cells.peek().is_none() && (is_blank_unknown || !given().all(says_none)) {
            return rows.set_all_labels_unknown();
        }
        let mut labels = Meaning::new();
        cells.for_each(|cell| labels.extend_from_slice(&self.meanings[cell]));
        if self.is_partial {
            labels.extend((0..self.names.len()).map(|label| (label, None)));
        }
        // Of a tag's mentions, present wins over absent, and that over unknown.
        labels.sort_unstable_by_key(|&(label, truth)| (label, Reverse(truth)));
        labels.dedup_by_key(|entry| entry.0);
        (labels.into_iter()).try_for_each(|(label, truth)| rows.set_label(label, truth))
    }

    /// Finds the labels in each distinct cell. The cells' texts are still to be filled in.
    fn interpret(&mut self, cells: Vec<TagCell<'_>>, prefix: Option<&str>) -> Parsed<()> {
        let mut cells = cells;
        (self.cells.iter()).for_each(|(text, &at)| cells[at].text = text);
        let column = match prefix {
            Some(prefix) => TagColumn::prefixed(&cells, prefix),
            None => TagColumn::new(&cells, &self.names, self.columns.len() > 1, self.options)?,
        };
        self.is_partial =
            column.is_partial && self.options.blank_labels != Some(BlankLabels::Absent);

        let known = self.names.len();
        let mut labels: HashMap<String, usize> = self.names.iter().cloned().zip(0..).collect();
        let mut values = LabelCells::new(Decimal::Point, self.options);
        let mut counts = vec![0; known];
        for (at, cell) in cells.iter().enumerate() {
            let mut meaning = Meaning::new();
            let read = column.read(at, &mut values, &mut |tag, truth| {
                if !labels.contains_key(tag) {
                    labels.insert(tag.into(), self.names.len());
                    self.names.push(tag.into());
                    counts.push(0);
                    self.options.limits.check(Limit::Labels, self.names.len())?;
                }
                counts[labels[tag]] += cell.rows;
                if self.is_partial || truth != Some(false) {
                    meaning.push((labels[tag], truth));
                }
                Ok(())
            });
            read.map_err(|fault| cell.locate(fault))?;
            self.meanings.push(meaning);
        }
        // The labels of multi-hot lists are in order already, where `10` follows `9`.
        if column.positions.is_empty() {
            self.merge_and_sort(known, &counts);
        }
        Ok(())
    }

    /// Gives each tag after the first `known` the spelling of a known one or else its commonest, and sorts those that remain.
    fn merge_and_sort(&mut self, known: usize, counts: &[usize]) {
        let mut usual = Vec::from_iter(0..self.names.len());
        if !self.options.exact_spelling && known < usual.len() {
            let trained = Spellings::new(&self.names[..known]);
            let new = Vec::from_iter((known..usual.len()).map(|at| (&*self.names[at], counts[at])));
            for (at, other) in usual_spellings(&new).into_iter().enumerate() {
                usual[known + at] = trained.find(new[other].0).unwrap_or(known + other);
            }
        }
        let mut kept = Vec::from_iter((0..usual.len()).filter(|&at| usual[at] == at));
        sort_by(&mut kept[known..], |&a, &b| {
            self.names[a].cmp(&self.names[b])
        });
        let (mut places, mut names) = (vec![0; usual.len()], Vec::new());
        for at in kept {
            places[at] = names.len();
            names.push(std::mem::take(&mut self.names[at]));
        }
        (self.meanings.iter_mut().flatten()).for_each(|(label, _)| *label = places[usual[*label]]);
        self.names = names;
    }
}
