//! The penalised quadratic model that one Newton step minimises.
//!
//! The intercept is eliminated by centring each column under the rows' curvatures.

use ndarray::{Array1, Axis};

use super::coordinate::{Coordinate, JITTER, SETTLED};
use super::gram::Gram;
use super::link_data::{InputBlock, LinkData};
use crate::error::Result;
use crate::numeric::{Eigen, Rows, vectorised};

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

/// The group lasso of Yuan & Lin (2006), for a block of inputs that are selected together, at one λ₁.
///
/// Their L1 terms give way to `λ₁·price·‖u‖`, where `u` is their coefficients times their factors. So their
/// `Coordinate`s hold only the L2 terms.
pub(super) struct BlockPenalty {
    /// Where its members are among the coordinates.
    pub(super) places: Vec<usize>,
    factors: Array1<f64>,
    strength: f64,
}

impl BlockPenalty {
    /// For coordinates that are those of `inputs`, which ascend and hold all of the block.
    pub(super) fn new(link: &LinkData<'_>, block: &InputBlock, inputs: &[usize], l1: f64) -> Self {
        let place = |member: &usize| inputs.partition_point(|input| input < member);
        Self {
            places: block.inputs.iter().map(place).collect(),
            factors: (block.inputs.iter().map(|&it| link.inputs[it].factor)).collect(),
            strength: (l1 * block.price).min(f64::MAX),
        }
    }

    /// Those of the blocks among `inputs`.
    pub(super) fn among(link: &LinkData<'_>, inputs: &[usize], l1: f64) -> Vec<Self> {
        let opened_by = |input: &usize| link.block_of(*input).filter(|it| it.inputs[0] == *input);
        let blocks = inputs.iter().filter_map(opened_by);
        (blocks.map(|block| Self::new(link, block, inputs, l1))).collect()
    }

    fn scaled(&self, coordinates: &[Coordinate]) -> Array1<f64> {
        Array1::from_iter(self.places.iter().map(|&at| coordinates[at].value)) * &self.factors
    }

    pub(super) fn value(&self, coordinates: &[Coordinate]) -> f64 {
        self.strength * norm(&self.scaled(coordinates))
    }

    /// As [`Coordinate::violation`], at the worst member. `slopes` are the members'.
    pub(super) fn violation(&self, coordinates: &[Coordinate], slopes: &Array1<f64>) -> f64 {
        let scaled = self.scaled(coordinates);
        let (size, pull) = (norm(&scaled), norm(&(slopes / &self.factors)));
        let violation = |(member, &at): (usize, &usize)| {
            let excess = match size > 0.0 {
                true => {
                    coordinates[at].penalised_slope(slopes[member])
                        + self.strength * self.factors[member] * (scaled[member] / size)
                }
                false => slopes[member] * (1.0 - self.strength / pull).max(0.0),
            };
            excess.abs() / coordinates[at].spread
        };
        (self.places.iter().enumerate().map(violation)).fold(0.0, f64::max)
    }

    /// The loss's Hessian in `u`, with the intercept eliminated.
    pub(super) fn curvature(
        &self,
        link: &LinkData<'_>,
        inputs: &[usize],
        curvatures: &[f64],
    ) -> Result<Eigen> {
        let members: Vec<usize> = self.places.iter().map(|&at| inputs[at]).collect();
        let hessian = Gram::new(link, &members, curvatures).ascending();
        Eigen::new(&(hessian / &self.factors / self.factors.view().insert_axis(Axis(1))))
    }

    /// Moves the members to the quadratic model's minimum, and returns their changes.
    pub(super) fn minimise(
        &self,
        coordinates: &mut [Coordinate],
        slopes: &Array1<f64>,
        curvature: &Eigen,
    ) -> Array1<f64> {
        /// Newton's steps rise to the root, and each doubles the digits.
        const MOST_STEPS: usize = 50;
        let ridge = 2.0 * coordinates[self.places[0]].l2 / self.factors[0] / self.factors[0];
        let (axes, values) = (&curvature.vectors, &curvature.values);
        let target =
            values * &self.scaled(coordinates).dot(axes) - (slopes / &self.factors).dot(axes);
        let least = JITTER * values[values.len() - 1];
        let stiffness = values.mapv(|value| value.max(least) + ridge);
        let mut solution = Array1::zeros(target.len());
        if norm(&target) > self.strength {
            // `size` is ‖u‖ once the norm of `shares` is 1.
            let mut size = (norm(&target) - self.strength) / stiffness[stiffness.len() - 1];
            for _ in 0..MOST_STEPS {
                let divisors = &stiffness * size + self.strength;
                let shares = &target / &divisors;
                let length = norm(&shares);
                let step = (length - 1.0) * length * length
                    / (&shares * &shares / divisors).dot(&stiffness);
                solution = shares * size;
                size += step;
                if step <= 1e-14 * size {
                    break;
                }
            }
        }
        let solution = axes.dot(&solution) / &self.factors;
        let moved = self.places.iter().zip(solution);
        (moved.map(|(&at, new)| new - std::mem::replace(&mut coordinates[at].value, new))).collect()
    }
}

pub(super) fn norm(vector: &Array1<f64>) -> f64 {
    vector.fold(0.0, |sum: f64, value| sum.hypot(*value))
}
