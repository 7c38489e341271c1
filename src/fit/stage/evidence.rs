//! Testing whether the labels' names say anything of the texts, by their spelling or by their vectors.

use crate::data::{EncodedTexts, NameMatch, PhraseBuffers, PhraseIndex, TrainingSet, normalise};
use crate::error::Result;
use crate::model::dot_of_singles;

/// Matches are counted in at most so many rows.
const MOST_ROWS: usize = 2000;
/// With fewer positive cells, the rows cannot show that names mean nothing.
const FEWEST_POSITIVES: f64 = 24.0;
/// Names must match their own rows better than other rows, by this many standard errors.
const LEAST_EVIDENCE: f64 = 2.5;
/// The names' vectors are centred as if there were so many more, which are 0. Two names would otherwise be opposites.
const EXTRA_NAMES: f32 = 2.0;

/// Evenly spaced rows, each with its labels and its share of its source.
pub(super) struct Sample<'a> {
    data: &'a TrainingSet<'a>,
    rows: Vec<(usize, Vec<usize>, f64)>,
}

/// Sums over a [`Sample`] of the strength of a match.
pub(super) struct Matches {
    /// For each label, the sum of its squares.
    pub(super) squares: Vec<f64>,
    positives: f64,
    /// For each label, how far its positive cells exceed its mean, and the variance of that.
    by_label: Vec<(f64, f64)>,
}

impl<'a> Sample<'a> {
    pub(super) fn of(data: &'a TrainingSet<'a>) -> Self {
        let step = data.counted_rows().count().div_ceil(MOST_ROWS);
        let rows = data.counted_rows().step_by(step);
        let (shares, mut sets) = (
            data.support().shares(rows.clone()),
            data.labels().label_sets(),
        );
        let row = |row: usize| (row, std::mem::take(&mut sets[row]), shares[row]);
        let rows = rows.map(row).collect();
        Self { data, rows }
    }

    /// The strength is the squared share of a label's phrase that a text has.
    pub(super) fn matches(&self, phrases: &[Vec<String>]) -> Matches {
        let index = PhraseIndex::new(phrases.iter().map(Vec::as_slice));
        let mut buffers = PhraseBuffers::default();
        let mut found = vec![NameMatch::default(); phrases.len()];
        let has_name = |label: usize| !phrases[label].is_empty();
        self.sum(&has_name, &mut |row, strengths| {
            index.search(self.data.records().row_texts(row), &mut buffers, &mut found);
            for (strength, found) in strengths.iter_mut().zip(&found) {
                *strength = f64::from(found.share).powi(2);
            }
        })
    }

    /// A centred vector for each label, end to end, from the `texts` that some labels have. `None` without
    /// an encoder, or if the vectors are no nearer to their labels' rows than to the others.
    pub(super) fn telling_vectors(&self, texts: &[(usize, String)]) -> Result<Option<Vec<f32>>> {
        let Some(encoded) = self.data.encoder() else {
            return Ok(None);
        };
        let new = encoded.new_among(&mut texts.iter().map(|text| &*text.1));
        encoded.add(&new, &|_| self.data.observer().poll())?;
        let Some(names) = centred_vectors(encoded, texts, self.data.nlabels()) else {
            return Ok(None);
        };
        let names_of = Vec::from_iter(names.chunks(names.len() / self.data.nlabels()));
        let has_name = |label: usize| names_of[label].iter().any(|&it| it != 0.0);
        let matches = self.sum(&has_name, &mut |row, strengths| {
            strengths.fill(0.0);
            let texts = self.data.records().row_texts(row);
            for vector in texts.filter_map(|text| encoded.vector(text)) {
                for (strength, name) in strengths.iter_mut().zip(&names_of) {
                    *strength += f64::from(dot_of_singles(name, &vector));
                }
            }
        });
        Ok(matches.are_telling_label_by_label().then_some(names))
    }

    /// `measure` sets the strength of each label's match with a row.
    fn sum(
        &self,
        has_name: &dyn Fn(usize) -> bool,
        measure: &mut dyn FnMut(usize, &mut [f64]),
    ) -> Matches {
        let nlabels = self.data.nlabels();
        let [mut strengths, mut sums, mut squares, mut positives, mut own] =
            [(); 5].map(|()| vec![0.0; nlabels]);
        let mut total = 0.0;
        for (row, labels, weight) in &self.rows {
            measure(*row, &mut strengths);
            for (label, strength) in strengths.iter().enumerate() {
                sums[label] += weight * strength;
                squares[label] += weight * strength.powi(2);
            }
            for &label in labels.iter().filter(|&&label| has_name(label)) {
                positives[label] += weight;
                own[label] += weight * strengths[label];
            }
            total += weight;
        }
        let by_label = Vec::from_iter((0..nlabels).map(|label| {
            let mean = sums[label] / total;
            let variance = (squares[label] / total - mean * mean).max(0.0);
            (
                own[label] - positives[label] * mean,
                positives[label] * variance,
            )
        }));
        Matches {
            squares,
            positives: positives.iter().sum(),
            by_label,
        }
    }
}

/// A row for each label, which is 0 if it has no text. `None` if none has.
fn centred_vectors(
    encoded: &EncodedTexts,
    texts: &[(usize, String)],
    nlabels: usize,
) -> Option<Vec<f32>> {
    let vector = |(label, text): &(usize, String)| Some((*label, encoded.vector(text)?));
    let vectors = Vec::from_iter(texts.iter().filter_map(vector));
    let dimensions = vectors.first()?.1.len();
    let (mut centre, count) = (vec![0.0; dimensions], vectors.len() as f32 + EXTRA_NAMES);
    for (_, vector) in &vectors {
        (centre.iter_mut().zip(&**vector)).for_each(|(mean, value)| *mean += value / count);
    }
    let mut rows = vec![0.0; nlabels * dimensions];
    for (label, vector) in vectors {
        let row = &mut rows[label * dimensions..][..dimensions];
        for at in 0..dimensions {
            row[at] = vector[at] - centre[at];
        }
        normalise(row);
    }
    Some(rows)
}

impl Matches {
    pub(super) fn are_telling(&self) -> bool {
        let excess: f64 = self.by_label.iter().map(|it| it.0).sum();
        let variance: f64 = self.by_label.iter().map(|it| it.1).sum();
        self.positives < FEWEST_POSITIVES
            || excess > LEAST_EVIDENCE * variance.sqrt() + f64::EPSILON
    }

    /// A label's rows are alike, so they are all near even a code's vector, or all far from it. With enough rows, chance would
    /// then pass for evidence. So most labels must agree too, by one standard error.
    fn are_telling_label_by_label(&self) -> bool {
        let varying = self.by_label.iter().filter(|it| it.1 > 0.0);
        let scores = varying.map(|(excess, variance)| (excess / variance.sqrt()).clamp(-1.0, 1.0));
        let spread = scores.clone().map(|it| it * it).sum::<f64>().sqrt();
        self.positives < FEWEST_POSITIVES || (self.are_telling() && scores.sum::<f64>() > spread)
    }
}
