//! How the built-in learners take any batch of tasks to a solver that reads one training set.
//!
//! Wide sparse data is narrowed here to the features that occur, and the models are widened again, so that
//! no solver knows of it.

use std::ptr;

use super::BinaryTask;
use crate::data::Occurring;
use crate::error::{Error, Result};
use crate::model::{LinearModel, TreeModel};
use crate::parallel;

/// Gives a model for each task.
type Solver<'s, M> = dyn Fn(&[BinaryTask<'_>]) -> Result<Vec<M>> + Sync + 's;

/// Fits neighbouring tasks together if they have the same weights, and pins a failure on the task
/// that caused it.
///
/// `fit` gets at least one task. All are on one training set, which is finite and
/// narrowed, and has their weights.
pub(crate) fn fit_in_groups<M: Widen + Send>(
    tasks: &[BinaryTask<'_>],
    fit: &Solver<'_, M>,
) -> Vec<Result<M>> {
    let is_alike = |a: &BinaryTask<'_>, b: &BinaryTask<'_>| {
        ptr::addr_eq(a.data(), b.data()) && a.own_weights == b.own_weights
    };
    let groups: Vec<_> = tasks.chunk_by(is_alike).collect();
    let results = parallel::map(groups.len(), |at| {
        fit_or_pin_failure(groups[at], &|tasks| fit_group(tasks, fit))
    });
    results.into_iter().flatten().collect()
}

/// Fits the tasks together. If that fails, it fits each alone, so that only a task at fault gets an error.
pub(crate) fn fit_or_pin_failure<M>(
    tasks: &[BinaryTask<'_>],
    fit: &Solver<'_, M>,
) -> Vec<Result<M>> {
    match fit(tasks) {
        Ok(models) => models.into_iter().map(Ok).collect(),
        Err(error) if tasks.len() == 1 => vec![Err(error)],
        Err(Error::Cancelled) => tasks.iter().map(|_| Err(Error::Cancelled)).collect(),
        Err(_) => tasks
            .iter()
            .map(|&task| Ok(fit(&[task])?.remove(0)))
            .collect(),
    }
}

/// [`fit_in_groups`] for one task.
pub(crate) fn fit_alone<M: Widen>(task: &BinaryTask<'_>, fit: &Solver<'_, M>) -> Result<M> {
    Ok(fit_group(&[*task], fit)?.remove(0))
}

fn fit_group<M: Widen>(tasks: &[BinaryTask<'_>], fit: &Solver<'_, M>) -> Result<Vec<M>> {
    fit_narrowed(tasks, &|tasks| {
        let Some(weights) = tasks[0].own_weights else {
            return fit(tasks);
        };
        let data = (tasks[0].data().clone()).with_weights(weights.iter().copied())?;
        let mut tasks = Vec::from_iter(tasks.iter().map(|task| task.on(&data)));
        tasks.iter_mut().for_each(|task| task.own_weights = None);
        fit(&tasks)
    })
}

/// A model that can be fitted on narrowed data.
pub(crate) trait Widen {
    /// Makes it read all the features, and then its parents.
    fn widen(&mut self, occurring: &Occurring, nparents: usize);
}

impl Widen for LinearModel {
    fn widen(&mut self, occurring: &Occurring, nparents: usize) {
        self.move_inputs(occurring.width() + nparents, |input| occurring.widen(input));
    }
}

impl Widen for TreeModel {
    fn widen(&mut self, occurring: &Occurring, nparents: usize) {
        self.tree.widen(occurring);
        self.ninputs = occurring.width() + nparents;
    }
}

/// Hands `fit` the tasks on finite, narrowed data. There is at least one, and all have the same data.
pub(crate) fn fit_narrowed<M: Widen>(
    tasks: &[BinaryTask<'_>],
    fit: &Solver<'_, M>,
) -> Result<Vec<M>> {
    let data = tasks[0].data();
    // A wrapper may declare that it takes missing features, and still hand them on.
    data.require_finite()?;
    let Some(occurring) = data.few_occurring() else {
        return fit(tasks);
    };
    let data = data.narrowed();
    let mut models = fit(&tasks.iter().map(|task| task.on(&data)).collect::<Vec<_>>())?;
    for (model, task) in models.iter_mut().zip(tasks) {
        model.widen(&occurring, task.inputs().parents().len());
    }
    Ok(models)
}
