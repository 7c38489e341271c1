//! The links of the self-tuning presets: ridge logistic regression, optionally fitted twice.

use crate::data::Design;
use crate::error::Result;
use crate::learner::logistic::Scaling;
use crate::learner::logistic::solver::{self as ridge, Problem, Stopping};
use crate::link::{BinaryLearner, BinaryTask, LinearModel, fit_alone, fit_in_groups};
use crate::numeric::lanes::LANES;
use crate::tuning::row_weights;

/// The parents are few and have one scale in all data, so their penalty needs no tuning.
const PARENT_C: f64 = 3.0;

/// A closer fit would not change the predictions.
const STOPPING: Stopping = Stopping {
    tolerance: 1e-3,
    max_iterations: 100,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Recipe {
    pub(super) scaling: Scaling,
    pub(super) c: f64,
    pub(super) refit: Option<Refit>,
}

/// A second fit, whose penalties [`Problem::adapt`] has taken from the first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Refit {
    pub(super) power: i32,
    pub(super) c: f64,
}

impl Recipe {
    pub(super) fn problem<'a>(&self, task: &BinaryTask<'a>, row_weights: Vec<f64>) -> Problem<'a> {
        let mut problem = Problem::new(task, row_weights, self.scaling, self.c);
        problem.parent_c = Some(PARENT_C);
        problem
    }

    fn fit_together(&self, tasks: &[BinaryTask<'_>]) -> Result<Vec<LinearModel>> {
        let (design, observer) = (Design::of(tasks[0].data()), tasks[0].data().observer());
        let problem = |task| self.problem(task, row_weights(task.targets(), task.weights(), false));
        let mut problems: Vec<Problem<'_>> = tasks.iter().map(problem).collect();
        if let Some(Refit { power, c }) = self.refit {
            ridge::solve(&design, &mut problems, Stopping::ROUGH, observer)?;
            for problem in &mut problems {
                problem.adapt(power);
                problem.c = c;
            }
        }
        ridge::solve(&design, &mut problems, STOPPING, observer)?;
        Ok(problems
            .iter()
            .map(|solved| solved.model(&design))
            .collect())
    }
}

impl BinaryLearner for Recipe {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        fit_alone(task, |tasks| self.fit_together(tasks))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<LinearModel>> {
        fit_in_groups(tasks, |tasks| self.fit_together(tasks))
    }

    fn batch_size(&self) -> usize {
        LANES
    }

    fn supports_weights(&self) -> bool {
        true
    }
}
