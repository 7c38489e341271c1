//! Finding how much of each label's name a text holds.
//!
//! Saved models depend on these rules: to change one, add a setting.

use std::hint::select_unpredictable;

use super::libraries::KeyMap;
use super::terms::{Scanner, is_unspaced};

/// The characters in an n-gram of a script that has spaces.
const GRAM_LENGTH: usize = 4;
/// The weight of a word's first n-gram. The later ones weigh 2/3, 2/4 and so on of it, since a stem says more than an ending.
const FIRST_WEIGHT: usize = 1260;
const BITS_PER_CHARACTER: usize = 21;
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

/// How well a text matches the best of a label's phrases.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NameMatch {
    /// The share of the phrase's n-grams, by weight, that the text has.
    pub(crate) share: f32,
    /// ln(1 + the phrase's weight, in first n-grams). A long phrase is seldom matched by chance.
    pub(crate) log_length: f32,
}

/// Each label's phrases, by their character n-grams.
///
/// It reads the raw text, since a rare tag's name is seldom in enough training rows to be a term.
#[derive(Debug, Default)]
pub(crate) struct PhraseIndex {
    /// Each n-gram's place in `holders`.
    grams: KeyMap<u32>,
    /// The phrases that have each n-gram, with its weight there.
    holders: Vec<Vec<(u32, u32)>>,
    phrases: Vec<Phrase>,
    /// Whether any n-gram has this [`sieve_place`].
    sieve: Vec<bool>,
}

#[derive(Debug)]
struct Phrase {
    label: usize,
    length: f32,
    log_length: f32,
}

/// What one search leaves for the next to reuse.
#[derive(Default)]
pub(crate) struct PhraseBuffers {
    scanner: Scanner,
    keys: Vec<u64>,
    found: Vec<u32>,
    /// By phrase.
    counts: Vec<u64>,
}

impl PhraseIndex {
    /// Takes each label's phrases, in label order.
    pub(crate) fn new<'a>(of_labels: impl Iterator<Item = &'a [String]>) -> Self {
        let (mut index, mut scanner) = (Self::default(), Scanner::default());
        for (label, phrases) in of_labels.enumerate() {
            for phrase in phrases {
                let (number, mut length) = (index.phrases.len() as u32, 0);
                for_each_gram(
                    scanner.normalise(phrase, true),
                    |key, place_in_word, is_gram| {
                        if !is_gram {
                            return;
                        }
                        let place = *index.grams.entry(key).or_insert_with(|| {
                            index.holders.push(Vec::new());
                            index.holders.len() as u32 - 1
                        });
                        let holders = &mut index.holders[place as usize];
                        if holders.last().is_none_or(|last| last.0 != number) {
                            let weight = (2 * FIRST_WEIGHT).div_ceil(2 + place_in_word) as u32;
                            holders.push((number, weight));
                            length += u64::from(weight);
                        }
                    },
                );
                index.phrases.push(Phrase {
                    label,
                    length: length as f32,
                    log_length: (length as f32 / FIRST_WEIGHT as f32).ln_1p(),
                });
            }
        }
        index.sieve = vec![false; 32 * index.grams.len()];
        for &key in index.grams.keys() {
            index.sieve[sieve_place(key, 32 * index.grams.len())] = true;
        }
        index
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.grams.is_empty()
    }

    /// Writes each label's match with `texts`, which are the cells of one row.
    pub(crate) fn search<'a>(
        &self,
        texts: impl Iterator<Item = &'a str>,
        buffers: &mut PhraseBuffers,
        matches: &mut [NameMatch],
    ) {
        matches.fill(NameMatch::default());
        if self.is_empty() {
            return;
        }
        let PhraseBuffers {
            scanner,
            keys,
            found,
            counts,
        } = buffers;
        for text in texts {
            let text = scanner.normalise(text, true);
            // Few of a text's n-grams are in any name, and the sieve passes few others.
            keys.resize(text.len() + 1, 0);
            let mut count = 0;
            for_each_gram(text, |key, _, is_gram| {
                keys[count] = key;
                count += usize::from(is_gram & self.sieve[sieve_place(key, self.sieve.len())]);
            });
            found.extend(keys[..count].iter().filter_map(|key| self.grams.get(key)));
        }
        if found.is_empty() {
            return;
        }
        found.sort_unstable();
        found.dedup();
        counts.resize(self.phrases.len(), 0);
        for gram in found.drain(..) {
            for &(phrase, weight) in &self.holders[gram as usize] {
                counts[phrase as usize] += u64::from(weight);
            }
        }
        for (phrase, count) in self.phrases.iter().zip(counts) {
            // A phrase without n-grams gives NaN, which is never the best.
            let share = std::mem::take(count) as f32 / phrase.length;
            if share > matches[phrase.label].share {
                let log_length = phrase.log_length;
                matches[phrase.label] = NameMatch { share, log_length };
            }
        }
    }
}

fn sieve_place(key: u64, size: usize) -> usize {
    ((u128::from(key.wrapping_mul(MIXER)) * size as u128) >> 64) as usize
}

/// Gives the key of each 4-gram of each word with a space at both ends, and its place in the word. All but letters and digits part words.
/// Where words have no spaces or take particles, it gives each character and each pair instead.
///
/// It also gives keys that are no n-grams, marked `false`, since a branch at each word's ends could not be predicted.
#[inline(always)]
fn for_each_gram(normalised: &str, mut visit: impl FnMut(u64, usize, bool)) {
    let key = |window: u128, length: usize| {
        let characters = window & ((1 << (length * BITS_PER_CHARACTER)) - 1);
        characters as u64 ^ ((characters >> 64) as u64).wrapping_mul(MIXER)
    };
    let push = |window: u128, character: char| window << BITS_PER_CHARACTER | u128::from(character);
    let (mut window, mut letters, mut last_unspaced) = (u128::from(' '), 0_usize, None);
    for character in normalised.chars() {
        let (is_letter, is_unspaced) = match character.is_ascii() {
            true => (character.is_ascii_alphanumeric(), false),
            false => {
                let is_unspaced = is_unspaced(character) || ('가'..='힣').contains(&character);
                (character.is_alphanumeric() && !is_unspaced, is_unspaced)
            }
        };
        let pushed = push(window, select_unpredictable(is_letter, character, ' '));
        let fewest = select_unpredictable(is_letter, GRAM_LENGTH - 2, 1);
        let place = (letters + 2).saturating_sub(GRAM_LENGTH);
        visit(key(pushed, GRAM_LENGTH), place, letters >= fewest);
        window = select_unpredictable(is_letter, pushed, u128::from(' '));
        letters = select_unpredictable(is_letter, letters + 1, 0);
        if is_unspaced {
            visit(key(character.into(), 1), 0, true);
            if let Some(last) = last_unspaced {
                visit(key(push(u128::from(last), character), 2), 0, true);
            }
        }
        last_unspaced = is_unspaced.then_some(character);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(phrases: &[&str], text: &str) -> f32 {
        let phrases = Vec::from_iter(phrases.iter().map(|it| it.to_string()));
        let mut found = [NameMatch::default()];
        PhraseIndex::new([&phrases[..]].into_iter()).search(
            [text].into_iter(),
            &mut PhraseBuffers::default(),
            &mut found,
        );
        found[0].share
    }

    #[test]
    fn a_match_is_the_share_of_a_phrase_s_grams() {
        assert_eq!(share(&["food-safety"], "SAFETY, of food?"), 1.0);
        // " egg", "eggs" and "ggs " weigh 6 : 4 : 3.
        assert_eq!(share(&["eggs"], "an egg egg"), 6.0 / 13.0);
        assert_eq!(share(&["r"], "in R."), 1.0);
        assert_eq!(share(&["r"], "in Rust"), 0.0);
        assert_eq!(share(&["退款"], "我要退款了"), 1.0);
        assert_eq!(share(&["退款"], "款退"), 2.0 / 3.0);
        assert_eq!(share(&["배송"], "배송이 늦어요"), 1.0);
        assert_eq!(share(&["?", "c67", "Straße"], "strasse"), 1.0);
        assert_eq!(share(&["?"], "?"), 0.0);
    }
}
