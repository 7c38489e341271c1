use std::ops::ControlFlow;

use linfa_multilabel::ndarray::{Array2, Axis, array, concatenate};
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

use crate::common::{hide, largest_gap, on_threads};
use crate::support::slopes;

fn scores(data: &MultiLabelData, queries: &MultiLabelData) -> Result<Array2<f64>> {
    presets::short_list()
        .fit(data)?
        .decision_function(queries.records())
}

#[test]
fn each_link_is_the_ridge_fit_on_the_list_with_kept_features_free() -> Result<()> {
    for density in [1.0, 0.1] {
        let data = ChainData::new(500, 40, 5).density(density).generate()?;
        let model = presets::short_list()
            .control(FeatureControl::new().keep(["x40"]))
            .fit(&data)?;
        let selected = model.selected_features();
        assert!(selected.len() > 2 && selected.contains(&39) && model.warnings().is_empty());
        for link in model.links() {
            let (deviations, slopes) = slopes(&data, link);
            for (input, &weight) in link.model().as_linear().unwrap().weights().indexed_iter() {
                let ridge = if input == 39 { 0.0 } else { 4.0 / 500.0 };
                let excess = slopes[input] / deviations[input] + ridge * deviations[input] * weight;
                match input < 40 && !selected.contains(&input) {
                    true => assert_eq!(weight, 0.0),
                    false => assert!(excess.abs() < 1e-7, "{input}: {excess}"),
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
    let alike = MultiLabelData::new(x, &copied.partial_targets())?;
    assert!(largest_gap(&scores(&weighted, &data)?, &scores(&alike, &data)?) < 1e-6);
    let shares = data.clone().with_weights([0.005; 200])?;
    let twice = data.select_rows(&Vec::from_iter((0..400).map(|row| row / 2)))?;
    for same in [shares, twice] {
        assert!(largest_gap(&scores(&same, &data)?, &scores(&data, &data)?) < 1e-6);
    }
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
