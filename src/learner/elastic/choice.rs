//! Choosing one link's penalty.

use rayon::prelude::*;

use super::solver::{ColumnStore, Path, Penalty, Problem, Solver};
use super::{ElasticNet, PathPoint};
use crate::error::{Error, Result};
use crate::link::{BinaryTask, LinearModel};
use crate::tuning::{BinaryFolds, FoldLosses, TuningRule, row_weights};

pub(super) struct LinkSearch<'a> {
    params: &'a ElasticNet,
    store: &'a ColumnStore,
    task: BinaryTask<'a>,
    weights: Vec<f64>,
    /// BIC's `n`.
    nrows: f64,
}

impl<'a> LinkSearch<'a> {
    pub(super) fn new(
        params: &'a ElasticNet,
        store: &'a ColumnStore,
        task: BinaryTask<'a>,
    ) -> Result<Self> {
        let weights = row_weights(task.targets(), task.weights(), params.balanced);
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
            params,
            store,
            task,
            weights,
            nrows: total.max(counted),
        })
    }

    pub(super) fn at(&self, penalty: Penalty) -> Result<LinearModel> {
        let (mut solver, path) = self.start();
        path.approach(&mut solver, penalty)?;
        Ok(solver.model())
    }

    pub(super) fn whole_path(&self) -> Result<Vec<PathPoint>> {
        let (mut solver, path) = self.start();
        let mut points = Vec::new();
        path.follow(&mut solver, |solver, point| {
            points.push(PathPoint {
                model: solver.finish()?,
                lambda: path.lambda(point),
                deviance: self.deviance(solver),
                bic: self.bic(solver),
            });
            Ok(true)
        })?;
        Ok(points)
    }

    pub(super) fn by_bic(&self) -> Result<LinearModel> {
        let (mut solver, path) = self.start();
        let (mut best, mut least) = (solver.point(), f64::INFINITY);
        path.follow(&mut solver, |solver, _| {
            let bic = self.bic(solver);
            if bic < least {
                (best, least) = (solver.point(), bic);
            }
            Ok(may_yet_win(bic, least, solver.nonzeros(), self.nrows.ln()))
        })?;
        solver.return_to(best);
        solver.finish()
    }

    pub(super) fn by_cross_validation(&self, rule: TuningRule) -> Result<LinearModel> {
        let (targets, folds, seed) = (self.task.targets(), self.params.folds, self.params.seed);
        let Some(folds) = BinaryFolds::new(targets, Some(&self.weights), folds, seed) else {
            return self.by_bic();
        };
        let (mut runs, mut curves): (Vec<_>, Vec<_>) = (0..folds.count())
            .map(|fold| self.start_fold(&folds, fold))
            .unzip();
        let (mut solver, path) = self.start();
        path.follow(&mut solver, |_, point| {
            let paired = runs.par_iter_mut().zip(&mut curves);
            paired.try_for_each(|(run, curve)| -> Result<()> {
                path.visit(&mut run.solver, point)?;
                curve
                    .losses
                    .push(run.solver.loss_under(&run.held_out) / curve.weight);
                Ok(())
            })?;
            Ok(!is_overfitting(&curves, point))
        })?;
        self.at(Penalty::mixed(
            path.lambda(rule.pick(&curves)),
            self.params.alpha,
        ))
    }

    fn start(&self) -> (Solver<'a>, Path) {
        let solver = self.solver(self.weights.clone());
        let path = Path::new(&solver, self.params.alpha, self.nrows);
        (solver, path)
    }

    /// Held-out rows get weight 0, so that the folds share the data's columns.
    fn start_fold(&self, folds: &BinaryFolds, fold: usize) -> (FoldRun<'a>, FoldLosses) {
        let split = |(row, &weight): (usize, &f64)| {
            if folds.holds_out(fold, row) {
                (0.0, weight)
            } else {
                (weight, 0.0)
            }
        };
        let (training, held_out): (Vec<f64>, Vec<f64>) =
            self.weights.iter().enumerate().map(split).unzip();
        let curve = FoldLosses {
            weight: held_out.iter().sum(),
            losses: Vec::new(),
        };
        let solver = self.solver(training);
        (FoldRun { solver, held_out }, curve)
    }

    fn solver(&self, weights: Vec<f64>) -> Solver<'a> {
        Solver::new(Problem::new(
            self.store,
            &self.task,
            weights,
            self.params.settings,
        ))
    }

    fn deviance(&self, solver: &Solver<'_>) -> f64 {
        2.0 * self.nrows * solver.loss()
    }

    fn bic(&self, solver: &Solver<'_>) -> f64 {
        self.deviance(solver) + self.nrows.ln() * solver.nonzeros() as f64
    }
}

struct FoldRun<'a> {
    solver: Solver<'a>,
    held_out: Vec<f64>,
}

/// Whether a point further along the path might have a BIC under `least`. `price` is BIC's for
/// one coefficient.
fn may_yet_win(bic: f64, least: f64, nonzeros: usize, price: f64) -> bool {
    /// The share of the coefficients that is taken to stay in the model from here on.
    const LASTING_SHARE: f64 = 0.75;
    /// In a small model, a few coefficients are a large share.
    const PASSING: f64 = 3.0;
    /// A BIC this many prices above the least is taken not to come back.
    const HOPELESS_GAP: f64 = 50.0;
    // No deviance is below 0.
    let floor = price * (LASTING_SHARE * nonzeros as f64 - PASSING);
    floor < least && bic - least < HOPELESS_GAP * price
}

fn is_overfitting(curves: &[FoldLosses], point: usize) -> bool {
    const PATIENCE: usize = 10;
    const RISE: f64 = 1.05;
    let total = |at: usize| -> f64 {
        curves
            .iter()
            .map(|fold| fold.weight * fold.losses[at])
            .sum()
    };
    let best = TuningRule::LeastLoss.pick(curves);
    point >= best + PATIENCE && total(point) > RISE * total(best)
}
