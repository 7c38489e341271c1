//! The words that most raise each label's score in a model of text.

use super::html::{element, paragraph, word_table};
use crate::data::Schema;
use crate::data::text::{Kind, Term};
use crate::model::{Innermost, MultiLabelModel, Structure, sequences};
use crate::numeric::sort_by_value;
use crate::study::analysis::{LabelOdds, Study};
use crate::text_table::Table;

const MOST_LABELS: usize = 500;
const WORDS: usize = 10;

/// Nothing unless the model has linear links on words.
pub(super) fn section(study: &Study<'_>) -> String {
    let mut labels = Vec::from_iter(0..study.schema.nlabels());
    sort_by_value(&mut labels, |&it| {
        -(LabelOdds::counts(&study.data, it).1 as f64)
    });
    let mut rows = Table::default();
    rows.push("label", ["words, the strongest first"]);
    for &label in labels.iter().take(MOST_LABELS) {
        let words = leading(study.schema, &study.innermost, label).unwrap_or_default();
        if !words.is_empty() {
            rows.push(study.label_name(label), [words.join(" · ")]);
        }
    }
    if rows.rows().len() == 1 {
        return String::new();
    }
    let text = format!(
        "These have the highest weights in the model, for up to {MOST_LABELS} labels from the commonest."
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
