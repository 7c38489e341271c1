//! The members of a mixture. On one row, each is a binary tree whose nodes are label prefixes.

use std::sync::Arc;

use super::links::{RowLinks, SimilarityCache};
use super::listed::ListedSets;
use super::prefixes::{Paths, Prefixes};
use crate::data::Features;
use crate::error::Result;
use crate::model::{LinkSequence, SetForest, no_probabilities};
use crate::numeric::{CERTAIN_SCORE, log_loss};

/// What gives one member of a mixture its distribution over label sets.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Source<'a> {
    /// Its links give probabilities.
    Chain(&'a LinkSequence),
    Forest(&'a SetForest),
    /// The member's rows are the labels' probabilities.
    Independent,
}

impl<'a> Source<'a> {
    pub(crate) fn chain(chain: &'a LinkSequence) -> Result<Self> {
        (chain.gives_probabilities().then_some(Self::Chain(chain))).ok_or_else(no_probabilities)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Member<'a> {
    pub(super) source: Source<'a>,
    /// The batch, as the source reads it.
    pub(super) x: Arc<Features<'a>>,
    /// Its share of the mixture, times the number of members.
    pub(super) weight: f64,
}

impl Member<'_> {
    pub(super) fn is_constant(&self, label: usize) -> bool {
        match self.source {
            Source::Chain(chain) => chain.is_constant(label),
            Source::Forest(forest) => forest.constant_value(label).is_some(),
            Source::Independent => false,
        }
    }
}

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
    conditionals: Conditionals<'a>,
    /// By label.
    evidence: &'a [Evidence],
    /// Its share of the mixture, times the number of trees.
    pub(super) weight: f64,
}

enum Conditionals<'a> {
    Links(Box<RowLinks<'a>>),
    Listed(ListedSets<'a>),
}

impl<'a> PrefixTree<'a> {
    /// One for each member.
    pub(super) fn all(
        members: &'a [Member<'a>],
        row: usize,
        evidence: &'a [Evidence],
    ) -> Result<Vec<Self>> {
        let mut cache = SimilarityCache::default();
        let mut trees = Vec::with_capacity(members.len());
        for Member { source, x, weight } in members {
            let conditionals = match source {
                Source::Chain(chain) => {
                    Conditionals::Links(Box::new(RowLinks::new(chain, x, row, &mut cache)?))
                }
                Source::Forest(forest) => {
                    let sets = forest.sets_of(x.stored_row(row));
                    Conditionals::Listed(ListedSets::new(sets, &forest.prevalences))
                }
                Source::Independent => {
                    Conditionals::Listed(ListedSets::independent(x.stored_row(row).values()))
                }
            };
            trees.push(Self {
                conditionals,
                evidence,
                weight: *weight,
            });
        }
        Ok(trees)
    }

    pub(super) fn depth(&self) -> usize {
        self.evidence.len()
    }

    #[inline]
    pub(super) fn label(&self, position: usize) -> usize {
        match &self.conditionals {
            Conditionals::Links(links) => links.label(position),
            Conditionals::Listed(_) => position,
        }
    }

    /// Whether no label is known.
    pub(super) fn has_no_evidence(&self) -> bool {
        self.evidence.iter().all(|label| label.value().is_none())
    }

    /// The marginals by position, if the member already has them and no label is known.
    pub(super) fn ready_marginals(&self) -> Option<&[f64]> {
        match &self.conditionals {
            Conditionals::Listed(sets) if self.has_no_evidence() => Some(&sets.marginals),
            _ => None,
        }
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
            scores.fill(signed(CERTAIN_SCORE, value));
            return Ok(());
        }
        match &self.conditionals {
            Conditionals::Links(links) => links.score(position, prefixes, first, scores)?,
            Conditionals::Listed(sets) => {
                for (at, score) in (first..).zip(scores) {
                    *score = sets.score(position, prefixes.get(at));
                }
            }
        }
        Ok(())
    }

    /// The empty prefix alone, with room for `most` prefixes.
    pub(super) fn paths(&self, most: usize) -> Paths {
        let scores = match &self.conditionals {
            Conditionals::Links(links) => &links.base[..],
            Conditionals::Listed(_) => &[],
        };
        Paths::root(self.depth(), scores, most)
    }

    /// As [`Self::score`], after each of `paths`.
    #[inline(always)]
    pub(super) fn score_paths(
        &self,
        position: usize,
        paths: &Paths,
        scores: &mut [f64],
    ) -> Result<()> {
        match (&self.conditionals, self.evidence[self.label(position)]) {
            (Conditionals::Listed(_), _) | (_, Evidence::Uninformative(_)) => {
                self.score(position, &paths.prefixes, 0, scores)
            }
            (Conditionals::Links(links), _) => links.score_paths(position, paths, scores),
        }
    }

    #[inline(always)]
    pub(super) fn switch_on(&self, paths: &mut Paths, at: usize, position: usize) {
        paths.prefixes.switch_on(at, position);
        if let Conditionals::Links(links) = &self.conditionals {
            links.add_effects(position, paths.scores_mut(at));
        }
    }

    /// Goes from the root to a leaf. `choose` gets each label with its log-odds, and gives its value.
    pub(super) fn walk(&self, mut choose: impl FnMut(usize, f64) -> bool) -> Result<()> {
        let (mut path, mut score) = (self.paths(1), [0.0]);
        for position in 0..self.depth() {
            self.score_paths(position, &path, &mut score)?;
            if choose(self.label(position), score[0]) {
                self.switch_on(&mut path, 0, position);
            }
        }
        Ok(())
    }

    /// The log-odds of each value in `labels`, given those before it, by position.
    pub(super) fn margins(&self, labels: &[bool]) -> Result<Vec<f64>> {
        let mut margins = Vec::with_capacity(self.depth());
        self.walk(|label, score| {
            margins.push(signed(score, labels[label]));
            labels[label]
        })?;
        Ok(margins)
    }
}

fn signed(score: f64, value: bool) -> f64 {
    if value { score } else { -score }
}

/// The log probability that a link with these log-odds takes `value`.
pub(super) fn log_conditional(score: f64, value: bool) -> f64 {
    -log_loss(signed(score, value))
}
