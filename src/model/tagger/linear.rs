//! Explaining linear chains by their weights.

use super::causes::{Piece, differences, pieces, usual_row};
use super::explanation::{Effect, EffectKind, Explanation, Tag};
use crate::data::Features;
use crate::error::Result;
use crate::model::{AnyModel, ChainKind, Innermost, LinkSequence, MultiLabelModel};
use crate::numeric::{sorted_set, sum_by_index, value_at};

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
        let (mut of_features, mut of_parents) = (Vec::new(), Vec::new());
        for chain in &self.chains {
            let link = chain.link_of(label);
            let linear = link.linear()?;
            let usual = self.usual.iter().map(|it| it.1 * linear.weight(it.0));
            baseline += share * (linear.intercept() + usual.sum::<f64>());
            for &(input, value, source) in &self.inputs {
                of_features.push((source, share * value * linear.weight(input)));
            }
            for (input, &parent) in (chain.schema().nfeatures()..).zip(link.parents()) {
                of_parents.push((parent, share * linear.weight(input)));
            }
        }
        let (of_features, of_parents) = (sum_by_index(of_features), sum_by_index(of_parents));
        let of_share = |&(feature, share): &(usize, f64)| share * value_at(&of_features, feature);
        let effect = |piece: &Piece| piece.effect(piece.shares.iter().map(of_share).sum());
        let mut effects: Vec<Effect> = self.pieces.iter().map(effect).collect();

        // Each parent's mean effect, and the variance of that.
        let mut moments = Vec::new();
        for (parent, weight) in of_parents {
            let tag = &all[parent];
            let chance = tag.probability.unwrap_or(f64::from(tag.score > 0.0));
            let variance = weight * weight * chance * (1.0 - chance);
            moments.push((&tag.name, weight * chance, variance));
        }
        let of_features: f64 = of_features.iter().map(|it| it.1).sum();
        let expected = baseline + of_features + moments.iter().map(|it| it.1).sum::<f64>();
        // The marginal's log-odds differ from the mean log-odds, to second order, by a multiple of the
        // parents' variances.
        let spread: f64 = moments.iter().map(|it| it.2).sum();
        let mut tag = all[label].clone();
        if spread == 0.0 || tag.score.abs() > SATURATED {
            tag.score = expected;
        }
        for (name, mean, variance) in moments {
            let amount = mean + (tag.score - expected) * (variance / spread.max(f64::MIN_POSITIVE));
            let (kind, name) = (EffectKind::Label, name.clone());
            effects.push(Effect { kind, name, amount });
        }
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
