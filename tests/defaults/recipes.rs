use linfa_multilabel::transform::Scale;

use crate::*;

const TOPICS: [&str; 3] = ["parcel", "invoice", "password"];

/// Tickets whose sender has the tag `senior` if over 60. `slips` of the ages are 99999.
fn tickets(seed: u64, slips: usize) -> MultiLabelData {
    let file = table("text,age,tags", 500, seed, |row, random| {
        let ((text, tags), age) = (ticket(&TOPICS, random), random.gen_range(18..90));
        let age_cell = if row < slips {
            "99999".into()
        } else if row % 50 == 49 && slips > 1 {
            String::new()
        } else {
            age.to_string()
        };
        format!(
            "{text},{age_cell},{tags}{}",
            if age > 60 { "|senior" } else { "" }
        )
    });
    read(&tagged().text(["text"]), file)
}

fn assert_quotes_the_slip(warnings: &[Warning]) {
    assert!(
        matches!(warnings, [Warning::ExtremeValue { value: 99999.0, .. }]),
        "{warnings:?}"
    );
}

#[test]
fn many_labels_scales_the_other_columns_and_the_weights() -> Result<()> {
    let test = tickets(1, 0);
    for slips in [0, 1] {
        let model = reloaded(&presets::many_labels().fit(&tickets(0, slips))?);
        assert!(score(&model, &test, Metric::macro_f1()) > 0.9);
    }
    let fit = |weight: f64| presets::many_labels().fit(&tickets(0, 0).with_weights([weight; 500])?);
    let usual = fit(1.0)?.decision_function(&test)?;
    assert!(
        (fit(1.0 / 500.0)?.decision_function(&test)? - &usual)
            .iter()
            .all(|it| it.abs() < 1e-3)
    );
    assert!(score(&fit(1000.0)?, &test, Metric::macro_f1()) > 0.9);

    // The same columns with nothing to mark the terms.
    let coded = test.as_training_set()?.vectorise(&Vectoriser::new())?;
    let plain = MultiLabelData::new(coded.records().to_sparse(), test.targets()?)?;
    assert!(
        score(
            &presets::many_labels().fit(&plain)?,
            &plain,
            Metric::macro_f1()
        ) > 0.9
    );
    Ok(())
}

#[test]
fn auto_on_text_copes_with_outliers_and_quotes_the_cell() -> Result<()> {
    for slips in [1, 10] {
        let model = presets::auto(Metric::micro_f1()).fit(&tickets(0, slips))?;
        let auc = |model: &Blend| score(model, &tickets(1, 0), Metric::macro_auc());
        let clean = auc(&presets::auto(Metric::micro_f1()).fit(&tickets(0, 0))?);
        assert!(
            auc(&model) > clean - 0.005,
            "{slips}: {} against {clean}",
            auc(&model)
        );
        assert_quotes_the_slip(&model.warnings());
        let test = tickets(1, 5);
        assert_eq!(
            reloaded(&model).probabilities(&test)?,
            model.probabilities(&test)?
        );
    }
    Ok(())
}

fn patients(seed: u64, slips: usize) -> MultiLabelData {
    let file = table("glucose,noise,diabetes", 400, seed, |row, random| {
        let glucose = random.gen_range(70.0..200.0);
        let is_ill = glucose + random.gen_range(-20.0..20.0) > 140.0;
        format!(
            "{},{},{}",
            if row < slips { 99999.0 } else { glucose },
            random.r#gen::<f64>(),
            u8::from(is_ill)
        )
    });
    read(&ReadOptions::new().labels(["diabetes"]), file)
}

#[test]
fn codes_of_99999_and_small_weights_do_not_hide_the_main_predictor() -> Result<()> {
    let data = patients(0, 10).with_weights([1.0 / 400.0; 400])?;
    for name in ["short-list", "auto-f1", "auto", "many-labels"] {
        let model = reloaded(&presets::by_name(name, 0)?.fit(&data)?);
        assert!(
            score(&model, &patients(1, 0), Metric::micro_f1()) > 0.85,
            "{name}"
        );
        assert!(
            matches!(&model.warnings()[..], [Warning::Outlier { .. }]),
            "{name}: {:?}",
            model.warnings()
        );
    }
    assert_eq!(presets::short_list().fit(&data)?.selected_features(), [0]);
    Ok(())
}

#[test]
fn a_published_method_keeps_its_result_and_quotes_the_cell_as_given() -> Result<()> {
    let model = Pipeline::params(presets::pcc())
        .step(Scale::standard())
        .fit(&patients(0, 10))?;
    assert!(score(&model, &patients(1, 0), Metric::micro_f1()) < 0.7);
    assert_quotes_the_slip(&model.warnings());
    Ok(())
}

#[test]
fn rows_with_no_known_label_are_left_out_of_a_chain() -> Result<()> {
    let file = table("x,z,tags", 100, 0, |row, it| {
        format!("{},{},t{}", it.r#gen::<f64>(), it.r#gen::<f64>(), row % 7)
    });
    let fit = |file: &str| {
        presets::many_labels()
            .fit(&read(&tagged(), file))
            .map(|model| model.coefficients())
    };
    // A row that the links read would be refused for its missing cell.
    assert_eq!(fit(&format!("{file}0.5,,NA"))?, fit(&file)?);
    Ok(())
}

#[test]
fn word_counts_with_an_outlier_are_still_weighted_as_counts() -> Result<()> {
    // Long rows repeat their words, so that only their lengths hide the topic.
    let counts = |outlier: f64| {
        let (mut random, mut x) = (random(0), ndarray::Array2::zeros((300, 60)));
        for (row, mut counts) in x.outer_iter_mut().enumerate() {
            let length = f64::from(random.gen_range(1..20));
            for _ in 0..8 {
                counts[(random.gen_range(0..40) + row % 2 * 20) % 60] += length;
            }
        }
        x[[0, 0]] = outlier;
        let y = ndarray::Array2::from_shape_fn((300, 1), |(row, _)| row % 2 == 0);
        MultiLabelData::new(x, &y)
    };
    for outlier in [1.0, 99999.0] {
        let model = presets::auto_subset().fit(&counts(outlier)?)?;
        assert!(
            format!("{:?}", model.steps()).contains("TfIdf"),
            "{outlier}"
        );
    }
    Ok(())
}
