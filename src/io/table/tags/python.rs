//! Lists as Python prints them, and as numpy, R and PostgreSQL print theirs.
//!
//! The others are first rewritten as Python, which `py_literal` then parses. A call such as
//! `array(..)` or `c(..)` becomes a tuple, and a bare word or number a string, which keeps its text.

use py_literal::Value as Python;

use super::words::{is_atom, is_ellipsis, is_null};
use crate::io::json::Json;

/// Why a text is no list.
pub(super) type Flaw = &'static str;
pub(super) const CUT_SHORT: Flaw = "is cut short";
const MALFORMED: Flaw = "is malformed";

/// The parser's time can triple with each level.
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
    as_json(rewritten(text)?.parse().or(Err(MALFORMED))?)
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

/// Puts a comma after every item, whatever separated them, which also spares the parser a retry.
fn rewritten(text: &str) -> Result<String, Flaw> {
    let (mut python, mut closers, mut rest) = (String::new(), Vec::new(), text);
    let is_r = text.starts_with("c(");
    let mut is_separated = true;
    loop {
        rest = rest.trim_start();
        let first = rest.chars().next().ok_or(CUT_SHORT)?;
        let mut after = &rest[first.len_utf8()..];
        let opening =
            (closer(first).map(|_| (first, after))).or_else(|| Some(('(', call_arguments(rest)?)));
        if let Some((opener, inside)) = opening {
            closers.extend(closer(opener));
            python.push(opener);
            after = inside;
        } else if closers.last() == Some(&first) {
            closers.pop();
            python.push(first);
            if closers.is_empty() {
                return if after.is_empty() {
                    Ok(python)
                } else {
                    Err(MALFORMED)
                };
            }
            python.push(',');
        } else if first == ':' && python.ends_with(',') {
            python.pop();
            python.push(':');
        } else if let Some(quoted) = string_start(rest) {
            let string;
            (string, after) = split_string(quoted)?;
            python.extend([string, ","]);
        } else if TRAILERS.iter().any(|name| rest.starts_with(name)) {
            after = &rest[rest.find(')').ok_or(CUT_SHORT)?..];
        } else if !",;|".contains(first) {
            let word;
            (word, after) = split_bare(rest, *closers.last().ok_or(MALFORMED)?, is_separated)?;
            match is_null(word) || (is_r && word == "NA") {
                true => python += "None,",
                false => python.extend(["\"", &word.replace('\\', "\\\\"), "\","]),
            }
        }
        if closers.len() > DEEPEST {
            return Err("is nested too deeply");
        }
        (rest, is_separated) = (after, opening.is_some() || ",;|:".contains(first));
    }
}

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
        false => Ok((string, after)),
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
    match is_separated && !phrase.is_empty() && !phrase.contains(['"', '[', ']', '{', '}']) {
        true => Ok((phrase.trim_end(), &text[phrase.len()..])),
        false => Err(MALFORMED),
    }
}

fn as_json(value: Python) -> Result<Json<'static>, Flaw> {
    Ok(match value {
        Python::String(text) => Json::Text(text.into()),
        Python::List(items) | Python::Tuple(items) | Python::Set(items) => {
            Json::List(items.into_iter().map(as_json).collect::<Result<_, _>>()?)
        }
        Python::Dict(entries) => {
            let entry = |(key, value)| {
                let key = as_json(key)?.scalar().ok_or(MALFORMED)?.to_owned();
                Ok((key.into(), as_json(value)?))
            };
            Json::Object(entries.into_iter().map(entry).collect::<Result<_, _>>()?)
        }
        // The rewriting leaves nothing else but `None`.
        _ => Json::Null,
    })
}
