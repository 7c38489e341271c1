//! Explaining any model, by adding a row's pieces to the usual row in several orders.

use std::collections::BTreeMap;

use super::causes::{Piece, differences, pieces, usual_row};
use super::explanation::{EffectKind, Explanation, Scores, Tag};
use crate::data::{Features, SparseBuilder};
use crate::error::Result;
use crate::model::{AnyModel, MultiLabelModel};
use crate::numeric::sort::sort_by_value;
use crate::random::permutation;

/// Each costs a prediction in each order.
const MOST_PIECES: usize = 100;
/// Each is also followed backwards, which is exact for effects of two pieces together.
const ORDERS: u64 = 2;

/// `x` is the one row `raw`, in the model's form.
pub(super) fn explain(
    model: &AnyModel,
    raw: &Features<'_>,
    x: &Features<'_>,
    tags: Vec<Tag>,
) -> Result<Vec<Explanation>> {
    let usual = usual_row(model.schema(), x);
    let values = differences(x, &usual);
    let pieces = largest(
        pieces(model.schema(), raw, x, values.keys().copied()),
        &values,
    );
    let forwards = (0..ORDERS).map(|seed| permutation(pieces.len(), seed));
    let orders: Vec<Vec<usize>> = forwards
        .flat_map(|it| [it.iter().rev().copied().collect(), it])
        .collect();

    let (mut amounts, mut baselines) = (
        vec![vec![0.0; pieces.len()]; tags.len()],
        vec![0.0; tags.len()],
    );
    for order in &orders {
        let (mut builder, mut cells) = (SparseBuilder::new(), BTreeMap::from_iter(usual.row(0)));
        // The row before each piece is added. After the last it is the whole row, whose scores are known.
        for &piece in order {
            builder.push_row(cells.iter().map(|(&feature, &value)| (feature, value)));
            for (feature, share) in &pieces[piece].shares {
                *cells.entry(*feature).or_default() += share * values[feature];
            }
        }
        let scores = Scores::of(model, &builder.finish(x.ncols()), false)?.scores;
        for ((tag, amounts), baseline) in tags.iter().zip(&mut amounts).zip(&mut baselines) {
            let path: Vec<f64> = scores
                .column(tag.index)
                .iter()
                .copied()
                .chain([tag.score])
                .collect();
            *baseline = path[0];
            for (&piece, step) in order.iter().zip(path.windows(2)) {
                amounts[piece] += (step[1] - step[0]) / orders.len() as f64;
            }
        }
    }
    let explanation = |((tag, amounts), baseline): ((Tag, Vec<f64>), f64)| Explanation {
        tag,
        baseline,
        effects: (pieces.iter().zip(amounts))
            .map(|(piece, amount)| piece.effect(amount))
            .collect(),
    };
    Ok(tags
        .into_iter()
        .zip(amounts)
        .zip(baselines)
        .map(explanation)
        .collect())
}

/// Joins the pieces that differ least from the usual row into one, if there are too many.
fn largest(mut pieces: Vec<Piece>, values: &BTreeMap<usize, f64>) -> Vec<Piece> {
    if pieces.len() > MOST_PIECES {
        let size = |piece: &Piece| {
            piece
                .shares
                .iter()
                .map(|it| (it.1 * values[&it.0]).abs())
                .sum::<f64>()
        };
        sort_by_value(&mut pieces, |piece| -size(piece));
        let shares = pieces
            .drain(MOST_PIECES..)
            .flat_map(|piece| piece.shares)
            .collect();
        pieces.push(Piece {
            kind: EffectKind::Others,
            name: "the others".into(),
            shares,
        });
    }
    pieces
}
