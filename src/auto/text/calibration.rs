//! Platt's calibration, in which rare labels borrow from the others.
//!
//! A label with few rows cannot fit its own slope and intercept from margins to log-odds. So one calibration is fitted
//! to the cells of all labels, and is the mean of a normal prior for each label's. Last, one curve for all labels
//! corrects the shape that a slope and an intercept cannot follow.

use ndarray::{Array2, ArrayView2};

use crate::auto::holdout::known_cells;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::learner::tuning::firth;
use crate::learner::tuning::newton::{Objective, Tolerance, factorise, minimise};
use crate::model::Curve;
use crate::numeric::{Cholesky, Loss, sigmoid};
use crate::parallel;

/// About what SVMs on text have.
const USUAL: Prior = Prior {
    mean: Platt::new(4.0, 0.0),
    pivot: 0.0,
    spreads: [3.0, 3.0],
};
/// How far the labels' calibrations lie from the shared one: in log-odds, and as a share of its slope.
const LEVEL_SPREAD: f64 = 1.0;
const SLOPE_SPREAD: f64 = 0.25;
/// A spread that holds a slope where it is.
const FIXED: f64 = 1e-9;

/// Turns a margin into log-odds.
#[derive(Clone, Copy)]
pub(super) struct Platt {
    pub(super) slope: f64,
    pub(super) intercept: f64,
}

impl Platt {
    const fn new(slope: f64, intercept: f64) -> Self {
        Self { slope, intercept }
    }

    fn at(self, margin: f64) -> f64 {
        self.slope * margin + self.intercept
    }
}

pub(super) struct Calibration {
    /// Each label has its own calibration, whose slope is never negative.
    pub(super) of_label: Vec<Platt>,
    /// Turns their log-odds into probabilities.
    pub(super) curve: Option<Curve>,
}

/// One label in one held-out row.
struct Example {
    margin: f64,
    /// 1 if the label is present, and else −1.
    sign: f64,
    weight: f64,
}

impl Calibration {
    pub(super) fn usual(nlabels: usize) -> Self {
        let of_label = vec![USUAL.mean; nlabels];
        Self {
            of_label,
            curve: None,
        }
    }

    /// `margins` has a row for each of `held_out`. Those that are NaN are left out.
    pub(super) fn fit(held_out: &TrainingSet<'_>, margins: ArrayView2<'_, f64>) -> Self {
        let cells = cells(held_out, margins);
        let shared = USUAL.fit(&cells);
        // The prior is firmest among the margins that tell most, where the level does not depend on the slope.
        let (mut sum, mut total) = (0.0, 0.0);
        for cell in cells.iter().flatten() {
            let information = cell.weight * Loss::at(shared.at(cell.margin)).curvature;
            sum += information * cell.margin;
            total += information;
        }
        let prior = Prior {
            mean: shared,
            pivot: if total > 0.0 { sum / total } else { 0.0 },
            spreads: [LEVEL_SPREAD, (SLOPE_SPREAD * shared.slope).max(FIXED)],
        };
        let of_label = parallel::map(cells.len(), |label| prior.fit(&cells[label..=label]));
        let curve = fit_curve(&cells, &of_label);
        Self { of_label, curve }
    }

    /// A margin of NaN gives 0: its label was constant, and nearly always that means absent.
    pub(super) fn probabilities(&self, mut margins: Array2<f64>) -> Array2<f64> {
        for mut row in margins.rows_mut() {
            for (cell, platt) in row.iter_mut().zip(&self.of_label) {
                *cell = match cell.is_nan() {
                    true => 0.0,
                    false => Curve::or_sigmoid(self.curve, platt.at(*cell)),
                };
            }
        }
        margins
    }
}

/// By label. Each group counts as one row, on average.
fn cells(held_out: &TrainingSet<'_>, margins: ArrayView2<'_, f64>) -> Vec<Vec<Example>> {
    let unit = held_out.groups_or_rows().count as f64 / held_out.total_weight();
    parallel::map(held_out.nlabels(), |label| {
        let mut cells = Vec::new();
        for (row, truth, weight) in known_cells(held_out, label) {
            let (margin, weight) = (margins[[row, label]], unit * weight);
            let sign = if truth { 1.0 } else { -1.0 };
            if !margin.is_nan() {
                cells.push(Example {
                    margin,
                    sign,
                    weight,
                });
            }
        }
        cells
    })
}

/// A logistic regression on the calibrated log-odds, which are first put in bins. `None` unless both its slopes are positive.
fn fit_curve(cells: &[Vec<Example>], of_label: &[Platt]) -> Option<Curve> {
    const BINS: usize = 401;
    const WIDTH: f64 = 0.1;
    /// Each bin near 0 starts with this weight of perfectly calibrated cells, so that a few rows cannot bend the curve much.
    const PRIOR_WEIGHT: f64 = 0.5;
    const NEAR: f64 = 5.0;
    let score_of = |bin: usize| (bin as f64 - (BINS / 2) as f64) * WIDTH;
    let mut bins = [[0.0; 2]; BINS];
    let (mut below, mut above) = (Vec::new(), Vec::new());
    for (bin, weights) in bins.iter_mut().enumerate() {
        let score = score_of(bin);
        if score.abs() < NEAR {
            *weights = [
                PRIOR_WEIGHT * sigmoid(-score),
                PRIOR_WEIGHT * sigmoid(score),
            ];
        }
        below.extend([Curve::parts(score)[0]; 2]);
        above.extend([Curve::parts(score)[1]; 2]);
    }
    for (cells, platt) in cells.iter().zip(of_label) {
        for cell in cells {
            let bin = (platt.at(cell.margin) / WIDTH + (BINS / 2) as f64).round() as usize;
            bins[bin.min(BINS - 1)][usize::from(cell.sign > 0.0)] += cell.weight;
        }
    }
    let targets = [[false, true]; BINS];
    let fit = firth::fit(
        &[&below, &above],
        targets.as_flattened(),
        bins.as_flattened(),
    )?;
    let (intercept, slopes) = (fit.intercept, [fit.estimates[0]?.0, fit.estimates[1]?.0]);
    (slopes[0] > 0.0 && slopes[1] > 0.0).then_some(Curve { intercept, slopes })
}

#[derive(Clone, Copy)]
struct Prior {
    mean: Platt,
    pivot: f64,
    /// The standard deviations of the log-odds at `pivot`, and of the slope.
    spreads: [f64; 2],
}

impl Prior {
    /// The likeliest calibration whose slope is not negative.
    fn fit(mut self, cells: &[Vec<Example>]) -> Platt {
        let mode = self.mode(cells);
        if mode.slope >= 0.0 {
            return mode;
        }
        self.mean = Platt::new(0.0, self.mean.at(self.pivot));
        self.spreads[1] = FIXED;
        Platt::new(0.0, self.mode(cells).intercept)
    }

    /// The prior makes the problem strongly convex, so Newton's method ends in a few steps.
    fn mode(self, cells: &[Vec<Example>]) -> Platt {
        let mut posterior = Posterior {
            prior: self,
            cells,
            derivatives: Default::default(),
        };
        let minimum = minimise(&mut posterior, vec![0.0; 2], Tolerance::Absolute(1e-4), 100);
        minimum.map_or(self.mean, |it| self.shifted(&it.coefficients))
    }

    /// `shift` is in spreads.
    fn shifted(self, shift: &[f64]) -> Platt {
        let [rise, tilt] = [0, 1].map(|at| shift[at] * self.spreads[at]);
        let intercept = self.mean.intercept + rise - tilt * self.pivot;
        Platt::new(self.mean.slope + tilt, intercept)
    }
}

/// The negative log posterior of a shift from the prior's mean. There may be millions of cells, so
/// one pass gives its derivatives too, and stores nothing for each.
struct Posterior<'a> {
    prior: Prior,
    cells: &'a [Vec<Example>],
    /// The gradient, and the Hessian's upper triangle.
    derivatives: ([f64; 2], [f64; 3]),
}

impl Objective for Posterior<'_> {
    fn evaluate(&mut self, shift: &[f64]) -> f64 {
        let (platt, Prior { pivot, spreads, .. }) = (self.prior.shifted(shift), self.prior);
        let mut value = (shift[0] * shift[0] + shift[1] * shift[1]) / 2.0;
        let (mut gradient, mut hessian) = ([shift[0], shift[1]], [1.0, 0.0, 1.0]);
        for cell in self.cells.iter().flatten() {
            let loss = Loss::at(cell.sign * platt.at(cell.margin));
            let [u, v] = [spreads[0], spreads[1] * (cell.margin - pivot)];
            let slope = cell.weight * cell.sign * loss.slope;
            let curvature = cell.weight * loss.curvature;
            value += cell.weight * loss.value;
            gradient[0] += slope * u;
            gradient[1] += slope * v;
            hessian[0] += curvature * u * u;
            hessian[1] += curvature * u * v;
            hessian[2] += curvature * v * v;
        }
        self.derivatives = (gradient, hessian);
        value
    }

    fn derivatives(&self, _: &[f64]) -> Result<(Vec<f64>, Cholesky)> {
        let (gradient, [a, b, c]) = self.derivatives;
        Ok((gradient.to_vec(), factorise(vec![a, b, b, c], 2)?))
    }
}
