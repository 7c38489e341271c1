//! `auto` on text: a calibrated SVM for each label.

mod calibration;
mod search;
mod svms;

use calibration::Calibration;
use search::{Recipe, search};

use super::decision::ChosenRule;
use super::holdout::FEWEST_GROUPS;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::model::Blend;

/// Every row of `data` has a weight and a known label.
pub(super) fn train(
    metric: &Metric,
    data: &TrainingSet<'_>,
    seed: u64,
    mut choices: Vec<String>,
) -> Result<Blend> {
    let (recipe, calibration, decision) = if data.groups_or_rows().count < FEWEST_GROUPS {
        let recipe = Recipe::first(data);
        choices.push(format!(
            "SVMs ({recipe}): neither tuned nor calibrated, as too few rows could be held out."
        ));
        let decision = ChosenRule::choose(metric, None)?;
        (recipe, Calibration::usual(data.nlabels()), decision)
    } else {
        // A held-out outlier that its training rows never showed would flatten its label's calibration.
        let fenced = data.fenced()?;
        let (recipe, rows, margins) = search(&fenced, seed, &mut choices)?;
        let rows = data.select_rows(&rows)?;
        let calibration = Calibration::fit(&rows, margins.view());
        let probabilities = calibration.probabilities(margins);
        let decision = ChosenRule::choose_for_independent(metric, rows, probabilities)?;
        (recipe, calibration, decision)
    };
    let inputs = svms::SvmFeatures::learn(data, &recipe.vectoriser(data))?;
    let model = inputs.finish(recipe.c, &calibration, &mut choices)?;
    choices.push(decision.choice);
    let mut blend = Blend::from_members([(1.0, model)])?.with_inference(decision.inference)?;
    blend.curve = calibration.curve;
    blend.decision = decision.thresholds.unwrap_or(blend.decision);
    blend.choices = choices;
    Ok(blend)
}
