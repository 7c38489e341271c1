//! The reference figures are scikit-learn 1.9.1's.

use linfa_multilabel::metrics::{self, Evaluation, Metric, ZeroDivision};
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::{MultiLabelData, Result};

use crate::common::assert_refused;
use crate::support::assert_close;

const WEIGHTS: [f64; 8] = [2.0, 1.0, 0.5, 1.0, 3.0, 0.0, 1.0, 1.5];

/// With an empty row and a label that is never true.
fn truth() -> Array2<u8> {
    array![
        [1, 0, 0, 1, 0],
        [0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0],
        [1, 1, 1, 0, 0],
        [0, 0, 1, 0, 0],
        [1, 0, 0, 0, 0],
        [0, 1, 1, 1, 0],
        [1, 0, 1, 0, 0],
    ]
}

/// With ties in rows and in columns, and with 0 and 1.
fn scores() -> Array2<f64> {
    array![
        [0.9, 0.4, 0.4, 0.4, 0.1],
        [0.6, 0.6, 0.2, 0.1, 0.1],
        [0.3, 0.2, 0.1, 0.4, 0.0],
        [0.7, 0.3, 0.8, 0.3, 0.3],
        [0.2, 0.2, 0.2, 0.2, 0.2],
        [1.0, 0.6, 0.0, 0.7, 0.4],
        [0.6, 0.9, 0.4, 0.1, 0.1],
        [0.4, 0.7, 0.6, 0.2, 0.0],
    ]
}

fn evaluation() -> Evaluation {
    let evaluation = Evaluation::new(truth(), scores().mapv(|score| score > 0.5)).unwrap();
    let evaluation = evaluation.with_scores(&scores()).unwrap();
    evaluation.with_probabilities(&scores()).unwrap()
}

fn weighted() -> Evaluation {
    evaluation().with_weights(WEIGHTS).unwrap()
}

/// Precision, recall, F1 and Jaccard, each by example, macro and micro.
fn check_ratios(evaluation: &Evaluation, rule: ZeroDivision, expected: &[[f64; 3]]) {
    use Metric as M;
    let metrics = [
        [M::example_precision, M::macro_precision, M::micro_precision],
        [M::example_recall, M::macro_recall, M::micro_recall],
        [M::example_f1, M::macro_f1, M::micro_f1],
        [M::example_jaccard, M::macro_jaccard, M::micro_jaccard],
    ];
    for (metric, &expected) in metrics.as_flattened().iter().zip(expected.as_flattened()) {
        let metric = metric().zero_division(rule);
        assert_close(evaluation.score(&metric).unwrap(), expected);
    }
}

#[test]
fn ratios_match_scikit_learn_under_each_rule() {
    let zero = [
        [0.4791666667, 0.42, 0.5833333333],
        [0.5, 0.3833333333, 0.5384615385],
        [0.4416666667, 0.380952381, 0.56],
        [0.3229166667, 0.28, 0.3888888889],
    ];
    let one = [
        [0.7291666667, 0.62, 0.5833333333],
        [0.625, 0.5833333333, 0.5384615385],
        [0.5666666667, 0.580952381, 0.56],
        [0.4479166667, 0.48, 0.3888888889],
    ];
    let skip = [
        [0.6388888889, 0.525, 0.5833333333],
        [0.5714285714, 0.4791666667, 0.5384615385],
        [0.5047619048, 0.4761904762, 0.56],
    ];
    check_ratios(&evaluation(), ZeroDivision::Zero, &zero);
    check_ratios(&evaluation(), ZeroDivision::One, &one);
    check_ratios(&evaluation(), ZeroDivision::Skip, &skip);
}

#[test]
fn weighted_ratios_match_scikit_learn() {
    let zero = [
        [0.475, 0.4342857143, 0.6818181818],
        [0.375, 0.3435897436, 0.4411764706],
        [0.395, 0.3605038237, 0.5357142857],
        [0.2916666667, 0.2581196581, 0.3658536585],
    ];
    let skip = [
        [0.7307692308, 0.7238095238, 0.6818181818],
        [0.3947368421, 0.4294871795, 0.4411764706],
        [0.4157894737, 0.4506297796, 0.5357142857],
    ];
    check_ratios(&weighted(), ZeroDivision::Zero, &zero);
    check_ratios(&weighted(), ZeroDivision::Skip, &skip);
}

#[test]
fn the_other_metrics_match_scikit_learn() {
    for (metric, plain, by_weight) in [
        (Metric::subset_accuracy(), 0.125, 0.05),
        (Metric::hamming_loss(), 0.275, 0.26),
        (Metric::coverage(), 3.125, 3.95),
        (Metric::ranking_loss(), 0.34375, 0.525),
        (Metric::average_precision(), 0.7069444444, 0.5597222222),
        (Metric::macro_auc(), 0.7166666667, 0.7334332334),
        (Metric::micro_auc(), 0.7820512821, 0.7782976827),
        (Metric::log_loss(), 0.5009002837, 0.5077344695),
    ] {
        assert_close(evaluation().score(&metric).unwrap(), plain);
        assert_close(weighted().score(&metric).unwrap(), by_weight);
    }
}

#[test]
fn the_functions_take_owned_arrays_references_and_views() {
    let (truth, scores) = (truth(), scores());
    let predicted = scores.mapv(|score| score > 0.5);
    assert_close(metrics::micro_f1(&truth, predicted.view()).unwrap(), 0.56);
    assert_close(
        metrics::coverage(truth.view(), scores.view()).unwrap(),
        3.125,
    );
    assert_close(metrics::log_loss(&truth, &scores).unwrap(), 0.5009002837);
    let transposed = truth.t().as_standard_layout().into_owned();
    assert_close(
        metrics::macro_f1(transposed.t(), &predicted).unwrap(),
        // scikit-learn also counts the fifth label, which is never true or predicted.
        0.380952381 * 5.0 / 4.0,
    );
    assert_close(metrics::hamming_loss(truth, predicted).unwrap(), 0.275);
}

#[test]
fn top_label_metrics_break_ties_towards_the_lower_index() {
    assert_close(metrics::one_error(truth(), &scores()).unwrap(), 4.0 / 8.0);
    assert_close(
        metrics::precision_at_k(truth(), &scores(), 2).unwrap(),
        7.0 / 16.0,
    );
    assert_close(
        metrics::precision_at_k(truth(), &scores(), 5).unwrap(),
        13.0 / 40.0,
    );
    assert_eq!(
        metrics::one_error(array![[1, 0]], &array![[-0.0, 0.0]]).unwrap(),
        0.0
    );
    let skipping = Metric::one_error().zero_division(ZeroDivision::Skip);
    assert_close(evaluation().score(&skipping).unwrap(), 3.0 / 7.0);
}

#[test]
fn a_full_row_has_nothing_to_misorder() {
    let (truth, scores) = (array![[1, 1]], array![[0.1, f64::NEG_INFINITY]]);
    assert_eq!(metrics::ranking_loss(&truth, &scores).unwrap(), 0.0);
    assert_eq!(metrics::average_precision(&truth, &scores).unwrap(), 1.0);
}

#[test]
fn macro_f1_of_an_absent_label_follows_the_rule() {
    let y = array![[1, 0], [1, 0]];
    assert_eq!(metrics::macro_f1(&y, &y).unwrap(), 1.0);
    let zero = Metric::macro_f1().zero_division(ZeroDivision::Zero);
    assert_eq!(Evaluation::new(&y, &y).unwrap().score(&zero).unwrap(), 0.5);
}

#[test]
fn macro_auc_skips_a_label_with_no_positive_and_says_so() {
    let auc = metrics::macro_auc(truth(), &scores()).unwrap();
    assert_close(auc.value, 0.7166666667);
    assert_eq!(auc.skipped, [4]);
    assert_refused(
        metrics::macro_auc(array![[0], [0]], &array![[0.1], [0.2]]),
        "0/0",
    );
}

#[test]
fn a_certain_mistake_has_a_finite_log_loss() {
    let loss = metrics::log_loss(array![[1, 0]], &array![[0.0, 1.0]]).unwrap();
    assert_close(loss, -f64::EPSILON.ln());
}

#[test]
fn bad_input_is_refused_by_name() {
    let (y, none) = (array![[1, 0], [0, 1]], Array2::<bool>::default((0, 2)));
    assert_refused(metrics::micro_f1(&y, array![[1, 0]]), "2 predicted rows");
    assert_refused(
        metrics::micro_f1(&y, array![[1], [0]]),
        "2 predicted labels",
    );
    assert_refused(metrics::micro_f1(&none, &none), "no rows");
    assert_refused(
        metrics::micro_f1(&y, array![[1, 0], [2, 0]]),
        "row 1 (from 0), label 0 is 2",
    );
    let numbers = array![[0.5, 1.5], [0.5, f64::NAN]];
    assert_refused(
        metrics::coverage(&y, &numbers),
        "NaN in row 1 (from 0), label 1",
    );
    let numbers = array![[0.5, 1.5], [0.5, 0.5]];
    assert_refused(
        metrics::log_loss(&y, &numbers),
        "1.5 in row 0 (from 0), label 1",
    );
    assert_refused(metrics::precision_at_k(&y, &numbers, 0), "at least 1");
    assert_refused(
        metrics::precision_at_k(&y, &numbers, 3),
        "at most the 2 labels",
    );
    let bare = Evaluation::new(&y, &y).unwrap();
    assert_refused(bare.score(&Metric::coverage()), "needs scores");
    assert_refused(bare.score(&Metric::log_loss()), "needs probabilities");
    assert_refused(
        bare.score(&Metric::custom("mine", |_| Ok(f64::NAN))),
        "mine is NaN",
    );
    assert_refused(
        bare.with_weights([1.0, -1.0]),
        "row 1 (from 0) has weight -1",
    );
}

#[test]
fn selection_metrics_take_sets() {
    assert_eq!(metrics::psr(&[0, 1, 2, 3], &[3, 3, 9]), 0.25);
    assert_eq!(metrics::fdr(&[0, 1, 2, 3], &[3, 3, 9]), 0.5);
    assert_eq!(
        (metrics::psr(&[0], &[]), metrics::fdr(&[0], &[])),
        (0.0, 0.0)
    );
}

#[test]
fn the_report_names_its_rule_and_what_it_skipped() {
    let named = evaluation()
        .with_label_names(["a", "b", "c", "d", "e"])
        .unwrap();
    let report = named.report(ZeroDivision::Zero);
    assert_eq!(
        report.notes(),
        ["0/0 counts as 0", "macro_auc skips 1 of 5 labels: `e`"]
    );
    let first = &report.labels()[0];
    assert_eq!((first.positives, first.predicted), (4.0, 5.0));
    assert_eq!((first.precision, first.recall), (Some(0.6), Some(0.75)));
    let text = report.to_string();
    println!("{text}");
    let has_line = |cells: &str| {
        text.lines()
            .any(|line| line.split_whitespace().eq(cells.split(' ')))
    };
    assert!(has_line("e 0.000 0.000 0.000 0.000 - 0 0"));
    assert!(has_line("macro average 0.420 0.383 0.381 0.280 0.717"));
    assert!(has_line("log_loss 0.501"));

    let notes = named.report(ZeroDivision::Skip).notes().join("\n");
    assert!(notes.starts_with("0/0 is skipped"));
    assert!(notes.contains("example_precision skips 2 of 8 rows"));
    assert!(notes.contains("macro_f1 skips 1 of 5 labels: `e`"));
}

#[test]
fn propensity_scored_precision_counts_a_rare_label_for_more() -> Result<()> {
    let training = Array2::from_shape_fn((100, 3), |(row, label)| row < [50, 5, 0][label]);
    let scale = (100_f64.ln() - 1.0) * 2.5_f64.powf(0.55);
    let [common, rare, new] = [51.5_f64, 6.5, 1.5].map(|it| 1.0 + scale / it.powf(0.55));
    let truth = array![[1, 1, 0], [1, 0, 1], [0, 0, 0]];
    let scores = array![[0.9, 0.8, 0.1], [0.5, 0.9, 0.1], [0.1, 0.2, 0.3]];
    let (at_one, at_two) = (
        common / (rare + new),
        (2.0 * common + rare) / (2.0 * common + rare + new),
    );
    assert_close(metrics::psp_at_k(&truth, &scores, 1, &training)?, at_one);
    assert_close(metrics::psp_at_k(&truth, &scores, 2, &training)?, at_two);

    // Labels are matched by name, and one that training lacked has no rows.
    let data = MultiLabelData::new(Array2::<f64>::ones((100, 1)), &training)?;
    let data = data
        .with_label_names(["a", "b", "c"])?
        .select_labels(&[1, 0])?;
    let evaluation = Evaluation::new(&truth, &truth)?
        .with_scores(&scores)?
        .with_label_names(["a", "b", "c"])?;
    let metric: Metric = "psp_at_2".parse()?;
    assert!(
        evaluation
            .score(&metric)
            .unwrap_err()
            .to_string()
            .contains("trained_on")
    );
    assert_close(evaluation.score(&metric.trained_on(&data)?)?, at_two);
    assert!(metrics::psp_at_k(&truth, &scores, 4, &training).is_err());
    Ok(())
}

#[test]
fn ndcg_and_recall_of_the_top_labels() {
    // scikit-learn was given scores whose ties go to the lower index.
    for (k, expected) in [(1, 0.5), (2, 0.5305096182921145), (5, 0.7009496135076825)] {
        assert_close(metrics::ndcg_at_k(truth(), &scores(), k).unwrap(), expected);
    }
    assert_close(
        weighted().score(&"ndcg_at_3".parse().unwrap()).unwrap(),
        0.6101281833562415,
    );
    // Row by row: 1/2, 1, none, 2/3, 0, 1, 1/3 and 1/2.
    assert_close(
        metrics::recall_at_k(truth(), &scores(), 2).unwrap(),
        4.0 / 8.0,
    );
    let skipping = "recall_at_2"
        .parse::<Metric>()
        .unwrap()
        .zero_division(ZeroDivision::Skip);
    assert_close(evaluation().score(&skipping).unwrap(), 4.0 / 7.0);
    assert!(metrics::ndcg_at_k(truth(), &scores(), 0).is_err());
    assert!(metrics::recall_at_k(truth(), &scores(), 6).is_err());
}
