//! An approximate inverse of each lane's Hessian.
//!
//! The intercept is eliminated exactly, which centres the columns without touching the data. For
//! the rest a lane uses the diagonal, until slow progress pays for a Cholesky factor. On tall dense
//! data, a close solve joins the columns' correlations to that diagonal from the start.

use super::centred::{Centred, ColumnSums};
use super::gram::{CentredColumns, Correlations, ROUNDING};
use crate::numeric::{Aligned, Cholesky, LANES, Lanes, Simd, keep_lanes};

/// Keeps a lane's factor within 32 MiB. Wider problems keep the diagonal.
const MAX_FACTORED: usize = 2048;
/// Past this, a fresh Newton step does more than further passes on the old one.
const MAX_PASSES: usize = 1000;
/// The share added to the factored diagonal, which keeps equal columns apart.
const JITTER: f64 = 1e-10;
/// In wide, sparse data the penalty alone curves most directions. The full diagonal would scatter
/// those equal eigenvalues (Hsia, Chiang & Lin 2018), so only this share of it is used.
const SPARSE_DAMPING: f64 = 0.02;

pub(super) struct Preconditioner {
    intercept: usize,
    /// The share of the loss's curvature that goes into the diagonal.
    damping: f64,
    /// The columns' means, weighted by the rows' curvatures.
    means: Aligned<Lanes>,
    /// Zero for a column left out.
    inverse_diagonal: Aligned<Lanes>,
    factors: [Option<Factor>; LANES],
}

struct Factor {
    columns: Vec<usize>,
    cholesky: Cholesky,
    /// Whether its matrix has a diagonal of ones, and so follows the lane's own as that changes.
    is_relative: bool,
}

impl Preconditioner {
    pub(super) fn new(centred: &Centred<'_>) -> Self {
        let design = &centred.design;
        Self {
            intercept: design.intercept(),
            damping: if centred.is_dense() {
                1.0
            } else {
                SPARSE_DAMPING
            },
            means: Aligned::zeros(design.width()),
            inverse_diagonal: Aligned::zeros(design.width()),
            factors: Default::default(),
        }
    }

    /// The Hessian products that one Newton step may take before a factor would be cheaper.
    pub(super) fn patience(centred: &Centred<'_>) -> usize {
        // Work is in multiply-adds of a dense matrix product, which are much the fastest.
        /// Copying a dense cell into a block, centred and weighted.
        const GATHERING: f64 = 40.0;
        /// The scattered addition for a pair of sparse cells, each pair counted twice.
        const SPARSE_PAIR: f64 = 10.0;
        /// A pass's work for each dense cell, sparse cell and column.
        const PASS: [f64; 3] = [8.0, 20.0, 100.0];
        /// The Newton steps that share the price of one factor.
        const STEPS_SERVED: f64 = 2.0;
        /// A well-conditioned step takes up to about this many passes.
        const FEWEST_PASSES: usize = 12;
        let design = &centred.design;
        if design.width() > MAX_FACTORED {
            return MAX_PASSES;
        }
        let (width, cells) = (design.width() as f64, centred.stored_cells() as f64);
        let [dense_cell, sparse_cell, column] = PASS;
        let (building, cell) = match centred.is_dense() {
            true => (cells * (width / 2.0 + GATHERING), dense_cell),
            false => (
                SPARSE_PAIR * cells * cells / design.nrows() as f64,
                sparse_cell,
            ),
        };
        let factoring = LANES as f64 * (building + width.powi(3) / 6.0);
        let passes = factoring / (cell * cells + column * width) / STEPS_SERVED;
        (passes as usize).clamp(FEWEST_PASSES, MAX_PASSES)
    }

    /// Whether [`Self::correlate`] should save more passes than it costs. That goes by the data
    /// alone, so that a solution does not depend on its companions.
    pub(super) fn correlations_pay(centred: &Centred<'_>, tolerance: f64) -> bool {
        /// A looser solve takes few passes in any case.
        const CLOSE: f64 = 1e-4;
        /// About what a close solve saves on correlated features, and about what it still takes.
        const PASSES: f64 = 16.0;
        /// A triangular solve waits on memory, so its multiply-adds cost this many of a pass's.
        const SOLVING: f64 = 4.0;
        let (design, lanes) = (&centred.design, LANES as f64);
        let (nrows, width) = (design.nrows() as f64, design.width() as f64);
        // A label with unknown cells has row weights of its own, and so its own correlations.
        let sharers = match centred.data.labels().has_unknown() {
            true => 1,
            false => design.nlabels().div_ceil(LANES),
        };
        let building = nrows * width * width / 2.0 / sharers as f64;
        let using = lanes * width * width * (width / 3.0 + PASSES * SOLVING);
        centred.is_dense()
            && tolerance < CLOSE
            && design.width() <= MAX_FACTORED
            && centred.outliers.rows.is_empty()
            && building + using < PASSES * 2.0 * lanes * nrows * width
    }

    #[inline(always)]
    pub(super) fn update(
        &mut self,
        _: Simd<'_>,
        sums: &[ColumnSums],
        ridge: &[Lanes],
        used: &[Lanes],
    ) {
        let total = sums[self.intercept].first + f64::MIN_POSITIVE;
        let inverse_total = Lanes::splat(1.0) / total;
        for (column, sums) in sums.iter().enumerate() {
            keep_lanes();
            let mean = sums.first * inverse_total;
            let centred = (sums.second - sums.first * mean).positive_part();
            let diagonal = centred * self.damping + sums.second * ROUNDING + ridge[column];
            self.means[column] = mean.where_positive(used[column]);
            self.inverse_diagonal[column] =
                (Lanes::splat(1.0) / diagonal).where_positive(used[column]);
        }
        self.means[self.intercept] = Lanes::ZERO;
        self.inverse_diagonal[self.intercept] = inverse_total.where_positive(used[self.intercept]);
    }

    /// Writes M⁻¹·`residual` for the lanes that are `active`, and gives its product with `residual`.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        _: Simd<'_>,
        residual: &[Lanes],
        active: Lanes,
        out: &mut [Lanes],
    ) -> Lanes {
        let of_intercept = residual[self.intercept];
        for (column, out) in out.iter_mut().enumerate() {
            keep_lanes();
            let centred = residual[column] - self.means[column] * of_intercept;
            *out = centred * self.inverse_diagonal[column];
        }
        for (lane, factor) in self.factors.iter().enumerate() {
            if let Some(factor) = factor
                && active[lane] > 0.0
            {
                let scale = |at: usize| match factor.is_relative {
                    true => self.inverse_diagonal[at][lane].sqrt(),
                    false => 1.0,
                };
                let centre = |&at: &usize| {
                    (residual[at][lane] - self.means[at][lane] * of_intercept[lane]) * scale(at)
                };
                let mut solved: Vec<f64> = factor.columns.iter().map(centre).collect();
                factor.cholesky.solve(&mut solved);
                for (&column, value) in factor.columns.iter().zip(solved) {
                    out[column][lane] = value * scale(column);
                }
            }
        }
        let (mut shift, mut product) = (Lanes::ZERO, Lanes::ZERO);
        for ((&out, &mean), &residual) in out.iter().zip(&self.means).zip(residual) {
            keep_lanes();
            shift += out * mean;
            product += out * (residual - mean * of_intercept);
        }
        out[self.intercept] = out[self.intercept] - shift;
        product
    }

    pub(super) fn is_factored(&self, lane: usize) -> bool {
        self.factors[lane].is_some()
    }

    /// Factors the Hessian that a lane would have if its curvature were the same in every row, as it
    /// is at a cold start.
    pub(super) fn correlate(&mut self, correlations: &Correlations, lane: usize, ridge: &[Lanes]) {
        let columns = self.used_columns(lane);
        // The root of the loss's share in the diagonal. The penalty has the rest, and is uncorrelated.
        let share = |&at: &usize| {
            let of_penalty = ridge[at][lane] * self.inverse_diagonal[at][lane];
            (1.0 - of_penalty).max(0.0).sqrt()
        };
        let (shares, size) = (Vec::from_iter(columns.iter().map(share)), columns.len());
        let mut matrix = vec![0.0; size * size];
        for (at, &column) in columns.iter().enumerate() {
            let (line, shared) = (&mut matrix[at * size..][..size], correlations.line(column));
            for other in at + 1..size {
                line[other] = shared[columns[other]] * shares[at] * shares[other];
            }
            line[at] = 1.0 + JITTER;
        }
        self.factors[lane] = Factor::new(matrix, columns, true);
    }

    /// Factors one lane's centred Hessian.
    pub(super) fn factor(
        &mut self,
        centred: &Centred<'_>,
        lane: usize,
        curvatures: &[Lanes],
        ridge: &[Lanes],
    ) {
        let (columns, width) = (self.used_columns(lane), centred.design.width());
        let size = columns.len();
        if width > MAX_FACTORED || size == 0 {
            return;
        }
        let mut places = vec![None; width];
        (0..size).for_each(|at| places[columns[at]] = Some(at));
        let used = CentredColumns {
            centred,
            places,
            means: columns.iter().map(|&at| self.means[at][lane]).collect(),
            row_weights: curvatures.iter().map(|row| row[lane]).collect(),
        };
        let mut hessian = used.gram();
        for (at, &column) in columns.iter().enumerate() {
            let jitter = JITTER / self.inverse_diagonal[column][lane];
            hessian[at * size + at] += ridge[column][lane] + jitter;
        }
        self.factors[lane] = Factor::new(hessian, columns, false);
    }

    /// Without the intercept.
    fn used_columns(&self, lane: usize) -> Vec<usize> {
        let is_used = |&at: &usize| at != self.intercept && self.inverse_diagonal[at][lane] > 0.0;
        (0..self.means.len()).filter(is_used).collect()
    }
}

impl Factor {
    /// `None` if rounding defeats it, and then the lane keeps the diagonal.
    fn new(matrix: Vec<f64>, columns: Vec<usize>, is_relative: bool) -> Option<Self> {
        Some(Self {
            cholesky: Cholesky::new(matrix, columns.len())?,
            columns,
            is_relative,
        })
    }
}
