//! Replacing each feature's value by its rank among the training rows'.

use crate::data::{
    FeatureMatrix, Features, Occurring, Row, SparseBuilder, TrainingSet, Weighted, varying_features,
};

/// The quantiles between which a rank is interpolated.
const SEGMENTS: f64 = 32.0;

/// The features that varied in training, each with its map from values to ranks.
#[derive(Debug, PartialEq)]
pub(crate) struct Ranks {
    pub(crate) features: Occurring,
    /// Each feature's finite `(value, rank)`s by ascending value. With none, it stays as it is.
    pub(crate) knots: Vec<Vec<(f64, f64)>>,
}

impl Ranks {
    /// Unless `by_rank`, this only leaves out the constant features.
    pub(crate) fn new(data: &TrainingSet<'_>, by_rank: bool) -> Self {
        let (features, columns) = varying_features(data);
        let knots_of = |values: Vec<Weighted>| if by_rank { knots(&values) } else { Vec::new() };
        Self {
            features: Occurring::new(features, data.nfeatures()),
            knots: columns.into_iter().map(knots_of).collect(),
        }
    }

    /// The non-zero cells as `(place, rank)`.
    pub(super) fn of_row(&self, row: Row<'_>) -> impl Iterator<Item = (usize, f64)> {
        let cells = self.features.narrow_row(row);
        cells.map(|(place, value)| (place, interpolate(&self.knots[place], value)))
    }

    pub(super) fn of_rows(&self, x: &Features<'_>, rows: &[usize]) -> FeatureMatrix {
        let mut builder = SparseBuilder::new();
        (rows.iter()).for_each(|&row| builder.push_row(self.of_row(x.stored_row(row))));
        builder.finish(self.knots.len())
    }
}

/// A value's rank is the share of the weight below it, and half of its own. All are then shifted so that
/// 0 stays 0, which keeps sparse rows sparse and changes no distance.
fn knots(values: &[Weighted]) -> Vec<(f64, f64)> {
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    let (mut knots, mut below) = (Vec::new(), 0.0);
    for (at, &(value, weight)) in values.iter().enumerate() {
        let through = below + weight / total;
        let holds_quantile = (below * SEGMENTS).floor() < (through * SEGMENTS).floor();
        if holds_quantile || at == 0 || at + 1 == values.len() {
            knots.push((value, below.midpoint(through)));
        }
        below = through;
    }
    let of_zero = interpolate(&knots, 0.0);
    knots.iter_mut().for_each(|(_, rank)| *rank -= of_zero);
    knots
}

fn interpolate(knots: &[(f64, f64)], value: f64) -> f64 {
    let (below, above) = knots.split_at(knots.partition_point(|knot| knot.0 <= value));
    match (below.last(), above.first()) {
        (Some(&(low, from)), Some(&(high, to))) => {
            // The values may be too far apart for their difference.
            let share = (value - low).min(f64::MAX) / (high - low).min(f64::MAX);
            from + (to - from) * share
        }
        (Some(end), None) | (None, Some(end)) => end.1,
        (None, None) => value,
    }
}
