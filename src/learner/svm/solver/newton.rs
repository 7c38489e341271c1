//! Newton's method on the active rows, with an exact line search (Keerthi & DeCoste 2005).
//!
//! The objective is piecewise quadratic, so a step that leaves the active set alone ends at the optimum.

use super::ball::{Ball, Bound};
use super::effort::{self, System};
use super::gram::Gram;
use super::iterate::{Iterate, margins, norm_without_intercept};
use super::objective::{LinkSpec, Svm};
use super::start::Start;
use super::{conjugate, row_products};
use crate::error::Result;
use crate::numeric::simd::dot;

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
            if (has_moved && is_settled(svm, bound.ball, cutoff)) || steps == max_steps {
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
        if !svm.is_kernel_accurate() && svm.design.width() <= effort::LARGEST_MATRIX {
            let cheaper = effort::factorised_system(&svm.design, active);
            let cheaper = cheaper.filter(|_| svm.is_kernel_usable());
            return cheaper.map_or(System::Gram, |(system, _)| system);
        }
        let factorised =
            effort::factorised_system(&svm.design, active).filter(|_| self.prefers_factorising);
        factorised
            .unwrap_or_else(|| effort::newton_step(&svm.design, active))
            .0
    }

    fn conjugate_direction(&mut self, svm: &Svm<'_>, point: &Iterate<'_>) -> Vec<f64> {
        let (direction, products) = conjugate::direction(svm, point);
        let (design, active) = (&svm.design, point.active.len());
        let spent = effort::hessian_products(design, active, products as f64);
        self.prefers_factorising |=
            effort::factorised_system(design, active).is_some_and(|(_, work)| work < spent);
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
            System::Kernel => row_products::direction(svm, point),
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

pub(super) fn is_settled(svm: &Svm<'_>, ball: Ball, cutoff: f64) -> bool {
    ball.radius <= svm.goal(ball) || ball.least_norm() > cutoff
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
