//! The fitted form of a link's boosted trees.

use ndarray::Array1;

use super::{BinaryModel, Inputs, LinkStructure, Node, ParentBits, PreparedRow, Tree};
use crate::data::Features;
use crate::error::{Result, require_count};
use crate::parallel;

/// Enough rows to repay handing them to another thread.
const ROWS_PER_JOB: usize = 256;

/// A link fitted by [`BoostedTrees`](crate::BoostedTrees). Its scores are log-odds.
#[derive(Clone, Debug, PartialEq)]
pub struct BoostedModel {
    /// Each tests only inputs below `ninputs`, and has what each leaf adds to the score.
    pub(crate) trees: Vec<(Tree, Vec<f64>)>,
    pub(crate) intercept: f64,
    pub(crate) ninputs: usize,
}

impl BoostedModel {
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
        let trees = ParentTrees::new(self, x, row);
        Ok(Some(Box::new(move |parents| trees.score(parents))))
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

/// What is left of the trees once a row's features are known: their tests of the parents.
struct ParentTrees {
    /// The intercept, and the trees that test no parent on this row.
    settled: f64,
    roots: Vec<usize>,
    nodes: Vec<ParentNode>,
}

#[derive(Clone, Copy)]
enum ParentNode {
    Step(f64),
    /// Leads to the node `absent`, or if the parent is present to the next.
    Test {
        parent: usize,
        absent: usize,
    },
}

impl ParentTrees {
    fn new(model: &BoostedModel, x: &Features<'_>, row: usize) -> Self {
        let (mut settled, mut roots, mut nodes) = (model.intercept, Vec::new(), Vec::new());
        // Each a node of the tree, and the place of what is left of it.
        let mut waiting = Vec::new();
        for (tree, steps) in &model.trees {
            let root = nodes.len();
            nodes.push(ParentNode::Step(0.0));
            waiting.push((0, root));
            while let Some((at, place)) = waiting.pop() {
                let split = match tree.nodes[at] {
                    Node::Leaf(leaf) => {
                        nodes[place] = ParentNode::Step(steps[leaf]);
                        continue;
                    }
                    Node::Split(split) => split,
                };
                let Some(parent) = split.input.checked_sub(x.ncols()) else {
                    waiting.push((split.child(x.get(row, split.input)), place));
                    continue;
                };
                let (left, right, absent) = (split.child(0.0), split.child(1.0), nodes.len());
                if left == right {
                    waiting.push((left, place));
                } else {
                    nodes[place] = ParentNode::Test { parent, absent };
                    nodes.extend([ParentNode::Step(0.0); 2]);
                    waiting.extend([(left, absent), (right, absent + 1)]);
                }
            }
            match nodes[root] {
                ParentNode::Step(step) => {
                    settled += step;
                    nodes.truncate(root);
                }
                ParentNode::Test { .. } => roots.push(root),
            }
        }
        Self {
            settled,
            roots,
            nodes,
        }
    }

    fn score(&self, parents: ParentBits<'_>) -> f64 {
        let step = |mut at: usize| loop {
            match self.nodes[at] {
                ParentNode::Step(step) => return step,
                ParentNode::Test { parent, absent } => {
                    at = absent + usize::from(parents.get(parent))
                }
            }
        };
        (self.roots.iter()).fold(self.settled, |score, &root| score + step(root))
    }
}
