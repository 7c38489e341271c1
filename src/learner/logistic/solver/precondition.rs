//! An approximate inverse of each lane's Hessian.
//!
//! The intercept is eliminated exactly, which centres the columns without touching the data. For
//! the rest a lane uses the diagonal, until slow progress pays for a Cholesky factor.

use super::passes::ColumnSums;
use crate::data::Design;
use crate::numeric::aligned::Aligned;
use crate::numeric::dense::Cholesky;
use crate::numeric::gram::{add_dense_rows, add_sparse_rows};
use crate::numeric::lanes::{LANES, Lanes, keep_lanes};
use crate::numeric::simd::{Simd, add_scaled};

/// Keeps a lane's factor within 32 MiB. Wider problems keep the diagonal.
const MAX_FACTORED: usize = 2048;
/// Past this, a fresh Newton step does more than further passes on the old one.
const MAX_PASSES: usize = 1000;
/// Centring loses about this share of a column's uncentred curvature to rounding.
const ROUNDING: f64 = 1e-15;
/// A factor must outweigh the rounding of a whole line of the matrix, not of one cell.
const ROUNDINGS_PER_LINE: f64 = 100.0;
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
}

impl Preconditioner {
    pub(super) fn new(design: &Design<'_>) -> Self {
        Self {
            intercept: design.intercept(),
            damping: if design.dense_features().is_some() {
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
    pub(super) fn patience(design: &Design<'_>) -> usize {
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
        if design.width() > MAX_FACTORED {
            return MAX_PASSES;
        }
        let (width, cells) = (design.width() as f64, design.stored_cells() as f64);
        let [dense_cell, sparse_cell, column] = PASS;
        let (building, cell) = match design.dense_features() {
            Some(_) => (cells * (width / 2.0 + GATHERING), dense_cell),
            None => (
                SPARSE_PAIR * cells * cells / design.nrows() as f64,
                sparse_cell,
            ),
        };
        let factoring = LANES as f64 * (building + width.powi(3) / 6.0);
        let passes = factoring / (cell * cells + column * width) / STEPS_SERVED;
        (passes as usize).clamp(FEWEST_PASSES, MAX_PASSES)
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
            if let Some(Factor { columns, cholesky }) = factor
                && active[lane] > 0.0
            {
                let centre =
                    |&at: &usize| residual[at][lane] - self.means[at][lane] * of_intercept[lane];
                let mut solved: Vec<f64> = columns.iter().map(centre).collect();
                cholesky.solve(&mut solved);
                for (&column, value) in columns.iter().zip(solved) {
                    out[column][lane] = value;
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

    /// Factors one lane's centred Hessian. If rounding defeats that, the lane keeps the diagonal.
    pub(super) fn factor(
        &mut self,
        design: &Design<'_>,
        lane: usize,
        curvatures: &[Lanes],
        ridge: &[Lanes],
    ) {
        if design.width() > MAX_FACTORED {
            return;
        }
        let is_used = |&at: &usize| at != self.intercept && self.inverse_diagonal[at][lane] > 0.0;
        let columns: Vec<usize> = (0..design.width()).filter(is_used).collect();
        let size = columns.len();
        if size == 0 {
            return;
        }
        let mut places = vec![None; design.width()];
        (0..size).for_each(|at| places[columns[at]] = Some(at));
        let means: Vec<f64> = columns.iter().map(|&at| self.means[at][lane]).collect();
        let curvatures: Vec<f64> = curvatures.iter().map(|row| row[lane]).collect();
        let centred = CentredColumns {
            design,
            places,
            means,
            curvatures,
        };
        let mut hessian = vec![0.0; size * size];
        match design.dense_features() {
            Some(_) => centred.write_dense_hessian(&mut hessian),
            None => centred.write_sparse_hessian(&mut hessian),
        }
        for (at, &column) in columns.iter().enumerate() {
            let jitter = JITTER / self.inverse_diagonal[column][lane];
            hessian[at * size + at] += ridge[column][lane] + jitter;
        }
        let cholesky = Cholesky::new(hessian, size);
        self.factors[lane] = cholesky.map(|cholesky| Factor { columns, cholesky });
    }
}

/// One lane's factored columns, less their means.
struct CentredColumns<'a> {
    design: &'a Design<'a>,
    /// Each column's place among the factored ones.
    places: Vec<Option<usize>>,
    means: Vec<f64>,
    curvatures: Vec<f64>,
}

impl CentredColumns<'_> {
    fn curved_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.design.nrows()).filter(|&row| self.curvatures[row] > 0.0)
    }

    /// As `(place, value)`, not yet centred.
    fn cells(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let (entries, places) = (self.design.row(row).entries(), &self.places[..]);
        entries.filter_map(|(column, value)| Some((places[column]?, value)))
    }

    fn write_dense_hessian(&self, hessian: &mut [f64]) {
        let size = self.means.len();
        let rows: Vec<u32> = self.curved_rows().map(|row| row as u32).collect();
        add_dense_rows(hessian, size, 1.0, &rows, |row, block| {
            let first = block.len();
            block.resize(first + size, 0.0);
            let line = &mut block[first..];
            self.cells(row).for_each(|(at, value)| line[at] = value);
            let scale = self.curvatures[row].sqrt();
            for (cell, mean) in line.iter_mut().zip(&self.means) {
                *cell = (*cell - mean) * scale;
            }
        });
    }

    /// Centres the matrix instead of the rows, which would fill them in.
    fn write_sparse_hessian(&self, hessian: &mut [f64]) {
        let (size, means) = (self.means.len(), &self.means);
        let weighted = |row| (self.curvatures[row], self.cells(row));
        add_sparse_rows(hessian, size, self.curved_rows().map(weighted));
        let total: f64 = self.curvatures.iter().sum();
        for (at, line) in hessian.chunks_exact_mut(size).enumerate() {
            let rounding = line[at] * ROUNDING * ROUNDINGS_PER_LINE;
            add_scaled(&mut line[at..], -total * means[at], &means[at..]);
            line[at] += rounding;
        }
    }
}
