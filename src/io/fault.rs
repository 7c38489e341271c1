//! A reader's error, to which each caller adds the column, the line or the file that it knows.

use std::collections::TryReserveError;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::error::{Error, place};

pub(super) type Parsed<T> = Result<T, Fault>;

/// It is boxed, so that the result of reading one cell stays small. Callers see it only as an [`Error`].
pub(super) struct Fault(Box<Details>);

struct Details {
    /// The error without its place, which is added when the fault becomes an [`Error`].
    error: Error,
    path: Option<PathBuf>,
    line: Option<usize>,
    /// The row of a table, until it is known to have a line.
    row: Option<usize>,
    column: Option<String>,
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
        Self::of(Error::Parse {
            path: None,
            line: None,
            row: None,
            column: None,
            cause: cause.into(),
        })
    }

    pub(super) fn is_limit(&self) -> bool {
        matches!(self.0.error, Error::LimitExceeded { .. })
    }

    pub(super) fn of(error: Error) -> Self {
        Self(Box::new(Details {
            error,
            path: None,
            line: None,
            row: None,
            column: None,
        }))
    }

    /// Sets the line, unless it is known already. So do `at_row`, `in_column` and `in_file`.
    pub(super) fn at_line(mut self, line: usize) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    pub(super) fn at_row(mut self, row: usize) -> Self {
        self.0.row.get_or_insert(row);
        self
    }

    pub(super) fn has_row(&self) -> bool {
        self.0.row.is_some()
    }

    /// Gives the row as its line, if the rows have `lines`.
    pub(super) fn among_lines(mut self, lines: &[usize]) -> Self {
        match self.0.row.take_if(|row| *row < lines.len()) {
            Some(row) => self.at_line(lines[row]),
            None => self,
        }
    }

    /// What is wrong, without the place.
    pub(super) fn into_cause(self) -> String {
        self.0.error.to_string()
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
    fn from(cause: io::Error) -> Self {
        let path = "<stream>".into();
        Self::of(Error::Io { path, cause })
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
        let mut found = *fault.0;
        match &mut found.error {
            Self::Parse {
                path,
                line,
                row,
                column,
                ..
            } => (*path, *line, *row, *column) = (found.path, found.line, found.row, found.column),
            Self::LimitExceeded { what, .. } => {
                let place = place(
                    found.path.as_deref(),
                    found.line,
                    found.row,
                    found.column.as_deref(),
                );
                what.insert_str(0, &place);
            }
            Self::Io { path, .. } => *path = found.path.unwrap_or(path.clone()),
            _ => {}
        }
        found.error
    }
}
