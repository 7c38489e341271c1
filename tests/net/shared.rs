//! Checks on the benchmark data, in the folder that `MULTILABEL_SHARED` names.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::common::shared;

fn top_ten(file: &str) -> Result<MultiLabelData> {
    let ignored = (file == "genbase.arff").then_some("protein");
    let options = io::ReadOptions::new().ignore(ignored);
    options.read(shared("data").join(file))?.top_labels(10)
}

/// The mean subset accuracy and number of features.
fn five_folds(estimator: &impl Estimator, data: &MultiLabelData) -> Result<(f64, f64)> {
    let result = cross_validate(
        estimator,
        data,
        &Folds::modulo(5),
        &[Metric::subset_accuracy()],
    )?;
    assert_eq!(result.warnings(), []);
    Ok((result.scores()[0].mean(), result.selected_features().mean()))
}

#[test]
#[ignore = "needs the benchmark data"]
fn ccnet_agrees_with_glmnet() -> Result<()> {
    let text = std::fs::read_to_string(shared("reference/peers.json")).unwrap();
    let mut entries: Vec<serde_json::Value> = serde_json::from_str(&text).unwrap();
    entries.retain(|entry| entry["five_folds"]["ccnet"].is_object());
    assert!(!entries.is_empty());
    for entry in entries {
        let file = entry["file"].as_str().unwrap();
        let expected = |key: &str| entry["five_folds"]["ccnet"][key].as_f64().unwrap();
        let (accuracy, features) = five_folds(&presets::ccnet(), &top_ten(file)?)?;
        assert!(
            (accuracy - expected("subset_accuracy")).abs() <= 0.015,
            "{file}: {accuracy}"
        );
        let allowed = (0.1 * expected("selected_features")).max(2.0);
        assert!(
            (features - expected("selected_features")).abs() <= allowed,
            "{file}: {features}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn ending_the_search_early_finds_the_least_bic() -> Result<()> {
    for name in [
        "music", "yeast", "scene", "birds", "flags", "medical", "cal500", "genbase",
    ] {
        crate::elastic::assert_least_bic(&top_ten(&format!("{name}.arff"))?)?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn fifteen_features_cost_music_little_accuracy() -> Result<()> {
    let data = top_ten("music.arff")?;
    let (free, _) = five_folds(&presets::ccnet(), &data)?;
    let (held, features) = five_folds(&FeatureBudget::new(presets::ccnet(), 15), &data)?;
    assert!(features <= 15.0 && held > free - 0.03, "{held} for {free}");
    Ok(())
}
