//! The step that all margin searches share: lengthen some partial chains by one label, and keep the
//! cheapest of each list of rivals.

use std::collections::HashMap;

use super::group::CandidateGroup;
use super::{by_fitting, by_pruner};
use crate::error::Result;
use crate::fit::{ChainPlan, LinkFitter};
use crate::learner::contract::pruning::{LinkCandidate, ParentSet, Pruner, Total, WarmStart};
use crate::learner::contract::{LeastNorm, Pruning};
use crate::model::link::Margin;

/// The first labels of a chain, and their summed cost.
#[derive(Clone, Debug, Default)]
pub(super) struct Prefix {
    pub(super) order: Vec<usize>,
    pub(super) cost: f64,
    /// By position. Empty unless the search keeps them.
    starts: Vec<Option<WarmStart>>,
}

impl Prefix {
    pub(super) fn lacks(&self, label: usize) -> bool {
        !self.order.contains(&label)
    }

    pub(super) fn into_plan(self) -> ChainPlan {
        ChainPlan::from_starts(self.order, self.starts)
    }
}

/// Appending `label` to the prefix with this index.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub(super) prefix: usize,
    pub(super) label: usize,
}

/// Extensions of which only the cheapest survives. Ties go to the earlier one.
pub(super) type Rivals = Vec<Extension>;

/// The rank of a total that no candidate has.
const NO_RANK: usize = usize::MAX;

pub(super) struct OrderSearch<'a> {
    fitter: &'a LinkFitter<'a>,
    margin: Margin,
    method: Method<'a>,
    /// The last layer's parent sets, each sorted, with its index.
    last_sets: HashMap<Vec<usize>, usize>,
    keeps_starts: bool,
}

enum Method<'a> {
    /// One per label.
    Pruners(Vec<Box<dyn Pruner + 'a>>),
    Fitting(Option<&'a LeastNorm>),
}

impl<'a> OrderSearch<'a> {
    pub(super) fn new(fitter: &'a LinkFitter<'a>, margin: Margin) -> Result<Self> {
        let method = match &fitter.learner().capabilities.pruning {
            Some(Pruning::Solver(source)) => {
                Method::Pruners(source.pruners(fitter.narrowed(), margin.power())?)
            }
            Some(Pruning::Bound(bound)) => Method::Fitting(Some(&**bound)),
            None => Method::Fitting(None),
        };
        Ok(Self {
            fitter,
            margin,
            method,
            last_sets: HashMap::new(),
            keeps_starts: false,
        })
    }

    /// For a search with few prefixes, which can afford to hand its links' weights on to their fits.
    pub(super) fn keeping_starts(mut self) -> Self {
        self.keeps_starts = true;
        self
    }

    /// The cheapest of each list of rivals, in order. A list with no total under `limit` has none.
    pub(super) fn extend(
        &mut self,
        prefixes: &[Prefix],
        lists: &[Rivals],
        limit: f64,
    ) -> Result<Vec<Prefix>> {
        let (sets, set_of_prefix) = self.next_sets(prefixes);
        let data = self.fitter.data();
        let is_constant: Vec<bool> = (0..data.nlabels())
            .map(|label| data.constant_value(label).is_some())
            .collect();
        let (cost, rank) = (limit, NO_RANK);
        let (mut best, mut groups) = (vec![Total { cost, rank }; lists.len()], Vec::new());
        for (rivals, extensions) in lists.iter().enumerate() {
            let mut ranks = 0..;
            for run in extensions.chunk_by(|a, b| a.label == b.label) {
                let candidate = |(extension, rank): (&Extension, usize)| LinkCandidate {
                    rank,
                    set: set_of_prefix[extension.prefix],
                    offset: prefixes[extension.prefix].cost,
                };
                let (label, candidates) = (run[0].label, run.iter().zip(&mut ranks).map(candidate));
                if is_constant[label] {
                    candidates.for_each(|free| best[rivals].keep_better(free.total(0.0)));
                } else {
                    let candidates = candidates.collect();
                    groups.push(CandidateGroup {
                        rivals,
                        label,
                        candidates,
                    });
                }
            }
        }
        match &mut self.method {
            Method::Pruners(pruners) => by_pruner::find_cheapest(pruners, &sets, groups, &mut best),
            Method::Fitting(bound) => by_fitting::find_cheapest(
                self.fitter,
                self.margin,
                *bound,
                &sets,
                &groups,
                &mut best,
            ),
        }?;

        let winner = |(rivals, Total { cost, rank }): (&Rivals, Total)| {
            let Extension { prefix, label } = *rivals.get(rank)?;
            let order = [&prefixes[prefix].order[..], &[label]].concat();
            let starts = match &self.method {
                Method::Pruners(pruners) if self.keeps_starts => {
                    let start = pruners[label].warm_start(set_of_prefix[prefix]);
                    [&prefixes[prefix].starts[..], &[start]].concat()
                }
                _ => Vec::new(),
            };
            Some(Prefix {
                order,
                cost,
                starts,
            })
        };
        Ok(lists.iter().zip(best).filter_map(winner).collect())
    }

    /// The distinct label sets among `prefixes`, and which one each prefix has.
    fn next_sets(&mut self, prefixes: &[Prefix]) -> (Vec<ParentSet>, Vec<usize>) {
        let (mut sets, mut indices) = (Vec::new(), HashMap::new());
        let mut set_of_prefix = Vec::with_capacity(prefixes.len());
        for prefix in prefixes {
            let mut labels = prefix.order.clone();
            labels.sort_unstable();
            let index = *indices
                .entry(labels)
                .or_insert_with_key(|labels: &Vec<usize>| {
                    let without = |at: usize| {
                        self.last_sets
                            .get(&[&labels[..at], &labels[at + 1..]].concat())
                    };
                    let subsets = (0..labels.len()).filter_map(without).copied().collect();
                    sets.push(ParentSet {
                        labels: labels.clone(),
                        subsets,
                    });
                    sets.len() - 1
                });
            set_of_prefix.push(index);
        }
        self.last_sets = indices;
        (sets, set_of_prefix)
    }
}

/// The one chain that the last layer of a search leaves, or the cheapest of several.
pub(super) fn cheapest(chains: Vec<Prefix>) -> Option<Prefix> {
    let total = |chain: &Prefix, rank| Total {
        cost: chain.cost,
        rank,
    };
    let better = |best, next| {
        if total(&next, 1).beats(total(&best, 0)) {
            next
        } else {
            best
        }
    };
    chains.into_iter().reduce(better)
}
