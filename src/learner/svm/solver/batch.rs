//! Solves a batch of links in full, handing each from one method to the next.

use super::coordinate::Descent;
use super::effort;
use super::newton::Newton;
use super::objective::{LinkSpec, Svm};
use super::pivot::{self, Tableau};
use super::polish::{clear_wild_rows, settle_heavy};
use super::start::Start;
use crate::error::Result;
use crate::model::link::{Convergence, LinearModel};
use crate::numeric::lanes::LANES;
use crate::parallel;

/// The most links that [`Svm::solve`] takes at once.
pub(crate) const BATCH_SIZE: usize = LANES;

/// For a single link with fewer active rows, factorising at every step costs less than pivoting.
const FEWEST_ROWS_TO_PIVOT: usize = 100;

impl Svm<'_> {
    /// Solves up to [`BATCH_SIZE`] links. `starts` are any weights that an order search left for each.
    pub(crate) fn solve(
        &self,
        links: &[LinkSpec<'_>],
        starts: &[Option<&[f64]>],
    ) -> Result<Vec<LinearModel>> {
        if effort::newton_goes_first(&self.design) {
            return parallel::try_map(links.len(), |at| {
                // A plan may have been made on other data.
                let given = starts[at].filter(|weights| weights.len() == self.design.width());
                let start = given.map_or(Start::Cold, |weights| Start::Primal(weights.to_vec()));
                self.finish(links[at], &start, 0)
            });
        }
        let mut descent = Descent::new(self, links, &vec![&Start::Cold; links.len()]);
        loop {
            let goals: Vec<f64> = descent
                .balls()
                .iter()
                .map(|&ball| self.goal(ball))
                .collect();
            if descent.meets(&goals) || !descent.advance(&goals, 1.0)? {
                break;
            }
        }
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
        let pays = active >= FEWEST_ROWS_TO_PIVOT && pivot::suits(self, active);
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
        let mut weights = settle_heavy(self, link, weights);
        self.axes.turn_back(&mut weights);
        end.converged &= clear_wild_rows(self, link, &mut weights);
        let inputs = self.design.input_weights(&weights, link.parents);
        LinearModel::new(inputs, weights[self.design.intercept()]).with_convergence(end)
    }
}
