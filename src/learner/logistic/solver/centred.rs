//! The design that the solver reads, with large offsets taken off its features, and the passes over it.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, cast_slice_mut};

use crate::data::{Design, DesignCells, DesignRow, Outliers, TrainingSet};
use crate::numeric::{Lanes, PerRow, TILE_ROWS, Tile, keep_lanes, vectorised};

/// Past this ratio of mean to deviation, centring by sums would cost a third of the digits.
const LARGEST_OFFSET: f64 = 1e3;

/// The intercept is free, so it makes up for any offset exactly.
pub(crate) struct Centred<'a> {
    pub(super) data: &'a TrainingSet<'a>,
    /// Lacks dense features. Those are widened and centred as they are read, and never copied whole.
    pub(super) design: Design<'a>,
    is_dense: bool,
    pub(super) outliers: Arc<Outliers>,
    offsets: Arc<Offsets>,
}

struct Offsets {
    /// Ascending.
    features: Vec<usize>,
    means: Vec<f64>,
    /// `None` if the data's own serve.
    cells: Option<Arc<DesignCells>>,
}

impl<'a> Centred<'a> {
    pub(crate) fn of(data: &'a TrainingSet<'a>) -> Self {
        let offsets = data.cached(|| Offsets::new(data));
        Self {
            data,
            design: Design::without_dense(data, offsets.cells.clone()),
            is_dense: Design::reads_densely(data),
            outliers: Outliers::of(data),
            offsets,
        }
    }

    pub(super) fn is_dense(&self) -> bool {
        self.is_dense
    }

    /// The cells that a pass over all rows reads.
    pub(super) fn stored_cells(&self) -> usize {
        let dense = usize::from(self.is_dense) * self.data.nrows() * self.data.nfeatures();
        dense + self.design.stored_cells()
    }

    /// A whole row.
    #[inline(always)]
    pub(super) fn row<'b>(&'b self, at: usize, buffer: &'b mut Vec<f64>) -> DesignRow<'b> {
        let mut row = self.design.row(at);
        if self.is_dense {
            row.dense = self.dense_rows(at..at + 1, buffer);
        }
        row
    }

    /// The number of leading rows whose features fill tiles.
    pub(super) fn tiled_rows(&self) -> usize {
        usize::from(self.is_dense) * self.design.nrows() / TILE_ROWS * TILE_ROWS
    }

    /// The features of the rows from `first` on.
    pub(super) fn tile<'b>(&'b self, first: usize, buffer: &'b mut Vec<f64>) -> Tile<'b> {
        let (bytes, end) = (self.data.records().stored_bytes(), first + TILE_ROWS);
        let per_row = bytes.len() / self.data.nrows();
        let next = bytes.get(end * per_row..(end + TILE_ROWS) * per_row);
        let rows = self.dense_rows(first..end, buffer);
        Tile::new(rows, next.unwrap_or_default())
    }

    fn dense_rows<'b>(&'b self, rows: Range<usize>, buffer: &'b mut Vec<f64>) -> &'b [f64] {
        let (x, offsets) = (self.data.records(), &self.offsets);
        if offsets.features.is_empty() {
            return x.read_dense_rows(rows, buffer);
        }
        buffer.clear();
        buffer.extend_from_slice(x.read_dense_rows(rows, &mut Vec::new()));
        for row in buffer.chunks_exact_mut(x.ncols()) {
            (offsets.features.iter().zip(&offsets.means)).for_each(|(&at, mean)| row[at] -= mean);
        }
        buffer
    }

    /// What has been taken off a feature.
    pub(super) fn offset(&self, feature: usize) -> f64 {
        let place = self.offsets.features.binary_search(&feature);
        place.map_or(0.0, |at| self.offsets.means[at])
    }

    /// The intercept that these weights have on the features as they were given.
    pub(super) fn intercept(&self, weights: &[f64]) -> f64 {
        let offsets = self.offsets.features.iter().zip(&self.offsets.means);
        let shift: f64 = offsets.map(|(&at, mean)| weights[at] * mean).sum();
        weights[self.design.intercept()] - shift
    }
}

impl Offsets {
    fn new(data: &TrainingSet<'_>) -> Self {
        let moments = Outliers::usual_moments(data);
        let (features, means): (Vec<usize>, Vec<f64>) = (moments.iter().enumerate())
            .filter(|(_, of)| !of.is_constant() && of.mean.abs() > LARGEST_OFFSET * of.deviation)
            .filter(|(_, of)| of.zeros == 0.0)
            .map(|(feature, of)| (feature, of.mean))
            .unzip();
        let centred = |row, at: usize| data.records().get(row, features[at]) - means[at];
        let replaced = match Design::reads_densely(data) {
            true => &[],
            false => &features[..],
        };
        Self {
            cells: DesignCells::replacing(data, replaced, centred),
            features,
            means,
        }
    }
}

/// For eight problems at once, writes Z·`vector` to `image`, and Zᵀ·diag(`curvatures`)·Z·`vector` to `product`.
pub(super) fn hessian_product(
    centred: &Centred<'_>,
    curvatures: &[Lanes],
    vector: &[Lanes],
    image: &mut [Lanes],
    product: &mut [Lanes],
) {
    product.fill(Lanes::ZERO);
    let (design, tiled, mut buffer) = (&centred.design, centred.tiled_rows(), Vec::new());
    vectorised!(|simd| {
        for first in (0..tiled).step_by(TILE_ROWS) {
            let tile = centred.tile(first, &mut buffer);
            let mut sums = tile.times(vector);
            for (at, sum) in (first..).zip(&mut sums) {
                let rest = design.row(at);
                image[at] = *sum + rest.dot_lanes(simd, vector);
                *sum = image[at] * curvatures[at];
                rest.add_to_lanes(simd, product, *sum);
            }
            tile.add_to(product, &sums);
        }
        for at in tiled..design.nrows() {
            let row = centred.row(at, &mut buffer);
            image[at] = row.dot_lanes(simd, vector);
            row.add_to_lanes(simd, product, image[at] * curvatures[at]);
        }
    });
}

/// Sums over the rows, of one column z, in the order of a tile's moments.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ColumnSums {
    /// Σ slope·z.
    pub(super) gradient: Lanes,
    /// Σ curvature·z.
    pub(super) first: Lanes,
    /// Σ curvature·z².
    pub(super) second: Lanes,
}

pub(super) fn column_sums(
    centred: &Centred<'_>,
    slopes: &[Lanes],
    curvatures: &[Lanes],
    sums: &mut [ColumnSums],
) {
    sums.fill(ColumnSums::default());
    let (tiled, mut buffer) = (centred.tiled_rows(), Vec::new());
    for first in (0..tiled).step_by(TILE_ROWS) {
        let of_tile = |values: &[Lanes]| -> PerRow { from_fn(|at| values[first + at]) };
        let tile = centred.tile(first, &mut buffer);
        tile.add_moments(cast_slice_mut(sums), &of_tile(slopes), &of_tile(curvatures));
    }
    vectorised!(|_| {
        for (at, (&slope, &curvature)) in slopes.iter().zip(curvatures).enumerate() {
            let row = match at < tiled {
                true => centred.design.row(at),
                false => centred.row(at, &mut buffer),
            };
            for (sums, &value) in sums.iter_mut().zip(row.dense) {
                keep_lanes();
                sums.add(slope, curvature, value);
            }
            for (&column, &value) in row.cells.iter().zip(row.values) {
                sums[column as usize].add(slope, curvature, value);
            }
            for &column in row.units {
                sums[column as usize].add(slope, curvature, 1.0);
            }
        }
    });
}

impl ColumnSums {
    #[inline(always)]
    fn add(&mut self, slope: Lanes, curvature: Lanes, value: f64) {
        self.gradient += slope * value;
        self.first += curvature * value;
        self.second += curvature * (value * value);
    }
}
