//! Fitting links with a learner whose type is hidden.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use crate::data::TrainingSet;
use crate::error::{Error, Result, require_count, require_index};
use crate::link::{BinaryLearner, BinaryModel, BinaryTask, Link};
use crate::observe::Stage;
use crate::parallel;

trait ErasedLearner: Any + Send + Sync {
    fn fit_any(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<Arc<dyn BinaryModel>>>;
    fn validate_any(&self) -> Result<()>;
}

impl<L: BinaryLearner> ErasedLearner for L {
    fn fit_any(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<Arc<dyn BinaryModel>>> {
        let share = |model: L::Model| -> Arc<dyn BinaryModel> { Arc::new(model) };
        self.fit_batch(tasks)
            .into_iter()
            .map(|fitted| fitted.map(share))
            .collect()
    }

    fn validate_any(&self) -> Result<()> {
        self.validate()
    }
}

/// A learner of any type, so that parameters need no type parameter.
#[derive(Clone)]
pub(crate) struct SharedLearner {
    inner: Arc<dyn ErasedLearner>,
    name: &'static str,
    supports_weights: bool,
    batch_size: usize,
}

impl SharedLearner {
    pub(crate) fn new<L: BinaryLearner>(learner: L) -> Self {
        Self {
            name: type_name::<L>(),
            supports_weights: learner.supports_weights(),
            batch_size: learner.batch_size().max(1),
            inner: Arc::new(learner),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.inner.validate_any()
    }

    pub(crate) fn downcast_ref<L: BinaryLearner>(&self) -> Option<&L> {
        (&*self.inner as &dyn Any).downcast_ref()
    }
}

impl fmt::Debug for SharedLearner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A learner bound to a training set, which fits any link on demand.
///
/// An orderer is handed one. Links train on the true parents, so they are independent: you can
/// also fit them wherever you like, and join them with
/// [`ClassifierChain::from_links`](crate::ClassifierChain::from_links).
#[derive(Clone, Debug)]
pub struct LinkFitter<'a> {
    learner: SharedLearner,
    data: TrainingSet<'a>,
}

impl<'a> LinkFitter<'a> {
    /// Binds a learner to data.
    ///
    /// # Errors
    /// If a parameter is out of range, a feature is NaN or infinite, or the rows have weights
    /// that the learner would ignore.
    pub fn new(learner: impl BinaryLearner, data: &TrainingSet<'a>) -> Result<Self> {
        Self::bind(&SharedLearner::new(learner), data)
    }

    pub(crate) fn bind(learner: &SharedLearner, data: &TrainingSet<'a>) -> Result<Self> {
        learner.validate()?;
        data.records().require_finite()?;
        if data.weights().is_some() && !learner.supports_weights {
            return Err(Error::unsupported(
                format!("{learner:?} would ignore the row weights"),
                "remove them, or use a learner that supports weights, such as `LinearSvm`",
            ));
        }
        Ok(Self {
            learner: learner.clone(),
            data: data.clone(),
        })
    }

    /// The training set.
    pub fn data(&self) -> &TrainingSet<'a> {
        &self.data
    }

    pub(crate) fn learner(&self) -> &SharedLearner {
        &self.learner
    }

    /// Fits `label` from the features and `parents`. A constant label never reaches the learner.
    ///
    /// # Errors
    /// If a label is out of range or repeated, the learner fails, or the observer cancels.
    pub fn fit_link(&self, label: usize, parents: &[usize]) -> Result<Link> {
        let mut seen = vec![false; self.data.nlabels()];
        for &used in parents.iter().chain([&label]) {
            require_index("label", used, seen.len())?;
            if std::mem::replace(&mut seen[used], true) {
                let cause = format!(
                    "label {} is used twice in one link",
                    self.data.schema().label(used)
                );
                return Err(Error::InvalidOrder { cause });
            }
        }
        match self.constant_link(label, parents) {
            Some(link) => Ok(link),
            None => Ok(self.fit_batch(&[(label, parents)])?.remove(0)),
        }
    }

    /// Fits each `(label, parents)` in parallel, as one stage of progress.
    pub(crate) fn fit_links(&self, wanted: &[(usize, &[usize])]) -> Result<Vec<Link>> {
        let constants: Vec<Option<Link>> = wanted
            .iter()
            .map(|&(label, parents)| self.constant_link(label, parents))
            .collect();
        let varying: Vec<(usize, &[usize])> = wanted
            .iter()
            .zip(&constants)
            .filter(|(_, link)| link.is_none())
            .map(|(&spec, _)| spec)
            .collect();
        let observer = self.data.observer();
        observer.begin(Stage::Fitting, varying.len())?;
        // Batches do not depend on the number of threads, so neither does the model.
        let batches: Vec<_> = varying.chunks(self.learner.batch_size).collect();
        let fitted = parallel::try_map(batches.len(), |batch| {
            let links = self.fit_batch(batches[batch])?;
            observer.advance(links.len())?;
            Ok(links)
        })?;
        let mut fitted = fitted.into_iter().flatten();
        Ok(constants
            .into_iter()
            .filter_map(|link| link.or_else(|| fitted.next()))
            .collect())
    }

    /// Fits each label from those before it in `order`.
    pub(crate) fn fit_chain(&self, order: &[usize]) -> Result<Vec<Link>> {
        let wanted: Vec<_> = (0..order.len())
            .map(|at| (order[at], &order[..at]))
            .collect();
        self.fit_links(&wanted)
    }

    fn constant_link(&self, label: usize, parents: &[usize]) -> Option<Link> {
        let value = self.data.constant_value(label)?;
        Some(Link::constant(
            label,
            parents.to_vec(),
            self.data.nfeatures(),
            value,
        ))
    }

    fn fit_batch(&self, batch: &[(usize, &[usize])]) -> Result<Vec<Link>> {
        self.data.observer().poll()?;
        let data = self.data.muted();
        let tasks: Vec<_> = batch
            .iter()
            .map(|&(label, parents)| BinaryTask::new(&data, label, parents))
            .collect();
        let models = self.learner.inner.fit_any(&tasks);
        require_count("models from `fit_batch`", batch.len(), models.len())?;
        let links = batch.iter().zip(models).map(|(&(label, parents), model)| {
            let checked = model.and_then(|model| {
                require_usable(&*model, data.nfeatures() + parents.len())?;
                Ok(Link::fitted(label, parents.to_vec(), model))
            });
            checked.map_err(|cause| match cause {
                Error::Cancelled => cause,
                _ => Error::Link {
                    label: data.schema().label(label),
                    cause: Box::new(cause),
                },
            })
        });
        links.collect()
    }
}

fn require_usable(model: &dyn BinaryModel, ninputs: usize) -> Result<()> {
    let Some(linear) = model.as_linear() else {
        return Ok(());
    };
    require_count("weights", ninputs, linear.weights().len())?;
    if linear.intercept().is_finite() && linear.weights().iter().all(|weight| weight.is_finite()) {
        return Ok(());
    }
    Err(Error::numerical(
        "the learner gave a weight that is not finite; scale the features",
    ))
}
