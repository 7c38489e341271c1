//! The multi-label estimators.

mod advice;
mod chain;
mod ensemble;
mod relevance;

use super::SharedLearner;
use crate::data::{Selector, TrainingSet};
use crate::error::{Error, Result};
use crate::model::{Inference, LinkSequence};

pub(crate) use advice::forced_labels_warning;
pub use chain::ChainParams;
pub use ensemble::EnsembleParams;
pub use relevance::RelevanceParams;

/// The rows and features that the links are fitted on.
fn link_data<'a>(data: &TrainingSet<'a>, learner: &SharedLearner) -> Result<TrainingSet<'a>> {
    let data = data.without_unknown_rows()?;
    let control = learner.capabilities.control.resolve(&data)?;
    let selection = (learner.capabilities.is_lasso).then(|| control.selection(Selector::Lasso));
    let data = data.with_selection(selection);
    match learner.capabilities.fences_outliers {
        true => data.fenced(),
        false => Ok(data),
    }
}

/// Checks both. A learner that declares nothing shows only after the fit what its links give.
fn validate_inference(learner: &SharedLearner, inference: Inference) -> Result<()> {
    learner.validate()?;
    inference.validate()?;
    match learner.capabilities.probabilities {
        Some(false) => inference.require_greedy(),
        Some(true) | None => Ok(()),
    }
}

/// Refuses to add margins to a model of log-odds, or the reverse, since they would not rank together.
fn require_like_links(base: Option<&LinkSequence>, learner: &SharedLearner) -> Result<()> {
    let links = base.map_or(&[][..], LinkSequence::links).iter();
    let mut varying = links.filter(|link| link.constant_value().is_none());
    let old = varying
        .next()
        .map(|link| link.model().gives_probabilities());
    match old.zip(learner.capabilities.probabilities) {
        Some((old, new)) if old != new => Err(Error::unsupported(
            format!("of the model's links and {learner:?}, only one gives probabilities"),
            "add labels by the method that fitted the model",
        )),
        _ => Ok(()),
    }
}
