//! Ordering by one learner and fitting with another.

use std::fmt;
use std::sync::Arc;

use crate::error::Result;
use crate::fit::{ChainOrderer, ChainPlan, LinkFitter, SharedLearner};
use crate::learner::contract::BinaryLearner;

/// Runs an orderer with a learner of its own. The chain then fits that order with the chain's learner.
///
/// Use it to order by SVM margins, which is fast, when the links are trees or logistic models. The
/// parents of a plan [`from_parents`](ChainPlan::from_parents) are kept too.
///
/// ```
/// use linfa_multilabel::*;
///
/// let params = presets::ccnet().order(OrderWith::new(DpOrder::new(), LinearSvm::new()));
/// ```
#[derive(Clone)]
pub struct OrderWith {
    orderer: Arc<dyn ChainOrderer>,
    learner: SharedLearner,
}

impl OrderWith {
    /// `orderer` will search with links fitted by `learner`.
    pub fn new(orderer: impl ChainOrderer, learner: impl BinaryLearner) -> Self {
        Self {
            orderer: Arc::new(orderer),
            learner: SharedLearner::new(learner),
        }
    }
}

impl ChainOrderer for OrderWith {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let plan = self
            .orderer
            .plan(&LinkFitter::bind(&self.learner, fitter.data())?)?;
        Ok(plan.without_fitted_links())
    }

    fn validate(&self) -> Result<()> {
        self.learner.validate()?;
        self.orderer.validate()
    }
}

impl fmt::Debug for OrderWith {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OrderWith")
            .field("learner", &self.learner)
            .finish_non_exhaustive()
    }
}
