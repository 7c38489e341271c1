//! The statistics of each feature: its weighted moments, its extent and its sorted values.

use std::sync::Arc;

use super::TrainingSet;
use super::support::unit_of;
use crate::data::{Features, Row};
use crate::numeric::vectorised;

/// A deviation under this share of the mean is a few rounding errors.
pub(super) const ROUNDING: f64 = 8.0 * f64::EPSILON;

/// One feature's known values, in the rows of positive weight. NaN is left out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    /// The weight of the zeros.
    pub(crate) zeros: f64,
    /// The weight of the other values.
    pub(crate) nonzeros: f64,
    /// The number of those.
    pub(crate) count: usize,
    /// The least and the greatest of those, or 0.
    pub(crate) extremes: (f64, f64),
    /// 0 if no value is known.
    pub(crate) mean: f64,
    /// With divisor n. It may overflow or vanish, which `deviation` does not.
    pub(crate) variance: f64,
    pub(crate) deviation: f64,
}

impl Moments {
    /// One per feature, computed once.
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Vec<Self>> {
        let rows = (0..data.nrows()).map(|row| (row, data.weight(row)));
        data.cached(|| Self::of_rows(data.records(), rows))
    }

    /// One per feature, over `(row, weight)` pairs. No value may be infinite.
    pub(crate) fn of_rows(
        x: &Features<'_>,
        rows: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> Vec<Self> {
        let weight_unit = unit_of(rows.clone().fold(0.0, |most, row| row.1.max(most)));
        let (mut features, mut total) = (vec![Running::EMPTY; x.ncols()], 0.0);
        for (row, weight) in rows.filter(|row| row.1 > 0.0) {
            let weight = (weight / weight_unit).max(f64::MIN_POSITIVE);
            total += weight;
            x.row(row)
                .for_each(|(feature, value)| features[feature].add_cell(value, weight));
        }
        let finish = |feature: Running| feature.finish(total, weight_unit);
        features.into_iter().map(finish).collect()
    }

    /// Of one column, with a weight per value.
    pub(crate) fn of_column(values: &[f64], weights: &[f64]) -> Self {
        let column = Features::dense(values.len(), 1, values);
        Self::of_rows(&column, weights.iter().copied().enumerate())[0]
    }

    /// Whether the values differ by rounding at most. Scaling them up would blow up noise.
    pub(crate) fn is_constant(&self) -> bool {
        self.deviation <= ROUNDING * self.mean.abs()
    }

    /// Whether the non-zero values weigh so little that the moments would reveal them. A 0/1 feature has nothing to reveal.
    pub(crate) fn rests_on_fewer_than(&self, weight: f64) -> bool {
        self.nonzeros < weight && self.extremes != (1.0, 1.0)
    }

    /// The largest magnitude.
    pub(crate) fn peak(&self) -> f64 {
        self.extremes.0.abs().max(self.extremes.1.abs())
    }

    /// The greatest value less the least.
    pub(crate) fn range(&self) -> f64 {
        match self.extremes {
            (low, high) if self.zeros > 0.0 => high.max(0.0) - low.min(0.0),
            (low, high) => high - low,
        }
    }
}

/// Welford's running moments, which a large mean does not disturb.
#[derive(Clone, Copy)]
struct Running {
    /// The weight of the non-zero cells, missing ones included.
    stored: f64,
    weight: f64,
    count: usize,
    extremes: (f64, f64),
    /// The next two are of the values times this, which brings those under 2 in size.
    shrink: f64,
    mean: f64,
    squares: f64,
}

impl Running {
    const EMPTY: Self = Self {
        stored: 0.0,
        weight: 0.0,
        count: 0,
        extremes: (f64::INFINITY, f64::NEG_INFINITY),
        shrink: 1.0 / f64::MIN_POSITIVE,
        mean: 0.0,
        squares: 0.0,
    };

    #[inline]
    fn add_cell(&mut self, value: f64, weight: f64) {
        self.stored += weight;
        if value.is_nan() {
            return;
        }
        self.count += 1;
        self.extremes = (self.extremes.0.min(value), self.extremes.1.max(value));
        if (value * self.shrink).abs() >= 2.0 {
            let shrink = unit_of(value).recip();
            let change = shrink / self.shrink;
            (self.mean, self.squares) = (self.mean * change, self.squares * change * change);
            self.shrink = shrink;
        }
        self.add(value * self.shrink, weight);
    }

    #[inline]
    fn add(&mut self, value: f64, weight: f64) {
        /// Past this ratio of weights, a step from the old mean loses half the digits.
        const SWAMPED: f64 = 1e-8;
        let (gap, before) = (value - self.mean, self.weight);
        self.weight += weight;
        if before < SWAMPED * weight {
            self.mean = value - gap * (before / self.weight);
            self.squares += before * gap * gap * (weight / self.weight);
        } else {
            self.mean += gap * (weight / self.weight);
            self.squares += weight * gap * (value - self.mean);
        }
    }

    fn finish(mut self, total: f64, weight_unit: f64) -> Moments {
        // Both sums add the same numbers in the same order if the feature has no zeros.
        let (zeros, nonzeros) = (total - self.stored, self.weight);
        if zeros > 0.0 {
            self.add(0.0, zeros);
        }
        let variance = self.squares / self.weight.max(f64::MIN_POSITIVE);
        let unit = self.shrink.recip();
        if self.count == 0 {
            self.extremes = (0.0, 0.0);
        }
        Moments {
            zeros: zeros * weight_unit,
            nonzeros: nonzeros * weight_unit,
            count: self.count,
            extremes: self.extremes,
            mean: self.mean * unit,
            variance: variance * unit * unit,
            deviation: (variance.sqrt() * unit).min(f64::MAX),
        }
    }
}

/// How large each feature's values are, from one pass that is quick enough for every fit. Each row of
/// positive weight counts once.
pub(crate) struct Extents {
    /// The number of those rows.
    pub(crate) nrows: usize,
    /// The sum of the squares.
    pub(crate) squares: Vec<f64>,
    pub(super) lows: Vec<f64>,
    pub(super) highs: Vec<f64>,
    /// The least magnitude above 0, or infinity.
    pub(super) finest: Vec<f64>,
    pub(super) nonzeros: Vec<u64>,
}

impl Extents {
    pub(crate) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let width = data.nfeatures();
        let mut extents = Self {
            nrows: data.counted_rows().count(),
            squares: vec![0.0; width],
            lows: vec![f64::INFINITY; width],
            highs: vec![f64::NEG_INFINITY; width],
            finest: vec![f64::INFINITY; width],
            nonzeros: vec![0; width],
        };
        let mut buffer = Vec::new();
        vectorised!(|_| {
            for row in data.counted_rows() {
                add_row(
                    data.records().read_row(row, &mut buffer),
                    &mut extents.squares,
                    &mut extents.lows,
                    &mut extents.highs,
                    &mut extents.finest,
                    &mut extents.nonzeros,
                );
            }
        });
        for at in (0..width).filter(|&at| extents.nonzeros[at] < extents.nrows as u64) {
            extents.lows[at] = extents.lows[at].min(0.0);
            extents.highs[at] = extents.highs[at].max(0.0);
        }
        extents
    }

    /// The greatest value less the least.
    pub(super) fn range(&self, feature: usize) -> f64 {
        self.highs[feature] - self.lows[feature]
    }

    /// The largest magnitude.
    pub(super) fn peak(&self, feature: usize) -> f64 {
        self.highs[feature].max(-self.lows[feature])
    }
}

/// Takes the arrays apart, so that a dense row's loop is known not to overlap them, and vectorises.
#[inline(always)]
fn add_row(
    row: Row<'_>,
    squares: &mut [f64],
    lows: &mut [f64],
    highs: &mut [f64],
    finest: &mut [f64],
    nonzeros: &mut [u64],
) {
    let width = squares.len();
    let (lows, highs) = (&mut lows[..width], &mut highs[..width]);
    let (finest, nonzeros) = (&mut finest[..width], &mut nonzeros[..width]);
    let lesser = |a: f64, b: f64| if a < b { a } else { b };
    let mut add = |at: usize, value: f64| {
        squares[at] += value * value;
        lows[at] = lesser(value, lows[at]);
        highs[at] = -lesser(-value, -highs[at]);
        let size = if value == 0.0 { f64::INFINITY } else { value };
        finest[at] = lesser(size.abs(), finest[at]);
        nonzeros[at] = nonzeros[at].wrapping_add(u64::from(value != 0.0));
    };
    match row {
        Row::Dense(values) => {
            for (at, &value) in (0..width).zip(&values[..width]) {
                add(at, value);
            }
        }
        Row::Sparse(columns, values) => {
            for (&at, &value) in columns.iter().zip(values) {
                add(at, value);
            }
        }
    }
}

/// A value, and the weight of the rows that have it.
pub(crate) type Weighted = (f64, f64);

/// Each feature's known values in the rows of positive weight. Its zeros are one entry.
pub(crate) fn sorted_values(data: &TrainingSet<'_>) -> Vec<Vec<Weighted>> {
    let zeros = |weight| Vec::from_iter((weight > 0.0).then_some((0.0, weight)));
    let mut columns: Vec<_> = Moments::of(data).iter().map(|c| zeros(c.zeros)).collect();
    for row in data.counted_rows() {
        let known = data.records().row(row).filter(|cell| !cell.1.is_nan());
        known.for_each(|(column, value)| columns[column].push((value, data.weight(row))));
    }
    (columns.iter_mut()).for_each(|values| values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0)));
    columns
}

/// The features that vary, or are missing in some rows only, by their numbers in `data`. Each comes with
/// its distinct known values, ascending.
pub(crate) fn varying_features(data: &TrainingSet<'_>) -> (Vec<usize>, Vec<Vec<Weighted>>) {
    let (is_wide, data) = (data.few_occurring().is_some(), &data.narrowed());
    let mut has_gaps = vec![false; data.nfeatures()];
    for row in data.counted_rows() {
        (data.records().row(row)).for_each(|(column, value)| has_gaps[column] |= value.is_nan());
    }
    let (mut features, mut columns) = (Vec::new(), Vec::new());
    for (column, mut values) in sorted_values(data).into_iter().enumerate() {
        values.dedup_by(|next, kept| {
            let is_same = next.0 == kept.0;
            kept.1 += if is_same { next.1 } else { 0.0 };
            is_same
        });
        if values.len() + usize::from(has_gaps[column]) > 1 {
            let declared = data.schema().declared_feature(column).filter(|_| is_wide);
            features.push(declared.unwrap_or(column));
            columns.push(values);
        }
    }
    (features, columns)
}

/// Each of the `features`' cells, as `(row, value)`, in the rows that count. The features ascend.
pub(crate) fn nonzero_cells(
    x: &Features<'_>,
    features: &[usize],
    data: &TrainingSet<'_>,
) -> Vec<Vec<(usize, f64)>> {
    let mut columns = vec![Vec::new(); features.len()];
    if features.is_empty() {
        return columns;
    }
    for row in data.counted_rows() {
        for (feature, value) in x.row(row) {
            // Usually all the features are listed.
            let own_place = (features.get(feature) == Some(&feature)).then_some(feature);
            if let Some(at) = own_place.or_else(|| features.binary_search(&feature).ok()) {
                columns[at].push((row, value));
            }
        }
    }
    columns
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    fn assert_close(ours: f64, expected: f64, scale: f64) {
        assert!((ours - expected).abs() <= scale, "{ours} for {expected}");
    }

    #[test]
    fn moments_match_two_plain_passes_in_any_unit_and_storage() {
        for seed in 0..60 {
            let mut random = generator(seed);
            let x = Array2::from_shape_fn((30, 8), |(_, at)| match random.gen_range(0..8) {
                draw if draw < at => 0.0,
                7 if at % 2 == 1 => f64::NAN,
                _ => random.gen_range(-9.0..9.0),
            });
            let weights: Vec<f64> = (0..30).map(|_| random.gen_range(0..4).into()).collect();
            let unit = [1.0, 1e300, 1e-300][seed as usize % 3];
            let weight_unit = [1.0, 1e305, 1e-305, 0.1][seed as usize % 4];
            let dense = Features::from(&x * unit);
            let stored = [Features::from(dense.to_sparse()), dense];
            let rows = weights
                .iter()
                .map(|weight| weight * weight_unit)
                .enumerate();
            let ours = Moments::of_rows(&stored[seed as usize / 30], rows);
            for (ours, column) in ours.iter().zip(x.columns()) {
                let copies = column.iter().zip(&weights);
                let copies = copies.flat_map(|(&value, &weight)| vec![value; weight as usize]);
                let known = ndarray::Array1::from_iter(copies.filter(|value| !value.is_nan()));
                let [low, high] =
                    [f64::min, f64::max].map(|of| known.fold(known[0], |a, &b| of(a, b)));
                let zeros = known.iter().filter(|&&value| value == 0.0).count();
                assert_close(ours.mean / unit, known.mean().unwrap(), 1e-12);
                assert_close(ours.deviation / unit, known.std(0.0), 1e-12);
                assert_close(ours.range() / unit, high - low, 1e-12);
                assert_close(ours.peak() / unit, high.max(-low), 1e-12);
                assert_close(ours.zeros / weight_unit, zeros as f64, 1e-12);
                assert_close(
                    ours.nonzeros / weight_unit,
                    (known.len() - zeros) as f64,
                    1e-12,
                );
                assert_eq!(ours.is_constant(), low == high);
            }
        }
    }

    #[test]
    fn offsets_and_uneven_weights_cost_no_accuracy() {
        let offset = Moments::of_column(&[1e9, 1e9 + 1.0, 1e9 + 5.0], &[1.0; 3]);
        assert_close(offset.variance, 14.0 / 3.0, 1e-6);
        let uneven = Moments::of_column(&[1e10, 0.1, 0.3], &[1e-40, 1.0, 1.0]);
        assert_close(uneven.deviation, 0.1, 1e-12);
        let widest = Moments::of_column(&[f64::MAX, f64::MIN], &[f64::MAX; 2]);
        assert_eq!((widest.mean, widest.deviation.is_finite()), (0.0, true));
    }

    #[test]
    fn a_feature_is_constant_if_its_counted_values_differ_only_by_rounding() {
        let is_constant =
            |values: [f64; 3]| Moments::of_column(&values, &[0.3, 0.7, 0.0]).is_constant();
        for size in [0.0, 0.1, -1e300, 1e-300] {
            assert!(is_constant([size, size, 5.0]) && is_constant([size, f64::NAN, 5.0]));
            assert_eq!(is_constant([size, size * (1.0 + 1e-13), 5.0]), size == 0.0);
        }
        assert!(is_constant([0.3, 0.1 + 0.2, 5.0]) && is_constant([f64::NAN; 3]));
    }
}
