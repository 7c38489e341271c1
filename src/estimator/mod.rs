//! The multi-label estimators.

mod chain;
mod ensemble;
mod relevance;

pub use chain::{ChainParams, ClassifierChain};
pub use ensemble::{EnsembleChain, EnsembleParams};
pub use relevance::{BinaryRelevance, RelevanceParams};

use crate::chain::inference::Inference;
use crate::error::Result;
use crate::fit::SharedLearner;
use crate::learner::LinearSvm;

/// Checks both. An SVM is refused before the fit; other learners show what they give only after it.
fn validate_inference(learner: &SharedLearner, inference: Inference) -> Result<()> {
    learner.validate()?;
    inference.validate()?;
    match learner.downcast_ref::<LinearSvm>() {
        Some(_) => inference.require_greedy(),
        None => Ok(()),
    }
}
