//! Fitting on the features that occur, and giving back models over all of them.

use super::BinaryTask;
use crate::data::Occurring;
use crate::error::Result;
use crate::model::link::{LinearModel, TreeModel};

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
    fit: impl FnOnce(&[BinaryTask<'_>]) -> Result<Vec<M>>,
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
