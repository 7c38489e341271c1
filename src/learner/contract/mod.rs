//! What a binary learner is given, and what it declares.

mod batch;
mod learner;
pub(crate) mod pruning;
mod task;

pub(crate) use batch::*;
pub use {learner::*, task::*};
