//! Checks on the public data in `$MULTILABEL_SHARED/data`. `--nocapture` prints the figures.

use std::collections::BTreeSet;

use linfa_multilabel::analysis::{OddsRatios, RiskReport};
use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::transform::Impute;
use linfa_multilabel::validation::{Folds, cross_validate, evaluate, out_of_fold};
use linfa_multilabel::*;

use crate::common::{hide, shared};
use crate::simulation::{Design, STRONG, tally};
use crate::support::{assert_same_findings, near_copies};

fn read(options: ReadOptions, file: &str) -> Result<MultiLabelData> {
    options.read(shared(&format!("data/{file}")))
}

fn infarction() -> Result<MultiLabelData> {
    read(
        ReadOptions::new().id("patient").label_count(-12),
        "infarction.csv",
    )
}

fn imputing(method: impl Estimator) -> PipelineParams {
    Pipeline::params(method).step(Impute::median())
}

#[test]
#[ignore = "needs the benchmark data"]
fn hidden_labels_cost_little_subset_accuracy() -> Result<()> {
    for name in ["music.arff", "yeast.arff"] {
        let data = read(ReadOptions::new(), name)?;
        let accuracy = |share| -> Result<f64> {
            let (partial, mut sum) = (hide(&data, share, 0)?, 0.0);
            for split in Folds::modulo(5).split_data(&data)? {
                let model = presets::auto_subset().fit(&partial.select_rows(&split.train)?)?;
                let test = data.select_rows(&split.test)?;
                sum += metrics::subset_accuracy(test.targets()?, &model.try_predict(&test)?)?;
            }
            Ok(sum / 5.0)
        };
        let [whole, most, few] = [accuracy(0.0)?, accuracy(0.3)?, accuracy(0.6)?];
        println!("{name}: {whole:.3}, with 30% hidden {most:.3}, with 60% {few:.3}");
        assert!(whole - most <= 0.025 && whole - few <= 0.045, "{name}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn tox21_trains_as_it_is() -> Result<()> {
    let data = read(ReadOptions::new(), "tox21.arff")?;
    let split = Folds::modulo(5).split_data(&data)?.remove(0);
    let model = presets::br_tuned().fit(&data.select_rows(&split.train)?)?;
    let auc = evaluate(&model, &data.select_rows(&split.test)?)?.score(&Metric::macro_auc())?;
    println!("tox21: macro AUC {auc:.3}");
    assert!(auc >= 0.775);
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn infarction_gets_a_short_and_useful_list() -> Result<()> {
    let (method, metrics) = (imputing(presets::short_list()), [Metric::macro_auc()]);
    let result = cross_validate(&method, &infarction()?, &Folds::modulo(5), &metrics)?;
    println!("{result}");
    assert!(result.scores()[0].mean() >= 0.69 && result.selected_features().mean() <= 24.0);
    for folds in [Folds::modulo(5), Folds::stratified(5)] {
        let held_out = out_of_fold(&method, &infarction()?, &folds)?;
        let risks = RiskReport::new(&held_out)?.labels;
        let mut slopes = Vec::from_iter(risks.iter().map(|it| it.calibration_slope.unwrap()));
        slopes.sort_by(f64::total_cmp);
        let (median, auc) = (slopes[5].midpoint(slopes[6]), held_out.score(&metrics[0])?);
        println!("pooled macro AUC {auc:.3}, median slope {median:.2}, of {slopes:.2?}");
        assert!((0.85..=1.15).contains(&median) && auc >= 0.69);
    }
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn the_order_of_infarctions_columns_changes_no_finding() -> Result<()> {
    let text = std::fs::read_to_string(shared("data/infarction.csv")).unwrap();
    let findings = |reverse_labels: bool, reverse_features: bool| {
        let line = |line: &str| {
            let mut cells = Vec::from_iter(line.split(','));
            let start = cells.len() - 12;
            reverse_labels.then(|| cells[start..].reverse());
            reverse_features.then(|| cells[1..start].reverse());
            cells.join(",") + "\n"
        };
        let options = ReadOptions::new().id("patient").label_count(-12);
        let data = options.read_from(String::from_iter(text.lines().map(line)).as_bytes())?;
        OddsRatios::new(&imputing(presets::short_list()).fit(&data)?, &data)
    };
    let plain = findings(false, false)?;
    assert_same_findings(&plain, &findings(true, false)?);
    assert_same_findings(&plain, &findings(true, true)?);
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn intervals_and_q_values_hold_on_infarctions_own_features() -> Result<()> {
    let data = infarction()?;
    let x = imputing(presets::br_tree())
        .fit(&data)?
        .transform(&data)?
        .to_dense();
    let deviations = x.std_axis(ndarray::Axis(0), 0.0);
    let design = Design {
        labels: 6,
        prevalence: 0.08,
        ..STRONG
    };
    let mut weights = ndarray::Array2::zeros((x.ncols(), design.labels));
    for (at, feature) in (0..x.ncols()).step_by(9).enumerate() {
        // No flag multiplies the odds by much over seven.
        let weight = (0.3 / deviations[feature]).min(2.0);
        weights[[feature, at % 6]] = weight;
        weights[[feature, (at + 1) % 6]] = if at % 2 == 0 { weight } else { -weight };
    }
    let tally = tally(&presets::short_list(), 60, &weights, |seed| {
        design.label(x.clone(), &weights, seed)
    })?;
    println!("infarction's features: {tally}");
    tally.assert_valid("infarction's features");
    Ok(())
}

#[test]
#[ignore = "needs the benchmark data"]
fn four_near_copies_of_each_patient_give_about_the_same_list() -> Result<()> {
    let data = infarction()?;
    let filled = imputing(presets::br_tree())
        .fit(&data)?
        .transform(&data)?
        .into_owned();
    let data = MultiLabelData::new(filled, data.targets()?)?;
    let (copies, keys) = near_copies(&data, 0.05)?;
    let grouped = copies.with_groups(keys)?;
    for name in ["short-list", "ccnet"] {
        let list = |data| {
            presets::by_name(name, 0)?
                .fit(data)
                .map(|it| BTreeSet::from_iter(it.selected_features()))
        };
        let (alone, grouped) = (list(&data)?, list(&grouped)?);
        let common = alone.intersection(&grouped).count();
        println!(
            "{name}: {} features, {} from the copies, {common} in common",
            alone.len(),
            grouped.len()
        );
        assert!(
            common as f64 >= 0.85 * alone.len().max(grouped.len()) as f64,
            "{name}"
        );
    }
    Ok(())
}
