//! The Newton iteration: conjugate gradients for the direction, then a line search.

use std::array::from_fn;

use super::passes::{ColumnSums, column_sums, hessian_product};
use super::precondition::Preconditioner;
use super::{Problem, Stopping};
use crate::data::Design;
use crate::error::{Error, Result};
use crate::link::Convergence;
use crate::numeric::aligned::Aligned;
use crate::numeric::lanes::{LANES, Lanes, add_lanes, keep_lanes};
use crate::numeric::logistic::Loss;
use crate::numeric::simd::vectorised;
use crate::observe::Observer;

/// Solves up to [`LANES`] problems.
pub(super) fn solve(
    design: &Design<'_>,
    problems: &mut [&mut Problem<'_>],
    stopping: Stopping,
    observer: &Observer<'_>,
) -> Result<()> {
    let mut state = State::new(design, problems);
    let null_losses = gather(problems, |problem| problem.null_loss);
    let patience = Preconditioner::patience(design);
    // 1 in the lanes still being solved, and 0 in the others.
    let mut active = gather(problems, |_| 1.0);
    let mut passes = [0; LANES];
    for iteration in 0..=stopping.max_iterations {
        observer.poll()?;
        state.differentiate();
        for lane in (0..LANES).filter(|&lane| active[lane] > 0.0 && passes[lane] >= patience) {
            let preconditioner = &mut state.preconditioner;
            preconditioner.factor(design, lane, &state.curvatures, &state.ridge);
        }
        let mut descent = Descent::new(&state, active);
        let mut goals = Lanes::ZERO;
        for (lane, problem) in problems.iter_mut().enumerate() {
            if active[lane] > 0.0 {
                let residual = (descent.energy[lane].abs() / null_losses[lane]).sqrt();
                require_finite(residual)?;
                let converged = residual <= stopping.tolerance;
                problem.convergence = Convergence::new(converged, iteration, residual);
                active[lane] = f64::from(!converged);
                // Solve loosely far from the optimum, and never much beyond the tolerance.
                let forcing = residual.sqrt().max(0.5 * stopping.tolerance / residual);
                goals[lane] = descent.energy[lane] * forcing.min(0.2).powi(2);
            }
        }
        if !active.any_nonzero() || iteration == stopping.max_iterations {
            break;
        }
        passes = descent.run(&state, active, goals, patience, observer)?;
        let lengths = state.search_line(&descent, active);
        state.advance(&descent, lengths);
        // A lane that cannot move has reached the limit of the arithmetic.
        active = active.where_positive(lengths);
    }
    for (lane, problem) in problems.iter_mut().enumerate() {
        problem.weights = state.weights.iter().map(|weight| weight[lane]).collect();
        problem.scores = state.scores.iter().map(|score| score[lane]).collect();
    }
    Ok(())
}

fn require_finite(residual: f64) -> Result<()> {
    if residual.is_finite() {
        return Ok(());
    }
    Err(Error::numerical(
        "the logistic solver overflowed; scale the features and the row weights",
    ))
}

fn gather(problems: &[&mut Problem<'_>], value: impl Fn(&Problem<'_>) -> f64) -> Lanes {
    Lanes(from_fn(|lane| {
        problems.get(lane).map_or(0.0, |at| value(at))
    }))
}

struct State<'a> {
    design: &'a Design<'a>,
    // By row.
    signs: Aligned<Lanes>,
    row_weights: Aligned<Lanes>,
    scores: Aligned<Lanes>,
    slopes: Aligned<Lanes>,
    curvatures: Aligned<Lanes>,
    // By column.
    used: Aligned<Lanes>,
    ridge: Aligned<Lanes>,
    weights: Aligned<Lanes>,
    sums: Aligned<ColumnSums>,
    preconditioner: Preconditioner,
}

impl<'a> State<'a> {
    fn new(design: &'a Design<'a>, problems: &[&mut Problem<'_>]) -> Self {
        let (nrows, width) = (design.nrows(), design.width());
        let table = |len: usize, value: fn(&Problem<'_>, usize, usize) -> f64| {
            let line = |at| gather(problems, |problem| value(problem, at, design.intercept()));
            Aligned::from_fn(len, line)
        };
        Self {
            design,
            signs: table(nrows, |of, row, _| f64::from(of.targets[row]) * 2.0 - 1.0),
            row_weights: table(nrows, |of, row, _| of.row_weights[row]),
            // Before the first solve only the intercept is set.
            scores: table(nrows, |of, row, intercept| {
                *of.scores.get(row).unwrap_or(&of.weights[intercept])
            }),
            slopes: Aligned::zeros(nrows),
            curvatures: Aligned::zeros(nrows),
            used: table(width, |of, at, _| f64::from(of.ridge(at).is_finite())),
            ridge: table(width, |of, at, _| {
                let ridge = of.ridge(at);
                if ridge.is_finite() { ridge } else { 0.0 }
            }),
            weights: table(width, |of, at, _| of.weights[at]),
            sums: Aligned::zeros(width),
            preconditioner: Preconditioner::new(design),
        }
    }

    fn differentiate(&mut self) {
        vectorised(
            #[inline(always)]
            || {
                for (row, (&score, &sign)) in self.scores.iter().zip(&self.signs).enumerate() {
                    keep_lanes();
                    let loss = Loss::at_each(score * sign);
                    self.slopes[row] = loss.slope * sign * self.row_weights[row];
                    self.curvatures[row] = loss.curvature * self.row_weights[row];
                }
                column_sums(self.design, &self.slopes, &self.curvatures, &mut self.sums);
                self.preconditioner
                    .update(&self.sums, &self.ridge, &self.used);
            },
        );
    }

    /// The objective, less a constant, and its derivatives, at `lengths` along the step.
    fn along(&self, descent: &Descent, penalty: [Lanes; 2], lengths: Lanes) -> Loss<Lanes> {
        let [linear, quadratic] = penalty;
        vectorised(
            #[inline(always)]
            || {
                let mut total = Loss {
                    value: lengths * (linear + quadratic * lengths * 0.5),
                    slope: linear + quadratic * lengths,
                    curvature: quadratic,
                };
                for (row, &change) in descent.step_image.iter().enumerate() {
                    keep_lanes();
                    let (sign, weight) = (self.signs[row], self.row_weights[row]);
                    let loss = Loss::at_each((self.scores[row] + change * lengths) * sign);
                    total.value += loss.value * weight;
                    total.slope += loss.slope * (weight * sign * change);
                    total.curvature += loss.curvature * (weight * change * change);
                }
                total
            },
        )
    }

    /// A bracketed Newton search for a length near the minimum. 0 if none lowers the objective.
    fn search_line(&self, descent: &Descent, mut active: Lanes) -> Lanes {
        const TRIALS: usize = 60;
        const REFINEMENTS: usize = 3;
        let mut penalty = [Lanes::ZERO; 2];
        for ((&step, &ridge), &weight) in descent.step.iter().zip(&self.ridge).zip(&self.weights) {
            keep_lanes();
            penalty[0] += ridge * step * weight;
            penalty[1] += ridge * step * step;
        }
        let start = self.along(descent, penalty, Lanes::ZERO);
        let (mut best, mut least) = (Lanes::ZERO, start.value * (1.0 + 1e-12));
        let (mut low, mut high) = (Lanes::ZERO, Lanes::splat(f64::INFINITY));
        let mut lengths = active;
        for trial in 0..TRIALS {
            let here = self.along(descent, penalty, lengths);
            for lane in 0..LANES {
                if active[lane] == 0.0 {
                    continue;
                }
                let (length, slope) = (lengths[lane], here.slope[lane]);
                if here.value[lane] <= least[lane] {
                    (best[lane], least[lane]) = (length, here.value[lane]);
                }
                let is_flat = slope.abs() <= 0.1 * start.slope[lane].abs();
                if best[lane] > 0.0 && (is_flat || trial >= REFINEMENTS) {
                    active[lane] = 0.0;
                }
                if slope < 0.0 && best[lane] == length {
                    low[lane] = length;
                } else {
                    high[lane] = length;
                }
                let newton = (length - slope / here.curvature[lane]).min(2.0 * length);
                let is_inside = low[lane] < newton && newton < high[lane] && best[lane] > 0.0;
                let middle = 0.5 * (low[lane] + high[lane].min(3.0 * length));
                lengths[lane] = if is_inside { newton } else { middle };
            }
            if !active.any_nonzero() {
                break;
            }
        }
        best
    }

    fn advance(&mut self, descent: &Descent, lengths: Lanes) {
        add_lanes(&mut self.weights, lengths, &descent.step);
        add_lanes(&mut self.scores, lengths, &descent.step_image);
    }
}

/// Preconditioned conjugate gradients on the Newton system.
struct Descent {
    step: Aligned<Lanes>,
    /// What the step adds to each row's score.
    step_image: Aligned<Lanes>,
    residual: Aligned<Lanes>,
    direction: Aligned<Lanes>,
    /// rᵀM⁻¹r of the residual r.
    energy: Lanes,
}

impl Descent {
    fn new(state: &State<'_>, active: Lanes) -> Self {
        let width = state.weights.len();
        let mut descent = Self {
            step: Aligned::zeros(width),
            step_image: Aligned::zeros(state.scores.len()),
            residual: Aligned::zeros(width),
            direction: Aligned::zeros(width),
            energy: Lanes::ZERO,
        };
        vectorised(
            #[inline(always)]
            || {
                for (at, residual) in descent.residual.iter_mut().enumerate() {
                    keep_lanes();
                    let gradient = state.sums[at].gradient + state.ridge[at] * state.weights[at];
                    *residual = (gradient * -1.0).where_positive(state.used[at]);
                }
                let (residual, direction) = (&descent.residual, &mut descent.direction);
                descent.energy = state.preconditioner.apply(residual, active, direction);
            },
        );
        descent
    }

    /// Goes on until each lane's energy meets its goal, and gives the passes that each took.
    fn run(
        &mut self,
        state: &State<'_>,
        mut active: Lanes,
        goals: Lanes,
        max_passes: usize,
        observer: &Observer<'_>,
    ) -> Result<[usize; LANES]> {
        let mut image = Aligned::<Lanes>::zeros(state.scores.len());
        let mut product = Aligned::<Lanes>::zeros(state.weights.len());
        let mut passes = [0; LANES];
        for pass in 1..=max_passes {
            if pass % 32 == 0 {
                observer.poll()?;
            }
            let (design, curvatures) = (state.design, &state.curvatures);
            hessian_product(
                design,
                curvatures,
                &self.direction,
                &mut image,
                &mut product,
            );
            (0..LANES).for_each(|lane| passes[lane] += usize::from(active[lane] > 0.0));
            vectorised(
                #[inline(always)]
                || self.iterate(state, &mut active, &image, &mut product),
            );
            active = active.where_positive(self.energy - goals);
            if !active.any_nonzero() {
                break;
            }
        }
        Ok(passes)
    }

    #[inline(always)]
    fn iterate(
        &mut self,
        state: &State<'_>,
        active: &mut Lanes,
        image: &[Lanes],
        product: &mut [Lanes],
    ) {
        let mut curvature = Lanes::ZERO;
        for (at, (product, &direction)) in product.iter_mut().zip(&self.direction).enumerate() {
            keep_lanes();
            *product += state.ridge[at] * direction;
            curvature += *product * direction;
        }
        *active = active.where_positive(curvature);
        let lengths = (self.energy / curvature).where_positive(*active);
        add_lanes(&mut self.step, lengths, &self.direction);
        add_lanes(&mut self.step_image, lengths, image);
        // The preconditioner ignores what this puts in the columns left out.
        add_lanes(&mut self.residual, lengths * -1.0, product);
        let energy = state.preconditioner.apply(&self.residual, *active, product);
        let kept = (energy / self.energy).where_positive(*active);
        for (direction, &fresh) in self.direction.iter_mut().zip(&*product) {
            keep_lanes();
            *direction = fresh + *direction * kept;
        }
        self.energy = energy;
    }
}
