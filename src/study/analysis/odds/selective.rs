//! Selective inference: the gap of values for which a feature would not have been selected, and the estimate and
//! interval of a normal statistic that is known to lie outside it.

use std::ops::Range;

use crate::data::Listing;
use crate::error::Result;
use crate::numeric::{NORMAL_95, bisect, log_cdf, log_mean, sort_by_value};
use crate::study::selection::short_list::{Design, Links, Pooled, Posterior};

/// Added to a threshold for the interval.
const MARGIN: f64 = 0.5;

/// Two gaps around a statistic, which is in neither. By default they are empty, as for a feature that was not selected.
#[derive(Default)]
pub(super) struct Gaps {
    for_estimate: Range<f64>,
    /// It is wider, since a list's other features and their number move each one's threshold a little.
    for_interval: Range<f64>,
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

    /// The estimate and the 95% interval of the mean of `z`, given that it was selected.
    pub(super) fn corrected(self, z: f64) -> [f64; 3] {
        const ONE_SIDED_95: f64 = 1.644_853_626_951_472_2;
        let [mut estimate, mut low, mut high] = [z, z - NORMAL_95, z + NORMAL_95];
        if !self.for_interval.is_empty() {
            // At the gap's very edge the conditional interval shrinks to nearly 0, which is wrong if the gap
            // is a little off. With Wald's one-sided bounds it holds 95% even if there was no gap.
            [low, high] = Truncated::new(z, self.for_interval).interval();
            (low, high) = (low.min(z - ONE_SIDED_95), high.max(z + ONE_SIDED_95));
        }
        if !self.for_estimate.is_empty() {
            estimate = Truncated::new(z, self.for_estimate).estimate();
            estimate = estimate.clamp(low, high);
        }
        [estimate, low, high]
    }
}

/// Each link's evidence for each member of a short list, from which the pooled evidence follows for any
/// value of one statistic.
pub(super) struct PooledEvidence {
    listings: Vec<Listing>,
    /// By link, then by listing.
    members: Vec<Vec<Posterior>>,
    parts: Vec<Vec<Pooled>>,
    /// What each link's evidence counts for.
    weights: Vec<f64>,
    /// For each link, itself and the links whose evidence moves most with its own, with their correlations.
    moving: Vec<Vec<(usize, f64)>>,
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
        let convert = Pooled::converter(members.len());
        let parts =
            |all: &Vec<Posterior>| all.iter().map(|it| convert(it.log_bayes_factor)).collect();
        let moving = |correlations: &[f64]| {
            let mut links = Vec::from_iter(correlations.iter().copied().enumerate());
            sort_by_value(&mut links, |it| -it.1.abs());
            links.truncate(MOST_MOVING);
            links
        };
        Ok(Self {
            moving: Vec::from_iter(links.correlations.chunks(members.len().max(1)).map(moving)),
            parts: members.iter().map(parts).collect(),
            listings,
            members,
            weights: links.weights,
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
        let has_it = |listing: &Listing| listing.features.contains(&feature);
        let listing = self.listings.iter().rposition(has_it)?;
        let features = &self.listings[listing].features;
        let threshold = self.listings[listing].threshold;
        let place = |feature: usize| features.binary_search(&feature).ok();
        let (at, reference) = (place(feature)?, reference.and_then(place));
        let convert = Pooled::converter(self.members.len());
        let (mut fixed, mut moving) = (Pooled::EMPTY, Vec::new());
        for other in 0..self.parts.len() {
            if self.moving[link].iter().all(|it| it.0 != other) {
                fixed.add(self.weights[other], self.parts[other][listing]);
            }
        }
        for &(other, correlation) in &self.moving[link] {
            let (member, weight) = (&self.members[other][listing], self.weights[other]);
            let (statistic, error) = member.statistic(at, reference);
            let rate = correlation * error * scale;
            moving.push((weight, member.log_bayes_factor, statistic, rate));
        }
        // Each link's log Bayes factor is half its statistic's square, plus a constant. So this is convex.
        let evidence = |value: f64| {
            let mut pool = fixed;
            for &(weight, log_bayes_factor, statistic, rate) in &moving {
                let shift = rate * (value - z);
                let moved = log_bayes_factor + shift * (statistic + shift / 2.0);
                pool.add(weight, convert(moved));
            }
            pool.value()
        };
        let (start, end) = (z.min(0.0) - REACH, z.max(0.0) + REACH);
        let is_rising = |value| evidence(value + STEP) > evidence(value - STEP);
        let weakest = bisect(start, end, is_rising);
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
            for_estimate: below(threshold),
            for_interval: below(threshold + MARGIN),
        })
    }
}

/// A draw of unit variance, and the values for which its feature would not have been selected.
struct Truncated {
    z: f64,
    gap: Range<f64>,
}

impl Truncated {
    /// `z` must not be inside `gap`.
    fn new(z: f64, gap: Range<f64>) -> Self {
        Self { z, gap }
    }

    /// The logarithm of the chance of selection, less ln 2.
    fn log_selected(&self, mean: f64) -> f64 {
        log_mean(&[log_cdf(self.gap.start - mean), log_cdf(mean - self.gap.end)])
    }

    /// The chance of a draw below `z`, given selection. It falls as `mean` rises.
    fn distribution(&self, mean: f64) -> f64 {
        let tail = |log_tail: f64| (log_tail - self.log_selected(mean)).exp() / 2.0;
        match self.z > self.gap.start {
            true => 1.0 - tail(log_cdf(mean - self.z)),
            false => tail(log_cdf(self.z - mean)),
        }
    }

    /// Outside this, no mean could have given the draw.
    fn plausible(&self) -> Range<f64> {
        const ERRORS: f64 = 6.0;
        self.z.min(self.gap.start) - ERRORS..self.z.max(self.gap.end) + ERRORS
    }

    /// The exact 95% interval, given selection.
    fn interval(&self) -> [f64; 2] {
        let Range { start, end } = self.plausible();
        [0.975, 0.025].map(|level| bisect(start, end, |mean| self.distribution(mean) < level))
    }

    /// The mean of the conditional likelihood, as Ghosh, Zou and Wright (2008) propose.
    fn estimate(&self) -> f64 {
        const POINTS: usize = 400;
        let Range { start, end } = self.plausible();
        let (mut sum, mut total) = (0.0, 0.0);
        for point in 0..=POINTS {
            let mean = start + (end - start) * point as f64 / POINTS as f64;
            let likelihood = (-(self.z - mean).powi(2) / 2.0 - self.log_selected(mean)).exp();
            sum += likelihood * mean;
            total += likelihood;
        }
        sum / total
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::numeric::generator;

    #[test]
    fn selected_draws_are_covered_at_any_mean() {
        let (mut random, gap) = (generator(0), -1.5..2.5);
        for mean in [-3.0, 0.0, 0.5, 2.0, 4.0] {
            let draws = std::iter::repeat_with(|| mean + random.sample::<f64, _>(StandardNormal));
            let selected = draws.filter(|z| !gap.contains(z)).take(2000);
            let intervals = selected.map(|z| Truncated::new(z, gap.clone()).interval());
            let covered = intervals
                .filter(|it| (it[0]..it[1]).contains(&mean))
                .count();
            assert!((1870..=1930).contains(&covered), "{mean}: {covered}");
        }
    }

    #[test]
    fn far_from_the_gap_nothing_is_corrected() {
        for z in [-40.0, 12.0] {
            let draw = Truncated::new(z, -3.0..3.0);
            let [low, high] = draw.interval();
            assert!((z - low - 1.96).abs() < 1e-3 && (high - z - 1.96).abs() < 1e-3);
            assert!((draw.estimate() - z).abs() < 1e-3);
        }
    }
}
