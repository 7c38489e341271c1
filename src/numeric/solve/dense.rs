//! Dense products, linear systems and symmetric eigenproblems, from faer.
//!
//! Everything runs on the calling thread, so results do not depend on the number of threads.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::ldlt::factor as ldlt;
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::{Array1, Array2};

use crate::error::{Error, Result};
use crate::numeric::{dot, vectorised};

/// A borrowed matrix, or its transpose.
#[derive(Clone, Copy)]
pub(crate) struct View<'a>(MatRef<'a, f64>);

impl<'a> View<'a> {
    /// The first `nrows` rows of `ncols` values each.
    pub(crate) fn rows(values: &'a [f64], nrows: usize, ncols: usize) -> Self {
        Self(MatRef::from_row_major_slice(
            &values[..nrows * ncols],
            nrows,
            ncols,
        ))
    }

    pub(crate) fn t(self) -> Self {
        Self(self.0.transpose())
    }
}

/// `target += scale * a * b`, with `target` row-major.
pub(crate) fn add_product(target: &mut [f64], scale: f64, a: View<'_>, b: View<'_>) {
    let target = MatMut::from_row_major_slice_mut(target, a.0.nrows(), b.0.ncols());
    matmul(target, Accum::Add, a.0, b.0, scale, Par::Seq);
}

/// `target += scale * a * b` for a symmetric product. Only cells `[i * size + j]` with `j >= i`
/// are written.
pub(super) fn add_symmetric_product(target: &mut [f64], scale: f64, a: View<'_>, b: View<'_>) {
    let size = a.0.nrows();
    let target = MatMut::from_column_major_slice_mut(target, size, size);
    let full = BlockStructure::Rectangular;
    let lower = BlockStructure::TriangularLower;
    triangular::matmul(
        target,
        lower,
        Accum::Add,
        a.0,
        full,
        b.0,
        full,
        scale,
        Par::Seq,
    );
}

/// The Cholesky factor of a positive definite matrix.
pub(crate) struct Cholesky {
    factor: Vec<f64>,
    size: usize,
}

impl Cholesky {
    /// Reads only cells `[i * size + j]` with `j >= i`. `None` if not positive definite.
    pub(crate) fn new(mut matrix: Vec<f64>, size: usize) -> Option<Self> {
        let scratch = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let mut memory = MemBuffer::new(scratch);
        let view = MatMut::from_column_major_slice_mut(&mut matrix, size, size);
        let stack = MemStack::new(&mut memory);
        cholesky_in_place(
            view,
            Default::default(),
            Par::Seq,
            stack,
            Default::default(),
        )
        .ok()?;
        Some(Self {
            factor: matrix,
            size,
        })
    }

    /// Replaces a right-hand side by its solution.
    pub(crate) fn solve(&self, vector: &mut [f64]) {
        let size = self.size;
        vectorised!(|simd| {
            for at in 0..size {
                let column = &self.factor[at * size + at..(at + 1) * size];
                vector[at] /= column[0];
                let value = vector[at];
                simd.add_scaled(&mut vector[at + 1..size], -value, &column[1..]);
            }
            for at in (0..size).rev() {
                let column = &self.factor[at * size + at..(at + 1) * size];
                vector[at] = (vector[at] - simd.dot(&column[1..], &vector[at + 1..])) / column[0];
            }
        });
    }

    /// The logarithm of the matrix's determinant.
    pub(crate) fn log_determinant(&self) -> f64 {
        let diagonal = self.factor.iter().step_by(self.size + 1);
        2.0 * diagonal.map(|cell| cell.ln()).sum::<f64>()
    }

    /// The diagonal of the matrix's inverse.
    pub(crate) fn inverse_diagonal(&self) -> Vec<f64> {
        let (size, mut inverse) = (self.size, vec![0.0; self.size * self.size]);
        let lower = MatRef::from_column_major_slice(&self.factor, size, size);
        invert_lower_triangular(
            MatMut::from_column_major_slice_mut(&mut inverse, size, size),
            lower,
            Par::Seq,
        );
        inverse.chunks(size.max(1)).map(|it| dot(it, it)).collect()
    }

    /// Replaces vectors, laid end to end, by ones whose plain products are `aᵀM⁻¹b`.
    pub(crate) fn whiten(&self, vectors: &mut [f64]) {
        let lower = MatRef::from_column_major_slice(&self.factor, self.size, self.size);
        let count = vectors.len() / self.size.max(1);
        let sides = MatMut::from_column_major_slice_mut(vectors, self.size, count);
        solve_lower_triangular_in_place(lower, sides, Par::Seq);
    }

    /// Replaces right-hand sides, laid end to end, by their solutions.
    pub(crate) fn solve_many(&self, vectors: &mut [f64]) {
        if self.size > 0 {
            self.whiten(vectors);
            self.unwhiten_weights(vectors);
        }
    }

    /// Replaces weights for whitened vectors by those that score the plain vectors the same.
    pub(crate) fn unwhiten_weights(&self, weights: &mut [f64]) {
        let lower = MatRef::from_column_major_slice(&self.factor, self.size, self.size);
        let count = weights.len() / self.size.max(1);
        let sides = MatMut::from_column_major_slice_mut(weights, self.size, count);
        solve_upper_triangular_in_place(lower.transpose(), sides, Par::Seq);
    }
}

/// Replaces a right-hand side by its solution, for a symmetric matrix that needs no pivoting, as one of
/// a positive definite block and a negative definite one does not. Reads only cells `[i * size + j]`
/// with `j >= i`. `None` if a pivot is 0.
pub(crate) fn solve_symmetric(mut matrix: Vec<f64>, vector: &mut [f64]) -> Option<()> {
    let size = vector.len();
    let scratch = ldlt::cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch);
    let view = MatMut::from_column_major_slice_mut(&mut matrix, size, size);
    let stack = MemStack::new(&mut memory);
    ldlt::cholesky_in_place(
        view,
        Default::default(),
        Par::Seq,
        stack,
        Default::default(),
    )
    .ok()?;
    let column = |at: usize| &matrix[at * size + at..(at + 1) * size];
    vectorised!(|simd| {
        for at in 0..size {
            let value = vector[at];
            simd.add_scaled(&mut vector[at + 1..], -value, &column(at)[1..]);
        }
        for at in (0..size).rev() {
            vector[at] = vector[at] / column(at)[0] - simd.dot(&column(at)[1..], &vector[at + 1..]);
        }
    });
    vector.iter().all(|value| value.is_finite()).then_some(())
}

pub(crate) struct Eigen {
    /// Ascending.
    pub(crate) values: Array1<f64>,
    /// A unit column per value.
    pub(crate) vectors: Array2<f64>,
}

impl Eigen {
    /// Decomposes the symmetric part of a square matrix.
    pub(crate) fn new(matrix: &Array2<f64>) -> Result<Self> {
        let failure = || Error::numerical("an eigenproblem broke down; scale the features");
        if !matrix.iter().all(|cell| cell.is_finite()) {
            return Err(failure());
        }
        let size = matrix.nrows();
        let symmetric = Mat::from_fn(size, size, |i, j| matrix[[i, j]].midpoint(matrix[[j, i]]));
        let (mut values, mut vectors) = (Diag::zeros(size), Mat::zeros(size, size));
        let wanted = ComputeEigenvectors::Yes;
        let scratch = self_adjoint_evd_scratch::<f64>(size, wanted, Par::Seq, Default::default());
        self_adjoint_evd(
            symmetric.as_ref(),
            values.as_mut(),
            Some(vectors.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .map_err(|_| failure())?;
        Ok(Self {
            values: values.column_vector().iter().copied().collect(),
            vectors: Array2::from_shape_fn((size, size), |cell| vectors[cell]),
        })
    }

    /// The matrix that has these vectors, and each value changed by `change`.
    pub(crate) fn rebuild(&self, change: impl Fn(f64) -> f64) -> Array2<f64> {
        (&self.vectors * &self.values.mapv(change)).dot(&self.vectors.t())
    }
}
