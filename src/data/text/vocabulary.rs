//! The terms that a text column was coded by in training.

use std::array::from_fn;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use super::libraries::KeyMap;
use super::lookup::TermLookup;
use super::terms::Kind;
use super::{Embedding, EncodedTexts, Grams, Scanner};
use crate::error::{Error, Result, require_count};
use crate::numeric::{greatest, radix_sort, sum_by_index};

/// Far above what any count of rows gives, and low enough that no length overflows.
const HIGHEST_IDF: f64 = 1e6;

/// What a term's IDF is multiplied by, if a text has it so many times.
#[inline]
pub(crate) fn sublinear(count: usize) -> f64 {
    let factor = |count: usize| 1.0 + (count as f64).ln();
    static OF_SMALL_COUNTS: OnceLock<[f64; 32]> = OnceLock::new();
    let known = OF_SMALL_COUNTS.get_or_init(|| from_fn(factor)).get(count);
    known.copied().unwrap_or_else(|| factor(count))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Term {
    Text(Kind, Box<str>),
    Bucket(u32),
}

impl Term {
    /// Whether it has more than ASCII punctuation and spaces, as far as is known.
    pub(crate) fn says_something(&self) -> bool {
        match self {
            Self::Text(_, text) => !text
                .bytes()
                .all(|it| it == b' ' || it.is_ascii_punctuation()),
            Self::Bucket(_) => true,
        }
    }

    fn key(&self, grams: Grams) -> u64 {
        match self {
            Self::Text(kind, text) => grams.key(*kind, text),
            Self::Bucket(bucket) => u64::from(*bucket),
        }
    }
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
    lookup: TermLookup,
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
        let features: KeyMap<u32> = terms.iter().map(|it| it.key(grams)).zip(0..).collect();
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
            lookup: TermLookup::new(&features),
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
        let is_new = |&at: &usize| self.lookup.get(learnt.terms[at].key(self.grams)).is_none();
        let (mut terms, mut idf) = (self.terms.clone(), self.idf.clone());
        for at in (0..learnt.terms.len()).filter(is_new) {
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
        let (mut found, _) = self.find(text, scanner);
        radix_sort(&mut found, self.terms.len());
        // Counts the runs without a branch, whose outcome could not be predicted.
        let first = cells.len();
        cells.resize(first + found.len().min(self.terms.len()), (0, 0.0));
        let (mut end, mut last, mut count) = (first, u32::MAX, 0_u32);
        for term in found {
            let is_new = std::mem::replace(&mut last, term) != term;
            end += usize::from(is_new);
            count = count * u32::from(!is_new) + 1;
            cells[end - 1] = (start + term as usize, count.into());
        }
        cells.truncate(end);
        if let Some(idf) = &self.idf {
            self.weigh(idf, start, &mut cells[first..]);
        }
        if let Some(most) = self.most_per_text {
            let all = cells.split_off(first);
            self.keep_largest(&all, start, most, cells);
        }
    }

    /// The number of each occurrence of a known term, and how many of those, the first, are words.
    pub(crate) fn find(&self, text: &str, scanner: &mut Scanner) -> (Vec<u32>, usize) {
        scanner.read(text, self.grams);
        self.lookup
            .find(scanner, self.grams, || self.single_words())
    }

    /// Whether a text's features are just all its terms, with one length for the words and one for the characters.
    pub(crate) fn is_plain(&self) -> bool {
        let is_whole = self.additions.is_empty() && self.most_per_text.is_none();
        is_whole && self.embedding.is_none() && self.grams.hash_bits.is_none()
    }

    fn single_words(&self) -> impl Iterator<Item = (usize, &str)> {
        self.terms
            .iter()
            .enumerate()
            .filter_map(|(at, term)| match term {
                Term::Text(Kind::Words, word) if !word.contains(' ') => Some((at, &**word)),
                _ => None,
            })
    }

    /// Turns a text's counts into TF-IDF. Words and character n-grams each get length 1, or the many n-grams would drown the words.
    fn weigh(&self, idf: &[f64], start: usize, mut cells: &mut [(usize, f64)]) {
        let (mut of_words, mut of_characters) = (0.0_f64, 0.0_f64);
        for end in self.additions.iter().chain([&self.terms.len()]) {
            let count = cells.partition_point(|cell| cell.0 < start + end);
            let (part, later) = cells.split_at_mut(count);
            for (feature, value) in part.iter_mut() {
                *value = idf[*feature - start] * sublinear(*value as u32 as usize);
                let square = *value * *value;
                let part = square * f64::from(self.is_characters[*feature - start]);
                (of_words, of_characters) = (of_words + (square - part), of_characters + part);
            }
            let scales = [of_words, of_characters].map(|sum| sum.sqrt().recip());
            for (feature, value) in part {
                *value *= scales[usize::from(self.is_characters[*feature - start])];
            }
            cells = later;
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
            let Some(feature) = self.lookup.get(self.grams.key(kind, term)) else {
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
