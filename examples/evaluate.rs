//! Cross-validates methods on a file, or on built-in synthetic data.

mod common;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use common::{Limiting, Outcome, Preparing, Reading, Running, Subsetting};
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::validation::{Contender, Folds, compare};
use linfa_multilabel::{AnyEstimator, presets};
use serde_json::{Value, json};

/// Cross-validates multi-label methods on the same folds.
#[derive(Parser)]
#[command(name = "evaluate")]
struct Options {
    /// An ARFF, LIBSVM, CSV, JSON Lines or fastText file [default: built-in synthetic data]
    file: Option<PathBuf>,
    /// The methods to compare
    #[arg(
        long,
        value_name = "A,B",
        value_delimiter = ',',
        default_value = "br,cc,gcc,ecc,cc-greedy,cc-dp,ccnet"
    )]
    #[arg(value_parser = presets::names().collect::<Vec<_>>())]
    method: Vec<String>,
    /// The number of folds
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// How rows are dealt to folds
    #[arg(long, default_value = "stratified")]
    split: Split,
    #[command(flatten)]
    preparing: Preparing,
    #[command(flatten)]
    subsetting: Subsetting,
    #[command(flatten)]
    limiting: Limiting,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, ValueEnum)]
enum Split {
    /// Each fold gets its share of every label
    Stratified,
    /// Row i, from 0, is tested in fold i mod K
    Modulo,
}

fn main() -> ExitCode {
    common::run(evaluate)
}

fn evaluate(options: Options) -> Outcome<String> {
    options.running.start_threads()?;
    let seed = options.running.seed;
    let data = options.subsetting.apply(match &options.file {
        Some(file) => common::read(&options.reading.options(), file)?,
        None => ChainData::new(600, 30, 6).seed(seed).generate()?,
    })?;
    let named = |name: &String| Ok((name.clone(), options.preparing.method(name, seed)?));
    let methods: Vec<(String, AnyEstimator)> =
        options.method.iter().map(named).collect::<Outcome<_>>()?;
    let folds = match options.split {
        Split::Stratified => Folds::stratified(options.folds).seed(seed),
        Split::Modulo => Folds::modulo(options.folds),
    };
    let metrics = [
        Metric::example_f1(),
        Metric::macro_f1(),
        Metric::micro_f1(),
        Metric::subset_accuracy(),
        Metric::hamming_loss(),
    ];

    let comparison = compare(
        &methods,
        &options.limiting.apply(common::with_progress(&data)?),
        &folds,
        &metrics,
    )?;
    let warnings = comparison
        .contenders()
        .iter()
        .flat_map(|method| method.result.warnings());
    common::warn(
        warnings
            .map(|(fold, warning)| format!("fold {fold}: {warning}"))
            .collect::<BTreeSet<_>>(),
    );

    let (rows, features, labels) = (data.nrows(), data.nfeatures(), data.nlabels());
    if options.running.json {
        let methods: Vec<Value> = comparison.contenders().iter().map(to_json).collect();
        let report = json!({ "rows": rows, "features": features, "labels": labels, "folds": options.folds, "methods": methods });
        return Ok(report.to_string());
    }
    let source = options
        .file
        .map_or("Synthetic data".into(), |file| file.display().to_string());
    Ok(format!(
        "{source}: {rows} rows, {features} features, {labels} labels\n\
         Mean ± standard deviation over {} folds; in F1, 0/0 counts as 0\n\n{comparison}",
        options.folds
    ))
}

fn to_json(method: &Contender) -> Value {
    let mut object = json!({ "name": method.name });
    for scores in method
        .result
        .scores()
        .iter()
        .chain([method.result.selected_features()])
    {
        object[scores.name()] = scores.mean().into();
        object[format!("{}_std", scores.name())] = scores.std_dev().into();
    }
    object
}
