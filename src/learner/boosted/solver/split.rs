//! Reading a node's best split off its histogram.

use super::bins::ColumnBins;
use super::histogram::{BinnedInputs, Sums};

/// A gain under this share of the node's own term may be rounding.
const ROUNDING: f32 = 1e-5;
const CUTS_AT_ONCE: usize = 16;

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
        for (start, bins) in (0..).step_by(CUTS_AT_ONCE).zip(bins.chunks(CUTS_AT_ONCE)) {
            // Few cuts beat the best so far, so a quick test of several at once comes first.
            let mut after = left;
            let (mut residuals, mut curvatures) = ([0.0; CUTS_AT_ONCE], [0.0; CUTS_AT_ONCE]);
            for (at, &sums) in bins.iter().enumerate() {
                after = after + sums;
                (residuals[at], curvatures[at]) = (after.residual, after.curvature);
            }
            let mut any = false;
            for at in 0..CUTS_AT_ONCE {
                any |= self.beats_best(residuals[at], curvatures[at]).2;
            }
            if any {
                for (bin, &sums) in (start..).zip(bins) {
                    left = left + sums;
                    self.try_cut(input, bin, left, missing_right);
                }
            }
            left = after;
        }
    }

    /// The score of a cut that has these sums on its left, as a numerator and a denominator, and whether that is the best yet.
    #[inline(always)]
    fn beats_best(&self, residual: f32, curvature: f32) -> (f32, f32, bool) {
        let padded =
            |curvature: f32| (if curvature > 0.0 { curvature } else { 0.0 }) + self.rule.l2;
        let (below, above) = (padded(curvature), padded(self.total.curvature - curvature));
        let right = self.total.residual - residual;
        let numerator = residual * residual * above + right * right * below;
        let is_best = numerator > self.to_beat * below * above;
        (numerator, below * above, is_best)
    }

    #[inline(always)]
    fn try_cut(&mut self, input: usize, bin: usize, left: Sums, missing_right: Option<bool>) {
        let (numerator, denominator, is_best) = self.beats_best(left.residual, left.curvature);
        let right = self.total - left;
        if is_best && self.rule.admits(left) && self.rule.admits(right) {
            let score = numerator / denominator;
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
