//! `auto` on text: a calibrated SVM for each label.

mod calibration;
mod inputs;
mod links;
mod recipe;
mod search;

use super::decision::ChosenRule;
use super::members::FEWEST_GROUPS;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::fit::compose::Blend;
use calibration::Calibration;
use recipe::Recipe;
use search::Search;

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
        let decision = ChosenRule::choose(metric, data, None)?;
        (recipe, Calibration::usual(data.nlabels()), decision)
    } else {
        // A held-out outlier that its training rows never showed would flatten its label's calibration.
        let fenced = data.fenced()?;
        let (recipe, held_out) = Search::new(&fenced, seed)?.run(&mut choices)?;
        let rows = data.select_rows(&held_out.rows)?;
        let calibration = Calibration::fit(&rows, held_out.margins.view());
        let probabilities = calibration.probabilities(held_out.margins);
        let decision = ChosenRule::choose_for_independent(metric, rows, probabilities)?;
        (recipe, calibration, decision)
    };
    let inputs = inputs::SvmFeatures::learn(data, &recipe.vectoriser(data))?;
    let svms = inputs.fit(recipe.c)?;
    let model = links::finish(inputs, &svms, &calibration, &mut choices)?;
    choices.push(decision.choice);
    let mut blend = Blend::from_members([(1.0, model)])?.with_inference(decision.inference)?;
    blend.curve = calibration.curve;
    (blend.thresholds, blend.choices) = (decision.thresholds, choices);
    Ok(blend)
}
