//! What each label of a chain adds to the scores of the later linear links.

use crate::link::{Link, entry};

/// A label's effects are stored as a run if at least one link in this many reads it.
const RUN_FROM_ONE_IN: usize = 4;

/// Everything is indexed by a link's position in the chain.
#[derive(Debug)]
pub(super) struct ParentEffects(Vec<Effects>);

#[derive(Debug)]
enum Effects {
    /// One for each later link. Trailing zeros are left out.
    Run(Vec<f64>),
    /// `(position, effect)`, ascending.
    Scattered(Vec<(usize, f64)>),
}

impl ParentEffects {
    /// `positions` gives each label's place in `links`.
    pub(super) fn new(links: &[Link], positions: &[usize], nfeatures: usize) -> Self {
        let mut lists = vec![Vec::new(); links.len()];
        for (position, link) in links.iter().enumerate() {
            if let Some(model) = link.model().as_linear() {
                for (input, &parent) in (nfeatures..).zip(link.parents()) {
                    let effect = model.weight(input);
                    lists[positions[parent]].extend((effect != 0.0).then_some((position, effect)));
                }
            }
        }
        let store = |(parent, list): (usize, Vec<(usize, f64)>)| {
            let span = list.last().map_or(0, |last| last.0 - parent);
            if span > RUN_FROM_ONE_IN * list.len() {
                return Effects::Scattered(list);
            }
            let mut run = vec![0.0; span];
            (list.into_iter()).for_each(|(position, effect)| run[position - parent - 1] = effect);
            Effects::Run(run)
        };
        Self(lists.into_iter().enumerate().map(store).collect())
    }

    /// What the label at position `parent` adds to the later link at `position`.
    #[inline(always)]
    pub(super) fn get(&self, parent: usize, position: usize) -> f64 {
        match &self.0[parent] {
            Effects::Run(run) => run.get(position - parent - 1).copied().unwrap_or(0.0),
            Effects::Scattered(list) => entry(list, position),
        }
    }

    /// Updates the later links' scores for the presence of the label at `parent`.
    #[inline(always)]
    pub(super) fn add(&self, parent: usize, scores: &mut [f64]) {
        match &self.0[parent] {
            Effects::Run(run) => {
                for (score, effect) in scores[parent + 1..].iter_mut().zip(run) {
                    *score += effect;
                }
            }
            Effects::Scattered(list) => {
                for &(position, effect) in list {
                    scores[position] += effect;
                }
            }
        }
    }
}
