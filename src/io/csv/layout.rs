//! Finding the table within a CSV file or a sheet: its named columns and its rows, without the titles and notes around them.

use std::borrow::Cow;

use super::header::{self, Start, is_value, require_header, respell, sample};
use super::records::{Record, Records};
use crate::data::coding::numerals::{Decimal, is_number};
use crate::error::quoted;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::names::is_unnamed;
use crate::io::table::{Source, Table};
use crate::io::{Limit, ReadOptions};
use crate::warning::Warning;

/// How many of the lines left out get a warning each.
const REPORTED_LINES: usize = 20;

pub(in crate::io) struct Layout<'a> {
    names: Vec<Cow<'a, str>>,
    is_numbered: bool,
    header_line: usize,
    /// The warnings for the lines above the table, and for those below it.
    titles: Vec<Warning>,
    footnotes: Vec<Warning>,
    /// The header's cells, with or without a name, up to the last that has one.
    header: Vec<Cow<'a, str>>,
    /// Whether the header has a name that no row could hold as a number or a label.
    has_words: bool,
    /// Whether the table may be just a text and its tags, so that `""` or `,` is a row with neither.
    has_empty_rows: bool,
    /// Whether an empty row before the last filled one is a row, since each line needs its prediction.
    keeps_gaps: bool,
    /// For each column, whether it holds phrases, so that a phrase in it may be a row and no note.
    has_phrases: Vec<bool>,
    /// Whether the text stands for a sheet, so that each line has been padded to the full width.
    is_sheet: bool,
    body: Records<'a>,
}

type Visitor<'a> = dyn FnMut(&[Cow<'_, str>], usize) -> Parsed<()> + 'a;

/// What a record below the header is.
enum RecordKind {
    Row,
    Empty,
    /// A repeated header, or a comment that starts with `# `.
    Skipped,
}

fn skipped(record: &Record<'_>) -> Warning {
    Warning::SkippedLine {
        line: record.line,
        text: record.text.chars().take(200).collect(),
    }
}

/// Whether each column is one of the `texts`, or holds a phrase in the first rows.
fn phrase_columns(header: &[Cow<'_, str>], body: Records<'_>, texts: &[&str]) -> Vec<bool> {
    let mut has_phrases = Vec::from_iter(header.iter().map(|name| texts.contains(&&**name)));
    let is_word = |word: &&str| word.starts_with(char::is_alphabetic);
    for cells in sample(body) {
        if cells.len() >= header.len() && cells.iter().filter(|it| !it.is_empty()).count() > 1 {
            for (has_phrases, cell) in has_phrases.iter_mut().zip(cells) {
                *has_phrases |= cell.split(' ').filter(is_word).count() > 1;
            }
        }
    }
    has_phrases
}

impl<'a> Layout<'a> {
    pub(in crate::io) fn new(
        text: &'a str,
        is_sheet: bool,
        options: &'a ReadOptions,
    ) -> Parsed<Self> {
        let Start { top, header, width } = header::find(text, options)?;
        let wanted = options.wanted_names();
        let (mut body, mut first) = (header.unwrap_or(top), Record::default());
        let header_line = body.line;
        if header.is_some() {
            body.next(&mut first)?;
            respell(&mut first.cells, &wanted);
            let last_named = first.cells.iter().rposition(|name| !is_unnamed(name));
            first.cells.truncate(last_named.map_or(0, |at| at + 1));
        } else {
            first.cells = (1..=width).map(|at| at.to_string().into()).collect();
        }
        // A file that quotes its names quotes its cells too.
        let has_quoting = header.is_some_and(|header| header.rest.starts_with('"'));
        body.unquoted_width = (top.delimiter == b'\t' && !has_quoting).then_some(width);
        let mut texts = Vec::from_iter(options.text_in_training());
        texts.extend(options.text.iter().map(String::as_str));
        let mut layout = Self {
            names: (first.cells.iter().filter(|it| !is_unnamed(it)).cloned()).collect(),
            is_numbered: header.is_none(),
            header_line,
            titles: Vec::new(),
            footnotes: Vec::new(),
            has_words: !first.cells.iter().all(|name| is_value(name)),
            has_empty_rows: !texts.is_empty() && first.cells.len() <= 2,
            keeps_gaps: options.is_for_prediction(),
            has_phrases: phrase_columns(&first.cells, body, &texts),
            header: first.cells,
            is_sheet,
            body,
        };
        if header.is_some() {
            let is_full = |it: &Record<'_>| it.filled().count() >= layout.names.len().max(2);
            let rows = Vec::from_iter(layout.lines_above(top).filter(is_full).map(|it| it.line));
            require_header(&layout.header, body, rows.len(), &wanted, options)
                .map_err(|fault| fault.at_line(*rows.first().unwrap_or(&header_line)))?;
            layout.titles = layout.titles(top)?;
        }
        layout.footnotes = layout.cut_footnotes()?;
        Ok(layout)
    }

    /// The table with its names and no rows. `bytes` is the size that the limits allow for.
    pub(in crate::io) fn empty_table(&self, bytes: usize) -> Parsed<Table> {
        let source = Source {
            header_line: Some(self.header_line),
            is_numbered: self.is_numbered,
            bytes,
            usual_decimal: match self.body.delimiter {
                b';' => Decimal::Comma,
                _ => Decimal::Point,
            },
            ..Source::default()
        };
        Table::of_names(&self.names, source)
    }

    /// The place in a line of each of the table's columns.
    pub(in crate::io) fn places(&self) -> Vec<usize> {
        Vec::from_iter((0..self.header.len()).filter(|&at| !is_unnamed(&self.header[at])))
    }

    /// Whether the record has a place for each cell, as `,` and `""` have, and nothing in it.
    fn is_written_empty(&self, record: &Record<'_>) -> bool {
        self.has_empty_rows && record.cells.len() >= self.header.len() && !record.text.is_empty()
    }

    fn kind(&self, record: &Record<'_>) -> RecordKind {
        let is_short = record.cells.len() < self.header.len();
        match record.filled().next() {
            None if self.is_written_empty(record) || (self.keeps_gaps && !is_short) => {
                RecordKind::Row
            }
            None => RecordKind::Empty,
            _ if self.has_words && self.header.len() > 1 && self.repeats_header(record) => {
                RecordKind::Skipped
            }
            Some(first) if is_short && first.starts_with("# ") && !self.has_phrases[0] => {
                RecordKind::Skipped
            }
            _ => RecordKind::Row,
        }
    }

    fn repeats_header(&self, record: &Record<'_>) -> bool {
        let mut pairs = record.cells.iter().zip(&self.header);
        record.cells.len() >= self.header.len()
            && pairs.all(|(cell, name)| cell.eq_ignore_ascii_case(name))
    }

    /// Takes off the last lines that hold one cell of text each, if an empty row sets them apart
    /// or they are plainly no rows.
    fn cut_footnotes(&mut self) -> Parsed<Vec<Warning>> {
        let (text, width) = (self.body.rest, self.header.len());
        let (mut record, mut notes) = (Record::default(), Vec::new());
        let (mut start, mut line) = (text.len(), self.body.line + text.matches('\n').count());
        let (mut confirmed, mut possible_row) = (0, None);
        for rest in text.split_inclusive('\n').rev() {
            (start, line) = (start - rest.len(), line - 1);
            // An odd quote belongs to a cell that spans lines.
            let is_whole =
                rest.matches('"').count() % 2 == 0 && self.body.read_alone(rest, line, &mut record);
            let mut filled = record.filled();
            let is_short = record.cells.len() < width;
            let ends_table = match (filled.next(), filled.next()) {
                _ if !is_whole || notes.len() == REPORTED_LINES => break,
                (None, _) if self.is_written_empty(&record) => break,
                (None, _) => true,
                _ if start == 0 => break,
                (Some(only), None)
                    if !is_number(only)
                        && (is_short || width > 2 || (self.is_sheet && width > 1)) =>
                {
                    notes.push(skipped(&record));
                    let at = record.cells.iter().position(|cell| !cell.is_empty());
                    if at.is_some_and(|at| self.has_phrases.get(at) == Some(&true)) {
                        possible_row = Some(line);
                    }
                    is_short && confirmed + 1 == notes.len() && only.contains([' ', '`'])
                }
                _ => break,
            };
            if let Some(line) = possible_row.filter(|_| ends_table) {
                let cause = "this line may be a note, or a row that has only its text: remove it, or give it all its \
                             cells and no empty line above it";
                return Err(Fault::new(cause).at_line(line));
            }
            if ends_table {
                (self.body.rest, confirmed) = (&text[..start], notes.len());
            }
        }
        notes.truncate(confirmed);
        notes.reverse();
        Ok(notes)
    }

    /// The lines above the header, each read alone.
    fn lines_above(&self, top: Records<'a>) -> impl Iterator<Item = Record<'a>> {
        let lines = (top.line..self.header_line).zip(top.rest.split_inclusive('\n'));
        lines.map(|(line, text)| {
            let mut record = Record::default();
            if !self.body.read_alone(text, line, &mut record) {
                (record.cells, record.text) = (vec![text.into()], text.trim_end());
            }
            record
        })
    }

    /// Reports the lines above the header, and refuses one that looks like a row.
    fn titles(&self, top: Records<'a>) -> Parsed<Vec<Warning>> {
        let (mut warnings, mut full_lines) = (Vec::new(), 0);
        for record in self.lines_above(top) {
            let numbers = record.filled().filter(|cell| is_number(cell)).count();
            let is_full = record.filled().count() >= self.names.len();
            full_lines = if is_full { full_lines + 1 } else { 0 };
            // A cell that reads like a column's name can pass for the header.
            let runs_into_header = full_lines > 1 && record.line + 1 == self.header_line;
            if runs_into_header
                || (record.cells.len() >= self.header.len() && 2 * numbers > self.names.len())
            {
                let header = self.header_line;
                let cause =
                    format!("this looks like a row, but the header is below, on line {header}");
                return Err(Fault::new(cause).at_line(record.line));
            }
            if record.filled().next().is_some() && warnings.len() < REPORTED_LINES {
                warnings.push(skipped(&record));
            }
        }
        Ok(warnings)
    }

    /// Checks the shape of each row, and gives the visitor its cells and its line. The warnings are for what is left out.
    pub(in crate::io) fn visit_rows(mut self, visit: &mut Visitor<'_>) -> Parsed<Vec<Warning>> {
        let (mut warnings, mut nrows) = (std::mem::take(&mut self.titles), 0);
        let (mut records, mut record, mut last) = (self.body, Record::default(), Record::default());
        let mut row_names = None;
        while records.next(&mut record)? {
            match self.kind(&record) {
                RecordKind::Skipped if warnings.len() < REPORTED_LINES => {
                    warnings.push(skipped(&record))
                }
                RecordKind::Empty | RecordKind::Skipped => {}
                RecordKind::Row => {
                    row_names = row_names.or(self.check_row(&record)?);
                    nrows += 1;
                    let within = self.body.limits.check(Limit::Rows, nrows);
                    let within = within.and_then(|()| visit(&record.cells, record.line));
                    within.map_err(|fault| fault.at_line(record.line))?;
                    std::mem::swap(&mut record, &mut last);
                }
            }
        }
        warnings.extend(row_names.map(|at| Warning::SkippedColumn { position: at + 1 }));
        require_no_total(&last).map_err(|fault| fault.at_line(last.line))?;
        warnings.extend(self.footnotes);
        Ok(warnings)
    }

    /// Gives the position of a value before the first named column, which is a row's name.
    fn check_row(&self, record: &Record<'_>) -> Parsed<Option<usize>> {
        let (found, expected) = (record.cells.len(), self.header.len());
        let refusal = |cause: String| Fault::new(cause).at_line(record.line);
        let miscounted = |advice: &str| {
            let delimiter = quoted(&char::from(self.body.delimiter).to_string());
            refusal(format!(
                "the row has {found} cells, but the table has {expected} columns: {advice}, or if the \
                 delimiter is not {delimiter}, use the option `delimiter`"
            ))
        };
        if found < expected {
            return Err(miscounted("complete or remove the row").in_column(&self.header[found]));
        }
        if !self.is_sheet && record.cells[expected..].iter().any(|cell| !cell.is_empty()) {
            return Err(miscounted(
                "name each column and quote cells that hold the delimiter",
            ));
        }
        let first_named = self.header.iter().take_while(|it| is_unnamed(it)).count();
        let is_stray = |&at: &usize| {
            self.header.get(at).is_none_or(|it| is_unnamed(it)) && !record.cells[at].is_empty()
        };
        match (first_named..found).find(is_stray) {
            Some(at) => Err(refusal(format!(
                "column {} holds {}, but has no name in the header: name it",
                at + 1,
                quoted(&record.cells[at])
            ))),
            None => Ok((0..first_named).find(is_stray)),
        }
    }
}

fn require_no_total(last: &Record<'_>) -> Parsed<()> {
    let mut cells = last.filled();
    let first = cells.next().unwrap_or_default();
    let word = first.trim_end_matches(':').to_lowercase();
    if ["total", "totals", "grand total", "sum"].contains(&word.as_str()) && cells.all(is_number) {
        refuse!(
            "the last row starts with {}, so it seems to hold totals: remove it, or if it is \
             data, move it up",
            quoted(first)
        );
    }
    Ok(())
}
