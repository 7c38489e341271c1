//! Choosing a recipe by the held-out log loss of one chain's links.

use std::cmp::Reverse;

use super::recipe::{Recipe, Refit};
use crate::data::{Design, TrainingSet};
use crate::error::Result;
use crate::learner::logistic::solver::{self as ridge, Trial};
use crate::learner::logistic::{Scaling, require_finite_variances};
use crate::link::BinaryTask;
use crate::observe::Stage;
use crate::random::{child_seed, permutation};
use crate::transform::{TfIdf, Transform, TransformModel};
use crate::tuning::{BinaryFolds, row_weights};

const FOLDS: usize = 4;
/// Once this many rows have been held out, the remaining folds are skipped.
const ENOUGH_ROWS: usize = 2000;
/// The commonest labels carry most of the loss, and stand for the rest.
const MAX_LINKS: usize = 16;
/// Fewer links are tried, down to two, to keep their trials within about this many bytes.
const MEMORY: usize = 512 << 20;
/// A refit with power 1 acts much as the lasso does, and one with power 2 selects harder.
const REFIT_POWERS: [i32; 2] = [1, 2];

/// The step to run first, if any, and the learner for what it gives.
pub(super) fn choose(data: &TrainingSet<'_>, seed: u64) -> Result<(Option<TfIdf>, Recipe)> {
    require_finite_variances(data)?;
    let probe = Probe::new(data, seed);
    if probe.links.is_empty() {
        return Ok((None, untuned(Scaling::Variance)));
    }
    let (observer, plain) = (data.observer(), data.muted());
    let step = TfIdf::new().sublinear(true);
    let weighted = holds_sparse_counts(data)
        .then(|| plain.with_records(Transform::train(&step, data)?.transform(data.records())?));
    let weighted = weighted.transpose()?;
    let mut others = vec![(&plain, Scaling::Variance)];
    others.extend(weighted.iter().map(|data| (data, Scaling::AsGiven)));
    observer.begin(Stage::Tuning, 1 + others.len() + REFIT_POWERS.len())?;

    let mut best = probe.tune(&plain, Scaling::Range)?;
    observer.advance(1)?;
    for (data, scaling) in others {
        let other = probe.tune(data, scaling)?;
        if other.loss < best.loss {
            best = other;
        }
        observer.advance(1)?;
    }
    best.rewind()?;
    for power in REFIT_POWERS {
        best.try_refit(power)?;
        observer.advance(1)?;
    }
    let step = (best.recipe.scaling == Scaling::AsGiven).then_some(step);
    Ok((step, best.recipe))
}

fn untuned(scaling: Scaling) -> Recipe {
    Recipe {
        scaling,
        c: 1.0,
        refit: None,
    }
}

/// Goes by the values, so that the choice does not depend on the storage.
fn holds_sparse_counts(data: &TrainingSet<'_>) -> bool {
    let values = data.records().stored_values();
    let nonzeros = values.iter().filter(|&&value| value != 0.0).count();
    let is_count = |value: &f64| *value >= 0.0 && value.fract() == 0.0;
    2 * nonzeros < data.nrows().saturating_mul(data.nfeatures()) && values.iter().all(is_count)
}

/// The links that are cross-validated, and their folds: the same for every candidate.
struct Probe {
    order: Vec<usize>,
    /// Positions in `order`.
    links: Vec<(usize, BinaryFolds)>,
    /// How many of each link's folds are tried, at most.
    rounds: usize,
}

impl Probe {
    fn new(data: &TrainingSet<'_>, seed: u64) -> Self {
        let order = permutation(data.nlabels(), child_seed(seed, 0));
        let mut positions: Vec<usize> = (0..order.len()).collect();
        positions.sort_by_cached_key(|&at| {
            let present = data.labels().positives(order[at]).len();
            Reverse(present.min(data.nrows() - present))
        });
        let rounds = (FOLDS * ENOUGH_ROWS)
            .div_ceil(data.counted_rows().count())
            .min(FOLDS);
        // Two candidates are held at a time.
        let bytes = 2 * rounds * (20 * data.nrows() + 16 * (data.nfeatures() + data.nlabels()));
        let with_folds = |at: usize| {
            let folds =
                BinaryFolds::new(data.labels().values(order[at]), data.weights(), FOLDS, seed);
            Some((at, folds?))
        };
        let links = positions.into_iter().filter_map(with_folds);
        let links = links.take((MEMORY / bytes).clamp(2, MAX_LINKS)).collect();
        Self {
            order,
            links,
            rounds,
        }
    }

    fn tune<'a>(&'a self, data: &'a TrainingSet<'a>, scaling: Scaling) -> Result<Candidate<'a>> {
        let mut recipe = untuned(scaling);
        let mut trials = Vec::new();
        for (at, folds) in &self.links {
            let task = BinaryTask::new(data, self.order[*at], &self.order[..*at]);
            trials.extend((0..folds.count().min(self.rounds)).map(|fold| {
                let weights = row_weights(task.targets(), task.weights(), false);
                let holds_out = |row| folds.holds_out(fold, row);
                Trial::new(weights, holds_out, |rows| recipe.problem(&task, rows))
            }));
        }
        // The first two points hardly differ from the third, which is still almost a null model.
        let (c, loss) = least_loss(data, &mut trials, &ridge::grid(data, scaling)[2..])?;
        recipe.c = c;
        Ok(Candidate {
            data,
            trials,
            recipe,
            loss,
        })
    }
}

struct Candidate<'a> {
    data: &'a TrainingSet<'a>,
    trials: Vec<Trial<'a>>,
    recipe: Recipe,
    loss: f64,
}

impl Candidate<'_> {
    /// Brings the trials back from the end of their path to the chosen C.
    fn rewind(&mut self) -> Result<()> {
        least_loss(self.data, &mut self.trials, &[self.recipe.c]).map(drop)
    }

    fn try_refit(&mut self, power: i32) -> Result<()> {
        let mut trials = self.trials.clone();
        trials
            .iter_mut()
            .for_each(|trial| trial.problem.adapt(power));
        let grid = (-4..4).map(|step| self.recipe.c * ridge::GRID_RATIO.powi(step));
        let (c, loss) = least_loss(self.data, &mut trials, &grid.collect::<Vec<_>>())?;
        if loss < self.loss {
            (self.recipe.refit, self.loss) = (Some(Refit { power, c }), loss);
        }
        Ok(())
    }
}

/// The best C along a new path, and its loss, from a parabola through the best three points.
fn least_loss(
    data: &TrainingSet<'_>,
    trials: &mut Vec<Trial<'_>>,
    grid: &[f64],
) -> Result<(f64, f64)> {
    trials.iter_mut().for_each(|trial| trial.losses.clear());
    let groups = std::slice::from_mut(trials);
    ridge::trace(&Design::of(data), groups, grid, data.observer())?;
    let losses = ridge::total_losses(trials);
    let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
    let best = best.unwrap_or_default();
    let (Some(before), Some(after)) = (losses[..best].last(), losses.get(best + 1)) else {
        return Ok((grid[best], losses[best]));
    };
    // `before` is above the least, as ties go to the first, so the divisor is above 0.
    let (fall, rise) = (before - losses[best], after - losses[best]);
    let shift = 0.5 * (fall - rise) / (fall + rise);
    let c = grid[best] * ridge::GRID_RATIO.powf(shift);
    Ok((c, losses[best] - 0.25 * (fall - rise) * shift))
}
