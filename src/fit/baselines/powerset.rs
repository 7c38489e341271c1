//! Label powerset: one multi-class tree over the label sets.

use std::collections::{BTreeMap, HashMap};

use ndarray::{Array2, ArrayViewMut1};

use super::{constant_values, constant_warnings};
use crate::data::{AsFeatures, Schema, TrainingSet};
use crate::error::Result;
use crate::learner::DecisionTree;
use crate::learner::contract::BinaryLearner;
use crate::model::link::{Leaf, Tree};
use crate::model::{Estimator, MultiLabelModel, impl_fit};
use crate::observe::Stage;
use crate::warning::Warning;

/// Label powerset, LP: each label set seen in training is one class of a multi-class tree.
///
/// The objective and the parameters are the [`DecisionTree`]'s. A row is predicted to have the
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

/// The parameters of [`LabelPowerset`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PowersetParams {
    tree: DecisionTree,
}

impl LabelPowerset {
    /// Parameters that tell the label sets apart with `tree`.
    pub fn params(tree: DecisionTree) -> PowersetParams {
        PowersetParams { tree }
    }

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

impl Estimator for PowersetParams {
    type Model = LabelPowerset;

    fn train(&self, data: &TrainingSet<'_>) -> Result<LabelPowerset> {
        self.validate()?;
        let data = &data.vectorised()?;
        data.require_finite()?;
        data.require_known()?;
        data.observer().begin(Stage::Fitting, 1)?;
        let (sets, classes) = label_sets(data);
        let (mut tree, leaves) = self.tree.fit_classes(&data.narrowed(), &[], &classes)?;
        if let Some(occurring) = data.few_occurring() {
            tree.widen(&occurring);
        }
        data.observer().advance(1)?;
        Ok(LabelPowerset {
            schema: data.schema().exposing(Leaf::exposure(&leaves, data)),
            tree,
            leaves: leaves.iter().map(|leaf| summarise(leaf, &sets)).collect(),
            constants: constant_values(data),
        })
    }

    fn validate(&self) -> Result<()> {
        self.tree.validate()
    }
}

impl_fit!(PowersetParams);

/// The distinct label sets in order of appearance, and each row's. Weightless rows get the first.
fn label_sets(data: &TrainingSet<'_>) -> (Vec<Vec<usize>>, Vec<usize>) {
    let (mut sets, mut known) = (Vec::new(), HashMap::new());
    let mut classes = vec![0; data.nrows()];
    for (row, labels) in data.targets().outer_iter().enumerate() {
        if data.weight(row) > 0.0 {
            let set: Vec<usize> = (0..labels.len()).filter(|&label| labels[label]).collect();
            classes[row] = *known.entry(set).or_insert_with_key(|set| {
                sets.push(set.clone());
                sets.len() - 1
            });
        }
    }
    (sets, classes)
}

fn summarise(leaf: &Leaf, sets: &[Vec<usize>]) -> PowersetLeaf {
    let (mut shares, mut total, mut best) = (BTreeMap::new(), 0.0, (0, 0.0));
    for &(class, share) in &leaf.shares {
        for &label in &sets[class] {
            *shares.entry(label).or_insert(0.0) += share;
        }
        total += share;
        if share > best.1 {
            best = (class, share);
        }
    }
    // The rounded total, so that a label in every row gets exactly 1.
    shares.values_mut().for_each(|share| *share /= total);
    PowersetLeaf {
        predicted: sets[best.0].clone(),
        shares: shares.into_iter().collect(),
    }
}

impl MultiLabelModel for LabelPowerset {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.probabilities(x)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        self.fill_from_leaves(x, |leaf, mut out| {
            leaf.predicted.iter().for_each(|&label| out[label] = true);
        })
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.fill_from_leaves(x, |leaf, mut out| {
            for &(label, share) in &leaf.shares {
                out[label] = share;
            }
        })
    }

    fn selected_features(&self) -> Vec<usize> {
        Tree::used_inputs([&self.tree])
    }

    fn warnings(&self) -> Vec<Warning> {
        constant_warnings(&self.schema, &self.constants)
    }
}
