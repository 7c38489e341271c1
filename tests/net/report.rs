use linfa_multilabel::analysis::FeatureReport;
use linfa_multilabel::ndarray::array;
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::transform::Scale;
use linfa_multilabel::*;

/// Gives the inputs the weights 0, 1, −2, 3 and so on.
struct Counting;

impl BinaryLearner for Counting {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        let weight = |input: i32| f64::from(if input % 2 == 0 { -input } else { input });
        Ok(LinearModel::new(
            (0..task.inputs().ncols() as i32).map(weight),
            0.5,
        ))
    }
}

fn weather() -> Result<MultiLabelData> {
    MultiLabelData::new(
        array![[1.0, 2.0, 3.0], [3.0, 1.0, 2.0]],
        &array![[1, 0], [0, 1]],
    )?
    .with_feature_names(["day", "cloud", "wind"])?
    .with_label_names(["rain", "sun"])
}

#[test]
fn the_report_keeps_effects_on_later_labels_apart() -> Result<()> {
    let chain = ClassifierChain::params(Counting).order(FixedOrder::new([1, 0]));
    let expected = "\
Selected features (2): cloud, wind

rain
  wind         -2.000
  cloud        +1.000
  (intercept)  +0.500
sun
  wind         -2.000
  cloud        +1.000
  (intercept)  +0.500

Effects on later labels
  sun -> rain  +3.000";
    assert_eq!(
        FeatureReport::new(&chain.boxed().fit(&weather()?)?)?.to_string(),
        expected
    );
    Ok(())
}

#[test]
fn an_ensemble_reports_mean_weights() -> Result<()> {
    let model = EnsembleChain::params(Counting).chains(8).fit(&weather()?)?;
    let rain_first = model
        .chains()
        .iter()
        .filter(|chain| chain.order()[0] == 0)
        .count();
    let rain = &FeatureReport::new(&model)?.labels[0];
    assert_eq!(rain.features[0].1, -2.0);
    assert_eq!(rain.effects[0].1, 3.0 * rain_first as f64 / 8.0);
    Ok(())
}

#[test]
fn names_and_indices_survive_nested_pipelines() -> Result<()> {
    let named = ChainData::new(300, 20, 3).generate()?;
    let unnamed = MultiLabelData::new(named.records().to_dense(), named.targets()?)?;
    let select = SelectByModel::new(FeatureBudget::new(presets::ccnet(), 4));
    let inner = Pipeline::params(presets::br()).step(select);
    let outer = Pipeline::params(inner).step(Scale::standard());
    for data in [named, unnamed] {
        let report = FeatureReport::new(&outer.fit(&data)?)?;
        assert!(report.selected.len() == 4 && report.selected[3].index > 3);
        for label in &report.labels {
            let mut features: Vec<_> = label.features.iter().map(|(at, _)| at.clone()).collect();
            features.sort_by_key(|feature| feature.index);
            assert_eq!(features, report.selected);
        }
    }
    Ok(())
}

#[test]
fn a_model_without_weights_is_refused() -> Result<()> {
    let model = baselines::MlKnn::params().fit(&ChainData::new(30, 3, 2).generate()?)?;
    assert!(matches!(
        FeatureReport::new(&model),
        Err(Error::Unsupported { .. })
    ));
    Ok(())
}
