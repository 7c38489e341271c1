//! A forest whose leaves hold label sets.

use crate::data::Row;
use crate::model::Tree;

#[derive(Debug)]
pub(crate) struct SetForest {
    /// Never empty.
    pub(crate) trees: Vec<SetTree>,
    pub(crate) sets: Vec<KnownLabels>,
    /// Each label's share of the training rows that know it. At 0 or 1 the label is constant.
    pub(crate) prevalences: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct SetTree {
    pub(crate) tree: Tree,
    /// Where each leaf starts in `shares`, and where the last ends.
    starts: Vec<u32>,
    /// A set's number, and its share of a leaf, which is above 0.
    shares: Vec<(u32, f32)>,
}

/// A training row's labels. Both lists ascend, and no label is in both.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct KnownLabels {
    pub(crate) present: Vec<usize>,
    pub(crate) unknown: Vec<usize>,
}

impl SetTree {
    /// `leaves` has a list for each of the tree's, and none is empty.
    pub(crate) fn new(tree: Tree, leaves: &[Vec<(u32, f32)>]) -> Self {
        let mut starts = vec![0];
        (leaves.iter()).for_each(|leaf| starts.push(starts[starts.len() - 1] + leaf.len() as u32));
        let shares = leaves.concat();
        Self {
            tree,
            starts,
            shares,
        }
    }

    fn leaf(&self, leaf: usize) -> &[(u32, f32)] {
        &self.shares[self.starts[leaf] as usize..self.starts[leaf + 1] as usize]
    }

    #[cfg(feature = "persist")]
    pub(crate) fn leaves(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        (1..self.starts.len()).map(|end| self.leaf(end - 1))
    }
}

impl SetForest {
    /// The sets in the leaves that `row` reaches, with masses that sum to 1.
    pub(crate) fn sets_of(&self, row: Row<'_>) -> Vec<(&KnownLabels, f64)> {
        let leaves =
            (self.trees.iter()).map(|it| it.leaf(it.tree.leaf(|feature| row.get(feature))));
        let mut shares: Vec<(u32, f32)> = leaves.flatten().copied().collect();
        shares.sort_by_key(|&(set, _)| set);
        let mass = |shares: &[(u32, f32)]| shares.iter().map(|it| f64::from(it.1)).sum::<f64>();
        let (runs, total) = (shares.chunk_by(|a, b| a.0 == b.0), mass(&shares));
        runs.map(|run| (&self.sets[run[0].0 as usize], mass(run) / total))
            .collect()
    }

    pub(crate) fn constant_value(&self, label: usize) -> Option<bool> {
        let prevalence = self.prevalences[label];
        (prevalence == 0.0 || prevalence == 1.0).then_some(prevalence == 1.0)
    }
}
