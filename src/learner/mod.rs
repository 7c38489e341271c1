//! The built-in binary learners, each with its solver as a private module.

mod boosted;
pub(crate) mod contract;
mod elastic;
mod forest;
mod kernel;
pub(crate) mod logistic;
mod sparse;
mod svm;
mod tree;
pub(crate) mod tuning;

pub use boosted::BoostedTrees;
pub use elastic::{ElasticNet, PathPoint};
pub use forest::ExtraTrees;
pub(crate) use forest::distinct_sets;
pub use kernel::KernelLogistic;
pub use logistic::Logistic;
pub use sparse::SparseSvm;
pub use svm::LinearSvm;
pub use tree::DecisionTree;
