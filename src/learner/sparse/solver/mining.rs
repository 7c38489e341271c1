//! Finding the negative rows that a link probably scores high, without reading them all.

use super::rows::{Entry, Rows};
use crate::learner::contract::BinaryTask;
use crate::numeric::{Generator, below, generator};

/// A count that grows with a link's positive rows: so many, and so many more for each.
#[derive(Clone, Copy)]
struct Budget(usize, usize);

/// The rows that are drawn at random for the first descent.
const RANDOM_ROWS: Budget = Budget(15, 2);
/// The rows that the first round finds. Each later round finds twice as many as the last.
const HARD_ROWS: Budget = Budget(20, 4);
/// The cells that a round reads in all, and in one column.
const CELLS: Budget = Budget(3000, 300);
const CELLS_PER_COLUMN: Budget = Budget(50, 5);
/// The columns that it may read.
const COLUMNS: Budget = Budget(100, 10);

pub(super) struct Miner<'a> {
    rows: &'a Rows,
    positives: usize,
    random: Generator,
    /// By row: the last link that has had it, counted from 1.
    taken_by: Vec<u8>,
    link: u8,
    /// By row, and 0 between rounds.
    scores: Vec<f32>,
}

impl<'a> Miner<'a> {
    pub(super) fn new(rows: &'a Rows) -> Self {
        Self {
            rows,
            positives: 0,
            random: generator(0),
            taken_by: vec![0; rows.nrows()],
            link: 0,
            scores: vec![0.0; rows.nrows()],
        }
    }

    fn amount(&self, Budget(least, per_positive): Budget) -> usize {
        least.saturating_add(per_positive.saturating_mul(self.positives))
    }

    /// Whether the link has not had the row yet. It has from now on.
    fn take(&mut self, row: u32) -> bool {
        std::mem::replace(&mut self.taken_by[row as usize], self.link) != self.link
    }

    /// Turns to a link that has so many `positives`, and gives its first negative rows.
    pub(super) fn start(&mut self, task: &BinaryTask<'_>, positives: usize) -> Vec<u32> {
        (self.positives, self.link) = (positives, self.link + 1);
        self.random = generator(task.label() as u64);
        for &row in task.data().labels().positives(task.label()) {
            self.take(row as u32);
        }
        let (examples, mut drawn) = (self.rows.examples(), Vec::new());
        for _ in 0..self.amount(RANDOM_ROWS).min(examples.len()) {
            let row = examples[below(&mut self.random, examples.len())];
            drawn.extend(self.take(row).then_some(row));
        }
        drawn
    }

    /// The new rows that score highest on the link's largest `weights`. `None` if it may as well read all the rows.
    pub(super) fn hard_negatives(
        &mut self,
        weights: impl ExactSizeIterator<Item = Entry>,
        round: usize,
    ) -> Option<Vec<u32>> {
        let (rows, wanted) = (self.rows, self.amount(HARD_ROWS) << round);
        if 2 * wanted >= rows.examples().len() {
            return None;
        }
        // Without a branch, which half of the weights would mispredict.
        let (mut columns, mut count) = (vec![(0, 0.0); weights.len()], 0);
        for entry in weights {
            columns[count] = entry;
            count += usize::from((entry.1 > 0.0) | rows.is_signed(entry.0));
        }
        columns.truncate(count);
        keep_largest(&mut columns, self.amount(COLUMNS));
        columns.sort_unstable_by_key(descending_size);
        let (mut left, per_column) = (self.amount(CELLS), self.amount(CELLS_PER_COLUMN));
        let mut met = Vec::new();
        for (column, weight) in columns {
            let cells = rows.extreme_cells(column, weight > 0.0, per_column);
            for &(row, value) in cells {
                let score = &mut self.scores[row as usize];
                if *score == 0.0 {
                    met.push((row, 0.0));
                }
                *score += (weight * value).max(f32::MIN_POSITIVE);
            }
            left = left.saturating_sub(cells.len());
            if left == 0 {
                break;
            }
        }
        met.retain_mut(|(row, score)| {
            *score = std::mem::take(&mut self.scores[*row as usize]);
            self.taken_by[*row as usize] != self.link
        });
        keep_largest(&mut met, wanted);
        Some(
            (met.into_iter().map(|it| it.0))
                .filter(|&row| self.take(row))
                .collect(),
        )
    }
}

/// The bits of floats that are not negative sort as they do. A tie goes to the lower index.
fn descending_size(&(index, value): &Entry) -> u64 {
    u64::from(!value.abs().to_bits()) << 32 | u64::from(index)
}

/// Keeps the `count` entries that are largest in size, in any order.
pub(crate) fn keep_largest(entries: &mut Vec<Entry>, count: usize) {
    if count < entries.len() {
        entries.select_nth_unstable_by_key(count, descending_size);
        entries.truncate(count);
    }
}
