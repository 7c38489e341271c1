//! Noticing that the line taken for a table's header is one of its rows.

use std::borrow::Cow;
use std::collections::HashSet;

use super::records::{Record, Records};
use crate::data::coding::numerals::is_number;
use crate::io::ReadOptions;
use crate::io::coding::label_word;
use crate::io::fault::{Parsed, refuse};
use crate::io::names::Names;
use crate::io::table::cells::is_missing_number;

/// How many rows the header is compared with.
const SAMPLED_ROWS: usize = 60;

/// Whether a cell could be a number or a label.
pub(super) fn is_value(text: &str) -> bool {
    is_missing_number(text) || is_number(text) || label_word(text).is_some()
}

/// Whether the training file had no header, so that its features are named by their places, and
/// the first of these records does not have those names there.
pub(super) fn is_first_row_as_in_training(mut records: Records<'_>, options: &ReadOptions) -> bool {
    let columns = (options.like.as_ref().and_then(|schema| schema.columns())).unwrap_or_default();
    let mut first = Record::default();
    if columns.is_empty() || records.next(&mut first).is_err() {
        return false;
    }
    let is_place = |name: &str| {
        name.parse()
            .is_ok_and(|at: usize| (1..=first.cells.len()).contains(&at))
    };
    let cells: HashSet<&str> = first.filled().collect();
    let names = || columns.iter().map(|column| column.name());
    let has_names = names().all(|name| cells.contains(name));
    names().all(is_place)
        && !(has_names
            && (counts_columns(&first.cells)
                || stands_out(&first.cells, &sample(records))
                || is_in_place(&first.cells)))
}

/// Whether each number among the names is its column's place.
fn is_in_place(header: &[Cow<'_, str>]) -> bool {
    let is_right = |(name, at): (&Cow<'_, str>, usize)| !is_number(name) || *name == at.to_string();
    header.iter().zip(1..).all(is_right)
}

fn counts_columns(header: &[Cow<'_, str>]) -> bool {
    let names = || header.iter().filter(|name| !name.is_empty());
    let counts_from = |first: usize| {
        names()
            .zip(first..)
            .all(|(name, at)| *name == at.to_string())
    };
    counts_from(0) || counts_from(1)
}

pub(super) fn sample(mut body: Records<'_>) -> Vec<Vec<Cow<'_, str>>> {
    let next = || {
        let mut record = Record::default();
        body.next(&mut record).ok()?.then_some(record.cells)
    };
    std::iter::from_fn(next).take(SAMPLED_ROWS).collect()
}

fn below<'a>(rows: &'a [Vec<Cow<'_, str>>], at: usize) -> impl Iterator<Item = &'a str> {
    (rows
        .iter()
        .filter_map(move |row| row.get(at).map(AsRef::as_ref)))
    .filter(|it| !it.is_empty())
}

/// Whether a word stands above a column of numbers, which only a name does.
fn stands_out(header: &[Cow<'_, str>], rows: &[Vec<Cow<'_, str>>]) -> bool {
    let is_numeric = |at| below(rows, at).any(is_number) && below(rows, at).all(is_value);
    let is_word = |name: &str| !is_missing_number(name) && !is_number(name);
    (header.iter().enumerate()).any(|(at, name)| is_word(name) && is_numeric(at))
}

/// Refuses a header that is like the rows below it, unless a word in it is one of the `wanted`
/// names. `rows_above` is the number of lines before it that are as wide as it is.
pub(super) fn require_header(
    header: &[Cow<'_, str>],
    body: Records<'_>,
    rows_above: usize,
    wanted: &HashSet<&str>,
    options: &ReadOptions,
) -> Parsed<()> {
    let list: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
    let names = || list.iter().copied().filter(|name| !name.is_empty());
    let is_expected = |name: &str| wanted.contains(name);
    let trained = options.like.as_ref().and_then(|schema| schema.columns());
    let is_confirmed = names().any(|name| is_expected(name) && !is_number(name))
        || (rows_above == 0 && (trained.is_some() || counts_columns(header)));
    let seems_row = || {
        let rows = sample(body);
        let is_fraction = |name: &str| is_number(name) && name.contains(['.', ',']);
        let recurs = |at: usize| !list[at].is_empty() && below(&rows, at).any(|it| it == list[at]);
        let are_all = |columns: Parsed<Vec<usize>>, holds: fn(&str) -> bool| {
            columns.is_ok_and(|columns| {
                !columns.is_empty() && columns.iter().all(|&at| holds(list[at]))
            })
        };
        let located = Names::new(&list);
        let is_alike = match names().any(is_expected) {
            true => {
                rows_above > 0
                    || names().any(is_fraction)
                    || are_all(located.tags(options), is_number)
            }
            // The options' names are absent, which has its own message.
            false if !options.labels.is_empty() || options.tags.is_some() => false,
            false => {
                2 * names().filter(|name| is_number(name)).count() > names().count()
                    || names().any(is_fraction)
                    || are_all(located.labels(options), is_value)
                    || (0..list.len()).filter(|&at| recurs(at)).count() * 2 > names().count()
            }
        };
        is_alike && !stands_out(header, &rows)
    };
    // A tag can be given for the column's name, but a true name is not also one of its values.
    let is_tag = || {
        let at = list
            .iter()
            .position(|name| options.tags.as_deref() == Some(name))?;
        if (list.iter().enumerate())
            .any(|(other, name)| other != at && is_expected(name) && !is_number(name))
        {
            return None;
        }
        let rows = sample(body);
        let repeats = rows
            .iter()
            .filter(|row| row.get(at) == header.get(at) && row[..] != *header);
        (rows_above.min(1) + repeats.count() > 1 && !stands_out(header, &rows)).then_some(())
    };
    if names().next().is_none() || (!is_confirmed && seems_row()) || is_tag().is_some() {
        refuse!(
            "this should be the header, but it has no names, or is like the rows below: add a line \
             of column names, or use the option `no_header`, which names them `1`, `2`, ..."
        );
    }
    Ok(())
}
