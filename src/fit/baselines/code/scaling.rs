//! Features on a common scale, so that one penalty suits them all.

use ndarray::{Array2, s};

use crate::data::{FeatureMatrix, Features, Moments, SparseBuilder, TrainingSet};

/// Each feature becomes `(value - shift) * factor`. Zeros stay zero.
pub(super) struct Scaling {
    shifts: Vec<f64>,
    factors: Vec<f64>,
}

impl Scaling {
    /// Gives a feature a variance equal to its share of non-zero values. Unit variance would
    /// magnify the rare features of text, which are mostly noise.
    pub(super) fn new(data: &TrainingSet<'_>) -> Self {
        let scale = |of: &Moments| {
            let shift = if of.zeros > 0.0 { 0.0 } else { of.mean };
            let factor = (of.nonzeros / (of.nonzeros + of.zeros)).sqrt() / of.deviation;
            let varies = factor.is_finite() && !of.is_constant();
            (shift, if varies { factor } else { 0.0 })
        };
        let (shifts, factors) = Moments::of(data).iter().map(scale).unzip();
        Self { shifts, factors }
    }

    /// Scales the training rows. A shifted feature is zero only in rows that have no weight.
    pub(super) fn apply(&self, x: &Features<'_>) -> FeatureMatrix {
        let scale = |(at, value): (usize, f64)| (at, (value - self.shifts[at]) * self.factors[at]);
        if x.is_sparse() {
            let mut builder = SparseBuilder::new();
            (0..x.nrows()).for_each(|row| builder.push_row(x.row(row).map(scale)));
            return builder.finish(x.ncols());
        }
        let cells = (0..x.ncols())
            .cycle()
            .zip(x.stored_values().iter().copied());
        let values: Vec<f64> = cells.map(|cell| scale(cell).1).collect();
        Features::dense(x.nrows(), x.ncols(), values)
    }

    /// Turns weights of the scaled features, with the intercepts last, into the features' own.
    pub(super) fn undo(&self, weights: &mut Array2<f64>) {
        let last = self.factors.len();
        for (feature, (&shift, &factor)) in self.shifts.iter().zip(&self.factors).enumerate() {
            let (mut own, mut intercepts) =
                weights.multi_slice_mut((s![feature, ..], s![last, ..]));
            own *= factor;
            intercepts.scaled_add(-shift, &own);
        }
    }
}
