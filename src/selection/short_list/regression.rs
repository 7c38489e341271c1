//! Ridge logistic regression on a few terms, by Newton's method.

use super::terms::Terms;
use crate::error::{Error, Result};
use crate::link::Convergence;
use crate::numeric::dense::Cholesky;
use crate::numeric::line_search::backtrack;
use crate::numeric::logistic::Loss;
use crate::numeric::simd::{dot, vectorised};
use crate::observe::Observer;

const MOST_ITERATIONS: usize = 100;
/// Added to the Hessian's diagonal, in proportion, so that collinear kept features can be solved for.
const JITTER: f64 = 1e-11;

/// What a regression predicts.
pub(super) struct Target {
    /// ±1 in each row.
    pub(super) signs: Vec<f64>,
    pub(super) weights: Vec<f64>,
}

/// The rows at one set of coefficients.
pub(super) struct Rows {
    pub(super) log_odds: Vec<f64>,
    /// `w·(p − y)`.
    pub(super) slopes: Vec<f64>,
    /// `w·p·(1 − p)`.
    pub(super) curvatures: Vec<f64>,
    /// The summed loss with the penalty.
    objective: f64,
}

impl Rows {
    fn at(terms: &Terms<'_>, target: &Target, coefficients: &[f64]) -> Self {
        let log_odds = terms.scores(coefficients);
        let nrows = log_odds.len();
        let [mut losses, mut slopes, mut curvatures] = [(); 3].map(|()| vec![0.0; nrows]);
        vectorised(
            #[inline(always)]
            |_| {
                let (signs, weights) = (&target.signs[..nrows], &target.weights[..nrows]);
                let (losses, log_odds) = (&mut losses[..nrows], &log_odds[..nrows]);
                let (slopes, curvatures) = (&mut slopes[..nrows], &mut curvatures[..nrows]);
                for row in 0..nrows {
                    let loss = Loss::at(signs[row] * log_odds[row]);
                    losses[row] = loss.value;
                    slopes[row] = weights[row] * signs[row] * loss.slope;
                    curvatures[row] = weights[row] * loss.curvature;
                }
            },
        );
        let penalties = terms.list.iter().zip(coefficients);
        let penalty: f64 = penalties
            .map(|(term, value)| term.ridge * value * value)
            .sum();
        Self {
            objective: dot(&losses, &target.weights) + penalty / 2.0,
            log_odds,
            slopes,
            curvatures,
        }
    }
}

pub(super) struct Regression<'a> {
    pub(super) terms: Terms<'a>,
    pub(super) target: Target,
    pub(super) coefficients: Vec<f64>,
    pub(super) rows: Rows,
    /// With the penalty.
    pub(super) hessian: Cholesky,
    pub(super) convergence: Convergence,
}

impl<'a> Regression<'a> {
    /// Goes on from `coefficients` until a step would gain under `tolerance` of the objective.
    pub(super) fn fit(
        terms: Terms<'a>,
        target: Target,
        mut coefficients: Vec<f64>,
        tolerance: f64,
        observer: &Observer<'_>,
    ) -> Result<Self> {
        /// Near the optimum the gain is lost in this share of the objective.
        const ROUNDING: f64 = 1e-13;
        let (mut rows, mut iterations) = (Rows::at(&terms, &target, &coefficients), 0);
        loop {
            observer.poll()?;
            let mut matrix = terms.products(&terms.list, &rows.curvatures);
            for (cell, term) in matrix.iter_mut().step_by(terms.len() + 1).zip(&terms.list) {
                *cell += JITTER * *cell + term.ridge;
            }
            let hessian = Cholesky::new(matrix, terms.len()).filter(|_| rows.objective.is_finite());
            let hessian = hessian.ok_or_else(broke_down)?;
            let mut gradient = vec![0.0; terms.len()];
            vectorised(
                #[inline(always)]
                |simd| {
                    for (at, term) in terms.list.iter().enumerate() {
                        gradient[at] =
                            term.cells.dot(simd, &rows.slopes) + term.ridge * coefficients[at];
                    }
                },
            );
            let mut step = gradient.clone();
            hessian.solve(&mut step);
            let promised = dot(&gradient, &step);
            let residual = promised / (1.0 + rows.objective);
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
                let trial = Rows::at(&terms, &target, &moved);
                let gain = rows.objective * (1.0 + ROUNDING) - trial.objective;
                (gain >= 0.1 * length * promised, moved, trial)
            };
            (_, (_, coefficients, rows)) = backtrack(1.0, 1e-15, attempt, |tried| tried.0);
            iterations += 1;
        }
    }
}

pub(super) fn broke_down() -> Error {
    Error::numerical("a regression broke down; bring the row weights nearer to 1")
}
