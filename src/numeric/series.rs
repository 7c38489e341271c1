//! Functions without branches or library calls, so that they vectorise.

use std::f64::consts::LOG2_E;

/// `exp(−x)` for `x ≥ 0`, but 0 from 200 on. That keeps clear of subnormal numbers, and leaves
/// nothing for a huge feature to multiply.
#[inline(always)]
pub(crate) fn exp_of_minus(x: f64) -> f64 {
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
    whole_power * polynomial(&TAYLOR, exponent - (rounded - ROUNDER))
}

/// `ln(1 + x)` for `x` in 0 to 1, as `2·atanh(x / (2 + x))`.
#[inline(always)]
pub(super) fn ln_1p_up_to_one(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut power) = ([0.0; 14], 0);
        while power < 14 {
            terms[power] = 2.0 / (2 * power + 1) as f64;
            power += 1;
        }
        terms
    };
    let ratio = x / (2.0 + x);
    ratio * polynomial(&TAYLOR, ratio * ratio)
}

/// `N` is even. Terms go in pairs, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let mut sum = terms[N - 2] + terms[N - 1] * x;
    for pair in (0..N / 2 - 1).rev() {
        sum = sum * square + (terms[2 * pair] + terms[2 * pair + 1] * x);
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_agree_with_the_standard_library() {
        for step in 0..10_000 {
            let x = f64::from(step) / 100.0;
            let odds = (-x).exp();
            assert!((exp_of_minus(x) / odds - 1.0).abs() < 1e-13, "{x}");
            assert!(
                (ln_1p_up_to_one(odds) / odds.ln_1p() - 1.0).abs() < 1e-13,
                "{x}"
            );
        }
    }
}
