//! Adding and dropping features until the evidence supports the list as it is.

use super::design::{COPY, Design};
use super::links::Links;
use crate::data::Listing;
use crate::error::Result;
use crate::numeric::{sort_by, sort_by_value, sorted_set};
use crate::study::selection::budget::Prices;

/// A round changes one candidate for each so many in the list, and at least one.
const LISTED_PER_CHANGE: usize = 8;
/// Features this correlated may stand for each other, so one round changes only one of them.
const ALIKE: f64 = 0.5;
/// A dropped candidate may enter again, since the rival that displaced it may have left. This limit ends the search.
const MOST_TRIES: usize = 2;
/// The most candidates that are tried together when none is strong enough alone.
const LOOK_AHEAD: usize = 3;
/// Beside a list this long, a few more features hold too little of the signal to mask each other, so none are tried together.
const LOOK_AHEAD_BELOW: usize = 8;
/// Weighing every unlisted candidate is the slow part. So only the best so many are weighed again, until none
/// of those can join.
const PROMISING: usize = 128;
/// Log Bayes factors are rounded to this.
const RESOLUTION: f64 = 1e-4;

/// Features that enter and leave the list as one.
struct FeatureSet {
    features: Vec<usize>,
    /// The first of their names in alphabetical order.
    name: Option<String>,
    factor: f64,
    tries: usize,
    is_promising: bool,
    /// The round in which it entered, if it is in the list.
    listed_since: Option<usize>,
}

/// The listed and the kept features, ascending, and each listed candidate with its threshold.
type List = (Vec<usize>, Vec<Listing>);

/// Candidates, each with a measure of its evidence.
type Weighed = Vec<(usize, f64)>;

struct Search<'a> {
    links: Links<'a>,
    /// The budget, once it has begun to bind. The first list is found without it.
    prices: Option<&'a Prices>,
    /// The greatest evidence per unit of cost among the candidates that the budget has forced out.
    cutoff_rate: f64,
    kept: Vec<usize>,
    candidates: Vec<FeatureSet>,
    round: usize,
}

/// Finds the list, within any budget. It starts from the candidates that have a feature in `start`, which ascends.
pub(crate) fn search(design: &Design<'_>, start: &[usize]) -> Result<List> {
    let (control, mut kept) = (design.control, Vec::new());
    let mut is_free = vec![false; design.data.nfeatures()];
    for feature in design.usable_features() {
        match control.is_kept(feature) {
            true => kept.push(feature),
            false => is_free[feature] = true,
        }
    }
    let basket = design.prices.map(|it| it.basket_of_kept(&kept));
    let basket = basket.transpose()?;
    let mut candidates = Vec::new();
    let mut add = |members: &[usize], factor| {
        let mut features = members.to_vec();
        features.retain(|&it| std::mem::take(&mut is_free[it]));
        let is_listed = features.iter().any(|it| start.binary_search(it).is_ok());
        if !features.is_empty() && basket.iter().all(|it| it.affords(&features)) {
            let name = |&feature: &usize| design.data.schema().feature(feature).name;
            candidates.push(FeatureSet {
                name: features.iter().map(name).min().flatten(),
                features,
                factor,
                tries: 0,
                is_promising: true,
                listed_since: is_listed.then_some(usize::MAX),
            });
        }
    };
    (control.blocks.iter()).for_each(|block| add(&block.members, block.factor));
    (design.usable_features()).for_each(|feature| add(&[feature], control.factor(feature)));
    // Ties go to the earlier candidate, which must not depend on the order of the columns.
    sort_by(&mut candidates, |a, b| a.name.cmp(&b.name));
    let search = Search {
        links: Links::new(design, &kept)?,
        candidates,
        prices: None,
        cutoff_rate: 0.0,
        kept,
        round: 0,
    };
    search.run()
}

impl<'a> Search<'a> {
    fn run(mut self) -> Result<List> {
        while self.step()? {}
        if let Some(prices) = self.links.design.prices
            && !prices.affords(&self.features())
        {
            while !prices.affords(&self.features()) {
                self.drop_worst_value(prices)?;
            }
            self.prices = Some(prices);
            while self.step()? {}
        }
        let (members, mut listings) = (self.members(), Vec::new());
        let basket = self.prices.map(|prices| prices.basket(&self.kept));
        for &at in &members {
            let features = self.candidates[at].features.clone();
            let cost = basket.as_ref().map_or(0.0, |it| it.extra(&features));
            let needed = self.threshold(at, members.len());
            let threshold = match cost * self.cutoff_rate {
                by_budget if by_budget > 0.0 => needed.max(by_budget).min(f64::MAX),
                _ => needed.min(f64::MAX),
            };
            listings.push(Listing {
                features,
                threshold,
            });
        }
        sort_by_value(&mut listings, |listing| listing.features[0] as f64);
        Ok((self.features(), listings))
    }

    /// Drops candidates, or else adds some. Says whether there is more to do.
    fn step(&mut self) -> Result<bool> {
        let sees_all = self.candidates.iter().all(|it| it.is_promising);
        let (members, mut unlisted) = self.weigh(&self.may_join())?;
        let size = members.len();
        let surplus =
            |&(at, evidence): &(usize, f64)| (at, evidence - self.threshold(at, size + 1));
        sort_by_value(&mut unlisted, |it| -surplus(it).1);
        let mut strong = Weighed::from_iter(unlisted.iter().map(surplus));
        strong.retain(|it| it.1 > 0.0);
        for &(at, _) in unlisted.iter().skip(PROMISING) {
            self.candidates[at].is_promising = false;
        }
        let shortfall = |&(at, evidence): &(usize, f64)| (at, self.threshold(at, size) - evidence);
        let mut weak = Weighed::from_iter(members.iter().map(shortfall));
        weak.retain(|it| it.1 > 0.0);
        let weak = self.strongest(weak, size);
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
            return Ok(size < LOOK_AHEAD_BELOW && self.look_ahead(unlisted, size)?);
        }
        for at in self.strongest(strong, size) {
            if self.may_join()(&self.candidates[at]) {
                self.candidates[at].listed_since = Some(self.round);
                self.candidates[at].tries += 1;
            }
        }
        Ok(true)
    }

    /// With few rows, each true feature is noise that hides the others, so that none may pass alone.
    /// This adds the best few in turn, and keeps them if together they exceed their thresholds.
    fn look_ahead(&mut self, mut unlisted: Weighed, size: usize) -> Result<bool> {
        let (mut added, mut total) = (Vec::new(), 0.0);
        for size in size + 1..=size + LOOK_AHEAD {
            if !added.is_empty() {
                (_, unlisted) = self.weigh(&self.may_join())?;
            }
            let favoured = unlisted.iter().filter(|it| it.1 > 0.0);
            let surpluses =
                favoured.map(|&(at, evidence)| (at, evidence - self.threshold(at, size)));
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
    fn may_join(&self) -> impl Fn(&FeatureSet) -> bool + use<'a> {
        let basket = self.prices.map(|prices| prices.basket(&self.features()));
        move |it| {
            it.is_promising
                && it.tries < MOST_TRIES
                && basket.iter().all(|basket| basket.affords(&it.features))
        }
    }

    fn drop_worst_value(&mut self, prices: &Prices) -> Result<()> {
        let (members, _) = self.weigh(&|_| false)?;
        let (size, kept) = (members.len(), prices.basket(&self.kept));
        let mut waste = Weighed::new();
        for (at, evidence) in members {
            let cost = kept.extra(&self.candidates[at].features);
            waste.extend((cost > 0.0).then_some((at, -evidence / cost)));
        }
        for at in self.strongest(waste.clone(), size) {
            if !prices.affords(&self.features()) {
                let rates = waste.iter().filter(|it| it.0 == at).map(|it| -it.1);
                self.cutoff_rate = rates.fold(self.cutoff_rate, f64::max);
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
    fn threshold(&self, candidate: usize, size: usize) -> f64 {
        let others = (self.candidates.len() + 1 - size) as f64;
        let needed = (others / size as f64).ln().max(0.0);
        // Adding 1 lets the penalty factor matter even where the log odds are 0.
        self.candidates[candidate].factor * (needed + 1.0) - 1.0
    }

    /// The changes to make to a list of `size` in one round, from those that are `wanted`.
    fn strongest(&self, mut wanted: Weighed, size: usize) -> Vec<usize> {
        sort_by_value(&mut wanted, |it| -it.1);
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
    fn weigh(&mut self, open: &dyn Fn(&FeatureSet) -> bool) -> Result<(Weighed, Weighed)> {
        self.round += 1;
        let (members, mut unlisted) = (self.members(), Vec::from_iter(0..self.candidates.len()));
        unlisted
            .retain(|&at| self.candidates[at].listed_since.is_none() && open(&self.candidates[at]));
        let sets = |among: &[usize]| -> Vec<&[usize]> {
            (among.iter().map(|&at| &*self.candidates[at].features)).collect()
        };
        let features = self.features();
        let mut evidence = (self.links).weigh(&features, &sets(&members), &sets(&unlisted))?;
        // Copies of a feature then tie, whatever the order of the sums.
        (evidence.iter_mut()).for_each(|it| *it = (*it / RESOLUTION).round() * RESOLUTION);
        let outside = evidence.split_off(members.len());
        // A copy of a listed feature with a large weight would gain just by sharing its penalty.
        let is_copy = |&feature: &usize| {
            let correlations = self.links.design.correlations(feature, &features);
            correlations.iter().any(|it| it * it > COPY)
        };
        let mut unlisted = Weighed::from_iter(unlisted.into_iter().zip(outside));
        unlisted.retain(|&(at, it)| it <= 0.0 || !self.candidates[at].features.iter().all(is_copy));
        Ok((members.into_iter().zip(evidence).collect(), unlisted))
    }

    /// The candidates that are in the list.
    fn members(&self) -> Vec<usize> {
        let is_listed = |&at: &usize| self.candidates[at].listed_since.is_some();
        (0..self.candidates.len()).filter(is_listed).collect()
    }

    fn features(&self) -> Vec<usize> {
        let mut features = self.kept.clone();
        for at in self.members() {
            features.extend(&self.candidates[at].features);
        }
        sorted_set(features)
    }
}
