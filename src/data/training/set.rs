//! Checked training data, with the caches that a fit shares.

use std::fmt;
use std::hash::Hash;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::limits::FitLimits;
use super::{Cache, FitLimit};
use crate::data::dataset::DEFAULT_MIN_SUPPORT;
use crate::data::sealed::Sealed;
use crate::data::{
    AsFeatures, AsLabels, Columns, Features, GroupNames, Groups, LabelStore, MultiLabelData,
    RowNames, Schema, Selection, require_distinct, require_weights,
};
use crate::error::{Error, Result, require_at_least, require_count};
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
    weights: Option<Arc<[f64]>>,
    /// Some group has more than one row.
    groups: Option<Groups>,
    ids: Option<RowNames>,
    min_support: usize,
    /// Whether the terms and the pooled categories have been chosen, as they are once for a whole fit.
    pub(super) is_coded: bool,
    /// As found before terms or steps could make different rows look alike.
    pub(super) sources: Option<Sources>,
    /// Once the outliers have been dealt with, as they are once for a whole fit, a warning for the worst.
    pub(super) fenced_cells: Option<Arc<[Warning]>>,
    /// The caller's columns, which outlast the steps of a pipeline.
    pub(super) source_columns: Option<Arc<Columns>>,
    /// Raised if unknown labels are read as if they were known.
    pub(super) read_as_known: Option<Arc<AtomicBool>>,
    /// Whether a learner made the features, so that no cell is a slip.
    pub(super) is_derived: bool,
    pub(super) schema: Schema,
    observer: Observer<'a>,
    limits: FitLimits,
    pub(super) cache: Arc<Cache>,
    /// Outlasts a change of the weights.
    pub(super) unweighted_cache: Arc<Cache>,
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
        if let Some(names) = &label_names {
            require_count("label names", labels.nlabels(), names.len())?;
            require_distinct(names.iter().map(String::as_str))?;
        }
        let schema = Schema::new(
            (features.ncols(), features.coding().cloned()),
            (labels.nlabels(), label_names),
        );
        Ok(Self {
            features: Arc::new(features),
            labels,
            weights: None,
            groups: None,
            ids: None,
            min_support: DEFAULT_MIN_SUPPORT,
            is_coded: false,
            sources: None,
            fenced_cells: None,
            source_columns: schema.columns.clone(),
            read_as_known: None,
            is_derived: false,
            schema,
            observer: Observer::default(),
            limits: FitLimits::default(),
            cache: Arc::default(),
            unweighted_cache: Arc::default(),
        })
    }

    /// Weights the rows: a row of weight 2 counts as two copies of it.
    ///
    /// # Errors
    /// Unless there is one finite, non-negative weight per row, and some weight is above 0.
    pub fn with_weights(mut self, weights: impl IntoIterator<Item = f64>) -> Result<Self> {
        let weights: Arc<[f64]> = weights.into_iter().collect();
        require_weights(&weights, self.nrows())?;
        if weights.iter().all(|&weight| weight == 0.0) {
            let what = "rows of positive weight";
            return Err(Error::Empty { what });
        }
        self.weights = weights
            .iter()
            .any(|&weight| weight != 1.0)
            .then_some(weights);
        self.cache = Arc::default();
        Ok(self)
    }

    /// For our own recipes, which should not depend on the unit of the weights.
    pub(crate) fn with_mean_weight_of_one(&self) -> Result<Self> {
        let Some(weights) = self.weights() else {
            return Ok(self.clone());
        };
        let peak = weights.iter().copied().fold(0.0, f64::max);
        let shares = weights.iter().map(|weight| weight / peak);
        let mean = shares.clone().sum::<f64>() / self.counted_rows().count() as f64;
        self.clone().with_weights(shares.map(|share| share / mean))
    }

    /// Takes a key per row. Rows that share one belong together, as a patient's visits do: see
    /// [`MultiLabelData::with_groups`](crate::MultiLabelData::with_groups).
    ///
    /// # Errors
    /// Unless there is one key per row.
    pub fn with_groups(mut self, keys: impl IntoIterator<Item = impl Hash + Eq>) -> Result<Self> {
        let groups = Groups::new(keys);
        require_count("groups, one per row", self.nrows(), groups.of_row.len())?;
        self.groups = (groups.count < self.nrows()).then_some(groups);
        (self.sources, self.schema.groups) = (None, None);
        (self.cache, self.unweighted_cache) = Default::default();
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
            return Err(Error::invalid_parameter(
                "min_support",
                min_support,
                expected,
            ));
        }
        self.min_support = min_support;
        (self.cache, self.unweighted_cache) = Default::default();
        Ok(self)
    }

    /// How many distinct rows, or groups, must share whatever a model stores.
    pub fn min_support(&self) -> usize {
        self.min_support
    }

    pub(super) fn with_ids(mut self, ids: Option<RowNames>) -> Self {
        self.schema.id_column = ids.as_ref().and_then(|ids| ids.column.clone());
        self.ids = ids;
        self
    }

    /// The same data, whose schema tells of this selection.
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
        self.limits.set(limit, most);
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
        self.weights.as_deref()
    }

    /// Each row's group, numbered from 0 as they first appear, or `None` if no two rows share one.
    pub fn groups(&self) -> Option<&[usize]> {
        self.groups.as_ref().map(|groups| &*groups.of_row)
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
        let features = self.features.select_rows(rows)?;
        require_size("rows", rows.len())?;
        let mut selected = Self {
            features: Arc::new(features),
            labels: self.labels.select_rows(rows),
            weights: None,
            groups: (self.groups.as_ref().map(|groups| groups.select_rows(rows)))
                .filter(|groups| groups.count < rows.len()),
            ids: self.ids.as_ref().map(|ids| ids.select_rows(rows)),
            sources: self.sources.as_ref().map(|it| it.select_rows(rows)),
            cache: Arc::default(),
            unweighted_cache: Arc::default(),
            ..self.clone()
        };
        if let Some(groups) = &mut selected.schema.groups {
            groups.names = groups.names.select_rows(rows);
        }
        match self.weights() {
            Some(weights) => selected.with_weights(rows.iter().map(|&row| weights[row])),
            None => Ok(selected),
        }
    }

    /// The same rows with other features, as a pipeline step gives them.
    pub(crate) fn with_records(&self, features: Features<'a>) -> Result<Self> {
        require_count("transformed rows", self.nrows(), features.nrows())?;
        require_size("features", features.ncols())?;
        let mut replaced = self.clone();
        replaced.schema.nfeatures = features.ncols();
        replaced.schema.columns = features.coding().cloned();
        replaced.schema.profile = None;
        replaced.schema.selection = None;
        replaced.features = Arc::new(features.with_origins_of(&self.features));
        replaced.cache = Arc::default();
        replaced.unweighted_cache = Arc::default();
        Ok(replaced)
    }

    /// As [`Features::multiply`]. Features that nothing else holds are not copied.
    pub(crate) fn multiplied(mut self, factors: &[f64]) -> Self {
        Arc::make_mut(&mut self.features).multiply(factors);
        self.schema.profile = None;
        (self.cache, self.unweighted_cache) = Default::default();
        self
    }

    /// The same rows with these labels, in this order.
    pub(crate) fn with_label_order(&self, order: &[usize]) -> Self {
        let mut reordered = self.with_labels(self.labels.select_labels(order));
        let names = self.schema.label_names();
        let in_order = |names: &[String]| order.iter().map(|&at| names[at].clone()).collect();
        reordered.schema.nlabels = order.len();
        reordered.schema.label_names = names.map(in_order);
        reordered
    }

    pub(super) fn with_labels(&self, labels: Arc<LabelStore>) -> Self {
        Self {
            labels,
            cache: Arc::default(),
            unweighted_cache: Arc::default(),
            ..self.clone()
        }
    }

    pub(crate) fn limits(&self) -> FitLimits {
        self.limits
    }

    pub(crate) fn labels(&self) -> &LabelStore {
        &self.labels
    }

    pub(crate) fn shared_groups(&self) -> Option<&Groups> {
        self.groups.as_ref()
    }

    pub(crate) fn ids(&self) -> Option<&RowNames> {
        self.ids.as_ref()
    }

    pub(crate) fn source_columns(&self) -> Option<&Columns> {
        self.source_columns.as_deref()
    }

    /// Refuses the first NaN or infinity. Finite features are read only once.
    pub(crate) fn require_finite(&self) -> Result<()> {
        struct Finite;
        let check = || self.features.require_finite().map(|()| Finite);
        self.unweighted_cache.try_get_or_build((), check).map(drop)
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
        self.cache.get_or_build(build)
    }

    /// As [`Self::cached`], for a value that links share even if each has its own weights.
    pub(crate) fn cached_for_any_weights<T: Send + Sync + 'static>(
        &self,
        build: impl FnOnce() -> T,
    ) -> Arc<T> {
        self.unweighted_cache.get_or_build(build)
    }
}

impl fmt::Debug for TrainingSet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TrainingSet")
            .field("records", &self.features)
            .field("nlabels", &self.nlabels())
            .finish_non_exhaustive()
    }
}

/// Which rows are not independent of each other.
#[derive(Clone)]
pub(super) struct Sources {
    /// What `min_support` counts as one. A copy has the source of the first row like it.
    pub(super) of_support: Groups,
    /// What stays in one fold.
    pub(super) of_folds: Groups,
}

impl Sources {
    pub(super) fn select_rows(&self, rows: &[usize]) -> Self {
        Self {
            of_support: self.of_support.select_rows(rows),
            of_folds: self.of_folds.select_rows(rows),
        }
    }
}

fn require_size(what: &'static str, count: usize) -> Result<()> {
    // The solvers index rows, and features and labels together, with 32 bits.
    const LIMIT: usize = i32::MAX as usize;
    match count {
        0 => Err(Error::Empty { what }),
        1..=LIMIT => Ok(()),
        _ => Err(Error::LimitExceeded {
            what: format!("the number of {what}"),
            found: count as u64,
            limit: LIMIT as u64,
            instead: "train on a part of the data".into(),
        }),
    }
}

/// Anything that can be trained on: a linfa `Dataset`, a
/// [`MultiLabelData`](crate::MultiLabelData) or a [`TrainingSet`]. Sealed.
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
}

impl<T: AsTrainingSet + ?Sized> AsTrainingSet for &T {
    fn as_training_set(&self) -> Result<TrainingSet<'_>> {
        (**self).as_training_set()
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
        let (labels, names) = (self.labels.clone(), self.label_names.clone());
        let mut data = TrainingSet::from_parts(self.features.view(), labels, names)?
            .with_ids(self.ids.clone())
            .with_min_support(self.min_support)?;
        if let Some(names) = self.groups.as_ref().or(self.ids.as_ref()) {
            let are_ids = self.groups.is_none();
            data = match are_ids {
                true => data.with_groups(names.groups().of_row.iter())?,
                false => data.with_groups(names.values.iter())?,
            };
            let names = names.clone();
            data.schema.groups = Some(GroupNames { names, are_ids });
        }
        match self.weights() {
            Some(weights) => data.with_weights(weights.iter().copied()),
            None => Ok(data),
        }
    }
}
