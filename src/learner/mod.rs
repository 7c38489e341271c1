//! The built-in binary learners.

mod elastic;
mod logistic;
mod svm;
mod tree;
mod tuning;

pub use elastic::{ElasticNet, PathPoint};
pub use logistic::Logistic;
pub use svm::LinearSvm;
pub use tree::{DecisionTree, TreeModel};
pub use tuning::TuningRule;
pub(crate) use tuning::{BinaryFolds, FoldLosses, row_weights};
