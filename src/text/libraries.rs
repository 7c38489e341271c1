//! All that needs the dependencies of the `text` feature. Without it, no vocabulary can be made.

pub(super) use selected::*;

#[cfg(feature = "text")]
mod selected {
    use unicode_normalization::UnicodeNormalization;
    use unicode_segmentation::UnicodeSegmentation;

    use crate::error::Result;

    pub(in crate::text) type KeyMap<T> = foldhash::HashMap<u64, T>;

    pub(in crate::text) fn require() -> Result<()> {
        Ok(())
    }

    pub(in crate::text) fn compatible(text: &str) -> impl Iterator<Item = char> {
        text.nfkc()
    }

    pub(in crate::text) fn segments(text: &str) -> impl Iterator<Item = (usize, &str)> {
        text.split_word_bound_indices()
    }

    /// Part of the model format, since hashed terms are stored as their buckets.
    #[inline]
    pub(in crate::text) fn hash(text: &str, seed: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), seed)
    }
}

#[cfg(not(feature = "text"))]
mod selected {
    use std::iter::Empty;

    use crate::error::{Error, Result};

    const REFUSED: &str = "`require` refuses every vocabulary";

    pub(in crate::text) type KeyMap<T> = std::collections::HashMap<u64, T>;

    pub(in crate::text) fn require() -> Result<()> {
        Err(Error::unsupported(
            "this build cannot vectorise text",
            "turn on the `text` feature of linfa-multilabel",
        ))
    }

    pub(in crate::text) fn compatible(_: &str) -> Empty<char> {
        unreachable!("{REFUSED}")
    }

    pub(in crate::text) fn segments(_: &str) -> Empty<(usize, &str)> {
        unreachable!("{REFUSED}")
    }

    pub(in crate::text) fn hash(_: &str, _: u64) -> u64 {
        unreachable!("{REFUSED}")
    }
}
