//! The ridge logistic learner.

use std::ops::ControlFlow;

use linfa_multilabel::ndarray::{Array1, Array2, Axis, ShapeBuilder, array, s};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, largest_gap, on_threads, sigmoid};
use crate::support::{data, table};

fn linear(link: &Link) -> &LinearModel {
    link.model().as_linear().unwrap()
}

fn scores(learner: Logistic, data: &MultiLabelData, x: &dyn AsFeatures) -> Array2<f64> {
    let model = ClassifierChain::params(learner).fit(data).unwrap();
    assert_eq!(model.warnings(), []);
    model.decision_function(x).unwrap()
}

#[test]
fn the_weights_match_scikit_learn() {
    let sizes = [200.0, 100.0, 400.0, 100.0, 300.0, 500.0, 200.0, 100.0];
    let x = Array2::from_shape_fn((8, 2), |(row, at)| [row as f64 + 1.0, sizes[row]][at]);
    let y = array![[0], [0], [1], [0], [0], [1], [1], [0]];
    let data = MultiLabelData::new(x, &y).unwrap();
    // LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-12), then with balanced classes.
    let references = [
        (false, [0.388_432_613, 0.017_472_298, -6.744_268_97]),
        (true, [0.421_476_003, 0.018_054_614, -6.565_873_74]),
    ];
    for (balanced, expected) in references {
        let learner = Logistic::new().c(0.5).balanced(balanced);
        let model = BinaryRelevance::params(learner).fit(&data).unwrap();
        let model = linear(&model.links()[0]);
        let ours = [model.weights()[0], model.weights()[1], model.intercept()];
        for (ours, expected) in ours.into_iter().zip(expected) {
            assert!(
                (ours / expected - 1.0_f64).abs() < 1e-4,
                "{ours} {expected}"
            );
        }
    }
}

#[test]
fn the_gradient_vanishes_on_unscaled_weighted_data() {
    for seed in 0..24 {
        let mut random = generator(seed);
        let (nrows, nfeatures) = (random.gen_range(20..90), random.gen_range(2..50));
        let (mut x, y) = table((nrows, nfeatures, 10), [1.0, 0.15][seed as usize % 2], seed);
        // Nearly equal columns, on scales a million apart.
        let shared = x.column(0).to_owned();
        for mut column in x.columns_mut().into_iter().skip(1) {
            column.scaled_add(f64::from(seed % 4 == 0) * 30.0, &shared);
            column *= 10_f64.powf(random.gen_range(-3.0..3.0));
        }
        let weights: Array1<f64> = (0..nrows).map(|_| random.gen_range(0.0..3.0)).collect();
        let data = MultiLabelData::new(x.clone(), &y).unwrap();
        let data = data.with_weights(weights.iter().copied()).unwrap();
        let (c, scale) = (10_f64.powf(random.gen_range(-2.0..2.0)), 3.0);
        let learner = Logistic::new().c(c).parent_scale(scale);
        for link in ClassifierChain::params(learner).fit(&data).unwrap().links() {
            let model = linear(link);
            assert!(model.convergence().unwrap().converged, "seed {seed}");
            let parents = y.select(Axis(1), link.parents()).mapv(f64::from);
            let z = ndarray::concatenate![Axis(1), x, parents];
            let p = (z.dot(&model.weights()) + model.intercept()).mapv(sigmoid);
            let errors = (p - y.column(link.label()).mapv(f64::from)) * &weights;
            assert!(errors.sum().abs() < 1e-4, "seed {seed}");
            for (input, column) in z.columns().into_iter().enumerate() {
                let penalty = if input < nfeatures {
                    1.0
                } else {
                    scale.powi(-2)
                } / c;
                let gradient = column.dot(&errors) + penalty * model.weights()[input];
                let size = (column.dot(&column) + penalty).sqrt();
                assert!(gradient.abs() < 2e-5 * size, "seed {seed}: {gradient}");
            }
        }
    }
}

#[test]
fn the_storage_does_not_change_the_model() {
    let (x, y) = table((70, 6, 3), 0.6, 1);
    let mut by_column = Array2::zeros(x.dim().f());
    by_column.assign(&x);
    let sparse = FeatureMatrix::from(x.clone()).to_sparse();
    let fit = |stored: FeatureMatrix| {
        scores(
            Logistic::new(),
            &MultiLabelData::new(stored, &y).unwrap(),
            &x,
        )
    };
    let dense = fit(x.clone().into());
    assert_eq!(fit(by_column.into()), dense);
    assert!(largest_gap(&fit(sparse.into()), &dense) < 1e-4);
}

#[test]
fn a_weight_counts_as_copies() {
    let data = data((40, 4, 3), 2);
    let copies: Vec<usize> = (0..40).flat_map(|row| vec![row; row % 3]).collect();
    let weighted = data
        .clone()
        .with_weights((0..40).map(|row| f64::from(row % 3)));
    let (weighted, copied) = (weighted.unwrap(), data.select_rows(&copies).unwrap());
    for learner in [
        Logistic::new(),
        Logistic::new().standardize(true).balanced(true),
    ] {
        let [a, b] = [&weighted, &copied].map(|rows| scores(learner.clone(), rows, &data));
        assert!(largest_gap(&a, &b) < 1e-5);
    }
}

#[test]
fn standardising_ignores_units_and_offsets() {
    let (x, y) = table((80, 4, 3), 1.0, 3);
    let moved = &x * &array![1e-6, 1.0, 1e3, 1e6] + array![0.0, 1e4, 1.7e9, 0.0];
    let learner = Logistic::new().standardize(true);
    for learner in [
        learner.clone(),
        learner.cross_validated(TuningRule::LeastLoss),
    ] {
        let [a, b] = [&x, &moved].map(|x| {
            scores(
                learner.clone(),
                &MultiLabelData::new(x.clone(), &y).unwrap(),
                x,
            )
        });
        assert!(largest_gap(&a, &b) < 1e-4);
    }
}

#[test]
fn the_probability_of_presence_rises_with_x() {
    let x = array![[-2.0], [-1.0], [1.0], [2.0]];
    let tuned = Logistic::new().cross_validated(TuningRule::OneStandardError);
    for y in [array![[0], [0], [0], [1]], array![[0], [1], [1], [1]]] {
        for rows in [s![..;1, ..], s![..;-1, ..]] {
            let data = MultiLabelData::new(x.slice(rows).to_owned(), &y.slice(rows)).unwrap();
            for learner in [
                Logistic::new(),
                tuned.clone(),
                Logistic::new().c(f64::INFINITY),
            ] {
                let p = scores(learner, &data, &x);
                assert!((0..3).all(|row| p[[row, 0]] < p[[row + 1, 0]]));
            }
        }
    }
}

#[test]
fn no_penalty_gives_the_observed_frequencies() {
    // Two equal columns and a constant one.
    let x = Array2::from_shape_fn((8, 3), |(row, at)| f64::from(at == 2 || row >= 4));
    let y = array![[0], [0], [0], [1], [0], [1], [1], [1]];
    let model = presets::br_logit().fit(&MultiLabelData::new(x.clone(), &y).unwrap());
    let p = model.unwrap().probabilities(&x).unwrap();
    assert!((p[[0, 0]] - 0.25).abs() < 1e-5 && (p[[7, 0]] - 0.75).abs() < 1e-5);
}

#[test]
fn no_penalty_ends_cleanly_on_separable_data() {
    for (seed, density) in [(0, 1.0), (1, 0.15)] {
        let (x, y) = table((30, 80, 4), density, seed);
        let data = MultiLabelData::new(x, &y).unwrap();
        let model = presets::cc_logit().fit(&data).unwrap();
        assert_eq!(model.warnings(), []);
        assert_eq!(model.try_predict(&data).unwrap(), y);
    }
}

#[test]
fn cross_validation_penalises_noise_more_than_signal() {
    let (x, mut y) = table((300, 20, 2), 1.0, 4);
    let mut random = generator(9);
    y.column_mut(1)
        .map_inplace(|cell| *cell = random.gen_bool(0.4));
    let data = MultiLabelData::new(x, &y).unwrap();
    let penalties = |rule| {
        let params = BinaryRelevance::params(Logistic::new().cross_validated(rule));
        let model = params.fit(&data).unwrap();
        [0, 1].map(|label| linear(&model.links()[label]).penalty().unwrap().1)
    };
    let [signal, noise] = penalties(TuningRule::LeastLoss);
    assert!(noise > 20.0 * signal);
    assert!(penalties(TuningRule::OneStandardError)[0] > signal);

    // The recorded penalty is the one that was used.
    let refitted = BinaryRelevance::params(Logistic::new().c(0.5 / (signal * 300.0)));
    let [a, b] = [refitted, presets::br_tuned()].map(|params| {
        let scores = params.fit(&data).unwrap().decision_function(&data).unwrap();
        scores.select(Axis(1), &[0])
    });
    assert!(largest_gap(&a, &b) < 1e-6);
}

#[test]
fn a_link_ignores_its_batch_and_the_threads() {
    let data = data((60, 5, 11), 5);
    let learner = Logistic::new().cross_validated(TuningRule::LeastLoss);
    let params = ClassifierChain::params(learner.clone());
    let chain = on_threads(3, || params.fit(&data).unwrap());
    let training = data.as_training_set().unwrap();
    let fitter = LinkFitter::new(learner, &training).unwrap();
    for link in chain.links() {
        let alone = on_threads(1, || fitter.fit_link(link.label(), link.parents()).unwrap());
        assert_eq!(linear(&alone), linear(link));
    }
}

#[test]
fn stopping_early_gives_a_warning() {
    let params = BinaryRelevance::params(Logistic::new().max_iterations(1));
    let warnings = params.fit(&data((50, 4, 1), 6)).unwrap().warnings();
    assert!(matches!(
        warnings[..],
        [Warning::NotConverged { iterations: 1, .. }]
    ));
}

#[test]
fn a_fit_can_be_cancelled_inside_a_link() {
    let (data, mut calls) = (data((50, 4, 1), 7), 0);
    let training = data.as_training_set().unwrap().with_observer(move |_| {
        calls += 1;
        if calls < 6 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    assert!(matches!(
        presets::br_tuned().fit(&training),
        Err(Error::Cancelled)
    ));
}

#[test]
fn bad_parameters_and_overflow_are_errors() {
    let learner = Logistic::new;
    let faulty = [
        (learner().c(0.0), "c"),
        (learner().c(f64::NAN), "c"),
        (learner().folds(1), "folds"),
        (learner().parent_scale(-1.0), "parent_scale"),
        (learner().tolerance(0.0), "tolerance"),
        (learner().max_iterations(0), "max_iterations"),
    ];
    for (learner, expected) in faulty {
        let error = learner.validate().unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { name, .. } if name == expected));
    }
    let huge = MultiLabelData::new(array![[0.0, 1e200], [1.0, -1e200]], &array![[0], [1]]);
    let error = presets::pcc().fit(&huge.unwrap()).unwrap_err();
    assert!(error.to_string().contains("feature 1 overflows"), "{error}");
}
