//! JSON Lines: an object on each line, whose keys are the columns.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::assemble::{push, require_room};
use super::fault::{Fault, Parsed, refuse};
use super::json::{Entry, Json, count_values, replace_lone_surrogates};
use super::limits::Limits;
use super::lines::Lines;
use super::names::{Names, among};
use super::table::{self, Grid, Visitor};
use super::{BlankLabels, Limit, ReadOptions};
use crate::data::MultiLabelData;
use crate::data::coding::numerals::Decimal;

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let mut text = lines.read_to_end()?;
    replace_lone_surrogates(&mut text);
    let mut objects = Objects {
        limits: options.limits,
        bytes: text.len(),
        ..Objects::default()
    };
    let mut whole = options.whole_columns();
    whole.extend(options.text_in_training());
    let is_whole = among(&whole);
    for (text, line) in text.lines().zip(1..).filter(|it| !it.0.trim().is_empty()) {
        (objects.add(text, line, &is_whole)).map_err(|fault| fault.at_line(line))?;
    }
    let Some(&(header_line, _)) = objects.rows.first() else {
        refuse!("the file is empty");
    };
    if options.needs_labels() {
        refuse!(
            "a JSON Lines file does not say which keys are labels: use the option `tags` or \
             `labels`, or `unlabelled` if there are none"
        );
    }
    let (names, lists) = objects.settle_columns();
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let mut defaults = vec![Cow::from(""); names.len()];
    // An empty cell would mean that the row has no tags, which JSON says with `[]`.
    if options.blank_labels != Some(BlankLabels::Absent) {
        let tags = Names::new(&names, options).tags();
        for at in tags.map_err(|fault| fault.at_line(header_line))? {
            defaults[at] = "null".into();
        }
    }
    let grid = Grid {
        names,
        is_numbered: false,
        rows: &|visit| objects.visit_rows(&defaults, visit),
        nrows: objects.rows.len(),
        bytes: text.len(),
        header_line,
        usual_decimal: Decimal::Point,
        lists,
        tag_prefix: None,
    };
    table::read(&grid, &options.clone().decimal('.'))
}

/// What is known of one key. A nested value's key is its path, such as `vitals.pulse`.
#[derive(Default)]
struct Key {
    name: String,
    last_line: usize,
    has_value: bool,
    /// The first line on which it holds a list that is not of numbers.
    list_line: Option<usize>,
    /// Its place among the columns, once they are settled.
    column: Option<usize>,
}

type Cells<'a> = Vec<(usize, Cow<'a, str>)>;

#[derive(Default)]
struct Objects<'a> {
    limits: Limits,
    bytes: usize,
    keys: Vec<Key>,
    places: HashMap<String, usize>,
    name_bytes: usize,
    /// The keys that have been taken apart.
    parents: HashSet<String>,
    /// Each row's line, and the cells that it gives, by key.
    rows: Vec<(usize, Cells<'a>)>,
    /// The line being read, and its cells so far.
    line: usize,
    cells: Cells<'a>,
}

/// Says whether a key's value is kept as one column.
type IsWhole<'a> = &'a dyn Fn(&str) -> bool;

impl<'a> Objects<'a> {
    fn add(&mut self, text: &'a str, line: usize, is_whole: IsWhole<'_>) -> Parsed<()> {
        /// The memory that a value takes while it is parsed, with its key and its column.
        const VALUE_BYTES: usize = 512;
        if text.len() > 1 << 16 {
            let values = count_values(text);
            self.limits.check(Limit::Columns, values)?;
            require_room(values * VALUE_BYTES)?;
        }
        self.line = line;
        for (key, value) in object(text)? {
            self.flatten(key.trim().into(), value, is_whole)?;
        }
        push(&mut self.rows, (line, std::mem::take(&mut self.cells)))?;
        self.limits.check(Limit::Rows, self.rows.len())?;
        // A key that a row lacks is a missing value there, which is stored.
        let cells = self.rows.len().saturating_mul(self.keys.len());
        let stored = cells.saturating_mul(size_of::<(usize, f64)>());
        self.limits.check_expansion(stored, self.bytes)
    }

    /// Makes a column of each value in an object, and of each number in a list.
    fn flatten(&mut self, name: String, value: Json<'a>, is_whole: IsWhole<'_>) -> Parsed<()> {
        let is_number = |item: &Json<'_>| matches!(item, Json::Bare(_) | Json::Null);
        let parts: Vec<Entry<'a>> = match value {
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

    fn put(&mut self, name: String, value: Json<'a>) -> Parsed<()> {
        let at = self.place(name)?;
        let key = &mut self.keys[at];
        if std::mem::replace(&mut key.last_line, self.line) == self.line {
            let fault = Fault::new("the object has this key twice: rename one");
            return Err(fault.in_column(&key.name));
        }
        let text = match value {
            Json::Null => return Ok(()),
            Json::Text(Cow::Borrowed(text)) => text.trim().into(),
            Json::Text(Cow::Owned(text)) => text.trim().to_owned().into(),
            Json::Bare(text) => text,
            Json::List(_) | Json::Object(_) => {
                key.list_line.get_or_insert(self.line);
                value.to_text()?.into()
            }
        };
        key.has_value = true;
        push(&mut self.cells, (at, text))
    }

    fn place(&mut self, name: String) -> Parsed<usize> {
        if let Some(&at) = self.places.get(&name) {
            return Ok(at);
        }
        self.name_bytes += name.len();
        self.limits.check_expansion(self.name_bytes, self.bytes)?;
        let at = self.keys.len();
        self.limits.check(Limit::Columns, at + 1)?;
        self.places.insert(name.clone(), at);
        push(&mut self.keys, Key::default())?;
        self.keys[at].name = name;
        Ok(at)
    }

    /// Gives the columns' names, and those that hold lists. A key that holds only objects and `null` is no column.
    fn settle_columns(&mut self) -> (Vec<String>, HashMap<usize, usize>) {
        let (mut names, mut lists) = (Vec::new(), HashMap::new());
        for key in &mut self.keys {
            if key.has_value || !self.parents.contains(&key.name) {
                key.column = Some(names.len());
                lists.extend(key.column.zip(key.list_line));
                names.push(key.name.clone());
            }
        }
        (names, lists)
    }

    /// `defaults` has what each column holds in a row that lacks its key.
    fn visit_rows(&self, defaults: &[Cow<'_, str>], visit: &mut Visitor<'_>) -> Parsed<()> {
        let mut row = Vec::new();
        for (line, cells) in &self.rows {
            defaults.clone_into(&mut row);
            for (key, text) in cells {
                if let Some(column) = self.keys[*key].column {
                    row[column] = Cow::Borrowed(text);
                }
            }
            visit(&row, *line)?;
        }
        Ok(())
    }
}

fn object(line: &str) -> Parsed<Vec<Entry<'_>>> {
    let cause = match Json::parse(line) {
        Ok(Json::Object(entries)) => return Ok(entries),
        Ok(_) => "this is no JSON object".into(),
        Err(cause) => format!("malformed JSON ({})", cause.replace(char::is_control, " ")),
    };
    let nan = match line.contains("NaN") {
        true => ", with `null` and not `NaN` for a missing value",
        false => "",
    };
    refuse!(
        "{cause}: each line must be one whole object{nan}, as pandas writes with \
         `to_json(orient=\"records\", lines=True)`"
    )
}
