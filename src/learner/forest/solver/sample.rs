//! What the trees of one forest are grown on.

use super::bins::Bins;
use crate::model::chain::forest::KnownLabels;

/// A lighter row would be lost in the sums, which have single precision.
const LEAST_WEIGHT: f64 = 1e-12;

/// An input is a column of the bins, or after those a parent.
pub(crate) struct Sample<'a> {
    pub(super) bins: &'a Bins,
    pub(super) parents: Vec<&'a [bool]>,
    /// By row.
    pub(super) labels: &'a [&'a KnownLabels],
    pub(super) nlabels: usize,
    /// Those of positive weight.
    pub(crate) rows: Vec<u32>,
    /// By row, and at most 1.
    pub(super) weights: Vec<f32>,
    /// By row: how many it counts as in a leaf.
    pub(super) sizes: Vec<f32>,
}

impl<'a> Sample<'a> {
    pub(crate) fn new(
        bins: &'a Bins,
        parents: Vec<&'a [bool]>,
        labels: &'a [&'a KnownLabels],
        nlabels: usize,
        weights: &[f64],
    ) -> Self {
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        Self {
            bins,
            parents,
            labels,
            nlabels,
            rows: (0..weights.len() as u32)
                .filter(|&row| weights[row as usize] > 0.0)
                .collect(),
            weights: weights
                .iter()
                .map(|weight| (weight / heaviest).max(LEAST_WEIGHT) as f32)
                .collect(),
            sizes: weights
                .iter()
                .map(|weight| weight.clamp(1.0, f64::from(u16::MAX)) as f32)
                .collect(),
        }
    }

    pub(crate) fn weight_of<'r>(&self, rows: impl IntoIterator<Item = &'r u32>) -> f64 {
        (rows.into_iter()).fold(0.0, |sum, &row| sum + f64::from(self.weights[row as usize]))
    }

    pub(super) fn ninputs(&self) -> usize {
        self.bins.ncols() + self.parents.len()
    }

    pub(super) fn usual_draws(&self) -> usize {
        match self.bins.nonzeros {
            None => self.ninputs() / 3,
            Some(_) => self.ninputs().isqrt(),
        }
    }

    /// The link's input, and the greatest value in `bin`.
    pub(super) fn test(&self, input: usize, bin: u8) -> (usize, f64) {
        let columns = &self.bins.columns;
        match input.checked_sub(self.bins.ncols()) {
            None => (columns.features()[input], self.bins.edge(input, bin)),
            Some(parent) => (columns.width() + parent, 0.5),
        }
    }
}
