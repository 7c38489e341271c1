//! Choosing one link's penalty.

use std::sync::Arc;

use super::solver::{LinkData, Path, Penalty, Settings, Solver};
use crate::data::{ColumnStore, Control};
use crate::error::{Error, Result};
use crate::learner::contract::BinaryTask;
use crate::learner::tuning::{BinaryFolds, StopRule, TuningRule, evidence_weights, row_weights};
use crate::model::LinearModel;
use crate::parallel;

/// The points are close, so that the loss wavers over a few of them.
const STOP: StopRule = StopRule {
    patience: 10,
    rise: 1.05,
    vanished: 0.0,
};

/// Where BIC is far above its least, it is found only at one in this many points.
const POINTS_PER_SKIP: usize = 4;

/// One penalty on an [`ElasticNet::path`](crate::ElasticNet::path), with its fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PathPoint {
    /// glmnet's λ.
    pub lambda: f64,
    /// Twice the negative log-likelihood of the training rows.
    pub deviance: f64,
    /// `deviance + ln(n)·(non-zero weights)`.
    pub bic: f64,
    /// The fit, whose weights are those of the features and then of the parents.
    pub model: LinearModel,
}

#[derive(Clone)]
pub(super) struct LinkSearch<'a> {
    alpha: f64,
    balanced: bool,
    settings: Settings,
    control: Arc<Control>,
    store: &'a ColumnStore,
    task: BinaryTask<'a>,
    weights: Vec<f64>,
    /// BIC's `n`.
    nrows: f64,
}

impl<'a> LinkSearch<'a> {
    pub(super) fn new(
        store: &'a ColumnStore,
        task: BinaryTask<'a>,
        alpha: f64,
        balanced: bool,
        settings: Settings,
        control: Control,
    ) -> Result<Self> {
        let weights = row_weights(task.targets(), task.weights(), balanced);
        let counted = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let total = task
            .weights()
            .map_or(counted, |weights| weights.iter().sum());
        if total > 1e300 {
            return Err(Error::numerical(
                "the row weights' sum overflows; scale them down",
            ));
        }
        Ok(Self {
            alpha,
            balanced,
            settings,
            control: Arc::new(control),
            store,
            task,
            weights,
            nrows: total.max(counted),
        })
    }

    /// The same search for BIC, which takes a group's rows for no more evidence than they are.
    pub(super) fn by_evidence(mut self) -> Self {
        if let groups @ Some(_) = self.task.data().shared_groups() {
            let targets = self.task.targets();
            let weights = evidence_weights(targets, self.task.weights(), groups);
            self.nrows = weights.iter().sum();
            self.weights = row_weights(targets, Some(&weights), self.balanced);
        }
        self
    }

    pub(super) fn at(&self, penalty: Penalty) -> Result<LinearModel> {
        let (mut solver, path) = self.start()?;
        path.approach(&mut solver, penalty)?;
        Ok(solver.model())
    }

    pub(super) fn whole_path(&self) -> Result<Vec<PathPoint>> {
        let (mut solver, mut path) = self.start()?;
        let mut points = Vec::new();
        while let Some(point) = path.advance(&mut solver)? {
            let model = solver.finish()?;
            let score = self.score(&solver);
            points.push(PathPoint {
                model,
                lambda: path.lambda(point),
                deviance: score.deviance,
                bic: score.bic(self.nrows.ln()),
            });
        }
        Ok(points)
    }

    pub(super) fn by_bic(&self) -> Result<LinearModel> {
        let (mut solver, mut path) = self.start()?;
        let (mut best, mut least) = (solver.point(), f64::INFINITY);
        let price = self.nrows.ln();
        let (mut last, mut may_skip) = (self.score(&solver), false);
        loop {
            let points = match may_skip && self.try_skip(&mut solver, &mut path, least)? {
                true => POINTS_PER_SKIP,
                false if path.advance(&mut solver)?.is_some() => 1,
                false => break,
            };
            let score = self.score(&solver);
            if score.bic(price) < least {
                (best, least) = (solver.point(), score.bic(price));
            }
            if !score.may_yet_win(least, price) {
                break;
            }
            let landing = score.extrapolated(last, POINTS_PER_SKIP as f64 / points as f64);
            may_skip =
                landing.may_yet_win(least, price) && score.loses_until(landing, least, price);
            last = score;
        }
        solver.return_to(best);
        solver.finish()
    }

    /// Leaves out some points, if the one after them shows that none has a BIC near `least`.
    fn try_skip(&self, solver: &mut Solver<'_>, path: &mut Path, least: f64) -> Result<bool> {
        let (start, score, mut ahead) = (solver.point(), self.score(solver), path.clone());
        if ahead.skip(solver, POINTS_PER_SKIP)?.is_none() {
            return Ok(false);
        }
        let is_far = score.loses_until(self.score(solver), least, self.nrows.ln());
        match is_far {
            true => *path = ahead,
            false => solver.return_to(start),
        }
        Ok(is_far)
    }

    pub(super) fn by_cross_validation(
        &self,
        rule: TuningRule,
        folds: usize,
        seed: u64,
    ) -> Result<LinearModel> {
        let (targets, groups) = (self.task.targets(), self.task.data().groups_or_rows());
        let Some(folds) = BinaryFolds::new(targets, Some(&self.weights), &groups, folds, seed)
        else {
            return self.clone().by_evidence().by_bic();
        };
        let start_fold = |fold| self.start_fold(&folds, fold);
        let mut runs: Vec<_> = (0..folds.count()).map(start_fold).collect();
        let weights = runs.iter().map(|(_, held_out)| held_out.iter().sum());
        // The fit on all rows says where the path ends.
        let (mut solver, mut path) = self.start()?;
        let curve = STOP.follow(weights.collect(), |_| {
            let Some(point) = path.advance(&mut solver)? else {
                return Ok(None);
            };
            parallel::try_for_each_chunk(&mut runs, 1, &|_, run| path.visit(&mut run[0].0, point))?;
            Ok(Some(
                runs.iter()
                    .map(|(solver, held_out)| solver.loss_under(held_out))
                    .collect(),
            ))
        })?;
        let lambda = path.lambda(curve.pick(rule).unwrap_or(0));
        self.at(Penalty::mixed(lambda, self.alpha))
    }

    fn start(&self) -> Result<(Solver<'a>, Path)> {
        let mut solver = self.solver(self.weights.clone());
        solver.fit_free_inputs()?;
        let path = Path::new(&solver, self.alpha);
        Ok((solver, path))
    }

    /// A fold's solver, and the weights that it holds out. It gives those rows weight 0, so that the
    /// folds share the data's columns.
    fn start_fold(&self, folds: &BinaryFolds, fold: usize) -> (Solver<'a>, Vec<f64>) {
        let (mut training, mut held_out) = (self.weights.clone(), vec![0.0; self.weights.len()]);
        for row in (0..training.len()).filter(|&row| folds.holds_out(fold, row)) {
            held_out[row] = std::mem::take(&mut training[row]);
        }
        (self.solver(training), held_out)
    }

    fn solver(&self, weights: Vec<f64>) -> Solver<'a> {
        let (store, task) = (self.store, &self.task);
        let link = LinkData::new(store, task, weights, self.settings, &self.control);
        Solver::new(link)
    }

    fn score(&self, solver: &Solver<'_>) -> Score {
        Score {
            deviance: 2.0 * self.nrows * solver.loss(),
            nonzeros: solver.nonzeros() as f64,
        }
    }
}

/// What a point's BIC says about those further along the path.
///
/// `least` is the least BIC so far, and `price` is BIC's for one coefficient.
#[derive(Clone, Copy)]
struct Score {
    deviance: f64,
    nonzeros: f64,
}

impl Score {
    fn bic(self, price: f64) -> f64 {
        self.deviance + price * self.nonzeros
    }

    /// Whether a point further along the path might have a BIC under `least`.
    fn may_yet_win(self, least: f64, price: f64) -> bool {
        /// The share of the coefficients that is taken to stay in the model from here on.
        const LASTING_SHARE: f64 = 0.75;
        /// In a small model, a few coefficients are a large share.
        const PASSING: f64 = 3.0;
        /// A BIC this many prices above the least is taken not to come back.
        const HOPELESS_GAP: f64 = 50.0;
        // No deviance is below 0.
        let floor = price * (LASTING_SHARE * self.nonzeros - PASSING);
        floor < least && self.bic(price) - least < HOPELESS_GAP * price
    }

    /// Whether every point from here to one a few points `later` loses to `least`.
    fn loses_until(self, later: Self, least: f64, price: f64) -> bool {
        /// So many coefficients may leave and come back between the two, and this share more.
        const DOUBTFUL: f64 = 3.0;
        const DOUBTFUL_SHARE: f64 = 0.05;
        let fewest = (1.0 - DOUBTFUL_SHARE) * self.nonzeros.min(later.nonzeros) - DOUBTFUL;
        // The deviance only falls along the path.
        later.deviance + price * fewest > least
    }

    /// A guess at the score after `times` the change since `earlier`.
    fn extrapolated(self, earlier: Self, times: f64) -> Self {
        Self {
            deviance: self.deviance + times * (self.deviance - earlier.deviance),
            nonzeros: self.nonzeros + times * (self.nonzeros - earlier.nonzeros),
        }
    }
}
