//! Parallel maps whose outcome does not depend on the number of threads, and the size of their jobs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Runs `job` for each index. Jobs are few and uneven, so each may be stolen on its own.
pub(crate) fn map<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    let slots = Vec::from_iter((0..count).map(|_| Mutex::new(None)));
    for_each(count, &|at| {
        let outcome = Some(job(at));
        *slots[at].lock().unwrap_or_else(PoisonError::into_inner) = outcome;
    });
    (slots.into_iter())
        .filter_map(|slot| slot.into_inner().unwrap_or_else(PoisonError::into_inner))
        .collect()
}

/// Not generic, so that rayon's machinery is compiled once and not for each caller.
#[inline(never)]
fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(job);
}

/// As [`map`]. Of several errors, the one with the lowest index is returned, so the jobs after a
/// failed one are not started.
pub(crate) fn try_map<T: Send>(
    count: usize,
    job: impl Fn(usize) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    let first_failure = AtomicUsize::new(count);
    let note_failure = |at| _ = first_failure.fetch_min(at, Relaxed);
    let outcomes = map(count, |at| {
        (at < first_failure.load(Relaxed)).then(|| job(at).inspect_err(|_| note_failure(at)))
    });
    outcomes.into_iter().flatten().collect()
}

/// Runs `job` in a new pool as large as the caller's. Meanwhile the caller takes on no other job, so
/// it may hold a lock that those need.
pub(crate) fn in_own_pool<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = pool.build().map_err(Error::custom)?;
    // A worker that called `install` itself would go on stealing from its own pool.
    thread::scope(|scope| {
        let waiter = thread::Builder::new().spawn_scoped(scope, || pool.install(job));
        let outcome = waiter.map_err(Error::custom)?.join();
        outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

/// How many rows to score at a time, so that memory does not grow with the rows times the labels.
pub(crate) fn rows_per_block(nlabels: usize) -> usize {
    const CELLS: usize = 1 << 20;
    CELLS.div_ceil(nlabels.max(1))
}
