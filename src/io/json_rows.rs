//! JSON objects whose keys are the columns: one on each line, or all in one array.

use std::collections::{HashMap, HashSet};

use super::assemble::{push, require_room};
use super::fault::{Fault, Parsed, refuse};
use super::json::{Entry, Json, count_values, for_each_item, malformed, replace_lone_surrogates};
use super::limits::Limits;
use super::lines::Lines;
use super::names::among_whole;
use super::table::{self, Cell, Kind, Source, Table, TableColumn};
use super::{Limit, ReadOptions};
use crate::data::MultiLabelData;

const AS_RECORDS: &str = "as pandas writes with `to_json(orient=\"records\")`";

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let mut text = lines.read_to_end()?;
    replace_lone_surrogates(&mut text);
    let mut objects = Objects {
        limits: options.limits,
        bytes: text.len(),
        ..Objects::default()
    };
    let is_whole = among_whole(options);
    let is_array = text.trim_start().starts_with('[');
    if is_array {
        for_each_item(&text, &mut |item, line| {
            let row = objects.lines.len();
            let within = options.limits.check(Limit::LineBytes, item.len());
            let added = within.and_then(|()| objects.add(item, line, &is_whole));
            added.map_err(|fault| fault.at_line(line).at_row(row))
        })?;
    } else {
        for (text, line) in text.lines().zip(1..).filter(|it| !it.0.trim().is_empty()) {
            (objects.add(text, line, &is_whole)).map_err(|fault| fault.at_line(line))?;
        }
    }
    match objects.lines.len() {
        0 if is_array => refuse!("the file has no rows of data"),
        0 => refuse!("the file is empty"),
        1 if !is_array && has_an_object_for_each_column(&text) => {
            refuse!(
                "the file has an object for each column: it needs one for each row, {AS_RECORDS}"
            )
        }
        _ if options.needs_labels() => refuse!(
            "a JSON file does not say which keys are labels: use the option `tags` or \
             `labels`, or `unlabelled` if there are none"
        ),
        _ => drop(text),
    }
    table::read(&objects.into_table(), &options.clone().decimal('.'))
}

/// By default, pandas writes `{"text": {"0": "a", "1": "b"}, ..}`, which would pass for one row.
fn has_an_object_for_each_column(text: &str) -> bool {
    let is_by_row = |(_, value): &Entry<'_>| match value {
        Json::Object(rows) => rows.iter().all(|row| row.0.parse::<u64>().is_ok()),
        _ => false,
    };
    object(text).is_ok_and(|columns| !columns.is_empty() && columns.iter().all(is_by_row))
}

#[derive(Default)]
struct Objects {
    limits: Limits,
    bytes: usize,
    /// One for each key. A nested value's key is its path, such as `vitals.pulse`.
    columns: Vec<TableColumn>,
    places: HashMap<String, usize>,
    name_bytes: usize,
    /// The keys that have been taken apart.
    parents: HashSet<String>,
    /// The line on which each finished row starts.
    lines: Vec<usize>,
}

/// Says whether a key's value is kept as one column.
type IsWhole<'a> = &'a dyn Fn(&str) -> bool;

impl Objects {
    fn add(&mut self, text: &str, line: usize, is_whole: IsWhole<'_>) -> Parsed<()> {
        /// The memory that a value takes while it is parsed, with its key and its column.
        const VALUE_BYTES: usize = 512;
        if text.len() > 1 << 16 {
            let values = count_values(text);
            self.limits.check(Limit::Columns, values)?;
            require_room(values * VALUE_BYTES)?;
        }
        for (key, value) in object(text)? {
            self.flatten(key.trim().into(), value, is_whole)?;
        }
        push(&mut self.lines, line)?;
        self.limits.check(Limit::Rows, self.lines.len())?;
        // A key that a row lacks is a missing value there, which is stored.
        let cells = self.lines.len().saturating_mul(self.columns.len());
        let stored = cells.saturating_mul(size_of::<(usize, f64)>());
        self.limits.check_expansion(stored, self.bytes)
    }

    /// Makes a column of each value in an object, and of each number in a list.
    fn flatten(&mut self, name: String, value: Json<'_>, is_whole: IsWhole<'_>) -> Parsed<()> {
        let is_number = |item: &Json<'_>| matches!(item, Json::Bare(_) | Json::Null);
        let parts: Vec<Entry<'_>> = match value {
            Json::Object(entries) if !is_whole(&name) => entries,
            Json::List(items) if !is_whole(&name) && items.iter().all(is_number) => {
                let keys = (0usize..).map(|at| at.to_string().into());
                keys.zip(items).collect()
            }
            _ => return self.put(name, value),
        };
        if parts.is_empty() {
            return self.put(name, Json::Null);
        }
        for (key, part) in parts {
            self.flatten(format!("{name}.{}", key.trim()), part, is_whole)?;
        }
        self.parents.insert(name);
        Ok(())
    }

    fn put(&mut self, name: String, value: Json<'_>) -> Parsed<()> {
        let at = self.place(name)?;
        let (column, row) = (&mut self.columns[at], self.lines.len());
        if column.cells.len() > row {
            let fault = Fault::new("the object has this key twice: rename one");
            return Err(fault.in_column(&column.name));
        }
        column.cells.pad(row)?;
        match &value {
            Json::Null => column.cells.push(Cell::Null),
            Json::Text(text) | Json::Bare(text) => column.cells.push(Cell::Text(text.trim())),
            Json::List(_) | Json::Object(_) => column.push_list(&value.to_text()?),
        }
    }

    fn place(&mut self, name: String) -> Parsed<usize> {
        if let Some(&at) = self.places.get(&name) {
            return Ok(at);
        }
        self.name_bytes += name.len();
        self.limits.check_expansion(self.name_bytes, self.bytes)?;
        let at = self.columns.len();
        self.limits.check(Limit::Columns, at + 1)?;
        self.places.insert(name.clone(), at);
        push(&mut self.columns, TableColumn::new(name, Kind::Untyped))?;
        Ok(at)
    }

    /// A key that holds only objects and `null` is no column.
    fn into_table(mut self) -> Table {
        let has_value = |it: &TableColumn| it.cells.iter().any(|cell| !matches!(cell, Cell::Null));
        (self.columns).retain(|it| !self.parents.contains(&it.name) || has_value(it));
        let (nrows, header_line) = (self.lines.len(), self.lines.first().copied());
        // Where rows share a line, only their numbers tell them apart.
        if !self.lines.is_sorted_by(|a, b| a < b) {
            self.lines = Vec::new();
        }
        let source = Source {
            lines: self.lines,
            header_line,
            bytes: self.bytes,
            has_unknown_nulls: true,
            ..Source::default()
        };
        Table::of_columns(self.columns, nrows, source)
    }
}

fn object(text: &str) -> Parsed<Vec<Entry<'_>>> {
    let cause = match Json::parse(text) {
        Ok(Json::Object(entries)) => return Ok(entries),
        Ok(_) => "this is no JSON object".into(),
        Err(cause) => malformed(&cause, text),
    };
    refuse!("{cause}: each line, or each item of one array, must be one whole object, {AS_RECORDS}")
}
