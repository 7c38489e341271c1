//! Pipeline steps, to and from their records.

use super::checks::{require, require_indices, require_numbers};
use super::decoders::{PartReader, capture_part};
use super::record::{self, Columnwise, Transform};
use super::schema::Codings;
use super::{values, warnings};
use crate::data::{Occurring, PerFeature};
use crate::error::{Error, Result};
use crate::model::{FittedImpute, FittedScale, FittedSelection, FittedTfIdf, Step, StepStructure};

pub(super) fn capture(step: &Step, codings: &mut Codings) -> Result<record::Step> {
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
pub(super) fn restore(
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
