//! Gradient-boosted trees.

use std::ops::ControlFlow;

use linfa_multilabel::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, assert_within, generator, on_threads, sigmoid};
use crate::support::*;

const L2: f64 = 2.0;
const MIN_LEAF: usize = 4;

fn relevance(learner: &BoostedTrees, data: &dyn AsTrainingSet) -> BinaryRelevance {
    BinaryRelevance::params(learner.clone()).fit(data).unwrap()
}

fn ntrees(model: &BinaryRelevance) -> Vec<usize> {
    let count = |link: &Link| link.downcast_ref::<BoostedModel>().unwrap().ntrees();
    model.links().iter().map(count).collect()
}

/// Boosting by its definition. Each tree splits its best leaf in turn, and every threshold is tried.
fn brute_force(
    x: &Array2<f64>,
    y: &Array1<f64>,
    weights: &Array1<f64>,
    (trees, nleaves): (usize, usize),
) -> Array1<f64> {
    let weights = weights / weights.mean().unwrap();
    let prevalence = weights.dot(y) / weights.sum();
    let mut scores = Array1::from_elem(y.len(), (prevalence / (1.0 - prevalence)).ln());
    for _ in 0..trees {
        let p = scores.mapv(sigmoid);
        let (residuals, curvatures) = ((y - &p) * &weights, &p * (1.0 - &p) * &weights);
        let total = |values: &Array1<f64>, rows: &[usize]| values.select(Axis(0), rows).sum();
        let step = |rows: &[usize]| total(&residuals, rows) / (total(&curvatures, rows) + L2);
        let worth = |rows: &[usize]| step(rows) * total(&residuals, rows);
        let mut leaves = vec![Vec::from_iter(0..y.len())];
        while leaves.len() < nleaves {
            let mut splits = Vec::new();
            for (leaf, rows) in leaves.iter().enumerate() {
                for column in x.columns() {
                    for (&at, missing_left) in rows.iter().flat_map(|at| [(at, false), (at, true)])
                    {
                        let is_left = |&row: &usize| {
                            column[row] <= column[at] || missing_left && column[row].is_nan()
                        };
                        let (left, right): (Vec<_>, Vec<_>) =
                            rows.iter().copied().partition(is_left);
                        if left.len().min(right.len()) >= MIN_LEAF {
                            splits.push((
                                worth(&left) + worth(&right) - worth(rows),
                                leaf,
                                left,
                                right,
                            ));
                        }
                    }
                }
            }
            let best = splits.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
            let Some((_, leaf, left, right)) = best.filter(|it| it.0 > 0.0) else {
                break;
            };
            leaves[leaf] = left;
            leaves.push(right);
        }
        for rows in &leaves {
            rows.iter().for_each(|&row| scores[row] += 0.5 * step(rows));
        }
    }
    scores
}

#[test]
fn the_trees_are_those_of_a_brute_force_search() -> Result<()> {
    for (seed, density, gaps) in [(0, 1.0, 0.0), (1, 1.0, 0.2), (2, 0.25, 0.0), (3, 0.2, 0.06)] {
        let ((mut x, y), mut random) = (table((90, 3, 1), density, seed), generator(seed));
        x.mapv_inplace(|value| {
            if random.gen_bool(gaps) {
                f64::NAN
            } else {
                (value * 6.0).round()
            }
        });
        let weights = Array1::from_shape_simple_fn(90, || random.gen_range(1.0..30.0));
        let data = TrainingSet::new(&x, &y)?
            .with_weights(weights.to_vec())?
            .with_min_support(1)?;
        let learner = BoostedTrees::new()
            .trees(3)
            .leaves(4)
            .learning_rate(0.5)
            .l2(L2)
            .min_leaf(MIN_LEAF);
        let model = relevance(&learner.node_share(1.0).early_stopping(None), &data);
        let expected = brute_force(&x, &y.column(0).mapv(f64::from), &weights, (3, 4));
        assert_within(
            &model.decision_function(&x)?,
            &expected.insert_axis(Axis(1)),
            1e-4,
        );
    }
    Ok(())
}

#[test]
fn a_missing_value_goes_where_it_did_best_or_else_with_most_rows() -> Result<()> {
    let x = Array2::from_shape_fn((200, 2), |(row, feature)| match (feature, row % 5) {
        (0, 0) => f64::NAN,
        _ => (row * [1, 7][feature] % 200) as f64,
    });
    let y = Array2::from_shape_fn((200, 3), |(row, label)| {
        [
            x[[row, 0]].is_nan(),
            x[[row, 0]].is_nan() || row < 40,
            x[[row, 1]] > 60.0,
        ][label]
    });
    let model = relevance(
        &BoostedTrees::new().node_share(1.0),
        &TrainingSet::new(&x, &y)?,
    );
    let new = array![[f64::NAN, f64::NAN], [20.0, 20.0], [1e9, 1e9]];
    assert_eq!(
        model.try_predict(&new)?.mapv(u8::from),
        array![[1, 1, 1], [0, 1, 0], [0, 0, 1]]
    );
    Ok(())
}

#[test]
fn storage_and_threads_change_nothing() -> Result<()> {
    let (x, y) = table((600, 8, 3), 0.3, 4);
    let params = EnsembleChain::params(BoostedTrees::new().tree_share(0.7)).chains(2);
    let scores = |x: FeatureMatrix, threads| {
        let data = MultiLabelData::new(x, &y)?;
        on_threads(threads, || params.fit(&data)?.probabilities(&data))
    };
    let plain = scores(x.clone().into(), 1)?;
    assert!(plain.std(0.0) > 0.1);
    assert_eq!(plain, scores(FeatureMatrix::from(x).to_sparse().into(), 3)?);
    Ok(())
}

#[test]
fn rows_without_a_weight_change_nothing_and_unknown_labels_are_not_absent() -> Result<()> {
    let (data, others) = (curved(300, 0), curved(300, 1));
    let learner = BoostedTrees::new()
        .trees(60)
        .node_share(1.0)
        .early_stopping(None);
    let expected = relevance(&learner, &data).probabilities(&others)?;
    let x = concatenate![
        Axis(0),
        data.records().to_dense(),
        others.records().to_dense()
    ];
    let mut y = concatenate![Axis(0), data.partial_targets(), others.partial_targets()];
    let padded =
        TrainingSet::new(&x, &y)?.with_weights((0..600).map(|row| f64::from(row < 300)))?;
    assert_within(
        &relevance(&learner, &padded).probabilities(&others)?,
        &expected,
        1e-4,
    );

    y.slice_mut(s![300.., 0]).fill(None);
    let found = relevance(&learner, &TrainingSet::new(&x, &y)?).probabilities(&others)?;
    assert!((found - expected).column(0).abs().mean().unwrap() < 0.05);
    Ok(())
}

#[test]
fn early_stopping_beats_all_the_trees_on_noisy_labels() -> Result<()> {
    let (train, test) = (data((300, 4, 2), 5), data((2000, 4, 2), 6));
    let learner = BoostedTrees::new().learning_rate(0.2);
    let [stopped, all] = [Some(20), None]
        .map(|patience| relevance(&learner.clone().early_stopping(patience), &train));
    assert!(
        ntrees(&stopped)
            .iter()
            .all(|count| (3..100).contains(count))
    );
    assert_eq!(ntrees(&all), [200; 2]);
    let loss = |model| validation::evaluate(model, &test)?.score(&metrics::Metric::log_loss());
    assert!(loss(&stopped)? < 0.9 * loss(&all)?);
    Ok(())
}

/// Exact inference asks each link about one row at a time, and here each is asked about all rows at once.
#[test]
fn a_chain_gives_the_marginals_of_its_links() -> Result<()> {
    let (train, x) = (data((400, 3, 2), 7), table((50, 3, 1), 1.0, 8).0);
    let learner = BoostedTrees::new()
        .trees(20)
        .node_share(1.0)
        .early_stopping(None);
    let chain = presets::pcc().learner(learner.clone()).fit(&train)?;
    let y = train.targets()?;
    let with_parent = concatenate![
        Axis(1),
        train.records().to_dense(),
        y.slice(s![.., ..1]).mapv(f64::from)
    ];
    let first = relevance(&learner, &train)
        .probabilities(&x)?
        .column(0)
        .to_owned();
    let second = relevance(&learner, &TrainingSet::new(&with_parent, y)?);
    let given = |parent: f64| {
        let inputs = concatenate![Axis(1), x, Array2::from_elem((50, 1), parent)];
        second.probabilities(&inputs).unwrap().column(1).to_owned()
    };
    assert!((given(1.0) - given(0.0)).mean().unwrap() > 0.1);
    let expected = ndarray::stack![
        Axis(1),
        first,
        &first * given(1.0) + (1.0 - &first) * given(0.0)
    ];
    assert_within(&chain.probabilities(&x)?, &expected, 1e-4);
    Ok(())
}

#[test]
fn a_fit_can_be_cancelled_between_trees() -> Result<()> {
    let (data, mut calls) = (data((200, 3, 1), 9), 0);
    let watched = data.as_training_set()?.with_observer(|_| {
        calls += 1;
        if calls > 3 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let endless = BoostedTrees::new()
        .trees(usize::MAX)
        .learning_rate(1e-9)
        .early_stopping(None);
    assert!(matches!(
        BinaryRelevance::params(endless).fit(&watched),
        Err(Error::Cancelled)
    ));
    Ok(())
}

#[test]
fn bad_parameters_and_infinite_cells_are_named() {
    let new = BoostedTrees::new;
    for (learner, name) in [
        (new().trees(0), "trees"),
        (new().early_stopping(0), "early_stopping"),
        (new().learning_rate(f64::NAN), "learning_rate"),
        (new().leaves(1), "leaves"),
        (new().min_leaf(0), "min_leaf"),
        (new().l2(0.0), "l2"),
        (new().tree_share(1.5), "tree_share"),
        (new().node_share(0.0), "node_share"),
        (new().bins(256), "bins"),
    ] {
        assert_refused(BinaryRelevance::params(learner).fit(&curved(30, 0)), name);
    }
    let data = MultiLabelData::new(array![[0.0], [f64::INFINITY]], &array![[0], [1]]);
    assert_refused(
        data.and_then(|data| BinaryRelevance::params(new()).fit(&data)),
        "row 1",
    );
}
