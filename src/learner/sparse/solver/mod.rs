//! Dual coordinate descent (Hsieh et al. 2008) on a working set of rows, with hard negative mining.
//!
//! A rare label has few rows near its margin. A link descends on its positive rows and a few others, looks up the rows
//! that have its largest weights' features, and descends again. Its work follows its positive rows, not all the rows.

mod descent;
mod mining;
mod rows;

use descent::Descent;
use mining::Miner;

use crate::error::Result;
use crate::learner::contract::BinaryTask;

pub(super) use descent::Solution;
pub(super) use mining::keep_largest;
pub(super) use rows::Rows;

/// So many links share one set of buffers.
pub(super) const BATCH_SIZE: usize = 16;
const MINING_ROUNDS: usize = 2;
/// One more round doubles a link's time, which does not pay for the rarest labels.
const POSITIVES_FOR_LAST_ROUND: usize = 4;

/// Solves links on one training set. No link's solution depends on the others.
pub(super) fn solve(
    rows: &Rows,
    tasks: &[BinaryTask<'_>],
    c: f64,
    tolerance: f32,
) -> Result<Vec<Solution>> {
    let (mut link, mut miner) = (Descent::new(rows, c, tolerance), Miner::new(rows));
    let mut solutions = Vec::new();
    for task in tasks {
        task.check_cancelled()?;
        let positives = link.start(task);
        link.admit(miner.start(task, positives));
        link.descend();
        for round in 0..MINING_ROUNDS + usize::from(positives >= POSITIVES_FOR_LAST_ROUND) {
            let Some(hard) = miner.hard_negatives(link.weights(), round) else {
                while link.admit_all_inside_margin() {
                    task.check_cancelled()?;
                    link.descend();
                }
                break;
            };
            link.admit(hard);
            link.descend();
        }
        solutions.push(link.finish());
    }
    Ok(solutions)
}
