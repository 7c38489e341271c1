//! Features on a common scale, so that one penalty suits them all.

use ndarray::{Array2, s};

use crate::data::{FeatureMatrix, Features, SparseBuilder, TrainingSet};

/// Each feature becomes `(value - shift) * factor`. Zeros stay zero.
pub(super) struct Scaling {
    shifts: Vec<f64>,
    factors: Vec<f64>,
}

/// The weighted moments of a feature's non-zero values, in units of its largest.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: usize,
    weight: f64,
    mean: f64,
    spread: f64,
}

impl Scaling {
    /// Gives a feature a variance equal to its share of non-zero values. Unit variance would
    /// magnify the rare features of text, which are mostly noise.
    pub(super) fn new(data: &TrainingSet<'_>, shares: &[f64]) -> Self {
        let rows = || (0..data.nrows()).filter(|&row| shares[row] > 0.0);
        let mut units = vec![f64::MIN_POSITIVE; data.nfeatures()];
        for (feature, value) in rows().flat_map(|row| data.records().row(row)) {
            units[feature] = units[feature].max(value.abs());
        }
        let mut moments = vec![Moments::default(); data.nfeatures()];
        for row in rows() {
            for (feature, value) in data.records().row(row) {
                moments[feature].add(value / units[feature], shares[row]);
            }
        }
        let nrows = rows().count();
        let scale = |(moments, unit): (&Moments, &f64)| {
            let (shift, zeros) = match moments.count == nrows {
                true => (moments.mean * unit, 0.0),
                false => (0.0, 1.0 - moments.weight),
            };
            let variance = moments.spread / moments.weight + zeros * moments.mean.powi(2);
            let factor = 1.0 / (variance.sqrt() * unit);
            (shift, if factor.is_finite() { factor } else { 0.0 })
        };
        let (shifts, factors) = moments.iter().zip(&units).map(scale).unzip();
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

impl Moments {
    fn add(&mut self, value: f64, weight: f64) {
        self.count += 1;
        self.weight += weight;
        let before = value - self.mean;
        self.mean += before * (weight / self.weight);
        self.spread += weight * before * (value - self.mean);
    }
}
