//! Text columns: the vectoriser, the methods on text, and the tagger.

#![cfg(all(feature = "train", feature = "text"))]

mod auto;
#[path = "../common/mod.rs"]
mod common;
mod methods;
mod names;
#[cfg(all(feature = "io", feature = "persist"))]
mod shared;
mod tagger;
mod vectoriser;

use linfa_multilabel::*;
use rand::Rng;

use common::generator;

const TOPICS: [(&str, [&str; 3]); 3] = [
    ("billing", ["invoice", "refund", "charged"]),
    ("delivery", ["parcel", "courier", "late"]),
    ("login", ["password", "locked", "account"]),
];
const FILLERS: [&str; 8] = ["the", "my", "is", "please", "help", "why", "again", "!"];

/// Each topic is in a third of the texts. Its tag is wrong in the share `noise` of them all.
fn texts_and_tags(nrows: usize, noise: f64, seed: u64) -> (Vec<String>, Vec<Vec<&'static str>>) {
    let mut random = generator(seed);
    let row = |_| {
        let mut words: Vec<&str> = (0..3).map(|_| FILLERS[random.gen_range(0..8)]).collect();
        let mut tags = Vec::new();
        for (tag, own) in TOPICS {
            let is_about = random.gen_bool(1.0 / 3.0);
            words.extend(is_about.then(|| own[random.gen_range(0..3)]));
            tags.extend((is_about != random.gen_bool(noise)).then_some(tag));
        }
        (words.join(" "), tags)
    };
    (0..nrows).map(row).unzip()
}

fn tickets(nrows: usize, noise: f64, seed: u64) -> MultiLabelData {
    let (texts, tags) = texts_and_tags(nrows, noise, seed);
    MultiLabelData::from_tags(texts, tags).unwrap()
}

fn micro_f1(model: &dyn MultiLabelModel, data: &MultiLabelData) -> f64 {
    metrics::micro_f1(data.targets().unwrap(), model.try_predict(data).unwrap()).unwrap()
}
