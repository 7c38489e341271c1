//! Lists as Python prints them, and as numpy, R and PostgreSQL print theirs.
//!
//! A call such as `array(..)` or `c(..)` is read as a list, and a bare word or number as its text.

use super::escapes::unescaped;
use super::words::{is_atom, is_ellipsis, is_null};
use crate::io::json::Json;

/// Why a text is no list.
pub(super) type Flaw = &'static str;
pub(super) const CUT_SHORT: Flaw = "is cut short";
const MALFORMED: Flaw = "is malformed";

/// Values are taken apart by recursion.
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

pub(super) fn parse(text: &str) -> Result<Json<'static>, Flaw> {
    if EMPTY_IN_R.contains(&text) {
        return Ok(Json::List(Vec::new()));
    }
    parse_brackets(text)
}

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

fn parse_brackets(text: &str) -> Result<Json<'static>, Flaw> {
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
                let text = || Json::Text(word.to_owned().into());
                inner
                    .items
                    .push(if is_missing { Json::Null } else { text() });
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
    let word_of = |text: &str| {
        text.find(|c: char| c.is_whitespace() || ",:]})".contains(c))
            .unwrap_or(text.len())
    };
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
    let phrase = phrase
        .split_once(": ")
        .filter(|_| closer == '}')
        .map_or(phrase, |key| key.0);
    let (phrase, after) = (phrase.trim_end(), &text[phrase.len()..]);
    let is_plain = !phrase.contains(['"', '[', ']', '{', '}', '\n', '\r']);
    match is_separated && !phrase.is_empty() && is_plain {
        true => Ok((phrase, after)),
        false => Err(MALFORMED),
    }
}
