//! Log-odds and probabilities, and the logistic loss log(1 + e⁻ᵐ) of a margin m: the log-odds of the true class.

use std::f64::consts::LOG2_E;

use super::lanes::{LANES, Lanes};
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
        Self::summed::<false>(margin)
    }

    /// If `FUSED`, it needs `has_fma` to be quick, and its last bits differ, so no prediction may use it.
    #[inline(always)]
    pub(crate) fn summed<const FUSED: bool>(margin: f64) -> Self {
        let odds = exp_series::<FUSED>(margin.abs());
        let likelier = 1.0 / (1.0 + odds);
        let rarer = odds * likelier;
        let (miss, excess) = if margin >= 0.0 {
            (rarer, 0.0)
        } else {
            (likelier, -margin)
        };
        Self {
            value: excess + ln_1p_up_to_one::<FUSED>(odds),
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

/// `exp(−x)` for `x ≥ 0`, but 0 from 200 on. That keeps clear of subnormal numbers, and leaves
/// nothing for a huge feature to multiply. It has no branch or library call, so it vectorises.
#[inline(always)]
pub(crate) fn exp_of_minus(x: f64) -> f64 {
    exp_series::<false>(x)
}

#[inline(always)]
fn exp_series<const FUSED: bool>(x: f64) -> f64 {
    // Adding this rounds to an integer, and leaves that in the low bits.
    const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
    const TAYLOR: [f64; 12] = {
        let (mut terms, mut power) = ([1.0; 12], 1);
        while power < 12 {
            terms[power] = terms[power - 1] * std::f64::consts::LN_2 / power as f64;
            power += 1;
        }
        terms
    };
    const VANISHES_AT: f64 = 200.0;
    let exponent = -LOG2_E * if x < VANISHES_AT { x } else { VANISHES_AT };
    let rounded = exponent + ROUNDER;
    let whole_power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    let whole_power = if x < VANISHES_AT { whole_power } else { 0.0 };
    whole_power * polynomial::<12, FUSED>(&TAYLOR, exponent - (rounded - ROUNDER))
}

/// `ln(x)` for a normal `x` above 0, to 13 digits after the point. It has no branch or library call, so it vectorises.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    // A whole number in the low bits of this is added to it.
    const CARRIER: f64 = (1_u64 << 52) as f64;
    let exponent = f64::from_bits(CARRIER.to_bits() | x.to_bits() >> 52) - (CARRIER + 1023.0);
    let mantissa = f64::from_bits(x.to_bits() & FRACTION | 1.0_f64.to_bits());
    exponent * std::f64::consts::LN_2 + ln_1p_up_to_one::<false>(mantissa - 1.0)
}

/// `ln(1 + x)` for `x` in 0 to 1, as `2·atanh(x / (2 + x))`.
#[inline(always)]
fn ln_1p_up_to_one<const FUSED: bool>(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([0.0; 14], 0);
        while power < 14 {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    let ratio = x / (2.0 + x);
    ratio * polynomial::<14, FUSED>(&TAYLOR, ratio * ratio)
}

/// `N` is even. Terms go in pairs, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize, const FUSED: bool>(terms: &[f64; N], x: f64) -> f64 {
    let mul_add = |a: f64, b: f64, c: f64| if FUSED { a.mul_add(b, c) } else { a * b + c };
    let square = x * x;
    let mut sum = mul_add(terms[N - 1], x, terms[N - 2]);
    for pair in (0..N / 2 - 1).rev() {
        sum = mul_add(
            sum,
            square,
            mul_add(terms[2 * pair + 1], x, terms[2 * pair]),
        );
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_forms_agree_with_the_definition() {
        let close = |ours: f64, plain: f64| (ours / plain - 1.0).abs() < 1e-12;
        for margin in (-400..=400).map(|step| f64::from(step) / 8.0) {
            let odds = (-margin).exp();
            assert!(close(log_loss(margin), odds.ln_1p()));
            for loss in [Loss::at(margin), Loss::summed::<true>(margin)] {
                assert!(close(loss.value, odds.ln_1p()));
                assert!(close(loss.slope, -odds / (1.0 + odds)));
                assert!(close(loss.curvature, odds / (1.0 + odds).powi(2)));
            }
        }
        assert_eq!([log_loss(-1e300), log_loss(1e300)], [1e300, 0.0]);
    }

    #[test]
    fn the_series_agree_with_the_standard_library() {
        for step in 0..10_000 {
            let x = f64::from(step) / 100.0;
            let odds = (-x).exp();
            assert!((ln(odds) + x).abs() < 1e-13 && (ln(1.0 / odds) - x).abs() < 1e-13);
            assert!((exp_of_minus(x) / odds - 1.0).abs() < 1e-13, "{x}");
            assert!(
                (ln_1p_up_to_one::<false>(odds) / odds.ln_1p() - 1.0).abs() < 1e-13,
                "{x}"
            );
        }
    }
}
