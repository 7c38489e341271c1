//! The squared-hinge SVM: minimise ½‖w‖² + Σ cᵢ max(0, 1 − tᵢ w·zᵢ)², where t = ±1, z includes
//! the intercept's 1, and cᵢ is C times the row's weight.
//!
//! The dual variables are kept signed: β = αt, so that w = Σ βᵢzᵢ at the optimum. A row is
//! *active* if its margin t w·z is below 1, which is where β is not zero.
//!
//! No one method wins on all data. Coordinate descent starts on sparse or large problems, and hands
//! over to Newton's method once its progress shows that to be cheaper. `docs/solvers.md` has the
//! overview.

mod coordinate_descent;
mod cost_model;
mod directions;
mod iterate;
mod large_features;
mod newton;
mod pivoting;
mod problem;
mod proximal_point;
mod pruner;
#[cfg(test)]
mod tests;

use coordinate_descent::Descent;
use iterate::Iterate;
use newton::Newton;
use pivoting::Tableau;
use problem::Start;

use crate::data::{Design, Outliers};
use crate::error::Result;
use crate::model::{Convergence, LinearModel};
use crate::numeric::{LANES, vectorised};
use crate::parallel;

pub(super) use problem::{LinkSpec, Svm};
pub(super) use pruner::SvmPruner;

/// The most links that [`Svm::solve`] takes at once.
pub(super) const BATCH_SIZE: usize = LANES;

/// For a single link with fewer active rows, factorising at every step costs less than pivoting.
const FEWEST_ROWS_TO_PIVOT: usize = 100;

impl Svm<'_> {
    /// Solves up to [`BATCH_SIZE`] links. `starts` are any weights that an order search left for each.
    pub(super) fn solve(
        &self,
        links: &[LinkSpec<'_>],
        starts: &[Option<&[f64]>],
    ) -> Result<Vec<LinearModel>> {
        if cost_model::newton_goes_first(&self.design) {
            return parallel::try_map(links.len(), |at| {
                // A plan may have been made on other data.
                let given = starts[at].filter(|weights| weights.len() == self.design.width());
                let start = given.map_or(Start::Cold, |weights| Start::Primal(weights.to_vec()));
                self.finish(links[at], &start, 0)
            });
        }
        let mut descent = Descent::new(self, links, &vec![&Start::Cold; links.len()]);
        descent.solve(1.0)?;
        parallel::try_map(links.len(), |lane| {
            let ball = descent.balls()[lane];
            if ball.radius > self.goal(ball) {
                return self.finish(links[lane], &descent.start(lane), descent.passes());
            }
            let end = Convergence::new(true, descent.passes(), self.residual(ball));
            Ok(self.model(links[lane], descent.weights(lane), end))
        })
    }

    fn finish(&self, link: LinkSpec<'_>, start: &Start, passes: usize) -> Result<LinearModel> {
        let active = start.betas().len();
        let pays = active >= FEWEST_ROWS_TO_PIVOT && pivoting::suits(self, active);
        let tableau = pays.then(|| Tableau::new(self, link, start));
        let pivoted = tableau
            .flatten()
            .map(|tableau| tableau.ignoring_far_rows(self))
            .and_then(|mut tableau| tableau.solve(self, link, start, |ball| ball.radius == 0.0));
        // Newton's method checks a pivoted solution, and then has nothing left to do.
        let start = pivoted.as_ref().map_or(start, |(_, start)| start);
        let outcome = Newton::default().solve(self, link, start, f64::INFINITY)?;
        let residual = self.residual(outcome.bound.ball);
        let end = Convergence::new(residual <= self.tolerance, passes + outcome.steps, residual);
        Ok(self.model(link, outcome.weights, end))
    }

    fn model(&self, link: LinkSpec<'_>, weights: Vec<f64>, mut end: Convergence) -> LinearModel {
        let mut weights = refine_dominant(self, link, weights);
        self.basis.rotate_back(&mut weights);
        end.converged &= clear_outlier_rows(self, link, &mut weights);
        let inputs = self.design.input_weights(&weights, link.parents);
        LinearModel::new(inputs, weights[self.design.intercept()]).with_convergence(end)
    }
}

/// The link is solved, so hardly any row enters or leaves.
const REFINING_STEPS: usize = 2;
/// As a share of the objective.
const NEGLIGIBLE: f64 = 1e-6;

/// Gives the dominant weights their best values for the others. The change is far inside the tolerance, but
/// large cells multiply it.
fn refine_dominant(svm: &Svm<'_>, link: LinkSpec<'_>, weights: Vec<f64>) -> Vec<f64> {
    let dominant = svm.dominant();
    if dominant.is_empty() {
        return weights;
    }
    let mut point = Iterate::new(svm, link, &Start::Primal(weights));
    let mut direction = vec![0.0; point.weights.len()];
    for _ in 0..REFINING_STEPS {
        point.find_active(svm);
        let betas = point.betas(svm);
        let gradient = dominant.shortfalls(&betas, &dominant.pick(&point.weights));
        dominant.place(&gradient, &mut point.gradient);
        let curvatures = betas.iter().map(|it| (it.0, svm.curvatures[it.0 as usize]));
        let Some(hessian) = dominant.factorise(curvatures) else {
            break;
        };
        let mut step: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
        hessian.solve(&mut step);
        dominant.place(&step, &mut direction);
        let gain = |(row, sign): (usize, &f64)| sign * dominant.score(row, &step);
        let gains: Vec<f64> = point.signs.iter().enumerate().map(gain).collect();
        let size = point.best_step(svm, &direction, &gains);
        if size.is_nan() || size <= 0.0 {
            break;
        }
        let (before, weights) = (point.objective(svm), point.weights.clone());
        point.advance(svm, &direction, &gains, size);
        // Rounding can leave an outlying row far inside its margin.
        if point.objective(svm) > before * (1.0 + NEGLIGIBLE) {
            return weights;
        }
    }
    point.weights
}

/// If a row's outliers cancel in its score, the weights' last digits decide its loss. This changes
/// those so that it has none. `weights` are in the features' own axes. Gives whether that worked.
fn clear_outlier_rows(svm: &Svm<'_>, link: LinkSpec<'_>, weights: &mut [f64]) -> bool {
    /// The share of its terms by which a score can be wrong.
    const ROUNDING: f64 = 16.0 * f64::EPSILON;
    let (design, outliers) = (Design::of(svm.data), Outliers::of(svm.data));
    // The step along a row that takes its margin past 1 by more than rounding, if it needs one.
    let step = |row: usize, weights: &[f64]| {
        let terms = design.row(row).entries().map(|(at, it)| it * weights[at]);
        let noise = ROUNDING * terms.clone().map(f64::abs).sum::<f64>();
        let is_positive = design.positives(link.label).binary_search(&row).is_ok();
        let sign = if is_positive { 1.0 } else { -1.0 };
        let shortfall = 1.0 - sign * terms.sum::<f64>();
        let is_in_doubt = noise > svm.tolerance.sqrt() && shortfall > -noise;
        is_in_doubt.then(|| sign * 3.0 * noise / design.squared_norms()[row])
    };
    for &row in &outliers.rows {
        if let Some(step) = step(row, weights) {
            vectorised!(|simd| design.row(row).without_labels().add_to(simd, weights, step));
        }
    }
    (outliers.rows.iter()).all(|&row| step(row, weights).is_none())
}
