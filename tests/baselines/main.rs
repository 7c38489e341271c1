//! The tree learner, the baselines, and the adapters for linfa's learners.

#![cfg(feature = "train")]

#[cfg(feature = "linfa-0_8")]
mod adapters;
mod code;
#[path = "../common/mod.rs"]
mod common;
mod contract;
mod knn;
mod tree;

use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::{FeatureMatrix, MultiLabelData};

/// 600 rows of signed, 0/1, mostly zero and repeated values, with two noisy labels.
fn table() -> (Array2<f64>, Array2<bool>) {
    let mut state = 1u64;
    let (mut x, mut y) = (Vec::new(), Vec::new());
    for _ in 0..600 {
        let r = [(); 8].map(|()| {
            state = state * 48271 % 2_147_483_647;
            (state % 1000) as f64
        });
        let below = |at: usize, limit: f64| f64::from(r[at] < limit);
        let mostly_zero = (r[4] - 150.0) * below(4, 400.0);
        let f = [
            r[0] - 500.0,
            r[1],
            below(2, 300.0),
            below(3, 500.0),
            mostly_zero,
            r[5] % 5.0,
        ];
        x.push(f);
        y.push([
            f[0] + 400.0 * f[2] + 2.0 * f[4] + r[6] > 700.0,
            f[1] * f[3] + 90.0 * f[5] + r[7] > 900.0,
        ]);
    }
    (x.into(), y.into())
}

fn line() -> Array2<f64> {
    array![[-2.0], [-1.0], [1.0], [2.0]]
}

fn dense(x: &Array2<f64>, y: &Array2<bool>) -> MultiLabelData {
    MultiLabelData::new(x.clone(), y).unwrap()
}

fn sparse(x: &Array2<f64>, y: &Array2<bool>) -> MultiLabelData {
    MultiLabelData::new(FeatureMatrix::from(x.clone()).to_sparse(), y).unwrap()
}
