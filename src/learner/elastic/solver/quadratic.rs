//! The penalised quadratic model that one Newton step minimises.
//!
//! The intercept is eliminated by centring each column under the rows' curvatures.

use super::blocks::BlockPenalty;
use super::coordinate::{Coordinate, JITTER, SETTLED};
use super::link_data::LinkData;
use crate::error::Result;
use crate::numeric::{Rows, vectorised};

/// Minimises the model by coordinate descent on the columns themselves, which needs no matrix.
/// Returns the intercept's change, and the number of sweeps.
pub(super) fn descend_on_columns(
    link: &LinkData<'_>,
    rows: &Rows,
    members: &[usize],
    coordinates: &mut [Coordinate],
    blocks: &[BlockPenalty],
    tolerance: f64,
) -> Result<(f64, usize)> {
    /// An unfinished step still descends, and the next starts from fresh curvatures.
    const MOST_SWEEPS: usize = 200;
    let total = link.centring_total(&rows.curvatures);
    let mut centred = Vec::with_capacity(members.len());
    vectorised!(|simd| {
        for &input in members {
            let (sum, squares) = link.cells(input).sums(simd, &rows.curvatures);
            centred.push((sum, squares * (1.0 + JITTER) - sum * sum / total));
        }
    });
    let curvature = |block: &BlockPenalty| block.curvature(link, members, &rows.curvatures);
    let curvatures = blocks.iter().map(curvature).collect::<Result<Vec<_>>>()?;
    let mut slopes = rows.slopes.clone();
    let mut intercept = -slopes.iter().sum::<f64>() / total;
    for sweeps in 1..=MOST_SWEEPS {
        link.observer.poll()?;
        let mut worst: f64 = 0.0;
        vectorised!(|simd| {
            for (at, coordinate) in coordinates.iter_mut().enumerate() {
                if link.inputs[members[at]].block.is_some() {
                    continue;
                }
                let (cells, (sum, curvature)) = (link.cells(members[at]), centred[at]);
                let slope = cells.dot(simd, &slopes) + sum * intercept;
                let violation = coordinate.violation(slope);
                worst = worst.max(violation);
                if violation > SETTLED * tolerance {
                    let change = coordinate.minimise(slope, curvature);
                    cells.add_weighted_to(simd, &mut slopes, change, &rows.curvatures);
                    intercept -= change * sum / total;
                }
            }
            for (block, curvature) in blocks.iter().zip(&curvatures) {
                let slope = |&at: &usize| {
                    link.cells(members[at]).dot(simd, &slopes) + centred[at].0 * intercept
                };
                let own = block.places.iter().map(slope).collect();
                let violation = block.violation(coordinates, &own);
                worst = worst.max(violation);
                if violation > SETTLED * tolerance {
                    let changes = block.minimise(coordinates, &own, curvature);
                    for (&at, change) in block.places.iter().zip(changes) {
                        let cells = link.cells(members[at]);
                        cells.add_weighted_to(simd, &mut slopes, change, &rows.curvatures);
                        intercept -= change * centred[at].0 / total;
                    }
                }
            }
        });
        if worst <= tolerance {
            return Ok((intercept, sweeps));
        }
    }
    Ok((intercept, MOST_SWEEPS))
}
