//! The settings by which text becomes features.

use std::ops::RangeInclusive;

use crate::data::text::Grams;
use crate::error::{Result, require_at_least};

/// How a model turns a text column into features.
///
/// `auto` chooses its own settings, and every other method uses the defaults. For others, give one to
/// [`PipelineParams::vectoriser`](crate::PipelineParams::vectoriser). The terms are learnt from the
/// training rows alone, for each text column apart, and are saved with the model.
///
/// A text is put in Unicode's NFKC form and in lower case, where `ı` is `i`, `ß` is `ss` and Greek has no
/// accents, so that capitals give the same terms. Its words, punctuation marks and emoji are
/// those of Unicode's word boundaries. Runs of characters lie between spaces, which they include, so
/// they also serve languages that are written without spaces.
///
/// A term is kept only if [`min_support`](crate::TrainingSet::with_min_support) distinct texts have it, outside
/// e-mail addresses and runs of six or more digits.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`word_grams`](Self::word_grams) | 1 | 1 to 16, or 0 if there are runs of characters |
/// | [`char_grams`](Self::char_grams) | 2..=5, but none in [`words`](Self::words) | within 1..=16 |
/// | [`min_rows`](Self::min_rows) | `min_support`, and at least 2 | at least 1 |
/// | [`max_terms`](Self::max_terms) | 200,000 | at least 1 |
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
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Vectoriser {
    pub(super) grams: Grams,
    pub(super) min_rows: usize,
    /// Whether the user chose `min_rows`, so that it holds even below `min_support`.
    pub(super) is_min_rows_given: bool,
    pub(super) max_terms: usize,
    pub(super) tf_idf: bool,
}

impl Default for Vectoriser {
    fn default() -> Self {
        Self::new()
    }
}

impl Vectoriser {
    /// The defaults: words, and runs of 2 to 5 characters.
    pub fn new() -> Self {
        Self::words().char_grams(2..=5)
    }

    /// The defaults without runs of characters, which is quicker and suits long texts.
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
            tf_idf: true,
        }
    }

    /// The settings that give terms of the same kind as `vocabulary` has.
    #[cfg(feature = "persist")]
    pub(crate) fn like(vocabulary: &crate::data::text::Vocabulary) -> Self {
        Self {
            grams: vocabulary.grams,
            tf_idf: vocabulary.idf.is_some(),
            ..Self::words()
        }
    }

    /// Sets the longest run of words that is a term: 2 takes words and their pairs.
    pub fn word_grams(mut self, longest: usize) -> Self {
        self.grams.words = longest;
        self
    }

    /// Sets the lengths of the runs of characters that are terms.
    pub fn char_grams(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.grams.characters = Some(lengths.into_inner());
        self
    }

    /// Sets how many training rows must have a term. A row of weight 2 counts twice, and one of any
    /// weight above 0 at least once. Below the data's `min_support`, this keeps rare terms, so `save` refuses the model.
    #[doc(alias = "min_df")]
    pub fn min_rows(mut self, rows: usize) -> Self {
        self.is_min_rows_given = true;
        self.usual_min_rows(rows)
    }

    /// As [`Self::min_rows`], but `min_support` holds too.
    pub(crate) fn usual_min_rows(mut self, rows: usize) -> Self {
        self.min_rows = rows;
        self
    }

    /// Sets how many terms a column keeps at most. The commonest stay.
    #[doc(alias = "max_features")]
    pub fn max_terms(mut self, terms: usize) -> Self {
        self.max_terms = terms;
        self
    }

    /// Hashes the terms into 2^`bits` buckets, which then stand for them. The model holds no words,
    /// but terms that share a bucket are one feature. A bucket is kept only if one of its terms is common enough
    /// on its own, unless `min_support` is 1: the counting then takes bounded memory.
    pub fn hashing(mut self, bits: u32) -> Self {
        self.grams.hash_bits = Some(bits);
        self
    }

    /// Sets whether counts are weighted. A count c then becomes (1 + ln c)(1 + ln((1 + n) / (1 + d))), where
    /// its term is in d of the n training rows. A text's words are then scaled to Euclidean length 1, and so
    /// are its runs of characters. Hashed terms are scaled together.
    pub fn tf_idf(mut self, tf_idf: bool) -> Self {
        self.tf_idf = tf_idf;
        self
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.grams.validate()?;
        require_at_least("min_rows", self.min_rows, 1)?;
        require_at_least("max_terms", self.max_terms, 1)
    }
}
