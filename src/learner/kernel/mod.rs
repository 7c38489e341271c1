//! Logistic regression on the features of an RBF kernel.

mod basis;
mod landmarks;
mod map;

use std::ptr;
use std::sync::Arc;

use basis::KernelBasis;

use super::Logistic;
use super::contract::{BinaryLearner, BinaryTask, Capabilities};
use super::tuning::TuningRule;
use crate::data::{TrainingSet, checks};
use crate::error::{Error, Result, require_at_least, require_positive};
use crate::model::{KernelMap, KernelModel, Ranks};
use crate::numeric::permutation;
use crate::parallel;

/// Logistic regression with an RBF kernel, for dense and sparse data.
///
/// A link is a [`Logistic`] one on the features of the kernel
///
/// `k(a, b) = exp(−γ‖a − b‖² / D)`
///
/// and on its parents, which enter linearly. `D` is the mean squared distance between training rows. Each
/// feature is first replaced by its rank among them, so units, skew and outliers do not matter.
///
/// All links of a fit share one feature map, in memory, in prediction and in a file. It compares a row
/// with landmarks, which is Nyström's approximation. The model holds them, so they are not training rows: they are
/// the means of [`min_support`](crate::TrainingSet::with_min_support) neighbouring rows, and points around those means.
/// With a `min_support` of 1 they are a random sample of the rows, and while that has them all the kernel is exact.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`gamma`](Self::gamma) | chosen from the data | above 0 |
/// | [`c`](Self::c) | 8 | above 0 |
/// | [`cross_validated`](Self::cross_validated) | off | |
/// | [`landmarks`](Self::landmarks) | 2048 | at least 1 |
/// | [`max_bytes`](Self::max_bytes) | 256 MiB | enough for one landmark |
/// | [`ranks`](Self::ranks) | on | |
/// | [`seed`](Self::seed) | 0 | |
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let x = array![[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];
/// let either = array![[false], [true], [true], [false]];
/// let data = MultiLabelData::new(x, &either)?;
/// let model = ClassifierChain::params(KernelLogistic::new()).fit(&data)?;
/// assert_eq!(model.try_predict(&data)?, either);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "RBF", alias = "Nystroem", alias = "SVC")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct KernelLogistic {
    map: MapParams,
    logistic: Logistic,
}

recorded!(KernelLogistic { map, logistic });

#[derive(Clone, Copy, Debug, PartialEq)]
struct MapParams {
    gamma: Option<f64>,
    landmarks: usize,
    max_bytes: usize,
    ranks: bool,
    seed: u64,
}

recorded!(MapParams {
    gamma,
    landmarks,
    max_bytes,
    ranks,
    seed
});

impl Default for KernelLogistic {
    fn default() -> Self {
        Self {
            map: MapParams {
                gamma: None,
                landmarks: 2048,
                max_bytes: 256 << 20,
                ranks: true,
                seed: 0,
            },
            logistic: Logistic::new().c(8.0).tolerance(1e-4),
        }
    }
}

impl KernelLogistic {
    /// The default parameters.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Sets γ: the larger it is, the closer two rows must be to be alike. By default it is the one of ½, 1, 2, 4
        /// and 8 at which kernel ridge regression has the least leave-one-out error, on up to 1,024 rows.
        pub fn gamma(gamma: f64) => map.gamma = Some(gamma);

        /// Sets the most landmarks. The time of a fit and of a prediction grows with their number.
        #[doc(alias = "n_components")]
        pub fn landmarks(landmarks: usize) => map.landmarks;

        /// Caps the memory of the training rows' features, by taking fewer landmarks. With n rows and m
        /// landmarks, that memory is at most 8m(n + m) bytes.
        pub fn max_bytes(bytes: usize) => map.max_bytes;

        /// Sets whether features are replaced by their ranks. Turn it off if their distances already mean
        /// something, as those of embeddings do. A feature that is constant in training is ignored either way.
        pub fn ranks(ranks: bool) => map.ranks;

        pub(crate) fn logistic(logistic: Logistic) => logistic;
    }

    /// Sets the weight of the loss, as [`Logistic::c`] does. It must be finite.
    pub fn c(mut self, c: f64) -> Self {
        self.logistic = self.logistic.c(c);
        self
    }

    /// Chooses C for each link, as [`Logistic::cross_validated`] does.
    pub fn cross_validated(mut self, rule: TuningRule) -> Self {
        self.logistic = self.logistic.cross_validated(rule);
        self
    }

    /// Sets the seed of the landmarks and of the folds.
    pub fn seed(mut self, seed: u64) -> Self {
        (self.map.seed, self.logistic) = (seed, self.logistic.seed(seed));
        self
    }

    /// How many landmarks `data` gets at most. 0 if the memory does not hold one.
    pub(crate) fn nlandmarks(&self, data: &TrainingSet<'_>) -> usize {
        let nrows = data.nrows() as f64;
        let cells = (self.map.max_bytes / size_of::<f64>()) as f64;
        let room = ((nrows * nrows + 4.0 * cells).sqrt() - nrows) / 2.0;
        (self.map.landmarks.min(room as usize)).min(data.counted_rows().count())
    }

    /// The γ for `data`, which is finite, and the data on the kernel's features.
    pub(crate) fn mapped<'a>(&self, data: &TrainingSet<'a>) -> Result<(f64, TrainingSet<'a>)> {
        let (gamma, basis) = self.basis(data)?;
        Ok((gamma, data.with_derived(&basis.features)))
    }

    fn basis(&self, data: &TrainingSet<'_>) -> Result<(f64, KernelBasis)> {
        self.validate()?;
        data.require_finite()?;
        let (max_bytes, seed) = (self.map.max_bytes, self.map.seed);
        let count = self.nlandmarks(data);
        if count == 0 {
            let bytes = size_of::<f64>() * (data.nrows() + 1);
            let least = format!("at least {bytes} for these rows");
            return Err(Error::invalid_parameter("max_bytes", max_bytes, least));
        }
        let keeps_rows = data.support().is_waived() || data.is_toy();
        let ranks = Arc::new(match keeps_rows {
            true => Ranks::new(data, self.map.ranks),
            false => Ranks::supported(data, self.map.ranks),
        });
        let gamma = (self.map.gamma)
            .map_or_else(|| basis::choose_gamma(data, &ranks, max_bytes, seed), Ok)?;
        let map = if keeps_rows {
            let mut rows = permutation(data.nrows(), seed);
            rows.retain(|&row| data.weight(row) > 0.0);
            let ranked = ranks.of_rows(data.records(), &rows[..count]);
            let mut map = KernelMap::around(ranks, &ranked, gamma);
            map.exposure = data
                .support()
                .exposure("training rows as a kernel's landmarks");
            map
        } else {
            landmarks::around_means(data, ranks, gamma, count, seed)?
        };
        Ok((gamma, KernelBasis::new(data, map)?))
    }

    /// `tasks` is not empty, and all are on one training set.
    fn fit_together(&self, tasks: &[BinaryTask<'_>]) -> Result<Vec<KernelModel>> {
        let data = tasks[0].data();
        let basis = tasks[0].shared(self.map, || Ok(self.basis(data)?.1))?;
        let mapped = data.with_derived(&basis.features);
        let tasks: Vec<_> = tasks.iter().map(|task| task.on(&mapped)).collect();
        // Links with unknown labels can share a batch, since nothing is scaled by the moments.
        let fitted = self.logistic.fit_together(&tasks)?;
        Ok(fitted.iter().map(|linear| basis.model(linear)).collect())
    }
}

impl BinaryLearner for KernelLogistic {
    type Model = KernelModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<KernelModel> {
        Ok(self.fit_together(&[*task])?.remove(0))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<KernelModel>> {
        let shares_data = |task: &BinaryTask<'_>| ptr::addr_eq(task.data(), tasks[0].data());
        let is_batch = tasks.len() > 1 && tasks.iter().all(shares_data);
        match is_batch.then(|| self.fit_together(tasks)) {
            Some(Ok(models)) => models.into_iter().map(Ok).collect(),
            // This pins a failure on the task that caused it.
            _ => parallel::map(tasks.len(), |at| self.fit_binary(&tasks[at])),
        }
    }

    fn batch_size(&self) -> usize {
        self.logistic.batch_size()
    }

    fn validate(&self) -> Result<()> {
        require_positive("gamma", self.map.gamma.unwrap_or(1.0))?;
        require_positive("c", self.logistic.given_c())?;
        require_at_least("landmarks", self.map.landmarks, 1)
    }

    fn supports_weights(&self) -> bool {
        true
    }

    fn capabilities(&self) -> Capabilities {
        let capabilities = Capabilities::new().settings(self).probabilities(true);
        match self.map.ranks {
            true => capabilities,
            false => capabilities.data_check(checks::dominant_features),
        }
    }

    recipe_of_part!(KernelLogistic);
}
