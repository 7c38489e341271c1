//! What several test programs share.

// Each program uses a part of this module.
#![allow(dead_code)]

use std::fmt::Debug;
use std::path::PathBuf;

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::{MultiLabelData, Result};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) fn generator(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub(crate) fn sigmoid(score: f64) -> f64 {
    1.0 / (1.0 + (-score).exp())
}

/// The same rows, with about this share of their labels unknown.
pub(crate) fn hide(data: &MultiLabelData, share: f64, seed: u64) -> Result<MultiLabelData> {
    let mut random = generator(seed);
    let labels = (data.partial_targets()).mapv(|cell| cell.filter(|_| !random.gen_bool(share)));
    MultiLabelData::new(data.records().clone(), &labels)
}

pub(crate) fn on_threads<T: Send>(count: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build();
    pool.unwrap().install(work)
}

/// A path in the folder of public data and reference values.
pub(crate) fn shared(path: &str) -> PathBuf {
    let folder = std::env::var_os("MULTILABEL_SHARED");
    PathBuf::from(folder.expect("MULTILABEL_SHARED names the folder of public data")).join(path)
}

#[track_caller]
pub(crate) fn largest_gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    assert_eq!(a.dim(), b.dim());
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    (a - b).fold(0.0, |most, gap| gap.abs().max(most))
}

#[track_caller]
pub(crate) fn assert_within(a: &Array2<f64>, b: &Array2<f64>, tolerance: f64) {
    let gap = largest_gap(a, b);
    assert!(gap <= tolerance, "{a} is {gap} from {b}");
}

#[track_caller]
pub(crate) fn assert_refused(result: Result<impl Debug>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}
