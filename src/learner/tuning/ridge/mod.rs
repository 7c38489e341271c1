//! Ridge logistic regression on a few terms, by Newton's method.

mod terms;

use crate::error::{Error, Result};
use crate::model::link::Convergence;
use crate::numeric::dense::Cholesky;
use crate::numeric::line_search::backtrack;
use crate::numeric::rows::{Rows, Target};
use crate::numeric::simd::dot;
use crate::observe::Observer;

pub(crate) use terms::{INTERCEPT, Regressors, Term};

const MOST_ITERATIONS: usize = 100;
/// Added to the Hessian's diagonal, in proportion, so that collinear kept features can be solved for.
const JITTER: f64 = 1e-11;

/// The rows at `coefficients`, and their summed loss with the penalty.
fn evaluate(terms: &Regressors<'_>, target: &Target, coefficients: &[f64]) -> (Rows, f64) {
    let mut rows = Rows::new(target.signs.len(), 0.0);
    terms.add_to(&mut rows.log_odds, coefficients);
    rows.evaluate(target);
    let penalties = terms.list.iter().zip(coefficients);
    let penalty: f64 = penalties
        .map(|(term, value)| term.ridge * value * value)
        .sum();
    let objective = rows.loss + penalty / 2.0;
    (rows, objective)
}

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
    /// Goes on from `coefficients` until a step would gain under `tolerance` of the objective.
    pub(crate) fn fit(
        terms: &'a Regressors<'a>,
        target: Target,
        mut coefficients: Vec<f64>,
        tolerance: f64,
        observer: &Observer<'_>,
    ) -> Result<Self> {
        /// Near the optimum the gain is lost in this share of the objective.
        const ROUNDING: f64 = 1e-13;
        let (mut rows, mut objective) = evaluate(terms, &target, &coefficients);
        let mut iterations = 0;
        loop {
            observer.poll()?;
            let mut matrix = terms.products(&terms.list, &rows.curvatures);
            add_ridges(&mut matrix, &terms.list);
            let hessian = Cholesky::new(matrix, terms.len()).filter(|_| objective.is_finite());
            let hessian = hessian.ok_or_else(broke_down)?;
            let mut gradient = terms.dots(&rows.slopes);
            for (at, term) in terms.list.iter().enumerate() {
                gradient[at] += term.ridge * coefficients[at];
            }
            let mut step = gradient.clone();
            hessian.solve(&mut step);
            let promised = dot(&gradient, &step);
            let residual = promised / (1.0 + objective);
            if residual <= tolerance || iterations == MOST_ITERATIONS {
                return Ok(Self {
                    convergence: Convergence::new(residual <= tolerance, iterations, residual),
                    terms,
                    target,
                    coefficients,
                    rows,
                    hessian,
                });
            }
            let attempt = |length: f64| {
                let moved = coefficients.iter().zip(&step);
                let moved: Vec<f64> = moved.map(|(value, step)| value - length * step).collect();
                let trial = evaluate(terms, &target, &moved);
                let gain = objective * (1.0 + ROUNDING) - trial.1;
                (gain >= 0.1 * length * promised, moved, trial)
            };
            (_, (_, coefficients, (rows, objective))) =
                backtrack(1.0, 1e-15, attempt, |tried| tried.0);
            iterations += 1;
        }
    }

    /// Removes from a column what the terms explain of it, with each row weighted by its curvature.
    pub(crate) fn residualise(&self, column: &mut [f64]) {
        let weighted = column.iter().zip(&self.rows.curvatures);
        let weighted = Vec::from_iter(weighted.map(|(value, curvature)| -value * curvature));
        let mut coefficients = self.terms.dots(&weighted);
        self.hessian.solve(&mut coefficients);
        self.terms.add_to(column, &coefficients);
    }
}

/// Turns the loss's Hessian in `terms` into the objective's.
pub(crate) fn add_ridges(hessian: &mut [f64], terms: &[Term<'_>]) {
    for (cell, term) in hessian.iter_mut().step_by(terms.len() + 1).zip(terms) {
        *cell += JITTER * *cell + term.ridge;
    }
}

pub(crate) fn broke_down() -> Error {
    Error::numerical("a regression broke down; bring the row weights nearer to 1")
}
