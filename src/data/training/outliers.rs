//! Outliers: the cells that a wide gap separates from the usual values (the inliers) of their feature.
//!
//! A long tail has no such gap, and neither a unit nor an offset changes one.

use std::sync::Arc;

use super::moments::ROUNDING;
use super::{Extents, Moments, TrainingSet, nonzero_cells};
use crate::data::Features;
use crate::numeric::{sort_values, sorted_set};

/// A cell is an outlier if it is this many times the range of the usual values away from them.
const GAP: f64 = 100.0;
/// A range that fewer cells than this show may be narrow by chance, and needs the wider gap.
const FEWEST_INLIERS: usize = 20;
const WIDER_GAP: f64 = 1e4;
/// A rare flag whose missing cells were given its mean has two close values, and its 1s at up to
/// the number of rows times their range. So two values need this many times that gap.
const FLAG_MARGIN: f64 = 4.0;
/// The values between these quantiles are always usual.
const MIDDLE: [f64; 2] = [0.35, 0.65];
/// The number of rows that are sampled to rule out outliers in a dense feature.
const SAMPLE: usize = 32;

/// A feature with outliers.
pub(crate) struct OutlierFeature {
    pub(crate) feature: usize,
    /// The rows of its outliers.
    pub(super) rows: Vec<usize>,
    /// The row of the most remote.
    pub(super) row: usize,
    /// That cell's distance from the usual values, over their range.
    pub(crate) remoteness: f64,
    /// The moments of the other cells.
    pub(crate) usual: Moments,
}

/// The outliers in the rows of positive weight.
#[derive(Default)]
pub(crate) struct Outliers {
    /// Ascending.
    pub(crate) features: Vec<OutlierFeature>,
    /// The rows that have an outlier, ascending.
    pub(crate) rows: Vec<usize>,
}

impl Outliers {
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    /// Each feature's moments without its outliers.
    pub(crate) fn usual_moments(data: &TrainingSet<'_>) -> Arc<Vec<Moments>> {
        let mut moments = Moments::of(data);
        for outlier in &Self::of(data).features {
            Arc::make_mut(&mut moments)[outlier.feature] = outlier.usual;
        }
        moments
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let mut outliers = Self::default();
        // A wrapper may let infinities through to the checks. The learner itself refuses them.
        let has_infinity =
            || data.require_finite().is_err() && data.records().require_no_infinity().is_err();
        if data.is_derived || has_infinity() {
            return outliers;
        }
        let extents = Extents::of(data);
        let stride = extents.nrows.div_ceil(SAMPLE);
        let sample: Vec<usize> = data.counted_rows().step_by(stride).collect();
        let is_suspect = |&feature: &usize| is_suspect(data, &extents, &sample, feature);
        let suspects: Vec<usize> = (0..data.nfeatures()).filter(is_suspect).collect();
        let columns = nonzero_cells(data.records(), &suspects, data);
        for (feature, cells) in suspects.into_iter().zip(columns) {
            if let Some(found) = OutlierFeature::find(data, extents.nrows, feature, cells) {
                outliers.rows.extend(&found.rows);
                outliers.features.push(found);
            }
        }
        outliers.rows = sorted_set(outliers.rows);
        outliers
    }
}

/// Whether a feature may have outliers. This rules out nearly all the others without reading them again.
fn is_suspect(data: &TrainingSet<'_>, extents: &Extents, sample: &[usize], feature: usize) -> bool {
    if 2 * extents.nonzeros[feature] < extents.nrows as u64 {
        return extents.peak(feature) > GAP * extents.finest[feature];
    }
    let value = |&row: &usize| data.records().get(row, feature);
    let mut values: Vec<f64> = sample.iter().map(value).filter(|it| !it.is_nan()).collect();
    if values.is_empty() {
        return true;
    }
    sort_with_single_ends(&mut values);
    let [low, high] = middle(values.len()).map(|at| values[at]);
    // A common value can fill the middle. The usual ones then reach at least to its neighbour.
    values.dedup();
    let steps = values.windows(2).filter(|pair| pair.contains(&low));
    let spread = match high == low && values.len() > 2 {
        true => steps.fold(f64::INFINITY, |least, pair| least.min(pair[1] - pair[0])),
        false => high - low,
    };
    let is_two_valued = extents.range(feature) == extents.finest[feature]
        && extents.peak(feature) == extents.finest[feature];
    extents.range(feature) > GAP * spread && !is_two_valued
}

/// A code for "missing" is the least or the greatest value, and may fill most rows. Kept once, it stays
/// out of the middle.
fn sort_with_single_ends(values: &mut Vec<f64>) {
    sort_values(values);
    let ends = [values[0], values[values.len() - 1]];
    values.dedup_by(|a, b| a == b && *a != 0.0 && ends.contains(a));
}

fn middle(len: usize) -> [usize; 2] {
    MIDDLE.map(|share| (share * len as f64) as usize)
}

impl OutlierFeature {
    fn find(
        data: &TrainingSet<'_>,
        nrows: usize,
        feature: usize,
        cells: Vec<(usize, f64)>,
    ) -> Option<Self> {
        let mut values = Vec::from_iter(cells.iter().map(|cell| cell.1));
        values.retain(|value| !value.is_nan());
        let nrows = Some(nrows - (cells.len() - values.len())).filter(|&known| known > 0)?;
        // More zeros than this would not change which values are in the middle.
        values.resize(nrows.min(3 * values.len() + 1), 0.0);
        sort_with_single_ends(&mut values);
        let [low, high] = usual_bounds(&values, nrows)?;

        let mut column = vec![0.0; data.nrows()];
        cells.iter().for_each(|&(row, value)| column[row] = value);
        let distance = |row: &usize| (column[*row] - high).max(low - column[*row]);
        let (rows, usual): (Vec<_>, Vec<_>) =
            data.counted_rows().partition(|row| distance(row) > 0.0);
        let by_distance = |a: &&usize, b: &&usize| distance(a).total_cmp(&distance(b));
        let row = *rows.iter().rev().max_by(by_distance)?;
        let usual = usual.iter().map(|&row| (row, data.weight(row)));
        Some(Self {
            feature,
            row,
            remoteness: distance(&row) / (high - low),
            usual: Moments::of_rows(&Features::dense(data.nrows(), 1, &column[..]), usual)[0],
            rows,
        })
    }
}

/// Widens the middle of the ascending `values` until a gap stops it, if one does.
fn usual_bounds(values: &[f64], nrows: usize) -> Option<[f64; 2]> {
    let [mut first, mut last] = middle(values.len());
    let median = values[values.len() / 2];
    let ties = values.iter().filter(|&&value| value == median).count();
    while first > 0 || last + 1 < values.len() {
        let (low, high) = (values[first], values[last]);
        let below = values[..first].last().map_or(f64::INFINITY, |it| low - it);
        let above = values.get(last + 1).map_or(f64::INFINITY, |it| it - high);
        let has_enough = last - first >= ties + FEWEST_INLIERS;
        let gap = if has_enough { GAP } else { WIDER_GAP };
        let remoteness = below.min(above) / (high - low);
        let has_third_value = || values[first..last].iter().any(|&it| low < it && it < high);
        if high - low > ROUNDING * high.max(-low)
            && remoteness > gap
            && (remoteness > FLAG_MARGIN * nrows as f64 || has_third_value())
        {
            return Some([low, high]);
        }
        if first > 0 && below <= above {
            first -= 1;
        } else {
            last += 1;
        }
    }
    None
}
