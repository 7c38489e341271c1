//! Pipelines with their steps, grid searches and blends, to and from their records, without the models inside.

use super::checks::{require, require_finite, require_indices, require_numbers, within};
use super::decoders::{PartReader, capture_part};
use super::record::{self, Columnwise, Transform};
use super::schema::{self, Codings};
use super::{values, warnings};
use crate::data::{Features, Occurring, PerFeature};
use crate::error::{Error, Result, require_count, require_index};
use crate::model::{
    AnyModel, Basis, Blend, Candidate, Curve, Cut, Decision, FittedImpute, FittedScale,
    FittedSelection, FittedTfIdf, FoldScores, GridSearch, Innermost, MultiLabelModel, Pipeline,
    Step, StepStructure, if_supported,
};

pub(super) fn capture_pipeline(
    pipeline: &Pipeline,
    codings: &mut Codings,
) -> Result<record::Pipeline> {
    let schema = schema::capture(&pipeline.schema, codings);
    let steps = pipeline
        .steps
        .iter()
        .map(|step| capture_step(step, codings));
    Ok(record::Pipeline {
        schema,
        steps: steps.collect::<Result<_>>()?,
        cut: match &pipeline.decision.cut {
            Cut::Model => record::Cut::Model,
            Cut::Thresholds(thresholds) => record::Cut::Thresholds(thresholds.clone()),
            Cut::TopK(k) => record::Cut::TopK(*k),
        },
        basis: match pipeline.decision.basis {
            Basis::Probabilities => record::Basis::Probabilities,
            Basis::Scores => record::Basis::Scores,
        },
        at_least_one: pipeline.decision.at_least_one,
    })
}

pub(super) fn restore_pipeline(
    pipeline: record::Pipeline,
    model: AnyModel,
    codings: &Codings,
    parts: &dyn PartReader,
) -> Result<Pipeline> {
    let mut schema = schema::restore(pipeline.schema, codings)?;
    schema.id_column = model.schema().id_column.clone();
    schema.taxonomy = model.schema().taxonomy.clone();
    let (mut steps, mut width, mut columns) =
        (Vec::new(), schema.nfeatures, schema.columns.clone());
    for (at, step) in pipeline.steps.into_iter().enumerate() {
        let step = restore_step(step, width, schema.nlabels, codings, parts);
        let step = within("step", at, step)?;
        (width, columns) = (step.nfeatures, step.columns.clone());
        steps.push(step);
    }
    let inner = model.schema();
    require_count("features in a pipeline's model", width, inner.nfeatures)?;
    require_count(
        "labels in a pipeline's model",
        schema.nlabels,
        inner.nlabels,
    )?;
    let same_names =
        agree(&columns, &inner.columns) && agree(&schema.label_names, &inner.label_names);
    require(same_names, "a pipeline and its model have different names")?;
    let decision = Decision {
        cut: restore_cut(pipeline.cut, schema.nlabels)?,
        basis: restore_basis(&pipeline.basis, &model)?,
        at_least_one: pipeline.at_least_one,
    };
    Ok(Pipeline {
        decision,
        ..Pipeline::without_rule(schema, steps, model)
    })
}

fn agree<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
    a.is_none() || b.is_none() || a == b
}

fn restore_cut(cut: record::Cut, nlabels: usize) -> Result<Cut> {
    match cut {
        record::Cut::Model => Ok(Cut::Model),
        record::Cut::Thresholds(thresholds) => {
            restore_thresholds(thresholds, nlabels).map(Cut::Thresholds)
        }
        record::Cut::TopK(k) => {
            let in_range = (1..=nlabels).contains(&k);
            require(in_range, "`top_k` is not from 1 to the number of labels")?;
            Ok(Cut::TopK(k))
        }
    }
}

fn restore_thresholds(thresholds: Vec<f64>, nlabels: usize) -> Result<Vec<f64>> {
    require_count("thresholds", nlabels, thresholds.len())?;
    require(!thresholds.iter().any(|t| t.is_nan()), "a threshold is NaN")?;
    Ok(thresholds)
}

fn restore_basis(basis: &record::Basis, model: &AnyModel) -> Result<Basis> {
    if matches!(basis, record::Basis::Scores) {
        return Ok(Basis::Scores);
    }
    let no_rows = Features::dense(0, model.nfeatures(), Vec::new());
    let given = if_supported(model.probabilities(&no_rows))?.is_some();
    require(
        given,
        "a rule reads probabilities that its model does not give",
    )?;
    Ok(Basis::Probabilities)
}

pub(super) fn capture_search(search: &GridSearch) -> record::Search {
    let candidate = |candidate: &Candidate| record::Candidate {
        name: candidate.name.clone(),
        metric: candidate.scores.name.clone(),
        values: candidate.scores.values.clone(),
        skipped: candidate.scores.skipped,
        unconverged_folds: candidate.unconverged_folds,
    };
    record::Search {
        candidates: search.candidates.iter().map(candidate).collect(),
        best: search.best,
    }
}

pub(super) fn restore_search(search: record::Search, model: AnyModel) -> Result<GridSearch> {
    require_index("a search's winner", search.best, search.candidates.len())?;
    let candidates = search.candidates.into_iter().map(restore_candidate);
    Ok(GridSearch {
        candidates: candidates.collect::<Result<_>>()?,
        best: search.best,
        model,
    })
}

fn restore_candidate(candidate: record::Candidate) -> Result<Candidate> {
    let values = candidate.values;
    require(
        values.iter().any(Option::is_some),
        "a candidate has no score",
    )?;
    require_finite("folds' scores", values.iter().flatten())?;
    let counted = candidate.unconverged_folds <= values.len();
    require(counted, "a candidate has more unconverged folds than folds")?;
    Ok(Candidate {
        name: candidate.name,
        scores: FoldScores {
            name: candidate.metric,
            values,
            skipped: candidate.skipped,
        },
        unconverged_folds: candidate.unconverged_folds,
    })
}

pub(super) fn capture_blend(blend: &Blend) -> record::Blend {
    record::Blend {
        weights: blend.members().iter().map(|(weight, _)| *weight).collect(),
        inference: values::capture_inference(blend.inference()),
        thresholds: blend
            .thresholds()
            .map(|values| (values.to_vec(), blend.decision.at_least_one)),
        curve: blend.curve.map(|it| (it.intercept, it.slopes)),
        choices: blend.choices.clone(),
    }
}

/// There is a member for each weight.
pub(super) fn restore_blend(record: record::Blend, members: Vec<AnyModel>) -> Result<Blend> {
    let blend = Blend::from_members(record.weights.into_iter().zip(members))?;
    let mut blend = blend.with_inference(values::restore_inference(&record.inference))?;
    if let Some((values, at_least_one)) = record.thresholds {
        let values = restore_thresholds(values, blend.nlabels())?;
        blend.decision = Decision::above_probabilities(values, at_least_one);
    }
    if let Some((intercept, slopes)) = record.curve {
        let rises = slopes.iter().all(|slope| (0.0..=1e100).contains(slope));
        require(
            rises && intercept.is_finite(),
            "a blend's curve is out of range",
        )?;
        let is_plain = |only: &AnyModel| Innermost::of(only).curve.is_none();
        require(
            blend.independent_member().is_some_and(is_plain),
            "a blend's curve is out of place",
        )?;
        blend.curve = Some(Curve { intercept, slopes });
    }
    blend.choices = record.choices;
    Ok(blend)
}

fn capture_step(step: &Step, codings: &mut Codings) -> Result<record::Step> {
    Ok(record::Step {
        coding: codings.index_of(step.columns.as_ref()),
        transform: capture_transform(step)?,
    })
}

fn capture_transform(step: &Step) -> Result<Transform> {
    let columnwise = |numbers: &PerFeature, record| {
        let listed = numbers.occurring.as_ref().map(|it| it.features().to_vec());
        Transform::Columnwise(listed, record)
    };
    Ok(match step.model.structure() {
        StepStructure::Impute(it) => {
            let fills = it.fills.values.clone();
            columnwise(&it.fills, Columnwise::Impute { fills })
        }
        StepStructure::Scale(it) => {
            let (offsets, scales) = (it.offsets.values.clone(), it.scales.values.clone());
            columnwise(&it.scales, Columnwise::Scale { offsets, scales })
        }
        StepStructure::TfIdf(it) => {
            let record = Columnwise::TfIdf(it.idf.values.clone(), it.sublinear, it.normalize);
            columnwise(&it.idf, record)
        }
        StepStructure::Selection(it) => Transform::Select {
            kept: it.kept.clone(),
            warnings: warnings::capture(&it.warnings)?,
        },
        StepStructure::Opaque => {
            let part = step.model.to_saved_part()?.ok_or_else(|| {
                Error::unsupported(
                    format!("cannot save the step `{}`", step.name),
                    "implement `TransformModel::to_saved_part`, or apply it to the data before the pipeline",
                )
            })?;
            let (noutputs, part) = (step.nfeatures, capture_part(part));
            Transform::Own { noutputs, part }
        }
    })
}

/// A step that takes `ninputs` features, in a pipeline of `nlabels` labels.
fn restore_step(
    step: record::Step,
    ninputs: usize,
    nlabels: usize,
    codings: &Codings,
    parts: &dyn PartReader,
) -> Result<Step> {
    let noutputs = match &step.transform {
        // With nothing kept, the step gives a column of zeros.
        Transform::Select { kept, .. } => kept.len().max(1),
        Transform::Own { noutputs, .. } => *noutputs,
        _ => ninputs,
    };
    let columns = codings.get(step.coding, noutputs)?;
    let columnwise = |listed, step| restore_columnwise(step, listed, ninputs);
    let mut restored = match step.transform {
        Transform::Own { part, .. } => {
            require(noutputs > 0, "a step gives no features")?;
            parts.step(&part)?
        }
        Transform::Columnwise(listed, step) => columnwise(listed, step)?,
        Transform::OldNarrow(listed, step) => columnwise(Some(listed), step)?,
        Transform::OldImpute(fills) => columnwise(None, Columnwise::Impute { fills })?,
        Transform::OldScale(offsets, scales) => {
            columnwise(None, Columnwise::Scale { offsets, scales })?
        }
        Transform::OldTfIdf(idf, sublinear, normalize) => {
            columnwise(None, Columnwise::TfIdf(idf, sublinear, normalize))?
        }
        Transform::Select { kept, warnings } => {
            require_indices("kept features", ninputs, &kept)?;
            let warnings = warnings::restore(warnings, ninputs, nlabels)?;
            Step::new(FittedSelection {
                kept,
                ninputs,
                warnings,
            })
        }
    };
    (restored.nfeatures, restored.columns) = (noutputs, columns);
    restored.require_sources_below(ninputs)?;
    Ok(restored)
}

fn restore_columnwise(
    step: Columnwise,
    listed: Option<Vec<usize>>,
    ninputs: usize,
) -> Result<Step> {
    let occurring = listed.map(|features| values::restore_occurring(features, ninputs));
    let occurring = occurring.transpose()?;
    let count = (occurring.as_deref()).map_or(ninputs, Occurring::narrow_width);
    let numbers = |what, values: Vec<f64>| {
        require_numbers(what, count, &values).map(|()| PerFeature::new(values, occurring.clone()))
    };
    let factors = |what, values| {
        let factors = numbers(what, values)?;
        let positive = factors.values.iter().all(|&factor| factor > 0.0);
        require(positive, "a feature's factor is not above 0").map(|()| factors)
    };
    Ok(match step {
        Columnwise::Impute { fills } => {
            let fills = numbers("fills", fills)?;
            Step::new(FittedImpute { fills })
        }
        Columnwise::Scale { offsets, scales } => {
            let (offsets, scales) = (numbers("offsets", offsets)?, factors("scales", scales)?);
            let stays_sparse = occurring.is_none() || offsets.values[count - 1] == 0.0;
            require(stays_sparse, "the unlisted features have an offset")?;
            Step::new(FittedScale { offsets, scales })
        }
        Columnwise::TfIdf(idf, sublinear, normalize) => {
            let idf = factors("IDF weights", idf)?;
            Step::new(FittedTfIdf {
                idf,
                sublinear,
                normalize,
            })
        }
    })
}
