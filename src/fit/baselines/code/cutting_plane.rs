//! The cutting-plane method for the maximum-margin metric: the Q ⪰ 0 that minimises
//! tr(Q)/(2C) + Σ share·max g(d) over the rows.
//!
//! For a row with labels y, regression error e and logits l, each d with y + d in the unit box is a
//! constraint, whose loss is g(d) = (1 − 2y + l)·d + dᵀQ(2e − d). Each round adds every row's most
//! violated constraint to its working set. Accelerated projected gradient descent then minimises the
//! log-sum-exp of those losses.

use ndarray::{Array1, Array2, ArrayView1};

use crate::error::Result;
use crate::model::Convergence;
use crate::numeric::{Eigen, backtrack};
use crate::observe::Observer;

const C: f64 = 1e6;
const SMOOTHING: f64 = 0.01;
/// On the mean violation, relative to the objective.
const TOLERANCE: f64 = 1e-3;
/// A constraint is kept if it adds this share of the tolerance, so those left out cannot add up to it.
const WORTH_KEEPING: f64 = 0.1;
const MAX_ROUNDS: usize = 60;
const STEPS_PER_ROUND: usize = 300;
/// A round ends when this many steps lower the objective by under `STALLED` of the tolerance.
const STEPS_PER_CHECK: usize = 10;
const STALLED: f64 = 0.01;
/// Bounds the memory. A new constraint then replaces the row's least violated one.
const CONSTRAINTS_PER_ROW: usize = 12;
/// Eigenvalues under this share of the largest give no direction.
const NEGLIGIBLE: f64 = 1e-6;

/// Each matrix has a row per example and a column per label.
pub(super) struct MarginProblem<'a> {
    pub(super) labels: &'a Array2<f64>,
    pub(super) errors: Array2<f64>,
    pub(super) logits: Array2<f64>,
    /// Row weights with a sum of 1.
    pub(super) shares: ArrayView1<'a, f64>,
}

/// The eigenvectors of `metric` whose values are not negligible, as columns.
pub(super) fn principal_directions(metric: &Array2<f64>) -> Result<Array2<f64>> {
    let Eigen { values, vectors } = Eigen::new(metric)?;
    let least = NEGLIGIBLE * values.fold(0.0, |most, value| value.max(most));
    let kept: Vec<usize> = (0..values.len()).filter(|&at| values[at] > least).collect();
    let cell = |(row, at): (usize, usize)| vectors[[row, kept[at]]];
    Ok(Array2::from_shape_fn((values.len(), kept.len()), cell))
}

impl MarginProblem<'_> {
    pub(super) fn solve(&self, observer: &Observer<'_>) -> Result<(Array2<f64>, Convergence)> {
        let mut metric = Array2::eye(self.labels.ncols());
        let mut working_sets = vec![Vec::new(); self.labels.nrows()];
        let mut step = SMOOTHING;
        for round in 0.. {
            let residual = self.add_constraints(&metric, &mut working_sets, observer)?;
            let converged = residual <= TOLERANCE;
            if (converged && round > 0) || round == MAX_ROUNDS {
                return Ok((metric, Convergence::new(converged, round, residual)));
            }
            metric =
                CuttingPlanes::new(self, &working_sets).descend(metric, &mut step, observer)?;
        }
        unreachable!("the rounds are capped")
    }

    fn linear_term(&self, row: usize) -> Array1<f64> {
        let term = |at| 1.0 - 2.0 * self.labels[[row, at]] + self.logits[[row, at]];
        Array1::from_shape_fn(self.labels.ncols(), term)
    }

    /// Adds each row's most violated constraint, and gives how much they raise the objective, relatively.
    fn add_constraints(
        &self,
        metric: &Array2<f64>,
        working_sets: &mut [Vec<Array1<f64>>],
        observer: &Observer<'_>,
    ) -> Result<f64> {
        let (mut objective, mut violation) = (metric.diag().sum() / (2.0 * C), 0.0);
        for (row, known) in working_sets.iter_mut().enumerate() {
            observer.poll()?;
            let slope = self.linear_term(row) + 2.0 * metric.dot(&self.errors.row(row));
            let loss = |d: &Array1<f64>| d.dot(&slope) - d.dot(&metric.dot(d));
            let losses: Vec<f64> = known.iter().map(loss).collect();
            let known_loss = losses.iter().copied().fold(0.0, f64::max);
            let worst = most_violated(metric, slope.clone(), self.labels.row(row));
            let excess = (loss(&worst) - known_loss).max(0.0);
            objective += self.shares[row] * (known_loss + excess);
            violation += self.shares[row] * excess;
            if excess > WORTH_KEEPING * TOLERANCE * known_loss.max(SMOOTHING) {
                let slackest = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
                match slackest.filter(|_| known.len() == CONSTRAINTS_PER_ROW) {
                    Some(slackest) => known[slackest] = worst,
                    None => known.push(worst),
                }
            }
        }
        Ok(violation / objective.max(SMOOTHING))
    }
}

/// Maximises slope·d − dᵀQd over `labels + d` in the unit box, by clipped coordinate steps.
fn most_violated(
    metric: &Array2<f64>,
    mut slope: Array1<f64>,
    labels: ArrayView1<'_, f64>,
) -> Array1<f64> {
    const MAX_SWEEPS: usize = 200;
    /// A smaller move changes the loss by far less than the tolerance.
    const SMALLEST_MOVE: f64 = 1e-5;
    let mut worst = Array1::<f64>::zeros(labels.len());
    for _ in 0..MAX_SWEEPS {
        let mut largest = 0f64;
        for (at, &label) in labels.iter().enumerate() {
            let curvature = (2.0 * metric[[at, at]]).max(f64::MIN_POSITIVE);
            let change = (worst[at] + slope[at] / curvature).clamp(-label, 1.0 - label) - worst[at];
            if change != 0.0 {
                worst[at] += change;
                slope.scaled_add(-2.0 * change, &metric.row(at));
                largest = largest.max(change.abs());
            }
        }
        if largest < SMALLEST_MOVE {
            break;
        }
    }
    worst
}

/// The working sets of all examples, with a row per constraint. Its loss is `offset + leftᵀ Q right`.
struct CuttingPlanes {
    lefts: Array2<f64>,
    rights: Array2<f64>,
    offsets: Array1<f64>,
    /// Each example's share, and its number of constraints.
    groups: Vec<(f64, usize)>,
}

impl CuttingPlanes {
    fn new(problem: &MarginProblem<'_>, working_sets: &[Vec<Array1<f64>>]) -> Self {
        let shape = (
            working_sets.iter().map(Vec::len).sum(),
            problem.labels.ncols(),
        );
        let counts = working_sets.iter().map(Vec::len);
        let mut planes = Self {
            lefts: Array2::zeros(shape),
            rights: Array2::zeros(shape),
            offsets: Array1::zeros(shape.0),
            groups: problem.shares.iter().copied().zip(counts).collect(),
        };
        let rows = working_sets.iter().enumerate();
        let all = rows.flat_map(|(row, known)| known.iter().map(move |change| (row, change)));
        for (at, (row, change)) in all.enumerate() {
            let right = 2.0 * &problem.errors.row(row) - change;
            planes.lefts.row_mut(at).assign(change);
            planes.rights.row_mut(at).assign(&right);
            planes.offsets[at] = problem.linear_term(row).dot(change);
        }
        planes
    }

    fn losses(&self, metric: &Array2<f64>) -> Array1<f64> {
        let images = self.lefts.dot(metric);
        let loss = |at| self.offsets[at] + images.row(at).dot(&self.rights.row(at));
        Array1::from_shape_fn(self.offsets.len(), loss)
    }

    /// Completes a metric and its `losses` with the smoothed objective.
    fn evaluate(&self, losses: Array1<f64>, metric: Array2<f64>) -> Iterate {
        /// Beyond this many widths a term is lost in rounding.
        const WIDTHS: f64 = 40.0;
        let term = |gap: f64| {
            if gap > WIDTHS * SMOOTHING {
                0.0
            } else {
                (-gap / SMOOTHING).exp()
            }
        };
        let mut value = metric.diag().sum() / (2.0 * C);
        let (mut multipliers, mut start) = (losses.to_vec(), 0);
        for &(share, count) in &self.groups {
            let multipliers = &mut multipliers[start..start + count];
            start += count;
            // The true labels are a constraint too, with a loss of zero.
            let most = multipliers.iter().copied().fold(0.0, f64::max);
            multipliers.iter_mut().for_each(|it| *it = term(most - *it));
            let total = term(most) + multipliers.iter().sum::<f64>();
            multipliers.iter_mut().for_each(|it| *it *= share / total);
            value += share * (most + SMOOTHING * total.ln());
        }
        Iterate {
            metric,
            losses,
            value,
            multipliers,
        }
    }

    fn gradient(&self, multipliers: &[f64]) -> Array2<f64> {
        let active: Vec<usize> = (0..multipliers.len())
            .filter(|&at| multipliers[at] > 0.0)
            .collect();
        let shape = (active.len(), self.lefts.ncols());
        let (mut lefts, mut rights) = (Array2::zeros(shape), Array2::zeros(shape));
        for (to, &at) in active.iter().enumerate() {
            lefts
                .row_mut(to)
                .scaled_add(multipliers[at], &self.lefts.row(at));
            rights.row_mut(to).assign(&self.rights.row(at));
        }
        let product = lefts.t().dot(&rights);
        Array2::from_shape_fn(product.dim(), |(i, j)| {
            (product[[i, j]] + product[[j, i]]) / 2.0 + f64::from(i == j) / (2.0 * C)
        })
    }

    /// Improves `metric`. The step size is found by backtracking, and kept for the next round.
    fn descend(
        &self,
        metric: Array2<f64>,
        step: &mut f64,
        observer: &Observer<'_>,
    ) -> Result<Array2<f64>> {
        let mut current = self.evaluate(self.losses(&metric), metric);
        let mut ahead = current.clone();
        let (mut run, mut checked) = (0.0, current.value);
        for steps in 1..=STEPS_PER_ROUND {
            observer.poll()?;
            let next = self.step_from(&ahead, step)?;
            if next.value > current.value {
                (ahead, run) = (current.clone(), 0.0);
            } else {
                // The losses are affine in the metric, so they extrapolate with it.
                let momentum = run / (run + 3.0);
                ahead = self.evaluate(
                    (&next.losses - &current.losses) * momentum + &next.losses,
                    (&next.metric - &current.metric) * momentum + &next.metric,
                );
                (current, run) = (next, run + 1.0);
            }
            if steps % STEPS_PER_CHECK == 0 {
                if checked - current.value <= STALLED * TOLERANCE * current.value.max(SMOOTHING) {
                    break;
                }
                checked = current.value;
            }
        }
        Ok(current.metric)
    }

    /// One projected gradient step, shortened until the quadratic bound holds.
    fn step_from(&self, from: &Iterate, step: &mut f64) -> Result<Iterate> {
        /// Each step first tries a longer length, since the curvature varies.
        const GROWTH: f64 = 1.2;
        /// Below this the bound fails by rounding alone.
        const SHORTEST: f64 = 1e-12;
        let gradient = self.gradient(&from.multipliers);
        let attempt = |length: f64| -> Result<(Iterate, bool)> {
            let moved = Eigen::new(&(&from.metric - &gradient * length))?;
            let metric = moved.rebuild(|value| value.max(0.0));
            let next = self.evaluate(self.losses(&metric), metric);
            let change = &next.metric - &from.metric;
            let bound = ((&gradient + &change / (2.0 * length)) * &change).sum();
            let holds = next.value <= from.value + bound;
            Ok((next, holds))
        };
        let ends = |outcome: &Result<_>| !matches!(outcome, Ok((_, false)));
        let (length, outcome) = backtrack((*step * GROWTH).min(C), SHORTEST, attempt, ends);
        *step = length;
        Ok(outcome?.0)
    }
}

/// A metric, evaluated on the planes.
#[derive(Clone)]
struct Iterate {
    metric: Array2<f64>,
    losses: Array1<f64>,
    value: f64,
    /// The derivative of `value` by each of the `losses`.
    multipliers: Vec<f64>,
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, array};
    use rand::Rng;

    use super::*;
    use crate::numeric::generator;

    /// The objective for two labels, with the constraints taken from a grid.
    fn objective(problem: &MarginProblem<'_>, [a, b, c]: [f64; 3]) -> f64 {
        let worst = |row: usize| {
            let (y, e) = (problem.labels.row(row), problem.errors.row(row));
            let l = problem.logits.row(row);
            let norm = |u: f64, v: f64| a * u * u + 2.0 * b * u * v + c * v * v;
            let loss = |cell: i32| {
                let (u, v) = (
                    f64::from(cell / 41) / 40.0 - y[0],
                    f64::from(cell % 41) / 40.0 - y[1],
                );
                u.abs() + v.abs() + l[0] * u + l[1] * v + norm(e[0], e[1])
                    - norm(e[0] - u, e[1] - v)
            };
            problem.shares[row] * (0..41 * 41).map(loss).fold(0.0, f64::max)
        };
        (a + c) / (2.0 * C) + (0..problem.labels.nrows()).map(worst).sum::<f64>()
    }

    #[test]
    fn no_other_metric_has_a_clearly_lower_objective() {
        let mut random = generator(1);
        let labels = Array2::from_shape_simple_fn((40, 2), || f64::from(random.gen_bool(0.5)));
        let shares = Array1::from_elem(40, 1.0 / 40.0);
        let problem = MarginProblem {
            errors: labels.mapv(|y| (0.5 - y) * random.gen_range(-0.1..0.5)),
            logits: labels.mapv(|y| y - 0.5 + random.gen_range(-1.5..1.5)),
            labels: &labels,
            shares: shares.view(),
        };
        let (metric, end) = problem.solve(&Observer::default()).unwrap();
        assert!(end.converged);
        let found = objective(&problem, [metric[[0, 0]], metric[[0, 1]], metric[[1, 1]]]);
        assert!(found < 0.98 * objective(&problem, [0.0; 3]));
        for _ in 0..100 {
            let root = Array2::from_shape_simple_fn((2, 2), || random.gen_range(-0.3..0.3));
            let root = root + array![[1.0, 0.0], [0.0, 1.0]];
            let other = root.dot(&metric).dot(&root.t()) + Array2::<f64>::eye(2) * 0.01;
            let other = objective(&problem, [other[[0, 0]], other[[0, 1]], other[[1, 1]]]);
            assert!(found <= other + 0.003, "{found} against {other}");
        }
    }
}
