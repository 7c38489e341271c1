//! Pooling the categories that too few training rows share.

use super::align::Cell;
use super::categories::Categories;
use super::text::has_address;
use super::{Column, Support, TrainingSet};

/// The name of the category that the rare ones become.
const POOL: &str = "(rare)";
/// Where most rows have a rare value, the column names people or things, and one of those may well
/// have a few rows. A value then needs this many times the usual support.
const IDENTIFIER_FACTOR: usize = 4;

/// The column from feature `start` on, with its rare categories pooled. `None` if it has none.
///
/// A pool that is itself rare joins the commonest category.
pub(super) fn pooled(data: &TrainingSet<'_>, column: &Column, start: usize) -> Option<Column> {
    let (names, support) = (column.undeclared_categories()?, data.support());
    if support.is_waived() {
        return None;
    }
    let (known, mut rows) = (Categories::new(names), vec![Vec::new(); names.len()]);
    for row in data.counted_rows() {
        if let Cell::Category(name) = column.decode(data.records().stored_row(row), start) {
            rows[known.find_text(name)?].push(row);
        }
    }
    let is_met = |support: &Support, rows: &[usize]| support.is_met_by(rows.iter().copied());
    let (common, rare): (Vec<_>, Vec<_>) = rows.iter().partition(|rows| is_met(&support, rows));
    let count = |lists: Vec<&Vec<usize>>| lists.into_iter().map(Vec::len).sum::<usize>();
    let factor = if count(rare) > count(common) {
        IDENTIFIER_FACTOR
    } else {
        1
    };
    let needed = Support {
        least: support.least.saturating_mul(factor),
        sources: support.sources.clone(),
    };
    let is_free_text = column.is_free_text(data.nrows());
    let stays =
        |&at: &usize| !is_free_text && !has_address(&names[at]) && is_met(&needed, &rows[at]);
    let (mut kept, mut gone): (Vec<usize>, Vec<usize>) = (0..names.len()).partition(stays);
    if gone.is_empty() {
        return None;
    }
    gone.extend(kept.extract_if(.., |at| names[*at] == POOL));
    let mut list = Vec::from_iter(kept.iter().map(|&at| names[at].clone()));
    let commonest = (0..kept.len()).max_by_key(|&place| rows[kept[place]].len());
    let is_shared = support.is_met_by(gone.iter().flat_map(|&at| &rows[at]).copied());
    let pool = commonest.filter(|_| !is_shared).unwrap_or_else(|| {
        list.push(POOL.into());
        kept.len()
    });
    Some(Column::categorical(column.name(), list).with_pool(pool))
}
