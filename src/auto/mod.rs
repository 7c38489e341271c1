//! The presets that tune themselves: linear chains, a blend of those with non-linear models, or calibrated
//! SVMs for text.

mod blend;
mod decision;
mod holdout;
mod linear;
mod members;
pub mod presets;
mod search;
mod text;
mod trial;

pub use blend::AutoBlendParams;
pub use linear::AutoParams;
