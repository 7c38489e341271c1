//! Compares binary relevance with a chain under each inference rule, all with the same learner.
//!
//! `cargo run --release --example inference_rules -- [FILE]` uses the file's ten commonest labels
//! and five modulo folds. Without a file it uses synthetic data.

#[macro_use]
#[path = "common/output.rs"]
mod output;

use std::process::ExitCode;

use linfa_multilabel::metrics::{Evaluation, Metric};
use linfa_multilabel::validation::Folds;
use linfa_multilabel::*;

const FOLDS: usize = 5;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            note!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let data = match std::env::args_os().nth(1) {
        Some(path) => io::read(path)?.top_labels(10)?,
        None => synthetic::ChainData::new(400, 10, 6).generate()?,
    };
    let metrics = [
        Metric::subset_accuracy(),
        Metric::example_f1(),
        Metric::hamming_loss(),
    ];
    let mut means: Vec<(&str, [f64; 3])> = Vec::new();
    for split in Folds::modulo(FOLDS).split(data.targets()?)? {
        let (train, test) = (
            data.select_rows(&split.train)?,
            data.select_rows(&split.test)?,
        );
        for (at, (name, model)) in fit_models(&train)?.into_iter().enumerate() {
            if at == means.len() {
                means.push((name, [0.0; 3]));
            }
            let evaluation = Evaluation::new(test.targets()?, model.try_predict(&test)?)?;
            for (mean, metric) in means[at].1.iter_mut().zip(&metrics) {
                *mean += evaluation.score(metric)? / FOLDS as f64;
            }
        }
    }
    say!("{:24} subset accuracy  Example-F1  Hamming loss", "")?;
    for (name, [subset, f1, hamming]) in means {
        say!("{name:24} {subset:15.3} {f1:11.3} {hamming:13.4}")?;
    }
    Ok(())
}

fn fit_models(train: &MultiLabelData) -> Result<Vec<(&'static str, AnyModel)>> {
    let threshold = DecisionRule::new()
        .tune_threshold(Metric::example_f1())
        .at_least_one(true);
    let thresholded = Pipeline::params(presets::br_tuned()).rule(threshold);
    let mut models = vec![
        ("BR", presets::br_tuned().boxed().fit(train)?),
        ("BR, threshold for F1", thresholded.boxed().fit(train)?),
    ];
    // One fit serves every rule.
    let learner = Logistic::new().cross_validated(TuningRule::LeastLoss);
    let chain = ClassifierChain::params(learner).fit(train)?;
    for (name, inference) in [
        ("chain, greedy", Inference::greedy()),
        ("chain, exact", Inference::exact()),
        ("chain, marginal", Inference::marginal()),
        ("chain, F-measure", Inference::f_measure()),
    ] {
        models.push((
            name,
            AnyModel::new(chain.clone().with_inference(inference)?),
        ));
    }
    Ok(models)
}
