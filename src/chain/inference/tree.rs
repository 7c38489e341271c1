//! One chain on one row: a binary tree whose nodes are label prefixes.

use std::cell::OnceCell;
use std::ops::Range;

use ndarray::Array2;

use super::prefixes::Prefixes;
use crate::chain::LinkSequence;
use crate::data::{FeatureMatrix, Features};
use crate::error::Result;
use crate::link::CERTAIN_SCORE;
use crate::numeric::simd::vectorised;

/// A link that is not linear scores up to 2⁶ prefixes in a call, on as many copies of the row.
const COPY_SIZES: usize = 7;

/// What the caller says about one label of one row.
#[derive(Clone, Copy)]
pub(super) enum Evidence {
    Unknown,
    Known(bool),
    /// Known, but constant in training, so that it says nothing about the other labels.
    Uninformative(bool),
}

impl Evidence {
    pub(super) fn value(self) -> Option<bool> {
        match self {
            Self::Unknown => None,
            Self::Known(value) | Self::Uninformative(value) => Some(value),
        }
    }
}

pub(super) struct Tree<'a> {
    sequence: &'a LinkSequence,
    x: &'a Features<'a>,
    row: usize,
    /// By label.
    evidence: &'a [Evidence],
    /// Linear links' scores with all parents absent, by position.
    base: Vec<f64>,
    copies: [OnceCell<FeatureMatrix>; COPY_SIZES],
}

impl<'a> Tree<'a> {
    pub(super) fn new(
        sequence: &'a LinkSequence,
        x: &'a Features<'a>,
        row: usize,
        evidence: &'a [Evidence],
    ) -> Self {
        let mut base = Vec::new();
        if let Some(packed) = sequence.packed() {
            base.resize(sequence.order().len(), 0.0);
            vectorised(
                #[inline(always)]
                || packed.base_scores(x.stored_row(row), &mut base),
            );
        }
        Self {
            sequence,
            x,
            row,
            evidence,
            base,
            copies: Default::default(),
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.sequence.order().len()
    }

    pub(super) fn label(&self, position: usize) -> usize {
        self.sequence.order()[position]
    }

    pub(super) fn known(&self, position: usize) -> Option<bool> {
        self.evidence[self.label(position)].value()
    }

    /// A complete prefix as a value per label.
    pub(super) fn label_set(&self, prefixes: &Prefixes, at: usize) -> Vec<bool> {
        let mut labels = vec![false; self.depth()];
        for position in prefixes.present(at) {
            labels[self.label(position)] = true;
        }
        labels
    }

    /// Writes the finite log-odds of the link at `position`, after each prefix from `first` on.
    pub(super) fn score(
        &self,
        position: usize,
        prefixes: &Prefixes,
        first: usize,
        scores: &mut [f64],
    ) -> Result<()> {
        if let Evidence::Uninformative(value) = self.evidence[self.label(position)] {
            scores.fill(signed(f64::INFINITY, value));
        } else if let Some(packed) = self.sequence.packed() {
            let add = |score: f64, parent: usize| score + packed.effect(parent, position);
            for (at, score) in (first..).zip(scores.iter_mut()) {
                *score = prefixes.present(at).fold(self.base[position], add);
            }
        } else {
            let most = 1 << (COPY_SIZES - 1);
            for (start, scores) in (first..).step_by(most).zip(scores.chunks_mut(most)) {
                self.ask_link(position, prefixes, start..start + scores.len(), scores)?;
            }
        }
        if scores.iter().any(|score| score.is_nan()) {
            let (row, label) = (self.x.origin(self.row), self.label(position));
            return Err(self.sequence.not_a_number(row, label));
        }
        for score in scores {
            *score = score.clamp(-CERTAIN_SCORE, CERTAIN_SCORE);
        }
        Ok(())
    }

    fn ask_link(
        &self,
        position: usize,
        prefixes: &Prefixes,
        span: Range<usize>,
        scores: &mut [f64],
    ) -> Result<()> {
        let size = span.len().next_power_of_two();
        let slot = &self.copies[size.ilog2() as usize];
        let copies = match slot.get() {
            Some(copies) => copies,
            None => {
                let copies = self.x.select_rows(&vec![self.row; size])?;
                slot.get_or_init(|| copies)
            }
        };
        let mut labels = Array2::from_elem((size, self.depth()), false);
        for (copy, at) in span.enumerate() {
            for parent in prefixes.present(at) {
                labels[[copy, self.label(parent)]] = true;
            }
        }
        let answers = self.sequence.link_scores(position, copies, labels.view())?;
        for (score, answer) in scores.iter_mut().zip(answers) {
            *score = answer;
        }
        Ok(())
    }

    /// Goes from the root to a leaf. `choose` gets each label with its log-odds, and gives its value.
    pub(super) fn walk(&self, mut choose: impl FnMut(usize, f64) -> bool) -> Result<()> {
        let (mut path, mut score) = (Prefixes::root(self.depth()), [0.0]);
        for position in 0..self.depth() {
            self.score(position, &path, 0, &mut score)?;
            if choose(self.label(position), score[0]) {
                path.switch_on(0, position);
            }
        }
        Ok(())
    }

    pub(super) fn log_probability(&self, labels: &[bool]) -> Result<f64> {
        let mut total = 0.0;
        self.walk(|label, score| {
            total += log_conditional(score, labels[label]);
            labels[label]
        })?;
        Ok(total)
    }
}

fn signed(score: f64, value: bool) -> f64 {
    if value { score } else { -score }
}

/// The log probability that a link with these log-odds takes `value`.
pub(super) fn log_conditional(score: f64, value: bool) -> f64 {
    signed(score, value).min(0.0) - (-score.abs()).exp().ln_1p()
}

/// The logarithm of the mean of the exponentials.
pub(super) fn log_mean(logs: &[f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if logs.len() == 1 || top == f64::NEG_INFINITY {
        return top;
    }
    let total: f64 = logs.iter().map(|log| (log - top).exp()).sum();
    top + (total / logs.len() as f64).ln()
}
