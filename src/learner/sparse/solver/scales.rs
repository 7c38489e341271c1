//! Putting the columns that are on a scale of their own, such as ages beside terms, on that of the others.

use crate::data::{Moments, Terms, TrainingSet};

/// A feature is on a scale of its own if its values are this many times larger or smaller than most.
const OFF_SCALE: f64 = 10.0;
/// Such a feature gets at most this share of the others' length. Together they get at most all of it.
const MOST_SHARE: f64 = 0.3;

/// A feature is read as (value − `offset`) × `factor`.
#[derive(Clone, Copy)]
pub(super) struct Rescaled {
    pub(super) feature: usize,
    pub(super) offset: f64,
    pub(super) factor: f64,
}

fn is_dense(feature: &Moments) -> bool {
    feature.nonzeros > feature.zeros
}

/// The root mean square of the values that are not 0.
fn size(feature: &Moments) -> f64 {
    let share = feature.nonzeros / (feature.nonzeros + feature.zeros);
    feature.mean.hypot(feature.deviation) / share.sqrt()
}

fn median_size<'a>(features: impl Iterator<Item = &'a Moments>) -> Option<f64> {
    let mut sizes = Vec::from_iter(features.map(size));
    let middle = sizes.len().checked_sub(1)? / 2;
    Some(*sizes.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Ascending. Beside terms, every other column is rescaled.
pub(super) fn rescaled_features(data: &TrainingSet<'_>) -> Vec<Rescaled> {
    let (all, terms) = (Moments::of(data), Terms::of(data.schema()));
    let occurring = Vec::from_iter((0..all.len()).filter(|&at| all[at].count > 0));
    let has_terms = occurring.iter().any(|&at| terms.contains(at));
    let is_table =
        2 * occurring.iter().filter(|&&at| is_dense(&all[at])).count() >= occurring.len();
    let usual = median_size(occurring.iter().map(|&at| &all[at])).unwrap_or(1.0);
    let is_off_scale = |it: &Moments| {
        let is_faint = OFF_SCALE * it.deviation < usual;
        let is_off_centre = is_table && it.mean.abs() > 2.0 * it.deviation;
        size(it) > OFF_SCALE * usual || (is_dense(it) && (is_faint || is_off_centre))
    };
    let is_apart = |&at: &usize| {
        if has_terms {
            !terms.contains(at)
        } else {
            is_off_scale(&all[at])
        }
    };
    let (apart, others): (Vec<usize>, Vec<usize>) = occurring.into_iter().partition(is_apart);

    let others = || others.iter().map(|&at| &all[at]);
    let length = others().fold(0.0_f64, |sum, it| sum.hypot(it.mean).hypot(it.deviation));
    let mut target = length * MOST_SHARE.min((apart.len() as f64).sqrt().recip());
    if !has_terms {
        target = target.max(median_size(others()).unwrap_or(1.0));
    }
    let rescaled = |feature: usize| {
        let it = &all[feature];
        let (offset, spread) = if is_dense(it) {
            (it.mean, it.deviation)
        } else {
            (0.0, size(it))
        };
        let factor = Some(target / spread).filter(|factor| factor.is_finite() && !it.is_constant());
        Rescaled {
            feature,
            offset,
            factor: factor.unwrap_or(0.0),
        }
    };
    apart.into_iter().map(rescaled).collect()
}
