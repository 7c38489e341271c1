//! Deciding whether the labels' names and descriptions say anything of the texts, and making evidence of them.

use crate::data::{FeatureMatrix, NameMatch, PhraseBuffers, PhraseIndex, TrainingSet};

/// Matches are counted in at most so many rows.
const MOST_ROWS: usize = 2000;
/// With fewer positive cells, the rows cannot show that names mean nothing.
const FEWEST_POSITIVES: f64 = 24.0;
/// Names must match their own rows better than other rows, by this many standard errors.
const LEAST_EVIDENCE: f64 = 2.5;

/// The names and descriptions that count as evidence. There are none without text.
#[derive(Default)]
pub(crate) struct Names {
    /// Each is a label's name or whole description, with that label.
    texts: Vec<(usize, String)>,
    /// By label, as are the next.
    pub(super) phrases: Vec<Vec<String>>,
    pub(super) log_matches: Vec<f32>,
    /// Whether some label has no row. If all have, a label that has none in a fold is in fact held out.
    has_label_without_rows: bool,
    /// In words.
    pub(crate) choice: Option<String>,
}

impl Names {
    /// Keeps the names, and apart from them the descriptions, unless they match their labels' rows no better than the others.
    pub(crate) fn of(data: &TrainingSet<'_>) -> Self {
        let nlabels = data.nlabels();
        let mut names = Self {
            phrases: vec![Vec::new(); nlabels],
            log_matches: vec![0.0; nlabels],
            has_label_without_rows: (0..nlabels).any(|label| !has_rows(data, label)),
            ..Self::default()
        };
        let has_text = !data.records().source_texts().is_empty();
        let Some(given) = data.schema().label_names().filter(|_| has_text) else {
            return names;
        };
        let spaced = |name: &String| name.replace(['-', '_', '/'], " ");
        let description = |label| Some((label, data.description(label)?.to_string()));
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
            if !matches.are_telling() {
                verdicts.push(format!("their {kind} say nothing of the texts"));
                continue;
            }
            verdicts.push(format!("their {kind} count as evidence"));
            names.texts.extend(texts);
            for (label, phrases) in phrases.into_iter().enumerate() {
                names.phrases[label].extend(phrases);
                // What fewer than `min_support` rows show is not stored.
                let often = matches.squares[label] / data.min_support() as f64;
                names.log_matches[label] = names.log_matches[label].max(often.ln() as f32);
            }
        }
        names.choice = Some(format!("Tags: {}.", verdicts.join(", and ")));
        names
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

/// Evenly spaced rows, each with its labels and its share of its source.
struct Sample<'a> {
    data: &'a TrainingSet<'a>,
    rows: Vec<(usize, Vec<usize>, f64)>,
}

/// Sums over a [`Sample`] of the squared share of a match.
struct Matches {
    /// For each label, the sum of its squares.
    squares: Vec<f64>,
    positives: f64,
    /// In the positive cells, beyond the labels' means.
    excess: f64,
    variance: f64,
}

impl<'a> Sample<'a> {
    fn of(data: &'a TrainingSet<'a>) -> Self {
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

    fn matches(&self, phrases: &[Vec<String>]) -> Matches {
        let (index, nlabels) = (
            PhraseIndex::new(phrases.iter().map(Vec::as_slice)),
            phrases.len(),
        );
        let (mut buffers, mut found) = (
            PhraseBuffers::default(),
            vec![NameMatch::default(); nlabels],
        );
        let [mut sums, mut squares, mut positives] = [(); 3].map(|()| vec![0.0; nlabels]);
        let (mut excess, mut variance, mut total) = (0.0, 0.0, 0.0);
        for (row, labels, weight) in &self.rows {
            index.search(
                self.data.records().row_texts(*row),
                &mut buffers,
                &mut found,
            );
            let strength = |label: usize| f64::from(found[label].share).powi(2);
            for label in 0..nlabels {
                sums[label] += weight * strength(label);
                squares[label] += weight * strength(label).powi(2);
            }
            for &label in labels.iter().filter(|&&label| !phrases[label].is_empty()) {
                positives[label] += weight;
                excess += weight * strength(label);
            }
            total += weight;
        }
        for label in 0..nlabels {
            let mean = sums[label] / total;
            excess -= positives[label] * mean;
            variance += positives[label] * (squares[label] / total - mean * mean).max(0.0);
        }
        Matches {
            squares,
            positives: positives.iter().sum(),
            excess,
            variance,
        }
    }
}

impl Matches {
    fn are_telling(&self) -> bool {
        self.positives < FEWEST_POSITIVES
            || self.excess > LEAST_EVIDENCE * self.variance.sqrt() + f64::EPSILON
    }
}
