//! The matrix [X | 1 | Y] in the compact form that the row-wise solvers read.
//!
//! Every link of a data set reads this one matrix. A link's weights span all its columns, and are
//! zero on the labels that are not its parents.

use std::sync::Arc;

use super::TrainingSet;
use crate::data::LabelStore;
use crate::numeric::{Lanes, Simd, add_row_products, dot, keep_lanes, prefetch, vectorised};

/// Dense input with fewer non-zeros than this is read faster in sparse form.
const SPARSE_BELOW: f64 = 0.2;

#[derive(Clone)]
pub(crate) struct Design<'a> {
    nrows: usize,
    nfeatures: usize,
    /// The caller's values if X is read densely, else empty.
    dense: &'a [f64],
    dense_width: usize,
    labels: &'a LabelStore,
    compact: Arc<DesignCells>,
}

/// Where a row starts in each array of `DesignCells`.
#[derive(Clone, Copy, Default)]
struct Offsets {
    cells: usize,
    units: usize,
    labels: usize,
}

/// What a [`Design`] keeps, besides the caller's data.
pub(crate) struct DesignCells {
    holds_features: bool,
    /// A dense copy with some features replaced, which is read in place of the caller's values.
    replaced: Option<Vec<f64>>,
    offsets: Vec<Offsets>,
    cells: Vec<u32>,
    values: Vec<f64>,
    units: Vec<u32>,
    squared_norms: Vec<f64>,
}

impl<'a> Design<'a> {
    pub(crate) fn of(data: &'a TrainingSet<'_>) -> Self {
        Self::reading(data, None)
    }

    /// With `cells` made for this data, or else with its own.
    pub(crate) fn reading(data: &'a TrainingSet<'_>, cells: Option<Arc<DesignCells>>) -> Self {
        let mut design = Self::without_dense(data, cells);
        if !design.compact.holds_features {
            (design.dense, design.dense_width) = (data.records().stored_values(), data.nfeatures());
        }
        design
    }

    /// As [`Self::reading`], but X is left out if it [is read densely](Self::reads_densely), for a
    /// solver that reads that in its own precision.
    pub(crate) fn without_dense(
        data: &'a TrainingSet<'_>,
        cells: Option<Arc<DesignCells>>,
    ) -> Self {
        let own = || data.cached_for_any_weights(|| DesignCells::new(data, false, &[], |_, _| 0.0));
        Self {
            nrows: data.nrows(),
            nfeatures: data.nfeatures(),
            dense: &[],
            dense_width: 0,
            labels: data.labels(),
            compact: cells.unwrap_or_else(own),
        }
    }

    /// Whether X is stored densely, and is too full for a sparse form to be faster.
    pub(crate) fn reads_densely(data: &TrainingSet<'_>) -> bool {
        struct IsDense(bool);
        let x = data.records();
        let nonzeros = || x.each_stored().filter(|&value| value != 0.0).count() as f64;
        let is_full = || IsDense(nonzeros() >= SPARSE_BELOW * (x.nrows() * x.ncols()) as f64);
        !x.is_sparse() && data.cached_for_any_weights(is_full).0
    }

    pub(crate) fn nrows(&self) -> usize {
        self.nrows
    }

    pub(crate) fn nlabels(&self) -> usize {
        self.labels.nlabels()
    }

    /// The number of columns: features, intercept and labels.
    pub(crate) fn width(&self) -> usize {
        self.nfeatures + 1 + self.nlabels()
    }

    /// The intercept's column, which is also the number of features.
    pub(crate) fn intercept(&self) -> usize {
        self.nfeatures
    }

    pub(crate) fn label_column(&self, label: usize) -> usize {
        self.nfeatures + 1 + label
    }

    /// X, row-major, if it is read densely.
    pub(crate) fn dense_features(&self) -> Option<&[f64]> {
        (self.dense_width > 0).then_some(self.dense())
    }

    #[inline(always)]
    fn dense(&self) -> &[f64] {
        self.compact.replaced.as_deref().unwrap_or(self.dense)
    }

    /// The cells that a pass over all rows reads.
    pub(crate) fn stored_cells(&self) -> usize {
        self.dense.len() + self.compact.cells.len() + self.compact.units.len()
    }

    /// Each row's ‖x‖² + 1: its squared length without the labels.
    pub(crate) fn squared_norms(&self) -> &[f64] {
        &self.compact.squared_norms
    }

    /// The rows that have the label.
    pub(crate) fn positives(&self, label: usize) -> &[usize] {
        self.labels.positives(label)
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> DesignRow<'_> {
        let compact = &*self.compact;
        let (from, to) = (compact.offsets[row], compact.offsets[row + 1]);
        DesignRow {
            dense: &self.dense()[row * self.dense_width..][..self.dense_width],
            cells: &compact.cells[from.cells..to.cells],
            values: &compact.values[from.cells..to.cells],
            units: &compact.units[from.units..to.units],
            first_label: to.labels - from.units,
        }
    }

    /// Starts to load the sparse cells of the row `soon`, and where those of the row `later` are.
    #[inline(always)]
    pub(crate) fn prefetch(&self, soon: usize, later: usize) {
        let row = self.row(soon);
        prefetch(row.cells);
        prefetch(row.values);
        prefetch(row.units);
        prefetch(&self.compact.offsets[later..later + 2]);
    }

    /// Each row's inner product with `weights`.
    pub(crate) fn times(&self, weights: &[f64]) -> Vec<f64> {
        let mut products = vec![weights[self.intercept()]; self.nrows];
        let Some(dense) = self.dense_features() else {
            vectorised!(|simd| {
                for (row, product) in products.iter_mut().enumerate() {
                    *product = self.row(row).dot(simd, weights);
                }
            });
            return products;
        };
        add_row_products(&mut products, dense, &weights[..self.nfeatures]);
        for (label, &weight) in weights[self.label_column(0)..].iter().enumerate() {
            if weight != 0.0 {
                for &row in self.positives(label) {
                    products[row] += weight;
                }
            }
        }
        products
    }

    /// Adds each `(row, scale)` to `target`.
    pub(crate) fn add_rows(&self, target: &mut [f64], rows: impl IntoIterator<Item = (u32, f64)>) {
        vectorised!(|simd| {
            for (row, scale) in rows {
                self.row(row as usize).add_to(simd, target, scale);
            }
        });
    }

    /// Adds each row times its `scale` to `target`, in every lane. Rows whose scales are all 0 cost nothing.
    pub(crate) fn add_rows_to_lanes(&self, target: &mut [Lanes], scale: impl Fn(usize) -> Lanes) {
        vectorised!(|simd| {
            for row in 0..self.nrows() {
                let scale = scale(row);
                if scale.any_nonzero() {
                    self.row(row).add_to_lanes(simd, target, scale);
                }
            }
        });
    }

    /// A link's weights in the order of its inputs: the features, then the parents.
    pub(crate) fn input_weights(&self, weights: &[f64], parents: &[usize]) -> Vec<f64> {
        let mut inputs = weights[..self.nfeatures].to_vec();
        inputs.extend(parents.iter().map(|&it| weights[self.label_column(it)]));
        inputs
    }
}

impl DesignCells {
    /// The data's cells, but with `value(row, at)` for each of the ascending `features[at]`, and with
    /// probabilities where those stand in for unknown labels. `None` if there is nothing to replace.
    ///
    /// A probability is an ordinary cell, so read such a design only by whole rows.
    pub(crate) fn replacing(
        data: &TrainingSet<'_>,
        features: &[usize],
        value: impl Fn(usize, usize) -> f64,
    ) -> Option<Arc<Self>> {
        struct WithProbabilities(Arc<DesignCells>);
        let build = || Arc::new(Self::new(data, true, features, &value));
        if !features.is_empty() {
            return Some(build());
        }
        let shared = || data.cached_for_any_weights(|| WithProbabilities(build()));
        data.labels().is_filled().then(|| shared().0.clone())
    }

    fn new(
        data: &TrainingSet<'_>,
        with_probabilities: bool,
        features: &[usize],
        value: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let (x, labels) = (data.records(), data.labels().label_sets());
        let probabilities = |label| {
            data.labels()
                .probabilities(label)
                .filter(|_| with_probabilities)
        };
        let uncertain: Vec<(usize, &[f64])> = (0..data.nlabels())
            .filter_map(|label| Some((label, probabilities(label)?)))
            .collect();
        let holds_features = !Design::reads_densely(data);
        let mut buffer = Vec::new();
        let mut compact = Self {
            holds_features,
            replaced: (!holds_features && !features.is_empty()).then(|| x.each_stored().collect()),
            offsets: vec![Offsets::default()],
            cells: Vec::new(),
            values: Vec::new(),
            units: Vec::new(),
            squared_norms: Vec::with_capacity(x.nrows()),
        };
        for (row, labels) in labels.into_iter().enumerate() {
            let new_cells = (0..features.len()).map(|at| (features[at], value(row, at)));
            let squared_norm = if holds_features {
                let kept = (x.row(row)).filter(|cell| features.binary_search(&cell.0).is_err());
                let cells = kept.chain(new_cells.filter(|cell| cell.1 != 0.0));
                cells.fold(0.0, |sum, (column, value)| {
                    compact.push(column, value);
                    sum + value * value
                })
            } else if let Some(replaced) = &mut compact.replaced {
                let values = &mut replaced[row * x.ncols()..][..x.ncols()];
                new_cells.for_each(|(column, value)| values[column] = value);
                dot(values, values)
            } else {
                let values = x.read_row(row, &mut buffer).values();
                dot(values, values)
            };
            compact.squared_norms.push(1.0 + squared_norm);
            compact.push(x.ncols(), 1.0);
            let first_label = compact.units.len();
            for label in labels.into_iter().filter(|&it| probabilities(it).is_none()) {
                compact.push(x.ncols() + 1 + label, 1.0);
            }
            for (label, probabilities) in uncertain.iter().filter(|it| it.1[row] > 0.0) {
                compact.push(x.ncols() + 1 + label, probabilities[row]);
            }
            compact.offsets.push(Offsets {
                cells: compact.cells.len(),
                units: compact.units.len(),
                labels: first_label,
            });
        }
        compact
    }

    fn push(&mut self, column: usize, value: f64) {
        if value == 1.0 {
            self.units.push(column as u32);
        } else {
            self.cells.push(column as u32);
            self.values.push(value);
        }
    }
}

/// One row. Cells equal to 1, which include the intercept and the labels, are stored without values.
#[derive(Clone, Copy)]
pub(crate) struct DesignRow<'a> {
    pub(crate) dense: &'a [f64],
    pub(crate) cells: &'a [u32],
    pub(crate) values: &'a [f64],
    /// The features come first, then the intercept, then the labels.
    pub(crate) units: &'a [u32],
    first_label: usize,
}

impl<'a> DesignRow<'a> {
    /// The columns of the labels that the row has.
    #[inline(always)]
    pub(crate) fn label_columns(self) -> &'a [u32] {
        &self.units[self.first_label..]
    }

    #[inline(always)]
    pub(crate) fn without_labels(mut self) -> Self {
        self.units = &self.units[..self.first_label];
        self
    }

    /// Every stored cell as `(column, value)`, in no particular order.
    pub(crate) fn entries(self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        let dense = self.dense.iter().copied().enumerate();
        let cells = (self.cells.iter().zip(self.values)).map(|(&at, &value)| (at as usize, value));
        let units = self.units.iter().map(|&at| (at as usize, 1.0));
        dense.chain(cells).chain(units)
    }

    #[inline(always)]
    pub(crate) fn dot(self, simd: Simd<'_>, weights: &[f64]) -> f64 {
        let mut sums = [0.0; 2];
        if !self.dense.is_empty() {
            sums[0] = simd.dot(self.dense, weights);
        }
        for (&at, &value) in self.cells.iter().zip(self.values) {
            sums[1] += value * weights[at as usize];
        }
        let (pairs, rest) = self.units.as_chunks::<2>();
        for pair in pairs {
            sums[0] += weights[pair[0] as usize];
            sums[1] += weights[pair[1] as usize];
        }
        if let Some(&at) = rest.first() {
            sums[0] += weights[at as usize];
        }
        sums[0] + sums[1]
    }

    /// `target += scale * row`.
    #[inline(always)]
    pub(crate) fn add_to(self, simd: Simd<'_>, target: &mut [f64], scale: f64) {
        simd.add_scaled(target, scale, self.dense);
        for (&at, &value) in self.cells.iter().zip(self.values) {
            target[at as usize] += scale * value;
        }
        for &at in self.units {
            target[at as usize] += scale;
        }
    }

    /// [`Self::dot`] with eight weight vectors at once.
    #[inline(always)]
    pub(crate) fn dot_lanes(self, _: Simd<'_>, weights: &[Lanes]) -> Lanes {
        let mut sums = [Lanes::ZERO; 2];
        for (&value, &weight) in self.dense.iter().zip(weights) {
            sums = [sums[1], sums[0] + weight * value];
        }
        for (&at, &value) in self.cells.iter().zip(self.values) {
            sums[1] += weights[at as usize] * value;
        }
        let (groups, rest) = self.units.as_chunks::<4>();
        for group in groups {
            let [a, b, c, d] = *group;
            sums[0] += weights[a as usize] + weights[b as usize];
            sums[1] += weights[c as usize] + weights[d as usize];
        }
        for &at in rest {
            sums[0] += weights[at as usize];
        }
        sums[0] + sums[1]
    }

    /// [`Self::add_to`] for eight targets at once.
    #[inline(always)]
    pub(crate) fn add_to_lanes(self, _: Simd<'_>, target: &mut [Lanes], scale: Lanes) {
        for (target, &value) in target.iter_mut().zip(self.dense) {
            *target += scale * value;
            keep_lanes();
        }
        for (&at, &value) in self.cells.iter().zip(self.values) {
            target[at as usize] += scale * value;
        }
        for &at in self.units {
            target[at as usize] += scale;
        }
    }
}
