//! The built-in orderers.

mod by_fitting;
mod by_pruner;
mod dp;
mod exact;
mod few;
mod fixed;
mod greedy;
mod group;
mod random;
mod search;
mod with;
mod work;

pub use dp::DpOrder;
pub use exact::ExactOrder;
pub use few::FewParents;
pub use fixed::FixedOrder;
pub use greedy::GreedyOrder;
pub use random::RandomOrder;
pub use with::OrderWith;
