//! Checks with real models, which `benches/peers/encoders.py $MULTILABEL_ENCODERS` fetches.

use std::path::PathBuf;

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::ndarray::Array1;
use linfa_multilabel::*;
use serde_json::Value;

use crate::common::shared;
use crate::{auto, bytes_of, effects_of};

const ENGLISH: &str = "all-MiniLM-L6-v2";
const MULTILINGUAL: &str = "paraphrase-multilingual-MiniLM-L12-v2";

fn fetched(name: &str) -> PathBuf {
    let folder = std::env::var_os("MULTILABEL_ENCODERS");
    PathBuf::from(folder.expect("MULTILABEL_ENCODERS names the folder of models")).join(name)
}

#[test]
#[ignore = "needs the pretrained models"]
fn the_vectors_are_those_of_onnx_runtime() -> Result<()> {
    let reference: Value =
        serde_json::from_slice(&std::fs::read(fetched("reference.json")).unwrap()).unwrap();
    let texts = reference["texts"].as_array().unwrap().iter();
    let texts = Vec::from_iter(texts.map(|it| it.as_str().unwrap()));
    let expected: Vec<Vec<f32>> = serde_json::from_value(reference["vectors"].clone()).unwrap();
    let encoder = SentenceTransformer::open(fetched(ENGLISH))?;
    assert_eq!(
        (encoder.dimensions(), encoder.max_tokens(), expected.len()),
        (384, 256, 13)
    );
    for ((found, expected), text) in encoder
        .encode(&texts)?
        .outer_iter()
        .zip(expected)
        .zip(texts)
    {
        let cosine = found.dot(&Array1::from(expected)) / found.dot(&found).sqrt();
        assert!(cosine > 0.99999, "{cosine} for {text}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the pretrained models"]
fn a_saved_tagger_knows_words_that_it_never_saw() -> Result<()> {
    let data = io::ReadOptions::new()
        .text(["text"])
        .tags("tags")
        .read("examples/tickets.csv")?;
    let file =
        bytes_of(&auto().fit(&data.with_encoder(SentenceTransformer::open(fetched(ENGLISH))?)?)?);
    assert!(file.len() < 100_000);
    let tagger = Tagger::new(load_from(&file[..])?);
    for (text, tag) in [
        ("Postman vanished", "delivery"),
        ("Excessive fees", "billing"),
    ] {
        let explanation = &tagger.explain(text, 1)?[0];
        assert_eq!(explanation.tag.name, tag);
        assert!(
            effects_of(explanation, EffectKind::Encoder)[0].amount > 0.5,
            "{explanation}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs the pretrained models and the benchmark files"]
fn auto_learns_from_200_rows_on_public_data() -> Result<()> {
    for (name, encoder, floors) in [
        ("reuters90", ENGLISH, [0.78, 0.5]),
        ("goemotions", ENGLISH, [0.41, 0.19]),
        ("finnish", MULTILINGUAL, [0.48, 0.16]),
    ] {
        let first_rows = |options: io::ReadOptions, part: &str, most: usize| {
            let all = options
                .id("id")
                .text(["text"])
                .tags("tags")
                .read(shared(&format!("data/{name}-{part}.csv")))?;
            all.select_rows(&Vec::from_iter(0..all.nrows().min(most)))
        };
        let data = first_rows(io::ReadOptions::new(), "train", 200)?;
        let model =
            auto().fit(&data.with_encoder(SentenceTransformer::open(fetched(encoder))?)?)?;
        let test = first_rows(io::ReadOptions::new().like(model.schema()), "test", 2000)?;
        let found = validation::evaluate(&model, &test)?;
        let report = found.report(ZeroDivision::Zero);
        let present = report.labels().iter().filter(|label| label.positives > 0.0);
        let f1s = Array1::from_iter(present.map(|label| label.f1.unwrap()));
        let scores = [found.score(&Metric::micro_f1())?, f1s.mean().unwrap()];
        assert!(
            scores[0] >= floors[0] && scores[1] >= floors[1],
            "{name}: {scores:?}"
        );
    }
    Ok(())
}
