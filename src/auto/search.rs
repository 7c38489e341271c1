//! Choosing a learner by the held-out log loss of one chain's links.

use super::holdout::FOLDS;
use crate::data::{Guess, TrainingSet};
use crate::error::Result;
use crate::fit::compose::PipelineParams;
use crate::fit::transform::{TfIdf, Transform, TransformModel};
use crate::learner::KernelLogistic;
use crate::learner::contract::BinaryTask;
use crate::learner::logistic::{
    GRID_RATIO, Logistic, Scaling, Trial, grid, require_finite_variances, trace,
};
use crate::learner::tuning::BinaryFolds;
use crate::numeric::{child_seed, permutation, sort_by_value};
use crate::observe::Stage;

/// Once this many rows have been held out, the remaining folds are skipped.
const ENOUGH_ROWS: usize = 2000;
/// The commonest labels carry most of the loss, and stand for the rest.
const MAX_LINKS: usize = 16;
/// Fewer links are tried, down to two, to keep their trials within about this many bytes.
const MEMORY: usize = 512 << 20;
/// A refit with power 1 acts much as the lasso does, and one with power 2 selects harder.
const REFIT_POWERS: [i32; 2] = [1, 2];
/// A refit's penalties average about the first fit's, so its C is sought within this many points.
const REFIT_REACH: i32 = 4;
/// The parents are few and have one scale in all data, so their penalty needs no tuning.
const PARENT_C: f64 = 3.0;
/// A closer fit would not change the predictions.
const TOLERANCE: f64 = 1e-3;
const MAX_ITERATIONS: usize = 200;

/// The kernel's features have length 1 in all data, so one grid serves.
const KERNEL_CS: [f64; 6] = [
    1.0 / GRID_RATIO,
    1.0,
    GRID_RATIO,
    10.0,
    10.0 * GRID_RATIO,
    100.0,
];
/// The tolerance is looser, since a pass over those features is slow.
const KERNEL_TOLERANCE: f64 = 1e-2;

pub(super) struct Tuned<L> {
    /// To run before the learner.
    step: Option<TfIdf>,
    pub(super) learner: L,
    /// In words.
    pub(super) settings: String,
}

impl<L> Tuned<L> {
    pub(super) fn add_step(&self, pipeline: PipelineParams) -> PipelineParams {
        (self.step.iter().cloned()).fold(pipeline, PipelineParams::step)
    }
}

/// No learner has been chosen yet that could guess an unknown parent, so its prevalence stands in.
fn with_prevalences<'a>(data: &TrainingSet<'a>) -> TrainingSet<'a> {
    if !data.labels().has_unknown() {
        return data.clone();
    }
    let partial = (0..data.nlabels()).filter(|&label| data.labels().known(label).is_some());
    let guess = |label| Guess::Probabilities(vec![data.prevalence(label); data.nrows()]);
    data.with_guesses(partial.map(|label| (label, guess(label))))
}

fn untuned(scaling: Scaling) -> Logistic {
    let learner = Logistic::new().scaling(scaling).parent_c(PARENT_C);
    learner.tolerance(TOLERANCE).max_iterations(MAX_ITERATIONS)
}

/// This reads the values, so that the choice does not depend on the storage.
fn holds_sparse_counts(data: &TrainingSet<'_>) -> bool {
    let values = || data.records().each_stored();
    let cells = (data.nrows()).saturating_mul(data.schema().declared_features());
    values().all(|value| value >= 0.0 && value.fract() == 0.0)
        && 2 * values().filter(|&value| value != 0.0).count() < cells
}

/// The links that are cross-validated, and their folds: the same for every candidate.
pub(super) struct LinkTuner {
    order: Vec<usize>,
    /// Positions in `order`, each with its folds and, if its label has unknown cells, its row weights.
    links: Vec<(usize, BinaryFolds, Option<Vec<f64>>)>,
    /// How many of each link's folds are tried, at most.
    rounds: usize,
    /// Whether the rows are a sample, whose fits are only a guide to that of all.
    is_sample: bool,
}

impl LinkTuner {
    pub(super) fn new(data: &TrainingSet<'_>, seed: u64) -> Self {
        let order = permutation(data.nlabels(), child_seed(seed, 0));
        let mut positions: Vec<usize> = (0..order.len()).collect();
        sort_by_value(&mut positions, |&at| {
            let present = data.labels().positives(order[at]).len();
            let known = data.nrows() - data.labels().unknown_rows(order[at]).count();
            -(present.min(known - present) as f64)
        });
        let rounds = (FOLDS * ENOUGH_ROWS)
            .div_ceil(data.counted_rows().count())
            .min(FOLDS);
        // Two candidates are held at a time. A trial has two numbers for each row and column, and two
        // more for a row that it holds out.
        let bytes = 2 * rounds * (20 * data.nrows() + 16 * (data.nfeatures() + data.nlabels()));
        let groups = data.groups_or_rows();
        let mut links = Vec::new();
        for at in positions {
            let targets = data.labels().values(order[at]);
            let known = data.known_weights(order[at]);
            let weights = known.as_deref().or(data.weights());
            if let Some(folds) = BinaryFolds::new(targets, weights, &groups, FOLDS, seed) {
                links.push((at, folds, known));
            }
            if links.len() == (MEMORY / bytes).clamp(2, MAX_LINKS) {
                break;
            }
        }
        Self {
            order,
            links,
            rounds,
            is_sample: false,
        }
    }

    /// Tries one fold, and fewer settings.
    pub(super) fn for_sample(self) -> Self {
        Self {
            rounds: 1,
            is_sample: true,
            ..self
        }
    }

    pub(super) fn linear(&self, data: &TrainingSet<'_>) -> Result<Tuned<Logistic>> {
        require_finite_variances(data)?;
        if self.links.is_empty() {
            return Ok(Tuned {
                step: None,
                learner: untuned(Scaling::UsualVariance),
                settings: "unit variance, C = 1".into(),
            });
        }
        let (observer, plain) = (data.observer(), with_prevalences(data).muted());
        let step = TfIdf::new().sublinear(true);
        let weighted = holds_sparse_counts(data)
            .then(|| plain.with_records(Transform::train(&step, data)?.transform(data.records())?));
        let weighted = weighted.transpose()?;
        let mut others = vec![(&plain, Scaling::UsualVariance)];
        others.extend(weighted.iter().map(|data| (data, Scaling::AsGiven)));
        observer.begin(Stage::Tuning, 1 + others.len() + REFIT_POWERS.len())?;

        let tune = |data, scaling| {
            let mut trials = self.trials(data, scaling, self.rounds);
            // The first two points hardly differ from the third, which is still almost a null model.
            let (c, loss) = self.least_loss(data, &mut trials, &grid(data, scaling).0[2..])?;
            observer.advance(1)?;
            Result::<_>::Ok((loss, c, data, scaling, trials))
        };
        let mut best = tune(&plain, Scaling::UsualRange)?;
        for (data, scaling) in others {
            let other = tune(data, scaling)?;
            if other.0 < best.0 {
                best = other;
            }
        }
        let (mut least, c, data, scaling, mut trials) = best;
        // This brings the trials back from the end of their path to the chosen C.
        self.least_loss(data, &mut trials, &[c])?;
        let (mut learner, mut refit) = (untuned(scaling).c(c), "");
        let grid = Vec::from_iter((-REFIT_REACH..REFIT_REACH).map(|it| c * GRID_RATIO.powi(it)));
        for power in REFIT_POWERS {
            // If selecting a little does not help, selecting harder seldom does.
            if self.is_sample && power > REFIT_POWERS[0] && refit.is_empty() {
                observer.advance(1)?;
                continue;
            }
            let mut refitted = trials.iter().map(|trial| trial.refitted(power)).collect();
            let (refit_c, loss) = self.least_loss(data, &mut refitted, &grid)?;
            if loss < least {
                (learner, least) = (learner.refit(power, refit_c), loss);
                refit = ", refitted to favour the useful features";
            }
            observer.advance(1)?;
        }
        let scale = match scaling {
            Scaling::AsGiven => "TF-IDF",
            Scaling::UsualRange => "unit range",
            Scaling::Variance | Scaling::UsualVariance => "unit variance",
        };
        Ok(Tuned {
            step: (scaling == Scaling::AsGiven).then_some(step),
            settings: format!("{scale}, C = {c:.1e}{refit}"),
            learner,
        })
    }

    /// Chooses `kernel`'s γ and C. It skips folds to fit about `most_fits` links at each C.
    pub(super) fn kernel(
        &self,
        data: &TrainingSet<'_>,
        kernel: KernelLogistic,
        most_fits: usize,
    ) -> Result<Tuned<KernelLogistic>> {
        let (gamma, mapped) = kernel.mapped(&with_prevalences(data))?;
        let mut c = KERNEL_CS[KERNEL_CS.len() / 2];
        if !self.links.is_empty() {
            let rounds = (most_fits / self.links.len()).clamp(1, self.rounds);
            let mut trials = self.trials(&mapped, Scaling::AsGiven, rounds);
            (c, _) = self.least_loss(&mapped, &mut trials, &KERNEL_CS)?;
        }
        let logistic = untuned(Scaling::AsGiven).c(c).tolerance(KERNEL_TOLERANCE);
        Ok(Tuned {
            step: None,
            learner: kernel.gamma(gamma).logistic(logistic),
            settings: format!("γ = {gamma}, C = {c:.1e}"),
        })
    }

    /// A regression for each link in each of its first `rounds` folds.
    fn trials<'a>(
        &'a self,
        data: &'a TrainingSet<'a>,
        scaling: Scaling,
        rounds: usize,
    ) -> Vec<Trial<'a>> {
        let (learner, mut trials) = (untuned(scaling), Vec::new());
        for (at, folds, weights) in &self.links {
            let (label, parents) = (self.order[*at], &self.order[..*at]);
            let task = BinaryTask::new(data, label, parents, weights.as_deref());
            let tried = 0..folds.count().min(rounds);
            trials.extend(tried.map(|fold| learner.trial(&task, folds, fold)));
        }
        trials
    }

    /// The best C along a new path, and its loss, from a parabola through the best three points.
    fn least_loss(
        &self,
        data: &TrainingSet<'_>,
        trials: &mut Vec<Trial<'_>>,
        grid: &[f64],
    ) -> Result<(f64, f64)> {
        let (best, shift, loss) =
            trace(data, std::slice::from_mut(trials), grid, 0, self.is_sample)?[0]
                .interpolated_least();
        Ok((grid[best] * GRID_RATIO.powf(shift), loss))
    }
}
