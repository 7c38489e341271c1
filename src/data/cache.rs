//! Work that all the links of a fit share, built on first use.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Holds one value of each type.
#[derive(Default)]
pub(super) struct Cache {
    slots: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Cache {
    pub(super) fn get_or_build<T: Send + Sync + 'static>(
        &self,
        build: impl FnOnce() -> T,
    ) -> Arc<T> {
        let slot = self
            .slots
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(OnceLock::<Arc<T>>::new()))
            .clone();
        let slot: &OnceLock<Arc<T>> = slot.downcast_ref().expect("slots are keyed by type");
        slot.get_or_init(|| Arc::new(build())).clone()
    }
}
