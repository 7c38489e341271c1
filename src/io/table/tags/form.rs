//! The form of one cell of tags: plain text, or a list as some program printed it.

use std::borrow::Cow;

use super::printed_lists::{
    CUT_SHORT, Flaw, call_arguments, closer, is_atom, is_ellipsis, is_null, parse_python, plain,
    postgres_items, string_start, value,
};
use super::separator::{NO_SEPARATOR, USUAL, pieces};
use crate::io::ReadOptions;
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
    pub(super) fn of(cell: &'a str, style: Style, options: &ReadOptions) -> Result<Self, Flaw> {
        let separator = options.tag_separator.as_deref();
        let takes_scores = options.label_threshold.is_some();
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
        if let Some(items) = postgres_items(cell).filter(|_| separator.is_none_or(|it| it == ",")) {
            return Ok(Self::Items(items));
        }
        if call_arguments(cell).is_some() {
            return Self::of_value(&parse_python(cell)?, takes_scores);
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
            return Self::of_value(&json.or_else(|_| parse_python(cell))?, takes_scores);
        }
        // `(no genres listed)` and `[old] news` are tags.
        let is_list = |inside: &&str| {
            let is_whole = closer != ')' || inside.is_empty() || inside.contains(',');
            is_whole && inside.len() == head.len()
        };
        let Some(inside) = inside.filter(is_list) else {
            let is_unclosed = head.len() + 1 == cell.len() && !head.contains([')', ']']);
            return match is_unclosed && head.contains(',') {
                true => Err(CUT_SHORT),
                false => Ok(Self::Plain(cell)),
            };
        };
        match spaced(inside).all(is_atom) {
            true if spaced(inside).any(is_ellipsis) => Err(CUT_SHORT),
            true => Ok(Self::Numbers(inside)),
            false if inside.split(',').any(|item| is_ellipsis(item.trim())) => Err(CUT_SHORT),
            false => Ok(Self::Bracketed(inside)),
        }
    }

    fn of_value(value: &Json<'_>, takes_scores: bool) -> Result<Self, Flaw> {
        let objects = match value {
            Json::List(items) => &items[..],
            _ => std::slice::from_ref(value),
        };
        if let Some(paths) = taxonomy_paths(objects) {
            return Ok(Self::Items(paths));
        }
        let entries: Option<Vec<_>> = objects.iter().map(tag_and_value).collect();
        if let Some(entries) = entries.filter(|it| !it.is_empty()) {
            let is_score = |entry: &(String, String)| {
                self::value(&entry.1).is_some_and(|it| it != 0.0 && it.abs() != 1.0)
            };
            return match !takes_scores && entries.iter().any(is_score) {
                true => Err(SCORED),
                false => Ok(Self::Keyed(entries)),
            };
        }
        match value {
            Json::List(items) => match &items[..] {
                [only @ Json::List(_)] => Self::of_value(only, takes_scores),
                // As in `Counter({..})`.
                [Json::Object(object)] if tag_of(object).is_err() => {
                    Self::of_object(object, takes_scores)
                }
                _ => Self::of_items(items),
            },
            Json::Object(object) => Self::of_object(object, takes_scores),
            _ => Self::of_items(objects),
        }
    }

    fn of_items(items: &[Json<'_>]) -> Result<Self, Flaw> {
        let mut tags = Vec::new();
        for item in items {
            let tag = match item {
                Json::Object(object) => tag_of(object)?,
                _ => item.scalar().ok_or("holds other lists")?,
            };
            tags.push(plain(tag).to_owned().into());
        }
        Ok(Self::Items(tags))
    }

    fn of_object(object: &[Entry<'_>], takes_scores: bool) -> Result<Self, Flaw> {
        let entry =
            |(key, value): &Entry<'_>| Some((key.trim().into(), atom(value.scalar()?)?.into()));
        if let Some(entries) = object.iter().map(entry).collect() {
            return Ok(Self::Keyed(entries));
        }
        match (under(object, &NAME_KEYS), object) {
            (Some(name), _) => Ok(Self::Items(vec![name.to_owned().into()])),
            (None, [(_, list @ Json::List(_))]) => Self::of_value(list, takes_scores),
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

    pub(super) fn items(&self, separator: &str) -> Vec<&str> {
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

/// The plain form of a number, a truth value or a null, which may be empty. `None` for any other text.
fn atom(text: &str) -> Option<&str> {
    (text.is_empty() || is_atom(text)).then(|| plain(text))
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
    let follows_atom =
        |it: &str| (it.split_whitespace().find(|it| !is_atom(it))).is_some_and(is_marked);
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
    if let Some((first, last)) = cell.split_once(':').filter(|_| has_numbers)
        && let (Ok(first), Ok(last)) = (first.parse::<u32>(), last.parse::<u32>())
        && (1..=LONGEST_RANGE).contains(&last.abs_diff(first))
    {
        let ids = first.min(last)..=first.max(last);
        return ids.map(|id| id.to_string().into()).collect();
    }
    pieces(cell, NO_SEPARATOR)
        .into_iter()
        .map(Cow::from)
        .collect()
}

/// The tags of Label Studio's `{"taxonomy": [["weather", "cold"]]}`. Each is a whole path, as in `weather/cold`, since two
/// branches may end in the same name.
fn taxonomy_paths(objects: &[Json<'_>]) -> Option<Vec<Cow<'static, str>>> {
    let mut tags = Vec::new();
    for object in objects {
        let Json::Object(entries) = object else {
            return None;
        };
        let (_, Json::List(paths)) = entries.iter().find(|entry| entry.0 == "taxonomy")? else {
            return None;
        };
        for path in paths {
            let Json::List(steps) = path else {
                return None;
            };
            let steps: Option<Vec<&str>> = steps.iter().map(Json::scalar).collect();
            tags.push(steps?.join("/").into());
        }
    }
    Some(tags)
}

/// The value under the first of these keys that the object has.
fn under<'a>(object: &'a [Entry<'_>], keys: &[&str]) -> Option<&'a str> {
    let find = |key: &&str| object.iter().find(|it| it.0.eq_ignore_ascii_case(key));
    keys.iter().find_map(find)?.1.scalar()
}

/// The parts of an object such as `{"label": "a", "value": 0}`.
fn tag_and_value(item: &Json<'_>) -> Option<(String, String)> {
    let Json::Object(object) = item else {
        return None;
    };
    let value = atom(under(object, &VALUE_KEYS)?)?;
    let is_dictionary = (object.iter()).all(|entry| entry.1.scalar().and_then(atom).is_some());
    let name = if is_dictionary {
        under(object, &NAME_KEYS[1..2]).filter(|_| object.len() == 2)?
    } else {
        tag_of(object).ok()?
    };
    Some((name.into(), value.into()))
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
