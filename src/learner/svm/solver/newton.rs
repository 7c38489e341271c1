//! Newton's method on the active rows, with an exact line search (Keerthi & DeCoste 2005).
//!
//! The objective is piecewise quadratic, so a step that leaves the active set alone ends at the optimum.

use super::effort::{self, System};
use super::gram::Gram;
use super::{Ball, Bound, LinkSpec, Start, Svm, conjugate, kernel};
use crate::error::Result;
use crate::numeric::line_search::Bracket;
use crate::numeric::simd::{add_scaled, dot, vectorised};

/// Margins this close to 1 cross it by rounding alone.
const MARGIN_NOISE: f64 = 1e-9;
/// Enough bisections to use up the digits of a step.
const MOST_LINE_STEPS: usize = 60;
/// A slope under this share of the first counts as the exact minimum of the line.
const FLAT: f64 = 1e-6;
/// Steps are seldom far above 1, so bisection looks only this many lengths ahead.
const LINE_REACH: f64 = 4.0;

/// Keeps its Gram matrix from one problem to the next, since related links have similar active rows.
#[derive(Default)]
pub(super) struct Newton {
    gram: Option<Gram>,
    /// Whether conjugate gradients have proved dearer than a factorisation.
    prefers_factorising: bool,
}

pub(super) struct Outcome {
    pub(super) weights: Vec<f64>,
    /// The β that the margins imply, for the active rows.
    pub(super) betas: Vec<(u32, f64)>,
    pub(super) bound: Bound,
    pub(super) steps: usize,
}

/// A point, with what a step from it needs.
pub(super) struct Iterate<'a> {
    pub(super) link: LinkSpec<'a>,
    pub(super) mask: Vec<f64>,
    pub(super) signs: Vec<f64>,
    pub(super) weights: Vec<f64>,
    /// 1 − margin, for each row.
    shortfalls: Vec<f64>,
    pub(super) active: Vec<u32>,
    pub(super) gradient: Vec<f64>,
}

impl Newton {
    /// Runs until the link is solved, or its norm is proved to exceed `cutoff`.
    pub(super) fn solve(
        &mut self,
        svm: &Svm<'_>,
        link: LinkSpec<'_>,
        start: &Start,
        cutoff: f64,
    ) -> Result<Outcome> {
        let mut point = Iterate::new(svm, link, start);
        let mut steps = 0;
        loop {
            svm.data.observer().poll()?;
            let mut bound = self.measure(svm, &mut point);
            let goal = bound.ball.goal(svm.tolerance);
            if bound.ball.radius <= goal
                || bound.ball.least_norm() > cutoff
                || steps == svm.max_steps
            {
                return Ok(point.into_outcome(svm, bound, steps));
            }
            let (direction, is_exact) = self.direction(svm, &point);
            let gains = margins(svm, &direction, &point.signs);
            let length = dot(&direction, &direction).sqrt();
            // On unscaled data rounding keeps the gradient large, but the step still gives the distance.
            let norm = norm_without_intercept(svm, &point.weights);
            let near = Ball {
                norm,
                radius: length,
            };
            if is_exact && length <= near.goal(svm.tolerance) && point.keeps_active_set(svm, &gains)
            {
                point.advance(&direction, &gains, 1.0);
                bound = self.measure(svm, &mut point);
                bound.ball = near;
                return Ok(point.into_outcome(svm, bound, steps + 1));
            }
            let size = point.best_step(svm, &direction, &gains);
            if size.is_nan() || size <= 0.0 {
                return Ok(point.into_outcome(svm, bound, steps));
            }
            point.advance(&direction, &gains, size);
            steps += 1;
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.gram.as_ref().map_or(0, Gram::bytes)
    }

    fn measure(&mut self, svm: &Svm<'_>, point: &mut Iterate<'_>) -> Bound {
        point.find_active(svm);
        // The next step needs the Gram matrix anyway, and it gives the sum without reading the rows.
        let is_gram_quicker = svm.is_well_scaled
            && svm.design.dense_features().is_some()
            && self.system(svm, point) == System::Gram;
        let dual = match is_gram_quicker {
            true => self.gram(svm).dual_sum(svm, point),
            false => point.dual_sum(svm),
        };
        point.measure(svm, dual)
    }

    fn system(&self, svm: &Svm<'_>, point: &Iterate<'_>) -> System {
        // Only the Gram matrix is factorised as accurately whatever the columns' scales.
        if !svm.is_well_scaled && svm.design.width() <= effort::LARGEST_MATRIX {
            return System::Gram;
        }
        let active = point.active.len();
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
        let factorised = match self.system(svm, point) {
            System::Gram => self.gram(svm).direction(svm, point),
            System::Kernel => kernel::direction(svm, point),
            System::Conjugate => None,
        };
        match factorised.filter(|direction| dot(direction, &point.gradient) < 0.0) {
            Some(direction) => (direction, true),
            None => (self.conjugate_direction(svm, point), false),
        }
    }
}

/// t w·z for each row.
fn margins(svm: &Svm<'_>, weights: &[f64], signs: &[f64]) -> Vec<f64> {
    let mut margins = svm.design.times(weights);
    margins
        .iter_mut()
        .zip(signs)
        .for_each(|(margin, sign)| *margin *= sign);
    margins
}

fn norm_without_intercept(svm: &Svm<'_>, vector: &[f64]) -> f64 {
    let (features, labels) = (
        &vector[..svm.design.intercept()],
        &vector[svm.design.label_column(0)..],
    );
    (dot(features, features) + dot(labels, labels)).sqrt()
}

impl<'a> Iterate<'a> {
    fn new(svm: &Svm<'_>, link: LinkSpec<'a>, start: &Start) -> Self {
        let (signs, weights) = (svm.signs(link.label), start.weights(svm));
        let shortfalls = match start {
            Start::Cold => vec![1.0; signs.len()],
            _ => margins(svm, &weights, &signs)
                .into_iter()
                .map(|margin| 1.0 - margin)
                .collect(),
        };
        Self {
            link,
            mask: svm.parent_mask(link.parents),
            gradient: vec![0.0; weights.len()],
            active: Vec::new(),
            signs,
            weights,
            shortfalls,
        }
    }

    fn beta(&self, svm: &Svm<'_>, row: usize) -> f64 {
        svm.curvatures[row] * self.shortfalls[row] * self.signs[row]
    }

    fn find_active(&mut self, svm: &Svm<'_>) {
        // Without a branch, which the rows would not let the processor predict.
        self.active.resize(self.signs.len(), 0);
        let mut count = 0;
        for (row, (shortfall, curvature)) in self.shortfalls.iter().zip(&svm.curvatures).enumerate()
        {
            self.active[count] = row as u32;
            count += usize::from(shortfall * curvature > 0.0);
        }
        self.active.truncate(count);
    }

    /// Σ βᵢzᵢ in every column, for the β that the margins imply.
    fn dual_sum(&self, svm: &Svm<'_>) -> Vec<f64> {
        let mut sum = vec![0.0; self.weights.len()];
        vectorised(
            #[inline(always)]
            || {
                for &row in &self.active {
                    svm.design
                        .row(row as usize)
                        .add_to(&mut sum, self.beta(svm, row as usize));
                }
            },
        );
        sum
    }

    /// Updates the gradient g from the dual sum. The ball has centre w − g/2 and radius ‖g‖/2.
    fn measure(&mut self, svm: &Svm<'_>, mut dual: Vec<f64>) -> Bound {
        let label_sums = dual[svm.design.label_column(0)..].to_vec();
        svm.restrict(&mut dual, &self.mask);
        for ((gradient, dual), weight) in self.gradient.iter_mut().zip(&mut dual).zip(&self.weights)
        {
            *gradient = weight - *dual;
            *dual = (weight + *dual) / 2.0;
        }
        let radius = dot(&self.gradient, &self.gradient).sqrt() / 2.0;
        let ball = Ball {
            norm: norm_without_intercept(svm, &dual),
            radius,
        };
        Bound::new(ball, label_sums.into_iter(), self.link.parents)
    }

    fn keeps_active_set(&self, svm: &Svm<'_>, gains: &[f64]) -> bool {
        self.shortfalls.iter().zip(gains).zip(&svm.curvatures).all(
            |((&before, gain), &curvature)| {
                let after = before - gain;
                curvature == 0.0 || (before > 0.0) == (after > 0.0) || after.abs() < MARGIN_NOISE
            },
        )
    }

    /// The step that minimises the objective along `direction`, which raises the margins by `gains`.
    fn best_step(&self, svm: &Svm<'_>, direction: &[f64], gains: &[f64]) -> f64 {
        let (along, squared) = (dot(&self.weights, direction), dot(direction, direction));
        let flat = FLAT * dot(&self.gradient, direction).abs();
        let (mut bracket, mut size) = (Bracket::new(LINE_REACH), 1.0);
        let mut bent = vec![0.0; gains.len()];
        let mut left = vec![0.0; gains.len()];
        for _ in 0..MOST_LINE_STEPS {
            let (slope, curvature) = vectorised(
                #[inline(always)]
                || {
                    let rows = self.shortfalls.iter().zip(gains).zip(&svm.curvatures);
                    for ((bent, left), ((shortfall, gain), curvature)) in
                        bent.iter_mut().zip(&mut left).zip(rows)
                    {
                        *left = shortfall - size * gain;
                        let product = curvature * gain;
                        *bent = if *left > 0.0 { product } else { 0.0 };
                    }
                    (
                        along + size * squared - dot(&bent, &left),
                        squared + dot(&bent, gains),
                    )
                },
            );
            if slope.abs() <= flat {
                return size;
            }
            size = bracket.narrow(size, slope < 0.0, Some(size - slope / curvature));
        }
        bracket.low
    }

    fn advance(&mut self, direction: &[f64], gains: &[f64], size: f64) {
        add_scaled(&mut self.weights, size, direction);
        add_scaled(&mut self.shortfalls, -size, gains);
    }

    fn into_outcome(self, svm: &Svm<'_>, bound: Bound, steps: usize) -> Outcome {
        let betas = self
            .active
            .iter()
            .map(|&row| (row, self.beta(svm, row as usize)))
            .collect();
        Outcome {
            weights: self.weights,
            betas,
            bound,
            steps,
        }
    }
}
