//! A factorised Hessian that still serves once a few rows have entered or left, by Woodbury's identity.

use super::objective::Svm;
use crate::numeric::dense::{Cholesky, solve_symmetric};
use crate::numeric::simd::{add_row_products, add_scaled, vectorised};

/// With fewer columns for each changed row, a new factor costs less.
const COLUMNS_PER_CHANGE: usize = 8;

pub(super) struct Amended {
    factor: Cholesky,
    pub(super) columns: Vec<usize>,
    /// The rows that have changed, in turn, with 2c if they entered and its negative if they left.
    changes: Vec<(u32, f64)>,
    /// Those rows that a solution has needed so far, whitened and laid end to end.
    whitened: Vec<f64>,
}

impl Amended {
    pub(super) fn new(factor: Cholesky, columns: Vec<usize>) -> Self {
        Self {
            factor,
            columns,
            changes: Vec::new(),
            whitened: Vec::new(),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<f64>() * (self.columns.len().pow(2) + self.whitened.len())
    }

    /// `None` once it is too far from the Hessian.
    pub(super) fn with_rows(
        mut self,
        svm: &Svm<'_>,
        entering: &[u32],
        leaving: &[u32],
    ) -> Option<Self> {
        let count = self.changes.len() + entering.len() + leaving.len();
        if count * COLUMNS_PER_CHANGE > self.columns.len() {
            return None;
        }
        let change = |sign: f64| move |&row: &u32| (row, sign * svm.curvatures[row as usize]);
        self.changes.extend(entering.iter().map(change(1.0)));
        self.changes.extend(leaving.iter().map(change(-1.0)));
        Some(self)
    }

    /// `None` if rounding has made the amended matrix singular.
    pub(super) fn solve(&mut self, svm: &Svm<'_>, mut vector: Vec<f64>) -> Option<Vec<f64>> {
        let (size, count) = (self.columns.len(), self.changes.len());
        self.whiten_new_rows(svm);
        self.factor.whiten_one(&mut vector);
        let (mut matrix, mut shares) = (vec![0.0; count * count], vec![0.0; count]);
        add_row_products(&mut shares, &self.whitened, &vector);
        for (at, row) in self.whitened.chunks_exact(size).enumerate() {
            let line = &mut matrix[at * (count + 1)..(at + 1) * count];
            line[0] = 1.0 / self.changes[at].1;
            add_row_products(line, &self.whitened[at * size..], row);
        }
        solve_symmetric(matrix, &mut shares)?;
        for (share, row) in shares.iter().zip(self.whitened.chunks_exact(size)) {
            add_scaled(&mut vector, -share, row);
        }
        self.factor.unwhiten_one(&mut vector);
        Some(vector)
    }

    fn whiten_new_rows(&mut self, svm: &Svm<'_>) {
        let (first, mut cells) = (self.whitened.len(), vec![0.0; svm.design.width()]);
        for &(row, _) in &self.changes[first / self.columns.len()..] {
            cells.fill(0.0);
            vectorised(|simd| svm.design.row(row as usize).add_to(simd, &mut cells, 1.0));
            (self.whitened).extend(self.columns.iter().map(|&column| cells[column]));
        }
        if self.whitened.len() > first {
            self.factor.whiten(&mut self.whitened[first..]);
        }
    }
}
