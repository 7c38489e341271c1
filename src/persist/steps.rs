//! Pipeline steps, to and from their records.

use super::checks::{require, require_ascending, require_numbers};
use super::own::{self, PartReader};
use super::record::{self, Transform, WarningKind};
use super::schema::Codings;
use crate::error::{Error, Named, Result, require_index};
use crate::selection::FittedSelection;
use crate::transform::{FittedImpute, FittedScale, FittedTfIdf, Step};
use crate::warning::Warning;

pub(super) fn capture(step: &Step, codings: &mut Codings) -> Result<record::Step> {
    Ok(record::Step {
        coding: codings.index_of(step.columns.as_ref()),
        transform: capture_transform(step)?,
    })
}

fn capture_transform(step: &Step) -> Result<Transform> {
    if let Some(FittedImpute { fills }) = step.downcast_ref().cloned() {
        return Ok(Transform::Impute { fills });
    }
    if let Some(FittedScale { offsets, scales }) = step.downcast_ref().cloned() {
        return Ok(Transform::Scale { offsets, scales });
    }
    if let Some(FittedTfIdf {
        idf,
        sublinear,
        normalize,
    }) = step.downcast_ref().cloned()
    {
        return Ok(Transform::TfIdf {
            idf,
            sublinear,
            normalize,
        });
    }
    if let Some(FittedSelection { kept, warnings, .. }) = step.downcast_ref() {
        return Ok(Transform::Select {
            kept: kept.clone(),
            warnings: warnings
                .iter()
                .map(capture_warning)
                .collect::<Result<_>>()?,
        });
    }
    if let Some(part) = step.model.to_saved_part()? {
        let (noutputs, part) = (step.nfeatures, own::capture(part));
        return Ok(Transform::Own { noutputs, part });
    }
    Err(Error::unsupported(
        format!("cannot save the step `{}`", step.name),
        "implement `TransformModel::to_saved_part`, or apply it to the data before the pipeline",
    ))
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
    Ok(match step.transform {
        Transform::Own { part, .. } => {
            require(noutputs > 0, "a step gives no features")?;
            let mut step = parts.step(&part)?;
            (step.nfeatures, step.columns) = (noutputs, columns);
            step.require_sources_below(ninputs)?;
            step
        }
        Transform::Impute { fills } => {
            require_numbers("fills", ninputs, &fills)?;
            Step::new(FittedImpute { fills }, noutputs, columns)
        }
        Transform::Scale { offsets, scales } => {
            require_numbers("offsets", ninputs, &offsets)?;
            require_factors("scales", ninputs, &scales)?;
            Step::new(FittedScale { offsets, scales }, noutputs, columns)
        }
        Transform::TfIdf {
            idf,
            sublinear,
            normalize,
        } => {
            require_factors("IDF weights", ninputs, &idf)?;
            Step::new(
                FittedTfIdf {
                    idf,
                    sublinear,
                    normalize,
                },
                noutputs,
                columns,
            )
        }
        Transform::Select { kept, warnings } => {
            require_ascending("kept features", ninputs, kept.iter().copied())?;
            let warnings = warnings
                .into_iter()
                .map(|warning| restore_warning(warning, nlabels));
            let warnings = warnings.collect::<Result<_>>()?;
            Step::new(
                FittedSelection {
                    kept,
                    ninputs,
                    warnings,
                },
                noutputs,
                columns,
            )
        }
    })
}

fn require_factors(what: &'static str, count: usize, factors: &[f64]) -> Result<()> {
    require_numbers(what, count, factors)?;
    let positive = factors.iter().all(|&factor| factor > 0.0);
    require(positive, "a feature's factor is not above 0")
}

fn capture_warning(warning: &Warning) -> Result<record::Warning> {
    let (label, kind) = match *warning {
        Warning::ConstantLabel { ref label, value } => (label, WarningKind::ConstantLabel(value)),
        Warning::NotConverged {
            ref label,
            iterations,
            residual,
        } => (
            label,
            WarningKind::NotConverged {
                iterations,
                residual,
            },
        ),
        _ => {
            return Err(Error::unsupported(
                format!("cannot save a selection whose model warns of a data file ({warning})"),
                "have its `warnings` give only those of the fit",
            ));
        }
    };
    Ok(record::Warning {
        label: label.index,
        name: label.name.clone(),
        kind,
    })
}

fn restore_warning(warning: record::Warning, nlabels: usize) -> Result<Warning> {
    require_index("a warning's label", warning.label, nlabels)?;
    let label = Named {
        index: warning.label,
        name: warning.name,
    };
    Ok(match warning.kind {
        WarningKind::ConstantLabel(value) => Warning::ConstantLabel { label, value },
        WarningKind::NotConverged {
            iterations,
            residual,
        } => Warning::NotConverged {
            label,
            iterations,
            residual,
        },
    })
}
