//! Newton boosting on histograms.
//!
//! A node sums its rows' gradients by the bins of each input, and reads its best split off those sums. Only
//! the smaller child of a split is summed, since the other has the rest of its parent's.

mod bins;
mod grow;
mod histogram;
mod split;

use grow::{Grower, total_of};
use histogram::{BinnedInputs, Sums};
use split::LeafRule;

use crate::learner::contract::BinaryTask;
use crate::learner::tuning::row_weights;
use crate::model::Tree;
use crate::numeric::{Loss, log_odds, vectorised};

pub(super) use bins::{Bins, MOST_BINS};
pub(super) use grow::Settings;

pub(super) struct Booster<'a> {
    grower: Grower<'a>,
    pub(super) intercept: f64,
    /// The rest is by row. These have a mean of 1, where they are above 0.
    weights: Vec<f64>,
    /// 1 if the label is present, and else −1.
    signs: Vec<f64>,
    scores: Vec<f64>,
    sums: Vec<Sums>,
}

impl<'a> Booster<'a> {
    /// The rows of positive weight that are not held out have both classes.
    pub(super) fn new(
        task: &BinaryTask<'a>,
        bins: &'a Bins,
        settings: &'a Settings,
        is_held_out: impl Fn(usize) -> bool,
        seed: u64,
    ) -> Self {
        let (data, targets) = (task.data(), task.targets());
        let mut weights = row_weights(targets, task.weights(), false);
        let counted = (0..weights.len()).filter(|&row| weights[row] > 0.0);
        let (held_out, training): (Vec<usize>, Vec<usize>) =
            counted.partition(|&row| is_held_out(row));
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let mean = weights.iter().map(|it| it / heaviest).sum::<f64>()
            / (held_out.len() + training.len()) as f64;
        (weights.iter_mut()).for_each(|weight| *weight = *weight / heaviest / mean);

        let support = data.support();
        let rows = || training.iter().copied();
        let of_class = |class: bool| rows().filter(move |&row| targets[row] == class);
        let [negatives, positives] = [false, true].map(|class| support.shares(of_class(class)));
        let shares = |row: usize| Sums {
            positives: positives[row] as f32,
            negatives: negatives[row] as f32,
            ..Sums::default()
        };
        let [absent, present] =
            [false, true].map(|class| of_class(class).map(|row| weights[row]).sum::<f64>());
        let intercept = log_odds(present / (present + absent).max(f64::MIN_POSITIVE));

        let rule = LeafRule {
            l2: (settings.l2 as f32).clamp(f32::EPSILON, f32::EPSILON.recip()),
            least_size: settings.min_leaf as f32 - 0.5,
            least_support: support.least_share() as f32,
        };
        let parents = task.inputs().parents().iter();
        let parents = parents.map(|&parent| bytemuck::cast_slice(data.labels().values(parent)));
        let inputs = BinnedInputs::new(bins, parents.collect());
        let rows = [&training, &held_out].map(|rows| rows.iter().map(|&row| row as u32).collect());
        Self {
            grower: Grower::new(inputs, settings, rule, rows, seed),
            intercept,
            signs: Vec::from_iter(targets.iter().map(|&on| if on { 1.0 } else { -1.0 })),
            scores: vec![intercept; targets.len()],
            sums: (0..targets.len()).map(shares).collect(),
            weights,
        }
    }

    /// The tree, with what each leaf adds to a score. `None` once no split gains anything.
    pub(super) fn add_tree(&mut self) -> Option<(Tree, Vec<f64>)> {
        vectorised!(|_| {
            let rows = (self.scores.iter().zip(&self.signs)).zip(&self.weights);
            for (sums, ((score, sign), weight)) in self.sums.iter_mut().zip(rows) {
                let loss = Loss::at(sign * score);
                sums.residual = (-loss.slope * sign * weight) as f32;
                sums.curvature = (loss.curvature * weight) as f32;
            }
        });
        let (tree, leaves) = self.grower.grow(&self.sums)?;
        let (rule, mut steps) = (self.grower.rule, Vec::with_capacity(leaves.len()));
        let rate = self.grower.settings.learning_rate;
        for leaf in leaves {
            let [training, held_out] =
                [0, 1].map(|list| &self.grower.rows[list][leaf.spans[list].clone()]);
            // The search had only differences of sums, whose rounding could hide a lack of support.
            let total = total_of(training, &self.sums);
            let step = match rule.admits(total) {
                true => rate * f64::from(total.residual / (total.curvature + rule.l2)),
                false => 0.0,
            };
            for &row in training.iter().chain(held_out) {
                self.scores[row as usize] += step;
            }
            steps.push(step);
        }
        Some((tree, steps))
    }

    /// How far the trees have lowered each held-out row's loss.
    pub(super) fn held_out_gains(&self) -> impl Iterator<Item = f64> {
        let [of_negative, of_positive] =
            [-1.0, 1.0].map(|sign| Loss::at(sign * self.intercept).value);
        self.grower.rows[1].iter().map(move |&row| {
            let (row, sign) = (row as usize, self.signs[row as usize]);
            let at_start = if sign > 0.0 { of_positive } else { of_negative };
            self.weights[row] * (at_start - Loss::at(sign * self.scores[row]).value)
        })
    }
}
