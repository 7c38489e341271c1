//! What the HTML report says.

use linfa_multilabel::analysis::OddsRatios;
use linfa_multilabel::ndarray::{Array2, s};
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::validation::{Folds, out_of_fold};
use linfa_multilabel::*;

use crate::common::sigmoid;
use crate::simulation::{Design, STRONG};

fn page(method: &impl Estimator, data: &MultiLabelData) -> Result<String> {
    let held_out = out_of_fold(method, data, &Folds::shuffled(4))?;
    let model = method.train(&data.as_training_set()?)?;
    Ok(plot::HtmlReport::new("")
        .method("", &model, data, &held_out)?
        .to_string())
}

/// The text of each cell in the `nth` table after `heading`, with `|` between its parts.
fn table(page: &str, heading: &str, nth: usize) -> Vec<Vec<String>> {
    let after = page.split_once(heading).unwrap().1;
    let table = after
        .split("<table>")
        .nth(nth + 1)
        .unwrap()
        .split("</table>")
        .next()
        .unwrap();
    let text = |cell: &str| {
        let parts = cell
            .split('<')
            .filter_map(|it| it.split_once('>'))
            .map(|it| it.1.trim());
        Vec::from_iter(parts.filter(|it| !it.is_empty())).join("|")
    };
    let cells = |row: &str| row.split("<t").skip(1).map(text).collect();
    table.split("<tr>").skip(1).map(cells).collect()
}

fn named(x: Array2<f64>, data: &MultiLabelData) -> Result<MultiLabelData> {
    MultiLabelData::new(x, data.targets()?)?
        .with_feature_names((0..50).map(|at| format!("x{at}")))?
        .with_label_names(["a", "b", "c", "d"])
}

#[test]
fn it_opens_with_just_the_findings_and_marks_a_zero_cell() -> Result<()> {
    let data = STRONG.draw(0)?;
    let (mut x, y) = (data.records().to_dense(), data.targets()?);
    (0..500).for_each(|row| x[[row, 1]] = f64::from(row < 100 && y[[row, 2]]));
    let data = named(x, &data)?;
    let page = page(&presets::short_list(), &data)?;
    assert!(page.find("<table>") < page.find("<details>") && !page.contains("<details open"));

    let odds = OddsRatios::new(&presets::short_list().fit(&data)?, &data)?;
    let found = odds.q_values.indexed_iter().filter(|it| *it.1 <= 0.1);
    let mut expected = Vec::from_iter(found.map(|((at, label), _)| (format!("x{at}"), label)));
    let mut shown = Vec::new();
    for row in &table(&page, "Which features", 0)[1..] {
        let name = row[0].split('|').next().unwrap().to_owned();
        for (label, cell) in row[1..].iter().enumerate().filter(|it| !it.1.is_empty()) {
            assert_eq!(cell.contains('†'), (&*name, label) == ("x1", 2));
            shown.push((name.clone(), label));
        }
    }
    expected.sort();
    shown.sort();
    assert!(shown == expected && shown.contains(&("x1".into(), 2)));

    let folds = table(&page, "how often the folds", 0);
    assert!(folds.iter().any(|row| row[..3] == ["x35", "yes", "4 of 4"]));
    for part in [
        "Firth",
        "4-fold cross-validation",
        "Decision curve: d",
        "calibration slope (95%)",
    ] {
        assert!(page.contains(part), "{part}");
    }
    Ok(())
}

#[test]
fn the_printed_equation_gives_the_models_risks_and_the_tables_describe_the_rows() -> Result<()> {
    let data = Design {
        rows: 300,
        ..STRONG
    }
    .draw(1)?;
    let mut x = 70.0 + 12.0 * data.records().to_dense();
    x.slice_mut(s![..30, 5]).fill(f64::NAN);
    let data = named(x.clone(), &data)?;
    let method = Pipeline::params(presets::short_list())
        .step(Scale::standard())
        .step(Impute::median());
    let (page, risks) = (
        page(&method, &data)?,
        method.fit(&data)?.probabilities(&data)?,
    );
    let equation = table(&page, "s equation", 0);
    let number = |cell: &String| cell.parse::<f64>().unwrap();
    for ((row, label), risk) in risks.indexed_iter() {
        let term = |line: &Vec<String>| {
            let value = x[[row, line[0][1..].parse().unwrap()]];
            number(&line[1 + label])
                * if value.is_nan() {
                    number(&line[5])
                } else {
                    value
                }
        };
        let score = number(&equation[1][1 + label]) + equation[2..].iter().map(term).sum::<f64>();
        assert!((sigmoid(score) - risk).abs() < 1e-4);
    }

    let events = data.targets()?.column(0).iter().filter(|&&on| on).count();
    assert!(table(&page, "Participants", 0)[1][2].starts_with(&format!("{events} (")));
    let recorded = x.slice(s![30.., 5]);
    let summary = format!("{:.1} ({:.1})", recorded.mean().unwrap(), recorded.std(0.0));
    assert_eq!(
        table(&page, "Participants", 1)[6],
        ["x5", &summary, "30 (10.0%)"]
    );
    Ok(())
}

#[cfg(all(feature = "io", feature = "text"))]
#[test]
fn for_text_it_has_scores_and_leading_words() -> Result<()> {
    let data = io::ReadOptions::new()
        .text(["text"])
        .tags("tags")
        .read("examples/tickets.csv")?;
    for name in ["auto", "ccnet", "many-labels"] {
        let page = page(&presets::by_name(name, 0)?, &data)?;
        assert!(
            page.find("How well") < page.find("<details>") && page.contains("no valid interval")
        );
        let words = table(&page, "The leading words", 0);
        assert!(
            words.len() > 2 && words.iter().all(|row| !row[1].contains('[')),
            "{name}"
        );
        assert!(!page.contains("rests on only"));
    }
    Ok(())
}

#[cfg(feature = "io")]
#[test]
fn figures_say_in_which_unit_they_are() -> Result<()> {
    let mut file = String::from("weight,hba1c,seen,ill\n");
    for row in 0..200 {
        let (weight, hba1c, day) = (50 + row * 7 % 41, 40 + row * 11 % 37, 1 + row * 5 % 28);
        let is_ill = weight + hba1c + day + row * 13 % 29 > 156;
        let hba1c = f64::from(hba1c) / 10.0;
        file += &format!("{weight} kg,{hba1c}%,2021-03-{day:02},{is_ill}\n");
    }
    let data = (io::ReadOptions::new().label_count(-1)).read_from(file.as_bytes())?;
    let method = presets::short_list();
    let odds = OddsRatios::new(&method.fit(&data)?, &data)?;
    let contrasts = Vec::from_iter(odds.labels[0].features.iter().map(|it| &it.contrast));
    assert_eq!(
        contrasts,
        ["per 1 kg", "per 1 percentage point", "per 1 day"]
    );

    let page = page(&method, &data)?;
    assert!(page.contains("per 10 kg"));
    let described = table(&page, "Participants and missing values", 1);
    let names = Vec::from_iter(described[1..].iter().map(|row| &row[0]));
    assert_eq!(
        names,
        [
            "weight (kg)",
            "hba1c (as a fraction)",
            "seen (days since 1970)"
        ]
    );
    Ok(())
}
