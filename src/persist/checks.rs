//! The checks that many records share. Their messages follow "the file is inconsistent: ".

use crate::error::{Error, Result, require_count};

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds {
        return Ok(());
    }
    Err(Error::custom(otherwise))
}

/// Refuses anything but `count` finite numbers.
pub(super) fn require_numbers(what: &'static str, count: usize, values: &[f64]) -> Result<()> {
    require_count(what, count, values.len())?;
    require_finite(what, values)
}

pub(super) fn require_finite<'a>(
    what: &str,
    values: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    match values.into_iter().find(|value| !value.is_finite()) {
        None => Ok(()),
        Some(value) => Err(Error::custom(format!("one of the {what} is {value}"))),
    }
}

/// Refuses indices that repeat, fall or reach `end`.
pub(super) fn require_ascending(
    what: &str,
    end: usize,
    indices: impl IntoIterator<Item = usize>,
) -> Result<()> {
    let mut least = 0;
    for index in indices {
        if !(least..end).contains(&index) {
            return Err(Error::custom(format!(
                "the {what} must be distinct, in order and below {end}, but one is {index}"
            )));
        }
        least = index + 1;
    }
    Ok(())
}

/// [`require_ascending`] for a list.
pub(super) fn require_indices(what: &str, end: usize, indices: &[usize]) -> Result<()> {
    require_ascending(what, end, indices.iter().copied())
}

/// Refuses anything but finite `(index, value)` pairs that ascend below `end`.
pub(super) fn require_entries(what: &str, end: usize, entries: &[(usize, f64)]) -> Result<()> {
    let indices = entries.iter().map(|entry| entry.0);
    require_ascending(what, end, indices)?;
    require_finite(what, entries.iter().map(|entry| &entry.1))
}

/// Says in which part of the model a check failed. A decoder's failure stays a `ModelFile` error,
/// since the file may well be consistent.
pub(super) fn within<T>(part: &str, at: usize, result: Result<T>) -> Result<T> {
    result.map_err(|cause| match cause {
        Error::ModelFile { cause } => Error::ModelFile {
            cause: format!("{part} {at}: {cause}"),
        },
        _ => Error::custom(format!("{part} {at}: {cause}")),
    })
}
