//! The non-zero cells of the features, sorted once for all links by feature and then by value.

use std::sync::Arc;

use crate::data::{Features, TrainingSet};
use crate::numeric::sort_by_value;

#[derive(Clone, Copy, Default)]
pub(super) struct RankedRow {
    pub(super) row: u32,
    /// Orders the values of one input, and has their sign. Equal values have equal ranks.
    pub(super) rank: i32,
}

#[derive(Default)]
pub(super) struct SortedCells {
    cells: Vec<RankedRow>,
    /// Each feature that has cells, and their number.
    runs: Vec<(u32, u32)>,
}

impl SortedCells {
    pub(super) fn of(data: &TrainingSet<'_>) -> Arc<Self> {
        data.cached_for_any_weights(|| Self::new(data.records()))
    }

    fn new(x: &Features<'_>) -> Self {
        let columns = x.by_column();
        let mut sorted = Self::default();
        let count = columns.iter().map(Vec::len).sum();
        sorted.cells.reserve_exact(count);
        for (feature, mut column) in (0..).zip(columns).filter(|(_, cells)| !cells.is_empty()) {
            sort_by_value(&mut column, |cell| cell.1);
            let negatives = column.partition_point(|cell| cell.1 < 0.0) as i32;
            let start = sorted.cells.len();
            for equal in column.chunk_by(|a, b| a.1 == b.1) {
                let place = (sorted.cells.len() - start) as i32 - negatives;
                let rank = place + i32::from(place >= 0);
                let rows = equal.iter().map(|cell| cell.0 as u32);
                let cells = rows.map(|row| RankedRow { row, rank });
                sorted.cells.extend(cells);
            }
            sorted.runs.push((feature, column.len() as u32));
        }
        sorted
    }

    /// Each feature that has cells, ascending, with those cells.
    pub(super) fn columns(&self) -> impl Iterator<Item = (usize, &[RankedRow])> {
        self.runs.iter().scan(0, |start, &(feature, len)| {
            let column = &self.cells[*start..][..len as usize];
            *start += column.len();
            Some((feature as usize, column))
        })
    }
}

/// Splits an input's cells by the nodes that their rows are in. A last bucket takes the rows in none of them.
pub(super) struct NodeBuckets {
    bucket_of_row: Vec<u32>,
    /// Each bucket has room for a cell per row of its node.
    cells: Vec<RankedRow>,
    starts: Vec<usize>,
    ends: Vec<usize>,
    /// The buckets that are not empty.
    filled: Vec<usize>,
}

impl NodeBuckets {
    /// `nodes` has each node's rows, which are below `nrows` and in no other node.
    pub(super) fn new(nodes: &[&[u32]], nrows: usize) -> Self {
        let (mut bucket_of_row, mut starts) = (vec![nodes.len() as u32; nrows], vec![0]);
        for (bucket, rows) in nodes.iter().enumerate() {
            (rows.iter()).for_each(|&row| bucket_of_row[row as usize] = bucket as u32);
            starts.push(starts[bucket] + rows.len());
        }
        Self {
            bucket_of_row,
            cells: vec![RankedRow::default(); nrows],
            ends: starts.clone(),
            starts,
            filled: Vec::new(),
        }
    }

    /// Calls `visit` with each node that has some of `column`, and with those cells in their order.
    pub(super) fn distribute(
        &mut self,
        column: impl Iterator<Item = RankedRow>,
        mut visit: impl FnMut(usize, &[RankedRow]),
    ) {
        for cell in column {
            let bucket = self.bucket_of_row[cell.row as usize] as usize;
            let end = self.ends[bucket];
            if end == self.starts[bucket] {
                self.filled.push(bucket);
            }
            self.cells[end] = cell;
            self.ends[bucket] = end + 1;
        }
        for bucket in self.filled.drain(..) {
            if bucket + 1 < self.starts.len() {
                visit(bucket, &self.cells[self.starts[bucket]..self.ends[bucket]]);
            }
            self.ends[bucket] = self.starts[bucket];
        }
    }
}
