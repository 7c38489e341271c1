//! A chain's second stage, to and from its record.

use std::sync::Arc;

use super::checks::{require, require_ascending, require_indices, require_numbers};
use super::record::{self, Wrapper};
use crate::data::Schema;
use crate::error::{Result, require_count};
use crate::model::{FIRST_COSINE_INPUT, NameVectors, STAGE_INPUTS, SecondStage, StageLabel};

/// Far beyond what a fit gives, and small enough that no score overflows.
const LARGEST_NUMBER: f64 = 1e9;

pub(super) fn capture(stage: &SecondStage) -> Vec<Wrapper> {
    let label = |label: &StageLabel| record::StageLabel {
        log_rows: label.log_rows,
        phrases: label.phrases.clone(),
        log_matches: label.log_matches,
        companions: label.companions.clone(),
        offset: label.offset,
        slope: label.slope,
    };
    let (weights, of_cosines) = stage.weights.split_at(FIRST_COSINE_INPUT);
    let mut wrappers = Vec::from_iter(stage.name_vectors.iter().map(|it| Wrapper::NameVectors {
        weights: of_cosines.to_vec(),
        vectors: it.values.clone(),
    }));
    wrappers.push(Wrapper::SecondStage(record::SecondStage {
        weights: weights.to_vec(),
        labels: stage.labels.iter().map(label).collect(),
        additions: stage.additions.clone(),
        threshold: stage.threshold,
        at_least_one: stage.at_least_one,
    }));
    wrappers
}

/// Takes the second stage that is last among `wrappers`, if one is.
pub(super) fn restore(
    wrappers: &mut Vec<Wrapper>,
    schema: &Schema,
) -> Result<Option<Arc<SecondStage>>> {
    let nlabels = schema.nlabels();
    let Some(Wrapper::SecondStage(mut record)) =
        wrappers.pop_if(|it| matches!(it, Wrapper::SecondStage(_)))
    else {
        return Ok(None);
    };
    require_count(
        "weights of a second stage",
        FIRST_COSINE_INPUT,
        record.weights.len(),
    )?;
    let mut name_vectors = None;
    match wrappers.pop_if(|it| matches!(it, Wrapper::NameVectors { .. })) {
        Some(Wrapper::NameVectors { weights, vectors }) => {
            record.weights.extend(weights);
            let are_in_range = vectors.iter().all(|it| it.abs() <= 1.0);
            name_vectors = NameVectors::new(vectors, schema).filter(|_| are_in_range);
            require(
                name_vectors.is_some(),
                "the names' vectors do not suit the model",
            )?;
        }
        _ => record.weights.resize(STAGE_INPUTS, 0.0),
    }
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
    (stage.additions, stage.name_vectors) = (record.additions, name_vectors);
    (stage.threshold, stage.at_least_one) = (record.threshold, record.at_least_one);
    Ok(Some(Arc::new(stage)))
}
