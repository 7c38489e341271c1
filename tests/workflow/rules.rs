use linfa_multilabel::metrics::{Evaluation, Metric, ZeroDivision};
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::validation::{Folds, cross_validate, evaluate};
use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::support::*;

fn decide(rule: DecisionRule, x: &Array2<f64>) -> Array2<u8> {
    let model = Pipeline::params(Echo)
        .rule(rule)
        .fit(&calibrated_data(10, 3, 0));
    model.unwrap().try_predict(x).unwrap().mapv(u8::from)
}

#[test]
fn fixed_rules_give_the_worked_cases() {
    let x = array![[0.4, 0.1, 0.3], [0.2, 0.2, 0.2], [0.6, 0.9, 0.0]];
    let rule = DecisionRule::new;
    for (rule, expected) in [
        (rule(), [[0, 0, 0], [0, 0, 0], [1, 1, 0]]),
        (rule().at_least_one(true), [[1, 0, 0], [1, 0, 0], [1, 1, 0]]),
        (rule().top_k(2), [[1, 0, 1], [1, 1, 0], [1, 1, 0]]),
        (rule().threshold(0.3), [[1, 0, 0], [0, 0, 0], [1, 1, 0]]),
        (
            rule().threshold(0.3).basis(Basis::Scores),
            [[0, 0, 0], [0, 0, 0], [0, 1, 0]],
        ),
        (
            rule().label_thresholds([0.7, 0.5, 0.25]),
            [[0, 0, 1], [0, 0, 0], [0, 1, 0]],
        ),
        (
            rule().label_thresholds([0.7, 0.5, 0.25]).at_least_one(true),
            [[0, 0, 1], [1, 0, 0], [0, 1, 0]],
        ),
    ] {
        assert_eq!(decide(rule, &x), ndarray::arr2(&expected));
    }
}

#[test]
fn impossible_rules_are_refused() {
    let data = calibrated_data(20, 3, 0);
    let fit = |rule| Pipeline::params(presets::br()).rule(rule).fit(&data);
    let rule = DecisionRule::new;
    assert_refused(
        fit(rule().threshold(0.3)),
        "`Basis::Scores`, or fit with a logistic",
    );
    assert_refused(fit(rule().threshold(-0.3)), "from 0 to 1");
    assert_refused(
        fit(rule().threshold(f64::NAN).basis(Basis::Scores)),
        "finite",
    );
    assert_refused(
        fit(rule().label_thresholds([0.5])),
        "expected 3 label thresholds",
    );
    assert_refused(fit(rule().top_k(0)), "at least 1");
    assert_refused(fit(rule().top_k(4)), "at most the 3 labels");
    assert_refused(
        fit(rule().tune_threshold(Metric::macro_auc())),
        "a metric of label sets",
    );
}

/// The metric under a rule, negated if lower is better. `Echo` predicts alike in and out of fold.
fn merit(rule: DecisionRule, data: &MultiLabelData, metric: &Metric) -> (f64, Vec<f64>) {
    let model = Pipeline::params(Echo).rule(rule).fit(data).unwrap();
    let value = evaluate(&model, data).unwrap().score(metric);
    let sign = if metric.higher_is_better() { 1.0 } else { -1.0 };
    let merit = value.map_or(f64::NEG_INFINITY, |value| sign * value);
    (merit, model.thresholds().unwrap().to_vec())
}

fn for_each_case(check: impl Fn(&MultiLabelData, &Metric, DecisionRule)) {
    for seed in 0..4 {
        let weights = (0..80).map(|row| {
            if seed < 2 {
                1.0
            } else {
                0.3 * (row % 7) as f64
            }
        });
        let data = calibrated_data(80, 3, seed).with_weights(weights).unwrap();
        for metric in [
            Metric::example_f1(),
            Metric::macro_f1(),
            Metric::micro_f1(),
            Metric::subset_accuracy(),
            Metric::hamming_loss(),
            Metric::example_jaccard().zero_division(ZeroDivision::One),
            Metric::macro_precision().zero_division(ZeroDivision::Skip),
        ] {
            check(
                &data,
                &metric,
                DecisionRule::new().at_least_one(seed % 2 == 1),
            );
        }
    }
}

fn every_threshold() -> impl Iterator<Item = f64> {
    (0..=20).map(|step| f64::from(step) / 20.0)
}

#[test]
fn the_tuned_threshold_is_the_best_of_all() {
    for_each_case(|data, metric, rule| {
        let fixed = |threshold| merit(rule.clone().threshold(threshold), data, metric).0;
        let best = every_threshold()
            .map(fixed)
            .fold(f64::NEG_INFINITY, f64::max);
        assert_close(
            merit(rule.tune_threshold(metric.clone()), data, metric).0,
            best,
        );
    });
}

#[test]
fn no_single_move_improves_tuned_label_thresholds() {
    for_each_case(|data, metric, rule| {
        let apart = rule.clone().tune_label_thresholds(metric.clone());
        let (tuned, thresholds) = merit(apart, data, metric);
        let together = rule.clone().tune_threshold(metric.clone());
        assert!(tuned >= merit(together, data, metric).0 - 1e-9);
        for (label, threshold) in (0..3).flat_map(|at| every_threshold().map(move |t| (at, t))) {
            let mut moved = thresholds.clone();
            moved[label] = threshold;
            assert!(merit(rule.clone().label_thresholds(moved), data, metric).0 <= tuned + 1e-9);
        }
    });
}

#[test]
fn a_custom_loss_can_be_tuned_for() {
    let costly_misses = Metric::custom_loss("cost", |fold: &Evaluation| {
        let cells = fold.truth().into_iter().zip(fold.predicted());
        let costs = cells.map(|cell| match cell {
            (true, false) => 4.0,
            (false, true) => 1.0,
            _ => 0.0,
        });
        Ok(costs.sum())
    });
    let rule = DecisionRule::new().tune_threshold(costly_misses.clone());
    let (_, thresholds) = merit(rule, &calibrated_data(3000, 2, 0), &costly_misses);
    // With calibrated probabilities, the best threshold is 1 / (1 + 4).
    assert!((thresholds[0] - 0.2).abs() < 0.08, "{thresholds:?}");
}

#[test]
fn a_model_without_probabilities_is_tuned_on_its_out_of_fold_scores() {
    let (x, mut y) = calibrated(90, 4, 0);
    y.column_mut(2)
        .indexed_iter_mut()
        .for_each(|(row, on)| *on = row == 3);
    y.column_mut(3).fill(false);
    let data = MultiLabelData::new(x, &y).unwrap();
    let (metric, folds) = (Metric::micro_f1(), Folds::modulo(3));
    let tune = |rule: DecisionRule| {
        let params = Pipeline::params(presets::cc()).rule(rule.folds(folds.clone()));
        params.fit(&data).unwrap()
    };
    let model = tune(DecisionRule::new().tune_threshold(metric.clone()));
    assert_eq!(model.basis(), Basis::Scores);
    let common = model.thresholds().unwrap()[0];

    let result = cross_validate(&presets::cc(), &data, &folds, &[Metric::coverage()]).unwrap();
    let scores = result.out_of_fold().scores().unwrap();
    let f1 = |threshold| metrics::micro_f1(&y, scores.mapv(|score| score > threshold)).unwrap();
    assert_close(
        f1(common),
        scores.iter().map(|&t| f1(t)).fold(0.0, f64::max),
    );

    let apart = tune(DecisionRule::new().tune_label_thresholds(metric));
    assert_eq!(apart.thresholds().unwrap()[2..], [common; 2]);
}

#[cfg(feature = "persist")]
#[test]
fn rules_survive_saving() {
    let (data, folder) = (calibrated_data(60, 3, 0), tempfile::tempdir().unwrap());
    let path = folder.path().join("model");
    let plain = presets::br_net()
        .fit(&data)
        .unwrap()
        .try_predict(&data)
        .unwrap();
    let rule = DecisionRule::new;
    for rule in [
        rule().top_k(2),
        rule().at_least_one(true),
        rule().threshold(0.2),
        rule().threshold(-1.0).basis(Basis::Scores),
        rule().tune_label_thresholds(Metric::macro_f1()),
    ] {
        let model = Pipeline::params(presets::br_net())
            .rule(rule)
            .fit(&data)
            .unwrap();
        save(&model, &path).unwrap();
        let predicted = load(&path).unwrap().try_predict(&data).unwrap();
        assert_eq!(predicted, model.try_predict(&data).unwrap());
        assert_ne!(predicted, plain);
    }
}
