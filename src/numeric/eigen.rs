//! Symmetric eigenproblems, solved on the calling thread.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, Par};
use ndarray::{Array1, Array2};

use crate::error::{Error, Result};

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
