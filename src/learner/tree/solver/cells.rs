//! The non-zero cells of a node's rows, sorted by input and then by value.

use crate::data::{Features, TrainingSet};

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) row: u32,
    /// Orders the values of one input, and has their sign. Equal values have equal ranks.
    pub(super) rank: i32,
}

#[derive(Clone, Default)]
pub(super) struct Cells {
    cells: Vec<Cell>,
    /// Each input that has cells, and their number.
    runs: Vec<(u32, u32)>,
}

impl Cells {
    /// The cells of the features and `parents`, in the rows of positive weight.
    pub(super) fn root(data: &TrainingSet<'_>, parents: &[usize]) -> Self {
        let mut root = Self::clone(&data.cached(|| Self::sort(data.records())));
        for (at, &parent) in parents.iter().enumerate() {
            let present = (0..)
                .zip(data.labels().values(parent))
                .filter(|(_, value)| **value);
            let start = root.cells.len();
            root.cells
                .extend(present.map(|(row, _)| Cell { row, rank: 1 }));
            root.close_run((data.nfeatures() + at) as u32, start);
        }
        if data.weights().is_some() {
            root.split_off(|row| data.weight(row as usize) == 0.0);
        }
        root
    }

    fn sort(x: &Features<'_>) -> Self {
        let mut columns = vec![Vec::new(); x.ncols()];
        for row in 0..x.nrows() {
            x.row(row)
                .for_each(|(column, value)| columns[column].push((value, row as u32)));
        }
        let mut sorted = Self::default();
        for (input, mut column) in (0..).zip(columns) {
            column.sort_by(|a, b| a.0.total_cmp(&b.0));
            let negatives = column.partition_point(|cell| cell.0 < 0.0) as i32;
            let start = sorted.cells.len();
            for equal in column.chunk_by(|a, b| a.0 == b.0) {
                let place = (sorted.cells.len() - start) as i32 - negatives;
                let rank = place + i32::from(place >= 0);
                sorted
                    .cells
                    .extend(equal.iter().map(|&(_, row)| Cell { row, rank }));
            }
            sorted.close_run(input, start);
        }
        sorted
    }

    fn close_run(&mut self, input: u32, start: usize) {
        if self.cells.len() > start {
            self.runs.push((input, (self.cells.len() - start) as u32));
        }
    }

    /// Each input that has cells, ascending, with those cells.
    pub(super) fn columns(&self) -> impl Iterator<Item = (usize, &[Cell])> {
        self.runs.iter().scan(0, |start, &(input, len)| {
            let column = &self.cells[*start..][..len as usize];
            *start += column.len();
            Some((input as usize, column))
        })
    }

    /// Removes and returns the cells of the rows that `moves`. Both parts stay sorted.
    pub(super) fn split_off(&mut self, moves: impl Fn(u32) -> bool) -> Self {
        let mut moved = Self::default();
        let longest = self.runs.iter().map(|run| run.1).max().unwrap_or(0);
        let mut leaving = vec![Cell::default(); longest as usize];
        let (mut read, mut kept) = (0, 0);
        self.runs.retain_mut(|(input, len)| {
            let mut left = 0;
            // Writing to both sides is faster than a branch that cannot be predicted.
            for at in read..read + *len as usize {
                let cell = self.cells[at];
                let goes = moves(cell.row);
                (leaving[left], self.cells[kept]) = (cell, cell);
                left += usize::from(goes);
                kept += usize::from(!goes);
            }
            read += *len as usize;
            let start = moved.cells.len();
            moved.cells.extend_from_slice(&leaving[..left]);
            moved.close_run(*input, start);
            *len -= left as u32;
            *len > 0
        });
        self.cells.truncate(kept);
        if self.cells.capacity() > 4 * kept {
            self.cells.shrink_to_fit();
        }
        moved
    }
}
