//! Adding and dropping features until the evidence supports the list as it is.

use std::collections::BTreeSet;

use super::links::Links;
use crate::data::Control;
use crate::error::Result;
use crate::selection::cost::Prices;

/// A round changes one candidate for each so many in the list, and at least one.
const LISTED_PER_CHANGE: usize = 8;
/// Features this correlated may stand for each other, so one round changes only one of them.
const ALIKE: f64 = 0.5;
/// A candidate may have been dropped for a rival that has since left. The limit ends the search.
const MOST_TRIES: usize = 2;
/// The most candidates that are tried together when none is strong enough alone.
const LOOK_AHEAD: usize = 3;
/// Beside a list this long, a few more features hold too little of the signal to hide each other.
const STILL_HIDING: usize = 8;
/// Weighing every outsider is the dear part. So only the best so many are weighed again, until none
/// of those can join.
const PROMISING: usize = 128;

/// Features that enter and leave the list as one.
struct Candidate {
    features: Vec<usize>,
    factor: f64,
    tries: usize,
    is_promising: bool,
    /// The round in which it entered, if it is in the list.
    listed_since: Option<usize>,
}

/// Candidates, each with a measure of its evidence.
type Weighed = Vec<(usize, f64)>;

pub(super) struct Search<'a, 'b> {
    links: &'b mut Links<'a>,
    prices: Option<&'b Prices>,
    kept: Vec<usize>,
    candidates: Vec<Candidate>,
    round: usize,
}

impl<'a, 'b> Search<'a, 'b> {
    pub(super) fn new(
        links: &'b mut Links<'a>,
        control: &Control,
        prices: Option<&'b Prices>,
    ) -> Result<Self> {
        let allowed = links.usable_features().filter(|&it| !control.is_barred(it));
        let (kept, mut free): (BTreeSet<usize>, _) = allowed.partition(|&it| control.is_kept(it));
        let mut sets = Vec::new();
        for block in &control.blocks {
            let usable = block.members.iter().copied().filter(|it| free.remove(it));
            sets.push((usable.collect::<Vec<_>>(), block.factor));
        }
        sets.extend(free.into_iter().map(|it| (vec![it], control.factor(it))));
        let kept = Vec::from_iter(kept);
        let basket = prices.map(|it| it.basket_of_kept(&kept)).transpose()?;
        sets.retain(|(set, _)| !set.is_empty() && basket.iter().all(|it| it.affords(set)));
        let candidate = |(features, factor)| Candidate {
            features,
            factor,
            tries: 0,
            is_promising: true,
            listed_since: None,
        };
        Ok(Self {
            candidates: sets.into_iter().map(candidate).collect(),
            links,
            prices,
            kept,
            round: 0,
        })
    }

    /// The list, ascending.
    pub(super) fn run(mut self) -> Result<Vec<usize>> {
        while self.step(None)? {}
        if let Some(prices) = self.prices
            && !prices.affords(&self.features())
        {
            while !prices.affords(&self.features()) {
                self.drop_dearest(prices)?;
            }
            while self.step(Some(prices))? {}
        }
        Ok(self.features())
    }

    /// Drops or else adds, within `prices` if given. Says whether there is more to do.
    fn step(&mut self, prices: Option<&'b Prices>) -> Result<bool> {
        let sees_all = self.candidates.iter().all(|it| it.is_promising);
        let (members, mut outsiders) = self.weigh(self.may_join(prices))?;
        let size = members.len();
        let surplus = |&(at, evidence): &(usize, f64)| (at, evidence - self.bar(at, size + 1));
        outsiders.sort_by(|a, b| surplus(b).1.total_cmp(&surplus(a).1));
        let strong: Weighed = outsiders
            .iter()
            .map(surplus)
            .filter(|it| it.1 > 0.0)
            .collect();
        (outsiders.iter().skip(PROMISING))
            .for_each(|it| self.candidates[it.0].is_promising = false);
        let weak = (members.into_iter())
            .map(|(at, evidence)| (at, self.bar(at, size) - evidence))
            .filter(|(_, shortfall)| *shortfall > 0.0);
        let weak = self.strongest(weak.collect(), size);
        if !weak.is_empty() {
            for at in weak {
                let candidate = &mut self.candidates[at];
                // Nothing has changed since it entered, so it would only fail again.
                if candidate.listed_since.take() == Some(self.round - 1) {
                    candidate.tries = MOST_TRIES;
                }
            }
            return Ok(true);
        }
        if strong.is_empty() && !sees_all {
            (self.candidates.iter_mut()).for_each(|it| it.is_promising = true);
            return Ok(true);
        }
        if strong.is_empty() {
            return Ok(size < STILL_HIDING && self.look_ahead(outsiders, size, prices)?);
        }
        for at in self.strongest(strong, size) {
            if self.may_join(prices)(&self.candidates[at]) {
                self.candidates[at].listed_since = Some(self.round);
                self.candidates[at].tries += 1;
            }
        }
        Ok(true)
    }

    /// With few rows, each true feature is noise that hides the others, so that none may pass alone.
    /// This adds the best few in turn, and keeps them if together they clear their bars.
    fn look_ahead(
        &mut self,
        mut outsiders: Weighed,
        size: usize,
        prices: Option<&'b Prices>,
    ) -> Result<bool> {
        let (mut added, mut total) = (Vec::new(), 0.0);
        for size in size + 1..=size + LOOK_AHEAD {
            if !added.is_empty() {
                (_, outsiders) = self.weigh(self.may_join(prices))?;
            }
            let favoured = outsiders.iter().filter(|it| it.1 > 0.0);
            let surpluses = favoured.map(|&(at, evidence)| (at, evidence - self.bar(at, size)));
            let Some((at, surplus)) = surpluses.max_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            self.candidates[at].listed_since = Some(self.round);
            added.push(at);
            total += surplus;
            if total > 0.0 {
                (added.iter()).for_each(|&at| self.candidates[at].tries += 1);
                return Ok(true);
            }
        }
        (added.iter()).for_each(|&at| self.candidates[at].listed_since = None);
        Ok(false)
    }

    /// Tells whether a candidate may join the list as it is now.
    fn may_join(&self, prices: Option<&'b Prices>) -> impl Fn(&Candidate) -> bool + use<'b> {
        let basket = prices.map(|prices| prices.basket(&self.features()));
        move |it| {
            it.is_promising
                && it.tries < MOST_TRIES
                && basket.iter().all(|basket| basket.affords(&it.features))
        }
    }

    fn drop_dearest(&mut self, prices: &Prices) -> Result<()> {
        let (members, _) = self.weigh(|_| false)?;
        let (size, kept) = (members.len(), prices.basket(&self.kept));
        let waste = members.into_iter().filter_map(|(at, evidence)| {
            let cost = kept.extra(&self.candidates[at].features);
            (cost > 0.0).then(|| (at, -evidence / cost))
        });
        for at in self.strongest(waste.collect(), size) {
            if !prices.affords(&self.features()) {
                self.candidates[at].listed_since = None;
                self.candidates[at].tries = 0;
            }
        }
        Ok(())
    }

    /// The log Bayes factor that a candidate needs, to be one of a list of `size`.
    ///
    /// Every size of list is equally likely beforehand, so the odds against one more entry grow
    /// with the number of candidates.
    fn bar(&self, candidate: usize, size: usize) -> f64 {
        let others = (self.candidates.len() + 1 - size) as f64;
        let bar = (others / size as f64).ln().max(0.0);
        // The 1 lets a factor tell where the bar is 0.
        self.candidates[candidate].factor * (bar + 1.0) - 1.0
    }

    /// The changes to make to a list of `size` in one round, from those that are `wanted`.
    fn strongest(&self, mut wanted: Weighed, size: usize) -> Vec<usize> {
        wanted.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (mut chosen, mut features) = (Vec::new(), Vec::new());
        for (at, _) in wanted.into_iter().take((size / LISTED_PER_CHANGE).max(1)) {
            let own = &self.candidates[at].features;
            if (own.iter()).all(|&it| self.links.likeness(it, &features) < ALIKE) {
                chosen.push(at);
                features.extend(own);
            }
        }
        chosen
    }

    /// Refits the links. Gives the evidence for the listed candidates, and for the `open` others.
    fn weigh(&mut self, open: impl Fn(&Candidate) -> bool) -> Result<(Weighed, Weighed)> {
        self.round += 1;
        let (members, mut outsiders): (Vec<usize>, Vec<usize>) =
            (0..self.candidates.len()).partition(|&at| self.candidates[at].listed_since.is_some());
        outsiders.retain(|&at| open(&self.candidates[at]));
        let sets = |among: &[usize]| -> Vec<&[usize]> {
            (among.iter().map(|&at| &*self.candidates[at].features)).collect()
        };
        let features = self.features();
        let mut evidence = (self.links).weigh(&features, &sets(&members), &sets(&outsiders))?;
        let outside = evidence.split_off(members.len());
        Ok((
            members.into_iter().zip(evidence).collect(),
            outsiders.into_iter().zip(outside).collect(),
        ))
    }

    fn features(&self) -> Vec<usize> {
        let listed = self
            .candidates
            .iter()
            .filter(|it| it.listed_since.is_some());
        let mut features = self.kept.clone();
        features.extend(listed.flat_map(|candidate| &candidate.features));
        features.sort_unstable();
        features
    }
}
