//! What a tagger answers, and the scores that it ranks by.

use std::fmt::{self, Display};

use ndarray::Array2;

use crate::data::Features;
use crate::error::Result;
use crate::model::{AnyModel, MultiLabelModel, Needs, require_numbers, require_probabilities};
use crate::numeric::log_odds;

/// How many effects an explanation prints.
const SHOWN: usize = 8;

/// A label, with what a model makes of it for one row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tag {
    /// The label's index.
    pub index: usize,
    /// Its name, or else its index as text.
    pub name: String,
    /// Its probability, if the model gives those.
    pub probability: Option<f64>,
    /// What tags are ranked by: the log-odds of that probability, or else the model's `decision_function`.
    /// For a model of text that 0.2.0's `auto` saved, it is the log-odds before the last step of the calibration.
    pub score: f64,
}

/// Why a tag has its score. See [`Tagger::explain`](crate::Tagger::explain).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The tag. Its score is the baseline plus all the effects.
    pub tag: Tag,
    /// The part of the score that nothing in the row accounts for.
    pub baseline: f64,
    /// Those that are not 0, the largest in size first.
    pub effects: Vec<Effect>,
}

/// What one thing added to a tag's score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// What kind of thing it is.
    pub kind: EffectKind,
    /// The word, as `column:word` if there are several text columns, or the feature's or label's name.
    pub name: String,
    /// Below 0 if it speaks against the tag.
    pub amount: f64,
}

/// The kinds of thing that move a score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EffectKind {
    /// A word, mark or emoji, with its share of every term that overlaps it.
    Word,
    /// A number, a category or a whole vector, compared with the training rows' mean.
    Feature,
    /// An earlier label of the chain.
    Label,
    /// The words and features beyond the 100 that a non-linear model is asked about one by one.
    Others,
    /// The match of the tag's name, or of its description, with the text.
    Name,
    /// The row's other likely tags, as a second stage weighs them, or as a hierarchy or an exclusive group limits this one by them.
    OtherTags,
    /// All that an encoder makes of the text, including its likeness to the tag's name.
    Encoder,
}

impl Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.probability {
            Some(probability) => write!(f, "{} ({:.1}%)", self.name, 100.0 * probability),
            None => write!(f, "{} ({:+.2})", self.name, self.score),
        }
    }
}

impl Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {:+.2} = baseline {:+.2}",
            self.tag, self.tag.score, self.baseline
        )?;
        let (shown, rest) = self.effects.split_at(SHOWN.min(self.effects.len()));
        for Effect { kind, name, amount } in shown {
            match kind {
                EffectKind::Word => write!(f, ", {name:?} {amount:+.2}")?,
                EffectKind::Label => write!(f, ", label {name} {amount:+.2}")?,
                EffectKind::Name => write!(f, ", name match {amount:+.2}")?,
                EffectKind::Feature
                | EffectKind::Others
                | EffectKind::OtherTags
                | EffectKind::Encoder => write!(f, ", {name} {amount:+.2}")?,
            }
        }
        if rest.is_empty() {
            return Ok(());
        }
        let sum: f64 = rest.iter().map(|effect| effect.amount).sum();
        write!(f, ", {} more {sum:+.2}", rest.len())
    }
}

/// A row of each per example.
pub(super) struct Scores {
    /// As [`Tag::score`].
    pub(super) scores: Array2<f64>,
    pub(super) probabilities: Option<Array2<f64>>,
    pub(super) labels: Option<Array2<bool>>,
}

impl Scores {
    pub(super) fn of(model: &AnyModel, x: &Features<'_>, labels: bool) -> Result<Self> {
        let outputs = model.outputs(
            x,
            Needs {
                ranking: true,
                ..Needs::new(labels, false, true)
            },
        )?;
        let (shape, names) = ((x.nrows(), model.nlabels()), model.schema().label_names());
        let mut scores = match (outputs.ranking, &outputs.probabilities) {
            (Some(ranking), _) => ranking,
            (None, Some(all)) => {
                require_probabilities(all.view(), shape, names)?;
                all.mapv(log_odds)
            }
            (None, None) => {
                let scores = model.decision_function(x)?;
                require_numbers(scores.view(), shape, names)?;
                scores
            }
        };
        (model.schema().taxonomy.iter()).for_each(|it| it.rank_parents_first(&mut scores));
        Ok(Self {
            scores,
            probabilities: outputs.probabilities,
            labels: outputs.labels,
        })
    }
}
