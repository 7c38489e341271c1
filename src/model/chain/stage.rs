//! The second stage: one logistic regression for all labels, from the links' margins to log-odds.
//!
//! A rare label has too few rows to learn what its own margin means. So all labels share the weights of a few
//! inputs, which also weigh the label's name and the row's other likely labels. Saved models depend on
//! these inputs: to change one, add a setting.

use ndarray::Array2;

use super::NameVectors;
use crate::data::{Features, NameMatch, PhraseBuffers, PhraseIndex};
use crate::error::{Error, Result};
use crate::numeric::{CERTAIN_SCORE, LANES, exp_of_minus, keep_lanes, ln, log_odds, vectorised};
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
        // Thousands of unlikely labels would bend the inputs of the few likely ones, so they get their own.
        let depth = ln(1.0 + 50.0 * (clues.cutoff - margin).max(0.0)) / 2.0;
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
            ln(1.0 + 500.0 * clues.company) / 4.0,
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

    #[inline(always)]
    fn score(&self, weights: &[f64; STAGE_INPUTS], clues: &Clues) -> f64 {
        let log_odds = self.log_odds(weights, &self.inputs(clues));
        if is_certain(clues.margin) {
            clues.margin
        } else {
            log_odds
        }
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
        self.labels[label].score(&self.weights, clues)
    }

    /// As [`Self::score`] for each label, with a label in each SIMD lane.
    fn score_all(&self, clues: &[Clues], scores: &mut [f64]) {
        let blocks = self.labels.chunks(LANES).zip(clues.chunks(LANES));
        vectorised!(|_| {
            for ((labels, clues), scores) in blocks.zip(scores.chunks_mut(LANES)) {
                let (mut singles, mut doubles) = ([[0.0; LANES]; 7], [[0.0; LANES]; 4]);
                for (lane, (label, clues)) in labels.iter().zip(clues).enumerate() {
                    let NameMatch { share, log_length } = clues.name;
                    let (rows, matches) = (label.log_rows, label.log_matches);
                    let own = [
                        rows,
                        matches,
                        label.offset,
                        label.slope,
                        share,
                        log_length,
                        clues.cosine,
                    ];
                    (singles.iter_mut().zip(own)).for_each(|(all, it)| all[lane] = it);
                    let own = [clues.margin, clues.rivals, clues.cutoff, clues.company];
                    (doubles.iter_mut().zip(own)).for_each(|(all, it)| all[lane] = it);
                }
                let mut block = [0.0; LANES];
                for (lane, score) in block.iter_mut().enumerate() {
                    let label = StageLabel {
                        log_rows: singles[0][lane],
                        log_matches: singles[1][lane],
                        offset: singles[2][lane],
                        slope: singles[3][lane],
                        ..StageLabel::default()
                    };
                    let clues = Clues {
                        name: NameMatch {
                            share: singles[4][lane],
                            log_length: singles[5][lane],
                        },
                        cosine: singles[6][lane],
                        margin: doubles[0][lane],
                        rivals: doubles[1][lane],
                        cutoff: doubles[2][lane],
                        company: doubles[3][lane],
                    };
                    *score = label.score(&self.weights, &clues);
                }
                scores.copy_from_slice(&block[..scores.len()]);
            }
        });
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
                self.score_all(reader.read(cells, x, row), cells);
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

    /// Finds the leaders among the first labels, and gives how many those are. Most of them lead, so counting each one's
    /// betters is quicker than inserting it.
    fn rank_first(&mut self, margins: &[f64]) -> usize {
        const COUNT: usize = 2 * LEADERS;
        let (mut keys, mut ranks) = ([f64::NEG_INFINITY; COUNT], [0_u64; COUNT]);
        for (key, &margin) in keys.iter_mut().zip(margins).filter(|it| !is_certain(*it.1)) {
            *key = margin;
        }
        vectorised!(|_| {
            for rival in keys {
                keep_lanes();
                for (rank, key) in ranks.iter_mut().zip(keys) {
                    *rank += u64::from(rival > key);
                }
            }
        });
        let (mut ranked, mut ties) = ([(0, f64::NEG_INFINITY); COUNT], [0; COUNT]);
        for (label, rank) in ranks.into_iter().enumerate() {
            ranked[rank as usize + ties[rank as usize]] = (label, keys[label]);
            ties[rank as usize] += 1;
        }
        let leaders = ranked[..LEADERS].iter().filter(|it| it.1.is_finite());
        self.leaders.extend(leaders);
        COUNT
    }

    /// Adds the clues of the labels that have a margin here, and no clues yet.
    fn read_addition(&mut self, margins: &[f64]) {
        let start = self.clues.len();
        let ranked = if start == 0 {
            self.rank_first(margins)
        } else {
            start
        };
        for (label, &margin) in margins.iter().enumerate().skip(ranked) {
            let last = self.leaders.get(LEADERS - 1);
            if last.is_none_or(|last| margin > last.1) && !is_certain(margin) {
                let place = self.leaders.partition_point(|it| it.1 >= margin);
                self.leaders.insert(place, (label, margin));
                self.leaders.truncate(LEADERS);
            }
        }
        let (mut masses, mut of_others) = ([0.0; LEADERS], [0.0; LEADERS]);
        (masses.iter_mut().zip(&self.leaders)).for_each(|(it, leader)| *it = leader.1);
        let (total, rivals) = vectorised!(|_| {
            // These are relative to the highest rival's.
            let mass =
                |margin: f64| exp_of_minus(SOFTMAX_SHARPNESS * (HIGHEST_RIVAL - margin).max(0.0));
            let soft_maximum = |total: f64| HIGHEST_RIVAL + ln(total) / SOFTMAX_SHARPNESS;
            masses.iter_mut().for_each(|it| *it = mass(*it));
            let total = mass(ABSENT_MARGIN) + masses[..self.leaders.len()].iter().sum::<f64>();
            for (rivals, mass) in of_others.iter_mut().zip(masses) {
                *rivals = soft_maximum(total - mass);
            }
            (total, soft_maximum(total))
        });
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
        for (at, &(leader, _)) in self.leaders.iter().enumerate() {
            let share = masses[at] / total;
            if leader >= start {
                self.clues[leader].rivals = of_others[at];
            }
            let new = &mut self.clues[start..];
            for &(label, probability) in &self.stage.labels[leader].companions {
                if let Some(clues) = new.get_mut(label.wrapping_sub(start)) {
                    clues.company += share * f64::from(probability);
                }
            }
        }
    }
}
