//! The bare words that programs print in lists.

use crate::data::truth_of_word;

pub(super) fn is_null(word: &str) -> bool {
    ["None", "null", "NULL", "nan", "NaN", "<NA>"].contains(&word)
}

pub(super) fn is_ellipsis(word: &str) -> bool {
    ["...", "…"].contains(&word)
}

/// numpy prints its truth values as `np.True_` and `np.False_`.
pub(super) fn plain(word: &str) -> &str {
    match word {
        "np.True_" => "True",
        "np.False_" => "False",
        _ => word,
    }
}

/// The number that a numeral or a word such as `true` stands for.
pub(super) fn value(word: &str) -> Option<f64> {
    let number = word.parse().ok().filter(|number: &f64| number.is_finite());
    number.or_else(|| truth_of_word(plain(word)).map(f64::from))
}

/// Whether the word is complete in itself, so that a space after it separates it from the next.
pub(super) fn is_atom(word: &str) -> bool {
    value(word).is_some() || is_null(word) || is_ellipsis(word)
}
