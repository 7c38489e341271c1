//! The form of one cell of tags: plain text, or a list as some program printed it.

use std::borrow::Cow;

use super::postgres;
use super::python::{self, CUT_SHORT, Flaw, call_arguments, closer, string_start};
use super::separator::{USUAL, pieces};
use super::words::{is_atom, is_ellipsis, is_null, plain, value};
use crate::io::json::{Entry, Json};

/// The keys under which an object has a tag's name, the likeliest first.
const NAME_KEYS: [&str; 5] = ["name", "label", "tag", "display_name", "term"];
/// The keys under which such an object says whether the row has its tag.
const VALUE_KEYS: [&str; 8] = [
    "value",
    "present",
    "selected",
    "checked",
    "score",
    "probability",
    "prob",
    "confidence",
];
pub(super) const SCORED: Flaw = "gives each tag a score, which does not say whether the row has it";
/// What wraps each tag in `<a><b>` and its like.
const WRAPPERS: [(&str, &str); 4] = [("<", ">"), ("&lt;", "&gt;"), ("[", "]"), ("{", "}")];
/// A longer `1:500` is a name, and no run of label numbers.
const LONGEST_RANGE: u32 = 100;

/// An empty item stands for a null.
pub(super) enum Form<'a> {
    /// `a, b`, to be split at the column's separator.
    Plain(&'a str),
    /// The inside of `[a, b]`, to be split likewise.
    Bracketed(&'a str),
    /// The inside of `[1, 0]` or `[1 0]`.
    Numbers(&'a str),
    Items(Vec<Cow<'a, str>>),
    /// `{'a': 0.9}`: each tag with a number or a truth value.
    Keyed(Vec<(String, String)>),
}

/// What the column as a whole shows, and one cell does not.
#[derive(Clone, Copy)]
pub(super) enum Style {
    Usual,
    /// R prints a vector of one without `c(..)`, and a run of numbers as `1:3`.
    R {
        has_numbers: bool,
    },
    Wrapped(&'static str, &'static str),
}

impl Style {
    pub(super) fn of(cells: &[&str], known: &[String]) -> Self {
        for (open, close) in WRAPPERS {
            let joints = [format!("{close}{open}"), format!("{close} {open}")];
            let is_chain = |cell: &&str| {
                let is_nested = || cell[open.len()..].starts_with(['[', '{', '"', '\'']);
                cell.starts_with(open) && !is_nested() && joints.iter().any(|it| cell.contains(it))
            };
            let is_single =
                |cell: &&str| wrapped(cell, open, close).is_some_and(|tags| tags.len() == 1);
            // Brackets around a lone tag are a list in any case.
            let are_single = || open.len() != 1 || open == "<";
            let is_free = || !known.iter().any(|tag| tag.starts_with(open));
            if is_free()
                && (cells.iter().any(is_chain) || (are_single() && cells.iter().all(is_single)))
            {
                return Self::Wrapped(open, close);
            }
        }
        let is_r = |cell: &&str| cell.starts_with("c(") || *cell == "character(0)";
        if cells.iter().any(is_r) {
            let has_numbers = !cells.iter().any(|cell| cell.contains('"'));
            Self::R { has_numbers }
        } else {
            Self::Usual
        }
    }
}

impl<'a> Form<'a> {
    /// `separator` is the one that the caller has named.
    pub(super) fn of(cell: &'a str, style: Style, separator: Option<char>) -> Result<Self, Flaw> {
        if let Style::Wrapped(open, close) = style
            && cell.starts_with(open)
        {
            return wrapped(cell, open, close)
                .map(Self::Items)
                .ok_or("is cut short or malformed");
        }
        if cell.chars().all(|it| USUAL.contains(&it) || it == ' ') {
            return Ok(Self::Items(Vec::new()));
        }
        if let Some(items) = postgres::items(cell).filter(|_| separator.is_none_or(|it| it == ','))
        {
            return Ok(Self::Items(items));
        }
        if call_arguments(cell).is_some() {
            return Self::of_value(&python::parse(cell)?);
        }
        let Some(closer) = cell.chars().next().and_then(closer) else {
            return Ok(match style {
                Style::R { has_numbers } => Self::Items(r_vector(cell, has_numbers)),
                _ => Self::Plain(cell),
            });
        };
        let inside = cell[1..].strip_suffix(closer);
        let head = cell[1..].split(closer).next().unwrap_or_default();
        if needs_parser(head, closer) {
            let json = Json::parse(cell);
            return Self::of_value(&json.or_else(|_| python::parse(cell))?);
        }
        // `(no genres listed)` and `[old] news` are tags.
        let is_list = |inside: &&str| {
            let is_whole = closer != ')' || inside.is_empty() || inside.contains(',');
            is_whole && inside.len() == head.len()
        };
        match inside.filter(is_list) {
            Some(inside) if spaced(inside).any(is_ellipsis) && spaced(inside).all(is_atom) => {
                Err(CUT_SHORT)
            }
            Some(inside) if spaced(inside).all(is_atom) => Ok(Self::Numbers(inside)),
            Some(inside) if inside.split(',').any(|item| is_ellipsis(item.trim())) => {
                Err(CUT_SHORT)
            }
            Some(inside) => Ok(Self::Bracketed(inside)),
            None if head.contains(',')
                && head.len() + 1 == cell.len()
                && !head.contains([')', ']']) =>
            {
                Err(CUT_SHORT)
            }
            None => Ok(Self::Plain(cell)),
        }
    }

    fn of_value(value: &Json<'_>) -> Result<Self, Flaw> {
        let item = |item: &Json<'_>| {
            let tag = match item {
                Json::Object(object) => tag_of(object)?,
                _ => item.scalar().ok_or("holds other lists")?,
            };
            Ok(plain(tag).to_owned().into())
        };
        let objects = match value {
            Json::List(items) => &items[..],
            _ => std::slice::from_ref(value),
        };
        if let Some(entries) = objects
            .iter()
            .map(tag_and_value)
            .collect::<Option<Vec<_>>>()
            .filter(|it| !it.is_empty())
        {
            let is_score = |entry: &(String, String)| {
                self::value(&entry.1).is_some_and(|it| it != 0.0 && it.abs() != 1.0)
            };
            return match entries.iter().any(is_score) {
                true => Err(SCORED),
                false => Ok(Self::Keyed(entries)),
            };
        }
        match value {
            Json::List(items) => match &items[..] {
                [only @ Json::List(_)] => Self::of_value(only),
                // As in `Counter({..})`.
                [Json::Object(object)] if tag_of(object).is_err() => Self::of_object(object),
                _ => items
                    .iter()
                    .map(item)
                    .collect::<Result<_, _>>()
                    .map(Self::Items),
            },
            Json::Object(object) => Self::of_object(object),
            _ => Ok(Self::Items(vec![item(value)?])),
        }
    }

    fn of_object(object: &[Entry<'_>]) -> Result<Self, Flaw> {
        let entry = |(key, value): &Entry<'_>| {
            let text = value
                .scalar()
                .filter(|text| text.is_empty() || is_atom(text))?;
            Some((key.trim().into(), plain(text).into()))
        };
        if let Some(entries) = object.iter().map(entry).collect() {
            return Ok(Self::Keyed(entries));
        }
        match (under(object, &NAME_KEYS), object) {
            (Some(name), _) => Ok(Self::Items(vec![name.to_owned().into()])),
            (None, [(_, list @ Json::List(_))]) => Self::of_value(list),
            _ => Err("has values that are no numbers, so its keys or its values may be the tags"),
        }
    }

    /// The text that is split at the column's separator.
    pub(super) fn joined(&self) -> Option<&'a str> {
        match self {
            Self::Plain(text) | Self::Bracketed(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn items(&self, separator: char) -> Vec<&str> {
        let nulled = |word| if is_null(word) { "" } else { plain(word) };
        match self {
            Self::Plain(text) => pieces(text, separator),
            Self::Bracketed(text) => pieces(text, separator).into_iter().map(nulled).collect(),
            Self::Numbers(text) => spaced(text).map(nulled).collect(),
            Self::Items(items) => items.iter().map(AsRef::as_ref).collect(),
            Self::Keyed(entries) => entries.iter().map(|entry| &*entry.0).collect(),
        }
    }
}

fn spaced(text: &str) -> impl Iterator<Item = &str> {
    (text.split(|c: char| c == ',' || c.is_whitespace())).filter(|word| !word.is_empty())
}

/// Whether a list that starts with `head` has quotes, nesting, calls or keys.
fn needs_parser(head: &str, closer: char) -> bool {
    let is_marked = |item: &str| {
        string_start(item).is_some()
            || item.starts_with(['[', '{'])
            || call_arguments(item).is_some()
    };
    let follows_atom = |item: &str| {
        item.split_whitespace()
            .find(|word| !is_atom(word))
            .is_some_and(is_marked)
    };
    let is_key = |(key, _): (&str, &str)| is_atom(key);
    head.split([',', ';', '|']).any(follows_atom)
        || head.trim_start().starts_with('(') && head.contains(['"', '\'', ','])
        || closer == '}' && (head.contains(": ") || head.split_once(':').is_some_and(is_key))
}

fn wrapped<'a>(cell: &'a str, open: &str, close: &str) -> Option<Vec<Cow<'a, str>>> {
    let tag = |part: &'a str| {
        let tag = part.trim_start().strip_prefix(open)?;
        (!tag.contains(open)).then(|| tag.trim().into())
    };
    cell.strip_suffix(close)?.split(close).map(tag).collect()
}

fn r_vector(cell: &str, has_numbers: bool) -> Vec<Cow<'_, str>> {
    let ends = cell
        .split_once(':')
        .map(|(first, last)| (first.parse::<u32>(), last.parse::<u32>()));
    match ends {
        Some((Ok(first), Ok(last)))
            if has_numbers && (1..=LONGEST_RANGE).contains(&last.abs_diff(first)) =>
        {
            (first.min(last)..=first.max(last))
                .map(|id| id.to_string().into())
                .collect()
        }
        _ => pieces(cell, '\0').into_iter().map(Cow::from).collect(),
    }
}

/// The value under the first of these keys that the object has.
fn under<'a>(object: &'a [Entry<'_>], keys: &[&str]) -> Option<&'a str> {
    let find = |wanted: &&str| {
        object
            .iter()
            .find(|(key, _)| key.eq_ignore_ascii_case(wanted))
    };
    keys.iter().find_map(find)?.1.scalar()
}

/// The parts of an object such as `{"label": "a", "value": 0}`.
fn tag_and_value(item: &Json<'_>) -> Option<(String, String)> {
    let Json::Object(object) = item else {
        return None;
    };
    let value = under(object, &VALUE_KEYS).filter(|text| text.is_empty() || is_atom(text))?;
    let is_dictionary = object.iter().all(|entry| {
        entry
            .1
            .scalar()
            .is_some_and(|it| it.is_empty() || is_atom(it))
    });
    let name = if is_dictionary {
        under(object, &NAME_KEYS[1..2]).filter(|_| object.len() == 2)?
    } else {
        tag_of(object).ok()?
    };
    Some((name.into(), plain(value).into()))
}

/// The tag that an object in a list stands for: its name, else its only text, else its `id`.
fn tag_of<'a>(object: &'a [Entry<'_>]) -> Result<&'a str, Flaw> {
    let is_text = |text: &&str| !text.is_empty() && value(text).is_none();
    let mut texts = (object.iter().filter_map(|entry| entry.1.scalar())).filter(is_text);
    let unnamed = || match (texts.next(), texts.next()) {
        (Some(only), None) => Some(only),
        (None, _) => under(object, &["id"]),
        (Some(_), Some(_)) => None,
    };
    (under(object, &NAME_KEYS).or_else(unnamed))
        .ok_or("holds an object with no key `name`, `label` or `tag`")
}
