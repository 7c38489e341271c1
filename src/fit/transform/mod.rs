//! The steps of a [`Pipeline`](crate::Pipeline), and the traits for writing your own.
//!
//! Every built-in step keeps sparse data sparse, counts rows by their weights, and learns the same
//! thing from a matrix however it is stored.

mod contract;
mod impute;
mod scale;

pub use crate::model::{FittedImpute, FittedScale, FittedTfIdf, Step, TransformModel};
pub(crate) use contract::SharedTransform;
pub use contract::Transform;
pub use impute::Impute;
pub use scale::{Scale, TfIdf};
