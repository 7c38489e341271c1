//! Checks on the public text files in `$MULTILABEL_SHARED/data`.

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::*;

use crate::common::shared;

fn check(name: &str, metric: Metric, floor: f64) {
    let metric = metric.zero_division(ZeroDivision::Zero);
    let options = io::ReadOptions::new().id("id").text(["text"]).tags("tags");
    let train = options
        .read(shared(&format!("data/{name}-train.csv")))
        .unwrap();
    let mut file = Vec::new();
    save_to(
        &presets::auto(metric.clone()).fit(&train).unwrap(),
        &mut file,
    )
    .unwrap();
    assert!(file.len() <= 15_000_000, "{name}: {} bytes", file.len());

    let model = load_from(&file[..]).unwrap();
    let test = options
        .like(model.schema())
        .read(shared(&format!("data/{name}-test.csv")))
        .unwrap();
    let score = validation::evaluate(&model, &test)
        .unwrap()
        .score(&metric)
        .unwrap();
    assert!(score >= floor, "{name}: {metric} {score} is below {floor}");
    assert_eq!(model.warnings(), []);
}

fn read(name: &str, options: io::ReadOptions) -> MultiLabelData {
    let options = options.id("id").text(["text"]).tags("tags");
    options.read(shared(&format!("data/{name}.csv"))).unwrap()
}

#[test]
#[ignore = "needs the benchmark files"]
fn many_labels_is_accurate_and_calibrated_on_real_text() -> Result<()> {
    for (name, ndcg, micro_f1) in [("cooking", 0.695, 0.575), ("tib", 0.315, 0.228)] {
        let model =
            presets::many_labels().fit(&read(&format!("{name}-train"), io::ReadOptions::new()))?;
        let test = read(
            &format!("{name}-test"),
            io::ReadOptions::new().like(model.schema()),
        );
        let found = validation::evaluate(&model, &test)?;
        assert!(found.score(&Metric::ndcg_at_k(5))? >= ndcg, "{name}");
        assert!(found.score(&Metric::micro_f1())? >= micro_f1, "{name}");
        let (mut gaps, mut count) = ([0.0; 11], 0.0);
        for (probability, &truth) in found.probabilities().unwrap().iter().zip(found.truth()) {
            if *probability > 0.1 {
                gaps[(10.0 * probability) as usize] += probability - f64::from(truth);
                count += 1.0;
            }
        }
        let error = gaps.iter().map(|gap| gap.abs()).sum::<f64>() / count;
        assert!(error <= 0.04, "{name}: {error}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_learns_from_200_rows_and_the_list_of_tags() -> Result<()> {
    for (name, micro_f1, macro_f1) in [("reuters90", 0.745, 0.41), ("goemotions", 0.39, 0.15)] {
        let all = read(&format!("{name}-train"), io::ReadOptions::new());
        let model =
            presets::auto(Metric::micro_f1()).fit(&all.select_rows(&Vec::from_iter(0..200))?)?;
        let test = read(
            &format!("{name}-test"),
            io::ReadOptions::new().like(model.schema()),
        );
        let found = validation::evaluate(&model, &test.select_rows(&Vec::from_iter(0..2000))?)?;
        assert!(found.score(&Metric::micro_f1())? >= micro_f1, "{name}");
        let report = found.report(ZeroDivision::Zero);
        let present = report.labels().iter().filter(|label| label.positives > 0.0);
        let scores = Vec::from_iter(present.map(|label| label.f1.unwrap()));
        assert!(
            scores.iter().sum::<f64>() / scores.len() as f64 >= macro_f1,
            "{name}"
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_reaches_its_macro_f1_on_goemotions() {
    check("goemotions", Metric::macro_f1(), 0.5);
}

#[test]
#[ignore = "needs the benchmark files"]
fn auto_reaches_its_micro_f1_on_reuters() {
    check("reuters90", Metric::micro_f1(), 0.888);
}

#[test]
#[ignore = "needs the benchmark files"]
fn a_hierarchy_is_obeyed_on_finnish_at_little_cost() -> Result<()> {
    let metric = Metric::macro_f1().zero_division(ZeroDivision::Zero);
    let free = read("finnish-train", io::ReadOptions::new());
    let children = free
        .label_names()
        .unwrap()
        .iter()
        .filter(|it| it.len() == 3);
    let bound = free
        .clone()
        .with_hierarchy(children.map(|it| (it, &it[..2])))?;
    let test = read("finnish-test", io::ReadOptions::new().like(&free.schema()));
    let schema = bound.schema();
    let [free, bound] = [free, bound].map(|data| {
        let found = validation::evaluate(&presets::auto(metric.clone()).fit(&data).unwrap(), &test)
            .unwrap();
        let is_orphan = |&((row, label), &is_on): &((usize, usize), &bool)| {
            is_on && (schema.parents_of(label).iter()).any(|&it| !found.predicted()[[row, it]])
        };
        (
            found.predicted().indexed_iter().filter(is_orphan).count(),
            found.score(&metric).unwrap(),
        )
    });
    assert!(
        free.0 > 0 && bound.0 == 0 && bound.1 >= free.1 - 0.01,
        "{free:?}, {bound:?}"
    );
    Ok(())
}

#[test]
#[ignore = "needs the benchmark files"]
fn min_precision_holds_on_sixths_of_reuters() -> Result<()> {
    let (all, mut held) = (read("reuters90-train", io::ReadOptions::new()), 0);
    let test = read("reuters90-test", io::ReadOptions::new().like(&all.schema()));
    let method = Pipeline::params(presets::auto(Metric::micro_f1()))
        .rule(DecisionRule::new().min_precision(0.9));
    for rows in Vec::from_iter(0..all.nrows())
        .chunks(all.nrows() / 6)
        .take(5)
    {
        let found = validation::evaluate(&method.fit(&all.select_rows(rows)?)?, &test)?;
        held += usize::from(found.score(&Metric::micro_precision())? >= 0.9);
        assert!(found.score(&Metric::micro_recall())? >= 0.5);
    }
    assert!(held >= 4, "{held}");
    Ok(())
}

#[test]
#[ignore = "needs the benchmark files"]
fn five_more_rows_change_few_predictions_in_a_refit() -> Result<()> {
    let [all, test] =
        ["goemotions-train", "goemotions-test"].map(|it| read(it, io::ReadOptions::new()));
    let first = |count| all.select_rows(&Vec::from_iter(0..count));
    for metric in [Metric::example_f1(), Metric::micro_f1(), Metric::macro_f1()] {
        let old = presets::auto(metric.clone()).fit(&first(500)?)?;
        let new = presets::refit(&old)?.fit(&first(505)?)?;
        let (old, new) = (old.try_predict(&test)?, new.try_predict(&test)?);
        let changed = old
            .outer_iter()
            .zip(new.outer_iter())
            .filter(|it| it.0 != it.1)
            .count();
        assert!(10 * changed <= test.nrows(), "{metric}: {changed}");
    }
    Ok(())
}
