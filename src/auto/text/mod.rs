//! `auto` on text: an SVM for each label, and a second stage.

mod search;
mod svms;

use search::{Setup, held_out_cells, search};

use super::decision::ChosenRule;
use crate::data::{Recipe, TrainingSet, Vectoriser};
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::fit::stage::{FEWEST_GROUPS, KeptStage, Names, StageFit};
use crate::model::{AnyModel, Blend, Innermost, MultiLabelModel, Structure};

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
    let (setup, fit, decision) = if data.groups_or_rows().count < FEWEST_GROUPS {
        let setup = Setup::first(data);
        choices.push(format!(
            "SVMs ({setup}): neither tuned nor calibrated, as too few rows could be held out."
        ));
        let decision = ChosenRule::choose(metric, None)?;
        (setup, StageFit::usual(data.nlabels()), decision)
    } else {
        // A held-out outlier that its training rows never showed would flatten its label's calibration.
        let fenced = data.fenced()?;
        let (setup, rows, cells) = search(&fenced, &names, seed, &mut choices)?;
        let (rows, fit) = (data.select_rows(&rows)?, StageFit::of(&cells)?);
        let probabilities = fit.probabilities(&cells);
        let decision = ChosenRule::choose_for_independent(metric, rows, probabilities)?;
        (setup, fit, decision)
    };
    let member = Member {
        vectoriser: setup.vectoriser(data),
        c: setup.c,
        seed,
        kept: None,
    };
    let model = member.finish(data, &fit, &names, &mut choices)?;
    choices.push(decision.choice);
    let mut blend = Blend::from_members([(1.0, model)])?.with_inference(decision.inference)?;
    blend.decision = decision.thresholds.unwrap_or(blend.decision);
    blend.choices = choices;
    Ok(blend)
}

/// What the recipe of the SVMs, and of any pipeline for their other columns, calls their method.
const METHOD: &str = "TextSvms";

pub(super) fn is_member(model: &dyn MultiLabelModel) -> bool {
    let is_blend = matches!(model.structure(), Structure::Blend(_));
    model.schema().recipe.text("method") == Some(METHOD) && !is_blend
}

/// The choices that the blend's one member is fitted by.
pub(super) struct Member {
    vectoriser: Vectoriser,
    c: f64,
    seed: u64,
    kept: Option<KeptStage>,
}

impl Member {
    /// Those of a fitted member.
    pub(super) fn like(model: &dyn MultiLabelModel) -> Result<Self> {
        let (recipe, chains) = (
            &model.schema().recipe,
            Innermost::of(model).model.structure().chains(),
        );
        let (c, seed) = recipe.get("method")?;
        Ok(Self {
            vectoriser: recipe.get("method.terms")?,
            c,
            seed,
            kept: chains.and_then(|it| KeptStage::of(&it.members[0])),
        })
    }

    pub(super) fn train(&self, data: &TrainingSet<'_>) -> Result<AnyModel> {
        data.encode_texts()?;
        let names = KeptStage::names(self.kept.as_ref(), data)?;
        let fit = match self.kept.as_ref().and_then(|it| it.fit(data)) {
            Some(kept) => kept,
            None if data.groups_or_rows().count < FEWEST_GROUPS => StageFit::usual(data.nlabels()),
            None => StageFit::of(&held_out_cells(
                &data.fenced()?,
                &names,
                (&self.vectoriser, self.c),
                self.seed,
            )?)?,
        };
        self.finish(data, &fit, &names, &mut Vec::new())
    }

    fn finish(
        &self,
        data: &TrainingSet<'_>,
        fit: &StageFit,
        names: &Names,
        choices: &mut Vec<String>,
    ) -> Result<AnyModel> {
        let mut method = Recipe::of_part(METHOD, &(self.c, self.seed));
        method.set(".terms", &self.vectoriser);
        let data = KeptStage::recording(self.kept.as_ref(), data).recording("method", &method);
        let inputs = svms::SvmFeatures::learn(&data, &self.vectoriser, names)?;
        inputs.finish(self.c, fit.stage(&data, names), names, choices)
    }
}
