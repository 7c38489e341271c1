//! The columns of one regression, also held by row for quick products with other columns.

use crate::data::by_column::Cells;
use crate::numeric::dense::{View, add_product};
use crate::numeric::logistic::log_odds;
use crate::numeric::rows::Target;
use crate::numeric::simd::{dot, vectorised};

/// The key of a column of ones.
pub(crate) const INTERCEPT: usize = usize::MAX;

/// A column with the ridge `r` of its penalty `r·β²/2`.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    /// Names it across regressions.
    pub(crate) key: usize,
    pub(crate) cells: &'a Cells,
    pub(crate) ridge: f64,
}

pub(crate) struct Regressors<'a> {
    /// The dense ones first.
    pub(crate) list: Vec<Term<'a>>,
    ndense: usize,
    dense_rows: Vec<f64>,
    /// Each row's `(place, value)` cells of the other terms, and where they start.
    sparse_rows: Vec<(usize, f64)>,
    starts: Vec<usize>,
}

impl<'a> Regressors<'a> {
    pub(crate) fn new(mut list: Vec<Term<'a>>, nrows: usize) -> Self {
        list.sort_by_key(|term| term.cells.dense().is_none());
        let dense: Vec<&[f64]> = list.iter().filter_map(|term| term.cells.dense()).collect();
        let ndense = dense.len();
        let mut dense_rows = Vec::with_capacity(nrows * ndense);
        (0..nrows).for_each(|row| dense_rows.extend(dense.iter().map(|column| column[row])));
        let mut starts = vec![0; nrows + 1];
        (list[ndense..].iter()).for_each(|term| term.cells.for_each(|row, _| starts[row + 1] += 1));
        (0..nrows).for_each(|row| starts[row + 1] += starts[row]);
        let (mut ends, mut sparse_rows) = (starts.clone(), vec![(0, 0.0); starts[nrows]]);
        for (place, term) in list.iter().enumerate().skip(ndense) {
            term.cells.for_each(|row, value| {
                sparse_rows[ends[row]] = (place, value);
                ends[row] += 1;
            });
        }
        Self {
            list,
            ndense,
            dense_rows,
            sparse_rows,
            starts,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// Each column's weighted products with the terms, column after column.
    pub(crate) fn products(&self, columns: &[Term<'_>], weights: &[f64]) -> Vec<f64> {
        /// Enough dense columns to repay a matrix product.
        const AT_ONCE: usize = 32;
        let (size, ndense, nrows) = (self.len(), self.ndense, weights.len());
        let mut products = vec![0.0; columns.len() * size];
        let (dense, sparse): (Vec<usize>, Vec<usize>) =
            (0..columns.len()).partition(|&at| columns[at].cells.dense().is_some());
        vectorised(
            #[inline(always)]
            |simd| {
                for &at in &sparse {
                    let line = &mut products[at * size..][..size];
                    columns[at].cells.for_each(
                        #[inline(always)]
                        |row, value| {
                            let scale = value * weights[row];
                            let terms = line
                                .iter_mut()
                                .zip(&self.dense_rows[row * ndense..][..ndense]);
                            terms.for_each(|(sum, cell)| *sum += scale * cell);
                            let cells = &self.sparse_rows[self.starts[row]..self.starts[row + 1]];
                            (cells.iter()).for_each(|&(place, cell)| line[place] += scale * cell);
                        },
                    );
                }
                let mut weighted = Vec::new();
                for batch in dense.chunks(AT_ONCE) {
                    weighted.clear();
                    for values in batch.iter().filter_map(|&at| columns[at].cells.dense()) {
                        weighted.extend(values.iter().zip(weights).map(|(x, weight)| x * weight));
                    }
                    let mut block = vec![0.0; batch.len() * ndense];
                    let rows = View::rows(&self.dense_rows, nrows, ndense);
                    add_product(
                        &mut block,
                        1.0,
                        View::rows(&weighted, batch.len(), nrows),
                        rows,
                    );
                    for (place, &at) in batch.iter().enumerate() {
                        let line = &mut products[at * size..][..size];
                        line[..ndense].copy_from_slice(&block[place * ndense..][..ndense]);
                        for (sum, term) in line.iter_mut().zip(&self.list).skip(ndense) {
                            *sum = term.cells.dot(simd, &weighted[place * nrows..][..nrows]);
                        }
                    }
                }
            },
        );
        products
    }

    /// Coefficients that give every row the `target`'s prevalence, which must not be 0 or 1.
    pub(crate) fn intercept_only(&self, target: &Target) -> Vec<f64> {
        let total: f64 = target.weights.iter().sum();
        let intercept = log_odds((1.0 + dot(&target.signs, &target.weights) / total) / 2.0);
        let coefficient = |term: &Term<'_>| {
            if term.key == INTERCEPT {
                intercept
            } else {
                0.0
            }
        };
        self.list.iter().map(coefficient).collect()
    }

    /// Each term's product with a value for each row.
    pub(crate) fn dots(&self, values: &[f64]) -> Vec<f64> {
        let mut dots = vec![0.0; self.len()];
        vectorised(
            #[inline(always)]
            |simd| {
                for (dot, term) in dots.iter_mut().zip(&self.list) {
                    *dot = term.cells.dot(simd, values);
                }
            },
        );
        dots
    }

    /// Adds the terms times `coefficients` to each row's score.
    pub(crate) fn add_to(&self, scores: &mut [f64], coefficients: &[f64]) {
        vectorised(
            #[inline(always)]
            |simd| {
                for (term, &coefficient) in self.list.iter().zip(coefficients) {
                    term.cells.add_to(simd, scores, coefficient);
                }
            },
        );
    }
}
