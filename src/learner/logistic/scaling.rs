//! The penalties that follow from how widely each feature varies.

use crate::data::{Moments, TrainingSet};
use crate::error::{Error, Result};

/// The solver divides by a variance, and multiplies that by weights.
const LEAST_VARIANCE: f64 = 1e-290;

/// The units in which a feature's weight is penalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scaling {
    AsGiven,
    Variance,
    /// Leaves 0/1 features as they are, where unit variance would inflate the rare ones.
    Range,
}

impl Scaling {
    /// Infinite for a constant feature, which is left out: the intercept does its work.
    pub(super) fn penalty(self, feature: &Moments) -> f64 {
        match self {
            _ if feature.is_constant() || feature.variance <= LEAST_VARIANCE => f64::INFINITY,
            Self::AsGiven => 1.0,
            Self::Variance => feature.variance,
            Self::Range => feature.range().powi(2),
        }
    }

    /// The weighted sum of the scaled features' squared deviations. Constant data counts as one
    /// feature of unit variance.
    pub(super) fn total_squares(self, data: &TrainingSet<'_>) -> f64 {
        let scaled = |feature: &Moments| feature.variance / self.penalty(feature);
        let variance: f64 = Moments::of(data).iter().map(scaled).sum();
        data.total_weight() * if variance > 0.0 { variance } else { 1.0 }
    }
}

pub(crate) fn require_finite_variances(data: &TrainingSet<'_>) -> Result<()> {
    let total = data.total_weight();
    let overflows = |of: &Moments| !(of.variance * total + of.range().powi(2)).is_finite();
    match Moments::of(data).iter().position(overflows) {
        None => Ok(()),
        Some(feature) => Err(Error::numerical(format!(
            "the variance of feature {} overflows; scale it, or the row weights",
            data.schema().feature(feature)
        ))),
    }
}
