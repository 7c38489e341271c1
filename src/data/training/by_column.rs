//! The features and labels by column, each in the form that is quickest to read.

use std::sync::Arc;

use super::{Moments, Outliers, TrainingSet};
use crate::numeric::{Simd, dot, normalise};

/// Above this share of non-zero cells, vector arithmetic beats skipping the zeros.
const DENSE_FROM: f64 = 0.25;
/// A variance that is a difference of sums is lost under this share of the mean square. That happens to a
/// column that is constant in one fold's rows.
pub(crate) const LOST_BELOW: f64 = 1e-11;

/// A column's stored values.
pub(crate) enum ColumnValues {
    Dense(Vec<f64>),
    /// Rows, ascending, and their values.
    Sparse(Vec<u32>, Vec<f64>),
    /// The rows, ascending, whose value is 1.
    Ones(Vec<u32>),
}

impl ColumnValues {
    /// With room for `count` non-zero cells.
    fn empty(count: usize, all_ones: bool, nrows: usize) -> Self {
        if count as f64 > DENSE_FROM * nrows as f64 {
            Self::Dense(vec![0.0; nrows])
        } else if all_ones {
            Self::Ones(Vec::with_capacity(count))
        } else {
            Self::Sparse(Vec::with_capacity(count), Vec::with_capacity(count))
        }
    }

    /// Visits the stored cells as `(row, value)`.
    #[inline(always)]
    pub(crate) fn for_each(&self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Dense(values) => {
                for (row, &value) in values.iter().enumerate() {
                    visit(row, value);
                }
            }
            Self::Sparse(rows, values) => {
                for (&row, &value) in rows.iter().zip(values) {
                    visit(row as usize, value);
                }
            }
            Self::Ones(rows) => {
                for &row in rows {
                    visit(row as usize, 1.0);
                }
            }
        }
    }

    #[inline(always)]
    pub(crate) fn dot(&self, simd: Simd<'_>, vector: &[f64]) -> f64 {
        match self {
            Self::Dense(values) => simd.dot(values, vector),
            Self::Sparse(rows, values) => sparse_dot(rows, values, vector),
            Self::Ones(rows) => sum_at(rows, vector),
        }
    }

    /// `target += scale * column`.
    #[inline(always)]
    pub(crate) fn add_to(&self, simd: Simd<'_>, target: &mut [f64], scale: f64) {
        match self {
            Self::Dense(values) => simd.add_scaled(target, scale, values),
            _ => self.for_each(|row, value| target[row] += scale * value),
        }
    }

    /// `target += scale * weights * column`, row by row.
    #[inline(always)]
    pub(crate) fn add_weighted_to(
        &self,
        _: Simd<'_>,
        target: &mut [f64],
        scale: f64,
        weights: &[f64],
    ) {
        match self {
            Self::Dense(values) => {
                for ((target, value), weight) in target.iter_mut().zip(values).zip(weights) {
                    *target += scale * weight * value;
                }
            }
            _ => self.for_each(|row, value| target[row] += scale * weights[row] * value),
        }
    }

    /// The weighted sums of the values and of their squares.
    #[inline(always)]
    pub(crate) fn sums(&self, simd: Simd<'_>, weights: &[f64]) -> (f64, f64) {
        let sum = self.dot(simd, weights);
        let mut squares = [0.0; 8];
        match self {
            Self::Ones(_) => return (sum, sum),
            Self::Sparse(..) => self.for_each(|row, x| squares[0] += weights[row] * x * x),
            Self::Dense(values) => {
                let ((values, rest), (weights, weights_rest)) =
                    (values.as_chunks::<8>(), weights.as_chunks::<8>());
                for (x, weight) in values.iter().zip(weights) {
                    for lane in 0..8 {
                        squares[lane] += weight[lane] * x[lane] * x[lane];
                    }
                }
                for (x, weight) in rest.iter().zip(weights_rest) {
                    squares[0] += weight * x * x;
                }
            }
        }
        (sum, squares.iter().sum())
    }

    pub(crate) fn stored(&self) -> usize {
        match self {
            Self::Dense(values) => values.len(),
            Self::Sparse(rows, _) | Self::Ones(rows) => rows.len(),
        }
    }

    pub(crate) fn dense(&self) -> Option<&[f64]> {
        match self {
            Self::Dense(values) => Some(values),
            _ => None,
        }
    }

    /// The rows and their values, which are left out if all are 1.
    pub(crate) fn sparse(&self) -> Option<(&[u32], &[f64])> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(rows, values) => Some((rows, values)),
            Self::Ones(rows) => Some((rows, &[])),
        }
    }

    fn push(&mut self, row: usize, value: f64) {
        match self {
            Self::Dense(values) => values[row] = value,
            Self::Sparse(rows, values) => {
                rows.push(row as u32);
                values.push(value);
            }
            Self::Ones(rows) => rows.push(row as u32),
        }
    }
}

/// Four sums, so that each addition need not wait for the last.
#[inline(always)]
fn sum_at(rows: &[u32], vector: &[f64]) -> f64 {
    let (fours, rest) = rows.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for rows in fours {
        for lane in 0..4 {
            sums[lane] += vector[rows[lane] as usize];
        }
    }
    let total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    rest.iter()
        .fold(total, |sum, &row| sum + vector[row as usize])
}

#[inline(always)]
fn sparse_dot(rows: &[u32], values: &[f64], vector: &[f64]) -> f64 {
    let ((rows, rows_rest), (values, values_rest)) =
        (rows.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (rows, values) in rows.iter().zip(values) {
        for lane in 0..4 {
            sums[lane] += values[lane] * vector[rows[lane] as usize];
        }
    }
    let total = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    let rest = rows_rest.iter().zip(values_rest);
    rest.fold(total, |sum, (&row, value)| {
        sum + value * vector[row as usize]
    })
}

/// One input, whose true values are `unit * (stored + shift)`.
///
/// The stored values are at most 2 in size, so that their squares cannot overflow.
pub(crate) struct StoredColumn {
    pub(crate) cells: ColumnValues,
    pub(crate) unit: f64,
    pub(crate) shift: f64,
    /// In all the data. A link with other weights may find more columns to be.
    pub(crate) is_constant: bool,
    /// If it has outliers, the mean and the deviation of the others, in `unit`s.
    pub(crate) usual: Option<(f64, f64)>,
}

impl StoredColumn {
    fn for_feature(moments: &Moments, nrows: usize) -> Self {
        let all_ones = moments.extremes == (1.0, 1.0);
        // Only a dense column is centred, and one without zeros may have a large offset.
        let has_zeros = moments.zeros != 0.0;
        let count = if has_zeros { moments.count } else { nrows };
        let peak = (moments.count > 0).then(|| moments.peak());
        Self {
            cells: ColumnValues::empty(count, all_ones, nrows),
            unit: peak.unwrap_or(1.0),
            shift: 0.0,
            is_constant: moments.is_constant(),
            usual: None,
        }
    }

    fn for_label(data: &TrainingSet<'_>, label: usize) -> Self {
        let probabilities = data.labels().probabilities(label);
        let mut present: Vec<(usize, f64)> = match probabilities {
            Some(probabilities) => probabilities.iter().copied().enumerate().collect(),
            None => (data.labels().positives(label).iter().map(|&row| (row, 1.0))).collect(),
        };
        present.retain(|&(row, value)| value > 0.0 && data.weight(row) > 0.0);
        let mut cells = ColumnValues::empty(present.len(), probabilities.is_none(), data.nrows());
        (present.into_iter()).for_each(|(row, value)| cells.push(row, value));
        Self {
            cells,
            unit: 1.0,
            shift: 0.0,
            is_constant: data.constant_value(label).is_some(),
            usual: None,
        }
    }

    /// Subtracts a dense column's mean, so that a large offset does not swamp its variance.
    fn centre(&mut self, row_shares: &[f64]) {
        if let ColumnValues::Dense(values) = &mut self.cells {
            self.shift = (self.usual).map_or_else(|| dot(values, row_shares), |(mean, _)| mean);
            values.iter_mut().for_each(|value| *value -= self.shift);
        }
    }
}

/// A column for each feature, then for each label. Rows of weight 0 are left empty.
pub(crate) struct ColumnStore {
    pub(crate) columns: Vec<StoredColumn>,
}

impl ColumnStore {
    /// The data's one store. Only a model with an intercept can use `centred` columns.
    pub(crate) fn shared(data: &TrainingSet<'_>, centred: bool) -> Arc<Self> {
        let build = || Ok(Self::new(data, centred));
        (data.caches.weighted.try_get_or_build(centred, build)).expect("the build cannot fail")
    }

    fn new(data: &TrainingSet<'_>, centred: bool) -> Self {
        let empty = |moments| StoredColumn::for_feature(moments, data.nrows());
        let moments = Moments::of(data);
        let mut columns = Vec::with_capacity(data.nfeatures() + data.nlabels());
        columns.extend(moments.iter().map(empty));
        for outlier in &Outliers::of(data).features {
            let (column, usual) = (&mut columns[outlier.feature], outlier.usual);
            column.usual = Some((usual.mean / column.unit, usual.deviation / column.unit));
        }
        for row in data.counted_rows() {
            data.records().row(row).for_each(|(feature, value)| {
                let column = &mut columns[feature];
                column.cells.push(row, value / column.unit);
            });
        }
        columns.extend((0..data.nlabels()).map(|label| StoredColumn::for_label(data, label)));
        if centred {
            let shares = row_shares(data);
            columns.iter_mut().for_each(|column| column.centre(&shares));
        }
        Self { columns }
    }
}

/// The row weights, scaled to sum to 1.
pub(crate) fn row_shares(data: &TrainingSet<'_>) -> Vec<f64> {
    let mut shares: Vec<f64> = (0..data.nrows()).map(|row| data.weight(row)).collect();
    normalise(&mut shares);
    shares
}
