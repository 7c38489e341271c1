//! Telling which rows come from one source: a group, an id, or a row that was copied.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::groups::Sources;
use super::text::bare;
use super::{Features, Groups, Support, TrainingSet};

/// How many cells are read to judge how often rows coincide by chance.
const SAMPLED_CELLS: usize = 200_000;
/// Rows that occur this often on average are the table's few patterns, however many it could have.
const MOST_COPIES: usize = 20;
/// With fewer rows, too little would be left to learn from without the rare terms and categories.
const TOY_ROWS: usize = 20;

impl Sources {
    fn find(data: &TrainingSet<'_>) -> Self {
        let (x, given) = (data.records(), data.given_groups_or_rows());
        let firsts = first_copies(x).filter(|firsts| !coincide_by_chance(x, firsts));
        let first_like = |row: usize| firsts.as_ref().map_or(row, |firsts| firsts[row]);
        // A resample repeats rows.
        let source = |row: usize| data.groups().map_or(x.origin(row), |groups| groups[row]);
        let is_blank =
            |row| x.row(row).next().is_none() && x.texts().iter().all(|it| it[row].is_empty());
        let copy_of = |row| if is_blank(row) { row } else { first_like(row) };
        let copies = Groups::new((0..x.nrows()).map(|row| x.origin(copy_of(row))));
        // Each fold needs its share of the rows, and a stock phrase must not chain the user's groups into one.
        let largest = x.nrows() / if data.groups().is_some() { 50 } else { 5 };
        Self {
            of_support: Groups::new((0..x.nrows()).map(first_like).map(source)),
            of_folds: given.joined(&copies, largest.max(MOST_COPIES)),
        }
    }
}

impl TrainingSet<'_> {
    fn sources(&self) -> Arc<Sources> {
        self.cached_for_any_weights(|| self.sources.clone().unwrap_or_else(|| Sources::find(self)))
    }

    /// Finds the copies now, for all the features and folds that are made of these rows.
    pub(crate) fn with_fixed_sources(mut self) -> Self {
        self.sources = Some(Sources::clone(&self.sources()));
        self
    }

    /// What counts as independent: the groups, each with any copies of its rows, or else each row alone.
    pub(crate) fn groups_or_rows(&self) -> Groups {
        self.sources().of_folds.clone()
    }

    /// [`Self::groups_or_rows`], unless each row is alone.
    pub(crate) fn groups_and_copies(&self) -> Option<Groups> {
        Some(self.groups_or_rows()).filter(|groups| groups.count < self.nrows())
    }

    /// For a published method, or for folds that the user lays out, to which a copy is just another row.
    pub(crate) fn given_groups_or_rows(&self) -> Groups {
        Groups::or_rows(self.shared_groups(), self.nrows())
    }

    pub(crate) fn support(&self) -> Arc<Support> {
        self.cached_for_any_weights(|| Support {
            least: self.min_support(),
            sources: match self.min_support() {
                1 => Groups::or_rows(None, self.nrows()),
                _ => self.sources().of_support.clone(),
            },
        })
    }

    /// Whether the rows together meet the rule. If not, no model of them does.
    pub(crate) fn has_support(&self) -> bool {
        self.support().is_met_by(self.counted_rows())
    }

    /// Whether a fit should keep what is rare, and mark it as an [`Exposure`].
    pub(crate) fn is_toy(&self) -> bool {
        self.counted_rows().nth(TOY_ROWS - 1).is_none() || !self.has_support()
    }

    /// The same rows, weighted by their [`Support::shares`].
    pub(crate) fn weighted_by_source(&self) -> Self {
        let shares = self.support().shares(self.counted_rows());
        match self.weights().is_none() && shares.iter().all(|&share| share == 1.0) {
            true => self.clone(),
            false => (self.clone().with_weights(shares)).expect("some row has a share"),
        }
    }
}

/// For each row, the first that has the same features. `None` if no two rows have.
pub(super) fn first_copies(x: &Features<'_>) -> Option<Vec<usize>> {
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
    (x.texts().iter()).for_each(|texts| bare(&texts[row]).hash(&mut hasher));
    hasher.finish()
}

/// Whether a row would have its like in the table if each column were drawn on its own, as in a table of
/// five flags. Equal rows are then different people. `firsts` are the [`first_copies`].
pub(super) fn coincide_by_chance(x: &Features<'_>, firsts: &[usize]) -> bool {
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
