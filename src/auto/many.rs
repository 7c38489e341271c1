//! `auto` on many labels: the chain of `many_labels`, with its threshold tuned for the metric.

use super::linear::require_room;
use crate::data::{TrainingSet, Vectoriser};
use crate::error::Result;
use crate::evaluation::metrics::Metric;
use crate::fit::estimator::ChainParams;
use crate::fit::order::FewParents;
use crate::fit::transform::{Impute, SharedTransform};
use crate::learner::SparseSvm;
use crate::model::{AnyModel, Blend, ClassifierChain, Decision, Estimator, Pipeline};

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

pub(super) fn train(
    metric: &Metric,
    data: &TrainingSet<'_>,
    seed: u64,
    mut choices: Vec<String>,
) -> Result<Blend> {
    let params = chain(metric.clone()).trial_seed(seed);
    let mut data = data.vectorise(&params.usual_vectoriser(data))?;
    let mut imputer = None;
    if data.require_finite().is_err() {
        let fenced = data.fenced()?;
        let (step, output) = SharedTransform::new(Impute::mean()).train(&fenced)?;
        (imputer, data) = (Some((fenced.schema().clone(), step)), output);
    }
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
