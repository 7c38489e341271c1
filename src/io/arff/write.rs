//! Writing ARFF, with the labels first.

use std::fmt::{self, Display};
use std::io::{self, Write};

use crate::data::CellValue;
use crate::io::output::{Number, Table};

pub(in crate::io) fn write(out: &mut impl Write, table: &Table<'_>) -> io::Result<()> {
    write_header(out, table)?;
    let data = table.data;
    let starts: Vec<usize> = table
        .columns
        .with_starts()
        .map(|(_, start)| start)
        .collect();
    for row in 0..data.nrows() {
        if data.features.is_sparse() {
            write_sparse(out, table, &starts, row)?;
        } else {
            let cells = table.labels(row).map(label_cell).chain(table.cells(row));
            write_list(out, cells.chain(table.names_of_row(row)).map(Value))?;
        }
        match data.weights().map(|weights| weights[row]) {
            Some(weight) if weight != 1.0 => writeln!(out, ",{{{}}}", Number(weight))?,
            _ => writeln!(out)?,
        }
    }
    Ok(())
}

fn write_header(out: &mut impl Write, table: &Table<'_>) -> io::Result<()> {
    match table.label_names.len() {
        0 => writeln!(out, "@relation data\n")?,
        labels => writeln!(out, "@relation 'data: -C {labels}'\n")?,
    }
    for name in &table.label_names {
        writeln!(out, "@attribute {} {{0,1}}", Text(name))?;
    }
    for column in table.columns.list() {
        write!(out, "@attribute {} ", Text(column.name()))?;
        match column.categories() {
            None => writeln!(out, "numeric")?,
            Some(categories) => {
                write!(out, "{{")?;
                write_list(out, categories.iter().map(|category| Text(category)))?;
                writeln!(out, "}}")?;
            }
        }
    }
    for (name, _) in &table.row_names {
        writeln!(out, "@attribute {} string", Text(name))?;
    }
    writeln!(out, "\n@data")
}

/// `starts` has the first feature of each column.
fn write_sparse(
    out: &mut impl Write,
    table: &Table<'_>,
    starts: &[usize],
    row: usize,
) -> io::Result<()> {
    let stored = table.data.features.stored_row(row);
    let column_of = |(feature, _)| starts.partition_point(|&start| start <= feature) - 1;
    let mut columns: Vec<usize> = stored.nonzeros().map(column_of).collect();
    columns.dedup();
    let labels = table.labels(row).enumerate();
    let labels = labels.filter(|(_, label)| *label != Some(false));
    let features = columns.into_iter().map(|at| {
        let cell = table.columns.list()[at].decode(stored, starts[at]);
        Entry(table.label_names.len() + at, Value(cell))
    });
    let labels = labels.map(|(at, label)| Entry(at, Value(label_cell(label))));
    let names = (table.label_names.len() + starts.len()..).zip(table.names_of_row(row));
    let names = names.map(|(at, name)| Entry(at, Value(name)));
    write!(out, "{{")?;
    write_list(out, labels.chain(features).chain(names))?;
    write!(out, "}}")
}

fn write_list(out: &mut impl Write, items: impl Iterator<Item = impl Display>) -> io::Result<()> {
    for (at, item) in items.enumerate() {
        write!(out, "{}{item}", if at == 0 { "" } else { "," })?;
    }
    Ok(())
}

fn label_cell<'a>(label: Option<bool>) -> CellValue<'a> {
    label.map_or(CellValue::Missing, |label| CellValue::Number(label.into()))
}

struct Entry<'a>(usize, Value<'a>);

impl Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0, self.1)
    }
}

struct Value<'a>(CellValue<'a>);

impl Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            CellValue::Number(number) => Number(number).fmt(f),
            CellValue::Category(text) => Text(text).fmt(f),
            CellValue::Missing => f.write_str("?"),
        }
    }
}

/// A name or a category, quoted unless it is plain.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_alphanumeric() || "_-+./".contains(c);
        if !self.0.is_empty() && self.0.chars().all(is_plain) {
            return f.write_str(self.0);
        }
        // liac-arff leaves the escapes in a name, so take the quote that needs none.
        let quote = if self.0.contains('\'') { '"' } else { '\'' };
        write!(f, "{quote}")?;
        for character in self.0.chars() {
            match character {
                '\n' | '\r' | '\t' | '\\' => write!(f, "{}", character.escape_default())?,
                _ if character == quote => write!(f, "\\{quote}")?,
                _ => write!(f, "{character}")?,
            }
        }
        write!(f, "{quote}")
    }
}
