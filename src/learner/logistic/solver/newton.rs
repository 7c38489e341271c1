//! The Newton iteration: conjugate gradients for the direction, then a line search.

use std::array::from_fn;

use super::centred::{Centred, ColumnSums, column_sums, hessian_product};
use super::gram::Correlations;
use super::precondition::Preconditioner;
use super::regression::Regression;
use crate::error::{Error, Result};
use crate::model::Convergence;
use crate::numeric::{
    Aligned, Bracket, ConjugateGradients, LANES, Lanes, LinearSystem, Loss, Simd, keep_lanes,
    vectorised,
};
use crate::observe::Observer;
use crate::parallel;

/// A Newton system is solved to at most this share of its first residual, so that each step gains.
const LOOSEST_FORCING: f64 = 0.2;
/// The last step aims for this share of the tolerance, so that it seldom just misses.
const FINAL_AIM: f64 = 0.5;
/// The observer takes a lock, which would show on the passes of a small problem.
const PASSES_PER_POLL: usize = 32;

/// When a solve ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stopping {
    /// The limit on √(gᵀM⁻¹g / null loss), with g the gradient and M the preconditioner.
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: usize,
}

recorded!(Stopping {
    tolerance,
    max_iterations
});

impl Stopping {
    /// Enough to compare held-out losses.
    pub(crate) const ROUGH: Self = Self {
        tolerance: 1e-2,
        max_iterations: 30,
    };
}

/// Solves the problems, eight at a time and in parallel.
pub(crate) fn solve<'a, 'b: 'a>(
    centred: &Centred<'_>,
    regressions: impl IntoIterator<Item = &'a mut Regression<'b>>,
    stopping: Stopping,
    observer: &Observer<'_>,
) -> Result<()> {
    let mut regressions: Vec<_> = regressions.into_iter().collect();
    parallel::try_for_each_chunk(&mut regressions, LANES, &|_, batch| {
        solve_lanes(centred, batch, stopping, observer)
    })
}

/// Solves up to [`LANES`] problems.
fn solve_lanes(
    centred: &Centred<'_>,
    regressions: &mut [&mut Regression<'_>],
    stopping: Stopping,
    observer: &Observer<'_>,
) -> Result<()> {
    let outlier_rows = &centred.outliers.rows;
    let mut state = State::new(centred, regressions);
    let null_losses = gather(regressions, |regression| regression.null_loss);
    let patience = Preconditioner::patience(centred);
    let correlations = Preconditioner::correlations_pay(centred, stopping.tolerance)
        .then(|| Correlations::of(centred));
    // 1 in the lanes still being solved, and 0 in the others.
    let mut active = gather(regressions, |_| 1.0);
    let mut passes = [0; LANES];
    for iteration in 0..=stopping.max_iterations {
        observer.poll()?;
        state.differentiate();
        for lane in (0..LANES).filter(|&lane| active[lane] > 0.0) {
            let preconditioner = &mut state.preconditioner;
            // An outlying row's curvature changes too fast for a factor to last.
            let is_stale = !outlier_rows.is_empty() && preconditioner.is_factored(lane);
            if passes[lane] >= patience || is_stale {
                preconditioner.factor(centred, lane, &state.curvatures, &state.ridge);
            } else if let (0, Some(correlations)) = (iteration, &correlations) {
                preconditioner.correlate(correlations, lane, &state.ridge);
            }
        }
        let hidden = state.hidden_gradient();
        let hessian = Hessian::new(&state);
        let mut descent = hessian.begin(active);
        let mut goals = Lanes::ZERO;
        for (lane, regression) in regressions.iter_mut().enumerate() {
            if active[lane] > 0.0 {
                let residual = (descent.energy[lane].abs() / null_losses[lane]).sqrt();
                let residual = residual.max(hidden[lane] / null_losses[lane].sqrt());
                require_finite(residual)?;
                let converged = residual <= stopping.tolerance;
                regression.convergence = Convergence::new(converged, iteration, residual);
                active[lane] = f64::from(!converged);
                // Solve loosely far from the optimum, and never much beyond the tolerance.
                let forcing = residual
                    .sqrt()
                    .max(FINAL_AIM * stopping.tolerance / residual);
                goals[lane] = descent.energy[lane] * forcing.min(LOOSEST_FORCING).powi(2);
            }
        }
        if !active.any_nonzero() || iteration == stopping.max_iterations {
            break;
        }
        descent.active = active;
        let step;
        (step, passes) = hessian.solve(descent, goals, patience, observer)?;
        let lengths = state.search_line(&step, active);
        state.advance(&step, lengths, outlier_rows);
        // A lane that cannot move has reached the limit of the arithmetic.
        active = active.where_positive(lengths);
    }
    for (lane, regression) in regressions.iter_mut().enumerate() {
        regression.weights = state.weights.iter().map(|weight| weight[lane]).collect();
        regression.log_odds = state.log_odds.iter().map(|row| row[lane]).collect();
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

fn gather(regressions: &[&mut Regression<'_>], value: impl Fn(&Regression<'_>) -> f64) -> Lanes {
    Lanes(from_fn(|lane| {
        regressions.get(lane).map_or(0.0, |at| value(at))
    }))
}

struct State<'a> {
    centred: &'a Centred<'a>,
    // By row.
    signs: Aligned<Lanes>,
    row_weights: Aligned<Lanes>,
    log_odds: Aligned<Lanes>,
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
    fn new(centred: &'a Centred<'a>, regressions: &[&mut Regression<'_>]) -> Self {
        let design = &centred.design;
        let (nrows, width) = (design.nrows(), design.width());
        let table = |len: usize, value: fn(&Regression<'_>, usize, usize) -> f64| {
            let line = |at| {
                gather(regressions, |regression| {
                    value(regression, at, design.intercept())
                })
            };
            Aligned::from_fn(len, line)
        };
        Self {
            centred,
            signs: table(nrows, |of, row, _| f64::from(of.targets[row]) * 2.0 - 1.0),
            row_weights: table(nrows, |of, row, _| of.row_weights[row]),
            // Before the first solve only the intercept is set.
            log_odds: table(nrows, |of, row, intercept| {
                *of.log_odds.get(row).unwrap_or(&of.weights[intercept])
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
            preconditioner: Preconditioner::new(centred),
        }
    }

    fn differentiate(&mut self) {
        vectorised!(|simd| {
            for (row, (&log_odds, &sign)) in self.log_odds.iter().zip(&self.signs).enumerate() {
                keep_lanes();
                let loss = Loss::at_each(simd, log_odds * sign);
                self.slopes[row] = loss.slope * sign * self.row_weights[row];
                self.curvatures[row] = loss.curvature * self.row_weights[row];
            }
            column_sums(self.centred, &self.slopes, &self.curvatures, &mut self.sums);
            self.preconditioner
                .update(simd, &self.sums, &self.ridge, &self.used);
        });
    }

    /// The largest gradient of a feature with outliers, measured by its usual values. An outlying
    /// row's curvature would hide it from the energy, even once that row's loss is all but 0.
    fn hidden_gradient(&self) -> Lanes {
        const ROUNDING: f64 = 1e-13;
        let centred = self.centred;
        let totals = self.sums[centred.design.intercept()];
        (centred.outliers.features.iter()).fold(Lanes::ZERO, |largest, outlier| {
            let (at, mean) = (
                outlier.feature,
                outlier.usual.mean - centred.offset(outlier.feature),
            );
            let gradient = self.sums[at].gradient - totals.gradient * mean;
            let gradient = gradient + self.ridge[at] * self.weights[at];
            // Outlying rows that pull against each other leave their rounding.
            let gradient = gradient.zip(self.sums[at].first, |slope, pulls| {
                (slope.abs() - ROUNDING * pulls.abs()).max(0.0)
            });
            let curvature = totals.first * outlier.usual.variance + self.ridge[at];
            let size = gradient.zip(curvature, |slope, curve| slope / curve.sqrt());
            largest.zip(size.where_positive(self.used[at]), f64::max)
        })
    }

    /// The objective, less a constant, and its derivatives, at `lengths` along the step.
    fn along(&self, step: &Step, penalty: [Lanes; 2], lengths: Lanes) -> Loss<Lanes> {
        let [linear, quadratic] = penalty;
        vectorised!(|simd| {
            let mut total = Loss {
                value: lengths * (linear + quadratic * lengths * 0.5),
                slope: linear + quadratic * lengths,
                curvature: quadratic,
            };
            for (row, &change) in step.image.iter().enumerate() {
                keep_lanes();
                let (sign, weight) = (self.signs[row], self.row_weights[row]);
                let loss = Loss::at_each(simd, (self.log_odds[row] + change * lengths) * sign);
                total.value += loss.value * weight;
                total.slope += loss.slope * (weight * sign * change);
                total.curvature += loss.curvature * (weight * change * change);
            }
            total
        })
    }

    /// A bracketed Newton search for a length near the minimum. 0 if none lowers the objective.
    fn search_line(&self, step: &Step, mut active: Lanes) -> Lanes {
        /// Enough halvings to shrink any step to nothing, even for an outlying row.
        const TRIALS: usize = 200;
        /// A trial reads every row, and the next Newton step mends a rough length.
        const REFINEMENTS: usize = 3;
        /// A slope under this share of the first leaves 1% of the gain.
        const FLAT: f64 = 0.1;
        /// Near the optimum the gain is lost in this share of the objective.
        const ROUNDING: f64 = 1e-12;
        /// Where the loss is nearly straight, Newton's step would overshoot this many lengths.
        const MOST_GROWTH: f64 = 2.0;
        let mut penalty = [Lanes::ZERO; 2];
        for ((&change, &ridge), &weight) in step.weights.iter().zip(&self.ridge).zip(&self.weights)
        {
            keep_lanes();
            penalty[0] += ridge * change * weight;
            penalty[1] += ridge * change * change;
        }
        let start = self.along(step, penalty, Lanes::ZERO);
        let (mut best, mut least) = (Lanes::ZERO, start.value * (1.0 + ROUNDING));
        // While nothing has overshot, the middle is then at the most growth.
        let mut brackets = [Bracket::new(2.0 * MOST_GROWTH - 1.0); LANES];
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
                let is_flat = slope.abs() <= FLAT * start.slope[lane].abs();
                let is_lost = start.slope[lane].abs() <= ROUNDING * start.value[lane];
                if best[lane] > 0.0 && (is_flat || is_lost || trial >= REFINEMENTS) {
                    active[lane] = 0.0;
                }
                let newton = (length - slope / here.curvature[lane]).min(MOST_GROWTH * length);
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

    fn advance(&mut self, step: &Step, lengths: Lanes, outlier_rows: &[usize]) {
        let mut buffer = Vec::new();
        vectorised!(|simd| {
            simd.add_lanes(&mut self.weights, lengths, &step.weights);
            simd.add_lanes(&mut self.log_odds, lengths, &step.image);
            // Their log-odds can fall by more digits than a running sum keeps.
            for &row in outlier_rows {
                let cells = self.centred.row(row, &mut buffer);
                let afresh = cells.dot_lanes(simd, &self.weights);
                let moved = |lane| {
                    if lengths[lane] > 0.0 {
                        afresh[lane]
                    } else {
                        self.log_odds[row][lane]
                    }
                };
                self.log_odds[row] = Lanes(from_fn(moved));
            }
        });
    }
}

/// The Newton system's matrix.
struct Hessian<'a> {
    state: &'a State<'a>,
    /// What the vector last multiplied adds to each row's log-odds.
    image: Aligned<Lanes>,
}

/// A Newton step, before its length is chosen.
struct Step {
    weights: Aligned<Lanes>,
    /// What it adds to each row's log-odds.
    image: Aligned<Lanes>,
}

impl<'a> Hessian<'a> {
    fn new(state: &'a State<'a>) -> Self {
        let image = Aligned::zeros(state.log_odds.len());
        Self { state, image }
    }

    /// Conjugate gradients at a step of 0, where their energy measures the gradient.
    fn begin(&self, active: Lanes) -> ConjugateGradients<Lanes> {
        let state = self.state;
        let mut residual = Aligned::<Lanes>::zeros(state.weights.len());
        vectorised!(|simd| {
            for (at, residual) in residual.iter_mut().enumerate() {
                keep_lanes();
                let gradient = state.sums[at].gradient + state.ridge[at] * state.weights[at];
                *residual = (gradient * -1.0).where_positive(state.used[at]);
            }
            ConjugateGradients::new(simd, self, residual, active)
        })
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
            vectorised!(|simd| {
                let lengths = descent.step(simd, &mut self, &mut step.weights);
                simd.add_lanes(&mut step.image, lengths, &self.image);
            });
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
    fn multiply(&mut self, _: Simd<'_>, vector: &mut [Lanes], product: &mut [Lanes]) -> Lanes {
        let state = self.state;
        hessian_product(
            state.centred,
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
    fn precondition(
        &self,
        simd: Simd<'_>,
        residual: &[Lanes],
        active: Lanes,
        out: &mut [Lanes],
    ) -> Lanes {
        self.state.preconditioner.apply(simd, residual, active, out)
    }
}
