//! The terms of text columns, to and from their records.

use std::sync::Arc;

use super::checks::{require, require_indices};
use super::encoders;
use super::record::{self, Wrapper};
use crate::data::coding::units::Unit;
use crate::data::{Column, Columns, Embedding, Grams, Kind, Term, Vocabulary};
use crate::error::{Error, Result};

/// Each vocabulary of these lists, once.
pub(super) fn capture(codings: &[Arc<Columns>]) -> Vec<Wrapper> {
    let mut found: Vec<(&Arc<Vocabulary>, Vec<_>)> = Vec::new();
    for (coding, columns) in codings.iter().enumerate() {
        for (at, column) in columns.list().iter().enumerate() {
            let Some(vocabulary) = column.vocabulary() else {
                continue;
            };
            match found.iter_mut().find(|known| known.0 == vocabulary) {
                Some((_, places)) => places.push((coding, at)),
                None => found.push((vocabulary, vec![(coding, at)])),
            }
        }
    }
    let term = |term: &Term| match term {
        Term::Text(Kind::Words, text) => record::Term::Words(text.to_string()),
        Term::Text(Kind::Characters, text) => record::Term::Characters(text.to_string()),
        Term::Bucket(bucket) => record::Term::Bucket(*bucket),
    };
    let record = |(vocabulary, places): (&Arc<Vocabulary>, _)| {
        let grams = &vocabulary.grams;
        let record = record::Vocabulary {
            places,
            words: grams.words,
            characters: grams.characters,
            hash_bits: grams.hash_bits,
            terms: vocabulary.terms.iter().map(term).collect(),
            idf: vocabulary.idf.clone(),
        };
        let record = Wrapper::Vocabulary(record, grams.folds_fully, vocabulary.additions.clone());
        [record]
            .into_iter()
            .chain(vocabulary.most_per_text.map(Wrapper::TermsPerText))
            .chain((vocabulary.embedding.as_ref().map(encoders::capture)).map(Wrapper::Embedding))
    };
    found.into_iter().flat_map(record).collect()
}

/// Turns the numeric columns at the record's places into text columns.
pub(super) fn restore(
    record: record::Vocabulary,
    folds_fully: bool,
    additions: Vec<usize>,
    (most_per_text, embedding): (Option<usize>, Option<Embedding>),
    codings: &mut [Vec<Column>],
) -> Result<()> {
    let grams = Grams {
        words: record.words,
        characters: record.characters,
        hash_bits: record.hash_bits,
        folds_fully,
    };
    let term = |term| match (term, grams.hash_bits) {
        (record::Term::Words(text), None) => Ok(Term::Text(Kind::Words, text.into())),
        (record::Term::Characters(text), None) => Ok(Term::Text(Kind::Characters, text.into())),
        (record::Term::Bucket(bucket), Some(bits)) if bucket.unbounded_shr(bits) == 0 => {
            Ok(Term::Bucket(bucket))
        }
        _ => Err(Error::custom(
            "a term does not suit its vocabulary's hashing",
        )),
    };
    let terms = record.terms.into_iter().map(term).collect::<Result<_>>()?;
    let mut vocabulary = Vocabulary::new(grams, terms, record.idf)?;
    require_indices(
        "additions to a vocabulary",
        vocabulary.terms.len(),
        &additions,
    )?;
    require(most_per_text != Some(0), "a text keeps no terms")?;
    (vocabulary.additions, vocabulary.most_per_text) = (additions, most_per_text);
    vocabulary.embedding = embedding;
    let vocabulary = Arc::new(vocabulary);
    require(!record.places.is_empty(), "a vocabulary has no column")?;
    for place in record.places {
        let fault = "a vocabulary's column is absent or has another coding";
        let column = column_at(codings, place, &is_plain, fault)?;
        *column = Column::text(column.name(), Some(vocabulary.clone()));
    }
    Ok(())
}

/// The column at a `place`, unless there is none that `suits`.
pub(super) fn column_at<'a>(
    codings: &'a mut [Vec<Column>],
    (coding, at): record::Place,
    suits: &dyn Fn(&Column) -> bool,
    fault: &'static str,
) -> Result<&'a mut Column> {
    let column = codings.get_mut(coding).and_then(|list| list.get_mut(at));
    (column.filter(|it| suits(it))).ok_or_else(|| Error::custom(fault))
}

/// Whether a column is numeric and has no other coding yet.
pub(super) fn is_plain(column: &Column) -> bool {
    column.unit() == Some(&Unit::Plain)
}
