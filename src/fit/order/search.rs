//! The step that all margin searches share: lengthen some partial chains by one label, and keep the
//! cheapest result of each contest.

use std::collections::HashMap;

use rayon::iter::{ParallelBridge, ParallelIterator};

use crate::error::{Error, Result};
use crate::fit::LinkFitter;
use crate::learner::LinearSvm;
use crate::learner::svm::solver::{Entrant, ParentSet, Racer, beats};
use crate::link::Margin;
use crate::parallel;

/// The first labels of a chain, and their summed cost.
#[derive(Clone, Debug, Default)]
pub(super) struct Prefix {
    pub(super) order: Vec<usize>,
    pub(super) cost: f64,
}

impl Prefix {
    pub(super) fn lacks(&self, label: usize) -> bool {
        !self.order.contains(&label)
    }
}

/// Appending `label` to the prefix with this index.
#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) prefix: usize,
    pub(super) label: usize,
}

/// Moves of which only the cheapest survives. Ties go to the earlier one.
pub(super) type Contest = Vec<Move>;

/// A contest's best total so far, and the place of the move that has it.
type Standing = (f64, usize);
const NOBODY: usize = usize::MAX;

pub(super) struct Search<'a> {
    fitter: &'a LinkFitter<'a>,
    margin: Margin,
    /// One per label, if the learner can bound a link's norm before it is solved.
    racers: Option<Vec<Racer<'a>>>,
    /// The last layer's parent sets, each sorted, with its index.
    last_sets: HashMap<Vec<usize>, usize>,
}

/// One label's entrants in one contest.
struct Heat {
    contest: usize,
    label: usize,
    entrants: Vec<Entrant>,
}

impl Search<'_> {
    pub(super) fn run<T>(
        fitter: &LinkFitter<'_>,
        margin: Margin,
        search: impl FnOnce(&mut Search<'_>) -> Result<T>,
    ) -> Result<T> {
        let data = fitter.data();
        let svm = fitter
            .learner()
            .downcast_ref::<LinearSvm>()
            .map(|svm| svm.solver(data))
            .transpose()?;
        let racers = svm.as_ref().map(|svm| {
            (0..data.nlabels())
                .map(|label| Racer::new(svm, label, margin.power()))
                .collect()
        });
        search(&mut Search {
            fitter,
            margin,
            racers,
            last_sets: HashMap::new(),
        })
    }

    /// Each contest's winner, in order. A contest with no total under `limit` has none.
    pub(super) fn extend(
        &mut self,
        prefixes: &[Prefix],
        contests: &[Contest],
        limit: f64,
    ) -> Result<Vec<Prefix>> {
        let (sets, set_of_prefix) = self.next_sets(prefixes);
        let mut heats = Vec::new();
        for (contest, moves) in contests.iter().enumerate() {
            let mut rank = 0..;
            for run in moves.chunk_by(|a, b| a.label == b.label) {
                let entrant = |(step, rank): (&Move, usize)| Entrant {
                    rank,
                    set: set_of_prefix[step.prefix],
                    offset: prefixes[step.prefix].cost,
                };
                let entrants = run.iter().zip(&mut rank).map(entrant).collect();
                heats.push(Heat {
                    contest,
                    label: run[0].label,
                    entrants,
                });
            }
        }

        let mut standings = vec![(limit, NOBODY); contests.len()];
        let data = self.fitter.data();
        let is_constant: Vec<bool> = (0..data.nlabels())
            .map(|label| data.constant_value(label).is_some())
            .collect();
        let (free, heats): (Vec<Heat>, Vec<Heat>) =
            heats.into_iter().partition(|heat| is_constant[heat.label]);
        for heat in free {
            heat.entrants.iter().for_each(|entrant| {
                record(&mut standings[heat.contest], (entrant.offset, entrant.rank))
            });
        }
        match &mut self.racers {
            Some(racers) => race(racers, &sets, heats, &mut standings)?,
            None => self.fit_all(&sets, &heats, &mut standings)?,
        }

        let winner = |(moves, (cost, rank)): (&Contest, Standing)| {
            let Move { prefix, label } = *moves.get(rank)?;
            let order = prefixes[prefix]
                .order
                .iter()
                .copied()
                .chain([label])
                .collect();
            Some(Prefix { order, cost })
        };
        Ok(contests.iter().zip(standings).filter_map(winner).collect())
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

    fn fit_all(
        &self,
        sets: &[ParentSet],
        heats: &[Heat],
        standings: &mut [Standing],
    ) -> Result<()> {
        let links_of = |heat: &Heat| {
            heat.entrants
                .iter()
                .map(|entrant| (heat.label, entrant.set))
                .collect::<Vec<_>>()
        };
        let mut links: Vec<(usize, usize)> = heats.iter().flat_map(links_of).collect();
        links.sort_unstable();
        links.dedup();
        let costs = parallel::try_map(links.len(), |at| {
            let link = self
                .fitter
                .fit_link(links[at].0, &sets[links[at].1].labels)?;
            link.cost(self.margin).filter(|cost| cost.is_finite()).ok_or_else(|| {
                Error::unsupported(
                    format!("{:?} gives no finite weight norm to order the labels by", self.fitter.learner()),
                    "order with another learner, as in `OrderWith::new(orderer, LinearSvm::new())`",
                )
            })
        })?;
        let costs: HashMap<(usize, usize), f64> = links.into_iter().zip(costs).collect();
        for heat in heats {
            for entrant in &heat.entrants {
                let total = entrant.offset + costs[&(heat.label, entrant.set)];
                record(&mut standings[heat.contest], (total, entrant.rank));
            }
        }
        Ok(())
    }
}

fn record(standing: &mut Standing, result: Standing) {
    if beats(result, *standing) {
        *standing = result;
    }
}

/// Runs each contest's likeliest heat first, then the others in growing rounds against the best so far.
///
/// Within a round the labels run in parallel, each on its own heats in a fixed order, so the number of
/// threads changes nothing.
fn race(
    racers: &mut [Racer<'_>],
    sets: &[ParentSet],
    mut heats: Vec<Heat>,
    standings: &mut [Standing],
) -> Result<()> {
    racers.iter_mut().for_each(|racer| racer.begin_layer(sets));
    let guess = |heat: &Heat| {
        let guesses = heat
            .entrants
            .iter()
            .map(|&entrant| racers[heat.label].guess(entrant));
        guesses.fold(f64::INFINITY, f64::min)
    };
    heats.sort_by(|a, b| {
        a.contest
            .cmp(&b.contest)
            .then_with(|| guess(a).total_cmp(&guess(b)))
    });
    let by_contest: Vec<&[Heat]> = heats.chunk_by(|a, b| a.contest == b.contest).collect();
    let longest = by_contest
        .iter()
        .map(|heats| heats.len())
        .max()
        .unwrap_or(0);

    let mut done = 0;
    while done < longest {
        let round = if done == 0 { 1 } else { 3 * done };
        let mut by_label: Vec<Vec<&Heat>> = vec![Vec::new(); racers.len()];
        for heat in by_contest
            .iter()
            .flat_map(|heats| heats.iter().skip(done).take(round))
        {
            by_label[heat.label].push(heat);
        }
        let mut jobs: Vec<_> = racers
            .iter_mut()
            .zip(by_label)
            .filter(|(_, heats)| !heats.is_empty())
            .collect();
        // The longest jobs start first, so that the threads finish together.
        jobs.sort_by_key(|(racer, _)| std::cmp::Reverse(racer.difficulty()));
        let run = |(racer, mut heats): (&mut Racer<'_>, Vec<&Heat>)| {
            heats.sort_by_cached_key(|heat| racer.likeness(&sets[heat.entrants[0].set]));
            let run_heat = |heat: &&Heat| {
                Ok((
                    heat.contest,
                    racer.race(sets, &heat.entrants, standings[heat.contest])?,
                ))
            };
            let results: Result<Vec<(usize, Standing)>> = heats.iter().map(run_heat).collect();
            racer.rest();
            results
        };
        let results: Vec<_> = jobs
            .into_iter()
            .par_bridge()
            .map(run)
            .collect::<Result<_>>()?;
        let mut results = results.concat();
        results.sort_unstable_by_key(|&(contest, (_, rank))| (contest, rank));
        results
            .into_iter()
            .for_each(|(contest, result)| record(&mut standings[contest], result));
        done += round;
    }
    Ok(())
}

/// The one chain that the last layer of a search leaves, or the cheapest of several.
pub(super) fn cheapest(chains: Vec<Prefix>) -> Option<Prefix> {
    chains.into_iter().reduce(|best, next| {
        if beats((next.cost, 1), (best.cost, 0)) {
            next
        } else {
            best
        }
    })
}
