//! The units in which each feature's weight is penalised.

use std::sync::Arc;

use crate::data::{Moments, Outliers, TrainingSet, VectorSpans};
use crate::error::{Error, Result};
use crate::numeric::nth_value;

/// The solver divides by a variance, and multiplies that by weights.
const LEAST_VARIANCE: f64 = 1e-290;

/// A feature with more than this many times the median variance is not of the common kind.
const MOST_COMMON_VARIANCE: f64 = 1e3;

/// The units in which a feature's weight is penalised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scaling {
    AsGiven,
    Variance,
    /// The variance without the outliers, one of which would silence its feature.
    UsualVariance,
    /// The range without them. Leaves 0/1 features as they are, where unit variance would inflate
    /// the rare ones.
    UsualRange,
}

recorded!(
    enum Scaling {
        AsGiven,
        Variance,
        UsualVariance,
        UsualRange,
    }
);

impl Scaling {
    /// What the penalties are found from.
    pub(super) fn moments(self, data: &TrainingSet<'_>) -> Arc<Vec<Moments>> {
        match self {
            Self::Variance => Moments::of(data),
            _ => Outliers::usual_moments(data),
        }
    }

    /// One for each feature. In our own recipes, the features of a vector have their mean.
    pub(super) fn penalties(self, data: &TrainingSet<'_>) -> Vec<f64> {
        let mut penalties = Vec::from_iter(self.moments(data).iter().map(|it| self.penalty(it)));
        if matches!(self, Self::UsualVariance | Self::UsualRange) {
            for vector in VectorSpans::scaled_whole(data) {
                let own = penalties[vector].iter_mut();
                let own = Vec::from_iter(own.filter(|it| it.is_finite()));
                let mean = own.iter().map(|it| **it / own.len() as f64).sum();
                own.into_iter().for_each(|penalty| *penalty = mean);
            }
        }
        penalties
    }

    /// Infinite for a constant feature, which is left out: the intercept does its work.
    fn penalty(self, feature: &Moments) -> f64 {
        match self {
            _ if feature.is_constant() || feature.variance <= LEAST_VARIANCE => f64::INFINITY,
            Self::AsGiven => 1.0,
            Self::Variance | Self::UsualVariance => feature.variance,
            Self::UsualRange => feature.range().powi(2),
        }
    }

    /// The weighted sum of the scaled features' squared deviations, and the same with no feature
    /// counted as larger than the common kind. Constant data counts as one feature of unit variance.
    pub(super) fn total_squares(self, data: &TrainingSet<'_>) -> [f64; 2] {
        let (moments, penalties) = (self.moments(data), self.penalties(data));
        let scaled = |(feature, penalty): (&Moments, f64)| feature.variance / penalty;
        let mut variances: Vec<f64> = moments.iter().zip(penalties).map(scaled).collect();
        variances.retain(|&variance| variance > 0.0);
        if variances.is_empty() {
            variances.push(1.0);
        }
        let (all, middle) = (variances.iter().sum(), (variances.len() - 1) / 2);
        let cap = MOST_COMMON_VARIANCE * nth_value(&mut variances, middle);
        let common = variances.iter().map(|variance| variance.min(cap)).sum();
        [all, common].map(|variance: f64| data.total_weight() * variance)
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
