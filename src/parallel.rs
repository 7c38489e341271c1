//! Parallel maps whose outcome does not depend on the number of threads, and the size of their jobs.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{panic, process, thread};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// Runs `job` for each index, and gives the results in order.
pub(crate) fn map<T: Send>(count: usize, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
    try_map_limited(count, count, &|at| Ok(job(at))).expect("no job gives an error")
}

/// As [`map`]. Of several errors, the one with the lowest index is returned, so the jobs after a
/// failed one are not started.
pub(crate) fn try_map<T: Send>(
    count: usize,
    job: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    try_map_limited(count, count, &job)
}

/// As [`try_map`], with at most `limit` jobs begun and unfinished. Otherwise a thread that waits
/// inside one job may start another, until all of them hold their memory at once.
#[inline(never)]
pub(crate) fn try_map_limited<T: Send>(
    count: usize,
    limit: usize,
    job: &(dyn Fn(usize) -> Result<T> + Sync),
) -> Result<Vec<T>> {
    let mut slots = Vec::new();
    slots.resize_with(count, || Mutex::new(None));
    try_for_each(count, limit, &|at| {
        let result = job(at)?;
        *lock(&slots[at]) = Some(result);
        Ok(())
    })?;
    let mut results = Vec::with_capacity(count);
    for slot in &slots {
        results.push(lock(slot).take().expect("every job has finished"));
    }
    Ok(results)
}

/// As [`try_map`], for jobs that each change `size` of the `items`. A job gets its chunk's index.
pub(crate) fn try_for_each_chunk<T: Send>(
    items: &mut [T],
    size: usize,
    job: &(dyn Fn(usize, &mut [T]) -> Result<()> + Sync),
) -> Result<()> {
    let chunks: Vec<_> = items.chunks_mut(size).map(Mutex::new).collect();
    let count = chunks.len();
    try_for_each(count, count, &|at| job(at, &mut lock(&chunks[at])))
}

/// Not generic, so that rayon's machinery is compiled once and not for each caller.
fn try_for_each(
    count: usize,
    limit: usize,
    job: &(dyn Fn(usize) -> Result<()> + Sync),
) -> Result<()> {
    if count <= 1 {
        return (0..count).try_for_each(job);
    }
    let first_failure = AtomicUsize::new(count);
    let outcome = Mutex::new(Ok(()));
    let run = |at: usize| {
        if at < first_failure.load(Relaxed)
            && let Err(error) = job(at)
        {
            let mut outcome = lock(&outcome);
            if at < first_failure.fetch_min(at, Relaxed) {
                *outcome = Err(error);
            }
        }
    };
    // Jobs are uneven, so each may be stolen on its own. Under a limit, a task that has finished
    // its job takes the next one that waits.
    let next = AtomicUsize::new(limit);
    let tasks = (0..limit.min(count)).into_par_iter().with_max_len(1);
    in_live_pool(|| {
        tasks.for_each(|mut at| {
            while at < count {
                run(at);
                if limit >= count {
                    break;
                }
                at = next.fetch_add(1, Relaxed);
            }
        });
        Ok(())
    })?;
    outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// The number of threads in the caller's pool.
pub(crate) fn threads() -> usize {
    // Asking starts the global pool, so its owner must be on record from here on.
    first_process();
    rayon::current_num_threads()
}

/// Runs `job` on a pool whose threads exist. A child of `fork` inherits the global pool without its
/// threads, and would wait on it for ever, so it gets a pool of its own.
pub(crate) fn in_live_pool<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if rayon::current_thread_index().is_some() || this_process() == first_process() {
        return job();
    }
    pool_of(this_process())?.install(job)
}

fn this_process() -> u32 {
    // Only Unix forks, and wasm32 has no process to ask.
    if cfg!(unix) { process::id() } else { 0 }
}

fn first_process() -> u32 {
    static FIRST: OnceLock<u32> = OnceLock::new();
    *FIRST.get_or_init(this_process)
}

fn pool_of(process: u32) -> Result<&'static ThreadPool> {
    static LATEST: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut latest = lock(&LATEST);
    if let Some((_, pool)) = latest.filter(|(owner, _)| *owner == process) {
        return Ok(pool);
    }
    // Never dropped, since a further child could not wake its threads to end them.
    let pool: &ThreadPool = Box::leak(Box::new(new_pool()?));
    *latest = Some((process, pool));
    Ok(pool)
}

/// A pool as large as the caller's.
fn new_pool() -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads());
    builder.build().map_err(Error::custom)
}

/// Ignores poisoning, since rayon passes the panic itself on to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `job` in a new pool as large as the caller's. Meanwhile the caller takes on no other job, so
/// it may hold a lock that those need.
pub(crate) fn in_own_pool<T: Send>(job: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = new_pool()?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forked_process_gets_one_pool_of_its_own() {
        let [child, again, grandchild] = [7, 7, 8].map(|process| pool_of(process).unwrap());
        assert!(std::ptr::eq(child, again) && !std::ptr::eq(child, grandchild));
        assert_eq!(grandchild.install(|| map(3, |at| 2 * at)), [0, 2, 4]);
    }

    #[test]
    fn any_limit_keeps_the_order_and_gives_the_first_error() {
        for limit in [1, 2, 7, 50, 99] {
            let (running, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
            let results = try_map_limited(50, limit, &|at| {
                most.fetch_max(running.fetch_add(1, Relaxed) + 1, Relaxed);
                let result = map(4, |inner| at + inner)[0];
                running.fetch_sub(1, Relaxed);
                Ok(result)
            });
            assert_eq!(results.unwrap(), Vec::from_iter(0..50));
            assert!(most.into_inner() <= limit);

            let failed = try_map_limited(50, limit, &|at| match at % 10 {
                9 => Err(Error::custom(at.to_string())),
                _ => Ok(()),
            });
            assert_eq!(failed.unwrap_err().to_string(), "9");
        }
    }
}
