//! A model of any type, to and from the record of a whole file.

use std::sync::Arc;

use super::checks::{require, require_ascending, within};
use super::decoders::{PartReader, capture_part};
use super::links::{self, LinkReader};
use super::record::{File, Model, Wrapper};
use super::schema::{self, Codings};
use super::{baselines, compose, forests, stages, values, warnings};
use crate::data::{Columns, Exposure, Schema};
use crate::error::{Error, Result, require_count, require_index};
use crate::model::baselines::{MlKnn, OutputCode};
use crate::model::{
    AnyModel, BinaryRelevance, Chains, EnsembleChain, MultiLabelModel, Rule, SecondStage,
    Structure, sequences,
};
use crate::warning::Warning;

/// Predicting and dropping recurse through the wrappers, so their number bounds the stack.
const MAX_WRAPPERS: usize = 32;
const MISPLACED_WARNINGS: &str = "a list of warnings is empty or out of place";

/// The record, and the first thing in it that must not be written out.
pub(super) fn capture(model: &dyn MultiLabelModel) -> Result<(File, Option<Exposure>)> {
    capture_with(model, None)
}

/// As [`capture`], with the vocabularies of `grown` in place of the model's own.
pub(super) fn capture_with(
    model: &dyn MultiLabelModel,
    grown: Option<&Columns>,
) -> Result<(File, Option<Exposure>)> {
    let mut exposure = None;
    let (mut codings, mut wrappers) = (Codings::default(), Vec::new());
    let id_column = model.schema().id_column.as_deref();
    wrappers.extend(id_column.map(|name| Wrapper::IdColumn(name.into())));
    wrappers.extend(schema::capture_taxonomy(model.schema()));
    let mut waiting = vec![model];
    while let Some(model) = waiting.pop() {
        exposure = exposure.or_else(|| exposure_of(model));
        let (record, noticed): (Model, &[Warning]) = match model.structure() {
            Structure::Pipeline(pipeline) => {
                let record = compose::capture_pipeline(pipeline, &mut codings)?;
                wrappers.extend(schema::capture_recipe(&pipeline.schema));
                wrappers.extend(schema::capture_profile(&pipeline.schema));
                wrappers.push(Wrapper::Pipeline(record));
                waiting.push(&pipeline.model);
                continue;
            }
            Structure::Search(search) => {
                wrappers.push(Wrapper::Search(compose::capture_search(search)));
                waiting.push(&search.model);
                continue;
            }
            Structure::Blend(blend) => {
                wrappers.extend(capture_warnings(&blend.data_warnings)?);
                wrappers.push(Wrapper::Blend(compose::capture_blend(blend)));
                (blend.members().iter().rev()).for_each(|(_, member)| waiting.push(member));
                continue;
            }
            Structure::Chains(it) => (links::capture_chains(it)?, it.data_warnings),
            Structure::Forest(it) => (forests::capture(it), &it.data_warnings),
            Structure::Powerset(it) => (Model::Powerset(baselines::capture_powerset(it)), &[]),
            Structure::Neighbours(it) => (
                Model::Neighbours(baselines::capture_neighbours(it)),
                &it.data_warnings,
            ),
            Structure::OutputCode(it) => (baselines::capture_code(it), &it.data_warnings),
            Structure::Opaque(name) => {
                let part = model.to_saved_part()?.ok_or_else(|| foreign_model(name))?;
                (Model::Own(capture_part(part)), &[])
            }
        };
        wrappers.extend(schema::capture_recipe(model.schema()));
        wrappers.extend(capture_warnings(noticed)?);
        wrappers.extend(schema::capture_profile(model.schema()));
        wrappers.extend(schema::capture_selection(model.schema()));
        let stage = model.structure().chains().and_then(Chains::stage);
        wrappers.extend(stage.into_iter().flat_map(stages::capture));
        wrappers.push(Wrapper::Member(
            schema::capture(model.schema(), &mut codings),
            record,
        ));
    }
    let Some(Wrapper::Member(schema, model)) = wrappers.pop() else {
        unreachable!("every other wrapper has a model after it");
    };
    grown.map_or(Ok(()), |grown| codings.take_vocabularies(grown))?;
    wrappers.splice(..0, codings.capture_wrappers());
    let file = File {
        codings: codings.capture(),
        wrappers,
        schema,
        model,
    };
    Ok((file, exposure))
}

/// That of the model's columns or of its own links.
fn exposure_of(model: &dyn MultiLabelModel) -> Option<Exposure> {
    let chains = sequences(model).unwrap_or_default();
    let mut links = chains.iter().flat_map(|chain| chain.links());
    (model.schema().exposure.as_ref())
        .or_else(|| links.find_map(links::exposure))
        .cloned()
}

fn capture_warnings(noticed: &[Warning]) -> Result<Option<Wrapper>> {
    (!noticed.is_empty())
        .then(|| warnings::capture(noticed).map(Wrapper::Warnings))
        .transpose()
}

fn foreign_model(name: &str) -> Error {
    Error::unsupported(
        format!("cannot save the model `{name}`, whose type is not one of linfa-multilabel's"),
        "implement `MultiLabelModel::to_saved_part`, or save the built-in models inside it",
    )
}

/// Checks every invariant of the model. The record's footprint must have been checked. Only a record that
/// never left the program can have an `exposure`.
pub(super) fn restore(
    file: File,
    parts: &dyn PartReader,
    exposure: Option<&Exposure>,
) -> Result<AnyModel> {
    let mut wrappers = file.wrappers;
    let codings = Codings::restore(file.codings, &mut wrappers, parts)?;
    let mut id_column = None;
    if let Some(Wrapper::IdColumn(name)) = wrappers.first() {
        id_column = Some(name.as_str().into());
        wrappers.remove(0);
    }
    let taxonomy = schema::restore_taxonomy(&mut wrappers, file.schema.nlabels)?;
    wrappers.push(Wrapper::Member(file.schema, file.model));
    let misplaced = |what| Err(Error::custom(format!("{what} is out of place")));
    // The models after the wrapper at hand, the nearest last, each with the depth of its nesting.
    let mut models: Vec<(AnyModel, usize)> = Vec::new();
    while let Some(wrapper) = wrappers.pop() {
        let count = match &wrapper {
            Wrapper::Member(..) => 0,
            Wrapper::Blend(blend) => blend.weights.len(),
            _ => 1,
        };
        require(count <= models.len(), "a blend lacks a member")?;
        let inside = models.drain(models.len() - count..).rev();
        let (mut inside, depths): (Vec<AnyModel>, Vec<usize>) = inside.unzip();
        let depth = depths.into_iter().max().map_or(0, |deepest| deepest + 1);
        require_index(
            "the nesting of pipelines, searches and blends",
            depth,
            MAX_WRAPPERS + 1,
        )?;
        let model = match wrapper {
            Wrapper::Member(schema, model) => {
                let mut schema = schema::restore(schema, &codings)?;
                schema.id_column.clone_from(&id_column);
                if let Some(taxonomy) = &taxonomy {
                    require_count(
                        "labels in the taxonomy",
                        schema.nlabels,
                        taxonomy.order().len(),
                    )?;
                }
                (schema.taxonomy, schema.exposure) = (taxonomy.clone(), exposure.cloned());
                let stage = stages::restore(&mut wrappers, &schema)?;
                schema.selection = schema::restore_selection(&mut wrappers, schema.nfeatures)?;
                schema.profile = schema::restore_profile(&mut wrappers, schema.nfeatures)?;
                let can_warn = !matches!(model, Model::Own(_) | Model::Powerset(_));
                let noticed = restore_warnings(&mut wrappers, &schema, can_warn)?;
                schema.recipe = schema::restore_recipe(&mut wrappers)?;
                restore_innermost(model, schema, stage, noticed, parts)?
            }
            Wrapper::Blend(blend) => {
                let mut blend = compose::restore_blend(blend, inside)?;
                blend.data_warnings = restore_warnings(&mut wrappers, blend.schema(), true)?;
                AnyModel::new(blend)
            }
            Wrapper::Pipeline(it) => {
                let mut pipeline =
                    compose::restore_pipeline(it, inside.remove(0), &codings, parts)?;
                pipeline.schema.profile =
                    schema::restore_profile(&mut wrappers, pipeline.nfeatures())?;
                pipeline.schema.recipe = schema::restore_recipe(&mut wrappers)?;
                AnyModel::new(pipeline)
            }
            Wrapper::Search(it) => AnyModel::new(compose::restore_search(it, inside.remove(0))?),
            Wrapper::Warnings(_) => return Err(Error::custom(MISPLACED_WARNINGS)),
            Wrapper::OldVocabulary(_) | Wrapper::Vocabulary(..) | Wrapper::TermsPerText(_) => {
                return misplaced("a vocabulary");
            }
            Wrapper::Unit(..) | Wrapper::Legacy { .. } | Wrapper::Embedding(_) => {
                return misplaced("a column's coding");
            }
            Wrapper::Profile(_) | Wrapper::Vectors(_) => return misplaced("a profile"),
            Wrapper::Selection(_) => return misplaced("a selection"),
            Wrapper::SecondStage(_) | Wrapper::NameVectors { .. } => {
                return misplaced("a second stage");
            }
            Wrapper::Taxonomy { .. } => return misplaced("a taxonomy"),
            Wrapper::Recipe(_) => return misplaced("a recipe"),
            Wrapper::Pool(..) => return misplaced("a pool"),
            Wrapper::IdColumn(_) => return misplaced("the column of ids"),
        };
        models.push((model, depth));
    }
    require(models.len() == 1, "a member is in no blend")?;
    Ok(models.remove(0).0)
}

/// Takes the warnings that are last among `wrappers`, if any are.
fn restore_warnings(
    wrappers: &mut Vec<Wrapper>,
    schema: &Schema,
    can_warn: bool,
) -> Result<Vec<Warning>> {
    let Some(Wrapper::Warnings(records)) = wrappers.pop_if(|it| matches!(it, Wrapper::Warnings(_)))
    else {
        return Ok(Vec::new());
    };
    let noticed = warnings::restore(records, schema.nfeatures, schema.nlabels)?;
    require(can_warn && !noticed.is_empty(), MISPLACED_WARNINGS)?;
    Ok(noticed)
}

fn restore_innermost(
    model: Model,
    schema: Schema,
    stage: Option<Arc<SecondStage>>,
    data_warnings: Vec<Warning>,
    parts: &dyn PartReader,
) -> Result<AnyModel> {
    let takes_stage = match &model {
        Model::Relevance(_) => true,
        Model::Chain(_, inference) => values::restore_inference(inference).rule == Rule::Greedy,
        _ => false,
    };
    require(
        takes_stage || stage.is_none(),
        "a second stage is out of place",
    )?;
    let mut reader = LinkReader::new(&schema, parts);
    Ok(match model {
        Model::Relevance(links) => {
            let labels = links.iter().map(|link| link.label);
            require_ascending("labels of binary relevance", schema.nlabels, labels)?;
            let independent = links.iter().all(|link| link.parents.is_empty());
            require(independent, "a link of binary relevance has parents")?;
            let mut chain = reader.chain(links)?;
            (chain.stage, chain.data_warnings) = (stage, data_warnings);
            AnyModel::new(BinaryRelevance(chain))
        }
        Model::Chain(links, inference) => {
            let inference = values::restore_inference(&inference);
            let mut chain = reader.chain(links)?.with_inference(inference)?;
            (chain.stage, chain.data_warnings) = (stage, data_warnings);
            AnyModel::new(chain)
        }
        Model::Ensemble(members, inference) => {
            require(!members.is_empty(), "an ensemble has no chains")?;
            let mut chains = Vec::new();
            for (at, links) in members.into_iter().enumerate() {
                chains.push(within("chain", at, reader.chain(links))?);
            }
            let inference = values::restore_inference(&inference);
            AnyModel::new(EnsembleChain::new(chains, inference, data_warnings)?)
        }
        Model::Forest(forest, inference) => {
            let mut forest = forests::restore(forest, &inference, schema)?;
            forest.data_warnings = data_warnings;
            AnyModel::new(forest)
        }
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
