//! A printable summary of an evaluation, with a row per label.

use std::fmt::{self, Display};

use super::ranking::label_aucs;
use super::sets::{Average, Ratio, Tally};
use super::{Evaluation, Metric, ZeroDivision};
use crate::error::Named;
use crate::text_table::{Table, figure};

/// Every metric that an [`Evaluation`] allows, with a row per label. It prints as a table, which
/// names its 0/0 rule and whatever it skipped.
///
/// ```
/// use linfa_multilabel::metrics::{Evaluation, ZeroDivision};
/// use linfa_multilabel::ndarray::array;
///
/// let report = Evaluation::new(array![[1, 0], [1, 0]], array![[1, 0], [0, 0]])?
///     .with_label_names(["rain", "snow"])?
///     .report(ZeroDivision::Skip);
/// assert_eq!(report.labels()[0].recall, Some(0.5));
/// assert!(report.to_string().contains("macro_f1 skips 1 of 2 labels: `snow`"));
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[doc(alias = "classification_report")]
#[derive(Clone, Debug)]
pub struct Report {
    labels: Vec<LabelScores>,
    /// The example, macro and micro averages of the columns.
    averages: [[Option<f64>; 5]; 3],
    overall: Vec<(String, Option<f64>)>,
    notes: Vec<String>,
    has_scores: bool,
}

/// One label's row of a [`Report`]. A value is `None` where it is skipped.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelScores {
    /// The label.
    pub label: Named,
    /// The rows in which it is true, by weight.
    pub positives: f64,
    /// The rows in which it is predicted, by weight.
    pub predicted: f64,
    /// TP / (TP + FP).
    pub precision: Option<f64>,
    /// TP / (TP + FN).
    pub recall: Option<f64>,
    /// 2·TP / (2·TP + FP + FN).
    pub f1: Option<f64>,
    /// TP / (TP + FP + FN).
    pub jaccard: Option<f64>,
    /// The area under the ROC curve, if there are scores and the label has both values.
    pub auc: Option<f64>,
}

const COLUMNS: [&str; 5] = ["precision", "recall", "F1", "Jaccard", "AUC"];
const AVERAGES: [&str; 3] = ["example", "macro", "micro"];

impl LabelScores {
    fn columns(&self) -> [Option<f64>; 5] {
        [self.precision, self.recall, self.f1, self.jaccard, self.auc]
    }
}

impl Evaluation {
    /// Scores each label, and all of them together, counting 0/0 by `rule`.
    pub fn report(&self, rule: ZeroDivision) -> Report {
        let mut report = Report {
            labels: self.label_scores(rule),
            averages: Default::default(),
            overall: Vec::new(),
            notes: vec![rule.to_string()],
            has_scores: self.scores.is_some(),
        };
        report.note_the_data(self);
        report.add_averages(self, rule);
        report.add_overall(self, rule);
        report
    }

    fn label_scores(&self, rule: ZeroDivision) -> Vec<LabelScores> {
        let aucs = self.scores().map(|scores| label_aucs(self, scores));
        let tally = Tally::new(self, Ratio::F1, Average::Macro, rule);
        let mut rows = Vec::new();
        for (label, counts) in tally.groups.iter().enumerate() {
            let is_known = self.label_weight(label) > 0.0;
            let rule = if is_known { rule } else { ZeroDivision::Skip };
            rows.push(LabelScores {
                label: Named::among(self.label_names(), label),
                positives: counts.positives(),
                predicted: counts.predicted(),
                precision: counts.ratio(Ratio::Precision, Average::Macro, rule),
                recall: counts.ratio(Ratio::Recall, Average::Macro, rule),
                f1: counts.ratio(Ratio::F1, Average::Macro, rule),
                jaccard: counts.ratio(Ratio::Jaccard, Average::Macro, rule),
                auc: aucs.as_ref().and_then(|aucs| aucs[label]),
            });
        }
        rows
    }
}

impl Report {
    /// The rows of the table, in label order.
    pub fn labels(&self) -> &[LabelScores] {
        &self.labels
    }

    /// The sentences under the table: the 0/0 rule, and what was skipped.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn note_the_data(&mut self, evaluation: &Evaluation) {
        if evaluation.weights().is_some() {
            self.notes.push("rows count by their weights".into());
        }
        if let Some(known) = &evaluation.known {
            let (unknown, all) = (known.iter().filter(|&&it| !it).count(), known.len());
            (self.notes).push(format!(
                "{unknown} of {all} true labels are unknown, and do not count"
            ));
        }
        let unseen = &self.labels[self.labels.len() - evaluation.unseen_labels..];
        if !unseen.is_empty() {
            let names = list(unseen.iter());
            let note = format!("unknown to the model, so missed wherever true: {names}");
            self.notes.push(note);
        }
    }

    fn add_averages(&mut self, evaluation: &Evaluation, rule: ZeroDivision) {
        for (row, average) in AVERAGES.iter().enumerate() {
            for (column, heading) in COLUMNS.iter().enumerate() {
                // Each pair names a metric, such as `macro_f1`, except that there is no `example_auc`.
                if let Ok(metric) = format!("{average}_{}", heading.to_lowercase()).parse() {
                    let value = self.measure(evaluation, &metric, rule, Some(column));
                    self.averages[row][column] = value.flatten();
                }
            }
        }
    }

    fn add_overall(&mut self, evaluation: &Evaluation, rule: ZeroDivision) {
        let metrics = [
            Metric::subset_accuracy(),
            Metric::hamming_loss(),
            Metric::one_error(),
            Metric::coverage(),
            Metric::ranking_loss(),
            Metric::average_precision(),
            Metric::precision_at_k(3),
            Metric::precision_at_k(5),
            Metric::log_loss(),
        ];
        for metric in metrics {
            if let Some(value) = self.measure(evaluation, &metric, rule, None) {
                self.overall.push((metric.to_string(), value));
            }
        }
        if !self.has_scores {
            self.notes
                .push("no scores, so no AUC or ranking metrics".into());
        }
        if evaluation.probabilities.is_none() {
            self.notes.push("no probabilities, so no log loss".into());
        }
    }

    /// The metric's value, or `None` if it does not apply. Notes what it skips.
    fn measure(
        &mut self,
        evaluation: &Evaluation,
        metric: &Metric,
        rule: ZeroDivision,
        column: Option<usize>,
    ) -> Option<Option<f64>> {
        let with_rule = metric.clone().zero_division(rule);
        let mean = with_rule.measure(evaluation).ok()?;
        let (nrows, nlabels) = evaluation.truth.dim();
        let note = match (mean.skipped(), column) {
            (0, _) => return Some(mean.value()),
            _ if mean.value().is_none() => format!("{metric} is 0/0 throughout"),
            (count, Some(column)) if metric.averages_labels() => {
                let skipped = |row: &&LabelScores| row.columns()[column].is_none();
                let names = list(self.labels.iter().filter(skipped));
                format!("{metric} skips {count} of {nlabels} labels: {names}")
            }
            (count, _) => format!("{metric} skips {count} of {nrows} rows"),
        };
        self.notes.push(note);
        Some(mean.value())
    }
}

fn list<'a>(labels: impl Iterator<Item = &'a LabelScores>) -> String {
    let names: Vec<String> = labels.map(|row| row.label.to_string()).collect();
    names.join(", ")
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = COLUMNS.len() - usize::from(!self.has_scores);
        let figures = |values: [Option<f64>; 5]| values.into_iter().take(width).map(figure);
        let mut table = Table::default();
        table.push(
            "label",
            COLUMNS[..width].iter().chain(&["true", "predicted"]),
        );
        for row in &self.labels {
            let name = row.label.name.clone().unwrap_or(row.label.to_string());
            let counts = [row.positives, row.predicted].map(|sum| (sum * 100.0).round() / 100.0);
            let counts = counts.map(|count| count.to_string());
            table.push(name, figures(row.columns()).chain(counts));
        }
        table.push_gap();
        for (name, values) in AVERAGES.iter().zip(self.averages) {
            table.push(format!("{name} average"), figures(values));
        }
        let mut overall = Table::default();
        for (name, value) in &self.overall {
            overall.push(name, [figure(*value)]);
        }
        write!(f, "{table}\n\n{overall}\n\n{}", self.notes.join("\n"))
    }
}
