//! The members of a mixture. On one row, each is a binary tree whose nodes are label prefixes.

use std::cmp::Ordering;
use std::sync::Arc;

use super::links::{RowLinks, SimilarityCache};
use super::prefixes::{Paths, Prefixes, has};
use crate::data::{Features, Taxonomy};
use crate::error::Result;
use crate::model::{KnownLabels, LinkSequence, SetForest, no_probabilities};
use crate::numeric::{CERTAIN_SCORE, log_loss, log_odds, sort_by};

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
    /// The labels' taxonomy, with each one's position in this tree, where parents come first. A forest's sets obey it without.
    taxonomy: Option<(&'a Taxonomy, &'a [usize])>,
    /// Its share of the mixture, times the number of trees.
    pub(super) weight: f64,
}

enum Conditionals<'a> {
    Links(Box<RowLinks<'a>>),
    Listed(ListedSets<'a>),
    /// Labels that are independent but for a taxonomy, in its order.
    Nested(&'a Taxonomy, ListedSets<'a>),
}

impl<'a> PrefixTree<'a> {
    /// One for each member.
    pub(super) fn all(
        members: &'a [Member<'a>],
        row: usize,
        evidence: &'a [Evidence],
        taxonomy: Option<&'a Taxonomy>,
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
                    let probabilities = x.stored_row(row).values();
                    match taxonomy {
                        None => Conditionals::Listed(ListedSets::independent(probabilities)),
                        Some(it) => Conditionals::Nested(it, ListedSets::nested(probabilities, it)),
                    }
                }
            };
            let positions = match source {
                Source::Chain(chain) => Some(chain.positions()),
                Source::Forest(_) => None,
                Source::Independent => taxonomy.map(Taxonomy::positions),
            };
            trees.push(Self {
                conditionals,
                evidence,
                taxonomy: taxonomy.zip(positions),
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
            Conditionals::Nested(taxonomy, _) => taxonomy.order()[position],
        }
    }

    /// Whether no label is known.
    pub(super) fn has_no_evidence(&self) -> bool {
        self.evidence.iter().all(|label| label.value().is_none())
    }

    /// The marginals by position, if the member already has them and no label is known.
    pub(super) fn ready_marginals(&self) -> Option<&[f64]> {
        match &self.conditionals {
            Conditionals::Listed(sets) | Conditionals::Nested(_, sets)
                if self.has_no_evidence() =>
            {
                Some(&sets.marginals)
            }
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
            Conditionals::Listed(sets) | Conditionals::Nested(_, sets) => {
                for (at, score) in (first..).zip(scores.iter_mut()) {
                    *score = sets.score(position, prefixes.get(at));
                }
            }
        }
        self.rule_out(position, prefixes, first, scores);
        Ok(())
    }

    /// Makes the label at `position` impossible after a prefix that lacks a parent of it, or has a rival.
    #[inline]
    fn rule_out(&self, position: usize, prefixes: &Prefixes, first: usize, scores: &mut [f64]) {
        let Some((taxonomy, positions)) = self.taxonomy else {
            return;
        };
        let label = self.label(position);
        let parents = taxonomy
            .parents(label)
            .iter()
            .map(|&it| (positions[it], false));
        let rivals = taxonomy.rivals(label).map(|it| (positions[it], true));
        for (earlier, forbids) in parents.chain(rivals).filter(|it| it.0 < position) {
            for (at, score) in (first..).zip(scores.iter_mut()) {
                if has(prefixes.get(at), earlier) == forbids {
                    *score = -CERTAIN_SCORE;
                }
            }
        }
    }

    /// The empty prefix alone, with room for `most` prefixes.
    pub(super) fn paths(&self, most: usize) -> Paths {
        let scores = match &self.conditionals {
            Conditionals::Links(links) => &links.base[..],
            Conditionals::Listed(_) | Conditionals::Nested(..) => &[],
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
            (Conditionals::Listed(_) | Conditionals::Nested(..), _)
            | (_, Evidence::Uninformative(_)) => self.score(position, &paths.prefixes, 0, scores),
            (Conditionals::Links(links), _) => {
                links.score_paths(position, paths, scores)?;
                self.rule_out(position, &paths.prefixes, 0, scores);
                Ok(())
            }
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

/// The weight of a label's prevalence in training, as a prior for its probability in the sets.
const PRIOR_MASS: f64 = 0.01;

/// A weighted list of label sets, read as a chain in the labels' own order. A label that is unknown
/// in a set is taken to be present with its probability in the other sets.
struct ListedSets<'a> {
    /// The bits of the sets that know every label, in the order of `first_difference`.
    whole: Vec<Vec<u64>>,
    /// The running total of their masses, starting with 0.
    cumulative: Vec<f64>,
    /// The other sets, with the bits of their present and of their unknown labels.
    partial: Vec<(&'a KnownLabels, [Vec<u64>; 2], f64)>,
    /// Each label's probability where it is unknown, and after a prefix that no set has.
    chances: Vec<f64>,
    marginals: Vec<f64>,
}

impl<'a> ListedSets<'a> {
    /// The masses sum to 1.
    fn new(sets: Vec<(&'a KnownLabels, f64)>, prevalences: &[f64]) -> Self {
        let nlabels = prevalences.len();
        let bits = |labels: &[usize]| {
            let mut words = vec![0; nlabels.div_ceil(64)];
            (labels.iter()).for_each(|label| words[label / 64] |= 1 << (label % 64));
            words
        };
        let (mut present, mut unknown) = (vec![0.0; nlabels], vec![0.0; nlabels]);
        let (mut whole, mut partial) = (Vec::new(), Vec::new());
        for (set, mass) in sets {
            (set.present.iter()).for_each(|&label| present[label] += mass);
            (set.unknown.iter()).for_each(|&label| unknown[label] += mass);
            match set.unknown.is_empty() {
                true => whole.push((bits(&set.present), mass)),
                false => partial.push((set, [bits(&set.present), bits(&set.unknown)], mass)),
            }
        }
        sort_by(&mut whole, |a, b| first_difference(&a.0, &b.0, nlabels));
        let mut cumulative = vec![0.0];
        for (at, (_, mass)) in whole.iter().enumerate() {
            cumulative.push(cumulative[at] + mass);
        }
        let chance = |label: usize| {
            let (prior, known) = (PRIOR_MASS * prevalences[label], 1.0 - unknown[label]);
            ((present[label] + prior) / (known + PRIOR_MASS)).min(1.0)
        };
        let chances: Vec<f64> = (0..nlabels).map(chance).collect();
        let marginal = |label: usize| (present[label] + unknown[label] * chances[label]).min(1.0);
        Self {
            whole: whole.into_iter().map(|(bits, _)| bits).collect(),
            marginals: (0..nlabels).map(marginal).collect(),
            cumulative,
            partial,
            chances,
        }
    }

    /// Independent labels with these probabilities.
    fn independent(probabilities: &[f64]) -> Self {
        Self {
            whole: Vec::new(),
            cumulative: vec![0.0],
            partial: Vec::new(),
            chances: probabilities.to_vec(),
            marginals: probabilities.to_vec(),
        }
    }

    /// Labels that have these `probabilities` under a taxonomy, by their positions in its order. Each has the chance
    /// that it needs where its parents are present and its earlier rivals absent.
    fn nested(probabilities: &[f64], taxonomy: &Taxonomy) -> Self {
        let mut sets = Self::independent(&Vec::from_iter(
            taxonomy.order().iter().map(|&it| probabilities[it]),
        ));
        for (position, &label) in taxonomy.order().iter().enumerate() {
            let parents = taxonomy.parents(label);
            let mut room =
                (parents.iter()).fold(1.0_f64, |least, &it| least.min(probabilities[it]));
            let earlier = taxonomy
                .rivals(label)
                .filter(|&it| taxonomy.positions()[it] < position);
            // A rival under the same parents takes its room from theirs, and any other from all the rows.
            let of_parents = room;
            for rival in earlier {
                let share = if taxonomy.parents(rival) == parents {
                    1.0
                } else {
                    of_parents
                };
                room -= share * probabilities[rival];
            }
            sets.chances[position] = (probabilities[label] / room.max(f64::MIN_POSITIVE)).min(1.0);
        }
        sets
    }

    /// The log-odds of `label`, given the values that a prefix has for those before it.
    fn score(&self, label: usize, prefix: &[u64]) -> f64 {
        let order = |set: &Vec<u64>| first_difference(set, prefix, label);
        let start = self.whole.partition_point(|set| order(set).is_lt());
        let end = self.whole.partition_point(|set| order(set).is_le());
        let middle = start + self.whole[start..end].partition_point(|set| !has(set, label));
        let mut absent = self.cumulative[middle] - self.cumulative[start];
        let mut present = self.cumulative[end] - self.cumulative[middle];
        for (set, [ones, unknown], mass) in &self.partial {
            let words = ones.iter().zip(unknown).zip(prefix);
            let clashes = words.map(|((ones, unknown), prefix)| (ones ^ prefix) & !unknown);
            if first_bit(clashes).is_some_and(|clash| clash < label) {
                continue;
            }
            let earlier = set.unknown.iter().take_while(|&&other| other < label);
            let mass = earlier.fold(*mass, |mass, &other| match has(prefix, other) {
                true => mass * self.chances[other],
                false => mass * (1.0 - self.chances[other]),
            });
            let share = match has(unknown, label) {
                true => self.chances[label],
                false => f64::from(has(ones, label)),
            };
            (absent, present) = (absent + mass * (1.0 - share), present + mass * share);
        }
        match absent + present > 0.0 {
            true => (present / absent).ln().clamp(-CERTAIN_SCORE, CERTAIN_SCORE),
            false => log_odds(self.chances[label]),
        }
    }
}

fn first_bit(words: impl Iterator<Item = u64>) -> Option<usize> {
    let (index, word) = words.enumerate().find(|&(_, word)| word != 0)?;
    Some(64 * index + word.trailing_zeros() as usize)
}

/// Orders sets by the first label in which they differ, if that is below `end`.
fn first_difference(a: &[u64], b: &[u64], end: usize) -> Ordering {
    let label = first_bit(a.iter().zip(b).map(|(a, b)| a ^ b)).filter(|&label| label < end);
    label.map_or(Ordering::Equal, |label| has(a, label).cmp(&has(b, label)))
}
