//! Inference by stratified draws, against the exact sums.

use linfa_multilabel::ndarray::{Array2, s};
use linfa_multilabel::*;

use crate::common::{largest_gap, on_threads};
use crate::support::{Opaque, data, is_in, joint, marginals_of};

const LABELS: usize = 7;

/// Two chains of linear links, a chain that hides its linearity, and a forest.
fn blend(inference: Inference) -> (Blend, Array2<f64>) {
    let data = data((60, 3, LABELS), 1);
    let params = Blend::params()
        .member(2.0, presets::epcc(0).chains(2))
        .member(0.5, ClassifierChain::params(Opaque(Logistic::new())))
        .member(1.0, LabelForest::params(ExtraTrees::new().trees(4)));
    let x = data.records().to_dense().slice_move(s![..8, ..]);
    (params.inference(inference).fit(&data).unwrap(), x)
}

#[test]
fn marginals_average_to_the_exact_ones() {
    const SEEDS: u32 = 100;
    let (model, x) = blend(Inference::marginal());
    let exact = marginals_of(&joint(&model.distribution(&x).unwrap()));
    let marginals = |inference| {
        let model = model.clone().with_inference(inference).unwrap();
        model.probabilities(&x).unwrap()
    };
    let mut mean = Array2::zeros(exact.dim());
    for seed in 0..SEEDS {
        mean += &(marginals(Inference::marginal().draws(5).seed(seed.into())) / f64::from(SEEDS));
    }
    assert!(largest_gap(&mean, &exact) < 0.01);
    let gap = |draws| largest_gap(&marginals(Inference::marginal().draws(draws)), &exact);
    assert!((1e-9..0.01).contains(&gap(127)));
    assert!(gap(128) < 1e-12, "all sets fit");
}

#[test]
fn the_f_measure_is_close_to_the_best() {
    let (model, x) = blend(Inference::f_measure().draws(32).empty_is_perfect(false));
    let (joint, predicted) = (
        joint(&model.distribution(&x).unwrap()),
        model.try_predict(&x).unwrap(),
    );
    for (masses, predicted) in joint.rows().into_iter().zip(predicted.rows()) {
        let expected_f1 = |set: usize| -> f64 {
            let f1 = |truth: usize| {
                2.0 * f64::from((set & truth).count_ones())
                    / f64::from(set.count_ones() + truth.count_ones())
            };
            (masses.indexed_iter())
                .map(|(truth, mass)| mass * f1(truth))
                .sum()
        };
        let sets = 1..1 << LABELS;
        let best = sets.clone().map(expected_f1).fold(0.0, f64::max);
        let mut ours = sets.filter(|&set| (0..LABELS).all(|at| is_in(set, at) == predicted[at]));
        assert!(best - expected_f1(ours.next().unwrap()) < 0.005);
    }
}

#[test]
fn a_row_with_a_known_label_takes_samples() {
    let answers = |inference| {
        let (model, x) = blend(inference);
        let known = Array2::from_shape_fn((x.nrows(), LABELS), |(row, at)| {
            (at == row % LABELS).then_some(true)
        });
        let labels = model.distribution(&x).unwrap().given(&known).unwrap();
        (labels.marginals().unwrap(), labels.predict().unwrap())
    };
    let rule = Inference::f_measure();
    assert_eq!(answers(rule.draws(9)), answers(rule.samples(9)));
}

#[test]
fn a_row_ignores_its_batch_and_the_threads() {
    // More labels than fit in one word of bits.
    let data = data((40, 4, 70), 3);
    let params = presets::epcc(5)
        .chains(2)
        .inference(Inference::f_measure().draws(20));
    let (model, x) = (params.fit(&data).unwrap(), data.records().to_dense());
    let answers = |x: &dyn AsFeatures| {
        (
            model.probabilities(x).unwrap(),
            model.try_predict(x).unwrap(),
        )
    };
    let all = on_threads(1, || answers(&x));
    assert_eq!(on_threads(3, || answers(&x)), all);
    let part = s![17..18, ..];
    let expected = (all.0.slice(part).to_owned(), all.1.slice(part).to_owned());
    assert_eq!(answers(&x.slice(part)), expected);
}

#[test]
fn the_number_of_draws_is_checked() {
    let check = |draws| {
        presets::pcc()
            .inference(Inference::marginal().draws(draws))
            .validate()
    };
    assert!(check(1).is_ok() && check(4096).is_ok());
    for draws in [0, 4097] {
        assert!(check(draws).unwrap_err().to_string().contains("draws"));
    }
    assert_eq!(
        Inference::marginal().draws(8).samples(1024),
        Inference::marginal()
    );
}
