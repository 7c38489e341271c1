//! What a link is trained on.

use std::sync::Arc;

use crate::data::{Cache, Guess, TrainingSet, require_weights};
use crate::error::{Error, Result, require_count};
use crate::model::{BinaryModel, Inputs};
use crate::numeric::{child_seed, sigmoid};
use crate::parallel;

/// A link to fit, whose label and parents are distinct and in range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WantedLink<'a> {
    pub(crate) label: usize,
    pub(crate) parents: &'a [usize],
    /// Tells an ensemble's chains apart.
    pub(crate) chain_seed: u64,
    /// The weights that an order search reached for it.
    pub(crate) start: Option<&'a [f64]>,
}

impl<'a> WantedLink<'a> {
    pub(crate) fn new(label: usize, parents: &'a [usize]) -> Self {
        Self {
            label,
            parents,
            chain_seed: 0,
            start: None,
        }
    }

    /// Each label of `order`, reading all those before it.
    pub(crate) fn chain(order: &'a [usize], chain_seed: u64) -> Vec<Self> {
        let link = |at: usize| Self {
            chain_seed,
            ..Self::new(order[at], &order[..at])
        };
        (0..order.len()).map(link).collect()
    }
}

/// One link's training problem: to predict a label from the features and its true parents.
///
/// Where the label is unknown, a row has weight 0, or is left out if the learner does not
/// [support weights](crate::BinaryLearner::supports_weights). Where a parent is, it has the chain's guess.
#[derive(Clone, Copy, Debug)]
pub struct BinaryTask<'a> {
    data: &'a TrainingSet<'a>,
    link: WantedLink<'a>,
    targets: &'a [bool],
    /// Row weights that replace the data's. They are 0 wherever those are, and where the label is unknown.
    pub(super) own_weights: Option<&'a [f64]>,
    cache: Option<&'a Cache>,
}

impl<'a> BinaryTask<'a> {
    /// A task outside a fit, which shares nothing. `known_weights` are the data's for `label`.
    pub(crate) fn new(
        data: &'a TrainingSet<'a>,
        label: usize,
        parents: &'a [usize],
        known_weights: Option<&'a [f64]>,
    ) -> Self {
        let (link, targets) = (WantedLink::new(label, parents), data.labels().values(label));
        Self::with_targets(data, link, targets, known_weights, None)
    }

    /// The label's values are lent, so that the data need not keep them dense. A fit's tasks share `cache`.
    pub(crate) fn with_targets(
        data: &'a TrainingSet<'a>,
        link: WantedLink<'a>,
        targets: &'a [bool],
        own_weights: Option<&'a [f64]>,
        cache: Option<&'a Cache>,
    ) -> Self {
        Self {
            data,
            link,
            targets,
            own_weights,
            cache,
        }
    }

    /// The weights that an order search reached for this link, as its solver holds them.
    pub(crate) fn start(&self) -> Option<&'a [f64]> {
        self.link.start
    }

    /// The same link on `data`, which has the same rows and labels.
    pub(crate) fn on(self, data: &'a TrainingSet<'a>) -> Self {
        Self { data, ..self }
    }

    /// The features and parents.
    pub fn inputs(&self) -> Inputs<'a> {
        Inputs::of(self.data, self.link.parents)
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
        let (known, mut has_weight) = (self.data.labels().known(self.link.label), [false; 2]);
        for (row, &weight) in weights.iter().enumerate().filter(|row| *row.1 > 0.0) {
            if self.data.weight(row) == 0.0 || known.is_some_and(|known| !known[row]) {
                let row = self.data.records().origin(row);
                let value = format!("{weight} in row {row} (from 0)");
                let expected = "0, as in the data and where the label is unknown";
                return Err(Error::invalid_parameter("a link's weight", value, expected));
            }
            has_weight[usize::from(self.targets[row])] = true;
        }
        let own_weights = Some(weights);
        let what = match has_weight {
            [true, true] => {
                return Ok(Self {
                    own_weights,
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
        self.link.label
    }

    /// The whole training set.
    pub fn data(&self) -> &'a TrainingSet<'a> {
        self.data
    }

    /// A seed for the learner's random choices, to combine with any seed of its own. It differs
    /// between labels and between an ensemble's chains, and never between runs.
    pub fn seed(&self) -> u64 {
        child_seed(self.link.chain_seed, self.link.label as u64)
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

/// Guesses `label` by a `model` that reads no parents, to stand in as a parent where it is unknown.
/// The guesses are probabilities if the model gives any, since those lose less than predictions do.
pub(crate) fn guess(
    model: &dyn BinaryModel,
    data: &TrainingSet<'_>,
    label: usize,
) -> Result<Guess> {
    let scores = model.decision_function(&Inputs::of(data, &[]))?;
    require_count("scores from a link", data.nrows(), scores.len())?;
    if let Some(row) = (data.labels().unknown_rows(label)).find(|&row| scores[row].is_nan()) {
        let (row, label) = (data.records().origin(row), data.schema().label(label));
        return Err(Error::nan_score(row, label));
    }
    Ok(match model.gives_probabilities() {
        true => Guess::Probabilities(scores.into_iter().map(sigmoid).collect()),
        false => Guess::Values(scores.into_iter().map(|score| score > 0.0).collect()),
    })
}
