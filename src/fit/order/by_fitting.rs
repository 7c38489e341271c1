//! Finding the cheapest rivals by fitting their links whole, in the learner's batches.

use std::collections::HashMap;

use super::group::CandidateGroup;
use crate::error::{Error, Result};
use crate::fit::{LinkFitter, WantedLink};
use crate::learner::contract::LeastNorm;
use crate::learner::contract::pruning::{LinkCandidate, ParentSet, Total};
use crate::model::link::{Link, Margin};
use crate::parallel;

/// A label, and which of the layer's parent sets it reads.
type LinkKey = (usize, usize);

/// Lowers `best` to the cheapest total of each list of rivals.
///
/// With a `bound`, each list's most promising candidates are fitted first, in rounds that double,
/// until the rest cannot win.
pub(super) fn find_cheapest(
    fitter: &LinkFitter<'_>,
    margin: Margin,
    bound: Option<&LeastNorm>,
    sets: &[ParentSet],
    groups: &[CandidateGroup],
    best: &mut [Total],
) -> Result<()> {
    let wanted = |&(label, set): &LinkKey| WantedLink::new(label, &sets[set].labels);
    let mut open: Vec<Vec<(LinkKey, LinkCandidate)>> = vec![Vec::new(); best.len()];
    for group in groups {
        let keyed = |&it: &LinkCandidate| ((group.label, it.set), it);
        open[group.rivals].extend(group.candidates.iter().map(keyed));
    }

    let (mut least_costs, mut round) = (HashMap::new(), usize::MAX);
    if let Some(bound) = bound {
        let keys = distinct(open.iter().flatten().map(|entry| entry.0));
        let norms = parallel::try_map(keys.len(), |at| fitter.ask(wanted(&keys[at]), bound))?;
        let cost = |norm: f64| norm.max(0.0).powi(margin.power());
        least_costs.extend(keys.into_iter().zip(norms.into_iter().map(cost)));
        let least = |(key, it): &(LinkKey, LinkCandidate)| it.total(least_costs[key]).cost;
        (open.iter_mut()).for_each(|rivals| rivals.sort_by(|a, b| least(a).total_cmp(&least(b))));
        round = 1;
    }

    let mut costs = HashMap::new();
    while open.iter().any(|rivals| !rivals.is_empty()) {
        let mut due = Vec::new();
        for (at, rivals) in open.iter_mut().enumerate() {
            rivals.retain(|(key, it)| {
                *least_costs.get(key).unwrap_or(&0.0) <= it.room(best[at].cost)
            });
            due.extend(
                rivals
                    .drain(..round.min(rivals.len()))
                    .map(|(key, it)| (at, key, it)),
            );
        }
        let keys = distinct(
            due.iter()
                .map(|due| due.1)
                .filter(|key| !costs.contains_key(key)),
        );
        let links: Vec<_> = keys.iter().map(wanted).collect();
        let fitted = fitter
            .muted()
            .fit_each(&links, |link| cost(fitter, &link, margin))?;
        costs.extend(keys.into_iter().zip(fitted));
        (due.into_iter()).for_each(|(at, key, it)| best[at].keep_better(it.total(costs[&key])));
        round = round.saturating_mul(2);
    }
    Ok(())
}

fn distinct(keys: impl Iterator<Item = LinkKey>) -> Vec<LinkKey> {
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();
    keys.dedup();
    keys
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
