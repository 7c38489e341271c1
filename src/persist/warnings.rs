//! Warnings, to and from their records.

use super::record::{self, WarningKind as Kind};
use crate::error::{Error, Named, Result, require_index};
use crate::warning::Warning;

pub(super) fn capture(warnings: &[Warning]) -> Result<Vec<record::Warning>> {
    warnings.iter().map(capture_one).collect()
}

fn capture_one(warning: &Warning) -> Result<record::Warning> {
    let nothing = Named::among(None, 0);
    let (Named { index, name }, kind) = match warning.clone().without_cells() {
        Warning::ConstantLabel { label, value } => (label, Kind::ConstantLabel(value)),
        Warning::NotConverged {
            label,
            iterations,
            residual,
        } => (label, Kind::NotConverged(iterations, residual)),
        Warning::Outlier { feature } => (feature, Kind::Outlier),
        Warning::UnscaledFeature { feature, size } => (feature, Kind::UnscaledFeature { size }),
        Warning::UnlabelledRows { share } => (nothing, Kind::UnlabelledRows { share }),
        Warning::SearchOverBudget { row } => (nothing, Kind::SearchOverBudget { row }),
        Warning::NeverAbsent { label, present } => (label, Kind::NeverAbsent { present }),
        _ => {
            return Err(Error::unsupported(
                format!("cannot save a selection whose model warns of a data file ({warning})"),
                "have its `warnings` give only those of the fit",
            ));
        }
    };
    Ok(record::Warning { index, name, kind })
}

/// The warnings of a fit on so many features and labels.
pub(super) fn restore(
    warnings: Vec<record::Warning>,
    nfeatures: usize,
    nlabels: usize,
) -> Result<Vec<Warning>> {
    let restore_one = |record::Warning { index, name, kind }| {
        let named = |what, count| require_index(what, index, count).map(|()| Named { index, name });
        let (label, feature) = ("a warning's label", "a warning's feature");
        Ok(match kind {
            Kind::ConstantLabel(value) => Warning::ConstantLabel {
                label: named(label, nlabels)?,
                value,
            },
            Kind::NotConverged(iterations, residual) => Warning::NotConverged {
                label: named(label, nlabels)?,
                iterations,
                residual,
            },
            Kind::Outlier => Warning::Outlier {
                feature: named(feature, nfeatures)?,
            },
            Kind::OldExtremeValue { row, value } => Warning::ExtremeValue {
                row,
                feature: named(feature, nfeatures)?,
                value,
            },
            Kind::UnscaledFeature { size } => Warning::UnscaledFeature {
                feature: named(feature, nfeatures)?,
                size,
            },
            Kind::NeverAbsent { present } => Warning::NeverAbsent {
                label: named(label, nlabels)?,
                present,
            },
            Kind::UnlabelledRows { share } => Warning::UnlabelledRows { share },
            Kind::SearchOverBudget { row } => Warning::SearchOverBudget { row },
        })
    };
    warnings.into_iter().map(restore_one).collect()
}
