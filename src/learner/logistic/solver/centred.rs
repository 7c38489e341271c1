//! The design that the solver reads, with large offsets taken off its features.

use std::ops::Range;
use std::sync::Arc;

use crate::data::{Design, DesignCells, DesignRow, Outliers, TrainingSet};
use crate::numeric::tile::{TILE_ROWS, Tile};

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
        Tile::new(
            self.dense_rows(first..end, buffer),
            next.unwrap_or_default(),
        )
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
        let Offsets {
            features, means, ..
        } = &*self.offsets;
        features.binary_search(&feature).map_or(0.0, |at| means[at])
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
