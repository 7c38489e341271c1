//! Choosing the penalty from the held-out losses along a warm-started path of growing C.

use super::scaling::Scaling;
use super::solver::{Centred, Regression, Stopping, solve};
use crate::data::TrainingSet;
use crate::error::Result;
use crate::learner::tuning::{LossCurve, StopRule};

/// √10.
pub(crate) const GRID_RATIO: f64 = 3.162_277_660_168_379_5;

/// Small rises are let pass: on unscaled data the loss can stall, and then fall again.
/// Once nearly all the loss is gone, less penalty gains little and is slow to solve.
const STOP: StopRule = StopRule {
    patience: 1,
    rise: 1.05,
    vanished: 0.02,
};

/// The values of C to try, from one at which the features have next to no effect. Also gives the
/// number of opening points, at which only the uncommonly large features have any.
pub(crate) fn grid(data: &TrainingSet<'_>, scaling: Scaling) -> (Vec<f64>, usize) {
    /// After the opening.
    const POINTS: usize = 32;
    /// A longer opening gains nothing: by its end those features are as good as unpenalised.
    const LONGEST_OPENING: f64 = 16.0;
    /// Keeps the whole grid and its inverses finite.
    const LARGEST_FIRST: f64 = 1e280;
    let [first, common_first] = (scaling.total_squares(data))
        .map(|squares| squares.recip().clamp(1.0 / LARGEST_FIRST, LARGEST_FIRST));
    let gap = ((common_first.ln() - first.ln()) / GRID_RATIO.ln() + 0.5).floor();
    let opening = gap.min(LONGEST_OPENING) as usize;
    let second = if gap > LONGEST_OPENING {
        common_first
    } else {
        first * GRID_RATIO.powi(opening as i32)
    };
    let from = |first: f64| (0..).map(move |point| first * GRID_RATIO.powi(point));
    let grid = from(first).take(opening).chain(from(second).take(POINTS));
    (grid.collect(), opening)
}

/// A fit of one link that leaves some rows out, to be tested on them.
#[derive(Clone)]
pub(crate) struct Trial<'a> {
    regression: Regression<'a>,
    held_out: Vec<(usize, f64)>,
}

impl<'a> Trial<'a> {
    /// Moves the weight of the rows that it `holds_out` from the fit to the test.
    pub(super) fn new(
        mut row_weights: Vec<f64>,
        holds_out: impl Fn(usize) -> bool,
        regression: impl FnOnce(Vec<f64>) -> Regression<'a>,
    ) -> Self {
        let held_out = (0..row_weights.len())
            .filter(|&row| holds_out(row))
            .map(|row| (row, std::mem::take(&mut row_weights[row])))
            .collect();
        Self {
            regression: regression(row_weights),
            held_out,
        }
    }

    /// The trial of a refit with this `power`, whose penalties come from the present solution.
    pub(crate) fn refitted(&self, power: i32) -> Self {
        let mut trial = self.clone();
        trial.regression.adapt(power);
        trial
    }
}

/// Follows `grid` for each group of trials, until the group's summed loss is past its least since
/// the `opening`. If it `is_hasty`, any rise shows that.
pub(crate) fn trace(
    data: &TrainingSet<'_>,
    groups: &mut [Vec<Trial<'_>>],
    grid: &[f64],
    opening: usize,
    is_hasty: bool,
) -> Result<Vec<LossCurve>> {
    let design = Centred::of(data);
    let weight = |trial: &Trial<'_>| trial.held_out.iter().map(|row| row.1).sum();
    let weights = groups
        .iter()
        .map(|group| group.iter().map(weight).collect());
    let rise = if is_hasty { 1.001 } else { STOP.rise };
    StopRule { rise, ..STOP }.follow_all(Vec::from_iter(weights), opening, |point, open| {
        let Some(&c) = grid.get(point) else {
            return Ok(None);
        };
        let going = groups.iter_mut().zip(open).filter(|group| *group.1);
        let mut trials: Vec<&mut Trial<'_>> = going.flat_map(|group| group.0).collect();
        trials.iter_mut().for_each(|trial| trial.regression.c = c);
        let regressions = trials.iter_mut().map(|trial| &mut trial.regression);
        solve(&design, regressions, Stopping::ROUGH, data.observer())?;
        let losses = trials
            .iter()
            .map(|trial| trial.regression.loss_on(&design, &trial.held_out));
        Ok(Some(losses.collect()))
    })
}
