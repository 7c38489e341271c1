//! The few columns, such as a time, that are larger than all the others together.
//!
//! Their weights are as good as unpenalised. In the dual that is a constraint, Σ βᵢuᵢ ≈ 0, which
//! swamps a kernel matrix, blocks every step on one β, and makes any ball huge unless it holds to the
//! last digit. So each dual method treats these weights as unknowns of their own.

use crate::data::Design;
use crate::numeric::dense::Cholesky;
use crate::numeric::simd::dot;

/// A β that is corrected to under this share of itself has lost its sign to rounding.
const CANCELLED: f64 = 1e-8;

#[derive(Default)]
pub(super) struct Heavy {
    /// Ascending. If there are none, the other fields are empty too.
    pub(super) columns: Vec<usize>,
    /// Row after row.
    values: Vec<f64>,
    /// Each row's ‖x‖² + 1 without these columns.
    light_norms: Vec<f64>,
    /// The square of each column's size, without its zeros and its wild cells.
    pub(super) squared_sizes: Vec<f64>,
}

impl Heavy {
    pub(super) fn new(design: &Design<'_>, columns: Vec<usize>) -> Self {
        if columns.is_empty() {
            return Self::default();
        }
        let mut values = vec![0.0; design.nrows() * columns.len()];
        let mut light_norms = vec![0.0; design.nrows()];
        for (row, values) in values.chunks_exact_mut(columns.len()).enumerate() {
            for (column, value) in design.row(row).without_labels().entries() {
                match columns.binary_search(&column) {
                    Ok(at) => values[at] = value,
                    Err(_) => light_norms[row] += value * value,
                }
            }
        }
        let column = |at: usize| values[at..].iter().step_by(columns.len()).copied();
        Self {
            squared_sizes: (0..columns.len()).map(column).map(squared_size).collect(),
            columns,
            values,
            light_norms,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns.len()..][..self.columns.len()]
    }

    /// What these heavy `weights` add to a row's score.
    pub(super) fn score(&self, row: usize, weights: &[f64]) -> f64 {
        self.row(row).iter().zip(weights).map(|(a, b)| a * b).sum()
    }

    /// Each row's ‖x‖² + 1 without the heavy columns.
    pub(super) fn light_norms<'a>(&'a self, design: &'a Design<'_>) -> &'a [f64] {
        match self.is_empty() {
            true => design.squared_norms(),
            false => &self.light_norms,
        }
    }

    /// The heavy columns' places of a vector.
    pub(super) fn pick(&self, vector: &[f64]) -> Vec<f64> {
        self.columns.iter().map(|&column| vector[column]).collect()
    }

    pub(super) fn place(&self, values: &[f64], vector: &mut [f64]) {
        (self.columns.iter().zip(values)).for_each(|(&column, &value)| vector[column] = value);
    }

    /// The heavy `weights`, less Σ βᵢuᵢ over each `(row, β)`.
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

    /// Changes each `(row, β)` by a share of itself, so that Σ βᵢuᵢ all but meets the heavy `weights`.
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
    /// Between one size and the next, where the wild cells begin.
    const GAP: f64 = 30.0;
    /// A long tail slows coordinate descent more than an offset of the same mean square does.
    const SPREAD_WEIGHT: f64 = 5.0;
    let mut sizes: Vec<f64> = column.filter(|&it| it != 0.0).map(f64::abs).collect();
    sizes.sort_unstable_by(f64::total_cmp);
    let first_wild =
        (sizes.len().div_ceil(2)..sizes.len()).find(|&at| sizes[at] > GAP * sizes[at - 1]);
    let usual = &sizes[..first_wild.unwrap_or(sizes.len())];
    let count = usual.len().max(1) as f64;
    let squared_mean = (usual.iter().sum::<f64>() / count).powi(2);
    squared_mean + SPREAD_WEIGHT * (dot(usual, usual) / count - squared_mean)
}
