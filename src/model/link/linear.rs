//! The fitted form of every linear learner.

use std::sync::Arc;

use ndarray::{Array1, ArrayView1};

use super::weights::{Line, Weights};
use super::{BinaryModel, Convergence, Inputs};
use crate::error::{Error, Result, require_count, require_index};

/// A link that scores its inputs `z` as `w·z + b`. Weights that are mostly zero are stored sparse.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearModel {
    weights: Weights,
    intercept: f64,
    pub(crate) logistic: bool,
    pub(crate) convergence: Option<Convergence>,
    pub(crate) penalty: Option<(f64, f64)>,
}

impl LinearModel {
    /// A model with one weight per input. Its scores are margins, not log-odds.
    pub fn new(weights: impl IntoIterator<Item = f64>, intercept: f64) -> Self {
        Self {
            weights: Weights::from_dense(weights.into_iter().collect()),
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

    /// Replaces the weights by `ninputs` zeros, but for each `(input, weight)` of `entries`.
    ///
    /// ```
    /// use linfa_multilabel::LinearModel;
    ///
    /// let model = LinearModel::logistic([], -1.0).with_sparse_weights(1 << 30, [(7, 0.5)])?;
    /// assert!(model.nonzero_weights().eq([(7, 0.5)]));
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless the inputs ascend, without repeats, below `ninputs`.
    pub fn with_sparse_weights(
        mut self,
        ninputs: usize,
        entries: impl IntoIterator<Item = (usize, f64)>,
    ) -> Result<Self> {
        const INPUT: &str = "a weight's input";
        let entries: Vec<_> = entries.into_iter().collect();
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 >= pair[1].0) {
            let expected = format!("above {}, the one before it", pair[0].0);
            return Err(Error::invalid_parameter(INPUT, pair[1].0, expected));
        }
        if let Some(&(last, _)) = entries.last() {
            require_index(INPUT, last, ninputs)?;
        }
        self.weights = Weights::from_entries(ninputs, entries);
        Ok(self)
    }

    /// Gives these log-odds to every row.
    pub(crate) fn constant(ninputs: usize, log_odds: f64) -> Self {
        Self {
            weights: Weights::from_entries(ninputs, Vec::new()),
            ..Self::logistic([], log_odds)
        }
    }

    /// Moves each weight to the input that `place` gives, among `ninputs`, keeping their order.
    pub(crate) fn move_inputs(&mut self, ninputs: usize, place: impl Fn(usize) -> Option<usize>) {
        let moved = |(input, weight)| Some((place(input)?, weight));
        let entries = self.stored_weights().filter_map(moved).collect();
        self.weights = Weights::from_entries(ninputs, entries);
    }

    /// The logistic model whose log-odds are `slope` times these scores, plus `intercept`.
    pub(crate) fn calibrated(&self, slope: f64, intercept: f64) -> Self {
        let scaled = self
            .stored_weights()
            .map(|(input, weight)| (input, slope * weight));
        Self {
            weights: Weights::from_entries(self.ninputs(), scaled.collect()),
            convergence: self.convergence,
            ..Self::logistic([], slope * self.intercept + intercept)
        }
    }

    /// The same model with other weights.
    pub(crate) fn with_weights(&self, weights: Vec<f64>) -> Self {
        let weights = Weights::from_dense(weights.into_iter().collect());
        Self { weights, ..*self }
    }

    /// The same model, reading its features' weights from a lane of `lines`, which must hold them.
    /// `None` if they are sparse.
    pub(crate) fn packed(&self, lines: &Arc<[Line]>, lane: usize) -> Option<Self> {
        let weights = self.weights.packed(lines, lane)?;
        Some(Self { weights, ..*self })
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
    ///
    /// The first call may build a dense copy, which the model then keeps.
    /// [`Self::nonzero_weights`] needs none.
    pub fn weights(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(self.weights.dense())
    }

    /// Each `(input, weight)` whose weight is not zero, by ascending input.
    pub fn nonzero_weights(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.stored_weights().filter(|entry| entry.1 != 0.0)
    }

    /// As [`Self::nonzero_weights`], and those that are −0.
    pub(crate) fn stored_weights(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.weights.entries()
    }

    pub(crate) fn weight(&self, input: usize) -> f64 {
        self.weights.get(input)
    }

    pub(crate) fn ninputs(&self) -> usize {
        self.weights.len()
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

    /// `x` must have [`Self::ninputs`] columns.
    pub(super) fn score(&self, x: &Inputs<'_>, row: usize) -> f64 {
        let add = |score: f64, (input, value): (usize, f64)| score + value * self.weight(input);
        x.row(row).fold(self.intercept, add)
    }
}

impl BinaryModel for LinearModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        require_count("inputs", self.ninputs(), x.ncols())?;
        Ok((0..x.nrows()).map(|row| self.score(x, row)).collect())
    }

    fn gives_probabilities(&self) -> bool {
        self.logistic
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        Some(self.nonzero_weights().map(|(input, _)| input).collect())
    }

    fn weight_norm(&self) -> Option<f64> {
        let add_square = |sum: f64, (_, weight): (usize, f64)| sum + weight * weight;
        Some(self.nonzero_weights().fold(0.0, add_square).sqrt())
    }

    fn convergence(&self) -> Option<Convergence> {
        self.convergence
    }

    fn as_linear(&self) -> Option<&LinearModel> {
        Some(self)
    }
}
