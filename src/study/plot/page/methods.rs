//! The paragraphs that a paper's methods section needs.

use super::html::{counted, listing, paragraph};
use crate::data::Selector;
use crate::evaluation::metrics::Evaluation;
use crate::numeric::sort_by;
use crate::study::analysis::{FINDING, OddsRatios, Source, Study, plain_name};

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
