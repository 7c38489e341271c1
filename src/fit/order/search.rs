//! The search that all margin orderers share. It lengthens partial chains by one label at a time, and
//! keeps the cheapest of each list of rival extensions.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Mutex;

use crate::error::{Error, Result};
use crate::fit::{ChainPlan, LinkFitter};
use crate::learner::contract::pruning::{LinkCandidate, ParentSet, Pruner, Total, WarmStart};
use crate::learner::contract::{LeastNorm, Pruning, WantedLink};
use crate::model::{Link, Margin};
use crate::numeric::{sort_by_value, sorted_set};
use crate::observe::Stage;
use crate::parallel;

/// The rank of a total that no candidate has.
const NO_RANK: usize = usize::MAX;
/// Each round of the pruners takes this many times the groups of all the rounds before it.
const ROUND_GROWTH: usize = 3;

/// The first labels of a chain, and their summed cost.
#[derive(Clone, Default)]
pub(super) struct Prefix {
    pub(super) order: Vec<usize>,
    pub(super) cost: f64,
    /// A warm start for each link. Empty unless the search keeps them.
    starts: Vec<Option<WarmStart>>,
}

impl Prefix {
    pub(super) fn into_plan(self) -> ChainPlan {
        ChainPlan::from_starts(self.order, self.starts)
    }
}

/// Appending `label` to the prefix with this index.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    pub(super) prefix: usize,
    label: usize,
}

impl Extension {
    /// Appending `label` to each of the `chains` that lacks it.
    pub(super) fn all_by(label: usize, chains: &[Prefix]) -> impl Iterator<Item = Self> {
        let open = (0..chains.len()).filter(move |&at| !chains[at].order.contains(&label));
        open.map(move |prefix| Self { prefix, label })
    }
}

/// Extensions of which only the cheapest survives. Ties go to the earlier one.
pub(super) type Rivals = Vec<Extension>;

/// The cheapest whole chain that survives, or the `incumbent` if none beats that.
///
/// `rivals` lists the extensions of the chains of one length, and `links_left` counts the candidate links
/// after a length. A search with an incumbent has too many chains to keep their links' warm starts.
pub(super) fn search(
    fitter: &LinkFitter<'_>,
    margin: Margin,
    incumbent: Option<Prefix>,
    rivals: &dyn Fn(&mut [Prefix]) -> Vec<Rivals>,
    links_left: &dyn Fn(usize) -> f64,
) -> Result<Prefix> {
    let (data, observer) = (fitter.data().narrowed(), fitter.data().observer());
    observer.begin(Stage::Ordering, links_left(0) as usize)?;
    let (mut pruners, bound) = match &fitter.learner().capabilities.pruning {
        Some(Pruning::Solver(source)) => (Some(source.pruners(&data, margin.power())?), None),
        Some(Pruning::Bound(bound)) => (None, Some(&**bound)),
        None => (None, None),
    };
    let limit = incumbent.as_ref().map_or(f64::INFINITY, |chain| chain.cost);
    let (mut chains, mut layer) = (vec![Prefix::default()], Layer::default());
    for length in 1..=data.nlabels() {
        let lists = rivals(&mut chains);
        layer = layer.next(&chains);
        layer.add_candidates(fitter, &chains, &lists, limit);
        match &mut pruners {
            Some(pruners) => layer.solve_by_pruning(pruners)?,
            None => layer.solve_by_fitting(fitter, margin, bound)?,
        }
        let mut winners = Vec::new();
        for (rivals, total) in lists.iter().zip(&layer.best) {
            let Some(&Extension { prefix, label }) = rivals.get(total.rank) else {
                continue;
            };
            let mut chain = chains[prefix].clone();
            chain.order.push(label);
            chain.cost = total.cost;
            if let (Some(pruners), None) = (&pruners, &incumbent) {
                (chain.starts).push(pruners[label].warm_start(layer.set_of_prefix[prefix]));
            }
            winners.push(chain);
        }
        chains = winners;
        let tried = lists.iter().map(Vec::len).sum();
        observer.advance_leaving(tried, links_left(length) as usize)?;
    }
    let total = |cost, rank| Total { cost, rank };
    let beats = |next: &Prefix, best: &Prefix| total(next.cost, 1).beats(total(best.cost, 0));
    let better = |best, next| if beats(&next, &best) { next } else { best };
    let cheapest = chains.into_iter().reduce(better);
    Ok(cheapest.or(incumbent).unwrap_or_default())
}

/// One label's candidates within one list of rivals.
struct CandidateGroup {
    /// Which list of rivals.
    list: usize,
    label: usize,
    candidates: Vec<LinkCandidate>,
}

/// The candidate links that have the same number of parents.
#[derive(Default)]
struct Layer {
    /// The distinct label sets among the prefixes.
    sets: Vec<ParentSet>,
    /// The index of each set, by its sorted labels.
    indices: HashMap<Vec<usize>, usize>,
    set_of_prefix: Vec<usize>,
    groups: Vec<CandidateGroup>,
    /// The cheapest total so far of each list of rivals.
    best: Vec<Total>,
}

impl Layer {
    /// The parent sets of the layer after this one.
    fn next(self, prefixes: &[Prefix]) -> Self {
        let mut next = Self::default();
        for prefix in prefixes {
            let (labels, new) = (sorted_set(prefix.order.clone()), next.sets.len());
            let index = *next.indices.entry(labels.clone()).or_insert(new);
            next.set_of_prefix.push(index);
            if index == new {
                let mut subsets = Vec::new();
                for at in 0..labels.len() {
                    subsets
                        .extend((self.indices).get(&[&labels[..at], &labels[at + 1..]].concat()));
                }
                next.sets.push(ParentSet { labels, subsets });
            }
        }
        next
    }

    /// A constant label's link costs nothing. A list with no total under `limit` will have no winner.
    fn add_candidates(
        &mut self,
        fitter: &LinkFitter<'_>,
        chains: &[Prefix],
        lists: &[Rivals],
        limit: f64,
    ) {
        let is_constant = |label| fitter.data().constant_value(label).is_some();
        let is_constant = Vec::from_iter((0..fitter.data().nlabels()).map(is_constant));
        for (list, extensions) in lists.iter().enumerate() {
            let (cost, rank, mut ranks) = (limit, NO_RANK, 0..);
            self.best.push(Total { cost, rank });
            for run in extensions.chunk_by(|a, b| a.label == b.label) {
                let candidate = |(extension, rank): (&Extension, usize)| LinkCandidate {
                    rank,
                    set: self.set_of_prefix[extension.prefix],
                    offset: chains[extension.prefix].cost,
                };
                let (label, candidates) = (run[0].label, run.iter().zip(&mut ranks).map(candidate));
                if is_constant[label] {
                    candidates.for_each(|free| self.best[list].keep_better(free.total(0.0)));
                } else {
                    let candidates = candidates.collect();
                    self.groups.push(CandidateGroup {
                        list,
                        label,
                        candidates,
                    });
                }
            }
        }
    }

    /// Finds each list's cheapest total with solvers that give up on a link once it is sure to lose. The
    /// most promising group of each list runs first, then the others in growing rounds against the best so far.
    ///
    /// Within a round the labels run in parallel, each on its own groups in a fixed order, so the number
    /// of threads changes nothing.
    fn solve_by_pruning(&mut self, pruners: &mut [Box<dyn Pruner + '_>]) -> Result<()> {
        (pruners.iter_mut()).for_each(|pruner| pruner.begin_layer(&self.sets));
        let mut by_list = Vec::from_iter(self.groups.chunk_by_mut(|a, b| a.list == b.list));
        for groups in &mut by_list {
            sort_by_value(groups, |group| {
                let guess = |&candidate| pruners[group.label].guess(candidate);
                (group.candidates.iter().map(guess)).fold(f64::INFINITY, f64::min)
            });
        }
        let mut done = 0;
        while by_list.iter().any(|groups| groups.len() > done) {
            let round = (ROUND_GROWTH * done).max(1);
            let mut by_label = vec![Vec::new(); pruners.len()];
            for groups in &by_list {
                let due = groups.iter().skip(done).take(round);
                due.for_each(|group| by_label[group.label].push(group));
            }
            let mut jobs: Vec<_> = pruners.iter_mut().zip(by_label).collect();
            jobs.retain(|(_, groups)| !groups.is_empty());
            // The longest jobs start first, so that the threads finish together.
            sort_by_value(&mut jobs, |(pruner, _)| -(pruner.difficulty() as f64));
            let jobs = Vec::from_iter(jobs.into_iter().map(Mutex::new));
            let results = parallel::try_map_limited(jobs.len(), parallel::threads(), &|at| {
                let (pruner, groups) = &mut *parallel::lock(&jobs[at]);
                run_label(&mut ***pruner, &self.sets, take(groups), &self.best)
            })?;
            let mut results = results.concat();
            sort_by_value(&mut results, |(_, total)| total.rank as f64);
            for (list, total) in results {
                self.best[list].keep_better(total);
            }
            done += round;
        }
        Ok(())
    }

    /// Finds each list's cheapest total by fitting whole links, in the learner's batches. With a `bound`, the
    /// most promising candidates are fitted first, in rounds that double, until the rest cannot win.
    fn solve_by_fitting(
        &mut self,
        fitter: &LinkFitter<'_>,
        margin: Margin,
        bound: Option<&LeastNorm>,
    ) -> Result<()> {
        // A link's key numbers its label and its parent set.
        let nsets = self.sets.len();
        let wanted = |&key: &usize| WantedLink::new(key / nsets, &self.sets[key % nsets].labels);
        let mut open: Vec<Vec<(usize, LinkCandidate)>> = vec![Vec::new(); self.best.len()];
        for group in &self.groups {
            let keyed = |&it: &LinkCandidate| (group.label * nsets + it.set, it);
            open[group.list].extend(group.candidates.iter().map(keyed));
        }

        let (mut least_costs, mut round) = (HashMap::new(), usize::MAX);
        if let Some(bound) = bound {
            let keys = sorted_set(open.iter().flatten().map(|entry| entry.0).collect());
            let least_norm = |at: usize| fitter.least_norm(wanted(&keys[at]), bound);
            for (&key, norm) in keys.iter().zip(parallel::try_map(keys.len(), least_norm)?) {
                least_costs.insert(key, norm.max(0.0).powi(margin.power()));
            }
            for rivals in &mut open {
                sort_by_value(rivals, |(key, it)| it.total(least_costs[key]).cost);
            }
            round = 1;
        }

        let mut costs = HashMap::new();
        while open.iter().any(|rivals| !rivals.is_empty()) {
            let (mut due, mut keys) = (Vec::new(), Vec::new());
            for (list, rivals) in open.iter_mut().enumerate() {
                let to_beat = self.best[list].cost;
                rivals
                    .retain(|(key, it)| *least_costs.get(key).unwrap_or(&0.0) <= it.room(to_beat));
                for (key, candidate) in rivals.drain(..round.min(rivals.len())) {
                    due.push((list, key, candidate));
                    keys.extend((!costs.contains_key(&key)).then_some(key));
                }
            }
            let keys = sorted_set(keys);
            let links = Vec::from_iter(keys.iter().map(wanted));
            let fitted = fitter.fit_each(&links, &|link| cost(fitter, &link, margin))?;
            costs.extend(keys.into_iter().zip(fitted));
            for (list, key, candidate) in due {
                self.best[list].keep_better(candidate.total(costs[&key]));
            }
            round = round.saturating_mul(2);
        }
        Ok(())
    }
}

/// Solves one label's groups, and gives each one's list and cheapest total.
fn run_label(
    pruner: &mut dyn Pruner,
    sets: &[ParentSet],
    mut groups: Vec<&CandidateGroup>,
    best: &[Total],
) -> Result<Vec<(usize, Total)>> {
    let key = |group: &&CandidateGroup| pruner.sort_key(&sets[group.candidates[0].set]);
    sort_by_value(&mut groups, key);
    let mut totals = Vec::new();
    for group in groups {
        let total = pruner.cheapest(sets, &group.candidates, best[group.list])?;
        totals.push((group.list, total));
    }
    pruner.rest();
    Ok(totals)
}

fn cost(fitter: &LinkFitter<'_>, link: &Link, margin: Margin) -> Result<f64> {
    let cost = link.cost(margin).filter(|cost| cost.is_finite());
    cost.ok_or_else(|| {
        let learner = fitter.learner();
        Error::unsupported(
            format!("{learner:?} gives no finite weight norm to order the labels by"),
            "order with another learner, as in `OrderWith::new(orderer, LinearSvm::new())`",
        )
    })
}
