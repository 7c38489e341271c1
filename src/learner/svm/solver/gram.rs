//! Newton directions from the Hessian itself, for problems with few columns.

use super::amended::Amended;
use super::iterate::Iterate;
use super::objective::Svm;
use crate::numeric::dense::Cholesky;
use crate::numeric::gram::{add_dense_rows, add_sparse_rows};
use crate::numeric::simd::vectorised;

/// A sum that shrinks this many times is found afresh.
const MOST_CANCELLED: f64 = 1e6;

/// Σ 2cᵢzᵢzᵢᵀ over a set of rows, in every column of the design, kept up to date as rows enter and
/// leave. Only the upper triangle is held.
pub(super) struct Gram {
    sums: Vec<f64>,
    included: Vec<bool>,
    /// The same rows, ascending.
    rows: Vec<u32>,
    /// The last factor, while the rows are nearly the same.
    last: Option<Amended>,
}

/// The Gram matrix of all rows, which is every cold start's first. It depends on C.
struct WholeGram {
    gram: Gram,
    curvatures: Vec<f64>,
}

impl Gram {
    pub(super) fn new(svm: &Svm<'_>) -> Self {
        Self {
            sums: vec![0.0; svm.design.width().pow(2)],
            included: vec![false; svm.design.nrows()],
            rows: Vec::new(),
            last: None,
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.last.as_ref().map_or(0, Amended::bytes)
            + size_of_val(&self.sums[..])
            + self.included.len()
            + size_of_val(&self.rows[..])
    }

    pub(super) fn direction(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> Option<Vec<f64>> {
        let design = &svm.design;
        let mut parents: Vec<usize> = point
            .link
            .parents
            .iter()
            .map(|&parent| design.label_column(parent))
            .collect();
        parents.sort_unstable();
        let columns: Vec<usize> = (0..=design.intercept()).chain(parents).collect();
        self.follow(svm, &point.active);
        let downhill: Vec<f64> = columns.iter().map(|&at| -point.gradient[at]).collect();
        let last = self.last.as_mut().filter(|last| last.columns == columns);
        let amended = last.and_then(|last| last.solve(svm, downhill.clone()));
        let solution = amended.or_else(|| self.solve_afresh(svm, &columns, downhill))?;
        let mut direction = vec![0.0; design.width()];
        columns
            .iter()
            .zip(solution)
            .for_each(|(&column, value)| direction[column] = value);
        Some(direction)
    }

    fn solve_afresh(
        &mut self,
        svm: &Svm<'_>,
        columns: &[usize],
        mut vector: Vec<f64>,
    ) -> Option<Vec<f64>> {
        self.last = None;
        // Rows that have left can leave enough rounding behind to spoil the matrix.
        let factor = self.factorise(svm, columns).or_else(|| {
            let rows = std::mem::replace(self, Self::new(svm)).rows;
            self.include(svm, &rows);
            self.factorise(svm, columns)
        })?;
        factor.solve(&mut vector);
        if svm.can_amend_factors() {
            self.last = Some(Amended::new(factor, columns.to_vec()));
        }
        Some(vector)
    }

    /// Σ βᵢzᵢ over the active rows. As β = 2c(2y − 1 − w·z), and y and 1 are columns of the design,
    /// this is the matrix times a vector.
    pub(super) fn dual_sum(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> Vec<f64> {
        self.follow(svm, &point.active);
        let width = svm.design.width();
        let mut vector: Vec<f64> = point.weights.iter().map(|weight| -weight).collect();
        vector[svm.design.intercept()] -= 1.0;
        vector[svm.design.label_column(point.link.label)] += 2.0;
        let mut sum = vec![0.0; width];
        vectorised(
            #[inline(always)]
            |simd| {
                for (at, line) in self.sums.chunks_exact(width).enumerate() {
                    sum[at] += simd.dot(&line[at..], &vector[at..]);
                    simd.add_scaled(&mut sum[at + 1..], vector[at], &line[at + 1..]);
                }
            },
        );
        sum
    }

    fn follow(&mut self, svm: &Svm<'_>, active: &[u32]) {
        if active.len() == svm.design.nrows() && self.rows.is_empty() {
            self.copy_whole(svm, active);
        }
        if active != self.rows {
            self.include(svm, active);
        }
    }

    fn copy_whole(&mut self, svm: &Svm<'_>, all_rows: &[u32]) {
        let whole = svm.data.cached(|| {
            let mut gram = Self::new(svm);
            gram.include(svm, all_rows);
            WholeGram {
                gram,
                curvatures: svm.curvatures.clone(),
            }
        });
        if whole.curvatures == svm.curvatures {
            self.sums.clone_from(&whole.gram.sums);
            self.included.fill(true);
            (self.rows, self.last) = (all_rows.to_vec(), None);
        }
    }

    /// Makes `rows` the included set, by changes or afresh, whichever touches fewer rows.
    fn include(&mut self, svm: &Svm<'_>, rows: &[u32]) {
        /// So many rows are mostly unchanged, and compare in one instruction.
        const CHUNK: usize = 16;
        let mut wanted = vec![false; self.included.len()];
        rows.iter().for_each(|&row| wanted[row as usize] = true);
        let (mut entering, mut leaving) = (Vec::new(), Vec::new());
        for (chunk, (wanted, included)) in wanted
            .chunks(CHUNK)
            .zip(self.included.chunks(CHUNK))
            .enumerate()
        {
            if wanted != included {
                for at in (0..wanted.len()).filter(|&at| wanted[at] != included[at]) {
                    let list = if wanted[at] {
                        &mut entering
                    } else {
                        &mut leaving
                    };
                    list.push((CHUNK * chunk + at) as u32);
                }
            }
        }
        self.last = self
            .last
            .take()
            .and_then(|last| last.with_rows(svm, &entering, &leaving));
        if entering.len() + leaving.len() > rows.len() {
            self.sums.fill(0.0);
            self.add(svm, rows, 1.0);
        } else {
            self.add(svm, &entering, 1.0);
            let before: Vec<f64> = self.diagonal(svm).collect();
            self.add(svm, &leaving, -1.0);
            // A wild cell takes with it all that was added to its square.
            let is_lost = |(before, after): (f64, f64)| before > MOST_CANCELLED * (after + 1.0);
            if before.into_iter().zip(self.diagonal(svm)).any(is_lost) {
                self.sums.fill(0.0);
                self.add(svm, rows, 1.0);
            }
        }
        self.included = wanted;
        rows.clone_into(&mut self.rows);
    }

    fn diagonal(&self, svm: &Svm<'_>) -> impl Iterator<Item = f64> {
        self.sums.iter().step_by(svm.design.width() + 1).copied()
    }

    fn add(&mut self, svm: &Svm<'_>, rows: &[u32], sign: f64) {
        let (design, width) = (&svm.design, svm.design.width());
        if design.dense_features().is_none() {
            let weighted = |row: usize| (sign * svm.curvatures[row], design.row(row).entries());
            let rows = rows.iter().map(|&row| weighted(row as usize));
            return add_sparse_rows(&mut self.sums, width, rows);
        }
        add_dense_rows(&mut self.sums, width, sign, rows, |row, block| {
            let (first, scale) = (block.len(), svm.curvatures[row].sqrt());
            block.resize(first + width, 0.0);
            vectorised(
                #[inline(always)]
                |simd| design.row(row).add_to(simd, &mut block[first..], scale),
            );
        });
    }

    /// Factorises the Hessian on `columns`, which ascend and start with the features and intercept.
    fn factorise(&self, svm: &Svm<'_>, columns: &[usize]) -> Option<Cholesky> {
        let (width, shared, size) = (
            svm.design.width(),
            svm.design.label_column(0),
            columns.len(),
        );
        let mut hessian = vec![0.0; size * size];
        for (at, (line, &column)) in hessian.chunks_exact_mut(size).zip(columns).enumerate() {
            let sums = &self.sums[column * width..][..width];
            if at < shared {
                line[at..shared].copy_from_slice(&sums[at..shared]);
            }
            for other in at.max(shared)..size {
                line[other] = sums[columns[other]];
            }
            line[at] += 1.0;
        }
        Cholesky::new(hessian, size)
    }
}
