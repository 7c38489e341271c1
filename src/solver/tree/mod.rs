//! Classification trees (Breiman, Friedman, Olshen & Stone 1984): grown by Gini impurity, then
//! pruned by cost and complexity.
//!
//! Each input is sorted once, and only its non-zero cells are kept. A node hands its cells down
//! in order, so a level of the tree costs time linear in the non-zeros.

mod cells;
mod grow;
mod split;

pub(crate) use grow::{Leaf, Limits, grow};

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
    /// A row goes to node `left` if its `input` is at most `threshold`, else to node `left + 1`.
    Split {
        input: usize,
        threshold: f64,
        left: usize,
    },
}

impl Tree {
    /// The number of the leaf that a row with these inputs reaches.
    pub(crate) fn leaf(&self, value: impl Fn(usize) -> f64) -> usize {
        let mut at = 0;
        loop {
            match self.nodes[at] {
                Node::Leaf(leaf) => return leaf,
                Node::Split {
                    input,
                    threshold,
                    left,
                } => at = left + usize::from(value(input) > threshold),
            }
        }
    }

    pub(crate) fn used_inputs(&self) -> Vec<usize> {
        let tested = self.nodes.iter().filter_map(|node| match node {
            Node::Leaf(_) => None,
            Node::Split { input, .. } => Some(*input),
        });
        let mut inputs: Vec<usize> = tested.collect();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    pub(crate) fn depth(&self) -> usize {
        let mut depths = vec![0; self.nodes.len()];
        for (at, node) in self.nodes.iter().enumerate() {
            if let Node::Split { left, .. } = *node {
                let below = depths[at] + 1;
                depths[left..=left + 1].fill(below);
            }
        }
        depths.into_iter().max().unwrap_or(0)
    }
}
