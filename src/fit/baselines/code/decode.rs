//! Finding the labels y in {0, 1}^q that minimise the energy ½yᵀGy − h·y.

use ndarray::{Array2, ArrayView1};

use crate::numeric::logistic::sigmoid;

const MAX_SWEEPS: usize = 500;
const SETTLED: f64 = 1e-7;

/// Exact decoding. Bit j of an index is label j.
pub(super) struct Enumeration {
    /// ½yᵀGy for every y.
    quadratic: Vec<f64>,
}

impl Enumeration {
    pub(super) fn new(precision: &Array2<f64>) -> Self {
        let (mut quadratic, mut couplings) = (vec![0.0], Vec::new());
        for (label, row) in precision.outer_iter().enumerate() {
            subset_sums(row.iter().copied().take(label), &mut couplings);
            for (earlier, coupling) in couplings.iter().enumerate() {
                quadratic.push(quadratic[earlier] + coupling + row[label] / 2.0);
            }
        }
        Self { quadratic }
    }

    /// Scores each label by the least energy without it, less the least energy with it. The
    /// scores above zero are one minimiser, even if there are several.
    pub(super) fn decode(&self, field: &[f64], energies: &mut Vec<f64>, scores: &mut [f64]) {
        subset_sums(field.iter().copied(), energies);
        for (energy, quadratic) in energies.iter_mut().zip(&self.quadratic) {
            *energy = quadratic - *energy;
        }
        let (lowest, mut live) = (least(energies), &mut energies[..]);
        let best = live
            .iter()
            .position(|&energy| energy == lowest)
            .unwrap_or(0);
        for (label, score) in scores.iter_mut().enumerate().rev() {
            let (without, with) = live.split_at_mut(1 << label);
            *score = least(without) - least(with);
            if *score == 0.0 && best >> label & 1 == 1 {
                *score = f64::MIN_POSITIVE;
            }
            for (kept, &other) in without.iter_mut().zip(&*with) {
                *kept = kept.min(other);
            }
            live = without;
        }
    }
}

fn subset_sums(terms: impl Iterator<Item = f64>, sums: &mut Vec<f64>) {
    sums.clear();
    sums.push(0.0);
    for term in terms {
        let half = sums.len();
        sums.extend_from_within(..);
        sums[half..].iter_mut().for_each(|sum| *sum += term);
    }
}

fn least(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

/// Scores each label by its log-odds under the mean-field approximation, starting from `logits`.
pub(super) fn mean_field(
    precision: &Array2<f64>,
    field: &[f64],
    logits: &[f64],
    means: &mut Vec<f64>,
    scores: &mut [f64],
) {
    means.clear();
    means.extend(logits.iter().copied().map(sigmoid));
    for _ in 0..MAX_SWEEPS {
        let mut largest = 0f64;
        for (label, row) in precision.outer_iter().enumerate() {
            // A mean of ½ makes the label's own term G/2.
            let before = std::mem::replace(&mut means[label], 0.5);
            scores[label] = field[label] - row.dot(&ArrayView1::from(&*means));
            means[label] = sigmoid(scores[label]);
            largest = largest.max((means[label] - before).abs());
        }
        if largest < SETTLED {
            break;
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, array};
    use rand::Rng;

    use super::*;
    use crate::random::generator;

    fn problem(seed: u64, coupling: f64) -> (Array2<f64>, Vec<f64>) {
        let (mut random, size) = (generator(seed), 1 + seed as usize % 7);
        let root = Array2::from_shape_simple_fn((size, size), || random.gen_range(-1.0..1.0));
        let field = (0..size).map(|_| random.gen_range(-2.0..3.0)).collect();
        (root.dot(&root.t()) * coupling, field)
    }

    /// Every label vector with its energy.
    fn energies(precision: &Array2<f64>, field: &[f64]) -> Vec<(Array1<f64>, f64)> {
        let with_energy = |bits: u32| {
            let y = Array1::from_shape_fn(field.len(), |label| f64::from(bits >> label & 1));
            let energy = y.dot(&precision.dot(&y)) / 2.0 - y.dot(&ArrayView1::from(field));
            (y, energy)
        };
        (0..1 << field.len()).map(with_energy).collect()
    }

    #[test]
    fn exact_scores_match_plain_enumeration() {
        for seed in 0..100 {
            let (precision, field) = problem(seed, 1.0);
            let all = energies(&precision, &field);
            let mut scores = vec![0.0; field.len()];
            Enumeration::new(&precision).decode(&field, &mut Vec::new(), &mut scores);
            for (label, score) in scores.iter().enumerate() {
                let [without, with] = [0.0, 1.0].map(|value| {
                    let matching = all.iter().filter(|(y, _)| y[label] == value);
                    matching.map(|pair| pair.1).fold(f64::INFINITY, f64::min)
                });
                assert!((score - (without - with)).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn a_tie_gives_one_of_the_minimisers() {
        let mut scores = [0.0; 2];
        let exclusive = Enumeration::new(&array![[2.0, 2.0], [2.0, 2.0]]);
        exclusive.decode(&[2.0, 2.0], &mut Vec::new(), &mut scores);
        assert_eq!(scores.map(|score| score > 0.0), [true, false]);
    }

    #[test]
    fn mean_field_nears_the_enumerated_marginals_under_weak_coupling() {
        for seed in 0..100 {
            let (precision, field) = problem(seed, 0.2);
            let all = energies(&precision, &field);
            let mut scores = vec![0.0; field.len()];
            mean_field(&precision, &field, &field, &mut Vec::new(), &mut scores);
            let total: f64 = all.iter().map(|(_, energy)| (-energy).exp()).sum();
            for (label, &score) in scores.iter().enumerate() {
                let mass: f64 = all
                    .iter()
                    .map(|(y, energy)| y[label] * (-energy).exp())
                    .sum();
                assert!((sigmoid(score) - mass / total).abs() < 0.01);
            }
        }
    }
}
