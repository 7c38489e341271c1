//! A weighted list of label sets, read as a chain in the labels' own order.
//!
//! A label that is unknown in a set is taken to be present with its probability in the other sets.

use std::cmp::Ordering;

use super::prefixes::has;
use crate::model::KnownLabels;
use crate::numeric::{CERTAIN_SCORE, log_odds, sort_by};

/// The weight of a label's prevalence in training, as a prior for its probability in the sets.
const PRIOR_MASS: f64 = 0.01;

pub(super) struct ListedSets<'a> {
    /// The bits of the sets that know every label, in the order of `first_difference`.
    whole: Vec<Vec<u64>>,
    /// The running total of their masses, starting with 0.
    cumulative: Vec<f64>,
    /// The other sets, with the bits of their present and of their unknown labels.
    partial: Vec<(&'a KnownLabels, [Vec<u64>; 2], f64)>,
    /// Each label's probability where it is unknown, and after a prefix that no set has.
    chances: Vec<f64>,
    pub(super) marginals: Vec<f64>,
}

impl<'a> ListedSets<'a> {
    /// The masses sum to 1.
    pub(super) fn new(sets: Vec<(&'a KnownLabels, f64)>, prevalences: &[f64]) -> Self {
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
    pub(super) fn independent(probabilities: &[f64]) -> Self {
        Self {
            whole: Vec::new(),
            cumulative: vec![0.0],
            partial: Vec::new(),
            chances: probabilities.to_vec(),
            marginals: probabilities.to_vec(),
        }
    }

    /// The log-odds of `label`, given the values that a prefix has for those before it.
    pub(super) fn score(&self, label: usize, prefix: &[u64]) -> f64 {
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
