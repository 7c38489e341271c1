//! The tags' names and descriptions as evidence.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, assert_within, generator};

const NAMES: usize = 60;

/// Eight letters that no other number's word shares a 4-gram with, but by chance.
fn word(number: usize) -> String {
    let mut random = generator(number as u64);
    (0..8).map(|_| random.gen_range('a'..='z')).collect()
}

/// A text has its tag's word among fillers. The tags are those below `end`, and `name` names them.
fn data(nrows: usize, end: usize, seed: u64, name: fn(usize) -> String) -> MultiLabelData {
    let mut random = generator(seed);
    let row = |_| {
        let tag = random.gen_range(0..end);
        let [a, b, c] = [(); 3].map(|()| word(1000 + random.gen_range(0..30)));
        (format!("{a} {b} {}. {c}", word(tag)), [name(tag)])
    };
    let (texts, tags): (Vec<_>, Vec<_>) = (0..nrows).map(row).unzip();
    MultiLabelData::from_tags(texts, tags).unwrap()
}

fn code(tag: usize) -> String {
    format!("c{tag:02}")
}

fn methods() -> [AnyEstimator; 2] {
    let auto = presets::auto(Metric::micro_f1());
    [auto.boxed(), presets::many_labels().boxed()]
}

fn micro_f1(model: &dyn MultiLabelModel, test: MultiLabelData) -> f64 {
    let labels = model.schema().label_names().unwrap().iter();
    let test = test.with_tag_list(labels.map(|name| (name, ""))).unwrap();
    validation::score(model, &test, &[Metric::micro_f1()]).unwrap()[0]
}

#[test]
fn a_name_or_a_description_finds_a_tag_of_few_rows_or_none() -> Result<()> {
    // A tag has three rows or so, too few for its word to be a term. A third of the tags have none.
    let named = data(120, 40, 0, word).with_tag_list((0..NAMES).map(|tag| (word(tag), "")))?;
    let synonyms = |tag| (code(tag), format!("{}, {}", word(500 + tag), word(tag)));
    let described = data(120, 40, 0, code).with_tag_list((0..NAMES).map(synonyms))?;
    for method in methods() {
        let score = micro_f1(&method.fit(&named)?, data(300, NAMES, 1, word));
        assert!(score > 0.95, "{score}");
        let model = method.fit(&described)?;
        let score = micro_f1(&model, data(300, NAMES, 1, code));
        assert!(score > 0.95 && model.warnings().is_empty(), "{score}");
        let without = method.fit(&data(120, 40, 0, code))?;
        assert!(micro_f1(&without, data(300, NAMES, 1, code)) < 0.5);
    }
    Ok(())
}

#[test]
fn names_that_mean_nothing_change_nothing() -> Result<()> {
    let coded = data(400, 20, 0, code);
    let unnamed = MultiLabelData::new(coded.records().clone(), coded.targets()?)?;
    // Each is in the texts, but in those of another tag.
    let misleading = (unnamed.clone()).with_label_names((1..=20).map(|tag| word(tag % 20)))?;
    let test = data(50, 20, 1, code);
    for method in methods() {
        let expected = method.fit(&unnamed)?.probabilities(&test)?;
        for data in [&coded, &misleading] {
            assert_eq!(method.fit(data)?.probabilities(&test)?, expected);
        }
    }
    Ok(())
}

#[test]
fn an_explanation_shows_the_name_and_adds_up() -> Result<()> {
    let train = data(300, 40, 0, word).with_tag_list([(word(50), "")])?;
    let [auto, many] = methods().map(|method| method.fit(&train).unwrap());
    let mean = Blend::from_members([(1.0, many.clone()), (2.0, many.clone())])?;
    for model in [auto, many, AnyModel::new(mean)] {
        let tagger = Tagger::new(model);
        for tag in [3, 50] {
            let text = format!("{} {}", word(1001), word(tag).to_uppercase());
            let all = tagger.explain(&text, 5)?;
            for why in &all {
                let sum = why.baseline + why.effects.iter().map(|it| it.amount).sum::<f64>();
                let probability = why.tag.probability.unwrap();
                assert!((sum - why.tag.score).abs() < 1e-6, "{why}");
                assert!((crate::common::sigmoid(sum) - probability).abs() < 1e-6);
            }
            let name = all[0].effects.iter().find(|it| it.kind == EffectKind::Name);
            assert_eq!(
                (&all[0].tag.name, &name.unwrap().name),
                (&word(tag), &word(tag))
            );
            assert!(name.unwrap().amount > 1.0 && all[0].to_string().contains("name match +"));
        }
        assert_eq!(tagger.explain("", 1)?[0].effects, []);
    }
    Ok(())
}

#[test]
fn names_are_matched_behind_a_pipeline_and_not_without_the_text() -> Result<()> {
    let (train, test) = (data(120, 40, 0, word), data(100, 40, 1, word));
    let hashed = Pipeline::params(presets::many_labels())
        .vectoriser(Vectoriser::words().hashing(12))
        .step(transform::Scale::max_abs());
    assert!(micro_f1(&hashed.fit(&train)?, test.clone()) > 0.85);

    let model = presets::many_labels().fit(&train)?;
    let plain = Pipeline::params(presets::many_labels()).fit(&train)?;
    let expected = model.probabilities(&test)?;
    assert_eq!(plain.probabilities(&test)?, expected);
    let terms = model.schema().admit(&test)?;
    assert_eq!(model.probabilities(&terms)?, expected);
    assert_refused(model.probabilities(&terms.to_sparse()), "give the raw text");
    Ok(())
}

#[test]
fn a_name_serves_beside_a_column_of_dates_with_gaps() -> Result<()> {
    let dated = |data: MultiLabelData| {
        let date = |(row, _)| {
            if row % 9 == 0 {
                f64::NAN
            } else {
                1.7e9 + (row % 50) as f64
            }
        };
        let dates = FeatureMatrix::from(ndarray::Array2::from_shape_fn((data.nrows(), 1), date));
        let texts = (0..data.nrows()).map(|row| data.records().text(row, "text").unwrap());
        let dated = MultiLabelData::new(dates.with_text("text", texts)?, data.targets()?)?;
        dated.with_label_names(data.label_names().unwrap())
    };
    // With 250 tags, `auto` takes its route for many labels.
    for count in [NAMES, 250] {
        let train =
            dated(data(300, 40, 0, word))?.with_tag_list((0..count).map(|tag| (word(tag), "")))?;
        let model = presets::auto(Metric::micro_f1()).fit(&train)?;
        let test = dated(data(300, NAMES, 1, word))?;
        let test = test.with_tag_list((0..count).map(|tag| (word(tag), "")))?;
        let score = validation::score(&model, &test, &[Metric::precision_at_k(1)])?[0];
        assert!(score > 0.95, "{count}: {score}");
    }
    Ok(())
}

#[cfg(feature = "persist")]
#[test]
fn a_tag_is_added_by_its_name_alone() -> Result<()> {
    let (method, test) = (presets::many_labels(), data(100, NAMES, 1, word));
    let old = method.fit(&data(200, 40, 0, word))?;
    let more = data(200, 40, 0, word).with_tag_list([(word(55), "")])?;
    let adding = Shard::new(1, 1)?.adding_to(old.clone());
    let new = Share::join([adding.fit(&method, &more)?])?;
    let kept = new
        .probabilities(&test)?
        .slice_move(ndarray::s![.., ..old.nlabels()]);
    assert_within(&kept, &old.probabilities(&test)?, 0.0);
    let tags = Tagger::new(new).predict(format!("{} {}", word(1002), word(55)))?;
    assert_eq!(
        Vec::from_iter(tags.into_iter().map(|it| it.name)),
        [word(55)]
    );
    assert_refused(
        adding.fit(&presets::cc(), &more),
        "the model has a second stage",
    );
    Ok(())
}

#[test]
fn a_text_keeps_its_largest_terms() -> Result<()> {
    let train = data(200, 10, 0, word);
    let coded = |terms| {
        Result::<_>::Ok(
            train
                .as_training_set()?
                .vectorise(&terms)?
                .records()
                .to_dense(),
        )
    };
    let (all, cut) = (
        coded(Vectoriser::new())?,
        coded(Vectoriser::new().max_terms_per_text(7))?,
    );
    for (all, cut) in all.outer_iter().zip(cut.outer_iter()) {
        let mut order = Vec::from_iter(0..all.len());
        order.sort_by(|&a, &b| all[b].total_cmp(&all[a]));
        let mut expected = ndarray::Array1::<f64>::zeros(all.len());
        order[..7].iter().for_each(|&at| expected[at] = all[at]);
        expected /= expected.dot(&expected).sqrt();
        assert!((expected - cut).iter().all(|gap| gap.abs() < 1e-12));
    }
    assert_refused(
        coded(Vectoriser::new().max_terms_per_text(0)),
        "max_terms_per_text is 0",
    );
    Ok(())
}
