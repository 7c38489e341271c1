//! Inference on a normal mean from a draw that is reported only if it falls outside a gap.

use std::ops::Range;

use crate::numeric::logistic::log_mean;
use crate::numeric::normal::{bisect, log_cdf};

/// A draw of unit variance, and the values for which its feature would not have been selected.
pub(super) struct Truncated {
    z: f64,
    gap: Range<f64>,
}

impl Truncated {
    /// `z` must not be inside `gap`.
    pub(super) fn new(z: f64, gap: Range<f64>) -> Self {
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
    pub(super) fn interval(&self) -> [f64; 2] {
        let Range { start, end } = self.plausible();
        [0.975, 0.025].map(|level| bisect(start, end, |mean| self.distribution(mean) < level))
    }

    /// The mean of the conditional likelihood, as Ghosh, Zou and Wright (2008) propose.
    pub(super) fn estimate(&self) -> f64 {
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
    use crate::random::generator;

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
