//! The leading principal components of some rows, by subspace iteration (Halko, Martinsson & Tropp 2011).

use ndarray::Array2;
use rand::Rng;

use super::dense::{Eigen, View, add_product};
use crate::error::Result;
use crate::numeric::{add_scaled, dot, generator};

const ITERATIONS: usize = 4;
/// What is left of a direction that the earlier ones span, as a share of its squared length.
const ROUNDING: f64 = 1e-16;

pub(crate) struct Component {
    /// Of length 1.
    pub(crate) direction: Vec<f64>,
    /// The sum of the squares of the rows' coordinates.
    pub(crate) squares: f64,
}

/// At most `count` components of centred `rows`, which lie end to end, from the largest on. The directions, and the
/// rows' coordinates along them, are orthogonal even where the iteration has not converged.
pub(crate) fn principal_components(
    rows: &[f64],
    width: usize,
    count: usize,
) -> Result<Vec<Component>> {
    let x = View::rows(rows, rows.len() / width, width);
    let product = |a: View<'_>, b: View<'_>, cells: usize| {
        let mut target = vec![0.0; cells];
        add_product(&mut target, 1.0, a, b);
        target
    };
    let coordinates = |basis: &[f64]| {
        let size = basis.len() / width;
        product(
            View::rows(basis, size, width),
            x.t(),
            size * (rows.len() / width),
        )
    };
    let mut random = generator(0);
    let mut basis =
        Vec::from_iter((0..count.min(width) * width).map(|_| random.gen_range(-1.0..1.0)));
    for _ in 0..ITERATIONS {
        let along = coordinates(&basis);
        let along = View::rows(&along, basis.len() / width, rows.len() / width);
        basis = orthonormal(&product(along, x, basis.len()), width);
        if basis.is_empty() {
            return Ok(Vec::new());
        }
    }
    let along = coordinates(&basis);
    let along = Vec::from_iter(along.chunks(rows.len() / width));
    let products =
        Array2::from_shape_fn((along.len(), along.len()), |(a, b)| dot(along[a], along[b]));
    let (eigen, mut components) = (Eigen::new(&products)?, Vec::new());
    for (mixture, &squares) in eigen.vectors.columns().into_iter().zip(&eigen.values) {
        let mut direction = vec![0.0; width];
        for (&weight, part) in mixture.iter().zip(basis.chunks(width)) {
            add_scaled(&mut direction, weight, part);
        }
        components.push(Component { direction, squares });
    }
    components.reverse();
    Ok(components)
}

/// By Gram and Schmidt, twice over for accuracy. It drops the vectors that add nothing.
fn orthonormal(vectors: &[f64], width: usize) -> Vec<f64> {
    let mut basis: Vec<f64> = Vec::new();
    for given in vectors.chunks(width) {
        let mut vector = given.to_vec();
        for earlier in basis.chunks(width).chain(basis.chunks(width)) {
            let overlap = dot(&vector, earlier);
            add_scaled(&mut vector, -overlap, earlier);
        }
        let squares = dot(&vector, &vector);
        if squares > ROUNDING * dot(given, given) {
            basis.extend(vector.iter().map(|value| value / squares.sqrt()));
        }
    }
    basis
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_components_are_those_of_a_full_decomposition() {
        let mut random = generator(1);
        let rows = Array2::from_shape_fn((60, 12), |(_, at)| {
            random.gen_range(-1.0..1.0) / 3.0_f64.powi(at as i32)
        });
        let exact = Eigen::new(&rows.t().dot(&rows)).unwrap();
        let found = principal_components(rows.as_slice().unwrap(), 12, 5).unwrap();
        for (component, at) in found.iter().zip([11, 10, 9]) {
            let cosine = dot(&component.direction, &exact.vectors.column(at).to_vec());
            assert!(cosine.abs() > 1.0 - 1e-9);
            assert!((component.squares / exact.values[at] - 1.0).abs() < 1e-9);
        }
        let line = [1.0, 2.0, 2.0, -1.0, -2.0, -2.0];
        assert_eq!(principal_components(&line, 3, 3).unwrap().len(), 1);
        assert!(principal_components(&[0.0; 6], 3, 3).unwrap().is_empty());
    }
}
