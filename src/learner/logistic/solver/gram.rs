//! Weighted inner products of the design's columns: one lane's Hessian, and the correlations that all share.

use std::sync::Arc;

use super::centred::Centred;
use crate::data::{Moments, TrainingSet};
use crate::numeric::add_scaled;
use crate::numeric::gram::{add_dense_rows, add_sparse_rows};

/// Centring loses about this share of a column's uncentred curvature to rounding.
pub(super) const ROUNDING: f64 = 1e-15;
/// A factor must outweigh the rounding of a whole line of the matrix, not of one cell.
const ROUNDINGS_PER_LINE: f64 = 100.0;

/// Some of the design's columns, less their means.
pub(super) struct CentredColumns<'a> {
    pub(super) centred: &'a Centred<'a>,
    /// Each column's place among the chosen ones.
    pub(super) places: Vec<Option<usize>>,
    pub(super) means: Vec<f64>,
    pub(super) row_weights: Vec<f64>,
}

impl CentredColumns<'_> {
    /// Row-major, and only its upper triangle.
    pub(super) fn gram(&self) -> Vec<f64> {
        let mut gram = vec![0.0; self.means.len().pow(2)];
        match self.centred.is_dense() {
            true => self.write_dense(&mut gram),
            false => self.write_sparse(&mut gram),
        }
        gram
    }

    fn counted_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.row_weights.len()).filter(|&row| self.row_weights[row] > 0.0)
    }

    fn placed(&self, (column, value): (usize, f64)) -> Option<(usize, f64)> {
        Some((self.places[column]?, value))
    }

    fn write_dense(&self, gram: &mut [f64]) {
        let size = self.means.len();
        let rows: Vec<u32> = self.counted_rows().map(|row| row as u32).collect();
        add_dense_rows(gram, size, 1.0, &rows, |row, block| {
            let (first, mut buffer) = (block.len(), Vec::new());
            block.resize(first + size, 0.0);
            let line = &mut block[first..];
            let cells = self.centred.row(row, &mut buffer).entries();
            (cells.filter_map(|cell| self.placed(cell))).for_each(|(at, value)| line[at] = value);
            let scale = self.row_weights[row].sqrt();
            for (cell, mean) in line.iter_mut().zip(&self.means) {
                *cell = (*cell - mean) * scale;
            }
        });
    }

    /// Centres the matrix instead of the rows, which would fill them in.
    fn write_sparse(&self, gram: &mut [f64]) {
        let (size, means) = (self.means.len(), &self.means);
        let weighted = |row| {
            let cells = self.centred.design.row(row).entries();
            (
                self.row_weights[row],
                cells.filter_map(|it| self.placed(it)),
            )
        };
        add_sparse_rows(gram, size, self.counted_rows().map(weighted));
        let total: f64 = self.row_weights.iter().sum();
        for (at, line) in gram.chunks_exact_mut(size).enumerate() {
            let rounding = line[at] * ROUNDING * ROUNDINGS_PER_LINE;
            add_scaled(&mut line[at..], -total * means[at], &means[at..]);
            line[at] += rounding;
        }
    }
}

/// Of all the design's columns, under the data's row weights.
pub(super) struct Correlations {
    width: usize,
    upper_triangle: Vec<f64>,
}

impl Correlations {
    pub(super) fn of(centred: &Centred<'_>) -> Arc<Self> {
        centred.data.cached(|| Self::new(centred, centred.data))
    }

    fn new(centred: &Centred<'_>, data: &TrainingSet<'_>) -> Self {
        let (width, total) = (centred.design.width(), data.total_weight());
        let row_weights = Vec::from_iter((0..data.nrows()).map(|row| data.weight(row) / total));
        let mut means = vec![0.0; width];
        for (feature, moments) in Moments::of(data).iter().enumerate() {
            means[feature] = moments.mean - centred.offset(feature);
        }
        for (row, weight) in row_weights.iter().enumerate() {
            let rest = centred.design.row(row).entries();
            rest.for_each(|(column, value)| means[column] += weight * value);
        }
        let columns = CentredColumns {
            centred,
            places: (0..width).map(Some).collect(),
            means,
            row_weights,
        };
        let mut upper_triangle = columns.gram();
        // A constant label varies by the rounding of its mean, which must not give it a weight.
        let inverse = |(&variance, mean): (&f64, &f64)| match variance > ROUNDING * mean * mean {
            true => variance.sqrt().recip(),
            false => 0.0,
        };
        let variances = upper_triangle.iter().step_by(width + 1);
        let scales = Vec::from_iter(variances.zip(&columns.means).map(inverse));
        for (line, of_line) in upper_triangle.chunks_exact_mut(width).zip(&scales) {
            (line.iter_mut().zip(&scales)).for_each(|(it, scale)| *it = *it * of_line * scale);
        }
        Self {
            width,
            upper_triangle,
        }
    }

    /// Those of `column`, which hold for the later columns.
    pub(super) fn line(&self, column: usize) -> &[f64] {
        &self.upper_triangle[column * self.width..][..self.width]
    }
}
