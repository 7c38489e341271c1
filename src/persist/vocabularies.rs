//! The terms of text columns, to and from their records.

use std::sync::Arc;

use super::checks::{require, require_ascending};
use super::record::{self, Wrapper};
use crate::data::coding::units::Unit;
use crate::data::text::{Grams, Kind, Term, Vocabulary};
use crate::data::{Column, Columns};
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
    let record = |(vocabulary, places): (&Arc<Vocabulary>, _)| Wrapper::Vocabulary {
        vocabulary: record::Vocabulary {
            places,
            words: vocabulary.grams.words,
            characters: vocabulary.grams.characters,
            hash_bits: vocabulary.grams.hash_bits,
            terms: vocabulary.terms.iter().map(term).collect(),
            idf: vocabulary.idf.clone(),
        },
        folds_fully: vocabulary.grams.folds_fully,
        additions: vocabulary.additions.clone(),
    };
    found.into_iter().map(record).collect()
}

/// Turns the numeric columns at the record's places into text columns.
pub(super) fn restore(
    record: record::Vocabulary,
    folds_fully: bool,
    additions: Vec<usize>,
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
    require_ascending(
        "additions to a vocabulary",
        vocabulary.terms.len(),
        additions.iter().copied(),
    )?;
    vocabulary.additions = additions;
    let vocabulary = Arc::new(vocabulary);
    require(!record.places.is_empty(), "a vocabulary has no column")?;
    for (coding, at) in record.places {
        let column = (codings.get_mut(coding).and_then(|list| list.get_mut(at)))
            .filter(|column| column.unit() == Some(&Unit::Plain))
            .ok_or_else(|| {
                Error::custom("a vocabulary's column is absent or has another coding")
            })?;
        *column = Column::text(column.name(), Some(vocabulary.clone()));
    }
    Ok(())
}
