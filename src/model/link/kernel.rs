//! The fitted form of a kernel link, and the map from a row to its RBF similarities that all the links of a fit share.

use std::fmt::Debug;
use std::sync::Arc;

use ndarray::Array1;

use super::{BinaryModel, Convergence, Inputs, LinearModel, LinkStructure, PreparedRow};
use crate::data::{Exposure, FeatureMatrix, Features, Occurring, Row};
use crate::error::{Result, require_count};
use crate::numeric::{LANES, Lanes, Simd, exp_of_minus, keep_lanes, vectorised};

/// So many features share one load and store of each inner product.
const FEATURES_PER_PASS: usize = 4;

/// A link fitted by [`KernelLogistic`](crate::KernelLogistic). Its scores are log-odds.
#[derive(Clone, Debug)]
pub struct KernelModel {
    pub(crate) map: Arc<KernelMap>,
    /// Logistic. It reads a row's similarities to the landmarks, and then the parents.
    pub(crate) linear: Arc<LinearModel>,
}

impl KernelModel {
    /// The number of landmarks with which a new row is compared.
    pub fn nlandmarks(&self) -> usize {
        self.map.nlandmarks()
    }

    fn nparents(&self) -> usize {
        self.linear.ninputs() - self.nlandmarks()
    }

    fn without_parents(&self, row: Row<'_>) -> f64 {
        let add = |score: f64, (at, similarity)| score + similarity * self.linear.weight(at);
        let similarities = self.map.similarities(row).into_iter().enumerate();
        similarities.fold(self.linear.intercept(), add)
    }

    fn with_parents(&self, score: f64, present: impl Iterator<Item = usize>) -> f64 {
        present.fold(score, |score, parent| {
            score + self.linear.weight(self.nlandmarks() + parent)
        })
    }
}

impl BinaryModel for KernelModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        let nfeatures = self.map.ranks.features.width();
        require_count("features", nfeatures, x.features().ncols())?;
        require_count("parents", self.nparents(), x.parents().len())?;
        let score = |row| {
            let present =
                (0..self.nparents()).filter(|parent| x.get(row, nfeatures + parent) > 0.0);
            self.with_parents(self.without_parents(x.features().stored_row(row)), present)
        };
        Ok((0..x.nrows()).map(score).collect())
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        let score = self.without_parents(x.stored_row(row));
        Ok(Some(Box::new(move |parents| {
            self.with_parents(score, parents.present())
        })))
    }

    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Kernel(self)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        let features = &self.map.ranks.features;
        let parents = (features.width()..).take(self.nparents());
        Some(features.features().iter().copied().chain(parents).collect())
    }

    fn convergence(&self) -> Option<Convergence> {
        self.linear.convergence()
    }
}

#[derive(Debug)]
pub(crate) struct KernelMap {
    pub(crate) ranks: Arc<Ranks>,
    /// A row for each feature of `ranks`, and a column for each landmark. There is at least one.
    pub(crate) landmarks: FeatureMatrix,
    /// What a squared distance is multiplied by. Finite and above 0.
    pub(crate) gamma: f64,
    pub(crate) exposure: Option<Exposure>,
    pub(crate) squared_norms: Vec<f64>,
}

impl KernelMap {
    pub(crate) fn new(ranks: Arc<Ranks>, mut landmarks: FeatureMatrix, gamma: f64) -> Self {
        let mut squared_norms = vec![0.0; landmarks.ncols()];
        for (landmark, value) in (0..landmarks.nrows()).flat_map(|place| landmarks.row(place)) {
            squared_norms[landmark] += value * value;
        }
        // Reading the landmarks is most of a prediction, and half the bytes stay in a nearer cache.
        let is_single = |value: f64| f64::from(value as f32) == value;
        if !landmarks.is_sparse() && landmarks.each_stored().all(is_single) {
            let singles = landmarks.each_stored().map(|it| it as f32).collect();
            landmarks = Features::dense_f32(landmarks.nrows(), landmarks.ncols(), singles);
        }
        Self {
            ranks,
            landmarks,
            gamma,
            exposure: None,
            squared_norms,
        }
    }

    pub(crate) fn nlandmarks(&self) -> usize {
        self.squared_norms.len()
    }

    /// The sums run in the order of the features, so the result is the same in any batch and storage.
    pub(crate) fn similarities(&self, row: Row<'_>) -> Vec<f64> {
        self.similarities_of_ranks(&Vec::from_iter(self.ranks.of_row(row)))
    }

    pub(crate) fn similarities_of_ranks(&self, ranks: &[(usize, f64)]) -> Vec<f64> {
        let mut products = vec![0.0; self.nlandmarks()];
        vectorised!(|simd| {
            for cells in ranks.chunks(FEATURES_PER_PASS) {
                self.add_products(simd, cells, &mut products);
            }
            let squared_norm = ranks.iter().fold(0.0, |sum, it| sum + it.1 * it.1);
            self.finish_similarities(simd, squared_norm, &mut products);
        });
        products
    }

    #[inline(always)]
    fn add_products(&self, simd: Simd<'_>, cells: &[(usize, f64)], products: &mut [f64]) {
        let Some(first) = self.landmarks.f32_row(cells[0].0) else {
            for &(place, value) in cells {
                match self.landmarks.stored_row(place) {
                    Row::Dense(others) => simd.add_scaled(products, value, others),
                    Row::Sparse(landmarks, others) => {
                        for (&landmark, other) in landmarks.iter().zip(others) {
                            products[landmark] += value * other;
                        }
                    }
                }
            }
            return;
        };
        let mut rows = [(0.0, first); FEATURES_PER_PASS];
        for (row, &(place, value)) in rows.iter_mut().zip(cells) {
            *row = (value, self.landmarks.f32_row(place).unwrap_or(first));
        }
        let rows = rows.map(|(value, others)| (value, &others[..products.len()]));
        let (blocks, rest) = products.as_chunks_mut::<LANES>();
        let in_blocks =
            rows.map(|(value, others)| (value, &others.as_chunks::<LANES>().0[..blocks.len()]));
        for (at, block) in blocks.iter_mut().enumerate() {
            keep_lanes();
            let mut sums = Lanes(*block);
            for (value, others) in in_blocks {
                sums += Lanes(others[at].map(f64::from)) * value;
            }
            *block = sums.0;
        }
        for (landmark, product) in (LANES * blocks.len()..).zip(rest) {
            for (value, others) in rows {
                *product += value * f64::from(others[landmark]);
            }
        }
    }

    /// Turns a row's inner products with the landmarks into its similarities.
    #[inline(always)]
    pub(crate) fn finish_similarities(&self, _: Simd<'_>, squared_norm: f64, products: &mut [f64]) {
        for (product, other) in products.iter_mut().zip(&self.squared_norms) {
            // Rounding can leave a little below 0. An overflow leaves NaN, which counts as far.
            let squared_distance = (squared_norm + other - 2.0 * *product).abs();
            *product = exp_of_minus(self.gamma * squared_distance);
        }
    }
}

/// The features that varied in training, each with its map from values to ranks.
#[derive(Debug, PartialEq)]
pub(crate) struct Ranks {
    pub(crate) features: Occurring,
    /// Each feature's finite `(value, rank)`s by ascending value. With none, it stays as it is.
    pub(crate) knots: Vec<Vec<(f64, f64)>>,
}

impl Ranks {
    /// The non-zero cells as `(place, rank)`.
    pub(crate) fn of_row(&self, row: Row<'_>) -> impl Iterator<Item = (usize, f64)> {
        let cells = self.features.narrow_row(row);
        cells.map(|(place, value)| (place, interpolate(&self.knots[place], value)))
    }
}

pub(crate) fn interpolate(knots: &[(f64, f64)], value: f64) -> f64 {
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
