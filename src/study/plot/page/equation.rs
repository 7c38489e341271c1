//! A linear model's own equation, in the features' own units.

use std::collections::BTreeMap;

use super::html::{listing, paragraph, table};
use crate::data::Fence;
use crate::evaluation::metrics::Table;
use crate::model::chain::LinkSequence;
use crate::model::sequences;
use crate::model::step::StepStructure;
use crate::study::analysis::{Study, plain_name, significant};
use crate::study::plot::effects::MOST_LABELS;

const MOST_FEATURES: usize = 300;
const DIGITS: usize = 6;

/// What a link's input is in the user's units: `offset + scale × input`.
struct Origin {
    feature: usize,
    offset: f64,
    scale: f64,
    /// What a missing value counts as.
    fill: Option<f64>,
}

pub(super) fn section(study: &Study<'_>) -> String {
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
    let counted = Vec::from_iter(study.data.counted_rows());
    let (mut rows, mut hidden, mut fences) = (Vec::new(), Vec::new(), Vec::new());
    for input in inputs {
        let origin = origin(study, input)?;
        let place = study.place(origin.feature)?;
        let feature = study.feature(place);
        // Its weight would tell the labels of the few rows that have it.
        let fixed = study
            .is_rare(&feature, &counted)
            .then(|| feature.commonest(&counted));
        let weights = Vec::from_iter(models.iter().map(|it| it.weight(input) / origin.scale));
        for (intercept, weight) in intercepts.iter_mut().zip(&weights) {
            *intercept += weight * (fixed.unwrap_or(0.0) - origin.offset);
        }
        if fixed.is_some() {
            hidden.push(plain_name(&feature.name, "feature"));
            continue;
        }
        let name = study.name_with_level(place);
        let all_fences = sequence.schema().profile.iter().flat_map(|it| &it.fences);
        fences.extend(
            all_fences
                .filter(|it| it.feature == input)
                .map(|it| fence(&name, it, &origin)),
        );
        rows.push((name, weights, origin.fill));
    }
    let parents = parents(sequence)?;
    let mut text = explanation(sequence, !parents.is_empty());
    for (parent, weights) in parents {
        rows.push((
            plain_name(&study.schema.label(parent), "label") + " (label)",
            weights,
            None,
        ));
    }
    rows.insert(0, ("(intercept)".into(), intercepts, None));

    let has_fills = rows.iter().any(|row| row.2.is_some());
    let mut weights = Table::default();
    let labels = (0..nlabels).map(|it| plain_name(&study.schema.label(it), "label"));
    weights.push(
        "input",
        labels.chain(has_fills.then(|| "if missing".into())),
    );
    for (name, values, fill) in rows {
        let fill = has_fills.then(|| fill.map(number).unwrap_or_default());
        weights.push(name, values.into_iter().map(number).chain(fill));
    }
    text.extend(fences);
    if !hidden.is_empty() {
        text += &format!(
            " The equation is for rows with the usual value of these features, which too few rows depart from to show their weights: {}.",
            listing(hidden)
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

/// Each label that a link reads, with its weight in every label's link.
fn parents(sequence: &LinkSequence) -> Option<BTreeMap<usize, Vec<f64>>> {
    let (mut parents, schema) = (BTreeMap::new(), sequence.schema());
    for link in sequence.links() {
        for (input, weight) in link.model().as_linear()?.nonzero_weights() {
            if let Some(at) = input.checked_sub(schema.nfeatures()) {
                let weights = parents
                    .entry(link.parents()[at])
                    .or_insert_with(|| vec![0.0; schema.nlabels()]);
                weights[link.label()] = weight;
            }
        }
    }
    Some(parents)
}

fn explanation(sequence: &LinkSequence, has_parents: bool) -> String {
    let mut text = String::from(
        "A label's score is its intercept plus each input times its weight, where a category counts 1 if the row has it. \
         The weights are the model's own, so they are not the logarithms of the odds ratios.",
    );
    text += match sequence.gives_probabilities() {
        true => " The risk is 1 / (1 + exp(−score)).",
        false => " A higher score is likelier.",
    };
    if has_parents {
        text +=
            " That is given the labels among the inputs, each of which counts 1 if it is present.";
    }
    text
}

fn fence(name: &str, fence: &Fence, origin: &Origin) -> String {
    let own = |value: f64| number(origin.offset + origin.scale * value);
    let ([low, high], [below, above]) = (fence.limits.map(own), fence.stand_ins.map(own));
    format!(" A value of {name} under {low} counts as {below}, and one over {high} as {above}.")
}
