//! The sequence of penalties, and where it ends, as glmnet has them.

use super::newton::{Penalty, Solver};
use crate::error::Result;

const POINTS: usize = 100;
/// The last λ over the first.
const SPAN: f64 = 1e-4;
/// With fewer rows than inputs, a weaker penalty would only interpolate them.
const WIDE_SPAN: f64 = 1e-2;
/// The path does not end before this many points.
const FEWEST_POINTS: usize = 5;
const MOST_EXPLAINED: f64 = 0.999;
const LEAST_GAIN: f64 = 1e-5;
/// No λ zeroes a ridge fit, so the path starts where it would for this α.
const LEAST_ALPHA: f64 = 1e-3;
/// While points are only being compared, optimality is needed to this share of the penalty's
/// pull. That gives each deviance to under 1% of its fall from one point to the next.
const COMPARING_SLACK: f64 = 5e-4;
/// The same for a point that need only show that it is far from winning.
const SKIPPING_SLACK: f64 = 1e-2;

/// Penalties that fall geometrically, from the weakest that keeps every coefficient at 0.
#[derive(Clone)]
pub(crate) struct Path {
    alpha: f64,
    first_lambda: f64,
    span: f64,
    /// About the share of the first λ at which inputs of the usual price start to enter. The path runs
    /// its span from there, so that a few cheap ones cannot end it.
    head_start: f64,
    /// The largest standardised gradient at the first point.
    steepest: f64,
    null_loss: f64,
    /// The point that comes next, unless the path has ended.
    next: Option<usize>,
    /// The share of the null loss that the last point removed.
    explained: f64,
}

impl Path {
    /// `solver` must have fitted its free inputs, and no others.
    pub(crate) fn new(solver: &Solver<'_>, alpha: f64) -> Self {
        let (first_l1, steepest) = solver.steepest();
        let is_wide = solver.link.nrows() < solver.link.declared_width;
        let head_start = solver.link.least_over_usual_price();
        Self {
            alpha,
            first_lambda: (first_l1 / alpha.max(LEAST_ALPHA)).min(f64::MAX),
            span: head_start * if is_wide { WIDE_SPAN } else { SPAN },
            head_start,
            steepest,
            null_loss: solver.loss(),
            next: Some(0),
            explained: 0.0,
        }
    }

    pub(crate) fn lambda(&self, point: usize) -> f64 {
        self.first_lambda * self.share(point)
    }

    fn share(&self, point: usize) -> f64 {
        self.span.powf(point as f64 / (POINTS - 1) as f64)
    }

    /// Solves for `point` well enough to compare it with others.
    pub(crate) fn visit(&self, solver: &mut Solver<'_>, point: usize) -> Result<()> {
        self.solve(solver, point, COMPARING_SLACK)
    }

    fn solve(&self, solver: &mut Solver<'_>, point: usize, slack: f64) -> Result<()> {
        let slack = slack * self.steepest * self.share(point);
        solver.solve(Penalty::mixed(self.lambda(point), self.alpha), slack)
    }

    /// Visits the next point, unless the path has ended.
    pub(crate) fn advance(&mut self, solver: &mut Solver<'_>) -> Result<Option<usize>> {
        self.go_on(solver, 1, COMPARING_SLACK)
    }

    /// Goes `count` points on, or to the last, and solves only roughly there.
    pub(crate) fn skip(&mut self, solver: &mut Solver<'_>, count: usize) -> Result<Option<usize>> {
        self.go_on(solver, count, SKIPPING_SLACK)
    }

    fn go_on(
        &mut self,
        solver: &mut Solver<'_>,
        count: usize,
        slack: f64,
    ) -> Result<Option<usize>> {
        let Some(point) = self.next.map(|next| POINTS.min(next + count) - 1) else {
            return Ok(None);
        };
        self.solve(solver, point, slack)?;
        let explained = 1.0 - solver.loss() / self.null_loss;
        let has_stalled = explained - self.explained < LEAST_GAIN * count as f64;
        let is_past_start =
            self.head_start == 1.0 || self.share(point) < self.head_start * WIDE_SPAN;
        let is_spent = explained > MOST_EXPLAINED || (has_stalled && is_past_start);
        let npoints = if is_spent { FEWEST_POINTS } else { POINTS };
        self.next = Some(point + 1).filter(|&next| next < npoints);
        self.explained = explained;
        Ok(Some(point))
    }

    /// Solves for one penalty, by way of a few stronger ones that keep the working set
    /// small.
    pub(crate) fn approach(&self, solver: &mut Solver<'_>, penalty: Penalty) -> Result<()> {
        /// Above ½, so that the strong rule still leaves inputs out.
        const RATIO: f64 = 0.6;
        /// These reach the end of the path.
        const MOST_STAGES: i32 = 18;
        /// A stage is only a start for the next, so it may be off by this share of the penalty's pull.
        const SLACK: f64 = 0.05;
        let first_l1 = self.first_lambda * self.alpha.max(LEAST_ALPHA);
        for share in (1..=MOST_STAGES).map(|stage| RATIO.powi(stage)) {
            let l1 = share * first_l1;
            if penalty.l1 == 0.0 || l1 <= penalty.l1 {
                break;
            }
            solver.solve(Penalty { l1, ..penalty }, SLACK * self.steepest * share)?;
        }
        solver.solve(penalty, 0.0)
    }
}
