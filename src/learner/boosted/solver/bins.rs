//! Every cell as the byte of its bin, for all the links of a fit.

use crate::data::{Support, TrainingSet, Weighted, nonzero_cells, varying_features};
use crate::error::Result;
use crate::parallel;

/// Of known values. That leaves a byte for the missing ones.
pub(crate) const MOST_BINS: usize = 255;
/// A column is sparse if under one row in this many is outside its commonest bin.
const SPARSE_ONE_IN: usize = 3;

/// A feature that can be split.
pub(super) struct BinnedColumn {
    pub(super) feature: usize,
    /// The threshold after each bin of known values, but the last.
    pub(super) thresholds: Vec<f64>,
    /// Whether one more bin, after those, holds missing values.
    pub(super) has_missing: bool,
    /// The place of its first bin in a histogram.
    pub(super) start: usize,
    pub(super) cells: ColumnBins,
}

pub(super) enum ColumnBins {
    /// By row.
    Dense(Vec<u8>),
    /// The rows that are not in the `usual` bin, with their bins.
    Sparse { usual: u8, others: Vec<(u32, u8)> },
}

pub(crate) struct Bins {
    pub(super) columns: Vec<BinnedColumn>,
    /// The number of declared features.
    pub(super) nfeatures: usize,
    /// The bins of all columns.
    pub(super) nbins: usize,
    /// The histogram places of the sparse columns' other cells, row after row.
    sparse_places: Vec<u32>,
    row_starts: Vec<usize>,
}

impl Bins {
    pub(crate) fn new(data: &TrainingSet<'_>, most_bins: usize, min_leaf: usize) -> Result<Self> {
        let (support, nrows) = (data.support(), data.nrows());
        let (features, values) = varying_features(&data.weighted_by_source());
        data.observer().poll()?;
        let cells = nonzero_cells(data.records(), &features, data);
        let columns = parallel::map(features.len(), |at| {
            let thresholds = thresholds(&values[at], most_bins, &support);
            BinnedColumn::new(features[at], thresholds, &cells[at], nrows, min_leaf)
        });
        let mut columns = Vec::from_iter(columns.into_iter().flatten());

        let (mut nbins, mut by_row) = (0, vec![Vec::new(); nrows]);
        for column in &mut columns {
            column.start = nbins;
            nbins += column.nbins();
            if let ColumnBins::Sparse { others, .. } = &column.cells {
                for &(row, bin) in others {
                    by_row[row as usize].push((column.start + usize::from(bin)) as u32);
                }
            }
        }
        let mut row_starts = vec![0];
        (by_row.iter())
            .for_each(|places| row_starts.push(row_starts[row_starts.len() - 1] + places.len()));
        Ok(Self {
            columns,
            nfeatures: data.nfeatures(),
            nbins,
            sparse_places: by_row.concat(),
            row_starts,
        })
    }

    pub(super) fn has_sparse_cells(&self) -> bool {
        !self.sparse_places.is_empty()
    }

    #[inline]
    pub(super) fn sparse_places(&self, row: usize) -> &[u32] {
        &self.sparse_places[self.row_starts[row]..self.row_starts[row + 1]]
    }
}

impl BinnedColumn {
    /// `None` if fewer than `min_leaf` rows are outside the commonest bin.
    fn new(
        feature: usize,
        thresholds: Vec<f64>,
        nonzeros: &[(usize, f64)],
        nrows: usize,
        min_leaf: usize,
    ) -> Option<Self> {
        let missing = thresholds.len() + 1;
        let bin = |value: f64| match value.is_nan() {
            true => missing as u8,
            false => thresholds.partition_point(|&threshold| threshold < value) as u8,
        };
        let binned = |&(row, value): &(usize, f64)| (row as u32, bin(value));
        let mut listed = Vec::from_iter(nonzeros.iter().map(binned));
        let (of_zero, mut counts) = (bin(0.0), vec![0; missing + 1]);
        counts[usize::from(of_zero)] = nrows - listed.len();
        (listed.iter()).for_each(|cell| counts[usize::from(cell.1)] += 1);
        let usual = (0..=missing).max_by_key(|&bin| counts[bin])?;
        let unusual = nrows - counts[usual];
        if unusual < min_leaf {
            return None;
        }
        let (usual, is_sparse) = (usual as u8, SPARSE_ONE_IN * unusual < nrows);
        let mut all = Vec::new();
        if !is_sparse || usual != of_zero {
            all = vec![of_zero; nrows];
            (listed.iter()).for_each(|&(row, bin)| all[row as usize] = bin);
            listed = (0..).zip(all.iter().copied()).collect();
        }
        listed.retain(|cell| cell.1 != usual);
        Some(Self {
            feature,
            has_missing: counts[missing] > 0,
            thresholds,
            start: 0,
            cells: match is_sparse {
                true => ColumnBins::Sparse {
                    usual,
                    others: listed,
                },
                false => ColumnBins::Dense(all),
            },
        })
    }

    pub(super) fn nbins(&self) -> usize {
        self.thresholds.len() + 1 + usize::from(self.has_missing)
    }
}

/// Cuts the distinct `values` into bins of about equal weight, each with enough support.
fn thresholds(values: &[Weighted], most_bins: usize, support: &Support) -> Vec<f64> {
    let mut ahead: f64 = values.iter().map(|(_, weight)| weight).sum();
    // A value that fills a bin alone must not use up the share of several.
    let full = ahead / most_bins as f64;
    let mut capped_ahead: f64 = values.iter().map(|(_, weight)| weight.min(full)).sum();
    let (mut thresholds, mut weight, mut capped) = (Vec::new(), 0.0, 0.0);
    for (at, pair) in values.windows(2).enumerate() {
        let (this, next) = (pair[0], pair[1]);
        (weight, ahead) = (weight + this.1, ahead - this.1);
        (capped, capped_ahead) = (capped + this.1.min(full), capped_ahead - this.1.min(full));
        let bins_ahead = most_bins - 1 - thresholds.len();
        let is_due = capped * bins_ahead as f64 >= capped_ahead
            || next.1 >= full
            || values.len() - 1 - at <= bins_ahead;
        if bins_ahead > 0 && is_due && weight.min(ahead) > support.least_share() {
            thresholds.push(support.split_point(this.0, next.0));
            (weight, capped) = (0.0, 0.0);
        }
    }
    thresholds
}
