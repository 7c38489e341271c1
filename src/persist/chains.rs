//! The models that are made of links, to and from their records.

use super::checks::{require, require_ascending, within};
use super::links::LinkReader;
use super::own::PartReader;
use super::record;
use super::values::restore_inference;
use crate::data::Schema;
use crate::error::Result;
use crate::fit::estimator::{BinaryRelevance, ClassifierChain, EnsembleChain};
use crate::model::chain::LinkSequence;
use crate::model::inference::Inference;

pub(super) fn restore_relevance(
    links: Vec<record::Link>,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<BinaryRelevance> {
    let labels = links.iter().map(|link| link.label);
    require_ascending("labels of binary relevance", schema.nlabels, labels)?;
    let independent = links.iter().all(|link| link.parents.is_empty());
    require(independent, "a link of binary relevance has parents")?;
    let sequence = LinkSequence::new(schema.clone(), LinkReader::new(schema, parts).links(links)?)?;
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
    let links = LinkReader::new(schema, parts).links(links)?;
    ClassifierChain::from_links(schema, links)?.with_inference(restore_inference(inference))
}

pub(super) fn restore_ensemble(
    chains: Vec<Vec<record::Link>>,
    inference: &record::Inference,
    schema: &Schema,
    parts: &dyn PartReader,
) -> Result<EnsembleChain> {
    require(!chains.is_empty(), "an ensemble has no chains")?;
    let mut reader = LinkReader::new(schema, parts);
    let restore = |(at, links)| {
        (reader
            .links(links)
            .and_then(|links| ClassifierChain::from_links(schema, links)))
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
