//! One metric's values over the folds.

use crate::error::Result;
use crate::evaluation::metrics::{Evaluation, Mean, Metric};
use crate::model::FoldScores;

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
}

/// A metric on one fold, which has no value if no held-out row counts.
pub(crate) fn measure_fold(metric: &Metric, fold: &Evaluation) -> Result<Mean> {
    if (0..fold.truth.nrows()).all(|row| fold.row_weight(row) == 0.0) {
        return Ok(Mean::default());
    }
    metric.measure(fold)
}
