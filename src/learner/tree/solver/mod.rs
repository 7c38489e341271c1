//! Classification trees (Breiman, Friedman, Olshen & Stone 1984): grown by Gini impurity, then
//! pruned by cost and complexity.
//!
//! Each feature is sorted once for all links, and only its non-zero cells are kept. One pass over
//! them finds the cuts of a whole level, so a link's own memory grows with the rows alone.

mod cells;

use std::ops::Range;

use cells::{NodeBuckets, RankedRow, SortedCells};

use crate::data::TrainingSet;
use crate::error::Result;
use crate::model::{Inputs, Leaf, Node, Tree};

/// The most that one row adds to a leaf's size, which keeps sums of sizes finite and near exact.
const LARGEST_SIZE: f64 = 1e9;
/// The nodes that are searched in one pass hold at most this many sums by class.
const MOST_CLASS_SUMS: usize = 1 << 20;
/// A subtree that costs at most this share more than a leaf is kept: they differ by rounding.
const PRUNING_TIE: f64 = 1e-12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Limits {
    pub(super) max_depth: usize,
    pub(super) min_leaf: usize,
    /// The price of a split, as a share of the root's error.
    pub(super) complexity: f64,
}

/// A node before pruning.
struct UnprunedNode {
    /// Its span of the grower's rows.
    rows: Range<usize>,
    error: f64,
    split: Option<(usize, f64, usize)>,
}

/// Fits a tree to the class of each row, from the features and `parents`, which must be finite.
pub(super) fn grow(
    data: &TrainingSet<'_>,
    parents: &[usize],
    classes: &[usize],
    limits: Limits,
) -> Result<(Tree, Vec<Leaf>)> {
    let weighted = (0..data.nrows() as u32).filter(|&row| data.weight(row as usize) > 0.0);
    let mut grower = Grower {
        data,
        inputs: Inputs::of(data, parents),
        samples: samples(data, classes),
        nclasses: classes.iter().max().map_or(0, |last| last + 1),
        rows: weighted.collect(),

        drafts: Vec::new(),
    };
    grower.add_draft(0..grower.rows.len());
    let price = limits.complexity * grower.drafts[0].error;
    let mut level = 0..1;
    for _ in 0..limits.max_depth {
        // Below a node whose whole error is under the price, everything would be pruned.
        let is_open =
            |&at: &usize| grower.drafts[at].error > 0.0 && grower.drafts[at].error >= price;
        let open: Vec<usize> = level.clone().filter(is_open).collect();
        if open.is_empty() {
            break;
        }
        for nodes in open.chunks(MOST_CLASS_SUMS.div_ceil(grower.nclasses)) {
            data.observer().poll()?;
            let cuts = grower.best_cuts(nodes, limits.min_leaf as f64);
            for (&at, cut) in nodes.iter().zip(cuts) {
                cut.into_iter().for_each(|cut| grower.divide(at, cut));
            }
        }
        level = level.end..grower.drafts.len();
    }
    grower.prune(price);
    Ok(grower.finish())
}

fn samples(data: &TrainingSet<'_>, classes: &[usize]) -> Vec<Sample> {
    // Scaling by a power of two is exact, and keeps products of weights in range.
    let heaviest = (0..data.nrows()).fold(0.0, |most, row| data.weight(row).max(most));
    let unit = 2f64.powi(heaviest.log2().clamp(-1000.0, 1000.0) as i32);
    let sample = |(row, &class)| Sample {
        class,
        weight: data.weight(row) / unit,
        size: data.weight(row).clamp(1.0, LARGEST_SIZE),
    };
    classes.iter().enumerate().map(sample).collect()
}

struct Grower<'a> {
    data: &'a TrainingSet<'a>,
    inputs: Inputs<'a>,
    samples: Vec<Sample>,
    nclasses: usize,
    /// The rows of positive weight, arranged so that each node's are together.
    rows: Vec<u32>,

    drafts: Vec<UnprunedNode>,
}

impl Grower<'_> {
    fn totals(&self, rows: Range<usize>) -> Totals {
        Totals::new(&self.samples, &self.rows[rows], self.nclasses)
    }

    fn add_draft(&mut self, rows: Range<usize>) {
        let error = self.totals(rows.clone()).error();
        let split = None;
        self.drafts.push(UnprunedNode { rows, error, split });
    }

    fn best_cuts(&self, nodes: &[usize], min_leaf: f64) -> Vec<Option<Cut>> {
        let spans = nodes.iter().map(|&at| self.drafts[at].rows.clone());
        let rows: Vec<&[u32]> = spans.clone().map(|span| &self.rows[span]).collect();
        let mut buckets = NodeBuckets::new(&rows, self.data.nrows());
        let search = |span| CutSearch::new(&self.samples, self.totals(span), min_leaf);
        let mut searches: Vec<_> = spans.map(search).collect();
        for (input, column) in SortedCells::of(self.data).columns() {
            let column = column.iter().copied();
            buckets.distribute(column, |at, cells| searches[at].try_input(input, cells));
        }
        for (input, &parent) in (self.data.nfeatures()..).zip(self.inputs.parents()) {
            let present = self.data.labels().positives(parent).iter();
            let column = present.map(|&row| RankedRow {
                row: row as u32,
                rank: 1,
            });
            buckets.distribute(column, |at, cells| searches[at].try_input(input, cells));
        }
        searches.iter().map(|search| search.best).collect()
    }

    fn divide(&mut self, at: usize, cut: Cut) {
        let value = |row: u32| self.inputs.get(row as usize, cut.input);
        let [a, b] = cut.between.map(|row| row.map_or(0.0, value));
        let threshold = self.data.support().split_point(a.min(b), a.max(b));
        let span = self.drafts[at].rows.clone();
        let rows = &mut self.rows[span.clone()];
        let goes_right = |row: &u32| value(*row) > threshold;
        let (above, below): (Vec<u32>, Vec<u32>) = rows.iter().copied().partition(goes_right);
        let nleft = below.len();
        rows.copy_from_slice(&[below, above].concat());

        let left = self.drafts.len();
        self.drafts[at].split = Some((cut.input, threshold, left));
        self.add_draft(span.start..span.start + nleft);
        self.add_draft(span.start + nleft..span.end);
    }

    /// Keeps the largest subtree that minimises its error plus `price` per split.
    fn prune(&mut self, price: f64) {
        let mut costs = vec![0.0; self.drafts.len()];
        for (at, draft) in self.drafts.iter_mut().enumerate().rev() {
            costs[at] = draft.error;
            if let Some((.., left)) = draft.split {
                let cost = costs[left] + costs[left + 1] + price;
                if price > 0.0 && cost > draft.error * (1.0 + PRUNING_TIE) {
                    draft.split = None;
                } else {
                    costs[at] = cost;
                }
            }
        }
    }

    /// Numbers the nodes that pruning left, level by level.
    fn finish(&self) -> (Tree, Vec<Leaf>) {
        let (mut kept, mut nodes, mut leaves) = (vec![0], Vec::new(), Vec::new());
        while let Some(&at) = kept.get(nodes.len()) {
            let draft: &UnprunedNode = &self.drafts[at];
            if let Some((input, threshold, child)) = draft.split {
                let left = kept.len();
                kept.extend([child, child + 1]);
                nodes.push(Node::split(input, threshold, left, false));
            } else {
                nodes.push(Node::Leaf(leaves.len()));
                leaves.push(self.leaf(draft));
            }
        }
        (Tree { nodes }, leaves)
    }

    fn leaf(&self, draft: &UnprunedNode) -> Leaf {
        let totals = self.totals(draft.rows.clone());
        let shares = totals.by_class.iter().map(|weight| weight / totals.weight);
        let rows = self.rows[draft.rows.clone()].iter();
        Leaf {
            shares: shares.enumerate().filter(|class| class.1 > 0.0).collect(),
            size: totals.size,
            is_supported: (self.data.support()).is_met_by(rows.map(|&row| row as usize)),
        }
    }
}

/// Gains closer than this share of the node's weight are ties, which the first split wins.
const TIE: f64 = 1e-12;

/// A training row, as the tree sees it.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) class: usize,
    pub(super) weight: f64,
    /// What the row adds to the size of a leaf.
    pub(super) size: f64,
}

/// The sums over a node's rows.
pub(super) struct Totals {
    pub(super) by_class: Vec<f64>,
    pub(super) weight: f64,
    pub(super) size: f64,
    nrows: usize,
}

impl Totals {
    pub(super) fn new(samples: &[Sample], rows: &[u32], nclasses: usize) -> Self {
        let (mut by_class, mut size) = (vec![0.0; nclasses], 0.0);
        for &row in rows {
            let sample = samples[row as usize];
            by_class[sample.class] += sample.weight;
            size += sample.size;
        }
        Self {
            weight: by_class.iter().sum(),
            by_class,
            size,
            nrows: rows.len(),
        }
    }

    /// The weight outside the heaviest class.
    pub(super) fn error(&self) -> f64 {
        self.weight - self.by_class.iter().copied().fold(0.0, f64::max)
    }
}

/// A cut between two adjacent values of an input. Each is given by a row that has it, or is zero.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) input: usize,
    pub(super) between: [Option<u32>; 2],
}

/// Finds the cut that lowers the Gini impurity most, of those that leave `min_leaf` on both sides.
///
/// A cut that gains nothing still counts, since the cuts below it may gain, as with exclusive or.
pub(super) struct CutSearch<'a> {
    samples: &'a [Sample],
    totals: Totals,
    min_leaf: f64,
    /// Each class's share of the node, and the sum of their squares.
    shares: Vec<f64>,
    purity: f64,
    /// Each class's weight behind the sweep. All zero between sweeps.
    passed: Vec<f64>,
    to_beat: f64,
    pub(super) best: Option<Cut>,
}

impl<'a> CutSearch<'a> {
    pub(super) fn new(samples: &'a [Sample], totals: Totals, min_leaf: f64) -> Self {
        let shares: Vec<f64> = totals.by_class.iter().map(|w| w / totals.weight).collect();
        Self {
            samples,
            totals,
            min_leaf,
            purity: shares.iter().map(|share| share * share).sum(),
            passed: vec![0.0; shares.len()],
            shares,
            to_beat: f64::NEG_INFINITY,
            best: None,
        }
    }

    /// Tries every cut of an input, given its sorted cells in the node's rows.
    fn try_input(&mut self, input: usize, column: &[RankedRow]) {
        // Sweeping from both ends towards zero never visits the rows that are zero.
        let (negative, positive) = column.split_at(column.partition_point(|cell| cell.rank < 0));
        let has_zeros = column.len() < self.totals.nrows;
        let after_negative = match has_zeros {
            true => Some(None),
            false => positive.first().map(|cell| Some(cell.row)),
        };
        self.sweep(input, negative.iter(), after_negative);
        self.sweep(input, positive.iter().rev(), has_zeros.then_some(None));
    }

    /// Tries a cut after each value of `cells`. `beyond` is the value after the last, if any.
    ///
    /// With weights s behind the cut, of sum S, in a node of weight W and shares p, the weighted
    /// impurity falls by ‖s − S·p‖² · W / (S·(W − S)).
    fn sweep<'c>(
        &mut self,
        input: usize,
        cells: impl ExactSizeIterator<Item = &'c RankedRow> + Clone,
        beyond: Option<Option<u32>>,
    ) {
        let (mut weight, mut size, mut square, mut overlap) = (0.0, 0.0, 0.0, 0.0);
        let total = self.totals.weight;
        let mut ahead = cells.clone().peekable();
        while let Some(cell) = ahead.next() {
            let sample = self.samples[cell.row as usize];
            let passed = &mut self.passed[sample.class];
            square += sample.weight * (2.0 * *passed + sample.weight);
            *passed += sample.weight;
            overlap += sample.weight * self.shares[sample.class];
            weight += sample.weight;
            size += sample.size;
            let next = match (ahead.peek(), beyond) {
                (Some(next), _) if next.rank != cell.rank => Some(next.row),
                (None, Some(next)) => next,
                _ => continue,
            };
            let excess = (square - weight * (2.0 * overlap - weight * self.purity)) * total;
            let balance = weight * (total - weight);
            if excess > self.to_beat * balance
                && total - weight > TIE * total
                && size.min(self.totals.size - size) >= self.min_leaf
            {
                self.to_beat = excess / balance + TIE * total;
                let between = [Some(cell.row), next];
                self.best = Some(Cut { input, between });
            }
        }
        if cells.len() < self.passed.len() {
            cells.for_each(|cell| self.passed[self.samples[cell.row as usize].class] = 0.0);
        } else {
            self.passed.fill(0.0);
        }
    }
}
