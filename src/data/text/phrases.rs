//! Finding how much of each label's name a text holds.
//!
//! Saved models depend on these rules: to change one, add a setting.

use super::libraries::KeyMap;
use super::terms::{Scanner, is_unspaced};

/// The characters in an n-gram of a script that has spaces.
const GRAM_LENGTH: usize = 4;
/// The weight of a word's first n-gram. The later ones weigh 2/3, 2/4 and so on of it, since a stem says more than an ending.
const FIRST_WEIGHT: usize = 1260;
const BITS_PER_CHARACTER: usize = 21;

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
                for_each_gram(scanner.normalise(phrase, true), |key, place_in_word| {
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
                });
                index.phrases.push(Phrase {
                    label,
                    length: length as f32,
                    log_length: (length as f32 / FIRST_WEIGHT as f32).ln_1p(),
                });
            }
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
            found,
            counts,
        } = buffers;
        for text in texts {
            for_each_gram(scanner.normalise(text, true), |key, _| {
                found.extend(self.grams.get(&key))
            });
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

/// Gives the key of each 4-gram of each word with a space at both ends, and its place in the word. All but letters and digits part words.
/// Where words have no spaces or take particles, it gives each character and each pair instead.
fn for_each_gram(normalised: &str, mut visit: impl FnMut(u64, usize)) {
    let mut emit = |window: u128, length: usize, place: usize| {
        let characters = window & ((1 << (length * BITS_PER_CHARACTER)) - 1);
        let high = (characters >> 64) as u64;
        visit(
            characters as u64 ^ high.wrapping_mul(0x9E37_79B9_7F4A_7C15),
            place,
        );
    };
    let push = |window: u128, character: char| window << BITS_PER_CHARACTER | u128::from(character);
    let (mut window, mut letters, mut last_unspaced) = (u128::from(' '), 0, None);
    for character in normalised.chars() {
        let is_unspaced = is_unspaced(character) || ('가'..='힣').contains(&character);
        if character.is_alphanumeric() && !is_unspaced {
            (window, letters) = (push(window, character), letters + 1);
            if letters + 1 >= GRAM_LENGTH {
                emit(window, GRAM_LENGTH, letters + 1 - GRAM_LENGTH);
            }
        } else if letters > 0 {
            emit(
                push(window, ' '),
                GRAM_LENGTH,
                (letters + 2).saturating_sub(GRAM_LENGTH),
            );
            (window, letters) = (u128::from(' '), 0);
        }
        if is_unspaced {
            emit(character.into(), 1, 0);
            if let Some(last) = last_unspaced {
                emit(push(u128::from(last), character), 2, 0);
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
