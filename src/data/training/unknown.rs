//! Training sets in which some labels are unknown.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use ndarray::{Array2, ArrayView2};

use super::TrainingSet;
use crate::data::Guess;
use crate::error::{Error, Result};

impl TrainingSet<'_> {
    /// The labels, with a row per example. They are stored sparse: the first call builds this table.
    ///
    /// It cannot show an unknown label. If there is one, a pipeline, search or cross-validation
    /// therefore refuses the estimator or step that calls this: read [`Self::partial_targets`].
    /// A chain's orderer and learner see the chain's guess in its place.
    pub fn targets(&self) -> ArrayView2<'_, bool> {
        if let Some(was_read) = &self.read_as_known
            && !self.labels.is_filled()
        {
            was_read.store(true, Ordering::Relaxed);
        }
        self.labels.column_major().view()
    }

    /// A copy of the labels, with `None` where one is unknown.
    pub fn partial_targets(&self) -> Array2<Option<bool>> {
        self.labels.to_partial()
    }

    /// Refuses the first unknown label.
    pub(crate) fn require_known(&self) -> Result<()> {
        (self.labels).require_known(self.records(), self.schema.label_names())
    }

    /// Runs a user's `work`, and refuses its result if it took unknown labels for absent ones.
    pub(crate) fn guarding_unknown<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if !self.labels.has_unknown() {
            return work(self);
        }
        let mut watched = self.clone();
        let was_read = watched.read_as_known.insert(Arc::default()).clone();
        let result = work(&watched)?;
        if was_read.load(Ordering::Relaxed) {
            self.require_known()?;
        }
        Ok(result)
    }

    /// The row weights with 0 where `label` is unknown, or `None` if it never is.
    pub(crate) fn known_weights(&self, label: usize) -> Option<Vec<f64>> {
        let known = self.labels.known(label)?;
        let weight = |row| if known[row] { self.weight(row) } else { 0.0 };
        Some((0..self.nrows()).map(weight).collect())
    }

    /// The rows of positive weight in which `label` is known.
    pub(crate) fn known_rows(&self, label: usize) -> impl Iterator<Item = usize> + Clone {
        let known = self.labels.known(label);
        (self.counted_rows()).filter(move |&row| known.is_none_or(|known| known[row]))
    }

    /// The rows of positive weight that have `label`, or are guessed to.
    pub(crate) fn counted_positives(&self, label: usize) -> impl Iterator<Item = usize> {
        (self.labels.positives(label).iter().copied()).filter(|&row| self.weight(row) > 0.0)
    }

    /// The rows of positive weight in which some label is known, unless there is none.
    pub(crate) fn informative_rows(&self) -> Result<Vec<usize>> {
        let knows_any = |&row: &usize| self.labels.knows_any(row);
        let rows = Some(Vec::from_iter(self.counted_rows().filter(knows_any)));
        let what = "known labels in rows of positive weight";
        (rows.filter(|rows| !rows.is_empty())).ok_or(Error::Empty { what })
    }

    /// The data without the rows in which no label is known. They carry no information, but would give each link weights of its own.
    pub(crate) fn without_unknown_rows(&self) -> Result<Self> {
        if (0..self.nlabels()).any(|label| self.labels.known(label).is_none()) {
            return Ok(self.clone());
        }
        match self.informative_rows() {
            Ok(rows) if rows.len() < self.counted_rows().count() => self.select_rows(&rows),
            _ => Ok(self.clone()),
        }
    }

    /// Whether hardly any row is without a label. Otherwise "none" is an answer that a model must be able to give.
    pub(crate) fn rows_have_labels(&self) -> bool {
        const ONE_IN: usize = 50;
        let sets = self.labels.label_sets();
        let unlabelled = self.counted_rows().filter(|&row| sets[row].is_empty());
        ONE_IN * unlabelled.count() < self.counted_rows().count()
    }

    /// The weighted share of the [`Self::known_rows`] that have the label, or 0 if there are none.
    pub(crate) fn prevalence(&self, label: usize) -> f64 {
        let (values, mut totals) = (self.labels.to_values(label), [0.0; 2]);
        for row in self.known_rows(label) {
            totals[usize::from(values[row])] += self.weight(row);
        }
        totals[1] / (totals[0] + totals[1]).max(f64::MIN_POSITIVE)
    }

    /// The label's value, if it is the same in all the [`Self::known_rows`].
    pub(crate) fn constant_value(&self, label: usize) -> Option<bool> {
        struct CountedRows(usize);
        let known = self.labels.known(label);
        let counted = match known {
            None => self.cached(|| CountedRows(self.counted_rows().count())).0,
            Some(_) => self.known_rows(label).count(),
        };
        let is_known = |&row: &usize| known.is_none_or(|known| known[row]);
        match self.counted_positives(label).filter(is_known).count() {
            0 => Some(false),
            count => (count == counted).then_some(true),
        }
    }

    /// The same rows, with each `(label, guess)` standing in where that label is unknown. The cells
    /// stay unknown, so the guesses serve only as parents.
    pub(crate) fn with_guesses(&self, guesses: impl IntoIterator<Item = (usize, Guess)>) -> Self {
        self.with_labels(self.labels.filled(guesses))
    }
}
