//! Fitting links on demand.

use std::any::type_name;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use crate::data::{Cache, Features, Recipe, Schema, TrainingSet};
use crate::error::{Error, Result, require_count, require_index};
use crate::learner::contract::{
    BinaryLearner, BinaryTask, Capabilities, LeastNorm, WantedLink, guess,
};
use crate::model::{BinaryModel, Fingerprint, Link, LinkSequence, Origin, Portion};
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
        Ok(Self {
            data: data.with_guesses(self.fit_each(&partial, &guess)?),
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
            true => data.records().require_no_infinity()?,
            false => data.require_finite()?,
        }
        if data.weights().is_some() && !learner.supports_weights {
            return Err(Error::unsupported(
                format!("{learner:?} would ignore the row weights"),
                "remove them, or use a learner that supports weights, such as `LinearSvm`",
            ));
        }
        learner.capabilities.control.resolve(data)?;
        let mut warnings = data.labels().never_absent(data.schema().label_names());
        warnings.extend_from_slice(data.fenced_cells());
        if let Some(check) = learner.capabilities.data_check {
            warnings.extend(check(data));
        }
        Ok(Self::unchecked(learner, data.clone(), warnings))
    }

    /// As [`TrainingSet::with_name_rows`].
    pub(super) fn with_name_rows(self, x: &Features<'_>, owners: &[usize]) -> Result<Self> {
        if owners.is_empty() {
            return Ok(self);
        }
        Ok(Self {
            data: self.data.with_name_rows(x, owners)?,
            cache: Arc::default(),
            ..self
        })
    }

    /// For a trial on some of the rows and labels, which have been checked.
    pub(super) fn on_part(&self, data: TrainingSet<'a>) -> Self {
        Self::unchecked(&self.learner, data, Vec::new())
    }

    fn unchecked(learner: &SharedLearner, data: TrainingSet<'a>, warnings: Vec<Warning>) -> Self {
        let schema = data.schema().clone();
        Self {
            learner: learner.clone(),
            data,
            cache: Arc::default(),
            origin: Arc::new(Origin { schema, warnings }),
        }
    }

    /// The training set, with any text vectorised. Its schema is the one to join the links by.
    pub fn data(&self) -> &TrainingSet<'a> {
        &self.data
    }

    /// What the learner noticed in the data.
    pub(crate) fn data_warnings(&self) -> Vec<Warning> {
        self.origin.warnings.clone()
    }

    pub(super) fn learner(&self) -> &SharedLearner {
        &self.learner
    }

    /// For fits nested in a stage that the caller is counting.
    fn muted(&self) -> Self {
        let data = self.data.muted();
        Self {
            data,
            ..self.clone()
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
        self.fit_portion(&wanted, Portion::WHOLE, None)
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
        for link in new {
            require_index("label", link.label, self.data.nlabels())?;
        }
        // The size is checked first, since a chain too large to fit has too many parents to check quickly.
        self.require_room(new, 1)?;
        require_distinct_labels(new, self.data.schema())?;
        let mut links = Vec::new();
        for link in kept {
            links.push(match portion.takes(0) {
                true => self.with_origin(link.clone()),
                false => self.constant(WantedLink::new(link.label(), link.parents()), false),
            });
        }
        links.extend(self.fit_and_keep(new, portion, &Ok)?);
        Ok(links)
    }

    /// Records what the fit reads, if it is one of several. `settings` are any that the learner's and the model's lack.
    pub(crate) fn leave_fingerprint(&self, portion: Portion<'_>, settings: &str) {
        if let Some(place) = portion.fingerprint.filter(|_| portion.count > 1) {
            place.get_or_init(|| fingerprint(&self.data, &self.learner, settings));
        }
    }

    fn constant(&self, link: WantedLink<'_>, value: bool) -> Link {
        let (parents, nfeatures) = (link.parents.to_vec(), self.data.nfeatures());
        self.with_origin(Link::constant(link.label, parents, nfeatures, value))
    }

    fn with_origin(&self, mut link: Link) -> Link {
        link.origin = Some(self.origin.clone());
        link
    }

    /// Refuses a model of so many `copies` of these links, if it would not fit in memory.
    pub(crate) fn require_room(&self, wanted: &[WantedLink<'_>], copies: usize) -> Result<()> {
        const LINK_BYTES: f64 = 256.0;
        /// Its number, its weight, and the chain's record of its effect.
        const PARENT_BYTES: f64 = 32.0;
        /// A weight is held twice while the chain packs it.
        const WEIGHT_BYTES: f64 = 16.0;
        let weights = match self.learner.capabilities.dense_weights {
            true => self.data.narrowed().nfeatures() as f64,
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

    /// Fits links without reporting progress, and keeps of each only what `keep` gives.
    pub(super) fn fit_each<T: Send + Sync>(
        &self,
        wanted: &[WantedLink<'_>],
        keep: &(dyn Fn(Link) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        self.muted().fit_and_keep(wanted, Portion::WHOLE, keep)
    }

    fn fit_and_keep<T: Send + Sync>(
        &self,
        wanted: &[WantedLink<'_>],
        portion: Portion<'_>,
        keep: &(dyn Fn(Link) -> Result<T> + Sync),
    ) -> Result<Vec<T>> {
        let kept = Vec::from_iter(wanted.iter().map(|_| OnceLock::new()));
        let store = |at: usize, link| keep(link).map(|value| _ = kept[at].set(value));
        self.fit_batches(wanted, portion, &store)?;
        Ok(kept.into_iter().filter_map(OnceLock::into_inner).collect())
    }

    /// Gives `store` each link with its place in `wanted`. Those of other portions are constants.
    fn fit_batches(
        &self,
        wanted: &[WantedLink<'_>],
        portion: Portion<'_>,
        store: &(dyn Fn(usize, Link) -> Result<()> + Sync),
    ) -> Result<()> {
        let mut varying = Vec::new();
        for (at, &link) in wanted.iter().enumerate() {
            match self.data.constant_value(link.label) {
                Some(value) => store(at, self.constant(link, value))?,
                None => varying.push(at),
            }
        }
        let (observer, has_unknown) = (self.data.observer(), self.data.labels().has_unknown());
        let is_rare = |at: &mut usize| self.data.needs_coarse_vectors(wanted[*at].label);
        let of_rare_labels = Vec::from_iter(varying.extract_if(.., is_rare));
        // Batches do not depend on the number of threads or machines, so neither does the model.
        let share_rows = |&a: &usize, &b: &usize| {
            self.learner.supports_weights || !has_unknown || wanted[a].label == wanted[b].label
        };
        let batches: Vec<_> = (varying.chunk_by(share_rows))
            .chain(of_rare_labels.chunk_by(share_rows))
            .flat_map(|places| places.chunks(self.learner.batch_size))
            .collect();
        let own = (0..batches.len()).filter(|&batch| portion.takes(batch));
        observer.begin(Stage::Fitting, own.map(|batch| batches[batch].len()).sum())?;
        let fit_batch = |batch: usize| {
            let places = batches[batch];
            if !portion.takes(batch) {
                return (places.iter())
                    .try_for_each(|&at| store(at, self.constant(wanted[at], false)));
            }
            let links = Vec::from_iter(places.iter().map(|&at| wanted[at]));
            let models = self.with_tasks(&links, &*self.learner.fit_batch)?;
            require_count("models from `fit_batch`", links.len(), models.len())?;
            for ((&at, link), model) in places.iter().zip(links).zip(models) {
                let (label, parents) = (link.label, link.parents.to_vec());
                let blame = |cause| self.blame(label, cause);
                let model = model.map_err(blame)?;
                self.require_usable(&*model, parents.len()).map_err(blame)?;
                let link = Link::fitted(label, parents, self.data.nfeatures(), model);
                store(at, self.with_origin(link))?;
            }
            observer.advance(places.len())
        };
        parallel::try_map(batches.len(), fit_batch).map(drop)
    }

    /// The learner's lower `bound` on the norm of a link's weights.
    pub(super) fn least_norm(&self, link: WantedLink<'_>, bound: &LeastNorm) -> Result<f64> {
        let norm = self.with_tasks(&[link], &|tasks| bound(&tasks[0]))?;
        norm.map_err(|cause| self.blame(link.label, cause))
    }

    /// Hands `work` the links' tasks. A learner that takes no weights is given a copy of the rows in
    /// which their label is known.
    fn with_tasks<T>(
        &self,
        links: &[WantedLink<'_>],
        work: &dyn Fn(&[BinaryTask<'_>]) -> T,
    ) -> Result<T> {
        self.data.observer().poll()?;
        let (mut data, mut cache) = (self.data.muted(), self.cache.clone());
        if data.needs_coarse_vectors(links[0].label) {
            struct OfCoarseVectors(Arc<Cache>);
            data = data.with_coarse_vectors()?;
            cache = cache
                .get_or_build(|| OfCoarseVectors(Arc::default()))
                .0
                .clone();
        }
        if !self.learner.supports_weights && data.labels().known(links[0].label).is_some() {
            let rows: Vec<usize> = data.known_rows(links[0].label).collect();
            (data, cache) = (data.select_rows(&rows)?, Arc::default());
        }
        let of_label = |label| (data.labels().to_values(label), data.known_weights(label));
        let columns = Vec::from_iter(links.iter().map(|link| of_label(link.label)));
        let tasks = (links.iter().zip(&columns)).map(|(&link, (targets, weights))| {
            BinaryTask::with_targets(&data, link, targets, weights.as_deref(), Some(&cache))
        });
        Ok(work(&Vec::from_iter(tasks)))
    }

    fn require_usable(&self, model: &dyn BinaryModel, nparents: usize) -> Result<()> {
        if self.learner.capabilities.probabilities == Some(true) && !model.gives_probabilities() {
            let learner = &self.learner;
            return Err(Error::unsupported(
                format!("{learner:?} declares probabilities, but its model gives none"),
                "make its `capabilities` agree with the model's `gives_probabilities`",
            ));
        }
        let Some(linear) = model.as_linear() else {
            return Ok(());
        };
        let ninputs = self.data.nfeatures() + nparents;
        require_count("weights", ninputs, linear.ninputs())?;
        let is_finite = |(_, weight): (usize, f64)| weight.is_finite();
        if linear.intercept().is_finite() && linear.nonzero_weights().all(is_finite) {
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

fn require_distinct_labels(links: &[WantedLink<'_>], schema: &Schema) -> Result<()> {
    let mut last_used_by = vec![None; schema.nlabels()];
    for (at, link) in links.iter().enumerate() {
        for &used in link.parents.iter().chain([&link.label]) {
            require_index("label", used, schema.nlabels())?;
            if last_used_by[used].replace(at) == Some(at) {
                let cause = format!("label {} is used twice in one link", schema.label(used));
                return Err(Error::InvalidOrder { cause });
            }
        }
    }
    Ok(())
}

/// Tells whether two machines fitted their shares on the same data, with the same learner.
fn fingerprint(data: &TrainingSet<'_>, learner: &SharedLearner, settings: &str) -> Fingerprint {
    let (mut of_data, mut cells) = (DefaultHasher::new(), Vec::new());
    for row in 0..data.nrows() {
        cells.clear();
        cells.push(data.weight(row).to_bits());
        let features = data.records().row(row);
        features.for_each(|(at, value)| cells.extend([at as u64, value.to_bits()]));
        cells.hash(&mut of_data);
    }
    for label in 0..data.nlabels() {
        (data.labels().positives(label), data.labels().known(label)).hash(&mut of_data);
        data.description(label).hash(&mut of_data);
    }
    (data.nfeatures(), data.schema().label_names(), data.groups()).hash(&mut of_data);
    let mut of_learner = DefaultHasher::new();
    let name = format!("{learner:?}");
    (
        name,
        settings,
        &learner.capabilities.settings,
        learner.batch_size,
    )
        .hash(&mut of_learner);
    Fingerprint {
        data: of_data.finish(),
        learner: of_learner.finish(),
    }
}

type FitBatch = dyn Fn(&[BinaryTask<'_>]) -> Vec<Result<Arc<dyn BinaryModel>>> + Send + Sync;

/// A learner with what it declares. Its type is hidden, so that parameters need no type parameter.
#[derive(Clone)]
pub(crate) struct SharedLearner {
    pub(super) fit_batch: Arc<FitBatch>,
    validate: Arc<dyn Fn() -> Result<()> + Send + Sync>,
    name: &'static str,
    pub(super) supports_weights: bool,
    batch_size: usize,
    pub(crate) capabilities: Capabilities,
    pub(super) recipe: Option<Recipe>,
}

impl SharedLearner {
    pub(crate) fn new<L: BinaryLearner>(learner: L) -> Self {
        let (learner, share) = (Arc::new(learner), |model| Arc::new(model) as _);
        let checked = learner.clone();
        Self {
            name: type_name::<L>(),
            supports_weights: learner.supports_weights(),
            batch_size: learner.batch_size().max(1),
            capabilities: learner.capabilities(),
            recipe: learner.recipe(),
            validate: Arc::new(move || checked.validate()),
            fit_batch: Arc::new(move |tasks| {
                let models = learner.fit_batch(tasks).into_iter();
                models.map(|model| model.map(share)).collect()
            }),
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        (self.validate)()
    }
}

impl fmt::Debug for SharedLearner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
