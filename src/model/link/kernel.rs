//! The fitted form of a kernel link.

use std::sync::Arc;

use ndarray::Array1;

use super::{BinaryModel, Convergence, Inputs, KernelMap, LinearModel, LinkStructure, PreparedRow};
use crate::data::{Features, Row};
use crate::error::{Result, require_count};

/// A link fitted by [`KernelLogistic`](crate::KernelLogistic). Its scores are log-odds.
#[derive(Clone, Debug)]
pub struct KernelModel {
    pub(crate) map: Arc<KernelMap>,
    /// Logistic. It reads a row's similarities to the landmarks, and then the parents.
    pub(crate) linear: Arc<LinearModel>,
}

impl KernelModel {
    /// The number of landmarks with which a new row is compared.
    pub fn nlandmarks(&self) -> usize {
        self.map.nlandmarks()
    }

    fn nparents(&self) -> usize {
        self.linear.ninputs() - self.nlandmarks()
    }

    fn without_parents(&self, row: Row<'_>) -> f64 {
        let add = |score: f64, (at, similarity)| score + similarity * self.linear.weight(at);
        let similarities = self.map.similarities(row).into_iter().enumerate();
        similarities.fold(self.linear.intercept(), add)
    }

    fn with_parents(&self, score: f64, present: impl Iterator<Item = usize>) -> f64 {
        present.fold(score, |score, parent| {
            score + self.linear.weight(self.nlandmarks() + parent)
        })
    }
}

impl BinaryModel for KernelModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        let nfeatures = self.map.ranks.features.width();
        require_count("features", nfeatures, x.features().ncols())?;
        require_count("parents", self.nparents(), x.parents().len())?;
        let score = |row| {
            let present =
                (0..self.nparents()).filter(|parent| x.get(row, nfeatures + parent) > 0.0);
            self.with_parents(self.without_parents(x.features().stored_row(row)), present)
        };
        Ok((0..x.nrows()).map(score).collect())
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        let score = self.without_parents(x.stored_row(row));
        Ok(Some(Box::new(move |parents| {
            self.with_parents(score, parents.present())
        })))
    }

    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Kernel(self)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        let features = &self.map.ranks.features;
        let parents = (features.width()..).take(self.nparents());
        Some(features.features().iter().copied().chain(parents).collect())
    }

    fn convergence(&self) -> Option<Convergence> {
        self.linear.convergence()
    }
}
