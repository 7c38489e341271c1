//! Every kind of inference against a sum over all label sets.

use linfa_multilabel::ndarray::{Array2, ArrayView1};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, largest_gap, sigmoid};
use crate::support::{Opaque, OpaqueModel, data};

const ROWS: usize = 4;

/// A fitted ensemble of one to three chains, some rows, and what is known of their labels.
struct Case {
    model: EnsembleChain,
    x: Array2<f64>,
    known: Array2<Option<bool>>,
}

fn cases() -> impl Iterator<Item = Case> {
    (0..60).map(|seed| {
        let mut random = generator(seed);
        let (nlabels, chains) = (random.gen_range(1..8), random.gen_range(1..4));
        let learner = Logistic::new().c(random.gen_range(0.1..10.0));
        let params = match seed % 3 {
            0 => EnsembleChain::params(Opaque(learner)),
            _ => EnsembleChain::params(learner),
        };
        let share_known = if seed % 2 == 0 { 0.0 } else { 0.4 };
        let training = data((50, 3, nlabels), seed);
        Case {
            model: params.chains(chains).seed(seed).fit(&training).unwrap(),
            x: Array2::from_shape_simple_fn((ROWS, 3), || random.gen_range(-1.0..1.0)),
            known: Array2::from_shape_simple_fn((ROWS, nlabels), || {
                random.gen_bool(share_known).then(|| random.gen_bool(0.5))
            }),
        }
    })
}

fn chain_probability(chain: &ClassifierChain, x: ArrayView1<'_, f64>, set: &[bool]) -> f64 {
    let conditional = |link: &Link| {
        let hidden = link.downcast_ref::<OpaqueModel>().map(|model| &model.0);
        let model = link.model().as_linear().or(hidden).unwrap();
        let parents = link.parents().iter().map(|&parent| f64::from(set[parent]));
        let inputs = x.iter().copied().chain(parents);
        let score: f64 = inputs.zip(model.weights()).map(|(z, w)| z * w).sum();
        let present = sigmoid(score + model.intercept());
        if set[link.label()] {
            present
        } else {
            1.0 - present
        }
    };
    chain.links().iter().map(conditional).product()
}

/// Every label set with its probability, likeliest first.
struct Joint(Vec<(Vec<bool>, f64)>);

impl Joint {
    fn probability(&self, set: &[bool]) -> f64 {
        self.0.iter().find(|entry| entry.0 == set).unwrap().1
    }

    fn marginal(&self, label: usize) -> f64 {
        self.0
            .iter()
            .map(|(set, p)| f64::from(set[label]) * p)
            .sum()
    }

    fn expected_f1(&self, predicted: &[bool], both_empty: f64) -> f64 {
        let f1 = |truth: &[bool]| {
            let hits = truth.iter().zip(predicted).filter(|(a, b)| **a && **b);
            match truth.iter().chain(predicted).filter(|on| **on).count() {
                0 => both_empty,
                sizes => 2.0 * hits.count() as f64 / sizes as f64,
            }
        };
        self.0.iter().map(|(truth, p)| p * f1(truth)).sum()
    }
}

impl Case {
    fn joint(&self, row: usize) -> Joint {
        let (nlabels, chains) = (self.model.nlabels(), self.model.chains());
        let weigh = |bits: usize| {
            let set: Vec<bool> = (0..nlabels).map(|label| bits >> label & 1 == 1).collect();
            let agrees = (0..nlabels).all(|label| self.known[[row, label]] != Some(!set[label]));
            let of_chain = |chain| chain_probability(chain, self.x.row(row), &set);
            let mass = f64::from(agrees) * chains.iter().map(of_chain).sum::<f64>();
            (set, mass)
        };
        let mut sets: Vec<_> = (0..1 << nlabels).map(weigh).collect();
        let total: f64 = sets.iter().map(|set| set.1).sum();
        sets.iter_mut().for_each(|set| set.1 /= total);
        sets.sort_by(|a, b| b.1.total_cmp(&a.1));
        Joint(sets)
    }

    fn ask<T>(&self, inference: Inference, ask: impl Fn(LabelDistribution<'_>) -> Result<T>) -> T {
        let model = self.model.clone().with_inference(inference).unwrap();
        let distribution = model.distribution(&self.x).unwrap();
        ask(distribution.given(&self.known).unwrap()).unwrap()
    }
}

#[test]
fn exact_mode_and_a_full_beam_find_the_likeliest_set() {
    for case in cases() {
        for inference in [Inference::exact(), Inference::beam(128)] {
            let predicted = case.ask(inference, |labels| labels.predict());
            for row in 0..ROWS {
                assert_eq!(predicted.row(row).to_vec(), case.joint(row).0[0].0);
            }
        }
    }
}

#[test]
fn the_k_likeliest_sets_come_in_order_with_their_probabilities() {
    for case in cases() {
        let listed = case.ask(Inference::exact(), |labels| labels.likeliest(9));
        for (row, listed) in listed.iter().enumerate() {
            let joint = case.joint(row);
            let expected: Vec<_> = joint.0.iter().filter(|set| set.1 > 0.0).take(9).collect();
            assert_eq!(listed.len(), expected.len());
            for (ours, (labels, probability)) in listed.iter().zip(expected) {
                assert_eq!(&ours.labels, labels);
                assert!((ours.probability - probability).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn the_probability_of_a_set_matches() {
    for (seed, case) in (0..).zip(cases()) {
        let mut random = generator(seed);
        let y = case.known.map(|_| random.gen_bool(0.5));
        let probabilities = case.ask(Inference::greedy(), |labels| labels.probability_of(&y));
        for row in 0..ROWS {
            let expected = case.joint(row).probability(&y.row(row).to_vec());
            assert!((probabilities[row] - expected).abs() < 1e-12);
        }
    }
}

#[test]
fn marginals_are_exact_when_every_set_fits() {
    for case in cases() {
        let marginals = case.ask(Inference::marginal(), |labels| labels.marginals());
        let predicted = case.ask(Inference::marginal(), |labels| labels.predict());
        for ((row, label), marginal) in marginals.indexed_iter() {
            let expected = case.joint(row).marginal(label);
            assert!((marginal - expected).abs() < 1e-12);
            assert_eq!(predicted[[row, label]], expected > 0.5);
        }
    }
}

#[test]
fn sampled_marginals_average_to_the_exact_ones() {
    for case in cases().filter(|case| case.model.nlabels() > 5).take(8) {
        let exact = case.ask(Inference::marginal(), |labels| labels.marginals());
        let mut mean = Array2::<f64>::zeros(exact.dim());
        for seed in 0..50 {
            let inference = Inference::marginal().samples(12).seed(seed);
            mean += &(case.ask(inference, |labels| labels.marginals()) / 50.0);
        }
        assert!(largest_gap(&mean, &exact) < 0.02);
    }
}

#[test]
fn the_f_measure_maximiser_beats_every_set() {
    for case in cases() {
        for perfect in [false, true] {
            let inference = Inference::f_measure().empty_is_perfect(perfect);
            let predicted = case.ask(inference, |labels| labels.predict());
            for row in 0..ROWS {
                let joint = case.joint(row);
                let value = |set: &[bool]| joint.expected_f1(set, f64::from(perfect));
                let ours = value(&predicted.row(row).to_vec());
                assert!(joint.0.iter().all(|(set, _)| value(set) <= ours + 1e-12));
            }
        }
    }
}
