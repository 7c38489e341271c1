//! Dealing one input's cells to the nodes that their rows are in.

use super::cells::Cell;

/// A hand of cells for each of some nodes, and a last one for the rows in none of them.
pub(super) struct Dealer {
    hand_of_row: Vec<u32>,
    /// Each hand has room for a cell per row of its node.
    cells: Vec<Cell>,
    starts: Vec<usize>,
    ends: Vec<usize>,
    /// The hands that are not empty.
    dealt: Vec<usize>,
}

impl Dealer {
    /// `nodes` has each node's rows, which are below `nrows` and in no other node.
    pub(super) fn new(nodes: &[&[u32]], nrows: usize) -> Self {
        let (mut hand_of_row, mut starts) = (vec![nodes.len() as u32; nrows], vec![0]);
        for (hand, rows) in nodes.iter().enumerate() {
            (rows.iter()).for_each(|&row| hand_of_row[row as usize] = hand as u32);
            starts.push(starts[hand] + rows.len());
        }
        Self {
            hand_of_row,
            cells: vec![Cell::default(); nrows],
            ends: starts.clone(),
            starts,
            dealt: Vec::new(),
        }
    }

    /// Calls `visit` with each node that has some of `column`, and with those cells in their order.
    pub(super) fn deal(
        &mut self,
        column: impl Iterator<Item = Cell>,
        mut visit: impl FnMut(usize, &[Cell]),
    ) {
        for cell in column {
            let hand = self.hand_of_row[cell.row as usize] as usize;
            let end = self.ends[hand];
            if end == self.starts[hand] {
                self.dealt.push(hand);
            }
            self.cells[end] = cell;
            self.ends[hand] = end + 1;
        }
        for hand in self.dealt.drain(..) {
            if hand + 1 < self.starts.len() {
                visit(hand, &self.cells[self.starts[hand]..self.ends[hand]]);
            }
            self.ends[hand] = self.starts[hand];
        }
    }
}
