//! Numbers as people and spreadsheets write them.

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];
const SYMBOLS: &str = "$€£¥₹%";

/// The decimal mark.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Decimal {
    #[default]
    Point,
    Comma,
}

impl Decimal {
    pub(crate) fn of_mark(mark: char) -> Self {
        match mark {
            ',' => Self::Comma,
            _ => Self::Point,
        }
    }
}

/// The ASCII character that a full-width one stands for. NFKC would also turn 5² into 52.
fn narrow(character: char) -> char {
    match character {
        '\u{FF01}'..='\u{FF5E}' => char::from((u32::from(character) - 0xFEE0) as u8),
        _ => character,
    }
}

/// The currency or percent sign in a [`number`], or nothing.
#[inline]
pub(crate) fn symbol(text: &str) -> &'static str {
    if text.bytes().all(|byte| (b'+'..=b'9').contains(&byte)) {
        return "";
    }
    let is_present = |symbol: char| text.chars().any(|it| narrow(it) == symbol);
    SYMBOLS.matches(is_present).next().unwrap_or_default()
}

/// Reads a number as a spreadsheet shows it: `1,234.5`, `−2`, `(2)`, `$3` or `12%`, which is 0.12.
pub(crate) fn number(text: &str, decimal: Decimal) -> Option<f64> {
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
pub(crate) fn is_number(text: &str) -> bool {
    (number(text, Decimal::Point).or(number(text, Decimal::Comma))).is_some()
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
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
