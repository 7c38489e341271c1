//! Logistic regression with Firth's (1993) correction, whose estimates are finite even if an input
//! separates the classes, and less biased when events are few.

use super::newton::{Objective, Tolerance, factorise, minimise};
use crate::data::Moments;
use crate::error::Result;
use crate::numeric::gram::of_dense_columns;
use crate::numeric::{Cholesky, Rows, Target, add_scaled, dot, sigmoid};

pub(crate) struct Fit {
    pub(crate) intercept: f64,
    /// Each column's coefficient and its standard error, or `None` if the intercept and the earlier columns determine it.
    pub(crate) estimates: Vec<Option<(f64, f64)>>,
    pub(crate) probabilities: Vec<f64>,
    standardised: Vec<Vec<f64>>,
    /// For each of the caller's columns, its row of the coefficients' covariance matrix.
    covariances: Vec<Vec<f64>>,
}

impl Fit {
    /// In proportion to how far each row's weighted residual moves the coefficient of `column`.
    pub(crate) fn influences(&self, column: usize) -> Vec<f64> {
        combination(&self.standardised, &self.covariances[column])
    }
}

/// `None` if the fit breaks down or does not converge.
pub(crate) fn fit(columns: &[&[f64]], targets: &[bool], weights: &[f64]) -> Option<Fit> {
    let (standardised, sources) = independent_columns(columns, weights);
    let size = standardised.len();
    let mut objective = PenalisedLoss {
        columns: standardised.iter().map(Vec::as_slice).collect(),
        target: Target::new(targets, weights.to_vec(), 0.0),
        rows: Rows::new(targets.len(), 0.0),
        information: None,
    };
    let tolerance = Tolerance::Absolute(1e-12);
    let minimum = minimise(&mut objective, vec![0.0; size], tolerance, 1000).ok()?;
    let mut fit = Fit {
        intercept: minimum.coefficients[0],
        estimates: vec![None; columns.len()],
        probabilities: objective.rows.log_odds.into_iter().map(sigmoid).collect(),
        covariances: vec![vec![0.0; size]; columns.len()],
        standardised,
    };
    for (at, (column, moments)) in (1..).zip(sources) {
        let covariances = &mut fit.covariances[column];
        covariances[at] = 1.0;
        minimum.hessian.solve(covariances);
        let (value, error) = (minimum.coefficients[at], covariances[at].sqrt());
        fit.estimates[column] = Some((value / moments.deviation, error / moments.deviation));
        fit.intercept -= value * moments.mean / moments.deviation;
    }
    minimum.convergence.converged.then_some(fit)
}

/// A column of ones, and then the linearly independent ones of `given`, standardised. With them comes which of
/// `given` each of the latter is, and its moments.
fn independent_columns(
    given: &[&[f64]],
    weights: &[f64],
) -> (Vec<Vec<f64>>, Vec<(usize, Moments)>) {
    /// A column with no more of its variance left by the others is taken to have none.
    const LEAST_OWN_SHARE: f64 = 1e-9;
    let total: f64 = weights.iter().sum();
    let (mut columns, mut sources) = (vec![vec![1.0; weights.len()]], Vec::new());
    let mut orthonormal: Vec<Vec<f64>> = Vec::new();
    for (at, values) in given.iter().enumerate() {
        let moments = Moments::of_column(values, weights);
        let (mut column, mut own) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        for row in (0..weights.len()).filter(|&row| weights[row] > 0.0) {
            column[row] = (values[row] - moments.mean) / moments.deviation;
            own[row] = column[row] * (weights[row] / total).sqrt();
        }
        for earlier in &orthonormal {
            let shared = dot(&own, earlier);
            add_scaled(&mut own, -shared, earlier);
        }
        let share = dot(&own, &own);
        if moments.deviation > 0.0 && share > LEAST_OWN_SHARE {
            own.iter_mut().for_each(|x| *x /= share.sqrt());
            orthonormal.push(own);
            columns.push(column);
            sources.push((at, moments));
        }
    }
    (columns, sources)
}

fn combination(columns: &[impl AsRef<[f64]>], coefficients: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; columns[0].as_ref().len()];
    for (column, &coefficient) in columns.iter().zip(coefficients) {
        add_scaled(&mut sums, coefficient, column.as_ref());
    }
    sums
}

/// The summed logistic loss, less half the logarithm of the Fisher information's determinant.
struct PenalisedLoss<'a> {
    columns: Vec<&'a [f64]>,
    target: Target,
    rows: Rows,
    information: Option<Cholesky>,
}

impl Objective for PenalisedLoss<'_> {
    fn evaluate(&mut self, coefficients: &[f64]) -> f64 {
        self.rows.log_odds = combination(&self.columns, coefficients);
        self.rows.evaluate(&self.target);
        let information = of_dense_columns(&self.columns, &self.rows.curvatures);
        self.information = Cholesky::new(information, coefficients.len());
        let log_determinant = self.information.as_ref().map(Cholesky::log_determinant);
        self.rows.loss - log_determinant.unwrap_or(f64::NAN) / 2.0
    }

    /// The correction gives each row half its leverage as an event, and half as none. These are the
    /// derivatives of the loss on the data so enlarged.
    fn derivatives(&self, coefficients: &[f64]) -> Result<(Vec<f64>, Cholesky)> {
        let (mut slopes, mut curvatures) = (self.rows.slopes.clone(), self.rows.curvatures.clone());
        let size = coefficients.len();
        let mut whitened = Vec::with_capacity(slopes.len() * size);
        for row in 0..slopes.len() {
            whitened.extend(self.columns.iter().map(|column| column[row]));
        }
        (self.information.iter()).for_each(|it| it.whiten(&mut whitened));
        for (row, whitened) in whitened.chunks(size).enumerate() {
            let p = sigmoid(self.rows.log_odds[row]);
            let leverage = curvatures[row] * dot(whitened, whitened);
            slopes[row] += leverage * (p - 0.5);
            curvatures[row] += leverage * p * (1.0 - p);
        }
        let gradient = self.columns.iter().map(|column| dot(column, &slopes));
        let hessian = factorise(of_dense_columns(&self.columns, &curvatures), size)?;
        Ok((gradient.collect(), hessian))
    }
}
