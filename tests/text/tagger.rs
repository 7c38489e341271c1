//! Top tags and their explanations.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array1, array};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::tickets;

fn auto() -> Tagger {
    Tagger::new(
        presets::auto(Metric::micro_f1())
            .fit(&tickets(200, 0.05, 1))
            .unwrap(),
    )
}

#[track_caller]
fn assert_adds_up(tagger: &Tagger, row: impl AsRow + Copy, name: &str) {
    let (top, explanations) = (tagger.top(row, 9).unwrap(), tagger.explain(row, 9).unwrap());
    assert_eq!(top.len(), explanations.len());
    for (tag, why) in top.iter().zip(explanations) {
        let sum = why.baseline + why.effects.iter().map(|effect| effect.amount).sum::<f64>();
        assert_eq!(
            (tag.index, tag.probability),
            (why.tag.index, why.tag.probability)
        );
        assert!((sum - why.tag.score).abs() < 1e-8, "{name}: {why}");
        assert!(
            (sum - tag.score).abs() < 1e-6 || tag.score.abs() > 30.0,
            "{name}: {why}"
        );
    }
}

#[test]
fn the_top_tags_are_the_model_s_likeliest() {
    let (tagger, text) = (auto(), "Why is my refund late?");
    let probabilities = tagger.model().probabilities(&[text]).unwrap();
    let all = tagger.top(text, 10).unwrap();
    assert_eq!((all.len(), &*all[2].name), (3, "login"));
    assert!(all.is_sorted_by(|a, b| a.probability >= b.probability));
    assert!(
        all.iter()
            .all(|tag| tag.probability == Some(probabilities[[0, tag.index]]))
    );
    assert_eq!(tagger.predict(text).unwrap(), all[..2]);
    assert_eq!(tagger.top_each(&["", text], 1).unwrap()[1], all[..1]);
    assert_eq!(tagger.top(text, 0).unwrap(), []);
}

#[test]
fn empty_and_unseen_text_get_the_baseline() {
    let tagger = auto();
    for text in ["", " \n", "ЖЖЖ 字"] {
        for why in tagger.explain(text, 3).unwrap() {
            assert_eq!((why.effects.len(), why.tag.score), (0, why.baseline));
            assert!(why.tag.probability < Some(0.5), "{why}");
        }
    }
}

#[test]
fn ten_megabytes_are_tagged_and_explained() {
    let model = Pipeline::params(presets::pcc()).vectoriser(Vectoriser::words());
    let tagger = Tagger::new(model.fit(&tickets(200, 0.0, 1)).unwrap());
    let text = format!("my parcel {} ", "z".repeat(200)).repeat(50_000);
    let why = tagger.explain(&text, 1).unwrap().remove(0);
    assert_eq!(
        (&*why.tag.name, &*why.effects[0].name),
        ("delivery", "parcel")
    );
}

#[test]
fn the_telling_word_comes_first_and_every_explanation_adds_up() {
    let (data, text) = (tickets(100, 0.05, 1), "help, my password again");
    for name in presets::names() {
        let tagger = Tagger::new(presets::by_name(name, 0).unwrap().fit(&data).unwrap());
        assert_adds_up(&tagger, text, name);
        if ["auto", "br", "cc", "pcc", "epcc"].contains(&name) {
            let why = tagger.explain(text, 1).unwrap().remove(0);
            let first = &why.effects[0];
            assert_eq!(
                (&*why.tag.name, &*first.name, first.kind),
                ("login", "password", EffectKind::Word)
            );
        }
    }
}

#[test]
fn a_chain_s_effects_are_its_weights_times_its_inputs() {
    let data = ChainData::new(200, 4, 3).generate().unwrap();
    let (chain, x) = (presets::cc().fit(&data).unwrap(), data.records().to_dense());
    let (predicted, tagger) = (
        chain.try_predict(&data).unwrap(),
        Tagger::new(chain.clone()),
    );
    let weights = chain.links()[2].model().as_linear().unwrap().weights();
    for row in 0..20 {
        let all = tagger.explain(x.row(row), 3).unwrap();
        let effects = &all.iter().find(|why| why.tag.index == 2).unwrap().effects;
        let sum = |kind| {
            effects
                .iter()
                .filter(|it| it.kind == kind)
                .map(|it| it.amount)
                .sum::<f64>()
        };
        let of_parents =
            (0..2).map(|label| weights[4 + label] * f64::from(predicted[[row, label]]));
        assert!((sum(EffectKind::Label) - of_parents.sum::<f64>()).abs() < 1e-12);
        let of_features =
            (0..4).map(|at| weights[at] * (x[[row, at]] - x.column(at).mean().unwrap()));
        assert!((sum(EffectKind::Feature) - of_features.sum::<f64>()).abs() < 1e-12);
    }
}

#[test]
fn a_row_may_take_any_form() {
    let data = ChainData::new(60, 3, 2).generate().unwrap();
    let x = array![[0.5, 0.0, -2.0]];
    let tagger = Tagger::new(presets::auto(Metric::micro_f1()).fit(&data).unwrap());
    let expected = tagger.top_each(&x, 2).unwrap().remove(0);
    let forms = [
        tagger.top([0.5, 0.0, -2.0], 2),
        tagger.top(vec![0.5_f32, 0.0, -2.0], 2),
        tagger.top(Array1::from(vec![0.5, 0.0, -2.0]), 2),
        tagger.top(sprs::CsVec::new(3, vec![0, 2], vec![0.5, -2.0]), 2),
        tagger.top((&x, 0), 2),
    ];
    assert!(forms.into_iter().all(|top| top.unwrap() == expected));
    assert_adds_up(&tagger, x.row(0), "a blend");
    assert_refused(tagger.top([1.0], 1), "features");
    assert_refused(tagger.top("words", 1), "a string is no row");
    assert_refused(tagger.top((&x, 1), 1), "row");
}

#[cfg(feature = "io")]
#[test]
fn a_row_of_a_table_is_a_list_of_cells() {
    let file = "title,age,town,body,tags\nup up,30,Oslo,no,a\nup,50,Rome,no go,a\ndown,40,Lima,go,b\ndown,,Oslo,go,b";
    let data = io::ReadOptions::new()
        .text(["title", "body"])
        .tags("tags")
        .read_from(file.as_bytes())
        .unwrap();
    let tagger = Tagger::new(presets::auto(Metric::micro_f1()).fit(&data).unwrap());
    let cells = ["down", "", "Oslo", "go"];
    assert_eq!(
        tagger.top(cells, 2).unwrap(),
        tagger.top((&data, 3), 2).unwrap()
    );
    assert_adds_up(&tagger, cells, "a table");
    let why = tagger.explain(cells, 1).unwrap().remove(0);
    for name in ["title:down", "body:go"] {
        assert!(
            why.effects
                .iter()
                .any(|it| it.name == name && it.amount > 0.0),
            "{why}"
        );
    }
    assert_refused(tagger.top(["down", "old", "Oslo", "go"], 1), "age");
    assert_refused(tagger.top(["down"], 1), "one per column");
    assert_refused(tagger.top(["down", "5%", "Oslo", "go"], 1), "had no unit");
    let top = |cells: [&str; 4]| tagger.top(cells, 2).unwrap();
    assert_eq!(top(["down", "", "oslo", "go"]), top(cells));
    assert_eq!(top(["down", "NA", "?", "go"]), top(["down", "", "", "go"]));

    let named = [("town", "Oslo"), ("body", "go"), ("title", "down")];
    assert_eq!(tagger.top(named, 2).unwrap(), top(cells));
    let owned = vec![("age".to_owned(), 50.to_string())];
    assert_eq!(tagger.top(owned, 2).unwrap(), top(["", "50", "", ""]));
    assert_refused(
        tagger.top([("Age", "1")], 1),
        "`Age`: the model has no such",
    );
    assert_refused(tagger.top([("age", "1"), ("age", "2")], 1), "`age`");
}

#[test]
fn a_tagger_says_when_it_knows_no_term() -> Result<()> {
    let data = crate::tickets(200, 0.0, 0);
    let words = Pipeline::params(presets::br()).vectoriser(Vectoriser::words());
    for method in [
        words.boxed(),
        presets::auto(metrics::Metric::micro_f1()).boxed(),
    ] {
        let tagger = Tagger::new(method.fit(&data)?);
        assert!(!tagger.knows_no_term("Где мой parcel")?);
        for text in ["Где моя посылка !", "", "!"] {
            assert!(tagger.knows_no_term(text)?, "{text}");
        }
    }
    let numbers = synthetic::ChainData::new(20, 2, 2).generate()?;
    assert!(!Tagger::new(presets::br().fit(&numbers)?).knows_no_term([0.0, 0.0])?);
    Ok(())
}

#[test]
fn the_rows_worth_labelling_have_the_least_likely_top_tag() -> Result<()> {
    let model = presets::pcc().fit(&crate::tickets(200, 0.0, 0))?;
    let pool = [
        "late parcel",
        "please help",
        "Please help",
        "my refund again please help why",
        "invoice refund",
    ];
    let tops = model
        .probabilities(&pool)?
        .map_axis(ndarray::Axis(1), |row| row.fold(0.0_f64, |a, &b| a.max(b)));
    let mut expected = vec![0, 1, 3, 4];
    expected.sort_by(|&a, &b| tops[a].total_cmp(&tops[b]));
    let tagger = Tagger::new(model);
    assert_eq!(tagger.worth_labelling(&pool, 9)?, expected);
    assert_eq!(tagger.worth_labelling(&pool, 2)?, [1, 3]);
    Ok(())
}

/// `auto` scores raw text without making its features, and looks up a known word's n-grams at once.
#[test]
fn the_quick_paths_give_the_plain_features_and_scores() -> Result<()> {
    let (texts, tags) = crate::texts_and_tags(200, 0.05, 0);
    let many = (0..).zip(tags).map(|(row, mut tags)| {
        tags.push(["0", "1", "2", "3", "4", "5", "6"][row % 7]);
        Vec::from_iter((0..4).flat_map(|copy| tags.iter().map(move |tag| format!("{tag} {copy}"))))
    });
    let data = MultiLabelData::from_tags(
        Vec::from_iter(texts.iter().map(|it| it.replace("why", "wh¥?"))),
        many,
    )?;
    let queries = [
        "late, late parcel!! the  courier?",
        "Wh¥? wh¥. REFUNDED refund refund\tmy",
        "",
        "?",
    ];

    let model = presets::auto(metrics::Metric::micro_f1()).fit(&data)?;
    let coded = model.schema().admit(&queries)?;
    crate::common::assert_within(
        &model.probabilities(&queries)?,
        &model.probabilities(&coded)?,
        1e-12,
    );

    let counter = Pipeline::params(presets::br())
        .vectoriser(Vectoriser::new().tf_idf(false))
        .fit(&data)?;
    let counts = counter.transform(&queries)?.to_dense();
    for (name, counts) in counter
        .schema()
        .feature_names()
        .unwrap()
        .iter()
        .zip(counts.columns())
    {
        if let Some(gram) = name
            .strip_prefix("text:[")
            .and_then(|it| it.strip_suffix(']'))
        {
            for (query, &count) in queries.iter().zip(counts) {
                let padded = query
                    .split_whitespace()
                    .map(|it| format!(" {} ", it.to_lowercase()));
                let within = |word: String| {
                    (0..word.len())
                        .filter(|&at| word.as_bytes()[at..].starts_with(gram.as_bytes()))
                        .count()
                };
                assert_eq!(
                    padded.map(within).sum::<usize>() as f64,
                    count,
                    "{name} in {query}"
                );
            }
        }
    }
    Ok(())
}
