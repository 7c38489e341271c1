//! Predicts the rows of a file with a saved model.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{Outcome, Reading, Running};
use linfa_multilabel::io::{Format, write_to};
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{MultiLabelData, MultiLabelModel, load};
use serde_json::json;

/// Writes CSV: the label names, then a 0/1 row for each row of the file.
#[derive(Parser)]
#[command(name = "predict")]
struct Options {
    /// A model from `train --save`
    model: PathBuf,
    /// An ARFF, LIBSVM, CSV, JSON Lines or fastText file. Columns are matched by name, and labels may be absent
    file: PathBuf,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    reading: Reading,
}

fn main() -> ExitCode {
    common::run(predict)
}

fn predict(options: Options) -> Outcome<String> {
    options.running.start_threads()?;
    let model = load(&options.model)?;
    let data = common::read(
        &options.reading.options().like(model.schema()),
        &options.file,
    )?;
    let predicted = model.try_predict(&data)?;

    let numbers = || {
        (0..model.nlabels())
            .map(|label| label.to_string())
            .collect()
    };
    let names: Vec<String> = model.schema().label_names().map_or_else(numbers, Vec::from);
    if options.running.json {
        let rows: Vec<Vec<u8>> = predicted
            .outer_iter()
            .map(|row| row.iter().map(|&on| on.into()).collect())
            .collect();
        return Ok(json!({ "label_names": names, "predictions": rows }).to_string());
    }
    let no_features = Array2::<f64>::zeros((data.nrows(), 0));
    let table = MultiLabelData::new(no_features, &predicted)?.with_label_names(names)?;
    let mut text = Vec::new();
    write_to(&mut text, &table, Format::Csv)?;
    Ok(String::from_utf8(text)?)
}
