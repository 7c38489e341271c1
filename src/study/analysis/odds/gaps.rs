//! The values of a ratio's statistic for which its feature would not have been selected.

use std::collections::HashMap;
use std::ops::Range;

use crate::data::Listing;
use crate::error::Result;
use crate::numeric::normal::bisect;
use crate::study::selection::short_list::{Design, Links, Member, Overlap, Pooled};

/// Added to a threshold for the interval.
const MARGIN: f64 = 0.5;

/// Two gaps around a statistic, which is in neither.
pub(super) struct Gaps {
    pub(super) for_estimate: Range<f64>,
    /// It is wider, since a list's other features and their number move each one's threshold a little.
    pub(super) for_interval: Range<f64>,
}

impl Gaps {
    /// For a feature that was selected because `z` reached `threshold` in size. If it did not, the threshold was lower.
    pub(super) fn at(z: f64, threshold: f64) -> Self {
        let edge = threshold.min(z.abs());
        Self {
            for_estimate: -edge..edge,
            for_interval: -edge..edge,
        }
    }

    /// As [`Self::at`], for a threshold that is known only roughly.
    pub(super) fn near(z: f64, threshold: f64) -> Self {
        Self {
            for_interval: Self::at(z, threshold + MARGIN).for_interval,
            ..Self::at(z, threshold)
        }
    }
}

/// Each link's evidence for each member of a short list, from which the pooled evidence follows for any
/// value of one statistic.
pub(super) struct PooledEvidence {
    listings: Vec<Listing>,
    /// Each listed feature's listing.
    places: HashMap<usize, usize>,
    /// By link, then by listing.
    members: Vec<Vec<Member>>,
    parts: Vec<Vec<Pooled>>,
    overlap: Overlap,
    /// For each link, itself and the links whose evidence moves most with its own.
    moving: Vec<Vec<usize>>,
}

impl PooledEvidence {
    /// `features` are the listed and the kept ones. None may be constant.
    pub(super) fn new(
        design: &Design<'_>,
        features: &[usize],
        listings: &[Listing],
    ) -> Result<Self> {
        /// The others move too little to repay their time.
        const MOST_MOVING: usize = 12;
        let mut listings = listings.to_vec();
        (listings.iter_mut()).for_each(|it| it.features.retain(|it| features.contains(it)));
        listings.retain(|listing| !listing.features.is_empty());
        let sets = Vec::from_iter(listings.iter().map(|it| &it.features[..]));
        let mut links = Links::new(design, features)?;
        let members = links.unpooled(features, &sets)?;
        let (overlap, convert) = (links.overlap, Pooled::converter(members.len()));
        let parts = |all: &Vec<Member>| all.iter().map(|it| convert(it.log_bayes_factor)).collect();
        let moving = |link: usize| {
            let sizes = Vec::from_iter(overlap.correlations(link).iter().map(|it| it.abs()));
            let mut links = Vec::from_iter(0..sizes.len());
            links.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
            links.truncate(MOST_MOVING);
            links
        };
        let places =
            (sets.iter().enumerate()).flat_map(|(at, set)| set.iter().map(move |&it| (it, at)));
        Ok(Self {
            places: places.collect(),
            moving: (0..members.len()).map(moving).collect(),
            parts: members.iter().map(parts).collect(),
            listings,
            members,
            overlap,
        })
    }

    /// For the statistic `z` of `feature` in `link`, whose standard error is `scale` times the one that the list assumed.
    /// `None` if the feature is not listed.
    pub(super) fn gaps(
        &self,
        (link, feature): (usize, usize),
        reference: Option<usize>,
        (z, scale): (f64, f64),
    ) -> Option<Gaps> {
        /// How far from `z` the gap is sought, beyond its distance from 0.
        const REACH: f64 = 20.0;
        const STEP: f64 = 1e-4;
        let listing = *self.places.get(&feature)?;
        let Listing {
            features,
            threshold,
        } = &self.listings[listing];
        let place = |feature: usize| features.binary_search(&feature).ok();
        let (at, reference) = (place(feature)?, reference.and_then(place));
        let convert = Pooled::converter(self.members.len());
        let (mut fixed, mut moving) = (Pooled::EMPTY, Vec::new());
        for other in (0..self.parts.len()).filter(|it| !self.moving[link].contains(it)) {
            fixed.add(self.overlap.weights[other], self.parts[other][listing]);
        }
        for &other in &self.moving[link] {
            let (member, weight) = (&self.members[other][listing], self.overlap.weights[other]);
            let (statistic, error) = member.statistic(at, reference);
            let rate = self.overlap.correlations(link)[other] * error * scale;
            moving.push((weight, member.log_bayes_factor, statistic, rate));
        }
        // Each link's log Bayes factor is half its statistic's square, plus a constant. So this is convex.
        let evidence = |value: f64| {
            let mut pool = fixed;
            for &(weight, log_bayes_factor, statistic, rate) in &moving {
                let shift = rate * (value - z);
                pool.add(
                    weight,
                    convert(log_bayes_factor + shift * (statistic + shift / 2.0)),
                );
            }
            pool.value()
        };
        let (start, end) = (z.min(0.0) - REACH, z.max(0.0) + REACH);
        let weakest = bisect(start, end, |value| {
            evidence(value + STEP) > evidence(value - STEP)
        });
        let below = |threshold: f64| {
            let level = threshold.min(evidence(z));
            if evidence(weakest) >= level {
                return z..z;
            }
            let edge = |limit| bisect(weakest, limit, |value| evidence(value) >= level);
            match z > weakest {
                true => edge(start)..edge(z),
                false => edge(z)..edge(end),
            }
        };
        Some(Gaps {
            for_estimate: below(*threshold),
            for_interval: below(threshold + MARGIN),
        })
    }
}
