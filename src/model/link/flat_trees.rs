//! Boosted trees, laid out to be scored on one row after many label prefixes.
//!
//! The row's features leave a few leaves of each tree within reach, each under a condition on the parents. All
//! the trees are walked together, level by level and without branches, since no branch could be predicted.

use std::collections::HashMap;
use std::hint::black_box;

use super::{Node, ParentBits, Tree};
use crate::data::Row;
use crate::numeric::{LANES, Lanes, keep_lanes, sum, vectorised};

#[derive(Clone, Debug)]
pub(super) struct FlatTrees {
    pub(super) nfeatures: usize,
    /// The roots come first, and a split's children stand side by side.
    nodes: Vec<FlatNode>,
    ntrees: usize,
    /// The parents that any tree tests. Each has the bit of its place here.
    parents: Vec<usize>,
    /// Those of the leaves, each once.
    conditions: Vec<Condition>,
}

/// It holds if, of the `tested` parents, just the `present` ones are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Condition {
    tested: u64,
    present: u64,
}

#[derive(Clone, Copy, Debug, Default)]
struct FlatNode {
    /// A feature's threshold, infinity for a parent, or what a leaf adds to the score.
    value: f64,
    /// 0, unless it tests a feature.
    feature: u32,
    /// The distance to its left child, or a leaf's place in the conditions.
    link: u16,
    /// How many children a row reaches: 1 for a test of a feature, and 2 for a test of a parent.
    paths: u8,
    missing_right: bool,
}

impl FlatTrees {
    /// `None` if they test over 64 parents, or are too large or unusual for the nodes' small fields.
    pub(super) fn new(trees: &[(Tree, Vec<f64>)], nfeatures: usize) -> Option<Self> {
        let (mut nodes, mut parents) = (Vec::new(), Vec::new());
        let (mut conditions, mut places) = (Vec::new(), HashMap::new());
        // By level, so that the levels that every row reads lie together.
        let mut sources = Vec::from_iter(trees.iter().map(|tree| (tree, 0, Condition::default())));
        while let Some(&(tree, at, condition)) = sources.get(nodes.len()) {
            let mut node = FlatNode::default();
            let split = match tree.0.nodes[at] {
                Node::Split(split) => split,
                Node::Leaf(leaf) => {
                    let place = *places.entry(condition).or_insert(conditions.len());
                    conditions.extend((place == conditions.len()).then_some(condition));
                    (node.value, node.link) = (tree.1[leaf], place.try_into().ok()?);
                    nodes.push(node);
                    continue;
                }
            };
            node.link = (sources.len() - nodes.len()).try_into().ok()?;
            let (mut left, mut right) = (condition, condition);
            if let Some(parent) = split.input.checked_sub(nfeatures) {
                parents.extend((!parents.contains(&parent)).then_some(parent));
                let place = parents.iter().position(|&known| known == parent)?;
                let is_usual =
                    |bit: &u64| condition.tested & bit == 0 && split.child(0.0) < split.child(1.0);
                let bit = 1_u64.checked_shl(place as u32).filter(is_usual)?;
                left.tested |= bit;
                (right.tested, right.present) = (left.tested, left.present | bit);
                (node.value, node.paths) = (f64::INFINITY, 2);
            } else {
                node.feature = split.input.try_into().ok()?;
                (node.value, node.paths) = (split.threshold, 1);
                node.missing_right = split.missing_right;
            }
            sources.extend([(tree, split.left, left), (tree, split.left + 1, right)]);
            nodes.push(node);
        }
        (nfeatures > 0).then_some(Self {
            nfeatures,
            nodes,
            ntrees: trees.len(),
            parents,
            conditions,
        })
    }

    pub(super) fn reachable_leaves(&self, row: Row<'_>) -> Leaves<'_> {
        let steps = match row {
            Row::Dense(values) => self.walk(|feature| values[feature]),
            Row::Sparse(..) => self.walk(|feature| row.get(feature)),
        };
        let mut blocks = vec![LeafBlock::default(); steps.len() / LANES + 1];
        let mut count = 0;
        for (condition, step) in self.conditions.iter().zip(steps) {
            let (block, lane) = (&mut blocks[count / LANES], count % LANES);
            (block.tested[lane], block.present[lane]) = (condition.tested, condition.present);
            block.steps[lane] = step.to_bits();
            count += usize::from(step != 0.0);
        }
        blocks.truncate(count.div_ceil(LANES));
        Leaves {
            parents: &self.parents,
            blocks,
        }
    }

    /// For each condition, the sum of its leaves that are within reach.
    fn walk(&self, cell: impl Fn(usize) -> f64) -> Vec<f64> {
        // No node is reached twice, so this has room for them all, and for two that are written in vain.
        let mut reached = vec![0_u32; self.nodes.len() + 2];
        (0..self.ntrees).for_each(|root| reached[root] = root as u32);
        let (mut next, mut end, mut nleaves) = (0, self.ntrees, 0);
        while next < end {
            let at = reached[next];
            let node = &self.nodes[at as usize];
            let value = cell(node.feature as usize);
            let goes_right = (value > node.value) | (value.is_nan() & node.missing_right);
            let left = at + u32::from(node.link);
            reached[end..end + 2].copy_from_slice(&[left + u32::from(goes_right), left + 1]);
            reached[nleaves] = at;
            nleaves += usize::from(node.paths == 0);
            (next, end) = (next + 1, end + usize::from(node.paths));
        }
        let mut steps = vec![0.0; self.conditions.len()];
        for leaf in reached[..nleaves]
            .iter()
            .map(|&at| &self.nodes[at as usize])
        {
            steps[usize::from(leaf.link)] += leaf.value;
        }
        steps
    }
}

/// The leaves that one row's features leave within reach, summed by their conditions.
pub(super) struct Leaves<'a> {
    parents: &'a [usize],
    blocks: Vec<LeafBlock>,
}

#[derive(Clone, Copy, Default)]
struct LeafBlock {
    tested: [u64; LANES],
    present: [u64; LANES],
    /// The bits of an `f64`, which a mask can clear.
    steps: [u64; LANES],
}

impl Leaves<'_> {
    pub(super) fn score(&self, parents: ParentBits<'_>) -> f64 {
        let mut bits = 0;
        for (bit, &parent) in self.parents.iter().enumerate() {
            bits |= u64::from(parents.get(parent)) << bit;
        }
        let sums = vectorised!(|_| {
            let mut sums = Lanes::ZERO;
            for block in &self.blocks {
                keep_lanes();
                let mut steps = Lanes::ZERO;
                for lane in 0..LANES {
                    let holds = bits & block.tested[lane] == block.present[lane];
                    steps[lane] =
                        f64::from_bits(block.steps[lane] & u64::from(holds).wrapping_neg());
                }
                sums += steps;
            }
            // If the compiler sees the sum across lanes, it narrows the loop.
            black_box(sums)
        });
        sum(&sums.0)
    }
}
