//! How far the labels repeat each other's evidence.

use crate::numeric::dense::{View, add_product};
use crate::numeric::simd::length;

/// The correlations of the links' residuals. By chance, a false feature tends to look true in all
/// the links whose residuals are correlated.
#[derive(Clone)]
pub(crate) struct Overlap {
    /// A row for each link.
    correlations: Vec<f64>,
    /// What each link's evidence counts for: 1 if it is unrelated to the others, and ½ if one is its copy.
    pub(crate) weights: Vec<f64>,
}

impl Overlap {
    /// For each link, `residuals` has one for each of the rows' `counts`, times the root of its row's weight.
    pub(super) fn new(mut residuals: Vec<f64>, counts: &[f64]) -> Self {
        let (nrows, nlinks) = (counts.len(), residuals.len() / counts.len());
        for link in residuals.chunks_mut(nrows) {
            let scale = length(link.iter().copied()).recip();
            let scale = if scale.is_finite() { scale } else { 0.0 };
            link.iter_mut().for_each(|residual| *residual *= scale);
        }
        let mut correlations = vec![0.0; nlinks * nlinks];
        let view = View::rows(&residuals, nlinks, nrows);
        add_product(&mut correlations, 1.0, view, view.t());
        let by_chance = (nlinks as f64 - 1.0) / counts.iter().sum::<f64>();
        let weight = |row: &[f64]| {
            let squares: f64 = row.iter().map(|correlation| correlation.powi(2)).sum();
            (squares - by_chance).max(1.0).recip()
        };
        Self {
            weights: correlations.chunks(nlinks.max(1)).map(weight).collect(),
            correlations,
        }
    }

    /// Those of `link` with each link.
    pub(crate) fn correlations(&self, link: usize) -> &[f64] {
        let nlinks = self.weights.len();
        &self.correlations[link * nlinks..][..nlinks]
    }
}
