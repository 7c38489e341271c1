//! Weighting members by the squared error of their blended probabilities.

use ndarray::Array2;

use crate::data::TrainingSet;

/// The weights that are tried are multiples of one over this.
const STEPS: usize = 20;

/// For each pair of members, the sum over held-out cells of the products of their errors.
pub(super) struct Errors {
    products: Array2<f64>,
    /// The weight of those cells.
    cells: f64,
}

impl Errors {
    pub(super) fn new(nmembers: usize) -> Self {
        Self {
            products: Array2::zeros((nmembers, nmembers)),
            cells: 0.0,
        }
    }

    /// Takes some members' probabilities for `held_out`. Each of its groups counts as one row, on average.
    pub(super) fn add(
        &mut self,
        held_out: &TrainingSet<'_>,
        probabilities: &[(usize, Array2<f64>)],
    ) {
        let unit = held_out.groups_or_rows().count as f64 / held_out.total_weight();
        for label in 0..held_out.nlabels() {
            let truth = held_out.labels().to_values(label);
            for row in held_out.known_rows(label) {
                let weight = unit * held_out.weight(row);
                let errors = (probabilities.iter())
                    .map(|(at, of)| (*at, of[[row, label]] - f64::from(truth[row])));
                for (a, first) in errors.clone() {
                    (errors.clone())
                        .for_each(|(b, second)| self.products[[a, b]] += weight * first * second);
                }
                self.cells += weight;
            }
        }
    }

    /// The mean squared error of a blend of members that were in every trial.
    pub(super) fn brier_score(&self, blend: &[(usize, f64)]) -> f64 {
        self.total(blend) / self.cells
    }

    /// The mean of all weightings of `members`, each counted by exp(−error). That leans to equal weights
    /// while the held-out rows are few, where the best weighting would follow their noise.
    pub(super) fn weights(&self, members: &[usize]) -> Vec<(usize, f64)> {
        let blends: Vec<Vec<(usize, f64)>> = (compositions(STEPS, members.len()).into_iter())
            .map(|parts| {
                members
                    .iter()
                    .zip(parts)
                    .map(|(&at, part)| (at, part as f64 / STEPS as f64))
                    .collect()
            })
            .collect();
        let least = blends
            .iter()
            .map(|blend| self.total(blend))
            .fold(f64::INFINITY, f64::min);
        let credit = |blend: &Vec<(usize, f64)>| (least - self.total(blend)).exp();
        let total: f64 = blends.iter().map(credit).sum();
        let mean = |at: usize| {
            blends
                .iter()
                .map(|blend| credit(blend) * blend[at].1)
                .sum::<f64>()
                / total
        };
        (0..members.len())
            .map(|at| (members[at], mean(at)))
            .collect()
    }

    fn total(&self, blend: &[(usize, f64)]) -> f64 {
        let with = |&(a, first): &(usize, f64)| {
            blend
                .iter()
                .map(move |&(b, second)| first * second * self.products[[a, b]])
        };
        blend.iter().flat_map(with).sum()
    }
}

/// Every way to write `total` as a sum of `count` whole numbers, in order.
fn compositions(total: usize, count: usize) -> Vec<Vec<usize>> {
    if count == 1 {
        return vec![vec![total]];
    }
    let ending_in = |last| {
        (compositions(total - last, count - 1).into_iter())
            .map(move |rest| [rest, vec![last]].concat())
    };
    (0..=total).flat_map(ending_in).collect()
}
