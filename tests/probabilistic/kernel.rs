//! The kernel learner.

use linfa_multilabel::ndarray::{Array2, Axis, array, s};
use linfa_multilabel::*;

use crate::common::{hide, largest_gap, on_threads, sigmoid};
use crate::support::*;

fn relevance(learner: KernelLogistic, data: &dyn AsTrainingSet) -> BinaryRelevance {
    BinaryRelevance::params(learner).fit(data).unwrap()
}

fn nlandmarks(model: &BinaryRelevance) -> usize {
    model.links()[0]
        .downcast_ref::<KernelModel>()
        .unwrap()
        .nlandmarks()
}

/// At the optimum the residuals r sum to 0, and a score is C·Σ rᵢ·k(x, xᵢ) plus a constant.
#[test]
fn small_data_gets_the_optimum_of_the_exact_kernel() -> Result<()> {
    let (data, nrows) = (curved(70, 0), 50);
    let (x, y) = (data.records().to_dense(), data.targets()?.mapv(f64::from));
    let squares = Array2::from_shape_fn((70, nrows), |(a, b)| (&x.row(a) - &x.row(b)).pow2().sum());
    let kernel = (-2.0 * &squares / squares.slice(s![..nrows, ..]).mean().unwrap()).exp();
    let weights = ndarray::Array1::from_shape_fn(nrows, |row| [0.5, 1.0, 3.0][row % 3]);
    let train = data.select_rows(&Vec::from_iter(0..nrows))?;
    let train = train
        .as_training_set()?
        .with_weights(weights.to_vec())?
        .with_min_support(1)?;
    let model = relevance(KernelLogistic::new().gamma(2.0).c(3.0).ranks(false), &train);
    assert_eq!(nlandmarks(&model), nrows);

    let scores = model.decision_function(&x)?;
    let residuals =
        (y - scores.mapv(sigmoid)).slice_move(s![..nrows, ..]) * weights.insert_axis(Axis(1));
    assert!(
        residuals
            .sum_axis(Axis(0))
            .iter()
            .all(|sum| sum.abs() < 0.01)
    );
    let constants = scores - 3.0 * kernel.dot(&residuals);
    assert!(
        constants
            .std_axis(Axis(0), 0.0)
            .iter()
            .all(|spread| *spread < 0.01)
    );
    Ok(())
}

#[test]
fn it_learns_curves_with_all_rows_or_few_as_landmarks() -> Result<()> {
    let (train, test) = (curved(400, 1), curved(500, 2));
    assert!(errors(&presets::br_tuned().fit(&train)?, &test) > 0.3);
    let cap = 8 * 40 * (400 + 40);
    for (learner, expected) in [
        (KernelLogistic::new(), 400),
        (
            KernelLogistic::new()
                .landmarks(60)
                .cross_validated(TuningRule::LeastLoss),
            60,
        ),
        (KernelLogistic::new().max_bytes(cap).gamma(2.0), 40),
        (KernelLogistic::new().max_bytes(cap - 1).gamma(2.0), 39),
    ] {
        let model = relevance(learner, &train);
        assert_eq!((nlandmarks(&model), model.warnings()), (expected, vec![]));
        assert!(
            errors(&model, &test) < 0.18,
            "{expected}: {}",
            errors(&model, &test)
        );
    }
    let partly = ClassifierChain::params(KernelLogistic::new()).fit(&hide(&train, 0.4, 0)?)?;
    assert!(errors(&partly, &test) < 0.2);
    Ok(())
}

#[test]
fn units_offsets_storage_and_threads_change_nothing() -> Result<()> {
    let (x, y) = table((80, 5, 3), 0.6, 3);
    let moved = &x * &array![1e-200, 1e300, 1.0, 1e6, 7.0] + array![0.0, 0.0, 1e6, 0.0, -9.0];
    // By default the rank table's knots lie on a grid, which other units shift.
    for (min_support, tolerance) in [(1, 1e-3), (5, 0.02)] {
        let scores = |x: FeatureMatrix, threads| {
            let params = EnsembleChain::params(KernelLogistic::new()).chains(2);
            let data = MultiLabelData::new(x, &y)?.with_min_support(min_support)?;
            on_threads(threads, || params.fit(&data)?.probabilities(&data))
        };
        let plain = scores(x.clone().into(), 1)?;
        assert_eq!(
            plain,
            scores(FeatureMatrix::from(x.clone()).to_sparse().into(), 3)?
        );
        let gap = largest_gap(&plain, &scores(moved.clone().into(), 2)?);
        assert!(gap < tolerance, "{gap}");
    }
    Ok(())
}

/// Two fitters have two maps, so their links are asked one by one.
#[test]
fn links_on_one_map_predict_as_they_do_apart() -> Result<()> {
    let data = curved(60, 4);
    let data = data.as_training_set()?;
    let together = ClassifierChain::params(KernelLogistic::new()).fit(&data)?;
    let link =
        |label| LinkFitter::new(KernelLogistic::new(), &data)?.fit_link(label, &[0, 1][..label]);
    let apart =
        ClassifierChain::from_links(data.schema(), (0..3).map(link).collect::<Result<_>>()?)?;
    let x = data.records();
    assert!(
        largest_gap(
            &together.decision_function(x)?,
            &apart.decision_function(x)?
        ) < 1e-9
    );
    assert!(largest_gap(&together.probabilities(x)?, &apart.probabilities(x)?) < 1e-9);
    Ok(())
}

#[test]
fn equal_rows_get_their_prevalence() -> Result<()> {
    let data = MultiLabelData::new(Array2::<f64>::ones((4, 2)), &array![[1], [0], [0], [0]])?;
    let model = relevance(KernelLogistic::new(), &data);
    assert!((model.probabilities(&array![[9.0, 1.0]])?[[0, 0]] - 0.25).abs() < 1e-3);
    assert!(model.selected_features().is_empty());
    Ok(())
}

#[test]
fn bad_parameters_and_missing_features_are_refused() -> Result<()> {
    let (learner, data) = (KernelLogistic::new, curved(20, 5));
    for (learner, name) in [
        (learner().gamma(0.0), "gamma"),
        (learner().c(f64::INFINITY), "c"),
        (learner().landmarks(0), "landmarks"),
        (learner().max_bytes(167), "at least 168"),
    ] {
        let error = BinaryRelevance::params(learner)
            .fit(&data)
            .unwrap_err()
            .to_string();
        assert!(error.contains(name), "{error}");
    }
    let model = relevance(learner().max_bytes(168), &data);
    let error = model
        .try_predict(&array![[0.0, f64::NAN, 0.0]])
        .unwrap_err();
    assert!(matches!(error, Error::NonFiniteFeature { row: 0, .. }));
    Ok(())
}
