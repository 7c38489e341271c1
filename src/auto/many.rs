//! `auto` on many labels: the chain of `many_labels`, with its threshold tuned for the metric.

use super::linear::require_room;
use crate::data::{OTHER_ENCODER_SHARES, Schema, TrainingSet, USUAL_ENCODER_SHARE, Vectoriser};
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::fit::SharedLearner;
use crate::fit::estimator::ChainParams;
use crate::fit::order::FewParents;
use crate::fit::stage::{Names, trial_brier_score};
use crate::fit::transform::{Impute, SharedTransform, Step};
use crate::learner::SparseSvm;
use crate::model::{AnyModel, Blend, ClassifierChain, Decision, Estimator, Pipeline};
use crate::numeric::sort_by_value;
use crate::observe::Stage;

/// From so many labels, the other routes take several times as long as the sparse chain, and gain little.
const MANY_TAGS_OF_TEXT: usize = 200;
const MANY_LABELS: usize = 500;
/// With its longer texts cut to this, a fit's time does not depend on their length.
const TERMS_PER_TEXT: usize = 128;

pub(super) fn chain(metric: Metric) -> ChainParams {
    let terms = Vectoriser::words().word_grams(2).char_grams(4..=4);
    (ClassifierChain::params(SparseSvm::new()).order(FewParents::new()))
        .second_stage(metric)
        .terms(terms.max_terms_per_text(TERMS_PER_TEXT))
}

/// Whether the other routes would take too long on `data`.
pub(super) fn is_needed(data: &TrainingSet<'_>) -> bool {
    let has_text = data.records().has_text() || data.schema().has_terms();
    let many = if has_text {
        MANY_TAGS_OF_TEXT
    } else {
        MANY_LABELS
    };
    data.nlabels() >= many || require_room(data).is_err()
}

/// The vectorised data, with any missing values filled in. If there were some, also the schema before that, and the step.
fn prepared<'a>(
    data: &TrainingSet<'a>,
    terms: &Vectoriser,
) -> Result<(TrainingSet<'a>, Option<(Schema, Step)>)> {
    let data = data.vectorise(terms)?;
    if data.require_finite().is_ok() {
        return Ok((data, None));
    }
    let fenced = data.fenced()?;
    let (imputer, mut schema) = (
        SharedTransform::new(Impute::mean()),
        fenced.schema().clone(),
    );
    let (step, output) = imputer.train(&fenced)?;
    schema.record("steps.0", &imputer.recipe);
    Ok((output, Some((schema, step))))
}

/// `terms` with the encoder's share that has the least Brier score on held-out rows.
fn with_best_share(
    terms: Vectoriser,
    learner: &SharedLearner,
    data: &TrainingSet<'_>,
    seed: u64,
    choices: &mut Vec<String>,
) -> Result<Vectoriser> {
    data.encode_texts()?;
    let (names, mut tried) = (Names::of(data)?, Vec::new());
    data.observer()
        .begin(Stage::Tuning, 1 + OTHER_ENCODER_SHARES.len())?;
    for share in [USUAL_ENCODER_SHARE]
        .into_iter()
        .chain(OTHER_ENCODER_SHARES)
    {
        let (coded, _) = prepared(&data.muted(), &terms.clone().encoder_share(share))?;
        let Some(score) = trial_brier_score(learner, (&coded.fenced()?, &names), seed)? else {
            return Ok(terms);
        };
        tried.push((share, score));
        data.observer().advance(1)?;
    }
    sort_by_value(&mut tried, |it| it.1);
    let describe = |(share, score): &(f64, f64)| format!("{score:.3e} at {:.0}%", 100.0 * share);
    choices.push(format!(
        "The encoder's share: {:.0}%. On held-out rows, the Brier score was {}.",
        100.0 * tried[0].0,
        Vec::from_iter(tried.iter().map(describe)).join("; ")
    ));
    Ok(terms.encoder_share(tried[0].0))
}

pub(super) fn train(
    metric: &Metric,
    data: &TrainingSet<'_>,
    seed: u64,
    mut choices: Vec<String>,
) -> Result<Blend> {
    let params = chain(metric.clone()).trial_seed(seed);
    let mut terms = params.usual_vectoriser(data);
    if data.encoder().is_some() && data.records().has_text() {
        terms = with_best_share(terms, &params.learner, data, seed, &mut choices)?;
    }
    let (data, imputer) = prepared(data, &terms)?;
    let chain = params.train(&data)?;
    let stage = chain
        .stage
        .clone()
        .expect("the parameters have a second stage");
    let names = if stage.reads_names() {
        ", with the tags' names as evidence"
    } else {
        ""
    };
    choices.push(format!(
        "Sparse SVMs, as in `many_labels`, for {} rows and {} labels. A second stage gives their probabilities{names}.",
        data.nrows(),
        data.nlabels()
    ));
    let least = if stage.at_least_one {
        ", and at least one"
    } else {
        ""
    };
    choices.push(format!(
        "Prediction: the labels above {}{least}.",
        stage.threshold
    ));
    let mut model = AnyModel::new(chain);
    if let Some((schema, step)) = imputer {
        model = AnyModel::new(Pipeline::without_rule(schema, vec![step], model));
    }
    let mut blend = Blend::from_members([(1.0, model)])?;
    let thresholds = vec![stage.threshold; data.nlabels()];
    blend.decision = Decision::above_probabilities(thresholds, stage.at_least_one);
    blend.choices = choices;
    Ok(blend)
}
