//! The fitted form of every linear learner.

use ndarray::{Array1, ArrayView1};

use super::{BinaryModel, Convergence, Inputs};
use crate::error::{Result, require_count};

/// A link that scores its inputs `z` as `w·z + b`.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearModel {
    weights: Vec<f64>,
    intercept: f64,
    logistic: bool,
    convergence: Option<Convergence>,
    penalty: Option<(f64, f64)>,
}

impl LinearModel {
    /// A model with one weight per input. Its scores are margins, not log-odds.
    pub fn new(weights: impl IntoIterator<Item = f64>, intercept: f64) -> Self {
        Self {
            weights: weights.into_iter().collect(),
            intercept,
            logistic: false,
            convergence: None,
            penalty: None,
        }
    }

    /// A model whose scores are log-odds, so that it gives probabilities.
    pub fn logistic(weights: impl IntoIterator<Item = f64>, intercept: f64) -> Self {
        Self {
            logistic: true,
            ..Self::new(weights, intercept)
        }
    }

    /// Records how the solver ended.
    #[must_use]
    pub fn with_convergence(mut self, convergence: Convergence) -> Self {
        self.convergence = Some(convergence);
        self
    }

    pub(crate) fn with_penalty(mut self, l1: f64, l2: f64) -> Self {
        self.penalty = Some((l1, l2));
        self
    }

    /// The weights of the features, then of the parents, on the inputs' own scale.
    pub fn weights(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.weights)
    }

    /// The intercept.
    pub fn intercept(&self) -> f64 {
        self.intercept
    }

    /// The `(λ₁, λ₂)` that a built-in logistic learner used or chose, in the objective
    /// `mean log loss + λ₁‖θ‖₁ + λ₂‖θ‖₂²`.
    pub fn penalty(&self) -> Option<(f64, f64)> {
        self.penalty
    }
}

impl BinaryModel for LinearModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        require_count("inputs", self.weights.len(), x.ncols())?;
        let add = |score: f64, (input, value): (usize, f64)| score + value * self.weights[input];
        Ok((0..x.nrows())
            .map(|row| x.row(row).fold(self.intercept, add))
            .collect())
    }

    fn gives_probabilities(&self) -> bool {
        self.logistic
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        Some(
            (0..self.weights.len())
                .filter(|&input| self.weights[input] != 0.0)
                .collect(),
        )
    }

    fn weight_norm(&self) -> Option<f64> {
        Some(
            self.weights
                .iter()
                .map(|weight| weight * weight)
                .sum::<f64>()
                .sqrt(),
        )
    }

    fn convergence(&self) -> Option<Convergence> {
        self.convergence
    }

    fn as_linear(&self) -> Option<&LinearModel> {
        Some(self)
    }
}

/// The probability that has these log-odds.
#[inline]
pub(crate) fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}
