//! A model of any type, to and from the record of a whole file.

use std::any::Any;

use super::record::{File, Model, Wrapper};
use super::schema::{self, Codings};
use super::{baselines, chains, compose};
use crate::compose::{GridSearch, Pipeline};
use crate::data::Schema;
use crate::error::{Error, Result, require_index};
use crate::estimator::{BinaryRelevance, ClassifierChain, EnsembleChain};
use crate::model::{AnyModel, MultiLabelModel};

/// Predicting and dropping recurse through the wrappers, so their number bounds the stack.
const MAX_WRAPPERS: usize = 32;

pub(super) fn capture(mut model: &dyn MultiLabelModel) -> Result<File> {
    let (mut codings, mut wrappers, mut type_name) = (Codings::default(), Vec::new(), None);
    loop {
        let any: &dyn Any = model;
        if let Some(erased) = any.downcast_ref::<AnyModel>() {
            (model, type_name) = (&*erased.inner, Some(erased.name));
        } else if let Some(pipeline) = any.downcast_ref::<Pipeline>() {
            wrappers.push(Wrapper::Pipeline(compose::capture_pipeline(
                pipeline,
                &mut codings,
            )?));
            model = &pipeline.model;
        } else if let Some(search) = any.downcast_ref::<GridSearch>() {
            wrappers.push(Wrapper::Search(compose::capture_search(search)));
            model = &search.model;
        } else {
            return Ok(File {
                model: capture_innermost(any)?.ok_or_else(|| foreign_model(type_name))?,
                schema: schema::capture(model.schema(), &mut codings),
                codings: codings.capture(),
                wrappers,
            });
        }
    }
}

/// `None` for a type from outside the crate.
fn capture_innermost(model: &dyn Any) -> Result<Option<Model>> {
    Ok(Some(
        if let Some(model) = model.downcast_ref::<BinaryRelevance>() {
            Model::Relevance(chains::capture_links(&model.sequence)?)
        } else if let Some(model) = model.downcast_ref::<ClassifierChain>() {
            let links = chains::capture_links(&model.sequence)?;
            Model::Chain(links, chains::capture_inference(model.inference))
        } else if let Some(model) = model.downcast_ref::<EnsembleChain>() {
            let links = |chain: &ClassifierChain| chains::capture_links(&chain.sequence);
            let members = model.chains.iter().map(links).collect::<Result<_>>()?;
            Model::Ensemble(members, chains::capture_inference(model.inference))
        } else if let Some(model) = model.downcast_ref() {
            Model::Powerset(baselines::capture_powerset(model))
        } else if let Some(model) = model.downcast_ref() {
            Model::Neighbours(baselines::capture_neighbours(model))
        } else if let Some(model) = model.downcast_ref() {
            Model::OutputCode(baselines::capture_code(model))
        } else {
            return Ok(None);
        },
    ))
}

fn foreign_model(type_name: Option<&str>) -> Error {
    let model = type_name.map_or("this model".into(), |name| format!("the model `{name}`"));
    Error::unsupported(
        format!("cannot save {model}, whose type is not one of linfa-multilabel's"),
        "save the built-in models inside it, or store it by your own means",
    )
}

/// Checks every invariant of the model. The record's footprint must have been checked.
pub(super) fn restore(file: File) -> Result<AnyModel> {
    let (name, depth) = ("the nesting of pipelines and searches", file.wrappers.len());
    require_index(name, depth, MAX_WRAPPERS + 1)?;
    let codings = Codings::restore(file.codings)?;
    let innermost = restore_innermost(file.model, schema::restore(file.schema, &codings)?)?;
    let wrap = |model, wrapper| match wrapper {
        Wrapper::Pipeline(it) => compose::restore_pipeline(it, model, &codings).map(AnyModel::new),
        Wrapper::Search(it) => compose::restore_search(it, model).map(AnyModel::new),
    };
    file.wrappers.into_iter().rev().try_fold(innermost, wrap)
}

fn restore_innermost(model: Model, schema: Schema) -> Result<AnyModel> {
    match model {
        Model::Relevance(links) => chains::restore_relevance(links, &schema).map(AnyModel::new),
        Model::Chain(links, inference) => {
            chains::restore_chain(links, &inference, &schema).map(AnyModel::new)
        }
        Model::Ensemble(members, inference) => {
            chains::restore_ensemble(members, &inference, &schema).map(AnyModel::new)
        }
        Model::Powerset(model) => baselines::restore_powerset(model, schema).map(AnyModel::new),
        Model::Neighbours(model) => baselines::restore_neighbours(model, schema).map(AnyModel::new),
        Model::OutputCode(model) => baselines::restore_code(model, schema).map(AnyModel::new),
    }
}
