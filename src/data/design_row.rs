//! One row of a `Design`, with the kernels that the row-wise solvers run on it.

use crate::numeric::lanes::{Lanes, keep_lanes};
use crate::numeric::simd::Simd;

/// One row. Cells equal to 1, which include the intercept and the labels, are stored without values.
#[derive(Clone, Copy)]
pub(crate) struct DesignRow<'a> {
    pub(crate) dense: &'a [f64],
    pub(crate) cells: &'a [u32],
    pub(crate) values: &'a [f64],
    /// The features come first, then the intercept, then the labels.
    pub(crate) units: &'a [u32],
    pub(super) first_label: usize,
}

impl<'a> DesignRow<'a> {
    /// The columns of the labels that the row has.
    #[inline(always)]
    pub(crate) fn label_columns(self) -> &'a [u32] {
        &self.units[self.first_label..]
    }

    #[inline(always)]
    pub(crate) fn without_labels(mut self) -> Self {
        self.units = &self.units[..self.first_label];
        self
    }

    /// Every stored cell as `(column, value)`, in no particular order.
    pub(crate) fn entries(self) -> impl Iterator<Item = (usize, f64)> + Clone + use<'a> {
        let cells = self
            .cells
            .iter()
            .zip(self.values)
            .map(|(&at, &value)| (at as usize, value));
        let units = self.units.iter().map(|&at| (at as usize, 1.0));
        self.dense
            .iter()
            .copied()
            .enumerate()
            .chain(cells)
            .chain(units)
    }

    #[inline(always)]
    pub(crate) fn dot(self, simd: Simd<'_>, weights: &[f64]) -> f64 {
        let mut sums = [0.0; 2];
        if !self.dense.is_empty() {
            sums[0] = simd.dot(self.dense, weights);
        }
        for (&at, &value) in self.cells.iter().zip(self.values) {
            sums[1] += value * weights[at as usize];
        }
        let (pairs, rest) = self.units.as_chunks::<2>();
        for pair in pairs {
            sums[0] += weights[pair[0] as usize];
            sums[1] += weights[pair[1] as usize];
        }
        if let Some(&at) = rest.first() {
            sums[0] += weights[at as usize];
        }
        sums[0] + sums[1]
    }

    /// `target += scale * row`.
    #[inline(always)]
    pub(crate) fn add_to(self, simd: Simd<'_>, target: &mut [f64], scale: f64) {
        simd.add_scaled(target, scale, self.dense);
        for (&at, &value) in self.cells.iter().zip(self.values) {
            target[at as usize] += scale * value;
        }
        for &at in self.units {
            target[at as usize] += scale;
        }
    }

    /// [`Self::dot`] with eight weight vectors at once.
    #[inline(always)]
    pub(crate) fn dot_lanes(self, _: Simd<'_>, weights: &[Lanes]) -> Lanes {
        let mut sums = [Lanes::ZERO; 2];
        for (&value, &weight) in self.dense.iter().zip(weights) {
            sums = [sums[1], sums[0] + weight * value];
        }
        for (&at, &value) in self.cells.iter().zip(self.values) {
            sums[1] += weights[at as usize] * value;
        }
        let (groups, rest) = self.units.as_chunks::<4>();
        for group in groups {
            let [a, b, c, d] = *group;
            sums[0] += weights[a as usize] + weights[b as usize];
            sums[1] += weights[c as usize] + weights[d as usize];
        }
        for &at in rest {
            sums[0] += weights[at as usize];
        }
        sums[0] + sums[1]
    }

    /// [`Self::add_to`] for eight targets at once.
    #[inline(always)]
    pub(crate) fn add_to_lanes(self, _: Simd<'_>, target: &mut [Lanes], scale: Lanes) {
        for (target, &value) in target.iter_mut().zip(self.dense) {
            *target += scale * value;
            keep_lanes();
        }
        for (&at, &value) in self.cells.iter().zip(self.values) {
            target[at as usize] += scale * value;
        }
        for &at in self.units {
            target[at as usize] += scale;
        }
    }
}
