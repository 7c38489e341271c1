//! `auto` on text: an SVM for each label, and a second stage.

mod search;
mod svms;

use search::{Recipe, search};

use super::decision::ChosenRule;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::fit::stage::{FEWEST_GROUPS, Names, StageFit};
use crate::model::Blend;

/// Every row of `data` has a weight and a known label.
pub(super) fn train(
    metric: &Metric,
    data: &TrainingSet<'_>,
    seed: u64,
    mut choices: Vec<String>,
) -> Result<Blend> {
    data.encode_texts()?;
    let names = Names::of(data)?;
    choices.extend(names.choice.clone());
    let (recipe, fit, decision) = if data.groups_or_rows().count < FEWEST_GROUPS {
        let recipe = Recipe::first(data);
        choices.push(format!(
            "SVMs ({recipe}): neither tuned nor calibrated, as too few rows could be held out."
        ));
        let decision = ChosenRule::choose(metric, None)?;
        (recipe, StageFit::usual(data.nlabels()), decision)
    } else {
        // A held-out outlier that its training rows never showed would flatten its label's calibration.
        let fenced = data.fenced()?;
        let (recipe, rows, cells) = search(&fenced, &names, seed, &mut choices)?;
        let (rows, fit) = (data.select_rows(&rows)?, StageFit::of(&cells)?);
        let probabilities = fit.probabilities(&cells);
        let decision = ChosenRule::choose_for_independent(metric, rows, probabilities)?;
        (recipe, fit, decision)
    };
    let inputs = svms::SvmFeatures::learn(data, &recipe.vectoriser(data), &names)?;
    let model = inputs.finish(recipe.c, fit.stage(data, &names), &names, &mut choices)?;
    choices.push(decision.choice);
    let mut blend = Blend::from_members([(1.0, model)])?.with_inference(decision.inference)?;
    blend.decision = decision.thresholds.unwrap_or(blend.decision);
    blend.choices = choices;
    Ok(blend)
}
