//! Drawing a threshold for each of a node's inputs, and finding the best of them.

use super::draw::{InputDraw, LANES};
use super::sample::{MISSING, Sample};
use crate::numeric::{Generator, Simd, below, keep_lanes, vectorised};

/// Two sums in single precision may differ by this share for no reason.
const ROUNDING: f32 = 1e-7;

#[derive(Clone, Copy)]
pub(super) struct Split {
    /// The input's, in a line of the block.
    pub(super) place: usize,
    /// The last bin on the left.
    pub(super) bin: u8,
    pub(super) missing_right: bool,
}

impl Split {
    #[inline(always)]
    pub(super) fn goes_right(self, bin: u8) -> bool {
        if bin == MISSING {
            self.missing_right
        } else {
            bin > self.bin
        }
    }
}

/// Some of a node's rows, each with an amount.
#[derive(Clone, Default)]
struct RowAmounts {
    /// A row's place in the node.
    rows: Vec<(u32, f32)>,
    total: f32,
}

impl RowAmounts {
    fn fill(&mut self, rows: &[u32], amounts: &[f32]) {
        self.rows.clear();
        self.rows
            .extend((0..rows.len()).map(|at| (at as u32, amounts[rows[at] as usize])));
        self.total = self.rows.iter().map(|row| row.1).sum();
    }

    fn clear(&mut self) {
        self.rows.clear();
        self.total = 0.0;
    }
}

pub(super) struct SplitSearch<'a> {
    sample: &'a Sample<'a>,
    min_leaf: f32,
    weights: RowAmounts,
    sizes: RowAmounts,
    /// By label: the weights of the rows that have it, and of those that do not know.
    labels: Vec<[RowAmounts; 2]>,
    /// The labels for which some row is in a tally.
    seen: Vec<usize>,
    /// Those of them that vary among the rows that know.
    mixed: Vec<usize>,
}

impl<'a> SplitSearch<'a> {
    pub(super) fn new(sample: &'a Sample<'a>, min_leaf: usize) -> Self {
        Self {
            sample,
            min_leaf: min_leaf as f32,
            weights: RowAmounts::default(),
            sizes: RowAmounts::default(),
            labels: vec![Default::default(); sample.nlabels],
            seen: Vec::new(),
            mixed: Vec::new(),
        }
    }

    /// Goes to the node of these rows, and says whether a split could be of use.
    pub(super) fn open(&mut self, rows: &[u32]) -> bool {
        let sample = self.sample;
        self.sizes.fill(rows, &sample.sizes);
        if self.sizes.total < 2.0 * self.min_leaf {
            return false;
        }
        self.weights.fill(rows, &sample.weights);
        (self.seen.drain(..))
            .for_each(|label| self.labels[label].iter_mut().for_each(RowAmounts::clear));
        for (&(place, weight), &row) in self.weights.rows.iter().zip(rows) {
            let labels = sample.labels[row as usize];
            for (kind, labels) in [&labels.present, &labels.unknown].into_iter().enumerate() {
                for &label in labels {
                    let tallies = &mut self.labels[label];
                    if tallies[0].rows.len() + tallies[1].rows.len() == 0 {
                        self.seen.push(label);
                    }
                    tallies[kind].rows.push((place, weight));
                    tallies[kind].total += weight;
                }
            }
        }
        self.mixed.clone_from(&self.seen);
        self.mixed.retain(|&label| {
            let [present, unknown] = &self.labels[label];
            (1..rows.len() - unknown.rows.len()).contains(&present.rows.len())
                && self.weights.total - unknown.total > ROUNDING * self.weights.total
        });
        !self.mixed.is_empty()
    }

    /// `None` if each threshold leaves too few rows on one side.
    pub(super) fn best(&self, draw: &InputDraw<'_>, random: &mut Generator) -> Option<Split> {
        let (mut best, mut best_gain) = (None, f32::NEG_INFINITY);
        for first in (0..draw.inputs.len()).step_by(LANES) {
            let (candidates, weights, sizes, gains) = vectorised!(|simd| {
                let candidates = Candidates::new(simd, draw, first, random);
                let weights = candidates.on_right(simd, &self.weights);
                let sizes = candidates.on_right(simd, &self.sizes);
                let gains = self.gains(simd, &candidates, &weights);
                (candidates, weights, sizes, gains)
            });
            for lane in 0..LANES {
                let is_allowed = sizes[lane].min(self.sizes.total - sizes[lane]) >= self.min_leaf;
                if is_allowed
                    && gains[lane] > best_gain
                    && candidates.least[lane] < candidates.greatest[lane]
                {
                    let shift = candidates.shifts[lane];
                    let missing_right = match candidates.least[lane] {
                        MISSING => shift == 1,
                        _ => 2.0 * weights[lane] > self.weights.total,
                    };
                    let (place, bin) = (first + lane, candidates.cuts[lane] + shift);
                    best = Some(Split {
                        place,
                        bin,
                        missing_right,
                    });
                    best_gain = gains[lane];
                }
            }
        }
        best
    }

    /// The fall in each label's squared error among the rows that know it, summed over the labels.
    #[inline(always)]
    fn gains(
        &self,
        simd: Simd<'_>,
        candidates: &Candidates<'_>,
        weights: &[f32; LANES],
    ) -> [f32; LANES] {
        let mut gains = [0.0; LANES];
        for &label in &self.mixed {
            keep_lanes();
            let [present, unknown] = &self.labels[label];
            let known = self.weights.total - unknown.total;
            let (mean, least) = (present.total / known, ROUNDING * known * known);
            let present = candidates.on_right(simd, present);
            let unknown = candidates.on_right(simd, unknown);
            for lane in 0..LANES {
                let on_right = weights[lane] - unknown[lane];
                let excess = present[lane] - mean * on_right;
                let spread = on_right * (known - on_right);
                // Unlike `max`, this is one instruction.
                let spread = if spread > least { spread } else { least };
                gains[lane] += excess * excess * known / spread;
            }
        }
        gains
    }
}

/// A split in each lane. A row goes right if its bin, less the shift, is above the cut.
struct Candidates<'a> {
    /// The node's block from the first lane on, of which every `stride`th entry is a row's.
    bins: &'a [[u8; LANES]],
    stride: usize,
    least: [u8; LANES],
    greatest: [u8; LANES],
    /// 1 wraps a missing value around to the top.
    shifts: [u8; LANES],
    cuts: [u8; LANES],
}

impl<'a> Candidates<'a> {
    #[inline(always)]
    fn new(_: Simd<'_>, draw: &'a InputDraw<'_>, first: usize, random: &mut Generator) -> Self {
        let bins = draw.block[first..].as_chunks::<LANES>().0;
        let stride = draw.line / LANES;
        let (mut least, mut below_known, mut greatest) =
            ([u8::MAX; LANES], [u8::MAX; LANES], [0; LANES]);
        for row in 0..bins.len().div_ceil(stride) {
            keep_lanes();
            let bins = bins[row * stride];
            for lane in 0..LANES {
                least[lane] = bins[lane].min(least[lane]);
                below_known[lane] = bins[lane].wrapping_sub(1).min(below_known[lane]);
                greatest[lane] = bins[lane].max(greatest[lane]);
            }
        }
        let [least, below_known, mut greatest] =
            std::hint::black_box([least, below_known, greatest]);
        greatest[LANES.min(draw.inputs.len() - first)..].fill(0);
        let (mut shifts, mut cuts) = ([0; LANES], [u8::MAX; LANES]);
        for lane in (0..LANES).filter(|&lane| least[lane] < greatest[lane]) {
            let (low, high) = (below_known[lane] + 1, greatest[lane]);
            // With the missing rows on the right, all the others may go left.
            shifts[lane] =
                u8::from(least[lane] == MISSING && (low == high || below(random, 2) == 1));
            cuts[lane] =
                low - shifts[lane] + below(random, usize::from(high - low + shifts[lane])) as u8;
        }
        Self {
            bins,
            stride,
            least,
            greatest,
            shifts,
            cuts,
        }
    }

    #[inline(always)]
    fn on_right(&self, _: Simd<'_>, tally: &RowAmounts) -> [f32; LANES] {
        let (mut sums, shifts, cuts) = ([0.0; LANES], self.shifts, self.cuts);
        for &(row, amount) in &tally.rows {
            keep_lanes();
            let bins = self.bins[row as usize * self.stride];
            for lane in 0..LANES {
                let goes_right = bins[lane].wrapping_sub(shifts[lane]) > cuts[lane];
                sums[lane] += if goes_right { amount } else { 0.0 };
            }
        }
        sums
    }
}
