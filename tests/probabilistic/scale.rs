//! Offsets, mixed units and outliers, under the logistic learners and the presets.

use linfa_multilabel::ndarray::{Array1, Array2, Axis, array, s};
use linfa_multilabel::*;
use rand::Rng;
use rand_distr::StandardNormal;

use crate::common::{generator, largest_gap, sigmoid};
use crate::support::table;

const OUTLIER_ROW: usize = 7;

/// Six normal features, and two labels that each follow two of them. `OUTLIER_ROW` has both.
fn normal(nrows: usize, seed: u64) -> (Array2<f64>, Array2<bool>) {
    let mut random = generator(seed);
    let x = Array2::from_shape_simple_fn((nrows, 6), || random.sample(StandardNormal));
    let y = Array2::from_shape_fn((nrows, 2), |(row, label)| {
        random.gen_bool(sigmoid(4.0 * x[[row, 0]] + 2.0 * x[[row, label + 1]]))
            || row == OUTLIER_ROW
    });
    (x, y)
}

fn with_outlier(x: &Array2<f64>, value: f64) -> Array2<f64> {
    let mut x = x.clone();
    x[[OUTLIER_ROW, 0]] = value;
    x
}

fn stored(x: &Array2<f64>, y: &Array2<bool>, is_sparse: bool) -> MultiLabelData {
    let dense = FeatureMatrix::from(x.clone());
    let x = if is_sparse {
        dense.to_sparse().into()
    } else {
        dense
    };
    MultiLabelData::new(x, y).unwrap()
}

fn fit(method: &str, data: &MultiLabelData) -> AnyModel {
    match method {
        "auto-subset" => presets::auto_subset().chains(1).boxed().fit(data),
        _ => presets::by_name(method, 0).unwrap().fit(data),
    }
    .unwrap()
}

fn is_converged(model: &dyn MultiLabelModel) -> bool {
    let is_stalled = |warning: &Warning| matches!(warning, Warning::NotConverged { .. });
    !model.warnings().iter().any(is_stalled)
}

#[test]
fn columns_of_times_leave_the_score_alone() {
    let (x, y) = table((900, 12, 2), 0.5, 1);
    let halves = |x: &Array2<f64>, is_sparse| {
        let part = |rows: Vec<usize>| stored(x, &y, is_sparse).select_rows(&rows).unwrap();
        (part((0..300).collect()), part((300..900).collect()))
    };
    for method in ["br-tuned", "auto-subset", "ccnet", "pcc", "br-logit", "cc"] {
        let score = |(train, test): (MultiLabelData, MultiLabelData)| {
            let model = fit(method, &train);
            assert_eq!(model.warnings(), [], "{method}");
            metrics::micro_f1(test.targets().unwrap(), model.try_predict(&test).unwrap()).unwrap()
        };
        let plain = score(halves(&x, false));
        for (unit, is_sparse) in [(1.0, true), (1e9, false)] {
            let (mut timed, mut random) = (x.clone(), generator(2));
            for (offset, spread) in [(1.7e9, 3e7), (0.0, 1e5)] {
                let time = || unit * (offset + spread * random.r#gen::<f64>());
                timed
                    .push_column(Array1::from_shape_simple_fn(900, time).view())
                    .unwrap();
            }
            let timed = score(halves(&timed, is_sparse));
            assert!(
                (timed - plain).abs() < 0.03,
                "{method}: {timed} for {plain}"
            );
        }
    }
}

#[test]
fn the_free_intercept_takes_up_any_offset() {
    let (x, y) = normal(600, 1);
    // These take the offsets without rounding.
    let x = (x * 8.0).round();
    let moved = &x + &array![1.7e12, 0.0, -1e9, 1e11, 0.0, 1e5];
    // Most rows have no weight, so that no column looks filled.
    let weights = (0..600).map(|row| f64::from(row % 5 == 0) * f64::from(1 + row % 3));
    for method in ["pcc", "br-logit", "br-tuned", "ccnet"] {
        for is_sparse in [false, true] {
            let [plain, moved] = [&x, &moved].map(|x| {
                let data = stored(x, &y, is_sparse).with_weights(weights.clone());
                let model = fit(method, &data.unwrap());
                assert_eq!(model.warnings(), []);
                model.probabilities(x).unwrap()
            });
            assert!(largest_gap(&plain, &moved) < 1e-3, "{method}");
        }
    }
}

#[test]
fn an_outlier_is_named_and_the_tuned_presets_cope() {
    let ((x, y), (test_x, test_y)) = (normal(200, 2), normal(1000, 3));
    for method in ["br-tuned", "auto-subset", "br-logit", "pcc", "ccnet", "br"] {
        let score = |model: &AnyModel| {
            metrics::subset_accuracy(&test_y, model.try_predict(&test_x).unwrap()).unwrap()
        };
        let plain = score(&fit(method, &stored(&x, &y, false)));
        for (outlier, is_sparse) in [(99999.0, false), (1e9, true), (-1e9, false)] {
            let model = fit(method, &stored(&with_outlier(&x, outlier), &y, is_sparse));
            let warnings = model.warnings();
            let [
                Warning::ExtremeValue {
                    row,
                    feature,
                    value,
                    ..
                },
            ] = &warnings[..]
            else {
                panic!("{method}, {outlier}: {warnings:?}");
            };
            assert_eq!((*row, feature.index, *value), (OUTLIER_ROW, 0, outlier));
            // On the wrong side, the optimum itself gives up the feature.
            let copes = score(&model) > plain - 0.02;
            assert_eq!(
                copes,
                method == "auto-subset" || (outlier > 0.0 && method != "ccnet"),
                "{method}, {outlier}"
            );
        }
    }
}

/// An outlier on its label's side costs nothing, so the optimum is that of the other rows. On the
/// wrong side it holds its weight at 0, so the optimum is that of the other features too.
#[test]
fn the_solvers_reach_the_optimum_past_an_outlier() {
    let (x, y) = normal(200, 4);
    let learners = [
        BinaryRelevance::params(Logistic::new()),
        presets::br_logit(),
        BinaryRelevance::params(ElasticNet::new().lambda(0.0)),
        BinaryRelevance::params(ElasticNet::new().alpha(0.5).lambda(0.01).standardize(false)),
        BinaryRelevance::params(LinearSvm::new()),
    ];
    let others: Vec<usize> = (0..200).filter(|&row| row != OUTLIER_ROW).collect();
    for (at, params) in learners.iter().enumerate() {
        for outlier in [1e9, -1e9, 1e12, 1e20, -1e20, 1e30, 3.4e38, -3.4e38] {
            let mut tame = x.clone();
            tame.column_mut(0)
                .mapv_inplace(|it| it * f64::from(outlier > 0.0));
            let tame = stored(&tame, &y, false).select_rows(&others).unwrap();
            let expected = params.fit(&tame).unwrap().coefficients().unwrap();
            for is_sparse in [false, true] {
                let data = stored(&with_outlier(&x, outlier), &y, is_sparse);
                let model = params.fit(&data).unwrap();
                let gap = largest_gap(&model.coefficients().unwrap(), &expected);
                assert!(gap < 0.02, "{at}, {outlier}: {gap}");
                // Past this, rounding hides the proof that the weight is held.
                assert!(is_converged(&model) || outlier < -1e30, "{at}, {outlier}");
                let scores = model.decision_function(&data).unwrap();
                assert!(
                    scores.row(OUTLIER_ROW).iter().all(|&score| score > 0.99),
                    "{at}, {outlier}"
                );
            }
        }
    }
}

#[test]
fn converged_is_true_of_a_code_in_most_rows_and_of_an_outlying_row() {
    let (x, mut y) = normal(300, 8);
    y.slice_mut(s![..200, ..]).fill(true);
    let others: Vec<usize> = (200..300).collect();
    let learners = [
        presets::br(),
        BinaryRelevance::params(Logistic::new()),
        BinaryRelevance::params(ElasticNet::new().lambda(0.0)),
    ];
    for params in learners {
        let tame = stored(&x, &y, false).select_rows(&others).unwrap();
        let expected = params.fit(&tame).unwrap().coefficients().unwrap();
        let mut coded = x.clone();
        coded.slice_mut(s![..200, 0]).fill(1e20);
        let model = params.fit(&stored(&coded, &y, false)).unwrap();
        assert!(matches!(
            model.warnings()[..],
            [Warning::ExtremeValue { .. }]
        ));
        assert!(largest_gap(&model.coefficients().unwrap(), &expected) < 0.02);

        for outlier in [-1e9, -1e20] {
            let mut spoilt = x.clone();
            spoilt.row_mut(OUTLIER_ROW).fill(outlier);
            let model = params.fit(&stored(&spoilt, &y, false)).unwrap();
            let is_right =
                model.try_predict(&spoilt).unwrap().row(OUTLIER_ROW) == y.row(OUTLIER_ROW);
            assert!(if is_converged(&model) {
                is_right
            } else {
                outlier < -1e9
            });
        }
    }
}

fn named_features(method: &str, data: &MultiLabelData) -> Vec<usize> {
    let named = |warning| match warning {
        Warning::ExtremeValue { feature, .. } | Warning::UnscaledFeature { feature, .. } => {
            feature.index
        }
        _ => panic!("{method}: {warning}"),
    };
    fit(method, data)
        .warnings()
        .into_iter()
        .map(named)
        .collect()
}

#[test]
fn a_feature_that_the_penalty_silences_is_named() {
    let (x, y) = normal(200, 5);
    let one_tiny = stored(&(&x * &array![1.0, 1e-7, 1.0, 1.0, 1.0, 1.0]), &y, false);
    let all_tiny = stored(&(&x * 1e-7), &y, true);
    for (method, of_one, of_all) in [
        ("br", 1, 3),
        ("pcc", 1, 3),
        ("br-tuned", 1, 0),
        ("br-logit", 0, 0),
        ("ccnet", 0, 0),
        ("auto-subset", 0, 0),
    ] {
        assert_eq!(
            named_features(method, &one_tiny),
            vec![1; of_one],
            "{method}"
        );
        assert_eq!(named_features(method, &all_tiny).len(), of_all, "{method}");
    }
}

#[test]
fn codes_for_missing_are_found_in_any_unit_and_only_the_worst_are_named() {
    let (mut x, y) = normal(200, 6);
    for (feature, code) in [(1, 9999.0), (2, -99999.0), (3, 1e7), (5, 1e6)] {
        x.slice_mut(s![feature..;7, feature]).fill(code);
    }
    for x in [&x * 1e-9, &x + 1e9, x.clone()] {
        assert_eq!(named_features("br-net", &stored(&x, &y, false)), [3, 5, 2]);
    }
    let is_whole = x.map_axis(Axis(1), |row| {
        f64::from(row.iter().all(|it| it.abs() < 99.0))
    });
    let whole = stored(&x, &y, true).with_weights(is_whole).unwrap();
    assert!(named_features("br-net", &whole).is_empty());
}

#[test]
fn an_outlier_is_found_among_flags_and_grades() {
    let (x, y) = normal(200, 9);
    let mut x = Array2::from_shape_fn((200, 3), |(row, feature)| match feature {
        0 => f64::from(x[[row, 0]] > 1.0),
        1 => f64::from(x[[row, 1]] > -1.0),
        _ => 3.0 + (x[[row, 2]] / 1.5).round(),
    });
    assert!(named_features("br", &stored(&x, &y, true)).is_empty());
    x.row_mut(OUTLIER_ROW).assign(&array![1e7, -1e6, 99999.0]);
    assert_eq!(named_features("br", &stored(&x, &y, true)), [0, 1, 2]);
}

#[test]
fn long_tails_and_rare_values_are_not_outliers() {
    let (normal, y) = normal(500, 7);
    let mut random = generator(7);
    let x = Array2::from_shape_fn((500, 60), |(row, feature)| {
        let (draw, skewed) = (
            random.r#gen::<f64>(),
            (2.0 * normal[[row, feature % 6]]).exp(),
        );
        match feature / 6 % 5 {
            0 => skewed,
            1 => skewed.floor(),
            2 => f64::from(draw < 0.05) * skewed,
            3 if feature < 30 => f64::from(draw < 0.004) * 5000.0,
            // A rare flag, with its mean in the cells that were missing.
            3 => f64::from(row == feature) + f64::from(draw < 0.1) / 450.0,
            _ => draw.powf(-0.7).floor() - 1.0,
        }
    });
    assert!(named_features("br", &stored(&x, &y, true)).is_empty());
}
