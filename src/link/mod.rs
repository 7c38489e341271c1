//! The contract of one link: its task, what fits it, and its fitted forms.

mod batch;
mod capabilities;
mod fitted;
mod inputs;
mod learner;
mod linear;
pub(crate) mod pruning;
mod task;
mod tree;

pub(crate) use batch::{fit_alone, fit_in_groups};
pub use capabilities::Capabilities;
pub(crate) use capabilities::{LeastNorm, Pruning};
pub(crate) use fitted::CERTAIN_SCORE;
pub use fitted::{Link, Margin};
pub use inputs::Inputs;
pub use learner::{BinaryLearner, BinaryModel, Convergence};
pub use linear::LinearModel;
pub(crate) use linear::sigmoid;
pub use task::BinaryTask;
pub use tree::TreeModel;
pub(crate) use tree::{Leaf, Node, Tree};
