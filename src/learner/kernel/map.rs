//! Fitting the kernel's feature map: each feature's quantile transform, and the width around the landmarks.

use std::sync::Arc;

use crate::data::{
    FeatureMatrix, Features, Occurring, TrainingSet, Weighted, between, varying_features,
};
use crate::model::{KernelMap, Ranks, interpolate};
use crate::numeric::{View, add_product, vectorised};
use crate::parallel;

/// The quantiles between which a rank is interpolated.
const SEGMENTS: f64 = 32.0;

/// Those of a table that must not tell the rows' values.
const COARSE_QUANTILES: [f64; 9] = [0.01, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 0.99];

impl Ranks {
    /// Unless `by_rank`, this only leaves out the constant features.
    pub(crate) fn new(data: &TrainingSet<'_>, by_rank: bool) -> Self {
        let (features, columns) = varying_features(data);
        let knots_of = |values: Vec<Weighted>| if by_rank { knots(&values) } else { Vec::new() };
        Self {
            features: Occurring::new(features, data.nfeatures()),
            knots: columns.into_iter().map(knots_of).collect(),
        }
    }

    /// As [`Self::new`], but no knot is a cell, and a feature in which too few rows differ is left out.
    pub(crate) fn supported(data: &TrainingSet<'_>, by_rank: bool) -> Self {
        let (features, columns) = varying_features(&data.weighted_by_source());
        let least = data.support().least_share();
        let (mut kept, mut knots) = (Vec::new(), Vec::new());
        for (feature, values) in features.into_iter().zip(columns) {
            if let Some(found) = coarse_knots(&values, least) {
                kept.push(feature);
                knots.push(if by_rank { found } else { Vec::new() });
            }
        }
        Self {
            features: Occurring::new(kept, data.nfeatures()),
            knots,
        }
    }

    pub(crate) fn of_rows(&self, x: &Features<'_>, rows: &[usize]) -> FeatureMatrix {
        let rows = rows.iter().map(|&row| self.of_row(x.stored_row(row)));
        Features::from_rows(self.knots.len(), rows)
    }
}

impl KernelMap {
    /// With these `ranked` rows as the landmarks, and `gamma` divided by their mean squared distance.
    pub(crate) fn around(ranks: Arc<Ranks>, ranked: &Features<'_>, gamma: f64) -> Self {
        let mut map = Self::new(ranks, ranked.transposed(), gamma);
        let count = ranked.nrows() as f64;
        let mean = |place| map.landmarks.row(place).map(|cell| cell.1).sum::<f64>() / count;
        let of_centre: f64 = (0..map.landmarks.nrows())
            .map(|place| mean(place).powi(2))
            .sum();
        let mean_square = 2.0 * (map.squared_norms.iter().sum::<f64>() / count - of_centre);
        if mean_square > 0.0 {
            map.gamma = (gamma / mean_square).clamp(f64::MIN_POSITIVE, f64::MAX);
        }
        map
    }

    /// The landmarks' similarities to each other, row after row.
    pub(crate) fn own_similarities(&self) -> Vec<f64> {
        let points = self.landmarks.transposed();
        SimilarityTables::new(self).of_all(&points)
    }
}

/// Enough rows to repay reading the landmarks.
pub(super) const ROWS_PER_JOB: usize = 256;

/// Compares many rows with the landmarks at once. For dense landmarks that is one matrix product, which reads
/// them once and not for each row. Its last bits differ from a prediction's.
pub(super) struct SimilarityTables<'a> {
    map: &'a KernelMap,
    dense_landmarks: Option<Vec<f64>>,
}

impl<'a> SimilarityTables<'a> {
    pub(super) fn new(map: &'a KernelMap) -> Self {
        let is_dense = !map.landmarks.is_sparse();
        Self {
            map,
            dense_landmarks: is_dense.then(|| map.landmarks.each_stored().collect()),
        }
    }

    /// Those of some `rows` of `ranked`, row after row.
    pub(super) fn of(&self, ranked: &Features<'_>, rows: &[usize]) -> Vec<f64> {
        let (width, count) = (ranked.ncols(), self.map.nlandmarks());
        let Some(landmarks) = self.dense_landmarks.as_ref().filter(|_| width > 0) else {
            let cells = |&row: &usize| Vec::from_iter(ranked.row(row));
            let of_row = |row| self.map.similarities_of_ranks(&cells(row));
            return rows.iter().flat_map(of_row).collect();
        };
        let mut points = vec![0.0; rows.len() * width];
        for (point, &row) in points.chunks_mut(width).zip(rows) {
            ranked.row(row).for_each(|(at, rank)| point[at] = rank);
        }
        let mut table = vec![0.0; rows.len() * count];
        let left = View::rows(&points, rows.len(), width);
        add_product(&mut table, 1.0, left, View::rows(landmarks, width, count));
        vectorised!(|simd| {
            for (products, point) in table.chunks_mut(count).zip(points.chunks(width)) {
                (self.map).finish_similarities(simd, simd.dot(point, point), products);
            }
        });
        table
    }

    pub(super) fn of_all(&self, ranked: &Features<'_>) -> Vec<f64> {
        let rows = Vec::from_iter(0..ranked.nrows());
        let jobs = Vec::from_iter(rows.chunks(ROWS_PER_JOB));
        parallel::map(jobs.len(), |job| self.of(ranked, jobs[job])).concat()
    }
}

/// A value's rank is the share of the weight below it, and half of its own. All are then shifted so that
/// 0 stays 0, which keeps sparse rows sparse and changes no distance.
fn knots(values: &[Weighted]) -> Vec<(f64, f64)> {
    let total: f64 = values.iter().map(|(_, weight)| weight).sum();
    let (mut knots, mut below) = (Vec::new(), 0.0);
    for (at, &(value, weight)) in values.iter().enumerate() {
        let through = below + weight / total;
        let holds_quantile = (below * SEGMENTS).floor() < (through * SEGMENTS).floor();
        if holds_quantile || at == 0 || at + 1 == values.len() {
            knots.push((value, below.midpoint(through)));
        }
        below = through;
    }
    with_zero_at_zero(knots)
}

/// Each knot lies a quarter of the way from a value to its neighbour. The ends have a weight above `least` at
/// or beyond them. `None` if that leaves one value.
fn coarse_knots(values: &[Weighted], least: f64) -> Option<Vec<(f64, f64)>> {
    let sums = values.iter().scan(0.0, |sum, (_, weight)| {
        *sum += weight;
        Some(*sum)
    });
    let through = Vec::from_iter(sums);
    let total = *through.last()?;
    let reaching = |weight: f64| through.partition_point(|&sum| sum < weight);
    let (first, last) = (reaching(least), reaching(total - least));
    if first >= last {
        return None;
    }
    let inner = COARSE_QUANTILES.map(|quantile| reaching(quantile * total).clamp(first, last));
    let mut places = [&[first], &inner[..], &[last]].concat();
    places.dedup();
    let knot = |at: usize| {
        let value = match at == last {
            true => between(values[at - 1].0, values[at].0, 0.75),
            false => between(values[at].0, values[at + 1].0, 0.25),
        };
        (value, (through[at] - values[at].1 / 2.0) / total)
    };
    let mut knots = Vec::from_iter(places.into_iter().map(knot));
    // Values may be too close to have two numbers between them.
    knots.dedup_by_key(|knot| knot.0);
    Some(with_zero_at_zero(knots))
}

fn with_zero_at_zero(mut knots: Vec<(f64, f64)>) -> Vec<(f64, f64)> {
    let of_zero = interpolate(&knots, 0.0);
    knots.iter_mut().for_each(|(_, rank)| *rank -= of_zero);
    knots
}
