//! One link of a chain: the trait of a fitted binary classifier, and the built-in ones.

mod boosted;
mod calibrated;
mod fitted;
mod forest;
mod inputs;
mod kernel;
mod linear;
mod model;
mod structure;
mod tree;
mod weights;

pub use boosted::BoostedModel;
pub use calibrated::CalibratedModel;
pub(crate) use fitted::Origin;
pub use fitted::{Link, Margin};
pub use forest::ForestModel;
pub use inputs::{Inputs, ParentBits, PreparedRow};
pub use kernel::KernelModel;
pub(crate) use kernel::{KernelMap, Ranks, interpolate};
pub use linear::LinearModel;
pub use model::{BinaryModel, Convergence};
pub(crate) use structure::LinkStructure;
pub use tree::TreeModel;
pub(crate) use tree::{Leaf, Node, Tree};
pub(crate) use weights::{BLOCK, Line, entry};
