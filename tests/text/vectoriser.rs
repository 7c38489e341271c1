//! Terms and their values.

use std::collections::BTreeMap;

use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::transform::Scale;
use linfa_multilabel::*;

use crate::common::{assert_refused, on_threads};
use crate::tickets;

const CORPUS: [&str; 4] = ["The cat sat", "the cat, the CAT!", "A dog sat!", "dog days"];

fn learn(vectoriser: Vectoriser, texts: &[&str]) -> Result<Schema> {
    let labels = Array2::<bool>::default((texts.len(), 1));
    let data = MultiLabelData::new(texts, &labels)?;
    Ok(data
        .as_training_set()?
        .vectorise(&vectoriser)?
        .schema()
        .clone())
}

fn code(schema: &Schema, text: &str) -> BTreeMap<String, f64> {
    let (texts, names) = ([text], schema.feature_names().unwrap());
    let x = schema.admit(&texts).unwrap();
    (x.row(0)
        .map(|(at, value)| (names[at]["text:".len()..].into(), value)))
    .collect()
}

fn words_of(text: &str) -> Vec<String> {
    code(
        &learn(Vectoriser::words().min_rows(1), &[text]).unwrap(),
        text,
    )
    .into_keys()
    .collect()
}

/// From scikit-learn 1.9's `TfidfVectorizer(min_df=2, sublinear_tf=True)`, for words and for `char_wb`.
#[test]
fn the_values_are_those_of_scikit_learn() {
    let schema = learn(Vectoriser::new().char_grams(2..=3), &CORPUS).unwrap();
    let expected: [(f64, &[&str]); 5] = [
        (0.45329466, &["!", "sat"]),
        (0.76749457, &["cat"]),
        (0.3581136, &["[ c]", "[ ca]", "[ca]", "[cat]"]),
        (0.35935311, &["[at]"]),
        (
            0.21150766,
            &[
                "[ s]", "[ sa]", "[! ]", "[at!]", "[sa]", "[sat]", "[t!]", "[t! ]",
            ],
        ),
    ];
    let found = code(&schema, "Cat cat sat! new");
    assert_eq!((schema.nfeatures(), found.len()), (5 + 27, 16));
    for (value, terms) in expected {
        assert!(
            terms.iter().all(|&term| (found[term] - value).abs() < 1e-8),
            "{found:?}"
        );
    }
}

#[test]
fn words_marks_and_emoji_follow_unicode() {
    assert_eq!(words_of("Don’t STOP!!"), ["!", "don't", "stop"]);
    assert_eq!(words_of("ok👍🏽👨‍👩‍👧"), ["ok", "👍🏽", "👨‍👩‍👧"]);
    assert_eq!(
        words_of("Pa\u{308}ivä PÄIVÄ ｆｕｌｌ full"),
        ["full", "päivä"]
    );
    assert_eq!(words_of("ΟΔΟΣ οδος"), ["οδοσ"]);
    assert_eq!(
        words_of("配送\u{3000}慢\r\n3.50"),
        ["3.50", "慢", "送", "配"]
    );
}

#[test]
fn the_settings_choose_the_terms() {
    let names = |vectoriser| {
        learn(vectoriser, &CORPUS)
            .unwrap()
            .feature_names()
            .unwrap()
            .join("|")
    };
    assert!(names(Vectoriser::words().word_grams(2)).contains("text:the cat"));
    assert_eq!(
        names(
            Vectoriser::new()
                .word_grams(0)
                .char_grams(2..=2)
                .min_rows(3)
        ),
        "text:[at]"
    );
    assert_eq!(names(Vectoriser::new().max_terms(1)), "text:[at]");
    let counts = learn(Vectoriser::words().tf_idf(false), &CORPUS).unwrap();
    assert_eq!(
        code(&counts, "cat CAT dog"),
        [("cat".into(), 2.0), ("dog".into(), 1.0)].into()
    );

    assert_refused(
        learn(Vectoriser::words().word_grams(0), &CORPUS),
        "word_grams",
    );
    assert_refused(
        learn(Vectoriser::new().char_grams(0..=3), &CORPUS),
        "char_grams",
    );
    assert_refused(learn(Vectoriser::new().hashing(33), &CORPUS), "hashing");
    assert_refused(
        learn(Vectoriser::new(), &["", " "]),
        "no term of column `text`",
    );
}

#[test]
fn hashing_gives_the_same_values_without_the_words() {
    let values = |vectoriser| {
        let coded = code(&learn(vectoriser, &CORPUS).unwrap(), "cat cat sat");
        let mut values: Vec<f64> = coded.values().copied().collect();
        values.sort_by(f64::total_cmp);
        (values, coded.keys().all(|name| name.starts_with('#')))
    };
    assert_eq!(
        values(Vectoriser::words().hashing(24)),
        (values(Vectoriser::words()).0, true)
    );
    assert_eq!(
        learn(Vectoriser::new().hashing(2), &CORPUS)
            .unwrap()
            .nfeatures(),
        4
    );
}

#[test]
fn a_row_s_weight_counts_as_copies() {
    let labels = array![[0], [1], [0], [1]];
    let data = MultiLabelData::new(CORPUS, &labels).unwrap();
    let weighted = data
        .as_training_set()
        .unwrap()
        .with_weights([2.0, 1.0, 1.0, 0.0])
        .unwrap();
    let copies = learn(
        Vectoriser::new(),
        &[CORPUS[0], CORPUS[0], CORPUS[1], CORPUS[2]],
    )
    .unwrap();
    let weighted = weighted.vectorise(&Vectoriser::new()).unwrap();
    assert_eq!(
        code(weighted.schema(), "the dog sat"),
        code(&copies, "the dog sat")
    );
}

#[test]
fn threads_change_no_term_and_no_value() {
    let data = tickets(30_000, 0.0, 1);
    let coded = || {
        let coded = data
            .as_training_set()
            .unwrap()
            .vectorise(&Vectoriser::words().word_grams(3))
            .unwrap();
        (coded.schema().clone(), coded.records().to_sparse())
    };
    assert!(on_threads(1, coded) == on_threads(3, coded));
}

#[test]
fn columns_keep_their_places_and_scaling_spares_the_terms() {
    let x = FeatureMatrix::from(array![[10.0], [30.0]])
        .with_names(["price"])
        .unwrap();
    let x = x
        .with_text("title", ["a", "a b"])
        .unwrap()
        .with_text("body", ["b c", "b"])
        .unwrap();
    let data = MultiLabelData::new(x, &array![[0], [1]]).unwrap();
    let params = Pipeline::params(presets::br()).vectoriser(Vectoriser::words());
    let model = params.step(Scale::max_abs()).fit(&data).unwrap();
    assert_eq!(
        model.schema().feature_names().unwrap(),
        ["price", "title:a", "body:b"]
    );
    assert_eq!(
        model.transform(&data).unwrap().to_dense(),
        array![[1.0 / 3.0, 1.0, 1.0], [1.0, 1.0, 1.0]]
    );

    let swapped = FeatureMatrix::from(array![[30.0]])
        .with_names(["price"])
        .unwrap();
    let swapped = swapped.with_text("body", ["b"]).unwrap();
    assert_refused(model.try_predict(&swapped), "title");
    let swapped = swapped.with_text("title", ["z"]).unwrap();
    assert_eq!(
        model.transform(&swapped).unwrap().to_dense(),
        array![[1.0, 0.0, 1.0]]
    );
}

#[test]
fn scaling_spares_the_terms_when_few_of_them_occur() {
    let many = String::from_iter((0..5000).map(|word| format!("w{word} ")));
    let x = FeatureMatrix::from(array![[0.0], [10.0], [30.0]]);
    let x = x.with_text("text", [&*many, "w7 w8", "w7"]).unwrap();
    let data = MultiLabelData::new(x, &array![[0], [0], [1]]).unwrap();
    let all = data.as_training_set().unwrap();
    let all = all.vectorise(&Vectoriser::words().min_rows(1)).unwrap();
    let few = all.select_rows(&[1, 2]).unwrap();
    let params = Pipeline::params(presets::br()).step(Scale::max_abs());
    let model = params.train(&few).unwrap();
    let mut expected = all.records().to_dense();
    expected.column_mut(0).mapv_inplace(|it| it / 30.0);
    assert!(model.transform(all.records()).unwrap().to_dense() == expected);
}
