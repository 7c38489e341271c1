//! Preconditioned conjugate gradients, on one system or on eight in lockstep.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;

use super::aligned::Aligned;
use crate::numeric::{Lanes, Simd, keep_lanes};

/// A value for each system that is being solved.
pub(crate) trait Number:
    Pod + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    /// Zero where `condition` is not above zero.
    fn where_positive(self, condition: Self) -> Self;

    /// Call it in the body of a loop over such values: see `keep_lanes`.
    #[inline(always)]
    fn guide_loop() {}
}

impl Number for f64 {
    #[inline(always)]
    fn where_positive(self, condition: f64) -> f64 {
        if condition > 0.0 { self } else { 0.0 }
    }
}

impl Number for Lanes {
    #[inline(always)]
    fn where_positive(self, condition: Self) -> Self {
        Lanes::where_positive(self, condition)
    }

    #[inline(always)]
    fn guide_loop() {
        keep_lanes();
    }
}

/// A positive definite matrix A and its preconditioner M. Mark the methods `#[inline(always)]`.
pub(crate) trait LinearSystem<N> {
    /// Writes A·`vector`, and gives its product with `vector`. It may overwrite the entries of
    /// `vector` that are not unknowns of the system.
    fn multiply(&mut self, simd: Simd<'_>, vector: &mut [N], product: &mut [N]) -> N;

    /// Writes M⁻¹·`residual`, at least where `active`, and gives its product with `residual`.
    fn precondition(&self, simd: Simd<'_>, residual: &[N], active: N, out: &mut [N]) -> N;
}

/// The state between steps. The caller keeps the solution, and decides when to stop.
pub(crate) struct ConjugateGradients<N> {
    residual: Aligned<N>,
    direction: Aligned<N>,
    scratch: Aligned<N>,
    /// rᵀM⁻¹r of the residual r.
    pub(crate) energy: N,
    /// Above 0 for the systems that move. A step clears it for one that has no curvature left.
    pub(crate) active: N,
}

impl<N: Number> ConjugateGradients<N> {
    /// `residual` is the right-hand side, less A times the solution so far.
    #[inline(always)]
    pub(crate) fn new(
        simd: Simd<'_>,
        system: &impl LinearSystem<N>,
        residual: Aligned<N>,
        active: N,
    ) -> Self {
        let mut direction = Aligned::zeros(residual.len());
        Self {
            energy: system.precondition(simd, &residual, active, &mut direction),
            scratch: Aligned::zeros(residual.len()),
            residual,
            direction,
            active,
        }
    }

    /// Moves `solution` along the vector that `system` is asked to multiply, and gives how far.
    #[inline(always)]
    pub(crate) fn step(
        &mut self,
        simd: Simd<'_>,
        system: &mut impl LinearSystem<N>,
        solution: &mut [N],
    ) -> N {
        let (residual, direction) = (&mut self.residual[..], &mut self.direction[..]);
        let scratch = &mut self.scratch[..];
        let curvature = system.multiply(simd, direction, scratch);
        let active = self.active.where_positive(curvature);
        let length = (self.energy / curvature).where_positive(active);
        for (solution, &direction) in solution.iter_mut().zip(&*direction) {
            N::guide_loop();
            *solution = *solution + direction * length;
        }
        for (residual, &product) in residual.iter_mut().zip(&*scratch) {
            N::guide_loop();
            *residual = *residual - product * length;
        }
        let energy = system.precondition(simd, residual, active, scratch);
        let kept = (energy / self.energy).where_positive(active);
        let kept = kept.where_positive(self.energy);
        for (direction, &fresh) in direction.iter_mut().zip(&*scratch) {
            N::guide_loop();
            *direction = fresh + *direction * kept;
        }
        (self.energy, self.active) = (energy, active);
        length
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::vectorised;

    /// Unpreconditioned, with this diagonal as its matrix.
    struct Diagonal([f64; 3]);

    impl LinearSystem<f64> for Diagonal {
        fn multiply(&mut self, _: Simd<'_>, vector: &mut [f64], product: &mut [f64]) -> f64 {
            (0..3).for_each(|at| product[at] = self.0[at] * vector[at]);
            (0..3).map(|at| product[at] * vector[at]).sum()
        }

        fn precondition(&self, _: Simd<'_>, residual: &[f64], _: f64, out: &mut [f64]) -> f64 {
            out.copy_from_slice(residual);
            residual.iter().map(|value| value * value).sum()
        }
    }

    #[test]
    fn a_step_per_unknown_solves_a_system_and_a_solved_one_stays() {
        for side in [1.0, 0.0] {
            let (mut system, mut solution) = (Diagonal([1.0, 4.0, 10.0]), [0.0; 3]);
            vectorised!(|simd| {
                let mut state =
                    ConjugateGradients::new(simd, &system, Aligned::copy_of(&[side; 3]), 1.0);
                (0..3).for_each(|_| _ = state.step(simd, &mut system, &mut solution));
            });
            assert!((0..3).all(|at| (system.0[at] * solution[at] - side).abs() < 1e-12));
        }
    }
}
