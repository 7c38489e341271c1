//! The contract of one link: its task, what fits it, and its fitted forms.

mod batch;
mod capabilities;
mod convergence;
mod fitted;
mod guess;
mod inputs;
mod learner;
mod linear;
mod model;
mod narrow;
mod prepared;
pub(crate) mod pruning;
mod task;
mod tree;
mod weights;

pub(crate) use batch::{fit_alone, fit_in_groups};
pub use capabilities::Capabilities;
pub(crate) use capabilities::{LeastNorm, Pruning};
pub use convergence::Convergence;
pub(crate) use fitted::{CERTAIN_SCORE, Origin};
pub use fitted::{Link, Margin};
pub(crate) use guess::guess;
pub use inputs::Inputs;
pub use learner::BinaryLearner;
pub use linear::LinearModel;
pub(crate) use linear::sigmoid;
pub use model::BinaryModel;
pub(crate) use narrow::{Widen, fit_narrowed};
pub use prepared::{ParentBits, PreparedRow};
pub use task::BinaryTask;
pub use tree::TreeModel;
pub(crate) use tree::{Leaf, Node, Tree};
pub(crate) use weights::{BLOCK, Line, entry};
