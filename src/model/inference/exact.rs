//! The likeliest label sets of a mixture of chains, exactly.
//!
//! Each chain lists its sets by best-first search. A set that none has listed yet is no likelier than
//! the mean of the chains' best open prefixes, so the search ends once enough sets beat that bound.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, HashSet};

use super::prefixes::Prefixes;
use super::tree::{PrefixTree, log_conditional};
use crate::error::Result;
use crate::numeric::{Loss, log_loss, log_mean, vectorised};

/// A complete label set, with its log probability.
pub(super) type ScoredSet = (Vec<bool>, f64);

/// The log probability of a label set under the weighted mean of the chains.
pub(super) fn log_probability(trees: &[PrefixTree<'_>], labels: &[bool]) -> Result<f64> {
    Ok(Margins::of(trees, labels)?.log_probability())
}

/// For each chain, the logarithm of its weight, and its margins on one label set.
struct Margins(Vec<(f64, Vec<f64>)>);

impl Margins {
    fn of(trees: &[PrefixTree<'_>], labels: &[bool]) -> Result<Self> {
        let of_tree = |tree: &PrefixTree<'_>| Ok((tree.weight.ln(), tree.margins(labels)?));
        trees.iter().map(of_tree).collect::<Result<_>>().map(Self)
    }

    fn log_probability(&self) -> f64 {
        let logs = self.0.iter().map(|(weight, margins)| {
            (margins.iter()).fold(*weight, |total, &margin| total - log_loss(margin))
        });
        log_mean(&Vec::from_iter(logs))
    }

    /// A tight upper bound on [`Self::log_probability`], which is many times as quick to compute.
    fn log_upper_bound(&self) -> f64 {
        /// Far more than the error of the series and the sums.
        const SLACK: f64 = 1e-9;
        let logs = self.0.iter().map(|(weight, margins)| {
            let mut losses = margins.clone();
            vectorised!(|_| {
                for loss in &mut losses {
                    *loss = Loss::at(*loss).value;
                }
            });
            weight - losses.iter().sum::<f64>()
        });
        let log = log_mean(&Vec::from_iter(logs));
        log + SLACK * (1.0 + log.abs())
    }
}

/// The best few of the sets offered, likeliest first. Ties go to the set offered first.
pub(super) struct TopSets<'a> {
    trees: &'a [PrefixTree<'a>],
    count: usize,
    seen: HashSet<Vec<bool>>,
    pub(super) best: Vec<ScoredSet>,
}

impl<'a> TopSets<'a> {
    pub(super) fn new(trees: &'a [PrefixTree<'a>], count: usize) -> Self {
        Self {
            trees,
            count,
            seen: HashSet::new(),
            best: Vec::new(),
        }
    }

    pub(super) fn offer(&mut self, labels: Vec<bool>) -> Result<()> {
        if self.seen.contains(&labels) {
            return Ok(());
        }
        let margins = Margins::of(self.trees, &labels)?;
        let last = self.best.get(self.count - 1);
        if last.is_none_or(|(_, log)| margins.log_upper_bound() > *log) {
            let log = margins.log_probability();
            let place = self.best.partition_point(|(_, other)| *other >= log);
            if place < self.count {
                self.best.truncate(self.count - 1);
                self.best.insert(place, (labels.clone(), log));
            }
        }
        self.seen.insert(labels);
        Ok(())
    }

    fn is_final(&self, bounds: &[f64]) -> bool {
        let last = self.best.get(self.count - 1);
        last.is_some_and(|(_, log)| *log >= log_mean(bounds))
    }
}

/// The `count` likeliest sets, or all if there are fewer. `None` if `max_nodes` do not suffice.
pub(super) fn likeliest(
    trees: &[PrefixTree<'_>],
    count: usize,
    max_nodes: usize,
) -> Result<Option<Vec<ScoredSet>>> {
    let mut searches: Vec<BestFirst<'_>> = trees.iter().map(BestFirst::new).collect();
    let mut bounds: Vec<f64> = trees.iter().map(|tree| tree.weight.ln()).collect();
    let mut top_sets = TopSets::new(trees, count);
    let mut expanded = 0;
    while !top_sets.is_final(&bounds) {
        let loosest = (0..trees.len()).max_by(|&a, &b| bounds[a].total_cmp(&bounds[b]));
        let member = loosest.unwrap_or_default();
        let search = &mut searches[member];
        match search.open.pop() {
            None => break,
            Some(node) if node.depth == search.tree.depth() => {
                top_sets.offer(search.tree.label_set(&search.prefixes, node.prefix))?;
            }
            Some(_) if expanded == max_nodes => return Ok(None),
            Some(node) => {
                expanded += 1;
                search.expand(&node)?;
            }
        }
        bounds[member] = search.open.peek().map_or(f64::NEG_INFINITY, |top| top.log);
    }
    Ok(Some(top_sets.best))
}

struct BestFirst<'a> {
    tree: &'a PrefixTree<'a>,
    prefixes: Prefixes,
    open: BinaryHeap<SearchNode>,
}

impl<'a> BestFirst<'a> {
    fn new(tree: &'a PrefixTree<'a>) -> Self {
        let root = SearchNode {
            log: tree.weight.ln(),
            depth: 0,
            prefix: 0,
        };
        Self {
            tree,
            prefixes: Prefixes::root(tree.depth()),
            open: BinaryHeap::from([root]),
        }
    }

    fn expand(&mut self, node: &SearchNode) -> Result<()> {
        let (position, mut score) = (node.depth, [0.0]);
        self.tree
            .score(position, &self.prefixes, node.prefix, &mut score)?;
        for value in [false, true] {
            if self.tree.known(position) == Some(!value) {
                continue;
            }
            // Undecided bits are 0, so the absent child shares its parent's prefix.
            let mut prefix = node.prefix;
            if value {
                prefix = self.prefixes.duplicate(prefix);
                self.prefixes.switch_on(prefix, position);
            }
            self.open.push(SearchNode {
                log: node.log + log_conditional(score[0], value),
                depth: position + 1,
                prefix,
            });
        }
        Ok(())
    }
}

struct SearchNode {
    log: f64,
    depth: usize,
    prefix: usize,
}

impl Ord for SearchNode {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.log.total_cmp(&other.log))
            .then(self.depth.cmp(&other.depth))
            .then(other.prefix.cmp(&self.prefix))
    }
}

impl PartialOrd for SearchNode {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for SearchNode {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for SearchNode {}
