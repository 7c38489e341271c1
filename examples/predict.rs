//! Predicts the rows of a file with a saved model.

mod common;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{Outcome, Reading, Running};
use linfa_multilabel::io::{write_predictions, write_tags};
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{MultiLabelData, MultiLabelModel, Schema, Tag, Tagger, load};
use serde_json::{Value, json};

/// Writes CSV: the label names, then a 0/1 row for each row of the file, after its id if it has one.
#[derive(Parser)]
#[command(name = "predict")]
struct Options {
    /// A model from `train --save`
    model: PathBuf,
    /// An ARFF, LIBSVM, CSV, JSON Lines or fastText file. Columns are matched by name, and labels may be absent
    file: PathBuf,
    /// Write probabilities in place of 0 and 1, or beside the names of --top
    #[arg(long)]
    probabilities: bool,
    /// Write each row's K best labels by name, best first
    #[arg(long, value_name = "K")]
    top: Option<NonZeroUsize>,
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
    if let Some(k) = options.top {
        let tags = Tagger::new(model).top_each(&data, k.get())?;
        return output_top(&data, tags, &options);
    }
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
    Ok(with_ids(object, data))
}

fn output_top(
    data: &MultiLabelData,
    mut tags: Vec<Vec<Tag>>,
    options: &Options,
) -> Outcome<String> {
    for tag in tags.iter_mut().flatten() {
        if options.probabilities && tag.probability.is_none() {
            return Err("the model gives no probabilities; leave out --probabilities".into());
        }
        tag.probability.take_if(|_| !options.probabilities);
    }
    if !options.running.json {
        let mut text = Vec::new();
        write_tags(&mut text, data, &tags)?;
        return Ok(String::from_utf8(text)?);
    }
    let table = |cell: fn(&Tag) -> Value| {
        Value::from_iter(
            tags.iter()
                .map(|row| Value::from_iter(row.iter().map(cell))),
        )
    };
    let mut object = json!({ "top": table(|tag| tag.name.as_str().into()) });
    if options.probabilities {
        object["top_probabilities"] = table(|tag| tag.probability.into());
    }
    Ok(with_ids(object, data))
}

fn with_ids(mut object: Value, data: &MultiLabelData) -> String {
    if let Some(ids) = data.ids() {
        object["ids"] = ids.into();
    }
    object.to_string()
}
