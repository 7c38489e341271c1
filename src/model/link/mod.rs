//! One link of a chain: the trait of a fitted binary classifier, and the built-in ones.

mod boosted;
mod calibrated;
mod fitted;
mod flat_trees;
mod inputs;
mod kernel;
mod linear;
mod model;
mod tree;
mod weights;

pub(crate) use weights::{BLOCK, Line};
pub use {
    boosted::*, calibrated::*, fitted::*, inputs::*, kernel::*, linear::*, model::*, tree::*,
};
