//! The Newton iteration: conjugate gradients for the direction, then a line search.

use std::array::from_fn;

use super::passes::{ColumnSums, column_sums, hessian_product};
use super::precondition::Preconditioner;
use super::{Problem, Stopping};
use crate::data::Design;
use crate::error::{Error, Result};
use crate::link::Convergence;
use crate::numeric::aligned::Aligned;
use crate::numeric::conjugate::{ConjugateGradients, LinearSystem};
use crate::numeric::lanes::{LANES, Lanes, add_lanes, keep_lanes};
use crate::numeric::line_search::Bracket;
use crate::numeric::logistic::Loss;
use crate::numeric::simd::vectorised;
use crate::observe::Observer;

/// The observer takes a lock, which would show on the passes of a small problem.
const PASSES_PER_POLL: usize = 32;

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
        let hessian = Hessian::new(&state);
        let mut descent = hessian.begin(active);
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
        descent.active = active;
        let step;
        (step, passes) = hessian.solve(descent, goals, patience, observer)?;
        let lengths = state.search_line(&step, active);
        state.advance(&step, lengths);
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
    fn along(&self, step: &Step, penalty: [Lanes; 2], lengths: Lanes) -> Loss<Lanes> {
        let [linear, quadratic] = penalty;
        vectorised(
            #[inline(always)]
            || {
                let mut total = Loss {
                    value: lengths * (linear + quadratic * lengths * 0.5),
                    slope: linear + quadratic * lengths,
                    curvature: quadratic,
                };
                for (row, &change) in step.image.iter().enumerate() {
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
    fn search_line(&self, step: &Step, mut active: Lanes) -> Lanes {
        const TRIALS: usize = 60;
        const REFINEMENTS: usize = 3;
        let mut penalty = [Lanes::ZERO; 2];
        for ((&change, &ridge), &weight) in step.weights.iter().zip(&self.ridge).zip(&self.weights)
        {
            keep_lanes();
            penalty[0] += ridge * change * weight;
            penalty[1] += ridge * change * change;
        }
        let start = self.along(step, penalty, Lanes::ZERO);
        let (mut best, mut least) = (Lanes::ZERO, start.value * (1.0 + 1e-12));
        let mut brackets = [Bracket::new(3.0); LANES];
        let mut lengths = active;
        for trial in 0..TRIALS {
            let here = self.along(step, penalty, lengths);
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
                let newton = (length - slope / here.curvature[lane]).min(2.0 * length);
                let falls_short = slope < 0.0 && best[lane] == length;
                let proposal = (best[lane] > 0.0).then_some(newton);
                lengths[lane] = brackets[lane].narrow(length, falls_short, proposal);
            }
            if !active.any_nonzero() {
                break;
            }
        }
        best
    }

    fn advance(&mut self, step: &Step, lengths: Lanes) {
        add_lanes(&mut self.weights, lengths, &step.weights);
        add_lanes(&mut self.scores, lengths, &step.image);
    }
}

/// The Newton system's matrix.
struct Hessian<'a> {
    state: &'a State<'a>,
    /// What the vector last multiplied adds to each row's score.
    image: Aligned<Lanes>,
}

/// A Newton step, before its length is chosen.
struct Step {
    weights: Aligned<Lanes>,
    /// What it adds to each row's score.
    image: Aligned<Lanes>,
}

impl<'a> Hessian<'a> {
    fn new(state: &'a State<'a>) -> Self {
        let image = Aligned::zeros(state.scores.len());
        Self { state, image }
    }

    /// Conjugate gradients at a step of 0, where their energy measures the gradient.
    fn begin(&self, active: Lanes) -> ConjugateGradients<Lanes> {
        let state = self.state;
        let mut residual = Aligned::<Lanes>::zeros(state.weights.len());
        vectorised(
            #[inline(always)]
            || {
                for (at, residual) in residual.iter_mut().enumerate() {
                    keep_lanes();
                    let gradient = state.sums[at].gradient + state.ridge[at] * state.weights[at];
                    *residual = (gradient * -1.0).where_positive(state.used[at]);
                }
                ConjugateGradients::new(self, residual, active)
            },
        )
    }

    /// Goes on until each lane's energy meets its goal, and gives the passes that each took.
    fn solve(
        mut self,
        mut descent: ConjugateGradients<Lanes>,
        goals: Lanes,
        max_passes: usize,
        observer: &Observer<'_>,
    ) -> Result<(Step, [usize; LANES])> {
        let mut step = Step {
            weights: Aligned::zeros(self.state.weights.len()),
            image: Aligned::zeros(self.image.len()),
        };
        let mut passes = [0; LANES];
        for pass in 1..=max_passes {
            if pass % PASSES_PER_POLL == 0 {
                observer.poll()?;
            }
            (0..LANES).for_each(|lane| passes[lane] += usize::from(descent.active[lane] > 0.0));
            vectorised(
                #[inline(always)]
                || {
                    let lengths = descent.step(&mut self, &mut step.weights);
                    add_lanes(&mut step.image, lengths, &self.image);
                },
            );
            descent.active = descent.active.where_positive(descent.energy - goals);
            if !descent.active.any_nonzero() {
                break;
            }
        }
        Ok((step, passes))
    }
}

impl LinearSystem<Lanes> for Hessian<'_> {
    /// The preconditioner ignores what this puts in the columns left out.
    #[inline(always)]
    fn multiply(&mut self, vector: &mut [Lanes], product: &mut [Lanes]) -> Lanes {
        let state = self.state;
        hessian_product(
            state.design,
            &state.curvatures,
            vector,
            &mut self.image,
            product,
        );
        let mut curvature = Lanes::ZERO;
        for ((product, &value), &ridge) in product.iter_mut().zip(&*vector).zip(&state.ridge) {
            keep_lanes();
            *product += ridge * value;
            curvature += *product * value;
        }
        curvature
    }

    #[inline(always)]
    fn precondition(&self, residual: &[Lanes], active: Lanes, out: &mut [Lanes]) -> Lanes {
        self.state.preconditioner.apply(residual, active, out)
    }
}
