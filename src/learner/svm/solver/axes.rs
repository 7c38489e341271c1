//! The axes in which the solvers work.
//!
//! Large features that point the same way, as all those with an offset do, differ only in their last
//! digits, which a Gram matrix loses. Turning their axes parts them, and changes neither ‖w‖ nor w·z.

use std::sync::Arc;

use super::effort;
use super::heavy::Heavy;
use crate::data::{Design, DesignCells, Extents, TrainingSet};
use crate::numeric::simd::dot;

/// Each step takes time in the square of the number of heavy columns.
const MOST_HEAVY: usize = 64;
/// Where the Gram matrix is cheap, more than this cost more than they save.
const MOST_HEAVY_IF_NARROW: usize = 8;
/// Turning takes time in the square of this.
const MOST_TURNED: usize = 512;
/// Two columns with a smaller cosine are far enough apart.
const LARGEST_COSINE: f64 = 0.3;
const MOST_SWEEPS: usize = 8;

/// A plane rotation of two features.
struct Turn {
    features: [usize; 2],
    cosine: f64,
    sine: f64,
}

#[derive(Default)]
pub(super) struct Axes {
    turns: Vec<Turn>,
    /// `None` if nothing is turned.
    cells: Option<Arc<DesignCells>>,
    pub(super) heavy: Heavy,
}

impl Axes {
    pub(super) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached(|| Self::new(data))
    }

    fn new(data: &TrainingSet<'_>) -> Self {
        let extents = Extents::of(data);
        // Turned columns are filled in, so sparse data has room for few.
        let room = data.records().stored_values().len() / data.nrows();
        let most = room.clamp(MOST_HEAVY, MOST_TURNED);
        let large = dominant(&extents.squares, extents.nrows, most);
        if large.is_empty() {
            return Self::default();
        }
        let cell = |row: usize, feature: usize| match data.weight(row) > 0.0 {
            true => data.records().stored_row(row).get(feature),
            false => 0.0,
        };
        let column = |&feature: &usize| (0..data.nrows()).map(|row| cell(row, feature)).collect();
        let mut columns: Vec<Vec<f64>> = large.iter().map(column).collect();
        let turns = turn_apart(&large, &mut columns);

        let mut squares = extents.squares.clone();
        (large.iter().zip(&columns)).for_each(|(&at, column)| squares[at] = dot(column, column));
        let turned = if turns.is_empty() { &[] } else { &large[..] };
        let cells = DesignCells::replacing(data, turned, |row, at| columns[at][row]);
        let design = Design::reading(data, cells.clone());
        let most = match effort::is_narrow_and_dense(&design) {
            true => MOST_HEAVY_IF_NARROW,
            false => MOST_HEAVY,
        };
        Self {
            heavy: Heavy::new(&design, dominant(&squares, extents.nrows, most)),
            turns,
            cells,
        }
    }

    pub(super) fn design<'a>(&self, data: &'a TrainingSet<'_>) -> Design<'a> {
        Design::reading(data, self.cells.clone())
    }

    /// Brings weights back to the features' own axes.
    pub(super) fn turn_back(&self, weights: &mut [f64]) {
        for turn in self.turns.iter().rev() {
            let [a, b] = turn.features;
            (weights[a], weights[b]) = rotate(weights[a], weights[b], turn.cosine, -turn.sine);
        }
    }
}

fn rotate(a: f64, b: f64, cosine: f64, sine: f64) -> (f64, f64) {
    (cosine * a - sine * b, sine * a + cosine * b)
}

/// The largest set of at `most` features, ascending, each of which has more `squares` than the
/// intercept and all the others together.
fn dominant(squares: &[f64], nrows: usize, most: usize) -> Vec<usize> {
    let (mut features, small): (Vec<usize>, Vec<usize>) =
        (0..squares.len()).partition(|&at| squares[at] > nrows as f64);
    features.sort_by(|&a, &b| squares[b].total_cmp(&squares[a]));
    let mut rest = (small.iter()).fold(nrows as f64, |sum, &at| sum + squares[at]);
    while let Some(&last) = features.last()
        && (features.len() > most || squares[last] <= rest)
    {
        rest += squares[last];
        features.pop();
    }
    features.sort_unstable();
    features
}

/// One-sided Jacobi rotations, which are accurate however the columns' sizes differ.
fn turn_apart(features: &[usize], columns: &mut [Vec<f64>]) -> Vec<Turn> {
    let mut turns = Vec::new();
    let mut squares: Vec<f64> = columns.iter().map(|column| dot(column, column)).collect();
    for _ in 0..MOST_SWEEPS {
        let before = turns.len();
        for a in 0..columns.len() {
            let (first, later) = columns[a..].split_at_mut(1);
            for (b, second) in (a + 1..).zip(later) {
                let product = dot(&first[0], second);
                if product.abs() > LARGEST_COSINE * squares[a].sqrt() * squares[b].sqrt() {
                    let cotangent = (squares[b] - squares[a]) / (2.0 * product);
                    let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
                    let cosine = tangent.hypot(1.0).recip();
                    let sine = cosine * tangent;
                    for (x, y) in first[0].iter_mut().zip(second.iter_mut()) {
                        (*x, *y) = rotate(*x, *y, cosine, sine);
                    }
                    (squares[a], squares[b]) = (dot(&first[0], &first[0]), dot(second, second));
                    let features = [features[a], features[b]];
                    turns.push(Turn {
                        features,
                        cosine,
                        sine,
                    });
                }
            }
        }
        if turns.len() == before {
            break;
        }
    }
    turns
}
