//! Warnings about the scales of the features, for the methods that are sensitive to them.
//!
//! The terms of a text column get none, since no user gave them their units.

use super::moments::ROUNDING;
use super::{Extents, Outliers, Terms, TrainingSet};
use crate::numeric::{nth_value, sort_by_value};
use crate::warning::Warning;

/// The most features that one kind of warning names. The worst come first.
const MOST_NAMED: usize = 3;
/// Under a usual penalty, a feature with a range this small can have no effect.
const SMALLEST_RANGE: f64 = 1e-3;
/// With most ranges this large, a usual penalty has no effect.
const LARGEST_RANGE: f64 = 1e5;
/// A feature whose range is this many times another's drowns that one out.
const DOMINANCE: f64 = 1e3;

/// For any method that weighs a cell by its size, even after standardising.
pub(crate) fn extreme_values(data: &TrainingSet<'_>) -> Vec<Warning> {
    let data = &data.narrowed();
    let (outliers, terms) = (Outliers::of(data), Terms::of(data.schema()));
    let mut worst = Vec::from_iter(&outliers.features);
    worst.retain(|it| !terms.contains(it.feature));
    sort_by_value(&mut worst, |it| -it.remoteness);
    let warnings = worst
        .iter()
        .take(MOST_NAMED)
        .map(|it| Warning::ExtremeValue {
            row: data.records().origin(it.row),
            feature: data.schema().feature(it.feature),
            value: data.records().get(it.row, it.feature),
        });
    warnings.collect()
}

/// For a given ridge penalty on the weights as they are. It barely shrinks a few large features, which
/// does no harm, but it shrinks the small ones to nothing.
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
/// range without its outliers, and the median of those ranges.
fn unscaled(data: &TrainingSet<'_>, excess: fn(f64, f64) -> f64) -> Vec<Warning> {
    let (mut warnings, data) = (extreme_values(data), &data.narrowed());
    let (mut ranges, terms) = (usual_ranges(data), Terms::of(data.schema()));
    ranges.retain(|&(feature, _)| !terms.contains(feature));
    if ranges.is_empty() {
        return warnings;
    }
    let mut sizes = Vec::from_iter(ranges.iter().map(|it| it.1));
    let median = nth_value(&mut sizes, ranges.len() / 2);
    let excess = |feature: &(usize, f64)| excess(feature.1, median);
    ranges.retain(|feature| excess(feature) > 1.0);
    sort_by_value(&mut ranges, |feature| -excess(feature));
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
    let mut outlier = outliers.features.iter().peekable();
    let range = |feature: usize| match outlier.next_if(|outlier| outlier.feature == feature) {
        Some(outlier) => Some((feature, outlier.usual.range())),
        None => Some((feature, extents.range(feature)))
            .filter(|&(_, range)| range > ROUNDING * extents.peak(feature)),
    };
    (0..data.nfeatures()).filter_map(range).collect()
}
