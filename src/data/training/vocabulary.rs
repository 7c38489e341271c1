//! Counting the rows that have each term, and keeping the commonest.

use std::collections::HashSet;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use super::Vectoriser;
use super::personal::personal_spans;
use crate::data::text::libraries::{self, KeyMap};
use crate::data::text::{Grams, Kind, Scanner, Term, Vocabulary, bare};
use crate::error::Result;
use crate::observe::Observer;
use crate::parallel;

/// The rows are counted in parts that depend on the data alone. Each part costs a merge.
const MOST_PARTS: usize = 8;
const LEAST_PART_BYTES: usize = 1 << 18;
const ROWS_PER_POLL: usize = 1024;
/// A fit takes no more features.
const MOST_TERMS: usize = i32::MAX as usize;

/// A column's training texts, of which there are fewer than 2³².
pub(crate) struct Corpus<'a> {
    pub(crate) texts: &'a [Arc<str>],
    pub(crate) weights: Option<&'a [f64]>,
    /// By row. Rows with one source count once towards `min_support`.
    pub(crate) sources: &'a [usize],
    pub(crate) min_support: usize,
    /// Whether there are too few rows to do without the rare terms.
    pub(crate) is_toy: bool,
}

/// A row of positive weight.
struct CountedRow {
    row: u32,
    source: u32,
    /// Whether its terms gain support. Those of a text that an earlier row has do not.
    adds_support: bool,
}

impl Corpus<'_> {
    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Each source's rows are together.
    fn counted_rows(&self) -> Vec<CountedRow> {
        let mut seen = HashSet::new();
        let mut is_new = |text: &str| seen.insert(libraries::hash(&bare(text), 0));
        let counted = (0..self.texts.len()).filter(|&row| self.weight(row) > 0.0);
        let mut rows = Vec::from_iter(counted.map(|row| CountedRow {
            row: row as u32,
            source: self.sources[row] as u32,
            adds_support: self.min_support > 1 && is_new(&self.texts[row]),
        }));
        rows.sort_by_key(|row| row.source);
        rows
    }

    fn tally(&self, rows: &[CountedRow], grams: Grams, observer: &Observer<'_>) -> Result<Tallies> {
        let bytes: usize = self.texts.iter().map(|text| text.len()).sum();
        let parts = (bytes / LEAST_PART_BYTES).clamp(1, MOST_PARTS);
        // No source is split between parts.
        let start = |part: usize| match rows.get(rows.len() * part / parts) {
            Some(first) => rows.partition_point(|row| row.source < first.source),
            None => rows.len(),
        };
        let tallies = parallel::try_map(parts, |part| {
            let (mut tallies, mut scanner) = (Tallies::default(), Scanner::default());
            for (at, row) in rows[start(part)..start(part + 1)].iter().enumerate() {
                if at % ROWS_PER_POLL == 0 {
                    observer.poll()?;
                }
                scanner.read(&self.texts[row.row as usize], grams);
                tallies.add_row(&scanner, grams, row, self.weight(row.row as usize));
            }
            Ok(tallies)
        })?;
        Ok(tallies
            .into_iter()
            .fold(Tallies::default(), Tallies::merged))
    }
}

struct Tally {
    weight: f64,
    /// As [`Vectoriser::min_rows`] counts them.
    rows: f32,
    last_row: u32,
    /// The sources that have the term in a text of their own, and outside its personal spans.
    support: u32,
    last_source: u32,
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
    fn add_row(&mut self, scanner: &Scanner, grams: Grams, row: &CountedRow, weight: f64) {
        let rows = weight.max(1.0) as f32;
        let personal = match row.adds_support {
            true => personal_spans(scanner.text()),
            false => Vec::new(),
        };
        let is_personal = |span: Range<usize>| {
            let next = personal.partition_point(|it| it.end <= span.start);
            personal.get(next).is_some_and(|it| it.start < span.end)
        };
        scanner.for_each_term(grams, |kind, term, span| {
            let tally = match self.by_key.entry(grams.key(kind, term)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let name = self.names.len();
                    if grams.hash_bits.is_none() {
                        let mark = if kind == Kind::Words { "w" } else { "c" };
                        self.names.extend([mark, term, "\n"]);
                    }
                    entry.insert(Tally {
                        weight: 0.0,
                        rows: 0.0,
                        last_row: u32::MAX,
                        support: 0,
                        last_source: u32::MAX,
                        name,
                    })
                }
            };
            if std::mem::replace(&mut tally.last_row, row.row) != row.row {
                tally.weight += weight;
                tally.rows += rows;
            }
            if row.adds_support && tally.last_source != row.source && !is_personal(span) {
                (tally.support, tally.last_source) = (tally.support + 1, row.source);
            }
        });
    }

    /// Gives each bucket the support of its best supported term, since rare terms that collide are no commoner.
    fn take_support_of_terms(&mut self, terms: &Self, hash_bits: u32) {
        self.by_key
            .values_mut()
            .for_each(|bucket| bucket.support = 0);
        for (key, term) in &terms.by_key {
            if let Some(bucket) = self.by_key.get_mut(&(key >> (64 - hash_bits))) {
                bucket.support = bucket.support.max(term.support);
            }
        }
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
                known.support += tally.support;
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
    pub(crate) fn learn(&self, corpus: &Corpus<'_>, observer: &Observer<'_>) -> Result<Vocabulary> {
        self.validate()?;
        let (rows, least) = (corpus.counted_rows(), corpus.min_support);
        let mut all = corpus.tally(&rows, self.grams, observer)?;
        if let Some(bits) = self.grams.hash_bits.filter(|_| least > 1) {
            let unhashed = Grams {
                hash_bits: None,
                ..self.grams
            };
            all.take_support_of_terms(&corpus.tally(&rows, unhashed, observer)?, bits);
        }

        let is_rare = |(_, tally): &(&u64, &Tally)| least > 1 && (tally.support as usize) < least;
        let common = (all.by_key.iter()).filter(|(_, it)| it.rows >= self.min_rows as f32);
        let mut kept: Vec<(&u64, &Tally)> = common.collect();
        let filled = rows
            .iter()
            .filter(|it| !corpus.texts[it.row as usize].trim().is_empty());
        // To drop a whole column of texts in silence would be a wrong result. A few notes may go.
        let needs_rare = kept.iter().all(is_rare) && 2 * filled.count() > rows.len();
        if !(corpus.is_toy || needs_rare || (self.is_min_rows_given && self.min_rows < least)) {
            kept.retain(|term| !is_rare(term));
        }
        let most = self.max_terms.min(MOST_TERMS);
        if kept.len() > most {
            kept.select_nth_unstable_by(most, |a, b| {
                b.1.weight.total_cmp(&a.1.weight).then(a.0.cmp(b.0))
            });
            kept.truncate(most);
        }
        let has_rare_terms = kept.iter().any(is_rare);
        let named = |(&key, tally): (&u64, &Tally)| (tally.weight, all.term(key, tally));
        let mut kept: Vec<(f64, Term)> = kept.into_iter().map(named).collect();
        // With the commonest first, the weights that a solver or a prediction reads most lie together.
        kept.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        let total: f64 = (0..corpus.texts.len()).map(|row| corpus.weight(row)).sum();
        // Weights that sum to 1 would leave the smoothing to decide every IDF.
        let unit = (total / rows.len() as f64).min(1.0);
        let idf = |(weight, _): &(f64, Term)| inverse_frequency(weight / unit, total / unit);
        let idf = self.tf_idf.then(|| kept.iter().map(idf).collect());
        let terms = kept.into_iter().map(|it| it.1).collect();
        let mut vocabulary = Vocabulary::new(self.grams, terms, idf)?;
        vocabulary.has_rare_terms = has_rare_terms;
        Ok(vocabulary)
    }
}

/// The smoothed IDF of a term that is in `rows` of `total`.
pub(crate) fn inverse_frequency(rows: f64, total: f64) -> f64 {
    1.0 + ((1.0 + total) / (1.0 + rows)).ln()
}
