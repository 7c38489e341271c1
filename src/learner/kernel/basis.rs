//! Features whose inner products are the kernel's: a row's similarities to the landmarks, whitened by
//! the landmarks' own.

use std::sync::Arc;

use crate::data::{Derived, Features, TrainingSet};
use crate::error::{Error, Result};
use crate::model::{KernelMap, KernelModel, LinearModel};
use crate::numeric::Cholesky;
use crate::parallel;

/// Added to each landmark's similarity to itself, so that equal ones stay apart.
const JITTER: f64 = 1e-6;
/// Enough rows to repay reading the factor.
const ROWS_PER_JOB: usize = 256;

pub(super) struct KernelBasis {
    map: Arc<KernelMap>,
    factor: Cholesky,
    /// Of the training rows.
    pub(super) features: Derived,
}

impl KernelBasis {
    pub(super) fn new(data: &TrainingSet<'_>, map: KernelMap) -> Result<Self> {
        let count = map.nlandmarks();
        let mut table = vec![0.0; data.nrows() * count];
        let factor = factor(map.own_similarities().concat(), &vec![JITTER; count])?;
        parallel::try_for_each_chunk(&mut table, ROWS_PER_JOB * count, &|job, block| {
            for (row, cells) in (job * ROWS_PER_JOB..).zip(block.chunks_mut(count)) {
                cells.copy_from_slice(&map.similarities(data.records().stored_row(row)));
            }
            factor.whiten(block);
            data.observer().poll()
        })?;
        let features = Features::dense(data.nrows(), count, table).with_origins_of(data.records());
        Ok(Self {
            map: Arc::new(map),
            factor,
            features: Derived::new(features),
        })
    }

    /// Moves the whitening into the weights, so that a prediction needs none.
    pub(super) fn model(&self, fitted: &LinearModel) -> KernelModel {
        let mut weights = fitted.weights().to_vec();
        self.factor
            .unwhiten_weights(&mut weights[..self.map.nlandmarks()]);
        KernelModel {
            map: self.map.clone(),
            linear: Arc::new(fitted.with_weights(weights)),
        }
    }
}

/// Factors some rows' similarities to each other, with `ridges` added to the diagonal.
pub(super) fn factor(mut similarities: Vec<f64>, ridges: &[f64]) -> Result<Cholesky> {
    for (at, ridge) in ridges.iter().enumerate() {
        similarities[at * (ridges.len() + 1)] += ridge;
    }
    Cholesky::new(similarities, ridges.len()).ok_or_else(|| {
        Error::numerical(
            "the kernel's distances are lost to rounding; lower `gamma`, or scale the features",
        )
    })
}
