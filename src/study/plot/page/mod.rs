//! The tables and plots of one or more methods, as one HTML page.

mod findings;
mod html;
mod methods;

use std::fmt::{self, Display};
use std::path::Path;

use html::{counted, element, folded, paragraph, plots, table, warning};

use super::curves::{calibration_of, decision_curve_of};
use super::effects::MOST_LABELS;
use super::{label_effects, odds_ratios, precision_recall, roc};
use crate::atomic::write_file;
use crate::data::AsTrainingSet;
use crate::error::{Result, require_count};
use crate::evaluation::metrics::{Evaluation, Mean, Metric, ZeroDivision};
use crate::model::{MultiLabelModel, if_supported, sequences};
use crate::parallel;
use crate::study::analysis::{
    FeatureReport, LabelOdds, LabelRisk, OddsParams, RiskReport, Study, plain_name, rare_features,
};
use crate::text_table::{Table, figure};
use crate::warning::Warning;

/// A self-contained HTML page. Write it with [`save`](Self::save), or get its text with `to_string`.
///
/// Each method's section opens with a table of features by labels, which holds the [odds ratios](crate::analysis::OddsRatios)
/// whose q-value is at most 0.1. Folded under it is what TRIPOD+AI asks of a paper: the [`RiskReport`], the methods, the
/// participants and missing values, how often the folds selected each feature, the model's equation, and for each of up to 60
/// labels all its ratios and its curves. A model of text opens with its scores and its leading words.
///
/// What a model cannot give is left out, and the page says why. So is whatever would tell of an input that fewer than
/// [`min_support`](crate::TrainingSet::with_min_support) rows have.
///
/// ```
/// use linfa_multilabel::validation::{Folds, out_of_fold};
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let (data, method) = (CcnetData::new(200).generate()?, presets::short_list());
/// let held_out = out_of_fold(&method, &data, &Folds::stratified(5))?;
///
/// let page = plot::HtmlReport::new("Four diseases")
///     .note("Scores are out of fold.")
///     .method("short list", &method.fit(&data)?, &data, &held_out)?;
/// assert!(page.to_string().contains("Which features predict which labels?"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct HtmlReport {
    title: String,
    body: String,
    rule: ZeroDivision,
    odds: OddsParams,
}

impl HtmlReport {
    /// A page with only its title.
    pub fn new(title: &str) -> Self {
        Self {
            title: title.into(),
            body: element("h1", title),
            rule: ZeroDivision::default(),
            odds: OddsParams::default(),
        }
    }

    setters! {
        /// Sets what 0/0 counts as in the F1 scores of the sections that follow.
        pub fn zero_division(rule: ZeroDivision) => rule;

        /// Sets the options of the odds ratios in the sections that follow.
        pub fn odds(params: OddsParams) => odds;
    }

    /// Adds a paragraph of plain text, such as where the data and the held-out rows came from.
    pub fn note(mut self, text: &str) -> Self {
        self.body += &paragraph(text);
        self
    }

    /// Writes the page to a file in one step, so that a failure leaves the old file as it was.
    ///
    /// # Errors
    /// [`Error::Io`](crate::Error::Io) if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_file(path.as_ref(), self.to_string().as_bytes())
    }

    /// Adds a section on `model`, which was trained on `data`. `held_out` has the method's outputs for
    /// rows that it did not see, from [`out_of_fold`](crate::validation::out_of_fold) or
    /// [`evaluate`](crate::validation::evaluate).
    ///
    /// # Errors
    /// If `data` or `held_out` is not of the model's features and labels, or `held_out` has no scores.
    /// [`Error::PrivateData`](crate::Error::PrivateData) if the model has rare terms or categories, or is of only a few rows.
    pub fn method(
        mut self,
        name: &str,
        model: &dyn MultiLabelModel,
        data: &dyn AsTrainingSet,
        held_out: &Evaluation,
    ) -> Result<Self> {
        if let Some(exposure) = (model.schema().exposure.as_ref()).filter(|it| it.is_of_data) {
            return Err(exposure.refusal());
        }
        let nlabels = model.nlabels();
        let held_out_labels = held_out.truth.ncols() - held_out.unseen_labels;
        require_count("held-out labels", nlabels, held_out_labels)?;
        let (study, risks) = (Study::new(model, data)?, RiskReport::new(held_out)?);
        let odds = self.odds.estimate_in(&study)?;
        let labels = Vec::from_iter(odds.labels.iter().map(LabelOdds::without_rare_inputs));
        let scores = scores(held_out, &risks, self.rule);
        self.body += &element("h2", name);
        if odds.tested.is_empty() {
            self.body += &(element("h3", PERFORMANCE) + &scores + &findings::leading_words(&study));
            self.body.extend(odds.notes.iter().map(paragraph));
        } else {
            self.body +=
                &(findings::answer_table(&odds, &labels, &risks) + &folded(PERFORMANCE, &scores));
        }
        let by_label = match nlabels {
            ..=MOST_LABELS => parallel::try_map(nlabels, |at| {
                label(held_out, &risks.labels[at], &labels[at])
            })?,
            _ => vec![paragraph(format!(
                "With over {MOST_LABELS} labels, these tables and plots are left out."
            ))],
        };
        let (warnings, count) = warnings(model, data, &study)?;
        let mut fold = |heading: &str, html: String| self.body += &folded(heading, &html);
        fold(
            "Methods",
            methods::methods_section(name, &study, &odds, held_out),
        );
        fold(PARTICIPANTS, methods::participants_table(&study));
        fold(SELECTION, methods::selection(&study, &odds, held_out));
        fold("The model's equation", findings::equation_section(&study));
        fold("The labels' effects on each other", effects(model, &study)?);
        fold(BY_LABEL, by_label.concat());
        fold(&counted(count, "warning"), warnings);
        Ok(self)
    }
}

const PERFORMANCE: &str = "How well does it predict?";
const PARTICIPANTS: &str = "Participants and missing values";
const SELECTION: &str = "The selected features, and how often the folds chose them";
const BY_LABEL: &str = "Each label's odds ratios, calibration and decision curve";
const SCORES: &str = "These figures are for rows that the model did not see. A useful Brier score is under that of giving \
    every row the prevalence. Observed/expected and the calibration slope are 1 at best; a slope under 1 means too extreme risks.";
const EFFECTS: &str = "These are the model's own weights: orange raises a score, and blue lowers it. \
    They follow the chain's order, and say nothing of cause.";
const COUNTS: &str = "For an input of 0 and 1, “rows” counts the 1s, and for another the recorded values. \
    “Events” are those rows that have the label.";

/// The warnings as HTML, and their number.
fn warnings(
    model: &dyn MultiLabelModel,
    data: &dyn AsTrainingSet,
    study: &Study<'_>,
) -> Result<(String, usize)> {
    const MOST_SHOWN: usize = 30;
    /// Among more features, or among terms, rare ones are to be expected.
    const MOST_CHECKED: usize = 200;
    let mut warnings = Vec::from_iter(model.warnings().into_iter().map(Warning::without_cells));
    if !study.schema.has_terms() && study.selected.len() <= MOST_CHECKED {
        warnings.extend(rare_features(model, data)?);
    }
    let shown = warnings.iter().take(MOST_SHOWN);
    let mut html = String::from_iter(shown.map(|it| warning(format!("Warning: {it}."))));
    if let more @ 1.. = warnings.len().saturating_sub(MOST_SHOWN) {
        html += &paragraph(format!("There are {more} more."));
    }
    Ok((html, warnings.len()))
}

/// Nothing unless some link reads another label.
fn effects(model: &dyn MultiLabelModel, study: &Study<'_>) -> Result<String> {
    let chains = sequences(study.innermost.model).unwrap_or_default();
    let mut links = chains.iter().flat_map(|chain| chain.links());
    if model.nlabels() > MOST_LABELS || links.all(|link| link.parents().is_empty()) {
        return Ok(String::new());
    }
    let weights = if_supported(FeatureReport::new(model))?;
    match weights.filter(|it| it.labels.iter().any(|it| !it.effects.is_empty())) {
        Some(weights) => Ok(paragraph(EFFECTS) + &plots(&[label_effects(&weights)?])),
        None => Ok(String::new()),
    }
}

fn scores(held_out: &Evaluation, risks: &RiskReport, rule: ZeroDivision) -> String {
    use Metric as M;
    let metrics = [
        M::example_f1,
        M::macro_f1,
        M::micro_f1,
        M::subset_accuracy,
        M::hamming_loss,
    ];
    let metrics = metrics.map(|metric| metric().zero_division(rule));
    let mean_auc = Mean::of(risks.labels.iter().map(|risk| (risk.auc, 1.0))).value();
    let mut overall = Table::default();
    overall.push("mean AUC", &metrics);
    let scores = metrics.iter().map(|it| figure(held_out.score(it).ok()));
    overall.push(figure(mean_auc), scores);
    paragraph(SCORES) + &table(&overall) + &table(&risks.table())
}

fn label(held_out: &Evaluation, risk: &LabelRisk, odds: &LabelOdds) -> Result<String> {
    let mut html = String::from_iter(odds.notes.iter().map(warning));
    if !odds.ratios().is_empty() {
        let legend = format!("{COUNTS} {}", odds.footnote().unwrap_or_default());
        html += &(table(&odds.table()) + &element("small", legend) + &plots(&[odds_ratios(odds)?]));
    }
    if risk.auc.is_some() {
        let mut curves = vec![
            roc(held_out, risk.label.index)?,
            precision_recall(held_out, risk.label.index)?,
        ];
        curves.extend(if_supported(calibration_of(risk))?);
        curves.extend(if_supported(decision_curve_of(risk))?);
        html += &plots(&curves);
    } else {
        html +=
            &paragraph("It does not take both values in the held-out rows, so it has no curves.");
    }
    let name = plain_name(&odds.label, "label");
    let (events, rows) = (counted(odds.events, "event"), counted(odds.rows, "row"));
    Ok(folded(format!("{name}: {events} in {rows}"), &html))
}

impl Display for HtmlReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (title, body) = (element("title", &self.title), &self.body);
        let style = include_str!("style.css");
        writeln!(
            f,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
             {title}<style>\n{style}</style>\n</head>\n<body>\n{body}</body>\n</html>"
        )
    }
}
