//! The records for text columns.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::transform::Scale;
use linfa_multilabel::*;

use crate::by_hand::file;
use crate::{assert_same, assert_says, bytes_of, public, refusal, reloaded};

/// With each rule of the tokeniser in them, so that a fixture notices a change.
const QUERIES: [&str; 5] = [
    "Where’s my PARCEL?!",
    "ｉｎｖｏｉｃｅ 👍🏽 late late",
    "包裹晚了",
    "",
    "zzz",
];

pub(crate) fn table(has_price: bool) -> MultiLabelData {
    let row = |row: usize| {
        let (text, tag) = [
            ("where's my parcel?", "post"),
            ("invoice 👍🏽", "bill"),
            ("包裹 late", "post"),
        ][row % 3];
        format!(
            "{text},{},{}\n",
            row * 7 % 11,
            if row.is_multiple_of(7) { "bill" } else { tag }
        )
    };
    let file = format!("text,price,tags\n{}", String::from_iter((0..30).map(row)));
    let options = io::ReadOptions::new().text(["text"]).tags("tags");
    let options = options.ignore((!has_price).then_some("price"));
    public(options.read_from(file.as_bytes()).unwrap())
}

/// `None` unless the model has a text column.
pub(crate) fn queries(model: &dyn MultiLabelModel) -> Option<FeatureMatrix> {
    model
        .schema()
        .columns()?
        .iter()
        .find(|column| column.is_text())?;
    let prices = FeatureMatrix::from(ndarray::Array2::from_shape_fn((5, 1), |cell| cell.0 as f64));
    Some(
        prices
            .with_names(["price"])
            .unwrap()
            .with_text("text", QUERIES)
            .unwrap(),
    )
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let hashed = Vectoriser::words().word_grams(2).hashing(6).tf_idf(false);
    let hashed = Pipeline::params(presets::cc())
        .vectoriser(hashed)
        .step(Scale::max_abs());
    vec![
        (
            "text-auto",
            presets::auto(Metric::micro_f1())
                .boxed()
                .fit(&table(false))
                .unwrap(),
        ),
        ("text-hashed", hashed.boxed().fit(&table(true)).unwrap()),
    ]
}

#[test]
fn text_models_load_as_they_were_saved() {
    let others = ["auto", "ecc", "ccnet", "ml-knn", "cca", "lp-tree"];
    let others = others.map(|name| {
        (
            name,
            presets::by_name(name, 0)
                .unwrap()
                .fit(&table(true))
                .unwrap(),
        )
    });
    for (name, model) in models().into_iter().chain(others) {
        let (loaded, x) = (reloaded(&model), queries(&model).unwrap());
        assert_same(name, &model, &loaded, &x);
        assert!(bytes_of(&loaded) == bytes_of(&model), "{name}");
        let [before, after] =
            [model, loaded].map(|it| Tagger::new(it).explain((&x, 0), 2).unwrap());
        assert_eq!(before, after, "{name}");
    }
}

#[test]
fn a_hashed_model_holds_no_word() {
    let has_word = |model: &AnyModel| bytes_of(model).windows(6).any(|bytes| bytes == b"parcel");
    assert_eq!(
        Vec::from_iter(models().iter().map(|it| has_word(&it.1))),
        [true, false]
    );
}

/// From `docs/model-format.md`: a curve around a link that weighs the word `a` and the run `bb`.
#[test]
fn a_text_model_by_hand() {
    let terms = "3 [0 'a, 0 'c, 1 'bb] 1 (3 3.0 4.0 1.0)";
    let vocabulary = format!("8 (1 0 0) 1 (1 2 2) 0 {terms} 1 0");
    let blend = "4 (1 1.0) (4 128 0 1 0) 0 (1 0.5 1.0 1.0) 0";
    let link = "0 0 1 (2 2 [0 5.0f, 1 0.25f]) -1.0 1 0 0";
    let words = format!("1 [1 ['text 0]] 2 [{vocabulary}, {blend}] (3 1 (1 0) 0) 0 1 [{link}]");
    let model = load_from(&file(&words)[..]).unwrap();
    assert_eq!(bytes_of(&model), file(&words));
    // The words are 3/5 and 4/5, and the run is 1. Equal slopes add 2 to the score.
    let tag = Tagger::new(model).top("A c abba", 1).unwrap().remove(0);
    assert!((tag.score - 2.25).abs() < 1e-12, "{tag:?}");
    assert!((tag.probability.unwrap() - 1.0 / (1.0 + (-4.75_f64).exp())).abs() < 1e-12);
    for (old, new, cause) in [
        ("0 'c", "0 'a", "different terms"),
        ("0 'c", "2 7", "hashing"),
        ("4.0", "NaN", "IDF"),
        ("8 (1 0 0)", "8 (1 0 1)", "column"),
        ("4.0 1.0) 1 0", "4.0 1.0) 1 (1 3)", "additions"),
        ("1 0.25f", "2 0.25f", "below 3, but one is 3"),
    ] {
        assert_says(&refusal(&file(&words.replace(old, new))), cause);
    }
}
