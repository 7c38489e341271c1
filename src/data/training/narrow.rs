//! Copies of a training set on other features: those that occur in wide data, or ones that a learner derives.

use std::sync::Arc;

use super::TrainingSet;
use super::cache::{Cache, Caches};
use crate::data::{FeatureMatrix, Occurring};

/// Features that were computed for a training set's rows, with the work that the links share on them.
pub(crate) struct Derived(Arc<FeatureMatrix>, Caches);

impl Derived {
    pub(crate) fn new(features: FeatureMatrix) -> Self {
        Self(Arc::new(features), Caches::default())
    }
}

impl TrainingSet<'_> {
    /// As [`Self::with_records`], with the caches of `derived`. That must only ever go with these
    /// labels and weights.
    pub(crate) fn with_derived(&self, derived: &Derived) -> Self {
        let mut data = self.with_features(derived.0.clone(), derived.1.clone());
        (data.schema.narrowed_from, data.is_derived) = (None, true);
        data
    }

    /// The features that occur, if they are few and this data has not been narrowed to them.
    pub(crate) fn few_occurring(&self) -> Option<Arc<Occurring>> {
        let find = || Occurring::in_matrix(&self.features).map(Arc::new);
        let is_wide = self.schema.narrowed_from.is_none();
        is_wide.then(|| (*self.cached_for_any_weights(find)).clone())?
    }

    /// The data on [`Self::few_occurring`] features, or else as it is. The narrow copy is made once, and its
    /// schema still names features as the caller does. Wide sparse data is narrowed nowhere else.
    pub(crate) fn narrowed(&self) -> Self {
        struct Narrow(Derived);
        let Some(occurring) = self.few_occurring() else {
            return self.clone();
        };
        let build = || Narrow(Derived::new(occurring.narrow(&self.features)));
        let Narrow(Derived(features, caches)) = &*self.cached_for_any_weights(build);
        let mut data = self.with_features(features.clone(), caches.clone());
        // The copy serves any row weights, but each set of them needs a cache of its own.
        data.caches.weighted = self.cached(Cache::default);
        data.schema.narrowed_from = Some((self.schema.columns.clone(), occurring));
        data
    }
}
