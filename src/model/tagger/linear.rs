//! Explaining linear chains by their weights.

use std::collections::BTreeMap;

use super::causes::{Piece, differences, pieces, usual_row};
use super::explanation::{Effect, EffectKind, Explanation, Tag};
use crate::data::Features;
use crate::error::Result;
use crate::model::chain::LinkSequence;
use crate::model::{AnyModel, ChainKind, Innermost, MultiLabelModel};
use crate::numeric::sort::sorted_set;

/// Beyond these log-odds a probability has too few digits to give them back.
const SATURATED: f64 = 30.0;

/// One row, as the links of a linear model read it.
pub(super) struct LinearRow<'m> {
    chains: Vec<&'m LinkSequence>,
    /// The inputs of the usual row that are not 0.
    usual: Vec<(usize, f64)>,
    /// Each input that differs from those: its index, the difference, and the caller's feature that it stands for.
    inputs: Vec<(usize, f64, usize)>,
    pieces: Vec<Piece>,
}

impl<'m> LinearRow<'m> {
    /// `None` if a link is not linear, the scores are votes, or a step mixes features.
    pub(super) fn new(
        model: &'m AnyModel,
        raw: &Features<'_>,
        x: &Features<'_>,
    ) -> Result<Option<Self>> {
        let innermost = Innermost::of(model);
        let Some(chains) = linear_chains(innermost.model) else {
            return Ok(None);
        };
        let input = |(input, value)| Some((input, value, innermost.source_column(input)?));
        let usual = innermost.transform(usual_row(model.schema(), x))?;
        let row = (innermost.model.schema()).fenced(innermost.transform(x.view())?);
        let inputs = differences(&row, &usual).into_iter();
        let Some(inputs) = inputs.map(input).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let sources = sorted_set(inputs.iter().map(|it| it.2).collect());
        let pieces = pieces(model.schema(), raw, x, sources.into_iter());
        Ok(Some(Self {
            chains,
            usual: usual.row(0).collect(),
            inputs,
            pieces,
        }))
    }

    /// `all` has every label's tag, in label order.
    pub(super) fn explain(&self, label: usize, all: &[Tag]) -> Result<Explanation> {
        let (share, mut baseline) = (1.0 / self.chains.len() as f64, 0.0);
        let (mut of_features, mut of_parents) =
            (BTreeMap::<usize, f64>::new(), BTreeMap::<usize, f64>::new());
        for chain in &self.chains {
            let link = chain.link_of(label);
            let linear = link.linear()?;
            let usual = self
                .usual
                .iter()
                .map(|&(input, value)| value * linear.weight(input));
            baseline += share * (linear.intercept() + usual.sum::<f64>());
            for &(input, value, source) in &self.inputs {
                *of_features.entry(source).or_default() += share * value * linear.weight(input);
            }
            for (input, &parent) in (chain.schema().nfeatures()..).zip(link.parents()) {
                *of_parents.entry(parent).or_default() += share * linear.weight(input);
            }
        }
        let of_share =
            |(feature, share): &(usize, f64)| share * of_features.get(feature).unwrap_or(&0.0);
        let effect = |piece: &Piece| piece.effect(piece.shares.iter().map(of_share).sum());
        let mut effects: Vec<Effect> = self.pieces.iter().map(effect).collect();

        let chance = |parent: usize| {
            all[parent]
                .probability
                .unwrap_or(f64::from(all[parent].score > 0.0))
        };
        let mean = |(&parent, weight): (&usize, &f64)| weight * chance(parent);
        let variance = |(&parent, weight): (&usize, &f64)| {
            weight * weight * chance(parent) * (1.0 - chance(parent))
        };
        let expected =
            baseline + of_features.values().sum::<f64>() + of_parents.iter().map(mean).sum::<f64>();
        // The marginal's log-odds differ from the mean log-odds, to second order, by a multiple of the
        // parents' variances.
        let (mut tag, spread) = (
            all[label].clone(),
            of_parents.iter().map(variance).sum::<f64>(),
        );
        if spread == 0.0 || tag.score.abs() > SATURATED {
            tag.score = expected;
        }
        effects.extend(of_parents.iter().map(|parent| Effect {
            kind: EffectKind::Label,
            name: all[*parent.0].name.clone(),
            amount: mean(parent)
                + (tag.score - expected) * (variance(parent) / spread.max(f64::MIN_POSITIVE)),
        }));
        Ok(Explanation {
            tag,
            baseline,
            effects,
        })
    }
}

fn linear_chains(model: &dyn MultiLabelModel) -> Option<Vec<&LinkSequence>> {
    let model = model.structure().chains()?;
    // A vote of margins is no mean of the chains' scores.
    let is_vote = model.kind == ChainKind::Ensemble && !model.gives_probabilities();
    let chains = model.sequences();
    let mut links = chains.iter().flat_map(|chain| chain.links());
    (!is_vote && links.all(|link| link.model().as_linear().is_some())).then_some(chains)
}
