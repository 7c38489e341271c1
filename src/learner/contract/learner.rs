//! The trait of what fits a link.

use super::{BinaryTask, Capabilities};
use crate::error::Result;
use crate::model::link::BinaryModel;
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
