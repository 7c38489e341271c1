//! Turning the cells of a table, ARFF or CSV, into features and labels.

use super::assemble::Rows;
use super::fault::{Parsed, refuse};
use crate::data::{Categories, Column, truth_of_word};
use crate::error::quoted;
use crate::warning::Warning;

/// The number that a label's word or initial stands for.
pub(super) fn label_word(text: &str) -> Option<f64> {
    match text {
        "t" | "T" | "y" | "Y" => Some(1.0),
        "f" | "F" | "n" | "N" => Some(0.0),
        _ => truth_of_word(text).map(f64::from),
    }
}

/// Reads label values, and refuses -1 beside 0, where it could as well mean unknown.
#[derive(Default)]
pub(super) struct LabelStyle {
    negative: Option<f64>,
}

impl LabelStyle {
    /// `number` is what `text` stands for, if it stands for one.
    pub(super) fn truth(&mut self, text: &str, number: Option<f64>) -> Parsed<bool> {
        match number {
            Some(1.0) => Ok(true),
            Some(number @ (0.0 | -1.0)) if *self.negative.get_or_insert(number) == number => {
                Ok(false)
            }
            Some(0.0 | -1.0) => refuse!(
                "the label value is {}, so the labels hold both 0 and -1: write absent labels \
                 one way, or if -1 means unknown, say so with the option `unknown_label`",
                if text.is_empty() {
                    "blank, which counts as 0".into()
                } else {
                    quoted(text)
                }
            ),
            None if text.contains(['[', ',', ';', '|']) => refuse!(
                "{} is not a label value: if this column lists tags, use the option `tags`",
                quoted(text)
            ),
            _ => refuse!(
                "{} is not a label value: use 0/1, -1/1, true/false, yes/no, or only x and blank. \
                 If it means unknown, say so with the option `unknown_label`",
                quoted(text)
            ),
        }
    }
}

/// Writes one column's cells as its features.
pub(super) struct Coder<'a> {
    column: &'a Column,
    start: usize,
    categories: Option<Categories<'a>>,
    /// The first category that the column lacks, and the rows that have such a one.
    unseen: Option<(String, Vec<usize>)>,
}

impl<'a> Coder<'a> {
    pub(super) fn new(column: &'a Column, start: usize) -> Self {
        Self {
            column,
            start,
            categories: column.categories().map(Categories::new),
            unseen: None,
        }
    }

    pub(super) fn is_numeric(&self) -> bool {
        self.categories.is_none()
    }

    pub(super) fn has_category(&self, text: &str) -> bool {
        (self.categories.as_ref()).is_some_and(|known| known.find_text(text).is_some())
    }

    /// Whether `put` would succeed on this text and store nothing.
    pub(super) fn codes_as_zero(&self, text: &str) -> bool {
        match &self.categories {
            None => text.parse() == Ok(0.0),
            Some(known) => self.column.one_hot().is_none() && known.find_text(text) == Some(0),
        }
    }

    pub(super) fn put_missing(&self, rows: &mut Rows) {
        (0..self.column.width()).for_each(|at| rows.set_feature(self.start + at, f64::NAN));
    }

    /// `number` reads the text as a number, and is called only if that is needed.
    #[inline]
    pub(super) fn put(
        &mut self,
        text: &str,
        number: impl FnOnce() -> Option<f64>,
        rows: &mut Rows,
    ) -> Parsed<()> {
        let Some(known) = &self.categories else {
            match number().or_else(|| truth_of_word(text).map(f64::from)) {
                Some(value) if !value.is_infinite() => rows.set_feature(self.start, value),
                Some(_) => refuse!("{} is not a finite number", quoted(text)),
                None => refuse!("{} is not a number", quoted(text)),
            }
            return Ok(());
        };
        let found = known.find(Some(text), number);
        match (found.or(self.column.pool()), self.column.one_hot()) {
            (Some(at), Some(_)) => rows.set_feature(self.start + at, 1.0),
            (Some(at), None) => rows.set_feature(self.start, at as f64),
            (None, Some(_)) => {}
            (None, None) => refuse!(
                "the training data lacks the category {}, and coded this column as one feature, \
                 which has no room for another: correct the value, or mark it as missing",
                quoted(text)
            ),
        }
        if found.is_none() {
            let (_, unseen) = (self.unseen).get_or_insert_with(|| (text.into(), Vec::new()));
            // A row may be read twice.
            if unseen.last() != Some(&rows.len()) {
                unseen.push(rows.len());
            }
        }
        Ok(())
    }

    pub(super) fn warning(&self) -> Option<Warning> {
        let (first, rows) = self.unseen.as_ref()?;
        Some(Warning::UnseenCategories {
            column: self.column.name().into(),
            first: first.clone(),
            rows: rows.len(),
        })
    }
}
