//! A linear model's own weights: its equation in the features' units, or each label's leading words.

use super::html::{element, listing, paragraph, table, word_table};
use crate::data::{Kind, Schema, Term};
use crate::model::{Innermost, MultiLabelModel, StepStructure, Structure, sequences};
use crate::numeric::sort_by_value;
use crate::study::analysis::{LabelOdds, Study, plain_name, significant};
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
    let is_plain = study.innermost.curve.is_none() && !study.schema.has_terms();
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
        let name = study.name_with_level(place);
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
        match vocabulary.terms.get(feature - start)? {
            Term::Text(Kind::Words, words) => Some((weight, &**words)),
            _ => None,
        }
    };
    let mut words = Vec::from_iter(weights.filter_map(word));
    sort_by_value(&mut words, |it| -it.0);
    Some(words.into_iter().take(WORDS).map(|it| it.1).collect())
}
