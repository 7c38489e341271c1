//! Counting the rows that have each term, and keeping the commonest.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::libraries::KeyMap;
use super::terms::Kind;
use super::vocabulary::Term;
use super::{Grams, Scanner, Vectoriser, Vocabulary};
use crate::error::Result;
use crate::observe::Observer;
use crate::parallel;

/// The rows are counted in parts that depend on the data alone. Each part costs a merge.
const MOST_PARTS: usize = 8;
const LEAST_PART_BYTES: usize = 1 << 18;
const ROWS_PER_POLL: usize = 1024;
/// A fit takes no more features.
const MOST_TERMS: usize = i32::MAX as usize;

struct Tally {
    weight: f64,
    /// As [`Vectoriser::min_rows`] counts them.
    rows: f32,
    last_row: u32,
    /// Its place in [`Tallies::names`].
    name: usize,
}

/// A `String` for each of millions of rare terms would take longer than counting them.
#[derive(Default)]
struct Tallies {
    by_key: KeyMap<Tally>,
    /// A line for each term, unless they are hashed: `w` or `c` for its kind, and then its text.
    names: String,
}

impl Tallies {
    fn add_row(&mut self, scanner: &Scanner, grams: Grams, row: u32, weight: f64) {
        let rows = weight.max(1.0) as f32;
        scanner.for_each_term(grams, |kind, term, _| {
            match self.by_key.entry(grams.key(kind, term)) {
                Entry::Occupied(entry) => {
                    let tally = entry.into_mut();
                    if std::mem::replace(&mut tally.last_row, row) != row {
                        tally.weight += weight;
                        tally.rows += rows;
                    }
                }
                Entry::Vacant(entry) => {
                    let (last_row, name) = (row, self.names.len());
                    entry.insert(Tally {
                        weight,
                        rows,
                        last_row,
                        name,
                    });
                    if grams.hash_bits.is_none() {
                        let mark = if kind == Kind::Words { "w" } else { "c" };
                        self.names.extend([mark, term, "\n"]);
                    }
                }
            }
        });
    }

    /// Moves the smaller into the larger. A sum of two does not depend on their order.
    fn merged(mut self, mut other: Self) -> Self {
        if other.by_key.len() > self.by_key.len() {
            std::mem::swap(&mut self, &mut other);
        }
        for (key, mut tally) in other.by_key {
            tally.name += self.names.len();
            let add = |known: &mut Tally| {
                known.weight += tally.weight;
                known.rows += tally.rows;
            };
            self.by_key.entry(key).and_modify(add).or_insert(tally);
        }
        self.names += &other.names;
        self
    }

    fn term(&self, key: u64, tally: &Tally) -> Term {
        let line = self.names[tally.name..].split('\n').next();
        match line.and_then(|line| line.split_at_checked(1)) {
            None => Term::Bucket(key as u32),
            Some(("w", text)) => Term::Text(Kind::Words, text.into()),
            Some((_, text)) => Term::Text(Kind::Characters, text.into()),
        }
    }
}

impl Vectoriser {
    /// There are fewer than 2³² texts, and a weight for each if there are any.
    pub(crate) fn learn(
        &self,
        texts: &[Arc<str>],
        weights: Option<&[f64]>,
        observer: &Observer<'_>,
    ) -> Result<Vocabulary> {
        self.validate()?;
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        let parts = (bytes / LEAST_PART_BYTES).clamp(1, MOST_PARTS);
        let tallies = parallel::try_map(parts, |part| {
            let (mut tallies, mut scanner) = (Tallies::default(), Scanner::default());
            let [start, end] =
                [part, part + 1].map(|at| texts.len() / parts * at + at.min(texts.len() % parts));
            for row in (start..end).filter(|&row| weight(row) > 0.0) {
                if row % ROWS_PER_POLL == 0 {
                    observer.poll()?;
                }
                scanner.read(&texts[row]);
                tallies.add_row(&scanner, self.grams, row as u32, weight(row));
            }
            Ok(tallies)
        })?;
        let all = tallies
            .into_iter()
            .fold(Tallies::default(), Tallies::merged);

        let common = (all.by_key.iter()).filter(|(_, it)| it.rows >= self.min_rows as f32);
        let mut kept: Vec<(&u64, &Tally)> = common.collect();
        let most = self.max_terms.min(MOST_TERMS);
        if kept.len() > most {
            kept.select_nth_unstable_by(most, |a, b| {
                b.1.weight.total_cmp(&a.1.weight).then(a.0.cmp(b.0))
            });
            kept.truncate(most);
        }
        let named = |(&key, tally): (&u64, &Tally)| (tally.weight, all.term(key, tally));
        let mut kept: Vec<(f64, Term)> = kept.into_iter().map(named).collect();
        // With the commonest first, the weights that a solver or a prediction reads most lie together.
        kept.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let total: f64 = (0..texts.len()).map(weight).sum();
        let idf = |(rows, _): &(f64, Term)| inverse_frequency(*rows, total);
        let idf = self.tf_idf.then(|| kept.iter().map(idf).collect());
        Vocabulary::new(self.grams, kept.into_iter().map(|it| it.1).collect(), idf)
    }
}

/// The smoothed IDF of a term that is in `rows` of `total`.
pub(crate) fn inverse_frequency(rows: f64, total: f64) -> f64 {
    1.0 + ((1.0 + total) / (1.0 + rows)).ln()
}
