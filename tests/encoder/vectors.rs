//! Vectors that the user made.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, Axis, concatenate};
use linfa_multilabel::transform::Impute;
use linfa_multilabel::validation::Folds;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, generator};
use crate::*;

/// The texts of `texts_and_tags`, with their vectors and tags.
fn embedded(nrows: usize, seed: u64) -> (Vec<String>, Array2<f32>, Vec<[String; 1]>) {
    let (texts, tags) = texts_and_tags(nrows, 4, seed);
    let encode = |text: &String| Thesaurus::default().encode(&[text]).unwrap();
    let rows = Vec::from_iter(texts.iter().map(encode));
    let vectors = concatenate(Axis(0), &Vec::from_iter(rows.iter().map(Array2::view)));
    (texts, vectors.unwrap(), tags)
}

/// The row at `absent` has no vector.
fn table(nrows: usize, seed: u64, absent: Option<usize>) -> Table {
    let (texts, vectors, tags) = embedded(nrows, seed);
    let vectors = vectors.outer_iter().enumerate();
    let vectors = vectors.map(|(row, it)| (Some(row) != absent).then(|| it.to_vec()));
    Table::new()
        .text("text", texts)
        .vectors("embedding", vectors)
        .tags("tags", tags)
}

#[test]
fn a_row_to_predict_must_have_its_vector() -> Result<()> {
    let imputing = Pipeline::params(presets::pcc()).step(Impute::mean());
    for method in [auto().boxed(), imputing.boxed()] {
        // A training row may lack it, in whichever fold it falls.
        let data = table(100, 0, Some(7));
        validation::cross_validate(&method, &data, &Folds::modulo(2), &[Metric::micro_f1()])?;
        let model = load_from(&bytes_of(&method.fit(&data)?)[..])?;
        assert!(micro_f1(&model, &table(60, 1, None)) > 0.9);

        let lacking = table(9, 1, Some(3));
        assert_refused(
            model.try_predict(&lacking),
            "row 3 (from 0) lacks the vector `embedding`",
        );
        assert_refused(validation::evaluate(&model, &lacking), "lacks the vector");
        let refusal = Tagger::new(model).top([("text", "help")], 1);
        assert!(matches!(refusal, Err(Error::MissingVector { row: 0, .. })));
    }
    Ok(())
}

#[test]
fn numbered_columns_beside_text_are_a_vector_if_they_look_like_one() -> Result<()> {
    let (texts, vectors, tags) = embedded(100, 0);
    let tagger = |x: Array2<f32>, with_text: bool| {
        let names = (1..=x.ncols()).map(|at| format!("e{at}"));
        let mut x = FeatureMatrix::from(x).with_names(names)?;
        if with_text {
            x = x.with_text("text", &texts)?;
        }
        let imputing = Pipeline::params(presets::pcc()).step(Impute::mean());
        Result::<_>::Ok(Tagger::new(
            imputing.fit(&MultiLabelData::from_tags(x, &tags)?)?,
        ))
    };
    assert_refused(
        tagger(vectors.clone(), true)?.top([("text", "help")], 1),
        "the vector `e1 to e96`",
    );

    // A questionnaire, measurements with gaps, and a table without text keep their missing cells.
    let mut with_gap = vectors.clone();
    with_gap[[5, 5]] = f32::NAN;
    for (x, with_text) in [
        (vectors.mapv(f32::round), true),
        (with_gap, true),
        (vectors, false),
    ] {
        assert_eq!(tagger(x, with_text)?.top([("e1", "1")], 1)?.len(), 1);
    }
    Ok(())
}

/// Of its `width` numbers, the first `telling` follow the tag, and the others are noise of the given `size`.
fn signal_and_noise(nrows: usize, [telling, width]: [usize; 2], size: f64, seed: u64) -> Table {
    let mut random = generator(seed);
    let mut vector = |row: usize| {
        let sign = [-1.0, 1.0][row % 2];
        let number = |at: usize| match at < telling {
            true => sign + random.gen_range(-1.5..1.5),
            false => size * random.gen_range(-1.0..1.0),
        };
        Vec::from_iter((0..width).map(number))
    };
    Table::new()
        .vectors("v", Vec::from_iter((0..nrows).map(&mut vector)))
        .label("odd", (0..nrows).map(|row| row % 2 == 1))
}

fn with_text(table: Table, nrows: usize) -> Table {
    table.text("text", (0..nrows).map(|row| format!("note {}", row % 3)))
}

#[test]
fn a_vector_is_scaled_as_a_whole() -> Result<()> {
    // Standardised one by one, the many faint numbers would drown the two that tell.
    let (data, test) = (
        signal_and_noise(40, [2, 400], 0.15, 0),
        signal_and_noise(400, [2, 400], 0.15, 1),
    );
    assert!(micro_f1(&presets::auto_f1().fit(&data)?, &test) > 0.88);
    let (data, test) = (with_text(data, 40), with_text(test, 400));
    for method in [auto().boxed(), presets::many_labels().boxed()] {
        let score = micro_f1(&method.fit(&data)?, &test);
        assert!(score > 0.88, "{method:?}: {score}");
    }
    Ok(())
}

#[test]
fn a_list_of_unlike_measurements_is_scaled_item_by_item() -> Result<()> {
    let table = |nrows, seed| with_text(signal_and_noise(nrows, [2, 5], 1e4, seed), nrows);
    assert!(micro_f1(&auto().fit(&table(100, 0))?, &table(400, 1)) > 0.88);
    Ok(())
}

#[test]
fn an_explanation_has_one_item_for_a_vector() -> Result<()> {
    let data = io::ReadOptions::new().read_table(&table(100, 0, None))?;
    let explanation = &Tagger::new(auto().fit(&data)?).explain((&data, 2), 1)?[0];
    let effects = effects_of(explanation, EffectKind::Feature);
    assert_eq!((effects.len(), &*effects[0].name), (1, "embedding"));
    assert!(explanation.tag.name == "login" && effects[0].amount > 0.5);
    Ok(())
}

#[test]
fn a_vector_that_is_printed_in_a_cell_reads_as_it_does_from_json() -> Result<()> {
    let options = io::ReadOptions::new().labels(["y"]);
    let csv = |second: &str| format!("v,y\n\"[1.0, 0.5, -2e-1]\",1\n\"{second}\",0\n,0\n");
    let json =
        r#"[{"v": [1, 0.5, -0.2], "y": 1}, {"v": [0, 3, 0.25], "y": 0}, {"v": null, "y": 0}]"#;
    let expected = options.read_from(json.as_bytes())?;
    let cells =
        |data: &MultiLabelData| format!("{:?} {}", data.feature_names(), data.records().to_dense());
    for second in ["[0.0, 3.0, 0.25]", "[ 0.    3.\n  0.25]"] {
        assert_eq!(
            cells(&options.read_from(csv(second).as_bytes())?),
            cells(&expected)
        );
    }
    let like = io::ReadOptions::new().like(&expected.schema());
    assert_eq!(like.read_from(&b"v\n[1 2 3]\n"[..])?.nfeatures(), 3);

    for (second, cause) in [
        ("[0.5 ... 0.25]", "line 3, column `v`: numpy has cut"),
        ("[0.5, 0.25]", "2 numbers, but the first has 3"),
        ("[0.5, 0.25", "no list of numbers"),
    ] {
        assert_refused(options.read_from(csv(second).as_bytes()), cause);
    }
    let intervals = options.read_from(&b"v,y\n\"[0.5, 1.5]\",1\n\"[1.5, 2.5]\",0\n"[..])?;
    let named = options
        .categorical(["v"])
        .read_from(csv("[0.0, 3.0, 0.25]").as_bytes())?;
    assert_eq!((intervals.nfeatures(), named.nfeatures()), (1, 1));
    Ok(())
}
