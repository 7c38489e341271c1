//! The small files in `inputs/`, `exports/` and `formats/`, and the public benchmark files.

use std::path::{Path, PathBuf};

use linfa_multilabel::io::{self, ReadOptions};
use linfa_multilabel::{Error, MultiLabelData, presets};
use serde_json::{Value, json};

use crate::common::shared;

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/io/inputs")
        .join(name)
}

fn assert_figures(data: &MultiLabelData, expected: &Value, name: &str) {
    let summary = data.summary();
    let counts = json!({
        "rows": summary.rows, "features": summary.features, "labels": summary.labels,
        "label_names": summary.label_names, "positives": summary.positives,
        "unknown_labels": summary.unknown_labels,
    });
    for (key, value) in expected.as_object().unwrap() {
        let numbers = |list: &Vec<Value>| list.iter().filter_map(Value::as_f64).collect();
        match key.as_str() {
            "note" | "options" | "says" | "or_says" => {}
            "feature_sum" => assert_eq!(Some(summary.feature_sum), value.as_f64(), "{name}"),
            "one_hot" => assert!(summary.features <= 8, "{name}"),
            "weights" => assert_eq!(data.weights().map(Vec::from), value.as_array().map(numbers)),
            _ => assert_eq!(&counts[key], value, "{name}: {key}"),
        }
    }
}

/// The options that the flags in `expected` stand for.
fn options_of(expected: &Value) -> ReadOptions {
    let flags = expected["options"].as_array().into_iter().flatten();
    let mut words = flags.flat_map(|flag| flag.as_str().unwrap().split('='));
    let mut options = ReadOptions::new();
    while let Some(flag) = words.next() {
        let mut value = || words.next().unwrap();
        options = match flag {
            "--labels" => options.labels(value().split(',')),
            "--ignore" => options.ignore(value().split(',')),
            "--tags" => options.tags(value()),
            "--no-header" => options.no_header(true),
            "--label-count" => options.label_count(value().parse().unwrap()),
            "--blank-labels" => options.blank_labels(value().parse().unwrap()),
            "--unknown-label" => options.unknown_label(value()),
            "--text" => options.text(value().split(',')),
            "--encoding" => options.encoding(value()),
            "--merge-rows" => options.merge_rows(true),
            "--tag-separator" => options.tag_separator(value()),
            "--true-label" => options.true_label(value().split(',')),
            "--false-label" => options.false_label(value().split(',')),
            "--label-threshold" => options.label_threshold(value().parse().unwrap()),
            "--missing" => options.missing(value().split(',')),
            "--unlabelled" => options.unlabelled(true),
            _ => panic!("{flag}"),
        };
    }
    options
}

#[test]
fn each_export_gives_its_figures_or_says_what_is_wrong() {
    assert_folder(&input("../exports"));
    assert_folder(&input("../formats"));
}

fn assert_folder(folder: &Path) {
    let expected = std::fs::read_to_string(folder.join("expected.json")).unwrap();
    let expected: Value = serde_json::from_str(&expected).unwrap();
    for (name, expected) in expected.as_object().unwrap() {
        let file = name.trim_end_matches("#named");
        let (options, path) = (options_of(expected), folder.join(file));
        let lacking = match path.extension().unwrap().to_str() {
            Some("parquet") if !cfg!(feature = "parquet") => Some("feature `parquet`"),
            Some("xlsx") if !cfg!(feature = "workbooks") => Some("feature `workbooks`"),
            _ => None,
        };
        if let Some(words) = lacking {
            assert!(options.read(&path).unwrap_err().to_string().contains(words));
            continue;
        }
        let data = match (options.read(&path), &expected["says"][0]) {
            (Ok(data), Value::Null) => data,
            (Err(Error::Parse { cause, .. }), says) => {
                let word = says.as_str().or(expected["or_says"][0].as_str());
                assert!(
                    word.is_some_and(|word| cause.contains(word)),
                    "{name}: {cause}"
                );
                continue;
            }
            (other, _) => panic!("{name}: {other:?}"),
        };
        assert_figures(&data, expected, name);
        let again = options.like(&data.schema()).read(&path).unwrap();
        crate::assert_same(&again, &data, name);
    }
}

#[test]
fn each_input_gives_its_figures_or_its_refusal() {
    let expected = std::fs::read_to_string(input("expected.json")).unwrap();
    let expected: Value = serde_json::from_str(&expected).unwrap();
    for (name, expected) in expected.as_object().unwrap() {
        let options = options_of(expected);
        match (options.read(input(name)), &expected["error"]) {
            (Ok(data), Value::Null) => assert_figures(&data, expected, name),
            (
                Err(Error::Parse {
                    path, line, column, ..
                }),
                error,
            ) if !error.is_null() => {
                assert_eq!(path, Some(input(name)));
                assert_eq!(
                    json!([line, column]),
                    json!([error["line"], error["column"]])
                );
            }
            (other, _) => panic!("{name}: {other:?}"),
        }
    }
    let data = ReadOptions::new()
        .ignore(["id"])
        .read(input("string_id.arff"));
    assert_figures(
        &data.unwrap(),
        &expected["string_id.arff"]["with_ignore_id"],
        "string_id",
    );
}

#[test]
fn fitting_refuses_a_missing_cell_by_row_and_name() {
    for (name, place) in [
        ("missing_feature.arff", "row 2 (from 0), feature `temp`"),
        ("missing_label.arff", "row 1 (from 0), label `wind`"),
    ] {
        let error = presets::lp_tree()
            .fit(&io::read(input(name)).unwrap())
            .unwrap_err();
        assert!(error.to_string().contains(place), "{error}");
    }
}

#[test]
#[ignore = "needs the benchmark files under MULTILABEL_SHARED"]
fn benchmark_files_give_their_published_counts() {
    let folder = shared("data");
    for (name, expected) in [
        ("yeast.arff", [2417, 103, 14, 10241]),
        ("enron.arff", [1702, 1001, 53, 5750]),
        ("medical.arff", [978, 1449, 45, 1218]),
        ("medical-train.arff", [333, 1449, 45, 418]),
        ("medical-test.arff", [645, 1449, 45, 800]),
        ("flags.arff", [194, 43, 7, 658]),
        ("birds.arff", [645, 271, 19, 654]),
        ("cal500.arff", [502, 68, 174, 13074]),
        ("genbase.arff", [662, 1185, 27, 829]),
        ("bibtex.arff", [7395, 1836, 159, 17762]),
        ("delicious.arff", [16105, 500, 983, 306_317]),
        ("hierarchical-train.arff", [800, 86, 364, 5704]),
        ("music.arff", [592, 71, 6, 1107]),
        ("music-unlabelled.arff", [592, 71, 6, 0]),
        ("scene.arff", [2407, 294, 6, 2585]),
        ("imdb.arff.bz2", [120_919, 1001, 28, 241_798]),
        ("slashdot.arff", [3782, 1079, 22, 4466]),
        ("langlog.arff", [1460, 1004, 75, 1723]),
        ("yahoo_arts.arff", [7484, 23146, 26, 12378]),
    ] {
        let options = ReadOptions::new().ignore((name == "genbase.arff").then_some("protein"));
        let data = options.read(folder.join(name)).unwrap();
        let positives = data.summary().positives.iter().sum();
        let found = [data.nrows(), data.nfeatures(), data.nlabels(), positives];
        assert_eq!((found, data.warnings()), (expected, &[][..]), "{name}");
    }
    let genbase = io::read(folder.join("genbase.arff")).unwrap();
    assert!(crate::warnings(&genbase).contains("`protein` looks like an ID"));
    let error = io::read(folder.join("solar_flare.arff")).unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`c-class`: a label must be binary")
    );
}
