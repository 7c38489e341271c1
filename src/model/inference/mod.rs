//! Inference in chains whose links give probabilities.
//!
//! For one row, a chain is a binary tree of label prefixes (`tree`). `frontier` walks it level by level,
//! `exact` best first, and `mixture` joins the answers of one or more chains. A forest is such a tree too.

mod distribution;
mod exact;
mod fmeasure;
mod frontier;
mod links;
mod mixture;
mod prefixes;
mod rule;
mod tree;

pub use distribution::{LabelDistribution, LabelSet};
pub use rule::Inference;
pub(crate) use rule::{Rule, concerns_inference};
pub(crate) use tree::Source;
