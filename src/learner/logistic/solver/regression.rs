//! One link's regression, and its solution so far.

use super::centred::Centred;
use crate::learner::contract::BinaryTask;
use crate::learner::logistic::scaling::Scaling;
use crate::model::{Convergence, LinearModel};
use crate::numeric::log_loss;

/// Each solve starts from the solution of the one before.
#[derive(Clone)]
pub(crate) struct Regression<'a> {
    pub(super) targets: &'a [bool],
    parents: &'a [usize],
    /// A weight per row. Both classes have some.
    pub(super) row_weights: Vec<f64>,
    /// dⱼ for each column of the design: 0 for the intercept, infinite for a column left out.
    penalties: Vec<f64>,
    intercept: usize,
    pub(crate) c: f64,
    /// The parents' C, if it is not `c`.
    parent_c: Option<f64>,
    /// The loss of the best intercept alone, which sets the scale of the tolerance.
    pub(super) null_loss: f64,
    /// A weight per column of the design.
    pub(super) weights: Vec<f64>,
    /// The log-odds of every row, those of weight 0 included. Empty before the first solve.
    pub(super) log_odds: Vec<f64>,
    pub(super) convergence: Convergence,
}

impl<'a> Regression<'a> {
    pub(crate) fn new(
        task: &BinaryTask<'a>,
        row_weights: Vec<f64>,
        scaling: Scaling,
        c: f64,
    ) -> Self {
        let (design, parents) = (Centred::of(task.data()).design, task.inputs().parents());
        let mut penalties = scaling.penalties(task.data());
        penalties.push(0.0);
        penalties.resize(design.width(), f64::INFINITY);
        for &parent in parents {
            penalties[design.label_column(parent)] = 1.0;
        }
        let mut totals = [0.0_f64; 2];
        for (weight, &target) in row_weights.iter().zip(task.targets()) {
            totals[usize::from(target)] += weight;
        }
        let [absent, present] = totals;
        let mut weights = vec![0.0; design.width()];
        weights[design.intercept()] = present.ln() - absent.ln();
        Self {
            targets: task.targets(),
            parents,
            row_weights,
            penalties,
            intercept: design.intercept(),
            c,
            parent_c: None,
            null_loss: present * (absent / present).ln_1p() + absent * (present / absent).ln_1p(),
            weights,
            log_odds: Vec::new(),
            convergence: Convergence::new(false, 0, f64::INFINITY),
        }
    }

    /// Penalises the parents as if they were coded 0 and `scale`, and with their own `c` if given.
    pub(crate) fn with_parents(mut self, scale: f64, c: Option<f64>) -> Self {
        self.parent_c = c;
        for penalty in &mut self.penalties[self.intercept + 1..] {
            *penalty /= scale * scale;
        }
        self
    }

    /// Divides each feature's penalty by its weight's size to this `power`, relative to the mean:
    /// one step of the adaptive ridge. Sizes are in the units that the penalties imply.
    pub(crate) fn adapt(&mut self, power: i32) {
        // Leaves a say to the features that the first fit missed.
        const FLOOR: f64 = 0.05;
        let features = self.penalties[..self.intercept]
            .iter_mut()
            .zip(&self.weights);
        let sized: Vec<(f64, &mut f64)> = features
            .filter(|(penalty, _)| penalty.is_finite())
            .map(|(penalty, weight)| ((weight.abs() * penalty.sqrt()).powi(power), penalty))
            .collect();
        let mean = sized.iter().map(|feature| feature.0).sum::<f64>() / sized.len() as f64;
        if mean > 0.0 {
            for (size, penalty) in sized {
                *penalty /= FLOOR + size / mean;
            }
        }
    }

    /// The column's dⱼ/C.
    pub(super) fn ridge(&self, column: usize) -> f64 {
        let own_c = self.parent_c.filter(|_| column > self.intercept);
        self.penalties[column] / own_c.unwrap_or(self.c)
    }

    /// The total log loss of the solution on `(row, weight)` pairs.
    pub(crate) fn loss_on(&self, centred: &Centred<'_>, rows: &[(usize, f64)]) -> f64 {
        /// An outlier on the wrong side would outweigh all other rows, and so choose the null
        /// model. Its row counts as no worse than a probability of 5%.
        const MOST_OUTLIER_LOSS: f64 = 3.0;
        let mut total = 0.0;
        for &(row, weight) in rows {
            let sign = if self.targets[row] { 1.0 } else { -1.0 };
            let mut loss = log_loss(sign * self.log_odds[row]);
            if centred.outliers.rows.binary_search(&row).is_ok() {
                loss = loss.min(MOST_OUTLIER_LOSS);
            }
            total += weight * loss;
        }
        total
    }

    pub(crate) fn model(&self, centred: &Centred<'_>) -> LinearModel {
        let weights = centred.design.input_weights(&self.weights, self.parents);
        LinearModel::logistic(weights, centred.intercept(&self.weights))
            .with_convergence(self.convergence)
    }
}
