//! The multi-label estimators.

mod advice;
mod chain;
mod ensemble;
mod relevance;

use std::any::Any;

use super::SharedLearner;
use crate::data::{Selector, TrainingSet};
use crate::error::{Error, Result};
use crate::model::MultiLabelModel;
use crate::model::chain::LinkSequence;
use crate::model::inference::Inference;

pub(crate) use advice::{concerns_inference, forced_labels_warning};
pub use chain::{ChainParams, ClassifierChain};
pub use ensemble::{EnsembleChain, EnsembleParams};
pub use relevance::{BinaryRelevance, RelevanceParams};

/// The links of binary relevance, of a chain, or of each of an ensemble's chains.
pub(crate) fn sequences(model: &dyn MultiLabelModel) -> Option<Vec<&LinkSequence>> {
    let model: &dyn Any = model;
    if let Some(relevance) = model.downcast_ref::<BinaryRelevance>() {
        Some(vec![&relevance.sequence])
    } else if let Some(chain) = model.downcast_ref::<ClassifierChain>() {
        Some(vec![&chain.sequence])
    } else {
        let chains = model.downcast_ref::<EnsembleChain>()?.chains.iter();
        Some(chains.map(|chain| &chain.sequence).collect())
    }
}

/// The rows and features that the links are fitted on.
fn prepared<'a>(data: &TrainingSet<'a>, learner: &SharedLearner) -> Result<TrainingSet<'a>> {
    let data = data.vectorised()?.without_unknown_rows()?;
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
