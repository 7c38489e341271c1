//! One row's distribution over label sets: the weighted mean of one or more members.

use super::exact::{self, ScoredSet, TopSets};
use super::fmeasure::SizeTable;
use super::frontier::{Frontier, draw};
use super::tree::{Evidence, Member, PrefixTree};
use super::{Inference, Rule};
use crate::data::Schema;
use crate::error::{Error, Result};
use crate::numeric::{child_seed, log_mean, sigmoid};

pub(super) struct Mixture<'a> {
    trees: Vec<PrefixTree<'a>>,
    evidence: &'a [Evidence],
    inference: Inference,
    /// The row's number in the caller's data.
    origin: usize,
}

impl<'a> Mixture<'a> {
    pub(super) fn new(
        members: &'a [Member<'a>],
        row: usize,
        evidence: &'a [Evidence],
        schema: &'a Schema,
        inference: Inference,
    ) -> Result<Self> {
        Ok(Self {
            trees: PrefixTree::all(members, row, evidence, schema.taxonomy.as_deref())?,
            evidence,
            inference,
            origin: members[0].x.origin(row),
        })
    }

    pub(super) fn predict(&self) -> Result<Vec<bool>> {
        let mut labels = match self.inference.rule {
            Rule::Greedy => above_half(&self.greedy_mean(|score| f64::from(score > 0.0))?),
            Rule::SoftVote => above_half(&self.greedy_mean(sigmoid)?),
            Rule::Marginal => above_half(&self.marginals()?),
            Rule::FMeasure => self.f_measure(&self.samples(true)?),
            Rule::Beam(_) | Rule::Exact => self.likeliest(1)?.swap_remove(0).0,
        };
        self.impose_known(&mut labels);
        Ok(labels)
    }

    /// The rules that sum over a sample share it with the marginals.
    pub(super) fn predict_with_marginals(&self) -> Result<(Vec<bool>, Vec<f64>)> {
        let (mut labels, marginals) = match self.inference.rule {
            Rule::Marginal => {
                let marginals = self.marginals()?;
                (above_half(&marginals), marginals)
            }
            Rule::FMeasure => {
                let mut samples = self.samples(true)?;
                let labels = self.f_measure(&samples);
                for (tree, (sample, _)) in self.trees.iter().zip(&mut samples) {
                    if let Some(exact) = Self::exact_marginals(tree) {
                        *sample = exact;
                    }
                }
                set_shares(&mut samples);
                (labels, self.marginals_of(&samples))
            }
            _ => (self.predict()?, self.marginals()?),
        };
        self.impose_known(&mut labels);
        Ok((labels, marginals))
    }

    pub(super) fn marginals(&self) -> Result<Vec<f64>> {
        Ok(self.marginals_of(&self.samples(false)?))
    }

    fn marginals_of(&self, samples: &[(Frontier, f64)]) -> Vec<f64> {
        let mut marginals = vec![0.0; self.evidence.len()];
        for (tree, (sample, share)) in self.trees.iter().zip(samples) {
            for (position, marginal) in sample.marginals.iter().enumerate() {
                let total = &mut marginals[tree.label(position)];
                *total = (*total + share * marginal).min(1.0);
            }
        }
        self.impose_known(&mut marginals);
        marginals
    }

    /// The log probability of `labels` and the known labels together.
    pub(super) fn log_probability(&self, labels: &[bool]) -> Result<f64> {
        let mut pairs = self.evidence.iter().zip(labels);
        if pairs.any(|(evidence, &value)| evidence.value() == Some(!value)) {
            return Ok(f64::NEG_INFINITY);
        }
        exact::log_probability(&self.trees, labels)
    }

    /// The log probability of the known labels.
    pub(super) fn log_evidence(&self) -> Result<f64> {
        if self.evidence.iter().all(|label| label.value().is_none()) {
            return Ok(0.0);
        }
        let samples = self.samples(false)?;
        let logs: Vec<f64> = samples.iter().map(|(of, _)| of.log_evidence).collect();
        Ok(log_mean(&logs))
    }

    /// At least one set and at most `count`, likeliest first.
    pub(super) fn likeliest(&self, count: usize) -> Result<Vec<ScoredSet>> {
        if let Rule::Beam(width) = self.inference.rule {
            let mut top_sets = TopSets::new(&self.trees, count);
            for tree in &self.trees {
                let sets = Frontier::beam(tree, width.max(count))?.sets;
                (0..sets.len()).try_for_each(|at| top_sets.offer(tree.label_set(&sets, at)))?;
            }
            return Ok(top_sets.best);
        }
        let limit = self.inference.max_nodes;
        exact::likeliest(&self.trees, count, limit)?.ok_or_else(|| Error::LimitExceeded {
            what: format!(
                "the number of nodes in the exact search of row {} (from 0)",
                self.origin
            ),
            found: (limit as u64).saturating_add(1),
            limit: limit as u64,
            instead: "raise `max_nodes`, or use `Inference::beam`".into(),
        })
    }

    fn f_measure(&self, samples: &[(Frontier, f64)]) -> Vec<bool> {
        let mut table = SizeTable::new(self.evidence.len());
        for (tree, (sample, share)) in self.trees.iter().zip(samples) {
            for (at, weight) in sample.weights.iter().enumerate() {
                let labels = sample.sets.present(at).map(|position| tree.label(position));
                table.add(labels, sample.sets.size(at), share * weight);
            }
        }
        if self.takes_draws() {
            table.match_marginals(&self.marginals_of(samples));
        }
        table.maximiser(self.inference.empty_is_perfect).0
    }

    fn takes_draws(&self) -> bool {
        let all_sets_fit = self.evidence.len() <= self.inference.samples.ilog2() as usize;
        self.inference.by_draws && !all_sets_fit && self.trees[0].has_no_evidence()
    }

    /// Each member's sample, with its share of the mixture once the known labels are seen. A sample's
    /// evidence includes its member's weight.
    fn samples(&self, needs_sets: bool) -> Result<Vec<(Frontier, f64)>> {
        let mut samples = Vec::with_capacity(self.trees.len());
        for (member, tree) in (0..).zip(&self.trees) {
            if !needs_sets && let Some(exact) = Self::exact_marginals(tree) {
                samples.push((exact, 0.0));
                continue;
            }
            let count = self.inference.samples;
            let seed = child_seed(self.inference.seed, member);
            let mut sample = match self.takes_draws() {
                true => draw(tree, count, seed)?,
                false => Frontier::sample(tree, count, seed)?,
            };
            sample.log_evidence += tree.weight.ln();
            samples.push((sample, 0.0));
        }
        set_shares(&mut samples);
        Ok(samples)
    }

    /// A sample without label sets, for a member that knows its marginals.
    fn exact_marginals(tree: &PrefixTree<'_>) -> Option<Frontier> {
        let mut sample = Frontier::root(tree.ready_marginals()?.to_vec());
        sample.log_evidence += tree.weight.ln();
        Some(sample)
    }

    /// The weighted mean over the members of `vote`, of each label's log-odds on the greedy path.
    fn greedy_mean(&self, vote: impl Fn(f64) -> f64) -> Result<Vec<f64>> {
        let mut totals = vec![0.0; self.evidence.len()];
        for tree in &self.trees {
            tree.walk(|label, score| {
                totals[label] += tree.weight * vote(score);
                self.evidence[label].value().unwrap_or(score > 0.0)
            })?;
        }
        let count = self.trees.len() as f64;
        Ok(totals.into_iter().map(|total| total / count).collect())
    }

    fn impose_known<T: From<bool>>(&self, values: &mut [T]) {
        for (value, evidence) in values.iter_mut().zip(self.evidence) {
            if let Some(known) = evidence.value() {
                *value = known.into();
            }
        }
    }
}

/// Gives each sample a share in proportion to its evidence.
fn set_shares(samples: &mut [(Frontier, f64)]) {
    let logs: Vec<f64> = samples
        .iter()
        .map(|(sample, _)| sample.log_evidence)
        .collect();
    let mean = log_mean(&logs);
    for (sample, share) in samples {
        *share = (sample.log_evidence - mean).exp() / logs.len() as f64;
    }
}

fn above_half(shares: &[f64]) -> Vec<bool> {
    shares.iter().map(|&share| share > 0.5).collect()
}
