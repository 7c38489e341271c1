//! Dual coordinate descent (Hsieh et al. 2008) on a working set of rows.
//!
//! A rare label has few rows near its margin. Each link descends on its own few, and one pass over
//! all the rows then finds, for a whole batch of links, those that each has missed.

mod descent;
mod rows;
mod scan;

use crate::error::Result;
use crate::learner::contract::BinaryTask;
use descent::Descent;
use scan::Scan;

pub(super) use descent::Solution;
pub(super) use rows::Rows;
pub(super) use scan::BATCH_SIZE;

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
