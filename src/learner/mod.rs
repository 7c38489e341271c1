//! The built-in binary learners, each with its solver as a private module.

mod elastic;
pub(crate) mod logistic;
mod svm;
mod tree;

pub use elastic::{ElasticNet, PathPoint};
pub use logistic::Logistic;
pub use svm::LinearSvm;
pub use tree::DecisionTree;
