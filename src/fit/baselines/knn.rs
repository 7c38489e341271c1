//! ML-kNN.

use std::sync::{Mutex, PoisonError};

use ndarray::{Array2, ArrayView2, Axis};

use super::neighbours::{NeighbourIndex, QUERIES_PER_JOB};
use super::{certain_score, constant_values, constant_warnings};
use crate::data::{AsFeatures, Features, Schema, TrainingSet, checks};
use crate::error::{Error, Result, require_at_least, require_positive};
use crate::model::{Estimator, MultiLabelModel, impl_fit};
use crate::numeric::logistic::sigmoid;
use crate::observe::Stage;
use crate::parallel;
use crate::warning::Warning;

/// ML-kNN (Zhang & Zhou 2007): each label is predicted from how many of a row's k nearest
/// training rows have it.
///
/// With smoothing a, a label's prior is (a + positives)/(2a + rows). Training counts N\[b\]\[c\],
/// the rows whose label is b and that have c positive neighbours, themselves excluded. The
/// likelihood of c is (a + N\[b\]\[c\])/(a(k + 1) + ΣN\[b\]), and the score is the posterior
/// log-odds.
///
/// Distances are Euclidean, so scale features that have different units: the fit warns of one
/// that is a thousand times larger or smaller than most. Ties go to the lower
/// row. The search is exact and parallel, and its time grows as the product of the row counts.
/// The model holds a copy of the training data, so `save` refuses it unless
/// [`min_support`](crate::TrainingSet::with_min_support) is 1. Row weights are refused.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`neighbours`](MlKnnParams::neighbours) | 10 | 1 or more |
/// | [`smoothing`](MlKnnParams::smoothing) | 1 | above 0 |
///
/// ```
/// use linfa_multilabel::{baselines::MlKnn, ndarray::array, *};
///
/// let y = array![[true, false], [true, false], [false, true], [false, true]];
/// let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y)?;
/// let model = MlKnn::params().neighbours(1).fit(&data)?;
/// assert_eq!(model.try_predict(&array![[3.0]])?, array![[false, true]]);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "ML-kNN", alias = "MLkNN", alias = "knn")]
#[derive(Clone, Debug)]
pub struct MlKnn {
    pub(crate) schema: Schema,
    /// The training rows, as wide as the schema says.
    pub(crate) index: NeighbourIndex,
    /// A row per training row, and a column per label.
    pub(crate) labels: Array2<bool>,
    /// Finite log-odds, with a row per label and a column per count from 0 to k. k is below the
    /// number of training rows.
    pub(crate) scores: Array2<f64>,
    /// One per label.
    pub(crate) constants: Vec<Option<bool>>,
    /// What the fit noticed in the training data.
    pub(crate) data_warnings: Vec<Warning>,
}

/// The parameters of [`MlKnn`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct MlKnnParams {
    neighbours: usize,
    smoothing: f64,
}

impl MlKnn {
    /// The default parameters.
    pub fn params() -> MlKnnParams {
        MlKnnParams {
            neighbours: 10,
            smoothing: 1.0,
        }
    }

    /// The k in use: as asked, or one less than the number of training rows if that is smaller.
    pub fn neighbours(&self) -> usize {
        self.scores.ncols() - 1
    }
}

impl MlKnnParams {
    /// Sets k, the number of neighbours. With too few training rows, all the others are used.
    #[doc(alias = "k", alias = "neighbors")]
    pub fn neighbours(mut self, k: usize) -> Self {
        self.neighbours = k;
        self
    }

    /// Sets the count that is added to every tally.
    pub fn smoothing(mut self, smoothing: f64) -> Self {
        self.smoothing = smoothing;
        self
    }

    /// The posterior log-odds of each count, from its tallies among negative and positive rows.
    fn log_odds(&self, tallies: &[[usize; 2]]) -> Vec<f64> {
        let a = self.smoothing;
        let bins = tallies.len() as f64;
        let totals = [0, 1].map(|b| tallies.iter().map(|tally| tally[b] as f64).sum::<f64>());
        // Terms that both classes share are left out.
        let joint = |tally: &[usize; 2], b: usize| {
            (a + totals[b]).ln() + (a + tally[b] as f64).ln() - (a + totals[b] / bins).ln()
        };
        let score = |tally| joint(tally, 1) - joint(tally, 0);
        tallies.iter().map(score).collect()
    }
}

impl Estimator for MlKnnParams {
    type Model = MlKnn;

    fn train(&self, data: &TrainingSet<'_>) -> Result<MlKnn> {
        self.validate()?;
        let data = &data.vectorised()?;
        data.require_finite()?;
        data.require_known()?;
        if data.weights().is_some() {
            return Err(Error::unsupported(
                "ML-kNN would ignore the row weights",
                "remove them, or use a method that supports weights, such as `presets::br()`",
            ));
        }
        let k = self.neighbours.min(data.nrows() - 1);
        let index = NeighbourIndex::new(data.records().clone().into_owned());
        let labels = data.targets().as_standard_layout().into_owned();
        let tallies = tally_counts(data, &index, labels.view(), k)?;
        let constants = constant_values(data);
        let mut scores = Array2::zeros((data.nlabels(), k + 1));
        for (label, mut scores) in scores.outer_iter_mut().enumerate() {
            match constants[label] {
                Some(value) => scores.fill(certain_score(value)),
                None => scores.assign(&ndarray::aview1(&self.log_odds(&tallies[label]))),
            }
        }
        Ok(MlKnn {
            schema: (data.schema()).exposing(data.support().exposure("its training rows")),
            index,
            labels,
            scores,
            constants,
            data_warnings: checks::dominant_features(&data.narrowed()),
        })
    }

    fn validate(&self) -> Result<()> {
        require_at_least("neighbours", self.neighbours, 1)?;
        require_positive("smoothing", self.smoothing)
    }
}

impl_fit!(MlKnnParams);

/// For each label and count of positive neighbours, the negative and positive rows that have it.
fn tally_counts(
    data: &TrainingSet<'_>,
    index: &NeighbourIndex,
    labels: ArrayView2<'_, bool>,
    k: usize,
) -> Result<Vec<Vec<[usize; 2]>>> {
    let tallies = Mutex::new(vec![vec![[0; 2]; k + 1]; data.nlabels()]);
    let groups = data.given_groups_or_rows();
    let njobs = data.nrows().div_ceil(QUERIES_PER_JOB);
    data.observer().begin(Stage::Fitting, njobs)?;
    parallel::try_map(njobs, |job| {
        data.observer().poll()?;
        let counts = count_positives(index, labels, data.records(), job, k, Some(&groups.of_row))?;
        let mut tallies = tallies.lock().unwrap_or_else(PoisonError::into_inner);
        for ((at, label), &count) in counts.indexed_iter() {
            let value = labels[[job * QUERIES_PER_JOB + at, label]];
            tallies[label][count][usize::from(value)] += 1;
        }
        data.observer().advance(1)
    })?;
    Ok(tallies.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// For each row of `x` in block `job`, and each label, the number of neighbours that have it.
fn count_positives(
    index: &NeighbourIndex,
    labels: ArrayView2<'_, bool>,
    x: &Features<'_>,
    job: usize,
    k: usize,
    groups: Option<&[usize]>,
) -> Result<Array2<usize>> {
    let rows = job * QUERIES_PER_JOB..x.nrows().min((job + 1) * QUERIES_PER_JOB);
    let mut counts = Array2::zeros((rows.len(), labels.ncols()));
    let found = index.search(x, rows, k, groups)?;
    for (neighbours, mut counts) in found.iter().zip(counts.outer_iter_mut()) {
        for &neighbour in neighbours {
            counts.zip_mut_with(&labels.row(neighbour), |n, &y| *n += usize::from(y));
        }
    }
    Ok(counts)
}

impl MultiLabelModel for MlKnn {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        let x = self.schema.admit(x)?;
        let blocks = parallel::try_map(x.nrows().div_ceil(QUERIES_PER_JOB), |job| {
            let (labels, k) = (self.labels.view(), self.neighbours());
            count_positives(&self.index, labels, &x, job, k, None)
        })?;
        let mut scores = Array2::zeros((x.nrows(), self.nlabels()));
        let outputs = scores.axis_chunks_iter_mut(Axis(0), QUERIES_PER_JOB);
        for (counts, mut out) in blocks.iter().zip(outputs) {
            for ((at, label), &count) in counts.indexed_iter() {
                out[[at, label]] = self.scores[[label, count]];
            }
        }
        Ok(scores)
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(self.decision_function(x)?.mapv_into(sigmoid))
    }

    /// A feature that no training row has is as far from one as from another.
    fn selected_features(&self) -> Vec<usize> {
        match &self.index.occurring {
            Some(occurring) => occurring.features().to_vec(),
            None => (0..self.nfeatures()).collect(),
        }
    }

    fn warnings(&self) -> Vec<Warning> {
        let constants = constant_warnings(&self.schema, &self.constants);
        [self.data_warnings.clone(), constants].concat()
    }
}
