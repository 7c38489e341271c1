//! The marks that a cell of text may have: for a missing value, and against being run as a formula.

use crate::data::MISSING;

/// Whether a cell of a categorical column is missing.
pub(super) fn is_missing(text: &str) -> bool {
    MISSING.contains(&text)
}

/// Among numbers, `None` and `Na` cannot be categories, so they are missing too.
pub(in crate::io) fn is_missing_number(text: &str) -> bool {
    let is_word = |word: &&str| text.eq_ignore_ascii_case(word);
    !text.ends_with(|c: char| c.is_ascii_digit()) && MISSING.iter().chain(&["none"]).any(is_word)
}

/// Whether a spreadsheet would run this text, apart from any apostrophes before it.
pub(in crate::io) fn is_like_formula(text: &str) -> bool {
    (text.trim_start_matches('\'')).starts_with(['=', '+', '-', '@'])
}

/// Takes off the apostrophe that keeps a formula as text.
pub(in crate::io) fn unguarded(text: &str) -> &str {
    match text.strip_prefix('\'') {
        Some(rest) if is_like_formula(rest) => rest,
        _ => text,
    }
}
