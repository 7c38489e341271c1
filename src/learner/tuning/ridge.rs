//! Ridge logistic regression on a few columns, which keeps its Hessian.

use super::newton::{Objective, Tolerance, factorise, minimise};
use crate::data::ColumnValues;
use crate::error::Result;
use crate::model::Convergence;
use crate::numeric::{
    Cholesky, EntryLists, Rows, Target, View, add_product, dot, log_odds, sort_by_value, vectorised,
};
use crate::observe::Observer;

pub(crate) struct Regression<'a> {
    pub(crate) terms: &'a Regressors<'a>,
    pub(crate) target: Target,
    pub(crate) coefficients: Vec<f64>,
    pub(crate) rows: Rows,
    /// With the penalty.
    pub(crate) hessian: Cholesky,
    pub(crate) convergence: Convergence,
}

impl<'a> Regression<'a> {
    /// Goes on from `start` until a step would gain under `tolerance` of the objective.
    pub(crate) fn fit(
        terms: &'a Regressors<'a>,
        target: Target,
        start: Vec<f64>,
        tolerance: f64,
        observer: &Observer<'_>,
    ) -> Result<Self> {
        let mut rows = Rows::new(target.signs.len(), 0.0);
        let mut objective = PenalisedLoss {
            terms,
            target: &target,
            rows: &mut rows,
            poll: &|| observer.poll(),
        };
        let minimum = minimise(&mut objective, start, Tolerance::Relative(tolerance), 100)?;
        Ok(Self {
            terms,
            target,
            rows,
            coefficients: minimum.coefficients,
            hessian: minimum.hessian,
            convergence: minimum.convergence,
        })
    }

    /// A column less what the terms explain of it, with each row weighted by its curvature.
    pub(crate) fn residuals(&self, column: &[f64]) -> Vec<f64> {
        let weighted = column.iter().zip(&self.rows.curvatures);
        let weighted = Vec::from_iter(weighted.map(|(value, curvature)| -value * curvature));
        let mut coefficients = self.terms.dots(&weighted);
        self.hessian.solve(&mut coefficients);
        let mut residuals = column.to_vec();
        self.terms.add_to(&mut residuals, &coefficients);
        residuals
    }
}

/// The summed logistic loss, plus the terms' ridge penalties.
struct PenalisedLoss<'a> {
    terms: &'a Regressors<'a>,
    target: &'a Target,
    rows: &'a mut Rows,
    poll: &'a dyn Fn() -> Result<()>,
}

impl Objective for PenalisedLoss<'_> {
    fn evaluate(&mut self, coefficients: &[f64]) -> f64 {
        self.rows.log_odds.fill(0.0);
        self.terms.add_to(&mut self.rows.log_odds, coefficients);
        self.rows.evaluate(self.target);
        let terms = self.terms.list.iter().zip(coefficients);
        self.rows.loss + terms.map(|(term, it)| term.ridge * it * it).sum::<f64>() / 2.0
    }

    fn derivatives(&self, coefficients: &[f64]) -> Result<(Vec<f64>, Cholesky)> {
        (self.poll)()?;
        let mut gradient = self.terms.dots(&self.rows.slopes);
        for (at, term) in self.terms.list.iter().enumerate() {
            gradient[at] += term.ridge * coefficients[at];
        }
        let hessian = self.terms.hessian(&self.rows.curvatures);
        Ok((gradient, factorise(hessian, coefficients.len())?))
    }
}

/// The key of a column of ones.
pub(crate) const INTERCEPT: usize = usize::MAX;

/// A column with the ridge `r` of its penalty `r·β²/2`.
#[derive(Clone, Copy)]
pub(crate) struct Term<'a> {
    /// Identifies the column in every regression that has it.
    pub(crate) key: usize,
    pub(crate) cells: &'a ColumnValues,
    pub(crate) ridge: f64,
}

pub(crate) fn put_dense_first(terms: &mut [Term<'_>]) {
    sort_by_value(terms, |term| f64::from(term.cells.dense().is_none()));
}

/// The columns of one regression, also held by row for quick products with other columns.
pub(crate) struct Regressors<'a> {
    /// The dense ones first.
    pub(crate) list: Vec<Term<'a>>,
    ndense: usize,
    dense_rows: Vec<f64>,
    /// Each row's `(place, value)` cells of the other terms.
    sparse_rows: EntryLists,
}

impl<'a> Regressors<'a> {
    pub(crate) fn new(mut list: Vec<Term<'a>>, nrows: usize) -> Self {
        put_dense_first(&mut list);
        let dense: Vec<&[f64]> = list.iter().filter_map(|term| term.cells.dense()).collect();
        let ndense = dense.len();
        let mut dense_rows = Vec::with_capacity(nrows * ndense);
        (0..nrows).for_each(|row| dense_rows.extend(dense.iter().map(|column| column[row])));
        let sparse_rows = EntryLists::new(nrows, |put| {
            for (place, term) in list.iter().enumerate().skip(ndense) {
                term.cells.for_each(|row, value| put(row, (place, value)));
            }
        });
        Self {
            list,
            ndense,
            dense_rows,
            sparse_rows,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// The penalised loss's Hessian, for rows with these `curvatures`.
    pub(crate) fn hessian(&self, curvatures: &[f64]) -> Vec<f64> {
        /// Added to the diagonal, in proportion, so that collinear kept features can be solved for.
        const JITTER: f64 = 1e-11;
        let mut hessian = self.products(&self.list, curvatures);
        for (cell, term) in hessian.iter_mut().step_by(self.len() + 1).zip(&self.list) {
            *cell += JITTER * *cell + term.ridge;
        }
        hessian
    }

    /// Each column's weighted products with the terms, column after column.
    pub(crate) fn products(&self, columns: &[Term<'_>], weights: &[f64]) -> Vec<f64> {
        /// Enough dense columns to repay a matrix product.
        const AT_ONCE: usize = 32;
        let (size, ndense, nrows) = (self.len(), self.ndense, weights.len());
        let mut products = vec![0.0; columns.len() * size];
        let (dense, sparse): (Vec<usize>, Vec<usize>) =
            (0..columns.len()).partition(|&at| columns[at].cells.dense().is_some());
        vectorised!(|simd| {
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
                        let cells = self.sparse_rows.get(row);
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
                let columns = View::rows(&weighted, batch.len(), nrows);
                add_product(&mut block, 1.0, columns, rows);
                for (place, &at) in batch.iter().enumerate() {
                    let line = &mut products[at * size..][..size];
                    line[..ndense].copy_from_slice(&block[place * ndense..][..ndense]);
                    for (sum, term) in line.iter_mut().zip(&self.list).skip(ndense) {
                        *sum = term.cells.dot(simd, &weighted[place * nrows..][..nrows]);
                    }
                }
            }
        });
        products
    }

    /// Coefficients that give every row the `target`'s prevalence, which must not be 0 or 1.
    pub(crate) fn intercept_only(&self, target: &Target) -> Vec<f64> {
        let total: f64 = target.weights.iter().sum();
        let intercept = log_odds((1.0 + dot(&target.signs, &target.weights) / total) / 2.0);
        let is_intercept = self.list.iter().map(|term| term.key == INTERCEPT);
        Vec::from_iter(is_intercept.map(|it| if it { intercept } else { 0.0 }))
    }

    /// Each term's product with a value for each row.
    pub(crate) fn dots(&self, values: &[f64]) -> Vec<f64> {
        let mut dots = vec![0.0; self.len()];
        vectorised!(|simd| {
            for (dot, term) in dots.iter_mut().zip(&self.list) {
                *dot = term.cells.dot(simd, values);
            }
        });
        dots
    }

    /// Adds the terms times `coefficients` to each row's score.
    pub(crate) fn add_to(&self, scores: &mut [f64], coefficients: &[f64]) {
        vectorised!(|simd| {
            for (term, &coefficient) in self.list.iter().zip(coefficients) {
                term.cells.add_to(simd, scores, coefficient);
            }
        });
    }
}
