//! Work that all the links of a fit share, built on first use: caches, and copies on other features.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError};

use super::TrainingSet;
use crate::data::{FeatureMatrix, Occurring};
use crate::error::Result;

type Shared = Arc<dyn Any + Send + Sync>;

/// Holds one value for each key and type.
#[derive(Debug, Default)]
pub(crate) struct Cache(Mutex<Vec<Arc<Slot>>>);

#[derive(Debug)]
struct Slot {
    key: Shared,
    value_type: TypeId,
    value: Mutex<Option<Shared>>,
}

impl Cache {
    /// The first caller builds while the others wait. After a failure the next one tries.
    ///
    /// `build` must not use the caller's rayon pool: while it waited for its own jobs, its thread
    /// could steal one that needs the same value.
    pub(crate) fn try_get_or_build<
        K: PartialEq + Send + Sync + 'static,
        T: Send + Sync + 'static,
    >(
        &self,
        key: K,
        build: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let is_same = |a: &Shared, b: &Shared| a.downcast_ref::<K>() == b.downcast_ref::<K>();
        let build = Box::new(|| Ok(Arc::new(build()?) as Shared));
        let value = self.get_erased(Arc::new(key), is_same, TypeId::of::<T>(), build)?;
        Ok(value.downcast().expect("a slot holds its own type"))
    }

    /// The one value of its type.
    pub(super) fn get_or_build<T: Send + Sync + 'static>(
        &self,
        build: impl FnOnce() -> T,
    ) -> Arc<T> {
        (self.try_get_or_build((), || Ok(build()))).expect("the build cannot fail")
    }

    /// The part that is compiled once for all types.
    fn get_erased(
        &self,
        key: Shared,
        is_same: fn(&Shared, &Shared) -> bool,
        value_type: TypeId,
        build: Box<dyn FnOnce() -> Result<Shared> + '_>,
    ) -> Result<Shared> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_wanted = |it: &&Arc<Slot>| it.value_type == value_type && is_same(&it.key, &key);
        let slot = slots.iter().find(is_wanted).cloned().unwrap_or_else(|| {
            let value = Mutex::new(None);
            slots.push(Arc::new(Slot {
                key,
                value_type,
                value,
            }));
            slots[slots.len() - 1].clone()
        });
        drop(slots);
        let mut value = slot.value.lock().unwrap_or_else(PoisonError::into_inner);
        match &*value {
            Some(built) => Ok(built.clone()),
            None => Ok(value.insert(build()?).clone()),
        }
    }
}

/// The caches of one training set.
#[derive(Clone, Default)]
pub(super) struct Caches {
    pub(super) weighted: Arc<Cache>,
    /// Outlasts a change of the row weights.
    pub(super) unweighted: Arc<Cache>,
}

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
