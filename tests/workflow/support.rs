//! Data, and an estimator and a step written outside the crate.

use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use linfa_multilabel::ndarray::{Array2, ArrayView2};
use linfa_multilabel::transform::{Transform, TransformModel};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::generator;

/// Feature j is the probability of label j, in twentieths so that there are ties.
pub(crate) fn calibrated(nrows: usize, nlabels: usize, seed: u64) -> (Array2<f64>, Array2<bool>) {
    let mut random = generator(seed);
    let x = Array2::from_shape_fn((nrows, nlabels), |(_, label)| {
        (random.r#gen::<f64>().powi(1 + label as i32) * 20.0).round() / 20.0
    });
    let y = x.mapv(|probability| random.gen_bool(probability));
    (x, y)
}

pub(crate) fn calibrated_data(nrows: usize, nlabels: usize, seed: u64) -> MultiLabelData {
    let (x, y) = calibrated(nrows, nlabels, seed);
    MultiLabelData::new(x, &y).unwrap()
}

pub(crate) fn sparse(x: &Array2<f64>) -> FeatureMatrix {
    FeatureMatrix::from(x.clone()).to_sparse().into()
}

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[track_caller]
pub(crate) fn assert_all_close(found: &Array2<f64>, expected: ArrayView2<'_, f64>) {
    assert_eq!(found.dim(), expected.dim());
    for (&found, &expected) in found.iter().zip(expected) {
        assert_close(found, expected);
    }
}

/// Gives feature j as the probability of label j, and that less one half as its score.
pub(crate) struct Echo;

pub(crate) struct Echoed(Schema);

impl Estimator for Echo {
    type Model = Echoed;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Echoed> {
        Ok(Echoed(data.schema().clone()))
    }
}

impl MultiLabelModel for Echoed {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(self.probabilities(x)? - 0.5)
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(self.0.admit(x)?.to_dense())
    }
}

/// What a [`Recorder`] was trained on.
#[derive(Clone, Debug)]
pub(crate) struct Seen {
    /// Feature 0 of each row.
    pub(crate) ids: Vec<usize>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) schema: Schema,
}

/// A step that changes nothing, and records every fit.
#[derive(Clone, Default)]
pub(crate) struct Recorder(Arc<Mutex<Vec<Seen>>>);

impl Recorder {
    pub(crate) fn fits(&self) -> Vec<Seen> {
        self.0.lock().unwrap().clone()
    }
}

impl Transform for Recorder {
    type Model = Keep;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Keep> {
        let x = data.records().to_dense();
        self.0.lock().unwrap().push(Seen {
            ids: x.column(0).iter().map(|&id| id as usize).collect(),
            weights: data.weights().map(Vec::from),
            schema: data.schema().clone(),
        });
        Ok(Keep((0..data.nfeatures()).collect()))
    }
}

/// A step that keeps the listed features.
#[derive(Clone)]
pub(crate) struct Keep(pub(crate) Vec<usize>);

impl Transform for Keep {
    type Model = Self;

    fn train(&self, _: &TrainingSet<'_>) -> Result<Self> {
        Ok(self.clone())
    }
}

impl TransformModel for Keep {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        Ok(x.to_dense().select(ndarray::Axis(1), &self.0).into())
    }

    fn source_column(&self, output: usize) -> Option<usize> {
        Some(self.0[output])
    }
}

/// Rows whose feature 0 is their number.
pub(crate) fn numbered(nrows: usize) -> MultiLabelData {
    let (mut x, y) = calibrated(nrows, 2, 1);
    (0..nrows).for_each(|row| x[[row, 0]] = row as f64);
    MultiLabelData::new(x, &y).unwrap()
}
