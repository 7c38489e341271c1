//! Held-out losses along a warm-started path of growing C.

use super::{Problem, Stopping, solve};
use crate::data::{Design, TrainingSet};
use crate::error::Result;
use crate::learner::logistic::scaling::Scaling;
use crate::observe::Observer;

/// √10.
pub(crate) const GRID_RATIO: f64 = 3.162_277_660_168_379_5;

/// The values of C to try, from one at which the features have next to no effect.
pub(crate) fn grid(data: &TrainingSet<'_>, scaling: Scaling) -> Vec<f64> {
    const POINTS: i32 = 32;
    let first = (1.0 / scaling.total_squares(data)).clamp(1e-280, 1e280);
    (0..POINTS)
        .map(|point| first * GRID_RATIO.powi(point))
        .collect()
}

/// A problem that leaves some rows out, with its total loss on them at each C so far.
#[derive(Clone)]
pub(crate) struct Trial<'a> {
    pub(crate) problem: Problem<'a>,
    pub(crate) held_out: Vec<(usize, f64)>,
    pub(crate) losses: Vec<f64>,
}

impl<'a> Trial<'a> {
    /// Moves the weight of the rows that it `holds_out` from the problem to the test.
    pub(crate) fn new(
        mut row_weights: Vec<f64>,
        holds_out: impl Fn(usize) -> bool,
        problem: impl FnOnce(Vec<f64>) -> Problem<'a>,
    ) -> Self {
        let held_out = (0..row_weights.len())
            .filter(|&row| holds_out(row))
            .map(|row| (row, std::mem::take(&mut row_weights[row])))
            .collect();
        Self {
            problem: problem(row_weights),
            held_out,
            losses: Vec::new(),
        }
    }
}

/// The summed loss of the trials at each C.
pub(crate) fn total_losses(trials: &[Trial<'_>]) -> Vec<f64> {
    let npoints = trials.first().map_or(0, |trial| trial.losses.len());
    let total = |point: usize| trials.iter().map(|trial| trial.losses[point]).sum();
    (0..npoints).map(total).collect()
}

/// Follows `grid` for each group of trials, until the group's summed loss is past its least.
pub(crate) fn trace(
    design: &Design<'_>,
    groups: &mut [Vec<Trial<'_>>],
    grid: &[f64],
    observer: &Observer<'_>,
) -> Result<()> {
    for &c in grid {
        let open = groups
            .iter_mut()
            .filter(|group| !is_over(&total_losses(group)));
        let mut trials: Vec<&mut Trial<'_>> = open.flatten().collect();
        if trials.is_empty() {
            break;
        }
        trials.iter_mut().for_each(|trial| trial.problem.c = c);
        let problems = trials.iter_mut().map(|trial| &mut trial.problem);
        solve(design, problems, Stopping::ROUGH, observer)?;
        for trial in trials {
            trial.losses.push(trial.problem.loss_on(&trial.held_out));
        }
    }
    Ok(())
}

/// Small rises are let pass: on unscaled data the loss can stall, and then fall again.
/// Once nearly all the loss is gone, less penalty gains little and is slow to solve.
fn is_over(losses: &[f64]) -> bool {
    let [first, .., last] = *losses else {
        return false;
    };
    let least = losses.iter().copied().fold(first, f64::min);
    last > 1.05 * least || last < 0.02 * first
}
