//! A start for a link whose margin is all but hard, from a path of growing C.
//!
//! Large features act as a large C. If they separate the rows, few are active, and each Newton step
//! ends at the first row that it meets. With a smaller C a step passes many.

use super::ball::Ball;
use super::effort;
use super::iterate::margins;
use super::newton::{Newton, Outcome, is_settled};
use super::objective::{LinkSpec, Svm};
use super::start::Start;
use crate::error::Result;
use crate::numeric::simd::dot;

/// Newton's method solves nearly any other link in this many steps.
const STEPS_BEFORE: usize = 12;
/// The 2c‖z‖² of the first stage.
const FIRST_STIFFNESS: f64 = 100.0;
/// With a lower one, the stages cost more steps than they save.
const LEAST_STIFFNESS: f64 = 1e4;
const GROWTH: f64 = 10.0;
/// A stage is only a start for the next.
const STEPS_PER_STAGE: usize = 4;

impl Newton {
    /// As [`Self::run`], by way of the stages if plain steps prove slow.
    pub(super) fn solve(
        &mut self,
        svm: &Svm<'_>,
        link: LinkSpec<'_>,
        start: &Start,
        cutoff: f64,
    ) -> Result<Outcome> {
        if svm.stiffness <= LEAST_STIFFNESS || svm.max_steps <= STEPS_BEFORE {
            return self.run(svm, link, start, cutoff, svm.max_steps);
        }
        // The stages may then end before a step needs the Gram matrix of a wide problem.
        let is_dear = !svm.is_kernel_usable() && !effort::newton_goes_first(&svm.design);
        let first = self.run(
            svm,
            link,
            start,
            cutoff,
            if is_dear { 0 } else { STEPS_BEFORE },
        )?;
        if !is_dear && is_settled(svm, first.bound.ball, cutoff) {
            return Ok(first);
        }
        let (staged, is_solved) = follow(svm, link, first)?;
        if is_solved {
            return Ok(staged);
        }
        let (start, steps_left) = (Start::Primal(staged.weights), svm.max_steps - staged.steps);
        let mut last = self.run(svm, link, &start, cutoff, steps_left)?;
        last.steps += staged.steps;
        Ok(last)
    }
}

/// Goes on from `outcome`. Gives the last stage's, and whether that solves the link itself.
fn follow(svm: &Svm<'_>, link: LinkSpec<'_>, mut outcome: Outcome) -> Result<(Outcome, bool)> {
    let mut share = FIRST_STIFFNESS / svm.stiffness;
    while share < 1.0 && outcome.steps + STEPS_PER_STAGE < svm.max_steps {
        let (before, start) = (outcome.steps, Start::Primal(outcome.weights));
        let stage = svm.softened(share);
        outcome = Newton::default().run(&stage, link, &start, f64::INFINITY, STEPS_PER_STAGE)?;
        outcome.steps += before;
        if harden(svm, link, &mut outcome) {
            return Ok((outcome, true));
        }
        share *= GROWTH;
    }
    Ok((outcome, false))
}

/// Ends the path before the rows' shortfalls are lost in rounding, if it can.
///
/// If no margin is under 1 − ε, then w/(1 − ε) has no loss at any C. A stage's least objective is
/// at least ½‖w‖², and no more than the link's, so their gap is about ε‖w‖².
fn harden(svm: &Svm<'_>, link: LinkSpec<'_>, outcome: &mut Outcome) -> bool {
    let margins = margins(svm, &outcome.weights, &svm.signs(link.label));
    let counted = margins
        .iter()
        .zip(&svm.curvatures)
        .filter(|row| *row.1 > 0.0);
    let least = counted.fold(1.0 - f64::EPSILON, |least, row| row.0.min(least));
    // Twice as far, so that rounding leaves no row inside.
    let stretch = least.powi(-2);
    let gap = (stretch * stretch - 1.0) / 2.0 * dot(&outcome.weights, &outcome.weights);
    let Ball { norm, radius } = outcome.bound.ball;
    let ball = Ball {
        norm,
        radius: radius + (2.0 * gap).sqrt(),
    };
    let is_solved = least > 0.0 && ball.radius <= svm.goal(ball);
    if is_solved {
        outcome.bound.ball = ball;
        (outcome.weights.iter_mut()).for_each(|weight| *weight *= stretch);
        outcome.shortfalls = margins
            .iter()
            .map(|margin| 1.0 - stretch * margin)
            .collect();
    }
    is_solved
}
