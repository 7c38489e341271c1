//! The trait of what fits a link, and the capabilities that it declares.

use std::fmt;
use std::sync::Arc;

use super::BinaryTask;
use super::pruning::PrunerSource;
use crate::data::{FeatureControl, TrainingSet};
use crate::error::Result;
use crate::model::BinaryModel;
use crate::parallel;
use crate::warning::Warning;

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

    /// The settings of a built-in learner, for a refit.
    #[doc(hidden)]
    fn recipe(&self) -> Option<crate::data::Recipe> {
        None
    }
}

pub(crate) type LeastNorm = dyn Fn(&BinaryTask<'_>) -> Result<f64> + Send + Sync;

/// Finds what in the data a learner is sensitive to.
pub(crate) type DataCheck = fn(&TrainingSet<'_>) -> Vec<Warning>;

/// How a search can tell that a link will lose, without fitting it.
#[derive(Clone)]
pub(crate) enum Pruning {
    /// By a bound that is known before the fit.
    Bound(Arc<LeastNorm>),
    /// By a solver whose bounds tighten as it works.
    Solver(Arc<dyn PrunerSource>),
}

/// What a [`BinaryLearner`](crate::BinaryLearner) can do, besides fitting.
///
/// A learner that hands its tasks unchanged to another should give that one's capabilities. Those of
/// [`LinearSvm`](crate::LinearSvm) hold its solver's bounds, so the orderers search through such a
/// wrapper as fast, and call the wrapper only for the links of the chosen order.
///
/// | Capability | Default |
/// |---|---|
/// | [`probabilities`](Self::probabilities) | undeclared: the fitted links tell |
/// | [`missing_features`](Self::missing_features) | refused |
/// | [`least_norm`](Self::least_norm) | no bound: a search fits every candidate |
///
/// ```
/// use linfa_multilabel::*;
///
/// struct Wrapper(LinearSvm);
///
/// impl BinaryLearner for Wrapper {
///     type Model = LinearModel;
///
///     fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
///         self.0.fit_binary(task)
///     }
///
///     fn capabilities(&self) -> Capabilities {
///         self.0.capabilities()
///     }
/// }
///
/// // An SVM gives no probabilities, so this is refused before any fit.
/// let params = ClassifierChain::params(Wrapper(LinearSvm::new()));
/// assert!(params.inference(Inference::soft_vote()).validate().is_err());
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Capabilities {
    pub(crate) probabilities: Option<bool>,
    pub(crate) missing_features: bool,
    pub(crate) pruning: Option<Pruning>,
    /// Whether a link has a weight for nearly every feature that occurs.
    pub(crate) dense_weights: bool,
    /// Whether the estimator is to deal with the outliers first. A published method takes them as they are.
    pub(crate) fences_outliers: bool,
    /// Runs once in a fit, and its warnings go on the model.
    pub(crate) data_check: Option<DataCheck>,
    /// The user's constraints on the learner's feature selection.
    pub(crate) control: FeatureControl,
    /// Whether it selects features by a penalty, under that control.
    pub(crate) is_lasso: bool,
    /// The learner's parameters in words, by which the shares of a fit are matched.
    pub(crate) settings: String,
}

impl Capabilities {
    /// Declares nothing.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Declares whether the models give probabilities. If not, an inference that needs them is
        /// refused before the fit. If so, a model that gives none is an error.
        pub fn probabilities(gives: bool) => probabilities = Some(gives);

        /// Declares whether the learner trains on missing (NaN) features. To predict from them, its
        /// models must [take them](crate::BinaryModel::takes_missing_features) too.
        pub fn missing_features(takes: bool) => missing_features;

        pub(crate) fn data_check(check: DataCheck) => data_check = Some(check);

        pub(crate) fn pruners(source: impl PrunerSource + 'static) => pruning = Some(Pruning::Solver(Arc::new(source)));
    }

    /// Declares a cheap lower bound on the [`weight_norm`](crate::BinaryModel::weight_norm) that a
    /// task's model would have. The searching orderers then skip the links that cannot win.
    pub fn least_norm(
        mut self,
        bound: impl Fn(&BinaryTask<'_>) -> Result<f64> + Send + Sync + 'static,
    ) -> Self {
        self.pruning = Some(Pruning::Bound(Arc::new(bound)));
        self
    }

    pub(crate) fn lasso(mut self, control: FeatureControl) -> Self {
        (self.control, self.is_lasso) = (control, true);
        self
    }

    pub(crate) fn settings(mut self, learner: &impl fmt::Debug) -> Self {
        self.settings += &format!("{learner:?}");
        self
    }

    pub(crate) fn dense_weights(mut self) -> Self {
        self.dense_weights = true;
        self
    }

    pub(crate) fn fences_outliers(mut self) -> Self {
        self.fences_outliers = true;
        self
    }
}

impl_debug!(Capabilities { probabilities, missing_features, pruning.is_some() });
