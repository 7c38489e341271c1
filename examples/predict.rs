//! Predicts the rows of a file with a saved model.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{Outcome, Reading, Running};
use linfa_multilabel::io::write_predictions;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{MultiLabelData, MultiLabelModel, Schema, load};
use serde_json::{Value, json};

/// Writes CSV: the label names, then a 0/1 row for each row of the file, after its id if it has one.
#[derive(Parser)]
#[command(name = "predict")]
struct Options {
    /// A model from `train --save`
    model: PathBuf,
    /// An ARFF, LIBSVM, CSV, JSON Lines or fastText file. Columns are matched by name, and labels may be absent
    file: PathBuf,
    /// Write probabilities in place of 0 and 1
    #[arg(long)]
    probabilities: bool,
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
    let (schema, json) = (model.schema(), options.running.json);
    match options.probabilities {
        true => output(
            &data,
            schema,
            &model.probabilities(&data)?,
            json.then_some("probabilities"),
        ),
        false => {
            let predicted = model.try_predict(&data)?.mapv(u8::from);
            output(&data, schema, &predicted, json.then_some("predictions"))
        }
    }
}

/// As JSON if there is a key for the values, and else as CSV.
fn output<T: Copy + Into<f64> + Into<Value>>(
    data: &MultiLabelData,
    schema: &Schema,
    values: &Array2<T>,
    json_key: Option<&str>,
) -> Outcome<String> {
    let Some(key) = json_key else {
        let mut text = Vec::new();
        write_predictions(&mut text, data, schema, values)?;
        return Ok(String::from_utf8(text)?);
    };
    let name = |label: usize| schema.label(label).name.unwrap_or(label.to_string());
    let mut object = json!({ "label_names": Vec::from_iter((0..schema.nlabels()).map(name)) });
    object[key] = values.outer_iter().map(|row| row.to_vec()).collect();
    if let Some(ids) = data.ids() {
        object["ids"] = ids.into();
    }
    Ok(object.to_string())
}
