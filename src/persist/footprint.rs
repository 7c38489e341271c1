//! Keeping a model's memory in proportion to its file.
//!
//! Some counts stand for far more memory than their bytes, such as the number of label sets that an
//! inference samples. The footprint sums all such memory before any is allocated. A reader refuses a
//! body that is too short for its footprint, and a writer pads the rare model that would be.
//!
//! The sum is part of the format. It must never grow for a record that has been released, or stored
//! files would be refused.

use std::num::Saturating;

use super::record::{
    Classifier, Column, File, Inference, Link, Model, NonLinear, Rule, Schema, Term, Transform,
    Vocabulary, Wrapper,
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
    let bytes = isize::try_from(footprint(file).0).ok()?;
    Some(bytes.unsigned_abs().saturating_sub(ALLOWANCE) / PER_BYTE)
}

fn footprint(file: &File) -> Bytes {
    let of_schema = |it: &Schema| {
        // Matching other columns to numbered ones lists them.
        let listed = usize::from(it.is_numbered()) * it.nfeatures.saturating_sub(1 << 21);
        n(32) * (n(it.nlabels) + n(listed))
    };
    let columns = file.codings.iter().flatten().map(of_column);
    let schemas = file.schemas().map(of_schema);
    let steps = file.steps().map(|step| match step.transform {
        Transform::Own { noutputs, .. } => n(noutputs),
        _ => n(0),
    });
    let names_and_sizes = total(columns.chain(schemas).chain(steps));
    let models = file.models().map(|(schema, model)| of_model(model, schema));
    names_and_sizes + total(models) + of_blends(file) + of_vocabularies(file)
}

/// Each term's feature is named after each column that has it.
fn of_vocabularies(file: &File) -> Bytes {
    let length = |term: &Term| match term {
        Term::Words(text) | Term::Characters(text) => n(text.len()),
        Term::Bucket(_) => n(0),
    };
    total(file.wrappers.iter().enumerate().map(|(at, wrapper)| {
        let (Wrapper::OldVocabulary(vocabulary) | Wrapper::Vocabulary(vocabulary, ..)) = wrapper
        else {
            return n(0);
        };
        let Vocabulary { places, terms, .. } = vocabulary;
        let text = total(terms.iter().map(length));
        let dimensions = total(file.wrappers[at + 1..].iter().take(2).map(|it| match it {
            Wrapper::Embedding(embedding) => n(embedding.centre.len()),
            _ => n(0),
        }));
        let columns = places
            .iter()
            .filter_map(|&(coding, at)| file.codings.get(coding)?.get(at));
        total(
            columns.map(|column| text + (n(terms.len()) + dimensions) * n(column.name.len() + 32)),
        )
    }))
}

/// Any member's chains, or the member itself, may have to follow any blend's inference.
fn of_blends(file: &File) -> Bytes {
    let inferences = file.wrappers.iter().filter_map(|wrapper| match wrapper {
        Wrapper::Blend(blend) => Some(of_inference(&blend.inference, &file.schema)),
        _ => None,
    });
    let chains = total(
        file.models()
            .map(|(_, model)| n(model.chains().len().max(1))),
    );
    chains * inferences.max().unwrap_or_default()
}

/// Each category's feature repeats the column's name.
fn of_column(column: &Column) -> Bytes {
    n(column.name.len()) * n(column.categories.as_ref().map_or(0, Vec::len))
}

fn of_model(model: &Model, schema: &Schema) -> Bytes {
    let names = schema.label_names.iter().flatten();
    let names = total(names.map(|name| n(name.len())));
    // A chain's warnings may repeat the label names.
    let of_chain = |links: &Vec<Link>| names + of_packing(links, schema) + of_kernels(links);
    match model {
        Model::Relevance(links) => of_chain(links),
        Model::Chain(links, inference) => of_chain(links) + of_inference(inference, schema),
        Model::Ensemble(chains, inference) => {
            let links = total(chains.iter().map(of_chain));
            links + n(chains.len()) * of_inference(inference, schema)
        }
        Model::Neighbours(model) => n(model.labels.len()) * n(schema.nlabels),
        Model::Forest(forest, inference) => {
            n(forest.sets.len()) * n(schema.nlabels / 4) + of_inference(inference, schema)
        }
        _ => n(0),
    }
}

/// Each map's squared norms and one row's similarities, and where the packed weights on those start.
fn of_kernels(links: &[Link]) -> Bytes {
    let landmarks = links.iter().filter_map(|link| match &link.classifier {
        Classifier::NonLinear(NonLinear::Kernel(map, _), _) => {
            Some(map.as_ref().map_or(0, |it| it.nlandmarks))
        }
        _ => None,
    });
    let starts = landmarks.clone().next().map_or(0, |_| 4096);
    n(16) * total(landmarks.map(n)) + n(8 * starts)
}

/// Where each feature's packed weights start. More features than 4,096 go by those that occur.
fn of_packing(links: &[Link], schema: &Schema) -> Bytes {
    let is_linear = |link: &Link| matches!(link.classifier, Classifier::Linear(_));
    n(usize::from(links.iter().any(is_linear)) * 8 * schema.nfeatures.min(4096))
}

/// The label sets that one chain holds while it samples or searches one row.
fn of_inference(inference: &Inference, schema: &Schema) -> Bytes {
    let sets = match inference.rule {
        Rule::Beam(width) | Rule::DrawnBeam(width) => width.max(inference.samples),
        _ => inference.samples,
    };
    let possible = 1 << schema.nlabels.min(30);
    let draws = usize::from(inference.is_drawn()) * inference.samples.min(possible);
    n(sets.min(possible)) * (n(64) + n(schema.nlabels / 4)) + n(8) * n(draws) * n(schema.nlabels)
}
