//! Finding the cheapest rivals with a solver that gives up on a link once it is sure to lose.

use std::cmp::Reverse;

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::group::CandidateGroup;
use crate::error::Result;
use crate::learner::contract::pruning::{ParentSet, Pruner, Total};

/// Each round takes this many times the groups of all the rounds before it.
const ROUND_GROWTH: usize = 3;

/// Lowers `best` to the cheapest total of each list of rivals. The likeliest group of each runs
/// first, then the others in growing rounds against the best so far.
///
/// Within a round the labels run in parallel, each on its own groups in a fixed order, so the number
/// of threads changes nothing.
pub(super) fn find_cheapest(
    pruners: &mut [Box<dyn Pruner + '_>],
    sets: &[ParentSet],
    mut groups: Vec<CandidateGroup>,
    best: &mut [Total],
) -> Result<()> {
    (pruners.iter_mut()).for_each(|pruner| pruner.begin_layer(sets));
    let guess = |group: &CandidateGroup| {
        let guess = |&candidate| pruners[group.label].guess(candidate);
        (group.candidates.iter().map(guess)).fold(f64::INFINITY, f64::min)
    };
    groups.sort_by(|a, b| (a.rivals.cmp(&b.rivals)).then_with(|| guess(a).total_cmp(&guess(b))));
    let by_rivals: Vec<_> = groups.chunk_by(|a, b| a.rivals == b.rivals).collect();
    let longest = by_rivals.iter().map(|groups| groups.len()).max();

    let mut done = 0;
    while done < longest.unwrap_or(0) {
        let round = (ROUND_GROWTH * done).max(1);
        let mut by_label = vec![Vec::new(); pruners.len()];
        for groups in &by_rivals {
            let due = groups.iter().skip(done).take(round);
            due.for_each(|group| by_label[group.label].push(group));
        }
        let mut jobs: Vec<_> = pruners.iter_mut().zip(by_label).collect();
        jobs.retain(|(_, groups)| !groups.is_empty());
        // The longest jobs start first, so that the threads finish together.
        jobs.sort_by_key(|(pruner, _)| Reverse(pruner.difficulty()));
        let results: Vec<_> = (jobs.into_iter().par_bridge())
            .map(|(pruner, groups)| run_label(&mut **pruner, sets, groups, best))
            .collect::<Result<_>>()?;
        let mut results = results.concat();
        results.sort_unstable_by_key(|&(rivals, total)| (rivals, total.rank));
        (results.into_iter()).for_each(|(rivals, total)| best[rivals].keep_better(total));
        done += round;
    }
    Ok(())
}

fn run_label(
    pruner: &mut dyn Pruner,
    sets: &[ParentSet],
    mut groups: Vec<&CandidateGroup>,
    best: &[Total],
) -> Result<Vec<(usize, Total)>> {
    groups.sort_by_cached_key(|group| pruner.likeness(&sets[group.candidates[0].set]));
    let run = |group: &CandidateGroup| {
        let total = pruner.cheapest(sets, &group.candidates, best[group.rivals])?;
        Ok((group.rivals, total))
    };
    let results = groups.into_iter().map(run).collect();
    pruner.rest();
    results
}
