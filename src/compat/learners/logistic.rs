//! The adapter for linfa-logistic.

use linfa::Dataset;
use linfa::traits::Fit;
use linfa_logistic::LogisticRegression;
use ndarray::{Array1, Array2, ArrayView1};

use super::dense_copy;
use crate::data::checks;
use crate::error::{Error, Result, require_at_least, require_not_negative, require_positive};
use crate::learner::contract::{BinaryLearner, BinaryTask, Capabilities};
use crate::model::link::{Convergence, LinearModel};
use crate::numeric::logistic::sigmoid;

/// linfa-logistic as a link's learner. It minimises Σ log loss + ½·alpha·‖w‖².
///
/// The link's scores are always the log-odds that the label is present, whichever class
/// linfa-logistic takes as positive. That crate does not say whether it converged, so the adapter
/// measures the gradient itself, and the model carries a warning if it is too long. The recorded
/// iterations are the limit, as the true count is unknown.
///
/// Each link makes a dense copy of its inputs, and refuses sparse data if that would pass 1 GiB.
/// Row weights are refused. [`Logistic`](crate::Logistic) has neither limit, and converges on
/// unscaled features.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`alpha`](Self::alpha) | 1 | 0 or more |
/// | [`tolerance`](Self::tolerance) | 1e-6 | above 0 |
/// | [`max_iterations`](Self::max_iterations) | 1000 | 1 or more |
///
/// ```
/// use linfa_multilabel::{compat::LinfaLogistic, ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = ClassifierChain::params(LinfaLogistic::new().alpha(0.1)).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// assert!(model.warnings().is_empty());
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct LinfaLogistic {
    alpha: f64,
    tolerance: f64,
    max_iterations: usize,
}

impl Default for LinfaLogistic {
    fn default() -> Self {
        Self {
            alpha: 1.0,
            tolerance: 1e-6,
            max_iterations: 1000,
        }
    }
}

impl LinfaLogistic {
    /// The adapter with its default parameters.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the penalty, which is scikit-learn's 1/C.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.alpha = alpha;
        self
    }

    /// Sets the length of the objective's gradient, per row, that counts as converged.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// Sets the most L-BFGS iterations.
    pub fn max_iterations(mut self, iterations: usize) -> Self {
        self.max_iterations = iterations;
        self
    }

    fn gradient_norm(&self, x: &Array2<f64>, y: &[bool], w: &Array1<f64>, intercept: f64) -> f64 {
        let errors = (x.dot(w) + intercept).mapv(sigmoid) - ArrayView1::from(y).mapv(f64::from);
        let gradient = errors.dot(x) + w * self.alpha;
        gradient.dot(&gradient).sqrt().hypot(errors.sum())
    }
}

impl BinaryLearner for LinfaLogistic {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        let (x, y) = (dense_copy(task, false)?, task.targets());
        // linfa-logistic's line search has no iteration limit, so it must not meet an overflow.
        if !x
            .fold(0.0, |sum, value| sum + value * value)
            .powi(2)
            .is_finite()
        {
            return Err(Error::numerical(
                "the features are too large for linfa-logistic; scale them",
            ));
        }
        let nrows = y.len() as f64;
        let data = Dataset::new(x, Array1::from(y.to_vec()));
        let fitted = LogisticRegression::new()
            .alpha(self.alpha)
            .gradient_tolerance(self.tolerance * nrows)
            .max_iterations(self.max_iterations as u64)
            .fit(&data)
            .map_err(Error::custom)?;
        let sign = if fitted.labels().pos.class { 1.0 } else { -1.0 };
        let (weights, intercept) = (fitted.params() * sign, fitted.intercept() * sign);
        let residual = self.gradient_norm(data.records(), y, &weights, intercept) / nrows;
        let end = Convergence::new(residual <= self.tolerance, self.max_iterations, residual);
        Ok(LinearModel::logistic(weights, intercept).with_convergence(end))
    }

    fn validate(&self) -> Result<()> {
        require_not_negative("alpha", self.alpha)?;
        require_positive("tolerance", self.tolerance)?;
        require_at_least("max_iterations", self.max_iterations, 1)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .settings(self)
            .probabilities(true)
            .data_check(checks::extreme_values)
    }
}
