//! The parameters of ML-kNN, and its training.

use std::sync::{Mutex, PoisonError};

use ndarray::Array2;

use super::constant_values;
use crate::data::{TrainingSet, checks};
use crate::error::{Error, Result, require_at_least, require_positive};
use crate::model::baselines::knn::{NeighbourIndex, QUERIES_PER_JOB};
use crate::model::baselines::{MlKnn, certain_score};
use crate::model::impl_estimator;
use crate::observe::Stage;
use crate::parallel;

/// The parameters of [`MlKnn`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct MlKnnParams {
    neighbours: usize,
    smoothing: f64,
}

recorded!(MlKnnParams {
    neighbours,
    smoothing
});

impl MlKnn {
    /// The default parameters.
    pub fn params() -> MlKnnParams {
        MlKnnParams {
            neighbours: 10,
            smoothing: 1.0,
        }
    }
}

impl MlKnnParams {
    setters! {
        /// Sets k, the number of neighbours. With too few training rows, all the others are used.
        #[doc(alias = "k", alias = "neighbors")]
        pub fn neighbours(k: usize) => neighbours;

        /// Sets the count that is added to every tally.
        pub fn smoothing(smoothing: f64) => smoothing;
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

    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<MlKnn> {
        let data = &data.recording("method", self);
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
        let tallies = tally_counts(data, &index, &labels, k)?;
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
            data_warnings: checks::dominant_features(data),
        })
    }

    fn check(&self) -> Result<()> {
        require_at_least("neighbours", self.neighbours, 1)?;
        require_positive("smoothing", self.smoothing)
    }
}

impl_estimator!(MlKnnParams => MlKnn);

/// For each label and count of positive neighbours, the negative and positive rows that have it.
fn tally_counts(
    data: &TrainingSet<'_>,
    index: &NeighbourIndex,
    labels: &Array2<bool>,
    k: usize,
) -> Result<Vec<Vec<[usize; 2]>>> {
    let tallies = Mutex::new(vec![vec![[0; 2]; k + 1]; data.nlabels()]);
    let groups = data.given_groups_or_rows();
    let njobs = data.nrows().div_ceil(QUERIES_PER_JOB);
    data.observer().begin(Stage::Fitting, njobs)?;
    parallel::try_map(njobs, |job| {
        data.observer().poll()?;
        let counts = index.count_positives(labels, data.records(), job, k, Some(&groups.of_row))?;
        let mut tallies = parallel::lock(&tallies);
        for ((at, label), &count) in counts.indexed_iter() {
            let value = labels[[job * QUERIES_PER_JOB + at, label]];
            tallies[label][count][usize::from(value)] += 1;
        }
        data.observer().advance(1)
    })?;
    Ok(tallies.into_inner().unwrap_or_else(PoisonError::into_inner))
}
