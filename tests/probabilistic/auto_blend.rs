//! `presets::auto`.

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::ndarray::{Array2, Axis, array, concatenate};
use linfa_multilabel::validation::evaluate;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, hide, on_threads, sigmoid};
use crate::support::*;

fn auto(metric: Metric, data: &dyn AsTrainingSet) -> Blend {
    presets::auto(metric).fit(data).unwrap()
}

fn score(model: &dyn MultiLabelModel, test: &MultiLabelData, metric: &Metric) -> f64 {
    evaluate(model, test).unwrap().score(metric).unwrap()
}

#[track_caller]
fn choice<'a>(model: &'a Blend, topic: &str) -> &'a str {
    model
        .choices()
        .iter()
        .find(|line| line.starts_with(topic))
        .unwrap()
}

/// Two labels of about one row in twelve, so that most rows have none.
fn rare(nrows: usize, seed: u64) -> MultiLabelData {
    let mut random = generator(seed);
    let x = Array2::from_shape_simple_fn((nrows, 2), || random.gen_range(-1.0..1.0));
    let y = x.mapv(|value| random.gen_bool(sigmoid(3.0 * value - 3.5)));
    MultiLabelData::new(x, &y).unwrap()
}

#[test]
fn on_curves_the_linear_chains_are_dropped_after_one_fold() {
    let model = auto(Metric::hamming_loss(), &curved(400, 0));
    assert!(errors(&model, &curved(500, 1)) < 0.15);
    assert!(!choice(&model, "Kernel chains").contains("dropped"));
    let linear = choice(&model, "Linear chains");
    assert!(
        linear.contains("dropped") && linear.contains("100 held-out rows"),
        "{linear}"
    );
    let total: f64 = model.members().iter().map(|(weight, _)| weight).sum();
    assert!((total - 1.0).abs() < 1e-12);
}

#[test]
fn on_a_plane_the_trees_are_dropped() -> Result<()> {
    let x = table((300, 20, 1), 1.0, 0).0;
    let y = x
        .dot(&table((20, 3, 1), 1.0, 1).0)
        .mapv(|score| score > 0.0);
    let data = TrainingSet::new(&x, &y)?;
    let model = auto(Metric::hamming_loss(), &data);
    assert!(
        choice(&model, "Boosted").contains("dropped")
            && !choice(&model, "Linear").contains("dropped")
    );
    assert!(!model.choices().concat().contains("Forest"));
    let model = auto(Metric::hamming_loss(), &data.with_min_support(1)?);
    assert!(choice(&model, "Forest").contains("dropped"));
    Ok(())
}

#[test]
fn on_thresholds_the_boosted_trees_lead() -> Result<()> {
    let banded = |nrows, seed| {
        let x = table((nrows, 12, 1), 1.0, seed).0;
        let y = Array2::from_shape_fn((nrows, 2), |(row, label)| {
            (0.1..0.5).contains(&x[[row, label]]) && x[[row, 2]] > -0.5
        });
        MultiLabelData::new(x, &y)
    };
    let model = auto(Metric::hamming_loss(), &banded(500, 0)?);
    assert!(
        choice(&model, "Boosted").contains("weight 1.00"),
        "{:?}",
        model.choices()
    );
    assert!(errors(&model, &banded(500, 1)?) < 0.015);
    Ok(())
}

#[test]
fn a_metric_with_a_known_optimum_gets_it() {
    let data = rare(40, 0);
    let published = Metric::example_f1().zero_division(ZeroDivision::Zero);
    for (metric, expected, warnings) in [
        (Metric::subset_accuracy(), Inference::beam(16), 0),
        (Metric::example_f1(), Inference::f_measure(), 0),
        (published, Inference::f_measure().empty_is_perfect(false), 1),
        (Metric::macro_auc(), Inference::marginal(), 0),
    ] {
        let model = auto(metric, &data);
        assert_eq!(
            (model.inference(), model.thresholds()),
            (expected.samples(128), None)
        );
        assert_eq!(model.warnings().len(), warnings);
    }
    assert!(presets::auto(Metric::precision_at_k(0)).fit(&data).is_err());
}

#[test]
fn rare_labels_get_a_rule_that_leaves_most_rows_empty() -> Result<()> {
    let (train, test) = (rare(500, 1), rare(2000, 2));
    for metric in [Metric::micro_f1(), Metric::macro_f1()] {
        let model = auto(metric.clone(), &train);
        let above_half = model.clone().with_inference(Inference::marginal())?;
        assert!(score(&model, &test, &metric) > score(&above_half, &test, &metric) + 0.1);
        assert!(model.try_predict(&test)?.mapv(f64::from).mean().unwrap() < 0.25);
        assert!(
            choice(&model, "Prediction").contains("threshold") && above_half.thresholds().is_none()
        );
    }
    Ok(())
}

#[test]
fn a_custom_cost_gets_about_its_bayes_threshold() -> Result<()> {
    let cost = Metric::custom_loss("cost", |fold| {
        let cells = fold.truth().into_iter().zip(fold.predicted());
        Ok(cells
            .map(|(&truth, &ours)| f64::from(truth != ours) * if truth { 9.0 } else { 1.0 })
            .sum())
    });
    let test = rare(2000, 4);
    let best = test
        .records()
        .to_dense()
        .mapv(|value| sigmoid(3.0 * value - 3.5) > 0.1);
    let least = metrics::Evaluation::new(test.targets()?, best)?.score(&cost)?;
    // One threshold that is tuned on thirty positives can be far out.
    let costs = [3, 5, 6, 7].map(|seed| score(&auto(cost.clone(), &rare(400, seed)), &test, &cost));
    assert!(costs.iter().sum::<f64>() / 4.0 < 1.2 * least, "{costs:?}");

    let broken = Metric::custom("broken", |_| Err(Error::custom("no ledger")));
    assert!(
        presets::auto(broken)
            .fit(&rare(40, 0))
            .unwrap_err()
            .to_string()
            .contains("no ledger")
    );
    Ok(())
}

#[test]
fn missing_and_unscaled_features_cost_little() -> Result<()> {
    let untidy = |data: MultiLabelData, gaps: f64| {
        let mut random = generator(0);
        let mut x = data.records().to_dense() * array![1e-6, 1e6, 1.0] + array![0.0, 1e9, 0.0];
        x.mapv_inplace(|value| {
            if random.gen_bool(gaps) {
                f64::NAN
            } else {
                value
            }
        });
        x[[0, 0]] = 99999.0;
        MultiLabelData::new(x, data.targets().unwrap()).unwrap()
    };
    for gaps in [0.0, 0.05] {
        let model = auto(Metric::hamming_loss(), &untidy(curved(400, 0), gaps));
        assert!(errors(&model, &untidy(curved(500, 1), 0.05)) < 0.2);
    }
    Ok(())
}

#[test]
fn rows_without_a_known_label_or_a_weight_change_nothing() -> Result<()> {
    let (data, others) = (hide(&curved(60, 0), 0.1, 0)?, curved(600, 1));
    let expected = on_threads(1, || auto(Metric::micro_f1(), &data));
    let x = concatenate![
        Axis(0),
        data.records().to_dense(),
        others.records().to_dense()
    ];
    let mut y = concatenate![Axis(0), data.partial_targets(), others.partial_targets()];
    y.slice_mut(ndarray::s![100.., ..]).fill(None);
    let padded = TrainingSet::new(&x, &y)?
        .with_weights((0..660).map(|row| f64::from(!(60..100).contains(&row))))?;
    let model = on_threads(3, || auto(Metric::micro_f1(), &padded));
    assert_eq!(
        model.probabilities(&others)?,
        expected.probabilities(&others)?
    );
    assert_eq!(model.try_predict(&others)?, expected.try_predict(&others)?);
    assert!(choice(&model, "Rows").contains("600 of 660"));
    Ok(())
}

/// The forest knows a row by its copy, which must not count for it.
#[test]
fn groups_are_held_out_whole() -> Result<()> {
    let rows: Vec<usize> = (0..320).map(|row| row / 4).collect();
    let copies = data((80, 6, 3), 5).select_rows(&rows)?;
    let mut x = copies.records().to_dense();
    (x.indexed_iter_mut()).for_each(|((row, _), cell)| *cell += 1e-6 * row as f64);
    let visits = MultiLabelData::new(x, copies.targets()?)?.with_min_support(1)?;
    let brier = |data: &MultiLabelData| {
        let model = auto(Metric::hamming_loss(), data);
        let figure = choice(&model, "Forest")
            .split("Brier score ")
            .nth(1)
            .unwrap();
        figure[..6].parse::<f64>().unwrap()
    };
    assert!(5.0 * brier(&visits) < brier(&visits.with_groups(rows)?));
    Ok(())
}

#[test]
fn many_labels_get_a_chain_of_trees_for_the_likeliest_set() {
    let data = data((40, 3, 21), 0);
    let is_independent =
        |metric| choice(&auto(metric, &data), "Boosted").contains("independent links");
    assert!(is_independent(Metric::hamming_loss()) && !is_independent(Metric::subset_accuracy()));
}

/// Their links are scored after label prefixes in another layout than in a batch.
#[test]
fn boosted_links_give_the_same_probabilities_either_way() -> Result<()> {
    let full = data((300, 4, 6), 0);
    let mut x = full.records().to_dense();
    x.slice_mut(ndarray::s![..;7, 1]).fill(f64::NAN);
    let trees = BoostedTrees::new()
        .trees(30)
        .early_stopping(None)
        .node_share(0.7);
    let chain =
        ClassifierChain::params(trees).fit(&MultiLabelData::new(x.clone(), full.targets()?)?)?;
    let (labels, conditionals) = (chain.try_predict(&x)?, chain.greedy_conditionals(&x)?);
    let joint = chain.distribution(&x)?.probability_of(&labels)?;
    for (row, joint) in conditionals.outer_iter().zip(joint) {
        assert!((row.mapv(|it| it.max(1.0 - it)).product() - joint).abs() < 1e-12);
    }
    Ok(())
}

#[test]
fn on_large_data_trees_are_first_tried_on_a_few_labels() -> Result<()> {
    let x = table((6000, 8, 1), 1.0, 0).0;
    let planes = x
        .dot(&table((8, 16, 1), 1.0, 1).0)
        .mapv(|score| score > 0.0);
    let bands = Array2::from_shape_fn((6000, 16), |(row, at)| {
        (0.1..0.3).contains(&x[[row, at % 8]])
    });
    for (y, are_dropped) in [(planes, true), (bands, false)] {
        let data = MultiLabelData::new(x.clone(), &y)?;
        let model = auto(Metric::hamming_loss(), &data);
        assert_eq!(
            choice(&model, "Boosted").contains("on 4 of the labels"),
            are_dropped
        );
        assert!(errors(&model, &data) < 0.02);
    }
    Ok(())
}
