//! The words and features of a row, which an explanation names.

use std::collections::HashSet;

use super::explanation::{Effect, EffectKind};
use crate::data::{Features, Schema};

/// A word or a feature, with its share of each of the model's features. Each one's shares sum to 1.
#[derive(Clone)]
pub(super) struct Piece {
    pub(super) kind: EffectKind,
    pub(super) name: String,
    pub(super) shares: Vec<(usize, f64)>,
}

impl Piece {
    pub(super) fn effect(&self, amount: f64) -> Effect {
        let (kind, name) = (self.kind, self.name.clone());
        Effect { kind, name, amount }
    }
}

/// The words of `raw`, which is one row as it was given, and those of `features` that no word has.
pub(super) fn pieces(
    schema: &Schema,
    raw: &Features<'_>,
    features: impl Iterator<Item = usize>,
) -> Vec<Piece> {
    let columns =
        (schema.columns.iter().filter(|_| schema.has_terms())).flat_map(|all| all.with_starts());
    let columns: Vec<_> = columns
        .filter_map(|(it, start)| Some((it.name(), it.vocabulary()?, start)))
        .collect();
    let mut pieces = Vec::new();
    for &(column, vocabulary, start) in &columns {
        let lone = || Some(&*raw.texts().first()?[0]);
        for (word, mut shares) in
            vocabulary.shares(raw.text(0, column).or_else(lone).unwrap_or_default())
        {
            shares.iter_mut().for_each(|share| share.0 += start);
            let name = if columns.len() > 1 {
                format!("{column}:{word}")
            } else {
                word
            };
            pieces.push(Piece {
                kind: EffectKind::Word,
                name,
                shares,
            });
        }
    }
    let taken: HashSet<usize> = pieces
        .iter()
        .flat_map(|it| &it.shares)
        .map(|it| it.0)
        .collect();
    pieces.extend(
        features
            .filter(|it| !taken.contains(it))
            .map(|feature| Piece {
                kind: EffectKind::Feature,
                name: (schema.feature(feature).name).unwrap_or_else(|| feature.to_string()),
                shares: vec![(feature, 1.0)],
            }),
    );
    pieces
}
