//! What rows are called, and which of them belong together.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use crate::error::{Result, require_count};

/// A text for each row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RowNames {
    /// The column of a file that they came from.
    pub(crate) column: Option<Arc<str>>,
    pub(crate) values: Arc<[String]>,
}

impl RowNames {
    pub(super) fn new(
        what: &'static str,
        names: impl IntoIterator<Item = impl ToString>,
        nrows: usize,
    ) -> Result<Self> {
        let values: Arc<[String]> = names.into_iter().map(|name| name.to_string()).collect();
        require_count(what, nrows, values.len())?;
        let column = None;
        Ok(Self { column, values })
    }

    /// `rows` must be in range.
    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            column: self.column.clone(),
            values: rows.iter().map(|&row| self.values[row].clone()).collect(),
        }
    }
}

/// Each row's group, numbered from 0 in order of first appearance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Groups {
    pub(crate) of_row: Arc<[usize]>,
    pub(crate) count: usize,
}

impl Groups {
    pub(crate) fn new(keys: impl IntoIterator<Item = impl Hash + Eq>) -> Self {
        let mut numbers = HashMap::new();
        let number = |key| {
            let next = numbers.len();
            *numbers.entry(key).or_insert(next)
        };
        Self {
            of_row: keys.into_iter().map(number).collect(),
            count: numbers.len(),
        }
    }

    /// `groups`, or else each row in a group of its own.
    pub(crate) fn or_rows(groups: Option<&Self>, nrows: usize) -> Self {
        groups.cloned().unwrap_or_else(|| Self {
            of_row: (0..nrows).collect(),
            count: nrows,
        })
    }

    /// The given rows, by group. A group that has none of them is left out.
    pub(crate) fn gather(&self, rows: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.count];
        (rows.into_iter()).for_each(|row| members[self.of_row[row]].push(row));
        members.retain(|rows| !rows.is_empty());
        members
    }

    /// The number of groups that the given rows are in.
    pub(crate) fn count_among(&self, rows: impl IntoIterator<Item = usize>) -> usize {
        let mut seen = vec![false; self.count];
        let is_new = |&row: &usize| !std::mem::replace(&mut seen[self.of_row[row]], true);
        rows.into_iter().filter(is_new).count()
    }

    /// `rows` must be in range.
    pub(crate) fn select_rows(&self, rows: &[usize]) -> Self {
        Self::new(rows.iter().map(|&row| self.of_row[row]))
    }
}
