//! Keeping large features from stalling the solvers: collinear ones are rotated apart, and dominant ones are
//! solved for directly.

use std::sync::Arc;

use super::cost_model;
use crate::data::{Design, DesignCells, Extents, TrainingSet};
use crate::numeric::{Cholesky, dot, sort_by_value, sort_values, sorted_set};

/// Each step takes time in the square of the number of dominant columns.
const MOST_DOMINANT: usize = 64;
/// Where the Gram matrix is cheap, more than this cost more than they save.
const MOST_DOMINANT_IF_NARROW: usize = 8;
/// Rotating takes time in the square of this.
const MOST_ROTATED: usize = 512;
/// Two columns with a smaller cosine are far enough apart.
const LARGEST_COSINE: f64 = 0.3;
const MOST_SWEEPS: usize = 8;

/// A plane rotation of two features.
struct Rotation {
    features: [usize; 2],
    cosine: f64,
    sine: f64,
}

/// The rotated basis in which the solvers work.
///
/// Large features that point the same way, as all those with an offset do, differ only in their last
/// digits, which a Gram matrix loses. Rotating their axes separates them, and changes neither ‖w‖ nor w·z.
#[derive(Default)]
pub(super) struct Basis {
    rotations: Vec<Rotation>,
    /// `None` if nothing is rotated.
    cells: Option<Arc<DesignCells>>,
    pub(super) dominant: Dominant,
}

impl Basis {
    pub(super) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let extents = Extents::of(data);
        // Rotated columns are filled in, so sparse data has room for few.
        let room = data.records().stored_values().len() / data.nrows();
        let most = room.clamp(MOST_DOMINANT, MOST_ROTATED);
        let large = dominant_features(&extents.squares, extents.nrows, most);
        if large.is_empty() {
            return Self::default();
        }
        let cell = |row: usize, feature: usize| match data.weight(row) > 0.0 {
            true => data.records().stored_row(row).get(feature),
            false => 0.0,
        };
        let column = |&feature: &usize| (0..data.nrows()).map(|row| cell(row, feature)).collect();
        let mut columns: Vec<Vec<f64>> = large.iter().map(column).collect();
        let rotations = rotate_apart(&large, &mut columns);

        let mut squares = extents.squares.clone();
        (large.iter().zip(&columns)).for_each(|(&at, column)| squares[at] = dot(column, column));
        let rotated = if rotations.is_empty() {
            &[]
        } else {
            &large[..]
        };
        let cells = DesignCells::replacing(data, rotated, |row, at| columns[at][row]);
        let design = Design::reading(data, cells.clone());
        let most = match cost_model::is_narrow_and_dense(&design) {
            true => MOST_DOMINANT_IF_NARROW,
            false => MOST_DOMINANT,
        };
        Self {
            dominant: Dominant::new(&design, dominant_features(&squares, extents.nrows, most)),
            rotations,
            cells,
        }
    }

    pub(super) fn design<'a>(&self, data: &'a TrainingSet<'_>) -> Design<'a> {
        Design::reading(data, self.cells.clone())
    }

    /// Brings weights back to the features' own axes.
    pub(super) fn rotate_back(&self, weights: &mut [f64]) {
        for rotation in self.rotations.iter().rev() {
            let [a, b] = rotation.features;
            (weights[a], weights[b]) =
                rotate(weights[a], weights[b], rotation.cosine, -rotation.sine);
        }
    }
}

fn rotate(a: f64, b: f64, cosine: f64, sine: f64) -> (f64, f64) {
    (cosine * a - sine * b, sine * a + cosine * b)
}

/// The largest set of at `most` features, ascending, each of which has more `squares` than the
/// intercept and all the others together.
fn dominant_features(squares: &[f64], nrows: usize, most: usize) -> Vec<usize> {
    let (mut features, small): (Vec<usize>, Vec<usize>) =
        (0..squares.len()).partition(|&at| squares[at] > nrows as f64);
    sort_by_value(&mut features, |&at| -squares[at]);
    let mut rest = (small.iter()).fold(nrows as f64, |sum, &at| sum + squares[at]);
    while let Some(&last) = features.last()
        && (features.len() > most || squares[last] <= rest)
    {
        rest += squares[last];
        features.pop();
    }
    sorted_set(features)
}

/// One-sided Jacobi rotations, which are accurate however the columns' sizes differ.
fn rotate_apart(features: &[usize], columns: &mut [Vec<f64>]) -> Vec<Rotation> {
    let mut rotations = Vec::new();
    let mut squares: Vec<f64> = columns.iter().map(|column| dot(column, column)).collect();
    for _ in 0..MOST_SWEEPS {
        let before = rotations.len();
        for a in 0..columns.len() {
            let (first, later) = columns[a..].split_at_mut(1);
            for (b, second) in (a + 1..).zip(later) {
                let product = dot(&first[0], second);
                if product.abs() > LARGEST_COSINE * squares[a].sqrt() * squares[b].sqrt() {
                    let cotangent = (squares[b] - squares[a]) / (2.0 * product);
                    let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
                    let cosine = tangent.hypot(1.0).recip();
                    let sine = cosine * tangent;
                    for (x, y) in first[0].iter_mut().zip(second.iter_mut()) {
                        (*x, *y) = rotate(*x, *y, cosine, sine);
                    }
                    (squares[a], squares[b]) = (dot(&first[0], &first[0]), dot(second, second));
                    let features = [features[a], features[b]];
                    rotations.push(Rotation {
                        features,
                        cosine,
                        sine,
                    });
                }
            }
        }
        if rotations.len() == before {
            break;
        }
    }
    rotations
}

/// A β that is corrected to under this share of itself has lost its sign to rounding.
const CANCELLED: f64 = 1e-8;

/// The few columns, such as a timestamp, that are larger than all the others together.
///
/// Their weights are as good as unpenalised. In the dual that is a constraint, Σ βᵢuᵢ ≈ 0, which
/// swamps a kernel matrix, blocks every step on one β, and makes any ball huge unless it holds to the
/// last digit. So each dual method treats these weights as unknowns of their own.
#[derive(Default)]
pub(super) struct Dominant {
    /// Ascending. If there are none, the other fields are empty too.
    pub(super) columns: Vec<usize>,
    /// Row after row.
    values: Vec<f64>,
    /// Each row's ‖x‖² + 1 without these columns.
    other_norms: Vec<f64>,
    /// The square of each column's size, without its zeros and its outliers.
    pub(super) squared_sizes: Vec<f64>,
}

impl Dominant {
    pub(super) fn new(design: &Design<'_>, columns: Vec<usize>) -> Self {
        if columns.is_empty() {
            return Self::default();
        }
        let mut values = vec![0.0; design.nrows() * columns.len()];
        let mut other_norms = vec![0.0; design.nrows()];
        for (row, values) in values.chunks_exact_mut(columns.len()).enumerate() {
            for (column, value) in design.row(row).without_labels().entries() {
                match columns.binary_search(&column) {
                    Ok(at) => values[at] = value,
                    Err(_) => other_norms[row] += value * value,
                }
            }
        }
        let column = |at: usize| values[at..].iter().step_by(columns.len()).copied();
        Self {
            squared_sizes: (0..columns.len()).map(column).map(squared_size).collect(),
            columns,
            values,
            other_norms,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns.len()..][..self.columns.len()]
    }

    /// What these dominant `weights` add to a row's score.
    pub(super) fn score(&self, row: usize, weights: &[f64]) -> f64 {
        self.row(row).iter().zip(weights).map(|(a, b)| a * b).sum()
    }

    /// Each row's ‖x‖² + 1 without the dominant columns.
    pub(super) fn other_norms<'a>(&'a self, design: &'a Design<'_>) -> &'a [f64] {
        match self.is_empty() {
            true => design.squared_norms(),
            false => &self.other_norms,
        }
    }

    /// The dominant columns' places of a vector.
    pub(super) fn pick(&self, vector: &[f64]) -> Vec<f64> {
        self.columns.iter().map(|&column| vector[column]).collect()
    }

    pub(super) fn place(&self, values: &[f64], vector: &mut [f64]) {
        (self.columns.iter().zip(values)).for_each(|(&column, &value)| vector[column] = value);
    }

    /// The dominant `weights`, less Σ βᵢuᵢ over each `(row, β)`.
    pub(super) fn shortfalls(&self, betas: &[(u32, f64)], weights: &[f64]) -> Vec<f64> {
        let mut shortfalls = weights.to_vec();
        for &(row, beta) in betas {
            let cells = shortfalls.iter_mut().zip(self.row(row as usize));
            cells.for_each(|(left, value)| *left -= beta * value);
        }
        shortfalls
    }

    /// Factorises I + Σ sᵢuᵢuᵢᵀ over each `(row, s)`.
    pub(super) fn factorise(&self, rows: impl Iterator<Item = (u32, f64)>) -> Option<Cholesky> {
        let size = self.columns.len();
        let mut matrix = vec![0.0; size * size];
        for (row, scale) in rows {
            let values = self.row(row as usize);
            for (at, &value) in values.iter().enumerate() {
                let line = matrix[at * (size + 1)..].iter_mut().zip(&values[at..]);
                line.for_each(|(cell, other)| *cell += scale * value * other);
            }
        }
        (0..size).for_each(|at| matrix[at * (size + 1)] += 1.0);
        Cholesky::new(matrix, size)
    }

    /// Changes each `(row, β)` by a share of itself, so that Σ βᵢuᵢ all but meets the dominant `weights`.
    /// No β changes its sign. Gives the changes, and by how much the sums still fall short.
    pub(super) fn balance(&self, betas: &[(u32, f64)], weights: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let mut shortfalls = self.shortfalls(betas, weights);
        let Some(factor) = self.factorise(betas.iter().map(|it| (it.0, it.1.abs()))) else {
            return (vec![0.0; betas.len()], shortfalls);
        };
        // With the 1 on the diagonal, the solution is also what is left. Summing the changes instead
        // would leave their rounding, times the columns' size.
        factor.solve(&mut shortfalls);
        let rates = shortfalls.clone();
        let change = |&(row, beta): &(u32, f64)| {
            let values = self.row(row as usize);
            let share = beta.signum() * self.score(row as usize, &rates);
            if 1.0 + share >= CANCELLED {
                return beta * share;
            }
            let refused = beta * (1.0 + share).min(-CANCELLED);
            (shortfalls.iter_mut().zip(values)).for_each(|(left, value)| *left += refused * value);
            -beta
        };
        (betas.iter().map(change).collect(), shortfalls)
    }
}

fn squared_size(column: impl Iterator<Item = f64>) -> f64 {
    /// Between one size and the next, where the outliers begin.
    const GAP: f64 = 30.0;
    /// A long tail slows coordinate descent more than an offset of the same mean square does.
    const SPREAD_WEIGHT: f64 = 5.0;
    let mut sizes: Vec<f64> = column.filter(|&it| it != 0.0).map(f64::abs).collect();
    sort_values(&mut sizes);
    let first_outlier =
        (sizes.len().div_ceil(2)..sizes.len()).find(|&at| sizes[at] > GAP * sizes[at - 1]);
    let usual = &sizes[..first_outlier.unwrap_or(sizes.len())];
    let count = usual.len().max(1) as f64;
    let squared_mean = (usual.iter().sum::<f64>() / count).powi(2);
    squared_mean + SPREAD_WEIGHT * (dot(usual, usual) / count - squared_mean)
}
