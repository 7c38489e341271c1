//! Finding the rows that are duplicates of each other.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::data::{Features, duplicate_key};

/// How many cells are read to judge how often rows coincide by chance.
const SAMPLED_CELLS: usize = 200_000;
/// Rows that occur this often on average are the table's few patterns, however many it could have.
pub(crate) const MOST_COPIES: usize = 20;

/// For each row, the first that has the same features. `None` if no two rows have.
pub(crate) fn first_copies(x: &Features<'_>) -> Option<Vec<usize>> {
    let mut first_rows = HashMap::with_capacity(x.nrows());
    let first_like = |row| *first_rows.entry(fingerprint(x, row)).or_insert(row);
    let firsts = Vec::from_iter((0..x.nrows()).map(first_like));
    (first_rows.len() < x.nrows()).then_some(firsts)
}

/// The same in any storage. Two rows that collide count as one, which errs on the safe side.
fn fingerprint(x: &Features<'_>, row: usize) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    // Every fit hashes every cell, and SipHash would take as long as the quickest fits do.
    let mix = |(feature, value): (usize, f64)| {
        let bits = value.to_bits() ^ (feature as u64 + 1).wrapping_mul(ODD);
        let product = u128::from(bits) * u128::from(ODD ^ bits.rotate_left(32));
        (product >> 64) as u64 ^ product as u64
    };
    let cells = x.row(row).map(mix).fold(0, u64::wrapping_add);
    let mut hasher = DefaultHasher::new();
    cells.hash(&mut hasher);
    (x.texts().iter()).for_each(|texts| duplicate_key(&texts[row]).hash(&mut hasher));
    hasher.finish()
}

/// Whether a row would have its like in the table if each column were drawn on its own, as in a table of
/// five flags. Equal rows are then different people. `firsts` are the [`first_copies`].
pub(crate) fn coincide_by_chance(x: &Features<'_>, firsts: &[usize]) -> bool {
    let distinct = Vec::from_iter((0..x.nrows()).filter(|&row| firsts[row] == row));
    if x.nrows() > MOST_COPIES * distinct.len() {
        return true;
    }
    if x.has_text() {
        return false;
    }
    let stored = x.each_stored().filter(|&value| value != 0.0).count();
    let wanted = (SAMPLED_CELLS / (1 + stored / x.nrows())).max(32);
    let sample = distinct.iter().step_by(distinct.len().div_ceil(wanted));
    let size = sample.len() as f64;
    // A category is one draw, however many features code it.
    let one_hot = x.coding().into_iter().flat_map(|it| it.one_hot_spans());
    let spans = Vec::from_iter(one_hot.map(|(_, span)| span));
    let cell = |(feature, value): (usize, f64)| match spans
        .get(spans.partition_point(|span| span.end <= feature))
    {
        Some(span) if span.contains(&feature) => {
            let category = if value.is_nan() { span.end } else { feature };
            (!value.is_nan() || feature == span.start).then_some((span.start, category as u64))
        }
        _ => Some((feature, value.to_bits())),
    };
    let cells = sample.flat_map(|&row| x.row(row).filter_map(cell));
    let mut cells = Vec::from_iter(cells);
    cells.sort_unstable();
    let agreement = |column: &[(usize, u64)]| {
        let counts = column.chunk_by(|a, b| a == b).map(|run| run.len() as f64);
        let zeros = size - column.len() as f64;
        counts
            .chain([zeros])
            .map(|count| (count / size).powi(2))
            .sum::<f64>()
    };
    let chance: f64 = cells.chunk_by(|a, b| a.0 == b.0).map(agreement).product();
    chance * x.nrows() as f64 >= 1.0
}
