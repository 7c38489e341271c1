//! Cutting a text into words and character n-grams.
//!
//! Saved models depend on these rules: to change one, add a setting.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use super::libraries;
use crate::error::{Error, Result, require_between};

const LONGEST_GRAM: usize = 16;
const MOST_HASH_BITS: u32 = 32;

/// Its number seeds the hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Words = 0,
    Characters = 1,
}

/// Which terms a text has, and how they are told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grams {
    /// The longest word n-gram.
    pub(crate) words: usize,
    /// The shortest and the longest character n-gram.
    pub(crate) characters: Option<(usize, usize)>,
    pub(crate) hash_bits: Option<u32>,
    /// Whether a text has the same terms in capitals in Turkish, German and Greek too. Formats 1 and 2 lack this.
    pub(crate) folds_fully: bool,
}

recorded!(Grams {
    words,
    characters,
    hash_bits,
    folds_fully
});

impl Grams {
    pub(crate) fn validate(self) -> Result<()> {
        libraries::require()?;
        let least = usize::from(self.characters.is_none());
        require_between("word_grams", self.words, least, LONGEST_GRAM)?;
        if let Some((shortest, longest)) = self.characters
            && !(1 <= shortest && shortest <= longest && longest <= LONGEST_GRAM)
        {
            let value = format!("{shortest}..={longest}");
            let expected = format!("a range within 1..={LONGEST_GRAM}");
            return Err(Error::invalid_parameter("char_grams", value, expected));
        }
        require_between("hashing", self.hash_bits.unwrap_or(1), 1, MOST_HASH_BITS)
    }

    /// A term's bucket, or without hashing all 64 bits: among a million terms, the chance that any
    /// two share those is under 10⁻⁷.
    #[inline]
    pub(crate) fn key(self, kind: Kind, term: &str) -> u64 {
        libraries::hash(term, kind as u64) >> self.hash_bits.map_or(0, |bits| 64 - bits)
    }
}

/// One text at a time, in buffers that the next one reuses.
#[derive(Default)]
pub(crate) struct Scanner {
    /// Normalised, with one space before each stretch of other characters, and one at the end.
    text: String,
    /// The words, marks and emoji in `text`.
    words: Vec<Range<usize>>,
}

impl Scanner {
    /// Gives the text without finding its words.
    pub(super) fn normalise(&mut self, raw: &str, folds_fully: bool) -> &str {
        self.text.clear();
        self.text.reserve(raw.len() + 2);
        self.text.push(' ');
        if is_singly_spaced_ascii(raw) {
            self.push_normalised(raw, folds_fully);
            return &self.text;
        }
        for stretch in raw.split_whitespace() {
            self.push_normalised(stretch, folds_fully);
        }
        &self.text
    }

    pub(crate) fn read(&mut self, raw: &str, grams: Grams) {
        self.normalise(raw, grams.folds_fully);
        self.words.clear();
        self.words.reserve(raw.len() / 3);
        for (start, stretch) in stretches(&self.text) {
            let end = start + stretch.len();
            // Most stretches are a word and at most one mark, which need no tables.
            let plain = stretch
                .bytes()
                .take_while(u8::is_ascii_alphanumeric)
                .count();
            match stretch.as_bytes()[plain..] {
                [] => self.words.push(start..end),
                [b'.' | b',' | b'!' | b'?'] if plain > 0 => {
                    self.words.extend([start..end - 1, end - 1..end])
                }
                _ => {
                    let span = |(at, word): (usize, &str)| start + at..start + at + word.len();
                    self.words.extend(libraries::segments(stretch).map(span));
                }
            }
        }
    }

    fn push_normalised(&mut self, stretch: &str, folds_fully: bool) {
        let start = self.text.len();
        if stretch.is_ascii() {
            self.text.push_str(stretch);
            self.text[start..].make_ascii_lowercase();
        } else {
            for character in stretch.nfkc().flat_map(char::to_lowercase) {
                match character {
                    '’' => self.text.push('\''),
                    'ς' => self.text.push('σ'),
                    _ if !folds_fully => self.text.push(character),
                    'ı' => self.text.push('i'),
                    '\u{307}' if self.text.ends_with('i') => {}
                    'ß' => self.text.push_str("ss"),
                    // Greek capitals have no accents.
                    'ΐ' | 'ά'..='ΰ' | 'ϊ'..='ώ' => {
                        self.text.extend([character].into_iter().nfd().next())
                    }
                    _ => self.text.push(character),
                }
            }
        }
        self.text.push(' ');
    }

    /// The text as it is normalised. Every place is one in this.
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Each word with its place.
    pub(crate) fn words(&self) -> impl Iterator<Item = (&str, Range<usize>)> {
        (self.words.iter()).map(|span| (&self.text[span.clone()], span.clone()))
    }

    /// Gives every occurrence of a term, with its place.
    #[inline]
    pub(crate) fn for_each_term(
        &self,
        grams: Grams,
        mut visit: impl FnMut(Kind, &str, Range<usize>),
    ) {
        self.for_each_word_gram(grams, |term, span| visit(Kind::Words, term, span));
        for padded in self
            .padded_stretches()
            .filter(|_| grams.characters.is_some())
        {
            let (start, stretch) = (padded.start, &self.text[padded]);
            for_each_character_gram(stretch, grams, 0, |span| {
                let place = start + span.start..start + span.end;
                visit(Kind::Characters, &stretch[span], place)
            });
        }
    }

    #[inline]
    pub(super) fn for_each_word_gram(
        &self,
        grams: Grams,
        mut visit: impl FnMut(&str, Range<usize>),
    ) {
        let mut joined = String::new();
        for (first, start) in self.words.iter().enumerate().filter(|_| grams.words > 0) {
            visit(&self.text[start.clone()], start.clone());
            // While single spaces part the words, the text has the term as it is.
            let (mut end, mut is_copied) = (start.end, false);
            for word in self.words[first + 1..].iter().take(grams.words - 1) {
                if !is_copied && &self.text.as_bytes()[end..word.start] != b" " {
                    self.text[start.start..end].clone_into(&mut joined);
                    is_copied = true;
                }
                end = word.end;
                if is_copied {
                    joined.extend([" ", &self.text[word.clone()]]);
                    visit(&joined, start.start..end);
                } else {
                    visit(&self.text[start.start..end], start.start..end);
                }
            }
        }
    }

    /// The place of each stretch, with the spaces on both sides.
    pub(super) fn padded_stretches(&self) -> impl Iterator<Item = Range<usize>> {
        stretches(&self.text).map(|(start, stretch)| start - 1..start + stretch.len() + 1)
    }
}

/// Gives the place in `padded` of each of its character n-grams that ends after the first `known` bytes.
#[inline]
pub(super) fn for_each_character_gram(
    padded: &str,
    grams: Grams,
    known: usize,
    mut visit: impl FnMut(Range<usize>),
) {
    let Some((shortest, longest)) = grams.characters else {
        return;
    };
    if padded.is_ascii() {
        for length in shortest..=longest {
            for end in length.max(known + 1)..=padded.len() {
                visit(end - length..end);
            }
        }
        return;
    }
    let starts = padded.char_indices().map(|it| it.0);
    let bounds = Vec::from_iter(starts.chain([padded.len()]));
    for length in shortest..=longest {
        for window in bounds.windows(length + 1).filter(|it| it[length] > known) {
            visit(window[0]..window[length]);
        }
    }
}

/// Whether it is printable ASCII, and has only single spaces, none at an end. Most short texts are.
fn is_singly_spaced_ascii(text: &str) -> bool {
    let bytes = text.as_bytes();
    // No early exit, so that the loop is vectorised.
    let is_plain = |all, (&a, &b): (&u8, &u8)| all & (b' '..=b'~').contains(&b) & (a.max(b) > b' ');
    let is_visible = |end: Option<&u8>| end.is_some_and(u8::is_ascii_graphic);
    is_visible(bytes.first())
        && is_visible(bytes.last())
        && bytes.iter().zip(&bytes[1..]).fold(true, is_plain)
}

/// What lies between the spaces, each with its start.
fn stretches(text: &str) -> impl Iterator<Item = (usize, &str)> {
    // Searching the `str` for so near a space takes several times as long.
    let placed = text
        .as_bytes()
        .split(|&byte| byte == b' ')
        .scan(0, |next, bytes| {
            let start = std::mem::replace(next, *next + bytes.len() + 1);
            Some((start, &text[start..start + bytes.len()]))
        });
    placed.filter(|(_, stretch)| !stretch.is_empty())
}

/// Whether it is Thai, or of the scripts of China and Japan, which have no spaces between words.
pub(crate) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{E00}'..='\u{EFF}' | '\u{3040}'..='\u{9FFF}')
}

/// What a text has in common with its copies, which may differ in case, spacing and punctuation.
pub(crate) fn duplicate_key(text: &str) -> String {
    let mut key = text.to_lowercase();
    key.retain(|it| !it.is_whitespace() && !it.is_ascii_punctuation());
    key
}
