//! A reader's error on its way up, which gathers its column, line and file as it goes.

use std::collections::TryReserveError;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::error::{Error, place};

pub(super) type Parsed<T> = Result<T, Fault>;

/// Boxed, so that the result of reading one cell stays small. It is an error type so that it can
/// pass through a `Read` inside an [`io::Error`]. Callers see it only as an [`Error`].
#[derive(Debug, thiserror::Error)]
#[error("{0:?}")]
pub(super) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    path: Option<PathBuf>,
    line: Option<usize>,
    column: Option<String>,
}

#[derive(Debug)]
enum Cause {
    Content(String),
    Limit(Excess),
    System(io::Error),
}

/// A size that is past its limit.
#[derive(Debug)]
pub(super) struct Excess {
    /// What was counted, as in "the number of rows".
    pub(super) what: &'static str,
    pub(super) found: u64,
    pub(super) most: u64,
    pub(super) advice: String,
}

/// Returns a [`Fault`] whose cause is formatted from the arguments.
macro_rules! refuse {
    ($($cause:tt)*) => {
        return Err($crate::io::fault::Fault::new(format!($($cause)*)))
    };
}
pub(super) use refuse;

impl Fault {
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self::of(Cause::Content(cause.into()))
    }

    pub(super) fn over(excess: Excess) -> Self {
        Self::of(Cause::Limit(excess))
    }

    pub(super) fn is_limit(&self) -> bool {
        matches!(self.0.cause, Cause::Limit(_))
    }

    fn of(cause: Cause) -> Self {
        Self(Box::new(Details {
            cause,
            path: None,
            line: None,
            column: None,
        }))
    }

    /// Sets the line, unless it is known already. So do `in_column` and `in_file`.
    pub(super) fn at_line(mut self, line: usize) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    pub(super) fn in_column(mut self, name: &str) -> Self {
        self.0.column.get_or_insert_with(|| name.into());
        self
    }

    pub(super) fn in_file(mut self, path: &Path) -> Self {
        self.0.path.get_or_insert_with(|| path.into());
        self
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        (error.downcast()).unwrap_or_else(|error| Self::of(Cause::System(error)))
    }
}

impl From<TryReserveError> for Fault {
    fn from(_: TryReserveError) -> Self {
        io::Error::from(ErrorKind::OutOfMemory).into()
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::new(error.to_string())
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        let Details {
            cause,
            path,
            line,
            column,
        } = *fault.0;
        match cause {
            Cause::Content(cause) => Self::Parse {
                path,
                line,
                column,
                cause,
            },
            Cause::Limit(excess) => Self::LimitExceeded {
                what: place(path.as_deref(), line, column.as_deref()) + excess.what,
                found: excess.found,
                limit: excess.most,
                instead: excess.advice,
            },
            Cause::System(cause) => Self::Io {
                path: path.unwrap_or_else(|| "<stream>".into()),
                cause,
            },
        }
    }
}
