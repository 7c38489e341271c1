//! Fits one method on all rows of a file, and can save the model.

mod common;

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use common::{Limiting, Outcome, Preparing, Reading, Running, Subsetting};
use linfa_multilabel::{ClassifierChain, MultiLabelModel, Pipeline, presets, save};
use serde_json::json;

/// Fits one multi-label method on all rows of a file.
#[derive(Parser)]
#[command(name = "train")]
struct Options {
    /// An ARFF, LIBSVM, CSV, JSON Lines or fastText file
    file: PathBuf,
    /// The method to fit
    #[arg(long, default_value = "cc", value_parser = presets::names().collect::<Vec<_>>())]
    method: String,
    /// Write the model to this file
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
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

fn main() -> ExitCode {
    common::run(train)
}

fn train(options: Options) -> Outcome<String> {
    options.running.start_threads()?;
    if let Some(target) = options
        .save
        .as_ref()
        .and_then(|path| path.canonicalize().ok())
        && options.file.canonicalize().is_ok_and(|file| file == target)
    {
        return Err("--save names the data file, which the model would replace".into());
    }
    let method = options
        .preparing
        .method(&options.method, options.running.seed)?;
    let data = options
        .subsetting
        .apply(common::read(&options.reading.options(), &options.file)?)?;

    let start = Instant::now();
    let model = method.fit(&options.limiting.apply(common::with_progress(&data)?))?;
    let seconds = start.elapsed().as_secs_f64();
    common::warn(model.warnings());
    if let Some(path) = &options.save {
        save(&model, path)?;
    }

    let (name, selected) = (&options.method, model.selected_features().len());
    let (rows, features, labels) = (data.nrows(), data.nfeatures(), data.nlabels());
    let mut report = json!({
        "method": name, "rows": rows, "features": features, "labels": labels,
        "fit_seconds": seconds, "selected_features": selected,
    });
    let mut text = format!(
        "Fitted {name} to {rows} rows and {labels} labels in {seconds:.3} s\nfeatures used  {selected} of {features}\n"
    );
    let inner = model.downcast_ref().map_or(&model, Pipeline::model);
    if let Some(chain) = inner.downcast_ref::<ClassifierChain>() {
        report["order"] = chain.order().into();
        report["margin_cost"] = chain.margin_cost().into();
        let names: Vec<String> = chain
            .order()
            .iter()
            .map(|&label| model.schema().label(label).to_string())
            .collect();
        writeln!(text, "order          {}", names.join(", "))?;
        if let Some(cost) = chain.margin_cost() {
            writeln!(text, "margin cost    {cost:.3}")?;
        }
    }
    if let Some(path) = &options.save {
        writeln!(text, "saved to       {}", path.display())?;
    }
    Ok(if options.running.json {
        report.to_string()
    } else {
        text
    })
}
