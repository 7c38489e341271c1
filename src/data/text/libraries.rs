//! All that needs the dependencies of the `text` feature. Without it, no vocabulary can be made.

pub(crate) use selected::*;

#[cfg(feature = "text")]
mod selected {
    use unicode_segmentation::UnicodeSegmentation;

    use crate::error::Result;

    pub(crate) type KeyMap<T> = foldhash::HashMap<u64, T>;

    pub(crate) fn require() -> Result<()> {
        Ok(())
    }

    pub(crate) fn segments(text: &str) -> impl Iterator<Item = (usize, &str)> {
        text.split_word_bound_indices()
    }

    /// Part of the model format, since hashed terms are stored as their buckets.
    #[inline]
    pub(crate) fn hash(text: &str, seed: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), seed)
    }
}

#[cfg(not(feature = "text"))]
mod selected {
    use std::iter::Empty;

    use crate::error::{Error, Result};

    const REFUSED: &str = "`require` refuses every vocabulary";

    pub(crate) type KeyMap<T> = std::collections::HashMap<u64, T>;

    pub(crate) fn require() -> Result<()> {
        Err(Error::unsupported(
            "this build cannot vectorise text",
            "turn on the `text` feature of linfa-multilabel",
        ))
    }

    pub(crate) fn segments(_: &str) -> Empty<(usize, &str)> {
        unreachable!("{REFUSED}")
    }

    pub(crate) fn hash(_: &str, _: u64) -> u64 {
        unreachable!("{REFUSED}")
    }
}
