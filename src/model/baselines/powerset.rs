//! A fitted label powerset: one multi-class tree over the label sets.

use ndarray::{Array2, ArrayViewMut1};

use super::constant_warnings;
use crate::data::{AsFeatures, Schema};
use crate::error::Result;
use crate::model::interface::single_outputs;
use crate::model::{MultiLabelModel, Needs, Outputs, Structure, Tree, consistent_outputs};
use crate::warning::Warning;

/// Label powerset, LP: each label set seen in training is one class of a multi-class tree.
///
/// The objective and the parameters are the [`DecisionTree`](crate::DecisionTree)'s. A row is predicted to have the
/// most frequent set in its leaf, and of equally frequent sets the one seen first in training. A
/// label's score and probability are its share of the leaf, so a predicted label may have a
/// probability below one half.
///
/// ```
/// use linfa_multilabel::{baselines::LabelPowerset, ndarray::array, *};
///
/// let y = array![[true, false], [true, true], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = LabelPowerset::params(DecisionTree::new()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, y);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "LP", alias = "LPtree")]
#[derive(Clone, Debug)]
pub struct LabelPowerset {
    pub(crate) schema: Schema,
    /// It tests only the schema's features.
    pub(crate) tree: Tree,
    /// One per leaf of the tree. They name only the schema's labels.
    pub(crate) leaves: Vec<PowersetLeaf>,
    /// One per label.
    pub(crate) constants: Vec<Option<bool>>,
}

#[derive(Clone, Debug)]
pub(crate) struct PowersetLeaf {
    /// The labels of the most frequent set.
    pub(crate) predicted: Vec<usize>,
    /// Each label that occurs in the leaf, with its share of the rows, from 0 to 1.
    pub(crate) shares: Vec<(usize, f64)>,
}

impl LabelPowerset {
    fn fill_from_leaves<T: Clone + Default>(
        &self,
        x: &dyn AsFeatures,
        fill: impl Fn(&PowersetLeaf, ArrayViewMut1<'_, T>),
    ) -> Result<Array2<T>> {
        let x = self.schema.admit(x)?;
        let mut out = Array2::default((x.nrows(), self.nlabels()));
        for (row, out) in out.outer_iter_mut().enumerate() {
            let row = x.stored_row(row);
            fill(&self.leaves[self.tree.leaf(|input| row.get(input))], out);
        }
        Ok(out)
    }
}

impl MultiLabelModel for LabelPowerset {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    single_outputs!();

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        let labels = || {
            self.fill_from_leaves(x, |leaf, mut out| {
                leaf.predicted.iter().for_each(|&label| out[label] = true);
            })
        };
        let shares = || {
            self.fill_from_leaves(x, |leaf, mut out| {
                (leaf.shares.iter()).for_each(|&(label, share)| out[label] = share);
            })
        };
        consistent_outputs(&self.schema, needs, &|needs| {
            let labels = needs.labels.then(labels).transpose()?;
            let shares = (needs.scores || needs.probabilities)
                .then(shares)
                .transpose()?;
            Ok(Outputs::of_probabilities(labels, shares, needs))
        })
    }

    fn selected_features(&self) -> Vec<usize> {
        Tree::used_inputs([&self.tree])
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Powerset(self)
    }

    fn warnings(&self) -> Vec<Warning> {
        constant_warnings(&self.schema, &self.constants)
    }
}
