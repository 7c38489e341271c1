//! Describes a data file.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{Outcome, Reading, Running, Subsetting};
use linfa_multilabel::Named;
use serde_json::json;

/// Describes a multi-label data set.
#[derive(Parser)]
#[command(name = "inspect")]
struct Options {
    /// A CSV, JSON, workbook, Parquet, Arrow, ARFF, LIBSVM or fastText file
    file: PathBuf,
    #[command(flatten)]
    subsetting: Subsetting,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    reading: Reading,
}

fn main() -> ExitCode {
    common::run(inspect)
}

fn inspect(options: Options) -> Outcome<String> {
    let data = options
        .subsetting
        .apply(common::read(&options.reading.options(), &options.file)?)?;
    let summary = data.summary();
    if !options.running.json {
        return Ok(summary.to_string());
    }
    let names = |labels: &[Named]| -> Vec<&String> {
        labels
            .iter()
            .map(|label| &summary.label_names[label.index])
            .collect()
    };
    let report = json!({
        "rows": summary.rows,
        "features": summary.features,
        "labels": summary.labels,
        "label_names": summary.label_names,
        "positives": summary.positives,
        "prevalence": summary.prevalence,
        "feature_sum": summary.feature_sum,
        "missing_values": summary.missing_values,
        "unknown_labels": summary.unknown_labels,
        "unlabelled_rows": summary.unlabelled_rows,
        "cardinality": summary.cardinality,
        "density": summary.density,
        "distinct_label_sets": summary.distinct_label_sets,
        "rare_labels": names(&summary.rare_labels),
        "constant_labels": names(&summary.constant_labels),
        "weights": data.weights(),
    });
    Ok(report.to_string())
}
