//! The decision tree learner.

mod solver;

use solver::{Limits, grow};

use super::contract::{BinaryLearner, BinaryTask, Capabilities, fit_alone};
use super::tuning::balance;
use crate::data::TrainingSet;
use crate::error::{Result, require_at_least, require_between};
use crate::model::{Leaf, Tree, TreeModel};

/// A CART classification tree, for links and for
/// [`LabelPowerset`](crate::baselines::LabelPowerset).
///
/// Each node takes the split that lowers the Gini impurity most, and ties go to the lower input.
/// The grown tree is then pruned to the subtree that minimises
///
/// ```text
/// training error + complexity · (training error with no split) · splits
/// ```
///
/// A leaf with m positive rows among n gives the probability (m + ½)/(n + 1). Nothing is random,
/// the features need no scaling, and sparse data stays sparse. `save` refuses a tree with a leaf of fewer than
/// [`min_support`](crate::TrainingSet::with_min_support) distinct rows, so on a few hundred rows raise `min_leaf`.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`complexity`](Self::complexity) | 0.01 | 0 to 1 |
/// | [`min_leaf`](Self::min_leaf) | a hundredth of the rows, but from 1 to 7 | 1 or more |
/// | [`max_depth`](Self::max_depth) | 30 | 1 or more |
/// | [`balanced`](Self::balanced) | off | |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let x = array![[1.0, 1.0], [1.0, 0.0], [0.0, 1.0], [0.0, 0.0]];
/// let both = array![[true], [false], [false], [false]];
/// let data = MultiLabelData::new(x, &both)?;
/// let model = BinaryRelevance::params(DecisionTree::new().max_depth(4)).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, both);
/// let tree: &TreeModel = model.links()[0].downcast_ref().expect("the label varies");
/// assert_eq!((tree.depth(), tree.nleaves()), (2, 3));
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "CART", alias = "rpart", alias = "DecisionTreeClassifier")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct DecisionTree {
    complexity: f64,
    min_leaf: Option<usize>,
    max_depth: usize,
    balanced: bool,
}

recorded!(DecisionTree {
    complexity,
    min_leaf,
    max_depth,
    balanced
});

impl Default for DecisionTree {
    fn default() -> Self {
        Self {
            complexity: 0.01,
            min_leaf: None,
            max_depth: 30,
            balanced: false,
        }
    }
}

impl DecisionTree {
    /// A tree learner with the default size controls.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets the price of a split, as a share of the error with no split. 0 turns pruning off.
        #[doc(alias = "cp")]
        pub fn complexity(complexity: f64) => complexity;

        /// Sets the fewest rows in a leaf. A row of weight above 1 counts as that many rows.
        #[doc(alias = "min_samples_leaf", alias = "minbucket")]
        pub fn min_leaf(rows: usize) => min_leaf = Some(rows);

        /// Sets the most splits on the way to a leaf.
        pub fn max_depth(depth: usize) => max_depth;

        /// Sets whether the row weights are scaled so that each class gets an equal share of their total.
        /// Rare labels are then predicted more often, and their probabilities are too high. The classes of a
        /// [`LabelPowerset`](crate::baselines::LabelPowerset) are its label sets.
        pub fn balanced(balanced: bool) => balanced;
    }

    /// Fits the class of each row from the features and `parents`.
    pub(crate) fn fit_classes(
        &self,
        data: &TrainingSet<'_>,
        parents: &[usize],
        classes: &[usize],
    ) -> Result<(Tree, Vec<Leaf>)> {
        self.validate()?;
        let mut data = data.clone();
        if self.balanced {
            let mut weights: Vec<f64> = (0..data.nrows()).map(|row| data.weight(row)).collect();
            balance(&mut weights, classes.iter().copied());
            data = data.with_weights(weights)?;
        }
        let weights = (0..data.nrows()).map(|row| data.weight(row));
        let size: f64 = weights.filter(|&w| w > 0.0).map(|w| w.max(1.0)).sum();
        let limits = Limits {
            max_depth: self.max_depth,
            min_leaf: self.min_leaf.unwrap_or((size as usize / 100).clamp(1, 7)),
            complexity: self.complexity,
        };
        grow(&data, parents, classes, limits)
    }

    fn fit_task(&self, task: &BinaryTask<'_>) -> Result<TreeModel> {
        let inputs = task.inputs();
        let classes: Vec<usize> = task.targets().iter().map(|&y| usize::from(y)).collect();
        let (tree, leaves) = self.fit_classes(task.data(), inputs.parents(), &classes)?;
        Ok(TreeModel {
            tree,
            scores: leaves.iter().map(log_odds).collect(),
            ninputs: inputs.ncols(),
            exposure: Leaf::exposure(&leaves, task.data()),
        })
    }
}

impl BinaryLearner for DecisionTree {
    type Model = TreeModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<TreeModel> {
        fit_alone(task, &|alone| Ok(vec![self.fit_task(&alone[0])?]))
    }

    fn validate(&self) -> Result<()> {
        require_between("complexity", self.complexity, 0.0, 1.0)?;
        require_at_least("min_leaf", self.min_leaf.unwrap_or(1), 1)?;
        require_at_least("max_depth", self.max_depth, 1)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new().settings(self).probabilities(true)
    }

    recipe_of_part!(DecisionTree);
}

fn log_odds(leaf: &Leaf) -> f64 {
    let mut counts = [0.5; 2];
    for &(class, share) in &leaf.shares {
        counts[class] += share * leaf.size;
    }
    (counts[1] / counts[0]).ln()
}
