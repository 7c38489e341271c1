//! What a file holds of an encoder, and of the texts' vectors.

use linfa_multilabel::ndarray::{Array1, Array2, s};
use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::*;

fn decoders() -> Decoders {
    Decoders::new().encoder(Thesaurus::default())
}

#[test]
fn a_saved_model_needs_its_own_encoder_and_then_predicts_the_same() -> Result<()> {
    let (data, test) = (
        synonyms(120, 4, 0).with_encoder(Thesaurus::default())?,
        synonyms(20, 4, 1),
    );
    for method in [
        auto().boxed(),
        presets::many_labels().boxed(),
        presets::epcc(0).boxed(),
    ] {
        let model = method.fit(&data)?;
        let file = bytes_of(&model);
        let loaded = load_from_with(&file[..], &decoders().encoder(foreign()))?;
        assert_eq!(loaded.probabilities(&test)?, model.probabilities(&test)?);
        assert_eq!(bytes_of(&loaded), file);

        assert_refused(
            load_from(&file[..]),
            "needs the encoder `thesaurus/false`, which is no part of the file",
        );
        let other = Decoders::new().encoder(foreign());
        assert_refused(
            load_from_with(&file[..], &other),
            "given a different one, `thesaurus/true`",
        );
    }
    Ok(())
}

#[test]
fn shares_give_the_model_of_one_fit() -> Result<()> {
    let data = synonyms(200, 50, 0).with_encoder(Thesaurus::default())?;
    let shares = [1, 2, 3].map(|number| {
        Shard::new(number, 3)
            .unwrap()
            .fit(&presets::many_labels(), &data)
            .unwrap()
    });
    let joined = Share::join_with(shares, &decoders())?;
    assert_eq!(
        bytes_of(&joined),
        bytes_of(&presets::many_labels().fit(&data)?)
    );
    Ok(())
}

#[test]
fn an_added_label_uses_the_models_encoder_and_changes_no_other() -> Result<()> {
    let base =
        presets::many_labels().fit(&synonyms(120, 4, 0).with_encoder(Thesaurus::default())?)?;
    let (mut texts, tags) = texts_and_tags(150, 5, 1);
    texts
        .iter_mut()
        .for_each(|text| text.insert_str(0, "urgent "));
    let (more, test) = (MultiLabelData::from_tags(texts, tags)?, synonyms(100, 5, 2));
    let shard = Shard::new(1, 1)?.adding_to(base.clone());
    let grown = Share::join_with([shard.fit(&presets::many_labels(), &more)?], &decoders())?;
    assert!(grown.nfeatures() > base.nfeatures() && micro_f1(&grown, &test) > 0.9);
    assert_eq!(
        grown.probabilities(&test)?.slice(s![.., ..4]),
        base.probabilities(&test)?
    );
    assert_refused(
        shard.fit(&presets::many_labels(), &more.with_encoder(foreign())?),
        "not fitted with it",
    );
    Ok(())
}

const SECRET: &str = "ada lovelace has gout";

/// Two hundred rows, and one more with the last label to itself. The labels have no names, which would be further rows.
fn with_secret() -> Result<MultiLabelData> {
    let (mut texts, _) = texts_and_tags(200, 4, 0);
    texts.push(SECRET.into());
    let label_of = |row: usize| if row < 200 { row % 4 } else { 4 };
    let labels = Array2::from_shape_fn((201, 5), |(row, label)| label == label_of(row));
    MultiLabelData::new(texts, &labels)?.with_encoder(Thesaurus::default())
}

/// The cosine of the secret text's vector with its tag's weights.
fn resemblance(method: &AnyEstimator, data: &MultiLabelData) -> Result<f64> {
    let mut model = method.fit(data)?;
    if let Some(pipeline) = model.downcast_ref::<Pipeline>() {
        let blend = pipeline.model().downcast_ref::<Blend>().unwrap();
        model = blend.members()[0].1.clone();
    }
    let links = match model.downcast_ref::<BinaryRelevance>() {
        Some(relevance) => relevance.links(),
        None => model.downcast_ref::<ClassifierChain>().unwrap().links(),
    };
    let link = links.iter().find(|link| link.label() == 4).unwrap();
    let weights = link
        .downcast_ref::<LinearModel>()
        .unwrap()
        .weights()
        .to_vec();
    let weights = Array1::from(weights[..DIMENSIONS].to_vec());
    let secret = Thesaurus::default()
        .encode(&[SECRET])?
        .row(0)
        .mapv(f64::from);
    Ok(weights.dot(&secret)
        / (weights.dot(&weights) * secret.dot(&secret))
            .sqrt()
            .max(1e-12))
}

#[test]
fn the_weights_of_a_tag_with_one_row_are_not_that_rows_vector() -> Result<()> {
    let (private, public) = (with_secret()?, with_secret()?.with_min_support(1)?);
    for method in [
        // Alone, `auto` would drop the encoder from the public data, whose terms give the tags away.
        Pipeline::params(auto())
            .vectoriser(Vectoriser::new())
            .boxed(),
        presets::many_labels().boxed(),
        presets::cc_dp().boxed(),
        presets::pcc().boxed(),
    ] {
        let (hidden, open) = (
            resemblance(&method, &private)?,
            resemblance(&method, &public)?,
        );
        assert!(hidden < 0.4 && open > 0.8, "{method:?}: {hidden}, {open}");
    }
    Ok(())
}

#[test]
fn a_model_that_weighs_single_vectors_is_not_saved() -> Result<()> {
    let code = presets::cca().fit(&with_secret()?)?;
    assert_refused(
        save_to(&code, Vec::new()),
        "the vectors of a rare label's texts",
    );

    // These have no rare term.
    let texts = Vec::from_iter((0..12).map(|row| format!("ticket 10000{row}")));
    let few = MultiLabelData::from_tags(texts, (0..12).map(|row| [tag(row % 6)]))?;
    let words = Pipeline::params(presets::br()).vectoriser(Vectoriser::words());
    let model = words.fit(&few.with_encoder(Thesaurus::default())?)?;
    assert_refused(save_to(&model, Vec::new()), "the vectors of single texts");
    Ok(())
}
