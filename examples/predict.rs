//! Predicts the rows of a file with a saved model.

mod common;

use std::io::{ErrorKind, Write, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use common::{Embedding, Outcome, Reading, Running};
use linfa_multilabel::io::{stream_predictions, write_tags};
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{
    Error, Features, MultiLabelData, MultiLabelModel, Schema, Tag, Tagger, load_with,
};
use serde_json::{Value, json};

/// Writes CSV: the label names, then a 0/1 row for each row of the file, after its id if it has one.
#[derive(Parser)]
#[command(name = "predict")]
struct Options {
    /// A model from `train --save`
    model: PathBuf,
    /// A CSV, JSON, workbook, Parquet, Arrow, ARFF, LIBSVM or fastText file. Columns are matched by name, and labels may be absent
    file: PathBuf,
    /// Write probabilities in place of 0 and 1, or beside the names of --top
    #[arg(long)]
    probabilities: bool,
    /// Write each row's K best labels by name, best first
    #[arg(long, value_name = "K")]
    top: Option<NonZeroUsize>,
    #[command(flatten)]
    embedding: Embedding,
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
    let model = load_with(&options.model, &common::decoders(options.embedding.open()?))?;
    let reading = options.reading.options_to_predict().like(model.schema());
    let data = common::read(&reading, &options.file)?;
    if let Some(k) = options.top {
        let tags = Tagger::new(model).top_each(&data, k.get())?;
        return output_top(&data, tags, &options);
    }
    let (schema, json) = (model.schema(), options.running.json);
    let written = match options.probabilities {
        true => output(&data, schema, json.then_some("probabilities"), |rows| {
            model.probabilities(rows)
        }),
        false => output(&data, schema, json.then_some("predictions"), |rows| {
            Ok(model.try_predict(rows)?.mapv(u8::from))
        }),
    };
    match written {
        // A reader such as `head` has left.
        Err(Error::Io { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Ok(String::new()),
        written => Ok(written.map(|()| String::new())?),
    }
}

/// Prints a block of rows at a time: as JSON if there is a key for the values, and else as CSV.
fn output<T: Copy + Into<f64> + Into<Value>>(
    data: &MultiLabelData,
    schema: &Schema,
    json_key: Option<&str>,
    predict: impl Fn(&Features<'_>) -> Result<Array2<T>, Error>,
) -> Result<(), Error> {
    const CELLS_PER_BLOCK: usize = 1 << 20;
    let Some(key) = json_key else {
        return stream_predictions(stdout().lock(), data, schema, predict);
    };
    let name = |label: usize| schema.label(label).name.unwrap_or(label.to_string());
    let names = with_ids(
        json!({ "label_names": Vec::from_iter((0..schema.nlabels()).map(name)) }),
        data,
    );
    let mut text = format!("{},\"{key}\":[", &names[..names.len() - 1]);
    for rows in Vec::from_iter(0..data.nrows()).chunks(CELLS_PER_BLOCK.div_ceil(schema.nlabels())) {
        for (row, values) in rows
            .iter()
            .zip(predict(&data.records().select_rows(rows)?)?.outer_iter())
        {
            text += &Value::from(values.to_vec()).to_string();
            text += if row + 1 < data.nrows() { "," } else { "]}\n" };
        }
        match stdout().write_all(std::mem::take(&mut text).as_bytes()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
            written => written.map_err(Error::custom)?,
        }
    }
    Ok(())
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
