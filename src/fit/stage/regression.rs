//! The second stage's logistic regression: weights for all labels, and for each an offset and a slope that a
//! normal prior draws towards 0.

use ndarray::Array2;

use super::cells::{HeldOutCell, HeldOutCells};
use super::counts::stage_labels;
use super::names::Names;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::learner::tuning::newton::factorise;
use crate::model::{STAGE_INPUTS, SecondStage, StageLabel, anchored_margin, is_certain};
use crate::numeric::{Loss, backtrack, dot, sigmoid};

const N: usize = STAGE_INPUTS;
/// The prior of the weights, as a mean and a standard deviation for each of `StageLabel::inputs`. The means are
/// about what SVMs on text have, and serve alone if few rows are held out.
const PRIOR: [(f64, f64); N] = [
    // The margin's segments, its product with the frequency, and the intercept.
    (8.0, 3.0),
    (6.0, 3.0),
    (3.5, 3.0),
    (2.0, 3.0),
    (-0.7, 1.0),
    (-1.2, 3.0),
    // The frequency, and the rivals.
    (0.3, 1.0),
    (-0.3, 1.0),
    (0.0, 1.0),
    (-1.0, 1.0),
    // The name.
    (0.5, 1.0),
    (3.0, 1.0),
    (-1.0, 1.0),
    (0.0, 1.0),
    (-0.5, 1.0),
    (0.0, 1.0),
    (-0.4, 1.0),
    (-0.1, 1.0),
    // The company.
    (0.5, 1.0),
    (0.5, 1.0),
    // The depth.
    (0.0, 1.0),
    (0.0, 1.0),
    (0.0, 1.0),
    (0.0, 1.0),
    // The cosine.
    (0.8, 1.0),
    (-0.3, 1.0),
    (0.0, 1.0),
    (0.0, 1.0),
];
/// Of a label's own offset and slope, whose standard deviation is 0.4.
const OWN_PRECISION: f64 = 6.25;
/// With fewer true cells, the held-out rows could not even show that a high margin is good.
const FEWEST_POSITIVES: usize = 5;
const MOST_ITERATIONS: usize = 50;
/// The squared Newton decrement, in squared standard errors, that ends the search.
const TOLERANCE: f64 = 1e-2;

/// The fitted numbers of a second stage.
#[derive(Clone)]
pub(crate) struct StageFit {
    weights: [f64; N],
    /// Each label's offset and slope.
    own: Vec<[f64; 2]>,
}

impl StageFit {
    pub(crate) fn usual(nlabels: usize) -> Self {
        Self {
            weights: PRIOR.map(|(mean, _)| mean),
            own: vec![[0.0; 2]; nlabels],
        }
    }

    /// Those of a fitted `stage`, for its labels and any further ones.
    pub(super) fn as_in(stage: &SecondStage, nlabels: usize) -> Self {
        let own = stage
            .labels
            .iter()
            .map(|it| [it.offset, it.slope].map(f64::from));
        Self {
            weights: stage.weights,
            own: own
                .chain(std::iter::repeat([0.0; 2]))
                .take(nlabels)
                .collect(),
        }
    }

    /// The mode of the posterior, by Newton's method. There is at least one fold.
    pub(crate) fn of(held_out: &HeldOutCells) -> Result<Self> {
        let mut fit = Self::usual(held_out.folds[0].len());
        if counted(held_out).filter(|cell| cell.truth).count() < FEWEST_POSITIVES {
            return Ok(fit);
        }
        let mut value = fit.objective(held_out);
        for _ in 0..MOST_ITERATIONS {
            let (step, decrement) = fit.newton_step(held_out)?;
            if decrement <= TOLERANCE {
                break;
            }
            let attempt = |length| {
                let moved = fit.moved(&step, length);
                (length, moved.objective(held_out), moved)
            };
            let suffices = |it: &(f64, f64, Self)| value - it.1 >= 0.1 * it.0 * decrement;
            (_, value, fit) = backtrack(1.0, 1e-9, attempt, suffices).1;
        }
        fit.refit_offsets(held_out);
        Ok(fit)
    }

    /// The second stage for links that were fitted on all of `data`.
    pub(crate) fn stage(&self, data: &TrainingSet<'_>, names: &Names) -> SecondStage {
        let mut labels = stage_labels(data, names, 1.0);
        for (label, own) in labels.iter_mut().zip(&self.own) {
            [label.offset, label.slope] = own.map(|it| it as f32);
        }
        let mut stage = SecondStage::new(self.weights, labels);
        stage.name_vectors = names.vectors(data.schema());
        stage
    }

    /// The candidates' probabilities in the held-out rows. The other cells have 0.
    pub(crate) fn probabilities(&self, held_out: &HeldOutCells) -> Array2<f64> {
        let mut table = Array2::zeros((held_out.nrows, self.own.len()));
        for cell in held_out.cells.iter().filter(|cell| cell.is_candidate) {
            table[[cell.row, cell.label]] = sigmoid(self.log_odds(held_out, cell));
        }
        table
    }

    /// An estimate of that of all the held-out rows' cells.
    pub(super) fn brier_score(&self, held_out: &HeldOutCells) -> f64 {
        let error = |cell: &HeldOutCell| {
            let error = sigmoid(self.log_odds(held_out, cell)) - f64::from(cell.truth);
            cell.plain_weight() * error * error
        };
        counted(held_out).map(error).sum::<f64>() / (held_out.nrows * self.own.len()) as f64
    }

    /// As the stage will give them.
    pub(super) fn log_odds(&self, held_out: &HeldOutCells, cell: &HeldOutCell) -> f64 {
        if is_certain(cell.clues.margin) {
            return cell.clues.margin;
        }
        let [offset, slope] = self.own[cell.label].map(|it| it as f32);
        let label = StageLabel {
            log_rows: held_out.folds[cell.fold][cell.label].log_rows,
            offset,
            slope,
            ..StageLabel::default()
        };
        label.log_odds(&self.weights, &held_out.inputs(cell))
    }

    /// The cell's loss, with derivatives in its log-odds. Here a slope may be negative, which keeps the problem convex.
    fn loss(&self, cell: &HeldOutCell, inputs: &[f64; N]) -> Loss<f64> {
        let [offset, slope] = self.own[cell.label];
        weighted_loss(
            cell,
            dot(&self.weights, inputs) + offset + slope * anchored_margin(inputs),
        )
    }

    fn objective(&self, held_out: &HeldOutCells) -> f64 {
        let mut value = 0.0;
        for (weight, (mean, deviation)) in self.weights.iter().zip(PRIOR) {
            value += ((weight - mean) / deviation).powi(2) / 2.0;
        }
        for own in self.own.as_flattened() {
            value += OWN_PRECISION * own * own / 2.0;
        }
        for cell in counted(held_out) {
            value += self.loss(cell, &held_out.inputs(cell)).value;
        }
        value
    }

    fn moved(&self, step: &Self, length: f64) -> Self {
        let mut moved = self.clone();
        let all = moved.weights.iter_mut().chain(moved.own.as_flattened_mut());
        let steps = step.weights.iter().chain(step.own.as_flattened());
        all.zip(steps)
            .for_each(|(value, step)| *value -= length * step);
        moved
    }

    /// The step to subtract, and the squared Newton decrement. No two labels' own numbers meet in the Hessian, so
    /// they are eliminated label by label, which leaves a small system for the shared weights.
    fn newton_step(&self, held_out: &HeldOutCells) -> Result<(Self, f64)> {
        let (mut gradient, mut hessian) = ([0.0; N], [[0.0; N]; N]);
        for (at, (mean, deviation)) in PRIOR.into_iter().enumerate() {
            hessian[at][at] = deviation.powi(-2);
            gradient[at] = hessian[at][at] * (self.weights[at] - mean);
        }
        let mut blocks = Vec::from_iter(self.own.iter().map(LabelBlock::of_prior));
        for cell in counted(held_out) {
            let inputs = held_out.inputs(cell);
            let loss = self.loss(cell, &inputs);
            add_scaled(&mut gradient, loss.slope, &inputs);
            for (row, &input) in hessian.iter_mut().zip(&inputs).filter(|it| *it.1 != 0.0) {
                add_scaled(row, loss.curvature * input, &inputs);
            }
            blocks[cell.label].add(&loss, &inputs);
        }
        let mut weights = gradient;
        for block in &blocks {
            for at in 0..N {
                let solved = block.solve([block.mixed[0][at], block.mixed[1][at]]);
                weights[at] -= dot(&solved, &block.gradient);
                add_scaled(&mut hessian[at], -solved[0], &block.mixed[0]);
                add_scaled(&mut hessian[at], -solved[1], &block.mixed[1]);
            }
        }
        factorise(hessian.concat(), N)?.solve(&mut weights);
        let (mut decrement, mut own) = (dot(&gradient, &weights), Vec::new());
        for block in &blocks {
            let step =
                block.solve([0, 1].map(|at| block.gradient[at] - dot(&block.mixed[at], &weights)));
            decrement += dot(&step, &block.gradient);
            own.push(step);
        }
        Ok((Self { weights, own }, decrement))
    }

    /// The stage raises a negative slope to about 0, which moves its label's level. This moves it back.
    fn refit_offsets(&mut self, held_out: &HeldOutCells) {
        const STEPS: usize = 4;
        for _ in 0..STEPS {
            let mut sums = Vec::from_iter(
                self.own
                    .iter()
                    .map(|own| [OWN_PRECISION * own[0], OWN_PRECISION]),
            );
            for cell in counted(held_out) {
                let loss = weighted_loss(cell, self.log_odds(held_out, cell));
                sums[cell.label][0] += loss.slope;
                sums[cell.label][1] += loss.curvature;
            }
            for (own, [slope, curvature]) in self.own.iter_mut().zip(sums) {
                own[0] -= (slope / curvature).clamp(-1.0, 1.0);
            }
        }
    }
}

fn counted(held_out: &HeldOutCells) -> impl Iterator<Item = &HeldOutCell> {
    held_out.cells.iter().filter(|cell| cell.weight > 0.0)
}

fn weighted_loss(cell: &HeldOutCell, log_odds: f64) -> Loss<f64> {
    let sign = if cell.truth { 1.0 } else { -1.0 };
    let loss = Loss::at(sign * log_odds);
    Loss {
        value: cell.weight * loss.value,
        slope: cell.weight * sign * loss.slope,
        curvature: cell.weight * loss.curvature,
    }
}

/// For so few numbers, choosing a SIMD kernel would take longer than the sum.
#[inline(always)]
fn add_scaled(target: &mut [f64; N], scale: f64, values: &[f64; N]) {
    for at in 0..N {
        target[at] += scale * values[at];
    }
}

/// The derivatives in one label's offset and slope.
struct LabelBlock {
    gradient: [f64; 2],
    /// The Hessian's upper triangle.
    hessian: [f64; 3],
    /// The second derivatives in one of those and in a shared weight.
    mixed: [[f64; N]; 2],
}

impl LabelBlock {
    fn of_prior(own: &[f64; 2]) -> Self {
        Self {
            gradient: own.map(|it| OWN_PRECISION * it),
            hessian: [OWN_PRECISION, 0.0, OWN_PRECISION],
            mixed: [[0.0; N]; 2],
        }
    }

    fn add(&mut self, loss: &Loss<f64>, inputs: &[f64; N]) {
        let margin = anchored_margin(inputs);
        for (at, input) in [1.0, margin].into_iter().enumerate() {
            self.gradient[at] += loss.slope * input;
            self.hessian[at] += loss.curvature * input;
            add_scaled(&mut self.mixed[at], loss.curvature * input, inputs);
        }
        self.hessian[2] += loss.curvature * margin * margin;
    }

    fn solve(&self, [first, second]: [f64; 2]) -> [f64; 2] {
        let [a, b, c] = self.hessian;
        let determinant = a * c - b * b;
        [
            (c * first - b * second) / determinant,
            (a * second - b * first) / determinant,
        ]
    }
}
