//! Parsing lists as Python, numpy, R and PostgreSQL print them.
//!
//! A call such as `array(..)` or `c(..)` is read as a list, and a bare word or number as its text.

use std::borrow::Cow;

use crate::data::truth_of_word;
use crate::io::json::Json;

/// Why a text is no list.
pub(super) type Flaw = &'static str;
pub(super) const CUT_SHORT: Flaw = "is cut short";
const MALFORMED: Flaw = "is malformed";

/// The nesting is limited, since values are read and dropped by recursion.
const DEEPEST: usize = 6;
/// The calls whose items may be bare words, as R and Spark print them.
const CALLS: [&str; 4] = ["c", "List", "ArrayBuffer", "WrappedArray"];
/// Those that are also words, so that `set(theory)` is a tag, but `set()` and `list(1)` are lists.
const WORD_CALLS: [&str; 4] = ["frozenset", "list", "set", "tuple"];
const EMPTY_IN_R: [&str; 5] = [
    "character(0)",
    "factor(0)",
    "integer(0)",
    "logical(0)",
    "numeric(0)",
];
/// What numpy, pandas and torch print after the items.
const TRAILERS: [&str; 3] = ["dtype=", "device=", "shape="];

/// What follows the `(`, if the text starts with a call that makes a list or wraps a value.
pub(super) fn call_arguments(text: &str) -> Option<&str> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c))?;
    let (name, arguments) = (&text[..end], text[end..].strip_prefix('(')?);
    let is_known = name.starts_with("np.")
        || CALLS.contains(&name)
        || EMPTY_IN_R.contains(&text)
        || (WORD_CALLS.contains(&name) && !arguments.starts_with(char::is_alphabetic));
    let wraps = !name.is_empty() && arguments.starts_with(['[', '{', '"', '\'']);
    (is_known || wraps).then_some(arguments)
}

/// The text from its quote on, if it starts with a string.
pub(super) fn string_start(text: &str) -> Option<&str> {
    let quoted = text.strip_prefix(['u', 'b']).unwrap_or(text);
    quoted.starts_with(['"', '\'']).then_some(quoted)
}

pub(super) fn closer(opener: char) -> Option<char> {
    let at = "[{(".find(opener)?;
    "]})".chars().nth(at)
}

/// A bracket that is not closed yet.
struct Open {
    closer: char,
    items: Vec<Json<'static>>,
    /// The number of items before each `:`.
    colons: Vec<usize>,
}

impl Open {
    fn ends_with_item(&self) -> bool {
        self.items.len() > self.colons.last().copied().unwrap_or(0)
    }

    fn close(self) -> Result<Json<'static>, Flaw> {
        let is_brace = self.closer == '}';
        if self.colons.is_empty() && !(is_brace && self.items.is_empty()) {
            return Ok(Json::List(self.items));
        }
        let count = self.items.len();
        if !is_brace || count % 2 == 1 || !self.colons.into_iter().eq((1..count).step_by(2)) {
            return Err(MALFORMED);
        }
        let (mut items, mut entries) = (self.items.into_iter(), Vec::new());
        while let Some((key, value)) = items.next().zip(items.next()) {
            entries.push((key.scalar().ok_or(MALFORMED)?.to_owned().into(), value));
        }
        Ok(Json::Object(entries))
    }
}

pub(super) fn parse_python(text: &str) -> Result<Json<'static>, Flaw> {
    if EMPTY_IN_R.contains(&text) {
        return Ok(Json::List(Vec::new()));
    }
    let (mut open, mut rest) = (Vec::<Open>::new(), text);
    let is_r = text.starts_with("c(");
    let mut is_separated = true;
    loop {
        rest = rest.trim_start();
        let first = rest.chars().next().ok_or(CUT_SHORT)?;
        let mut after = &rest[first.len_utf8()..];
        let opening =
            (closer(first).map(|it| (it, after))).or_else(|| Some((')', call_arguments(rest)?)));
        if let Some((closer, inside)) = opening {
            if open.len() == DEEPEST {
                return Err("is nested too deeply");
            }
            let (items, colons) = Default::default();
            open.push(Open {
                closer,
                items,
                colons,
            });
            after = inside;
        } else if let Some(closed) = open.pop_if(|it| it.closer == first) {
            match open.last_mut() {
                Some(outer) => outer.items.push(closed.close()?),
                None if after.is_empty() => return closed.close(),
                None => return Err(MALFORMED),
            }
        } else {
            let inner = open.last_mut().ok_or(MALFORMED)?;
            if first == ':' && inner.ends_with_item() {
                inner.colons.push(inner.items.len());
            } else if let Some(quoted) = string_start(rest) {
                let string;
                (string, after) = split_string(quoted)?;
                let string = unescaped(string).ok_or(MALFORMED)?;
                inner.items.push(Json::Text(string.into()));
            } else if TRAILERS.iter().any(|name| rest.starts_with(name)) {
                after = &rest[rest.find(')').ok_or(CUT_SHORT)?..];
            } else if !",;|".contains(first) {
                let word;
                (word, after) = split_bare(rest, inner.closer, is_separated)?;
                let is_missing = is_null(word) || (is_r && word == "NA");
                let item = (!is_missing).then(|| Json::Text(word.to_owned().into()));
                inner.items.push(item.unwrap_or(Json::Null));
            }
        }
        (rest, is_separated) = (after, opening.is_some() || ",;|:".contains(first));
    }
}

/// What the quotes hold, and what follows them.
fn split_string(text: &str) -> Result<(&str, &str), Flaw> {
    let (quote, mut is_escaped) = (text.as_bytes()[0], false);
    let length = text.bytes().skip(1).position(|byte| {
        let closes = byte == quote && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    let (string, after) = text.split_at(length.ok_or(CUT_SHORT)? + 2);
    // As in `'it's'`, whose quote was not escaped.
    match after.starts_with(|c: char| c.is_alphanumeric() || "\"'".contains(c)) {
        true => Err(MALFORMED),
        false => Ok((&string[1..string.len() - 1], after)),
    }
}

/// A number or a null may end at a space, as in numpy. Other words end at a comma.
fn split_bare(text: &str, closer: char, is_separated: bool) -> Result<(&str, &str), Flaw> {
    let ends_word = |c: char| c.is_whitespace() || ",:]})".contains(c);
    let word_of = |text: &str| text.find(ends_word).unwrap_or(text.len());
    let (word, after) = text.split_at(word_of(text));
    let next = after.trim_start();
    let next_word = &next[..word_of(next)];
    let is_key = closer == '}' && next.starts_with(':');
    let ends_item = is_key
        || next.starts_with([',', closer])
        || is_atom(next_word)
        || string_start(next).is_some();
    if is_ellipsis(word) {
        return Err(CUT_SHORT);
    }
    if is_atom(word) && ends_item {
        return Ok((word, after));
    }
    let phrase = &text[..text.find([',', closer]).ok_or(CUT_SHORT)?];
    let key = phrase.split_once(": ").filter(|_| closer == '}');
    let phrase = key.map_or(phrase, |key| key.0);
    let (phrase, after) = (phrase.trim_end(), &text[phrase.len()..]);
    let is_plain = !phrase.contains(['"', '[', ']', '{', '}', '\n', '\r']);
    match is_separated && !phrase.is_empty() && is_plain {
        true => Ok((phrase, after)),
        false => Err(MALFORMED),
    }
}

/// Undoes Python's backslash escapes, which include R's. An unknown escape stays as it is, as in Python. `None` for a
/// raw line end, a named character, or a code that is no character.
fn unescaped(mut rest: &str) -> Option<String> {
    if rest.contains(['\n', '\r']) {
        return None;
    }
    let mut text = String::with_capacity(rest.len());
    while let Some((plain, escape)) = rest.split_once('\\') {
        let hexadecimal = |count: usize| {
            let digits = escape.get(1..=count)?;
            let is_code = digits.bytes().all(|it| it.is_ascii_hexdigit());
            let code = u32::from_str_radix(digits, 16).ok().filter(|_| is_code)?;
            Some((code, count + 1))
        };
        let code_and_length = match escape.chars().next()? {
            'N' if escape.starts_with("N{") => return None,
            'x' => hexadecimal(2),
            'u' => hexadecimal(4),
            'U' => hexadecimal(8),
            '0'..='7' => {
                let digits = escape.chars().take(3).map_while(|it| it.to_digit(8));
                Some(digits.fold((0, 0), |(code, length), it| (8 * code + it, length + 1)))
            }
            letter => (r#"abtnvfr\'""#.find(letter))
                .map(|at| (b"\x07\x08\t\n\x0b\x0c\r\\'\""[at].into(), 1)),
        };
        let (code, length) = code_and_length.unwrap_or(('\\'.into(), 0));
        text += plain;
        text.push(char::from_u32(code)?);
        rest = &escape[length..];
    }
    Some(text + rest)
}

/// The items of a PostgreSQL array, in which only a comma separates, only `"` quotes, and only `NULL` is null. A null
/// gives an empty item. `None` for any text that PostgreSQL would not print, such as Python's `{'a', 'b'}`.
pub(super) fn postgres_items(cell: &str) -> Option<Vec<Cow<'_, str>>> {
    let (mut rest, mut items) = (cell.strip_prefix('{')?.strip_suffix('}')?, Vec::new());
    while !rest.is_empty() {
        let item;
        (item, rest) = match rest.strip_prefix('"') {
            Some(inside) => quoted_item(inside)?,
            None => bare_item(rest)?,
        };
        items.push(item);
        if !rest.is_empty() {
            rest = rest.strip_prefix(',')?;
        }
    }
    Some(items)
}

fn bare_item(text: &str) -> Option<(Cow<'_, str>, &str)> {
    let (item, rest) = text.split_at(text.find(',').unwrap_or(text.len()));
    let needs_quotes = item.contains(|it: char| it.is_whitespace() || "\"{}\\".contains(it));
    let is_python =
        item.matches('\'').count() > 1 && item.trim_start_matches(['u', 'b']).starts_with('\'');
    let item = Some(item).filter(|_| !needs_quotes && !is_python && !is_ellipsis(item))?;
    Some((if item == "NULL" { "" } else { item }.into(), rest))
}

fn quoted_item(inside: &str) -> Option<(Cow<'_, str>, &str)> {
    let (mut item, mut rest) = (String::new(), inside.chars());
    loop {
        match rest.next()? {
            '"' => return Some((item.trim().to_owned().into(), rest.as_str())),
            '\\' => item.push(rest.next().filter(|it| "\"\\".contains(*it))?),
            other => item.push(other),
        }
    }
}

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
