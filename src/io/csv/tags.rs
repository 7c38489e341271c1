//! Labels from one column that lists each row's tags.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::cells::{between, is_missing};
use super::records::Record;
use super::sheet::Sheet;
use crate::error::quoted;
use crate::io::assemble::Rows;
use crate::io::fault::{Parsed, refuse};
use crate::io::plan::known_labels;
use crate::io::{Limit, ReadOptions};

const SEPARATORS: [char; 4] = [',', ';', '|', '\n'];

pub(super) struct Tags {
    column: usize,
    separator: char,
    /// The position of each tag among the labels.
    labels: HashMap<String, usize>,
}

impl Tags {
    /// The training data's labels come first, then the file's other tags, sorted.
    pub(super) fn survey(sheet: &Sheet<'_>, column: usize, options: &ReadOptions) -> Parsed<Self> {
        let known = options.like.as_ref().map(known_labels).unwrap_or_default();
        let mut tags = Self {
            column,
            separator: options.tag_separator.unwrap_or(SEPARATORS[0]),
            labels: known.into_iter().zip(0..).collect(),
        };
        (tags.add_from(sheet, options)).map_err(|it| it.in_column(&sheet.names[column]))?;
        Ok(tags)
    }

    pub(super) fn names(&self) -> Vec<String> {
        let mut names = vec![String::new(); self.labels.len()];
        (self.labels.iter()).for_each(|(name, &label)| names[label].clone_from(name));
        names
    }

    pub(super) fn put(&self, record: &Record<'_>, rows: &mut Rows) -> Parsed<()> {
        let cell = &record.cells[self.column];
        if self.is_unknown(cell) {
            return (0..self.labels.len()).try_for_each(|label| rows.set_label(label, None));
        }
        (self.split(cell)).try_for_each(|tag| rows.set_label(self.labels[tag], Some(true)))
    }

    /// An empty cell has no tags, but `NA` leaves them unknown.
    fn is_unknown(&self, cell: &str) -> bool {
        !cell.is_empty() && is_missing(cell)
    }

    /// Also reads a list as Python, JSON or PostgreSQL prints it.
    fn split<'c>(&self, cell: &'c str) -> impl Iterator<Item = &'c str> {
        let is_tuple = |it: &&str| it.is_empty() || it.starts_with(['\'', '"']);
        let list = (between(cell, "[", "]").or(between(cell, "{", "}")))
            .or(between(cell, "(", ")").filter(is_tuple));
        let mut rest = list.unwrap_or(cell);
        let separator = self.separator;
        let items = std::iter::from_fn(move || {
            rest = rest.trim_start();
            let quote = rest.chars().next()?;
            let is_quoted = list.is_some() && matches!(quote, '\'' | '"');
            let closed = is_quoted.then(|| rest[1..].split_once(quote)).flatten();
            let (tag, after) = closed
                .or_else(|| rest.split_once(separator))
                .unwrap_or((rest, ""));
            rest = after;
            Some(tag.trim())
        });
        items.filter(|tag| !tag.is_empty())
    }

    fn add_from(&mut self, sheet: &Sheet<'_>, options: &ReadOptions) -> Parsed<()> {
        let found = match options.tag_separator {
            Some(separator) => Some(separator),
            None => self.find_separator(sheet)?,
        };
        self.separator = found.unwrap_or('\0');
        let mut new = BTreeSet::new();
        self.for_each_cell(sheet, |cell| {
            for tag in self.split(cell) {
                if !self.labels.contains_key(tag) && !new.contains(tag) {
                    new.insert(tag.to_owned());
                    (options.limits).check(Limit::Labels, self.labels.len() + new.len())?;
                }
            }
            Ok(())
        })?;
        if found.is_none() {
            self.require_whole_phrases(&new)?;
        }
        let first = self.labels.len();
        if first == 0 && new.is_empty() && sheet.nrows > 0 {
            refuse!("no row has a tag: if the file has no labels, use the option `unlabelled`");
        }
        self.labels.extend(new.into_iter().zip(first..));
        Ok(())
    }

    fn for_each_cell(
        &self,
        sheet: &Sheet<'_>,
        mut visit: impl FnMut(&str) -> Parsed<()>,
    ) -> Parsed<()> {
        sheet.for_each_row(|record| match &record.cells[self.column] {
            cell if self.is_unknown(cell) => Ok(()),
            cell => visit(cell),
        })
    }

    /// A character within one of the training data's tags is no separator.
    fn find_separator(&self, sheet: &Sheet<'_>) -> Parsed<Option<char>> {
        let is_free = |&it: &char| !self.labels.keys().any(|known| known.contains(it));
        let possible: Vec<char> = SEPARATORS.into_iter().filter(is_free).collect();
        let mut found = None;
        self.for_each_cell(sheet, |cell| {
            for &separator in possible.iter().filter(|&&it| cell.contains(it)) {
                let first = *found.get_or_insert(separator);
                if first != separator {
                    refuse!(
                        "the tags are separated by {first:?} or by {separator:?}, as in {}: say \
                         which with the option `tag_separator`",
                        quoted(cell)
                    );
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    /// With no separator in sight, `rain wind` is one tag only if its words occur in no other.
    fn require_whole_phrases(&self, new: &BTreeSet<String>) -> Parsed<()> {
        let phrases = || new.iter().filter(|tag| tag.contains(' '));
        let words = (new.iter().chain(self.labels.keys())).filter(|tag| !tag.contains(' '));
        let mut seen: HashSet<&str> = words.map(String::as_str).collect();
        match phrases().find(|tag| tag.split_whitespace().any(|word| !seen.insert(word))) {
            Some(phrase) => refuse!(
                "{} may be one tag or several: set the option `tag_separator` to a space if \
                 spaces separate tags, and to a comma if they do not",
                quoted(phrase)
            ),
            None => Ok(()),
        }
    }
}
