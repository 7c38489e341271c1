//! Pipelines on data that comes from files.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::validation::{Folds, compare};
use linfa_multilabel::{DecisionRule, MultiLabelData, MultiLabelModel, Pipeline, io, presets};

use crate::common::shared;
use crate::support::assert_all_close;

fn colours(declared: &str, rows: &str) -> MultiLabelData {
    let header =
        format!("@relation 'c: -C 1'\n@attribute y {{0,1}}\n@attribute colour {{{declared}}}");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("colours.arff");
    std::fs::write(&path, format!("{header}\n@data\n{rows}\n")).unwrap();
    io::read(&path).unwrap()
}

#[test]
fn categories_are_imputed_whole_and_matched_by_text() {
    let rows = "0,red\n1,green\n1,green\n0,blue\n1,?";
    let data = colours("red,green,blue", rows);
    let params = Pipeline::params(presets::br()).step(Impute::most_frequent());
    let filled = params.fit(&data).unwrap().transform(&data).unwrap();
    assert!(filled.row(4).eq([(1, 1.0)]));

    let model = params.step(Scale::standard()).fit(&data).unwrap();
    let names = model.model().schema().feature_names().unwrap();
    assert_eq!(names, ["colour=red", "colour=green", "colour=blue"]);
    let recoded = model
        .decision_function(&colours("blue,red,green", rows))
        .unwrap();
    assert_all_close(&recoded, model.decision_function(&data).unwrap().view());
}

#[test]
#[ignore = "needs the benchmark data in the folder that MULTILABEL_SHARED names"]
fn tuned_thresholds_improve_their_metric_on_held_out_rows() {
    let rule = DecisionRule::new;
    let methods = [
        ("none", rule()),
        ("at least one", rule().at_least_one(true)),
        (
            "example_f1, common",
            rule().tune_threshold(Metric::example_f1()),
        ),
        (
            "macro_f1, per label",
            rule().tune_label_thresholds(Metric::macro_f1()),
        ),
    ];
    let methods = methods.map(|(name, rule)| (name, Pipeline::params(presets::br()).rule(rule)));
    let metrics = [Metric::example_f1(), Metric::macro_f1()];
    for name in ["yeast", "medical"] {
        let data = io::read(shared(&format!("data/{name}.arff"))).unwrap();
        let comparison = compare(&methods, &data, &Folds::modulo(5), &metrics).unwrap();
        println!("{name}\n{comparison}");
        let mean = |method: usize, metric: usize| {
            comparison.contenders()[method].result.scores()[metric].mean()
        };
        assert!(mean(2, 0) > mean(0, 0) && mean(3, 1) > mean(0, 1));
    }
}
