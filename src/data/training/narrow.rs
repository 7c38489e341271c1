//! A training set's rows on the features that a learner reads: those that it made, or those that occur.

use std::ops::Range;
use std::sync::Arc;

use super::{Cache, TrainingSet};
use crate::data::{Column, FeatureMatrix, Occurring, Schema};

/// Features that a learner has made for a training set's rows, with the work that its links share.
pub(crate) struct Derived {
    features: Arc<FeatureMatrix>,
    cache: Arc<Cache>,
    unweighted_cache: Arc<Cache>,
}

impl Derived {
    pub(crate) fn new(features: FeatureMatrix) -> Self {
        Self {
            features: Arc::new(features),
            cache: Arc::default(),
            unweighted_cache: Arc::default(),
        }
    }
}

impl TrainingSet<'_> {
    /// As [`Self::with_records`], with the caches of `derived`. That must only ever go with these
    /// labels and weights.
    pub(crate) fn with_derived(&self, derived: &Derived) -> Self {
        let mut data = self.clone();
        (data.schema.nfeatures, data.schema.columns) = (derived.features.ncols(), None);
        (data.schema.narrowed_from, data.schema.profile) = (None, None);
        data.features = derived.features.clone();
        data.cache = derived.cache.clone();
        data.unweighted_cache = derived.unweighted_cache.clone();
        data.is_derived = true;
        data
    }

    /// The features that occur, if they are few and this data has not been narrowed to them.
    pub(crate) fn few_occurring(&self) -> Option<Arc<Occurring>> {
        let find = || Occurring::in_matrix(&self.features).map(Arc::new);
        let is_wide = self.schema.narrowed_from.is_none();
        is_wide.then(|| (*self.cached_for_any_weights(find)).clone())?
    }

    /// The data on [`Self::few_occurring`] features, or else as it is. Its schema still names
    /// features as the caller does.
    pub(crate) fn narrowed(&self) -> Self {
        struct Narrow(Arc<FeatureMatrix>, Arc<Cache>);
        struct WeightedCache(Arc<Cache>);
        let mut data = self.clone();
        if let Some(occurring) = self.few_occurring() {
            let build = || Narrow(Arc::new(occurring.narrow(&self.features)), Arc::default());
            let narrow = self.cached_for_any_weights(build);
            (data.features, data.unweighted_cache) = (narrow.0.clone(), narrow.1.clone());
            data.cache = self.cached(|| WeightedCache(Arc::default())).0.clone();
            (data.schema.nfeatures, data.schema.profile) = (occurring.narrow_width(), None);
            data.schema.narrowed_from = Some((data.schema.columns.take(), occurring));
        }
        data
    }
}

/// It goes by the schema's own feature numbers, even if the data has been narrowed.
pub(crate) struct Terms<'a> {
    /// The features of each text column, with whether TF-IDF weights them.
    columns: Vec<(Range<usize>, bool)>,
    occurring: Option<&'a Occurring>,
}

impl<'a> Terms<'a> {
    pub(crate) fn of(schema: &'a Schema) -> Self {
        let (columns, occurring) = match &schema.narrowed_from {
            Some((columns, occurring)) => (columns, Some(&**occurring)),
            None => (&schema.columns, None),
        };
        let features = |(column, start): (&Column, usize)| {
            let is_weighted = column.vocabulary()?.idf.is_some();
            Some((start..start + column.width(), is_weighted))
        };
        let columns = (columns.iter().filter(|all| all.has_terms()))
            .flat_map(|all| all.with_starts())
            .filter_map(features)
            .collect();
        Self { columns, occurring }
    }

    pub(crate) fn contains(&self, feature: usize) -> bool {
        self.column_of(feature).is_some()
    }

    /// Whether it is a term that TF-IDF has scaled.
    pub(crate) fn is_weighted(&self, feature: usize) -> bool {
        self.column_of(feature).is_some_and(|column| column.1)
    }

    fn column_of(&self, feature: usize) -> Option<&(Range<usize>, bool)> {
        let feature = self
            .occurring
            .map_or(Some(feature), |it| it.widen(feature))?;
        self.columns.iter().find(|it| it.0.contains(&feature))
    }
}
