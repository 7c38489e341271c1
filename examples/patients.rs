//! From a table of patients to a short, named list of the measurements that predict their diseases.
//!
//! The patients are made up, and the "medicine" with them. Run with
//! `cargo run --release --example patients`.

#[macro_use]
#[path = "common/output.rs"]
mod output;

use linfa_multilabel::analysis::{OddsRatios, RiskReport, Stability};
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::transform::Impute;
use linfa_multilabel::validation::{Folds, cross_validate, out_of_fold};
use linfa_multilabel::{FeatureControl, MultiLabelData, Pipeline, Result, presets};
use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const PATIENTS: usize = 1500;
const DISEASES: [&str; 4] = [
    "diabetes",
    "hypertension",
    "liver disease",
    "kidney disease",
];

/// The measurements that matter: name, mean, standard deviation, and the effect of one standard
/// deviation on each disease's log-odds.
const MEASUREMENTS: [(&str, f64, f64, [f64; 4]); 6] = [
    ("age", 55.0, 14.0, [0.5, 0.9, 0.0, 0.6]),
    ("BMI", 27.0, 4.5, [0.9, 0.6, 0.7, 0.0]),
    ("glucose", 5.6, 1.1, [1.8, 0.0, 0.0, 0.0]),
    ("systolic pressure", 128.0, 16.0, [0.0, 1.7, 0.0, 0.0]),
    ("ALT", 30.0, 8.0, [0.0, 0.0, 1.6, 0.0]),
    ("creatinine", 80.0, 15.0, [0.0, 0.0, 0.0, 1.5]),
];
const IRRELEVANT_ASSAYS: usize = 54;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = patients()?;
    let short = presets::short_list().control(FeatureControl::new().keep(["age"]));
    let imputing = |method| Pipeline::params(method).step(Impute::median());

    say!("What does a cheaper list lose? A blood test costs 5, and the rest 1.")?;
    say!("budget  features  macro AUC")?;
    let (folds, metrics) = (Folds::stratified(5), [Metric::macro_auc()]);
    let blood_tests = ["glucose", "ALT", "creatinine"].map(|name| (name, 5.0));
    for budget in [3.0, 8.0, 13.0, 18.0] {
        let method = imputing(short.clone().budget(budget, blood_tests));
        let scores = cross_validate(&method, &data, &folds, &metrics)?;
        let (features, auc) = (scores.selected_features().mean(), scores.scores()[0].mean());
        say!("{budget:6}  {features:8.1}  {auc:9.3}")?;
    }

    let method = imputing(short);
    say!("\nWithout a budget, out of fold:")?;
    say!(
        "{}",
        RiskReport::new(&out_of_fold(&method, &data, &folds)?)?
    )?;
    say!("\n{}", OddsRatios::new(&method.fit(&data)?, &data)?)?;

    say!("\nWould other patients give the same list?")?;
    let selections = Stability::across_resamples(30).run(&method, &data)?;
    let relevant: Vec<usize> = (0..MEASUREMENTS.len()).collect();
    say!("{selections}")?;
    say!(
        "PSR {:.2}, FDR {:.2}",
        selections.psr(&relevant),
        selections.fdr(&relevant)
    )?;
    Ok(())
}

/// Diabetes raises the odds of every later disease, and 3% of the cells are missing.
fn patients() -> Result<MultiLabelData> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let shape = (PATIENTS, MEASUREMENTS.len() + IRRELEVANT_ASSAYS);
    let mut x = Array2::from_shape_simple_fn(shape, || random.sample::<f64, _>(StandardNormal));
    let mut y = Array2::from_elem((PATIENTS, DISEASES.len()), false);
    for (mut values, mut diseases) in x.rows_mut().into_iter().zip(y.rows_mut()) {
        for disease in 0..DISEASES.len() {
            let effects = MEASUREMENTS
                .iter()
                .zip(&values)
                .map(|(m, value)| m.3[disease] * value);
            let log_odds = -2.0 + effects.sum::<f64>() + f64::from(diseases[0]);
            diseases[disease] = random.gen_bool(1.0 / (1.0 + (-log_odds).exp()));
        }
        for (value, (_, mean, deviation, _)) in values.iter_mut().zip(MEASUREMENTS) {
            *value = mean + deviation * *value;
        }
    }
    x.mapv_inplace(|value| {
        if random.gen_bool(0.03) {
            f64::NAN
        } else {
            value
        }
    });
    let measured = MEASUREMENTS
        .iter()
        .map(|measurement| measurement.0.to_owned());
    let assays = (1..=IRRELEVANT_ASSAYS).map(|number| format!("assay {number}"));
    MultiLabelData::new(x, &y)?
        .with_feature_names(measured.chain(assays))?
        .with_label_names(DISEASES)
}
