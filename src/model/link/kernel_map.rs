//! A row's RBF similarities to the landmarks: the features that all kernel links of a fit share.

use std::sync::Arc;

use super::Ranks;
use crate::data::{Exposure, FeatureMatrix, Features, Row};
use crate::numeric::logistic::exp_of_minus;
use crate::numeric::simd::vectorised;
use crate::parallel;

#[derive(Debug)]
pub(crate) struct KernelMap {
    pub(crate) ranks: Arc<Ranks>,
    /// A row for each feature of `ranks`, and a column for each landmark. There is at least one.
    pub(crate) landmarks: FeatureMatrix,
    /// What a squared distance is multiplied by. Finite and above 0.
    pub(crate) gamma: f64,
    pub(crate) exposure: Option<Exposure>,
    squared_norms: Vec<f64>,
}

impl KernelMap {
    pub(crate) fn new(ranks: Arc<Ranks>, landmarks: FeatureMatrix, gamma: f64) -> Self {
        let mut squared_norms = vec![0.0; landmarks.ncols()];
        for (landmark, value) in (0..landmarks.nrows()).flat_map(|place| landmarks.row(place)) {
            squared_norms[landmark] += value * value;
        }
        Self {
            ranks,
            landmarks,
            gamma,
            exposure: None,
            squared_norms,
        }
    }

    /// With these rows as the landmarks, and `gamma` divided by their mean squared distance.
    pub(crate) fn around(ranks: Arc<Ranks>, x: &Features<'_>, rows: &[usize], gamma: f64) -> Self {
        let landmarks = ranks.of_rows(x, rows).transposed();
        let (mut map, count) = (Self::new(ranks, landmarks, gamma), rows.len() as f64);
        let mean = |place| map.landmarks.row(place).map(|cell| cell.1).sum::<f64>() / count;
        let of_centre: f64 = (0..map.landmarks.nrows())
            .map(|place| mean(place).powi(2))
            .sum();
        let mean_square = 2.0 * (map.squared_norms.iter().sum::<f64>() / count - of_centre);
        if mean_square > 0.0 {
            map.gamma = (gamma / mean_square).clamp(f64::MIN_POSITIVE, f64::MAX);
        }
        map
    }

    pub(crate) fn nlandmarks(&self) -> usize {
        self.squared_norms.len()
    }

    /// The sums run in the order of the features, so the result is the same in any batch and storage.
    pub(crate) fn similarities(&self, row: Row<'_>) -> Vec<f64> {
        self.similarities_of_ranks(self.ranks.of_row(row))
    }

    /// The landmarks' similarities to each other, a row for each.
    pub(crate) fn own_similarities(&self) -> Vec<Vec<f64>> {
        let points = self.landmarks.transposed();
        parallel::map(points.nrows(), |at| {
            self.similarities_of_ranks(points.row(at))
        })
    }

    fn similarities_of_ranks(&self, ranks: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let (mut products, mut squared_norm) = (vec![0.0; self.nlandmarks()], 0.0);
        vectorised(
            #[inline(always)]
            |simd| {
                for (place, value) in ranks {
                    squared_norm += value * value;
                    match self.landmarks.stored_row(place) {
                        Row::Dense(others) => simd.add_scaled(&mut products, value, others),
                        Row::Sparse(landmarks, others) => {
                            for (&landmark, other) in landmarks.iter().zip(others) {
                                products[landmark] += value * other;
                            }
                        }
                    }
                }
                for (product, other) in products.iter_mut().zip(&self.squared_norms) {
                    // Rounding can leave a little below 0. An overflow leaves NaN, which counts as far.
                    let squared_distance = (squared_norm + other - 2.0 * *product).abs();
                    *product = exp_of_minus(self.gamma * squared_distance);
                }
            },
        );
        products
    }
}
