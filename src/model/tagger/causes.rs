//! The words and features of a row, which an explanation names.

use std::collections::HashSet;

use super::explanation::{Effect, EffectKind};
use crate::data::{FeatureMatrix, Features, Schema};
use crate::numeric::sum_by_index;

/// What the effects in the one row of `x` are measured from: a row of training means, with no words.
///
/// It is missing wherever `x` is, so that a cell which the model fills in has no effect.
pub(super) fn usual_row(schema: &Schema, x: &Features<'_>) -> FeatureMatrix {
    let means = schema.profile.iter().flat_map(|profile| &profile.means);
    let mut cells: Vec<_> = means.copied().collect();
    cells.extend(x.row(0).filter(|cell| cell.1.is_nan()));
    Features::from_rows(x.ncols(), [sum_by_index(cells)])
}

/// By how much each feature of the one row of `x` differs from that of `usual`, if it does.
pub(super) fn differences(x: &Features<'_>, usual: &Features<'_>) -> Vec<(usize, f64)> {
    let mut cells: Vec<_> = x.row(0).collect();
    cells.extend(usual.row(0).map(|(feature, value)| (feature, -value)));
    let mut differences = sum_by_index(cells);
    differences.retain(|it| it.1 != 0.0 && !it.1.is_nan());
    differences
}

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
/// Those ascend. The features of a categorical column are one piece, named after its category in `x`.
pub(super) fn pieces(
    schema: &Schema,
    raw: &Features<'_>,
    x: &Features<'_>,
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
    let shares = pieces.iter().flat_map(|it| &it.shares);
    let taken: HashSet<usize> = shares.map(|it| it.0).collect();
    let one_hot = schema.columns.iter().flat_map(|all| all.one_hot_spans());
    let mut one_hot = one_hot.peekable();
    let name_of =
        |feature: usize| (schema.feature(feature).name).unwrap_or_else(|| feature.to_string());
    let mut features = features.filter(|it| !taken.contains(it)).peekable();
    while let Some(first) = features.next() {
        while one_hot.next_if(|it| it.1.end <= first).is_some() {}
        let (mut name, mut shares) = (name_of(first), vec![(first, 1.0)]);
        if let Some((column, span)) = one_hot.next_if(|it| it.1.contains(&first)) {
            let others = std::iter::from_fn(|| features.next_if(|it| span.contains(it)));
            shares.extend(others.map(|feature| (feature, 1.0)));
            let category = x.row(0).find(|cell| span.contains(&cell.0));
            name = category.map_or(column.name().into(), |cell| name_of(cell.0));
        }
        let kind = EffectKind::Feature;
        pieces.push(Piece { kind, name, shares });
    }
    pieces
}
