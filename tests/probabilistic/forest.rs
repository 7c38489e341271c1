//! Extremely randomised trees, for links and for all labels.

use linfa_multilabel::ndarray::{Array2, Axis, array};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, hide, largest_gap, on_threads};
use crate::support::*;

fn trees() -> ExtraTrees {
    ExtraTrees::new().trees(30)
}

fn forest(trees: ExtraTrees, data: &dyn AsTrainingSet) -> LabelForest {
    LabelForest::params(trees).fit(data).unwrap()
}

#[test]
fn full_trees_give_each_training_row_its_own_set() -> Result<()> {
    // These are read as dense, as sparse with a table, and from their non-zeros alone.
    for (nfeatures, density) in [(4, 1.0), (90, 0.15), (600, 0.02)] {
        let (mut x, y) = table((70, nfeatures, 70), density, 0);
        x.column_mut(1)
            .mapv_inplace(|value| if value > 0.5 { f64::NAN } else { value });
        let model = forest(trees().trees(5).min_leaf(1), &TrainingSet::new(&x, &y)?);
        assert!(
            model
                .distribution(&x)?
                .probability_of(&y)?
                .iter()
                .all(|&p| p == 1.0)
        );
        let chain = ClassifierChain::params(trees().trees(2).min_leaf(1));
        assert_eq!(chain.fit(&TrainingSet::new(&x, &y)?)?.try_predict(&x)?, y);
    }
    Ok(())
}

/// Two-valued features have one threshold each, and leaves of over a third of the rows allow one split.
#[test]
fn a_node_takes_the_split_of_least_squared_error() -> Result<()> {
    for seed in 0..20 {
        let mut random = generator(seed);
        let half = |column| {
            let mut order: Vec<usize> = (0..60).collect();
            rand::seq::SliceRandom::shuffle(&mut order[..], &mut generator(100 * seed + column));
            order.into_iter().map(|place| f64::from(place < 30))
        };
        let x = Array2::from_shape_vec((40, 60), (0..40).flat_map(half).collect())
            .unwrap()
            .reversed_axes();
        let y = Array2::from_shape_simple_fn((60, 4), || {
            Some(random.gen_bool(0.4)).filter(|_| random.gen_bool(0.8))
        });
        let weights: Vec<f64> = (0..60).map(|_| random.gen_range(0.1..1.0)).collect();
        let squares = |feature: usize, side: f64, label: usize| {
            let mut totals = [0.0; 2];
            for row in (0..60).filter(|&row| x[[row, feature]] == side) {
                y[[row, label]].inspect(|&on| totals[usize::from(on)] += weights[row]);
            }
            totals[0] * totals[1] / (totals[0] + totals[1])
        };
        let error = |feature| {
            (0..8)
                .map(|at| squares(feature, (at % 2) as f64, at / 2))
                .sum::<f64>()
        };
        let best = (0..40)
            .min_by(|&a, &b| error(a).total_cmp(&error(b)))
            .unwrap();
        let data = TrainingSet::new(&x, &y)?.with_weights(weights.clone())?;
        assert_eq!(
            forest(trees().trees(1).max_features(40).min_leaf(21), &data).selected_features(),
            [best]
        );
    }
    Ok(())
}

#[test]
fn one_leaf_gives_the_sets_their_shares_and_an_unknown_label_its_chance() -> Result<()> {
    let (yes, no) = (Some(true), Some(false));
    let y = array![[yes, yes], [no, no], [yes, None], [None, None], [no, yes]];
    let x = Array2::<f64>::zeros((5, 1));
    let model = forest(
        trees(),
        &TrainingSet::new(&x, &y)?.with_weights([3.0, 1.0, 4.0, 9.0, 0.0])?,
    );
    let expected = array![[1.0, 4.0 * 0.25, 0.0, 3.0 + 4.0 * 0.75]] / 8.0;
    assert!(largest_gap(&joint(&model.distribution(&array![[0.0]])?), &expected) < 1e-6);
    Ok(())
}

#[test]
fn every_answer_agrees_with_the_joint_distribution() -> Result<()> {
    let (all, x) = (data((90, 4, 5), 1), data((12, 4, 5), 2));
    for data in [hide(&all, 0.3, 0)?, all] {
        let model = forest(trees(), &data).with_inference(Inference::exact())?;
        let labels = model.distribution(&x)?;
        let table = joint(&labels);
        assert!(
            table
                .sum_axis(Axis(1))
                .iter()
                .all(|sum| (sum - 1.0).abs() < 1e-9)
        );
        assert!(largest_gap(&labels.marginals()?, &marginals_of(&table)) < 1e-9);
        for (best, row) in labels
            .probability_of(&labels.predict()?)?
            .iter()
            .zip(table.rows())
        {
            assert!(row.iter().all(|other| *other <= best + 1e-12));
        }
        let known = Array2::from_shape_fn((12, 5), |(_, label)| (label == 3).then_some(true));
        let mut given = Array2::from_shape_fn(table.dim(), |(row, set)| {
            table[[row, set]] * f64::from(is_in(set, 3))
        });
        given /= &given.sum_axis(Axis(1)).insert_axis(Axis(1));
        assert!(largest_gap(&labels.given(&known)?.marginals()?, &marginals_of(&given)) < 1e-9);
    }
    Ok(())
}

#[test]
fn both_forms_learn_curves() -> Result<()> {
    let (train, test) = (curved(600, 1), curved(500, 2));
    for train in [hide(&train, 0.3, 0)?, train] {
        let chain = ClassifierChain::params(trees()).inference(Inference::marginal());
        assert!(errors(&chain.fit(&train)?, &test) < 0.17);
        assert!(errors(&forest(trees(), &train), &test) < 0.17);
    }
    Ok(())
}

#[test]
fn a_missing_value_is_a_signal_or_else_goes_with_the_most() -> Result<()> {
    let value = |row: usize| {
        if row.is_multiple_of(3) {
            f64::NAN
        } else {
            row as f64
        }
    };
    let x = Array2::from_shape_fn((60, 1), |(row, _)| value(row));
    let model = forest(trees(), &TrainingSet::new(&x, &x.mapv(f64::is_nan))?);
    assert_eq!(
        model.try_predict(&array![[f64::NAN], [30.5], [1e300]])?,
        array![[true], [false], [false]]
    );

    for most in [0.0, 1.0] {
        let x = Array2::from_shape_fn((9, 1), |(row, _)| if row < 6 { most } else { 1.0 - most });
        let model = forest(
            trees(),
            &TrainingSet::new(&x, &x.mapv(|value| value == most))?,
        );
        assert_eq!(model.probabilities(&array![[f64::NAN]])?, array![[1.0]]);
        assert!(matches!(
            model.try_predict(&array![[f64::INFINITY]]),
            Err(Error::NonFiniteFeature { .. })
        ));
    }
    Ok(())
}

#[test]
fn a_weight_is_a_number_of_copies() -> Result<()> {
    let data = data((50, 4, 3), 3);
    let counts = |row: usize| [1, 2, 0, 4][row % 4];
    let copies: Vec<usize> = (0..50).flat_map(|row| vec![row; counts(row)]).collect();
    let weighted = data
        .as_training_set()?
        .with_weights((0..50).map(|row| counts(row) as f64))?;
    let [a, b] = [
        forest(trees(), &weighted),
        forest(trees(), &data.select_rows(&copies)?),
    ];
    assert!(largest_gap(&a.probabilities(&data)?, &b.probabilities(&data)?) < 1e-6);
    Ok(())
}

#[test]
fn only_the_seed_and_the_order_of_the_values_matter() -> Result<()> {
    for density in [1.0, 0.1] {
        let (x, y) = table((300, 8, 3), density, 4);
        let scores = |x: FeatureMatrix, threads, seed| {
            let data = MultiLabelData::new(x, &y).unwrap();
            let chain = ClassifierChain::params(trees().trees(5).seed(seed));
            let both = || {
                (
                    forest(trees().seed(seed), &data)
                        .probabilities(&data)
                        .unwrap(),
                    chain.fit(&data).unwrap().decision_function(&data).unwrap(),
                )
            };
            on_threads(threads, both)
        };
        let plain = scores(x.clone().into(), 1, 0);
        assert_eq!(
            plain,
            scores(
                FeatureMatrix::from(x.powi(3) * 1e300).to_sparse().into(),
                3,
                0
            )
        );
        assert_ne!(plain, scores(x.into(), 1, 1));
    }
    Ok(())
}

#[test]
fn bad_parameters_and_sizes_are_refused() {
    for (trees, cause) in [
        (trees().trees(0), "trees"),
        (trees().max_features(0), "max_features"),
        (trees().min_leaf(0), "min_leaf"),
        (trees().trees(usize::MAX), "FitLimit::ModelBytes"),
    ] {
        for params in [
            LabelForest::params(trees.clone()).boxed(),
            BinaryRelevance::params(trees).boxed(),
        ] {
            assert!(
                params
                    .fit(&curved(20, 0))
                    .unwrap_err()
                    .to_string()
                    .contains(cause)
            );
        }
    }
}
