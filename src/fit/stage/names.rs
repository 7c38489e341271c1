//! Making evidence of the labels' names and descriptions.

use super::evidence::Sample;
use crate::data::{FeatureMatrix, Schema, TrainingSet, normalise};
use crate::error::Result;
use crate::model::{NameVectors, SecondStage};

/// The names and descriptions that count as evidence. There are none without text.
#[derive(Default)]
pub(crate) struct Names {
    /// Each is a label's name or whole description, with that label.
    texts: Vec<(usize, String)>,
    /// By label, as are the next.
    pub(super) phrases: Vec<Vec<String>>,
    pub(super) log_matches: Vec<f32>,
    /// A row for each label, if an encoder finds meaning in the names. Else it is empty.
    vectors: Vec<f32>,
    /// Whether some label has no row. If all have, a label that has none in a fold is in fact held out.
    has_label_without_rows: bool,
    /// In words.
    pub(crate) choice: Option<String>,
}

impl Names {
    /// Keeps the names, and apart from them the descriptions, unless they match their labels' rows no better than the others.
    pub(crate) fn of(data: &TrainingSet<'_>) -> Result<Self> {
        Self::judged(data, None)
    }

    /// An `earlier` stage settles whether the names count, and lends its descriptions to the labels that have none now.
    pub(super) fn judged(data: &TrainingSet<'_>, earlier: Option<&SecondStage>) -> Result<Self> {
        let nlabels = data.nlabels();
        let mut names = Self {
            phrases: vec![Vec::new(); nlabels],
            log_matches: vec![0.0; nlabels],
            has_label_without_rows: (0..nlabels).any(|label| !has_rows(data, label)),
            ..Self::default()
        };
        let has_text = !data.records().source_texts().is_empty();
        let Some(given) = data.schema().label_names().filter(|_| has_text) else {
            return Ok(names);
        };
        let spaced = |name: &String| name.replace(['-', '_', '/'], " ");
        let old_phrases = |label: usize| {
            earlier
                .and_then(|it| it.labels.get(label))
                .map_or(&[][..], |it| &it.phrases)
        };
        let has_name = |label: usize| {
            old_phrases(label)
                .first()
                .is_some_and(|it| it == spaced(&given[label]).trim())
        };
        let had_names = earlier.map(|_| (0..nlabels).any(has_name));
        let description = |label| {
            let old = || old_phrases(label)[usize::from(has_name(label))..].join("; ");
            Some((
                label,
                data.description(label).map_or_else(old, String::from),
            ))
            .filter(|it| !it.1.is_empty())
        };
        let kinds = [
            (
                "names",
                given.iter().map(spaced).enumerate().collect(),
                &[][..],
            ),
            (
                "descriptions",
                Vec::from_iter((0..nlabels).filter_map(description)),
                &[',', ';', '、', '，'],
            ),
        ];
        let (sample, mut verdicts) = (Sample::of(data), Vec::new());
        for (kind, texts, separators) in kinds.into_iter().filter(|kind| !kind.1.is_empty()) {
            let mut phrases = vec![Vec::new(); nlabels];
            for (label, text) in &texts {
                phrases[*label].extend(text.split(separators).map(|it| it.trim().to_string()));
            }
            let matches = sample.matches(&phrases);
            let are_telling = had_names
                .filter(|_| kind == "names")
                .unwrap_or(matches.are_telling());
            let vectors = sample.telling_vectors(&texts)?;
            verdicts.push(match (are_telling, &vectors) {
                (true, _) => format!("their {kind} count as evidence"),
                (false, Some(_)) => format!("their {kind} count as evidence through the encoder"),
                (false, None) => format!("their {kind} say nothing of the texts"),
            });
            if are_telling || vectors.is_some() {
                names.texts.extend(texts);
            }
            vectors.inspect(|vectors| names.add_vectors(vectors, nlabels));
            if !are_telling {
                continue;
            }
            for (label, phrases) in phrases.into_iter().enumerate() {
                names.phrases[label].extend(phrases);
                // What fewer than `min_support` rows show is not stored.
                let often = matches.squares[label] / data.min_support() as f64;
                names.log_matches[label] = names.log_matches[label].max(often.ln() as f32);
            }
        }
        names.choice = Some(format!("Tags: {}.", verdicts.join(", and ")));
        Ok(names)
    }

    /// A label that has a name and a description gets the mean of their directions.
    fn add_vectors(&mut self, vectors: &[f32], nlabels: usize) {
        self.vectors.resize(vectors.len(), 0.0);
        (self.vectors.iter_mut().zip(vectors)).for_each(|(sum, value)| *sum += value);
        (self.vectors.chunks_mut(vectors.len() / nlabels)).for_each(normalise);
    }

    /// For a chain that has this `schema`, if that has the encoder's vectors.
    pub(crate) fn vectors(&self, schema: &Schema) -> Option<NameVectors> {
        NameVectors::new(self.vectors.clone(), schema)
    }

    /// The names as rows in the terms of `data`, which may be a fold, and the label of each.
    pub(crate) fn rows(&self, data: &TrainingSet<'_>) -> (FeatureMatrix, Vec<usize>) {
        let can_learn = |label: usize| match data.constant_value(label) {
            None => true,
            Some(value) => {
                !value && self.has_label_without_rows && data.known_rows(label).next().is_some()
            }
        };
        let texts = Vec::from_iter(self.texts.iter().filter(|text| can_learn(text.0)));
        let x = data.rows_of_texts(texts.iter().map(|text| &*text.1));
        (x, texts.iter().map(|text| text.0).collect())
    }
}

fn has_rows(data: &TrainingSet<'_>, label: usize) -> bool {
    data.counted_positives(label).next().is_some()
}
