//! The order in which coordinate descent visits the rows.
//!
//! It must be random for descent to converge fast. But the processor mispredicts the end of each loop
//! over a short row, unless the row before was as long. So each hand of a shuffle is sorted by length.

use std::sync::Arc;

use rand::RngCore;

use super::kept::kept;
use super::objective::Svm;
use crate::random::{Generator, generator};

/// Larger hands take the order far enough from random to slow descent.
const ROWS_PER_HAND: usize = 32;
/// Longer rows all count as this long, since a misprediction is little beside their work.
const LONGEST: usize = 31;

/// Each row's number of sparse cells, up to [`LONGEST`].
struct Lengths(Vec<u8>);

pub(super) struct Visits {
    rows: Vec<u32>,
    lengths: Arc<Lengths>,
    random: Generator,
}

impl Visits {
    pub(super) fn new(svm: &Svm<'_>, is_wanted: &[bool]) -> Self {
        let length = |row| {
            let row = svm.design.row(row);
            (row.cells.len() + row.units.len()).min(LONGEST) as u8
        };
        let mut visits = Self {
            rows: Vec::new(),
            lengths: (svm.data).cached(|| Lengths((0..is_wanted.len()).map(length).collect())),
            random: generator(0),
        };
        visits.choose(is_wanted);
        visits
    }

    pub(super) fn choose(&mut self, is_wanted: &[bool]) {
        self.rows = kept(0..is_wanted.len() as u32, |row| is_wanted[row as usize]);
    }

    pub(super) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(super) fn rows(&self) -> impl ExactSizeIterator<Item = u32> {
        self.rows.iter().copied()
    }

    /// The rows, in a fresh order.
    pub(super) fn deal(&mut self) -> Vec<u32> {
        let (rows, mut random) = (&mut self.rows[..], self.random.clone());
        for last in (1..rows.len()).rev() {
            let other = ((random.next_u64() >> 32) * (last as u64 + 1)) >> 32;
            rows.swap(last, other as usize);
        }
        self.random = random;
        let (mut order, lengths) = (vec![0; rows.len()], &self.lengths.0[..]);
        let length = |row: u32| usize::from(lengths[row as usize]);
        for (hand, order) in rows
            .chunks(ROWS_PER_HAND)
            .zip(order.chunks_mut(ROWS_PER_HAND))
        {
            let mut places = [0_u32; LONGEST + 1];
            hand.iter().for_each(|&row| places[length(row)] += 1);
            (places.iter_mut()).fold(0, |first, count| first + std::mem::replace(count, first));
            for &row in hand {
                let place = &mut places[length(row)];
                order[*place as usize] = row;
                *place += 1;
            }
        }
        order
    }
}
