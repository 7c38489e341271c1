//! The squared-hinge SVM: minimise ½‖w‖² + Σ cᵢ max(0, 1 − tᵢ w·zᵢ)², where t = ±1, z includes
//! the intercept's 1, and cᵢ is C times the row's weight.
//!
//! The dual variables are kept signed: β = αt, so that w = Σ βᵢzᵢ at the optimum. A row is
//! *active* if its margin t w·z is below 1, which is where β is not zero.
//!
//! No one method wins on all data. Coordinate descent starts on sparse or large problems, and hands
//! over to Newton's method once its progress shows that to be cheaper. `docs/performance.md` has the
//! overview.

mod ball;
mod base;
mod conjugate;
mod coordinate;
mod effort;
mod gram;
mod kernel;
mod newton;
mod pivot;
mod pruner;
mod start;

pub(super) use pruner::SvmPruner;

use crate::data::{Design, TrainingSet};
use crate::error::{Error, Result};
use crate::link::{Convergence, LinearModel};
use crate::numeric::lanes::LANES;
use crate::parallel;
use ball::Ball;
use coordinate::Descent;
use newton::Newton;
use pivot::Tableau;
use start::Start;

/// The most links that [`Svm::solve`] takes at once.
pub(crate) const BATCH_SIZE: usize = LANES;

/// The solvers square sums of 2c‖z‖² and of 1/2c, which must not overflow.
const LARGEST_SCALE: f64 = 1e100;
/// Above this 2c‖z‖², rounding in sums of products swamps the penalty.
const LARGEST_SAFE_SCALE: f64 = 1e8;

/// For a single link with fewer active rows, factorising at every step costs less than pivoting.
const FEWEST_ROWS_TO_PIVOT: usize = 300;

/// What all the links of one fit have in common.
pub(crate) struct Svm<'a> {
    data: &'a TrainingSet<'a>,
    design: Design<'a>,
    /// 2cᵢ: the loss's second derivative in each row's margin.
    curvatures: Vec<f64>,
    /// Whether the shortcuts that cancel large sums against each other are accurate enough.
    is_well_scaled: bool,
    tolerance: f64,
    max_steps: usize,
}

/// Which link to solve.
#[derive(Clone, Copy)]
pub(crate) struct LinkSpec<'a> {
    pub(crate) label: usize,
    pub(crate) parents: &'a [usize],
}

impl<'a> Svm<'a> {
    pub(crate) fn new(
        data: &'a TrainingSet<'a>,
        c: f64,
        tolerance: f64,
        max_steps: usize,
    ) -> Result<Self> {
        let design = Design::of(data);
        let curvatures: Vec<f64> = (0..data.nrows())
            .map(|row| 2.0 * c * data.weight(row))
            .map(|curvature| {
                if curvature < 1.0 / LARGEST_SCALE {
                    0.0
                } else {
                    curvature
                }
            })
            .collect();

        let too_large =
            |row: &usize| curvatures[*row].max(1.0) * design.squared_norms()[*row] > LARGEST_SCALE;
        if let Some(row) = (0..data.nrows()).find(too_large) {
            let row = data.records().origin(row);
            return Err(Error::numerical(format!(
                "row {row} (from 0) is too large for the SVM; scale the features or lower C"
            )));
        }
        let mut scales = design.squared_norms().iter().zip(&curvatures);
        let is_well_scaled =
            scales.all(|(squared, curvature)| squared * curvature <= LARGEST_SAFE_SCALE);
        Ok(Self {
            data,
            is_well_scaled,
            design,
            curvatures,
            tolerance,
            max_steps,
        })
    }

    /// Solves up to [`BATCH_SIZE`] links.
    pub(crate) fn solve(&self, links: &[LinkSpec<'_>]) -> Result<Vec<LinearModel>> {
        if effort::newton_goes_first(&self.design) {
            return parallel::try_map(links.len(), |at| self.finish(links[at], &Start::Cold, 0));
        }
        let mut descent = Descent::new(self, links, &vec![&Start::Cold; links.len()]);
        loop {
            let goals: Vec<f64> = descent
                .balls()
                .iter()
                .map(|ball| ball.goal(self.tolerance))
                .collect();
            if descent.meets(&goals) || !descent.advance(&goals, 1.0)? {
                break;
            }
        }
        parallel::try_map(links.len(), |lane| {
            let ball = descent.balls()[lane];
            if ball.radius > ball.goal(self.tolerance) {
                return self.finish(links[lane], &descent.start(lane), descent.passes());
            }
            let end = Convergence::new(true, descent.passes(), ball.relative_radius());
            Ok(self.model(links[lane], &descent.weights(lane), end))
        })
    }

    fn finish(&self, link: LinkSpec<'_>, start: &Start, passes: usize) -> Result<LinearModel> {
        let active = start.betas().len();
        let pays = active >= FEWEST_ROWS_TO_PIVOT && pivot::suits(self, active);
        let tableau = pays.then(|| Tableau::new(self, link, start));
        let pivoted = tableau
            .flatten()
            .and_then(|mut tableau| tableau.solve(self, link, start, |ball| ball.radius == 0.0));
        // Newton's method checks a pivoted solution, and then has nothing left to do.
        let start = pivoted.as_ref().map_or(start, |(_, start)| start);
        let outcome = Newton::default().solve(self, link, start, f64::INFINITY)?;
        let residual = outcome.bound.ball.relative_radius();
        let end = Convergence::new(residual <= self.tolerance, passes + outcome.steps, residual);
        Ok(self.model(link, &outcome.weights, end))
    }

    fn model(&self, link: LinkSpec<'_>, weights: &[f64], end: Convergence) -> LinearModel {
        let inputs = self.design.input_weights(weights, link.parents);
        LinearModel::new(inputs, weights[self.design.intercept()]).with_convergence(end)
    }

    /// Each row's t.
    fn signs(&self, label: usize) -> Vec<f64> {
        let mut signs = vec![-1.0; self.data.nrows()];
        (self.design.positives(label).iter()).for_each(|&row| signs[row as usize] = 1.0);
        signs
    }

    /// 1 for each label that is a parent, and 0 for the others.
    fn parent_mask(&self, parents: &[usize]) -> Vec<f64> {
        let mut mask = vec![0.0; self.design.nlabels()];
        parents.iter().for_each(|&parent| mask[parent] = 1.0);
        mask
    }

    /// Zeroes the columns of the labels that are not parents.
    fn restrict(&self, vector: &mut [f64], mask: &[f64]) {
        let labels = &mut vector[self.design.label_column(0)..];
        labels
            .iter_mut()
            .zip(mask)
            .for_each(|(value, mask)| *value *= mask);
    }
}

/// A ball that holds one link's optimum, with what it takes to bound links that have more parents.
#[derive(Clone)]
struct Bound {
    ball: Ball,
    /// Σ βᵢyᵢ for each label y that is not a parent: the dual's weight for it, were it added.
    pulls: Vec<f64>,
}

impl Bound {
    /// `label_sums` is Σ βᵢyᵢ for every label.
    fn new(ball: Ball, label_sums: impl Iterator<Item = f64>, parents: &[usize]) -> Self {
        let mut pulls: Vec<f64> = label_sums.collect();
        parents.iter().for_each(|&parent| pulls[parent] = 0.0);
        Self { ball, pulls }
    }

    /// The ball of the link with these parents, which must include the present ones.
    fn extended(&self, parents: &[usize]) -> Ball {
        self.ball.with_new_columns(
            parents
                .iter()
                .map(|&parent| self.pulls[parent].powi(2))
                .sum(),
        )
    }
}
