//! Agreement with LIBLINEAR on public data.

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::{ClassifierChain, MultiLabelData, MultiLabelModel, io, presets};
use serde_json::Value;

use crate::common::shared;

/// Each SVM method's reference values under `key`, with their data.
fn references(key: &str) -> Vec<(String, Value, String, MultiLabelData)> {
    let text = std::fs::read_to_string(shared("reference/peers.json")).unwrap();
    let mut found = Vec::new();
    for entry in serde_json::from_str::<Vec<Value>>(&text).unwrap() {
        let methods = entry[key].as_object().into_iter().flatten();
        for (method, expected) in methods.filter(|(method, _)| *method != "ccnet") {
            let file = entry["file"].as_str().unwrap();
            let mut data = io::read(shared("data").join(file)).unwrap();
            if let Some(count) = entry["top_labels"].as_u64() {
                data = data.top_labels(count as usize).unwrap();
            }
            if entry["drop_unlabelled"] == true {
                data = data.drop_unlabelled().unwrap();
            }
            found.push((method.clone(), expected.clone(), file.into(), data));
        }
    }
    assert!(!found.is_empty());
    found
}

#[test]
#[ignore = "needs MULTILABEL_SHARED"]
fn margin_costs_match() {
    for (method, expected, file, data) in references("all_rows") {
        let model = presets::by_name(&method, 0).unwrap().fit(&data).unwrap();
        let cost = model
            .downcast_ref::<ClassifierChain>()
            .unwrap()
            .margin_cost()
            .unwrap();
        let expected = expected["margin_cost"].as_f64().unwrap();
        assert!(
            (cost / expected - 1.0).abs() < 0.005,
            "{file} {method}: {cost}, not {expected}"
        );
    }
}

#[test]
#[ignore = "needs MULTILABEL_SHARED"]
fn cross_validated_scores_match() {
    let metrics = [
        Metric::example_f1(),
        Metric::macro_f1(),
        Metric::micro_f1(),
        Metric::subset_accuracy(),
    ]
    .map(|metric| metric.zero_division(ZeroDivision::Zero));
    for (method, expected, file, data) in references("five_folds") {
        let result = cross_validate(
            &presets::by_name(&method, 0).unwrap(),
            &data,
            &Folds::modulo(5),
            &metrics,
        )
        .unwrap();
        for (metric, scores) in metrics.iter().zip(result.scores()) {
            let (name, mean) = (metric.name(), scores.mean());
            let expected = expected[name].as_f64().unwrap();
            assert!(
                (mean - expected).abs() < 0.005,
                "{file} {method} {name}: {mean}, not {expected}"
            );
        }
    }
}

#[test]
#[ignore = "needs MULTILABEL_SHARED"]
fn unscaled_data_converges() {
    for file in ["flags.arff", "birds.arff", "cal500.arff"] {
        let model = presets::cc()
            .fit(&io::read(shared("data").join(file)).unwrap())
            .unwrap();
        assert_eq!(model.warnings(), [], "{file}");
    }
}
