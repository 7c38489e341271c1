//! A learner whose type is hidden, so that parameters need no type parameter.

use std::any::type_name;
use std::fmt;
use std::sync::Arc;

use crate::error::Result;
use crate::learner::contract::{BinaryLearner, BinaryTask, Capabilities};
use crate::model::link::BinaryModel;

trait ErasedLearner: Send + Sync {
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

/// A learner of any type, with what it declares.
#[derive(Clone)]
pub(crate) struct SharedLearner {
    inner: Arc<dyn ErasedLearner>,
    name: &'static str,
    pub(super) supports_weights: bool,
    pub(super) batch_size: usize,
    pub(crate) capabilities: Capabilities,
}

impl SharedLearner {
    pub(crate) fn new<L: BinaryLearner>(learner: L) -> Self {
        Self {
            name: type_name::<L>(),
            supports_weights: learner.supports_weights(),
            batch_size: learner.batch_size().max(1),
            capabilities: learner.capabilities(),
            inner: Arc::new(learner),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.inner.validate_any()
    }

    pub(super) fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<Arc<dyn BinaryModel>>> {
        self.inner.fit_any(tasks)
    }
}

impl fmt::Debug for SharedLearner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
