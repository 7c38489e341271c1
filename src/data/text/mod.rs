//! From a text to its terms, and from those to weighted features.

mod encoder;
pub(super) mod libraries;
mod lookup;
mod phrases;
mod terms;
mod vocabulary;

pub use encoder::Encoder;
pub(crate) use encoder::{Embedding, EncodedTexts, normalise};
pub(crate) use phrases::{NameMatch, PhraseBuffers, PhraseIndex};
pub(crate) use terms::{Grams, Kind, Scanner, duplicate_key, is_unspaced};
pub(crate) use vocabulary::{Term, Vocabulary, sublinear};
