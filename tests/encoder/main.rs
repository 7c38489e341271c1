//! Sentence encoders, and the vectors that users make themselves.

#![cfg(all(
    feature = "train",
    feature = "text",
    feature = "io",
    feature = "persist"
))]

#[path = "../common/mod.rs"]
mod common;
mod fitting;
#[cfg(feature = "encoder")]
mod folders;
#[cfg(feature = "encoder")]
mod pretrained;
mod saving;
mod vectors;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use linfa_multilabel::ndarray::{Array1, Array2};
use linfa_multilabel::*;
use rand::Rng;

use common::generator;

const DIMENSIONS: usize = 96;
const TAGS: [&str; 4] = ["billing", "delivery", "login", "returns"];

/// An encoder that knows synonyms. Each word has a random vector, which is near its tag's if the word ends in the tag's number.
#[derive(Default)]
struct Thesaurus {
    /// Whether it knows none of the synonyms, as an encoder for another language would not.
    is_foreign: bool,
    seen: Mutex<Vec<String>>,
}

fn random_vector(word: &str) -> Array1<f32> {
    let mut hasher = DefaultHasher::new();
    word.hash(&mut hasher);
    let mut random = generator(hasher.finish());
    Array1::from_shape_fn(DIMENSIONS, |_| random.gen_range(-1.0..1.0))
}

impl Encoder for Thesaurus {
    fn id(&self) -> String {
        format!("thesaurus/{}", self.is_foreign)
    }

    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        assert!(texts.len() <= self.batch_size());
        (self.seen.lock().unwrap()).extend(texts.iter().map(|text| text.to_string()));
        let mut vectors = Array2::zeros((texts.len(), DIMENSIONS));
        for (mut vector, text) in vectors.outer_iter_mut().zip(texts) {
            if self.is_foreign {
                vector += &random_vector(text);
                continue;
            }
            for word in text.split(' ') {
                vector += &random_vector(word);
                let number = word
                    .split_once('_')
                    .and_then(|it| it.1.parse::<usize>().ok());
                vector.scaled_add(
                    f32::from(number.is_some()) * 1.5,
                    &random_vector(&tag(number.unwrap_or(0))),
                );
            }
        }
        Ok(vectors)
    }
}

fn foreign() -> Thesaurus {
    Thesaurus {
        is_foreign: true,
        ..Thesaurus::default()
    }
}

fn tag(number: usize) -> String {
    TAGS.get(number)
        .map_or(format!("topic{number}"), |it| it.to_string())
}

/// Each text has a common word, and a synonym of its tag that no other text has. Only `Thesaurus` reads the number that
/// ends that word, since the terms drop six digits in a row.
fn texts_and_tags(nrows: usize, ntags: usize, seed: u64) -> (Vec<String>, Vec<[String; 1]>) {
    let mut random = generator(seed);
    let row = |row: usize| {
        let filler = ["please", "help", "again"][random.gen_range(0..3)];
        let word = String::from_iter((0..5).map(|_| random.gen_range('a'..='z')));
        (
            format!("{filler} {word}_{:06}", row % ntags),
            [tag(row % ntags)],
        )
    };
    (0..nrows).map(row).unzip()
}

fn synonyms(nrows: usize, ntags: usize, seed: u64) -> MultiLabelData {
    let (texts, tags) = texts_and_tags(nrows, ntags, seed);
    MultiLabelData::from_tags(texts, tags).unwrap()
}

fn auto() -> AutoBlendParams {
    presets::auto(metrics::Metric::micro_f1())
}

fn micro_f1(model: &dyn MultiLabelModel, test: &dyn AsTrainingSet) -> f64 {
    validation::score(model, test, &[metrics::Metric::micro_f1()]).unwrap()[0]
}

fn bytes_of(model: &dyn MultiLabelModel) -> Vec<u8> {
    let mut bytes = Vec::new();
    save_to(model, &mut bytes).unwrap();
    bytes
}

/// The effects of one kind, in an explanation that must add up.
#[track_caller]
fn effects_of(explanation: &Explanation, kind: EffectKind) -> Vec<&Effect> {
    let sum: f64 = explanation.effects.iter().map(|it| it.amount).sum();
    assert!(
        (explanation.baseline + sum - explanation.tag.score).abs() < 1e-6,
        "{explanation}"
    );
    explanation
        .effects
        .iter()
        .filter(|it| it.kind == kind)
        .collect()
}
