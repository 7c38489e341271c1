//! Work that all the links of a fit share, built on first use.

use std::any::Any;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, PoisonError};

/// Holds one value for each key and type.
#[derive(Debug, Default)]
pub(crate) struct Cache {
    slots: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

struct Slot<K, T> {
    key: K,
    value: Mutex<Option<Arc<T>>>,
}

impl Cache {
    /// The first caller builds while the others wait. After a failure the next one tries.
    ///
    /// `build` must not use the caller's rayon pool: while it waited for its own jobs, its thread
    /// could steal one that needs the same value.
    pub(crate) fn try_get_or_build<K, T, E>(
        &self,
        key: K,
        build: impl FnOnce() -> Result<T, E>,
    ) -> Result<Arc<T>, E>
    where
        K: PartialEq + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let slot = self.slot::<K, T>(key);
        let mut value = slot.value.lock().unwrap_or_else(PoisonError::into_inner);
        match &*value {
            Some(built) => Ok(built.clone()),
            None => Ok(value.insert(Arc::new(build()?)).clone()),
        }
    }

    /// The one value of its type.
    pub(super) fn get_or_build<T: Send + Sync + 'static>(
        &self,
        build: impl FnOnce() -> T,
    ) -> Arc<T> {
        let Ok(value) = self.try_get_or_build((), || Ok::<T, Infallible>(build()));
        value
    }

    fn slot<K, T>(&self, key: K) -> Arc<Slot<K, T>>
    where
        K: PartialEq + Send + Sync + 'static,
        T: Send + Sync + 'static,
    {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let mut of_type = (slots.iter()).filter_map(|slot| slot.clone().downcast().ok());
        if let Some(slot) = of_type.find(|slot: &Arc<Slot<K, T>>| slot.key == key) {
            return slot;
        }
        let value = Mutex::new(None);
        let slot = Arc::new(Slot { key, value });
        slots.push(slot.clone());
        slot
    }
}

/// The caches of one training set.
#[derive(Clone, Default)]
pub(super) struct Caches {
    pub(super) weighted: Arc<Cache>,
    /// Outlasts a change of the row weights.
    pub(super) unweighted: Arc<Cache>,
}
