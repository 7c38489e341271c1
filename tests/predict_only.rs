//! What a program without the feature `train` can do: load any model, and ask it for its outputs.

#![cfg(all(feature = "persist", feature = "text"))]

use std::fs;
use std::path::{Path, PathBuf};

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use serde_json::Value;

/// The models of every format version, but for those that need decoders.
fn fixtures() -> Vec<(PathBuf, AnyModel)> {
    let mut models = Vec::new();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/persist/fixtures");
    for version in ["v1", "v2", "v3"] {
        for entry in fs::read_dir(root.join(version)).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_name().unwrap().to_string_lossy();
            if name.ends_with(".model") && !name.starts_with("own-") {
                let model = load_from(&fs::read(&path).unwrap()[..]).unwrap();
                models.push((path, model));
            }
        }
    }
    assert!(models.len() >= 50);
    models
}

fn table(rows: &Value) -> Option<Array2<f64>> {
    let rows = rows.as_array()?;
    let cells = rows.iter().flat_map(|row| row.as_str().unwrap().split(' '));
    let cells: Vec<f64> = cells.map(|cell| cell.parse().unwrap()).collect();
    Array2::from_shape_vec((rows.len(), cells.len() / rows.len()), cells).ok()
}

#[test]
fn stored_models_predict_as_they_did() {
    let mut checked = 0;
    for (path, model) in fixtures() {
        let stored = fs::read(path.with_extension("json")).unwrap();
        let stored: Value = serde_json::from_slice(&stored).unwrap();
        let Some(x) = table(&stored["rows"]) else {
            continue;
        };
        let outputs = model.outputs(&x, Needs::ALL).unwrap();
        let labels = outputs.labels.map(|labels| labels.mapv(f64::from));
        assert_eq!(labels, table(&stored["predicted"]), "{path:?}");
        for (key, found) in [
            ("scores", outputs.scores),
            ("probabilities", outputs.probabilities),
        ] {
            let expected = table(&stored[key]);
            assert_eq!(found.is_some(), expected.is_some(), "{path:?}: {key}");
            for (a, b) in found.iter().flatten().zip(expected.iter().flatten()) {
                assert!(a == b || (a - b).abs() < 1e-9, "{path:?}: {key}");
            }
        }
        checked += 1;
    }
    assert!(checked >= 40);
}

#[test]
fn any_outputs_together_equal_those_asked_for_alone() {
    for (path, model) in fixtures() {
        let mut x = sprs::TriMat::new((12, model.nfeatures()));
        for row in 0..12 {
            for feature in (row % 2..model.nfeatures().min(40)).step_by(1 + row % 3) {
                x.add_triplet(row, feature, ((row * 7 + feature * 3) % 11) as f64 / 4.0);
            }
        }
        // These match the tags' names in the text.
        let name = path.file_stem().unwrap().to_string_lossy();
        let x = match name.starts_with("stage-") || name == "recipe-of-text" {
            true => FeatureMatrix::from(["a late parcel", "unpaid sums", "topic7 w3", ""]),
            false => x.to_csr::<usize>().into(),
        };
        let labels = model.try_predict(&x).unwrap();
        let scores = model.decision_function(&x).unwrap();
        let probabilities = model.probabilities(&x).ok();
        for wanted in 0..8 {
            let mut needs = Needs::ALL;
            [needs.labels, needs.scores, needs.probabilities] =
                [1, 2, 4].map(|bit| wanted & bit > 0);
            let mut expected = Outputs::default();
            expected.labels = needs.labels.then(|| labels.clone());
            expected.scores = needs.scores.then(|| scores.clone());
            expected.probabilities = probabilities.clone().filter(|_| needs.probabilities);
            assert_eq!(model.outputs(&x, needs).unwrap(), expected, "{path:?}");
        }
    }
}
