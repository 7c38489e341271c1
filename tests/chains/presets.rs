//! What holds for every method.

use linfa_multilabel::ndarray::{Array2, array, s};
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::support::*;

fn all() -> impl Iterator<Item = (&'static str, AnyEstimator)> {
    presets::names().map(|name| (name, presets::by_name(name, 0).unwrap()))
}

fn copies(rows: &str, count: usize) -> MultiLabelData {
    tiny(rows).select_rows(&[0, 1, 2, 3].repeat(count)).unwrap()
}

#[test]
fn columns_stay_in_the_callers_order() {
    let data = tiny("10 10 01 01");
    let model = presets::cc()
        .order(FixedOrder::new([1, 0]))
        .fit(&data)
        .unwrap();
    assert_eq!(model.order(), [1, 0]);
    assert_eq!(model.try_predict(&data).unwrap(), labels("10 10 01 01"));
}

#[test]
fn a_constant_label_is_predicted_and_named() {
    for (rows, value) in [("00 00 10 10", false), ("01 01 11 11", true)] {
        let data = copies(rows, 10).with_label_names(["rain", "fog"]).unwrap();
        for (name, preset) in all() {
            let model = preset.fit(&data).unwrap();
            assert!(
                model
                    .try_predict(&column())
                    .unwrap()
                    .column(1)
                    .iter()
                    .all(|&on| on == value),
                "{name}"
            );
            assert!(
                model
                    .warnings()
                    .iter()
                    .any(|warning| warning.to_string().contains("`fog`")),
                "{name}"
            );
            if let Ok(probabilities) = model.probabilities(&column()) {
                assert!(
                    probabilities
                        .column(1)
                        .iter()
                        .all(|p| (p - f64::from(value)).abs() < 1e-12),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn one_label_is_enough() {
    for (name, preset) in all() {
        let model = preset.fit(&copies("0 0 1 1", 15)).unwrap();
        assert_eq!(
            model.try_predict(&column()).unwrap(),
            labels("0 0 1 1"),
            "{name}"
        );
        if let Some(chain) = model.downcast_ref::<ClassifierChain>() {
            assert_eq!(chain.order(), [0]);
        }
    }
}

#[test]
fn rare_labels_and_few_rows_never_abort() {
    let data = tiny("100 000 010 010");
    for (name, preset) in all() {
        let metric = [metrics::Metric::hamming_loss()];
        let result = cross_validate(&preset, &data, &Folds::modulo(4), &metric)
            .unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(result.scores()[0].mean() <= 2.0 / 3.0, "{name}");
        let one_row = preset.fit(&data.select_rows(&[0]).unwrap()).unwrap();
        assert_eq!(
            one_row.try_predict(&array![[5.0]]).unwrap(),
            labels("100"),
            "{name}"
        );
    }
}

#[test]
fn values_that_are_not_finite_are_refused_by_row_and_feature() {
    let data = random_data(Shape::Tall, 2, 0);
    for (name, preset) in all() {
        let model = preset.fit(&data).unwrap();
        // `auto` takes missing values.
        for bad in [f64::NAN, f64::INFINITY]
            .into_iter()
            .skip(usize::from(name == "auto"))
        {
            let mut x = data.records().to_dense();
            x[[3, 2]] = bad;
            let at_fit = preset
                .fit(&TrainingSet::new(&x, data.targets().unwrap()).unwrap())
                .unwrap_err();
            for error in [at_fit, model.try_predict(&x).unwrap_err()] {
                assert!(
                    matches!(&error, Error::NonFiniteFeature { row: 3, feature, .. } if feature.index == 2),
                    "{name}: {error}"
                );
            }
        }
        assert!(
            matches!(
                model.try_predict(&column()),
                Err(Error::ShapeMismatch {
                    expected: 6,
                    found: 1,
                    ..
                })
            ),
            "{name}"
        );
        assert_eq!(
            model
                .try_predict(&Array2::<f64>::zeros((0, 6)))
                .unwrap()
                .dim(),
            (0, 2),
            "{name}"
        );
    }
}

#[test]
fn a_row_is_predicted_alike_in_any_batch_and_storage() {
    let data = random_data(Shape::LongTexts, 4, 0);
    let dense = data.records().to_dense();
    for (name, preset) in all() {
        let model = preset.fit(&data).unwrap();
        let all_rows = model.try_predict(&data).unwrap();
        assert_eq!(
            model.try_predict(&dense.slice(s![7..20, ..])).unwrap(),
            all_rows.slice(s![7..20, ..]),
            "{name}"
        );
    }
}
