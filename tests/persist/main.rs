//! Saving and loading models.
#![cfg(all(
    feature = "train",
    feature = "persist",
    feature = "io",
    feature = "text"
))]

mod by_hand;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod decoded;
mod encoders;
mod files;
mod fixtures;
mod foreign;
mod inconsistent;
mod named;
mod non_linear;
mod own;
mod privacy;
mod refit;
mod round_trip;
mod shares;
mod singling_out;
mod stages;
mod supported;
mod text;
mod wide;
mod zoo;

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;

const HEADER: usize = 24;

fn bytes_of(model: &dyn MultiLabelModel) -> Vec<u8> {
    let mut bytes = Vec::new();
    save_to(model, &mut bytes).unwrap();
    bytes
}

/// The same rows, of which a file may hold anything.
fn public(data: MultiLabelData) -> MultiLabelData {
    data.with_min_support(1).unwrap()
}

fn reloaded(model: &dyn MultiLabelModel) -> AnyModel {
    load_from(&bytes_of(model)[..]).unwrap()
}

/// A file of the newest version around `body`, with the right length and checksum.
fn framed(body: &[u8]) -> Vec<u8> {
    let (length, checksum) = (body.len() as u64, crc32fast::hash(body));
    let parts: [&[u8]; 5] = [
        b"\x89LFML\r\n\x1a",
        &3u32.to_le_bytes(),
        &length.to_le_bytes(),
        &checksum.to_le_bytes(),
        body,
    ];
    parts.concat()
}

/// Why `file` is refused.
#[track_caller]
fn refusal(file: &[u8]) -> String {
    match load_from(file) {
        Err(Error::ModelFile { cause, .. }) => cause,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[track_caller]
fn assert_says(message: &str, part: &str) {
    assert!(message.contains(part), "`{message}` lacks `{part}`");
}

/// Everything that a model tells through its trait is the same, to the bit.
#[track_caller]
fn assert_same(name: &str, a: &dyn MultiLabelModel, b: &dyn MultiLabelModel, x: &dyn AsFeatures) {
    let bits = |values: Array2<f64>| values.mapv(f64::to_bits);
    let outputs = |model: &dyn MultiLabelModel| {
        (
            model.schema().clone(),
            model.try_predict(x).unwrap(),
            bits(model.decision_function(x).unwrap()),
            model.probabilities(x).ok().map(bits),
            model.selected_features(),
            model.warnings(),
        )
    };
    assert_eq!(outputs(a), outputs(b), "{name}");
}
