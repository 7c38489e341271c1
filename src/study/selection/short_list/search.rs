//! Adding and dropping features until the evidence supports the list as it is.

use std::collections::BTreeSet;

use super::design::{COPY, Design};
use super::links::Links;
use crate::data::Listing;
use crate::error::Result;
use crate::study::selection::cost::Prices;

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
/// Of a log Bayes factor.
const RESOLUTION: f64 = 1e-4;

/// Features that enter and leave the list as one.
struct Candidate {
    features: Vec<usize>,
    factor: f64,
    tries: usize,
    is_promising: bool,
    /// The round in which it entered, if it is in the list.
    listed_since: Option<usize>,
}

/// What a search ends with.
pub(crate) struct List {
    /// Ascending, with the kept ones.
    pub(crate) features: Vec<usize>,
    pub(crate) listings: Vec<Listing>,
}

/// Candidates, each with a measure of its evidence.
type Weighed = Vec<(usize, f64)>;

pub(super) struct Search<'a, 'b> {
    links: Links<'a>,
    prices: Option<&'b Prices>,
    /// The most evidence for its cost that a budget has turned away.
    going_rate: f64,
    kept: Vec<usize>,
    candidates: Vec<Candidate>,
    round: usize,
}

impl<'a, 'b> Search<'a, 'b> {
    pub(super) fn new(design: &'a Design<'a>, prices: Option<&'b Prices>) -> Result<Self> {
        let control = design.control;
        let (kept, mut free): (BTreeSet<usize>, _) =
            (design.usable_features()).partition(|&it| control.is_kept(it));
        let mut sets = Vec::new();
        for block in &control.blocks {
            let usable = block.members.iter().copied().filter(|it| free.remove(it));
            sets.push((usable.collect::<Vec<_>>(), block.factor));
        }
        sets.extend(free.into_iter().map(|it| (vec![it], control.factor(it))));
        let kept = Vec::from_iter(kept);
        let basket = prices.map(|it| it.basket_of_kept(&kept)).transpose()?;
        sets.retain(|(set, _)| !set.is_empty() && basket.iter().all(|it| it.affords(set)));
        // Ties go to the earlier candidate, which must not depend on the order of the columns.
        let name = |feature: &usize| design.data.schema().feature(*feature).name;
        sets.sort_by_cached_key(|(set, _)| set.iter().map(name).min());
        let candidate = |(features, factor)| Candidate {
            features,
            factor,
            tries: 0,
            is_promising: true,
            listed_since: None,
        };
        Ok(Self {
            candidates: sets.into_iter().map(candidate).collect(),
            links: Links::new(design, &kept)?,
            prices,
            going_rate: 0.0,
            kept,
            round: 0,
        })
    }

    /// Puts on the list the candidates that have one of these `features`, which ascend.
    pub(super) fn starting_from(mut self, features: &[usize]) -> Self {
        for candidate in &mut self.candidates {
            let is_listed =
                (candidate.features.iter()).any(|it| features.binary_search(it).is_ok());
            candidate.listed_since = is_listed.then_some(usize::MAX);
        }
        self
    }

    pub(super) fn run(mut self) -> Result<List> {
        while self.step(None)? {}
        if let Some(prices) = self.prices
            && !prices.affords(&self.features())
        {
            while !prices.affords(&self.features()) {
                self.drop_dearest(prices)?;
            }
            while self.step(Some(prices))? {}
        }
        let listed = |&at: &usize| self.candidates[at].listed_since.is_some();
        let members = Vec::from_iter((0..self.candidates.len()).filter(listed));
        let basket = self.prices.map(|prices| prices.basket(&self.kept));
        let listing = |&at: &usize| {
            let features = self.candidates[at].features.clone();
            let cost = basket.as_ref().map_or(0.0, |it| it.extra(&features));
            let bar = self.bar(at, members.len());
            let threshold = match cost * self.going_rate {
                outbid if outbid > 0.0 => bar.max(outbid).min(f64::MAX),
                _ => bar.min(f64::MAX),
            };
            Listing {
                features,
                threshold,
            }
        };
        let mut listings = Vec::from_iter(members.iter().map(listing));
        listings.sort_by_key(|listing| listing.features[0]);
        Ok(List {
            features: self.features(),
            listings,
        })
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
            let Some((at, surplus)) = surpluses.min_by(|a, b| b.1.total_cmp(&a.1)) else {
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
        let waste = Weighed::from_iter(waste);
        for at in self.strongest(waste.clone(), size) {
            if !prices.affords(&self.features()) {
                let rates = waste.iter().filter(|it| it.0 == at).map(|it| -it.1);
                self.going_rate = rates.fold(self.going_rate, f64::max);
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
            let mut correlations =
                (own.iter()).flat_map(|&it| self.links.design.correlations(it, &features));
            if correlations.all(|correlation| correlation.abs() < ALIKE) {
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
        // Copies of a feature then tie, whatever the order of the sums.
        (evidence.iter_mut()).for_each(|it| *it = (*it / RESOLUTION).round() * RESOLUTION);
        let outside = evidence.split_off(members.len());
        // A copy of a listed feature with a large weight would gain just by sharing its penalty.
        let is_copy = |&feature: &usize| {
            let correlations = self.links.design.correlations(feature, &features);
            correlations.iter().any(|it| it * it > COPY)
        };
        let outsiders = (outsiders.into_iter().zip(outside))
            .filter(|&(at, it)| it <= 0.0 || !self.candidates[at].features.iter().all(is_copy));
        Ok((
            members.into_iter().zip(evidence).collect(),
            outsiders.collect(),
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
