//! The built-in orderers.

mod few;
mod fixed;
mod margin;
mod search;

pub use few::FewParents;
pub use fixed::{FixedOrder, OrderWith, RandomOrder};
pub use margin::{DpOrder, ExactOrder, GreedyOrder};
