//! How the built-in learners take any batch of tasks to a solver that reads one training set.

use std::ptr;

use super::BinaryTask;
use super::narrow::{Widen, fit_narrowed};
use crate::error::{Error, Result};
use crate::parallel;

/// Fits neighbouring tasks together if they have the same weights, and pins a failure on the task
/// that caused it.
///
/// `fit` gets at least one task. All are on one training set, which is finite and
/// narrowed, and has their weights.
pub(crate) fn fit_in_groups<M: Widen + Send>(
    tasks: &[BinaryTask<'_>],
    fit: impl Fn(&[BinaryTask<'_>]) -> Result<Vec<M>> + Sync,
) -> Vec<Result<M>> {
    let is_alike = |a: &BinaryTask<'_>, b: &BinaryTask<'_>| {
        ptr::addr_eq(a.data(), b.data()) && a.own_weights() == b.own_weights()
    };
    let groups: Vec<_> = tasks.chunk_by(is_alike).collect();
    let results = parallel::map(groups.len(), |at| -> Vec<Result<M>> {
        let group = groups[at].iter();
        match fit_group(groups[at], &fit) {
            Ok(models) => models.into_iter().map(Ok).collect(),
            Err(error) if group.len() == 1 => vec![Err(error)],
            Err(Error::Cancelled) => group.map(|_| Err(Error::Cancelled)).collect(),
            Err(_) => group.map(|task| fit_alone(task, &fit)).collect(),
        }
    });
    results.into_iter().flatten().collect()
}

/// [`fit_in_groups`] for one task.
pub(crate) fn fit_alone<M: Widen>(
    task: &BinaryTask<'_>,
    fit: impl Fn(&[BinaryTask<'_>]) -> Result<Vec<M>>,
) -> Result<M> {
    Ok(fit_group(&[*task], fit)?.remove(0))
}

fn fit_group<M: Widen>(
    tasks: &[BinaryTask<'_>],
    fit: impl Fn(&[BinaryTask<'_>]) -> Result<Vec<M>>,
) -> Result<Vec<M>> {
    fit_narrowed(tasks, |tasks| {
        let Some(weights) = tasks[0].own_weights() else {
            return fit(tasks);
        };
        let data = (tasks[0].data().clone()).with_weights(weights.iter().copied())?;
        let tasks = tasks
            .iter()
            .map(|task| task.on(&data).without_own_weights());
        fit(&tasks.collect::<Vec<_>>())
    })
}
