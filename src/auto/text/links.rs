//! From fitted SVMs to a small model that gives probabilities.

use std::sync::Arc;

use super::calibration::Calibration;
use super::inputs::SvmFeatures;
use crate::error::Result;
use crate::fit::compose::Pipeline;
use crate::fit::estimator::BinaryRelevance;
use crate::model::AnyModel;
use crate::model::chain::LinkSequence;
use crate::model::link::Link;

/// The weights that are kept: in all, or for each label if that is more. Each takes 5 bytes in a file.
const MOST_WEIGHTS: usize = 1_800_000;
const WEIGHTS_PER_LABEL: usize = 10_000;

/// Folds the calibration and the emphasis into the weights, rounds those to `f32`, and drops the ones
/// that move the margins least.
pub(super) fn finish(
    inputs: SvmFeatures<'_>,
    svms: &BinaryRelevance,
    calibration: &Calibration,
    choices: &mut Vec<String>,
) -> Result<AnyModel> {
    let SvmFeatures {
        schema,
        steps,
        emphasis,
        data,
        mean_squares,
    } = inputs;
    // A rare term matters to few rows, but much to those, so this lies between its size and its mean effect.
    let sizes: Vec<f64> = mean_squares.iter().map(|it| it.powf(0.25)).collect();
    let effect = |(at, weight): (usize, f64)| (weight.abs() * sizes[at]) as f32;
    let mut effects = Vec::new();
    for link in svms.links() {
        effects.extend(link.linear()?.nonzero_weights().map(effect));
    }
    let (count, most) = (
        effects.len(),
        MOST_WEIGHTS.max(WEIGHTS_PER_LABEL * data.nlabels()),
    );
    let mut least = -1.0;
    if count > most {
        least = *effects
            .select_nth_unstable_by(most, |a, b| b.total_cmp(a))
            .1;
        choices.push(format!(
            "Weights: the {most} of {count} that matter most are kept."
        ));
    }
    drop(effects);

    let nfeatures = data.nfeatures();
    let calibrated = |link: &Link| {
        if link.constant_value().is_some() {
            return Ok(link.clone());
        }
        let (svm, line) = (link.linear()?, calibration.lines[link.label()]);
        let kept = svm.nonzero_weights().filter(|&entry| effect(entry) > least);
        let folded = |(at, weight): (usize, f64)| {
            (at, f64::from((line.slope * weight * emphasis[at]) as f32))
        };
        let model = (svm.calibrated(line.slope, line.intercept))
            .with_sparse_weights(nfeatures, kept.map(folded))?;
        Ok(Link::fitted(
            link.label(),
            Vec::new(),
            nfeatures,
            Arc::new(model),
        ))
    };
    let links = svms.links().iter().map(calibrated).collect::<Result<_>>()?;
    let model = AnyModel::new(BinaryRelevance {
        sequence: LinkSequence::new(data.schema().clone(), links)?,
        // What the SVMs noticed in their scaled inputs is nothing that the user can find in the data.
        data_warnings: [
            &data.labels().never_absent(schema.label_names()),
            data.fenced_cells(),
        ]
        .concat(),
    });
    Ok(match steps.is_empty() {
        true => model,
        false => AnyModel::new(Pipeline::without_rule(schema, steps, model)),
    })
}
