//! The standard normal distribution, far into its tails.

use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// The 97.5% point.
pub(crate) const NORMAL_95: f64 = 1.959_963_984_540_054;

/// The logarithm of the distribution function.
pub(crate) fn log_cdf(z: f64) -> f64 {
    /// Below this the function is about to underflow, and its asymptotic series is exact to 1e-10.
    const FAR: f64 = -30.0;
    if z > FAR {
        return (libm::erfc(-z * FRAC_1_SQRT_2) / 2.0).ln();
    }
    let inverse = z.powi(-2);
    let series = 1.0 - inverse * (1.0 - inverse * (3.0 - 15.0 * inverse));
    -(z * z + TAU.ln()) / 2.0 + (series / -z).ln()
}

/// The chance of a value at least as far from 0.
pub(crate) fn two_sided_p(z: f64) -> f64 {
    libm::erfc(z.abs() * FRAC_1_SQRT_2)
}

/// The positive value whose [`two_sided_p`] is `p`.
pub(crate) fn critical_value(p: f64) -> f64 {
    bisect(0.0, 40.0, |z| two_sided_p(z) < p)
}

/// Where `is_past` turns true, on the way from `start` to `end`. That is `end` if it never does.
pub(crate) fn bisect(mut start: f64, mut end: f64, is_past: impl Fn(f64) -> bool) -> f64 {
    const HALVINGS: usize = 45;
    for _ in 0..HALVINGS {
        let middle = start.midpoint(end);
        match is_past(middle) {
            true => end = middle,
            false => start = middle,
        }
    }
    start.midpoint(end)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_tails_are_scipys() {
        for (z, expected) in [
            (1.0, -0.172_753_779_023_449_88),
            (-5.0, -15.064_998_393_988_727),
            (-29.9, -451.322_912_458_528_7),
            (-50.0, -1_254.831_361_139_42),
        ] {
            assert_relative_eq!(log_cdf(z), expected, max_relative = 1e-10);
        }
        assert_relative_eq!(critical_value(0.05), NORMAL_95, max_relative = 1e-10);
    }
}
