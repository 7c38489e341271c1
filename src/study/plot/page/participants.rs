//! The tables that describe the rows, and the features that were selected from them.

use std::collections::HashMap;

use super::html::{counted, listing, paragraph, table, word_table};
use crate::data::Moments;
use crate::evaluation::metrics::Evaluation;
use crate::numeric::sort_by;
use crate::study::analysis::{Input, LabelOdds, OddsRatios, Study, plain_name, significant};
use crate::text_table::Table;

/// With more, only the selected features are described.
const MOST_FEATURES: usize = 300;

fn with_share(count: usize, total: usize) -> String {
    let share = 100.0 * count as f64 / total.max(1) as f64;
    format!("{count} ({share:.1}%)")
}

pub(super) fn participants_table(study: &Study<'_>) -> String {
    let rows = &study.rows;
    let mut labels = Table::default();
    labels.push("label", ["known", "events", "unknown"]);
    for label in 0..study.data.nlabels() {
        let (known, events) = LabelOdds::counts(&study.data, label);
        let unknown = with_share(rows.len() - known, rows.len());
        let cells = [known.to_string(), with_share(events, known), unknown];
        labels.push(study.label_name(label), cells);
    }
    let mut html = paragraph(format!(
        "Of the {}, {} lack some feature. The counts ignore any row weights.",
        counted(rows.len(), "training row"),
        with_share(study.incomplete_rows(), rows.len())
    ));
    html += &table(&labels);
    let features = match study.schema.nfeatures() {
        _ if study.schema.has_terms() => Vec::new(),
        ..=MOST_FEATURES => Vec::from_iter(0..study.data.nfeatures()),
        _ if study.selected.len() <= MOST_FEATURES => study.selected.clone(),
        _ => Vec::new(),
    };
    let (mut described, mut hidden) = (Table::default(), Vec::new());
    described.push("feature", ["mean (SD), or rows (%)", "missing"]);
    for &feature in &features {
        let input = study.feature(feature);
        if study.is_rare(&input, rows) {
            hidden.push(plain_name(&input.name, "feature"));
            continue;
        }
        let missing = rows.iter().filter(|&&row| !input.recorded[row]).count();
        let cells = [summary(&input, rows), with_share(missing, rows.len())];
        described.push(study.name_with_level(feature), cells);
    }
    html.extend((hidden.len() < features.len()).then(|| table(&described)));
    if !hidden.is_empty() {
        html += &paragraph(format!(
            "These features vary in too few rows to be described: {}.",
            listing(&hidden)
        ));
    }
    html
}

/// A median or a range would be some row's own value.
fn summary(input: &Input, rows: &[usize]) -> String {
    let values = input.recorded_values(rows);
    if input.is_flag(rows) {
        return with_share(values.iter().filter(|&&it| it == 1.0).count(), values.len());
    }
    let moments = Moments::of_column(&values, &vec![1.0; values.len()]);
    let [mean, deviation] = [moments.mean, moments.deviation].map(|it| significant(it, 3));
    format!("{mean} ({deviation})")
}

/// Each feature that the model or one of the folds selected, with its stand-ins. Nothing if the model does not select.
pub(super) fn selection(study: &Study<'_>, odds: &OddsRatios, held_out: &Evaluation) -> String {
    let count = study.selected.len();
    if count > MOST_FEATURES || count == study.schema.nfeatures() {
        return String::new();
    }
    let folds: Option<Vec<_>> = held_out.fold_features.iter().map(Option::as_ref).collect();
    let folds = folds.unwrap_or_default();
    // The stand-ins of each feature that the model has.
    let mut in_model = HashMap::new();
    for &feature in &study.selected {
        let stand_ins = odds.stand_ins_of(&study.name(feature)).map(|it| it.names());
        in_model.insert(study.feature_name(feature), stand_ins.unwrap_or_default());
    }
    let mut counts = HashMap::<_, usize>::from_iter(in_model.keys().map(|it| (it.clone(), 0)));
    for feature in folds.iter().copied().flatten() {
        *counts.entry(plain_name(feature, "feature")).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    let rank = |it: &(String, usize)| (in_model.contains_key(&it.0), it.1);
    sort_by(&mut counts, |a, b| (rank(b), &a.0).cmp(&(rank(a), &b.0)));
    let mut rows = Table::default();
    let titles = ["in the model", "folds that selected it", "stand-ins"];
    rows.push("feature", titles);
    for (name, count) in counts {
        let frequency = match folds.len() {
            0 => "-".into(),
            all => format!("{count} of {all}"),
        };
        match in_model.get(&name) {
            Some(stand_ins) => rows.push(name, ["yes", &frequency, stand_ins]),
            None => rows.push(name, ["no", &frequency, ""]),
        }
    }
    let text = format!(
        "The model uses {count} of {}. A feature that few folds selected may not be found again. A stand-in is a \
         correlated feature that would have served about as well.",
        counted(study.schema.nfeatures(), "feature")
    );
    paragraph(text) + &word_table(&rows)
}
