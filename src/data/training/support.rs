//! The rule of `min_support`: counting the independent rows that share what a model is about to store.

use std::collections::HashSet;
use std::sync::Arc;

use super::TrainingSet;
use super::set::Sources;
use crate::data::matrix::duplicates::{MOST_COPIES, coincide_by_chance, first_copies};
use crate::data::{Exposure, Groups};
use crate::numeric::sorted_set;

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
        let mut exposure = self.exposure(holds)?;
        exposure.is_of_data = true;
        Some(exposure)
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

/// With fewer rows, too little would be left to learn from without the rare terms and categories.
const TOY_ROWS: usize = 20;

impl Groups {
    /// Joins the groups that a group of `others` spans, unless that would give one of more than `largest` rows.
    fn joined(self, others: &Self, largest: usize) -> Self {
        let nrows = self.of_row.len();
        if others.count == nrows {
            return self;
        }
        let (mut leaders, mut sizes) = (Vec::from_iter(0..self.count), vec![0; self.count]);
        self.of_row.iter().for_each(|&group| sizes[group] += 1);
        let leader = |leaders: &[usize], row: usize| {
            let mut group = self.of_row[row];
            while leaders[group] != group {
                group = leaders[group];
            }
            group
        };
        for rows in others.gather(0..nrows).iter().filter(|rows| rows.len() > 1) {
            let spanned = sorted_set(rows.iter().map(|&row| leader(&leaders, row)).collect());
            let size = spanned.iter().map(|&group| sizes[group]).sum();
            // Union by size keeps the paths short.
            let head = spanned.iter().max_by_key(|&&group| sizes[group]);
            if let Some(&head) = head.filter(|_| size <= largest) {
                spanned.iter().for_each(|&group| leaders[group] = head);
                sizes[head] = size;
            }
        }
        Self::new((0..nrows).map(|row| leader(&leaders, row)))
    }
}

impl Sources {
    fn find(data: &TrainingSet<'_>) -> Self {
        let (x, given) = (data.records(), data.given_groups_or_rows());
        let firsts = first_copies(x).filter(|firsts| !coincide_by_chance(x, firsts));
        let first_like = |row: usize| firsts.as_ref().map_or(row, |firsts| firsts[row]);
        // A resample repeats rows.
        let source = |row: usize| data.groups().map_or(x.origin(row), |groups| groups[row]);
        let is_blank =
            |row| x.row(row).next().is_none() && x.texts().iter().all(|it| it[row].is_empty());
        let copy_of = |row| if is_blank(row) { row } else { first_like(row) };
        let copies = Groups::new((0..x.nrows()).map(|row| x.origin(copy_of(row))));
        // Each fold needs its share of the rows, and a stock phrase must not chain the user's groups into one.
        let largest = x.nrows() / if data.groups().is_some() { 50 } else { 5 };
        Self {
            of_support: Groups::new((0..x.nrows()).map(first_like).map(source)),
            of_folds: given.joined(&copies, largest.max(MOST_COPIES)),
        }
    }
}

impl TrainingSet<'_> {
    fn sources(&self) -> Arc<Sources> {
        self.cached_for_any_weights(|| self.sources.clone().unwrap_or_else(|| Sources::find(self)))
    }

    /// Finds the copies now, for all the features and folds that are made of these rows.
    pub(crate) fn with_fixed_sources(mut self) -> Self {
        self.sources = Some(Sources::clone(&self.sources()));
        self
    }

    /// What counts as independent: the groups, each with any copies of its rows, or else each row alone.
    pub(crate) fn groups_or_rows(&self) -> Groups {
        self.sources().of_folds.clone()
    }

    /// [`Self::groups_or_rows`], unless each row is alone.
    pub(crate) fn groups_and_copies(&self) -> Option<Groups> {
        self.groups_or_rows().if_shared()
    }

    /// For a published method, or for folds that the user lays out, to which a copy is just another row.
    pub(crate) fn given_groups_or_rows(&self) -> Groups {
        Groups::or_rows(self.shared_groups(), self.nrows())
    }

    pub(crate) fn support(&self) -> Arc<Support> {
        self.cached_for_any_weights(|| Support {
            least: self.min_support(),
            sources: match self.min_support() {
                1 => Groups::or_rows(None, self.nrows()),
                _ => self.sources().of_support.clone(),
            },
        })
    }

    /// Whether the rows together meet the rule. If not, no model of them does.
    pub(crate) fn has_support(&self) -> bool {
        self.support().is_met_by(self.counted_rows())
    }

    /// Whether there are so few rows that a fit should keep what is rare, and mark it as an [`Exposure`].
    pub(crate) fn is_toy(&self) -> bool {
        self.counted_rows().nth(TOY_ROWS - 1).is_none() || !self.has_support()
    }

    /// The same rows, weighted by their [`Support::shares`].
    pub(crate) fn weighted_by_source(&self) -> Self {
        let shares = self.support().shares(self.counted_rows());
        match self.weights().is_none() && shares.iter().all(|&share| share == 1.0) {
            true => self.clone(),
            false => (self.clone().with_weights(shares)).expect("some row has a share"),
        }
    }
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
