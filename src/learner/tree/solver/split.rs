//! The search for a node's best split.

use super::cells::RankedRow;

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
    pub(super) fn try_input(&mut self, input: usize, column: &[RankedRow]) {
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
