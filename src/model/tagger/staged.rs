//! Carrying the explanation of a margin through a second stage.

use super::explanation::{Effect, EffectKind, Explanation, Tag};
use crate::data::Features;
use crate::error::Result;
use crate::model::{ClueReader, Clues, LinkSequence, SecondStage};

/// Effects that cancel to within this have the stage's slope over this distance.
const LEAST_CHANGE: f64 = 1e-6;

/// One row and the usual row, as a second stage reads them.
pub(super) struct StagedRow<'m> {
    stage: &'m SecondStage,
    /// By label.
    clues: Vec<Clues>,
    usual: Vec<Clues>,
}

impl<'m> StagedRow<'m> {
    pub(super) fn new(
        stage: &'m SecondStage,
        chain: &LinkSequence,
        row: &Features<'_>,
        usual: &Features<'_>,
    ) -> Result<Self> {
        let mut reader = ClueReader::new(stage);
        let mut read = |x: &Features<'_>| {
            let margins = chain.greedy_scores(x)?.row(0).to_vec();
            Result::<_>::Ok(reader.read(&margins, x, 0).to_vec())
        };
        Ok(Self {
            stage,
            clues: read(row)?,
            usual: read(usual)?,
        })
    }

    /// Whether the links after `label` read it as present.
    pub(super) fn is_passed_on(&self, label: usize) -> bool {
        self.clues[label].margin > 0.0
    }

    /// Goes from the usual row's clues to this row's: first the margin, whose effects are scaled to what it
    /// adds, then the name, then the name's cosine, which is the encoder's doing, and then the other tags.
    pub(super) fn explain(&self, of_margin: Explanation, tag: Tag) -> Explanation {
        let (label, start) = (tag.index, of_margin.baseline);
        let (own, usual) = (self.clues[label], self.usual[label]);
        let score = |margin, name| {
            self.stage.score(
                label,
                &Clues {
                    margin,
                    name,
                    ..usual
                },
            )
        };
        let change = Some(own.margin - start).filter(|it| it.abs() > LEAST_CHANGE);
        let (baseline, change) = (score(start, usual.name), change.unwrap_or(LEAST_CHANGE));
        let slope = (score(start + change, usual.name) - baseline) / change;

        let mut effects = of_margin.effects;
        effects.iter_mut().for_each(|effect| effect.amount *= slope);
        let with_name = score(own.margin, own.name);
        let with_cosine = Clues {
            margin: own.margin,
            name: own.name,
            cosine: own.cosine,
            ..usual
        };
        let with_cosine = self.stage.score(label, &with_cosine);
        if let Some(effect) = effects.iter_mut().find(|it| it.kind == EffectKind::Encoder) {
            effect.amount += with_cosine - with_name;
        }
        effects.push(Effect {
            kind: EffectKind::Name,
            name: tag.name.clone(),
            amount: with_name - score(own.margin, usual.name),
        });
        effects.push(Effect {
            kind: EffectKind::OtherTags,
            name: "the other tags".into(),
            amount: tag.score - with_cosine,
        });
        Explanation {
            tag,
            baseline,
            effects,
        }
    }
}
