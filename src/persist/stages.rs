//! A chain's second stage, to and from its record.

use std::sync::Arc;

use super::checks::{require, require_ascending, require_indices, require_numbers};
use super::record::{self, Wrapper};
use crate::error::{Result, require_count};
use crate::model::{STAGE_INPUTS, SecondStage, StageLabel};

/// Far beyond what a fit gives, and small enough that no score overflows.
const LARGEST_NUMBER: f64 = 1e9;

pub(super) fn capture(stage: &SecondStage) -> Wrapper {
    let label = |label: &StageLabel| record::StageLabel {
        log_rows: label.log_rows,
        phrases: label.phrases.clone(),
        log_matches: label.log_matches,
        companions: label.companions.clone(),
        offset: label.offset,
        slope: label.slope,
    };
    Wrapper::SecondStage(record::SecondStage {
        weights: stage.weights.to_vec(),
        labels: stage.labels.iter().map(label).collect(),
        additions: stage.additions.clone(),
        threshold: stage.threshold,
        at_least_one: stage.at_least_one,
    })
}

/// Takes the second stage that is last among `wrappers`, if one is.
pub(super) fn restore(
    wrappers: &mut Vec<Wrapper>,
    nlabels: usize,
) -> Result<Option<Arc<SecondStage>>> {
    let Some(Wrapper::SecondStage(record)) =
        wrappers.pop_if(|it| matches!(it, Wrapper::SecondStage(_)))
    else {
        return Ok(None);
    };
    require_numbers("weights of a second stage", STAGE_INPUTS, &record.weights)?;
    require_count("labels in a second stage", nlabels, record.labels.len())?;
    require_indices("additions to the labels", nlabels, &record.additions)?;
    let is_probability = |value: f64| (0.0..=1.0).contains(&value);
    let is_moderate = |value: f64| value.abs() <= LARGEST_NUMBER;
    let mut is_in_range =
        is_probability(record.threshold) && record.weights.iter().all(|&it| is_moderate(it));
    let mut labels = Vec::with_capacity(nlabels);
    for label in record.labels {
        require_ascending(
            "companions of a label",
            nlabels,
            label.companions.iter().map(|it| it.0),
        )?;
        let numbers = [label.log_rows, label.log_matches, label.offset, label.slope];
        is_in_range &= numbers.into_iter().all(|it| is_moderate(it.into()))
            && label
                .companions
                .iter()
                .all(|it| is_probability(it.1.into()));
        labels.push(StageLabel {
            log_rows: label.log_rows,
            phrases: label.phrases,
            log_matches: label.log_matches,
            companions: label.companions,
            offset: label.offset,
            slope: label.slope,
        });
    }
    require(is_in_range, "a number of a second stage is out of range")?;
    let mut stage = SecondStage::new(std::array::from_fn(|at| record.weights[at]), labels);
    stage.additions = record.additions;
    (stage.threshold, stage.at_least_one) = (record.threshold, record.at_least_one);
    Ok(Some(Arc::new(stage)))
}
