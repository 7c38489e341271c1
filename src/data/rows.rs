//! The rows' weights and ids, and which rows belong together.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use crate::error::{Error, Result, quoted, require_count};

/// What a data set, a training set and an evaluation know of their rows, besides features and labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RowInfo {
    pub(crate) weights: Option<Arc<[f64]>>,
    pub(crate) ids: Option<RowNames>,
    /// The groups as the user named them. A training set numbers them, and keeps the names in its schema.
    pub(crate) group_names: Option<RowNames>,
    /// `None` if no two rows share a group, or the groups have not been numbered.
    pub(crate) groups: Option<Groups>,
}

impl RowInfo {
    pub(crate) fn set_weights(&mut self, weights: Arc<[f64]>, nrows: usize) -> Result<()> {
        require_weights(&weights, nrows)?;
        self.weights = Some(weights);
        Ok(())
    }

    /// Refuses weights that are all 0.
    pub(crate) fn require_some_weight(&self) -> Result<()> {
        let what = "rows of positive weight";
        match &self.weights {
            Some(all) if all.iter().all(|&weight| weight == 0.0) => Err(Error::Empty { what }),
            _ => Ok(()),
        }
    }

    /// `rows` must be in range, and may repeat.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        let groups = self.groups.as_ref().map(|groups| groups.select_rows(rows));
        Self {
            weights: self.weights.as_deref().map(|all| pick(all, rows)),
            ids: self.ids.as_ref().map(|ids| ids.select_rows(rows)),
            group_names: self.group_names.as_ref().map(|it| it.select_rows(rows)),
            groups: groups.and_then(Groups::if_shared),
        }
    }
}

/// The values of the given rows.
pub(super) fn pick<T: Clone>(values: &[T], rows: &[usize]) -> Arc<[T]> {
    rows.iter().map(|&row| values[row].clone()).collect()
}

/// A name for each row.
#[derive(Clone, Debug, PartialEq, Eq)]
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

    /// Groups the rows that share a name. A row whose name is empty is alone.
    pub(super) fn groups(&self) -> Groups {
        let alone = |row: usize| self.values[row].is_empty().then_some(row);
        Groups::new((self.values.iter().enumerate()).map(|(row, name)| (name, alone(row))))
    }

    /// `rows` must be in range.
    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            column: self.column.clone(),
            values: pick(&self.values, rows),
        }
    }
}

/// The names by which test rows are checked against a model's training rows. They are never saved or printed.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct GroupNames {
    pub(super) names: RowNames,
    pub(super) are_ids: bool,
}

impl GroupNames {
    /// Ids that never repeat may be just the rows' numbers, which two files have in common.
    pub(crate) fn require_apart_from(&self, test: &Self) -> Result<()> {
        let (trained, tested) = (&self.names.values, &test.names.values);
        let are_groups = |it: &Self| !it.are_ids || it.names.groups().count < it.names.values.len();
        // To score the very data that was fitted is no mistake.
        if Arc::ptr_eq(trained, tested) || self.are_ids != test.are_ids {
            return Ok(());
        }
        let known: HashSet<&String> = trained.iter().filter(|name| !name.is_empty()).collect();
        let shared = tested.iter().position(|name| known.contains(name));
        let Some(row) = shared.filter(|_| are_groups(self) || are_groups(test)) else {
            return Ok(());
        };
        let group = quoted(&tested[row]);
        Err(Error::unsupported(
            format!(
                "row {row} (from 0) of the test data is of group {group}, which the training data has too"
            ),
            "give each group to one side only, or cross-validate",
        ))
    }
}

impl_debug!(GroupNames {});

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

    /// These groups, unless each row is alone.
    pub(super) fn if_shared(self) -> Option<Self> {
        (self.count < self.of_row.len()).then_some(self)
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

pub(crate) fn require_weights(weights: &[f64], nrows: usize) -> Result<()> {
    require_count("row weights", nrows, weights.len())?;
    for (row, &value) in weights.iter().enumerate() {
        if !value.is_finite() || value < 0.0 {
            return Err(Error::InvalidWeight { row, value });
        }
    }
    Ok(())
}
