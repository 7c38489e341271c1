//! The crate's one error type, and the checks and quoting that its messages share.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A feature or a label: its index, and its name if it has one. It prints for a message: as its name in
/// backticks, or else as its index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Named {
    /// The position among the features or the labels, from 0.
    pub index: usize,
    /// The name, if the data has names.
    pub name: Option<String>,
}

impl Named {
    pub(crate) fn among(names: Option<&[String]>, index: usize) -> Self {
        let name = names.and_then(|names| names.get(index)).cloned();
        Self { index, name }
    }
}

impl Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}`"),
            None => write!(f, "{}", self.index),
        }
    }
}

/// Why a call failed. Rows, features and labels count from 0, and lines of a file from 1.
///
/// `Debug` gives the same message as `Display`, so `unwrap` and a `main` that returns the error also say what to do.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two things that must have the same size do not.
    #[error("expected {expected} {what}, found {found}")]
    #[non_exhaustive]
    ShapeMismatch {
        /// What was counted.
        what: &'static str,
        /// The count that the other argument, or the model, calls for.
        expected: usize,
        /// The count given.
        found: usize,
    },

    /// There are no rows, no features or no labels.
    #[error("the data has no {what}")]
    #[non_exhaustive]
    Empty {
        /// What is absent.
        what: &'static str,
    },

    /// A feature is missing (NaN) or infinite.
    #[error(
        "row {row} (from 0), feature {feature} is {value}: impute or remove the value (NaN is a missing cell or a category that training lacked, which a pipeline with an `Impute` step fills in)"
    )]
    #[non_exhaustive]
    NonFiniteFeature {
        /// The row.
        row: usize,
        /// The feature.
        feature: Named,
        /// The value found.
        value: f64,
    },

    /// A label is neither 0 nor 1.
    #[error(
        "row {row} (from 0), label {label} is {value}: a label must be 0 or 1, or `None` if unknown"
    )]
    #[non_exhaustive]
    InvalidLabel {
        /// The row.
        row: usize,
        /// The label.
        label: Named,
        /// The value found.
        value: f64,
    },

    /// A label is unknown, and the method or format needs them all.
    #[error(
        "row {row} (from 0), label {label} is unknown, and this needs every label: fill it in or \
         remove the row (chains and binary relevance need neither)"
    )]
    #[non_exhaustive]
    UnknownLabel {
        /// The row.
        row: usize,
        /// The label.
        label: Named,
    },

    /// A row's weight is negative, NaN or infinite.
    #[error("row {row} (from 0) has weight {value}: a weight must be finite and not negative")]
    #[non_exhaustive]
    InvalidWeight {
        /// The row.
        row: usize,
        /// The weight found.
        value: f64,
    },

    /// A parameter is out of its range.
    #[error("{name} is {value}, but must be {expected}")]
    #[non_exhaustive]
    InvalidParameter {
        /// The parameter, as its setter is named.
        name: &'static str,
        /// The value given.
        value: String,
        /// The range allowed.
        expected: String,
    },

    /// A label order is not a permutation of the labels.
    #[error("invalid label order: {cause}")]
    #[non_exhaustive]
    InvalidOrder {
        /// Which label is repeated, absent or out of range.
        cause: String,
    },

    /// A hierarchy or an exclusive group names no label, has a cycle, or contradicts the data.
    #[error("{cause}")]
    #[non_exhaustive]
    Taxonomy {
        /// What is wrong, with the labels that it concerns.
        cause: String,
    },

    /// The data lacks a column that the model or the caller names.
    #[error("the data has no column named `{name}`")]
    #[non_exhaustive]
    MissingColumn {
        /// The name looked for.
        name: String,
    },

    /// A link was fitted on other features or labels than its chain has, or on them in another order.
    #[error(
        "{what} {index} (from 0) is {expected} in the chain, but was {found} in the link's data"
    )]
    #[non_exhaustive]
    NameMismatch {
        /// "feature" or "label".
        what: &'static str,
        /// Its position.
        index: usize,
        /// What the chain has there.
        expected: String,
        /// What the link had.
        found: String,
    },

    /// Two columns have one name.
    #[error("more than one column is named `{name}`: rename one")]
    #[non_exhaustive]
    DuplicateName {
        /// The name that they share.
        name: String,
    },

    /// A cell holds a category that a model from format 1 or 2 cannot express.
    #[error("row {row} (from 0), column `{column}` is `{value}`, which the training data lacks")]
    #[non_exhaustive]
    UnseenCategory {
        /// The row.
        row: usize,
        /// The column.
        column: String,
        /// The category found.
        value: String,
    },

    /// The learner or model cannot do what was asked.
    #[error("{what}: {instead}")]
    #[non_exhaustive]
    Unsupported {
        /// What cannot be done.
        what: String,
        /// What to use instead.
        instead: String,
    },

    /// A model holds what too few of its training rows share, so it is not written to a file or a report.
    /// See [`TrainingSet::with_min_support`](crate::TrainingSet::with_min_support).
    #[error(
        "the model holds {holds}, and `min_support` lets a file hold only what {min_support} distinct \
         rows (or groups) share: if the data is not private, fit it with `min_support` 1"
    )]
    #[non_exhaustive]
    PrivateData {
        /// What it holds.
        holds: String,
        /// The setting with which it was fitted.
        min_support: usize,
    },

    /// A problem is larger than a stated limit.
    #[error("{what} is {found}, over the limit of {limit}: {instead}")]
    #[non_exhaustive]
    LimitExceeded {
        /// What was counted.
        what: String,
        /// The count, or as much of it as was seen.
        found: u64,
        /// The limit in force.
        limit: u64,
        /// How to raise the limit, or what to use instead.
        instead: String,
    },

    /// The arithmetic overflowed or broke down.
    #[error("numerical failure: {cause}")]
    #[non_exhaustive]
    Numerical {
        /// Where, and what to do about it.
        cause: String,
    },

    /// The learner failed on one label.
    #[error("label {label}: {cause}")]
    #[non_exhaustive]
    Link {
        /// The label being fitted.
        label: Named,
        /// The learner's error.
        cause: Box<Error>,
    },

    /// The observer asked to stop.
    #[error("cancelled by the observer")]
    Cancelled,

    /// A file could not be opened, read or written.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        cause: std::io::Error,
    },

    /// A data file or a table is malformed or ambiguous, or does not fit the options that it is read with. Also,
    /// a cell of a tagger's row does not fit its column.
    #[error("{}{cause}", place(path.as_deref(), *line, *row, column.as_deref()))]
    #[non_exhaustive]
    Parse {
        /// The file, unless the data came from a reader.
        path: Option<PathBuf>,
        /// The line, from 1, if the fault lies in one. In a workbook, it is the number of the sheet's row.
        line: Option<usize>,
        /// The row, from 0, if the fault lies in one that has no line of its own, as in a `Table` or a Parquet file.
        row: Option<usize>,
        /// The column's name, if the fault lies in one.
        column: Option<String>,
        /// What is wrong, and the option that settles it if there is one.
        cause: String,
    },

    /// A row to predict lacks a vector that the model reads, such as its text's embedding.
    #[error(
        "row {row} (from 0) lacks the vector `{name}`, or a part of it, which the model needs: give it with every row, or fit with an encoder, which makes it from the text"
    )]
    #[non_exhaustive]
    MissingVector {
        /// The row.
        row: usize,
        /// The vector's name.
        name: String,
    },

    /// An encoder's folder cannot be used, or its vectors cannot.
    #[error("cannot use the encoder: {cause}")]
    #[non_exhaustive]
    Encoder {
        /// What is wrong with it.
        cause: String,
    },

    /// A model file is damaged, inconsistent or from a newer release, or its encoder is missing or different.
    #[error("cannot load the model: {cause}")]
    #[non_exhaustive]
    ModelFile {
        /// What is wrong with it.
        cause: String,
    },

    /// The shares given to `Share::join` are not all those of one fit.
    #[error("cannot join the shares: {cause}")]
    #[non_exhaustive]
    Shares {
        /// Which is missing, repeated or foreign.
        cause: String,
    },

    /// An error from a learner, orderer or step outside this crate.
    #[error(transparent)]
    Custom(Box<dyn std::error::Error + Send + Sync>),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

// The generic constructors are never inlined, so their conversions are not compiled at each call.
impl Error {
    /// Wraps an error, or a message, from your own learner, orderer or step.
    #[cold]
    #[inline(never)]
    pub fn custom(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Custom(cause.into())
    }

    /// Reports a parameter out of range, as "`name` is `value`, but must be `expected`".
    #[cold]
    #[inline(never)]
    pub fn invalid_parameter(
        name: &'static str,
        value: impl Display,
        expected: impl Into<String>,
    ) -> Self {
        out_of_range(name, &value, &expected.into())
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn unsupported(what: impl Into<String>, instead: impl Into<String>) -> Self {
        Self::Unsupported {
            what: what.into(),
            instead: instead.into(),
        }
    }

    pub(crate) fn nan_score(row: usize, label: Named) -> Self {
        Self::numerical(format!(
            "row {row} (from 0) scores NaN for label {label}; check the scale of its features"
        ))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn numerical(cause: impl Into<String>) -> Self {
        Self::Numerical {
            cause: cause.into(),
        }
    }
}

#[cold]
fn out_of_range(name: &'static str, value: &dyn Display, expected: &dyn Display) -> Error {
    Error::InvalidParameter {
        name,
        value: value.to_string(),
        expected: expected.to_string(),
    }
}

/// As much of "file, line 3, column `x`: " as is known.
pub(crate) fn place(
    path: Option<&Path>,
    line: Option<usize>,
    row: Option<usize>,
    column: Option<&str>,
) -> String {
    let mut known = Vec::new();
    known.extend(path.map(|path| path.display().to_string()));
    known.extend(line.map(|line| format!("line {line}")));
    known.extend(row.map(|row| format!("row {row} (from 0)")));
    known.extend(column.map(|column| format!("column {}", quoted(column))));
    known.join(", ") + if known.is_empty() { "" } else { ": " }
}

/// Text from a file as a message shows it: in backticks, on one line, and cut if it is long.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 80;
    let mut shown = String::from("`");
    for (at, character) in text.chars().enumerate().take(LONGEST + 1) {
        match character {
            _ if at == LONGEST => shown.push_str("..."),
            _ if character.is_control() => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown + "`"
}

/// The first `most` names, [`quoted`], and "..." if there are more.
pub(crate) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut shown = Vec::new();
    for name in names {
        if shown.len() == most {
            return shown.join(", ") + ", ...";
        }
        shown.push(quoted(name.as_ref()));
    }
    shown.join(", ")
}

pub(crate) fn require_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(Error::ShapeMismatch {
        what,
        expected,
        found,
    })
}

/// Refuses a count of `what` that is over its limit.
pub(crate) fn require_within(what: &str, found: u64, limit: u64, instead: &str) -> Result<()> {
    if found <= limit {
        return Ok(());
    }
    Err(Error::LimitExceeded {
        what: what.into(),
        found,
        limit,
        instead: instead.into(),
    })
}

/// Unless `is_valid`, the error "`name` is `value`, but must be `expected`".
pub(crate) fn require_parameter(
    is_valid: bool,
    name: &'static str,
    value: &dyn Display,
    expected: &dyn Display,
) -> Result<()> {
    if is_valid {
        return Ok(());
    }
    Err(out_of_range(name, value, expected))
}

pub(crate) fn require_positive(name: &'static str, value: f64) -> Result<()> {
    let is_valid = value.is_finite() && value > 0.0;
    require_parameter(is_valid, name, &value, &"finite and above 0")
}

pub(crate) fn require_not_negative(name: &'static str, value: f64) -> Result<()> {
    let is_valid = value.is_finite() && value >= 0.0;
    require_parameter(is_valid, name, &value, &"finite and not negative")
}

pub(crate) fn require_share(name: &'static str, value: f64) -> Result<()> {
    let is_valid = value > 0.0 && value <= 1.0;
    require_parameter(is_valid, name, &value, &"above 0 and at most 1")
}

pub(crate) fn require_open_share(name: &'static str, value: f64) -> Result<()> {
    let is_valid = value > 0.0 && value < 1.0;
    require_parameter(is_valid, name, &value, &"above 0 and below 1")
}

pub(crate) fn require_between<T>(name: &'static str, value: T, least: T, most: T) -> Result<()>
where
    T: PartialOrd + fmt::Display,
{
    let is_valid = least <= value && value <= most;
    let range = format_args!("from {least} to {most}");
    require_parameter(is_valid, name, &value, &range)
}

pub(crate) fn require_at_least(name: &'static str, value: usize, least: usize) -> Result<()> {
    let is_valid = value >= least;
    require_parameter(is_valid, name, &value, &format_args!("at least {least}"))
}

pub(crate) fn require_index(name: &'static str, index: usize, count: usize) -> Result<()> {
    require_parameter(index < count, name, &index, &format_args!("below {count}"))
}
