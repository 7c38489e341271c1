//! From a text to its terms, and from those to weighted features.

mod learn;
mod libraries;
mod personal;
mod terms;
mod vectoriser;
mod vocabulary;

pub(crate) use learn::{Corpus, inverse_frequency};
pub(crate) use personal::{bare, has_address, is_unspaced};
#[cfg(any(feature = "persist", feature = "plot"))]
pub(crate) use terms::Kind;
pub(crate) use terms::{Grams, Scanner};
pub use vectoriser::Vectoriser;
#[cfg(any(feature = "persist", feature = "plot"))]
pub(crate) use vocabulary::Term;
pub(crate) use vocabulary::Vocabulary;
