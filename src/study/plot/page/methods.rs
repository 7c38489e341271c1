//! The paragraphs and tables that a paper's methods section needs.

use std::collections::HashMap;

use super::html::{counted, listing, paragraph, table, word_table};
use crate::data::{Moments, Selector};
use crate::evaluation::metrics::Evaluation;
use crate::numeric::sort_by;
use crate::study::analysis::{
    FINDING, Input, LabelOdds, OddsRatios, Source, Study, plain_name, significant,
};
use crate::text_table::Table;

const POOLED: &str = "one list of features was chosen for all labels together, by adding and dropping features until each \
    one's Bayes factor, pooled over the labels' logistic regressions, outweighed the number of candidates";
const SHRINKAGE: &str = " Each label's risk is a ridge logistic regression on that list. The penalties were set by empirical \
    Bayes, and scaled by five-fold cross-validation in which the selection was repeated.";
const CONDITIONAL: &str = " Estimates and 95% intervals are conditional on a feature's having been selected: its statistic is \
    taken to be normal, without the values at which it would have been left out. Each interval was then widened to hold Wald's one-sided 95% bounds, and to reach 1 if its feature has a stand-in and is no finding.";
const CLUSTERS: &str = " Standard errors allow for the correlation of the rows within a group, by the larger of an \
    exchangeable and a sandwich estimate, with Student's t.";

pub(super) fn methods_section(
    name: &str,
    study: &Study<'_>,
    odds: &OddsRatios,
    held_out: &Evaluation,
) -> String {
    let mut html = paragraph(data(study)) + &paragraph(model(name, study));
    if !odds.listed.is_empty() || !odds.tested.is_empty() {
        html += &paragraph(inference(study, odds));
    }
    html + &paragraph(validation(held_out))
}

fn data(study: &Study<'_>) -> String {
    let (data, schema) = (&study.data, study.schema);
    let mut rows = counted(study.rows.len(), "row");
    if let Some(groups) = data.groups_and_copies() {
        let groups = counted(groups.count_among(data.counted_rows()), "group");
        rows += &format!(" in {groups} (copies of a row are one group)");
    }
    let features = match schema.has_terms() {
        true => counted(schema.nfeatures(), "term or other feature"),
        false => counted(schema.nfeatures(), "candidate feature"),
    };
    let labels = counted(schema.nlabels(), "label");
    let mut text = format!("The training data has {rows}, with {features} and {labels}.");
    if !schema.embeddings().is_empty() {
        text += " Some of the features are the texts' vectors from a pretrained sentence encoder.";
    }
    if data.weights().is_some() {
        text += " The rows have weights.";
    }
    if (0..data.nlabels()).any(|label| data.labels().known(label).is_some()) {
        text += " Each label was analysed in the rows where it is known.";
    }
    if let count @ 1.. = study.incomplete_rows() {
        let fill = if study.imputes() {
            "one value for each feature, as in the model"
        } else {
            "its feature's mean"
        };
        text += &format!(
            " Some feature is missing in {}. For the odds ratios, a missing value was replaced by {fill}.",
            counted(count, "row")
        );
    }
    if !data.fenced_cells().is_empty() {
        text +=
            " For the odds ratios, outliers were brought back among their feature's usual values.";
    }
    text
}

fn model(name: &str, study: &Study<'_>) -> String {
    let mut text = format!(
        "The model ({name}) was fitted with linfa-multilabel {}, and uses {}.",
        env!("CARGO_PKG_VERSION"),
        counted(study.selected.len(), "feature")
    );
    match study.selection.selector {
        Selector::Pooled(_) => text += &format!(" In it, {POOLED}.{SHRINKAGE}"),
        Selector::Lasso => {
            text += " Each label has a logistic regression with an elastic-net penalty, which selects its features."
        }
        Selector::Ranked => {}
    }
    for (features, how) in [
        (&study.selection.kept, "Always included, without a penalty"),
        (&study.selection.barred, "Excluded beforehand"),
    ] {
        let names = Vec::from_iter(features.iter().map(|&it| study.feature_name(it)));
        if !names.is_empty() {
            text += &format!(" {how}: {}.", listing(&names));
        }
    }
    text
}

fn inference(study: &Study<'_>, odds: &OddsRatios) -> String {
    let mut text = match odds.source {
        Source::ShortList => format!("For the odds ratios, {POOLED}. "),
        Source::Selected | Source::Unselected => String::new(),
    };
    let mut others = Vec::new();
    for ratio in odds.labels.iter().flat_map(|it| &it.parents) {
        others.push(plain_name(&ratio.input, "label"));
    }
    sort_by(&mut others, String::cmp);
    others.dedup();
    if others.is_empty() {
        others.push("no other label".into());
    }
    text += &format!(
        "Each label's odds ratios are from one logistic regression with Firth's correction on its features, and are adjusted for {}.",
        listing(&others)
    );
    text += match odds.source {
        Source::Unselected => {
            " These rows did not select the features, so the 95% intervals are Wald's."
        }
        Source::Selected | Source::ShortList => CONDITIONAL,
    };
    if study.data.groups_and_copies().is_some() {
        text += CLUSTERS;
    }
    if !odds.tested.is_empty() {
        text += &format!(
            " Each of {} was tested against each label by a double-selection score test, which adjusts for a short list of \
             predictors and for the feature's own correlates, with a saddlepoint approximation of its tail. The q-values are \
             Benjamini and Hochberg's over all those tests, and a pair with at most {FINDING} is a finding.",
            counted(odds.tested.len(), "feature")
        );
    }
    text + " The ratios describe associations, and do not show causes."
}

fn validation(held_out: &Evaluation) -> String {
    let rows = match held_out.fold_features.len() {
        0 => format!("on {}", counted(held_out.truth.nrows(), "test row")),
        folds => format!(
            "by {folds}-fold cross-validation, in which each fold repeated the whole fit, with any imputing and selecting"
        ),
    };
    format!(
        "Performance was measured {rows}. Discrimination is given by the AUC, with DeLong's interval, and calibration by the ratio of \
         observed to expected events, the calibration slope and ten bins of risk. Decision curves give the net benefit."
    )
}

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
        described.push(study.name_with_coding(feature), cells);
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
