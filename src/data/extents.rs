//! How large each feature's values are, from one pass that is quick enough for every fit.

use std::sync::Arc;

use super::row::Row;
use super::training::TrainingSet;
use crate::numeric::simd::vectorised;

/// A value per feature, over the rows of positive weight, each counted once.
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
        vectorised(
            #[inline(always)]
            |_| {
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
            },
        );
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
