//! Finding the runs of numeric columns that are one vector, such as an embedding that the user made.

use std::ops::Range;
use std::sync::Arc;

use super::{Moments, TrainingSet};
use crate::data::coding::units::Unit;
use crate::data::{Column, split_number};
use crate::numeric::sort_values;

/// Beside text, so many numbered columns of fractions are a vector, however they are named.
const FEWEST_UNDECLARED: usize = 32;

/// A vector that each row has whole, or not at all.
#[derive(Clone)]
pub(crate) struct VectorSpan {
    pub(crate) features: Range<usize>,
    /// Whether its numbers have one unit. Scaling those one by one would blow up the ones that are only noise.
    pub(crate) is_scaled_whole: bool,
}

/// Ascending.
pub(crate) struct VectorSpans(pub(crate) Vec<VectorSpan>);

impl VectorSpans {
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self(find(data)))
    }

    /// The features of each vector that is scaled as a whole.
    pub(crate) fn scaled_whole(data: &TrainingSet<'_>) -> Vec<Range<usize>> {
        let all = Self::of(data);
        let whole = all.0.iter().filter(|it| it.is_scaled_whole);
        whole.map(|it| it.features.clone()).collect()
    }
}

fn find(data: &TrainingSet<'_>) -> Vec<VectorSpan> {
    let schema = data.schema();
    let Some(columns) = (schema.declared_columns()).filter(|it| it.first_number().is_none()) else {
        return Vec::new();
    };
    fn numbered(column: &Column) -> Option<(&str, usize)> {
        split_number(column.name()).filter(|_| column.unit() == Some(&Unit::Plain))
    }
    let follows = |a: &(&Column, usize), b: &(&Column, usize)| {
        (numbered(a.0).zip(numbered(b.0)))
            .is_some_and(|(a, b)| a.0 == b.0 && b.1.checked_sub(1) == Some(a.1))
    };
    let (listed, mut spans) = (Vec::from_iter(columns.with_starts()), Vec::new());
    for run in listed.chunk_by(follows).filter(|run| run.len() > 1) {
        // The readers name a list's items so.
        let is_declared = run[0].0.name().ends_with(".0");
        if !is_declared
            && (run.len() < FEWEST_UNDECLARED || columns.text_columns().next().is_none())
        {
            continue;
        }
        let mut occurring = run.iter().filter_map(|it| schema.narrowed_feature(it.1));
        let Some(start) = occurring.next() else {
            continue;
        };
        let features = start..start + 1 + occurring.count();
        if let Some(are_fractions) = inspect_cells(data, &features) {
            let is_scaled_whole = have_one_scale(&Moments::of(data)[features.clone()]);
            spans.extend(
                (is_declared || (are_fractions && is_scaled_whole)).then_some(VectorSpan {
                    features,
                    is_scaled_whole,
                }),
            );
        }
    }
    spans
}

/// Whether most cells are fractions. `None` if a row has only a part of them.
fn inspect_cells(data: &TrainingSet<'_>, features: &Range<usize>) -> Option<bool> {
    let (mut fractions, mut known) = (0, 0);
    for row in data.counted_rows() {
        let mut missing = 0;
        for (_, value) in data
            .records()
            .row(row)
            .filter(|it| features.contains(&it.0))
        {
            missing += usize::from(value.is_nan());
            fractions += usize::from(value.fract().abs() > 0.0);
        }
        if (1..features.len()).contains(&missing) {
            return None;
        }
        known += features.len() - missing;
    }
    Some(2 * fractions > known)
}

/// An encoder may have a few dimensions that are all but constant, and principal components fall off steadily.
/// A list of unlike measurements has deviations that are further apart.
fn have_one_scale(features: &[Moments]) -> bool {
    const MOST_RATIO: f64 = 20.0;
    let mut deviations = Vec::from_iter(features.iter().map(|it| it.deviation));
    sort_values(&mut deviations);
    let [low, median, high] =
        [features.len() / 20, features.len() / 2, features.len() - 1].map(|at| deviations[at]);
    high < MOST_RATIO * median && median < MOST_RATIO * low
}
