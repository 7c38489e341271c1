//! JSON Lines: an object on each line, whose keys are the columns.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use super::assemble::{push, require_room};
use super::fault::{Fault, Parsed, refuse};
use super::json::{Entry, Json, count_values, replace_lone_surrogates};
use super::lines::Lines;
use super::names::{Names, pattern};
use super::table::{self, Grid, RowSource, Visitor};
use super::{BlankLabels, Limit, ReadOptions};
use crate::data::MultiLabelData;
use crate::data::coding::numerals::Decimal;

pub(super) fn read(lines: &mut Lines<'_>, options: &ReadOptions) -> Parsed<MultiLabelData> {
    let mut text = lines.read_to_end()?;
    replace_lone_surrogates(&mut text);
    let mut objects = Objects::new(options, text.len());
    for (text, line) in text
        .lines()
        .zip(1..)
        .filter(|(text, _)| !text.trim().is_empty())
    {
        objects
            .add(text, line)
            .map_err(|fault| fault.at_line(line))?;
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
    let (names, lists) = objects
        .settle_columns()
        .map_err(|fault| fault.at_line(header_line))?;
    let grid = Grid {
        names: names.iter().map(String::as_str).collect(),
        is_numbered: false,
        rows: &objects,
        nrows: objects.rows.len(),
        bytes: text.len(),
        header_line,
        usual_decimal: Decimal::Point,
        lists,
        tag_prefix: None,
    };
    table::read(&grid, &options.clone().decimal('.'))
}

/// What is known of one key. That of a nested value is its path, such as `vitals.pulse`.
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

struct Objects<'a> {
    options: &'a ReadOptions,
    bytes: usize,
    keys: Vec<Key>,
    places: HashMap<String, usize>,
    name_bytes: usize,
    /// The keys that have been taken apart.
    parents: HashSet<String>,
    /// Each row's line, and the cells that it gives, by key.
    rows: Vec<(usize, Cells<'a>)>,
    /// What each column holds in a row that lacks it.
    defaults: Vec<Cow<'a, str>>,
}

impl<'a> Objects<'a> {
    fn new(options: &'a ReadOptions, bytes: usize) -> Self {
        Self {
            options,
            bytes,
            keys: Vec::new(),
            places: HashMap::new(),
            name_bytes: 0,
            parents: HashSet::new(),
            rows: Vec::new(),
            defaults: Vec::new(),
        }
    }

    fn add(&mut self, text: &'a str, line: usize) -> Parsed<()> {
        /// A value as it is parsed, with its key and its column.
        const VALUE_BYTES: usize = 512;
        if text.len() > 1 << 16 {
            let values = count_values(text);
            self.options.limits.check(Limit::Columns, values)?;
            require_room(values * VALUE_BYTES)?;
        }
        let mut cells = Cells::new();
        for (key, value) in object(text)? {
            self.flatten(key.trim().into(), value, line, &mut cells)?;
        }
        push(&mut self.rows, (line, cells))?;
        let (limits, nrows) = (&self.options.limits, self.rows.len());
        limits.check(Limit::Rows, nrows)?;
        // A key that a row lacks is a missing value there, which is stored.
        let cells = nrows.saturating_mul(self.keys.len());
        limits.check_expansion(cells.saturating_mul(size_of::<(usize, f64)>()), self.bytes)
    }

    /// Makes a column of each value in an object, and of each number in a list.
    fn flatten(
        &mut self,
        name: String,
        value: Json<'a>,
        line: usize,
        cells: &mut Cells<'a>,
    ) -> Parsed<()> {
        let is_number = |item: &Json<'_>| matches!(item, Json::Bare(_) | Json::Null);
        let is_nested = matches!(value, Json::List(_) | Json::Object(_));
        let parts: Vec<Entry<'a>> = match value {
            _ if !is_nested || self.is_wanted_whole(&name) => {
                return self.put(name, value, line, cells);
            }
            Json::Object(entries) => entries,
            Json::List(items) if items.iter().all(is_number) => (0usize..)
                .map(|at| at.to_string().into())
                .zip(items)
                .collect(),
            _ => return self.put(name, value, line, cells),
        };
        if parts.is_empty() {
            return self.put(name, Json::Null, line, cells);
        }
        for (key, part) in parts {
            self.flatten(format!("{name}.{}", key.trim()), part, line, cells)?;
        }
        self.parents.insert(name);
        Ok(())
    }

    fn put(
        &mut self,
        name: String,
        value: Json<'a>,
        line: usize,
        cells: &mut Cells<'a>,
    ) -> Parsed<()> {
        let at = self.place(name)?;
        let key = &mut self.keys[at];
        if std::mem::replace(&mut key.last_line, line) == line {
            return Err(
                Fault::new("the object has this key twice: rename one").in_column(&key.name)
            );
        }
        let text = match value {
            Json::Null => return Ok(()),
            Json::Text(Cow::Borrowed(text)) => text.trim().into(),
            Json::Text(Cow::Owned(text)) => text.trim().to_owned().into(),
            Json::Bare(text) => text,
            Json::List(_) | Json::Object(_) => {
                key.list_line.get_or_insert(line);
                value.to_text()?.into()
            }
        };
        key.has_value = true;
        push(cells, (at, text))
    }

    /// Whether the options name this key as one column.
    fn is_wanted_whole(&self, name: &str) -> bool {
        let tags = self
            .options
            .tags
            .iter()
            .flat_map(|list| list.split(',').chain([&**list]));
        let others = [
            &self.options.ignore,
            &self.options.categorical,
            &self.options.text,
        ];
        let others = others.into_iter().flatten().map(String::as_str);
        let is_named =
            |it: &str| it.trim() == name || pattern(it).is_some_and(|it| it.matches(name));
        (tags.chain(others).chain(self.options.text_in_training())).any(is_named)
    }

    fn place(&mut self, name: String) -> Parsed<usize> {
        if let Some(&at) = self.places.get(&name) {
            return Ok(at);
        }
        self.name_bytes += name.len();
        self.options
            .limits
            .check_expansion(self.name_bytes, self.bytes)?;
        self.options
            .limits
            .check(Limit::Columns, self.keys.len() + 1)?;
        self.places.insert(name.clone(), self.keys.len());
        push(
            &mut self.keys,
            Key {
                name,
                ..Key::default()
            },
        )?;
        Ok(self.keys.len() - 1)
    }

    /// Gives the columns' names, and those that hold lists. A `null` in an object's place is none.
    fn settle_columns(&mut self) -> Parsed<(Vec<String>, HashMap<usize, usize>)> {
        let (mut names, mut lists) = (Vec::new(), HashMap::new());
        for key in
            (self.keys.iter_mut()).filter(|key| key.has_value || !self.parents.contains(&key.name))
        {
            key.column = Some(names.len());
            lists.extend(key.column.zip(key.list_line));
            names.push(key.name.clone());
        }
        self.defaults = vec!["".into(); names.len()];
        // An empty cell would mean that the row has no tags, which JSON says with `[]`.
        if self.options.blank_labels != Some(BlankLabels::Absent) {
            let list: Vec<&str> = names.iter().map(String::as_str).collect();
            (Names::new(&list).tags(self.options)?.into_iter())
                .for_each(|at| self.defaults[at] = "null".into());
        }
        Ok((names, lists))
    }
}

impl RowSource for Objects<'_> {
    fn visit_rows(&self, visit: &mut Visitor<'_>) -> Parsed<()> {
        let mut row = Vec::new();
        for (line, cells) in &self.rows {
            row.clone_from(&self.defaults);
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
    let nan = if line.contains("NaN") {
        ", with `null` and not `NaN` for a missing value"
    } else {
        ""
    };
    refuse!(
        "{cause}: each line must be one whole object{nan}, as pandas writes with \
         `to_json(orient=\"records\", lines=True)`"
    )
}
