//! The penalised quadratic model that one Newton step minimises.
//!
//! The intercept is eliminated by centring each column under the rows' curvatures.

use super::problem::Problem;
use super::rows::Rows;
use crate::error::Result;
use crate::numeric::simd::vectorised;

/// Added to the Hessian's diagonal, in proportion, so that collinear columns can be solved for.
pub(super) const JITTER: f64 = 1e-11;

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

    /// The objective's slope downhill at a non-zero value. `score` is the loss's.
    #[inline(always)]
    pub(super) fn pull(&self, score: f64) -> f64 {
        score - 2.0 * self.l2 * self.value - self.l1.copysign(self.value)
    }

    /// How far the optimality condition is from holding, for an input of unit spread.
    #[inline(always)]
    pub(super) fn violation(&self, score: f64) -> f64 {
        let excess = if self.value == 0.0 {
            (score.abs() - self.l1).max(0.0)
        } else {
            self.pull(score).abs()
        };
        excess / self.spread
    }

    /// Moves to the minimum along this coordinate, and returns the change.
    #[inline(always)]
    pub(super) fn minimise(&mut self, score: f64, curvature: f64) -> f64 {
        let target = score + curvature * self.value;
        let size = (target.abs() - self.l1).max(0.0) / (curvature + 2.0 * self.l2);
        let old = std::mem::replace(&mut self.value, size.copysign(target));
        self.value - old
    }
}

/// Minimises the model by coordinate descent on the columns themselves, which needs no matrix.
/// Returns the intercept's change, and the number of sweeps.
pub(super) fn descend_on_columns(
    problem: &Problem<'_>,
    rows: &Rows,
    members: &[usize],
    coordinates: &mut [Coordinate],
    tolerance: f64,
) -> Result<(f64, usize)> {
    const MOST_SWEEPS: usize = 200;
    let total = problem.centring_total(&rows.curvatures);
    let centre = |&input: &usize| {
        let (sum, squares) = problem.cells(input).sums(&rows.curvatures);
        (sum, squares * (1.0 + JITTER) - sum * sum / total)
    };
    let centred: Vec<(f64, f64)> = members.iter().map(centre).collect();
    let mut residuals = rows.residuals.clone();
    let mut intercept = residuals.iter().sum::<f64>() / total;
    for sweeps in 1..=MOST_SWEEPS {
        problem.observer.poll()?;
        let mut worst: f64 = 0.0;
        vectorised(
            #[inline(always)]
            || {
                for (at, coordinate) in coordinates.iter_mut().enumerate() {
                    let (cells, (sum, curvature)) = (problem.cells(members[at]), centred[at]);
                    let score = cells.dot(&residuals) - sum * intercept;
                    let violation = coordinate.violation(score);
                    worst = worst.max(violation);
                    if violation > SETTLED * tolerance {
                        let change = coordinate.minimise(score, curvature);
                        cells.add_weighted_to(&mut residuals, -change, &rows.curvatures);
                        intercept -= change * sum / total;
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

/// A coordinate within this share of the tolerance is left alone. That saves work, and keeps
/// rounding error from selecting a copy of a selected column.
pub(super) const SETTLED: f64 = 0.1;
