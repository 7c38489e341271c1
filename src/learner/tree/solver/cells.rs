//! The non-zero cells of the features, sorted once for all links by feature and then by value.

use std::sync::Arc;

use crate::data::{Features, TrainingSet};

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) row: u32,
    /// Orders the values of one input, and has their sign. Equal values have equal ranks.
    pub(super) rank: i32,
}

#[derive(Default)]
pub(super) struct SortedCells {
    cells: Vec<Cell>,
    /// Each feature that has cells, and their number.
    runs: Vec<(u32, u32)>,
}

impl SortedCells {
    pub(super) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached_for_any_weights(|| Self::new(data.records()))
    }

    fn new(x: &Features<'_>) -> Self {
        let mut columns = vec![Vec::new(); x.ncols()];
        for row in 0..x.nrows() {
            x.row(row)
                .for_each(|(column, value)| columns[column].push((value, row as u32)));
        }
        let mut sorted = Self::default();
        sorted
            .cells
            .reserve_exact(columns.iter().map(Vec::len).sum());
        for (feature, mut column) in (0..).zip(columns).filter(|(_, cells)| !cells.is_empty()) {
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
            sorted.runs.push((feature, column.len() as u32));
        }
        sorted
    }

    /// Each feature that has cells, ascending, with those cells.
    pub(super) fn columns(&self) -> impl Iterator<Item = (usize, &[Cell])> {
        self.runs.iter().scan(0, |start, &(feature, len)| {
            let column = &self.cells[*start..][..len as usize];
            *start += column.len();
            Some((feature as usize, column))
        })
    }
}
