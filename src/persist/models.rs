//! A model of any type, to and from the record of a whole file.

use std::any::Any;

use super::checks::require;
use super::own::{self, PartReader};
use super::record::{File, Model, Wrapper};
use super::schema::{self, Codings};
use super::{baselines, chains, compose, warnings};
use crate::baselines::{MlKnn, OutputCode};
use crate::compose::{GridSearch, Pipeline};
use crate::data::Schema;
use crate::error::{Error, Result, require_index};
use crate::estimator::{BinaryRelevance, ClassifierChain, EnsembleChain};
use crate::model::{AnyModel, MultiLabelModel};
use crate::warning::Warning;

/// Predicting and dropping recurse through the wrappers, so their number bounds the stack.
const MAX_WRAPPERS: usize = 32;
const MISPLACED_WARNINGS: &str = "a list of warnings is empty or out of place";

pub(super) fn capture(mut model: &dyn MultiLabelModel) -> Result<File> {
    let (mut codings, mut wrappers, mut type_name) = (Codings::default(), Vec::new(), None);
    let id_column = model.schema().id_column.as_deref();
    wrappers.extend(id_column.map(|name| Wrapper::IdColumn(name.into())));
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
            let (record, noticed) =
                capture_innermost(model)?.ok_or_else(|| foreign_model(type_name))?;
            if !noticed.is_empty() {
                wrappers.push(Wrapper::Warnings(warnings::capture(noticed)?));
            }
            return Ok(File {
                model: record,
                schema: schema::capture(model.schema(), &mut codings),
                codings: codings.capture(),
                wrappers,
            });
        }
    }
}

/// The record, and the warnings about the model's data. `None` for a type from outside the crate
/// that has no saved form.
fn capture_innermost(model: &dyn MultiLabelModel) -> Result<Option<(Model, &[Warning])>> {
    if let Some(part) = model.to_saved_part()? {
        return Ok(Some((Model::Own(own::capture(part)), &[])));
    }
    let model: &dyn Any = model;
    Ok(Some(
        if let Some(model) = model.downcast_ref::<BinaryRelevance>() {
            let links = chains::capture_links(&model.sequence)?;
            (Model::Relevance(links), &model.data_warnings)
        } else if let Some(model) = model.downcast_ref::<ClassifierChain>() {
            let links = chains::capture_links(&model.sequence)?;
            let inference = chains::capture_inference(model.inference);
            (Model::Chain(links, inference), &model.data_warnings)
        } else if let Some(model) = model.downcast_ref::<EnsembleChain>() {
            let links = |chain: &ClassifierChain| chains::capture_links(&chain.sequence);
            let members = model.chains.iter().map(links).collect::<Result<_>>()?;
            let inference = chains::capture_inference(model.inference);
            (Model::Ensemble(members, inference), &model.data_warnings)
        } else if let Some(model) = model.downcast_ref() {
            (Model::Powerset(baselines::capture_powerset(model)), &[])
        } else if let Some(model) = model.downcast_ref::<MlKnn>() {
            let record = Model::Neighbours(baselines::capture_neighbours(model));
            (record, &model.data_warnings)
        } else if let Some(model) = model.downcast_ref::<OutputCode>() {
            (baselines::capture_code(model), &model.data_warnings)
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
pub(super) fn restore(mut file: File, parts: &dyn PartReader) -> Result<AnyModel> {
    let codings = Codings::restore(file.codings)?;
    let mut schema = schema::restore(file.schema, &codings)?;
    if let Some(Wrapper::IdColumn(name)) = file.wrappers.first() {
        schema.id_column = Some(name.as_str().into());
        file.wrappers.remove(0);
    }
    let mut noticed = Vec::new();
    let is_warnings = |wrapper: &mut Wrapper| matches!(wrapper, Wrapper::Warnings(_));
    if let Some(Wrapper::Warnings(records)) = file.wrappers.pop_if(is_warnings) {
        noticed = warnings::restore(records, schema.nfeatures, schema.nlabels)?;
        let can_warn = !matches!(file.model, Model::Own(_) | Model::Powerset(_));
        require(can_warn && !noticed.is_empty(), MISPLACED_WARNINGS)?;
    }
    let (name, depth) = ("the nesting of pipelines and searches", file.wrappers.len());
    require_index(name, depth, MAX_WRAPPERS + 1)?;
    let innermost = restore_innermost(file.model, schema, noticed, parts)?;
    let wrap = |model, wrapper| match wrapper {
        Wrapper::Pipeline(it) => {
            compose::restore_pipeline(it, model, &codings, parts).map(AnyModel::new)
        }
        Wrapper::Search(it) => compose::restore_search(it, model).map(AnyModel::new),
        Wrapper::Warnings(_) => Err(Error::custom(MISPLACED_WARNINGS)),
        Wrapper::IdColumn(_) => Err(Error::custom("the column of ids is out of place")),
    };
    file.wrappers.into_iter().rev().try_fold(innermost, wrap)
}

fn restore_innermost(
    model: Model,
    schema: Schema,
    data_warnings: Vec<Warning>,
    parts: &dyn PartReader,
) -> Result<AnyModel> {
    Ok(match model {
        Model::Relevance(links) => AnyModel::new(BinaryRelevance {
            data_warnings,
            ..chains::restore_relevance(links, &schema, parts)?
        }),
        Model::Chain(links, inference) => AnyModel::new(ClassifierChain {
            data_warnings,
            ..chains::restore_chain(links, &inference, &schema, parts)?
        }),
        Model::Ensemble(members, inference) => AnyModel::new(EnsembleChain {
            data_warnings,
            ..chains::restore_ensemble(members, &inference, &schema, parts)?
        }),
        Model::Own(part) => parts.model(&part, schema)?,
        Model::Powerset(model) => AnyModel::new(baselines::restore_powerset(model, schema)?),
        Model::Neighbours(model) => AnyModel::new(MlKnn {
            data_warnings,
            ..baselines::restore_neighbours(model, schema)?
        }),
        Model::OutputCode(model) => AnyModel::new(OutputCode {
            data_warnings,
            ..baselines::restore_code(model, None, schema)?
        }),
        Model::NarrowOutputCode(features, model) => AnyModel::new(OutputCode {
            data_warnings,
            ..baselines::restore_code(model, Some(features), schema)?
        }),
    })
}
