use std::ops::ControlFlow;

use linfa_multilabel::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

use crate::common::on_threads;

fn linear(link: &Link) -> &LinearModel {
    link.model().as_linear().unwrap()
}

fn fit(learner: ElasticNet, data: &MultiLabelData) -> Result<ClassifierChain> {
    ClassifierChain::params(learner).fit(data)
}

/// The worst violation of a link's optimality conditions, for inputs of unit size.
fn violation(data: &MultiLabelData, link: &Link, standardize: bool, intercept: bool) -> f64 {
    let y = data.targets().unwrap().mapv(f64::from);
    let z = concatenate![
        Axis(1),
        data.records().to_dense(),
        y.select(Axis(1), link.parents())
    ];
    let mut shares = data
        .weights()
        .map_or(Array1::ones(z.nrows()), |w| w.to_vec().into());
    shares /= shares.sum();
    let model = linear(link);
    let (l1, l2) = model.penalty().unwrap();
    let p = (z.dot(&model.weights()) + model.intercept()).mapv(|s| 1.0 / (1.0 + (-s).exp()));
    let residuals = (&y.column(link.label()) - p) * &shares;
    let mut worst = if intercept {
        residuals.sum()
    } else {
        model.intercept()
    }
    .abs();
    for (column, &weight) in z.columns().into_iter().zip(model.weights()) {
        let centred = &column - column.dot(&shares);
        let deviation = centred.powi(2).dot(&shares).sqrt();
        let column = if intercept {
            centred
        } else {
            column.to_owned()
        };
        let size = column.powi(2).dot(&shares).sqrt();
        let factor = if standardize { deviation } else { 1.0 };
        let pull = column.dot(&residuals) - 2.0 * l2 * factor * factor * weight;
        let excess = if weight == 0.0 {
            pull.abs() - l1 * factor
        } else {
            (pull - l1 * factor * weight.signum()).abs()
        };
        worst = worst.max(excess / size.max(1e-9));
    }
    worst
}

/// Dense, sparse and 0/1 columns on scales far apart, some nearly or wholly collinear.
fn untidy(nrows: usize, seed: u64) -> Result<MultiLabelData> {
    let clean = ChainData::new(nrows, 12, 3).seed(seed).generate()?;
    let x = clean.records().to_dense();
    let scaled = Array2::from_shape_fn(x.dim(), |(row, column)| {
        (x[[row, column]] + 3.0 * x[[row, 0]] + 5.0) * 10_f64.powi(column as i32 % 7 - 3)
    });
    let flags = x.mapv(|value| f64::from(value > 1.0));
    let rare = x.mapv(|value| if value < -1.2 { 40.0 * value } else { 0.0 });
    let all = concatenate![Axis(1), scaled, flags, rare, flags.slice(s![.., ..2])];
    MultiLabelData::new(all, clean.targets()?)
}

#[test]
fn every_kind_of_fit_is_optimal() -> Result<()> {
    let net = ElasticNet::new;
    for seed in 0..4 {
        let nrows = [30, 150][seed as usize % 2];
        let mut data = untidy(nrows, seed)?;
        if seed >= 2 {
            data = data.with_weights((0..nrows).map(|row| (row % 4) as f64 * 0.7))?;
        }
        for learner in [
            net(),
            net().alpha(0.3),
            net().lambda(1e-4),
            net().alpha(0.0).lambda(0.01),
            net().penalties(0.02, 0.1),
            net().folds(3).cross_validated(TuningRule::LeastLoss),
        ] {
            for (standardize, intercept) in
                [(true, true), (false, true), (true, false), (false, false)]
            {
                let learner = learner
                    .clone()
                    .standardize(standardize)
                    .intercept(intercept);
                let model = fit(learner.clone(), &data)?;
                for link in model
                    .links()
                    .iter()
                    .filter(|link| link.constant_value().is_none())
                {
                    let off = violation(&data, link, standardize, intercept);
                    assert!(off < 5e-7, "seed {seed}, {learner:?}: {off}");
                    assert!(link.model().convergence().unwrap().converged);
                }
            }
        }
    }
    Ok(())
}

#[test]
fn a_working_set_too_large_for_a_matrix_is_optimal() -> Result<()> {
    let data = ChainData::new(150, 2500, 2).density(0.03).generate()?;
    let model = fit(ElasticNet::new().penalties(1e-4, 0.5), &data)?;
    assert!(model.selected_features().len() > 2000);
    assert_eq!(model.warnings(), []);
    for link in model.links() {
        assert!(violation(&data, link, true, true) < 5e-7);
    }
    Ok(())
}

/// Asserts that each link has the least BIC of its whole path, but for near ties.
pub(crate) fn assert_least_bic(data: &MultiLabelData) -> Result<()> {
    let model = presets::ccnet().fit(data)?;
    for link in model
        .links()
        .iter()
        .filter(|link| link.constant_value().is_none())
    {
        let path = ElasticNet::new().path(data, link.label(), link.parents())?;
        let lambda = linear(link).penalty().unwrap().0;
        let chosen = path.iter().find(|point| point.lambda == lambda).unwrap();
        let least = path
            .iter()
            .map(|point| point.bic)
            .fold(f64::INFINITY, f64::min);
        assert!(
            chosen.bic < least + 0.2,
            "label {}: {} for {least}",
            link.label(),
            chosen.bic
        );
    }
    Ok(())
}

#[test]
fn ending_the_search_early_finds_the_least_bic() -> Result<()> {
    for seed in 0..4 {
        assert_least_bic(
            &CcnetData::new(100)
                .signal(1.0 + 4.0 * seed as f64)
                .seed(seed)
                .generate()?,
        )?;
        assert_least_bic(
            &ChainData::new(120, 200, 3)
                .density(0.1)
                .seed(seed)
                .generate()?,
        )?;
    }
    Ok(())
}

#[test]
fn leaping_along_the_path_finds_the_least_bic() -> Result<()> {
    // Most features are noise, so BIC climbs slowly for most of the path.
    for seed in 0..3 {
        assert_least_bic(&ChainData::new(400, 60, 2).seed(seed).generate()?)?;
    }
    Ok(())
}

#[test]
fn the_two_spellings_of_the_penalty_agree() -> Result<()> {
    let data = untidy(100, 1)?;
    let mixed = fit(ElasticNet::new().alpha(0.25).lambda(0.125), &data)?;
    let apart = fit(ElasticNet::new().penalties(0.03125, 0.046875), &data)?;
    assert_eq!(mixed.coefficients(), apart.coefficients());
    Ok(())
}

fn assert_same_scores(a: &Array2<f64>, b: &Array2<f64>) {
    let gap = (a - b).abs().fold(0.0_f64, |worst, &gap| worst.max(gap));
    assert!(gap < 1e-3, "{gap}");
}

#[test]
fn a_weight_counts_as_copies_of_its_row() -> Result<()> {
    let data = ChainData::new(90, 8, 3).generate()?;
    let copies: Vec<usize> = (0..90).flat_map(|row| vec![row; row % 3]).collect();
    let weighted = data
        .clone()
        .with_weights((0..90).map(|row| (row % 3) as f64))?;
    let scores = |train: &MultiLabelData| presets::ccnet().fit(train)?.decision_function(&data);
    assert_same_scores(&scores(&weighted)?, &scores(&data.select_rows(&copies)?)?);
    let shares = data.clone().with_weights([1.0 / 90.0; 90])?;
    assert_same_scores(&scores(&shares)?, &scores(&data)?);
    assert!(scores(&data.clone().with_weights([f64::MAX; 90])?).is_err());
    Ok(())
}

#[test]
fn layout_scale_and_offset_do_not_change_the_fit() -> Result<()> {
    let data = ChainData::new(150, 10, 3).density(0.6).generate()?;
    let (x, y) = (data.records().to_dense(), data.targets()?);
    let expected = presets::ccnet().fit(&data)?.decision_function(&data)?;
    let by_column = x.t().as_standard_layout().into_owned().reversed_axes();
    for x in [by_column, &x * 1e200, &x * 1e-200, &x + 1e8] {
        let model = presets::ccnet().fit(&MultiLabelData::new(x.clone(), y)?)?;
        assert_same_scores(&model.decision_function(&x)?, &expected);
    }
    Ok(())
}

#[test]
fn constant_columns_get_no_weight() -> Result<()> {
    let x = Array2::from_shape_fn((7, 3), |(row, column)| [0.1, 0.0, row as f64][column]);
    let y = array![[0], [0], [1], [0], [1], [1], [1]];
    let model = fit(
        ElasticNet::new().lambda(0.0),
        &MultiLabelData::new(x.clone(), &y)?,
    )?;
    assert_eq!(model.selected_features(), [2]);
    let only_constant = MultiLabelData::new(x.slice(s![.., ..2]).to_owned(), &y)?;
    let p = presets::br_net()
        .fit(&only_constant)?
        .probabilities(&only_constant)?;
    assert!((p[[0, 0]] - 4.0 / 7.0).abs() < 1e-9);
    Ok(())
}

#[test]
fn probabilities_are_of_the_positive_class_even_when_it_is_rare_and_separable() -> Result<()> {
    let x = array![[-2.0], [-1.0], [1.0], [2.0]];
    let cross_validated = ElasticNet::new().cross_validated(TuningRule::LeastLoss);
    for y in [array![[0], [0], [0], [1]], array![[0], [1], [1], [1]]] {
        for rows in [[0, 1, 2, 3], [3, 2, 1, 0]] {
            let data = MultiLabelData::new(x.clone(), &y)?.select_rows(&rows)?;
            for learner in [
                ElasticNet::new(),
                ElasticNet::new().lambda(0.0),
                cross_validated.clone(),
            ] {
                let model = BinaryRelevance::params(learner).fit(&data)?;
                let p = model.probabilities(&x)?;
                assert!(p[[0, 0]] < 0.5 && p[[3, 0]] > 0.5, "{p}");
                assert_eq!(model.warnings(), []);
            }
        }
    }
    Ok(())
}

#[test]
fn balanced_classes_start_from_even_odds() -> Result<()> {
    let data = ChainData::new(200, 5, 3).generate()?;
    let model = fit(ElasticNet::new().lambda(10.0).balanced(true), &data)?;
    assert!(linear(&model.links()[2]).intercept().abs() < 1e-9);
    Ok(())
}

#[test]
fn one_standard_error_penalises_more_on_any_number_of_threads() -> Result<()> {
    let data = CcnetData::new(200).generate()?;
    let fit = |threads, rule| {
        on_threads(threads, || {
            fit(ElasticNet::new().cross_validated(rule), &data)
        })
    };
    let least = fit(1, TuningRule::LeastLoss)?;
    assert_eq!(
        least.coefficients(),
        fit(3, TuningRule::LeastLoss)?.coefficients()
    );
    let simple = fit(2, TuningRule::OneStandardError)?;
    for (simple, least) in simple.links().iter().zip(least.links()) {
        assert!(linear(simple).penalty() > linear(least).penalty());
    }
    assert!(simple.selected_features().starts_with(&[0, 1, 2]));
    assert!(simple.selected_features().len() < least.selected_features().len());
    Ok(())
}

#[test]
fn an_unfinished_solve_is_reported() -> Result<()> {
    let model = fit(
        ElasticNet::new().lambda(0.0).max_iterations(1),
        &untidy(100, 0)?,
    )?;
    assert!(matches!(model.warnings()[0], Warning::NotConverged { .. }));
    Ok(())
}

#[test]
fn one_link_can_be_cancelled_midway() -> Result<()> {
    let data = CcnetData::new(100).generate()?;
    let mut calls = 0;
    let observed = data.as_training_set()?.with_observer(move |_| {
        calls += 1;
        if calls < 5 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    assert!(matches!(
        ElasticNet::new().path(&observed, 0, &[]),
        Err(Error::Cancelled)
    ));
    Ok(())
}

#[test]
fn bad_parameters_are_refused_by_name() -> Result<()> {
    let (net, data) = (ElasticNet::new, CcnetData::new(20).generate()?);
    for (learner, expected) in [
        (net().alpha(1.5), "alpha"),
        (net().lambda(f64::NAN), "lambda"),
        (net().penalties(0.1, -1.0), "l2"),
        (net().folds(1), "folds"),
        (net().tolerance(0.0), "tolerance"),
        (net().max_iterations(0), "max_iterations"),
    ] {
        let error = fit(learner, &data).unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { name, .. } if name == expected));
    }
    for (label, parents) in [(4, vec![]), (0, vec![9]), (0, vec![0]), (0, vec![1, 1])] {
        assert!(net().path(&data, label, &parents).is_err());
    }
    assert!(net().path(&data.select_rows(&[0])?, 0, &[]).is_err());
    Ok(())
}

#[test]
fn the_path_floor_follows_the_row_count() -> Result<()> {
    let data = ChainData::new(20, 30, 1).generate()?;
    for weight in [0.01, 1.0, 100.0] {
        let path = ElasticNet::new().path(&data.clone().with_weights([weight; 20])?, 0, &[])?;
        let span = (path[1].lambda / path[0].lambda).powi(99);
        assert!((span - 1e-2).abs() < 1e-9, "{weight}: {span}");
    }
    Ok(())
}
