//! Every method on text, alone and inside folds.

use std::sync::{Arc, Mutex};

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::{micro_f1, texts_and_tags, tickets};

#[test]
fn every_preset_takes_text() {
    // `auto-f1` gives every row a label.
    let [train, test] = [1, 2].map(|seed| tickets(150, 0.0, seed).drop_unlabelled().unwrap());
    for name in presets::names() {
        let model = presets::by_name(name, 0).unwrap().fit(&train).unwrap();
        let score = micro_f1(&model, &test);
        assert!(score > 0.7, "{name}: {score}");
        assert_eq!(
            model.try_predict(&["", "refund"]).unwrap().nrows(),
            2,
            "{name}"
        );
    }
}

/// Notes the features that each fit is given.
#[derive(Clone, Default)]
struct Spy(Arc<Mutex<Vec<Vec<String>>>>);

impl Estimator for Spy {
    type Model = BinaryRelevance;

    fn train(&self, data: &TrainingSet<'_>) -> Result<BinaryRelevance> {
        self.0
            .lock()
            .unwrap()
            .push(data.schema().feature_names().unwrap().into());
        presets::br().train(data)
    }
}

#[test]
fn a_fold_learns_no_term_from_the_rows_that_it_holds_out() {
    let texts = Vec::from_iter((0..12).map(|row| format!("common fold{}", row % 3)));
    let data = MultiLabelData::from_tags(texts, (0..12).map(|row| [["a", "b"][row % 2]])).unwrap();
    let spy = Spy::default();
    let piped = Pipeline::params(spy.clone()).vectoriser(Vectoriser::words());
    for method in [spy.clone().boxed(), piped.boxed()] {
        cross_validate(&method, &data, &Folds::modulo(3), &[Metric::micro_f1()]).unwrap();
        let seen = std::mem::take(&mut *spy.0.lock().unwrap());
        let own = |names: &Vec<String>| {
            names
                .iter()
                .filter(|it| it.starts_with("text:fold"))
                .count()
        };
        assert_eq!(Vec::from_iter(seen.iter().map(own)), [2, 2, 2]);
    }
}

#[test]
fn a_search_can_choose_the_vectoriser() {
    let texts = (0..60).map(|row| ["not good but bad", "not bad but good"][row % 2]);
    let tags = (0..60).map(|row| [["complaint", "praise"][row % 2]]);
    let data = MultiLabelData::from_tags(Vec::from_iter(texts), tags).unwrap();
    let search = GridSearch::params(&Grid::new("words", [1, 2]), |words| {
        Pipeline::params(presets::br()).vectoriser(Vectoriser::words().word_grams(words))
    });
    assert_eq!(micro_f1(&search.fit(&data).unwrap(), &data), 1.0);
}

#[test]
fn only_the_other_columns_get_warnings_about_their_units() {
    let (mut texts, tags) = texts_and_tags(60, 0.0, 1);
    texts[0] = "parcel ".repeat(100_000);
    let doses = ndarray::Array2::from_shape_fn((60, 1), |cell| cell.0 as f64 * 1e-9);
    let x = FeatureMatrix::from(doses)
        .with_names(["dose"])
        .unwrap()
        .with_text("text", texts)
        .unwrap();
    let params = Pipeline::params(presets::br()).vectoriser(Vectoriser::words().tf_idf(false));
    let warnings = params
        .fit(&MultiLabelData::from_tags(x, tags).unwrap())
        .unwrap()
        .warnings();
    assert!(
        matches!(&warnings[..], [only] if only.to_string().contains("`dose`")),
        "{warnings:?}"
    );
}
