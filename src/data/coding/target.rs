//! Coding a column's categories and missing cells as its features, for files, rows and data in memory alike.

use super::categories::Categories;
use super::units::Notation;
use crate::data::Column;

/// With more categories, a NaN for each would make a sparse column dense.
const MOST_MISSING_FEATURES: usize = 64;

/// A column that values are coded into. Each method gives `put` the features that it sets.
pub(crate) struct Target<'a> {
    pub(crate) column: &'a Column,
    /// Its first feature.
    pub(crate) start: usize,
    pub(crate) categories: Option<Categories<'a>>,
    /// Whether a category in another case or Unicode form is another category.
    pub(crate) is_exact: bool,
}

/// What became of a category.
#[derive(PartialEq, Eq)]
pub(crate) enum Found {
    Known,
    /// It counts as the pooled rare one, or else as missing.
    Unseen,
    /// A [legacy](Column::is_legacy) column of two categories has no room for it.
    Refused,
}

impl<'a> Target<'a> {
    pub(crate) fn new(column: &'a Column, start: usize) -> Self {
        Self {
            categories: column.categories().map(Categories::new),
            ..Self::for_one_cell(column, start)
        }
    }

    pub(crate) fn for_one_cell(column: &'a Column, start: usize) -> Self {
        Self {
            column,
            start,
            categories: column.categories().map(Categories::unindexed),
            is_exact: column.is_legacy,
        }
    }

    pub(crate) fn has_category(&self, text: &str) -> bool {
        (self.categories.as_ref()).is_some_and(|known| known.find_text(text).is_some())
    }

    pub(crate) fn put_missing(&self, mut put: impl FnMut(usize, f64)) {
        if self.column.width() <= MOST_MISSING_FEATURES || self.column.is_legacy {
            (0..self.column.width()).for_each(|at| put(self.start + at, f64::NAN));
        }
    }

    /// Codes a cell of text, from a file or from data in memory, as the column's number or one of its categories.
    /// `number` is called only if the text is no category. The error says why a numeric column refuses the text.
    #[inline]
    pub(crate) fn put_text(
        &self,
        text: &str,
        notation: Notation,
        number: impl FnOnce() -> Option<f64>,
        mut put: impl FnMut(usize, f64),
    ) -> Result<Found, String> {
        let Some(unit) = self.column.unit() else {
            return Ok(self.put_category(Some(text), number, put));
        };
        put(
            self.start,
            unit.read(text, notation, self.column.is_legacy)?,
        );
        Ok(Found::Known)
    }

    /// `number` is the value as a number, and is called only if the text is no category.
    #[inline]
    pub(crate) fn put_category(
        &self,
        text: Option<&str>,
        number: impl FnOnce() -> Option<f64>,
        mut put: impl FnMut(usize, f64),
    ) -> Found {
        let found = self.categories.as_ref().and_then(|known| {
            (known.find(text, number))
                .or_else(|| known.find_spelling(text.filter(|_| !self.is_exact)?))
        });
        match (found.or(self.column.pool()), self.column.one_hot()) {
            (Some(at), Some(_)) => put(self.start + at, 1.0),
            (Some(at), None) => put(self.start, at as f64),
            (None, _) if !self.column.is_legacy => self.put_missing(put),
            (None, Some(_)) => {}
            (None, None) => return Found::Refused,
        }
        found.map_or(Found::Unseen, |_| Found::Known)
    }
}
