//! A learner that is not linear: the odds of a label among the training rows near a row.

use std::sync::Arc;

use linfa_multilabel::ndarray::Array1;
use linfa_multilabel::*;
use rayon::prelude::*;

use crate::Counter;

pub const TAG: &str = "tests/smoother/1";

#[derive(Clone, Default)]
pub struct Smoother {
    pub sharpness: f64,
    /// How often X has been prepared.
    pub preparations: Counter,
    /// How often a model has been asked for `decision_function`.
    pub table_calls: Counter,
}

impl Smoother {
    pub fn new(sharpness: f64) -> Self {
        Self {
            sharpness,
            ..Self::default()
        }
    }
}

pub struct SmoothLink {
    /// The training features times the sharpness, shared by all links.
    pub points: Arc<Vec<Vec<f64>>>,
    sharpness: f64,
    /// Each training row's parents, then its target.
    labels: Vec<Vec<bool>>,
    table_calls: Counter,
}

fn scaled(x: &Features<'_>, row: usize, factor: f64) -> Vec<f64> {
    let mut point = vec![0.0; x.ncols()];
    (x.row(row)).for_each(|(feature, value)| point[feature] = value * factor);
    point
}

impl BinaryLearner for Smoother {
    type Model = SmoothLink;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<SmoothLink> {
        let (inputs, x) = (task.inputs(), task.data().records());
        let points = task.shared(self.sharpness, || {
            self.preparations.bump();
            let point = |row| scaled(x, row, self.sharpness);
            Ok((0..x.nrows()).into_par_iter().map(point).collect())
        })?;
        let labels = |row| {
            task.check_cancelled()?;
            let parents = (x.ncols()..inputs.ncols()).map(|input| inputs.get(row, input) == 1.0);
            Ok(parents.chain([task.targets()[row]]).collect())
        };
        Ok(SmoothLink {
            points,
            sharpness: self.sharpness,
            labels: (0..x.nrows()).map(labels).collect::<Result<_>>()?,
            table_calls: self.table_calls.clone(),
        })
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::new()
            .probabilities(true)
            .missing_features(true)
    }
}

impl SmoothLink {
    /// A missing feature adds no distance.
    fn nearness(&self, x: &Features<'_>, row: usize) -> Vec<f64> {
        let query = scaled(x, row, self.sharpness);
        let kernel = |point: &Vec<f64>| {
            let squares = point.iter().zip(&query).map(|(a, b)| (a - b).powi(2));
            (-squares.filter(|square| !square.is_nan()).sum::<f64>()).exp()
        };
        self.points.iter().map(kernel).collect()
    }

    fn log_odds(&self, nearness: &[f64], parent: impl Fn(usize) -> bool) -> f64 {
        let mut masses = [0.1; 2];
        for (near, labels) in nearness.iter().zip(&self.labels) {
            let (&target, parents) = labels.split_last().unwrap();
            let differing = (0..parents.len()).filter(|&at| parents[at] != parent(at));
            masses[usize::from(target)] += near / (1 << differing.count()) as f64;
        }
        (masses[1] / masses[0]).ln()
    }

    #[cfg(feature = "persist")]
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let (sharpness, points, labels): (u64, Vec<Vec<u64>>, _) =
            serde_json::from_slice(bytes).map_err(Error::custom)?;
        let point = |bits: Vec<u64>| bits.into_iter().map(f64::from_bits).collect();
        Ok(Self {
            points: Arc::new(points.into_iter().map(point).collect()),
            sharpness: f64::from_bits(sharpness),
            labels,
            table_calls: Counter::default(),
        })
    }
}

impl BinaryModel for SmoothLink {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        self.table_calls.bump();
        let score = |row| {
            let parent = |at| x.get(row, x.features().ncols() + at) == 1.0;
            self.log_odds(&self.nearness(x.features(), row), parent)
        };
        Ok((0..x.nrows()).map(score).collect())
    }

    fn prepare_row<'a>(
        &'a self,
        x: &'a Features<'a>,
        row: usize,
    ) -> Result<Option<PreparedRow<'a>>> {
        let nearness = self.nearness(x, row);
        Ok(Some(Box::new(move |parents| {
            self.log_odds(&nearness, |at| parents.get(at))
        })))
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn takes_missing_features(&self) -> bool {
        true
    }

    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        let bits = |point: &Vec<f64>| Vec::from_iter(point.iter().map(|value| value.to_bits()));
        let points: Vec<_> = self.points.iter().map(bits).collect();
        let bytes = serde_json::to_vec(&(self.sharpness.to_bits(), points, &self.labels));
        Ok(Some(SavedPart::new(TAG, bytes.map_err(Error::custom)?)))
    }
}
