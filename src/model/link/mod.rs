//! One link of a chain: the trait of a fitted binary classifier, and the built-in ones.

mod boosted;
mod calibrated;
mod fitted;
mod inputs;
mod kernel;
mod linear;
mod model;
mod tree;
mod weights;

pub use boosted::BoostedModel;
pub use calibrated::CalibratedModel;
pub(crate) use fitted::Origin;
pub use fitted::{Link, Margin};
pub use inputs::{Inputs, ParentBits, PreparedRow};
pub use kernel::KernelModel;
pub(crate) use kernel::{KernelMap, Ranks, interpolate};
pub use linear::LinearModel;
pub(crate) use model::LinkStructure;
pub use model::{BinaryModel, Convergence};
pub use tree::{ForestModel, TreeModel};
pub(crate) use tree::{Leaf, Node, Tree};
pub(crate) use weights::{BLOCK, Line};
