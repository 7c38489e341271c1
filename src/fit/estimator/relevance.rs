//! Binary relevance: one independent classifier per label.

use super::require_like_links;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::fit::{LinkFitter, SharedLearner};
use crate::learner::contract::{BinaryLearner, WantedLink};
use crate::model::{BinaryRelevance, ChainKind, ClassifierChain, Portion, impl_estimator};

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
