//! Reading a node's best split off its histogram.

use super::bins::ColumnBins;
use super::histogram::{BinnedInputs, Sums};

/// A gain under this share of the node's own term may be rounding.
const ROUNDING: f32 = 1e-5;

#[derive(Clone, Copy)]
pub(super) struct Split {
    /// Its number among the [`BinnedInputs`].
    pub(super) input: usize,
    /// The last bin of known values on the left.
    pub(super) bin: u8,
    pub(super) missing_right: bool,
    pub(super) left: Sums,
    /// Twice the fall in the loss, by its quadratic approximation.
    pub(super) gain: f32,
}

/// What a leaf must have.
#[derive(Clone, Copy)]
pub(super) struct LeafRule {
    pub(super) l2: f32,
    pub(super) least_size: f32,
    /// Of the rows whose class the leaf makes likelier. With fewer, the leaves of several trees could be
    /// intersected to find them.
    pub(super) least_support: f32,
}

impl LeafRule {
    #[inline]
    pub(super) fn admits(self, leaf: Sums) -> bool {
        let favoured = if leaf.residual > 0.0 {
            leaf.positives
        } else {
            leaf.negatives
        };
        leaf.size() > self.least_size && favoured > self.least_support
    }
}

pub(super) struct SplitSearch {
    rule: LeafRule,
    total: Sums,
    /// The node's own residual² / (curvature + l2).
    unsplit: f32,
    /// The sum of the same over the best split's sides.
    to_beat: f32,
    pub(super) best: Option<Split>,
}

impl SplitSearch {
    pub(super) fn new(rule: LeafRule, total: Sums) -> Self {
        let unsplit = total.residual.powi(2) / (total.curvature.max(0.0) + rule.l2);
        Self {
            rule,
            total,
            unsplit,
            to_beat: unsplit * (1.0 + ROUNDING) + f32::EPSILON,
            best: None,
        }
    }

    /// Leaves the usual bin of a sparse column empty, as it finds it.
    pub(super) fn try_input(
        &mut self,
        inputs: &BinnedInputs<'_>,
        input: usize,
        histogram: &mut [Sums],
    ) {
        let bins = &mut histogram[inputs.places(input)];
        let Some(column) = inputs.bins.columns.get(input) else {
            return self.try_bins(input, bins, false);
        };
        let ColumnBins::Sparse { usual, .. } = column.cells else {
            return self.try_bins(input, bins, column.has_missing);
        };
        let others = bins.iter().fold(Sums::default(), |sum, &bin| sum + bin);
        if others.size() > self.rule.least_size {
            bins[usize::from(usual)] = self.total - others;
            self.try_bins(input, bins, column.has_missing);
            bins[usize::from(usual)] = Sums::default();
        }
    }

    #[inline]
    fn try_bins(&mut self, input: usize, bins: &[Sums], has_missing: bool) {
        let (known, missing) = bins.split_at(bins.len() - usize::from(has_missing));
        let inner = &known[..known.len() - 1];
        match missing.first().filter(|missing| missing.size() > 0.0) {
            None => self.sweep(input, inner, Sums::default(), None),
            Some(&missing) => {
                self.sweep(input, known, Sums::default(), Some(true));
                self.sweep(input, inner, missing, Some(false));
            }
        }
    }

    /// Tries a cut after each of `bins`, which join `left` in turn.
    #[inline]
    fn sweep(&mut self, input: usize, bins: &[Sums], mut left: Sums, missing_right: Option<bool>) {
        for (bin, &sums) in bins.iter().enumerate() {
            left = left + sums;
            let right = self.total - left;
            let [below, above] = [left, right].map(|side| side.curvature.max(0.0) + self.rule.l2);
            // The comparison needs no division.
            let numerator = left.residual.powi(2) * above + right.residual.powi(2) * below;
            if numerator > self.to_beat * below * above
                && self.rule.admits(left)
                && self.rule.admits(right)
            {
                let score = numerator / (below * above);
                // The next bin may be empty, and must not win by rounding.
                self.to_beat = score * (1.0 + ROUNDING);
                self.best = Some(Split {
                    input,
                    bin: bin as u8,
                    missing_right: missing_right.unwrap_or(right.size() > left.size()),
                    left,
                    gain: score - self.unsplit,
                });
            }
        }
    }
}
