//! Parallel maps whose outcome does not depend on the number of threads.

use std::{panic, thread};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use crate::error::{Error, Result};

/// Runs `job` for each index. Jobs are few and uneven, so each may be stolen on its own.
pub(crate) fn map<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    (0..count)
        .into_par_iter()
        .with_max_len(1)
        .map(job)
        .collect()
}

/// As [`map`]. Of several errors, the one with the lowest index is returned.
pub(crate) fn try_map<T: Send>(
    count: usize,
    job: impl Fn(usize) -> Result<T> + Sync + Send,
) -> Result<Vec<T>> {
    map(count, job).into_iter().collect()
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
