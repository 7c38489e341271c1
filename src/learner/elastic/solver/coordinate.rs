//! One coefficient of a Newton step's quadratic model.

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
