//! Parallel maps whose outcome does not depend on the number of threads.

use rayon::prelude::*;

use crate::error::Result;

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
