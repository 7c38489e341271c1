//! Asking a fitted model about one row: its tags by name, and the reasons for them.

mod effects;
mod explanation;
mod row;
mod staged;

use effects::LinearRow;
use explanation::Scores;

use super::{AnyModel, Innermost, MultiLabelModel, ranked, required};
use crate::data::{AsFeatures, Features, Term, first_copies};
use crate::error::Result;
use crate::numeric::sort_by_value;
use crate::parallel;

pub use explanation::{Effect, EffectKind, Explanation, Tag};
pub use row::AsRow;

/// Any fitted model, asked about one string or [row](AsRow) at a time. It answers with tags by name.
///
/// Cloning is cheap, and threads can share one.
///
/// ```
/// # #[cfg(feature = "text")] {
/// use linfa_multilabel::*;
///
/// let texts = ["late parcel", "lost parcel", "wrong invoice", "unpaid invoice"];
/// let data = MultiLabelData::from_tags(texts, [["delivery"], ["delivery"], ["billing"], ["billing"]])?;
/// let tagger = Tagger::new(presets::pcc().fit(&data)?);
///
/// let top = tagger.top("Where is my parcel?", 1)?;
/// assert_eq!(top[0].name, "delivery");
/// assert!(top[0].probability > Some(0.5));
///
/// let why = &tagger.explain("Is this invoice right?", 1)?[0];
/// assert_eq!((&*why.tag.name, &*why.effects[0].name), ("billing", "invoice"));
/// # }
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tagger {
    model: AnyModel,
}

impl Tagger {
    /// Wraps a model, such as one that `load` gave.
    pub fn new(model: impl MultiLabelModel) -> Self {
        let model = AnyModel::new(model);
        Self { model }
    }

    /// The model.
    pub fn model(&self) -> &AnyModel {
        &self.model
    }

    /// The `k` likeliest tags, likeliest first, or all if there are fewer. A parent comes before its children, and other ties go to the earlier label.
    ///
    /// # Errors
    /// If the row does not suit the model, as for [`Schema::admit`](crate::Schema::admit).
    #[doc(alias = "top_k")]
    pub fn top(&self, row: impl AsRow, k: usize) -> Result<Vec<Tag>> {
        Ok(self
            .top_each(&row.to_features(self.model.schema())?, k)?
            .remove(0))
    }

    /// [`Self::top`] for each of many rows, on all threads. It never holds all the rows' scores at once.
    ///
    /// # Errors
    /// As [`Self::top`].
    pub fn top_each(&self, x: &dyn AsFeatures, k: usize) -> Result<Vec<Vec<Tag>>> {
        let x = self.input(x)?;
        let step = parallel::rows_per_block(self.model.nlabels());
        if x.nrows() <= step {
            return self.top_of_block(&x, k);
        }
        let blocks = parallel::try_map(x.nrows().div_ceil(step), |block| {
            let rows = Vec::from_iter(block * step..x.nrows().min((block + 1) * step));
            self.top_of_block(&x.select_rows(&rows)?, k)
        })?;
        Ok(blocks.into_iter().flatten().collect())
    }

    fn top_of_block(&self, x: &Features<'_>, k: usize) -> Result<Vec<Vec<Tag>>> {
        let scores = Scores::of(&self.model, x, false)?;
        let top = |row: usize| {
            let labels = ranked(scores.scores.row(row), k).into_iter();
            labels.map(|label| self.tag(&scores, row, label)).collect()
        };
        Ok((0..scores.scores.nrows()).map(top).collect())
    }

    /// The tags that the model's own rule predicts, likeliest first. There may be none.
    ///
    /// # Errors
    /// As [`Self::top`].
    pub fn predict(&self, row: impl AsRow) -> Result<Vec<Tag>> {
        let raw = row.to_features(self.model.schema())?;
        let mut scores = Scores::of(&self.model, &self.input(&raw)?, true)?;
        let predicted = required(scores.labels.take())?;
        let mut labels = ranked(scores.scores.row(0), usize::MAX);
        labels.retain(|&label| predicted.get([0, label]) == Some(&true));
        Ok(labels.iter().map(|&it| self.tag(&scores, 0, it)).collect())
    }

    /// Whether the model has text columns, and knows no term of the row's. Without an encoder or other columns, its tags are then those
    /// of an empty text, unless the text has a tag's name. That tells of another language, or of text unlike the training rows.
    ///
    /// # Errors
    /// As [`Self::top`].
    #[doc(alias = "out of vocabulary", alias = "unknown")]
    pub fn knows_no_term(&self, row: impl AsRow) -> Result<bool> {
        let (schema, raw) = (self.model.schema(), row.to_features(self.model.schema())?);
        let x = schema.conform(&raw)?;
        let mut known = None;
        for (column, start) in schema.columns.iter().flat_map(|all| all.with_starts()) {
            if let Some(vocabulary) = column.vocabulary() {
                let mut offsets = x.row(0).filter_map(|cell| cell.0.checked_sub(start));
                // Punctuation is in texts of any language.
                *known.get_or_insert(false) |=
                    offsets.any(|at| vocabulary.term(at).is_some_and(Term::says_something));
            }
        }
        Ok(known == Some(false))
    }

    /// The `count` rows of `x` that are most worth labelling next, the most useful first. They are those whose likeliest
    /// tag is least likely. Of rows that are copies, only the first is given.
    ///
    /// # Errors
    /// As [`Self::top`].
    #[doc(alias = "active learning", alias = "uncertain")]
    pub fn worth_labelling(&self, x: &dyn AsFeatures, count: usize) -> Result<Vec<usize>> {
        let x = self.model.schema().features_of(x)?;
        let (top, firsts) = (self.top_each(&x, 1)?, first_copies(&x));
        let is_first = |&row: &usize| firsts.as_ref().is_none_or(|firsts| firsts[row] == row);
        let mut rows = Vec::from_iter((0..top.len()).filter(is_first));
        sort_by_value(&mut rows, |&row| top[row][0].score);
        rows.truncate(count);
        Ok(rows)
    }

    /// The tags of [`Self::top`], each with the words, features and earlier labels that moved it. Those and
    /// the baseline add up to its score.
    ///
    /// The baseline is the score of a row that has each feature's training mean, and no words. So a value below the mean
    /// has the opposite effect of one above it. A missing cell has none.
    ///
    /// For linear links, an effect is a weight times its input's difference from that row. An ensemble
    /// that gives probabilities has its chains' mean weights. An earlier label's input is its prediction, or its
    /// probability if it has one: then the labels also share the difference that their uncertainty makes.
    ///
    /// A second stage scales those effects to what the margin adds to the log-odds. It has two more: the match of the tag's
    /// name with the text, and the other tags, which may go with it or compete with it.
    ///
    /// All that an [`Encoder`](crate::Encoder) adds is one effect, and so is a vector of your own.
    ///
    /// For any other model, an effect is the change in
    /// the score as its word or feature is added, averaged over four orders, which estimates its Shapley value.
    /// What acts through an earlier label is then counted for the word or feature.
    ///
    /// # Errors
    /// As [`Self::top`].
    pub fn explain(&self, row: impl AsRow, k: usize) -> Result<Vec<Explanation>> {
        let raw = row.to_features(self.model.schema())?;
        let x = self.model.schema().conform(&raw)?;
        let is_raw = Innermost::of(&self.model).reads_raw_text();
        let scores = Scores::of(&self.model, if is_raw { &raw } else { &x }, false)?;
        let all: Vec<Tag> = (0..self.model.nlabels())
            .map(|label| self.tag(&scores, 0, label))
            .collect();
        let labels = ranked(scores.scores.row(0), k).into_iter();
        let mut explanations: Vec<Explanation> = match LinearRow::new(&self.model, &raw, &x)? {
            Some(linear) => labels
                .map(|label| linear.explain(label, &all))
                .collect::<Result<_>>()?,
            None => effects::explain_by_shapley(
                &self.model,
                &raw,
                &x,
                labels.map(|it| all[it].clone()).collect(),
            )?,
        };
        for Explanation { effects, .. } in &mut explanations {
            effects.retain(|effect| effect.amount != 0.0);
            sort_by_value(effects, |effect| -effect.amount.abs());
        }
        Ok(explanations)
    }

    /// The rows, as the model reads them quickest.
    fn input<'a>(&self, x: &'a dyn AsFeatures) -> Result<Features<'a>> {
        match Innermost::of(&self.model).reads_raw_text() {
            true => self.model.schema().features_of(x),
            false => self.model.schema().conform(x),
        }
    }

    fn tag(&self, scores: &Scores, row: usize, label: usize) -> Tag {
        Tag {
            index: label,
            name: (self.model.schema().label(label).name).unwrap_or_else(|| label.to_string()),
            probability: scores.probabilities.as_ref().map(|all| all[[row, label]]),
            score: scores.scores[[row, label]],
        }
    }
}
