//! The built-in orderers.

mod dp;
mod exact;
mod fixed;
mod greedy;
mod random;
mod search;
mod with;

pub use dp::DpOrder;
pub use exact::ExactOrder;
pub use fixed::FixedOrder;
pub use greedy::GreedyOrder;
pub use random::RandomOrder;
pub use with::OrderWith;
