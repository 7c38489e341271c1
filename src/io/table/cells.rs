//! What one cell of a spreadsheet stands for.

use super::spelling::narrow;
use crate::data::MISSING;

pub(super) const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// The decimal mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::io) enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    pub(super) fn of_mark(mark: char) -> Self {
        match mark {
            ',' => Self::Comma,
            _ => Self::Point,
        }
    }
}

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

/// Reads a number as a spreadsheet shows it: `1,234.5`, `−2`, `(2)`, `$3` or `12%`, which is 0.12.
pub(in crate::io) fn number(text: &str, decimal: Decimal) -> Option<f64> {
    if (decimal == Decimal::Point || !text.contains('.'))
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    if text.chars().any(|character| narrow(character) != character) {
        return number(&text.chars().map(narrow).collect::<String>(), decimal);
    }
    let text = between(text, "=\"", "\"")
        .unwrap_or(text)
        .trim_matches('\'');
    let (negative, text) = split_sign(text.trim_matches(CURRENCIES).trim());
    let text = text.trim_matches(CURRENCIES).trim();
    let percent = text.strip_suffix('%').map(str::trim_end);
    let mut plain = without_groups(percent.unwrap_or(text), decimal)?;
    if percent.is_some() {
        // Dividing afterwards would round twice.
        plain += "e-2";
    }
    let value: f64 = plain.parse().ok()?;
    Some(if negative { -value } else { value })
}

/// Whether the text is a number with either decimal mark.
pub(in crate::io) fn is_number(text: &str) -> bool {
    (number(text, Decimal::Point).or(number(text, Decimal::Comma))).is_some()
}

pub(super) fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn split_sign(text: &str) -> (bool, &str) {
    let leading = text.strip_prefix(['-', '−', '–']);
    match leading
        .or(text.strip_suffix('-'))
        .or(between(text, "(", ")"))
    {
        Some(unsigned) => (true, unsigned),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// An unsigned number with a point for its mark, if any separators in it divide thousands.
fn without_groups(text: &str, decimal: Decimal) -> Option<String> {
    let (mark, other) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
        return None;
    }
    let (whole, rest) = text.split_at(text.find([mark, 'e', 'E']).unwrap_or(text.len()));
    let separators = [other, ' ', '\u{A0}', '\u{202F}', '\u{2009}', '\'', '’'];
    if let Some((first, others)) = whole.split_once(separators) {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        let scientific = rest.contains(['e', 'E']);
        if !leads || scientific || others.split(separators).any(|group| group.len() != 3) {
            return None;
        }
    }
    (!rest.contains(other)).then(|| whole.replace(separators, "") + &rest.replace(mark, "."))
}
