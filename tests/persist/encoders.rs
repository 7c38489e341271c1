//! The records of an embedding, of the names' vectors and of the user's vectors.

use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::*;

use crate::by_hand::file;
use crate::{assert_says, own, refusal};

/// Counts three letters. Fixtures depend on it.
pub(crate) struct Letters;

impl Encoder for Letters {
    fn id(&self) -> String {
        "letters/1".into()
    }

    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        let count =
            |(row, at): (usize, usize)| texts[row].matches(['a', 'e', 'i'][at]).count() as f32;
        Ok(Array2::from_shape_fn((texts.len(), 3), count))
    }
}

const EMBEDDING: &str = "15 ('letters/1 0 3 [0.6f 0.0f 0.0f] 2.0)";
const NAME_VECTORS: &str = "16 4 [1.0 2.0 3.0 4.0] 3 [0.0f 0.6f 0.8f]";

/// One label on an embedding and a term. Its stage has the margin's slope 1 and intercept −0.4, and f is 0.5.
fn model(embedding: &str, name_vectors: &str) -> Vec<u8> {
    let others = ["0.0"; 18].join(" ");
    file(&format!(
        "1 [1 ('text 0)] 4 [8 (1 (0 0) 1 0 0 1 (0 'late) 0) 1 0, {embedding}, {name_vectors},
        14 (24 [1.0 1.0 1.0 1.0 0.0 -0.4 {others}] 1 [(4.0f 0 0.0f 0 0.0f 0.0f)] 0 0.5 0)]
        (4 1 (1 0) 0) 0 1 [(0 0 1 (0 4 7.0 0.25 7.0 0.125) -1.0 0 0 0)]"
    ))
}

#[test]
fn an_embedding_and_the_names_vectors_score_as_the_format_says() -> Result<()> {
    let model = load_from_with(&model(EMBEDDING, NAME_VECTORS)[..], &own::decoders())?;
    assert_eq!(
        model.schema().feature_names().unwrap()[2..],
        ["text:<encoder.2>", "text:late"]
    );
    // The vector is (0.6, 0.8, 0), so its features are (0, 2, 0) and its cosine is 0.6.
    let scores = model.decision_function(&["late aa eee", ""])?;
    let margin = -1.0 + 2.0 * 0.25 + 0.125;
    assert!((scores[[0, 0]] - (margin + 3.0 * (1.0 + 2.0 * 0.5) + 3.0 * 1.5)).abs() < 1e-5);
    assert!((scores[[1, 0]] + 1.0).abs() < 1e-12);
    Ok(())
}

#[test]
fn inconsistent_records_are_refused() {
    for (embedding, name_vectors, cause) in [
        (
            "15 ('letters/1 0 3 [NaNf 0.0f 0.0f] 2.0)",
            NAME_VECTORS,
            "out of range",
        ),
        (
            "15 ('letters/1 0 3 [0.6f 0.0f 0.0f] inf)",
            NAME_VECTORS,
            "out of range",
        ),
        (
            "15 ('letters/1 0 2 [0.6f 0.0f] 2.0)",
            NAME_VECTORS,
            "feature names",
        ),
        (
            EMBEDDING,
            "16 4 [1.0 2.0 3.0 4.0] 2 [0.0f 0.6f]",
            "do not suit",
        ),
        (
            EMBEDDING,
            "16 4 [1.0 2.0 3.0 4.0] 3 [0.0f 0.6f 9.0f]",
            "do not suit",
        ),
        (
            EMBEDDING,
            "16 3 [1.0 2.0 3.0] 3 [0.0f 0.6f 0.8f]",
            "expected 28",
        ),
        (EMBEDDING, EMBEDDING, "follows no vocabulary"),
    ] {
        let refusal = load_from_with(&model(embedding, name_vectors)[..], &own::decoders());
        assert_says(&refusal.unwrap_err().to_string(), cause);
    }
    let with = |wrappers: &str| file(&format!("0 {wrappers} (3 1 0 0) 0 1 [(0 0 (0 1))]"));
    for (wrappers, cause) in [
        ("2 [11 0 0, 17 1 (2 2)]", "out of range"),
        ("2 [11 0 0, 17 2 (0 2) (1 1)]", "out of range"),
        ("2 [11 0 0, 17 0]", "empty"),
        ("1 [17 1 (0 2)]", "out of place"),
        ("1 [16 0 0]", "out of place"),
    ] {
        assert_says(&refusal(&with(wrappers)), cause);
    }
    let model = load_from(&with("2 [11 0 0, 17 1 (1 2)]")[..]).unwrap();
    let refusal = model
        .try_predict(&array![[0.0, 1.0, f64::NAN]])
        .unwrap_err();
    assert_says(&refusal.to_string(), "lacks the vector `1 to 2`");
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let words = ["alpaca", "referee", "invisibility"];
    let text = |row: usize| format!("late {}{}", &words[row % 3][row % 2..], row);
    let texts = Vec::from_iter((0..60).map(text));
    let tagged = MultiLabelData::from_tags(texts, (0..60).map(|row| [words[row % 3]])).unwrap();

    let vectors = (0..60).map(|row| [0.5 + f64::from(row % 2), f64::from(row % 7) / 4.0]);
    let table = Table::new()
        .vectors("v", vectors)
        .label("odd", (0..60).map(|row| row % 2 == 1));
    vec![
        (
            "own-encoder",
            AnyModel::new(
                presets::many_labels()
                    .fit(&tagged.with_encoder(Letters).unwrap())
                    .unwrap(),
            ),
        ),
        ("vectors", AnyModel::new(presets::br().fit(&table).unwrap())),
    ]
}
