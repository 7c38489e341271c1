//! Newton's method on the active rows, with an exact line search (Keerthi & DeCoste 2005).
//!
//! The objective is piecewise quadratic, so a step that leaves the active set alone ends at the optimum.

use super::cost_model::{self, System};
use super::directions::{Gram, conjugate_direction, kernel_direction};
use super::iterate::{Iterate, margins, norm_without_intercept};
use super::problem::{Ball, Bound, LinkSpec, Start, Svm};
use crate::error::Result;
use crate::numeric::dot;

/// Rows that come back this often are truly active.
const MOST_RELEASES: usize = 3;

/// Keeps its Gram matrix from one problem to the next, since related links have similar active rows.
#[derive(Default)]
pub(super) struct Newton {
    gram: Option<Gram>,
    /// Whether conjugate gradients have proved dearer than a factorisation.
    prefers_factorising: bool,
    /// What gave each direction.
    #[cfg(test)]
    pub(super) used: Vec<System>,
}

pub(super) struct Outcome {
    pub(super) weights: Vec<f64>,
    /// 1 − margin, for each row.
    pub(super) shortfalls: Vec<f64>,
    /// The β that the margins imply, for the active rows.
    pub(super) betas: Vec<(u32, f64)>,
    pub(super) bound: Bound,
    pub(super) steps: usize,
}

impl Newton {
    /// Takes steps until the link is solved, or its norm is proved to exceed `cutoff`.
    pub(super) fn run(
        &mut self,
        svm: &Svm<'_>,
        link: LinkSpec<'_>,
        start: &Start,
        cutoff: f64,
        max_steps: usize,
    ) -> Result<Outcome> {
        let mut point = Iterate::new(svm, link, start);
        if !matches!(start, Start::Cold) {
            point.weigh_new_parents(svm);
        }
        let (mut steps, mut releases) = (0, 0);
        loop {
            svm.data.observer().poll()?;
            let mut bound = self.measure(svm, &mut point);
            // However near the optimum zero weights are, they predict nothing.
            let has_moved = steps > 0 || !matches!(start, Start::Cold);
            if (has_moved && svm.is_settled(bound.ball, cutoff)) || steps == max_steps {
                return Ok(Outcome::new(svm, point, bound, steps));
            }
            let (direction, is_exact) = self.direction(svm, &point);
            let gains = margins(svm, &direction, &point.signs);
            let of_intercept = svm.unit * direction[svm.design.intercept()];
            let length = norm_without_intercept(svm, &direction).hypot(of_intercept);
            // On unscaled data rounding keeps the gradient large, but the step still gives the distance.
            let norm = norm_without_intercept(svm, &point.weights);
            let near = Ball {
                norm,
                radius: length,
            };
            let goal = svm.goal(near);
            if is_exact && length <= goal && point.keeps_active_set(svm, &gains, length, goal) {
                point.advance(svm, &direction, &gains, 1.0);
                bound = self.measure(svm, &mut point);
                bound.ball = near;
                return Ok(Outcome::new(svm, point, bound, steps + 1));
            }
            let size = point.best_step(svm, &direction, &gains);
            if size > 0.0 {
                point.advance(svm, &direction, &gains, size);
            } else if releases < MOST_RELEASES && point.release_rounded_rows() {
                releases += 1;
            } else {
                return Ok(Outcome::new(svm, point, bound, steps));
            }
            steps += 1;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.gram.as_ref().map_or(0, Gram::bytes)
    }

    fn measure(&mut self, svm: &Svm<'_>, point: &mut Iterate<'_>) -> Bound {
        point.find_active(svm);
        // The next step needs the Gram matrix anyway, and it gives the sum without reading the rows.
        // But a warm start that has no matrix yet may need no step.
        let is_gram_quicker = svm.is_well_scaled
            && (self.gram.is_some() || point.active.len() == svm.design.nrows())
            && svm.design.dense_features().is_some()
            && self.system(svm, point) == System::Gram;
        let dual = match is_gram_quicker {
            true => self.gram(svm).dual_sum(svm, point),
            false => point.dual_sum(svm),
        };
        point.measure(svm, dual)
    }

    fn system(&self, svm: &Svm<'_>, point: &Iterate<'_>) -> System {
        let active = point.active.len();
        // Only the Gram matrix is factorised as accurately whatever the columns' scales.
        if !svm.is_kernel_accurate() && svm.design.width() <= cost_model::LARGEST_MATRIX {
            let cheaper = cost_model::factorised_system(&svm.design, active);
            let cheaper = cheaper.filter(|_| svm.is_kernel_usable());
            return cheaper.map_or(System::Gram, |(system, _)| system);
        }
        match cost_model::factorised_system(&svm.design, active) {
            Some((system, _)) if self.prefers_factorising => system,
            _ => cost_model::newton_step(&svm.design, active).0,
        }
    }

    fn conjugate_direction(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> Vec<f64> {
        let (direction, products) = conjugate_direction(svm, point);
        let (design, active) = (&svm.design, point.active.len());
        let spent = cost_model::hessian_products(design, active, products as f64);
        self.prefers_factorising |=
            cost_model::factorised_system(design, active).is_some_and(|(_, work)| work < spent);
        direction
    }

    fn gram(&mut self, svm: &Svm<'_>) -> &mut Gram {
        self.gram.get_or_insert_with(|| Gram::new(svm))
    }

    /// The Newton direction, and whether it comes from a factorisation that can be trusted.
    fn direction(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> (Vec<f64>, bool) {
        let system = self.system(svm, point);
        let factorised = match system {
            System::Gram => self.gram(svm).direction(svm, point),
            System::Kernel => kernel_direction(svm, point),
            System::Conjugate => None,
        };
        let factorised = factorised.filter(|direction| dot(direction, &point.gradient) < 0.0);
        #[cfg(test)]
        (self.used).push(factorised.as_ref().map_or(System::Conjugate, |_| system));
        match factorised {
            Some(direction) => (direction, true),
            None => (self.conjugate_direction(svm, point), false),
        }
    }
}

impl Outcome {
    fn new(svm: &Svm<'_>, point: Iterate<'_>, bound: Bound, steps: usize) -> Self {
        Self {
            betas: point.betas(svm),
            weights: point.weights,
            shortfalls: point.shortfalls,
            bound,
            steps,
        }
    }
}

/// Newton's method solves nearly any other link in this many steps.
const STEPS_BEFORE_STAGES: usize = 12;
/// The 2c‖z‖² of the first stage.
const FIRST_STIFFNESS: f64 = 100.0;
/// With a lower one, the stages cost more steps than they save.
const LEAST_STIFFNESS: f64 = 1e4;
const GROWTH_PER_STAGE: f64 = 10.0;
/// A stage is only a start for the next.
const STEPS_PER_STAGE: usize = 4;

impl Newton {
    /// As [`Self::run`], but if plain steps prove slow, by continuation: in stages of growing C.
    ///
    /// Large features act as a large C. If they separate the rows, few are active, and each Newton step
    /// ends at the first row that it meets. With a smaller C a step passes many.
    pub(super) fn solve(
        &mut self,
        svm: &Svm<'_>,
        link: LinkSpec<'_>,
        start: &Start,
        cutoff: f64,
    ) -> Result<Outcome> {
        if svm.stiffness <= LEAST_STIFFNESS || svm.max_steps <= STEPS_BEFORE_STAGES {
            return self.run(svm, link, start, cutoff, svm.max_steps);
        }
        // The stages may then end before a step needs the Gram matrix of a wide problem.
        let is_dear = !svm.is_kernel_usable() && !cost_model::newton_goes_first(&svm.design);
        let steps = if is_dear { 0 } else { STEPS_BEFORE_STAGES };
        let first = self.run(svm, link, start, cutoff, steps)?;
        if !is_dear && svm.is_settled(first.bound.ball, cutoff) {
            return Ok(first);
        }
        let (staged, is_solved) = follow_stages(svm, link, first)?;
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
fn follow_stages(
    svm: &Svm<'_>,
    link: LinkSpec<'_>,
    mut outcome: Outcome,
) -> Result<(Outcome, bool)> {
    let mut share = FIRST_STIFFNESS / svm.stiffness;
    while share < 1.0 && outcome.steps + STEPS_PER_STAGE < svm.max_steps {
        let (before, start) = (outcome.steps, Start::Primal(outcome.weights));
        let stage = svm.softened(share);
        outcome = Newton::default().run(&stage, link, &start, f64::INFINITY, STEPS_PER_STAGE)?;
        outcome.steps += before;
        if scale_to_hard_margin(svm, link, &mut outcome) {
            return Ok((outcome, true));
        }
        share *= GROWTH_PER_STAGE;
    }
    Ok((outcome, false))
}

/// Ends the path before the rows' shortfalls are lost in rounding, if it can.
///
/// If no margin is under 1 − ε, then w/(1 − ε) has no loss at any C. A stage's least objective is
/// at least ½‖w‖², and no more than the link's, so their gap is about ε‖w‖².
fn scale_to_hard_margin(svm: &Svm<'_>, link: LinkSpec<'_>, outcome: &mut Outcome) -> bool {
    let margins = margins(svm, &outcome.weights, &svm.signs(link.label));
    let mut least = 1.0 - f64::EPSILON;
    for row in (0..margins.len()).filter(|&row| svm.curvatures[row] > 0.0) {
        least = least.min(margins[row]);
    }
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
        outcome.shortfalls = margins.iter().map(|it| 1.0 - stretch * it).collect();
    }
    is_solved
}
