//! From a text to its terms, and from those to weighted features.

pub(super) mod libraries;
mod phrases;
mod terms;
mod vocabulary;

pub(crate) use phrases::{NameMatch, PhraseBuffers, PhraseIndex};
pub(crate) use terms::{Grams, Kind, Scanner, duplicate_key, is_unspaced};
pub(crate) use vocabulary::{Term, Vocabulary};
