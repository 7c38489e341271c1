//! Checked training data, with the caches that a fit shares.

use std::hash::Hash;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::cache::Caches;
use crate::data::dataset::{DEFAULT_MIN_SUPPORT, Descriptions};
use crate::data::rows::pick;
use crate::data::sealed::Sealed;
use crate::data::{
    AsFeatures, AsLabels, Columns, Features, GroupNames, Groups, LabelStore, MultiLabelData,
    RowInfo, Schema, Selection, checked_label_names,
};
use crate::error::{Error, Result, require_at_least, require_count, require_within};
use crate::observe::{Observer, Progress};
use crate::warning::Warning;

/// Features, labels, row weights and groups whose shapes have been checked: what an
/// [`Estimator`](crate::Estimator) trains on.
///
/// `fit` makes one for you. Make your own to attach an observer, or to share precomputed work
/// between several fits on the same data. Cloning is cheap.
///
/// | Setting | Default |
/// |---|---|
/// | [`with_weights`](Self::with_weights) | 1 for every row |
/// | [`with_groups`](Self::with_groups) | every row alone |
/// | [`with_min_support`](Self::with_min_support) | 5 |
/// | [`with_encoder`](Self::with_encoder) | none |
/// | [`with_observer`](Self::with_observer) | none |
/// | [`with_limit`](Self::with_limit) | see [`FitLimit`] |
///
/// ```
/// use std::ops::ControlFlow;
/// use linfa_multilabel::{Error, TrainingSet, ndarray::array, presets};
///
/// let x = array![[-2.0], [-1.0], [1.0], [2.0]];
/// let y = array![[1, 0], [1, 0], [0, 1], [0, 1]];
/// let data = TrainingSet::new(&x, &y)?.with_observer(|progress| {
///     if progress.done == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
/// });
/// assert!(matches!(presets::cc().fit(&data), Err(Error::Cancelled)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct TrainingSet<'a> {
    pub(super) features: Arc<Features<'a>>,
    pub(super) labels: Arc<LabelStore>,
    /// Its weights are `None` if all are 1.
    pub(super) rows: RowInfo,
    min_support: usize,
    pub(super) descriptions: Descriptions,
    pub(super) first_name_row: Option<usize>,
    /// Whether the terms and the pooled categories have been chosen, as they are once for a whole fit.
    pub(super) is_coded: bool,
    /// Found before vectorising or a pipeline's steps could make different rows equal.
    pub(super) sources: Option<Sources>,
    /// Set once the outliers have been fenced, to a warning for each of the worst.
    pub(super) fenced_cells: Option<Arc<[Warning]>>,
    /// The caller's columns, which outlast the steps of a pipeline.
    pub(super) source_columns: Option<Arc<Columns>>,
    /// Raised if unknown labels are read as if they were known.
    pub(super) read_as_known: Option<Arc<AtomicBool>>,
    /// Whether a learner computed the features, so that none has outliers to look for.
    pub(super) is_derived: bool,
    pub(super) schema: Schema,
    observer: Observer<'a>,
    limits: FitLimits,
    pub(super) caches: Caches,
}

impl<'a> TrainingSet<'a> {
    /// Pairs features with labels, a row of each per example.
    ///
    /// Missing features pass here, since a pipeline may impute them or a learner take them. So do
    /// unknown labels.
    ///
    /// # Errors
    /// If the row counts differ, there are no rows, features or known labels, or a label is not 0 or 1.
    pub fn new(x: &'a dyn AsFeatures, y: &dyn AsLabels) -> Result<Self> {
        Self::from_parts(x.as_features()?, LabelStore::of(y, None)?, None)
    }

    pub(crate) fn from_parts(
        features: Features<'a>,
        labels: Arc<LabelStore>,
        label_names: Option<Arc<[String]>>,
    ) -> Result<Self> {
        require_count("label rows", features.nrows(), labels.nrows())?;
        require_size("rows", features.nrows())?;
        require_size("features", features.ncols().max(features.has_text().into()))?;
        require_size("labels", labels.nlabels())?;
        let is_blank = |label| labels.known(label).is_some_and(|it| !it.contains(&true));
        if (0..labels.nlabels()).all(is_blank) {
            let what = "known labels";
            return Err(Error::Empty { what });
        }
        let names = label_names.map(|names| checked_label_names(names, labels.nlabels()));
        let columns = (features.ncols(), features.coding().cloned());
        let schema = Schema::new(columns, (labels.nlabels(), names.transpose()?));
        Ok(Self {
            features: Arc::new(features.for_training(true)),
            labels,
            rows: RowInfo::default(),
            min_support: DEFAULT_MIN_SUPPORT,
            descriptions: Descriptions::default(),
            first_name_row: None,
            is_coded: false,
            sources: None,
            fenced_cells: None,
            source_columns: schema.columns.clone(),
            read_as_known: None,
            is_derived: false,
            schema,
            observer: Observer::default(),
            limits: FitLimits::DEFAULT,
            caches: Caches::default(),
        })
    }

    /// Weights the rows: a row of weight 2 counts as two copies of it.
    ///
    /// # Errors
    /// Unless there is one finite, non-negative weight per row, and some weight is above 0.
    pub fn with_weights(mut self, weights: impl IntoIterator<Item = f64>) -> Result<Self> {
        (self.rows).set_weights(weights.into_iter().collect(), self.features.nrows())?;
        self.reweighted()
    }

    /// Checks the data after its weights have changed.
    fn reweighted(mut self) -> Result<Self> {
        self.rows.require_some_weight()?;
        (self.rows.weights).take_if(|all| all.iter().all(|&weight| weight == 1.0));
        self.caches.weighted = Arc::default();
        Ok(self)
    }

    /// For the self-tuning presets, which should not depend on the unit of the weights.
    pub(crate) fn with_mean_weight_of_one(&self) -> Result<Self> {
        let data = self.recording("unit_weights", &true);
        let Some(weights) = self.weights() else {
            return Ok(data);
        };
        let peak = weights.iter().copied().fold(0.0, f64::max);
        let shares = weights.iter().map(|weight| weight / peak);
        let mean = shares.clone().sum::<f64>() / self.counted_rows().count() as f64;
        data.with_weights(shares.map(|share| share / mean))
    }

    /// Takes a key per row. Rows that share one belong together, as a patient's visits do: see
    /// [`MultiLabelData::with_groups`](crate::MultiLabelData::with_groups).
    ///
    /// # Errors
    /// Unless there is one key per row.
    pub fn with_groups(mut self, keys: impl IntoIterator<Item = impl Hash + Eq>) -> Result<Self> {
        let groups = Groups::new(keys);
        require_count("groups, one per row", self.nrows(), groups.of_row.len())?;
        self.rows.groups = groups.if_shared();
        (self.sources, self.schema.groups) = (None, None);
        self.caches = Caches::default();
        Ok(self)
    }

    /// Sets how many distinct rows, or groups if there are any, must share whatever a model stores.
    ///
    /// A fit drops the terms that fewer share, pools such categories as `(rare)`, and keeps single rows out of
    /// its kernels and boosted trees. A model that cannot do without them still predicts, but `save` refuses it
    /// with [`Error::PrivateData`]. With 1, a model may hold its training rows, and is saved.
    /// `docs/model-format.md` says what a file holds.
    ///
    /// ```
    /// # #[cfg(feature = "persist")] {
    /// use linfa_multilabel::{synthetic::ChainData, *};
    ///
    /// let data = ChainData::new(50, 5, 3).generate()?;
    /// let refusal = save_to(&presets::ml_knn().fit(&data)?, Vec::new());
    /// assert!(matches!(refusal, Err(Error::PrivateData { .. })));
    ///
    /// let public = data.as_training_set()?.with_min_support(1)?;
    /// save_to(&presets::ml_knn().fit(&public)?, Vec::new())?;
    /// # }
    /// # Ok::<(), linfa_multilabel::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `min_support` is 0, or is raised after [`Self::vectorise`] has chosen the terms.
    #[doc(alias = "min_support", alias = "k-anonymity")]
    pub fn with_min_support(mut self, min_support: usize) -> Result<Self> {
        require_at_least("min_support", min_support, 1)?;
        if self.is_coded && min_support > self.min_support {
            let expected = "set before the data is vectorised";
            let name = "min_support";
            return Err(Error::invalid_parameter(name, min_support, expected));
        }
        self.min_support = min_support;
        self.caches = Caches::default();
        Ok(self)
    }

    /// How many distinct rows, or groups, must share whatever a model stores.
    pub fn min_support(&self) -> usize {
        self.min_support
    }

    /// The same data, whose schema records this feature selection.
    pub(crate) fn with_selection(mut self, selection: Option<Arc<Selection>>) -> Self {
        self.schema.selection = selection;
        self
    }

    /// Calls `observer` as a fit goes on. If it returns `Break`, the fit ends with
    /// [`Error::Cancelled`].
    ///
    /// Calls come from the worker threads, one at a time, and may repeat a count during a long
    /// step. The observer may call this library, or use rayon. While it runs, the other threads work
    /// on, and their reports wait their turn.
    #[must_use]
    pub fn with_observer(
        mut self,
        observer: impl FnMut(Progress) -> ControlFlow<()> + Send + 'a,
    ) -> Self {
        self.observer = Observer::new(Box::new(observer));
        self
    }

    /// Raises or lowers a limit on what a fit may take.
    ///
    /// ```
    /// use linfa_multilabel::{synthetic::ChainData, *};
    ///
    /// let data = ChainData::new(50, 5, 8).generate()?;
    /// let data = data.as_training_set()?.with_limit(FitLimit::Work, 1_000_000);
    /// assert!(matches!(presets::cc_dp().fit(&data), Err(Error::LimitExceeded { .. })));
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn with_limit(mut self, limit: FitLimit, most: u64) -> Self {
        self.limits.0[limit as usize] = most;
        self
    }

    /// The number of rows.
    pub fn nrows(&self) -> usize {
        self.features.nrows()
    }

    /// The number of features.
    pub fn nfeatures(&self) -> usize {
        self.schema.nfeatures
    }

    /// The number of labels.
    pub fn nlabels(&self) -> usize {
        self.schema.nlabels
    }

    /// The features.
    pub fn records(&self) -> &Features<'a> {
        &self.features
    }

    /// The row weights, or `None` if all are 1.
    pub fn weights(&self) -> Option<&[f64]> {
        self.rows.weights.as_deref()
    }

    /// Each row's group, numbered from 0 as they first appear, or `None` if no two rows share one.
    pub fn groups(&self) -> Option<&[usize]> {
        self.rows.groups.as_ref().map(|groups| &*groups.of_row)
    }

    /// The sizes and names.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Copies the given rows, which may repeat, with their weights, groups and names.
    ///
    /// # Errors
    /// If a row is out of range, or no row of positive weight is left.
    pub fn select_rows(&self, rows: &[usize]) -> Result<Self> {
        let features = Arc::new(self.features.select_rows(rows)?);
        require_size("rows", rows.len())?;
        let mut selected = self.with_labels(self.labels.select_rows(rows));
        (selected.features, selected.rows) = (features, self.rows.select(rows));
        selected.first_name_row = None;
        selected.sources = self.sources.as_ref().map(|it| it.select_rows(rows));
        if let Some(groups) = &mut selected.schema.groups {
            groups.names = groups.names.select_rows(rows);
        }
        selected.reweighted()
    }

    /// The same rows with other features, as a pipeline step gives them.
    pub(crate) fn with_records(&self, features: Features<'a>) -> Result<Self> {
        require_count("transformed rows", self.nrows(), features.nrows())?;
        require_size("features", features.ncols())?;
        let columns = features.coding().cloned();
        let features = Arc::new(features.with_origins_of(&self.features));
        let mut data = self.with_features(features, Caches::default());
        (data.schema.columns, data.schema.selection) = (columns, None);
        Ok(data)
    }

    /// The same rows with other features, which have no names.
    pub(super) fn with_features(&self, features: Arc<Features<'a>>, caches: Caches) -> Self {
        let mut data = self.clone();
        data.schema.nfeatures = features.ncols();
        (data.schema.columns, data.schema.profile) = (None, None);
        (data.features, data.caches) = (features, caches);
        data
    }

    /// As [`Features::multiply`]. Features that nothing else holds are not copied.
    pub(crate) fn multiplied(mut self, factors: &[f64]) -> Self {
        Arc::make_mut(&mut self.features).multiply(factors);
        self.schema.profile = None;
        self.caches = Caches::default();
        self
    }

    /// The same rows with these labels, in this order.
    pub(crate) fn with_label_order(&self, order: &[usize]) -> Self {
        let mut reordered = self.with_labels(self.labels.select_labels(order));
        let names = self.schema.label_names();
        reordered.schema.nlabels = order.len();
        reordered.schema.label_names = names.map(|names| pick(names, order));
        reordered.schema.taxonomy =
            (self.schema.taxonomy.as_ref()).and_then(|it| it.select(order, order.len()));
        reordered
    }

    pub(super) fn with_labels(&self, labels: Arc<LabelStore>) -> Self {
        Self {
            labels,
            caches: Caches::default(),
            ..self.clone()
        }
    }

    /// The same rows, which a model is to check as it does any new ones.
    pub(crate) fn into_test_set(mut self) -> Self {
        self.features = Arc::new(Arc::unwrap_or_clone(self.features).for_training(false));
        self
    }

    pub(crate) fn limits(&self) -> FitLimits {
        self.limits
    }

    pub(crate) fn labels(&self) -> &LabelStore {
        &self.labels
    }

    pub(crate) fn shared_groups(&self) -> Option<&Groups> {
        self.rows.groups.as_ref()
    }

    pub(crate) fn rows(&self) -> &RowInfo {
        &self.rows
    }

    /// Refuses the first NaN or infinity. Finite features are read only once.
    pub(crate) fn require_finite(&self) -> Result<()> {
        struct Finite;
        let check = || self.features.require_finite().map(|()| Finite);
        self.caches.unweighted.try_get_or_build((), check).map(drop)
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn total_weight(&self) -> f64 {
        let sum = |weights: &[f64]| weights.iter().sum();
        self.weights().map_or(self.nrows() as f64, sum)
    }

    /// The rows whose weight is above 0.
    pub(crate) fn counted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.nrows()).filter(|&row| self.weight(row) > 0.0)
    }

    pub(crate) fn observer(&self) -> &Observer<'a> {
        &self.observer
    }

    /// For a fit nested in a stage that the caller is counting.
    pub(crate) fn muted(&self) -> Self {
        Self {
            observer: self.observer.muted(),
            ..self.clone()
        }
    }

    /// The one `T` of this data, built by the first caller while the others wait.
    ///
    /// `build` must not use rayon: a waiting worker could steal a job that needs the same value.
    pub(crate) fn cached<T: Send + Sync + 'static>(&self, build: impl FnOnce() -> T) -> Arc<T> {
        self.caches.weighted.get_or_build(build)
    }

    /// As [`Self::cached`], for a value that links share even if each has its own weights.
    pub(crate) fn cached_for_any_weights<T: Send + Sync + 'static>(
        &self,
        build: impl FnOnce() -> T,
    ) -> Arc<T> {
        self.caches.unweighted.get_or_build(build)
    }
}

impl_debug!(TrainingSet<'_> { features, nlabels() });

/// Which rows are not independent of each other.
#[derive(Clone)]
pub(super) struct Sources {
    /// What `min_support` counts as one. A copy has the source of the first row like it.
    pub(super) of_support: Groups,
    /// What stays in one fold.
    pub(super) of_folds: Groups,
}

impl Sources {
    /// With so many more rows, each a source of its own.
    pub(super) fn extended(&self, count: usize) -> Self {
        let extend =
            |it: &Groups| Groups::new(it.of_row.iter().copied().chain(it.count..it.count + count));
        Self {
            of_support: extend(&self.of_support),
            of_folds: extend(&self.of_folds),
        }
    }

    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            of_support: self.of_support.select_rows(rows),
            of_folds: self.of_folds.select_rows(rows),
        }
    }
}

fn require_size(what: &'static str, count: usize) -> Result<()> {
    // The solvers index rows, and features and labels together, with 32 bits.
    const LIMIT: u64 = i32::MAX as u64;
    if count == 0 {
        return Err(Error::Empty { what });
    }
    let (what, instead) = (
        format!("the number of {what}"),
        "train on a part of the data",
    );
    require_within(&what, count as u64, LIMIT, instead)
}

/// Anything that can be trained on: a linfa `Dataset`, a
/// [`MultiLabelData`](crate::MultiLabelData), a `Table` or a [`TrainingSet`]. Sealed.
#[diagnostic::on_unimplemented(
    note = "train on `MultiLabelData::new(x, &y)?`, or on a linfa `Dataset` with 2-D targets",
    note = "a `Dataset` of linfa 0.9 needs the `linfa-0_9` feature of linfa-multilabel"
)]
pub trait AsTrainingSet: Sealed {
    /// Checks the data and views it as a [`TrainingSet`], with its names, weights and groups.
    ///
    /// # Errors
    /// As [`TrainingSet::new`], and if a weight is invalid.
    fn as_training_set(&self) -> Result<TrainingSet<'_>>;

    /// The data for testing a model that has this schema. A table codes its cells and its tags by it.
    #[doc(hidden)]
    fn test_set_like(&self, _: &Schema) -> Result<TrainingSet<'_>> {
        self.as_training_set()
    }
}

impl<T: AsTrainingSet + ?Sized> AsTrainingSet for &T {
    fn as_training_set(&self) -> Result<TrainingSet<'_>> {
        (**self).as_training_set()
    }

    fn test_set_like(&self, schema: &Schema) -> Result<TrainingSet<'_>> {
        (**self).test_set_like(schema)
    }
}

impl Sealed for TrainingSet<'_> {}

impl AsTrainingSet for TrainingSet<'_> {
    fn as_training_set(&self) -> Result<TrainingSet<'_>> {
        Ok(self.clone())
    }
}

impl AsTrainingSet for MultiLabelData {
    fn as_training_set(&self) -> Result<TrainingSet<'_>> {
        self.training_set_of(self.features.view())
    }

    fn test_set_like(&self, schema: &Schema) -> Result<TrainingSet<'_>> {
        let test = self.as_training_set()?.into_test_set();
        match self.are_tags && schema.label_names().is_some() {
            true => test.with_labels_of(schema),
            false => Ok(test),
        }
    }
}

impl MultiLabelData {
    /// `features` are this data's own, or a view of them.
    pub(crate) fn training_set_of<'a>(&self, features: Features<'a>) -> Result<TrainingSet<'a>> {
        let (labels, names) = (self.labels.clone(), self.label_names.clone());
        let mut data = TrainingSet::from_parts(features, labels, names)?;
        (data.rows, data.min_support) = (self.rows.clone(), self.min_support);
        data.descriptions = self.descriptions.clone();
        data.schema.taxonomy.clone_from(&self.taxonomy);
        data.schema.id_column = self.schema().id_column;
        let are_ids = data.rows.group_names.is_none();
        if let Some(names) = data.rows.group_names.take().or(self.rows.ids.clone()) {
            data.rows.groups = match are_ids {
                true => names.groups().if_shared(),
                false => Groups::new(names.values.iter()).if_shared(),
            };
            data.schema.groups = Some(GroupNames { names, are_ids });
        }
        data.reweighted()
    }
}

/// A size past which a fit is refused before it starts. Change one with
/// [`TrainingSet::with_limit`](crate::TrainingSet::with_limit), which has an example.
///
/// | Limit | Default |
/// |---|---|
/// | [`Work`](Self::Work) | 5·10¹² steps |
/// | [`ModelBytes`](Self::ModelBytes) | 16 GiB |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FitLimit {
    /// The estimated steps of a search for a label order, a maximum-margin code or a short list. For an
    /// order, that is the candidate links times the non-zero cells, counted as at least 100,000. A short
    /// list is checked before each round, since their number is not known. The self-tuning presets count
    /// 10,000 steps for each row and label, and past the limit `auto` takes the chain of `many_labels`.
    Work,
    /// The estimated bytes that the links of a model need, or the tables of rows by labels in
    /// tuning and cross-validation. A fit is also refused if the system will not allocate them.
    ModelBytes,
}

/// The value of each [`FitLimit`], in the order of the variants.
#[derive(Clone, Copy)]
pub(crate) struct FitLimits(pub(super) [u64; 2]);

impl FitLimits {
    pub(super) const DEFAULT: Self = Self([5_000_000_000_000, 16 << 30]);

    /// `job` is what would take the `steps`.
    pub(crate) fn require_work(self, steps: f64, job: &str, instead: &str) -> Result<()> {
        let what = format!("the estimated number of steps {job}");
        self.require_within(FitLimit::Work, steps, what, instead)
    }

    pub(crate) fn require_memory(self, bytes: f64, model: &str, instead: &str) -> Result<()> {
        /// Less than this is not worth asking the system about.
        const SURELY_AVAILABLE: f64 = (256 << 20) as f64;
        let what = format!("the estimated number of bytes for {model}");
        self.require_within(FitLimit::ModelBytes, bytes, what, instead)?;
        let is_granted = || black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes as usize);
        if bytes < SURELY_AVAILABLE || is_granted().is_ok() {
            return Ok(());
        }
        let what = format!("the system will not allocate the {bytes:.0} bytes for {model}");
        Err(Error::unsupported(what, instead))
    }

    fn require_within(self, kind: FitLimit, found: f64, what: String, instead: &str) -> Result<()> {
        let instead =
            format!("{instead}, or raise `FitLimit::{kind:?}` with `TrainingSet::with_limit`");
        require_within(&what, found as u64, self.0[kind as usize], &instead)
    }
}
