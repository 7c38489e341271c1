use linfa_multilabel::ndarray::{Array2, Axis, array};
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

#[test]
fn a_budget_is_kept_and_its_model_is_the_fit_on_its_features() -> Result<()> {
    for (seed, density) in [(0, 1.0), (1, 0.3)] {
        let data = ChainData::new(200, 40, 4)
            .density(density)
            .seed(seed)
            .generate()?;
        let ridge = ClassifierChain::params(ElasticNet::new().penalties(0.0, 0.01));
        for chain in [ridge, presets::cc().order(FixedOrder::new([3, 1, 0, 2]))] {
            for budget in [1, 7] {
                let model = FeatureBudget::new(chain.clone(), budget).fit(&data)?;
                let selected = model.selected_features();
                assert_eq!(selected.len(), budget);
                let x = data.records().to_dense().select(Axis(1), &selected);
                let narrow = chain.fit(&MultiLabelData::new(x.clone(), data.targets()?)?)?;
                let gaps = model.decision_function(&data)? - narrow.decision_function(&x)?;
                assert!(gaps.iter().all(|gap| gap.abs() < 0.02));
            }
        }
    }
    Ok(())
}

#[test]
fn a_budget_finds_the_true_features_on_any_scale() -> Result<()> {
    let data = CcnetData::new(300).generate()?;
    let mut x = data.records().to_dense();
    x.column_mut(1).mapv_inplace(|value| value * 1e6);
    let mut y = data.targets()?.clone();
    y.column_mut(2).fill(false);
    let model = FeatureBudget::new(presets::ccnet(), 3).fit(&MultiLabelData::new(x, &y)?)?;
    assert_eq!(model.selected_features(), [0, 1, 2]);
    assert!(matches!(
        model.warnings()[..],
        [Warning::ConstantLabel { .. }]
    ));
    Ok(())
}

#[test]
fn a_budget_that_does_not_bind_changes_nothing() -> Result<()> {
    let data = CcnetData::new(100).generate()?;
    let held = FeatureBudget::new(presets::ccnet(), 50).fit(&data)?;
    assert_eq!(
        held.coefficients(),
        presets::ccnet().fit(&data)?.coefficients()
    );
    let none = FeatureBudget::new(presets::ccnet(), 0).fit(&data);
    assert!(matches!(
        none,
        Err(Error::InvalidParameter {
            name: "max_features",
            ..
        })
    ));
    Ok(())
}

#[test]
fn the_step_keeps_what_ccnet_selects_and_stays_sparse() -> Result<()> {
    let data = ChainData::new(300, 60, 3).density(0.2).generate()?;
    let selected = presets::ccnet().fit(&data)?.selected_features();
    let model = Pipeline::params(presets::br())
        .step(SelectByModel::new(presets::ccnet()))
        .fit(&data)?;
    assert_eq!(model.selected_features(), selected);
    let narrow = model.transform(&data)?;
    assert!(narrow.is_sparse());
    assert_eq!(
        narrow.to_dense(),
        data.records().to_dense().select(Axis(1), &selected)
    );
    Ok(())
}

#[test]
fn a_pipeline_survives_an_empty_selection() -> Result<()> {
    let data = MultiLabelData::new(Array2::<f64>::ones((4, 2)), &array![[1], [1], [1], [0]])?;
    let model = Pipeline::params(presets::cc())
        .step(SelectByModel::new(presets::ccnet()))
        .fit(&data)?;
    assert!(model.selected_features().is_empty());
    assert!(model.try_predict(&data)?.iter().all(|&present| present));
    Ok(())
}
