//! The classifier chain, and binary relevance, which is a chain without parents.

use std::sync::Arc;

use super::{inference_warning, require_like_links};
use crate::data::TrainingSet;
use crate::error::Result;
use crate::fit::order::FixedOrder;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter, SharedLearner};
use crate::learner::contract::{BinaryLearner, WantedLink};
use crate::model::{
    BinaryRelevance, ChainKind, ClassifierChain, Inference, Portion, impl_estimator,
};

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
}

impl ChainParams {
    setters! {
        /// Replaces the learner.
        pub fn learner(learner: impl BinaryLearner) => learner = SharedLearner::new(learner);

        /// Sets how the label order is chosen.
        pub fn order(orderer: impl ChainOrderer) => orderer = Arc::new(orderer);

        /// Sets the rule by which the fitted chain predicts.
        pub fn inference(inference: Inference) => inference;
    }

    fn train_prepared(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<ClassifierChain> {
        let base = portion.base_chain(ChainKind::Chain)?;
        let inference = base.map_or(self.inference, |base| base.inference);
        let base = base.map(|base| &base.sequence);
        require_like_links(base, &self.learner)?;
        let data = &super::link_data(data, &self.learner)?;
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

    fn check(&self) -> Result<()> {
        super::validate_inference(&self.learner, self.inference)?;
        self.orderer.validate()
    }
}

impl_estimator!(ChainParams => ClassifierChain, by links);

impl_debug!(ChainParams { learner, inference });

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
}

impl RelevanceParams {
    /// Replaces the learner.
    pub fn learner(mut self, learner: impl BinaryLearner) -> Self {
        self.learner = SharedLearner::new(learner);
        self
    }

    fn train_prepared(
        &self,
        data: &TrainingSet<'_>,
        portion: Portion<'_>,
    ) -> Result<BinaryRelevance> {
        let base = portion.base_chain(ChainKind::Relevance)?;
        let base = base.map(|base| &base.sequence);
        require_like_links(base, &self.learner)?;
        let data = &super::link_data(data, &self.learner)?;
        let fitter = LinkFitter::bind_without_parents(&self.learner, data)?;
        fitter.leave_fingerprint(portion);
        let wanted = Vec::from_iter((0..data.nlabels()).map(|label| WantedLink::new(label, &[])));
        let links = fitter.fit_portion(&wanted, portion, base)?;
        ClassifierChain::from_links(data.schema(), links).map(BinaryRelevance)
    }

    fn check(&self) -> Result<()> {
        self.learner.validate()
    }
}

impl_estimator!(RelevanceParams => BinaryRelevance, by links);
