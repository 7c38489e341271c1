//! Logistic regression with Firth's (1993) correction, whose estimates are finite even if an input
//! separates the classes, and less biased when events are few.

use crate::data::Moments;
use crate::numeric::dense::Cholesky;
use crate::numeric::gram::of_dense_columns;
use crate::numeric::line_search::backtrack;
use crate::numeric::logistic::{log_loss, sigmoid};
use crate::numeric::simd::{add_scaled, dot};

/// A coefficient and its standard error.
pub(crate) type Estimate = (f64, f64);

pub(crate) struct Fit<'a> {
    pub(crate) intercept: f64,
    /// For each column, or `None` for one that the intercept and the earlier ones determine.
    pub(crate) estimates: Vec<Option<Estimate>>,
    pub(crate) probabilities: Vec<f64>,
    problem: Problem<'a>,
    information: Cholesky,
}

impl Fit<'_> {
    /// In proportion to how far each row's weighted residual moves the coefficient of `column`.
    pub(crate) fn influences(&self, column: usize) -> Vec<f64> {
        let is_wanted = self
            .problem
            .sources
            .iter()
            .map(|it| f64::from(it.0 == column));
        let mut unit = Vec::from_iter([0.0].into_iter().chain(is_wanted));
        self.information.solve(&mut unit);
        let mut influences = vec![0.0; self.probabilities.len()];
        for (values, &scale) in self.problem.columns.iter().zip(&unit) {
            add_scaled(&mut influences, scale, values);
        }
        influences
    }
}

/// `None` if the fit breaks down or does not converge.
pub(crate) fn fit<'a>(
    columns: &[&[f64]],
    targets: &'a [bool],
    weights: &'a [f64],
) -> Option<Fit<'a>> {
    const MOST_ITERATIONS: usize = 1000;
    /// The square of the last step, in standard errors.
    const TOLERANCE: f64 = 1e-12;
    const ROUNDING: f64 = 1e-13;
    let problem = Problem::new(columns, targets, weights);
    let size = problem.columns.len();
    let mut point = problem.at(vec![0.0; size])?;
    for _ in 0..MOST_ITERATIONS {
        let (gradient, information) = problem.derivatives(&point)?;
        let mut step = gradient.clone();
        information.solve(&mut step);
        if dot(&gradient, &step) <= TOLERANCE {
            let (mut intercept, mut estimates) = (point.coefficients[0], vec![None; columns.len()]);
            for (at, &(column, mean, deviation)) in (1..).zip(&problem.sources) {
                let mut unit: Vec<f64> = (0..size).map(|it| f64::from(it == at)).collect();
                information.solve(&mut unit);
                let (value, error) = (point.coefficients[at], unit[at].sqrt());
                estimates[column] = Some((value / deviation, error / deviation));
                intercept -= value * mean / deviation;
            }
            return Some(Fit {
                probabilities: point.probabilities,
                intercept,
                estimates,
                problem,
                information,
            });
        }
        let attempt = |length: f64| {
            let mut moved = point.coefficients.clone();
            add_scaled(&mut moved, length, &step);
            let most = point.objective + ROUNDING * (1.0 + point.objective.abs());
            problem.at(moved).filter(|trial| trial.objective <= most)
        };
        point = backtrack(1.0, 1e-12, attempt, Option::is_some).1?;
    }
    None
}

struct Problem<'a> {
    /// The intercept's, and then standardised ones that are linearly independent.
    columns: Vec<Vec<f64>>,
    /// Which of the caller's each of the latter is, with its mean and deviation.
    sources: Vec<(usize, f64, f64)>,
    targets: &'a [bool],
    weights: &'a [f64],
}

struct Point {
    coefficients: Vec<f64>,
    probabilities: Vec<f64>,
    information: Cholesky,
    /// The summed loss, less half the logarithm of the information's determinant.
    objective: f64,
}

impl<'a> Problem<'a> {
    fn new(given: &[&[f64]], targets: &'a [bool], weights: &'a [f64]) -> Self {
        /// A column with no more of its variance left by the others is taken to have none.
        const LEAST_OWN_SHARE: f64 = 1e-9;
        let total: f64 = weights.iter().sum();
        let (mut columns, mut sources) = (vec![vec![1.0; targets.len()]], Vec::new());
        let mut axes: Vec<Vec<f64>> = Vec::new();
        for (at, values) in given.iter().enumerate() {
            let Moments {
                mean, deviation, ..
            } = Moments::of_column(values, weights);
            let scaled = |(x, &w): (&f64, &f64)| if w > 0.0 { (x - mean) / deviation } else { 0.0 };
            let column: Vec<f64> = values.iter().zip(weights).map(scaled).collect();
            let weighted = column
                .iter()
                .zip(weights)
                .map(|(x, w)| x * (w / total).sqrt());
            let mut own: Vec<f64> = weighted.collect();
            for axis in &axes {
                let shared = dot(&own, axis);
                add_scaled(&mut own, -shared, axis);
            }
            let share = dot(&own, &own);
            if deviation > 0.0 && share > LEAST_OWN_SHARE {
                axes.push(own.into_iter().map(|x| x / share.sqrt()).collect());
                columns.push(column);
                sources.push((at, mean, deviation));
            }
        }
        Self {
            columns,
            sources,
            targets,
            weights,
        }
    }

    fn gram(&self, weights: &[f64]) -> Option<Cholesky> {
        let columns: Vec<&[f64]> = self.columns.iter().map(Vec::as_slice).collect();
        Cholesky::new(of_dense_columns(&columns, weights), columns.len())
    }

    fn at(&self, coefficients: Vec<f64>) -> Option<Point> {
        let mut log_odds = vec![0.0; self.targets.len()];
        for (column, &coefficient) in self.columns.iter().zip(&coefficients) {
            add_scaled(&mut log_odds, coefficient, column);
        }
        let loss = |(&score, &on): (&f64, &bool)| log_loss(if on { score } else { -score });
        let losses: Vec<f64> = log_odds.iter().zip(self.targets).map(loss).collect();
        let probabilities: Vec<f64> = log_odds.into_iter().map(sigmoid).collect();
        let curvatures = (probabilities.iter().zip(self.weights)).map(|(p, w)| w * p * (1.0 - p));
        let information = self.gram(&curvatures.collect::<Vec<_>>())?;
        Some(Point {
            objective: dot(&losses, self.weights) - information.log_determinant() / 2.0,
            coefficients,
            probabilities,
            information,
        })
    }

    /// The correction gives each row half its leverage as an event, and half as none. These are the
    /// score and the information of the data so enlarged.
    fn derivatives(&self, point: &Point) -> Option<(Vec<f64>, Cholesky)> {
        let (nrows, size) = (self.targets.len(), self.columns.len());
        let mut rows = Vec::with_capacity(nrows * size);
        (0..nrows).for_each(|row| rows.extend(self.columns.iter().map(|column| column[row])));
        point.information.whiten(&mut rows);
        let terms = rows.chunks(size).enumerate().map(|(row, whitened)| {
            let (p, weight) = (point.probabilities[row], self.weights[row]);
            let leverage = weight * p * (1.0 - p) * dot(whitened, whitened);
            let residual = weight * (f64::from(self.targets[row]) - p) + leverage * (0.5 - p);
            (residual, (weight + leverage) * p * (1.0 - p))
        });
        let (residuals, curvatures): (Vec<f64>, Vec<f64>) = terms.unzip();
        let gradient = self.columns.iter().map(|column| dot(column, &residuals));
        Some((gradient.collect(), self.gram(&curvatures)?))
    }
}
