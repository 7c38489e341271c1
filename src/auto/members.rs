//! The models that may go into the blend, each tuned and sized for the data.

use std::ops::RangeInclusive;

use super::linear::usual_chains;
use super::search::Probe;
use crate::chain::inference::Inference;
use crate::compose::Pipeline;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::estimator::EnsembleChain;
use crate::forest::LabelForest;
use crate::learner::{ExtraTrees, KernelLogistic};
use crate::link::BinaryLearner;
use crate::model::{AnyEstimator, Estimator};
use crate::transform::{Impute, TfIdf, Transform, TransformModel};

/// With fewer rows or groups, held-out rows could not tell one member from another.
pub(super) const FEWEST_GROUPS: usize = 24;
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

/// Any number of label sets per chain beyond this changes little.
pub(super) const SAMPLES: usize = 128;

pub(super) struct Member {
    pub(super) name: &'static str,
    /// In words.
    pub(super) settings: String,
    /// A cheaper form, to be compared with the others.
    pub(super) trial: AnyEstimator,
    pub(super) full: AnyEstimator,
}

/// The members worth a trial, which are at least one. `choices` is told of the others.
pub(super) fn candidates(
    data: &TrainingSet<'_>,
    seed: u64,
    choices: &mut Vec<String>,
) -> Result<Vec<Member>> {
    let filled = match data.require_finite() {
        Ok(()) => data.narrowed(),
        Err(_) => data
            .with_records(Impute::mean().train(data)?.transform(data.records())?)?
            .narrowed(),
    };
    let probe = Probe::new(&filled, seed);
    let linear = probe.linear(&filled)?;
    let values = filled.records().each_stored();
    let cells = values.filter(|&value| value != 0.0).count();
    let count = CELLS / data.nlabels() / (cells + data.nrows());
    let ensemble = (count.clamp(2, usual_chains(data)), seed);
    let mut members = vec![chains(
        "Linear chains",
        linear.settings,
        linear.step,
        linear.learner,
        ensemble,
    )];
    if data.groups_or_rows().count < FEWEST_GROUPS {
        choices
            .push("Kernel chains and forest: not tried, as too few rows could be held out.".into());
        return Ok(members);
    }

    let kernel = KernelLogistic::new().seed(seed);
    let affordable = MOST_CELLS_PER_CHAIN / data.nlabels() / data.nrows();
    let landmarks = kernel.nlandmarks(data).min(affordable);
    if landmarks >= FEWEST_LANDMARKS.min(data.nrows()) {
        let links = CELLS / (landmarks * data.nrows());
        let (kernel, settings) = probe.kernel(
            &filled.muted(),
            kernel.landmarks(landmarks),
            links / TRIAL_ONE_IN,
        )?;
        let count = (links / data.nlabels()).clamp(1, usual_chains(data));
        // Other label orders than the linear chains have.
        let ensemble = (count, seed.wrapping_add(1));
        members.push(chains("Kernel chains", settings, None, kernel, ensemble));
    } else {
        choices.push(
            "Kernel chains: not tried, as so many rows and labels leave time and memory for too few landmarks.".into(),
        );
    }

    let min_leaf = (data.nrows() / MOST_LEAVES).max(2);
    let trees =
        (TREES.end() * ROWS_FOR_ALL_TREES / data.nrows()).clamp(*TREES.start(), *TREES.end());
    let forest = |trees| {
        LabelForest::params(ExtraTrees::new().trees(trees).min_leaf(min_leaf).seed(seed)).boxed()
    };
    members.push(Member {
        name: "Forest",
        settings: format!("{trees} trees, leaves of at least {min_leaf} rows"),
        trial: forest((trees / TRIAL_ONE_IN).max(*TREES.start())),
        full: forest(trees),
    });
    Ok(members)
}

/// Missing features are filled in even if training has none, since new rows may.
fn chains(
    name: &'static str,
    settings: String,
    step: Option<TfIdf>,
    learner: impl BinaryLearner + Clone,
    (count, seed): (usize, u64),
) -> Member {
    let ensemble = |count| {
        let ensemble = EnsembleChain::params(learner.clone())
            .chains(count)
            .seed(seed);
        let ensemble = ensemble.inference(Inference::marginal().samples(SAMPLES));
        let pipeline = Pipeline::params(ensemble).step(Impute::mean());
        (step.iter().cloned())
            .fold(pipeline, |pipeline, step| pipeline.step(step))
            .boxed()
    };
    Member {
        name,
        settings: format!("{count} in random order, {settings}"),
        trial: ensemble((count / TRIAL_ONE_IN).max(1)),
        full: ensemble(count),
    }
}
