//! The tables as Markdown.

use std::fs;
use std::path::Path;

use clap::ValueEnum;

use crate::Result;
use crate::data::DataSet;
use crate::results::{Figure, Results};
use crate::studies::{Plan, Published, Study};

const END_MARK: &str = "<!-- end of tables -->";
/// Two orders whose margin costs differ by less than this share count as equally cheap.
const COST_TIE: f64 = 1e-3;

impl Figure {
    fn title(self) -> &'static str {
        match self {
            Self::ExampleF1 => "Example-F1",
            Self::MacroF1 => "Macro-F1",
            Self::MicroF1 => "Micro-F1",
            Self::SubsetAccuracy => "Subset accuracy",
            Self::SelectedFeatures => "Selected features",
            Self::MarginCost => "Margin cost",
            Self::Unconverged => "Unconverged fits",
        }
    }

    fn format(self, value: f64) -> String {
        match self {
            Self::SelectedFeatures | Self::Unconverged => format!("{value:.0}"),
            Self::MarginCost => format!("{value:.1}"),
            _ => format!("{value:.3}").replace("0.", "."),
        }
    }
}

/// A study's tables, without the rows that have no figure of ours.
pub(crate) fn tables(plan: &Plan, results: &Results) -> String {
    let table = |&(figure, published)| table(plan, results, figure, published);
    let mut parts: Vec<String> = plan.study.tables().iter().filter_map(table).collect();
    if parts.iter().any(|table| table.contains('†')) {
        parts.push("† Some solver stopped before it converged.\n".into());
    }
    if plan.study == Study::Order && !parts.is_empty() {
        parts.push(cheaper_against_dearer(plan, results));
    }
    parts.join("\n")
}

fn table(
    plan: &Plan,
    results: &Results,
    figure: Figure,
    published: Option<Published>,
) -> Option<String> {
    let ours = |set: &DataSet, method: &str, figure| results.get(&set.key(), method, figure);
    let cell = |set: &DataSet, method: &str| {
        let mut text = ours(set, method, figure).map_or("–".into(), |value| figure.format(value));
        if ours(set, method, Figure::Unconverged).is_some_and(|count| count > 0.0) {
            text.push('†');
        }
        match published.and_then(|table| table.get(set.name, method)) {
            Some(value) => format!("{text} ({})", figure.format(value)),
            None => text,
        }
    };
    let methods = || plan.methods.iter().copied();
    let measured = |set: &&DataSet| methods().any(|method| ours(set, method, figure).is_some());
    let row = |set: &DataSet| {
        (
            set.name,
            methods().map(|method| cell(set, method)).collect(),
        )
    };
    let rows: Vec<_> = plan.data.iter().filter(measured).map(row).collect();
    let note = published.map_or("", |_| ": ours (published)");
    let title = format!("**{}{note}**", figure.title());
    (!rows.is_empty()).then(|| markdown(&title, "data", &plan.methods, &rows))
}

/// Over every data set and every two orders of different cost, how the cheaper one scored.
fn cheaper_against_dearer(plan: &Plan, results: &Results) -> String {
    let row = |figure: Figure| {
        let mut gains = Vec::new();
        for set in &plan.data {
            let point = |method: &&str| {
                let get = |figure| results.get(&set.key(), method, figure);
                get(Figure::MarginCost).zip(get(figure))
            };
            let points: Vec<(f64, f64)> = plan.methods.iter().filter_map(point).collect();
            for &(cost, score) in &points {
                let dearer = points
                    .iter()
                    .filter(|other| other.0 > cost * (1.0 + COST_TIE));
                gains.extend(dearer.map(|other| score - other.1));
            }
        }
        let count = |keep: fn(f64) -> bool| gains.iter().filter(|&&gain| keep(gain)).count();
        let counts = [count(|g| g > 0.0), count(|g| g == 0.0), count(|g| g < 0.0)];
        let mut cells = counts.map(|count| count.to_string()).to_vec();
        let mean = gains.iter().sum::<f64>() / gains.len().max(1) as f64;
        cells.push(format!("{mean:+.4}").replace("0.", "."));
        (figure.title(), cells)
    };
    markdown(
        "**The cheaper of two orders, over all pairs on the same data**",
        "score",
        &["better", "the same", "worse", "mean difference"],
        &[row(Figure::ExampleF1), row(Figure::SubsetAccuracy)],
    )
}

/// Pads the cells, so that the table also reads well in a terminal.
fn markdown(title: &str, corner: &str, columns: &[&str], rows: &[(&str, Vec<String>)]) -> String {
    let mut grid = vec![[&[corner], columns].concat()];
    for (name, cells) in rows {
        grid.push(
            [*name]
                .into_iter()
                .chain(cells.iter().map(String::as_str))
                .collect(),
        );
    }
    let width = |at: usize| {
        grid.iter()
            .map(|row| row[at].chars().count())
            .fold(3, usize::max)
    };
    let widths: Vec<usize> = (0..=columns.len()).map(width).collect();
    let rules: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
    grid.insert(1, rules.iter().map(String::as_str).collect());
    let line = |row: &Vec<&str>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    format!("{title}\n\n{}", grid.iter().map(line).collect::<String>())
}

/// Replaces what stands between each `<!-- tables: STUDY -->` and the next end mark.
pub(crate) fn update_page(path: &Path, results: &Results) -> Result<()> {
    let named = |error| format!("{}: {error}", path.display());
    let mut page = fs::read_to_string(path).map_err(named)?;
    for study in Study::ALL {
        let name = study.to_possible_value().expect("no study is hidden");
        let mark = format!("<!-- tables: {} -->", name.get_name());
        let span = page.find(&mark).and_then(|at| {
            let start = at + mark.len();
            Some(start..start + page[start..].find(END_MARK)?)
        });
        let span = span.ok_or(format!("{} lacks `{mark}` … `{END_MARK}`", path.display()))?;
        page.replace_range(span, &format!("\n\n{}\n", tables(&study.plan(), results)));
    }
    Ok(fs::write(path, page).map_err(named)?)
}
