use linfa_multilabel::io::{Format, write_to};

use crate::*;

fn of_cells(cells: &[&str]) -> String {
    cells.iter().fold("x,tags\n".into(), |text, cell| {
        text + &format!("\"{cell}\",a\n")
    })
}

#[test]
fn dates_and_times_are_numbers_in_their_usual_spellings() {
    // 1 March 2021 is day 18,687, by Python's `datetime`.
    for cells in [
        ["2021-03-01", "2021-03-13"],
        ["2021/3/1", "2021/3/13"],
        ["1/3/2021", "13/3/2021"],
        ["03/01/21", "03/13/21"],
        ["01.03.2021", "13.03.2021"],
        ["March 1st, 2021", "Mar 13 2021"],
        ["1-Mar-21", "13MAR2021"],
        ["Monday, 1 March 2021", "Sat, 13 Mar 2021 00:00:00 GMT"],
        ["2021年3月1日", "2021年3月13日"],
        ["2021-03-01T01:00:00+01:00", "2021-03-13 00:00:00.000Z"],
        ["3/1/2021 12:00 AM", "3/13/2021 0:00"],
        ["2021-02-28 19:00:00-05", "Sat Mar 13 00:00:00 +0000 2021"],
    ] {
        assert_eq!(
            first_feature(&read(&tagged(), of_cells(&cells))),
            [18687.0, 18699.0],
            "{cells:?}"
        );
    }
    assert_eq!(
        first_feature(&read(&tagged(), of_cells(&["2021-03", "2021-03-01 18:00"]))),
        [18687.0, 18687.75]
    );
    assert_eq!(
        first_feature(&read(&tagged(), of_cells(&["9:30", "2:15 PM", "23:45:00"]))),
        [9.5, 14.25, 23.75]
    );
    for codes in [
        ["1.2.10", "1.3.1", "2.0.4"],
        ["4:3", "16:9", "3:2"],
        ["May", "June", "July"],
        ["10-20", "20-30", "30-40"],
    ] {
        assert_eq!(
            read(&tagged(), of_cells(&codes)).nfeatures(),
            3,
            "{codes:?}"
        );
    }
}

#[test]
fn dates_that_have_two_readings_are_refused() {
    let either = of_cells(&["1/3/2021", "2/3/2021"]);
    refused(&tagged(), &either, "`day_first`");
    assert_eq!(
        first_feature(&read(&tagged().day_first(true), &either)),
        [18687.0, 18688.0]
    );
    let trained = read(&tagged(), of_cells(&["13/3/2021"])).schema();
    assert_eq!(
        first_feature(&read(&tagged().like(&trained), &either)),
        [18687.0, 18688.0]
    );
    refused(
        &tagged().like(&read(&tagged(), of_cells(&["2021-03-01"])).schema()),
        &either,
        "`day_first`",
    );
    refused(&tagged().like(&trained), of_cells(&["44256"]), "not a date");
    refused(&tagged(), of_cells(&["13/3/2021", "3/13/2021"]), "one way");
    refused(
        &tagged(),
        of_cells(&["21/03/15", "21/04/02", "21/05/09"]),
        "its year",
    );
    refused(
        &tagged(),
        of_cells(&["13/3/35", "14/3/55", "15/3/55"]),
        "among dates",
    );
    refused(
        &tagged(),
        of_cells(&["1. März 2021", "2. März 2021"]),
        "among dates",
    );
    refused(
        &tagged(),
        of_cells(&["2021-03-01", "soon", "2021-03-02"]),
        "`soon`",
    );
}

#[test]
fn a_model_keeps_each_unit_and_refuses_another() -> Result<()> {
    for (own, other) in [
        ("# kg", "# lb"),
        ("#%", "#"),
        ("$#", "€#"),
        ("#", "#%"),
        ("#", "# lb"),
        ("# mg/dL", "# mmol/L"),
    ] {
        let file = |form: &str| {
            table("x,tags", 40, 0, |row, _| {
                format!("{},t{}", form.replace('#', &format!("{row}.5")), row / 20)
            })
        };
        let data = read(&tagged(), file(own));
        let model = reloaded(&presets::pcc().fit(&data)?);
        let like = tagged().like(model.schema());
        assert_eq!(
            model.try_predict(&read(&like, file(own)))?,
            model.try_predict(&data)?
        );
        refused(&like, file(other), "unit");
        assert_refused(model.try_predict(&read(&tagged(), file(other))), "unit");
        let tagger = Tagger::new(model);
        assert_eq!(
            tagger.top([own.replace('#', "39.5")], 1)?,
            tagger.top((&data, 39), 1)?
        );
        assert_refused(tagger.top([other.replace('#', "39.5")], 1), "unit");
    }
    for mixed in [["5.8%", "6.1"], ["$5", "€6"], ["83 min", "2 Seasons"]] {
        refused(&tagged(), of_cells(&mixed), "unit");
    }
    Ok(())
}

#[test]
fn csv_is_written_with_its_units_and_dates() -> Result<()> {
    let data = read(
        &tagged(),
        "w,p,c,d,t,tags\n-7.5 kg,5.8%,$3,2021-03-01,9:30,a\n8 kg,0.7%,$-4,2021-03-02 06:00,14:00,b",
    );
    let mut text = Vec::new();
    write_to(&mut text, &data, Format::Csv)?;
    let again = read(&ReadOptions::new().labels(["a", "b"]), text);
    assert_eq!(
        (again.schema(), again.records().to_dense()),
        (data.schema(), data.records().to_dense())
    );
    Ok(())
}

#[test]
fn categories_and_tags_are_one_in_any_case_or_form() -> Result<()> {
    let file =
        "s,tags\ncurrent,café\nCurrent,CAFE\u{301}\ncurrent,café|Café\nnever,kırık\nformer,KIRIK";
    let data = read(&tagged(), file);
    assert_eq!(
        data.feature_names().unwrap(),
        ["s=current", "s=former", "s=never"]
    );
    assert_eq!(
        label_sets(&data),
        ["café", "café", "café", "kırık", "kırık"]
    );
    let test = read(
        &tagged().like(&data.schema()),
        "s,tags\nCURRENT,CAFÉ\nNever,Kırık",
    );
    assert_eq!(
        (first_feature(&test), label_sets(&test)),
        (vec![1.0, 0.0], vec!["café".into(), "kırık".into()])
    );
    let exact = read(&tagged().exact_spelling(true), file);
    assert_eq!((exact.nfeatures(), exact.nlabels()), (4, 5));
    let declared =
        "@relation 'r: -C 1'\n@attribute y {0,1}\n@attribute g {AA,Aa,aa}\n@data\n1,Aa\n0,AA";
    assert_eq!(
        first_feature(&read(&ReadOptions::new(), declared)),
        [0.0, 1.0]
    );
    let listed = MultiLabelData::from_tags(
        ["a", "b", "c"],
        [["Wet", "wet"], ["wet", "sır"], ["WET", "sir"]],
    )?;
    assert_eq!(listed.label_names().unwrap(), ["sir", "sır", "wet"]);
    refused(
        &tagged(),
        "s,tags\ndry air,a\ndry_air,a",
        "`exact_spelling`",
    );
    refused(&tagged(), "x,tags\n1,3\n2,3.0", "`exact_spelling`");
    Ok(())
}

#[test]
fn an_unseen_category_is_the_rare_one_or_else_missing() -> Result<()> {
    let file = |rare: usize| {
        table("s,tags", 60, 0, |row, _| {
            if row < rare {
                format!("r{row},a")
            } else {
                format!("c{},t{}", row % 3, row % 2)
            }
        })
    };
    for (rare, same) in [(0, ""), (8, "r0")] {
        let tagger = Tagger::new(
            Pipeline::params(presets::pcc())
                .step(transform::Impute::mean())
                .fit(&read(&tagged(), file(rare)))?,
        );
        let test = read(&tagged().like(tagger.model().schema()), "s\nnew");
        assert_eq!(tagger.top((&test, 0), 2)?, tagger.top([same], 2)?);
        assert_eq!(tagger.top(["new"], 2)?, tagger.top([same], 2)?);
        assert_eq!(tagger.top(["C1"], 2)?, tagger.top(["c1"], 2)?);
    }
    Ok(())
}

#[test]
fn capitals_give_the_same_terms_in_turkish_german_and_greek() -> Result<()> {
    let options = tagged().text(["text"]);
    let data = read(&options, include_str!("../io/exports/turkish-train.csv"));
    let model = reloaded(&presets::pcc().fit(&data)?);
    let capitals = read(
        &options.like(model.schema()),
        include_str!("../io/exports/turkish-capitals.csv"),
    );
    let same = data.select_rows(&Vec::from_iter(0..capitals.nrows()))?;
    assert_eq!(model.probabilities(&capitals)?, model.probabilities(&same)?);
    let model = presets::pcc().fit(&MultiLabelData::from_tags(
        ["straße", "straße", "οδός", "οδός"],
        [["a"], ["a"], ["b"], ["b"]],
    )?)?;
    assert_eq!(
        model.probabilities(&["STRASSE", "ΟΔΟΣ"])?,
        model.probabilities(&["straße", "οδός"])?
    );
    Ok(())
}

#[cfg(feature = "linfa-0_8")]
#[test]
fn linfas_predict_goes_by_name_and_its_cross_validation_still_runs() -> Result<()> {
    use linfa::prelude::*;
    use linfa_multilabel::ndarray::{Array2, Axis};

    let mut random = random(0);
    let x = Array2::from_shape_simple_fn((60, 2), || random.gen_range(-1.0..1.0));
    let y = x.mapv(|it: f64| it > 0.0);
    let mut data = Dataset::new(x.clone(), y.clone()).with_feature_names(vec!["a", "b"]);
    let swapped = Dataset::new(x.select(Axis(1), &[1, 0]), y).with_feature_names(vec!["b", "a"]);
    let model = presets::cc().fit(&data)?;
    assert_eq!(model.predict(&swapped), model.predict(&x));
    assert_eq!(model.predict(swapped).targets, model.predict(x).targets);
    let methods = [compat::ByPosition(presets::cc())];
    let accuracy = |predicted: &Array2<bool>, truth: &ndarray::ArrayView2<'_, bool>| {
        Ok(ndarray::Array1::from_elem(
            2,
            metrics::subset_accuracy(truth, predicted).unwrap(),
        ))
    };
    let scores: Array2<f64> = data.cross_validate(3, &methods, accuracy)?;
    assert!(scores[[0, 0]] > 0.8);
    Ok(())
}

#[test]
fn na_among_regions_and_a_stale_count_of_labels_are_refused() {
    let regions = of_cells(&["EU", "US", "NA"]);
    refused(&tagged(), &regions, "`categorical`");
    let data = read(&tagged().categorical(["x"]), &regions);
    assert_eq!(
        (
            data.nfeatures(),
            read(&tagged().like(&data.schema()), &regions)
                .summary()
                .missing_values
        ),
        (3, 0)
    );
    assert_eq!(
        read(&tagged().missing(["NA"]), &regions)
            .summary()
            .missing_values,
        1
    );
    assert_eq!(
        read(&tagged(), of_cells(&["M", "F", "NA"]))
            .summary()
            .missing_values,
        1
    );
    assert_eq!(
        read(&tagged().missing(["-999"]), of_cells(&["1", "-999.0"]))
            .summary()
            .missing_values,
        1
    );
    let tags = "x,tags\n1,EU\n2,NA\n3,US";
    refused(&tagged(), tags, "`unknown_label`");
    assert_eq!(
        label_sets(&read(&tagged().categorical(["tags"]), tags)),
        ["EU", "NA", "US"]
    );
    let stale = include_str!("../io/exports/weka-string-to-word-vector.arff");
    refused(&ReadOptions::new(), stale, "`label_count`");
    assert_eq!(
        read(&ReadOptions::new().label_count(2), stale)
            .label_names()
            .unwrap(),
        ["sport", "money"]
    );
}

#[test]
fn labels_of_only_ones_and_blanks_are_refused_until_the_blanks_are_explained() {
    let options = ReadOptions::new().labels(["a", "b"]);
    for blank in ["", "NA"] {
        let file = format!("x,a,b\n1,1,{blank}\n2,{blank},1");
        refused(&options, &file, "`blank_labels`");
        assert_eq!(
            label_sets(&read(
                &options.clone().blank_labels(io::BlankLabels::Absent),
                &file
            )),
            ["a", "b"]
        );
        assert_eq!(
            label_sets(&read(
                &options.clone().blank_labels(io::BlankLabels::Unknown),
                &file
            )),
            ["a|?b", "?a|b"]
        );
    }
    refused(
        &options,
        "{\"x\": 1, \"a\": true}\n{\"x\": 2, \"b\": true}",
        "`blank_labels`",
    );
}
