//! What a fit makes of an encoder.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::transform::Impute;
use linfa_multilabel::validation::Folds;
use linfa_multilabel::*;

use crate::common::{assert_refused, on_threads};
use crate::*;

#[test]
fn synonyms_that_share_no_term_are_learnt_through_the_encoder() -> Result<()> {
    let (data, test) = (synonyms(120, 4, 0), synonyms(200, 4, 1));
    assert!(micro_f1(&auto().fit(&data)?, &test) < 0.5);
    let data = data.with_encoder(Thesaurus::default())?;
    for method in [
        auto().boxed(),
        Pipeline::params(auto()).step(Impute::mean()).boxed(),
        Pipeline::params(auto())
            .vectoriser(Vectoriser::words())
            .boxed(),
        presets::many_labels().boxed(),
        presets::br().boxed(),
        presets::cc_dp().boxed(),
        presets::pcc().boxed(),
    ] {
        assert!(micro_f1(&method.fit(&data)?, &test) > 0.9, "{method:?}");
    }
    Ok(())
}

#[test]
fn a_tag_without_rows_is_found_by_the_meaning_of_its_name() -> Result<()> {
    let data = synonyms(240, 12, 0).with_tag_list([(tag(12), "")])?;
    let data = data.with_encoder(Thesaurus::default())?;
    for method in [auto().boxed(), presets::many_labels().boxed()] {
        let tagger = Tagger::new(method.fit(&data)?);
        assert_eq!(tagger.top("help qwert_000012", 1)?[0].name, tag(12));
    }
    Ok(())
}

#[test]
fn auto_drops_an_encoder_that_knows_nothing_of_the_texts() -> Result<()> {
    for ntags in [4, 200] {
        // Without a number, a word is a term that no encoder here understands.
        let text = |row: usize| format!("w{} v{}", row % ntags, row / ntags);
        let rows = 0..ntags * 8 + 200;
        let tags = rows
            .clone()
            .map(|row| [format!("c{}", (row + usize::from(row % 7 == 0)) % ntags)]);
        let data = MultiLabelData::from_tags(Vec::from_iter(rows.map(text)), tags)?;
        let model = auto().fit(&data.clone().with_encoder(foreign())?)?;
        let opened = load_from(&bytes_of(&model)[..]);
        assert!(opened.is_ok(), "{:?}", model.choices());
        assert_eq!(
            model.probabilities(&data)?,
            auto().fit(&data)?.probabilities(&data)?
        );
    }
    Ok(())
}

#[test]
fn auto_chooses_the_share_for_many_tags_too() -> Result<()> {
    let model = auto().fit(&synonyms(1200, 200, 0).with_encoder(Thesaurus::default())?)?;
    assert!(model.choices()[0].contains("The encoder's share"));
    assert!(micro_f1(&model, &synonyms(400, 200, 1)) > 0.9);
    Ok(())
}

#[test]
fn each_text_is_encoded_once_for_all_folds_and_fits() -> Result<()> {
    let (mut texts, mut tags) = texts_and_tags(90, 3, 0);
    texts.extend([format!(" {} ", texts[0]), "  ".into()]);
    tags.extend([tags[0].clone(), tags[1].clone()]);
    let encoder = Arc::new(Thesaurus::default());
    let data = MultiLabelData::from_tags(texts, tags)?.with_encoder(encoder.clone())?;
    validation::cross_validate(
        &presets::br(),
        &data,
        &Folds::shuffled(4),
        &[Metric::micro_f1()],
    )?;
    assert_eq!(encoder.seen.lock().unwrap().len(), 90);

    let model = auto().fit(&data)?;
    model.try_predict(&data)?;
    let seen = std::mem::take(&mut *encoder.seen.lock().unwrap());
    assert_eq!(
        (seen.len(), HashSet::<&String>::from_iter(&seen).len()),
        (93, 93)
    );

    // The model keeps no text, and encodes a new one once for all its outputs.
    let tagger = Tagger::new(model);
    tagger.predict(&*seen[0])?;
    tagger.explain(&*seen[0], 3)?;
    validation::evaluate(tagger.model(), &synonyms(30, 3, 1))?;
    assert_eq!(encoder.seen.lock().unwrap().len(), 32);
    Ok(())
}

#[test]
fn encoding_reports_its_progress_and_can_be_cancelled() -> Result<()> {
    let encoder = Arc::new(Thesaurus::default());
    let data = synonyms(640, 4, 0).with_encoder(encoder.clone())?;
    let (mut reports, mut resumed) = (Vec::new(), Vec::new());
    let watched = data.as_training_set()?.with_observer(|it| {
        reports.push((it.stage, it.done, it.total));
        match it.done {
            ..64 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    });
    assert!(matches!(
        on_threads(1, || auto().fit(&watched)),
        Err(Error::Cancelled)
    ));
    drop(watched);
    assert_eq!(
        reports,
        [0, 32, 64].map(|done| (Stage::Encoding, done, 640))
    );
    assert_eq!(encoder.seen.lock().unwrap().len(), 64);

    presets::br().fit(&data.as_training_set()?.with_observer(|it| {
        resumed.extend((it.stage == Stage::Encoding).then_some(it.total));
        ControlFlow::Continue(())
    }))?;
    assert_eq!(resumed[0], 576);
    Ok(())
}

#[test]
fn the_number_of_threads_changes_no_model() {
    let fit = || {
        bytes_of(
            &auto()
                .fit(
                    &synonyms(100, 25, 0)
                        .with_encoder(Thesaurus::default())
                        .unwrap(),
                )
                .unwrap(),
        )
    };
    assert_eq!(on_threads(1, fit), on_threads(3, fit));
}

#[test]
fn an_explanation_has_one_item_for_the_encoder() -> Result<()> {
    let (texts, tags) = texts_and_tags(120, 4, 0);
    let ages = Array2::from_shape_fn((120, 1), |(row, _)| (row % 17) as f64);
    let x = FeatureMatrix::from(ages).with_names(["age"])?;
    let x = x
        .with_text("title", &texts)?
        .with_text("body", texts_and_tags(120, 4, 1).0)?;
    let data = MultiLabelData::from_tags(x, tags)?.with_encoder(Thesaurus::default())?;
    let trees = BinaryRelevance::params(BoostedTrees::new());
    for method in [
        auto().boxed(),
        presets::many_labels().boxed(),
        presets::pcc().boxed(),
        trees.boxed(),
    ] {
        let tagger = Tagger::new(method.fit(&data)?);
        let row = [
            ("age", "3"),
            ("title", "help qwert_000002"),
            ("body", "please yuiop_000002"),
        ];
        let explanation = &tagger.explain(row, 1)?[0];
        let effects = effects_of(explanation, EffectKind::Encoder);
        assert_eq!(
            (&*explanation.tag.name, effects.len()),
            ("login", 1),
            "{explanation}"
        );
        assert!(effects[0].amount > 0.5 && effects_of(explanation, EffectKind::Feature).len() <= 1);
        assert!(explanation.to_string().contains("the encoder +"));

        let blank = &tagger.explain([("age", "3")], 1)?[0];
        assert!(effects_of(blank, EffectKind::Encoder).is_empty(), "{blank}");
    }
    Ok(())
}

struct Faulty(fn(&[&str]) -> Result<Array2<f32>>);

impl Encoder for Faulty {
    fn id(&self) -> String {
        "faulty".into()
    }

    fn encode(&self, texts: &[&str]) -> Result<Array2<f32>> {
        self.0(texts)
    }
}

#[test]
fn bad_vectors_and_data_without_text_are_refused() -> Result<()> {
    for (encoder, cause) in [
        (
            Faulty(|_| Err(Error::custom("no quota left"))),
            "no quota left",
        ),
        (
            Faulty(|_| Ok(Array2::ones((1, 4)))),
            "1 vectors for 32 texts",
        ),
        (
            Faulty(|texts| Ok(Array2::ones((texts.len(), 0)))),
            "empty vectors",
        ),
        (
            Faulty(|texts| Ok(Array2::ones((texts.len(), texts.len())))),
            "vectors of 8 numbers, and earlier of 32",
        ),
        (
            Faulty(|texts| Ok(Array2::from_elem((texts.len(), 4), f32::NAN))),
            "not finite for `",
        ),
    ] {
        let data = synonyms(40, 4, 0).with_encoder(encoder)?;
        assert_refused(on_threads(1, || auto().fit(&data)), cause);
    }
    for constant in [
        Faulty(|texts| Ok(Array2::zeros((texts.len(), 4)))),
        Faulty(|texts| Ok(Array2::from_elem((texts.len(), 4), f32::MAX))),
    ] {
        let data = synonyms(40, 12, 0).with_encoder(constant)?;
        for method in [auto().boxed(), presets::many_labels().boxed()] {
            assert!(
                method
                    .fit(&data)?
                    .probabilities(&data)?
                    .iter()
                    .all(|it| it.is_finite())
            );
        }
    }
    let numbers = synthetic::ChainData::new(20, 2, 2).generate()?;
    assert_refused(numbers.with_encoder(foreign()), "no column of raw text");
    Ok(())
}
