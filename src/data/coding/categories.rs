//! Which of a column's categories a value is, for files and for data in memory alike.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::spelling::Spellings;

/// The ways of writing that a value is missing.
pub(crate) const MISSING: [&str; 11] = [
    "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?",
];

/// The truth value that a word stands for, in any case.
pub(crate) fn truth_of_word(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    (is_any(["true", "yes"]).then_some(true)).or(is_any(["false", "no"]).then_some(false))
}

/// A column's categories, to be searched.
pub(crate) struct Categories<'a> {
    list: &'a [String],
    /// Built only for a list that is too long to search.
    index: Option<Box<Index<'a>>>,
    spellings: OnceLock<Box<Spellings>>,
}

struct Index<'a> {
    by_text: HashMap<&'a str, usize>,
    by_number: HashMap<u64, usize>,
}

impl<'a> Categories<'a> {
    pub(crate) fn new(list: &'a [String]) -> Self {
        let entries = || list.iter().enumerate().rev();
        let number = |(at, text): (usize, &String)| Some((number_key(text.parse().ok()?), at));
        let index = (list.len() > 8).then(|| {
            Box::new(Index {
                by_text: entries().map(|(at, text)| (text.as_str(), at)).collect(),
                by_number: entries().filter_map(number).collect(),
            })
        });
        Self {
            index,
            ..Self::unindexed(list)
        }
    }

    /// For a single search, which an index would not repay.
    pub(crate) fn unindexed(list: &'a [String]) -> Self {
        Self {
            list,
            index: None,
            spellings: OnceLock::new(),
        }
    }

    /// Finds a value by its text, or else by its number, since `1.0` and `1` are one value, or
    /// else by its truth. `number` is called only if the text is not found.
    #[inline]
    pub(crate) fn find(
        &self,
        text: Option<&str>,
        number: impl FnOnce() -> Option<f64>,
    ) -> Option<usize> {
        let by_text = text.and_then(|text| self.find_text(text));
        by_text.or_else(|| match number() {
            Some(bit @ (0.0 | 1.0)) => {
                (self.find_number(bit)).or_else(|| self.find_truth(bit == 1.0))
            }
            Some(number) => self.find_number(number),
            None => self.find_truth(truth_of_word(text?)?),
        })
    }

    pub(crate) fn find_text(&self, text: &str) -> Option<usize> {
        match &self.index {
            Some(index) => index.by_text.get(text).copied(),
            None => self.list.iter().position(|known| known == text),
        }
    }

    /// Finds a text in any case and Unicode form.
    pub(crate) fn find_spelling(&self, text: &str) -> Option<usize> {
        let index = || Box::new(Spellings::new(self.list));
        self.spellings.get_or_init(index).find(text)
    }

    pub(crate) fn find_number(&self, number: f64) -> Option<usize> {
        match &self.index {
            Some(index) => index.by_number.get(&number_key(number)).copied(),
            None => (self.list.iter()).position(|known| known.parse() == Ok(number)),
        }
    }

    /// In a two-valued column, `TRUE`, `yes` and `1` are one value too.
    fn find_truth(&self, truth: bool) -> Option<usize> {
        let is_same = |known: &String| truth_of_word(known) == Some(truth);
        let by_word = || self.list.iter().position(is_same);
        (self.list.len() <= 2).then(|| by_word().or_else(|| self.find_number(truth.into())))?
    }
}

fn number_key(number: f64) -> u64 {
    // Adding 0 turns -0 into 0.
    (number + 0.0).to_bits()
}
