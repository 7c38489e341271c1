//! Links, and the models made of them, to and from their records.

use std::sync::Arc;

use super::checks::{require, require_ascending, require_finite, within};
use super::own::{self, PartReader};
use super::record::{self, Classifier};
use super::values;
use crate::chain::LinkSequence;
use crate::chain::inference::{Inference, Rule};
use crate::data::Schema;
use crate::error::{Error, Result, require_count};
use crate::estimator::{BinaryRelevance, ClassifierChain, EnsembleChain};
use crate::link::{BinaryModel, LinearModel, Link, TreeModel};

pub(super) fn capture_links(sequence: &LinkSequence) -> Result<Vec<record::Link>> {
    let capture = |link: &Link| {
        let foreign = || foreign_link(sequence.schema(), link);
        Ok(record::Link {
            label: link.label(),
            parents: link.parents().to_vec(),
            classifier: capture_classifier(link)?.ok_or_else(foreign)?,
        })
    };
    sequence.links().iter().map(capture).collect()
}

fn foreign_link(schema: &Schema, link: &Link) -> Error {
    Error::unsupported(
        format!(
            "cannot save the link of label {}, which is neither linear nor a `TreeModel`",
            schema.label(link.label())
        ),
        "implement `BinaryModel::to_saved_part`, or `as_linear` if the link is linear",
    )
}

/// `None` for a link from outside the crate that has no saved form.
fn capture_classifier(link: &Link) -> Result<Option<Classifier>> {
    if let Some(value) = link.constant_value() {
        return Ok(Some(Classifier::Constant(value)));
    }
    if let Some(model) = link.downcast_ref::<TreeModel>() {
        let nodes = values::capture_tree(&model.tree);
        return Ok(Some(Classifier::Tree(nodes, model.scores.clone())));
    }
    if let Some(part) = link.model().to_saved_part()? {
        return Ok(Some(Classifier::Own(own::capture(part))));
    }
    // A chain asks the link itself, not its linear form, for all but the scores.
    let model = link.model();
    Ok(model.as_linear().map(|linear| {
        Classifier::Linear(record::Linear {
            weights: values::capture_weights(linear),
            intercept: linear.intercept(),
            logistic: model.gives_probabilities(),
            convergence: model.convergence().map(values::capture_convergence),
            penalty: linear.penalty(),
        })
    }))
}

pub(super) fn capture_inference(inference: Inference) -> record::Inference {
    record::Inference {
        rule: match inference.rule {
            Rule::Greedy => record::Rule::Greedy,
            Rule::SoftVote => record::Rule::SoftVote,
            Rule::Beam(width) => record::Rule::Beam(width),
            Rule::Exact => record::Rule::Exact,
            Rule::Marginal => record::Rule::Marginal,
            Rule::FMeasure => record::Rule::FMeasure,
        },
        samples: inference.samples,
        seed: inference.seed,
        max_nodes: inference.max_nodes as u64,
        empty_is_perfect: inference.empty_is_perfect,
    }
}

fn restore_inference(inference: &record::Inference) -> Inference {
    Inference {
        rule: match inference.rule {
            record::Rule::Greedy => Rule::Greedy,
            record::Rule::SoftVote => Rule::SoftVote,
            record::Rule::Beam(width) => Rule::Beam(width),
            record::Rule::Exact => Rule::Exact,
            record::Rule::Marginal => Rule::Marginal,
            record::Rule::FMeasure => Rule::FMeasure,
        },
        samples: inference.samples,
        seed: inference.seed,
        max_nodes: inference.max_nodes.try_into().unwrap_or(usize::MAX),
        empty_is_perfect: inference.empty_is_perfect,
    }
}

pub(super) fn restore_relevance(
    links: Vec<record::Link>,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<BinaryRelevance> {
    let labels = links.iter().map(|link| link.label);
    require_ascending("labels of binary relevance", schema.nlabels, labels)?;
    let independent = links.iter().all(|link| link.parents.is_empty());
    require(independent, "a link of binary relevance has parents")?;
    let sequence = LinkSequence::new(schema.clone(), restore_links(links, schema, parts)?)?;
    Ok(BinaryRelevance {
        sequence,
        data_warnings: Vec::new(),
    })
}

pub(super) fn restore_chain(
    links: Vec<record::Link>,
    inference: &record::Inference,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<ClassifierChain> {
    restore_greedy_chain(links, schema, parts)?.with_inference(restore_inference(inference))
}

pub(super) fn restore_ensemble(
    chains: Vec<Vec<record::Link>>,
    inference: &record::Inference,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<EnsembleChain> {
    require(!chains.is_empty(), "an ensemble has no chains")?;
    let restore = |(at, links)| {
        restore_greedy_chain(links, schema, parts)
            .map_err(|e| within(format_args!("chain {at}"), &e))
    };
    let chains = chains.into_iter().enumerate().map(restore);
    let ensemble = EnsembleChain {
        chains: chains.collect::<Result<_>>()?,
        inference: Inference::greedy(),
        data_warnings: Vec::new(),
    };
    ensemble.with_inference(restore_inference(inference))
}

fn restore_greedy_chain(
    links: Vec<record::Link>,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<ClassifierChain> {
    ClassifierChain::from_links(schema, restore_links(links, schema, parts)?)
}

/// The order of the labels and parents is left for `LinkSequence` to check.
fn restore_links(
    links: Vec<record::Link>,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<Vec<Link>> {
    require_count("links", schema.nlabels, links.len())?;
    let restore = |(at, link)| {
        restore_link(link, schema, parts).map_err(|cause| within(format_args!("link {at}"), &cause))
    };
    links.into_iter().enumerate().map(restore).collect()
}

fn restore_link(link: record::Link, schema: &Schema, parts: &dyn PartReader) -> Result<Link> {
    let record::Link {
        label,
        parents,
        classifier,
    } = link;
    let mut sorted = parents.clone();
    sorted.sort_unstable();
    require_ascending("parents", schema.nlabels, sorted)?;
    let ninputs = schema.nfeatures + parents.len();
    let model: Arc<dyn BinaryModel> = match classifier {
        Classifier::Constant(value) => {
            return Ok(Link::constant(label, parents, schema.nfeatures, value));
        }
        Classifier::Linear(linear) => Arc::new(restore_linear(linear, ninputs)?),
        Classifier::Own(part) => parts.link(&part, ninputs)?,
        Classifier::Tree(nodes, scores) => {
            require_finite("leaves' scores", &scores)?;
            let tree = values::restore_tree(&nodes, ninputs, scores.len())?;
            Arc::new(TreeModel {
                tree,
                scores,
                ninputs,
            })
        }
    };
    Ok(Link::fitted(label, parents, schema.nfeatures, model))
}

fn restore_linear(linear: record::Linear, ninputs: usize) -> Result<LinearModel> {
    let weights = values::restore_weights(linear.weights, ninputs)?;
    require(linear.intercept.is_finite(), "the intercept is not finite")?;
    let mut model = if linear.logistic {
        LinearModel::logistic([], linear.intercept)
    } else {
        LinearModel::new([], linear.intercept)
    };
    model = model.with_sparse_weights(ninputs, weights)?;
    if let Some(end) = &linear.convergence {
        model = model.with_convergence(values::restore_convergence(end));
    }
    if let Some((l1, l2)) = linear.penalty {
        require(l1 >= 0.0 && l2 >= 0.0, "a penalty is negative or NaN")?;
        model = model.with_penalty(l1, l2);
    }
    Ok(model)
}
