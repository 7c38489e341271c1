//! Reading and writing data files.

#![cfg(all(feature = "train", feature = "io"))]

mod arff;
mod categories;
#[cfg(feature = "parquet")]
mod columnar;
#[path = "../common/mod.rs"]
mod common;
mod csv;
mod describe;
mod hierarchy;
mod json_array;
mod label_values;
mod libsvm;
mod like;
mod limits;
mod lines;
mod options;
mod samples;
mod streams;
mod table;
mod tag_list;
mod tags;
mod text;
#[cfg(feature = "workbooks")]
mod workbooks;
mod write;
#[cfg(all(feature = "parquet", feature = "workbooks"))]
mod writers;

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{Error, MultiLabelData};

#[track_caller]
fn read(options: &ReadOptions, text: impl AsRef<[u8]>) -> MultiLabelData {
    let text = text.as_ref();
    match options.read_from(text) {
        Ok(data) => data,
        Err(error) => panic!("{error}, in {:?}", String::from_utf8_lossy(text)),
    }
}

/// Asserts a refusal at `line` and `column` (0 and "" for none) whose cause has `words`.
#[track_caller]
fn refused(options: &ReadOptions, text: impl AsRef<[u8]>, place: (usize, &str), words: &str) {
    let (result, text) = (options.read_from(text.as_ref()), text.as_ref());
    let text = String::from_utf8_lossy(text);
    let Err(Error::Parse {
        line,
        column,
        cause,
        ..
    }) = &result
    else {
        panic!("{result:?}, from {text:?}");
    };
    let found = (line.unwrap_or(0), column.as_deref().unwrap_or(""));
    assert_eq!(found, place, "{cause}, in {text:?}");
    assert!(cause.contains(words), "{cause}, in {text:?}");
}

/// The features, with `None` for a missing one, so that they compare equal.
fn values(data: &MultiLabelData) -> Array2<Option<f64>> {
    let dense = data.records().to_dense();
    dense.mapv(|value| (!value.is_nan()).then_some(value))
}

/// Each row's labels as digits, with `?` for an unknown one.
fn labels(data: &MultiLabelData) -> Vec<String> {
    let digit = |label: &Option<bool>| label.map_or('?', |on| if on { '1' } else { '0' });
    let targets = data.partial_targets();
    (targets
        .outer_iter()
        .map(|row| row.iter().map(digit).collect()))
    .collect()
}

#[track_caller]
fn assert_same(found: &MultiLabelData, expected: &MultiLabelData, context: &str) {
    assert_eq!(found.schema(), expected.schema(), "{context}");
    assert_eq!(values(found), values(expected), "{context}");
    assert_eq!(labels(found), labels(expected), "{context}");
    assert_eq!(found.weights(), expected.weights(), "{context}");
}

fn warnings(data: &MultiLabelData) -> String {
    let lines = data.warnings().iter().map(|warning| format!("{warning}\n"));
    lines.collect()
}
