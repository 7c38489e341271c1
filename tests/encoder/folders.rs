//! `SentenceTransformer` on the tiny models that `models/make.py` wrote.

use std::fs;
use std::path::{Path, PathBuf};

use linfa_multilabel::*;
use serde_json::Value;
use tempfile::TempDir;

use crate::common::{assert_refused, on_threads};
use crate::{bytes_of, synonyms};

fn models() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/encoder/models")
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// A copy of the BERT model, with some text of one file replaced.
fn edited(file: &str, old: &str, new: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    copy(&models().join("bert"), folder.path());
    let text = fs::read_to_string(folder.path().join(file)).unwrap();
    assert!(text.contains(old), "{file} lacks {old}");
    fs::write(folder.path().join(file), text.replace(old, new)).unwrap();
    folder
}

fn id(folder: impl AsRef<Path>) -> String {
    SentenceTransformer::open(folder).unwrap().id()
}

#[test]
fn each_family_gives_the_vectors_of_sentence_transformers() -> Result<()> {
    let expected: Value =
        serde_json::from_slice(&fs::read(models().join("expected.json")).unwrap()).unwrap();
    let texts = expected["texts"].as_array().unwrap().iter();
    let texts = Vec::from_iter(texts.map(|it| it.as_str().unwrap()));
    for name in ["bert", "distilbert", "mpnet", "roberta"] {
        let encoder = SentenceTransformer::open(models().join(name))?;
        let expected: Vec<Vec<f32>> =
            serde_json::from_value(expected["vectors"][name].clone()).unwrap();
        let found = encoder.encode(&texts)?;
        assert_eq!(found.dim(), (texts.len(), expected[0].len()));
        for (found, expected) in found.iter().zip(expected.concat()) {
            assert!(
                (found - expected).abs() < 1e-4,
                "{name}: {found} is not {expected}"
            );
        }
        assert_eq!(encoder.encode(&[])?.nrows(), 0);
    }
    Ok(())
}

#[test]
fn a_vector_depends_on_neither_the_batch_nor_the_threads() -> Result<()> {
    let encoder = SentenceTransformer::open(models().join("mpnet"))?;
    let texts = Vec::from_iter((0..40).map(|count| "parcel ab ".repeat(count)));
    let texts = Vec::from_iter(texts.iter().map(String::as_str));
    let together = on_threads(3, || encoder.encode(&texts))?;
    for (text, vector) in texts.iter().zip(together.outer_iter()) {
        assert_eq!(on_threads(1, || encoder.encode(&[text]))?.row(0), vector);
    }
    Ok(())
}

#[test]
fn the_hash_never_changes_and_follows_only_what_changes_a_vector() {
    // Saved models hold these.
    let ids = ["bert", "distilbert", "mpnet", "roberta"].map(|name| id(models().join(name)));
    assert_eq!(
        ids,
        [
            "xxh3:1ea14462c7d3bf0b540735e797162b23",
            "xxh3:27da15b2567f3c9024344beaf9beeba1",
            "xxh3:f2eb5024580e13472ccb992281f7a9ff",
            "xxh3:55f29c62e78d3df36fddb1fe8bb9a224"
        ]
    );
    assert_eq!(id(edited("tokenizer.json", "\n", "\r\n")), ids[0]);
    assert_eq!(
        id(edited("config.json", "{", "\u{feff}{\"note\": 1,")),
        ids[0]
    );
    let older = r#""pooling_mode_cls_token": false, "pooling_mode_mean_tokens": true"#;
    assert_eq!(
        id(edited(
            "1_Pooling/config.json",
            r#""pooling_mode": "mean""#,
            older
        )),
        ids[0]
    );
    for (file, old, new) in [
        ("1_Pooling/config.json", "\"mean\"", "\"cls\""),
        ("tokenizer_config.json", "36", "20"),
        ("tokenizer.json", "parcel", "packet"),
        ("config.json", "1e-12", "1e-5"),
    ] {
        assert_ne!(id(edited(file, old, new)), ids[0], "{file}");
    }
}

#[test]
fn an_older_models_limit_is_its_own_setting() -> Result<()> {
    let folder = edited(
        "sentence_bert_config.json",
        "\"transformer_task\"",
        "\"max_seq_length\": 5, \"transformer_task\"",
    );
    let encoder = SentenceTransformer::open(&folder)?;
    let vectors = encoder.encode(&["a b c d", "a b c", "a b"])?;
    assert!(
        encoder.max_tokens() == 5
            && vectors.row(0) == vectors.row(1)
            && vectors.row(1) != vectors.row(2)
    );
    Ok(())
}

#[test]
fn a_folder_that_cannot_be_run_is_refused_with_its_file() {
    for (file, old, new, cause) in [
        (
            "config.json",
            "\"bert\"",
            "\"gpt2\"",
            "config.json: `model_type` is \"gpt2\"",
        ),
        ("config.json", "\"gelu\"", "\"relu\"", "only gelu"),
        (
            "config.json",
            "{",
            "{\"position_embedding_type\": \"alibi\",",
            "only \"absolute\"",
        ),
        ("config.json", "{", "{\"auto_map\": {},", "code of its own"),
        ("config.json", "_heads\": 2", "_heads\": 3", "do not divide"),
        (
            "config.json",
            "_heads\": 2",
            "_heads\": 0",
            "`num_attention_heads` is no whole number",
        ),
        (
            "config.json",
            "_layers\": 2",
            "_layers\": 4000000000",
            "encoder.layer.2.",
        ),
        (
            "config.json",
            "_size\": 8",
            "_size\": 16",
            "model.safetensors: the tensor",
        ),
        ("config.json", "{", "[", "config.json: expected"),
        ("modules.json", "Normalize\"", "LSTM\"", "the module LSTM"),
        (
            "1_Pooling/config.json",
            "\"mean\"",
            "[\"mean\", \"max\"]",
            "the pooling is",
        ),
        ("tokenizer.json", "WordPiece", "Runes", "tokenizer.json: "),
    ] {
        assert_refused(SentenceTransformer::open(edited(file, old, new)), cause);
    }
    let folder = edited(
        "tokenizer.json",
        "\"parcel\": 4",
        "\"parcel\": 4, \"extra\": 77",
    );
    assert_refused(
        SentenceTransformer::open(&folder).and_then(|it| it.encode(&["extra"])),
        "tokens that its network lacks",
    );

    let weights = folder.path().join("model.safetensors");
    let bytes = fs::read(&weights).unwrap();
    for (bytes, cause) in [
        (&bytes[..bytes.len() - 9], "cut short"),
        (b"version https://git-lfs.github.com", "git lfs pull"),
    ] {
        fs::write(&weights, bytes).unwrap();
        assert_refused(SentenceTransformer::open(&folder), cause);
    }
    fs::rename(&weights, folder.path().join("pytorch_model.bin")).unwrap();
    assert_refused(SentenceTransformer::open(&folder), "PyTorch's is not read");
    fs::remove_file(folder.path().join("modules.json")).unwrap();
    assert_refused(
        SentenceTransformer::open(&folder),
        "modules.json: the file is missing",
    );
    assert_refused(
        SentenceTransformer::open("sentence-transformers/LaBSE"),
        "is no folder",
    );
}

#[test]
fn a_load_finds_the_folder_and_notices_if_it_has_changed_or_gone() -> Result<()> {
    let folder = edited("config.json", "{", "{");
    let data = synonyms(40, 4, 0).with_encoder(SentenceTransformer::open(&folder)?)?;
    let (model, test) = (presets::pcc().fit(&data)?, ["Where is my parcel?"]);
    let (file, expected) = (bytes_of(&model), model.probabilities(&test)?);
    assert_eq!(load_from(&file[..])?.probabilities(&test)?, expected);

    let other = Decoders::new().encoder(SentenceTransformer::open(models().join("mpnet"))?);
    assert_refused(load_from_with(&file[..], &other), "given a different one");
    copy(&models().join("roberta"), folder.path());
    assert_refused(load_from(&file[..]), "that folder now has a different one");
    drop(folder);
    assert_refused(load_from(&file[..]), "that folder is missing");

    let moved = Decoders::new().encoder(SentenceTransformer::open(models().join("bert"))?);
    let loaded = load_from_with(&file[..], &moved)?;
    assert_eq!(
        load_from(&bytes_of(&loaded)[..])?.probabilities(&test)?,
        expected
    );
    Ok(())
}

#[test]
fn shares_join_wherever_each_machine_keeps_the_encoder() -> Result<()> {
    let folders = [
        edited("config.json", "{", "{"),
        edited("config.json", "{", "{"),
    ];
    let mut shares = Vec::new();
    for (number, folder) in folders.iter().enumerate() {
        let data = synonyms(40, 4, 0).with_encoder(SentenceTransformer::open(folder)?)?;
        shares.push(Shard::new(number, 2)?.fit(&presets::many_labels(), &data)?);
    }
    assert_eq!(Share::join(shares)?.nlabels(), 4);
    Ok(())
}

/// The fixture was fitted with a copy of the BERT model in `/srv/bert`. Never change it.
#[test]
fn a_stored_model_of_a_sentence_transformer_predicts_as_it_did() -> Result<()> {
    let fixture = models().join("../../persist/fixtures/v3/encoder/bert.model");
    let encoder = SentenceTransformer::open(models().join("bert"))?;
    let model = load_with(&fixture, &Decoders::new().encoder(encoder))?;

    let stored = fs::read(fixture.with_extension("json")).unwrap();
    let stored: Value = serde_json::from_slice(&stored).unwrap();
    let found = model.probabilities(&["Where is my parcel?", "I forgot my password"])?;
    for ((row, label), probability) in found.indexed_iter() {
        let expected = stored["probabilities"][row][label].as_f64().unwrap();
        assert!((probability - expected).abs() < 1e-4);
    }
    Ok(())
}
