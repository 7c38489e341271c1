//! Files of each format version, which every release must read, with what they predicted when written.
//!
//! Never change or remove a fixture. To add one, add its model to `supported` and run these tests with
//! `WRITE_NEW_FIXTURES=1`.

use std::fs;
use std::path::PathBuf;

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use serde_json::{Value, json};

use crate::{
    bytes_of, encoders, named, non_linear, own, refit, stages, supported, text, wide, zoo,
};

/// Their scores pass through `exp` or `ln`, whose last bit depends on the platform. So do all
/// probabilities.
const INEXACT: [&str; 26] = [
    "chain-beam",
    "chain-exact",
    "chain-marginal",
    "ensemble-soft-vote",
    "ensemble-f-measure",
    "code-mean-field",
    "pipeline-top-k",
    "kernel-ensemble",
    "forest-links",
    "calibrated-forests",
    "forest",
    "blend",
    "blend-thresholds",
    "text-auto",
    "ensemble-draws",
    "auto",
    "calibrated-svms",
    "calibrated-kernels",
    "kernel-of-means",
    "stage-added",
    "stage-auto",
    "own-encoder",
    "recipes-and-taxonomy",
    "recipe-of-precision",
    "recipe-of-text",
    "auto-table",
];

const NEWEST: u32 = 3;

fn folder(version: u32) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(format!("tests/persist/fixtures/v{version}"))
}

/// Each version 1 fixture's name and bytes.
pub(crate) fn files() -> Vec<(String, Vec<u8>)> {
    files_of(1)
}

pub(crate) fn load_newest(name: &str) -> AnyModel {
    load(folder(NEWEST).join(name).with_extension("model")).unwrap()
}

/// Each fixture's version, name, bytes and model.
fn loaded() -> impl Iterator<Item = (u32, String, Vec<u8>, AnyModel)> {
    (1..=NEWEST).flat_map(|version| {
        files_of(version).into_iter().map(move |(name, bytes)| {
            let model = load_from_with(&bytes[..], &own::decoders()).unwrap();
            (version, name, bytes, model)
        })
    })
}

fn files_of(version: u32) -> Vec<(String, Vec<u8>)> {
    let paths = fs::read_dir(folder(version))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let models = paths.filter(|path| path.extension().is_some_and(|end| end == "model"));
    let read = |path: PathBuf| {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        (name, fs::read(path).unwrap())
    };
    let mut files: Vec<_> = models.map(read).collect();
    files.sort();
    assert!(
        files.len() >= [20, 24, 19][version as usize - 1],
        "fixtures are missing"
    );
    files
}

/// A string per row. Rust prints the shortest text that reads back as the same bits.
fn rows<T: std::fmt::Debug>(values: &Array2<T>) -> Vec<String> {
    let cells = |row: ndarray::ArrayView1<'_, T>| row.iter().map(|v| format!("{v:?}")).collect();
    let rows = values.outer_iter().map(cells);
    rows.map(|cells: Vec<String>| cells.join(" ")).collect()
}

fn numbers(rows: &Value) -> Vec<f64> {
    let rows = rows.as_array().into_iter().flatten();
    let cells = rows.flat_map(|row| row.as_str().unwrap().split(' '));
    cells.map(|cell| cell.parse().unwrap()).collect()
}

fn outputs(model: &AnyModel) -> Value {
    let numbers = zoo::queries(8, model.nfeatures());
    let texts = text::queries(model);
    let shown = (numbers.ncols() < 100 && texts.is_none()).then(|| rows(&numbers));
    let x = texts.unwrap_or(numbers.into());
    json!({
        "rows": shown,
        "feature_names": json!(model.schema().feature_names().map(|all| &all[..all.len().min(100)])).to_string(),
        "label_names": json!(model.schema().label_names()).to_string(),
        "selected_features": json!(model.selected_features()).to_string(),
        "warnings": model.warnings().len(),
        "predicted": rows(&model.try_predict(&x).unwrap().mapv(u8::from)),
        "scores": rows(&model.decision_function(&x).unwrap()),
        "probabilities": model.probabilities(&x).ok().as_ref().map(rows),
    })
}

#[test]
fn every_model_of_the_zoo_has_a_fixture() {
    let second = [
        own::models,
        wide::models,
        non_linear::models,
        text::models,
        named::models,
    ];
    let models = [
        zoo::models(),
        second.iter().flat_map(|it| it()).collect(),
        [
            supported::models(),
            stages::models(),
            encoders::models(),
            refit::models(),
            // Saved again, a model of an earlier version marks its columns as read in the old way.
            vec![(
                "legacy-columns",
                load(folder(2).join("short-list.model")).unwrap(),
            )],
        ]
        .concat(),
    ];
    let models = (1..)
        .zip(models)
        .flat_map(|(version, all)| all.into_iter().map(move |it| (version, it)));
    for (version, (name, model)) in models {
        let path = folder(version).join(name).with_extension("model");
        if version == NEWEST && !path.exists() && std::env::var_os("WRITE_NEW_FIXTURES").is_some() {
            save(&model, &path).unwrap();
            let expected = format!("{:#}\n", outputs(&model));
            fs::write(path.with_extension("json"), expected).unwrap();
        }
        assert!(path.exists(), "{name}");
    }
}

#[track_caller]
fn assert_predicts_as_written(version: u32, name: &str, model: &AnyModel) {
    let found = outputs(model);
    let text = fs::read(folder(version).join(name).with_extension("json")).unwrap();
    let expected: Value = serde_json::from_slice(&text).unwrap();
    for (key, expected) in expected.as_object().unwrap() {
        if key == "probabilities" || (key == "scores" && INEXACT.contains(&name)) {
            let (found, expected) = (numbers(&found[key]), numbers(expected));
            let tolerance = if key == "scores" { 1e-9 } else { 1e-12 };
            let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance;
            assert_eq!(found.len(), expected.len(), "{name}: {key}");
            assert!(found.iter().zip(&expected).all(close), "{name}: {key}");
        } else {
            assert_eq!(&found[key], expected, "{name}: {key}");
        }
    }
}

#[test]
fn every_version_predicts_as_it_did() {
    for (version, name, _, model) in loaded() {
        assert_predicts_as_written(version, &name, &model);
    }
}

#[test]
fn every_version_is_saved_again_in_the_newest() {
    for (version, name, bytes, model) in loaded() {
        let again = bytes_of(&model);
        assert_eq!(again[8..12], NEWEST.to_le_bytes(), "{name}");
        assert!(
            version < NEWEST || again == bytes,
            "{name} is written differently: that needs a new format version"
        );
        let model = load_from_with(&again[..], &own::decoders()).unwrap();
        assert_predicts_as_written(version, &name, &model);
    }
}
