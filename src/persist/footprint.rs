//! Keeping a model's memory in proportion to its file.
//!
//! Some counts stand for far more memory than their bytes: a constant link is a row of zeros
//! among the coefficients. The footprint sums all such memory before any is allocated. A reader refuses a body
//! that is too short for its footprint, and a writer pads the rare model that would be.
//!
//! The sum is part of the format, so it stays as it is when the library's own types change.

use std::num::Saturating;

use super::record::{
    Classifier, Column, File, Inference, Link, Model, Rule, Schema, Transform, Wrapper,
};

/// The footprint that any file may have.
const ALLOWANCE: usize = 1 << 26;
/// What each byte of the body adds to that.
const PER_BYTE: usize = 64;

type Bytes = Saturating<u64>;

fn n(count: usize) -> Bytes {
    Saturating(count as u64)
}

/// `Saturating` has no `Sum` in our minimum Rust version.
fn total(parts: impl Iterator<Item = Bytes>) -> Bytes {
    parts.fold(n(0), |sum, part| sum + part)
}

/// `None` if the footprint is beyond this target's addresses.
pub(super) fn least_body_length(file: &File) -> Option<usize> {
    let bytes = isize::try_from(footprint(file).0).ok()?.unsigned_abs();
    Some(bytes.saturating_sub(ALLOWANCE) / PER_BYTE)
}

fn footprint(file: &File) -> Bytes {
    let columns = file.codings.iter().flatten().map(of_column);
    let wrappers = file.wrappers.iter().map(|wrapper| match wrapper {
        Wrapper::Pipeline(pipeline) => of_schema(&pipeline.schema),
        Wrapper::Search(_) => n(0),
    });
    let steps = file.steps().map(|step| match step.transform {
        Transform::Own { noutputs, .. } => n(32) * n(noutputs),
        _ => n(0),
    });
    let names_and_sizes = total(columns.chain(wrappers).chain(steps));
    names_and_sizes + of_schema(&file.schema) + of_model(&file.model, &file.schema)
}

/// Each category's feature repeats the column's name.
fn of_column(column: &Column) -> Bytes {
    n(column.name.len()) * n(column.categories.as_ref().map_or(0, Vec::len))
}

/// Lists with an entry per feature or label.
fn of_schema(schema: &Schema) -> Bytes {
    n(32) * (n(schema.nfeatures) + n(schema.nlabels))
}

fn of_model(model: &Model, schema: &Schema) -> Bytes {
    let names = schema.label_names.iter().flatten();
    let names = total(names.map(|name| n(name.len())));
    // A chain's warnings may repeat the label names.
    let of_chain = |links: &Vec<Link>| of_links(links, schema) + names;
    match model {
        Model::Relevance(links) => of_chain(links),
        Model::Chain(links, inference) => of_chain(links) + of_inference(inference, schema),
        Model::Ensemble(chains, inference) => {
            let links = total(chains.iter().map(of_chain));
            links + n(chains.len()) * of_inference(inference, schema)
        }
        Model::Neighbours(model) => n(model.labels.len()) * n(schema.nlabels),
        Model::Powerset(_) | Model::OutputCode(_) | Model::Own(_) => n(0),
    }
}

/// The dense weights, their packed copy in blocks of 16 links, and each parent's effects.
fn of_links(links: &[Link], schema: &Schema) -> Bytes {
    let is_linear =
        |link: &&Link| !matches!(link.classifier, Classifier::Tree(..) | Classifier::Own(_));
    let nparents: usize = links.iter().map(|link| link.parents.len()).sum();
    let nlinear = links.iter().filter(is_linear).count();
    let mut cells = n(nlinear) * n(schema.nfeatures);
    if nlinear == links.len() {
        cells += n(nlinear.next_multiple_of(16)) * n(schema.nfeatures);
        cells += n(nlinear) * n(nparents.min(nlinear));
    }
    n(8) * cells
}

/// The label sets that one chain holds while it samples or searches one row.
fn of_inference(inference: &Inference, schema: &Schema) -> Bytes {
    let sets = match inference.rule {
        Rule::Beam(width) => width.max(inference.samples),
        _ => inference.samples,
    };
    let possible = 1 << schema.nlabels.min(30);
    n(sets.min(possible)) * (n(64) + n(schema.nlabels / 4))
}
