//! The terms and the C that are tried, as far as the data's size allows.

use std::fmt;

use crate::data::{TrainingSet, Vectoriser};

const FIRST_C: f64 = 0.5;
/// A fit's work is the bytes of text times the labels, and vectorising takes as long as this many more.
const VECTORISING_IN_LABELS: usize = 24;
/// Up to this work, C is tuned with the runs of characters, and beyond it on the words alone.
const LITTLE_WORK: usize = 30_000_000;
/// Beyond this, the runs have one length, which has most of the gain in a third of the time.
const MUCH_WORK: usize = 250_000_000;
/// Beyond this there are none, since each byte would take about 50 in the fit.
const MOST_BYTES: usize = 16 << 20;
const ALL_LENGTHS: (usize, usize) = (2, 5);
const ONE_LENGTH: (usize, usize) = (4, 4);
/// With fewer rows, even the terms of a single row are kept, if `min_support` allows.
const ROWS_FOR_COMMON_TERMS: usize = 2000;
/// There are no more terms than give this many weights, within [`TERMS`].
const MOST_WEIGHTS: usize = 20_000_000;
const TERMS: (usize, usize) = (20_000, 200_000);

#[derive(Clone, Copy)]
pub(super) struct Recipe {
    /// Whether a pipeline has vectorised the text, so that only C counts.
    pub(super) is_given: bool,
    pub(super) pairs: bool,
    pub(super) characters: Option<(usize, usize)>,
    pub(super) c: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Change {
    AddPairs,
    Characters(Option<(usize, usize)>),
}

/// The bytes of text, and a fit's work.
fn size(data: &TrainingSet<'_>) -> (usize, usize) {
    let texts = data
        .records()
        .texts()
        .iter()
        .flat_map(|column| column.iter());
    let bytes: usize = texts.map(|text| text.len()).sum();
    (
        bytes,
        bytes.saturating_mul(data.nlabels() + VECTORISING_IN_LABELS),
    )
}

impl Recipe {
    pub(super) fn first(data: &TrainingSet<'_>) -> Self {
        Self {
            is_given: !data.records().has_text(),
            pairs: false,
            characters: (size(data).1 <= LITTLE_WORK).then_some(ALL_LENGTHS),
            c: FIRST_C,
        }
    }

    /// What to try after [`Self::first`], in turn.
    pub(super) fn changes(data: &TrainingSet<'_>) -> Vec<Change> {
        let lengths = match size(data) {
            _ if !data.records().has_text() => return Vec::new(),
            (_, ..=LITTLE_WORK) => None,
            (_, ..=MUCH_WORK) => Some(ALL_LENGTHS),
            (..=MOST_BYTES, _) => Some(ONE_LENGTH),
            _ => return vec![Change::AddPairs],
        };
        vec![Change::AddPairs, Change::Characters(lengths)]
    }

    pub(super) fn changed(self, change: Change) -> Self {
        match change {
            Change::AddPairs => Self {
                pairs: true,
                ..self
            },
            Change::Characters(characters) => Self { characters, ..self },
        }
    }

    /// For `data` and for its folds.
    pub(super) fn vectoriser(self, data: &TrainingSet<'_>) -> Vectoriser {
        let words = Vectoriser::words()
            .word_grams(1 + usize::from(self.pairs))
            .usual_min_rows(1 + usize::from(data.nrows() >= ROWS_FOR_COMMON_TERMS))
            .max_terms((MOST_WEIGHTS / data.nlabels()).clamp(TERMS.0, TERMS.1));
        match self.characters {
            Some((shortest, longest)) => words.char_grams(shortest..=longest),
            None => words,
        }
    }
}

impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.is_given, self.pairs) {
            (true, _) => "the given terms",
            (_, false) => "words",
            (_, true) => "words, their pairs",
        })?;
        match self.characters.filter(|_| !self.is_given) {
            Some((shortest, longest)) if shortest < longest => {
                write!(f, ", runs of {shortest} to {longest} characters")?
            }
            Some((length, _)) => write!(f, ", runs of {length} characters")?,
            None => {}
        }
        write!(f, ", C = {:.2}", self.c)
    }
}
