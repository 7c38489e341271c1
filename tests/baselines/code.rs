use linfa_multilabel::baselines::Decoding;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::assert_within;
use crate::{dense, sparse, table};

/// Each row has exactly one label, whose feature is raised above the noise.
fn exclusive(nrows: usize, nlabels: usize, seed: u64) -> (Array2<f64>, Array2<bool>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let classes: Vec<usize> = (0..nrows).map(|_| random.gen_range(0..nlabels)).collect();
    let y = Array2::from_shape_fn((nrows, nlabels), |(row, label)| classes[row] == label);
    (y.mapv(|y| f64::from(y) + random.gen_range(-1.0..1.0)), y)
}

#[test]
fn codes_learn_that_labels_exclude_each_other() {
    let ((x, y), (new_x, new_y)) = (exclusive(300, 5, 0), exclusive(500, 5, 1));
    let accuracy = |method: AnyEstimator| {
        let model = method.fit(&dense(&x, &y)).unwrap();
        assert_eq!(model.warnings(), []);
        metrics::subset_accuracy(&new_y, model.try_predict(&new_x).unwrap()).unwrap()
    };
    let independent = accuracy(BinaryRelevance::params(Logistic::new()).boxed());
    for code in [presets::cca(), presets::mmoc()] {
        let found = accuracy(code.clone().boxed());
        assert!(
            found > independent + 0.05,
            "{code:?}: {found} against {independent}"
        );
    }
}

#[test]
fn mean_field_mostly_finds_the_exact_answer() {
    let (x, y) = table();
    let predict = |decoding| {
        let model = presets::cca()
            .decoding(decoding)
            .fit(&dense(&x, &y))
            .unwrap();
        model.try_predict(&x).unwrap()
    };
    let agreement =
        metrics::subset_accuracy(predict(Decoding::Exact), predict(Decoding::MeanField));
    assert!(agreement.unwrap() > 0.95);
}

#[test]
fn many_labels_get_mean_field_and_refuse_enumeration() {
    let (x, y) = exclusive(100, 21, 2);
    let scores = |decoding| {
        let model = presets::cca().decoding(decoding).fit(&dense(&x, &y))?;
        model.decision_function(&x)
    };
    assert_eq!(
        scores(Decoding::Auto).unwrap(),
        scores(Decoding::MeanField).unwrap()
    );
    assert!(matches!(
        scores(Decoding::Exact),
        Err(Error::LimitExceeded {
            found: 21,
            limit: 20,
            ..
        })
    ));
}

#[test]
fn units_offsets_and_weightless_rows_change_nothing() {
    let (x, y) = exclusive(120, 3, 3);
    let scores = |data: MultiLabelData, x: &Array2<f64>| {
        presets::cca()
            .fit(&data)
            .unwrap()
            .decision_function(x)
            .unwrap()
    };
    let first: Vec<usize> = (0..100).collect();
    let expected = scores(dense(&x, &y).select_rows(&first).unwrap(), &x);
    let moved = &x * &array![1e-200, 1e200, 1.0] + array![0.0, 0.0, 1e7];
    let weights = (0..120).map(|row| f64::from(row < 100));
    let weighted = sparse(&moved, &y).with_weights(weights).unwrap();
    assert_within(&scores(weighted, &moved), &expected, 1e-3);
}

#[test]
fn weights_shift_the_predictions() {
    let (x, y) = table();
    let weights = y.column(0).mapv(|y| if y { 10.0 } else { 1.0 });
    for code in [presets::cca(), presets::mmoc()] {
        let positives = |data| {
            let predicted = code.fit(&data).unwrap().try_predict(&x).unwrap();
            predicted.column(0).mapv(usize::from).sum()
        };
        let weighted = dense(&x, &y).with_weights(weights.clone()).unwrap();
        assert!(positives(weighted) > positives(dense(&x, &y)) + 100);
    }
}

#[test]
fn wide_sparse_data_needs_no_square_matrix() {
    // A matrix of features by features would take 20 GB.
    let indices = (0..40).flat_map(|row| [row % 2, 1000 * row + 2]).collect();
    let starts = (0..=40).map(|row| 2 * row).collect();
    let x = sprs::CsMat::new((40, 50_000), starts, indices, vec![1.0; 80]);
    let y = Array2::from_shape_fn((40, 2), |(row, label)| row % 2 == label);
    let data = MultiLabelData::new(x, &y).unwrap();
    let model = presets::mmoc().ridge(1.0).fit(&data).unwrap();
    assert_eq!(model.try_predict(&data).unwrap(), y);
    assert_eq!((model.ridge(), model.selected_features().len()), (1.0, 42));
}
