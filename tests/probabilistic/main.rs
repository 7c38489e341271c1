//! The ridge logistic learner, inference in probabilistic chains, and the self-tuning presets.

mod auto;
mod common;
mod enumeration;
mod inference;
mod logistic;
mod scale;
#[cfg(feature = "io")]
mod shared;
