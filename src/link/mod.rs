//! The contract of one link: its task, what fits it, and its fitted forms.

mod fitted;
mod learner;
mod linear;
mod task;
mod tree;

pub(crate) use fitted::CERTAIN_SCORE;
pub use fitted::{Link, Margin};
pub(crate) use learner::result_per_task;
pub use learner::{BinaryLearner, BinaryModel, Convergence};
pub use linear::LinearModel;
pub(crate) use linear::sigmoid;
pub use task::{BinaryTask, Inputs};
pub use tree::TreeModel;
pub(crate) use tree::{Leaf, Node, Tree};
