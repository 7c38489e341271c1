//! The fitted form of a link's forest.

use ndarray::Array1;

use super::{BinaryModel, Inputs, LinkStructure, PreparedRow, Tree};
use crate::data::{Exposure, Features};
use crate::error::{Result, require_count};
use crate::numeric::logistic::log_odds;
use crate::parallel;

/// A link fitted by [`ExtraTrees`](crate::ExtraTrees). Its scores are log-odds.
#[derive(Clone, Debug, PartialEq)]
pub struct ForestModel {
    /// Each tests only inputs below `ninputs`, and has each leaf's share of positives, from 0 to 1.
    pub(crate) trees: Vec<(Tree, Vec<f64>)>,
    /// The share in all the training rows. It counts as one more tree, so that nothing is certain.
    pub(crate) prevalence: f64,
    pub(crate) ninputs: usize,
    pub(crate) exposure: Option<Exposure>,
}

impl ForestModel {
    fn score(&self, value: impl Fn(usize) -> f64) -> f64 {
        let shares = self
            .trees
            .iter()
            .map(|(tree, shares)| shares[tree.leaf(&value)]);
        log_odds((shares.sum::<f64>() + self.prevalence) / (self.trees.len() + 1) as f64)
    }
}

impl BinaryModel for ForestModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        require_count("inputs", self.ninputs, x.ncols())?;
        Ok(parallel::map(x.nrows(), |row| self.score(|input| x.get(row, input))).into())
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        Ok(Some(Box::new(move |parents| {
            self.score(|input| parents.input(x, row, input))
        })))
    }

    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Forest(self)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn takes_missing_features(&self) -> bool {
        true
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        Some(Tree::used_inputs(self.trees.iter().map(|(tree, _)| tree)))
    }
}
