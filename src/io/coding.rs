//! Turning the cells of a table, ARFF or CSV, into features and labels.

use super::assemble::Rows;
use super::fault::{Fault, Parsed, refuse};
use crate::data::coding::numerals::number;
use crate::data::coding::units::{Notation, Unit};
use crate::data::{Found, Target, truth_of_word};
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
    pub(super) target: Target<'a>,
    /// The first category that the column lacks, and the rows that have such a one.
    unseen: Option<(String, Vec<usize>)>,
}

impl<'a> Coder<'a> {
    pub(super) fn new(target: Target<'a>) -> Self {
        Self {
            target,
            unseen: None,
        }
    }

    /// Whether `put` would succeed on this text and store nothing.
    pub(super) fn codes_as_zero(&self, text: &str) -> bool {
        match &self.target.categories {
            None => text.parse() == Ok(0.0),
            Some(known) => {
                self.target.column.one_hot().is_none() && known.find_text(text) == Some(0)
            }
        }
    }

    pub(super) fn put_missing(&self, rows: &mut Rows) {
        self.target
            .put_missing(|feature, value| rows.set_feature(feature, value));
    }

    /// For a spreadsheet's cell.
    #[inline]
    pub(super) fn put(&mut self, text: &str, notation: Notation, rows: &mut Rows) -> Parsed<()> {
        match self.target.column.unit() {
            Some(_) => self.put_number(
                text,
                self.target
                    .column
                    .read_number(text, notation)
                    .map_err(Fault::new)?,
                rows,
            ),
            None => self.put_category(text, || number(text, notation.decimal), rows),
        }
    }

    /// For a format with its own way of writing a `number`, which has no unit.
    #[inline]
    pub(super) fn put_plain(
        &mut self,
        text: &str,
        number: Option<f64>,
        rows: &mut Rows,
    ) -> Parsed<()> {
        match (
            self.target.column.unit(),
            number.or_else(|| truth_of_word(text).map(f64::from)),
        ) {
            (None, _) => self.put_category(text, || number, rows),
            (Some(Unit::Plain), Some(value)) => self.put_number(text, value, rows),
            (Some(Unit::Plain), None) => refuse!("{} is not a number", quoted(text)),
            _ => self.put(text, Notation::default(), rows),
        }
    }

    #[inline]
    fn put_number(&self, text: &str, value: f64, rows: &mut Rows) -> Parsed<()> {
        if value.is_infinite() {
            refuse!("{} is not a finite number", quoted(text));
        }
        rows.set_feature(self.target.start, value);
        Ok(())
    }

    fn put_category(
        &mut self,
        text: &str,
        number: impl FnOnce() -> Option<f64>,
        rows: &mut Rows,
    ) -> Parsed<()> {
        match (self.target).put_category(Some(text), number, |feature, value| {
            rows.set_feature(feature, value)
        }) {
            Found::Known => {}
            Found::Refused => refuse!(
                "the training data lacks the category {}, and coded this column as one feature, \
                 which has no room for another: correct the value, or mark it as missing",
                quoted(text)
            ),
            Found::Unseen => {
                let (_, unseen) = (self.unseen).get_or_insert_with(|| (text.into(), Vec::new()));
                // A row may be read twice.
                if unseen.last() != Some(&rows.len()) {
                    unseen.push(rows.len());
                }
            }
        }
        Ok(())
    }

    pub(super) fn warning(&self) -> Option<Warning> {
        let (first, rows) = self.unseen.as_ref()?;
        Some(Warning::UnseenCategories {
            column: self.target.column.name().into(),
            first: first.clone(),
            rows: rows.len(),
        })
    }
}
