//! The Hessian of the loss on a working set, and Newton steps that use it.

use ndarray::Array2;

use super::coordinate::{Coordinate, JITTER, SETTLED};
use super::link_data::LinkData;
use crate::data::ColumnValues;
use crate::numeric::gram::{of_dense_columns, of_sparse_columns};
use crate::numeric::{Cholesky, add_scaled, argsort, vectorised};

/// The largest working set that gets a matrix, which then takes 18 MB.
pub(super) const MOST_MEMBERS: usize = 1500;
/// Appending a member costs about as much as this many members of a new matrix's fast product.
const APPENDING_COST: usize = 8;
/// So few are appended even to a small matrix, since a new one has its overhead.
const ALWAYS_APPENDED: usize = 4;

/// `ZᵀVZ` for the members' columns `Z`, centred under the curvatures `V` that it was built with.
pub(super) struct Gram {
    members: Vec<usize>,
    is_member: Vec<bool>,
    matrix: Vec<Vec<f64>>,
    /// Each member's `zᵀV1`.
    sums: Vec<f64>,
    curvatures: Vec<f64>,
    total: f64,
}

impl Gram {
    pub(super) fn new(link: &LinkData<'_>, members: &[usize], curvatures: &[f64]) -> Self {
        let is_dense = |input: &usize| link.cells(*input).dense().is_some();
        let (dense, sparse): (Vec<usize>, Vec<usize>) = members.iter().copied().partition(is_dense);
        // One kind of column gets the fast product, and the other is appended to it.
        let cells = members.iter().map(|&input| link.cells(input));
        let (products, first, rest) = if dense.len() >= sparse.len() {
            let columns: Vec<_> = cells.filter_map(ColumnValues::dense).collect();
            (of_dense_columns(&columns, curvatures), dense, sparse)
        } else {
            let columns: Vec<_> = cells.filter_map(ColumnValues::sparse).collect();
            (of_sparse_columns(&columns, curvatures), sparse, dense)
        };
        let mut gram = Self {
            members: Vec::new(),
            is_member: vec![false; link.inputs.len()],
            matrix: Vec::new(),
            sums: Vec::new(),
            curvatures: curvatures.to_vec(),
            total: link.centring_total(curvatures),
        };
        vectorised!(|simd| {
            for (at, &input) in first.iter().enumerate() {
                let row = (0..=at).map(|other| products[other * first.len() + at]);
                gram.push(
                    input,
                    link.cells(input).dot(simd, curvatures),
                    row.collect(),
                );
            }
        });
        gram.extend(link, &rest);
        gram
    }

    pub(super) fn members(&self) -> &[usize] {
        &self.members
    }

    /// The matrix, with its members in ascending order.
    pub(super) fn ascending(&self) -> Array2<f64> {
        let members = &self.members;
        let order = argsort(members.len(), &|a, b| members[a].cmp(&members[b]));
        Array2::from_shape_fn((order.len(), order.len()), |(a, b)| {
            self.matrix[order[a]][order[b]]
        })
    }

    /// Adds those of `wanted` that are missing, unless a new matrix would cost less.
    pub(super) fn try_include(&mut self, link: &LinkData<'_>, wanted: &[usize]) -> bool {
        let mut absent = wanted.to_vec();
        absent.retain(|&input| !self.is_member[input]);
        let cheap = absent.len() <= ALWAYS_APPENDED + self.members.len() / APPENDING_COST
            && absent.len() + self.members.len() <= MOST_MEMBERS;
        if cheap {
            self.extend(link, &absent);
        }
        cheap
    }

    fn extend(&mut self, link: &LinkData<'_>, inputs: &[usize]) {
        for &input in inputs {
            let mut weighted = vec![0.0; link.nrows()];
            vectorised!(|simd| {
                let cells = link.cells(input);
                cells.add_weighted_to(simd, &mut weighted, 1.0, &self.curvatures);
                let mut products = Vec::with_capacity(self.members.len() + 1);
                for &other in self.members.iter().chain([&input]) {
                    products.push(link.cells(other).dot(simd, &weighted));
                }
                self.push(input, cells.dot(simd, &self.curvatures), products);
            });
        }
    }

    /// `products` are uncentred: with each member, and then with the input itself.
    fn push(&mut self, input: usize, sum: f64, mut products: Vec<f64>) {
        products[self.members.len()] *= 1.0 + JITTER;
        self.members.push(input);
        self.is_member[input] = true;
        self.sums.push(sum);
        add_scaled(&mut products, -sum / self.total, &self.sums);
        for (row, &product) in self.matrix.iter_mut().zip(&products) {
            row.push(product);
        }
        self.matrix.push(products);
    }

    /// Minimises the quadratic model whose loss has this `gradient` and `intercept_slope`.
    /// Returns the intercept's change.
    pub(super) fn minimise(
        &self,
        coordinates: &mut [Coordinate],
        mut gradient: Vec<f64>,
        intercept_slope: f64,
        tolerance: f64,
    ) -> f64 {
        /// An unfinished step still descends, and the next starts from fresh curvatures.
        const MOST_ROUNDS: usize = 50;
        // A round's sweeps cost about as much as its factorisation.
        const FEWEST_SWEEPS: usize = 8;
        const MEMBERS_PER_SWEEP: usize = 12;
        let offset = |coordinates: &[Coordinate]| -> f64 {
            let terms = coordinates.iter().zip(&self.sums);
            terms.map(|(coordinate, sum)| coordinate.value * sum).sum()
        };
        let offset_before = offset(coordinates);
        add_scaled(&mut gradient, -intercept_slope / self.total, &self.sums);
        let sweeps = FEWEST_SWEEPS + self.members.len() / MEMBERS_PER_SWEEP;
        for _ in 0..MOST_ROUNDS {
            if (0..sweeps).any(|_| self.sweep(coordinates, &mut gradient, tolerance) <= tolerance) {
                break;
            }
            self.solve_on_support(coordinates, &mut gradient);
        }
        (-intercept_slope - (offset(coordinates) - offset_before)) / self.total
    }

    /// One pass of coordinate descent. Returns the worst violation that it met.
    fn sweep(&self, coordinates: &mut [Coordinate], gradient: &mut [f64], tolerance: f64) -> f64 {
        vectorised!(|simd| {
            let mut worst: f64 = 0.0;
            for (at, (coordinate, row)) in coordinates.iter_mut().zip(&self.matrix).enumerate() {
                let violation = coordinate.violation(gradient[at]);
                worst = worst.max(violation);
                if violation > SETTLED * tolerance {
                    let change = coordinate.minimise(gradient[at], row[at]);
                    simd.add_scaled(gradient, change, row);
                }
            }
            worst
        })
    }

    /// Heads for the exact minimum over the non-zero coordinates, dropping each one that reaches
    /// zero on the way. Correlated columns would take coordinate descent thousands of sweeps.
    fn solve_on_support(&self, coordinates: &mut [Coordinate], gradient: &mut [f64]) {
        /// Each drop takes a factorisation, and sweeps drop many at once.
        const MOST_DROPS: usize = 8;
        for _ in 0..MOST_DROPS {
            let support = (0..coordinates.len()).filter(|&at| coordinates[at].value != 0.0);
            let support: Vec<usize> = support.collect();
            let Some(factor) = self.factorise(&support, coordinates) else {
                return;
            };
            let downhill = |&at: &usize| -coordinates[at].penalised_slope(gradient[at]);
            let mut steps: Vec<f64> = support.iter().map(downhill).collect();
            factor.solve(&mut steps);
            // How far each coordinate can go before it reaches its kink at zero.
            let mut reaches = vec![f64::INFINITY; support.len()];
            for ((reach, &at), step) in reaches.iter_mut().zip(&support).zip(&steps) {
                if coordinates[at].l1 > 0.0 && coordinates[at].value * step < 0.0 {
                    *reach = -coordinates[at].value / step;
                }
            }
            let length = reaches.iter().copied().fold(1.0, f64::min);
            for ((&at, &step), reach) in support.iter().zip(&steps).zip(reaches) {
                let coordinate = &mut coordinates[at];
                let change = match reach <= length {
                    true => -coordinate.value,
                    false => length * step,
                };
                coordinate.value += change;
                add_scaled(gradient, change, &self.matrix[at]);
            }
            if length == 1.0 {
                return;
            }
        }
    }

    fn factorise(&self, support: &[usize], coordinates: &[Coordinate]) -> Option<Cholesky> {
        let size = support.len();
        let mut block = Vec::with_capacity(size * size);
        for (place, &at) in support.iter().enumerate() {
            block.extend(support.iter().map(|&other| self.matrix[at][other]));
            block[place * size + place] += 2.0 * coordinates[at].l2;
        }
        Cholesky::new(block, size)
    }
}
