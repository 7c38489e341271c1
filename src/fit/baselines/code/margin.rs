//! The maximum-margin metric: Q ⪰ 0 that minimises tr(Q)/(2C) + Σ share·max g(d) over the rows.
//!
//! For a row with labels y, regression error e and logits l, a rival is y + d in the unit box, and
//! g(d) = (1 − 2y + l)·d + dᵀQ(2e − d). Cutting planes keep each row's worst rivals. Accelerated
//! projected gradient descent minimises their log-sum-exp.

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip};

use crate::error::Result;
use crate::model::link::Convergence;
use crate::numeric::dense::Eigen;
use crate::numeric::line_search::backtrack;
use crate::observe::Observer;

const C: f64 = 1e6;
const SMOOTHING: f64 = 0.01;
/// On the mean violation, relative to the objective.
const TOLERANCE: f64 = 1e-3;
/// A rival is kept if it adds this share of the tolerance, so that those left out cannot add up to it.
const WORTH_KEEPING: f64 = 0.1;
const MAX_ROUNDS: usize = 60;
const STEPS_PER_ROUND: usize = 300;
/// A round ends when this many steps lower the objective by under `STALLED` of the tolerance.
const STEPS_PER_CHECK: usize = 10;
const STALLED: f64 = 0.01;
/// Bounds the memory. A new rival then replaces the row's least harmful one.
const RIVALS_PER_ROW: usize = 12;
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

/// The eigenvectors of `metric` that matter, as columns.
pub(super) fn principal_directions(metric: &Array2<f64>) -> Result<Array2<f64>> {
    let Eigen { values, vectors } = Eigen::new(metric)?;
    let least = NEGLIGIBLE * values.fold(0.0, |most, value| value.max(most));
    let kept: Vec<usize> = (0..values.len()).filter(|&at| values[at] > least).collect();
    Ok(vectors.select(Axis(1), &kept))
}

impl MarginProblem<'_> {
    pub(super) fn solve(&self, observer: &Observer<'_>) -> Result<(Array2<f64>, Convergence)> {
        let mut metric = Array2::eye(self.labels.ncols());
        let mut rivals = vec![Vec::new(); self.labels.nrows()];
        let mut step = SMOOTHING;
        for round in 0.. {
            let residual = self.add_rivals(&metric, &mut rivals, observer)?;
            let converged = residual <= TOLERANCE;
            if (converged && round > 0) || round == MAX_ROUNDS {
                return Ok((metric, Convergence::new(converged, round, residual)));
            }
            metric = Planes::new(self, &rivals).descend(metric, &mut step, observer)?;
        }
        unreachable!("the rounds are capped")
    }

    fn linear_term(&self, row: usize) -> Array1<f64> {
        1.0 - 2.0 * &self.labels.row(row) + self.logits.row(row)
    }

    /// Adds each row's worst rival, and gives how much they raise the objective, relatively.
    fn add_rivals(
        &self,
        metric: &Array2<f64>,
        rivals: &mut [Vec<Array1<f64>>],
        observer: &Observer<'_>,
    ) -> Result<f64> {
        let (mut objective, mut violation) = (metric.diag().sum() / (2.0 * C), 0.0);
        for (row, known) in rivals.iter_mut().enumerate() {
            observer.poll()?;
            let slope = self.linear_term(row) + 2.0 * metric.dot(&self.errors.row(row));
            let loss = |d: &Array1<f64>| d.dot(&slope) - d.dot(&metric.dot(d));
            let losses: Vec<f64> = known.iter().map(loss).collect();
            let known_loss = losses.iter().copied().fold(0.0, f64::max);
            let rival = worst_rival(metric, slope.clone(), self.labels.row(row));
            let excess = (loss(&rival) - known_loss).max(0.0);
            objective += self.shares[row] * (known_loss + excess);
            violation += self.shares[row] * excess;
            if excess > WORTH_KEEPING * TOLERANCE * known_loss.max(SMOOTHING) {
                let mildest = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
                match mildest.filter(|_| known.len() == RIVALS_PER_ROW) {
                    Some(mildest) => known[mildest] = rival,
                    None => known.push(rival),
                }
            }
        }
        Ok(violation / objective.max(SMOOTHING))
    }
}

/// Maximises slope·d − dᵀQd over `labels + d` in the unit box, by clipped coordinate steps.
fn worst_rival(
    metric: &Array2<f64>,
    mut slope: Array1<f64>,
    labels: ArrayView1<'_, f64>,
) -> Array1<f64> {
    const MAX_SWEEPS: usize = 200;
    /// A smaller move changes the loss by far less than the tolerance.
    const SETTLED: f64 = 1e-5;
    let mut rival = Array1::<f64>::zeros(labels.len());
    for _ in 0..MAX_SWEEPS {
        let mut largest = 0f64;
        for (at, &label) in labels.iter().enumerate() {
            let curvature = (2.0 * metric[[at, at]]).max(f64::MIN_POSITIVE);
            let change = (rival[at] + slope[at] / curvature).clamp(-label, 1.0 - label) - rival[at];
            if change != 0.0 {
                rival[at] += change;
                slope.scaled_add(-2.0 * change, &metric.row(at));
                largest = largest.max(change.abs());
            }
        }
        if largest < SETTLED {
            break;
        }
    }
    rival
}

/// The rivals of all examples, a row each. A rival's loss is `offset + changeᵀ Q lever`.
struct Planes {
    changes: Array2<f64>,
    levers: Array2<f64>,
    offsets: Array1<f64>,
    /// Each example's share, and its number of rivals.
    groups: Vec<(f64, usize)>,
}

impl Planes {
    fn new(problem: &MarginProblem<'_>, rivals: &[Vec<Array1<f64>>]) -> Self {
        let shape = (rivals.iter().map(Vec::len).sum(), problem.labels.ncols());
        let counts = rivals.iter().map(Vec::len);
        let mut planes = Self {
            changes: Array2::zeros(shape),
            levers: Array2::zeros(shape),
            offsets: Array1::zeros(shape.0),
            groups: problem.shares.iter().copied().zip(counts).collect(),
        };
        let rows = rivals.iter().enumerate();
        let all = rows.flat_map(|(row, known)| known.iter().map(move |change| (row, change)));
        for (at, (row, change)) in all.enumerate() {
            let lever = 2.0 * &problem.errors.row(row) - change;
            planes.changes.row_mut(at).assign(change);
            planes.levers.row_mut(at).assign(&lever);
            planes.offsets[at] = problem.linear_term(row).dot(change);
        }
        planes
    }

    fn losses(&self, metric: &Array2<f64>) -> Array1<f64> {
        let images = self.changes.dot(metric);
        Zip::from(&self.offsets)
            .and(images.rows())
            .and(self.levers.rows())
            .map_collect(|offset, image, lever| offset + image.dot(&lever))
    }

    /// The smoothed objective, and its derivative by each of the `losses`.
    fn objective(&self, metric: &Array2<f64>, losses: &Array1<f64>) -> (f64, Array1<f64>) {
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
        let (mut pulls, mut start) = (losses.to_vec(), 0);
        for &(share, count) in &self.groups {
            let pulls = &mut pulls[start..start + count];
            start += count;
            // The true labels are a rival too, with a loss of zero.
            let most = pulls.iter().copied().fold(0.0, f64::max);
            pulls.iter_mut().for_each(|pull| *pull = term(most - *pull));
            let total = term(most) + pulls.iter().sum::<f64>();
            pulls.iter_mut().for_each(|pull| *pull *= share / total);
            value += share * (most + SMOOTHING * total.ln());
        }
        (value, pulls.into())
    }

    fn gradient(&self, pulls: &Array1<f64>) -> Array2<f64> {
        let active: Vec<usize> = (0..pulls.len()).filter(|&at| pulls[at] > 0.0).collect();
        let shape = (active.len(), self.changes.ncols());
        let (mut pulled, mut levers) = (Array2::zeros(shape), Array2::zeros(shape));
        for (to, &at) in active.iter().enumerate() {
            pulled
                .row_mut(to)
                .scaled_add(pulls[at], &self.changes.row(at));
            levers.row_mut(to).assign(&self.levers.row(at));
        }
        let half: Array2<f64> = pulled.t().dot(&levers) / 2.0;
        &half + &half.t() + Array2::<f64>::eye(half.nrows()) / (2.0 * C)
    }

    /// Improves `metric`. The step size is found by backtracking, and kept for the next round.
    fn descend(
        &self,
        metric: Array2<f64>,
        step: &mut f64,
        observer: &Observer<'_>,
    ) -> Result<Array2<f64>> {
        let mut current = Point::new(self, metric);
        let mut ahead = current.clone();
        let (mut run, mut checked) = (0.0, current.value);
        for steps in 1..=STEPS_PER_ROUND {
            observer.poll()?;
            let next = self.step_from(&ahead, step)?;
            if next.value > current.value {
                (ahead, run) = (current.clone(), 0.0);
            } else {
                ahead = next.beyond(self, &current, run / (run + 3.0));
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
    fn step_from(&self, from: &Point, step: &mut f64) -> Result<Point> {
        /// Each step first tries a longer length, since the curvature varies.
        const GROWTH: f64 = 1.2;
        /// Below this the bound fails by rounding alone.
        const SHORTEST: f64 = 1e-12;
        let gradient = self.gradient(&from.pulls);
        let attempt = |length: f64| -> Result<(Point, bool)> {
            let moved = Eigen::new(&(&from.metric - &gradient * length))?;
            let next = Point::new(self, moved.rebuild(|value| value.max(0.0)));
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
struct Point {
    metric: Array2<f64>,
    losses: Array1<f64>,
    value: f64,
    pulls: Array1<f64>,
}

impl Point {
    fn new(planes: &Planes, metric: Array2<f64>) -> Self {
        let losses = planes.losses(&metric);
        Self::with_losses(planes, metric, losses)
    }

    fn with_losses(planes: &Planes, metric: Array2<f64>, losses: Array1<f64>) -> Self {
        let (value, pulls) = planes.objective(&metric, &losses);
        Self {
            metric,
            losses,
            value,
            pulls,
        }
    }

    /// Carries on from `previous` through this point. Losses are affine, so they need no product.
    fn beyond(&self, planes: &Planes, previous: &Self, momentum: f64) -> Self {
        let metric = (&self.metric - &previous.metric) * momentum + &self.metric;
        let losses = (&self.losses - &previous.losses) * momentum + &self.losses;
        Self::with_losses(planes, metric, losses)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, array};
    use rand::Rng;

    use super::*;
    use crate::random::generator;

    /// The objective for two labels, with the rivals taken from a grid.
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
