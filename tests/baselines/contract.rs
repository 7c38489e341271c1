//! What every baseline must do.

use std::ops::ControlFlow;

use linfa_multilabel::ndarray::{Array2, ShapeBuilder, array, s};
use linfa_multilabel::*;

use crate::common::{assert_within, on_threads};
use crate::{dense, line, sparse, table};

fn methods() -> Vec<AnyEstimator> {
    vec![
        presets::br_tree().boxed(),
        presets::cc_tree().boxed(),
        presets::lp_tree().boxed(),
        presets::ml_knn().neighbours(1).boxed(),
        presets::cca().boxed(),
        presets::mmoc().boxed(),
    ]
}

#[test]
fn labels_stay_in_the_callers_order() {
    let y = array![[true, false], [true, false], [false, true], [false, true]];
    let reversed = presets::cc_tree().order(FixedOrder::new([1, 0]));
    let model = reversed.fit(&dense(&line(), &y)).unwrap();
    assert_eq!(model.try_predict(&line()).unwrap(), y);
    for method in methods() {
        for y in [y.clone(), y.slice(s![.., ..1]).to_owned()] {
            let model = method.fit(&dense(&line(), &y)).unwrap();
            assert_eq!(model.try_predict(&line()).unwrap(), y, "{method:?}");
        }
    }
}

#[test]
fn a_constant_label_is_certain_and_warned_of() {
    for (method, constant) in methods().iter().flat_map(|m| [(m, false), (m, true)]) {
        let y = array![
            [false, constant],
            [false, constant],
            [true, constant],
            [true, constant]
        ];
        let model = method.fit(&dense(&line(), &y)).unwrap();
        assert_eq!(model.try_predict(&line()).unwrap(), y, "{method:?}");
        assert!(matches!(
            &model.warnings()[..],
            [Warning::ConstantLabel { label, value, .. }] if label.index == 1 && *value == constant
        ));
        if let Ok(probabilities) = model.probabilities(&line()) {
            assert_eq!(probabilities.column(1).to_vec(), [f64::from(constant); 4]);
        }
    }
}

#[test]
fn one_row_no_signal_and_no_query_all_work() {
    for method in methods() {
        let y = array![[true, false]];
        let model = method.fit(&dense(&array![[3.0]], &y)).unwrap();
        assert_eq!(model.try_predict(&array![[0.0]]).unwrap(), y);
        assert_eq!(
            model
                .try_predict(&Array2::<f64>::zeros((0, 1)))
                .unwrap()
                .dim(),
            (0, 2)
        );
        let (x, y) = (
            Array2::zeros((9, 2)),
            Array2::from_shape_fn((9, 1), |(row, _)| row < 8),
        );
        let model = method.fit(&sparse(&x, &y)).unwrap();
        assert!(
            model.try_predict(&x).unwrap().iter().all(|&label| label),
            "{method:?}"
        );
    }
}

#[test]
fn a_value_that_is_not_finite_is_refused_by_place() {
    let (x, y) = table();
    for (method, value) in methods()
        .iter()
        .zip([f64::NAN, f64::INFINITY].iter().cycle())
    {
        let mut bad = x.clone();
        bad[[7, 2]] = *value;
        let at_predict = method
            .fit(&dense(&x, &y))
            .unwrap()
            .try_predict(&bad)
            .unwrap_err();
        for error in [method.fit(&dense(&bad, &y)).unwrap_err(), at_predict] {
            assert!(matches!(
                error,
                Error::NonFiniteFeature { row: 7, feature, .. } if feature.index == 2
            ));
        }
    }
}

#[test]
fn layout_and_threads_do_not_change_the_model() {
    let (x, y) = table();
    let mut by_column = Array2::zeros(x.dim().f());
    by_column.assign(&x);
    for method in methods() {
        let scores = |data| method.fit(&data).unwrap().decision_function(&x).unwrap();
        let expected = on_threads(1, || scores(dense(&x, &y)));
        assert_eq!(on_threads(3, || scores(dense(&by_column, &y))), expected);
        assert_within(&scores(sparse(&x, &y)), &expected, 1e-3);
    }
}

#[test]
fn a_fit_can_be_cancelled_once_it_has_begun() {
    let (x, y) = table();
    for method in methods() {
        let mut calls = 0;
        let data = TrainingSet::new(&x, &y).unwrap().with_observer(|_| {
            calls += 1;
            if calls < 4 {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        assert!(
            matches!(method.fit(&data), Err(Error::Cancelled)),
            "{method:?}"
        );
    }
}

#[test]
fn a_parameter_out_of_range_is_named() {
    let with = |tree| baselines::LabelPowerset::params(tree).boxed();
    let cases = [
        ("complexity", with(DecisionTree::new().complexity(f64::NAN))),
        ("min_leaf", with(DecisionTree::new().min_leaf(0))),
        ("max_depth", with(DecisionTree::new().max_depth(0))),
        ("neighbours", presets::ml_knn().neighbours(0).boxed()),
        ("smoothing", presets::ml_knn().smoothing(0.0).boxed()),
        ("ridge", presets::cca().ridge(0.0).boxed()),
        ("c", presets::cca().c(f64::INFINITY).boxed()),
        ("logit_weight", presets::mmoc().logit_weight(-1.0).boxed()),
    ];
    let data = dense(&line(), &array![[true], [true], [false], [false]]);
    for (expected, method) in cases {
        let error = method.fit(&data).unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { name, .. } if name == expected));
    }
}

#[test]
fn a_feature_or_cell_that_would_decide_the_fit_is_named() {
    let mut x =
        ndarray::Array2::from_shape_fn((200, 4), |(row, at)| ((row * 7 + at * 3) % 11) as f64);
    let y = x
        .column(0)
        .mapv(|value| value > 5.0)
        .insert_axis(ndarray::Axis(1));
    let warnings = |name, x: &ndarray::Array2<f64>| {
        let data = TrainingSet::new(x, &y).unwrap();
        presets::by_name(name, 0)
            .unwrap()
            .fit(&data)
            .unwrap()
            .warnings()
    };
    assert_eq!([warnings("ml-knn", &x), warnings("cca", &x)].concat(), []);
    x.column_mut(2).mapv_inplace(|value| 1e6 * value);
    assert!(matches!(
        &warnings("ml-knn", &x)[..],
        [Warning::UnscaledFeature { feature, .. }] if feature.index == 2
    ));
    x[[17, 1]] = 1e9;
    assert!(matches!(
        &warnings("cca", &x)[..],
        [Warning::ExtremeValue { row: 17, feature, .. }] if feature.index == 1
    ));
}
