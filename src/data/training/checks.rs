//! Warnings about the scales of the features, for the methods that are sensitive to them.
//!
//! The terms of a text column get none, since no user gave them their units.

use super::moments::ROUNDING;
use super::{Extents, Outliers, Terms, TrainingSet};
use crate::warning::Warning;

/// The most features that one kind of warning names. The worst come first.
const MOST_NAMED: usize = 3;
/// Under a usual penalty, a feature with a range this small can have no effect.
const SMALLEST_RANGE: f64 = 1e-3;
/// With most ranges this large, a usual penalty has no effect.
const LARGEST_RANGE: f64 = 1e5;
/// A feature whose range is this many times another's leaves that one no say.
const DOMINANCE: f64 = 1e3;

/// For any method that weighs a cell by its size, even after standardising.
pub(crate) fn extreme_values(data: &TrainingSet<'_>) -> Vec<Warning> {
    let outliers = Outliers::of(data);
    let terms = Terms::of(data.schema());
    let mut worst: Vec<_> = (outliers.features.iter())
        .filter(|wild| !terms.contains(wild.feature))
        .collect();
    worst.sort_by(|a, b| b.remoteness.total_cmp(&a.remoteness));
    let named = worst.iter().take(MOST_NAMED);
    let warnings = named.map(|wild| Warning::ExtremeValue {
        row: data.records().origin(wild.row),
        feature: data.schema().feature(wild.feature),
        value: data.records().get(wild.row, wild.feature),
    });
    warnings.collect()
}

/// For a given ridge penalty on the weights as they are. It frees a few large features, which does
/// no harm, but silences the small ones.
pub(crate) fn unsuited_to_fixed_penalty(data: &TrainingSet<'_>) -> Vec<Warning> {
    unscaled(data, |range, median| match median > LARGEST_RANGE {
        true => range / LARGEST_RANGE,
        false => SMALLEST_RANGE / range,
    })
}

/// For a tuned ridge penalty on the weights as they are, which follows the unit of most features.
pub(crate) fn unsuited_to_tuned_penalty(data: &TrainingSet<'_>) -> Vec<Warning> {
    unscaled(data, |range, median| median / (DOMINANCE * range))
}

/// For a method that the largest features decide, as they do a distance or the start of a lasso path.
pub(crate) fn dominant_features(data: &TrainingSet<'_>) -> Vec<Warning> {
    unscaled(data, |range, median| {
        (range / median).max(median / range) / DOMINANCE
    })
}

/// The extreme values, and then the features whose `excess` is above 1. That is given a feature's
/// range without its wild cells, and the median of those ranges.
fn unscaled(data: &TrainingSet<'_>, excess: impl Fn(f64, f64) -> f64) -> Vec<Warning> {
    let mut warnings = extreme_values(data);
    let (mut ranges, terms) = (usual_ranges(data), Terms::of(data.schema()));
    ranges.retain(|&(feature, _)| !terms.contains(feature));
    if ranges.is_empty() {
        return warnings;
    }
    let middle = ranges.len() / 2;
    let by_range = |a: &(usize, f64), b: &(usize, f64)| a.1.total_cmp(&b.1);
    let (_, median) = *ranges.select_nth_unstable_by(middle, by_range).1;
    let excess = |feature: &(usize, f64)| excess(feature.1, median);
    ranges.retain(|feature| excess(feature) > 1.0);
    ranges.sort_by(|a, b| excess(b).total_cmp(&excess(a)).then(a.0.cmp(&b.0)));
    let named = ranges.into_iter().take(MOST_NAMED);
    warnings.extend(named.map(|(feature, size)| Warning::UnscaledFeature {
        feature: data.schema().feature(feature),
        size,
    }));
    warnings
}

/// Each feature that is not constant, with its range.
fn usual_ranges(data: &TrainingSet<'_>) -> Vec<(usize, f64)> {
    let (extents, outliers) = (Extents::of(data), Outliers::of(data));
    let mut wild = outliers.features.iter().peekable();
    let range = |feature: usize| match wild.next_if(|wild| wild.feature == feature) {
        Some(wild) => Some((feature, wild.usual.range())),
        None => Some((feature, extents.range(feature)))
            .filter(|&(_, range)| range > ROUNDING * extents.peak(feature)),
    };
    (0..data.nfeatures()).filter_map(range).collect()
}
