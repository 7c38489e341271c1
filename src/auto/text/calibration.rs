//! Platt's calibration, in which rare labels borrow from the others.
//!
//! A label with a few rows cannot place its own line from margins to log-odds. So one line is fitted to
//! the cells of all labels, and is the centre of a normal prior for each label's. Last, one curve
//! for all labels corrects the shape that lines cannot follow.

use ndarray::{Array2, ArrayView2};

use crate::data::TrainingSet;
use crate::fit::compose::Curve;
use crate::learner::tuning::firth;
use crate::numeric::line_search::backtrack;
use crate::numeric::logistic::{Loss, sigmoid};
use crate::parallel;

/// About what SVMs on text have.
const USUAL: Prior = Prior {
    line: Line {
        slope: 4.0,
        intercept: 0.0,
    },
    pivot: 0.0,
    spreads: [3.0, 3.0],
};
/// How far the labels' lines lie from the shared one: in log-odds, and as a share of its slope.
const LEVEL_SPREAD: f64 = 1.0;
const SLOPE_SPREAD: f64 = 0.25;
/// A spread that holds a slope where it is.
const FIXED: f64 = 1e-9;

#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) slope: f64,
    pub(super) intercept: f64,
}

impl Line {
    fn at(self, margin: f64) -> f64 {
        self.slope * margin + self.intercept
    }
}

/// A line for each label. None falls.
pub(super) struct Calibration {
    pub(super) lines: Vec<Line>,
    /// Comes after the lines.
    pub(super) curve: Option<Curve>,
}

struct Cell {
    margin: f64,
    /// 1 if the label is present, and else −1.
    sign: f64,
    weight: f64,
}

impl Calibration {
    pub(super) fn usual(nlabels: usize) -> Self {
        let lines = vec![USUAL.line; nlabels];
        Self { lines, curve: None }
    }

    /// `margins` has a row for each of `held_out`. Those that are NaN are left out.
    pub(super) fn fit(held_out: &TrainingSet<'_>, margins: ArrayView2<'_, f64>) -> Self {
        let cells = cells(held_out, margins);
        let shared = USUAL.fit(&cells);
        // The prior is firmest among the margins that tell most, where the level does not depend on the slope.
        let information = |cell: &Cell| cell.weight * Loss::at(shared.at(cell.margin)).curvature;
        let (sum, total) = (cells.iter().flatten()).fold((0.0, 0.0), |(sum, total), cell| {
            (
                sum + information(cell) * cell.margin,
                total + information(cell),
            )
        });
        let prior = Prior {
            line: shared,
            pivot: if total > 0.0 { sum / total } else { 0.0 },
            spreads: [LEVEL_SPREAD, (SLOPE_SPREAD * shared.slope).max(FIXED)],
        };
        let lines = parallel::map(cells.len(), |label| prior.fit(&cells[label..=label]));
        let curve = fit_curve(&cells, &lines);
        Self { lines, curve }
    }

    /// A margin of NaN gives 0: its label was constant, and nearly always that means absent.
    pub(super) fn probabilities(&self, mut margins: Array2<f64>) -> Array2<f64> {
        for mut row in margins.rows_mut() {
            for (cell, line) in row.iter_mut().zip(&self.lines) {
                *cell = match cell.is_nan() {
                    true => 0.0,
                    false => Curve::or_sigmoid(self.curve, line.at(*cell)),
                };
            }
        }
        margins
    }
}

/// By label. Each group counts as one row, on average.
fn cells(held_out: &TrainingSet<'_>, margins: ArrayView2<'_, f64>) -> Vec<Vec<Cell>> {
    let unit = held_out.groups_or_rows().count as f64 / held_out.total_weight();
    parallel::map(held_out.nlabels(), |label| {
        let truth = held_out.labels().to_values(label);
        let cell = |row: usize| Cell {
            margin: margins[[row, label]],
            sign: if truth[row] { 1.0 } else { -1.0 },
            weight: unit * held_out.weight(row),
        };
        (held_out.known_rows(label).map(cell))
            .filter(|cell| !cell.margin.is_nan())
            .collect()
    })
}

/// A logistic regression on the lines' scores, which are first put in bins. `None` unless it rises.
fn fit_curve(cells: &[Vec<Cell>], lines: &[Line]) -> Option<Curve> {
    const BINS: usize = 401;
    const WIDTH: f64 = 0.1;
    /// Each bin near 0 starts with this weight of cells that the lines get right, so that few rows bend little.
    const IMAGINED: f64 = 0.5;
    const NEAR: f64 = 5.0;
    let score_of = |bin: usize| (bin as f64 - (BINS / 2) as f64) * WIDTH;
    let imagined = |bin: usize| {
        let (score, weight) = (
            score_of(bin),
            IMAGINED * f64::from(score_of(bin).abs() < NEAR),
        );
        [weight * sigmoid(-score), weight * sigmoid(score)]
    };
    let mut bins: Vec<[f64; 2]> = (0..BINS).map(imagined).collect();
    for (cells, line) in cells.iter().zip(lines) {
        for cell in cells {
            let bin = (line.at(cell.margin) / WIDTH + (BINS / 2) as f64).round() as usize;
            bins[bin.min(BINS - 1)][usize::from(cell.sign > 0.0)] += cell.weight;
        }
    }
    let rows = || (0..2 * BINS).map(|row| (Curve::parts(score_of(row / 2)), row % 2 == 1));
    let [below, above] = [0, 1].map(|at| Vec::from_iter(rows().map(|row| row.0[at])));
    let targets = Vec::from_iter(rows().map(|row| row.1));
    let fit = firth::fit(&[&below, &above], &targets, bins.as_flattened())?;
    let (intercept, slopes) = (fit.intercept, fit.estimates);
    let slopes = [slopes[0]?.0, slopes[1]?.0];
    slopes
        .iter()
        .all(|&slope| slope > 0.0)
        .then_some(Curve { intercept, slopes })
}

#[derive(Clone, Copy)]
struct Prior {
    line: Line,
    pivot: f64,
    /// The standard deviations of the log-odds at `pivot`, and of the slope.
    spreads: [f64; 2],
}

/// The negative log posterior, and its derivatives.
struct Point {
    value: f64,
    gradient: [f64; 2],
    /// The upper triangle.
    hessian: [f64; 3],
}

impl Prior {
    /// The likeliest line that does not fall.
    fn fit(self, cells: &[Vec<Cell>]) -> Line {
        let line = self.mode(cells);
        if line.slope >= 0.0 {
            return line;
        }
        let flat = Self {
            line: Line {
                slope: 0.0,
                intercept: self.line.at(self.pivot),
            },
            spreads: [self.spreads[0], FIXED],
            ..self
        };
        Line {
            slope: 0.0,
            ..flat.mode(cells)
        }
    }

    /// By Newton's method. The prior makes the problem strongly convex, so it ends in a few steps.
    fn mode(self, cells: &[Vec<Cell>]) -> Line {
        const MOST_STEPS: usize = 100;
        /// The square of the last step, in standard errors.
        const SETTLED: f64 = 1e-4;
        let (mut shift, mut point) = ([0.0; 2], self.point(cells, [0.0; 2]));
        for _ in 0..MOST_STEPS {
            let ([g, h], [a, b, c]) = (point.gradient, point.hessian);
            let step = [b * h - c * g, b * g - a * h].map(|it| it / (a * c - b * b));
            let gain = -(g * step[0] + h * step[1]);
            if gain.is_nan() || gain <= SETTLED {
                break;
            }
            let attempt = |length: f64| {
                let moved = [0, 1].map(|at| shift[at] + length * step[at]);
                (moved, self.point(cells, moved))
            };
            (shift, point) = backtrack(1.0, 1e-12, attempt, |it| it.1.value < point.value).1;
        }
        self.shifted(shift)
    }

    /// `shift` is in spreads.
    fn shifted(self, shift: [f64; 2]) -> Line {
        let [rise, tilt] = [0, 1].map(|at| shift[at] * self.spreads[at]);
        Line {
            slope: self.line.slope + tilt,
            intercept: self.line.intercept + rise - tilt * self.pivot,
        }
    }

    fn point(self, cells: &[Vec<Cell>], shift: [f64; 2]) -> Point {
        let line = self.shifted(shift);
        let mut point = Point {
            value: (shift[0] * shift[0] + shift[1] * shift[1]) / 2.0,
            gradient: shift,
            hessian: [1.0, 0.0, 1.0],
        };
        for cell in cells.iter().flatten() {
            let loss = Loss::at(cell.sign * line.at(cell.margin));
            let [u, v] = [
                self.spreads[0],
                self.spreads[1] * (cell.margin - self.pivot),
            ];
            let (slope, curvature) = (
                cell.weight * cell.sign * loss.slope,
                cell.weight * loss.curvature,
            );
            point.value += cell.weight * loss.value;
            point.gradient[0] += slope * u;
            point.gradient[1] += slope * v;
            point.hessian[0] += curvature * u * u;
            point.hessian[1] += curvature * u * v;
            point.hessian[2] += curvature * v * v;
        }
        point
    }
}
