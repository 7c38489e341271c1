//! The effects in an explanation: exact for linear links, and otherwise estimated Shapley values.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::explanation::{Effect, EffectKind, Explanation, Scores, Tag};
use super::staged::StagedRow;
use crate::data::{FeatureMatrix, Features, Schema, SparseBuilder};
use crate::error::Result;
use crate::model::{AnyModel, ChainKind, Innermost, LinkSequence, MultiLabelModel};
use crate::numeric::{permutation, sort_by_value, sorted_set, sum_by_index, value_at};

/// Beyond these log-odds a probability has too few digits to give them back.
const SATURATED: f64 = 30.0;
/// A score that differs from its effects by more has been limited by a taxonomy.
const ROUNDING: f64 = 1e-9;

/// One row, as the links of a linear model read it.
pub(super) struct LinearRow<'m> {
    chains: Vec<&'m LinkSequence>,
    /// The inputs of the usual row that are not 0.
    usual: Vec<(usize, f64)>,
    /// Each input that differs from those: its index, the difference, and the caller's feature that it stands for.
    inputs: Vec<(usize, f64, usize)>,
    pieces: Vec<Piece>,
    staged: Option<StagedRow<'m>>,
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
        let staged = innermost
            .stage()
            .map(|stage| StagedRow::new(stage, chains[0], &row, &usual));
        Ok(Some(Self {
            staged: staged.transpose()?,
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
            let chance = match &self.staged {
                Some(staged) => staged.is_passed_on(parent).into(),
                None => tag.probability.unwrap_or(f64::from(tag.score > 0.0)),
            };
            let variance = weight * weight * chance * (1.0 - chance);
            moments.push((&tag.name, weight * chance, variance));
        }
        let of_features: f64 = of_features.iter().map(|it| it.1).sum();
        let expected = baseline + of_features + moments.iter().map(|it| it.1).sum::<f64>();
        // The marginal's log-odds differ from the mean log-odds, to second order, by a multiple of the
        // parents' variances.
        let spread: f64 = moments.iter().map(|it| it.2).sum();
        let mut tag = all[label].clone();
        let is_limited = self.staged.is_none() && self.chains[0].schema().taxonomy.is_some();
        if spread == 0.0
            && is_limited
            && (tag.score - expected).abs() > ROUNDING
            && tag.score.abs() <= SATURATED
        {
            let (kind, name) = (EffectKind::OtherTags, "the other tags".into());
            let amount = tag.score - expected;
            effects.push(Effect { kind, name, amount });
        } else if spread == 0.0 || tag.score.abs() > SATURATED {
            tag.score = expected;
        }
        for (name, mean, variance) in moments {
            let amount = mean + (tag.score - expected) * (variance / spread.max(f64::MIN_POSITIVE));
            let (kind, name) = (EffectKind::Label, name.clone());
            effects.push(Effect { kind, name, amount });
        }
        let explanation = Explanation {
            tag,
            baseline,
            effects,
        };
        Ok(match &self.staged {
            Some(staged) => staged.explain(explanation, all[label].clone()),
            None => explanation,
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

/// Each costs a prediction in each order.
const MOST_PIECES: usize = 100;
/// Each is also followed backwards, which is exact for effects of two pieces together.
const ORDERS: u64 = 2;

/// Explains any model, by adding a row's words and features to the baseline row in several orders.
/// `x` is the one row `raw`, in the model's form.
pub(super) fn explain_by_shapley(
    model: &AnyModel,
    raw: &Features<'_>,
    x: &Features<'_>,
    tags: Vec<Tag>,
) -> Result<Vec<Explanation>> {
    let usual = usual_row(model.schema(), x);
    let values = differences(x, &usual);
    let pieces = pieces(model.schema(), raw, x, values.iter().map(|it| it.0));
    let mut pieces = largest(pieces, &values);
    // A second stage reads the text itself, which is one more piece.
    let text = (!x.source_texts().is_empty()).then_some(pieces.len());
    pieces.extend(text.map(|_| Piece {
        kind: EffectKind::Name,
        name: String::new(),
        shares: Vec::new(),
    }));
    let mut explanations = Vec::new();
    for tag in tags {
        let (baseline, mut effects) = (0.0, Vec::from_iter(pieces.iter().map(|it| it.effect(0.0))));
        if let Some(text) = text {
            effects[text].name.clone_from(&tag.name);
        }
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
        let has_text = |step: usize| order[..step].iter().any(|&piece| Some(piece) == text);
        let cell = |step, whole: &Arc<str>| {
            if has_text(step) {
                whole.clone()
            } else {
                "".into()
            }
        };
        let texts = x.source_texts().iter();
        let texts = texts.map(|column| {
            (0..order.len())
                .map(|step| cell(step, &column[0]))
                .collect()
        });
        let rows = builder.finish(x.ncols()).with_source_texts(texts.collect());
        let scores = Scores::of(model, &rows, false)?.scores;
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

/// What the effects in the one row of `x` are measured from: a row of training means, with no words.
///
/// It is missing wherever `x` is, so that a cell which the model fills in has no effect.
fn usual_row(schema: &Schema, x: &Features<'_>) -> FeatureMatrix {
    let means = schema.profile.iter().flat_map(|profile| &profile.means);
    let mut cells: Vec<_> = means.copied().collect();
    cells.extend(x.row(0).filter(|cell| cell.1.is_nan()));
    Features::from_rows(x.ncols(), [sum_by_index(cells)])
}

/// By how much each feature of the one row of `x` differs from that of `usual`, if it does.
fn differences(x: &Features<'_>, usual: &Features<'_>) -> Vec<(usize, f64)> {
    let mut cells: Vec<_> = x.row(0).collect();
    cells.extend(usual.row(0).map(|(feature, value)| (feature, -value)));
    let mut differences = sum_by_index(cells);
    differences.retain(|it| it.1 != 0.0 && !it.1.is_nan());
    differences
}

/// A word or a feature, with its share of each of the model's features. Each one's shares sum to 1.
#[derive(Clone)]
struct Piece {
    kind: EffectKind,
    name: String,
    shares: Vec<(usize, f64)>,
}

impl Piece {
    fn effect(&self, amount: f64) -> Effect {
        let (kind, name) = (self.kind, self.name.clone());
        Effect { kind, name, amount }
    }
}

/// The words of `raw`, which is one row as it was given, and those of `features` that no word has.
/// Those ascend. The features of a categorical column are one piece, named after its category in `x`. So
/// are those of a vector, and those of the encoder.
fn pieces(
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
    let whole = |kind, name, features: &[Range<usize>]| Piece {
        kind,
        name,
        shares: features
            .iter()
            .cloned()
            .flatten()
            .map(|at| (at, 1.0))
            .collect(),
    };
    let embeddings = schema.embeddings();
    if !embeddings.is_empty() {
        pieces.push(whole(
            EffectKind::Encoder,
            "the encoder".into(),
            &embeddings,
        ));
    }
    for vector in schema.vectors() {
        pieces.push(whole(
            EffectKind::Feature,
            schema.vector_name(vector),
            std::slice::from_ref(vector),
        ));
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
