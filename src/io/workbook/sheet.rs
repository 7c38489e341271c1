//! One sheet's cells by their places, and the same as the text of a CSV file.

use std::collections::{HashMap, HashSet};

use crate::data::coding::spelling::unaccented;
use crate::io::binary::{BinaryFile, damaged};
use crate::io::fault::Parsed;
use crate::io::table::{Cell, Cells, RowCursor};

/// Rows and columns count from 0.
#[derive(Default)]
pub(super) struct Sheet {
    /// A gap is null.
    columns: Vec<Cells>,
    height: usize,
    /// For each column, the rows whose formula has no stored result.
    pub(super) uncomputed: HashMap<usize, Vec<usize>>,
}

/// A cell that is merged with those below it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Merged {
    pub(super) column: usize,
    pub(super) first_row: usize,
    pub(super) last_row: usize,
}

impl Sheet {
    /// Gives the bytes that the sheet has gained. Each column must be filled from the top.
    pub(super) fn put(&mut self, row: usize, column: usize, cell: Cell<'_>) -> Parsed<usize> {
        const MOST_ROWS: usize = 1 << 24;
        const MOST_COLUMNS: usize = 1 << 14;
        if cell.is_empty() {
            return Ok(0);
        }
        if row >= MOST_ROWS || column >= MOST_COLUMNS {
            return Err(damaged("a cell lies outside its sheet"));
        }
        let added = (column + 1).saturating_sub(self.columns.len());
        self.columns.extend((0..added).map(|_| Cells::default()));
        let cells = &mut self.columns[column];
        if cells.len() > row {
            return Err(damaged("its rows are out of order"));
        }
        let before = cells.bytes();
        cells.pad(row)?;
        cells.push(cell)?;
        self.height = self.height.max(row + 1);
        Ok(added * size_of::<Cells>() + cells.bytes() - before)
    }

    /// Repeats each merged cell in all the rows that it spans, as its reader sees it. `spend` takes the bytes gained.
    pub(super) fn fill(
        &mut self,
        merged: &[Merged],
        spend: &mut dyn FnMut(usize) -> Parsed<()>,
    ) -> Parsed<()> {
        for merged in merged.chunk_by(|a, b| a.column == b.column) {
            let Some(column) = self.columns.get_mut(merged[0].column) else {
                continue;
            };
            let given = std::mem::take(column);
            let (mut cells, mut spans) = (given.iter(), merged.iter().peekable());
            let (mut top, mut last_row) = (Cell::Null, None);
            for row in 0..self.height {
                let cell = cells.next().unwrap_or(Cell::Null);
                while let Some(span) = spans.next_if(|it| it.first_row <= row) {
                    (top, last_row) = (cell, Some(span.last_row));
                }
                let before = column.bytes();
                column.push(if Some(row) <= last_row { top } else { cell })?;
                spend(column.bytes() - before)?;
            }
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.height == 0
    }

    /// Whether two rows have several cells each, or a column with a `wanted` name has a cell below that. Notes have neither.
    pub(super) fn has_table(&self, wanted: &HashSet<&str>) -> bool {
        let mut filled = vec![0_u8; self.height];
        for cells in &self.columns {
            for (count, cell) in filled.iter_mut().zip(cells.iter()) {
                *count = count.saturating_add((!cell.is_empty()).into());
            }
        }
        let wanted: HashSet<String> = wanted.iter().map(|name| unaccented(name)).collect();
        let has_name = |cells: &Cells| {
            let mut cells = cells.iter().filter(|cell| !cell.is_empty());
            cells.any(|cell| wanted.contains(&unaccented(&cell.text()))) && cells.next().is_some()
        };
        filled.iter().filter(|&&count| count > 1).count() > 1 || self.columns.iter().any(has_name)
    }

    pub(super) fn rows(&self) -> RowCursor<'_> {
        RowCursor::new(&self.columns)
    }

    /// Exactly one line for each row. An empty row has its commas only if it `keeps_gaps`.
    pub(super) fn to_csv(&self, file: &BinaryFile, keeps_gaps: bool) -> Parsed<String> {
        file.check_unpacked(self.height as u64 * self.columns.len() as u64)?;
        let (mut text, mut rows) = (String::new(), self.rows());
        for row in 0..self.height {
            let cells = rows.advance_to(row);
            let is_blank = !keeps_gaps && cells.iter().all(|cell| cell.is_empty());
            for (at, cell) in cells.iter().enumerate().filter(|_| !is_blank) {
                let cell = cell.text();
                text.try_reserve(2 * cell.len() + 4)?;
                text.extend((at > 0).then_some(','));
                match cell.contains([',', '"', '\n']) {
                    true => {
                        text.extend(["\"", &cell.replace('\n', " ").replace('"', "\"\""), "\""])
                    }
                    false => text += &cell,
                }
            }
            text.push('\n');
        }
        Ok(text)
    }
}
