//! A JSON value that keeps its keys' order, a repeated key, and each number's text.

use std::borrow::Cow;

use json_event_parser::{
    JsonEvent as Event, LowLevelJsonParser, SliceJsonParser, WriterJsonSerializer,
};

use super::fault::{Fault, Parsed};

/// The nesting is limited, since values are flattened and dropped by recursion.
const DEEPEST: usize = 64;

pub(super) type Entry<'a> = (Cow<'a, str>, Json<'a>);

pub(super) enum Json<'a> {
    Null,
    Text(Cow<'a, str>),
    /// A number, `true` or `false`.
    Bare(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<Entry<'a>>),
}

/// The values in a text, counted without the memory that parsing takes.
pub(super) fn count_values(text: &str) -> usize {
    let events = SliceJsonParser::new(text.as_bytes()).map_while(Result::ok);
    events
        .filter(|it| !matches!(it, Event::ObjectKey(_) | Event::EndArray | Event::EndObject))
        .count()
}

/// Whether the text starts as an array of objects does.
pub(super) fn starts_json_array(text: &str) -> bool {
    let inside = text.trim_start().strip_prefix('[');
    let object = inside.and_then(|it| it.trim_start().strip_prefix('{'));
    object.is_some_and(|it| it.trim_start().starts_with(['"', '}']) || it.trim().is_empty())
}

/// Words a parser's complaint about `text`.
pub(super) fn malformed(cause: &str, text: &str) -> String {
    let cause = cause.replace(char::is_control, " ");
    match text.contains("NaN") {
        true => format!("malformed JSON ({cause}; write `null` and not `NaN` for a missing value)"),
        false => format!("malformed JSON ({cause})"),
    }
}

/// Gives the visitor the text of each item of an array, and the line on which it starts. No item is held in memory.
pub(super) fn for_each_item(
    array: &str,
    visit: &mut dyn FnMut(&str, usize) -> Parsed<()>,
) -> Parsed<()> {
    let mut parser = LowLevelJsonParser::new();
    let (mut at, mut depth, mut item_start) = (0, 0, 0);
    let (mut line, mut counted) = (1, 0);
    loop {
        let result = parser.parse_next(&array.as_bytes()[at..], true);
        if depth == 1 {
            item_start = at;
        }
        at += result.consumed_bytes;
        let Some(event) = result.event else {
            return Ok(());
        };
        let event = event.map_err(|error| {
            let place = error.location().start;
            let near = array.get(place.offset as usize..).unwrap_or_default();
            let cause = format!("{}, at character {}", error.message(), place.column + 1);
            let cause = malformed(&cause, near.get(..3).unwrap_or_default());
            Fault::new(cause).at_line(place.line as usize + 1)
        })?;
        match event {
            Event::StartArray | Event::StartObject => depth += 1,
            Event::EndArray | Event::EndObject => depth -= 1,
            _ => {}
        }
        if depth == 1 && event != Event::StartArray {
            let item = array[item_start..at].trim_start_matches([',', ' ', '\t', '\n']);
            let start = at - item.len();
            line += memchr::memchr_iter(b'\n', &array.as_bytes()[counted..start]).count();
            counted = start;
            visit(item, line)?;
        }
    }
}

/// A program that cuts a text in the middle of an emoji leaves half of its pair of escapes, which becomes U+FFFD.
pub(super) fn replace_lone_surrogates(text: &mut String) {
    let code = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut at = 0;
    while let Some(escape) = memchr::memchr(b'\\', text.as_bytes().get(at..).unwrap_or_default()) {
        at += escape;
        match (code(text, at), code(text, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 6,
            (Some(0xD800..=0xDFFF), _) => text.replace_range(at..at + 6, "\\uFFFD"),
            _ => {}
        }
        at += 2;
    }
}

impl<'a> Json<'a> {
    /// The error says what is wrong, and where.
    pub(super) fn parse(text: &'a str) -> Result<Self, String> {
        // The lists and objects begun so far, each with the key that it will have.
        let mut open: Vec<(Option<Cow<'a, str>>, Self)> = Vec::new();
        let (mut key, mut whole) = (None, None);
        for event in SliceJsonParser::new(text.as_bytes()) {
            let event = event.map_err(|error| {
                let byte = error.location().start.offset + 1;
                format!("{}, at byte {byte}", error.message())
            })?;
            let value = match event {
                Event::Null => Self::Null,
                Event::String(text) => Self::Text(text),
                Event::Number(text) => Self::Bare(text),
                Event::Boolean(truth) => Self::Bare(if truth { "true" } else { "false" }.into()),
                Event::ObjectKey(name) => {
                    key = Some(name);
                    continue;
                }
                Event::StartArray | Event::StartObject if open.len() == DEEPEST => {
                    return Err(format!("over {DEEPEST} levels of nesting"));
                }
                Event::StartArray => {
                    open.push((key.take(), Self::List(Vec::new())));
                    continue;
                }
                Event::StartObject => {
                    open.push((key.take(), Self::Object(Vec::new())));
                    continue;
                }
                Event::EndArray | Event::EndObject => {
                    let closed;
                    (key, closed) = open.pop().ok_or("a bracket that closes nothing")?;
                    closed
                }
            };
            match open.last_mut() {
                Some((_, Self::List(items))) => items.push(value),
                Some((_, Self::Object(entries))) => {
                    entries.push((key.take().unwrap_or_default(), value))
                }
                _ => whole = Some(value),
            }
        }
        whole.ok_or_else(|| "no whole value".into())
    }

    /// A single value's text, which is empty for a null. It may be wrapped, as in `np.str_('a')`.
    pub(super) fn scalar(&self) -> Option<&str> {
        match self {
            Self::Null => Some(""),
            Self::Text(text) | Self::Bare(text) => Some(text.trim()),
            Self::List(items) if items.len() == 1 => items[0].scalar(),
            Self::List(_) | Self::Object(_) => None,
        }
    }

    pub(super) fn to_text(&self) -> std::io::Result<String> {
        let mut out = WriterJsonSerializer::new(Vec::new());
        self.write(&mut out)?;
        String::from_utf8(out.finish()?).map_err(std::io::Error::other)
    }

    fn write(&self, out: &mut WriterJsonSerializer<Vec<u8>>) -> std::io::Result<()> {
        let last = match self {
            Self::Null => Event::Null,
            Self::Text(text) => Event::String(Cow::Borrowed(text)),
            Self::Bare(text) if ["true", "false"].contains(&&**text) => {
                Event::Boolean(text == "true")
            }
            Self::Bare(text) => Event::Number(Cow::Borrowed(text)),
            Self::List(items) => {
                out.serialize_event(Event::StartArray)?;
                items.iter().try_for_each(|item| item.write(out))?;
                Event::EndArray
            }
            Self::Object(entries) => {
                out.serialize_event(Event::StartObject)?;
                for (key, value) in entries {
                    out.serialize_event(Event::ObjectKey(Cow::Borrowed(key)))?;
                    value.write(out)?;
                }
                Event::EndObject
            }
        };
        out.serialize_event(last)
    }
}
