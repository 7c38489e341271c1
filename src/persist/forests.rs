//! Trees, forests and boosted trees, to and from their records.

use std::mem::replace;

use super::checks::{require, require_ascending, require_finite, require_indices};
use super::record::{self, ForestLeaf, ForestTree};
use super::values;
use crate::data::Schema;
use crate::error::{Result, require_count, require_index};
use crate::model::{
    BoostedModel, ForestModel, KnownLabels, LabelForest, Node, SetForest, SetTree, Tree,
};

const NO_TREES: &str = "a forest has no trees";

pub(super) fn restore_boosted(
    trees: Vec<(ForestTree, Vec<f64>)>,
    intercept: f64,
    ninputs: usize,
) -> Result<BoostedModel> {
    let steps = trees.iter().flat_map(|(_, steps)| steps);
    let largest = intercept.abs() + steps.map(|step| step.abs()).sum::<f64>();
    require_finite("sums of boosted trees' leaves", [&largest])?;
    let trees = restore_trees(trees, ninputs)?;
    Ok(BoostedModel::new(trees, intercept, ninputs))
}

pub(super) fn restore_link(
    trees: Vec<(ForestTree, Vec<f64>)>,
    prevalence: f64,
    ninputs: usize,
) -> Result<ForestModel> {
    require(!trees.is_empty(), NO_TREES)?;
    let shares = trees.iter().flat_map(|(_, shares)| shares);
    require_shares(shares.chain([&prevalence]))?;
    Ok(ForestModel {
        trees: restore_trees(trees, ninputs)?,
        prevalence,
        ninputs,
        exposure: None,
    })
}

pub(super) fn capture(model: &LabelForest) -> record::Model {
    let (mut trees, mut sets) = (Vec::new(), Vec::new());
    for tree in &model.forest.trees {
        let leaves = tree.leaves().map(|leaf| ForestLeaf(leaf.to_vec()));
        trees.push((capture_tree(&tree.tree), leaves.collect()));
    }
    for set in &model.forest.sets {
        sets.push((set.present.clone(), set.unknown.clone()));
    }
    let forest = record::Forest {
        trees,
        sets,
        prevalences: model.forest.prevalences.clone(),
    };
    record::Model::Forest(forest, values::capture_inference(model.inference()))
}

pub(super) fn restore(
    forest: record::Forest,
    inference: &record::Inference,
    schema: Schema,
) -> Result<LabelForest> {
    require(!forest.trees.is_empty(), NO_TREES)?;
    require_count("prevalences", schema.nlabels, forest.prevalences.len())?;
    require_shares(&forest.prevalences)?;
    let (mut trees, mut sets) = (Vec::new(), Vec::new());
    for (present, unknown) in forest.sets {
        require_indices("present labels of a set", schema.nlabels, &present)?;
        require_indices("unknown labels of a set", schema.nlabels, &unknown)?;
        let is_apart = unknown.iter().all(|it| present.binary_search(it).is_err());
        require(is_apart, "a label is both present and unknown")?;
        sets.push(KnownLabels { present, unknown });
    }
    for (tree, leaves) in forest.trees {
        let leaves = Vec::from_iter(leaves.into_iter().map(|leaf| leaf.0));
        for shares in &leaves {
            let numbers = shares.iter().map(|it| it.0 as usize);
            require_ascending("sets of a leaf", sets.len(), numbers)?;
            let is_filled = !shares.is_empty() && shares.iter().all(|it| it.1 > 0.0 && it.1 <= 1.0);
            require(
                is_filled,
                "a leaf is empty, or a set's share of it is not above 0 and at most 1",
            )?;
        }
        let tree = restore_tree(&tree, schema.nfeatures, leaves.len())?;
        trees.push(SetTree::new(tree, &leaves));
    }
    let forest = SetForest {
        trees,
        sets,
        prevalences: forest.prevalences,
    };
    LabelForest::new(schema, forest, values::restore_inference(inference))
}

fn require_shares<'a>(shares: impl IntoIterator<Item = &'a f64>) -> Result<()> {
    let in_range = shares.into_iter().all(|share| (0.0..=1.0).contains(share));
    require(
        in_range,
        "a share or a prevalence in a forest is not from 0 to 1",
    )
}

/// Trees that have a number for each leaf.
pub(super) fn capture_trees(trees: &[(Tree, Vec<f64>)]) -> Vec<(ForestTree, Vec<f64>)> {
    (trees.iter())
        .map(|(tree, leaves)| (capture_tree(tree), leaves.clone()))
        .collect()
}

fn restore_trees(
    trees: Vec<(ForestTree, Vec<f64>)>,
    ninputs: usize,
) -> Result<Vec<(Tree, Vec<f64>)>> {
    let restore = |(tree, leaves): (ForestTree, Vec<f64>)| {
        Ok((restore_tree(&tree, ninputs, leaves.len())?, leaves))
    };
    trees.into_iter().map(restore).collect()
}

fn capture_tree(tree: &Tree) -> ForestTree {
    let bit = |node: &Node| u8::from(matches!(node, Node::Split(it) if it.missing_right));
    let byte = |nodes: &[Node]| nodes.iter().rfold(0, |byte, node| byte << 1 | bit(node));
    ForestTree {
        nodes: capture_nodes(tree),
        missing_right: tree.nodes.chunks(8).map(byte).collect(),
    }
}

fn restore_tree(record: &ForestTree, ninputs: usize, nleaves: usize) -> Result<Tree> {
    let mut tree = restore_nodes(&record.nodes, ninputs, nleaves)?;
    let (bytes, expected) = (&record.missing_right, tree.nodes.len().div_ceil(8));
    require_count("bytes for missing values", expected, bytes.len())?;
    for (at, node) in tree.nodes.iter_mut().enumerate() {
        if let Node::Split(split) = node {
            split.missing_right = bytes[at / 8] >> (at % 8) & 1 == 1;
        }
    }
    Ok(tree)
}

pub(super) fn capture_nodes(tree: &Tree) -> Vec<record::Node> {
    let node = |node: &Node| match *node {
        Node::Leaf(_) => record::Node::Leaf,
        Node::Split(it) => record::Node::Split(it.input, it.threshold, it.left),
    };
    tree.nodes.iter().map(node).collect()
}

/// A tree that tests only inputs below `ninputs`, and has `nleaves` leaves.
pub(super) fn restore_nodes(
    records: &[record::Node],
    ninputs: usize,
    nleaves: usize,
) -> Result<Tree> {
    require(!records.is_empty(), "a tree has no nodes")?;
    let mut has_parent = vec![false; records.len()];
    let (mut nodes, mut leaves) = (Vec::with_capacity(records.len()), 0);
    for (at, record) in records.iter().enumerate() {
        require(at == 0 || has_parent[at], "a tree's node has no parent")?;
        let record::Node::Split(input, threshold, left) = *record else {
            nodes.push(Node::Leaf(leaves));
            leaves += 1;
            continue;
        };
        require_index("a split's input", input, ninputs)?;
        require(threshold.is_finite(), "a split's threshold is not finite")?;
        let follows = at < left && left < records.len() - 1;
        require(
            follows,
            "a split's children are not among the nodes after it",
        )?;
        for child in &mut has_parent[left..=left + 1] {
            require(!replace(child, true), "a tree's node has two parents")?;
        }
        nodes.push(Node::split(input, threshold, left, false));
    }
    require_count("leaves", leaves, nleaves)?;
    Ok(Tree { nodes })
}
