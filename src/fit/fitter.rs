//! Fitting links on demand.

use std::borrow::Cow;
use std::sync::Arc;

use super::wanted::{WantedLink, require_distinct_labels};
use super::{SharedLearner, fingerprint};
use crate::data::{Cache, TrainingSet};
use crate::error::{Error, Result, require_count, require_index};
use crate::learner::contract::{BinaryLearner, BinaryTask, guess};
use crate::model::Portion;
use crate::model::chain::LinkSequence;
use crate::model::link::{BinaryModel, Link, Origin};
use crate::observe::Stage;
use crate::parallel;
use crate::warning::Warning;

/// A learner bound to a training set, which fits any link on demand.
///
/// An orderer is handed one. Links train on the true parents, so they are independent: you can
/// also fit them in any order, and join them with
/// [`ClassifierChain::from_links`](crate::ClassifierChain::from_links). For several machines, see `Shard`.
///
/// A link trains on the rows in which its label is known. Where a parent is unknown it reads a guess,
/// which the learner makes once from the features alone, so the links stay independent.
///
/// ```
/// use linfa_multilabel::{ndarray::array, *};
///
/// let x = array![[-2.0], [-1.0], [1.0], [2.0]];
/// let y = array![[1, 0, 1], [1, 0, 1], [0, 1, 0], [0, 1, 0]];
/// let data = TrainingSet::new(&x, &y)?;
/// let fitter = LinkFitter::new(Logistic::new(), &data)?;
/// let links = fitter.fit_links(&[(2, vec![]), (0, vec![2]), (1, vec![0])])?;
/// assert_eq!(ClassifierChain::from_links(data.schema(), links)?.order(), [2, 0, 1]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct LinkFitter<'a> {
    learner: SharedLearner,
    data: TrainingSet<'a>,
    /// What the built-in solvers read.
    narrowed: TrainingSet<'a>,
    /// What the tasks share.
    cache: Arc<Cache>,
    origin: Arc<Origin>,
}

impl<'a> LinkFitter<'a> {
    /// Binds a learner to data.
    ///
    /// # Errors
    /// If a parameter is out of range, a feature is infinite, or the data has missing features or
    /// row weights that the learner does not take.
    pub fn new(learner: impl BinaryLearner, data: &TrainingSet<'a>) -> Result<Self> {
        Self::bind(&SharedLearner::new(learner), &data.vectorised()?)
    }

    pub(crate) fn bind(learner: &SharedLearner, data: &TrainingSet<'a>) -> Result<Self> {
        Self::bind_without_parents(learner, data)?.with_guesses()
    }

    /// Guesses the unknown labels, so that links can read them as parents.
    pub(crate) fn with_guesses(self) -> Result<Self> {
        let data = &self.data;
        if !data.labels().has_unknown() || data.labels().is_filled() {
            return Ok(self);
        }
        let partial: Vec<_> = (0..data.nlabels())
            .filter(|&label| data.labels().known(label).is_some())
            .map(|label| WantedLink::new(label, &[]))
            .collect();
        let guess = |link: Link| Ok((link.label(), guess(link.model(), data, link.label())?));
        let filled = data.with_guesses(self.muted().fit_each(&partial, guess)?);
        Ok(Self {
            narrowed: filled.narrowed(),
            data: filled,
            cache: Arc::default(),
            ..self
        })
    }

    pub(crate) fn bind_without_parents(
        learner: &SharedLearner,
        data: &TrainingSet<'a>,
    ) -> Result<Self> {
        learner.validate()?;
        match learner.capabilities.missing_features {
            true => data.records().require_usable(true)?,
            false => data.require_finite()?,
        }
        if data.weights().is_some() && !learner.supports_weights {
            return Err(Error::unsupported(
                format!("{learner:?} would ignore the row weights"),
                "remove them, or use a learner that supports weights, such as `LinearSvm`",
            ));
        }
        learner.capabilities.control.resolve(data)?;
        let (check, narrowed) = (learner.capabilities.data_check, data.narrowed());
        let mut warnings = data.labels().never_absent(data.schema().label_names());
        warnings.extend_from_slice(data.fenced_cells());
        warnings.extend(check.into_iter().flat_map(|check| check(&narrowed)));
        let schema = data.schema().clone();
        let origin = Origin { schema, warnings };
        Ok(Self {
            origin: Arc::new(origin),
            narrowed,
            learner: learner.clone(),
            data: data.clone(),
            cache: Arc::default(),
        })
    }

    /// The training set, with any text vectorised. Its schema is the one to join the links by.
    pub fn data(&self) -> &TrainingSet<'a> {
        &self.data
    }

    pub(super) fn narrowed(&self) -> &TrainingSet<'a> {
        &self.narrowed
    }

    /// What the learner noticed in the data.
    pub(crate) fn data_warnings(&self) -> Vec<Warning> {
        self.origin.warnings.clone()
    }

    pub(super) fn learner(&self) -> &SharedLearner {
        &self.learner
    }

    /// For fits nested in a stage that the caller is counting.
    pub(super) fn muted(&self) -> Self {
        Self {
            data: self.data.muted(),
            narrowed: self.narrowed.muted(),
            ..self.clone()
        }
    }

    /// For a trial on some of the rows and labels, which have been checked.
    pub(super) fn on_part(&self, data: TrainingSet<'a>) -> Self {
        let (schema, warnings) = (data.schema().clone(), Vec::new());
        Self {
            learner: self.learner.clone(),
            narrowed: data.narrowed(),
            data,
            cache: Arc::default(),
            origin: Arc::new(Origin { schema, warnings }),
        }
    }

    /// Fits `label` from the features and `parents`. A constant label never reaches the learner.
    ///
    /// # Errors
    /// If a label is out of range or repeated, the learner fails, or the observer cancels.
    pub fn fit_link(&self, label: usize, parents: &[usize]) -> Result<Link> {
        Ok(self.muted().fit_links(&[(label, parents)])?.remove(0))
    }

    /// Fits each `(label, parents)`: in parallel, in the learner's batches, and as one
    /// [`Stage::Fitting`] of the progress.
    ///
    /// # Errors
    /// As [`Self::fit_link`], and if the links would pass [`FitLimit::ModelBytes`](crate::FitLimit). The
    /// labels and the size are checked before any link is fitted.
    pub fn fit_links(&self, wanted: &[(usize, impl AsRef<[usize]>)]) -> Result<Vec<Link>> {
        let wanted: Vec<_> = (wanted.iter())
            .map(|(label, parents)| WantedLink::new(*label, parents.as_ref()))
            .collect();
        self.fit_all(&wanted)
    }

    pub(crate) fn fit_all(&self, wanted: &[WantedLink<'_>]) -> Result<Vec<Link>> {
        self.fit_portion(wanted, Portion::WHOLE, None)
    }

    /// Fits the `portion`'s share of the links that `base` lacks. Those that it has come first in
    /// `wanted`, and go to the first share.
    pub(crate) fn fit_portion(
        &self,
        wanted: &[WantedLink<'_>],
        portion: Portion<'_>,
        base: Option<&LinkSequence>,
    ) -> Result<Vec<Link>> {
        let kept = base.map_or(&[][..], LinkSequence::links);
        let new = &wanted[kept.len()..];
        // Room comes first, since a chain too large to fit has too many parents to check quickly.
        (new.iter())
            .try_for_each(|link| require_index("label", link.label, self.data.nlabels()))?;
        self.require_room(new, 1)?;
        require_distinct_labels(new, self.data.schema())?;
        let keep = |link: &Link| {
            let mut link = match portion.takes(0) {
                true => link.clone(),
                false => self.constant(WantedLink::new(link.label(), link.parents()), false),
            };
            link.origin = Some(self.origin.clone());
            link
        };
        let fitted = self.fit_batches(new, portion, Ok)?;
        Ok(kept.iter().map(keep).chain(fitted).collect())
    }

    /// Records what the fit reads, if it is one of several.
    pub(crate) fn leave_fingerprint(&self, portion: Portion<'_>) {
        if let Some(place) = portion.fingerprint.filter(|_| portion.count > 1) {
            place.get_or_init(|| fingerprint::of(&self.data, &self.learner));
        }
    }

    fn constant(&self, link: WantedLink<'_>, value: bool) -> Link {
        Link::constant(
            link.label,
            link.parents.to_vec(),
            self.data.nfeatures(),
            value,
        )
    }

    /// Refuses a model of so many `copies` of these links, if it would not fit in memory.
    pub(crate) fn require_room(&self, wanted: &[WantedLink<'_>], copies: usize) -> Result<()> {
        const LINK_BYTES: f64 = 256.0;
        /// Its number, its weight, and the chain's record of its effect.
        const PARENT_BYTES: f64 = 32.0;
        /// A weight is held twice while the chain packs it.
        const WEIGHT_BYTES: f64 = 16.0;
        let weights = match self.learner.capabilities.dense_weights {
            true => self.narrowed.nfeatures() as f64,
            false => 0.0,
        };
        let bytes = |link: &WantedLink<'_>| {
            let varies = f64::from(self.data.constant_value(link.label).is_none());
            LINK_BYTES + PARENT_BYTES * link.parents.len() as f64 + WEIGHT_BYTES * weights * varies
        };
        let copies = copies as f64;
        self.data.limits().require_memory(
            copies * wanted.iter().map(bytes).sum::<f64>(),
            &format!("{:.0} links", copies * wanted.len() as f64),
            "use fewer chains or labels, binary relevance (br), or sparse weights (br-net)",
        )
    }

    /// As [`Self::fit_links`], keeping of each link only what `keep` gives.
    pub(super) fn fit_each<T: Send>(
        &self,
        wanted: &[WantedLink<'_>],
        keep: impl Fn(Link) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.fit_batches(wanted, Portion::WHOLE, keep)
    }

    fn fit_batches<T: Send>(
        &self,
        wanted: &[WantedLink<'_>],
        portion: Portion<'_>,
        keep: impl Fn(Link) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let constants: Vec<Option<bool>> = (wanted.iter())
            .map(|link| self.data.constant_value(link.label))
            .collect();
        let varying: Vec<WantedLink<'_>> = (wanted.iter().zip(&constants))
            .filter_map(|(&link, constant)| constant.is_none().then_some(link))
            .collect();
        let keep = |mut link: Link| {
            link.origin = Some(self.origin.clone());
            keep(link)
        };
        let (observer, has_unknown) = (self.data.observer(), self.data.labels().has_unknown());
        // Batches do not depend on the number of threads or machines, so neither does the model.
        let share_rows = |a: &WantedLink<'_>, b: &WantedLink<'_>| {
            self.learner.supports_weights || !has_unknown || a.label == b.label
        };
        let batches: Vec<_> = (varying.chunk_by(share_rows))
            .flat_map(|links| links.chunks(self.learner.batch_size))
            .collect();
        let own = (0..batches.len()).filter(|&batch| portion.takes(batch));
        observer.begin(Stage::Fitting, own.map(|batch| batches[batch].len()).sum())?;
        let fitted = parallel::try_map(batches.len(), |batch| {
            if !portion.takes(batch) {
                let stand_in = |&link| keep(self.constant(link, false));
                return batches[batch].iter().map(stand_in).collect();
            }
            let links = self.fit_batch(batches[batch])?;
            observer.advance(links.len())?;
            links.into_iter().map(&keep).collect::<Result<Vec<T>>>()
        })?;
        let mut fitted = fitted.into_iter().flatten();
        let in_order = wanted.iter().zip(constants).filter_map(|(link, constant)| {
            constant
                .map(|value| self.constant(*link, value))
                .map(&keep)
                .or_else(|| fitted.next().map(Ok))
        });
        in_order.collect()
    }

    /// Puts a question about a link's task to the learner, in place of fitting it.
    pub(super) fn ask<T>(
        &self,
        link: WantedLink<'_>,
        question: impl FnOnce(&BinaryTask<'_>) -> Result<T>,
    ) -> Result<T> {
        let fitter = self.on_known_rows(link.label)?;
        let answer = fitter.with_tasks(&[link], |tasks| question(&tasks[0]))?;
        answer.map_err(|cause| self.blame(link.label, cause))
    }

    /// A learner that takes no weights is given a copy of the rows in which `label` is known.
    fn on_known_rows(&self, label: usize) -> Result<Cow<'_, Self>> {
        if self.learner.supports_weights || self.data.labels().known(label).is_none() {
            return Ok(Cow::Borrowed(self));
        }
        let rows: Vec<usize> = self.data.known_rows(label).collect();
        Ok(Cow::Owned(Self {
            data: self.data.select_rows(&rows)?,
            cache: Arc::default(),
            ..self.clone()
        }))
    }

    fn with_tasks<T>(
        &self,
        links: &[WantedLink<'_>],
        work: impl FnOnce(&[BinaryTask<'_>]) -> T,
    ) -> Result<T> {
        self.data.observer().poll()?;
        let data = self.data.muted();
        let targets: Vec<_> = (links.iter())
            .map(|link| {
                (
                    data.labels().to_values(link.label),
                    data.known_weights(link.label),
                )
            })
            .collect();
        let tasks: Vec<_> = (links.iter().zip(&targets))
            .map(|(link, (targets, weights))| {
                BinaryTask::with_targets(
                    &data,
                    link.label,
                    link.parents,
                    targets,
                    weights.as_deref(),
                )
                .in_fit(&self.cache, link.chain_seed)
                .starting_from(link.start)
            })
            .collect();
        Ok(work(&tasks))
    }

    fn fit_batch(&self, batch: &[WantedLink<'_>]) -> Result<Vec<Link>> {
        let fitter = self.on_known_rows(batch[0].label)?;
        let models = fitter.with_tasks(batch, |tasks| self.learner.fit_batch(tasks))?;
        require_count("models from `fit_batch`", batch.len(), models.len())?;
        let links = batch.iter().zip(models).map(|(link, model)| {
            let checked = model.and_then(|model| {
                self.require_usable(&*model, link.parents.len())?;
                Ok(Link::fitted(
                    link.label,
                    link.parents.to_vec(),
                    self.data.nfeatures(),
                    model,
                ))
            });
            checked.map_err(|cause| self.blame(link.label, cause))
        });
        links.collect()
    }

    fn require_usable(&self, model: &dyn BinaryModel, nparents: usize) -> Result<()> {
        if self.learner.capabilities.probabilities == Some(true) && !model.gives_probabilities() {
            return Err(Error::unsupported(
                format!(
                    "{:?} declares probabilities, but its model gives none",
                    self.learner
                ),
                "make its `capabilities` agree with the model's `gives_probabilities`",
            ));
        }
        let Some(linear) = model.as_linear() else {
            return Ok(());
        };
        let ninputs = self.data.nfeatures() + nparents;
        require_count("weights", ninputs, linear.ninputs())?;
        if linear.intercept().is_finite()
            && linear
                .nonzero_weights()
                .all(|(_, weight)| weight.is_finite())
        {
            return Ok(());
        }
        Err(Error::numerical(
            "the learner gave a weight that is not finite; scale the features",
        ))
    }

    fn blame(&self, label: usize, cause: Error) -> Error {
        match cause {
            Error::Cancelled => cause,
            _ => Error::Link {
                label: self.data.schema().label(label),
                cause: Box::new(cause),
            },
        }
    }
}
