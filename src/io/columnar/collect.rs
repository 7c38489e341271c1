//! Choosing the columns of an Arrow schema that are wanted, and collecting their batches into a table.

use std::collections::HashSet;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Fields};

use super::arrays::{Budget, getter, item_type, require_readable};
use crate::data::Column;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::Parsed;
use crate::io::names::{Names, among, among_whole, is_unnamed};
use crate::io::table::{Kind, Source, Table, TableColumn, Value, Vectors};
use crate::io::{Limit, ReadOptions};
use crate::warning::Warning;

/// What a row counts as against the limit on unpacked bytes, beside its cells, since a file can claim rows at no cost.
const ROW_BYTES: u64 = 32;

/// Where one field's values go.
enum Sink {
    /// A column that is not read, but whose name the options may give.
    Unread(String),
    Column(TableColumn),
    Vectors(Vectors),
    /// A struct has a column for each of its fields, named as in `vitals.pulse`.
    Fields(Vec<Sink>),
}

pub(super) struct Collector<'a> {
    file: &'a BinaryFile,
    /// The caller's, with the column of tags if the file shows it.
    options: ReadOptions,
    sinks: Vec<Sink>,
    /// The places among the file's fields of those that are read.
    pub(super) wanted: Vec<usize>,
    nrows: usize,
    unpacked: u64,
    warnings: Vec<Warning>,
}

/// Says which columns are read, and which keep their lists and structs whole.
struct Choice<'a> {
    is_wanted: &'a dyn Fn(&str) -> bool,
    is_whole: &'a dyn Fn(&str) -> bool,
}

impl Choice<'_> {
    fn sink(&self, name: String, kind: &DataType) -> Parsed<Sink> {
        if !(self.is_wanted)(&name) {
            return Ok(Sink::Unread(name));
        }
        let is_split = !(self.is_whole)(&name);
        if let (DataType::Struct(fields), true) = (kind, is_split) {
            let part = |it: &arrow_schema::FieldRef| {
                self.sink(format!("{name}.{}", it.name().trim()), it.data_type())
            };
            return Ok(Sink::Fields(
                fields.iter().map(part).collect::<Parsed<_>>()?,
            ));
        }
        require_readable(kind).map_err(|fault| fault.in_column(&name))?;
        let is_number = |item: &DataType| item.is_numeric() || *item == DataType::Boolean;
        Ok(match kind {
            _ if is_split && item_type(kind).is_some_and(is_number) => {
                Sink::Vectors(Vectors::new(name))
            }
            DataType::Dictionary(..) => Sink::Column(TableColumn::new(name, Kind::Factor)),
            _ => Sink::Column(TableColumn::new(name, Kind::Untyped)),
        })
    }
}

/// pandas stores its row names so.
fn is_pandas_index(name: &str) -> bool {
    is_unnamed(name) || name.starts_with("__index_level_")
}

/// The only list of strings among the fields, if nothing else says where the labels are.
fn tags_among<'f>(fields: &'f Fields, options: &ReadOptions) -> Option<&'f str> {
    let trained = options.labels_in_training().unwrap_or_default();
    let trained: HashSet<&str> = trained.iter().map(String::as_str).collect();
    let has_label_column = fields.iter().any(|it| trained.contains(it.name().trim()));
    if options.locates_labels() || options.unlabelled || has_label_column {
        return None;
    }
    let mut taken = options.given_names();
    taken.extend((options.columns_in_training().unwrap_or_default().iter()).map(Column::name));
    let is_taken = among(&taken);
    let is_string = |item: &DataType| match item {
        DataType::Dictionary(_, values) => values.is_string(),
        _ => item.is_string(),
    };
    let lists = fields
        .iter()
        .filter(|it| item_type(it.data_type()).is_some_and(is_string));
    let mut names = lists
        .map(|it| it.name().trim())
        .filter(|name| !is_taken(name));
    names.next().filter(|_| names.next().is_none())
}

/// The fields, and the fields within structs, that the option `ignore` names. One that names none is refused later.
fn ignored_among(fields: &Fields, options: &ReadOptions) -> HashSet<String> {
    let mut open = Vec::from_iter(fields.iter().map(|it| (it.name().trim().to_owned(), it)));
    let mut paths = Vec::new();
    while let Some((path, field)) = open.pop() {
        if let DataType::Struct(parts) = field.data_type() {
            open.extend(
                parts
                    .iter()
                    .map(|it| (format!("{path}.{}", it.name().trim()), it)),
            );
        }
        paths.push(path);
    }
    let list = Vec::from_iter(paths.iter().map(String::as_str));
    let names = Names::new(&list, options);
    let named = |name| {
        names
            .select(std::slice::from_ref(name), "ignore")
            .unwrap_or_default()
    };
    (options
        .ignore
        .iter()
        .flat_map(named)
        .map(|at| list[at].into()))
    .collect()
}

impl<'a> Collector<'a> {
    pub(super) fn new(file: &'a BinaryFile, fields: &Fields, given: &ReadOptions) -> Parsed<Self> {
        given.limits.check(Limit::Columns, fields.len())?;
        let options = match tags_among(fields, given) {
            Some(name) => given.clone().tags(name),
            None => given.clone(),
        };
        // A name such as `vitals.pulse` also asks for `vitals`.
        let mut needed = options.wanted_names();
        for name in needed.clone() {
            needed.extend(name.match_indices('.').map(|(at, _)| &name[..at]));
        }
        let is_given = among(&options.given_names());
        let ignored = ignored_among(fields, &options);
        let is_named = |name: &str| {
            let tags = options.tags.as_deref();
            [options.id_column(), options.groups.as_deref(), tags].contains(&Some(name))
        };
        let are_all_named = options.columns_in_training().is_some()
            && (options.labels_in_training().is_some() || options.label_count.is_none());
        let choice = Choice {
            is_wanted: &|name| {
                let is_needed = !are_all_named || needed.contains(name) || is_given(name);
                is_named(name) || (is_needed && !ignored.contains(name))
            },
            is_whole: &among_whole(&options),
        };
        let (mut sinks, mut wanted, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for (at, field) in fields.iter().enumerate() {
            let name = field.name().trim();
            if is_pandas_index(name) && !needed.contains(name) {
                warnings.push(Warning::SkippedColumn { position: at + 1 });
                continue;
            }
            let sink = choice.sink(name.into(), field.data_type())?;
            wanted.extend((!matches!(sink, Sink::Unread(_))).then_some(at));
            sinks.push(sink);
        }
        Ok(Self {
            file,
            options: options.clone(),
            sinks,
            wanted,
            nrows: 0,
            unpacked: 0,
            warnings,
        })
    }

    /// Refuses further rows that the limits could not admit, before they are decoded.
    pub(super) fn require_room(&self, nrows: u64) -> Parsed<()> {
        let all = nrows.saturating_add(self.nrows as u64);
        (self.options.limits).check(Limit::Rows, all.try_into().unwrap_or(usize::MAX))?;
        let least = nrows.saturating_mul(ROW_BYTES + self.wanted.len() as u64);
        self.file
            .check_unpacked(self.unpacked.saturating_add(least))
    }

    /// The batch has the wanted fields.
    pub(super) fn add(&mut self, batch: &RecordBatch) -> Parsed<()> {
        self.require_room(batch.num_rows() as u64)?;
        self.unpacked += ROW_BYTES * batch.num_rows() as u64;
        let mut filling = Filling {
            file: self.file,
            first_row: self.nrows,
            unpacked: &mut self.unpacked,
        };
        let sinks = self.sinks.iter_mut();
        let sinks = sinks.filter(|sink| !matches!(sink, Sink::Unread(_)));
        if batch.num_columns() != self.wanted.len() {
            return Err(damaged("a column is absent"));
        }
        for (sink, array) in sinks.zip(batch.columns()) {
            filling.fill(sink, array, None)?;
        }
        self.nrows += batch.num_rows();
        Ok(())
    }

    pub(super) fn nrows(&self) -> usize {
        self.nrows
    }

    pub(super) fn finish(mut self) -> (Table, ReadOptions, Vec<Warning>) {
        let (mut columns, mut sinks) = (Vec::new(), self.sinks);
        sinks.reverse();
        while let Some(sink) = sinks.pop() {
            match sink {
                Sink::Column(column) => columns.push(column),
                Sink::Vectors(vectors) if !vectors.columns.is_empty() => {
                    columns.extend(vectors.columns)
                }
                Sink::Unread(name) => {
                    // Having no cells, it must not become a feature.
                    self.options.ignore.push(name.clone());
                    columns.push(TableColumn::new(name, Kind::Untyped))
                }
                Sink::Vectors(vectors) => {
                    columns.push(TableColumn::new(vectors.name, Kind::Untyped))
                }
                Sink::Fields(parts) => sinks.extend(parts.into_iter().rev()),
            }
        }
        let source = Source {
            bytes: self.file.size_as_text(self.unpacked),
            ..Source::default()
        };
        let table = Table::of_columns(columns, self.nrows, source);
        (table, self.options, self.warnings)
    }
}

/// Copies one batch's arrays into their sinks.
struct Filling<'a> {
    file: &'a BinaryFile,
    first_row: usize,
    unpacked: &'a mut u64,
}

impl Filling<'_> {
    /// `outer` has the rows in which a struct around the array is null.
    fn fill(
        &mut self,
        sink: &mut Sink,
        array: &dyn Array,
        outer: Option<&NullBuffer>,
    ) -> Parsed<()> {
        match sink {
            Sink::Unread(_) => Ok(()),
            Sink::Fields(parts) => {
                let nulls = NullBuffer::union(outer, array.nulls());
                let mut parts = parts.iter_mut().zip(array.as_struct().columns());
                parts.try_for_each(|(part, array)| self.fill(part, array, nulls.as_ref()))
            }
            Sink::Vectors(vectors) => self
                .copy(array, outer, |value| vectors.push(value))
                .map_err(|fault| fault.in_column(&vectors.name)),
            Sink::Column(column) => self
                .copy(array, outer, |value| {
                    let before = column.cells.bytes();
                    value.push_to(column)?;
                    Ok(column.cells.bytes() - before)
                })
                .map_err(|fault| fault.in_column(&column.name)),
        }
    }

    /// `push` gives the bytes that a value has taken.
    fn copy(
        &mut self,
        array: &dyn Array,
        outer: Option<&NullBuffer>,
        mut push: impl FnMut(Value<'_>) -> Parsed<usize>,
    ) -> Parsed<()> {
        let (get, most) = (getter(array)?, self.file.most_unpacked());
        for row in 0..array.len() {
            let value = match outer.is_some_and(|nulls| nulls.is_null(row)) {
                true => Ok(Value::NULL),
                false => get(row, &mut Budget::new(&self.file.limits)),
            };
            let bytes = value.and_then(&mut push);
            *self.unpacked += bytes.map_err(|fault| fault.at_row(self.first_row + row))? as u64;
            if *self.unpacked > most {
                self.file.check_unpacked(*self.unpacked)?;
            }
        }
        Ok(())
    }
}
