//! Dual coordinate descent (Hsieh et al. 2008) on a working set of rows.
//!
//! A rare label has few rows near its margin. Each link descends on its own few, and one pass over
//! all the rows then finds, for a whole batch of links, those that each has missed.

mod descent;
mod rows;

use descent::Descent;
use rows::Entry;

use crate::error::Result;
use crate::learner::contract::BinaryTask;
use crate::numeric::{Aligned, keep_lanes, vectorised};

pub(super) use descent::Solution;
pub(super) use rows::Rows;

/// Solves up to [`BATCH_SIZE`] links on one training set. No link's solution depends on the others.
pub(super) fn solve(
    rows: &Rows,
    tasks: &[BinaryTask<'_>],
    c: f64,
    tolerance: f32,
) -> Result<Vec<Solution>> {
    let data = tasks[0].data().with_mean_weight_of_one()?;
    let slack = |row| (0.5 / (c * data.weight(row))) as f32;
    let slacks: Vec<f32> = (0..data.nrows()).map(slack).collect();
    let start = |task| Descent::new(rows, &slacks, task, tolerance);
    let mut links: Vec<Descent<'_>> = tasks.iter().map(start).collect();
    let mut scan = Scan::new(rows);
    loop {
        let mut open = Vec::from_iter(links.iter_mut().filter(|link| link.is_open()));
        if open.is_empty() {
            return Ok(links.into_iter().map(Descent::finish).collect());
        }
        for link in &mut open {
            tasks[0].check_cancelled()?;
            link.descend();
        }
        let inside = scan.inside_margins(open.iter().map(|link| link.weights()), tolerance);
        (open.into_iter().zip(inside)).for_each(|(link, inside)| link.admit(inside));
    }
}

/// The weights of so many links fill a cache line.
pub(crate) const BATCH_SIZE: usize = 16;
/// The columns whose lines stay in the nearest cache while each link's weights are copied in.
const COLUMNS_PER_COPY: usize = 256;

type LaneWeights = [f32; BATCH_SIZE];

/// Scores every row for a batch of links in one pass, with a vector lane for each link.
struct Scan<'a> {
    rows: &'a Rows,
    /// One for each column.
    lines: Aligned<LaneWeights>,
}

impl<'a> Scan<'a> {
    fn new(rows: &'a Rows) -> Self {
        let lines = Aligned::zeros(rows.width());
        Self { rows, lines }
    }

    /// For each link, the `(row, depth)`s that would be over `least` inside the margin as negatives.
    fn inside_margins<'w>(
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
