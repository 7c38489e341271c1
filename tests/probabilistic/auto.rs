//! The self-tuning presets.

use std::ops::ControlFlow;

use linfa_multilabel::ndarray::{Array1, Array2, array, s};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, largest_gap, on_threads};
use crate::support::{data, table};

#[test]
fn each_preset_beats_tuned_br_and_the_other_at_its_own_metric() {
    let data = data((2300, 6, 6), 1);
    let part = |rows: std::ops::Range<usize>| data.select_rows(&Vec::from_iter(rows)).unwrap();
    let (train, test) = (part(0..300), part(300..2300));
    let methods = [
        presets::auto_f1().chains(2).boxed(),
        presets::auto_subset().chains(2).boxed(),
        presets::br_tuned().boxed(),
    ];
    let predicted = methods.map(|method| method.fit(&train).unwrap().try_predict(&test).unwrap());
    let truth = test.targets().unwrap();
    let f1 = predicted
        .each_ref()
        .map(|y| metrics::example_f1(truth, y).unwrap());
    let subset = predicted
        .each_ref()
        .map(|y| metrics::subset_accuracy(truth, y).unwrap());
    assert!(f1[0] > f1[1] && f1[0] > f1[2], "{f1:?}");
    assert!(subset[1] > subset[0] && subset[1] > subset[2], "{subset:?}");
}

#[test]
fn units_storage_and_threads_do_not_matter() {
    let (x, y) = table((120, 4, 3), 1.0, 2);
    let marginals = |x: FeatureMatrix| {
        let data = MultiLabelData::new(x, &y).unwrap();
        let model = presets::auto_f1().chains(3).fit(&data).unwrap();
        assert_eq!(model.warnings(), []);
        model.probabilities(&data).unwrap()
    };
    let plain = on_threads(1, || marginals(x.clone().into()));
    assert_eq!(on_threads(3, || marginals(x.clone().into())), plain);
    let moved = &x * &array![1e-5, 1.0, 1e3, 1e7] + array![0.0, 500.0, 1e6, 0.0];
    assert!(largest_gap(&marginals(moved.into()), &plain) < 1e-3);
    let sparse = FeatureMatrix::from(x).to_sparse();
    assert!(largest_gap(&marginals(sparse.into()), &plain) < 0.02);
}

#[test]
fn counts_of_very_uneven_length_get_tf_idf() {
    let mut random = generator(3);
    let y = Array2::from_shape_simple_fn((200, 2), || random.gen_bool(0.4));
    let mut x = Array2::<f64>::zeros((200, 60));
    for (mut words, topics) in x.rows_mut().into_iter().zip(y.rows()) {
        let repeats = 10_f64.powi(random.gen_range(0..4));
        for _ in 0..12 {
            let topic = random.gen_range(0..4);
            let on_topic = topics.get(topic) == Some(&true);
            let word = if on_topic {
                5 * topic + random.gen_range(0..5)
            } else {
                random.gen_range(0..60)
            };
            words[word] += repeats;
        }
    }
    let steps = |x: Array2<f64>| {
        let model = presets::auto_f1()
            .chains(1)
            .fit(&MultiLabelData::new(x, &y).unwrap());
        model.unwrap().steps().len()
    };
    assert_eq!((steps(x.clone()), steps(-x)), (1, 0));
}

#[test]
fn noise_features_are_shrunk_far_more_than_by_plain_ridge() {
    let data = data((200, 60, 1), 4);
    let noise_share = |weights: Array2<f64>| {
        let noise = weights.slice(s![0, 1..]);
        noise.pow2().sum().sqrt() / weights[[0, 0]]
    };
    let model = presets::auto_f1().chains(1).fit(&data).unwrap();
    let ensemble: &EnsembleChain = model.model().downcast_ref().unwrap();
    let ridge = presets::br_tuned()
        .fit(&data)
        .unwrap()
        .coefficients()
        .unwrap();
    assert!(noise_share(ensemble.chains()[0].coefficients().unwrap()) < 0.5 * noise_share(ridge));
}

#[test]
fn tiny_data_and_constant_labels_fit() {
    let x = array![[-2.0, 7.0], [-1.0, 7.0], [1.0, 7.0], [2.0, 7.0]];
    let y = array![
        [true, false, true],
        [true, false, true],
        [false, false, true],
        [false, false, true]
    ];
    for rows in [s![.., ..], s![..;3, ..], s![..1, ..]] {
        let data = MultiLabelData::new(x.slice(rows).to_owned(), &y.slice(rows)).unwrap();
        let model = presets::auto_subset().fit(&data).unwrap();
        assert_eq!(model.try_predict(&data).unwrap(), y.slice(rows));
        let is_constant = |warning: &Warning| matches!(warning, Warning::ConstantLabel { .. });
        assert!(model.warnings().len() >= 2 && model.warnings().iter().all(is_constant));
    }
    let blank = MultiLabelData::new(Array2::<f64>::zeros((4, 2)), &y).unwrap();
    let marginals = presets::auto_f1()
        .fit(&blank)
        .unwrap()
        .probabilities(&blank);
    assert!((marginals.unwrap()[[0, 0]] - 0.5).abs() < 1e-3);
}

#[test]
fn many_rare_labels_get_fewer_chains() {
    let (x, _) = table((60, 3, 1), 1.0, 5);
    let mut random = generator(5);
    let y = Array2::from_shape_simple_fn((60, 400), || random.gen_bool(0.02));
    let data = MultiLabelData::new(x.clone(), &y).unwrap();
    let model = presets::auto_f1().fit(&data).unwrap();
    assert_eq!(
        model
            .model()
            .downcast_ref::<EnsembleChain>()
            .unwrap()
            .chains()
            .len(),
        2
    );
    let predicted = model.try_predict(&x.slice(s![..2, ..])).unwrap();
    assert!(
        predicted
            .rows()
            .into_iter()
            .all(|row| row.iter().any(|&on| on))
    );
}

#[test]
fn rows_of_no_weight_are_ignored() {
    let (x, y) = table((100, 3, 2), 1.0, 6);
    let weights: Array1<f64> = (0..100).map(|row| f64::from(row >= 20)).collect();
    let marginals = |training: Array2<f64>| {
        let data = MultiLabelData::new(training, &y)
            .unwrap()
            .with_weights(weights.clone());
        presets::auto_f1()
            .fit(&data.unwrap())
            .unwrap()
            .probabilities(&x)
            .unwrap()
    };
    let mut spoilt = x.clone();
    spoilt.slice_mut(s![..20, ..]).mapv_inplace(|it| 1e6 * it);
    assert!(largest_gap(&marginals(spoilt), &marginals(x.clone())) < 1e-9);
}

#[test]
fn tuning_reports_progress_and_can_be_cancelled() {
    let data = data((60, 3, 2), 7);
    let training = data.as_training_set().unwrap().with_observer(|progress| {
        assert_eq!(progress.stage, Stage::Tuning);
        if progress.done < 2 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    assert!(matches!(
        presets::auto_f1().fit(&training),
        Err(Error::Cancelled)
    ));
}

#[test]
fn a_missing_value_is_refused_by_its_place() {
    let (mut x, y) = table((30, 3, 2), 1.0, 8);
    x[[11, 2]] = f64::NAN;
    let error = presets::auto_subset().fit(&MultiLabelData::new(x, &y).unwrap());
    assert!(matches!(
        error,
        Err(Error::NonFiniteFeature { row: 11, .. })
    ));
}
