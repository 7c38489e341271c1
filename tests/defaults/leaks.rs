use linfa_multilabel::validation::{Folds, Split};

use crate::*;

/// Whether each row is tested with the one `offset` after it.
fn are_together(splits: &[Split], offset: usize) -> bool {
    (splits.iter()).all(|split| {
        (0..offset).all(|row| split.test.contains(&row) == split.test.contains(&(row + offset)))
    })
}

fn twice(text: &str) -> String {
    format!("{text}{}", text.split_once('\n').unwrap().1)
}

#[test]
fn copies_share_a_fold_unless_they_are_chance_or_the_folds_are_laid_out() -> Result<()> {
    let numbers = table("x,z,tags", 101, 0, |row, it| {
        format!("{},{},t{}", it.r#gen::<f64>(), it.r#gen::<f64>(), row % 3)
    });
    let texts = table("text,tags", 101, 0, |_, random| {
        format!("{},a", ticket(&[], random).0)
    });
    let categories = table("a,b,c,tags", 101, 0, |_, random| {
        let [a, b, c] = [(); 3].map(|()| random.gen_range(0..20));
        format!("a{a},b{b},c{c},t")
    });
    for file in [numbers, texts, categories] {
        let data = read(&tagged(), twice(&file));
        assert!(are_together(&Folds::stratified(5).split_data(&data)?, 101));
        assert!(are_together(&Folds::shuffled(5).split_data(&data)?, 101));
        assert_eq!(
            Folds::modulo(5).split_data(&data)?[0].test,
            Vec::from_iter((0..202).step_by(5))
        );
    }
    let flags = table("a,b,c,d,e,tags", 200, 0, |row, random| {
        format!(
            "{}t{}",
            (0..5)
                .map(|_| format!("{},", random.gen_range(0..2)))
                .collect::<String>(),
            row % 2
        )
    });
    let data = read(&tagged(), flags);
    assert_eq!(
        Folds::stratified(5).split_data(&data)?,
        Folds::stratified(5).split(data.targets()?)?
    );
    Ok(())
}

#[test]
fn copies_do_not_flatter_the_inner_tuning() -> Result<()> {
    let noise = table("text,tags", 150, 0, |_, random| {
        format!(
            "{},{}",
            ticket(&[], random).0,
            ["a", "b"][random.gen_range(0..2)]
        )
    });
    let data = read(&tagged(), twice(&noise)).with_min_support(1)?;
    let model = presets::auto(Metric::micro_f1()).fit(&data)?;
    // Nothing can be learnt, which only rows that are truly held out can show.
    let probabilities = model.probabilities(&data)?;
    assert!(
        probabilities.mapv(|it| (it - 0.5).abs()).mean() < Some(0.2),
        "{:?}",
        model.choices()
    );
    Ok(())
}

#[test]
fn repeated_ids_are_groups_and_a_test_set_must_not_share_them() -> Result<()> {
    let visits = |first: usize| {
        let line = |row: usize, it: &mut Random| {
            format!("P{},{},t{}", first + row % 30, it.r#gen::<f64>(), row % 2)
        };
        table("who,x,tags", 60, first as u64, line)
    };
    for options in [tagged().id("who"), tagged().groups("who")] {
        let data = read(&options, visits(0));
        assert!(are_together(&Folds::stratified(5).split_data(&data)?, 30));
        let model = presets::cc().fit(&data)?;
        let test = |first| {
            validation::evaluate(
                &model,
                &read(&options.clone().like(model.schema()), visits(first)),
            )
        };
        assert_refused(test(29), "group `P29`");
        test(30)?;
        validation::evaluate(&model, &data)?;
        assert!(!format!("{model:?}").contains("P29"));
    }
    let numbered = |seed| {
        read(
            &tagged().id("n"),
            table("n,x,tags", 30, seed, |row, it| {
                format!("{row},{},t{}", it.r#gen::<f64>(), row % 2)
            }),
        )
    };
    validation::evaluate(&presets::cc().fit(&numbered(0))?, &numbered(1))?;
    Ok(())
}

fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    table(&format!("{name},x,tags"), 60, 0, |row, it| {
        format!("{},{},t{}", cell(row), it.r#gen::<f64>(), row / 30)
    })
}

#[test]
fn a_plain_id_is_no_feature_and_plain_free_text_is_text() {
    let number = |row: usize| (1000 + row * 7).to_string();
    for name in ["id", "patientId", "Record No.", "MRN", "patient", "index"] {
        let data = read(&tagged(), with_column(name, number));
        assert_eq!(
            (data.feature_names().unwrap(), &*data.ids().unwrap()[1]),
            (&["x".to_string()][..], "1007")
        );
    }
    assert_eq!(
        read(&tagged(), with_column("ref", |row| format!("A-{row}"))).nfeatures(),
        1
    );
    assert_eq!(
        read(&tagged().as_features(["id"]), with_column("id", number)).nfeatures(),
        2
    );
    let data = read(
        &tagged(),
        with_column("body", |row| format!("my parcel number {row} is late")),
    );
    assert_eq!(data.summary().text_columns, ["body"]);
    for name in ["age", "lipid", "body mass index", "site_id"] {
        assert_eq!(
            read(
                &tagged(),
                with_column(name, |row| (20 + row % 11).to_string())
            )
            .nfeatures(),
            2
        );
    }
}

#[test]
fn a_column_that_may_be_an_id_or_groups_is_refused_with_the_options() {
    for (file, option) in [
        (with_column("n", |row| row.to_string()), "`id`"),
        (with_column("n", |row| (row * 7 % 60).to_string()), "`id`"),
        (
            with_column("patient_id", |row| (row % 12).to_string()),
            "`groups`",
        ),
        (
            with_column("who", |row| format!("P{}", row / 3)),
            "`groups`",
        ),
        (
            with_column("note", |row| format!("it is late{}", row % 25)),
            "`text`",
        ),
    ] {
        refused(&tagged(), &file, option);
        read(
            &tagged().as_features([file.split(',').next().unwrap()]),
            &file,
        );
    }
}
