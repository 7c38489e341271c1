//! Binary relevance: one independent classifier per label.

use ndarray::Array2;

use super::require_like_links;
use crate::data::{AsFeatures, Schema, TrainingSet};
use crate::error::Result;
use crate::fit::{LinkFitter, SharedLearner, WantedLink};
use crate::learner::contract::BinaryLearner;
use crate::model::chain::LinkSequence;
use crate::model::link::Link;
use crate::model::{Estimator, MultiLabelModel, Portion, impl_fit, no_probabilities};
use crate::numeric::logistic::sigmoid;
use crate::warning::Warning;

/// Binary relevance, BR: each label is predicted from the features alone.
///
/// Each link minimises its learner's objective. There are no other parameters.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = BinaryRelevance::params(LinearSvm::new()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(
    alias = "BR",
    alias = "OneVsRestClassifier",
    alias = "MultiOutputClassifier"
)]
#[derive(Clone, Debug)]
pub struct BinaryRelevance {
    pub(crate) sequence: LinkSequence,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

/// The parameters of [`BinaryRelevance`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RelevanceParams {
    learner: SharedLearner,
}

impl BinaryRelevance {
    /// Parameters that fit every label with `learner`.
    pub fn params(learner: impl BinaryLearner) -> RelevanceParams {
        RelevanceParams {
            learner: SharedLearner::new(learner),
        }
    }

    /// The links, in label order.
    pub fn links(&self) -> &[Link] {
        self.sequence.links()
    }

    /// The weights, with a row per label and a column per feature, if the links are linear.
    ///
    /// The table is dense. For millions of features, read each link's
    /// [`nonzero_weights`](crate::LinearModel::nonzero_weights).
    pub fn coefficients(&self) -> Option<Array2<f64>> {
        self.sequence.coefficients()
    }
}

impl RelevanceParams {
    /// Replaces the learner.
    pub fn learner(mut self, learner: impl BinaryLearner) -> Self {
        self.learner = SharedLearner::new(learner);
        self
    }
}

impl Estimator for RelevanceParams {
    type Model = BinaryRelevance;

    fn train(&self, data: &TrainingSet<'_>) -> Result<BinaryRelevance> {
        self.train_portion(data, Portion::WHOLE)
    }

    fn train_portion(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<BinaryRelevance> {
        let base = portion.base::<BinaryRelevance>("binary relevance")?;
        let base = base.map(|base| &base.sequence);
        require_like_links(base, &self.learner)?;
        let data = &super::prepared(data, &self.learner)?;
        let fitter = LinkFitter::bind_without_parents(&self.learner, data)?;
        fitter.leave_fingerprint(portion);
        let wanted = Vec::from_iter((0..data.nlabels()).map(|label| WantedLink::new(label, &[])));
        let links = fitter.fit_portion(&wanted, portion, base)?;
        let sequence = LinkSequence::new(data.schema().clone(), links)?;
        Ok(BinaryRelevance {
            data_warnings: sequence.data_warnings(),
            sequence,
        })
    }

    fn validate(&self) -> Result<()> {
        self.learner.validate()
    }
}

impl_fit!(RelevanceParams);

impl MultiLabelModel for BinaryRelevance {
    fn schema(&self) -> &Schema {
        self.sequence.schema()
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.sequence.greedy_scores(&self.schema().admit(x)?)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        self.sequence.greedy_labels(&self.schema().admit(x)?)
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        if !self.sequence.gives_probabilities() {
            return Err(no_probabilities());
        }
        Ok(self.decision_function(x)?.mapv_into(sigmoid))
    }

    fn selected_features(&self) -> Vec<usize> {
        self.sequence.selected_features()
    }

    fn warnings(&self) -> Vec<Warning> {
        [self.data_warnings.clone(), self.sequence.link_warnings()].concat()
    }
}
