//! Scoring every row for a batch of links in one pass, a vector lane each.

use super::rows::{Entry, Rows};
use crate::numeric::{Aligned, keep_lanes, vectorised};

/// The weights of so many links fill a cache line.
pub(crate) const BATCH_SIZE: usize = 16;
/// The columns whose lines stay in the nearest cache while each link's weights are copied in.
const COLUMNS_PER_COPY: usize = 256;

type LaneWeights = [f32; BATCH_SIZE];

pub(super) struct Scan<'a> {
    rows: &'a Rows,
    /// One for each column.
    lines: Aligned<LaneWeights>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(rows: &'a Rows) -> Self {
        let lines = Aligned::zeros(rows.width());
        Self { rows, lines }
    }

    /// For each link, the `(row, depth)`s that would be over `least` inside the margin as negatives.
    pub(super) fn inside_margins<'w>(
        &mut self,
        links: impl Iterator<Item = &'w [f32]>,
        least: f32,
    ) -> Vec<Vec<(u32, f32)>> {
        let links: Vec<&[f32]> = links.collect();
        for (block, lines) in self.lines.chunks_mut(COLUMNS_PER_COPY).enumerate() {
            for (lane, weights) in links.iter().enumerate() {
                let weights = &weights[block * COLUMNS_PER_COPY..];
                (lines.iter_mut().zip(weights)).for_each(|(line, &weight)| line[lane] = weight);
            }
        }
        let (lines, mut inside) = (&*self.lines, vec![Vec::new(); links.len()]);
        vectorised!(|_| {
            for &number in self.rows.counted() {
                let row = self.rows.get(number);
                let depths = add_products([row.margin; BATCH_SIZE], row.inputs, lines);
                let depths = add_products(depths, row.labels, lines);
                // If the compiler sees single lanes read, it narrows the vectors above.
                for (list, depth) in inside.iter_mut().zip(std::hint::black_box(depths)) {
                    if depth > least {
                        list.push((number, depth));
                    }
                }
            }
        });
        inside
    }
}

#[inline(always)]
fn add_products(mut sums: LaneWeights, cells: &[Entry], lines: &[LaneWeights]) -> LaneWeights {
    let (pairs, rest) = cells.as_chunks::<2>();
    for &[(a, x), (b, y)] in pairs {
        keep_lanes();
        let (a, b) = (&lines[a as usize], &lines[b as usize]);
        for lane in 0..BATCH_SIZE {
            sums[lane] += a[lane] * x + b[lane] * y;
        }
    }
    if let Some(&(a, x)) = rest.first() {
        let a = &lines[a as usize];
        for lane in 0..BATCH_SIZE {
            sums[lane] += a[lane] * x;
        }
    }
    sums
}
