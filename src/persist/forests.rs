//! A link's forest or boosted trees, and a forest of all labels, to and from their records.

use super::checks::{require, require_ascending, require_finite};
use super::record::{self, ForestLeaf, ForestTree};
use super::values;
use crate::data::Schema;
use crate::error::{Result, require_count};
use crate::model::LabelForest;
use crate::model::chain::forest::{KnownLabels, SetForest, SetTree};
use crate::model::link::{BoostedModel, ForestModel, Node, Tree};

const NO_TREES: &str = "a forest has no trees";

pub(super) fn restore_boosted(
    trees: Vec<(ForestTree, Vec<f64>)>,
    intercept: f64,
    ninputs: usize,
) -> Result<BoostedModel> {
    let sizes = trees
        .iter()
        .flat_map(|(_, steps)| steps)
        .map(|step| step.abs());
    require_finite(
        "sums of boosted trees' leaves",
        [&(intercept.abs() + sizes.sum::<f64>())],
    )?;
    Ok(BoostedModel {
        trees: restore_trees(trees, ninputs)?,
        intercept,
        ninputs,
    })
}

pub(super) fn restore_link(
    trees: Vec<(ForestTree, Vec<f64>)>,
    prevalence: f64,
    ninputs: usize,
) -> Result<ForestModel> {
    require(!trees.is_empty(), NO_TREES)?;
    require_shares(
        trees
            .iter()
            .flat_map(|(_, shares)| shares)
            .chain([&prevalence]),
    )?;
    Ok(ForestModel {
        trees: restore_trees(trees, ninputs)?,
        prevalence,
        ninputs,
        exposure: None,
    })
}

pub(super) fn capture(model: &LabelForest) -> record::Model {
    let SetForest {
        trees,
        sets,
        prevalences,
    } = &*model.forest;
    let leaves = |tree: &SetTree| {
        tree.leaves()
            .map(|leaf| ForestLeaf(leaf.to_vec()))
            .collect()
    };
    let forest = record::Forest {
        trees: trees
            .iter()
            .map(|it| (capture_tree(&it.tree), leaves(it)))
            .collect(),
        sets: sets
            .iter()
            .map(|set| (set.present.clone(), set.unknown.clone()))
            .collect(),
        prevalences: prevalences.clone(),
    };
    record::Model::Forest(forest, values::capture_inference(model.inference()))
}

pub(super) fn restore(
    forest: record::Forest,
    inference: &record::Inference,
    schema: Schema,
) -> Result<LabelForest> {
    let record::Forest {
        trees,
        sets,
        prevalences,
    } = forest;
    require(!trees.is_empty(), NO_TREES)?;
    require_count("prevalences", schema.nlabels, prevalences.len())?;
    require_shares(&prevalences)?;
    let set = |(present, unknown): (Vec<usize>, Vec<usize>)| {
        require_ascending(
            "present labels of a set",
            schema.nlabels,
            present.iter().copied(),
        )?;
        require_ascending(
            "unknown labels of a set",
            schema.nlabels,
            unknown.iter().copied(),
        )?;
        let is_apart = unknown
            .iter()
            .all(|label| present.binary_search(label).is_err());
        require(is_apart, "a label is both present and unknown")?;
        Ok(KnownLabels { present, unknown })
    };
    let sets: Vec<KnownLabels> = sets.into_iter().map(set).collect::<Result<_>>()?;
    let leaf = |ForestLeaf(shares)| {
        require_ascending(
            "sets of a leaf",
            sets.len(),
            shares.iter().map(|it| it.0 as usize),
        )?;
        let is_filled = !shares.is_empty() && shares.iter().all(|it| it.1 > 0.0 && it.1 <= 1.0);
        require(
            is_filled,
            "a leaf is empty, or a set's share of it is not above 0 and at most 1",
        )?;
        Ok(shares)
    };
    let tree = |(tree, leaves): (ForestTree, Vec<ForestLeaf>)| {
        let leaves: Vec<_> = leaves.into_iter().map(leaf).collect::<Result<_>>()?;
        Ok(SetTree::new(
            restore_tree(&tree, schema.nfeatures, leaves.len())?,
            &leaves,
        ))
    };
    let trees = trees.into_iter().map(tree).collect::<Result<_>>()?;
    LabelForest::new(
        schema,
        SetForest {
            trees,
            sets,
            prevalences,
        },
        values::restore_inference(inference),
    )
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
    let bit = |node: &Node| {
        u8::from(matches!(
            node,
            Node::Split {
                missing_right: true,
                ..
            }
        ))
    };
    let byte = |nodes: &[Node]| nodes.iter().rfold(0, |byte, node| byte << 1 | bit(node));
    ForestTree {
        nodes: values::capture_tree(tree),
        missing_right: tree.nodes.chunks(8).map(byte).collect(),
    }
}

fn restore_tree(record: &ForestTree, ninputs: usize, nleaves: usize) -> Result<Tree> {
    let (mut tree, bytes) = (
        values::restore_tree(&record.nodes, ninputs, nleaves)?,
        &record.missing_right,
    );
    require_count(
        "bytes for missing values",
        tree.nodes.len().div_ceil(8),
        bytes.len(),
    )?;
    for (at, node) in tree.nodes.iter_mut().enumerate() {
        if let Node::Split { missing_right, .. } = node {
            *missing_right = bytes[at / 8] >> (at % 8) & 1 == 1;
        }
    }
    Ok(tree)
}
