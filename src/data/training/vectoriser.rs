//! The settings by which text becomes features, and learning a vocabulary by them.

use std::collections::HashSet;
use std::collections::hash_map::Entry;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use super::TrainingSet;
use super::personal::personal_spans;
use crate::data::text::libraries::{self, KeyMap};
use crate::data::{Grams, Kind, Scanner, Term, Vocabulary, duplicate_key};
use crate::error::{Result, require_at_least};
use crate::numeric::sort_by_value;
use crate::parallel;

/// The rows are counted in parts that depend on the data alone. Each part costs a merge.
const MOST_PARTS: usize = 8;
const LEAST_PART_BYTES: usize = 1 << 18;
const ROWS_PER_POLL: usize = 1024;
/// A fit takes no more features.
const MOST_TERMS: usize = i32::MAX as usize;

/// An encoder's share of a text's squared length, and the others that `auto` tries.
pub(crate) const USUAL_ENCODER_SHARE: f64 = 0.4;
pub(crate) const OTHER_ENCODER_SHARES: [f64; 3] = [0.0, 0.15, 0.7];

/// How a model turns a text column into features.
///
/// `auto` and `many_labels` have their own settings, and every other method uses the defaults. For others, give one to
/// [`PipelineParams::vectoriser`](crate::PipelineParams::vectoriser). The terms are learnt from the
/// training rows alone, for each text column apart, and are saved with the model.
///
/// A text is put in Unicode's NFKC form and in lower case, where `ı` is `i`, `ß` is `ss` and Greek has no
/// accents, so that capitals give the same terms. Its words, punctuation marks and emoji are
/// those of Unicode's word boundaries. Character n-grams lie between spaces, which they include, so
/// they also serve languages that are written without spaces.
///
/// A term is kept only if [`min_support`](crate::TrainingSet::with_min_support) distinct texts have it, outside
/// e-mail addresses and runs of six or more digits.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`word_grams`](Self::word_grams) | 1 | 1 to 16, or 0 if there are character n-grams |
/// | [`char_grams`](Self::char_grams) | 2..=5, but none in [`words`](Self::words) | within 1..=16 |
/// | [`min_rows`](Self::min_rows) | `min_support`, and at least 2 | at least 1 |
/// | [`max_terms`](Self::max_terms) | 200,000 | at least 1 |
/// | [`max_terms_per_text`](Self::max_terms_per_text) | all | at least 1 |
/// | [`hashing`](Self::hashing) | off | 1 to 32 bits |
/// | [`tf_idf`](Self::tf_idf) | on | |
///
/// ```
/// # #[cfg(feature = "text")] {
/// use linfa_multilabel::*;
///
/// let texts = ["Late parcel!", "Wrong invoice", "Late invoice!"];
/// let data = MultiLabelData::from_tags(texts, [["delivery"], ["billing"], ["billing"]])?;
/// let model = Pipeline::params(presets::br()).vectoriser(Vectoriser::words()).fit(&data)?;
/// assert_eq!(model.schema().feature_names().unwrap(), ["text:!", "text:invoice", "text:late"]);
/// # }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[doc(
    alias = "Vectorizer",
    alias = "TfidfVectorizer",
    alias = "CountVectorizer"
)]
#[doc(alias = "HashingVectorizer", alias = "tokenizer")]
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Vectoriser {
    grams: Grams,
    min_rows: usize,
    /// Whether the user chose `min_rows`, so that it holds even below `min_support`.
    is_min_rows_given: bool,
    max_terms: usize,
    max_terms_per_text: Option<usize>,
    tf_idf: bool,
    /// Of a text's squared length, if the data has an encoder. It is from 0 to under 1.
    pub(crate) encoder_share: f64,
}

recorded!(Vectoriser {
    grams,
    min_rows,
    is_min_rows_given,
    max_terms,
    max_terms_per_text,
    tf_idf,
    encoder_share
});

/// No share is NaN.
impl Eq for Vectoriser {}

impl Default for Vectoriser {
    fn default() -> Self {
        Self::new()
    }
}

impl Vectoriser {
    /// The defaults: words, and character n-grams of length 2 to 5.
    pub fn new() -> Self {
        Self::words().char_grams(2..=5)
    }

    /// The defaults without character n-grams, which is quicker and suits long texts.
    pub fn words() -> Self {
        Self {
            grams: Grams {
                words: 1,
                characters: None,
                hash_bits: None,
                folds_fully: true,
            },
            min_rows: 2,
            is_min_rows_given: false,
            max_terms: 200_000,
            max_terms_per_text: None,
            tf_idf: true,
            encoder_share: USUAL_ENCODER_SHARE,
        }
    }

    /// The settings that give terms of the same kind as `vocabulary` has.
    #[cfg(feature = "persist")]
    pub(crate) fn like(vocabulary: &Vocabulary) -> Self {
        Self {
            grams: vocabulary.grams,
            tf_idf: vocabulary.idf.is_some(),
            ..Self::words()
        }
    }

    setters! {
        /// Sets the longest word n-gram that is a term: 2 takes words and their pairs.
        pub fn word_grams(longest: usize) => grams.words;

        /// Sets the lengths of the character n-grams that are terms.
        pub fn char_grams(lengths: RangeInclusive<usize>) => grams.characters = Some(lengths.into_inner());

        /// As [`Self::min_rows`], but `min_support` holds too.
        pub(crate) fn usual_min_rows(rows: usize) => min_rows;

        /// With 0, the data's encoder is not used.
        pub(crate) fn encoder_share(share: f64) => encoder_share;

        /// Sets how many terms a column keeps at most. The commonest stay.
        #[doc(alias = "max_features")]
        pub fn max_terms(terms: usize) => max_terms;

        /// Keeps only each text's `terms` largest features, and scales those to length 1. A long text then
        /// costs a fit no more than a short one.
        pub fn max_terms_per_text(terms: usize) => max_terms_per_text = Some(terms);

        /// Hashes the terms into 2^`bits` buckets, which then stand for them. The model holds no words,
        /// but terms that share a bucket are one feature. A bucket is kept only if one of its terms is common enough
        /// on its own, unless `min_support` is 1: the counting then takes bounded memory.
        pub fn hashing(bits: u32) => grams.hash_bits = Some(bits);

        /// Sets whether counts are weighted. A count c then becomes (1 + ln c)(1 + ln((1 + n) / (1 + d))), where
        /// its term is in d of the n training rows. A text's words are then scaled to Euclidean length 1, and so
        /// are its character n-grams. Hashed terms are scaled together.
        pub fn tf_idf(tf_idf: bool) => tf_idf;
    }

    /// Sets how many training rows must have a term. A row of weight 2 counts twice, and one of any
    /// weight above 0 at least once. Below the data's `min_support`, this keeps rare terms, so `save` refuses the model.
    #[doc(alias = "min_df")]
    pub fn min_rows(mut self, rows: usize) -> Self {
        self.is_min_rows_given = true;
        self.usual_min_rows(rows)
    }

    /// The length that gives an embedding its share. The words and the character n-grams each have length 1, unless they are scaled together.
    pub(super) fn embedding_length(&self) -> f64 {
        let Grams {
            words,
            characters,
            hash_bits,
            ..
        } = self.grams;
        let are_apart = words > 0
            && characters.is_some()
            && hash_bits.is_none()
            && self.max_terms_per_text.is_none();
        let of_terms = 1.0 + f64::from(are_apart);
        (of_terms * self.encoder_share / (1.0 - self.encoder_share)).sqrt()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.grams.validate()?;
        require_at_least("min_rows", self.min_rows, 1)?;
        require_at_least(
            "max_terms_per_text",
            self.max_terms_per_text.unwrap_or(1),
            1,
        )?;
        require_at_least("max_terms", self.max_terms, 1)
    }
}

/// A column's training texts, of which there are fewer than 2³².
struct Corpus<'a> {
    texts: &'a [Arc<str>],
    data: &'a TrainingSet<'a>,
}

/// A row of positive weight.
struct CountedRow {
    row: u32,
    source: u32,
    /// Whether its terms gain support. Those of a text that an earlier row has do not.
    adds_support: bool,
}

impl Corpus<'_> {
    /// Each source's rows are together.
    fn counted_rows(&self) -> Vec<CountedRow> {
        let (support, mut seen) = (self.data.support(), HashSet::new());
        let mut is_new = |text: &str| seen.insert(libraries::hash(&duplicate_key(text), 0));
        let mut rows = Vec::from_iter(self.data.counted_rows().map(|row| CountedRow {
            row: row as u32,
            source: support.sources.of_row[row] as u32,
            adds_support: !support.is_waived() && is_new(&self.texts[row]),
        }));
        sort_by_value(&mut rows, |row| row.source.into());
        rows
    }

    fn tally(&self, rows: &[CountedRow], grams: Grams) -> Result<Tallies> {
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
                    self.data.observer().poll()?;
                }
                scanner.read(&self.texts[row.row as usize], grams);
                tallies.add_row(&scanner, grams, row, self.data.weight(row.row as usize));
            }
            Ok(tallies)
        })?;
        let merged = tallies.into_iter().reduce(Tallies::merged);
        Ok(merged.unwrap_or_default())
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
        (self.by_key.values_mut()).for_each(|bucket| bucket.support = 0);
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
    /// Counts the rows that have each term of a column's `texts`, and keeps the commonest.
    pub(super) fn learn(&self, texts: &[Arc<str>], data: &TrainingSet<'_>) -> Result<Vocabulary> {
        self.validate()?;
        let corpus = Corpus { texts, data };
        let (rows, least) = (corpus.counted_rows(), data.min_support());
        let mut all = corpus.tally(&rows, self.grams)?;
        if let Some(bits) = self.grams.hash_bits.filter(|_| least > 1) {
            let unhashed = Grams {
                hash_bits: None,
                ..self.grams
            };
            all.take_support_of_terms(&corpus.tally(&rows, unhashed)?, bits);
        }

        let is_rare = |(_, tally): &(&u64, &Tally)| least > 1 && (tally.support as usize) < least;
        let common = (all.by_key.iter()).filter(|(_, it)| it.rows >= self.min_rows as f32);
        let mut kept: Vec<(&u64, &Tally)> = common.collect();
        let filled = (data.counted_rows()).filter(|&row| !texts[row].trim().is_empty());
        // Silently dropping every term of a mostly filled column would give a wrong result.
        let needs_rare = kept.iter().all(is_rare) && 2 * filled.count() > rows.len();
        if !(data.is_toy() || needs_rare || (self.is_min_rows_given && self.min_rows < least)) {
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
        let total = data.total_weight();
        // Weights that sum to 1 would leave the smoothing to decide every IDF.
        let unit = (total / rows.len() as f64).min(1.0);
        let idf = |(weight, _): &(f64, Term)| inverse_frequency(weight / unit, total / unit);
        let idf = self.tf_idf.then(|| kept.iter().map(idf).collect());
        let terms = kept.into_iter().map(|it| it.1).collect();
        let mut vocabulary = Vocabulary::new(self.grams, terms, idf)?;
        vocabulary.has_rare_terms = has_rare_terms;
        vocabulary.most_per_text = self.max_terms_per_text;
        Ok(vocabulary)
    }
}

/// The smoothed IDF of a term that is in `rows` of `total`.
pub(crate) fn inverse_frequency(rows: f64, total: f64) -> f64 {
    1.0 + ((1.0 + total) / (1.0 + rows)).ln()
}
