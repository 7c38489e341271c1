//! Directions in label space: the canonical ones, and the metric that any set of them gives.

use ndarray::{Array2, ArrayView1, Axis};

use crate::error::Result;
use crate::numeric::eigen::Eigen;

/// Keeps the labels' covariance invertible when they are constant or dependent.
const COVARIANCE_FLOOR: f64 = 1e-6;
const VARIANCE_FLOOR: f64 = 1e-6;

/// The generalised eigenvectors of the labels' covariance with their fitted values, against
/// their own covariance, as columns. `shares` are row weights with a sum of 1.
pub(super) fn canonical(
    labels: &Array2<f64>,
    fitted: &Array2<f64>,
    shares: ArrayView1<'_, f64>,
) -> Result<Array2<f64>> {
    let centred = |values: &Array2<f64>| values - &shares.dot(values);
    let weighted = centred(labels) * shares.insert_axis(Axis(1));
    let own = Eigen::new(&weighted.t().dot(&centred(labels)))?;
    let whitening = own.rebuild(|value| (value.max(0.0) + COVARIANCE_FLOOR).sqrt().recip());
    let shared = weighted.t().dot(&centred(fitted));
    let whitened = Eigen::new(&whitening.dot(&shared).dot(&whitening))?;
    Ok(whitening.dot(&whitened.vectors))
}

/// G = Σ vvᵀ/s² over the unit columns v of `directions`, where s² is the mean of (v·error)².
pub(super) fn precision(
    mut directions: Array2<f64>,
    errors: &Array2<f64>,
    shares: ArrayView1<'_, f64>,
) -> Array2<f64> {
    for mut direction in directions.columns_mut() {
        direction /= direction.dot(&direction).sqrt();
        let variance = shares.dot(&errors.dot(&direction).mapv_into(|error| error * error));
        direction /= variance.max(VARIANCE_FLOOR).sqrt();
    }
    directions.dot(&directions.t())
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;
    use rand::Rng;

    use super::*;
    use crate::random::generator;

    #[test]
    fn canonical_directions_diagonalise_both_covariances() {
        let mut random = generator(0);
        let labels = Array2::from_shape_simple_fn((60, 4), || f64::from(random.gen_bool(0.4)));
        let fitted = labels.mapv(|y| y / 2.0 + random.gen_range(0.0..1.0));
        let directions = canonical(&labels, &fitted, Array1::from_elem(60, 1.0 / 60.0).view());
        let directions = directions.unwrap();
        let [codes, estimates] = [labels, fitted].map(|values| {
            let codes = values.dot(&directions);
            &codes - &codes.mean_axis(Axis(0)).unwrap()
        });
        let (own, shared) = (codes.t().dot(&codes) / 60.0, codes.t().dot(&estimates));
        for ((i, j), value) in own.indexed_iter() {
            assert!((value - f64::from(i == j)).abs() < 1e-4);
            assert!(i == j || (shared[[i, j]] + shared[[j, i]]).abs() < 1e-9);
        }
    }
}
