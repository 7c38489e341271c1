//! Finding the numbers of a text's terms.

use std::sync::OnceLock;

use super::libraries::KeyMap;
use super::terms::{Kind, for_each_character_gram};
use super::{Grams, Scanner};
use crate::numeric::prefetch;

/// So many keys wait for their slots to load.
const KEYS_AT_ONCE: usize = 64;
const VACANT: u32 = u32::MAX;

/// Each term's number, by its key. It is a table with linear probing, since a `HashMap` cannot load a slot ahead of its use.
pub(super) struct TermLookup {
    /// A power of two, and at least half are vacant.
    slots: Vec<Slot>,
    /// It is odd, and random, so that no vocabulary can be made to crowd a few slots.
    multiplier: u64,
    of_words: OnceLock<WordGrams>,
}

#[derive(Clone, Copy)]
struct Slot {
    key: u64,
    number: u32,
}

/// The known character n-grams of the words that are terms, so that a common word costs one look-up and not twenty.
#[derive(Default)]
struct WordGrams {
    /// By term: where its n-grams start, where those that have the space after it start, and where they end.
    spans: Vec<[u32; 3]>,
    numbers: Vec<u32>,
}

impl TermLookup {
    pub(super) fn new(numbers: &KeyMap<u32>) -> Self {
        let vacant = Slot {
            key: 0,
            number: VACANT,
        };
        let mut lookup = Self {
            slots: vec![vacant; (2 * numbers.len() + 1).next_power_of_two()],
            multiplier: std::hash::BuildHasher::hash_one(numbers.hasher(), 0) | 1,
            of_words: OnceLock::new(),
        };
        for (&key, &number) in numbers {
            let place = lookup.place(key);
            lookup.slots[place] = Slot { key, number };
        }
        lookup
    }

    fn first_place(&self, key: u64) -> usize {
        (key.wrapping_mul(self.multiplier) >> 32) as usize & (self.slots.len() - 1)
    }

    /// The slot that has `key`, or else the vacant one that would.
    #[inline]
    fn place(&self, key: u64) -> usize {
        let mut place = self.first_place(key);
        while (self.slots[place].key != key) & (self.slots[place].number != VACANT) {
            place = (place + 1) & (self.slots.len() - 1);
        }
        place
    }

    #[inline]
    pub(super) fn get(&self, key: u64) -> Option<u32> {
        Some(self.slots[self.place(key)].number).filter(|&number| number != VACANT)
    }

    /// The number of each occurrence of a known term, and how many of those, the first, are words. `words` gives the
    /// terms that are single words, each with its number, ascending.
    pub(super) fn find<'a, I: Iterator<Item = (usize, &'a str)>>(
        &self,
        scanner: &Scanner,
        grams: Grams,
        words: impl FnOnce() -> I,
    ) -> (Vec<u32>, usize) {
        let mut found = Found::new(self, 4 * scanner.text().len());
        scanner.for_each_word_gram(grams, |term, _| found.add(grams.key(Kind::Words, term)));
        found.look_up();
        let nwords = found.numbers.len();
        if grams.characters.is_none() {
            return (found.numbers, nwords);
        }
        let of_words = (self.of_words).get_or_init(|| self.word_grams(grams, &mut words()));
        for padded in scanner.padded_stretches() {
            let padded = &scanner.text()[padded];
            let stretch = &padded[1..padded.len() - 1];
            let is_mark = |byte: &u8| matches!(byte, b'.' | b',' | b'!' | b'?');
            let word =
                &stretch[..stretch.len() - stretch.bytes().rev().take_while(is_mark).count()];
            let number = self.get(grams.key(Kind::Words, word));
            let span = number.and_then(|number| of_words.spans.get(number as usize));
            let mut known = 0;
            if let Some(span) = span.filter(|span| span[0] < span[2]) {
                let is_whole = word.len() == stretch.len();
                let end = span[1 + usize::from(is_whole)];
                (found.numbers).extend(&of_words.numbers[span[0] as usize..end as usize]);
                if is_whole {
                    continue;
                }
                known = 1 + word.len();
            }
            for_each_character_gram(padded, grams, known, |span| {
                found.add(grams.key(Kind::Characters, &padded[span]))
            });
        }
        found.look_up();
        (found.numbers, nwords)
    }

    fn word_grams(
        &self,
        grams: Grams,
        words: &mut dyn Iterator<Item = (usize, &str)>,
    ) -> WordGrams {
        /// With the commonest words first, more would add memory and save little.
        const MOST_NUMBERS: usize = 1 << 20;
        const LONGEST_WORD: usize = 64;
        let mut all = WordGrams::default();
        for (number, word) in words.filter(|word| word.1.len() <= LONGEST_WORD) {
            let (padded, start) = (format!(" {word} "), all.numbers.len() as u32);
            let mut add = |text: &str, known: usize| {
                for_each_character_gram(text, grams, known, |place| {
                    (all.numbers).extend(self.get(grams.key(Kind::Characters, &text[place])));
                });
                all.numbers.len() as u32
            };
            let span = [
                start,
                add(&padded[..=word.len()], 0),
                add(&padded, word.len() + 1),
            ];
            all.spans.resize(number, [0; 3]);
            all.spans.push(span);
            if all.numbers.len() > MOST_NUMBERS {
                break;
            }
        }
        all
    }
}

/// The numbers found so far, and the keys that wait to be looked up.
struct Found<'a> {
    lookup: &'a TermLookup,
    numbers: Vec<u32>,
    keys: [u64; KEYS_AT_ONCE],
    waiting: usize,
}

impl<'a> Found<'a> {
    fn new(lookup: &'a TermLookup, capacity: usize) -> Self {
        Self {
            lookup,
            numbers: Vec::with_capacity(capacity),
            keys: [0; KEYS_AT_ONCE],
            waiting: 0,
        }
    }

    #[inline]
    fn add(&mut self, key: u64) {
        prefetch(&self.lookup.slots[self.lookup.first_place(key)..][..1]);
        self.keys[self.waiting] = key;
        self.waiting += 1;
        if self.waiting == KEYS_AT_ONCE {
            self.look_up();
        }
    }

    fn look_up(&mut self) {
        let (mut numbers, mut count) = ([0; KEYS_AT_ONCE], 0);
        for &key in &self.keys[..std::mem::take(&mut self.waiting)] {
            numbers[count] = self.lookup.slots[self.lookup.place(key)].number;
            count += usize::from(numbers[count] != VACANT);
        }
        self.numbers.extend(&numbers[..count]);
    }
}
