//! The tables that describe the rows, and the features that were selected from them.

use super::html::{counted, listing, paragraph, table, word_table};
use crate::data::Moments;
use crate::evaluation::metrics::{Evaluation, Table};
use crate::numeric::sort::sort_by;
use crate::study::analysis::{Input, LabelOdds, OddsRatios, Study, plain_name, significant};

/// With more, only the selected features are described.
const MOST_FEATURES: usize = 300;

fn with_share(count: usize, total: usize) -> String {
    let share = 100.0 * count as f64 / total.max(1) as f64;
    format!("{count} ({share:.1}%)")
}

pub(super) fn section(study: &Study<'_>) -> String {
    let rows = &study.rows;
    let mut labels = Table::default();
    labels.push("label", ["known", "events", "unknown"]);
    for label in 0..study.data.nlabels() {
        let (known, events) = LabelOdds::counts(&study.data, label);
        let (events, unknown) = (
            with_share(events, known),
            with_share(rows.len() - known, rows.len()),
        );
        labels.push(
            study.label_name(label),
            [known.to_string(), events, unknown],
        );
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
    paragraph(summary) + &table(&labels) + &describe(study, &features, rows)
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
        let cells = [summary(&input, rows), with_share(missing, rows.len())];
        described.push(study.name_with_level(feature), cells);
    }
    let mut html = String::from_iter((hidden.len() < features.len()).then(|| table(&described)));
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
    // One entry for each time that the model or a fold selected a feature. The model's have its stand-ins.
    let mut entries = Vec::new();
    for &feature in &study.selected {
        let stand_ins = odds.stand_ins_of(&study.name(feature)).map(|it| it.names());
        entries.push((
            study.feature_name(feature),
            Some(stand_ins.unwrap_or_default()),
        ));
    }
    for feature in folds.iter().copied().flatten() {
        entries.push((plain_name(feature, "feature"), None));
    }
    sort_by(&mut entries, |a, b| a.0.cmp(&b.0));
    let mut features = Vec::new();
    for same in entries.chunk_by(|a, b| a.0 == b.0) {
        features.push((&same[0], same.iter().filter(|it| it.1.is_none()).count()));
    }
    sort_by(&mut features, |a, b| {
        (b.0.1.is_some(), b.1).cmp(&(a.0.1.is_some(), a.1))
    });
    let mut rows = Table::default();
    let titles = ["in the model", "folds that selected it", "stand-ins"];
    rows.push("feature", titles);
    for ((name, stand_ins), count) in features {
        let frequency = match folds.len() {
            0 => "-".into(),
            all => format!("{count} of {all}"),
        };
        let is_in_model = if stand_ins.is_some() { "yes" } else { "no" };
        let stand_ins = stand_ins.as_deref().unwrap_or_default();
        rows.push(name, [is_in_model, &frequency, stand_ins]);
    }
    let text = format!(
        "The model uses {count} of {}. A feature that few folds selected may not be found again. A stand-in is a \
         correlated feature that would have served about as well.",
        counted(study.schema.nfeatures(), "feature")
    );
    paragraph(text) + &word_table(&rows)
}
