//! A model of any type, to and from the record of a whole file.

use std::any::Any;

use super::own::{self, PartReader};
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
                model: capture_innermost(model)?.ok_or_else(|| foreign_model(type_name))?,
                schema: schema::capture(model.schema(), &mut codings),
                codings: codings.capture(),
                wrappers,
            });
        }
    }
}

/// `None` for a type from outside the crate that has no saved form.
fn capture_innermost(model: &dyn MultiLabelModel) -> Result<Option<Model>> {
    if let Some(part) = model.to_saved_part()? {
        return Ok(Some(Model::Own(own::capture(part))));
    }
    let model: &dyn Any = model;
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
        "implement `MultiLabelModel::to_saved_part`, or save the built-in models inside it",
    )
}

/// Checks every invariant of the model. The record's footprint must have been checked.
pub(super) fn restore(file: File, parts: &dyn PartReader) -> Result<AnyModel> {
    let (name, depth) = ("the nesting of pipelines and searches", file.wrappers.len());
    require_index(name, depth, MAX_WRAPPERS + 1)?;
    let codings = Codings::restore(file.codings)?;
    let innermost = restore_innermost(file.model, schema::restore(file.schema, &codings)?, parts)?;
    let wrap = |model, wrapper| match wrapper {
        Wrapper::Pipeline(it) => {
            compose::restore_pipeline(it, model, &codings, parts).map(AnyModel::new)
        }
        Wrapper::Search(it) => compose::restore_search(it, model).map(AnyModel::new),
    };
    file.wrappers.into_iter().rev().try_fold(innermost, wrap)
}

fn restore_innermost(model: Model, schema: Schema, parts: &dyn PartReader) -> Result<AnyModel> {
    match model {
        Model::Relevance(links) => {
            chains::restore_relevance(links, &schema, parts).map(AnyModel::new)
        }
        Model::Chain(links, inference) => {
            chains::restore_chain(links, &inference, &schema, parts).map(AnyModel::new)
        }
        Model::Ensemble(members, inference) => {
            chains::restore_ensemble(members, &inference, &schema, parts).map(AnyModel::new)
        }
        Model::Own(part) => parts.model(&part, schema),
        Model::Powerset(model) => baselines::restore_powerset(model, schema).map(AnyModel::new),
        Model::Neighbours(model) => baselines::restore_neighbours(model, schema).map(AnyModel::new),
        Model::OutputCode(model) => baselines::restore_code(model, schema).map(AnyModel::new),
    }
}
