//! Carrying a pass of coordinate descent on along the way that the last one went.
//!
//! Descent creeps along the directions in which rows cancel each other. After each pass, each lane
//! goes on to the dual's greatest value on the line through its last two points. That can take an α
//! below zero, which the next pass mends.

use crate::numeric::aligned::Aligned;
use crate::numeric::lanes::{Lanes, keep_lanes};
use crate::numeric::simd::vectorised;

/// With more, the rounding that parts the weights from Σ βᵢzᵢ could grow in every pass.
const MOST_CARRY: f64 = 1.0;
/// A slope under this share of ‖w‖² may be rounding alone.
const ROUNDING: f64 = 1e-14;

pub(super) struct Momentum {
    /// The weights that the pass before the last ended with.
    earlier: Aligned<Lanes>,
    /// The rows' part of the dual's slope and curvature along the last stride.
    pub(super) line: Line,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Line {
    slope: Lanes,
    curvature: Lanes,
}

impl Line {
    /// Counts a row that has moved by `stride` to `alpha`. `softness` is its 1/2c.
    #[inline(always)]
    pub(super) fn add_row(&mut self, alpha: Lanes, stride: Lanes, softness: f64) {
        let soft = stride * softness;
        self.slope += stride - soft * alpha;
        self.curvature += soft * stride;
    }
}

impl Momentum {
    pub(super) fn new(weights: &[Lanes]) -> Self {
        Self {
            earlier: Aligned::copy_of(weights),
            line: Line::default(),
        }
    }

    /// Moves the weights on by a share of their last stride, and gives that share. The pass that
    /// follows must move each α by the same share of its own.
    pub(super) fn carry(&mut self, weights: &mut [Lanes]) -> Lanes {
        let (of_rows, earlier) = (self.line, &mut self.earlier[..]);
        vectorised(
            #[inline(always)]
            |_| {
                let (mut line, mut squares) = (of_rows, Lanes::ZERO);
                for (&weight, &earlier) in weights.iter().zip(&*earlier) {
                    let stride = weight - earlier;
                    line.slope = line.slope - stride * weight;
                    line.curvature += stride * stride;
                    squares += weight * weight;
                    keep_lanes();
                }
                let slope = line.slope - squares * ROUNDING;
                let share = (slope / line.curvature).where_positive(slope);
                let share = share.zip(Lanes::splat(MOST_CARRY), f64::min);
                for (weight, earlier) in weights.iter_mut().zip(earlier) {
                    let stride = *weight - std::mem::replace(earlier, *weight);
                    *weight += stride * share;
                    keep_lanes();
                }
                share
            },
        )
    }
}
