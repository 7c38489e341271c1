//! Propensity-scored precision at k (Jain, Prabhu & Varma, 2016), in which a rare label counts for more.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::ArrayView2;

use super::{Evaluation, Mean};
use crate::data::LabelStore;
use crate::error::{Result, require_count};
use crate::model::ranked;
use crate::numeric::sort_by_value;

/// The constants of the propensity model that its authors give for data in general.
const A: f64 = 0.55;
const B: f64 = 1.5;

/// How many training rows have each label.
pub(super) struct Propensities {
    nrows: usize,
    counts: Vec<usize>,
    names: Option<Arc<[String]>>,
}

impl Propensities {
    pub(super) fn of(labels: &LabelStore, names: Option<Arc<[String]>>) -> Arc<Self> {
        Arc::new(Self {
            nrows: labels.nrows(),
            counts: (0..labels.nlabels())
                .map(|it| labels.positives(it).len())
                .collect(),
            names,
        })
    }

    /// The inverse propensity of each label of `evaluation`. One that training lacked has no rows.
    fn gains(&self, evaluation: &Evaluation) -> Result<Vec<f64>> {
        let scale = ((self.nrows as f64).ln() - 1.0).max(0.0) * (B + 1.0).powf(A);
        let gain = |count: usize| 1.0 + scale * (count as f64 + B).powf(-A);
        let (Some(known), Some(wanted)) = (&self.names, evaluation.label_names()) else {
            require_count("labels", self.counts.len(), evaluation.truth.ncols())?;
            return Ok(self.counts.iter().copied().map(gain).collect());
        };
        let counts: HashMap<&String, usize> =
            known.iter().zip(self.counts.iter().copied()).collect();
        Ok(wanted
            .iter()
            .map(|name| gain(counts.get(name).copied().unwrap_or(0)))
            .collect())
    }

    /// Each row weighs as much as its best ranking would gain, so the mean is a ratio of two sums.
    pub(super) fn precision(
        &self,
        evaluation: &Evaluation,
        scores: ArrayView2<'_, f64>,
        k: usize,
    ) -> Result<Mean> {
        let (gains, mut mean) = (self.gains(evaluation)?, Mean::default());
        for (row, truth) in evaluation.truth.outer_iter().enumerate() {
            let mut best = Vec::from_iter((0..truth.len()).filter(|&at| truth[at]));
            sort_by_value(&mut best, |&label| -gains[label]);
            let most: f64 = best.iter().take(k).map(|&label| gains[label]).sum();
            let unknown = (0..truth.len())
                .filter(|&label| !evaluation.is_known(row, label))
                .count();
            let top = ranked(scores.row(row), k + unknown).into_iter();
            let top = top.filter(|&label| evaluation.is_known(row, label)).take(k);
            let found: f64 = top
                .filter(|&label| truth[label])
                .map(|label| gains[label])
                .sum();
            mean.change(Some(found / most), most * evaluation.weight(row), 1);
        }
        Ok(mean)
    }
}
