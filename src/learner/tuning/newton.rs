//! Newton's method with backtracking, for smooth objectives in a few coefficients.

use crate::error::{Error, Result};
use crate::model::Convergence;
use crate::numeric::{Cholesky, add_scaled, backtrack, dot};

/// A loss with its penalty.
pub(crate) trait Objective {
    /// The value at `coefficients`, which is not finite where it cannot be computed.
    fn evaluate(&mut self, coefficients: &[f64]) -> f64;

    /// The gradient and the Hessian at `coefficients`, which were the last to be evaluated.
    fn derivatives(&self, coefficients: &[f64]) -> Result<(Vec<f64>, Cholesky)>;
}

/// The search ends once the squared Newton decrement is at most this.
#[derive(Clone, Copy)]
pub(crate) enum Tolerance {
    /// In squared standard errors.
    Absolute(f64),
    /// As a share of the objective.
    Relative(f64),
}

pub(crate) struct Minimum {
    pub(crate) coefficients: Vec<f64>,
    pub(crate) hessian: Cholesky,
    pub(crate) convergence: Convergence,
}

/// Starts from `coefficients`, and leaves `objective` evaluated at the minimum.
pub(crate) fn minimise(
    objective: &mut dyn Objective,
    mut coefficients: Vec<f64>,
    tolerance: Tolerance,
    most_iterations: usize,
) -> Result<Minimum> {
    /// Armijo's condition: a step must gain this share of what the gradient promises.
    const SUFFICIENT: f64 = 0.1;
    /// Near the minimum, the gain is lost in this share of the objective.
    const ROUNDING: f64 = 1e-13;
    let mut value = objective.evaluate(&coefficients);
    let mut iterations = 0;
    while value.is_finite() {
        let (gradient, hessian) = objective.derivatives(&coefficients)?;
        let mut step = gradient.clone();
        hessian.solve(&mut step);
        let decrement = dot(&gradient, &step);
        let (residual, most) = match tolerance {
            Tolerance::Absolute(most) => (decrement, most),
            Tolerance::Relative(most) => (decrement / (1.0 + value), most),
        };
        if residual <= most || iterations == most_iterations {
            return Ok(Minimum {
                convergence: Convergence::new(residual <= most, iterations, residual),
                coefficients,
                hessian,
            });
        }
        let ceiling = value + ROUNDING * (1.0 + value.abs());
        let start = coefficients.clone();
        let suffices = |length: f64| {
            coefficients.copy_from_slice(&start);
            add_scaled(&mut coefficients, -length, &step);
            value = objective.evaluate(&coefficients);
            value.is_finite() && ceiling - value >= SUFFICIENT * length * decrement
        };
        backtrack(1.0, 1e-15, suffices, |&it| it);
        iterations += 1;
    }
    Err(broke_down())
}

/// The Cholesky factor of a Hessian with `size` rows.
pub(crate) fn factorise(hessian: Vec<f64>, size: usize) -> Result<Cholesky> {
    Cholesky::new(hessian, size).ok_or_else(broke_down)
}

fn broke_down() -> Error {
    Error::numerical("a regression broke down; bring the row weights nearer to 1")
}
