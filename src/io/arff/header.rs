//! The relation and the attributes of an ARFF file.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::{Cursor, Spaces};
use crate::error::quoted;
use crate::io::assemble::push;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::limits::{Limit, Limits};
use crate::io::lines::Lines;

#[derive(Default)]
pub(super) struct Header {
    relation: String,
    relation_line: usize,
    pub(super) attributes: Vec<Attribute>,
    /// The number of values that the nominal attributes with more than two declare.
    categories: usize,
}

pub(super) struct Attribute {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) line: usize,
}

pub(super) enum Kind {
    Numeric,
    Nominal(Vec<String>),
    /// A string or a date, by its keyword.
    Text(&'static str),
}

impl Header {
    /// Reads up to and including `@data`.
    pub(super) fn read(lines: &mut Lines<'_>, limits: &Limits) -> Parsed<Self> {
        let mut header = Self::default();
        while lines.advance()? {
            let line = lines.number();
            if (header.declare(lines, limits)).map_err(|fault| fault.at_line(line))? {
                header.require_distinct_names()?;
                return Ok(header);
            }
        }
        refuse!("the file ends before its `@data` line")
    }

    /// Takes in the current line, and says whether it is `@data`.
    fn declare(&mut self, lines: &mut Lines<'_>, limits: &Limits) -> Parsed<bool> {
        let (line, text) = (lines.number(), lines.text().to_owned());
        let mut cursor = Cursor::new(&text);
        if cursor.peek().is_none() {
            return Ok(false);
        }
        match cursor.word()?.to_ascii_lowercase().as_str() {
            "@relation" => {
                self.relation = match cursor.peek() {
                    Some(b'\'' | b'"') => cursor.word()?.into_owned() + cursor.rest(),
                    _ => cursor.rest().into(),
                };
                self.relation_line = line;
            }
            "@attribute" => {
                let name = cursor.word()?.into_owned();
                let kind = kind(cursor, lines, limits).map_err(|fault| fault.in_column(&name))?;
                if let Kind::Nominal(values) = &kind
                    && values.len() > 2
                {
                    self.categories += values.len();
                    limits.check(Limit::Columns, self.categories)?;
                }
                push(&mut self.attributes, Attribute { name, kind, line })?;
                limits.check(Limit::Columns, self.attributes.len())?;
            }
            "@data" if self.attributes.is_empty() => refuse!("no `@attribute` precedes `@data`"),
            "@data" => return cursor.require_end().map(|()| true),
            _ => refuse!(
                "expected `@relation`, `@attribute` or `@data`, found {}",
                quoted(&text)
            ),
        }
        Ok(false)
    }

    fn require_distinct_names(&self) -> Parsed<()> {
        let mut seen = HashSet::new();
        match self.attributes.iter().find(|it| !seen.insert(&it.name)) {
            None => Ok(()),
            Some(repeated) => {
                let fault = Fault::new("an earlier attribute has this name too: rename one");
                Err(fault.at_line(repeated.line).in_column(&repeated.name))
            }
        }
    }

    /// The attributes that `-C n` (the first n) or `-C -n` (the last n) makes labels.
    pub(super) fn meka_labels(&self) -> Parsed<Option<Range<usize>>> {
        let mut words = self
            .relation
            .split([' ', '\t', ':'])
            .filter(|word| !word.is_empty());
        let Some(attached) = words.find_map(|word| {
            let attached = word.strip_prefix("-C")?;
            (!attached.starts_with(char::is_alphabetic)).then_some(attached)
        }) else {
            return Ok(None);
        };
        let value = Some(attached).filter(|it| !it.is_empty()).or(words.next());
        let value = value.unwrap_or_default();
        // Weka's filters append their names with no space between.
        let unsigned = value.strip_prefix('-').unwrap_or(value);
        let digits = unsigned.split(['-', '_']).next().unwrap_or_default();
        let total = self.attributes.len();
        match digits.parse::<usize>() {
            Ok(count) if (1..=total).contains(&count) => Ok(Some(match value.starts_with('-') {
                true => total - count..total,
                false => 0..count,
            })),
            _ => Err(Fault::new(format!(
                "`-C` is followed by {}, which is no count of labels among {total} attributes: \
                 correct it, or use the option `xml` or `labels`",
                quoted(value)
            ))
            .at_line(self.relation_line)),
        }
    }

    /// Whether a Weka filter has removed or moved attributes, which leaves `-C` as it was.
    pub(super) fn was_rearranged(&self) -> bool {
        let filters = ["attribute.Remove", "attribute.Reorder", "attribute.Add"];
        filters.iter().any(|filter| self.relation.contains(filter))
    }
}

fn kind(mut cursor: Cursor<'_>, lines: &mut Lines<'_>, limits: &Limits) -> Parsed<Kind> {
    if cursor.eat(b'{') {
        return nominal_values(cursor.rest(), lines, limits).map(Kind::Nominal);
    }
    let keyword = cursor.word()?;
    let kind = match keyword.to_ascii_lowercase().as_str() {
        "numeric" | "real" | "integer" => Kind::Numeric,
        "string" => Kind::Text("string"),
        "date" => return Ok(Kind::Text("date")),
        "relational" => refuse!("relational (multi-instance) attributes cannot be read"),
        _ => refuse!(
            "expected `numeric`, `string`, `date` or `{{values}}` after the name, found {}: a \
             name with spaces needs quotes",
            quoted(&keyword)
        ),
    };
    // Older files follow a numeric type with its range.
    if !matches!(cursor.peek(), Some(b'[' | b'(')) {
        cursor.require_end()?;
    }
    Ok(kind)
}

/// Reads from after `{` to `}`, which may be on a later line.
fn nominal_values(first: &str, lines: &mut Lines<'_>, limits: &Limits) -> Parsed<Vec<String>> {
    let mut values = Vec::new();
    let spaces = if first.contains(',') {
        Spaces::Join
    } else {
        Spaces::Separate
    };
    let mut closed = extend_values(first, spaces, &mut values, limits)?;
    while !closed {
        if !lines.advance()? || lines.text().trim_start().starts_with('@') {
            refuse!("the list of values has no closing `}}`");
        }
        closed = extend_values(lines.text(), Spaces::Join, &mut values, limits)?;
    }
    let mut seen = HashSet::new();
    if let Some(repeated) = values.iter().find(|value| !seen.insert(*value)) {
        refuse!("the value {} is declared twice", quoted(repeated));
    }
    if values.is_empty() {
        refuse!("the list of values is empty");
    }
    Ok(values)
}

/// Adds the values on one line, and says whether the list ends there.
fn extend_values(
    text: &str,
    spaces: Spaces,
    values: &mut Vec<String>,
    limits: &Limits,
) -> Parsed<bool> {
    let (mut cursor, mut found) = (Cursor::new(text), Vec::new());
    cursor.list(spaces, &mut found)?;
    limits.check(Limit::Columns, values.len() + found.len())?;
    for value in found {
        push(values, value.map_or("?".into(), String::from))?;
    }
    let closed = cursor.eat(b'}');
    cursor.require_end().map(|()| closed)
}
