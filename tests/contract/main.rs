//! The link contract, used from outside the crate with the public API alone.

#![cfg(feature = "train")]

#[path = "../common/mod.rs"]
mod common;
mod many_labels;
mod memory;
mod missing;
mod one_pass;
mod orderers;
mod outside_learner;
mod prediction;
mod pruning;
mod second_stage;
mod size;
mod smoother;
mod tasks;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Each label follows a feature and the label before it, with noise.
fn table(nrows: usize, nfeatures: usize, nlabels: usize) -> (Array2<f64>, Array2<bool>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let x = Array2::from_shape_simple_fn((nrows, nfeatures), || random.gen_range(-1.0..1.0));
    let mut y = Array2::default((nrows, nlabels));
    for row in 0..nrows {
        for label in 0..nlabels {
            let pull = if label > 0 && y[[row, label - 1]] {
                0.4
            } else {
                -0.4
            };
            let noise = random.gen_range(-1.0..1.0) * (1 + label % 3) as f64 / 2.0;
            y[[row, label]] = x[[row, label % nfeatures]] + pull + noise > 0.0;
        }
    }
    (x, y)
}

fn data(nrows: usize, nfeatures: usize, nlabels: usize) -> MultiLabelData {
    let (x, y) = table(nrows, nfeatures, nlabels);
    MultiLabelData::new(x, &y).unwrap()
}

#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl Counter {
    fn bump(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    fn get(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

/// The data, with an observer that adds each report to `reports`.
fn watched<'a>(data: &'a MultiLabelData, reports: &'a Mutex<Vec<Progress>>) -> TrainingSet<'a> {
    data.as_training_set().unwrap().with_observer(|progress| {
        reports.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    })
}

/// A learner made of a closure.
struct Custom<F>(F, Capabilities);

fn learner<M, F: Fn(&BinaryTask<'_>) -> Result<M>>(fit: F) -> Custom<F> {
    Custom(fit, Capabilities::new())
}

impl<M, F> BinaryLearner for Custom<F>
where
    M: BinaryModel,
    F: Fn(&BinaryTask<'_>) -> Result<M> + Send + Sync + 'static,
{
    type Model = M;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<M> {
        self.0(task)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        self.1.clone()
    }
}

fn zero_model(task: &BinaryTask<'_>) -> Result<LinearModel> {
    LinearModel::new([], 0.0).with_sparse_weights(task.inputs().ncols(), [])
}
