//! How a solver ended.

/// How an iterative solver ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// Whether it met its tolerance. If not, the fitted model carries a warning.
    pub converged: bool,
    /// The iterations spent.
    pub iterations: usize,
    /// The learner's measure of the distance left to the optimum.
    pub residual: f64,
}

impl Convergence {
    /// Records how a solver ended.
    pub fn new(converged: bool, iterations: usize, residual: f64) -> Self {
        Self {
            converged,
            iterations,
            residual,
        }
    }
}
