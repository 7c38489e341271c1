//! Work that all the links of a fit share, built on first use.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, PoisonError};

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
    pub(crate) fn get_or_build<T: Send + Sync + 'static>(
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
