//! The models that may go into the blend, each tuned and sized for the data.

use std::ops::RangeInclusive;

use super::holdout::{FOLDS, sample_of};
use super::linear::usual_chains;
use super::search::{LinkTuner, Tuned};
use crate::data::{Moments, TrainingSet};
use crate::error::Result;
use crate::evaluation::metrics::{Metric, Optimum};
use crate::fit::compose::PipelineParams;
use crate::fit::estimator::EnsembleParams;
use crate::fit::stage::FEWEST_GROUPS;
use crate::fit::transform::{Impute, Transform, TransformModel};
use crate::learner::contract::BinaryLearner;
use crate::learner::{BoostedTrees, ExtraTrees, KernelLogistic};
use crate::model::{
    AnyEstimator, BinaryRelevance, EnsembleChain, Estimator, Inference, LabelForest, Pipeline,
};

/// Fewer landmarks than this, where there are more rows, do no better than a linear model.
const FEWEST_LANDMARKS: usize = 256;
/// A member's trial has one of its chains or trees in this many.
const TRIAL_ONE_IN: usize = 4;
/// An ensemble has as many chains as read about this many cells, in one pass for each link.
const CELLS: usize = 250_000_000;
/// If one kernel chain would read more, it gets fewer landmarks.
const MOST_CELLS_PER_CHAIN: usize = 800_000_000;
/// Past twice this many rows, the forest's leaves grow and its size does not.
const MOST_LEAVES: usize = 5000;
/// Past this many rows, there are fewer trees in proportion.
const ROWS_FOR_ALL_TREES: usize = 8000;
const TREES: RangeInclusive<usize> = 16..=200;

/// The fewest rows in a boosted tree's leaf.
const BOOSTED_LEAF: usize = 10;
const ROWS_PER_BOOSTED_LEAF: usize = 200;
const BOOSTED_LEAVES: RangeInclusive<usize> = 15..=63;
/// A node draws this many features for each unit of the square root of their number.
const DRAWS_PER_ROOT: f64 = 3.0;
/// A narrow table can afford to place its thresholds exactly.
const BINS_IN_ALL: usize = 16_384;
/// A tree takes as long to sort a row into its leaves as to sum this many cells.
const CELLS_PER_ROW: f64 = 4.0;
/// There are as many boosted chains as sum about this many cells, in one pass for each link.
const BOOSTED_CELLS: f64 = 3e6;
const MOST_BOOSTED_CHAINS: usize = 3;
/// The trial of a single chain may sum this many.
const MOST_BOOSTED_CELLS: f64 = 1e8;
/// A longer chain of trees is slow to predict, since every link walks its trees for every prefix.
const MOST_BOOSTED_CHAIN_LABELS: usize = 20;

/// A trial trains on a third of the rows, within these limits. More would slow it, and seldom change the members' ranking.
const TRIAL_ROWS: RangeInclusive<usize> = 3000..=20_000;
/// Any number of label sets per chain beyond this changes little.
pub(super) const SAMPLES: usize = 128;
const DRAWS: usize = 32;
/// Landmarks that are made from means gain little beyond this many.
const MOST_MEAN_LANDMARKS: usize = 1024;

pub(super) struct Member {
    /// With its settings, as [`Blend::choices`](crate::Blend::choices) gives it.
    pub(super) name: String,
    /// A cheaper form, to be compared with the others.
    pub(super) trial: AnyEstimator,
    pub(super) full: AnyEstimator,
    /// Whether it takes long for each label, so that a trial on a few labels should come first.
    pub(super) is_screened: bool,
}

pub(super) fn most_trial_rows(data: &TrainingSet<'_>) -> usize {
    (data.nrows() / 3).clamp(*TRIAL_ROWS.start(), *TRIAL_ROWS.end())
}

/// Sums over all the label sets if they are few, and else over draws.
pub(super) fn sampled(inference: Inference, nlabels: usize) -> Inference {
    match nlabels <= SAMPLES.ilog2() as usize {
        true => inference.samples(SAMPLES),
        false => inference.draws(DRAWS),
    }
}

/// The members worth a trial, of which there is at least one. `choices` gets a line on each of the others.
pub(super) fn candidates(
    data: &TrainingSet<'_>,
    metric: &Metric,
    seed: u64,
    choices: &mut Vec<String>,
) -> Result<Vec<Member>> {
    let fenced = data.fenced()?;
    let filled = match fenced.require_finite() {
        Ok(()) => fenced.narrowed(),
        Err(_) => fenced
            .with_records(Impute::mean().train(&fenced)?.transform(fenced.records())?)?
            .narrowed(),
    };
    // The tuner's own folds leave it as many rows as a trial has.
    let sample = sample_of(&filled, most_trial_rows(data) * FOLDS / (FOLDS - 1), seed)?;
    let (mut tuner, is_sample) = (LinkTuner::new(&sample, seed), sample.nrows() < data.nrows());
    if is_sample {
        tuner = tuner.for_sample();
    }
    let linear = tuner.linear(&sample)?;
    let values = filled.records().each_stored();
    let cells = values.filter(|&value| value != 0.0).count();
    let count = CELLS / data.nlabels() / (cells + data.nrows());
    let count = count.clamp(2, usual_chains(data));
    let mut members = vec![chains(data, "Linear chains", linear, count, seed)];
    if data.groups_or_rows().count < FEWEST_GROUPS {
        choices
            .push("Kernel chains and trees: not tried, as too few rows could be held out.".into());
        return Ok(members);
    }

    let kernel = KernelLogistic::new().seed(seed);
    let affordable = MOST_CELLS_PER_CHAIN / data.nlabels() / data.nrows();
    let landmarks = kernel.nlandmarks(data).min(affordable);
    if landmarks >= FEWEST_LANDMARKS.min(data.nrows()) {
        let links = CELLS / (landmarks * data.nrows());
        let landmarks = match data.support().is_waived() {
            true => landmarks,
            false => landmarks.min(MOST_MEAN_LANDMARKS),
        };
        // The best C hardly depends on their number.
        let in_tuning = if is_sample { landmarks / 2 } else { landmarks };
        let kernel = kernel.landmarks(in_tuning);
        let mut kernel = tuner.kernel(&sample.muted(), kernel, links / TRIAL_ONE_IN)?;
        kernel.learner = kernel.learner.landmarks(landmarks);
        kernel.settings += &format!(", up to {landmarks} landmarks");
        let count = (links / data.nlabels()).clamp(1, usual_chains(data));
        // Another seed gives other label orders than the linear chains have.
        members.push(chains(
            data,
            "Kernel chains",
            kernel,
            count,
            seed.wrapping_add(1),
        ));
    } else {
        choices.push(
            "Kernel chains: not tried, as so many rows and labels leave time and memory for too few landmarks.".into(),
        );
    }

    match boosted(data, &filled, metric, seed) {
        Some(member) => members.push(member),
        None => choices.push(
            "Boosted trees: not tried, as so many features and labels would take too long.".into(),
        ),
    }
    // A forest's leaves would reveal the labels of single rows, which `min_support` forbids.
    if data.support().is_waived() {
        members.push(forest(data, seed));
    }
    Ok(members)
}

/// `None` if even their trial would take too long. `filled` is the data narrowed, and without missing cells.
fn boosted(
    data: &TrainingSet<'_>,
    filled: &TrainingSet<'_>,
    metric: &Metric,
    seed: u64,
) -> Option<Member> {
    let mut moments = Moments::of(filled).to_vec();
    moments.retain(|it| it.count >= BOOSTED_LEAF);
    let width = moments.len().max(1) as f64;
    let cells = moments.iter().map(|it| it.count).sum::<usize>() as f64;
    let (nrows, nlabels) = (data.nrows(), data.nlabels());
    let draws = (DRAWS_PER_ROOT * width.sqrt()).min(width);
    // To leave a sparse column out of a tree saves little.
    let is_dense = 4.0 * cells > width * nrows as f64;
    let tree_share = (if is_dense { 2.0 * draws / width } else { 1.0 }).min(1.0);
    let work = nlabels as f64 * (tree_share * cells + CELLS_PER_ROW * nrows as f64);
    if work * (*TRIAL_ROWS.end() as f64 / nrows as f64).min(1.0) > MOST_BOOSTED_CELLS {
        return None;
    }
    let leaves =
        (nrows / ROWS_PER_BOOSTED_LEAF).clamp(*BOOSTED_LEAVES.start(), *BOOSTED_LEAVES.end());
    let learner = BoostedTrees::new()
        .trees(200)
        .learning_rate(0.12)
        .early_stopping(14)
        .leaves(leaves)
        .min_leaf(BOOSTED_LEAF)
        .tree_share(tree_share)
        .node_share(draws / width / tree_share)
        .bins((BINS_IN_ALL / width as usize).clamp(32, 255))
        .seed(seed);
    let links = BinaryRelevance::params(learner.clone()).boxed();
    let chains = |count| ensemble(data, learner.clone(), count, seed.wrapping_add(2)).boxed();
    let is_short = nlabels <= MOST_BOOSTED_CHAIN_LABELS;
    // A trial judges only the marginals, so it would not see that independent links favour the empty set.
    let (shape, full) = if is_short || metric.optimum() == Some(Optimum::LikeliestSet) {
        let count = ((BOOSTED_CELLS / work) as usize).clamp(1, MOST_BOOSTED_CHAINS);
        (format!("{count} in random order"), chains(count))
    } else {
        ("independent links".into(), links.clone())
    };
    Some(Member {
        name: format!("Boosted trees ({shape}, trees of up to {leaves} leaves)"),
        trial: if is_short { chains(1) } else { links },
        full,
        is_screened: true,
    })
}

fn forest(data: &TrainingSet<'_>, seed: u64) -> Member {
    let min_leaf = (data.nrows() / MOST_LEAVES).max(2);
    let trees =
        (TREES.end() * ROWS_FOR_ALL_TREES / data.nrows()).clamp(*TREES.start(), *TREES.end());
    let forest = |trees| {
        LabelForest::params(ExtraTrees::new().trees(trees).min_leaf(min_leaf).seed(seed)).boxed()
    };
    Member {
        name: format!("Forest ({trees} trees, leaves of at least {min_leaf} rows)"),
        trial: forest((trees / TRIAL_ONE_IN).max(*TREES.start())),
        full: forest(trees),
        is_screened: false,
    }
}

fn ensemble(
    data: &TrainingSet<'_>,
    learner: impl BinaryLearner,
    count: usize,
    seed: u64,
) -> EnsembleParams {
    (EnsembleChain::params(learner).chains(count).seed(seed))
        .inference(sampled(Inference::marginal(), data.nlabels()))
}

/// Missing features are filled in even if training has none, since new rows may.
fn chains(
    data: &TrainingSet<'_>,
    name: &str,
    tuned: Tuned<impl BinaryLearner + Clone>,
    count: usize,
    seed: u64,
) -> Member {
    let ensemble = |count| {
        let ensemble = ensemble(data, tuned.learner.clone(), count, seed);
        let pipeline = Pipeline::params(ensemble).step(Impute::mean());
        Fenced(tuned.add_step(pipeline)).boxed()
    };
    Member {
        name: format!("{name} ({count} in random order, {})", tuned.settings),
        trial: ensemble((count / TRIAL_ONE_IN).max(1)),
        full: ensemble(count),
        is_screened: false,
    }
}

/// Replaces the outliers before a step takes their mean. Trees need no such help.
struct Fenced(PipelineParams);

impl Estimator for Fenced {
    type Model = Pipeline;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Pipeline> {
        self.0.train(&data.fenced()?)
    }
}
