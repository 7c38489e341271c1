//! What a binary learner is given, and what it declares.

mod batch;
mod capabilities;
mod guess;
mod learner;
mod narrow;
pub(crate) mod pruning;
mod task;

pub(crate) use batch::{fit_alone, fit_in_groups};
pub use capabilities::Capabilities;
pub(crate) use capabilities::{LeastNorm, Pruning};
pub(crate) use guess::guess;
pub use learner::BinaryLearner;
pub(crate) use narrow::{Widen, fit_narrowed};
pub use task::BinaryTask;
