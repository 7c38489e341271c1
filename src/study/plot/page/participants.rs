//! The tables that describe the rows, and the features that were selected from them.

use std::collections::BTreeMap;

use super::html::{counted, listing, paragraph, table, word_table};
use crate::data::Moments;
use crate::evaluation::metrics::{Evaluation, Table};
use crate::study::analysis::{Input, LabelOdds, OddsRatios, Study, plain_name, significant};

/// With more, only the selected features are described.
const MOST_FEATURES: usize = 300;

fn with_share(count: usize, total: usize) -> String {
    format!(
        "{count} ({:.1}%)",
        100.0 * count as f64 / total.max(1) as f64
    )
}

pub(super) fn section(study: &Study<'_>) -> String {
    let rows = Vec::from_iter(study.data.counted_rows());
    let mut labels = Table::default();
    labels.push("label", ["known", "events", "unknown"]);
    for label in 0..study.data.nlabels() {
        let (known, events) = LabelOdds::counts(&study.data, label);
        let cells = [
            known.to_string(),
            with_share(events, known),
            with_share(rows.len() - known, rows.len()),
        ];
        labels.push(plain_name(&study.schema.label(label), "label"), cells);
    }
    let summary = format!(
        "Of the {}, {} lack some feature. The counts ignore any row weights.",
        counted(rows.len(), "training row"),
        with_share(study.incomplete_rows(), rows.len())
    );
    let features = match study.schema.nfeatures() {
        _ if study.schema.has_terms() => Vec::new(),
        ..=MOST_FEATURES => Vec::from_iter(0..study.data.nfeatures()),
        _ if study.selected.len() <= MOST_FEATURES => study.selected.clone(),
        _ => Vec::new(),
    };
    paragraph(summary) + &table(&labels) + &describe(study, &features, &rows)
}

fn describe(study: &Study<'_>, features: &[usize], rows: &[usize]) -> String {
    let (mut described, mut hidden) = (Table::default(), Vec::new());
    described.push("feature", ["mean (SD), or rows (%)", "missing"]);
    for &feature in features {
        let input = study.feature(feature);
        if study.is_rare(&input, rows) {
            hidden.push(plain_name(&input.name, "feature"));
            continue;
        }
        let missing = rows.iter().filter(|&&row| !input.recorded[row]).count();
        described.push(
            study.name_with_level(feature),
            [summary(&input, rows), with_share(missing, rows.len())],
        );
    }
    let mut html = if hidden.len() < features.len() {
        table(&described)
    } else {
        String::new()
    };
    if !hidden.is_empty() {
        html += &paragraph(format!(
            "These features vary in too few rows to be described: {}.",
            listing(hidden)
        ));
    }
    html
}

/// A median or a range would be some row's own value.
fn summary(input: &Input, rows: &[usize]) -> String {
    let recorded = rows.iter().filter(|&&row| input.recorded[row]);
    let values = Vec::from_iter(recorded.map(|&row| input.values[row]));
    if input.is_flag(rows) {
        return with_share(values.iter().filter(|&&it| it == 1.0).count(), values.len());
    }
    let moments = Moments::of_column(&values, &vec![1.0; values.len()]);
    format!(
        "{} ({})",
        significant(moments.mean, 3),
        significant(moments.deviation, 3)
    )
}

/// Each feature that the model or one of the folds selected, with its stand-ins. Nothing if the model does not select.
pub(super) fn selection(study: &Study<'_>, odds: &OddsRatios, held_out: &Evaluation) -> String {
    let count = study.selected.len();
    if count > MOST_FEATURES || count == study.schema.nfeatures() {
        return String::new();
    }
    let folds: Option<Vec<_>> = held_out.fold_features.iter().map(Option::as_ref).collect();
    let folds = folds.unwrap_or_default();
    // Whether the model has it, in how many folds, and its stand-ins.
    let mut features: BTreeMap<String, (bool, usize, String)> = BTreeMap::new();
    for feature in study.selected.iter().map(|&it| study.name(it)) {
        let stand_ins = odds.stand_ins_of(&feature).map(|it| it.names());
        features.insert(
            plain_name(&feature, "feature"),
            (true, 0, stand_ins.unwrap_or_default()),
        );
    }
    for feature in folds.iter().copied().flatten() {
        features
            .entry(plain_name(feature, "feature"))
            .or_default()
            .1 += 1;
    }
    let mut features = Vec::from_iter(features);
    features.sort_by_key(|(_, (is_selected, count, _))| std::cmp::Reverse((*is_selected, *count)));
    let mut rows = Table::default();
    rows.push(
        "feature",
        ["in the model", "folds that selected it", "stand-ins"],
    );
    for (name, (is_selected, count, stand_ins)) in features {
        let frequency = if folds.is_empty() {
            "-".into()
        } else {
            format!("{count} of {}", folds.len())
        };
        rows.push(
            name,
            [
                if is_selected { "yes" } else { "no" },
                &frequency,
                &stand_ins,
            ],
        );
    }
    let text = format!(
        "The model uses {count} of {}. A feature that few folds selected may not be found again. A stand-in is a \
         correlated feature that would have served about as well.",
        counted(study.schema.nfeatures(), "feature")
    );
    paragraph(text) + &word_table(&rows)
}
