//! The header of an ARFF file: its attributes, and its relation, whose name may say which are labels.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::{Cursor, Dialect};
use crate::error::quoted;
use crate::io::assemble::push;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::limits::{Limit, Limits};
use crate::io::lines::Lines;

#[derive(Default)]
pub(super) struct Header {
    pub(super) relation: Relation,
    /// What follows `@data` on its line, which Weka reads as a row.
    pub(super) first_row: String,
    pub(super) attributes: Vec<Attribute>,
    /// The number of values that the nominal attributes with more than two declare.
    categories: usize,
}

pub(super) struct Attribute {
    pub(super) name: String,
    pub(super) kind: AttributeType,
    pub(super) line: usize,
}

pub(super) enum AttributeType {
    Numeric,
    Nominal(Vec<String>),
    /// A kind that can only be left out, as a message calls it: "a string".
    Unusable(&'static str),
}

impl Header {
    /// Reads up to and including `@data`.
    pub(super) fn read(lines: &mut Lines<'_>, limits: &Limits) -> Parsed<Self> {
        let mut header = Self::default();
        lines.comment = Some('%');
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
        cursor.skip_commas();
        if cursor.peek().is_none() {
            return Ok(false);
        }
        match cursor.keyword()?.as_str() {
            "@relation" => {
                let name = match cursor.peek() {
                    Some(b'\'' | b'"') => cursor.word()?.into_owned() + cursor.rest(),
                    _ => cursor.rest().into(),
                };
                self.relation = Relation { name, line };
            }
            "@attribute" => {
                let name = cursor.word()?.into_owned();
                let kind = kind(cursor, lines, limits).map_err(|fault| fault.in_column(&name))?;
                if let AttributeType::Nominal(values) = &kind
                    && values.len() > 2
                {
                    self.categories += values.len();
                    limits.check(Limit::Columns, self.categories)?;
                }
                push(&mut self.attributes, Attribute { name, kind, line })?;
                limits.check(Limit::Columns, self.attributes.len())?;
            }
            "@data" if self.attributes.is_empty() => refuse!("no `@attribute` precedes `@data`"),
            "@data" => {
                self.first_row = cursor.rest().into();
                return Ok(true);
            }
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
}

/// Reads the type. What follows it, such as a range or a weight, has no effect on the data.
fn kind(mut cursor: Cursor<'_>, lines: &mut Lines<'_>, limits: &Limits) -> Parsed<AttributeType> {
    cursor.skip_commas();
    if cursor.eat(b'{') {
        let values = nominal_values(cursor.rest(), lines, limits)?;
        return Ok(match values.is_empty() {
            true => AttributeType::Unusable("an empty nominal"),
            false => AttributeType::Nominal(values),
        });
    }
    Ok(match cursor.keyword()?.as_str() {
        "numeric" | "real" | "integer" => AttributeType::Numeric,
        "string" => AttributeType::Unusable("a string"),
        "date" => AttributeType::Unusable("a date"),
        "relational" => {
            skip_relation(lines).map(|()| AttributeType::Unusable("a multi-instance"))?
        }
        other => refuse!(
            "expected `numeric`, `string`, `date` or `{{values}}` after the name, found {}: a \
             name with spaces needs quotes",
            quoted(other)
        ),
    })
}

/// Passes over the attributes inside a relational one, up to its `@end`.
fn skip_relation(lines: &mut Lines<'_>) -> Parsed<()> {
    let mut depth = 1;
    while depth > 0 {
        if !lines.advance()? {
            refuse!("this relational (multi-instance) attribute has no `@end`");
        }
        let mut cursor = Cursor::new(lines.text());
        match cursor.keyword()?.as_str() {
            "@end" => depth -= 1,
            "@attribute" if cursor.word().and(cursor.keyword())? == "relational" => depth += 1,
            _ => {}
        }
    }
    Ok(())
}

/// Reads from after `{` to `}`, which may be on a later line.
fn nominal_values(first: &str, lines: &mut Lines<'_>, limits: &Limits) -> Parsed<Vec<String>> {
    let mut values = Vec::new();
    let list = first.split_once('}').map_or(first, |(list, _)| list);
    let dialect = match list.contains(',') {
        true => Dialect::Commas,
        false => Dialect::Spaces,
    };
    let mut closed = extend_values(first, dialect, &mut values, limits)?;
    while !closed {
        if !lines.advance()? || lines.text().trim_start().starts_with('@') {
            refuse!("the list of values has no closing `}}`");
        }
        closed = extend_values(lines.text(), Dialect::Commas, &mut values, limits)?;
    }
    let mut seen = HashSet::new();
    if let Some(repeated) = values.iter().find(|value| !seen.insert(*value)) {
        refuse!("the value {} is declared twice", quoted(repeated));
    }
    Ok(values)
}

/// Adds the values on one line, and says whether the list ends there.
fn extend_values(
    text: &str,
    dialect: Dialect,
    values: &mut Vec<String>,
    limits: &Limits,
) -> Parsed<bool> {
    let mut cursor = Cursor::new(text);
    cursor.skip_commas();
    while !matches!(cursor.peek(), None | Some(b'{' | b'}')) {
        limits.check(Limit::Columns, values.len() + 1)?;
        let value = cursor.value(dialect)?;
        push(values, value.map_or("?".into(), String::from))?;
        cursor.skip_commas();
    }
    let closed = cursor.eat(b'}');
    cursor.weight()?;
    cursor.require_end().map(|()| closed)
}

/// The attribute filters that leave each attribute in its place. Any other may make `-C` stale.
const IN_PLACE: &str = "AddNoise AddValues AllFilter Center ChangeDateFormat DateToNumeric Discretize \
    MathExpression MergeInfrequentNominalValues MergeManyValues MergeNominalValues MergeTwoValues \
    MultiFilter NominalToString Normalize NumericCleaner NumericToBinary NumericToNominal \
    NumericTransform OrdinalToNumeric RenameAttribute RenameNominalValues ReplaceMissingValues \
    ReplaceMissingWithUserConstant ReplaceWithMissingValue SortLabels Standardize StringToNominal \
    SwapValues";

/// The relation's name, which holds MEKA's `-C` and the Weka filters applied since.
#[derive(Default)]
pub(super) struct Relation {
    pub(super) name: String,
    pub(super) line: usize,
}

impl Relation {
    /// The attributes, of `total`, that `-C n` (the first n) or `-C -n` (the last n) makes labels.
    pub(super) fn labels(&self, total: usize) -> Parsed<Option<Range<usize>>> {
        let Some(value) = self.option("-C").or_else(|| self.option("-c")) else {
            return Ok(None);
        };
        // Weka's filters append their names with no space between.
        let unsigned = value.strip_prefix('-').unwrap_or(value);
        let digits = unsigned.split(['-', '_']).next().unwrap_or_default();
        if let Some(count) = digits.parse().ok().filter(|it| (1..=total).contains(it)) {
            let first = if value.starts_with('-') {
                total - count
            } else {
                0
            };
            return Ok(Some(first..first + count));
        }
        let hint = match self.was_rearranged() {
            true => ", perhaps since a Weka filter removed some",
            false => "",
        };
        let cause = format!(
            "`-C` is followed by {}, which is no count of labels among {total} attributes{hint}: \
             correct it, or use the option `xml`, `labels` or `label_count`",
            quoted(value)
        );
        Err(Fault::new(cause).at_line(self.line))
    }

    fn option(&self, flag: &str) -> Option<&str> {
        let mut words = (self.name.split([' ', '\t', ':'])).filter(|word| !word.is_empty());
        let attached = words.find_map(|word| {
            (word.strip_prefix(flag)).filter(|attached| !attached.starts_with(char::is_alphabetic))
        })?;
        let value = Some(attached).filter(|it| !it.is_empty()).or(words.next());
        Some(value.unwrap_or_default())
    }

    /// Whether a filter may have added, moved or removed attributes, which leaves `-C` as it was.
    pub(super) fn was_rearranged(&self) -> bool {
        self.name.split("weka.filters.").skip(1).any(|call| {
            let end = call.find(|c: char| !c.is_ascii_alphanumeric() && c != '.');
            let (path, options) = call.split_at(end.unwrap_or(call.len()));
            let filter = path.rsplit('.').next().unwrap_or_default();
            // With `-D`, each bin becomes an attribute.
            let splits = filter == "Discretize" && options.contains("-D");
            let is_in_place = IN_PLACE.split(' ').any(|known| known == filter) && !splits;
            !is_in_place && !path.contains(".instance.")
        })
    }
}
