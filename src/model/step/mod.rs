//! The fitted steps of a pipeline.

mod built_in;
mod erased;

pub use {built_in::*, erased::*};
