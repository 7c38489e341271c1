//! A training set's rows on the features that a learner reads: those that it made, or those that occur.

use std::sync::Arc;

use super::{Cache, FeatureMatrix, Occurring, TrainingSet};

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
