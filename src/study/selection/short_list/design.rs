//! The columns and row weights of the regressions behind the short list and its tests.

use std::sync::Arc;

use crate::data::{
    ColumnStore, ColumnValues, Control, Groups, LOST_BELOW, TrainingSet, row_shares,
};
use crate::error::{Error, Result};
use crate::learner::tuning::ridge::{INTERCEPT, Regression, Regressors, Term};
use crate::learner::tuning::{discounted, sample_weights};
use crate::model::LinearModel;
use crate::numeric::{Target, sort_by, vectorised};
use crate::study::selection::budget::Prices;

/// While features are weighed, a log odds ratio for one standard deviation has a prior deviation of ½.
pub(super) const PRIOR_PRECISION: f64 = 4.0;
/// Just enough to give a finite weight to a kept feature that separates a label.
const KEPT_PRECISION: f64 = 1e-6;

/// Features whose squared correlation is over this are one measurement, in other units or otherwise rounded.
pub(crate) const COPY: f64 = 0.999;

/// A feature's key is its index, and the labels' keys follow the features'.
#[derive(Clone)]
pub(crate) struct Design<'a> {
    pub(crate) data: &'a TrainingSet<'a>,
    pub(crate) control: &'a Control,
    /// The budget that a list must keep to.
    pub(super) prices: Option<&'a Prices>,
    /// The labels that take both values. Each has a link.
    pub(crate) labels: Vec<usize>,
    /// The row weights, summing to 1.
    shares: Vec<f64>,
    pub(crate) groups: Option<Groups>,
    /// Each row's weight, in rows.
    pub(crate) counts: Vec<f64>,
    store: Arc<ColumnStore>,
    ones: Arc<ColumnValues>,
    /// Of each stored column. The variance is 0 if it is constant.
    moments: Vec<(f64, f64)>,
}

impl<'a> Design<'a> {
    pub(crate) fn new(data: &'a TrainingSet<'a>, control: &'a Control) -> Self {
        let store = ColumnStore::shared(data, true);
        let shares = row_shares(data);
        let moments = store.columns.iter().map(|column| {
            let (mean, square) = vectorised!(|simd| column.cells.sums(simd, &shares));
            let variance = square - mean * mean;
            let varies = !column.is_constant && variance > LOST_BELOW * square;
            (mean, if varies { variance } else { 0.0 })
        });
        let varying = (0..data.nlabels()).filter(|&label| data.constant_value(label).is_none());
        Self {
            moments: moments.collect(),
            labels: varying.collect(),
            ones: Arc::new(ColumnValues::Dense(vec![1.0; data.nrows()])),
            groups: data.groups_and_copies(),
            counts: sample_weights(data.weights(), data.nrows()),
            data,
            control,
            prices: None,
            store,
            shares,
        }
    }

    /// The same columns, with no weight in `rows`. A fit then gives those rows' held-out scores.
    pub(super) fn without_rows(&self, rows: &[usize]) -> Self {
        let mut design = self.clone();
        rows.iter().for_each(|&row| design.counts[row] = 0.0);
        design.labels.retain(|&label| {
            let values = self.data.labels().to_values(label);
            let counted = (self.data.known_rows(label)).filter(|&row| design.counts[row] > 0.0);
            [false, true].map(|value| counted.clone().any(|row| values[row] == value)) == [true; 2]
        });
        design
    }

    /// The features that are neither constant nor barred.
    pub(crate) fn usable_features(&self) -> impl Iterator<Item = usize> {
        (0..self.data.nfeatures()).filter(|&it| self.varies(it) && !self.control.is_barred(it))
    }

    pub(crate) fn varies(&self, key: usize) -> bool {
        self.moments[key].1 > 0.0
    }

    pub(crate) fn cells(&self, key: usize) -> &ColumnValues {
        &self.store.columns[key].cells
    }

    /// The mean and the standard deviation of the [`Self::cells`].
    pub(crate) fn moments(&self, key: usize) -> (f64, f64) {
        (self.moments[key].0, self.moments[key].1.sqrt())
    }

    /// Those of `feature` with each of `others`. None of them may be constant.
    pub(crate) fn correlations(&self, feature: usize, others: &[usize]) -> Vec<f64> {
        let (mean, deviation) = self.moments(feature);
        let mut correlations = Vec::with_capacity(others.len());
        vectorised!(|simd| {
            let mut weighted = vec![0.0; self.shares.len()];
            (self.cells(feature)).add_weighted_to(simd, &mut weighted, 1.0, &self.shares);
            for &other in others {
                let (other_mean, other_deviation) = self.moments(other);
                let covariance = self.cells(other).dot(simd, &weighted) - mean * other_mean;
                correlations.push(covariance / (deviation * other_deviation));
            }
        });
        correlations
    }

    /// For each row, the sum of the standardised `features` times their `weights`.
    pub(crate) fn standardised_sum(&self, features: &[usize], weights: &[f64]) -> Vec<f64> {
        let (mut sums, mut offset) = (vec![0.0; self.shares.len()], 0.0);
        vectorised!(|simd| {
            for (&feature, weight) in features.iter().zip(weights) {
                let (mean, deviation) = self.moments(feature);
                (self.cells(feature)).add_to(simd, &mut sums, weight / deviation);
                offset -= weight * mean / deviation;
            }
        });
        sums.iter_mut().for_each(|sum| *sum += offset);
        sums
    }

    /// `precision` is that of the prior on the standardised weight. A kept feature has no prior.
    pub(crate) fn term(&self, key: usize, precision: f64) -> Term<'_> {
        let is_kept = self.control.is_kept(key);
        Term {
            key,
            cells: self.cells(key),
            ridge: if is_kept { KEPT_PRECISION } else { precision } * self.moments[key].1,
        }
    }

    /// The terms of `keys`, and an intercept.
    pub(crate) fn regressors(
        &self,
        keys: &[usize],
        precision: &dyn Fn(usize) -> f64,
    ) -> Regressors<'_> {
        let intercept = Term {
            key: INTERCEPT,
            cells: &self.ones,
            ridge: f64::MIN_POSITIVE,
        };
        let terms = keys.iter().map(|&key| self.term(key, precision(key)));
        Regressors::new(terms.chain([intercept]).collect(), self.data.nrows())
    }

    /// `label`, in the rows where it and the labels `parents` it are known, each weighted as evidence.
    pub(crate) fn target(&self, label: usize, parents: &[usize]) -> Target {
        let (labels, mut weights) = (self.data.labels(), self.counts.clone());
        for &other in parents.iter().chain([&label]) {
            labels
                .unknown_rows(other)
                .for_each(|row| weights[row] = 0.0);
        }
        let values = labels.to_values(label);
        let weights = discounted(&values, weights, self.groups.as_ref());
        Target::new(&values, weights, 0.0)
    }

    /// A fit on features alone, with weights on their own scale.
    pub(super) fn model(&self, fit: &Regression<'_>) -> Result<LinearModel> {
        let keys = fit.terms.list.iter().map(|term| term.key);
        let mut weights = Vec::from_iter(keys.zip(fit.coefficients.iter().copied()));
        sort_by(&mut weights, |a, b| a.0.cmp(&b.0));
        let mut intercept = weights.pop().map_or(0.0, |last| last.1);
        for (key, weight) in &mut weights {
            let column = &self.store.columns[*key];
            intercept -= *weight * column.shift;
            *weight /= column.unit;
        }
        if !weights.iter().all(|weight| weight.1.is_finite()) {
            return Err(Error::numerical("a weight overflows; scale the features"));
        }
        let model = LinearModel::logistic([], intercept);
        let model = model.with_sparse_weights(self.data.nfeatures(), weights)?;
        Ok(model.with_convergence(fit.convergence))
    }
}
