//! Log-odds and probabilities, and the logistic loss log(1 + e⁻ᵐ) of a margin m: the log-odds of the true class.

use super::lanes::{LANES, Lanes};
use super::series::{exp_of_minus, ln_1p_up_to_one};
use super::simd::Simd;

/// Finite, so that it ranks and adds like any score, yet its probability is exactly 0 or 1.
pub(crate) const CERTAIN_SCORE: f64 = 1000.0;

/// The probability that has these log-odds.
#[inline]
pub(crate) fn sigmoid(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// The log-odds of a probability, which are finite even if that is 0 or 1.
pub(crate) fn log_odds(probability: f64) -> f64 {
    (probability / (1.0 - probability))
        .ln()
        .clamp(-CERTAIN_SCORE, CERTAIN_SCORE)
}

/// Scales the weights to sum to 1, and gives their old sum.
pub(crate) fn normalise(weights: &mut [f64]) -> f64 {
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    total
}

/// The logarithm of the mean of the exponentials.
pub(crate) fn log_mean(logs: &[f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if logs.len() == 1 || top == f64::NEG_INFINITY {
        return top;
    }
    let total: f64 = logs.iter().map(|log| (log - top).exp()).sum();
    top + (total / logs.len() as f64).ln()
}

/// The loss to full precision. Its negative is the log probability of the true class.
#[inline]
pub(crate) fn log_loss(margin: f64) -> f64 {
    -(margin.min(0.0) - (-margin.abs()).exp().ln_1p())
}

/// The loss and its derivatives in the margin, to 13 digits, in a form that vectorises.
#[derive(Default)]
pub(crate) struct Loss<T> {
    pub(crate) value: T,
    pub(crate) slope: T,
    pub(crate) curvature: T,
}

impl Loss<f64> {
    #[inline(always)]
    pub(crate) fn at(margin: f64) -> Self {
        let odds = exp_of_minus(margin.abs());
        let likelier = 1.0 / (1.0 + odds);
        let rarer = odds * likelier;
        let (miss, excess) = if margin >= 0.0 {
            (rarer, 0.0)
        } else {
            (likelier, -margin)
        };
        Self {
            value: excess + ln_1p_up_to_one(odds),
            slope: -miss,
            curvature: rarer * likelier,
        }
    }
}

impl Loss<Lanes> {
    #[inline(always)]
    pub(crate) fn at_each(_: Simd<'_>, margins: Lanes) -> Self {
        let mut all = Self::default();
        for lane in 0..LANES {
            let one = Loss::at(margins[lane]);
            all.value[lane] = one.value;
            all.slope[lane] = one.slope;
            all.curvature[lane] = one.curvature;
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_agree_with_the_definition() {
        let close = |ours: f64, plain: f64| (ours / plain - 1.0).abs() < 1e-12;
        for margin in (-400..=400).map(|step| f64::from(step) / 8.0) {
            let (loss, odds) = (Loss::at(margin), (-margin).exp());
            assert!(close(log_loss(margin), odds.ln_1p()) && close(loss.value, odds.ln_1p()));
            assert!(close(loss.slope, -odds / (1.0 + odds)));
            assert!(close(loss.curvature, odds / (1.0 + odds).powi(2)));
        }
        assert_eq!([log_loss(-1e300), log_loss(1e300)], [1e300, 0.0]);
    }
}
