//! What each label of a chain adds to the scores of the later linear links.

use crate::model::link::{Link, entry};

/// A label's effects are stored as a run if at least one link in this many reads it.
const RUN_FROM_ONE_IN: usize = 4;
/// A link that reads at most so many labels also has its own list of them.
const FEW_PARENTS: usize = 64;

/// Everything is indexed by a link's position in the chain.
#[derive(Debug)]
pub(crate) struct ParentEffects {
    by_parent: Vec<Effects>,
    /// `(parent, effect)`, ascending.
    by_link: Vec<Option<Vec<(usize, f64)>>>,
}

#[derive(Debug)]
enum Effects {
    /// One for each later link. Trailing zeros are left out.
    Run(Vec<f64>),
    /// `(position, effect)`, ascending.
    Scattered(Vec<(usize, f64)>),
}

impl ParentEffects {
    /// `positions` gives each label's place in `links`.
    pub(crate) fn new(links: &[Link], positions: &[usize], nfeatures: usize) -> Self {
        let mut lists = vec![Vec::new(); links.len()];
        let mut by_link = Vec::with_capacity(links.len());
        for (position, link) in links.iter().enumerate() {
            let mut own = Vec::new();
            if let Some(model) = link.model().as_linear() {
                let parents = (nfeatures..).zip(link.parents());
                own.extend(parents.map(|(input, &it)| (positions[it], model.weight(input))));
                own.retain(|it| it.1 != 0.0);
            }
            (own.iter()).for_each(|&(parent, effect)| lists[parent].push((position, effect)));
            by_link.push((own.len() <= FEW_PARENTS).then(|| {
                own.sort_unstable_by_key(|it| it.0);
                own.shrink_to_fit();
                own
            }));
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
        Self {
            by_parent: lists.into_iter().enumerate().map(store).collect(),
            by_link,
        }
    }

    /// The `(parent, effect)` that bear on the link at `position`, ascending, if they are few.
    pub(crate) fn few_on(&self, position: usize) -> Option<&[(usize, f64)]> {
        self.by_link[position].as_deref()
    }

    /// What the label at position `parent` adds to the later link at `position`.
    #[inline(always)]
    pub(crate) fn get(&self, parent: usize, position: usize) -> f64 {
        match &self.by_parent[parent] {
            Effects::Run(run) => run.get(position - parent - 1).copied().unwrap_or(0.0),
            Effects::Scattered(list) => entry(list, position),
        }
    }

    /// Updates the later links' scores for the presence of the label at `parent`.
    #[inline(always)]
    pub(crate) fn add(&self, parent: usize, scores: &mut [f64]) {
        match &self.by_parent[parent] {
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
