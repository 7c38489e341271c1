//! Checks on the public text files in `$MULTILABEL_SHARED/data`.

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::*;

use crate::common::shared;

fn check(name: &str, metric: Metric, floor: f64) {
    let metric = metric.zero_division(ZeroDivision::Zero);
    let options = io::ReadOptions::new().id("id").text(["text"]).tags("tags");
    let train = options
        .read(shared(&format!("data/{name}-train.csv")))
        .unwrap();
    let mut file = Vec::new();
    save_to(
        &presets::auto(metric.clone()).fit(&train).unwrap(),
        &mut file,
    )
    .unwrap();
    assert!(file.len() <= 15_000_000, "{name}: {} bytes", file.len());

    let model = load_from(&file[..]).unwrap();
    let test = options
        .like(model.schema())
        .read(shared(&format!("data/{name}-test.csv")))
        .unwrap();
    let score = validation::evaluate(&model, &test)
        .unwrap()
        .score(&metric)
        .unwrap();
    assert!(score >= floor, "{name}: {metric} {score} is below {floor}");
    assert_eq!(model.warnings(), []);
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_reaches_its_macro_f1_on_goemotions() {
    check("goemotions", Metric::macro_f1(), 0.5);
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_reaches_its_micro_f1_on_reuters() {
    check("reuters90", Metric::micro_f1(), 0.888);
}
