//! The table within a CSV file: its named columns and its rows, without what surrounds them.

use std::borrow::Cow;

use super::header::{self, Start};
use super::headless::{is_value, require_header, sample};
use super::records::{Record, Records};
use super::respell::respell;
use crate::data::coding::numerals::is_number;
use crate::error::quoted;
use crate::io::fault::{Fault, Parsed, refuse};
use crate::io::table::{RowSource, Visitor};
use crate::io::{Limit, ReadOptions};
use crate::warning::Warning;

/// How many of the lines left out get a warning each.
const REPORTED_LINES: usize = 20;

pub(super) struct Sheet<'a> {
    pub(super) names: Vec<Cow<'a, str>>,
    pub(super) is_numbered: bool,
    pub(super) header_line: usize,
    pub(super) nrows: usize,
    /// The header's cells, with or without a name, up to the last that has one.
    header: Vec<Cow<'a, str>>,
    /// Whether the header has a name that no row could hold as a number or a label.
    has_words: bool,
    /// Whether the table may be just a text and its tags, so that `""` or `,` is a row with neither.
    has_empty_rows: bool,
    /// Whether an empty row before the last filled one is a row, since each needs its answer.
    keeps_gaps: bool,
    /// For each column, whether it holds phrases, so that a phrase in it may be a row and no note.
    is_wordy: Vec<bool>,
    body: Records<'a>,
}

/// What a record below the header is.
enum Kind {
    Row,
    Empty,
    /// A repeated header, or a comment that starts with `# `.
    Aside,
}

fn is_unnamed(name: &str) -> bool {
    // pandas gives its index this name when it reads it back.
    name.is_empty() || name == "Unnamed: 0"
}

fn skipped(record: &Record<'_>) -> Warning {
    Warning::SkippedLine {
        line: record.line,
        text: record.text.chars().take(200).collect(),
    }
}

impl<'a> Sheet<'a> {
    /// Checks the shape of every row, and gives a warning for what it leaves out.
    pub(super) fn new(text: &'a str, options: &'a ReadOptions) -> Parsed<(Self, Vec<Warning>)> {
        let Start { top, header, width } = header::find(text, options)?;
        let mut sheet = match header {
            Some(header) => Self::with_header(header, options)?,
            None => Self::numbered(top, width),
        };
        sheet.has_empty_rows = options.expects_text() && sheet.header.len() <= 2;
        sheet.keeps_gaps = options.is_for_prediction();
        // A file that quotes its names quotes its cells too.
        let has_quoting = header.is_some_and(|header| header.rest.starts_with('"'));
        sheet.body.unquoted_width = (top.delimiter == b'\t' && !has_quoting).then_some(width);
        let mut warnings = Vec::new();
        if header.is_some() {
            let (rows_above, wanted) = (sheet.rows_above(top), header::wanted_names(options));
            require_header(
                &sheet.header,
                sheet.body,
                rows_above.len(),
                &wanted,
                options,
            )
            .map_err(|fault| fault.at_line(*rows_above.first().unwrap_or(&sheet.header_line)))?;
            warnings = sheet.titles(top)?;
        }
        sheet.is_wordy = sheet.wordy_columns(options);
        let footnotes = sheet.cut_footnotes()?;
        sheet.check_rows(&mut warnings, options)?;
        warnings.extend(footnotes);
        Ok((sheet, warnings))
    }

    fn with_header(mut body: Records<'a>, options: &'a ReadOptions) -> Parsed<Self> {
        let mut record = Record::default();
        body.next(&mut record)?;
        let mut header = record.cells;
        respell(&mut header, &header::wanted_names(options));
        let last_named = header.iter().rposition(|name| !is_unnamed(name));
        header.truncate(last_named.map_or(0, |at| at + 1));
        Ok(Self {
            names: (header.iter().filter(|it| !is_unnamed(it)).cloned()).collect(),
            is_numbered: false,
            header_line: record.line,
            nrows: 0,
            has_empty_rows: false,
            keeps_gaps: false,
            is_wordy: Vec::new(),
            has_words: !header.iter().all(|name| is_value(name)),
            header,
            body,
        })
    }

    fn numbered(body: Records<'a>, width: usize) -> Self {
        let header: Vec<_> = (1..=width).map(|at| Cow::from(at.to_string())).collect();
        Self {
            names: header.clone(),
            is_numbered: true,
            header_line: body.line,
            nrows: 0,
            has_words: false,
            has_empty_rows: false,
            keeps_gaps: false,
            is_wordy: Vec::new(),
            header,
            body,
        }
    }

    pub(super) fn delimiter(&self) -> u8 {
        self.body.delimiter
    }

    fn wordy_columns(&self, options: &ReadOptions) -> Vec<bool> {
        let texts = || {
            options
                .text
                .iter()
                .map(String::as_str)
                .chain(options.text_in_training())
        };
        let mut is_wordy =
            Vec::from_iter(self.header.iter().map(|name| texts().any(|it| it == name)));
        let is_row =
            |cells: &&Vec<Cow<'_, str>>| cells.iter().filter(|it| !it.is_empty()).count() > 1;
        for cells in sample(self.body)
            .iter()
            .filter(|it| it.len() >= self.header.len())
            .filter(is_row)
        {
            for (is_wordy, cell) in is_wordy.iter_mut().zip(cells) {
                *is_wordy |= cell
                    .split(' ')
                    .filter(|word| word.starts_with(char::is_alphabetic))
                    .count()
                    > 1;
            }
        }
        is_wordy
    }

    /// Whether the record has a place for each cell, as `,` and `""` have, and nothing in it.
    fn is_written_empty(&self, record: &Record<'_>) -> bool {
        self.has_empty_rows && record.cells.len() >= self.header.len() && !record.text.is_empty()
    }

    fn kind(&self, record: &Record<'_>) -> Kind {
        let is_short = record.cells.len() < self.header.len();
        match record.filled().next() {
            None if self.is_written_empty(record) || (self.keeps_gaps && !is_short) => Kind::Row,
            None => Kind::Empty,
            _ if self.has_words && self.header.len() > 1 && self.repeats_header(record) => {
                Kind::Aside
            }
            Some(first) if is_short && first.starts_with("# ") && !self.is_wordy[0] => Kind::Aside,
            _ => Kind::Row,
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
            let is_whole = rest.matches('"').count() % 2 == 0
                && Records {
                    rest,
                    line,
                    ..self.body
                }
                .next(&mut record)
                .is_ok();
            let mut filled = record.filled();
            let is_short = record.cells.len() < width;
            let ends_table = match (filled.next(), filled.next()) {
                _ if !is_whole || notes.len() == REPORTED_LINES => break,
                (None, _) if self.is_written_empty(&record) => break,
                (None, _) => true,
                _ if start == 0 => break,
                (Some(only), None) if !is_number(only) && (is_short || width > 2) => {
                    notes.push(skipped(&record));
                    let at = record.cells.iter().position(|cell| !cell.is_empty());
                    possible_row = at
                        .filter(|&at| self.is_wordy.get(at) == Some(&true))
                        .map(|_| line)
                        .or(possible_row);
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
        let lines = top
            .rest
            .split_inclusive('\n')
            .zip(top.line..self.header_line);
        let unquoted_width = self.body.unquoted_width;
        lines.map(move |(rest, line)| {
            let mut record = Record::default();
            if (Records {
                rest,
                line,
                unquoted_width,
                ..top
            }
            .next(&mut record))
            .is_err()
            {
                (record.cells, record.text) = (vec![rest.into()], rest.trim_end());
            }
            record
        })
    }

    /// The numbers of those that fill as many cells as the header.
    fn rows_above(&self, top: Records<'a>) -> Vec<usize> {
        let is_full = |record: &Record<'_>| record.filled().count() >= self.names.len().max(2);
        self.lines_above(top)
            .filter(is_full)
            .map(|record| record.line)
            .collect()
    }

    /// Reports the lines above the header, and refuses one that looks like a row.
    fn titles(&self, top: Records<'a>) -> Parsed<Vec<Warning>> {
        let (mut warnings, mut full_lines) = (Vec::new(), 0);
        for record in self.lines_above(top) {
            let numbers = record.filled().filter(|cell| is_number(cell)).count();
            full_lines = if record.filled().count() >= self.names.len() {
                full_lines + 1
            } else {
                0
            };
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

    fn check_rows(&mut self, warnings: &mut Vec<Warning>, options: &ReadOptions) -> Parsed<()> {
        let (mut records, mut record, mut last) = (self.body, Record::default(), Record::default());
        let mut row_names = None;
        while records.next(&mut record)? {
            match self.kind(&record) {
                Kind::Aside if warnings.len() < REPORTED_LINES => warnings.push(skipped(&record)),
                Kind::Empty | Kind::Aside => {}
                Kind::Row => {
                    row_names = row_names.or(self.check_row(&record)?);
                    self.nrows += 1;
                    let within = options.limits.check(Limit::Rows, self.nrows);
                    within.map_err(|fault| fault.at_line(record.line))?;
                    std::mem::swap(&mut record, &mut last);
                }
            }
        }
        warnings.extend(row_names.map(|at| Warning::SkippedColumn { position: at + 1 }));
        require_no_total(&last).map_err(|fault| fault.at_line(last.line))
    }

    /// Gives the position of a value before the first named column, which is a row's name.
    fn check_row(&self, record: &Record<'_>) -> Parsed<Option<usize>> {
        let (found, expected) = (record.cells.len(), self.header.len());
        let refusal = |cause: String| Fault::new(cause).at_line(record.line);
        let miscounted = |advice: &str| {
            let delimiter = quoted(&char::from(self.delimiter()).to_string());
            refusal(format!(
                "the row has {found} cells, but the table has {expected} columns: {advice}, or if the \
                 delimiter is not {delimiter}, use the option `delimiter`"
            ))
        };
        if found < expected {
            return Err(miscounted("complete or remove the row").in_column(&self.header[found]));
        }
        if record.cells[expected..].iter().any(|cell| !cell.is_empty()) {
            return Err(miscounted(
                "name each column and quote cells that hold the delimiter",
            ));
        }
        let first_named = self
            .header
            .iter()
            .take_while(|name| is_unnamed(name))
            .count();
        let is_stray = |&at: &usize| is_unnamed(&self.header[at]) && !record.cells[at].is_empty();
        match (first_named..expected).find(is_stray) {
            Some(at) => Err(refusal(format!(
                "column {} holds {}, but has no name in the header: name it",
                at + 1,
                quoted(&record.cells[at])
            ))),
            None => Ok((0..first_named).find(is_stray)),
        }
    }
}

impl RowSource for Sheet<'_> {
    fn visit_rows(&self, visit: &mut Visitor<'_>) -> Parsed<()> {
        let (mut records, mut record) = (self.body, Record::default());
        while records.next(&mut record)? {
            if let Kind::Row = self.kind(&record) {
                record.cells.truncate(self.header.len());
                if self.names.len() < self.header.len() {
                    let mut named = self.header.iter().map(|name| !is_unnamed(name));
                    record.cells.retain(|_| named.next() == Some(true));
                }
                visit(&record.cells, record.line)?;
            }
        }
        Ok(())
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
