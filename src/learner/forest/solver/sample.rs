//! What the trees of one forest are grown on: every cell as one byte that keeps the order of its feature's values.

use crate::data::{Occurring, Support, TrainingSet, Weighted, varying_features};
use crate::model::KnownLabels;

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
        let counted = (0..weights.len() as u32).filter(|&row| weights[row as usize] > 0.0);
        let relative = |weight: &f64| (weight / heaviest).max(LEAST_WEIGHT) as f32;
        let size = |weight: &f64| weight.clamp(1.0, f64::from(u16::MAX)) as f32;
        Self {
            bins,
            parents,
            labels,
            nlabels,
            rows: counted.collect(),
            weights: weights.iter().map(relative).collect(),
            sizes: weights.iter().map(size).collect(),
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

/// The known values' bins count from 1.
pub(super) const MISSING: u8 = 0;
/// That leaves a byte above all, to which a missing value can wrap around.
const MOST_BINS: usize = 254;
/// Data with under one non-zero cell in this many is sparse.
const SPARSE_ONE_IN: usize = 4;
/// Under one in this many, a table of all the cells takes too much more memory than the non-zeros.
const VERY_SPARSE_ONE_IN: usize = 32;

/// A column is a feature that varies.
pub(crate) struct Bins {
    pub(super) columns: Occurring,
    /// By column: the greatest value of each bin.
    edges: Vec<Vec<f64>>,
    /// By column.
    pub(super) of_zero: Vec<u8>,
    /// Row after row. Empty if the data is very sparse.
    pub(super) table: Vec<u8>,
    /// If the data is sparse, each row's non-zero cells as `(column, bin)`.
    pub(super) nonzeros: Option<Vec<Vec<(u32, u8)>>>,
}

impl Bins {
    pub(crate) fn new(data: &TrainingSet<'_>) -> Self {
        let (features, values) = varying_features(data);
        let (x, columns) = (data.records(), Occurring::new(features, data.nfeatures()));
        let support = data.support();
        let edges = Vec::from_iter(values.iter().map(|values| edges(values, &support)));
        let bin = |column: usize, value: f64| match value.is_nan() {
            true => MISSING,
            false => 1 + edges[column].partition_point(|&edge| edge < value) as u8,
        };
        let of_zero: Vec<u8> = (0..edges.len()).map(|column| bin(column, 0.0)).collect();
        let nonzeros = |row| columns.narrow_row(x.stored_row(row));
        let count: usize = data.counted_rows().map(|row| nonzeros(row).count()).sum();
        let binned = |row| nonzeros(row).map(|(column, value)| (column as u32, bin(column, value)));
        let is_under = |one_in: usize| one_in * count < data.counted_rows().count() * edges.len();
        let mut table = Vec::new();
        if !is_under(VERY_SPARSE_ONE_IN) {
            table = of_zero.repeat(x.nrows());
            for row in 0..x.nrows() {
                binned(row)
                    .for_each(|(column, bin)| table[row * edges.len() + column as usize] = bin);
            }
        }
        let nonzeros = is_under(SPARSE_ONE_IN)
            .then(|| (0..x.nrows()).map(|row| binned(row).collect()).collect());
        Self {
            columns,
            edges,
            of_zero,
            table,
            nonzeros,
        }
    }

    pub(super) fn ncols(&self) -> usize {
        self.edges.len()
    }

    pub(super) fn edge(&self, column: usize, bin: u8) -> f64 {
        self.edges[column][usize::from(bin) - 1]
    }
}

/// Each bin gets as many of the distinct `values` as another, and ends halfway to the next.
fn edges(values: &[Weighted], support: &Support) -> Vec<f64> {
    let count = values.len().min(MOST_BINS);
    let edge = |bin: usize| {
        let next = bin * values.len() / count;
        support.split_point(values[next - 1].0, values[next].0)
    };
    (1..count).map(edge).chain([f64::MAX]).collect()
}
