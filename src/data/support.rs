//! Counting the distinct rows that share what a model is about to store.

use std::collections::HashSet;
use std::sync::Arc;

use super::Groups;
#[cfg(any(feature = "persist", feature = "plot"))]
use crate::error::Error;

pub(super) const DEFAULT_MIN_SUPPORT: usize = 5;

/// What a fitted part holds although too few rows share it. Such a model predicts, but is not written out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exposure {
    holds: Arc<str>,
    min_support: usize,
    /// Whether it lies in the training set, as a rare category does. A report then shows it too.
    pub(crate) is_of_data: bool,
}

#[cfg(any(feature = "persist", feature = "plot"))]
impl Exposure {
    pub(crate) fn refusal(&self) -> Error {
        Error::PrivateData {
            holds: self.holds.to_string(),
            min_support: self.min_support,
        }
    }
}

/// The rule of [`TrainingSet::with_min_support`] on one set of rows.
///
/// A source is a group, or else a row together with its copies. The rule counts sources.
pub(crate) struct Support {
    pub(crate) least: usize,
    pub(crate) sources: Groups,
}

impl Support {
    /// Whether a model may hold anything.
    pub(crate) fn is_waived(&self) -> bool {
        self.least == 1
    }

    pub(crate) fn is_met_by(&self, rows: impl IntoIterator<Item = usize>) -> bool {
        let mut seen = HashSet::new();
        (rows.into_iter())
            .any(|row| seen.insert(self.sources.of_row[row]) && seen.len() >= self.least)
    }

    /// For each row, 1 over the number of `rows` that its source has, or 0 if it is not among them.
    /// Shares can be summed, and their sum is never more than the number of sources.
    pub(crate) fn shares(&self, rows: impl Iterator<Item = usize> + Clone) -> Vec<f64> {
        let of_row = &self.sources.of_row;
        let mut sizes = vec![0.0; self.sources.count];
        rows.clone().for_each(|row| sizes[of_row[row]] += 1.0);
        let mut shares = vec![0.0; of_row.len()];
        rows.for_each(|row| shares[row] = 1.0 / sizes[of_row[row]]);
        shares
    }

    /// A sum of [`Self::shares`] above this has enough sources, whatever its rounding.
    pub(crate) fn least_share(&self) -> f64 {
        self.least as f64 - 0.5
    }

    /// The threshold between two neighbouring values: at least `low`, and below `high`.
    pub(crate) fn split_point(&self, low: f64, high: f64) -> f64 {
        match self.is_waived() {
            true => low.midpoint(high).min(high.next_down()),
            false => between(low, high, 0.5),
        }
    }

    /// As [`Self::exposure`], for what every model of the data holds.
    pub(super) fn exposure_of_data(&self, holds: &str) -> Option<Exposure> {
        (self.exposure(holds)).map(|it| Exposure {
            is_of_data: true,
            ..it
        })
    }

    /// `None` if the rule is waived.
    pub(crate) fn exposure(&self, holds: &str) -> Option<Exposure> {
        (!self.is_waived()).then(|| Exposure {
            holds: holds.into(),
            min_support: self.least,
            is_of_data: false,
        })
    }
}

/// A number about `fraction` of the way from `low` to `high`, from which neither can be worked out. It lies
/// on a grid of about a hundredth of their distance, which is shifted off all round numbers.
pub(crate) fn between(low: f64, high: f64, fraction: f64) -> f64 {
    const SHIFT: f64 = std::f64::consts::LN_2;
    let step = unit_of(high / 64.0 - low / 64.0);
    let exact = low * (1.0 - fraction) + high * fraction;
    (((exact / step).floor() + SHIFT) * step).clamp(low, high.next_down())
}

/// The least power of two that is as large as `value`, with its sign: all that is stored of a statistic
/// of too few rows.
pub(crate) fn coarsened(value: f64) -> f64 {
    match value.abs() {
        0.0 => 0.0,
        size => (2.0 * unit_of(size.next_down()))
            .min(f64::MAX)
            .copysign(value),
    }
}

/// The power of two at or below `size`, by which values can be divided without rounding.
pub(super) fn unit_of(size: f64) -> f64 {
    f64::from_bits(size.to_bits() & f64::INFINITY.to_bits()).max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_between_two_is_near_its_place_and_hides_their_last_digits() {
        for (low, high) in [(0.0, 1.0), (4.1, 4.3), (-3e-200, 0.0), (f64::MIN, f64::MAX)] {
            let (middle, half) = (between(low, high, 0.5), high / 2.0 - low / 2.0);
            assert!(
                (middle - low.midpoint(high)).abs() < half / 32.0 && middle != low.midpoint(high)
            );
        }
        assert_eq!(between(0.0, 7.123_45, 0.5), between(0.0, 7.124, 0.5));
        assert_eq!(between(1.0, 1.0_f64.next_up(), 0.5), 1.0);
    }

    #[test]
    fn a_coarse_number_is_the_next_power_of_two() {
        let values = [0.0, 1.0, -0.3, 99999.0, f64::MAX];
        assert_eq!(values.map(coarsened), [0.0, 1.0, -0.5, 131_072.0, f64::MAX]);
    }
}
