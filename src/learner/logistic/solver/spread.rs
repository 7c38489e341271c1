//! How widely each feature varies, and the penalties that follow from that.

use std::sync::Arc;

use crate::data::TrainingSet;
use crate::error::{Error, Result};

/// The units in which a feature's weight is penalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scaling {
    AsGiven,
    Variance,
    /// Leaves 0/1 features as they are, where unit variance would inflate the rare ones.
    Range,
}

pub(crate) struct Spread {
    features: Vec<Moments>,
    pub(crate) total_weight: f64,
}

impl Spread {
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let mut moments = vec![Moments::default(); data.nfeatures()];
        let mut total_weight = 0.0;
        for row in data.counted_rows() {
            let weight = data.weight(row);
            total_weight += weight;
            for (feature, value) in data.records().row(row) {
                moments[feature].add(value, weight);
            }
        }
        // Both totals add the same numbers in the same order if the feature has no zeros.
        for feature in moments.iter_mut().filter(|of| of.weight < total_weight) {
            feature.add(0.0, total_weight - feature.weight);
        }
        Self {
            features: moments,
            total_weight,
        }
    }

    pub(crate) fn require_finite(data: &TrainingSet<'_>) -> Result<()> {
        let overflows = |of: &Moments| !(of.variance() + of.squared_range()).is_finite();
        match Self::of(data).features.iter().position(overflows) {
            None => Ok(()),
            Some(feature) => Err(Error::numerical(format!(
                "the variance of feature {} overflows; scale it, or the row weights",
                data.schema().feature(feature)
            ))),
        }
    }

    pub(super) fn penalties(&self, scaling: Scaling) -> Vec<f64> {
        self.features.iter().map(|of| of.penalty(scaling)).collect()
    }

    /// The sum of the scaled features' variances, unless all are constant.
    pub(super) fn total_variance(&self, scaling: Scaling) -> Option<f64> {
        let scaled = |of: &Moments| of.variance() / of.penalty(scaling);
        Some(self.features.iter().map(scaled).sum()).filter(|&total| total > 0.0)
    }
}

/// Welford's running moments, which a large mean does not disturb.
#[derive(Clone, Copy, Default)]
struct Moments {
    weight: f64,
    mean: f64,
    squares: f64,
    extremes: Option<(f64, f64)>,
}

impl Moments {
    fn add(&mut self, value: f64, weight: f64) {
        self.weight += weight;
        let gap = value - self.mean;
        self.mean += gap * (weight / self.weight);
        self.squares += weight * gap * (value - self.mean);
        let (low, high) = self.extremes.unwrap_or((value, value));
        self.extremes = Some((low.min(value), high.max(value)));
    }

    fn variance(&self) -> f64 {
        self.squares / self.weight
    }

    fn squared_range(&self) -> f64 {
        self.extremes
            .map_or(0.0, |(low, high)| (high - low).powi(2))
    }

    /// A feature that is constant, but for rounding, is left out: the intercept does its work.
    fn penalty(&self, scaling: Scaling) -> f64 {
        let noise = (8.0 * f64::EPSILON * self.mean).powi(2);
        if self.variance() <= noise.max(1e-290) {
            return f64::INFINITY;
        }
        match scaling {
            Scaling::AsGiven => 1.0,
            Scaling::Variance => self.variance(),
            Scaling::Range => self.squared_range(),
        }
    }
}
