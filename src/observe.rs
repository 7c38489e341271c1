//! Progress reports and cancellation.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex, PoisonError};

use crate::error::{Error, Result};

/// The kind of work that a [`Progress`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Searching for a label order. A step is a candidate link, whether it is solved or pruned.
    Ordering,
    /// Fitting links, or the members of an ensemble.
    Fitting,
    /// Choosing parameters.
    Tuning,
    /// Cross-validating.
    Validating,
    /// Running an [`Encoder`](crate::Encoder). A step is a text.
    Encoding,
}

/// How far a fit has come. See [`TrainingSet::with_observer`](crate::TrainingSet::with_observer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The work being counted.
    pub stage: Stage,
    /// Steps finished in this stage.
    pub done: usize,
    /// Steps in this stage. A search lowers it as it learns how many are left.
    pub total: usize,
}

type Callback<'a> = dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a;
type Update<'a> = &'a dyn Fn(&mut Progress);

/// Hides the callback's lifetime behind a shared reference, which keeps `Observer` covariant.
trait Listener: Send + Sync {
    /// Without an update, repeats the latest report.
    fn notify(&self, update: Option<Update<'_>>) -> Result<()>;
}

struct State<'a> {
    /// Absent while a thread is calling it.
    callback: Option<Box<Callback<'a>>>,
    latest: Progress,
    undelivered: VecDeque<Progress>,
    cancelled: bool,
}

/// No thread ever waits for the callback: one that finds it busy leaves its report for the thread
/// that is calling it. So the callback may use rayon, and run jobs of the very fit that it watches.
impl Listener for Mutex<State<'_>> {
    fn notify(&self, update: Option<Update<'_>>) -> Result<()> {
        let lock = || self.lock().unwrap_or_else(PoisonError::into_inner);
        let mut state = lock();
        update.inspect(|update| update(&mut state.latest));
        if !state.cancelled && (update.is_some() || state.callback.is_some()) {
            let latest = state.latest;
            state.undelivered.push_back(latest);
        }
        while !state.cancelled
            && !state.undelivered.is_empty()
            && let Some(mut callback) = state.callback.take()
        {
            let report = state.undelivered.pop_front().unwrap_or(state.latest);
            drop(state);
            let answer = panic::catch_unwind(AssertUnwindSafe(|| callback(report)));
            state = lock();
            state.callback = Some(callback);
            state.cancelled =
                (answer.unwrap_or_else(|cause| panic::resume_unwind(cause))).is_break();
        }
        if state.cancelled {
            return Err(Error::Cancelled);
        }
        Ok(())
    }
}

/// The caller's callback, if any. Every method returns `Cancelled` once it has asked to stop.
#[derive(Clone, Default)]
pub(crate) struct Observer<'a> {
    listener: Option<Arc<dyn Listener + 'a>>,
    muted: bool,
}

impl<'a> Observer<'a> {
    pub(crate) fn new(callback: Box<Callback<'a>>) -> Self {
        let latest = Progress {
            stage: Stage::Fitting,
            done: 0,
            total: 1,
        };
        let state = State {
            callback: Some(callback),
            latest,
            undelivered: VecDeque::new(),
            cancelled: false,
        };
        Self {
            listener: Some(Arc::new(Mutex::new(state))),
            muted: false,
        }
    }

    /// For work nested in a stage: it can be cancelled, but leaves the outer count alone.
    pub(crate) fn muted(&self) -> Self {
        Self {
            listener: self.listener.clone(),
            muted: true,
        }
    }

    pub(crate) fn begin(&self, stage: Stage, total: usize) -> Result<()> {
        let done = 0;
        self.notify(&|latest| *latest = Progress { stage, done, total })
    }

    pub(crate) fn advance(&self, steps: usize) -> Result<()> {
        self.notify(&|latest| latest.done = (latest.done + steps).min(latest.total))
    }

    /// Advances, and says anew how many steps are left at most.
    pub(crate) fn advance_leaving(&self, steps: usize, left: usize) -> Result<()> {
        self.notify(&|latest| {
            latest.done += steps;
            latest.total = latest.done + left;
        })
    }

    /// Repeats the latest report, so that a long step can be cancelled.
    pub(crate) fn poll(&self) -> Result<()> {
        (self.listener.as_ref()).map_or(Ok(()), |listener| listener.notify(None))
    }

    fn notify(&self, update: Update<'_>) -> Result<()> {
        let update = (!self.muted).then_some(update);
        (self.listener.as_ref()).map_or(Ok(()), |listener| listener.notify(update))
    }
}
