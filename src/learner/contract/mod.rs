//! What a binary learner is given, and what it declares.

mod batch;
mod learner;
pub(crate) mod pruning;
mod task;

pub(crate) use batch::{Widen, fit_alone, fit_in_groups, fit_narrowed};
pub use learner::{BinaryLearner, Capabilities};
pub(crate) use learner::{LeastNorm, Pruning};
pub use task::BinaryTask;
pub(crate) use task::{WantedLink, guess};
