//! The multi-label estimators.

mod advice;
mod chain;
mod ensemble;
mod relevance;

pub(crate) use advice::{concerns_inference, forced_labels_warning};
pub use chain::{ChainParams, ClassifierChain};
pub use ensemble::{EnsembleChain, EnsembleParams};
pub use relevance::{BinaryRelevance, RelevanceParams};

use crate::chain::inference::Inference;
use crate::error::Result;
use crate::fit::SharedLearner;

/// Checks both. A learner that declares nothing shows only after the fit what its links give.
fn validate_inference(learner: &SharedLearner, inference: Inference) -> Result<()> {
    learner.validate()?;
    inference.validate()?;
    match learner.capabilities.probabilities {
        Some(false) => inference.require_greedy(),
        Some(true) | None => Ok(()),
    }
}
