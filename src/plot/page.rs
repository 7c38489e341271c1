//! The tables and plots of one or more methods, as one HTML page.

use std::fmt::{self, Display};
use std::path::Path;

use quick_xml::escape::escape;

use super::canvas::printable;
use super::curves::calibration_of;
use super::effects::MOST_LABELS;
use super::{label_effects, odds_ratios, path, precision_recall, roc};
use crate::analysis::{
    FeatureReport, LabelOdds, LabelRisk, Listed, OddsRatios, RiskReport, plain_name, rare_features,
};
use crate::atomic::write_file;
use crate::data::AsTrainingSet;
use crate::error::{Error, Result, require_count};
use crate::metrics::{Evaluation, Mean, Metric, Table, ZeroDivision, figure};
use crate::model::MultiLabelModel;
use crate::parallel;
use crate::validation::if_supported;
use crate::warning::Warning;

/// A self-contained HTML page. Write it with [`save`](Self::save), or get its text with `to_string`.
///
/// For each method it has the warnings, the selected features, the [`RiskReport`], and the labels'
/// effects on each other. For each of up to 60 labels it has the [`OddsRatios`] and the plots. What a
/// model cannot give is left out, and the page says why. So is the ratio of an input that fewer than
/// [`min_support`](crate::TrainingSet::with_min_support) rows have, since its counts would tell their labels.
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
/// assert!(page.to_string().contains("not corrected for selection"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct HtmlReport {
    title: String,
    body: String,
    rule: ZeroDivision,
}

impl HtmlReport {
    /// A page with only its title.
    pub fn new(title: &str) -> Self {
        Self {
            title: title.into(),
            body: element("h1", title),
            rule: ZeroDivision::default(),
        }
    }

    /// Sets what 0/0 counts as in the F1 scores of the sections that follow.
    pub fn zero_division(mut self, rule: ZeroDivision) -> Self {
        self.rule = rule;
        self
    }

    /// Adds a paragraph of plain text, such as where the data and the held-out rows came from.
    pub fn note(mut self, text: &str) -> Self {
        self.body += &element("p", text);
        self
    }

    /// Writes the page to a file in one step, so that a failure leaves the old file as it was.
    ///
    /// # Errors
    /// [`Error::Io`] if the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_file(path.as_ref(), self.to_string().as_bytes())
    }

    /// Adds a section on `model`, which was trained on `data`. `held_out` has the method's outputs for
    /// rows that it did not see, from [`out_of_fold`](crate::validation::out_of_fold) or
    /// [`evaluate`](crate::validation::evaluate).
    ///
    /// # Errors
    /// If `data` or `held_out` is not of the model's features and labels, or `held_out` has no scores.
    /// [`Error::PrivateData`] if the model has rare terms or categories, or is of only a few rows.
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
        require_count(
            "held-out labels",
            nlabels,
            held_out.truth.ncols() - held_out.unseen_labels,
        )?;
        let risks = RiskReport::new(held_out)?;
        self.body += &(element("h2", name)
            + &selection(model, data)?
            + &scores(held_out, &risks, self.rule));
        if nlabels > MOST_LABELS {
            return Ok(self.note(&format!(
                "With over {MOST_LABELS} labels, there are no plots or odds ratios."
            )));
        }
        let weights = if_supported(FeatureReport::new(model))?;
        if let Some(weights) =
            weights.filter(|it| it.labels.iter().any(|it| !it.effects.is_empty()))
        {
            self.body +=
                &(element("h3", "The labels' effects on each other") + &element("p", EFFECTS));
            self.body += &plots([label_effects(&weights)?]);
        }
        self.body += &element("h3", "Label by label");
        let refit = |listed| Ok((LabelOdds::of_each(&listed)?, listed));
        let odds = match Listed::new(model, data).and_then(refit) {
            Ok(odds) => {
                self.body += &element("p", ODDS);
                Some(odds)
            }
            Err(cause @ (Error::LimitExceeded { .. } | Error::Link { .. })) => {
                self.body += &warning(format!("There are no odds ratios: {cause}"));
                None
            }
            Err(other) => return Err(other),
        };
        let sections = parallel::try_map(nlabels, |label| {
            let name = plain_name(&model.schema().label(label), "label");
            let curves = curves(held_out, &risks.labels[label])?;
            let inputs = (odds.as_ref()).map(|(odds, listed)| inputs(&odds[label], listed));
            Ok(element("h3", name) + &curves + &inputs.transpose()?.unwrap_or_default())
        })?;
        self.body.extend(sections);
        Ok(self)
    }
}

const SCORES: &str = "These figures and the curves are for rows that the model did not see. The AUC's \
    interval is DeLong's. A useful Brier score is under that of giving every row the prevalence. \
    Observed/expected and the calibration slope are 1 at best; a slope under 1 means too extreme risks.";
const EFFECTS: &str = "These are the model's own weights: orange raises a score, and blue lowers it. \
    They follow the chain's order, and say nothing of cause.";
const ODDS: &str = "Each label's odds ratios come from one logistic regression, with Firth's correction, \
    on all the inputs in its table, in their own units. For an input of 0 and 1, “rows” counts the 1s, \
    and for another the recorded values. “Events” are those rows that have the label. Missing values \
    were filled in. The penalty path is a lasso's over the same inputs, and names the first to enter.";

fn selection(model: &dyn MultiLabelModel, data: &dyn AsTrainingSet) -> Result<String> {
    const MOST_NAMES: usize = 200;
    const MOST_WARNINGS: usize = 30;
    let (selected, schema) = (model.selected_features(), model.schema());
    let mut text = format!(
        "The model uses {} of {} features",
        selected.len(),
        model.nfeatures()
    );
    if (1..=MOST_NAMES).contains(&selected.len()) {
        let names = selected
            .iter()
            .map(|&it| plain_name(&schema.feature(it), "feature"));
        text += &format!(": {}", names.collect::<Vec<_>>().join(", "));
    }
    let warnings = model.warnings().into_iter().map(Warning::without_cells);
    let warnings = [warnings.collect(), rare_features(model, data)?].concat();
    let mut html = element("p", text + ".");
    html.extend(
        warnings
            .iter()
            .take(MOST_WARNINGS)
            .map(|it| warning(format!("Warning: {it}."))),
    );
    if warnings.len() > MOST_WARNINGS {
        html += &warning(format!(
            "And {} more warnings.",
            warnings.len() - MOST_WARNINGS
        ));
    }
    Ok(html)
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
    overall.push(
        figure(mean_auc),
        metrics.iter().map(|it| figure(held_out.score(it).ok())),
    );
    element("h3", "Held-out performance")
        + &element("p", SCORES)
        + &table(&risks.table())
        + &table(&overall)
}

fn curves(held_out: &Evaluation, risk: &LabelRisk) -> Result<String> {
    let label = risk.label.index;
    if risk.auc.is_none() {
        return Ok(element(
            "p",
            "It does not take both values in the held-out rows, so it has no curves.",
        ));
    }
    let calibration = if_supported(calibration_of(risk))?;
    Ok(plots(
        [roc(held_out, label)?, precision_recall(held_out, label)?]
            .into_iter()
            .chain(calibration),
    ))
}

fn inputs(odds: &LabelOdds, listed: &Listed<'_>) -> Result<String> {
    let odds = &odds.without_rare_inputs();
    let mut html = element(
        "p",
        format!("{} events in {} training rows.", odds.events, odds.rows),
    );
    html.extend(odds.notes.iter().map(warning));
    if odds.ratios().next().is_none() {
        return Ok(html + &element("p", "It has no odds ratios."));
    }
    let title = format!("Penalty path: {}", plain_name(&odds.label, "label"));
    let path = path::of_listed(listed, odds.label.index, &title)?;
    html += &(table(&odds.table()) + &element("small", format!("* {}", OddsRatios::CAVEAT)));
    Ok(html + &plots([odds_ratios(odds)?, path]))
}

/// All text reaches the page through here, or through a plot.
fn element(tag: &str, text: impl AsRef<str>) -> String {
    format!("<{tag}>{}</{tag}>\n", escape(printable(text.as_ref())))
}

fn warning(text: impl AsRef<str>) -> String {
    format!("<div class=\"warning\">{}</div>\n", element("span", text))
}

fn table(table: &Table) -> String {
    let row = |(at, cells): (usize, &Vec<String>)| {
        let tag = if at == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>",
            String::from_iter(cells.iter().map(|it| element(tag, it)))
        )
    };
    let rows: String = table.rows().iter().enumerate().map(row).collect();
    format!("<div class=\"table\"><table>{rows}</table></div>\n")
}

fn plots(svgs: impl IntoIterator<Item = String>) -> String {
    format!("<div class=\"plots\">{}</div>\n", String::from_iter(svgs))
}

impl Display for HtmlReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (title, style, body) = (
            element("title", &self.title),
            include_str!("page.css"),
            &self.body,
        );
        writeln!(
            f,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\"/>\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n\
             {title}<style>\n{style}</style>\n</head>\n<body>\n{body}</body>\n</html>"
        )
    }
}
