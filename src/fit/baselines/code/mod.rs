//! Output codes: predicting linear combinations of the labels, and decoding them.

mod decode;
mod directions;
mod margin;
mod model;
mod params;
mod ridge;
mod scaling;

#[cfg(feature = "persist")]
pub(crate) use model::MAX_EXACT_LABELS;
pub use model::OutputCode;
pub use params::{Decoding, Encoding, OutputCodeParams};
