//! One chain on one row: a binary tree whose nodes are label prefixes.

use super::copies::RowCopies;
use super::prefixes::Prefixes;
use crate::chain::LinkSequence;
use crate::data::Features;
use crate::error::Result;
use crate::link::{CERTAIN_SCORE, ParentBits, PreparedRow};
use crate::numeric::logistic::log_loss;
use crate::numeric::simd::vectorised;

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

pub(super) struct PrefixTree<'a> {
    sequence: &'a LinkSequence,
    /// The row's number in the caller's data.
    origin: usize,
    /// By label.
    evidence: &'a [Evidence],
    /// Linear links' scores with all parents absent, by position.
    base: Vec<f64>,
    /// One for each link that is not linear, in order.
    prepared: Vec<Option<PreparedRow<'a>>>,
    copies: RowCopies<'a>,
}

impl<'a> PrefixTree<'a> {
    pub(super) fn new(
        sequence: &'a LinkSequence,
        x: &'a Features<'a>,
        row: usize,
        evidence: &'a [Evidence],
    ) -> Result<Self> {
        let mut base = vec![0.0; sequence.order().len()];
        vectorised(
            #[inline(always)]
            |simd| {
                sequence
                    .packed()
                    .base_scores(simd, x.stored_row(row), &mut base)
            },
        );
        let prepare = |&position: &usize| sequence.links()[position].model().prepare_row(x, row);
        let prepared = sequence.non_linear_positions().iter().map(prepare);
        Ok(Self {
            sequence,
            origin: x.origin(row),
            evidence,
            base,
            prepared: prepared.collect::<Result<_>>()?,
            copies: RowCopies::new(x, row),
        })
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
        let sequence = self.sequence;
        let non_linear = sequence.non_linear_positions().binary_search(&position);
        if let Evidence::Uninformative(value) = self.evidence[self.label(position)] {
            scores.fill(signed(f64::INFINITY, value));
        } else if let Ok(at) = non_linear {
            match &self.prepared[at] {
                Some(prepared) => {
                    let (positions, parents) =
                        (sequence.positions(), sequence.links()[position].parents());
                    for (at, score) in (first..).zip(scores.iter_mut()) {
                        *score = prepared(ParentBits::new(prefixes.get(at), positions, parents));
                    }
                }
                None => (self.copies).score(sequence, position, prefixes, first, scores)?,
            }
        } else {
            let effects = sequence.effects();
            let add = |score: f64, parent: usize| score + effects.get(parent, position);
            for (at, score) in (first..).zip(scores.iter_mut()) {
                *score = prefixes.present(at).fold(self.base[position], add);
            }
        }
        if scores.iter().any(|score| score.is_nan()) {
            return Err(sequence.not_a_number(self.origin, self.label(position)));
        }
        for score in scores {
            *score = score.clamp(-CERTAIN_SCORE, CERTAIN_SCORE);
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
    -log_loss(signed(score, value))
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
