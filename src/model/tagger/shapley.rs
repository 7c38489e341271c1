//! Explaining any model, by adding a row's pieces to the usual row in several orders.

use super::causes::{Piece, differences, pieces, usual_row};
use super::explanation::{EffectKind, Explanation, Scores, Tag};
use crate::data::{Features, SparseBuilder};
use crate::error::Result;
use crate::model::{AnyModel, MultiLabelModel};
use crate::numeric::{sort_by_value, sum_by_index, value_at};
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
    let pieces = pieces(model.schema(), raw, x, values.iter().map(|it| it.0));
    let pieces = largest(pieces, &values);
    let mut explanations = Vec::new();
    for tag in tags {
        let (baseline, effects) = (0.0, pieces.iter().map(|it| it.effect(0.0)).collect());
        explanations.push(Explanation {
            tag,
            baseline,
            effects,
        });
    }
    let forwards = (0..ORDERS).map(|seed| permutation(pieces.len(), seed));
    for order in forwards.flat_map(|it| [it.iter().rev().copied().collect(), it]) {
        // The row before each piece is added. After the last it is the whole row, whose scores are known.
        let (mut builder, mut cells) = (SparseBuilder::new(), Vec::from_iter(usual.row(0)));
        for &piece in &order {
            builder.push_row(cells.iter().copied());
            for &(feature, share) in &pieces[piece].shares {
                cells.push((feature, share * value_at(&values, feature)));
            }
            cells = sum_by_index(cells);
        }
        let scores = Scores::of(model, &builder.finish(x.ncols()), false)?.scores;
        for explanation in &mut explanations {
            let mut path = scores.column(explanation.tag.index).to_vec();
            path.push(explanation.tag.score);
            explanation.baseline = path[0];
            for (&piece, step) in order.iter().zip(path.windows(2)) {
                explanation.effects[piece].amount += (step[1] - step[0]) / (2 * ORDERS) as f64;
            }
        }
    }
    Ok(explanations)
}

/// Joins the pieces that differ least from the usual row into one, if there are too many.
fn largest(mut pieces: Vec<Piece>, values: &[(usize, f64)]) -> Vec<Piece> {
    if pieces.len() > MOST_PIECES {
        let difference = |it: &(usize, f64)| (it.1 * value_at(values, it.0)).abs();
        let size = |piece: &Piece| piece.shares.iter().map(difference).sum::<f64>();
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
