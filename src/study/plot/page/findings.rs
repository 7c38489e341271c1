//! A report's findings: the table of odds ratios that opens it, the model's equation, and each label's leading words.

use super::html::{counted, element, listing, paragraph, table, word_table};
use crate::data::{Kind, Schema, Term};
use crate::model::{Innermost, MultiLabelModel, StepStructure, Structure, sequences};
use crate::numeric::sort_by_value;
use crate::study::analysis::{
    FINDING, LabelOdds, OddsRatio, OddsRatios, RiskReport, Source, Study, plain_name, significant,
};
use crate::study::plot::effects::MOST_LABELS;
use crate::text_table::Table;

const MOST_FEATURES: usize = 300;
const DIGITS: usize = 6;
const SCORE: &str = "A label's score is its intercept plus each input times its weight, where a category counts 1 if the row has it. \
    The weights are the model's own, so they are not the logarithms of the odds ratios.";
const GIVEN: &str =
    " That is given the labels among the inputs, each of which counts 1 if it is present.";

/// What a link's input is in the user's units: `offset + scale × input`.
struct Origin {
    feature: usize,
    offset: f64,
    scale: f64,
    /// What a missing value counts as.
    fill: Option<f64>,
}

pub(super) fn equation_section(study: &Study<'_>) -> String {
    equation(study).unwrap_or_else(|| {
        paragraph("This model has no equation that is short enough to print. Its saved file holds all of it.")
    })
}

/// `None` unless the model is one short linear chain, behind steps that only impute, scale and select.
fn equation(study: &Study<'_>) -> Option<String> {
    let [sequence] = sequences(study.innermost.model)?[..] else {
        return None;
    };
    let (inputs, nlabels) = (sequence.selected_features(), study.schema.nlabels());
    let is_plain = study.innermost.curve.is_none()
        && study.innermost.stage().is_none()
        && !study.schema.has_terms();
    if !is_plain || inputs.len() > MOST_FEATURES || nlabels > MOST_LABELS {
        return None;
    }
    let models = (0..nlabels).map(|label| sequence.link_of(label).model().as_linear());
    let models: Vec<_> = models.collect::<Option<_>>()?;
    let mut intercepts = Vec::from_iter(models.iter().map(|it| it.intercept()));
    let (mut rows, mut hidden, mut fences) = (Vec::new(), Vec::new(), String::new());
    for input in inputs {
        let origin = origin(study, input)?;
        let place = study.place(origin.feature)?;
        let feature = study.feature(place);
        // Its weight would tell the labels of the few rows that have it.
        let is_rare = study.is_rare(&feature, &study.rows);
        let fixed = is_rare.then(|| feature.commonest(&study.rows));
        let weights = Vec::from_iter(models.iter().map(|it| it.weight(input) / origin.scale));
        for (intercept, weight) in intercepts.iter_mut().zip(&weights) {
            *intercept += weight * (fixed.unwrap_or(0.0) - origin.offset);
        }
        if fixed.is_some() {
            hidden.push(plain_name(&feature.name, "feature"));
            continue;
        }
        let name = study.name_with_coding(place);
        for fence in sequence.schema().profile.iter().flat_map(|it| &it.fences) {
            if fence.feature == input {
                let own = |value: f64| number(origin.offset + origin.scale * value);
                let ([low, high], [below, above]) =
                    (fence.limits.map(own), fence.stand_ins.map(own));
                fences += &format!(
                    " A value of {name} under {low} counts as {below}, and one over {high} as {above}."
                );
            }
        }
        rows.push((name, weights, origin.fill));
    }
    let nfeature_rows = rows.len();
    for parent in 0..nlabels {
        let mut weights = vec![0.0; nlabels];
        for link in sequence.links() {
            if let Some(at) = link.parents().iter().position(|&it| it == parent) {
                weights[link.label()] =
                    models[link.label()].weight(sequence.schema().nfeatures() + at);
            }
        }
        if weights.iter().any(|&weight| weight != 0.0) {
            rows.push((study.label_name(parent) + " (label)", weights, None));
        }
    }
    let mut text = match sequence.gives_probabilities() {
        true => format!("{SCORE} The risk is 1 / (1 + exp(−score))."),
        false => format!("{SCORE} A higher score is likelier."),
    };
    text.extend((rows.len() > nfeature_rows).then_some(GIVEN));
    text += &fences;
    rows.insert(0, ("(intercept)".into(), intercepts, None));

    let has_fills = rows.iter().any(|row| row.2.is_some());
    let mut weights = Table::default();
    let titles = (0..nlabels).map(|it| study.label_name(it));
    let last = has_fills.then(|| "if missing".into());
    weights.push("input", titles.chain(last));
    for (name, values, fill) in rows {
        let fill = has_fills.then(|| fill.map(number).unwrap_or_default());
        weights.push(name, values.into_iter().map(number).chain(fill));
    }
    if !hidden.is_empty() {
        text += &format!(
            " The equation is for rows with the usual value of these features, which too few rows depart from to show their weights: {}.",
            listing(&hidden)
        );
    }
    Some(paragraph(text) + &table(&weights))
}

fn number(value: f64) -> String {
    significant(value, DIGITS)
}

fn origin(study: &Study<'_>, input: usize) -> Option<Origin> {
    let mut origin = Origin {
        feature: input,
        offset: 0.0,
        scale: 1.0,
        fill: None,
    };
    for step in study.innermost.steps().rev() {
        match step.model.structure() {
            StepStructure::Impute(step) => origin.fill = Some(step.fills.get(origin.feature)),
            StepStructure::Scale(step) => {
                let offset = step.offsets.get(origin.feature);
                let scale = step.scales.get(origin.feature);
                origin.offset = offset + scale * origin.offset;
                origin.scale *= scale;
                origin.fill = origin.fill.map(|fill| offset + scale * fill);
            }
            StepStructure::Selection(step) => origin.feature = *step.kept().get(origin.feature)?,
            StepStructure::TfIdf(_) | StepStructure::Opaque => return None,
        }
    }
    Some(origin)
}

const MOST_WORD_LISTS: usize = 500;
const WORDS: usize = 10;

/// Nothing unless the model has linear links on words.
pub(super) fn leading_words(study: &Study<'_>) -> String {
    let mut labels = Vec::from_iter(0..study.schema.nlabels());
    sort_by_value(&mut labels, |&it| {
        -(LabelOdds::counts(&study.data, it).1 as f64)
    });
    let mut rows = Table::default();
    rows.push("label", ["words, the strongest first"]);
    for &label in labels.iter().take(MOST_WORD_LISTS) {
        let words = leading(study.schema, &study.innermost, label).unwrap_or_default();
        if !words.is_empty() {
            rows.push(study.label_name(label), [words.join(" · ")]);
        }
    }
    if rows.rows().len() == 1 {
        return String::new();
    }
    let text = format!(
        "These have the highest weights in the model, for up to {MOST_WORD_LISTS} labels from the commonest."
    );
    element("h3", "The leading words") + &paragraph(text) + &word_table(&rows)
}

/// `schema` is that of the input, before any step.
fn leading<'a>(
    schema: &'a Schema,
    innermost: &Innermost<'a>,
    label: usize,
) -> Option<Vec<&'a str>> {
    if let Structure::Blend(blend) = innermost.model.structure() {
        let mut members = Vec::from_iter(blend.members());
        sort_by_value(&mut members, |it| -it.0);
        return members
            .into_iter()
            .find_map(|it| leading(it.1.schema(), &Innermost::of(&it.1), label));
    }
    let sequence = *sequences(innermost.model)?.first()?;
    let weights = sequence
        .link_of(label)
        .model()
        .as_linear()?
        .nonzero_weights();
    let columns = schema.columns.as_deref()?.with_starts();
    let vocabularies =
        Vec::from_iter(columns.filter_map(|(column, start)| Some((column.vocabulary()?, start))));
    let word = |(input, weight): (usize, f64)| {
        let input = Some(input).filter(|&it| weight > 0.0 && it < sequence.schema().nfeatures())?;
        let feature = innermost.source_column(input)?;
        let (vocabulary, start) = vocabularies.iter().rfind(|it| it.1 <= feature)?;
        match vocabulary.term(feature - start)? {
            Term::Text(Kind::Words, words) => Some((weight, &**words)),
            _ => None,
        }
    };
    let mut words = Vec::from_iter(weights.filter_map(word));
    sort_by_value(&mut words, |it| -it.0);
    Some(words.into_iter().take(WORDS).map(|it| it.1).collect())
}

/// A ratio whose q-value is small, and its label's index.
type Finding<'a> = (&'a OddsRatio, usize);

const LEGEND: &str = "About one in ten of these findings, at most, is expected to be false. Orange raises the odds, and blue lowers them. An empty cell is a lack of evidence, and not evidence of no effect. An interval allows for its feature's having been picked, so it may reach 1 although the q-value is small. A feature after “or” is a stand-in, which the data cannot tell from the listed one.";

/// `labels` are those of `odds`, as a page may show them.
pub(super) fn answer_table(odds: &OddsRatios, labels: &[LabelOdds], risks: &RiskReport) -> String {
    let (mut findings, mut shown, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for label in labels {
        let before = findings.len();
        for ratio in label.features.iter().chain(&label.unlisted) {
            if ratio.q_value.is_some_and(|q| q <= FINDING) {
                findings.push((ratio, label.label.index));
            }
        }
        match findings.len() > before {
            true => shown.push(label),
            false => others.push(plain_name(&label.label, "label")),
        }
    }
    sort_by_value(&mut findings, |it| it.0.input.index as f64);
    let mut rows = Vec::from_iter(findings.chunk_by(|a, b| a.0.input == b.0.input));
    let least_q =
        |row: &&[Finding<'_>]| row.iter().filter_map(|it| it.0.q_value).fold(1.0, f64::min);
    sort_by_value(&mut rows, least_q);

    let is_selected = odds.source != Source::Unselected;
    let mut html = element("h3", "Which features predict which labels?");
    html.extend(odds.notes.iter().map(paragraph));
    let mut notes = Vec::new();
    if rows.is_empty() {
        html += &paragraph(format!(
            "No feature has a q-value of at most {FINDING} for any label. These rows are too few to show an effect, or there is none."
        ));
    } else {
        let pairs = counted(findings.len(), "pair");
        let corrected = is_selected.then_some(", corrected for selection");
        html += &paragraph(format!(
            "The {pairs} with a q-value of at most {FINDING}, the surest first: odds ratios with 95% intervals{}.",
            corrected.unwrap_or_default()
        ));
        let head = String::from_iter(shown.iter().map(|it| heading(it, risks)));
        let body = String::from_iter(rows.iter().map(|findings| row(odds, findings, &shown)));
        html += &format!(
            "<div class=\"table answer\"><table><tr><th></th>{head}</tr>\n{body}</table></div>\n"
        );
        if findings.iter().any(|it| it.0.has_zero_cell) {
            notes.push(LabelOdds::ZERO_CELL.to_owned());
        }
        notes.push(LEGEND.into());
        if !others.is_empty() {
            notes.push(format!("No finding for {}.", listing(&others)));
        }
    }
    let mut unexplained = Vec::new();
    for feature in &odds.listed {
        if is_selected && findings.iter().all(|it| it.0.input.index != feature.index) {
            let stand_ins = odds.stand_ins_of(feature).map(ToString::to_string);
            unexplained.push(stand_ins.unwrap_or_else(|| plain_name(feature, "feature")));
        }
    }
    if !unexplained.is_empty() {
        let names = listing(&unexplained);
        notes.push(format!(
            "Listed, but with no finding for any one label: {names}."
        ));
    }
    html + &element("small", notes.join(" "))
}

fn heading(odds: &LabelOdds, risks: &RiskReport) -> String {
    let mut html = element("span", plain_name(&odds.label, "label"));
    html += &element("small", counted(odds.events, "event"));
    if let Some(auc) = risks.labels[odds.label.index].auc {
        html += &element("small", format!("AUC {auc:.2}"));
    }
    format!("<th>{html}</th>")
}

/// `findings` are those of one feature, which has at least one.
fn row(odds: &OddsRatios, findings: &[Finding<'_>], labels: &[&LabelOdds]) -> String {
    let first = findings[0].0;
    let mut about = first.usual_contrast().unwrap_or(first.contrast.clone());
    if !odds.listed.contains(&first.input) {
        about += "; not listed";
    }
    if let Some(stand_ins) = odds.stand_ins_of(&first.input) {
        about += &format!("; or {}", stand_ins.names());
    }
    let name = element("span", plain_name(&first.input, "feature"));
    let mut html = format!("<tr><td>{name}{}</td>", element("small", about));
    for label in labels {
        let Some((ratio, _)) = findings.iter().find(|it| it.1 == label.label.index) else {
            html += "<td></td>";
            continue;
        };
        let [value, interval] = ratio.figures(ratio.usual_rise);
        let figures = element("b", value) + &element("small", interval);
        html += &match ratio.uncorrected_ratio > 1.0 {
            true => format!("<td class=\"raises\">{figures}</td>"),
            false => format!("<td class=\"lowers\">{figures}</td>"),
        };
    }
    html + "</tr>\n"
}
