//! The classifier chain.

use std::fmt;
use std::sync::Arc;

use ndarray::Array2;

use super::advice::{concerns_inference, inference_warning};
use super::require_like_links;
use crate::data::{AsFeatures, Schema, TrainingSet};
use crate::error::Result;
use crate::fit::order::FixedOrder;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter, SharedLearner};
use crate::learner::contract::BinaryLearner;
use crate::model::chain::LinkSequence;
use crate::model::inference::{Inference, LabelDistribution, Rule};
use crate::model::link::{Link, Margin};
use crate::model::{Estimator, MultiLabelModel, Portion, impl_fit, no_probabilities};
use crate::numeric::logistic::{log_odds, sigmoid};
use crate::warning::Warning;

/// A classifier chain: each label is predicted from the features and the labels before it.
///
/// Each link minimises its learner's objective on the true earlier labels, and predicts from the
/// predicted ones. CC, GCC, CC-Greedy, CC-DP and CCnet are choices of learner and orderer, which
/// [`presets`](crate::presets) names.
///
/// If the links give probabilities, the chain is a joint [`distribution`](Self::distribution) of
/// the labels, and an [`Inference`] can predict for the metric that you care about.
/// `probabilities` gives the marginals. `decision_function` gives the links' scores under greedy
/// inference, and the marginals' log-odds under the rules that search or sample.
///
/// | Parameter | Default |
/// |---|---|
/// | [`order`](ChainParams::order) | the data's label order |
/// | [`inference`](ChainParams::inference) | greedy |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = ClassifierChain::params(LinearSvm::new()).order(FixedOrder::new([1, 0])).fit(&data)?;
/// assert_eq!(model.order(), [1, 0]);
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CC")]
#[derive(Clone, Debug)]
pub struct ClassifierChain {
    pub(crate) sequence: LinkSequence,
    /// Passes `validate_for` on `sequence`.
    pub(crate) inference: Inference,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

/// The parameters of a [`ClassifierChain`].
#[derive(Clone)]
#[must_use]
pub struct ChainParams {
    pub(crate) learner: SharedLearner,
    orderer: Arc<dyn ChainOrderer>,
    inference: Inference,
}

impl ClassifierChain {
    /// Parameters that fit every link with `learner`.
    pub fn params(learner: impl BinaryLearner) -> ChainParams {
        ChainParams {
            learner: SharedLearner::new(learner),
            orderer: Arc::new(FixedOrder::default()),
            inference: Inference::greedy(),
        }
    }

    /// Joins links that a [`LinkFitter`] has fitted on data with this `schema`. The chain
    /// predicts greedily.
    ///
    /// # Errors
    /// Unless there is one link per label, each after its parents. If a link was fitted on features
    /// or labels of other names, or in another order.
    pub fn from_links(schema: &Schema, links: Vec<Link>) -> Result<Self> {
        let sequence = LinkSequence::new(schema.clone(), links)?;
        Ok(Self {
            data_warnings: sequence.data_warnings(),
            sequence,
            inference: Inference::greedy(),
        })
    }

    /// The same links, predicting by another rule.
    ///
    /// # Errors
    /// If a parameter is out of range, or the rule needs probabilities that the links do not give.
    pub fn with_inference(mut self, inference: Inference) -> Result<Self> {
        inference.validate_for(&self.sequence)?;
        if inference != self.inference {
            self.data_warnings.retain(|it| !concerns_inference(it));
        }
        self.inference = inference;
        Ok(self)
    }

    /// The rule by which the chain predicts.
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The joint distribution of the labels for each row of `x`: the probability of a label set,
    /// the likeliest sets, and prediction with some labels known.
    ///
    /// # Errors
    /// If the links give no probabilities. Otherwise as [`Schema::admit`].
    pub fn distribution<'a>(&'a self, x: &'a dyn AsFeatures) -> Result<LabelDistribution<'a>> {
        LabelDistribution::new(vec![&self.sequence], x, self.inference)
    }

    /// Each label's probability given the greedy predictions of the labels before it.
    ///
    /// This is what scikit-learn's chain calls `predict_proba`. It takes the earlier predictions
    /// for certain, so it differs from the marginals that
    /// [`probabilities`](MultiLabelModel::probabilities) gives, and is much cheaper.
    ///
    /// # Errors
    /// If the links give no probabilities. Otherwise as [`Schema::admit`].
    pub fn greedy_conditionals(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        if !self.sequence.gives_probabilities() {
            return Err(no_probabilities());
        }
        Ok(self.greedy_scores(x)?.mapv_into(sigmoid))
    }

    fn greedy_scores(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.sequence.greedy_scores(&self.schema().admit(x)?)
    }

    fn is_greedy(&self) -> bool {
        matches!(self.inference.rule, Rule::Greedy | Rule::SoftVote)
    }

    /// The labels, in the order in which they are predicted.
    pub fn order(&self) -> &[usize] {
        self.sequence.order()
    }

    /// The links, in chain order.
    pub fn links(&self) -> &[Link] {
        self.sequence.links()
    }

    /// Each link's ‖w‖⁴, in chain order, if the links have weight norms. [`Link::cost`] also
    /// gives the geometric cost.
    pub fn link_costs(&self) -> Option<Vec<f64>> {
        self.links()
            .iter()
            .map(|link| link.cost(Margin::Published))
            .collect()
    }

    /// The sum of the link costs: Liu & Tsang's Q′, which the searching orderers lower.
    pub fn margin_cost(&self) -> Option<f64> {
        Some(self.link_costs()?.iter().sum())
    }

    /// The weights, with a row per label and a column per feature, if the links are linear. The
    /// parents' weights and the intercepts are on the [`links`](Self::links).
    ///
    /// The table is dense. For millions of features, read each link's
    /// [`nonzero_weights`](crate::LinearModel::nonzero_weights).
    pub fn coefficients(&self) -> Option<Array2<f64>> {
        self.sequence.coefficients()
    }
}

impl ChainParams {
    /// Replaces the learner.
    pub fn learner(mut self, learner: impl BinaryLearner) -> Self {
        self.learner = SharedLearner::new(learner);
        self
    }

    /// Sets how the label order is chosen.
    pub fn order(mut self, orderer: impl ChainOrderer) -> Self {
        self.orderer = Arc::new(orderer);
        self
    }

    /// Sets the rule by which the fitted chain predicts.
    pub fn inference(mut self, inference: Inference) -> Self {
        self.inference = inference;
        self
    }
}

impl Estimator for ChainParams {
    type Model = ClassifierChain;

    fn train(&self, data: &TrainingSet<'_>) -> Result<ClassifierChain> {
        self.train_portion(data, Portion::WHOLE)
    }

    fn train_portion(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<ClassifierChain> {
        self.validate()?;
        let base = portion.base::<ClassifierChain>("a chain")?;
        let inference = base.map_or(self.inference, |base| base.inference);
        let base = base.map(|base| &base.sequence);
        require_like_links(base, &self.learner)?;
        let data = &super::prepared(data, &self.learner)?;
        let fitter = LinkFitter::bind(&self.learner, data)?;
        fitter.leave_fingerprint(portion);
        let plan = match base {
            Some(base) => ChainPlan::extending(base, &*self.orderer, &fitter)?,
            None => self.orderer.plan(&fitter)?,
        };
        let links = plan.into_links(&fitter, portion, base)?;
        let chain = ClassifierChain::from_links(data.schema(), links)?;
        let mut chain = chain.with_inference(inference)?;
        let advice = inference_warning(vec![&chain.sequence], inference, data, portion)?;
        chain.data_warnings.extend(advice);
        Ok(chain)
    }

    fn validate(&self) -> Result<()> {
        super::validate_inference(&self.learner, self.inference)?;
        self.orderer.validate()
    }
}

impl_fit!(ChainParams);

impl fmt::Debug for ChainParams {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ChainParams")
            .field("learner", &self.learner)
            .field("inference", &self.inference)
            .finish_non_exhaustive()
    }
}

impl MultiLabelModel for ClassifierChain {
    fn schema(&self) -> &Schema {
        self.sequence.schema()
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        if self.is_greedy() {
            return self.greedy_scores(x);
        }
        Ok(self.probabilities(x)?.mapv_into(log_odds))
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        if self.is_greedy() {
            return self.sequence.greedy_labels(&self.schema().admit(x)?);
        }
        self.distribution(x)?.predict()
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.distribution(x)?.marginals()
    }

    fn selected_features(&self) -> Vec<usize> {
        self.sequence.selected_features()
    }

    fn warnings(&self) -> Vec<Warning> {
        [self.data_warnings.clone(), self.sequence.link_warnings()].concat()
    }
}
