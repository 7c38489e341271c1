//! Checks on the public benchmark files in `$MULTILABEL_SHARED/data`.

use linfa_multilabel::metrics::{Metric, ZeroDivision::Zero};
use linfa_multilabel::ndarray::Array1;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::common::shared;

fn read(name: &str) -> MultiLabelData {
    io::read(shared(&format!("data/{name}.arff"))).unwrap()
}

fn score(params: &AutoParams, data: &MultiLabelData, metric: Metric) -> f64 {
    let result = cross_validate(params, data, &Folds::modulo(5), &[metric]).unwrap();
    let stalled = |(_, warning): &(usize, Warning)| matches!(warning, Warning::NotConverged { .. });
    assert!(!result.warnings().iter().any(stalled));
    result.scores()[0].mean()
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_f1_beats_the_published_example_f1() {
    let langlog = read("langlog")
        .top_labels(10)
        .unwrap()
        .drop_unlabelled()
        .unwrap();
    for (data, floor) in [(read("yeast"), 0.645), (langlog, 0.445)] {
        let f1 = score(
            &presets::auto_f1().zero_division(Zero),
            &data,
            Metric::example_f1().zero_division(Zero),
        );
        assert!(f1 >= floor, "{f1} is below {floor}");
    }
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_subset_beats_the_published_subset_accuracy() {
    let floors = [
        ("music", 0.310),
        ("medical", 0.785),
        ("birds", 0.545),
        ("flags", 0.210),
        ("cal500", 0.010),
    ];
    for (name, floor) in floors {
        let data = read(name).top_labels(10).unwrap();
        let accuracy = score(&presets::auto_subset(), &data, Metric::subset_accuracy());
        assert!(accuracy >= floor, "{name}: {accuracy} is below {floor}");
    }
}

#[test]
#[ignore = "needs the benchmark files"]
fn logistic_converges_on_unscaled_files() {
    for name in ["birds", "flags"] {
        let data = read(name);
        for learner in [Logistic::new(), Logistic::new().c(f64::INFINITY)] {
            let model = ClassifierChain::params(learner).fit(&data).unwrap();
            assert_eq!(model.warnings(), [], "{name}");
        }
    }
}

#[test]
#[ignore = "needs the benchmark files"]
fn a_column_of_times_leaves_slashdot_its_score() {
    let data = read("slashdot").top_labels(8).unwrap();
    let mut x = data.records().to_dense();
    let times = Array1::from_shape_fn(x.nrows(), |row| 1.7e9 + (row * 7919 % 3782) as f64 * 8e3);
    x.push_column(times.view()).unwrap();
    let x = FeatureMatrix::from(x).to_sparse();
    let timed = MultiLabelData::new(x, data.targets().unwrap()).unwrap();
    let [plain, timed] = [data, timed].map(|data| {
        let (folds, metric) = (Folds::modulo(2), [Metric::micro_f1()]);
        let result = cross_validate(&presets::br_tuned(), &data, &folds, &metric).unwrap();
        assert_eq!(result.warnings(), []);
        result.scores()[0].mean()
    });
    assert!((plain - timed).abs() < 0.01, "{timed} for {plain}");
}

/// The smaller sets of the table in `docs/results.md`, which `benches/compare` measures in full.
#[test]
#[ignore = "needs the benchmark files"]
fn auto_passes_the_non_linear_peers() {
    for (name, metric, floor) in [
        ("music", Metric::subset_accuracy(), 0.355),
        ("flags", Metric::example_f1().zero_division(Zero), 0.750),
    ] {
        let result = cross_validate(
            &presets::auto(metric.clone()),
            &read(name),
            &Folds::modulo(5),
            &[metric],
        )
        .unwrap();
        assert!(
            result.scores()[0].mean() >= floor && result.warnings().is_empty(),
            "{name}: {result}"
        );
    }
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_finds_the_thresholds_of_thyroid() -> Result<()> {
    let options = io::ReadOptions::new().labels(["y_*"]);
    let train = options.read(shared("data/thyroid-train.csv"))?;
    let model = presets::auto(Metric::micro_f1()).fit(&train)?;
    let test = options
        .like(model.schema())
        .read(shared("data/thyroid-test.csv"))?;
    let f1 = validation::evaluate(&model, &test)?.score(&Metric::micro_f1())?;
    assert!(f1 >= 0.915, "{f1}");
    Ok(())
}
