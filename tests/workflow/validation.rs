use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use linfa_multilabel::metrics::{self, Metric, ZeroDivision};
use linfa_multilabel::ndarray::{Array2, Axis, array};
use linfa_multilabel::validation::{Folds, compare, cross_validate, evaluate};
use linfa_multilabel::*;

use crate::common::{assert_refused, on_threads};
use crate::support::*;

#[test]
fn cross_validation_equals_a_plain_loop() {
    let (data, folds) = (calibrated_data(53, 3, 0), Folds::shuffled(4));
    let metrics = [Metric::micro_f1(), Metric::ranking_loss()];
    let result = cross_validate(&presets::cc(), &data, &folds, &metrics).unwrap();
    let pooled = result.out_of_fold();
    assert_eq!(pooled.truth(), data.targets().unwrap());

    let mut values = Vec::new();
    for split in folds.split(data.targets().unwrap()).unwrap() {
        let model = presets::cc()
            .fit(&data.select_rows(&split.train).unwrap())
            .unwrap();
        let test = data.select_rows(&split.test).unwrap();
        let predicted = model.try_predict(&test).unwrap();
        assert_eq!(pooled.predicted().select(Axis(0), &split.test), predicted);
        let scores = pooled.scores().unwrap().select(Axis(0), &split.test);
        assert_eq!(scores, model.decision_function(&test).unwrap());
        values.push(metrics::micro_f1(test.targets().unwrap(), &predicted).unwrap());
    }
    let scores = &result.scores()[0];
    assert!(scores.values().iter().flatten().eq(&values));
    let values = ndarray::Array1::from(values);
    assert_close(scores.mean(), values.mean().unwrap());
    assert_close(scores.std_dev(), values.std(1.0));
    assert_eq!(result.selected_features().mean(), 3.0);
}

#[test]
fn the_result_does_not_depend_on_the_threads() {
    let data = calibrated_data(60, 3, 1);
    let run = || {
        cross_validate(
            &presets::ecc(3),
            &data,
            &Folds::default(),
            &[Metric::micro_auc()],
        )
    };
    assert_eq!(on_threads(1, run).unwrap(), on_threads(3, run).unwrap());
}

#[test]
fn weights_and_names_reach_each_fit_and_weights_count_in_the_score() {
    let data = numbered(12).with_feature_names(["id", "x"]).unwrap();
    let data = data.with_label_names(["a", "b"]).unwrap();
    let data = data
        .with_weights((0..12).map(|row| row as f64 + 2.0))
        .unwrap();
    let recorder = Recorder::default();
    let pipeline = Pipeline::params(Echo).step(recorder.clone());
    let result = cross_validate(
        &pipeline,
        &data,
        &Folds::modulo(3),
        &[Metric::hamming_loss()],
    );
    assert_eq!(recorder.fits().len(), 3);
    for seen in recorder.fits() {
        let expected = seen.ids.iter().map(|&id| id as f64 + 2.0);
        assert!(seen.weights.unwrap().into_iter().eq(expected));
        assert_eq!(seen.schema.feature_names().unwrap(), ["id", "x"]);
        assert_eq!(seen.schema.label_names().unwrap(), ["a", "b"]);
    }
    let result = result.unwrap();
    let copies: Vec<usize> = [0, 3, 6, 9]
        .into_iter()
        .flat_map(|row| vec![row; row + 2])
        .collect();
    let pooled = result.out_of_fold();
    let [truth, predicted] =
        [pooled.truth(), pooled.predicted()].map(|y| y.select(Axis(0), &copies));
    let expected = metrics::hamming_loss(truth, predicted).unwrap();
    assert_close(result.scores()[0].values()[0].unwrap(), expected);
}

#[test]
fn rare_and_constant_labels_abort_no_fold() {
    let x = Array2::from_shape_fn((6, 1), |(row, _)| row as f64);
    let y = Array2::from_shape_fn((6, 3), |(row, label)| [row == 4, false, true][label]);
    let data = MultiLabelData::new(x, &y).unwrap();
    let data = data.with_label_names(["rare", "never", "always"]).unwrap();
    let metrics = [Metric::macro_f1(), Metric::macro_auc()];
    let result = cross_validate(&presets::cc_dp(), &data, &Folds::modulo(3), &metrics).unwrap();

    let auc = &result.scores()[1];
    assert!(matches!(auc.values(), [None, Some(_), None]));
    assert_eq!((auc.skipped(), auc.std_dev()), (8, 0.0));
    assert!(
        result
            .to_string()
            .contains("macro_auc has no value in 2 of 3 folds")
    );
    let about_rare = result
        .warnings()
        .iter()
        .filter(|(_, w)| w.to_string().contains("`rare`"));
    assert!(about_rare.map(|(fold, _)| *fold).eq([1]));
}

#[test]
fn an_error_names_the_callers_row() {
    for row in [4, 7] {
        let (mut x, y) = calibrated(10, 2, 0);
        x[[row, 1]] = f64::NAN;
        let data = MultiLabelData::new(x, &y).unwrap();
        let result = cross_validate(&presets::br(), &data, &Folds::modulo(2), &[]);
        assert_refused(result, &format!("row {row} (from 0), feature 1 is NaN"));
    }
}

#[test]
fn folds_are_counted_and_can_be_cancelled() {
    let (x, y) = calibrated(30, 2, 0);
    let data = TrainingSet::new(&x, &y).unwrap();
    let mut reports = Vec::new();
    let observed = data.clone().with_observer(|progress| {
        reports.push((progress.stage, progress.done, progress.total));
        ControlFlow::Continue(())
    });
    cross_validate(&presets::cc(), &observed, &Folds::modulo(3), &[]).unwrap();
    drop(observed);
    reports.dedup();
    assert_eq!(
        reports,
        [0, 1, 2, 3].map(|done| (Stage::Validating, done, 3))
    );

    let observed = data.with_observer(|progress| match progress.done {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    let result = cross_validate(&presets::cc(), &observed, &Folds::modulo(3), &[]);
    assert!(matches!(result, Err(Error::Cancelled)));
}

#[test]
fn no_more_folds_are_in_progress_than_there_are_threads() {
    /// The fits in progress, and the most there have been.
    struct Counting(Arc<[AtomicUsize; 2]>);

    impl Estimator for Counting {
        type Model = EnsembleChain;

        fn train(&self, data: &TrainingSet<'_>) -> Result<EnsembleChain> {
            let [now, most] = &*self.0;
            most.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
            let model = presets::ecc(0).fit(data);
            now.fetch_sub(1, SeqCst);
            model
        }
    }

    let (counting, data) = (Counting(Arc::default()), calibrated_data(60, 3, 0));
    on_threads(3, || {
        cross_validate(&counting, &data, &Folds::modulo(20), &[])
    })
    .unwrap();
    assert!((1..=3).contains(&counting.0[1].load(SeqCst)));
}

fn tagged(x: Array2<f64>, y: Array2<u8>, names: &[&str]) -> MultiLabelData {
    let data = MultiLabelData::new(x, &y).unwrap();
    data.with_label_names(names.iter().copied()).unwrap()
}

#[test]
fn a_tag_that_training_lacked_counts_as_a_miss() {
    let x = array![[0.9, 0.1], [0.2, 0.8]];
    let train = tagged(x.clone(), array![[1, 0], [0, 1]], &["a", "b"]);
    let model = Echo.boxed().fit(&train).unwrap();

    let test = tagged(x.clone(), array![[1, 0, 1], [0, 1, 0]], &["new", "b", "a"]);
    let evaluation = evaluate(&model, &test).unwrap();
    assert_eq!(evaluation.label_names().unwrap(), ["a", "b", "new"]);
    assert_close(
        evaluation.score(&Metric::micro_recall()).unwrap(),
        2.0 / 3.0,
    );
    assert_eq!(evaluation.score(&Metric::subset_accuracy()).unwrap(), 0.5);
    assert_eq!(evaluation.score(&Metric::coverage()).unwrap(), 2.0);
    let report = evaluation.report(ZeroDivision::Zero).to_string();
    assert!(report.contains("missed wherever true: `new`"));

    let lacking = tagged(x.clone(), array![[1], [0]], &["a"]);
    assert_refused(evaluate(&model, &lacking), "no column named `b`");
    let unnamed = MultiLabelData::new(x, &array![[1, 0, 1], [0, 1, 0]]).unwrap();
    assert_refused(evaluate(&model, &unnamed), "expected 2 labels, found 3");
}

#[test]
fn comparison_ranks_by_each_metrics_direction_and_shares_ties() {
    let data = calibrated_data(200, 3, 0);
    let everything = DecisionRule::new().top_k(3);
    let methods = [
        ("all", Pipeline::params(Echo).rule(everything).boxed()),
        ("echo", Echo.boxed()),
        ("twin", Echo.boxed()),
    ];
    let (folds, metrics) = (
        Folds::modulo(4),
        [Metric::hamming_loss(), Metric::micro_recall()],
    );
    let comparison = compare(&methods, &data, &folds, &metrics).unwrap();
    let ranks: Vec<_> = comparison
        .contenders()
        .iter()
        .map(|c| &c.average_ranks[..])
        .collect();
    assert_eq!(ranks, [[3.0, 1.0], [1.5, 2.5], [1.5, 2.5]]);
    let alone = cross_validate(&Echo, &data, &folds, &metrics).unwrap();
    assert_eq!(comparison.contenders()[1].result, alone);
    println!("{comparison}\n{alone}");
    assert_eq!(comparison.to_string().lines().count(), 4);
}
