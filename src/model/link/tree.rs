//! The fitted forms of a tree and of a forest.

use ndarray::Array1;

use super::{BinaryModel, Inputs, LinkStructure, PreparedRow};
use crate::data::{Exposure, Features, Occurring};
use crate::error::{Result, require_count};
use crate::numeric::{log_odds, sorted_set};
use crate::parallel;

/// A link fitted by [`DecisionTree`](crate::DecisionTree). Its scores are log-odds.
#[derive(Clone, Debug, PartialEq)]
pub struct TreeModel {
    /// It tests only inputs below `ninputs`.
    pub(crate) tree: Tree,
    /// One finite score per leaf.
    pub(crate) scores: Vec<f64>,
    pub(crate) ninputs: usize,
    pub(crate) exposure: Option<Exposure>,
}

impl TreeModel {
    /// The number of leaves.
    pub fn nleaves(&self) -> usize {
        self.scores.len()
    }

    /// The most splits on the way to a leaf.
    pub fn depth(&self) -> usize {
        self.tree.depth()
    }
}

impl BinaryModel for TreeModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        require_count("inputs", self.ninputs, x.ncols())?;
        let score = |row| self.scores[self.tree.leaf(|input| x.get(row, input))];
        Ok((0..x.nrows()).map(score).collect())
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        Ok(Some(Box::new(move |parents| {
            self.scores[self.tree.leaf(|input| parents.input(x, row, input))]
        })))
    }

    fn structure(&self) -> LinkStructure<'_> {
        LinkStructure::Tree(self)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        Some(Tree::used_inputs([&self.tree]))
    }
}

/// The tests of a tree. What its leaves predict is kept by its owner, by leaf number.
///
/// There is at least one node, and the root is first. Every other node is the child of one split,
/// which stands before it. The leaves are numbered from 0 in the order of their nodes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Node {
    Leaf(usize),
    Split(Split),
}

/// A row goes to node `left` if its `input` is at most `threshold`, else to node `left + 1`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Split {
    pub(crate) input: usize,
    pub(crate) threshold: f64,
    pub(crate) left: usize,
    /// Whether a row that lacks the input goes to `left + 1`. A `DecisionTree` never meets one.
    pub(crate) missing_right: bool,
}

impl Node {
    pub(crate) fn split(input: usize, threshold: f64, left: usize, missing_right: bool) -> Self {
        Self::Split(Split {
            input,
            threshold,
            left,
            missing_right,
        })
    }
}

impl Split {
    /// The node to which it sends a row whose input has this value.
    #[inline]
    pub(super) fn child(self, value: f64) -> usize {
        self.left + usize::from((value > self.threshold) | (self.missing_right & value.is_nan()))
    }
}

impl Tree {
    /// The number of the leaf that a row with these inputs reaches.
    pub(crate) fn leaf(&self, value: impl Fn(usize) -> f64) -> usize {
        let mut at = 0;
        loop {
            match self.nodes[at] {
                Node::Leaf(leaf) => return leaf,
                Node::Split(split) => at = split.child(value(split.input)),
            }
        }
    }

    /// Turns a tree that was grown on narrowed data into one over all the features.
    pub(crate) fn widen(&mut self, occurring: &Occurring) {
        for node in &mut self.nodes {
            if let Node::Split(Split { input, .. }) = node {
                *input = occurring.widen(*input).expect("zeros give no split");
            }
        }
    }

    /// The inputs that any of the trees tests, ascending.
    pub(crate) fn used_inputs<'a>(trees: impl IntoIterator<Item = &'a Self>) -> Vec<usize> {
        let mut tested = Vec::new();
        for node in trees.into_iter().flat_map(|tree| &tree.nodes) {
            if let Node::Split(split) = node {
                tested.push(split.input);
            }
        }
        sorted_set(tested)
    }

    pub(crate) fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate() {
            if let Node::Split(Split { left, .. }) = *node {
                let below = depths[at] + 1;
                depths[left..=left + 1].fill(below);
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }
}

/// The training rows in a leaf.
pub(crate) struct Leaf {
    /// Each class's share of their weight, by ascending class. Absent classes are left out.
    pub(crate) shares: Vec<(usize, f64)>,
    /// Their number, where a row of weight above 1 counts as that many.
    pub(crate) size: f64,
    /// Whether they meet `min_support`.
    pub(crate) is_supported: bool,
}

#[cfg(feature = "train")]
impl Leaf {
    pub(crate) fn exposure(
        leaves: &[Self],
        data: &crate::data::TrainingSet<'_>,
    ) -> Option<Exposure> {
        let is_small = leaves.iter().any(|leaf| !leaf.is_supported);
        is_small.then(|| data.support().exposure("a tree with small leaves"))?
    }
}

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
        let trees = self.trees.iter();
        let shares = trees.map(|(tree, shares)| shares[tree.leaf(&value)]);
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
