use std::ops::ControlFlow;

use linfa_multilabel::analysis::{OddsRatios, RiskReport, stand_ins};
use linfa_multilabel::ndarray::{Array2, Axis, array, concatenate, s};
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

use crate::common::{hide, largest_gap, on_threads};
use crate::simulation::{Design, STRONG};
use crate::support::{assert_same_findings, slopes};

fn scores(data: &MultiLabelData, queries: &MultiLabelData) -> Result<Array2<f64>> {
    presets::short_list()
        .fit(data)?
        .decision_function(queries.records())
}

#[test]
fn each_link_is_a_ridge_fit_on_the_list_with_kept_features_free() -> Result<()> {
    for density in [1.0, 0.1] {
        let data = ChainData::new(500, 40, 5).density(density).generate()?;
        let model = presets::short_list()
            .control(FeatureControl::new().keep(["x40"]))
            .fit(&data)?;
        let selected = model.selected_features();
        assert!(selected.len() > 2 && selected.contains(&39) && model.warnings().is_empty());
        for link in model.links() {
            let (deviations, slopes) = slopes(&data, link);
            assert!(link.parents().is_empty());
            for (input, &weight) in link.model().as_linear().unwrap().weights().indexed_iter() {
                // The ridge for which this weight is optimal.
                let ridge = -500.0 * slopes[input] / (deviations[input].powi(2) * weight);
                match input {
                    39 => assert!(slopes[input].abs() < 1e-7),
                    _ if selected.contains(&input) => {
                        assert!((0.1..2000.0).contains(&ridge), "{ridge}")
                    }
                    _ => assert_eq!(weight, 0.0),
                }
            }
        }
    }
    Ok(())
}

#[test]
fn units_storage_and_unused_columns_change_nothing() -> Result<()> {
    let data = ChainData::new(400, 30, 4).density(0.22).generate()?;
    let (x, y, expected) = (
        data.records().to_dense(),
        data.targets()?,
        scores(&data, &data)?,
    );
    let units = Array2::from_shape_fn((1, 30), |(_, at)| 10_f64.powi(9 * at as i32 - 130));
    let constants = concatenate![Axis(1), x, Array2::from_elem((400, 3), 7.0)];
    let mut wide = sprs::TriMat::new((400, 1 << 24));
    (data.records().to_sparse().iter())
        .for_each(|(&x, (row, at))| wide.add_triplet(row, at << 19, x));
    let wide: sprs::CsMat<f64> = wide.to_csr();
    for x in [
        FeatureMatrix::from(&x * &units),
        constants.into(),
        wide.into(),
    ] {
        let other = MultiLabelData::new(x, y)?;
        assert!(largest_gap(&scores(&other, &other)?, &expected) < 1e-6);
    }
    Ok(())
}

#[test]
fn a_weight_counts_as_further_rows_and_a_copy_does_not() -> Result<()> {
    let data = hide(&ChainData::new(200, 20, 3).generate()?, 0.2, 0)?;
    let copies = |row: usize| [0, 1, 3][row % 3];
    let rows: Vec<usize> = (0..200).flat_map(|row| vec![row; copies(row)]).collect();
    let weighted = data
        .clone()
        .with_weights((0..200).map(|row| copies(row) as f64))?;
    let copied = data.select_rows(&rows)?;
    let mut x = copied.records().to_dense();
    (x.indexed_iter_mut()).for_each(|((row, _), cell)| *cell += 1e-12 * row as f64);
    let alike = MultiLabelData::new(x, &copied.partial_targets())?
        .with_feature_names((1..=20).map(|at| format!("x{at}")))?;
    // The folds that tune the penalties differ, so only the lists and their ratios are the same.
    let odds = |data| OddsRatios::new(&presets::short_list().fit(data)?, data);
    assert_same_findings(&odds(&weighted)?, &odds(&alike)?);
    let shares = data.clone().with_weights([0.005; 200])?;
    let twice = data.select_rows(&Vec::from_iter((0..400).map(|row| row / 2)))?;
    for same in [shares, twice] {
        assert!(largest_gap(&scores(&same, &data)?, &scores(&data, &data)?) < 1e-6);
    }
    Ok(())
}

#[test]
fn the_order_of_the_columns_changes_nothing() -> Result<()> {
    for seed in 0..4 {
        let design = Design {
            weight: 0.4,
            correlation: 0.6,
            labels: 5,
            unknown: 0.1,
            ..STRONG
        };
        let data = design.draw(seed)?;
        let x = data.records().to_dense();
        // Only their names can decide between a feature and its copy.
        let (x, y) = (
            concatenate![Axis(1), x, x.slice(s![.., ..1])],
            data.partial_targets(),
        );
        let names = |count: usize| (0..count).map(|at| format!("n{at}"));
        let plain = (MultiLabelData::new(x.clone(), &y)?.with_feature_names(names(51)))?
            .with_label_names(names(5).map(|it| it + "y"))?;
        let reversed = MultiLabelData::new(
            x.slice(s![.., ..;-1]).to_owned(),
            &y.slice(s![.., ..;-1]).to_owned(),
        )?
        .with_feature_names(names(51).rev())?
        .with_label_names(names(5).rev().map(|it| it + "y"))?;
        let (one, other) = (
            presets::short_list().fit(&plain)?,
            presets::short_list().fit(&reversed)?,
        );
        assert_same_findings(
            &OddsRatios::new(&one, &plain)?,
            &OddsRatios::new(&other, &reversed)?,
        );
        let risks = other.probabilities(&plain)?.slice(s![.., ..;-1]).to_owned();
        assert!(largest_gap(&one.probabilities(&plain)?, &risks) < 1e-6);
    }
    Ok(())
}

#[test]
fn copies_of_a_label_are_no_further_evidence() -> Result<()> {
    let mut listed = 0;
    for seed in 0..20 {
        let noise = Design {
            weight: 0.0,
            rows: 300,
            ..STRONG
        }
        .draw(seed)?;
        let y = noise.targets()?.select(Axis(1), &[0; 6]);
        let data = MultiLabelData::new(noise.records().clone(), &y)?;
        listed += presets::short_list().fit(&data)?.selected_features().len();
    }
    assert!(listed <= 2, "{listed}");
    Ok(())
}

#[test]
fn risks_are_calibrated_on_new_rows() -> Result<()> {
    for design in [
        STRONG,
        Design {
            weight: 0.35,
            correlation: 0.8,
            ..STRONG
        },
    ] {
        let (test, mut slopes) = (
            Design {
                rows: 4000,
                ..design
            }
            .draw(99)?,
            Vec::new(),
        );
        for seed in 0..10 {
            let model = presets::short_list().fit(&design.draw(seed)?)?;
            let report = RiskReport::new(&validation::evaluate(&model, &test)?)?;
            slopes.extend(report.labels.iter().filter_map(|it| it.calibration_slope));
        }
        slopes.sort_by(f64::total_cmp);
        assert!(
            (0.85..1.15).contains(&slopes[slopes.len() / 2]),
            "{slopes:.2?}"
        );
    }
    Ok(())
}

#[test]
fn a_true_feature_that_loses_its_place_is_named_as_a_stand_in() -> Result<()> {
    let (mut displaced, mut named) = (0, 0);
    for seed in 0..20 {
        let data = Design {
            correlation: 0.9,
            weight: 0.45,
            ..STRONG
        }
        .draw(seed)?;
        let model = presets::short_list().fit(&data)?;
        let (selected, list) = (model.selected_features(), stand_ins(&model, &data)?);
        assert!(
            list.iter()
                .map(|it| it.feature.index)
                .eq(selected.iter().copied())
        );
        for feature in (0..40).step_by(5).filter(|it| !selected.contains(it)) {
            if selected.iter().any(|it| it.abs_diff(feature) == 1) {
                displaced += 1;
                named += usize::from(
                    list.iter()
                        .flat_map(|it| &it.others)
                        .any(|it| it.0.index == feature),
                );
            }
        }
    }
    assert!(
        displaced >= 20 && 5 * named >= 4 * displaced,
        "{named} of {displaced}"
    );

    // Many rows tell the same neighbours apart.
    let data = Design {
        correlation: 0.9,
        rows: 4000,
        ..STRONG
    }
    .draw(0)?;
    let list = stand_ins(&presets::short_list().fit(&data)?, &data)?;
    assert!(list.len() == 8 && list.iter().all(|it| it.others.is_empty()));
    Ok(())
}

#[test]
fn threads_change_nothing() -> Result<()> {
    let data = ChainData::new(400, 60, 20).density(0.2).generate()?;
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || scores(&data, &data).unwrap()));
    assert_eq!(one, three);
    Ok(())
}

#[test]
fn of_two_copies_of_a_feature_one_is_enough() -> Result<()> {
    let data = CcnetData::new(300).generate()?;
    let x = data.records().to_dense();
    let twice = MultiLabelData::new(concatenate![Axis(1), x, x], data.targets()?)?;
    assert_eq!(
        presets::short_list().fit(&twice)?.selected_features(),
        [0, 1, 2]
    );
    Ok(())
}

#[test]
fn a_feature_of_one_patient_with_every_rare_disease_is_not_listed() -> Result<()> {
    let data = CcnetData::new(1000).generate()?;
    let mut x = data.records().to_dense();
    let y = Array2::from_shape_fn((1000, 4), |(row, label)| row % [50, 61, 73, 89][label] == 0);
    x.column_mut(7).fill(0.0);
    x[[0, 7]] = 1.0;
    assert!(
        presets::short_list()
            .fit(&MultiLabelData::new(x, &y)?)?
            .selected_features()
            .is_empty()
    );
    Ok(())
}

#[test]
fn tiny_constant_and_separable_data_give_finite_models() -> Result<()> {
    let y = array![[0, 1, 0], [0, 1, 1], [1, 1, 0], [1, 1, 1]];
    let data = MultiLabelData::new(array![[-2.0, 1.0], [-1.0, 1.0], [1.0, 1.0], [2.0, 1.0]], &y)?;
    let keeping = presets::short_list().control(FeatureControl::new().keep([0, 1]));
    for data in [data.select_rows(&[0])?, data.clone()] {
        for method in [&presets::short_list(), &keeping] {
            let model = method.fit(&data)?;
            assert!(
                model
                    .decision_function(&data)?
                    .iter()
                    .all(|it| it.is_finite())
            );
            assert!(
                model
                    .warnings()
                    .iter()
                    .all(|it| matches!(it, Warning::ConstantLabel { .. }))
            );
        }
    }
    assert_eq!(
        keeping.fit(&data)?.try_predict(&data)?.column(0),
        array![false, false, true, true]
    );
    Ok(())
}

#[test]
fn bad_cells_limits_and_cancelling_are_errors() -> Result<()> {
    let data = CcnetData::new(100).generate()?;
    let limited = data.as_training_set()?.with_limit(FitLimit::Work, 1000);
    assert!(matches!(
        presets::short_list().fit(&limited),
        Err(Error::LimitExceeded { .. })
    ));
    let cancelled = data
        .as_training_set()?
        .with_observer(|_| ControlFlow::Break(()));
    assert!(matches!(
        presets::short_list().fit(&cancelled),
        Err(Error::Cancelled)
    ));
    let mut x = data.records().to_dense();
    x[[5, 9]] = f64::NAN;
    let missing = presets::short_list().fit(&MultiLabelData::new(x, data.targets()?)?);
    assert!(matches!(
        missing,
        Err(Error::NonFiniteFeature { row: 5, .. })
    ));
    Ok(())
}
