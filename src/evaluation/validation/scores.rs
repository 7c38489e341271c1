//! One metric's values over the folds.

use std::fmt::{self, Display};

use crate::error::Result;
use crate::evaluation::metrics::{Evaluation, Mean, Metric};

/// A value per fold, with their mean and spread. It prints as `0.612 ± 0.014`.
#[derive(Clone, Debug, PartialEq)]
pub struct FoldScores {
    pub(crate) name: String,
    /// By fold. Finite, and not all `None`.
    pub(crate) values: Vec<Option<f64>>,
    pub(crate) skipped: usize,
}

impl FoldScores {
    pub(crate) fn of(metric: &Metric, folds: impl Iterator<Item = Mean> + Clone) -> Result<Self> {
        let scores = Self {
            name: metric.to_string(),
            values: folds.clone().map(|mean| mean.value()).collect(),
            skipped: folds.map(|mean| mean.skipped()).sum(),
        };
        if scores.defined().count() == 0 {
            return Err(metric.undefined());
        }
        Ok(scores)
    }

    /// What was measured.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The mean of the folds that have a value.
    pub fn mean(&self) -> f64 {
        self.defined().sum::<f64>() / self.defined().count() as f64
    }

    /// Their sample standard deviation, with divisor n − 1. It is 0 for a single value.
    pub fn std_dev(&self) -> f64 {
        let mean = self.mean();
        let squares: f64 = self.defined().map(|value| (value - mean).powi(2)).sum();
        (squares / (self.defined().count().max(2) - 1) as f64).sqrt()
    }

    /// Each fold's value. A fold has none if the metric skips all of it, as AUC does when no label
    /// has both values there, or if its rows all weigh 0.
    pub fn values(&self) -> &[Option<f64>] {
        &self.values
    }

    /// How many labels or rows the metric left out as 0/0, summed over the folds.
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    fn defined(&self) -> impl Iterator<Item = f64> {
        self.values.iter().flatten().copied()
    }

    /// A line that says what was left out, if anything was.
    pub(crate) fn note(&self) -> Option<String> {
        let (name, folds, skipped) = (&self.name, self.values.len(), self.skipped);
        match folds - self.defined().count() {
            0 if skipped == 0 => None,
            0 => Some(format!("{name} skips {skipped} terms that are 0/0")),
            empty => Some(format!("{name} has no value in {empty} of {folds} folds")),
        }
    }
}

impl Display for FoldScores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(3);
        write!(f, "{:.digits$} ± {:.digits$}", self.mean(), self.std_dev())
    }
}

/// A metric on one fold, which has no value if no held-out row counts.
pub(crate) fn measure_fold(metric: &Metric, fold: &Evaluation) -> Result<Mean> {
    if (0..fold.truth.nrows()).all(|row| fold.row_weight(row) == 0.0) {
        return Ok(Mean::default());
    }
    metric.measure(fold)
}
