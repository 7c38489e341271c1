//! One link of a chain: the trait of a fitted binary classifier, and the built-in ones.

mod boosted;
mod calibrated;
mod convergence;
mod fitted;
mod forest;
mod inputs;
mod kernel;
mod kernel_map;
mod linear;
mod model;
mod prepared;
mod ranks;
mod structure;
mod tree;
mod weights;

pub use boosted::BoostedModel;
pub use calibrated::CalibratedModel;
pub use convergence::Convergence;
pub(crate) use fitted::Origin;
pub use fitted::{Link, Margin};
pub use forest::ForestModel;
pub use inputs::Inputs;
pub use kernel::KernelModel;
pub(crate) use kernel_map::KernelMap;
pub use linear::LinearModel;
pub use model::BinaryModel;
pub use prepared::{ParentBits, PreparedRow};
pub(crate) use ranks::Ranks;
pub(crate) use structure::LinkStructure;
pub use tree::TreeModel;
pub(crate) use tree::{Leaf, Node, Tree};
pub(crate) use weights::{BLOCK, Line, entry};
