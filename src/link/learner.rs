//! The traits of what fits a link, and of the result.

use std::any::Any;

use ndarray::Array1;

use super::{BinaryTask, Capabilities, Inputs, LinearModel};
use crate::error::Result;
use crate::parallel;

/// Fits the binary classifier of one link.
///
/// A learner sees a target with both values, and only finite inputs unless its [`Capabilities`]
/// admit missing ones. The [`BinaryTask`] lends it a seed, a cache that all links share, and a check
/// for cancellation.
///
/// ```
/// use linfa_multilabel::ndarray::{Array1, array};
/// use linfa_multilabel::*;
///
/// /// Scores a row by its likeness to the positive rows, less its likeness to the others.
/// struct Likeness;
///
/// impl BinaryLearner for Likeness {
///     type Model = LinearModel;
///
///     fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
///         let mut weights = Array1::zeros(task.inputs().ncols());
///         for (row, &positive) in task.targets().iter().enumerate() {
///             for (input, value) in task.inputs().row(row) {
///                 weights[input] += if positive { value } else { -value };
///             }
///         }
///         Ok(LinearModel::new(weights, 0.0))
///     }
/// }
///
/// let y = array![[true], [true], [false], [false]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = ClassifierChain::params(Likeness).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
pub trait BinaryLearner: Send + Sync + 'static {
    /// The fitted classifier.
    type Model: BinaryModel;

    /// Fits one link.
    ///
    /// # Errors
    /// Whatever stops the learner. The chain adds the label's name.
    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<Self::Model>;

    /// Fits a few links on the same training set, and gives a result for each, in order.
    ///
    /// The default runs [`Self::fit_binary`] on each in parallel. A learner that can share work
    /// between links overrides this and [`Self::batch_size`].
    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<Self::Model>> {
        parallel::map(tasks.len(), |at| self.fit_binary(&tasks[at]))
    }

    /// How many links [`Self::fit_batch`] is given at a time, at most. The default is 1.
    fn batch_size(&self) -> usize {
        1
    }

    /// Checks the parameters, before any work is done.
    ///
    /// # Errors
    /// If one is out of range.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the learner uses [`BinaryTask::weights`]. If not, which is the default, weighted
    /// data is refused.
    fn supports_weights(&self) -> bool {
        false
    }

    /// What else the learner can do. The default declares nothing.
    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
    }
}

/// The fitted classifier of one link.
pub trait BinaryModel: Any + Send + Sync {
    /// A score per row. Above 0 means that the label is present.
    ///
    /// # Errors
    /// If `x` has the wrong width.
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>>;

    /// Whether the scores are log-odds, so that the link gives probabilities. The default is no.
    ///
    /// A model that knows a probability `p` scores `ln(p / (1 - p))`, which may be infinite.
    fn gives_probabilities(&self) -> bool {
        false
    }

    /// Whether the model scores rows with missing (NaN) features. If not, which is the default,
    /// they are refused.
    fn takes_missing_features(&self) -> bool {
        false
    }

    /// The inputs that the scores depend on, ascending. `None`, the default, means all.
    fn used_inputs(&self) -> Option<Vec<usize>> {
        None
    }

    /// ‖w‖ over the features and parents, without the intercept, if the model has such a norm.
    /// The searching orderers need it.
    fn weight_norm(&self) -> Option<f64> {
        None
    }

    /// How the solver ended, if the model records it.
    fn convergence(&self) -> Option<Convergence> {
        None
    }

    /// The linear model that gives the same scores, if there is one. Chains of linear links
    /// predict much faster, and have coefficients.
    fn as_linear(&self) -> Option<&LinearModel> {
        None
    }
}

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
