//! The fitted form of a link's boosted trees.

use std::sync::OnceLock;

use ndarray::Array1;

use super::flat_trees::FlatTrees;
use super::{BinaryModel, Inputs, LinkStructure, PreparedRow, Tree};
use crate::data::Features;
use crate::error::{Result, require_count};
use crate::parallel;

/// Enough rows to repay handing them to another thread.
const ROWS_PER_JOB: usize = 256;

/// A link fitted by [`BoostedTrees`](crate::BoostedTrees). Its scores are log-odds.
#[derive(Clone, Debug)]
pub struct BoostedModel {
    /// Each tests only inputs below `ninputs`, and has what each leaf adds to the score.
    pub(crate) trees: Vec<(Tree, Vec<f64>)>,
    pub(crate) intercept: f64,
    pub(crate) ninputs: usize,
    flat: OnceLock<Option<FlatTrees>>,
}

impl PartialEq for BoostedModel {
    fn eq(&self, other: &Self) -> bool {
        (&self.trees, self.intercept, self.ninputs)
            == (&other.trees, other.intercept, other.ninputs)
    }
}

impl BoostedModel {
    pub(crate) fn new(trees: Vec<(Tree, Vec<f64>)>, intercept: f64, ninputs: usize) -> Self {
        Self {
            trees,
            intercept,
            ninputs,
            flat: OnceLock::new(),
        }
    }

    /// The number of trees. It is 0 if none improved on the label's prevalence.
    pub fn ntrees(&self) -> usize {
        self.trees.len()
    }
}

impl BinaryModel for BoostedModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        require_count("inputs", self.ninputs, x.ncols())?;
        let blocks = parallel::map(x.nrows().div_ceil(ROWS_PER_JOB), |job| {
            let rows = job * ROWS_PER_JOB..x.nrows().min((job + 1) * ROWS_PER_JOB);
            let mut scores = vec![self.intercept; rows.len()];
            for (tree, steps) in &self.trees {
                for (row, score) in rows.clone().zip(&mut scores) {
                    *score += steps[tree.leaf(|input| x.get(row, input))];
                }
            }
            scores
        });
        Ok(blocks.concat().into())
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        let flat = (self.flat).get_or_init(|| FlatTrees::new(&self.trees, x.ncols()));
        if let Some(flat) = flat.as_ref().filter(|it| it.nfeatures == x.ncols()) {
            let leaves = flat.reachable_leaves(x.stored_row(row));
            return Ok(Some(Box::new(move |parents| {
                self.intercept + leaves.score(parents)
            })));
        }
        Ok(Some(Box::new(move |parents| {
            let step = |(tree, steps): &(Tree, Vec<f64>)| {
                steps[tree.leaf(|input| parents.input(x, row, input))]
            };
            self.intercept + self.trees.iter().map(step).sum::<f64>()
        })))
    }

    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Boosted(self)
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
