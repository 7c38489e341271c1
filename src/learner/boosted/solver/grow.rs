//! Growing one tree, always at the leaf whose split gains most.

use std::mem::take;
use std::ops::Range;

use super::bins::ColumnBins;
use super::histogram::{BinnedInputs, Sums};
use super::split::{LeafRule, Split, SplitSearch};
use crate::model::{Node, Tree};
use crate::numeric::{Generator, below, generator};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub(crate) learning_rate: f64,
    pub(crate) leaves: usize,
    pub(crate) min_leaf: usize,
    pub(crate) l2: f64,
    pub(crate) tree_share: f64,
    pub(crate) node_share: f64,
}

recorded!(Settings {
    learning_rate,
    leaves,
    min_leaf,
    l2,
    tree_share,
    node_share
});

/// A leaf of the tree that is being grown.
pub(super) struct OpenLeaf {
    node: usize,
    /// Its span of each of [`Grower::rows`].
    pub(super) spans: [Range<usize>; 2],
    total: Sums,
    /// Kept only while there is a split.
    histogram: Vec<Sums>,
    split: Option<Split>,
}

pub(super) struct Grower<'a> {
    inputs: BinnedInputs<'a>,
    pub(super) rule: LeafRule,
    pub(super) settings: &'a Settings,
    /// The tree's inputs, in the order that the last draw left them.
    pool: Vec<u32>,
    random: Generator,
    /// The training rows and the held-out ones, ascending.
    all_rows: [Vec<u32>; 2],
    /// The same, arranged so that each leaf's are together.
    pub(super) rows: [Vec<u32>; 2],
    spare_rows: Vec<u32>,
    spare_cells: Vec<u8>,
    spare_histograms: Vec<Vec<Sums>>,
}

impl<'a> Grower<'a> {
    pub(super) fn new(
        inputs: BinnedInputs<'a>,
        settings: &'a Settings,
        rule: LeafRule,
        rows: [Vec<u32>; 2],
        seed: u64,
    ) -> Self {
        Self {
            settings,
            pool: Vec::new(),
            random: generator(seed),
            spare_rows: vec![0; rows[0].len().max(rows[1].len())],
            spare_cells: Vec::new(),
            spare_histograms: Vec::new(),
            all_rows: rows.clone(),
            rows,
            inputs,
            rule,
        }
    }

    /// The tree, and its leaves in their order. `None` if the root has no split.
    pub(super) fn grow(&mut self, of_row: &[Sums]) -> Option<(Tree, Vec<OpenLeaf>)> {
        self.rows.clone_from(&self.all_rows);
        let mut root = self.root(self.settings.tree_share, of_row);
        // Boosting ends with a tree that has no split, so that must not be the luck of a draw.
        if root.split.is_none() && self.pool.len() < self.inputs.count() {
            root = self.root(1.0, of_row);
        }
        let (mut nodes, mut leaves) = (vec![Node::Leaf(0)], vec![root]);
        while leaves.len() < self.settings.leaves {
            let splits = (0..leaves.len()).filter_map(|at| Some((at, leaves[at].split?)));
            let Some((best, split)) = splits.max_by(|a, b| a.1.gain.total_cmp(&b.1.gain)) else {
                break;
            };
            let mut parent = leaves.remove(best);
            nodes[parent.node] = self.node(split, nodes.len());
            let mut children = self.divide(&parent, split, nodes.len(), of_row.len());
            nodes.extend([Node::Leaf(0); 2]);
            if leaves.len() + 2 < self.settings.leaves {
                self.search_children(&mut children, take(&mut parent.histogram), of_row);
            }
            self.release(&mut parent);
            leaves.extend(children);
        }
        for (at, leaf) in leaves.iter_mut().enumerate() {
            nodes[leaf.node] = Node::Leaf(at);
            self.release(leaf);
        }
        (leaves.len() > 1).then_some((Tree { nodes }, leaves))
    }

    /// Draws this share of the inputs for the tree.
    fn root(&mut self, share: f64, of_row: &[Sums]) -> OpenLeaf {
        self.pool.clear();
        self.pool.extend(0..self.inputs.count() as u32);
        let count = self.share_of_inputs(share);
        if count < self.pool.len() {
            (0..count).for_each(|at| self.draw(at));
            self.pool.truncate(count);
            self.pool.sort_unstable();
        }
        self.inputs.use_only(&self.pool);
        let spans = [0..self.rows[0].len(), 0..self.rows[1].len()];
        let mut root = OpenLeaf::new(0, spans, total_of(&self.rows[0], of_row));
        self.fill_histogram(&mut root, of_row);
        self.find_split(&mut root);
        root
    }

    fn share_of_inputs(&self, share: f64) -> usize {
        (share * self.pool.len() as f64).ceil() as usize
    }

    /// Puts one of the inputs from `at` on in that place.
    fn draw(&mut self, at: usize) {
        let drawn = at + below(&mut self.random, self.pool.len() - at);
        self.pool.swap(at, drawn);
    }

    fn fill_histogram(&mut self, leaf: &mut OpenLeaf, of_row: &[Sums]) {
        leaf.histogram = self.spare_histograms.pop().unwrap_or_default();
        let rows = &self.rows[0][leaf.spans[0].clone()];
        self.inputs.sum(rows, of_row, &mut leaf.histogram);
    }

    fn release(&mut self, leaf: &mut OpenLeaf) {
        if !leaf.histogram.is_empty() {
            self.spare_histograms.push(take(&mut leaf.histogram));
        }
    }

    fn is_large_enough(&self, leaf: &OpenLeaf) -> bool {
        leaf.total.size() > 2.0 * self.rule.least_size
    }

    fn search_children(
        &mut self,
        children: &mut [OpenLeaf; 2],
        mut of_parent: Vec<Sums>,
        of_row: &[Sums],
    ) {
        if !children.iter().any(|child| self.is_large_enough(child)) {
            return self.spare_histograms.push(of_parent);
        }
        let smaller = usize::from(children[1].spans[0].len() < children[0].spans[0].len());
        self.fill_histogram(&mut children[smaller], of_row);
        (self.inputs).subtract(&mut of_parent, &children[smaller].histogram);
        children[1 - smaller].histogram = of_parent;
        children.iter_mut().for_each(|child| self.find_split(child));
    }

    /// The root draws on until it has a split.
    fn find_split(&mut self, leaf: &mut OpenLeaf) {
        let mut search = SplitSearch::new(self.rule, leaf.total);
        let draws = self.share_of_inputs(self.settings.node_share);
        let may_split = self.is_large_enough(leaf);
        for at in (0..self.pool.len()).take_while(|_| may_split) {
            if at >= draws && (leaf.node > 0 || search.best.is_some()) {
                break;
            }
            self.draw(at);
            search.try_input(&self.inputs, self.pool[at] as usize, &mut leaf.histogram);
        }
        leaf.split = search.best;
        if leaf.split.is_none() {
            self.release(leaf);
        }
    }

    fn node(&self, split: Split, left: usize) -> Node {
        let bins = self.inputs.bins;
        let (input, threshold) = match bins.columns.get(split.input) {
            Some(column) => {
                let threshold = column.thresholds.get(usize::from(split.bin));
                (column.feature, threshold.copied().unwrap_or(f64::MAX))
            }
            None => (bins.nfeatures + split.input - bins.columns.len(), 0.5),
        };
        Node::split(input, threshold, left, split.missing_right)
    }

    /// Parts the rows of `parent` between its children, which are the node `left` and the next.
    fn divide(
        &mut self,
        parent: &OpenLeaf,
        split: Split,
        left: usize,
        nrows: usize,
    ) -> [OpenLeaf; 2] {
        let columns = &self.inputs.bins.columns;
        let column = columns.get(split.input);
        let cells: &[u8] = match column.map(|column| &column.cells) {
            None => self.inputs.parents[split.input - columns.len()],
            Some(ColumnBins::Dense(cells)) => cells,
            Some(ColumnBins::Sparse { usual, others }) => {
                self.spare_cells.clear();
                self.spare_cells.resize(nrows, *usual);
                (others.iter()).for_each(|&(row, bin)| self.spare_cells[row as usize] = bin);
                &self.spare_cells
            }
        };
        // The bin of missing values is the last.
        let last_right = match column {
            Some(column) if !split.missing_right => column.thresholds.len() as u8,
            _ => u8::MAX,
        };
        let middles = [0, 1].map(|list| {
            let span = parent.spans[list].clone();
            let rows = &mut self.rows[list][span.clone()];
            let (mut kept, mut gone) = (0, 0);
            // Every row is written to both sides, since a branch on its side could not be predicted.
            for at in 0..rows.len() {
                let row = rows[at];
                (rows[kept], self.spare_rows[gone]) = (row, row);
                let bin = cells[row as usize];
                let goes_right = usize::from((bin > split.bin) & (bin <= last_right));
                (kept, gone) = (kept + 1 - goes_right, gone + goes_right);
            }
            rows[kept..].copy_from_slice(&self.spare_rows[..gone]);
            span.start + kept
        });
        let before = [0, 1].map(|list| parent.spans[list].start..middles[list]);
        let after = [0, 1].map(|list| middles[list]..parent.spans[list].end);
        [
            OpenLeaf::new(left, before, split.left),
            OpenLeaf::new(left + 1, after, parent.total - split.left),
        ]
    }
}

impl OpenLeaf {
    fn new(node: usize, spans: [Range<usize>; 2], total: Sums) -> Self {
        Self {
            node,
            spans,
            total,
            histogram: Vec::new(),
            split: None,
        }
    }
}

/// In blocks, since one running sum in single precision would stop growing.
pub(super) fn total_of(rows: &[u32], of_row: &[Sums]) -> Sums {
    const BLOCK: usize = 1024;
    let of_block =
        |rows: &[u32]| (rows.iter()).fold(Sums::default(), |sum, &row| sum + of_row[row as usize]);
    (rows.chunks(BLOCK).map(of_block)).fold(Sums::default(), |sum, block| sum + block)
}
