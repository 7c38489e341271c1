//! Seed the corpus with `tests/persist/fixtures/*/*.model`.
#![no_main]

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;

const HEADER: usize = 24;
const TABLE: &str = "warm,sky,größe,wind\nhot,grey,1,2\ncold,red,,0";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for file in [input.to_vec(), repaired(input)] {
        match reload(&file) {
            Ok(model) => exercise(&model),
            Err(error) => assert!(matches!(error, Error::ModelFile { .. })),
        }
    }
});

/// The encoder of the fixture `own-encoder`, without which the records of an embedding would all be refused.
struct Letters;

impl Encoder for Letters {
    fn id(&self) -> String {
        "letters/1".into()
    }

    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        let length = |(row, at): (usize, usize)| (texts[row].len() % (at + 2)) as f32;
        Ok(Array2::from_shape_fn((texts.len(), 3), length))
    }
}

fn reload(file: &[u8]) -> Result<AnyModel> {
    load_from_with(file, &Decoders::new().encoder(Letters))
}

/// Mends the length and the checksum, so that mutations reach the records.
fn repaired(input: &[u8]) -> Vec<u8> {
    let mut file = input.to_vec();
    if let Some((header, body)) = file.split_at_mut_checked(HEADER) {
        header[12..20].copy_from_slice(&(body.len() as u64).to_le_bytes());
        header[20..].copy_from_slice(&crc32(body).to_le_bytes());
    }
    file
}

fn crc32(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
    let add = |crc: u32, &byte: &u8| (0..8).fold(crc ^ u32::from(byte), shift);
    !bytes.iter().fold(!0, add)
}

fn exercise(model: &AnyModel) {
    let last = model.nfeatures() - 1;
    let x = sprs::CsMat::new(
        (2, last + 1),
        vec![0, 1, 2],
        vec![last / 2, last],
        vec![1.0, 2.5],
    );
    predict(model, &x);
    let mut saved = Vec::new();
    save_to(model, &mut saved).expect("what loads can be saved");
    reload(&saved).expect("what is saved loads");
    // Dense rows for a wider model are valid, but only slower.
    if last >= 1000 {
        return;
    }
    let cell = |(row, at): (usize, usize)| [0.0, 1.0, 2.5, 1e300][(row + at * row) % 4];
    predict(model, &Array2::from_shape_fn((3, model.nfeatures()), cell));
    let options = ReadOptions::new().unlabelled(true).like(model.schema());
    if let Ok(table) = options.read_from(TABLE.as_bytes()) {
        predict(model, &table);
    }
    serve(model);
    let selected = model.selected_features();
    assert!(selected.iter().all(|&feature| feature < model.nfeatures()));
    let _ = model.warnings();
    let _ = model.downcast_ref().map(GridSearch::to_string);
}

fn serve(model: &AnyModel) {
    let cell = |column: &Column| match column.categories() {
        Some(all) => all.first().cloned().unwrap_or_default(),
        None if column.is_text() => "Where’s my parcel? 包裹 👍🏽".into(),
        None => "1.5".into(),
    };
    let cells = Vec::from_iter(
        model
            .schema()
            .columns()
            .unwrap_or_default()
            .iter()
            .map(cell),
    );
    let tagger = Tagger::new(model.clone());
    if let Ok(tags) = tagger.predict(&cells) {
        assert!(tags.iter().all(|tag| !tag.score.is_nan()));
        let _ = tagger.top(&cells, 2);
        let _ = tagger.explain(&cells, 1);
    }
}

fn predict(model: &AnyModel, x: &dyn AsFeatures) {
    if let Ok(scores) = model.decision_function(x) {
        assert!(!scores.iter().any(|score| score.is_nan()));
    }
    if let Ok(probabilities) = model.probabilities(x) {
        assert!(probabilities.iter().all(|p| (0.0..=1.0).contains(p)));
    }
    if let Ok(predicted) = model.try_predict(x) {
        assert_eq!(predicted.ncols(), model.nlabels());
    }
}
