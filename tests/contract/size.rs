//! Time, memory and files follow the columns that occur, and what cannot be done is refused at once.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use linfa_multilabel::analysis::Stability;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::sprs::CsMat;
use linfa_multilabel::transform::{FittedScale, FittedTfIdf, Impute, Scale, TfIdf};
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::on_threads;
use crate::memory::measure;
use crate::{learner, zero_model};

const WORDS: usize = 150;
const WIDTH: usize = 1 << 24;

/// Ascending, as hashes need not be, so that both matrices have the same column order.
fn hash(word: usize) -> usize {
    word * (WIDTH / WORDS) + word * word % 1000
}

/// Counts of words, in the columns that `place` gives them.
fn texts(seed: u64, width: usize, place: fn(usize) -> usize) -> MultiLabelData {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let counts = Array2::from_shape_fn((90, WORDS), |(_, word)| {
        let share = if word < 6 { 0.4 } else { 0.04 };
        f64::from(random.gen_bool(share)) * f64::from(random.gen_range(1..4))
    });
    let y = Array2::from_shape_fn((90, 3), |(row, label)| {
        (counts[[row, label]] + counts[[row, label + 1]] > 1.0) != random.gen_bool(0.05)
    });
    let (starts, words, values) = CsMat::csr_from_dense(counts.view(), 0.0).into_raw_storage();
    let columns = words.into_iter().map(place).collect();
    MultiLabelData::new(CsMat::new((90, width), starts, columns, values), &y).unwrap()
}

fn methods() -> Vec<(&'static str, AnyEstimator)> {
    let preset = |name| (name, presets::by_name(name, 0).unwrap());
    let steps = Pipeline::params(presets::pcc())
        .step(Impute::median())
        .step(TfIdf::new())
        .step(Scale::standard());
    let budget = FeatureBudget::new(presets::ccnet(), 2);
    let selection = Pipeline::params(presets::br()).step(SelectByModel::new(presets::ccnet()));
    let composed = [
        ("steps", steps.boxed()),
        ("budget", budget.boxed()),
        ("selection", selection.boxed()),
        ("resampled", presets::ecc(0).resample(true).boxed()),
    ];
    presets::names().map(preset).chain(composed).collect()
}

/// The model as its file gives it back, and the size of the file.
fn stored(model: AnyModel) -> (AnyModel, usize) {
    #[cfg(feature = "persist")]
    {
        let mut file = Vec::new();
        save_to(&model, &mut file).unwrap();
        (load_from(&file[..]).unwrap(), file.len())
    }
    #[cfg(not(feature = "persist"))]
    (model, 0)
}

#[test]
fn hashed_words_give_the_model_of_plain_ones_in_little_memory() {
    let [plain, plain_test] = [0, 1].map(|seed| texts(seed, WORDS, |word| word));
    let [hashed, hashed_test] = [0, 1].map(|seed| texts(seed, WIDTH, hash));
    for (name, method) in methods() {
        // These hold rows or small leaves, so they are saved only on request.
        let min_support = if name.ends_with("-tree") || name == "ml-knn" {
            1
        } else {
            5
        };
        let [plain, hashed] =
            [&plain, &hashed].map(|data| data.clone().with_min_support(min_support).unwrap());
        let (expected, mut plain_use) = measure(|| method.fit(&plain).unwrap());
        let mut most_bytes = 100_000;
        // A kernel is large at any width, so this one is held to its own plain file and reload.
        if name == "auto" {
            let ((_, plain_bytes), used) = measure(|| stored(method.fit(&plain).unwrap()));
            // A hashed word's number is longer.
            (most_bytes, plain_use) = (most_bytes.max(plain_bytes * 5 / 4), used);
        }
        let ((model, scores, selected), used) = measure(|| {
            let (model, bytes) = stored(method.fit(&hashed).unwrap());
            assert!(bytes < most_bytes, "{name}: {bytes}");
            let scores = model.decision_function(&hashed_test).unwrap();
            let selected = model.selected_features();
            (model, scores, selected)
        });
        assert!(used.bytes_max < plain_use.bytes_max + (1 << 20), "{name}");
        assert_eq!(model.nfeatures(), WIDTH);
        let expected_scores = expected.decision_function(&plain_test).unwrap();
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 0.02 * (1.0 + b.abs());
        assert!(scores.iter().zip(&expected_scores).all(is_close), "{name}");
        let occurs =
            |word: &usize| (0..90).any(|row| plain.records().row(row).any(|it| it.0 == *word));
        let expected = expected.selected_features().into_iter().filter(occurs);
        assert_eq!(selected, expected.map(hash).collect::<Vec<_>>(), "{name}");
    }
}

/// Dense data is never narrowed.
#[test]
fn narrowed_fits_match_those_on_every_column() {
    const SPREAD: usize = 40;
    let sparse = texts(0, SPREAD * WORDS, |word| SPREAD * word + 1);
    let dense = MultiLabelData::new(sparse.records().to_dense(), sparse.targets().unwrap());
    let dense = dense.unwrap();
    let [a, b] = [&sparse, &dense].map(|data| {
        let params = Pipeline::params(presets::br()).step(TfIdf::new());
        params.step(Scale::max_abs()).fit(data).unwrap()
    });
    let numbers = |model: &Pipeline| {
        let [idf, scale] = model.steps() else {
            panic!()
        };
        let idf = idf.downcast_ref::<FittedTfIdf>().unwrap().idf();
        [idf, scale.downcast_ref::<FittedScale>().unwrap().scales()].concat()
    };
    assert_eq!(numbers(&a), numbers(&b));

    let [a, b] = [&sparse, &dense].map(|data| ElasticNet::new().path(data, 1, &[0]).unwrap());
    assert_eq!(a.len(), b.len());
    assert!((a[20].lambda / b[20].lambda - 1.0).abs() < 1e-9);
    let gaps = &a[20].model.weights() - &b[20].model.weights();
    assert!(gaps.iter().all(|gap| gap.abs() < 1e-4));
}

#[test]
fn the_path_of_hashed_words_ends_where_glmnet_ends_it() {
    let rows: Vec<usize> = (0..360).map(|row| row % 90).collect();
    let ratio = |data: MultiLabelData| {
        let path = ElasticNet::new().path(&data.select_rows(&rows).unwrap(), 0, &[]);
        let path = path.unwrap();
        (path[1].lambda / path[0].lambda).powi(99)
    };
    assert!((ratio(texts(0, WORDS, |word| word)) - 1e-4).abs() < 1e-10);
    assert!((ratio(texts(0, WIDTH, hash)) - 1e-2).abs() < 1e-10);
}

#[test]
fn an_error_about_narrowed_data_names_the_callers_feature() {
    let x = CsMat::new(
        (2, WIDTH),
        vec![0, 1, 2],
        vec![70_000, 70_000],
        vec![1e200, -1e200],
    );
    let data = MultiLabelData::new(x, &array![[0], [1]]).unwrap();
    let message = presets::pcc().fit(&data).unwrap_err().to_string();
    assert!(message.contains("feature 70000"), "{message}");
}

/// Two rows, each with one feature and one label.
fn two_rows(nfeatures: usize, nlabels: usize) -> MultiLabelData {
    let x = CsMat::new(
        (2, nfeatures),
        vec![0, 1, 2],
        vec![0, nfeatures - 1],
        vec![1.0; 2],
    );
    let y = Array2::from_shape_fn((2, nlabels), |(row, label)| label == row * (nlabels - 1));
    MultiLabelData::new(x, &y).unwrap()
}

#[test]
fn a_tiny_file_of_great_width_gives_a_small_model() {
    for data in [two_rows(49_999_999, 2), two_rows(1_000_000, 1000)] {
        let (predicted, used) = measure(|| presets::br().fit(&data).unwrap().try_predict(&data));
        assert_eq!(predicted.unwrap(), data.targets().unwrap());
        assert!(used.bytes_max < 2 << 20, "{used:?}");
    }
}

#[track_caller]
fn refusal(method: impl Estimator, data: &dyn AsTrainingSet) -> String {
    match method.boxed().fit(data) {
        Err(error @ Error::LimitExceeded { .. }) => error.to_string(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_model_that_cannot_fit_is_refused() {
    let data = two_rows(2, 2);
    assert!(refusal(presets::cc(), &two_rows(2, 100_000)).contains("100000 links"));
    refusal(presets::ecc(0).chains(usize::MAX), &data);
    refusal(presets::ecc(0).chains(usize::MAX).resample(true), &data);
    refusal(presets::auto_f1().chains(usize::MAX), &data);
    let runs = Stability::across_orders(usize::MAX).run(&presets::br(), &data);
    assert!(matches!(runs, Err(Error::InvalidParameter { .. })));

    // The limit counts dense weights, which the lasso does not have.
    let data = texts(0, WIDTH, hash);
    let data = data.as_training_set().unwrap();
    let limited = data.clone().with_limit(FitLimit::ModelBytes, 3000);
    assert!(refusal(presets::br(), &limited).contains("FitLimit::ModelBytes"));
    refusal(presets::pcc(), &limited);
    refusal(presets::cca(), &limited);
    presets::br_net().fit(&limited).unwrap();

    let unlimited = data.with_limit(FitLimit::ModelBytes, u64::MAX);
    let error = presets::ecc(0)
        .chains(usize::MAX)
        .fit(&unlimited)
        .unwrap_err();
    assert!(error.to_string().contains("will not allocate"), "{error}");
}

#[test]
fn a_search_that_cannot_finish_is_refused_with_what_to_use() {
    let message = refusal(presets::cc_dp(), &two_rows(2, 983));
    assert!(
        message.contains("474448882 links") && message.contains("cc-greedy"),
        "{message}"
    );
    let message = refusal(presets::cc_greedy(), &two_rows(2, 20_000));
    assert!(
        message.contains("(cc)") && !message.contains("cc-greedy"),
        "{message}"
    );
    assert!(refusal(presets::mmoc(), &two_rows(2, 2000)).contains("cca"));

    assert!(refusal(presets::cc_exact(), &two_rows(2, 20)).contains("cc-dp"));
    let message = refusal(presets::cc_exact(), &two_rows(2, 159));
    assert!(
        message.contains("cc-greedy") && !message.contains("cc-dp"),
        "{message}"
    );

    // Three labels have 3 + 3 × 3 candidate links, each counted as 100,000 steps.
    let data = two_rows(2, 3);
    let limited = |steps| {
        data.as_training_set()
            .unwrap()
            .with_limit(FitLimit::Work, steps)
    };
    refusal(presets::cc_dp(), &limited(1_199_999));
    presets::cc_dp().fit(&limited(1_200_000)).unwrap();
}

#[test]
fn a_failed_link_stops_the_rest_and_the_first_failure_is_reported() {
    let y = Array2::from_shape_fn((2, 200), |(row, _)| row == 0);
    let data = MultiLabelData::new(array![[0.0], [1.0]], &y).unwrap();
    for (threads, first_bad, most_fitted) in [(1, 0, 1), (1, 7, 8), (8, 7, 199)] {
        let fitted = Arc::new(AtomicUsize::new(0));
        let counter = fitted.clone();
        let params = BinaryRelevance::params(learner(move |task| {
            counter.fetch_add(1, Ordering::Relaxed);
            match task.label() >= first_bad {
                true => Err(Error::custom("no")),
                false => zero_model(task),
            }
        }));
        let error = on_threads(threads, || params.fit(&data)).unwrap_err();
        assert!(matches!(error, Error::Link { label, .. } if label.index == first_bad));
        assert!(fitted.load(Ordering::Relaxed) <= most_fitted);
    }
}

#[test]
fn a_warning_about_narrowed_data_names_the_callers_feature() {
    let value = |row: usize| {
        if row == 17 {
            1e9
        } else {
            (row % 13) as f64 + 1.0
        }
    };
    let values = (0..200).map(value).collect();
    let x = CsMat::new((200, WIDTH), (0..=200).collect(), vec![70_000; 200], values);
    let y = Array2::from_shape_fn((200, 1), |(row, _)| value(row) > 6.0);
    let data = MultiLabelData::new(x, &y).unwrap();
    let warnings = presets::ccnet().fit(&data).unwrap().warnings();
    assert!(matches!(
        &warnings[..],
        [Warning::ExtremeValue { row: 17, feature, .. }] if feature.index == 70_000
    ));
}
