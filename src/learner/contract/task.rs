//! What a link is trained on.

use std::sync::Arc;

use crate::data::{Cache, TrainingSet, require_weights};
use crate::error::{Error, Result};
use crate::model::link::Inputs;
use crate::parallel;
use crate::random::child_seed;

/// One link's training problem: to predict a label from the features and its true parents.
///
/// Where the label is unknown, a row has weight 0, or is left out if the learner does not
/// [support weights](crate::BinaryLearner::supports_weights). Where a parent is, it has the chain's guess.
#[derive(Clone, Copy, Debug)]
pub struct BinaryTask<'a> {
    data: &'a TrainingSet<'a>,
    label: usize,
    parents: &'a [usize],
    targets: &'a [bool],
    /// In place of the data's. They are 0 wherever those are, and where the label is unknown.
    own_weights: Option<&'a [f64]>,
    chain_seed: u64,
    cache: Option<&'a Cache>,
    start: Option<&'a [f64]>,
}

impl<'a> BinaryTask<'a> {
    /// A task outside a fit, which shares nothing. `known_weights` are the data's for `label`.
    pub(crate) fn new(
        data: &'a TrainingSet<'a>,
        label: usize,
        parents: &'a [usize],
        known_weights: Option<&'a [f64]>,
    ) -> Self {
        Self::with_targets(
            data,
            label,
            parents,
            data.labels().values(label),
            known_weights,
        )
    }

    /// As [`Self::new`], with the label's values lent, so that the data need not keep them dense.
    pub(crate) fn with_targets(
        data: &'a TrainingSet<'a>,
        label: usize,
        parents: &'a [usize],
        targets: &'a [bool],
        known_weights: Option<&'a [f64]>,
    ) -> Self {
        Self {
            data,
            label,
            parents,
            targets,
            own_weights: known_weights,
            chain_seed: 0,
            cache: None,
            start: None,
        }
    }

    pub(crate) fn in_fit(self, cache: &'a Cache, chain_seed: u64) -> Self {
        Self {
            chain_seed,
            cache: Some(cache),
            ..self
        }
    }

    pub(crate) fn starting_from(self, start: Option<&'a [f64]>) -> Self {
        Self { start, ..self }
    }

    /// The weights that an order search reached for this link, as its solver holds them.
    pub(crate) fn start(&self) -> Option<&'a [f64]> {
        self.start
    }

    /// The same link on `data`, which has the same rows and labels.
    pub(crate) fn on(self, data: &'a TrainingSet<'a>) -> Self {
        Self { data, ..self }
    }

    /// For data that has taken them as its weights.
    pub(super) fn without_own_weights(mut self) -> Self {
        self.own_weights = None;
        self
    }

    pub(super) fn own_weights(&self) -> Option<&'a [f64]> {
        self.own_weights
    }

    /// The features and parents.
    pub fn inputs(&self) -> Inputs<'a> {
        Inputs::of(self.data, self.parents)
    }

    /// The label's value in each row.
    pub fn targets(&self) -> &'a [bool] {
        self.targets
    }

    /// This link's row weights, or `None` if all are 1. They may differ from the data's.
    pub fn weights(&self) -> Option<&'a [f64]> {
        match self.own_weights {
            Some(own) => Some(own).filter(|own| own.iter().any(|&weight| weight != 1.0)),
            None => self.data.weights(),
        }
    }

    /// The same link with other row weights, for a learner to hand on to another that
    /// [supports weights](crate::BinaryLearner::supports_weights). A weight of 0 leaves the row out.
    ///
    /// ```
    /// use linfa_multilabel::{ndarray::array, *};
    ///
    /// /// Counts each positive row three times.
    /// struct Eager(Logistic);
    ///
    /// impl BinaryLearner for Eager {
    ///     type Model = LinearModel;
    ///
    ///     fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
    ///         let weights: Vec<f64> = task.targets().iter().map(|&y| if y { 3.0 } else { 1.0 }).collect();
    ///         self.0.fit_binary(&task.with_weights(&weights)?)
    ///     }
    /// }
    ///
    /// let data = MultiLabelData::new(array![[0.0], [0.0]], &array![[0], [1]])?;
    /// let model = BinaryRelevance::params(Eager(Logistic::new())).fit(&data)?;
    /// assert!((model.probabilities(&data)?[[0, 0]] - 0.75).abs() < 1e-6);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one finite, non-negative weight per row, each value of the target keeps some
    /// weight, and the rows that have weight 0 in the data, or an unknown label, have weight 0.
    pub fn with_weights(&self, weights: &'a [f64]) -> Result<Self> {
        require_weights(weights, self.targets.len())?;
        let (known, mut has_weight) = (self.data.labels().known(self.label), [false; 2]);
        for (row, &weight) in weights.iter().enumerate().filter(|row| *row.1 > 0.0) {
            if self.data.weight(row) == 0.0 || known.is_some_and(|known| !known[row]) {
                let value = format!(
                    "{weight} in row {} (from 0)",
                    self.data.records().origin(row)
                );
                return Err(Error::invalid_parameter(
                    "a link's weight",
                    value,
                    "0, as in the data and where the label is unknown",
                ));
            }
            has_weight[usize::from(self.targets[row])] = true;
        }
        let what = match has_weight {
            [true, true] => {
                return Ok(Self {
                    own_weights: Some(weights),
                    ..*self
                });
            }
            [false, _] => "rows of positive weight without the label",
            [_, false] => "rows of positive weight with the label",
        };
        Err(Error::Empty { what })
    }

    /// The label to predict.
    pub fn label(&self) -> usize {
        self.label
    }

    /// The whole training set.
    pub fn data(&self) -> &'a TrainingSet<'a> {
        self.data
    }

    /// A seed for the learner's random choices, to combine with any seed of its own. It differs
    /// between labels and between an ensemble's chains, and never between runs.
    pub fn seed(&self) -> u64 {
        child_seed(self.chain_seed, self.label as u64)
    }

    /// Work that all the links of a fit share: the first to ask for this `key` and type builds the
    /// value, while the others wait. It is dropped with the fit's [`LinkFitter`](crate::LinkFitter).
    ///
    /// The value must depend only on [`Self::data`] and `key`, so put in `key` the parameters that
    /// shape it. `build` may use rayon.
    ///
    /// ```
    /// use linfa_multilabel::{ndarray::array, *};
    ///
    /// /// Points from the mean of all rows to the mean of the positive ones.
    /// struct Direction;
    ///
    /// impl BinaryLearner for Direction {
    ///     type Model = LinearModel;
    ///
    ///     fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
    ///         let x = task.shared((), || Ok(task.data().records().to_dense()))?;
    ///         let y: ndarray::Array1<f64> = task.targets().iter().map(|&y| f64::from(y)).collect();
    ///         let shares = &y / y.sum() - 1.0 / y.len() as f64;
    ///         Ok(LinearModel::new(shares.dot(&*x), 0.0))
    ///     }
    /// }
    ///
    /// let y = array![[true, false], [false, true]];
    /// let data = MultiLabelData::new(array![[-1.0], [1.0]], &y)?;
    /// assert_eq!(BinaryRelevance::params(Direction).fit(&data)?.try_predict(&data)?, y);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of `build`. A failure is not kept, so the next link tries again.
    pub fn shared<T: Send + Sync + 'static>(
        &self,
        key: impl PartialEq + Send + Sync + 'static,
        build: impl FnOnce() -> Result<T> + Send,
    ) -> Result<Arc<T>> {
        let Some(cache) = self.cache else {
            return build().map(Arc::new);
        };
        // The observer too must run in that pool, since it may use rayon while the value is locked.
        let build_unless_cancelled = || self.check_cancelled().and_then(|()| build());
        cache.try_get_or_build(key, || parallel::in_own_pool(build_unless_cancelled))
    }

    /// Asks the observer whether to go on. Call it now and then in a long fit.
    ///
    /// # Errors
    /// [`Error::Cancelled`], once the observer has asked to stop.
    pub fn check_cancelled(&self) -> Result<()> {
        self.data.observer().poll()
    }
}
