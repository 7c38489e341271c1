//! Writing ARFF, with the labels first.

use std::fmt::{self, Display};
use std::io::{self, Write};

use crate::data::CellValue;
use crate::io::output::{NamedRows, Number};

pub(in crate::io) fn write(out: &mut impl Write, table: &NamedRows<'_>) -> io::Result<()> {
    write_header(out, table)?;
    let (data, nlabels) = (table.data, table.label_names.len());
    let starts = Vec::from_iter(table.columns.with_starts().map(|(_, start)| start));
    let is_sparse = data.features.is_sparse();
    let mut cells = Vec::new();
    for row in 0..data.nrows() {
        // Each cell to write, with its attribute's index.
        for (at, label) in table.labels(row).enumerate() {
            let cell = label.map_or(CellValue::Missing, |label| CellValue::Number(label.into()));
            cells.extend((!is_sparse || label != Some(false)).then_some((at, cell)));
        }
        if is_sparse {
            let stored = data.features.stored_row(row);
            for (feature, _) in stored.nonzeros() {
                let at = starts.partition_point(|&start| start <= feature) - 1;
                if cells.last().is_none_or(|last| last.0 != nlabels + at) {
                    let cell = table.columns.list()[at].decode(stored, starts[at]);
                    cells.push((nlabels + at, cell));
                }
            }
        } else {
            cells.extend((nlabels..).zip(table.cells(row)));
        }
        cells.extend((nlabels + starts.len()..).zip(table.names_of_row(row)));
        write_row(out, &cells, is_sparse)?;
        cells.clear();
        match data.weights().map(|weights| weights[row]) {
            Some(weight) if weight != 1.0 => writeln!(out, ",{{{}}}", Number(weight))?,
            _ => writeln!(out)?,
        }
    }
    Ok(())
}

fn write_header(out: &mut impl Write, table: &NamedRows<'_>) -> io::Result<()> {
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
                let values = Vec::from_iter(categories.iter().map(|it| Text(it).to_string()));
                writeln!(out, "{{{}}}", values.join(","))?;
            }
        }
    }
    for (name, _) in &table.row_names {
        writeln!(out, "@attribute {} string", Text(name))?;
    }
    writeln!(out, "\n@data")
}

fn write_row(
    out: &mut impl Write,
    cells: &[(usize, CellValue<'_>)],
    sparse: bool,
) -> io::Result<()> {
    out.write_all(if sparse { b"{" } else { b"" })?;
    for (place, &(index, cell)) in cells.iter().enumerate() {
        out.write_all(if place == 0 { b"" } else { b"," })?;
        if sparse {
            write!(out, "{index} ")?;
        }
        match cell {
            CellValue::Number(number) => write!(out, "{}", Number(number))?,
            CellValue::Category(text) => write!(out, "{}", Text(text))?,
            CellValue::Missing => write!(out, "?")?,
        }
    }
    out.write_all(if sparse { b"}" } else { b"" })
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
