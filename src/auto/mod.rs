//! The presets that tune themselves: linear chains, a blend of those with non-linear models, or SVMs
//! with a second stage for text and for many labels.

mod blend;
mod decision;
mod holdout;
mod linear;
mod many;
mod members;
pub mod presets;
mod refit;
mod search;
mod text;
mod trial;

pub use blend::AutoBlendParams;
pub use linear::AutoParams;
pub use refit::Refit;
