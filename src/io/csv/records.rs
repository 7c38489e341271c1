//! Splitting text into records and cells.
//!
//! The `csv` crate accepts an unclosed quote, and takes a quote after padding for text. Both would
//! be silent misreads here.

use std::borrow::Cow;

use crate::error::quoted;
use crate::io::fault::{Parsed, refuse};
use crate::io::limits::{Limit, Limits};
use crate::io::table::marks::unguarded;

#[derive(Default)]
pub(super) struct Record<'a> {
    /// Without their quotes and padding.
    pub(super) cells: Vec<Cow<'a, str>>,
    /// The line on which the record starts.
    pub(super) line: usize,
    /// The record as the file has it.
    pub(super) text: &'a str,
}

impl Record<'_> {
    pub(super) fn filled(&self) -> impl Iterator<Item = &str> {
        (self.cells.iter().map(AsRef::as_ref)).filter(|cell| !cell.is_empty())
    }
}

/// A place in a text whose lines all end in `\n`.
#[derive(Clone, Copy)]
pub(super) struct Records<'a> {
    pub(super) rest: &'a str,
    pub(super) line: usize,
    /// An ASCII character.
    pub(super) delimiter: u8,
    /// The number of cells in a row, if the file may be TSV whose quotes are just text.
    pub(super) unquoted_width: Option<usize>,
    pub(super) limits: &'a Limits,
}

impl<'a> Records<'a> {
    /// Reads the next record into `record`, and says whether there was one.
    pub(super) fn next(&mut self, record: &mut Record<'a>) -> Parsed<bool> {
        let (start, line) = (self.rest, self.line);
        record.cells.clear();
        record.line = line;
        if start.is_empty() {
            return Ok(false);
        }
        let mut read = self.cells(&mut record.cells, true);
        let taken = &start[..start.len() - self.rest.len()];
        if self.has_stray_quote(start, read.is_ok().then_some((taken, record.cells.len()))) {
            (self.rest, self.line) = (start, line);
            record.cells.clear();
            read = self.cells(&mut record.cells, false);
        }
        read.map_err(|fault| fault.at_line(line))?;
        record.text = start[..start.len() - self.rest.len()].trim_end();
        Ok(true)
    }

    /// Reads `text` on its own, as if it stood at `line`.
    pub(super) fn read_alone(
        mut self,
        text: &'a str,
        line: usize,
        record: &mut Record<'a>,
    ) -> bool {
        (self.rest, self.line) = (text, line);
        self.next(record).is_ok()
    }

    /// Whether the first line of `text` is a whole row as it stands, which its quotes would spoil.
    /// `quoted` is the record that they make and its number of cells, if they make one.
    fn has_stray_quote(&self, text: &str, quoted: Option<(&str, usize)>) -> bool {
        let Some(width) = self.unquoted_width else {
            return false;
        };
        let is_row = |line: &str| line.matches('\t').count() + 1 == width;
        let first = text.lines().next().unwrap_or_default();
        match quoted {
            Some((record, cells)) if record.len() == first.len() + 1 => {
                cells != width && is_row(first)
            }
            Some((record, _)) => record.lines().filter(|line| !line.is_empty()).all(is_row),
            None => is_row(first),
        }
    }

    fn cells(&mut self, cells: &mut Vec<Cow<'a, str>>, has_quoting: bool) -> Parsed<()> {
        loop {
            self.limits.check(Limit::Columns, cells.len() + 1)?;
            self.skip_padding();
            let cell = match self.rest.strip_prefix('"').filter(|_| has_quoting) {
                Some(inside) => self.unquote(inside)?,
                None => self.take_bare().into(),
            };
            cells.push(match cell {
                Cow::Borrowed(text) => unguarded(text.trim()).into(),
                Cow::Owned(text) => unguarded(text.trim()).to_owned().into(),
            });
            let ends_line = !self.rest.starts_with(char::from(self.delimiter));
            self.rest = self.rest.get(1..).unwrap_or_default();
            if ends_line {
                self.line += 1;
                return Ok(());
            }
        }
    }

    fn skip_padding(&mut self) {
        let is_padding = |c| matches!(c, ' ' | '\u{A0}') || (c == '\t' && self.delimiter != b'\t');
        self.rest = self.rest.trim_start_matches(is_padding);
    }

    fn take_bare(&mut self) -> &'a str {
        let ends = |byte| byte == self.delimiter || byte == b'\n';
        let end = self.rest.bytes().position(ends).unwrap_or(self.rest.len());
        let (cell, rest) = self.rest.split_at(end);
        self.rest = rest;
        cell
    }

    fn unquote(&mut self, inside: &'a str) -> Parsed<Cow<'a, str>> {
        let mut end = 0;
        loop {
            let Some(quote) = inside[end..].find('"') else {
                refuse!("the quote that opens {} is never closed", quoted(self.rest));
            };
            end += quote;
            if !inside[end + 1..].starts_with('"') {
                break;
            }
            end += 2;
        }
        let cell = &inside[..end];
        self.line += cell.bytes().filter(|&byte| byte == b'\n').count();
        self.rest = &inside[end + 1..];
        let after = self.take_bare();
        if !after.trim().is_empty() {
            refuse!(
                "{} follows the quoted cell {}: close each quote, and double those inside a cell",
                quoted(after),
                quoted(cell)
            );
        }
        Ok(match cell.contains('"') {
            true => cell.replace("\"\"", "\"").into(),
            false => cell.into(),
        })
    }
}
