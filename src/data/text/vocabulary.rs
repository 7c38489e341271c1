//! The terms that a text column was coded by in training.

use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::libraries::KeyMap;
use super::terms::Kind;
use super::{Embedding, EncodedTexts, Grams, Scanner};
use crate::error::{Error, Result, require_count};
use crate::numeric::{greatest, sum_by_index};

/// Far above what any count of rows gives, and low enough that no length overflows.
const HIGHEST_IDF: f64 = 1e6;
/// Keys that are looked up one right after another wait for memory together.
const KEYS_AT_ONCE: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Term {
    Text(Kind, Box<str>),
    Bucket(u32),
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(Kind::Words, words) => f.write_str(words),
            Self::Text(Kind::Characters, characters) => write!(f, "[{characters}]"),
            Self::Bucket(bucket) => write!(f, "#{bucket}"),
        }
    }
}

/// A feature for each term, after those of any embedding.
pub(crate) struct Vocabulary {
    pub(crate) grams: Grams,
    pub(crate) terms: Vec<Term>,
    /// One for each term, unless the features are plain counts.
    pub(crate) idf: Option<Vec<f64>>,
    /// Where each addition to the terms starts, ascending. A term is scaled by the length of the text's terms up to
    /// the end of its own addition, so adding terms changes no earlier feature.
    pub(crate) additions: Vec<usize>,
    /// If set, a text keeps only so many of its features, the largest, and those are scaled to length 1.
    pub(crate) most_per_text: Option<usize>,
    /// Whether a term is one that `min_support` keeps out of files. Vocabularies are equal whatever it is.
    pub(crate) has_rare_terms: bool,
    pub(crate) embedding: Option<Embedding>,
    features: KeyMap<u32>,
    /// One for each term: whether it is a character n-gram. Unlike `terms`, this fits the cache.
    is_characters: Vec<bool>,
}

impl Vocabulary {
    /// There are fewer than 2³² terms.
    pub(crate) fn new(grams: Grams, terms: Vec<Term>, idf: Option<Vec<f64>>) -> Result<Self> {
        grams.validate()?;
        if let Some(idf) = &idf {
            require_count("IDF weights", terms.len(), idf.len())?;
            if !idf.iter().all(|idf| (0.5..HIGHEST_IDF).contains(idf)) {
                return Err(Error::numerical(
                    "a term's IDF is out of range; scale the row weights",
                ));
            }
        }
        let key = |term: &Term| match term {
            Term::Text(kind, text) => grams.key(*kind, text),
            Term::Bucket(bucket) => u64::from(*bucket),
        };
        let features: KeyMap<u32> = terms.iter().map(key).zip(0..).collect();
        require_count("different terms", terms.len(), features.len())?;
        let is_characters = |term: &Term| matches!(term, Term::Text(Kind::Characters, _));
        Ok(Self {
            grams,
            is_characters: terms.iter().map(is_characters).collect(),
            terms,
            idf,
            additions: Vec::new(),
            most_per_text: None,
            has_rare_terms: false,
            embedding: None,
            features,
        })
    }

    /// The number of features before the terms.
    pub(crate) fn dimensions(&self) -> usize {
        self.embedding.as_ref().map_or(0, |it| it.centre.len())
    }

    pub(crate) fn width(&self) -> usize {
        self.dimensions() + self.terms.len()
    }

    /// The term of the feature at `offset`, unless that is of the embedding.
    pub(crate) fn term(&self, offset: usize) -> Option<&Term> {
        self.terms.get(offset.checked_sub(self.dimensions())?)
    }

    /// These terms, and then those of `learnt` that are not among them. Both have the same settings.
    #[cfg(feature = "persist")]
    pub(crate) fn grown(&self, learnt: &Self) -> Result<Self> {
        let is_new = |(key, _): &(&u64, &u32)| !self.features.contains_key(key);
        let new = learnt.features.iter().filter(is_new);
        let (mut terms, mut idf) = (self.terms.clone(), self.idf.clone());
        for at in crate::numeric::sorted_set(new.map(|it| *it.1 as usize).collect()) {
            terms.push(learnt.terms[at].clone());
            if let (Some(idf), Some(learnt)) = (&mut idf, &learnt.idf) {
                idf.push(learnt[at]);
            }
        }
        let addition = (terms.len() > self.terms.len()).then_some(self.terms.len());
        Ok(Self {
            additions: self.additions.iter().copied().chain(addition).collect(),
            most_per_text: self.most_per_text,
            embedding: self.embedding.clone(),
            has_rare_terms: self.has_rare_terms || (learnt.has_rare_terms && addition.is_some()),
            ..Self::new(self.grams, terms, idf)?
        })
    }

    /// Adds the features of `text` to `cells`, ascending and numbered from `start`. If there is an embedding, `encoded` has the text.
    pub(crate) fn code(
        &self,
        text: &str,
        encoded: Option<&EncodedTexts>,
        start: usize,
        scanner: &mut Scanner,
        cells: &mut Vec<(usize, f64)>,
    ) {
        if let Some(embedding) = &self.embedding
            && let Some(vector) = encoded.and_then(|all| all.vector(text))
        {
            embedding.code(&vector, start, cells);
        }
        let start = start + self.dimensions();
        scanner.read(text, self.grams);
        let (mut found, mut keys) = (Vec::with_capacity(4 * text.len()), [0; KEYS_AT_ONCE]);
        let feature = |key: &u64| self.features.get(key).copied();
        let mut look_up = |keys: &[u64]| found.extend(keys.iter().filter_map(feature));
        let mut waiting = 0;
        scanner.for_each_term(self.grams, |kind, term, _| {
            keys[waiting] = self.grams.key(kind, term);
            waiting = (waiting + 1) % KEYS_AT_ONCE;
            if waiting == 0 {
                look_up(&keys);
            }
        });
        look_up(&keys[..waiting]);
        found.sort_unstable();
        let first = cells.len();
        cells.reserve(found.len().min(self.terms.len()));
        cells.extend(found.chunk_by(u32::eq).map(|run| {
            let (term, count) = (run[0] as usize, run.len() as f64);
            let value = match (&self.idf, run.len()) {
                (None, _) => count,
                (Some(idf), 1) => idf[term],
                (Some(idf), _) => idf[term] * (1.0 + count.ln()),
            };
            (start + term, value)
        }));
        if self.idf.is_some() {
            // Under one norm, the many character n-grams would drown the words.
            let kind = |feature: usize| usize::from(self.is_characters[feature - start]);
            let (mut squares, mut rest) = ([0.0_f64; 2], &mut cells[first..]);
            for end in self.additions.iter().chain([&self.terms.len()]) {
                let count = rest.partition_point(|cell| cell.0 < start + end);
                let (part, later) = rest.split_at_mut(count);
                (part.iter()).for_each(|cell| squares[kind(cell.0)] += cell.1 * cell.1);
                let scales = squares.map(|sum| sum.sqrt().recip());
                (part.iter_mut()).for_each(|cell| cell.1 *= scales[kind(cell.0)]);
                rest = later;
            }
        }
        if let Some(most) = self.most_per_text {
            let all = cells.split_off(first);
            self.keep_largest(&all, start, most, cells);
        }
    }

    /// Adds the `most` largest of a text's features to `kept`. A term competes only with those up to the end of its own addition.
    fn keep_largest(
        &self,
        all: &[(usize, f64)],
        start: usize,
        most: usize,
        kept: &mut Vec<(usize, f64)>,
    ) {
        let (values, mut done) = (Vec::from_iter(all.iter().map(|cell| cell.1)), 0);
        for end in self.additions.iter().chain([&self.terms.len()]) {
            let count = all.partition_point(|cell| cell.0 < start + end);
            let largest = greatest(&values[..count], most);
            let length = largest
                .iter()
                .map(|&at| values[at] * values[at])
                .sum::<f64>()
                .sqrt();
            let own = largest.into_iter().filter(|&at| at >= done);
            kept.extend(own.map(|at| (all[at].0, values[at] / length)));
            done = count;
        }
    }

    /// Each different word of `text` that has a known term, with its share of each such term's feature. An
    /// occurrence is shared by the words that it overlaps, in proportion to their bytes in it.
    pub(crate) fn shares(&self, text: &str) -> Vec<(String, Vec<(usize, f64)>)> {
        let mut scanner = Scanner::default();
        scanner.read(text, self.grams);
        let (mut numbers, mut different) = (HashMap::new(), Vec::new());
        let number = |(word, span)| {
            let number = *numbers.entry(word).or_insert_with(|| {
                different.push((word, Vec::new()));
                different.len() - 1
            });
            (span, number)
        };
        let words: Vec<_> = scanner.words().map(number).collect();
        let mut totals = vec![0.0; self.terms.len()];
        scanner.for_each_term(self.grams, |kind, term, span| {
            let Some(&feature) = self.features.get(&self.grams.key(kind, term)) else {
                return;
            };
            // A space alone goes to the word that it touches.
            let first = (words.partition_point(|it| it.0.end <= span.start)).min(words.len() - 1);
            let end = words.partition_point(|it| it.0.start < span.end);
            for (word, number) in &words[first..end.max(first + 1)] {
                let overlap = word.start.max(span.start)..word.end.min(span.end);
                let bytes = overlap.len().max(1);
                different[*number].1.push((feature as usize, bytes as f64));
                totals[feature as usize] += bytes as f64;
            }
        });
        let mut shares = Vec::new();
        for (word, bytes) in different.into_iter().filter(|word| !word.1.is_empty()) {
            let mut terms = sum_by_index(bytes);
            for (term, share) in &mut terms {
                *share /= totals[*term];
                *term += self.dimensions();
            }
            shares.push((word.into(), terms));
        }
        shares
    }
}

impl PartialEq for Vocabulary {
    fn eq(&self, other: &Self) -> bool {
        (self.grams, &self.idf, &self.terms) == (other.grams, &other.idf, &other.terms)
            && (&self.additions, self.most_per_text) == (&other.additions, other.most_per_text)
            && self.embedding == other.embedding
    }
}

/// No IDF is NaN.
impl Eq for Vocabulary {}

impl Hash for Vocabulary {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.terms.len().hash(state);
    }
}

impl_debug!(Vocabulary { grams, terms.len() });
