//! The second stage: one logistic regression for all labels, from the links' margins to log-odds.
//!
//! A rare label has too few rows to learn what its own margin means. So all labels share the weights of a few
//! inputs, which also weigh the label's name and the row's other likely labels. Saved models depend on
//! these inputs: to change one, add a setting.

use ndarray::Array2;

use super::NameVectors;
use crate::data::{Features, NameMatch, PhraseBuffers, PhraseIndex};
use crate::error::{Error, Result};
use crate::numeric::{CERTAIN_SCORE, log_odds};
use crate::parallel;

pub(crate) const STAGE_INPUTS: usize = 28;
/// The inputs from this one on are 0 without [`NameVectors`].
#[cfg(feature = "persist")]
pub(crate) const FIRST_COSINE_INPUT: usize = 24;
/// The first inputs are the parts of the margin, each with its own slope.
const SEGMENTS: usize = 4;
/// The margin at which those are all 0.
const ANCHOR: f64 = -0.4;
/// No slope is less, so that a higher margin always ranks higher.
const LEAST_SLOPE: f64 = 0.01;
/// The labels of highest margin that the others are compared with.
const LEADERS: usize = 16;
const SOFTMAX_SHARPNESS: f64 = 5.0;
/// The margin of a label that nothing speaks for.
const ABSENT_MARGIN: f64 = -1.0;
/// A leader's margin counts only up to this.
const HIGHEST_RIVAL: f64 = 3.0;
const ROWS_PER_JOB: usize = 64;

/// What the second stage knows of one label.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StageLabel {
    /// ln(1 + its training rows).
    pub(crate) log_rows: f32,
    /// Its name and the parts of its description, if those say anything.
    pub(crate) phrases: Vec<String>,
    /// The logarithm of how often they match a text, which is 0 if that is seldom.
    pub(crate) log_matches: f32,
    /// The labels that go with it, ascending, each with its probability given this one.
    pub(crate) companions: Vec<(usize, f32)>,
    /// Added to the shared intercept, and to each shared slope.
    pub(crate) offset: f32,
    pub(crate) slope: f32,
}

/// What one row says of one label.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clues {
    pub(crate) margin: f64,
    pub(crate) name: NameMatch,
    /// Of the text's vector and the name's.
    pub(crate) cosine: f32,
    /// The soft maximum of the other labels' margins.
    pub(crate) rivals: f64,
    /// The lowest leader's margin, or −∞ if there are too few labels to leave any out.
    pub(crate) cutoff: f64,
    /// The label's probability given the leaders, going by the training rows' labels alone.
    pub(crate) company: f64,
}

/// Only a constant link has such a margin, which then needs no second stage.
pub(crate) fn is_certain(margin: f64) -> bool {
    margin.abs() >= CERTAIN_SCORE
}

impl StageLabel {
    fn frequency(&self) -> f64 {
        (f64::from(self.log_rows) - 3.0) / 2.0
    }

    #[inline(always)]
    pub(crate) fn inputs(&self, clues: &Clues) -> [f64; STAGE_INPUTS] {
        let (margin, frequency) = (clues.margin, self.frequency());
        let (share, log_matches) = (f64::from(clues.name.share), f64::from(self.log_matches));
        let whole = (share * share) * (share * share);
        let likeness = 5.0 * f64::from(clues.cosine);
        let has_company = clues.company > 0.0;
        // Thousands of unlikely labels would bend the inputs of the few likely ones, so they get their own.
        let depth = match margin < clues.cutoff {
            true => (50.0 * (clues.cutoff - margin)).ln_1p() / 2.0,
            false => 0.0,
        };
        [
            margin.min(-0.8) + 0.8,
            margin.clamp(-0.8, ANCHOR) - ANCHOR,
            margin.clamp(ANCHOR, 0.2) - ANCHOR,
            margin.max(0.2) - 0.2,
            frequency * (margin - ANCHOR),
            1.0,
            frequency,
            frequency * frequency,
            f64::from(self.log_rows == 0.0),
            clues.rivals,
            share,
            share * share,
            share * share * frequency,
            whole,
            whole * frequency,
            whole * (f64::from(clues.name.log_length) - 2.0),
            whole * log_matches,
            log_matches,
            clues.company.sqrt(),
            if has_company {
                (500.0 * clues.company).ln_1p() / 4.0
            } else {
                0.0
            },
            depth,
            depth * frequency,
            depth * share,
            depth * clues.rivals,
            likeness,
            likeness * frequency,
            (likeness - 1.5).max(0.0),
            likeness * whole,
        ]
    }

    /// The log-odds that these `inputs` give.
    #[inline(always)]
    pub(crate) fn log_odds(
        &self,
        weights: &[f64; STAGE_INPUTS],
        inputs: &[f64; STAGE_INPUTS],
    ) -> f64 {
        let own_slope = weights[SEGMENTS] * self.frequency() + f64::from(self.slope);
        let mut sums = [f64::from(self.offset), 0.0];
        for at in 0..SEGMENTS {
            sums[0] += (weights[at] + own_slope).max(LEAST_SLOPE) * inputs[at];
        }
        for at in SEGMENTS + 1..STAGE_INPUTS {
            sums[1] += weights[at] * inputs[at];
        }
        sums[0] + sums[1]
    }
}

/// The margin less the anchor, which a label's own slope multiplies.
pub(crate) fn anchored_margin(inputs: &[f64; STAGE_INPUTS]) -> f64 {
    inputs[..SEGMENTS].iter().sum()
}

#[derive(Debug)]
pub(crate) struct SecondStage {
    pub(crate) weights: [f64; STAGE_INPUTS],
    pub(crate) labels: Vec<StageLabel>,
    /// Where each addition to the labels starts, ascending. A label is compared with those up to the end of its own
    /// addition, so adding labels changes no earlier score.
    pub(crate) additions: Vec<usize>,
    /// The probability above which a label is predicted.
    pub(crate) threshold: f64,
    /// Whether a row with none above it gets its likeliest.
    pub(crate) at_least_one: bool,
    pub(crate) name_vectors: Option<NameVectors>,
    /// Of the labels' phrases.
    index: PhraseIndex,
}

impl SecondStage {
    pub(crate) fn new(weights: [f64; STAGE_INPUTS], labels: Vec<StageLabel>) -> Self {
        Self {
            index: PhraseIndex::new(labels.iter().map(|label| &label.phrases[..])),
            weights,
            labels,
            additions: Vec::new(),
            threshold: 0.5,
            at_least_one: false,
            name_vectors: None,
        }
    }

    pub(crate) fn reads_names(&self) -> bool {
        !self.index.is_empty()
    }

    #[inline(always)]
    pub(crate) fn score(&self, label: usize, clues: &Clues) -> f64 {
        let label = &self.labels[label];
        match is_certain(clues.margin) {
            true => clues.margin,
            false => label.log_odds(&self.weights, &label.inputs(clues)),
        }
    }

    /// Turns the links' margins on `x` into log-odds.
    pub(crate) fn scores(&self, mut margins: Array2<f64>, x: &Features<'_>) -> Result<Array2<f64>> {
        if self.reads_names() && x.nrows() > 0 && x.source_texts().is_empty() {
            return Err(Error::unsupported(
                "the model looks for the labels' names in the text, but has only been given its terms",
                "give the raw text",
            ));
        }
        let nlabels = self.labels.len();
        let score_rows = |job: usize, cells: &mut [f64]| {
            let mut reader = ClueReader::new(self);
            for (row, cells) in (job * ROWS_PER_JOB..).zip(cells.chunks_exact_mut(nlabels)) {
                let clues = reader.read(cells, x, row);
                for (label, (cell, clues)) in cells.iter_mut().zip(clues).enumerate() {
                    *cell = self.score(label, clues);
                }
            }
            Ok(())
        };
        let cells = margins.as_slice_mut().expect("margins go row by row");
        match x.nrows() <= ROWS_PER_JOB {
            true => score_rows(0, cells)?,
            false => parallel::try_for_each_chunk(cells, ROWS_PER_JOB * nlabels, &score_rows)?,
        }
        Ok(margins)
    }

    /// The threshold, as a score for each label.
    pub(crate) fn least_scores(&self) -> Vec<f64> {
        vec![log_odds(self.threshold); self.labels.len()]
    }
}

/// Finds the [`Clues`] of one row at a time, in buffers that the next one reuses.
pub(crate) struct ClueReader<'a> {
    stage: &'a SecondStage,
    buffers: PhraseBuffers,
    matches: Vec<NameMatch>,
    /// Each with its margin, the highest first.
    leaders: Vec<(usize, f64)>,
    clues: Vec<Clues>,
}

impl<'a> ClueReader<'a> {
    pub(crate) fn new(stage: &'a SecondStage) -> Self {
        Self {
            stage,
            buffers: PhraseBuffers::default(),
            matches: vec![NameMatch::default(); stage.labels.len()],
            leaders: Vec::with_capacity(LEADERS + 1),
            clues: Vec::with_capacity(stage.labels.len()),
        }
    }

    /// Gives each label's clues, from one row of `x` and its margins.
    pub(crate) fn read(&mut self, margins: &[f64], x: &Features<'_>, row: usize) -> &[Clues] {
        let stage = self.stage;
        (stage.index).search(x.row_texts(row), &mut self.buffers, &mut self.matches);
        self.leaders.clear();
        self.clues.clear();
        for &end in stage.additions.iter().chain([&margins.len()]) {
            self.read_addition(&margins[..end]);
        }
        if let Some(names) = &stage.name_vectors {
            for (clues, cosine) in self.clues.iter_mut().zip(names.cosines(x, row)) {
                clues.cosine = cosine;
            }
        }
        &self.clues
    }

    /// Adds the clues of the labels that have a margin here, and no clues yet.
    fn read_addition(&mut self, margins: &[f64]) {
        let start = self.clues.len();
        for (label, &margin) in margins.iter().enumerate().skip(start) {
            let last = self.leaders.get(LEADERS - 1);
            if last.is_none_or(|last| margin > last.1) && !is_certain(margin) {
                let place = self.leaders.partition_point(|it| it.1 >= margin);
                self.leaders.insert(place, (label, margin));
                self.leaders.truncate(LEADERS);
            }
        }
        let mass = |margin: f64| (SOFTMAX_SHARPNESS * margin.min(HIGHEST_RIVAL)).exp();
        let soft_maximum = |total: f64| total.ln() / SOFTMAX_SHARPNESS;
        let masses = self.leaders.iter().map(|leader| mass(leader.1));
        let total = mass(ABSENT_MARGIN) + masses.sum::<f64>();
        let rivals = soft_maximum(total);
        let cutoff = (self.leaders.get(LEADERS - 1)).map_or(f64::NEG_INFINITY, |last| last.1);
        let new = margins.iter().zip(&self.matches).skip(start);
        self.clues.extend(new.map(|(&margin, &name)| Clues {
            margin,
            name,
            cosine: 0.0,
            rivals,
            cutoff,
            company: 0.0,
        }));
        for &(leader, margin) in &self.leaders {
            let mass = mass(margin);
            if leader >= start {
                self.clues[leader].rivals = soft_maximum(total - mass);
            }
            for &(label, probability) in &self.stage.labels[leader].companions {
                if (start..margins.len()).contains(&label) {
                    self.clues[label].company += mass / total * f64::from(probability);
                }
            }
        }
    }
}
