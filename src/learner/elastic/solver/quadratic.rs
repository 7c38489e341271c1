//! The penalised quadratic model that one Newton step minimises.
//!
//! The intercept is eliminated by centring each column under the rows' curvatures.

use super::blocks::BlockPenalty;
use super::link_data::LinkData;
use super::rows::Rows;
use crate::error::Result;
use crate::numeric::simd::vectorised;

/// Added to the Hessian's diagonal, in proportion, so that collinear columns can be solved for.
pub(super) const JITTER: f64 = 1e-11;
/// A coordinate within this share of the tolerance is left alone. That saves work, and keeps
/// rounding error from selecting a copy of a selected column.
pub(super) const SETTLED: f64 = 0.1;

/// One coefficient of the model, with its penalty `l1·|value| + l2·value²`.
#[derive(Clone, Copy)]
pub(super) struct Coordinate {
    pub(super) value: f64,
    pub(super) l1: f64,
    pub(super) l2: f64,
    pub(super) spread: f64,
}

impl Coordinate {
    pub(super) fn penalty(&self) -> f64 {
        (self.l1 + self.l2 * self.value.abs()) * self.value.abs()
    }

    /// The objective's slope at a non-zero value. `slope` is the loss's, as below.
    #[inline(always)]
    pub(super) fn penalised_slope(&self, slope: f64) -> f64 {
        slope + 2.0 * self.l2 * self.value + self.l1.copysign(self.value)
    }

    /// How far the optimality condition is from holding, for an input of unit spread.
    #[inline(always)]
    pub(super) fn violation(&self, slope: f64) -> f64 {
        let excess = if self.value == 0.0 {
            (slope.abs() - self.l1).max(0.0)
        } else {
            self.penalised_slope(slope).abs()
        };
        excess / self.spread
    }

    /// Moves to the minimum along this coordinate, and returns the change.
    #[inline(always)]
    pub(super) fn minimise(&mut self, slope: f64, curvature: f64) -> f64 {
        let target = curvature * self.value - slope;
        let size = (target.abs() - self.l1).max(0.0) / (curvature + 2.0 * self.l2);
        let old = std::mem::replace(&mut self.value, size.copysign(target));
        self.value - old
    }
}

/// Minimises the model by coordinate descent on the columns themselves, which needs no matrix.
/// Returns the intercept's change, and the number of sweeps.
pub(super) fn descend_on_columns(
    link: &LinkData<'_>,
    rows: &Rows,
    members: &[usize],
    coordinates: &mut [Coordinate],
    blocks: &[BlockPenalty],
    tolerance: f64,
) -> Result<(f64, usize)> {
    /// An unfinished step still descends, and the next starts from fresh curvatures.
    const MOST_SWEEPS: usize = 200;
    let total = link.centring_total(&rows.curvatures);
    let mut centred = Vec::with_capacity(members.len());
    vectorised(
        #[inline(always)]
        |simd| {
            for &input in members {
                let (sum, squares) = link.cells(input).sums(simd, &rows.curvatures);
                centred.push((sum, squares * (1.0 + JITTER) - sum * sum / total));
            }
        },
    );
    let curvature = |block: &BlockPenalty| block.curvature(link, members, &rows.curvatures, total);
    let curvatures = blocks.iter().map(curvature).collect::<Result<Vec<_>>>()?;
    let mut slopes = rows.slopes.clone();
    let mut intercept = -slopes.iter().sum::<f64>() / total;
    for sweeps in 1..=MOST_SWEEPS {
        link.observer.poll()?;
        let mut worst: f64 = 0.0;
        vectorised(
            #[inline(always)]
            |simd| {
                for (at, coordinate) in coordinates.iter_mut().enumerate() {
                    if link.inputs[members[at]].block.is_some() {
                        continue;
                    }
                    let (cells, (sum, curvature)) = (link.cells(members[at]), centred[at]);
                    let slope = cells.dot(simd, &slopes) + sum * intercept;
                    let violation = coordinate.violation(slope);
                    worst = worst.max(violation);
                    if violation > SETTLED * tolerance {
                        let change = coordinate.minimise(slope, curvature);
                        cells.add_weighted_to(simd, &mut slopes, change, &rows.curvatures);
                        intercept -= change * sum / total;
                    }
                }
                for (block, curvature) in blocks.iter().zip(&curvatures) {
                    let slope = |&at: &usize| {
                        link.cells(members[at]).dot(simd, &slopes) + centred[at].0 * intercept
                    };
                    let own = block.places.iter().map(slope).collect();
                    let violation = block.violation(coordinates, &own);
                    worst = worst.max(violation);
                    if violation > SETTLED * tolerance {
                        let changes = block.minimise(coordinates, &own, curvature);
                        for (&at, change) in block.places.iter().zip(changes) {
                            let cells = link.cells(members[at]);
                            cells.add_weighted_to(simd, &mut slopes, change, &rows.curvatures);
                            intercept -= change * centred[at].0 / total;
                        }
                    }
                }
            },
        );
        if worst <= tolerance {
            return Ok((intercept, sweeps));
        }
    }
    Ok((intercept, MOST_SWEEPS))
}
