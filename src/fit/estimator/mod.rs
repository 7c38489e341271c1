//! The estimators of links, and the checks and warnings that they share.

mod chain;
mod ensemble;

use super::SharedLearner;
use crate::data::{Selector, TrainingSet};
use crate::error::{Error, Result};
use crate::model::{Inference, LabelDistribution, LinkSequence, Portion, Rule};
use crate::numeric::ascending;
use crate::warning::Warning;

pub use chain::{ChainParams, RelevanceParams};
pub use ensemble::EnsembleParams;

/// The rows and features that the links are fitted on.
fn link_data<'a>(data: &TrainingSet<'a>, learner: &SharedLearner) -> Result<TrainingSet<'a>> {
    let data = data.without_unknown_rows()?;
    let data = data
        .recording("learner", &learner.recipe)
        .recording("method", &None::<bool>);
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

/// From this share of rows without labels, forcing one on each row costs most metrics dearly.
const MANY_UNLABELLED: f64 = 1.0 / 3.0;
/// Of this many training rows, evenly spaced,
const ROWS_SCORED: usize = 512;
/// this many of the least certain are searched.
const ROWS_SEARCHED: usize = 3;

/// A warning if the model's inference does not suit its data.
fn inference_warning(
    chains: Vec<&LinkSequence>,
    inference: Inference,
    data: &TrainingSet<'_>,
    portion: Portion<'_>,
) -> Result<Option<Warning>> {
    match inference.rule {
        // A search needs all the links.
        Rule::Exact if portion.count == 1 => search_over_budget(chains, inference, data),
        _ => Ok(forced_labels_warning(inference, data)),
    }
}

pub(crate) fn forced_labels_warning(
    inference: Inference,
    data: &TrainingSet<'_>,
) -> Option<Warning> {
    if inference.rule != Rule::FMeasure || inference.empty_is_perfect {
        return None;
    }
    let sets = data.labels().label_sets();
    let mut weights: Vec<f64> = (0..data.nrows()).map(|row| data.weight(row)).collect();
    // Only a row whose labels are all known can show that it has none.
    for label in 0..data.nlabels() {
        (data.labels().unknown_rows(label)).for_each(|row| weights[row] = 0.0);
    }
    let unlabelled = (0..data.nrows()).filter(|&row| sets[row].is_empty());
    let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let share = unlabelled.map(|row| weights[row]).sum::<f64>() / total;
    (share >= MANY_UNLABELLED).then_some(Warning::UnlabelledRows { share })
}

fn search_over_budget(
    chains: Vec<&LinkSequence>,
    inference: Inference,
    data: &TrainingSet<'_>,
) -> Result<Option<Warning>> {
    let all_prefixes = chains.len() as f64 * (data.nlabels() as f64).exp2();
    if all_prefixes <= inference.max_nodes as f64 {
        return Ok(None);
    }
    let step = data.nrows().div_ceil(ROWS_SCORED);
    let rows: Vec<usize> = data.counted_rows().step_by(step).collect();
    let x = data.records().select_rows(&rows)?;
    // A search expands only the prefixes that are likelier than the greedy set.
    let surprise = |score: f64| (-score.abs()).exp().ln_1p();
    let surprises = chains[0].greedy_scores(&x)?.mapv_into(surprise);
    let surprises = surprises.sum_axis(ndarray::Axis(1));
    let hardest = ascending(&(-surprises).to_vec());
    for at in hardest.into_iter().take(ROWS_SEARCHED) {
        data.observer().poll()?;
        let one = x.select_rows(&[at])?;
        let outcome = LabelDistribution::new(chains.clone(), &one, inference)?.predict();
        if let Err(Error::LimitExceeded { .. }) = outcome {
            let row = x.origin(at);
            return Ok(Some(Warning::SearchOverBudget { row }));
        }
    }
    Ok(None)
}
