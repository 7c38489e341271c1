//! One row's distribution over label sets: the weighted mean of one or more members.

use super::draws::draw;
use super::exact::{self, Scored, Shortlist};
use super::fmeasure::SizeTable;
use super::frontier::Frontier;
use super::member::Member;
use super::tree::{Evidence, PrefixTree};
use super::{Inference, Rule};
use crate::error::{Error, Result};
use crate::numeric::logistic::{log_mean, sigmoid};
use crate::random::child_seed;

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
        inference: Inference,
    ) -> Result<Self> {
        Ok(Self {
            trees: PrefixTree::all(members, row, evidence)?,
            evidence,
            inference,
            origin: members[0].x.origin(row),
        })
    }

    pub(super) fn predict(&self) -> Result<Vec<bool>> {
        let above_half = |shares: Vec<f64>| shares.iter().map(|&share| share > 0.5).collect();
        let mut labels = match self.inference.rule {
            Rule::Greedy => above_half(self.greedy_mean(|score| f64::from(score > 0.0))?),
            Rule::SoftVote => above_half(self.greedy_mean(sigmoid)?),
            Rule::Marginal => above_half(self.marginals()?),
            Rule::FMeasure => self.f_measure()?,
            Rule::Beam(_) | Rule::Exact => self.likeliest(1)?.swap_remove(0).0,
        };
        self.impose_known(&mut labels);
        Ok(labels)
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
    pub(super) fn likeliest(&self, count: usize) -> Result<Vec<Scored>> {
        if let Rule::Beam(width) = self.inference.rule {
            let mut shortlist = Shortlist::new(&self.trees, count);
            for tree in &self.trees {
                let sets = Frontier::beam(tree, width.max(count))?.sets;
                (0..sets.len()).try_for_each(|at| shortlist.offer(tree.label_set(&sets, at)))?;
            }
            return Ok(shortlist.best);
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

    fn f_measure(&self) -> Result<Vec<bool>> {
        let mut table = SizeTable::new(self.evidence.len());
        let samples = self.samples(true)?;
        for (tree, (sample, share)) in self.trees.iter().zip(&samples) {
            for (at, weight) in sample.weights.iter().enumerate() {
                let labels = sample.sets.present(at).map(|position| tree.label(position));
                table.add(labels, sample.sets.size(at), share * weight);
            }
        }
        if self.takes_draws() {
            table.match_marginals(&self.marginals_of(&samples));
        }
        Ok(table.maximiser(self.inference.empty_is_perfect).0)
    }

    fn takes_draws(&self) -> bool {
        let all_sets_fit = self.evidence.len() <= self.inference.samples.ilog2() as usize;
        self.inference.by_draws && !all_sets_fit && self.trees[0].is_blind()
    }

    /// Each member's sample, with its share of the mixture once the known labels are seen. A sample's
    /// evidence includes its member's weight.
    fn samples(&self, needs_sets: bool) -> Result<Vec<(Frontier, f64)>> {
        let Inference { samples, seed, .. } = self.inference;
        let takes_draws = self.takes_draws();
        let sample = |(member, tree): (u64, &PrefixTree<'_>)| {
            let seed = child_seed(seed, member);
            let mut sample = match tree.ready_marginals().filter(|_| !needs_sets) {
                Some(marginals) => Frontier::root(marginals.to_vec()),
                None if takes_draws => draw(tree, samples, seed)?,
                None => Frontier::sample(tree, samples, seed)?,
            };
            sample.log_evidence += tree.weight.ln();
            Ok(sample)
        };
        let drawn: Vec<Frontier> = (0..).zip(&self.trees).map(sample).collect::<Result<_>>()?;
        let logs: Vec<f64> = drawn.iter().map(|sample| sample.log_evidence).collect();
        let mean = log_mean(&logs);
        let shares = logs
            .iter()
            .map(|log| (log - mean).exp() / logs.len() as f64);
        Ok(drawn.into_iter().zip(shares).collect())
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
