//! Liu & Tsang's and Teisseyre's error bounds, with the assumptions that the model and data fail.

use std::collections::HashMap;
use std::f64::consts::E;
use std::fmt::{self, Display};

use ndarray::{Array2, Axis};

use crate::data::{AsTrainingSet, Features, Schema, TrainingSet};
use crate::error::{Result, require_open_share, require_positive};
use crate::evaluation::validation::label_order;
use crate::model::{
    BinaryModel, ClassifierChain, Inference, Inputs, LinearModel, Link, MultiLabelModel,
};
use crate::numeric::sigmoid;

/// A bound on a chain's expected loss, from [`margin_bound`] or [`ccnet_bound`]. It prints as a verdict.
///
/// Both theorems assume rows drawn independently, and no future row outside `radius`. Data cannot
/// show either.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bound {
    /// What the theorem's formula gives. It may be infinite.
    pub value: f64,
    /// The same loss on the training rows.
    pub training_loss: f64,
    /// The largest norm of a training row: Liu & Tsang's R, or Teisseyre's L.
    pub radius: f64,
    /// The model's part in the formula: the margin cost Q′, or the stability β.
    pub complexity: f64,
    /// The theorem's assumptions that do not hold. With any, `value` guarantees nothing.
    pub unmet: Vec<Assumption>,
}

impl Bound {
    /// Whether the value is 1 or more, which no loss exceeds anyway. On real data it usually is.
    pub fn is_vacuous(&self) -> bool {
        self.value >= 1.0
    }
}

impl Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (value, training_loss) = (self.value, self.training_loss);
        write!(f, "bound {value:.3} (training loss {training_loss:.3})")?;
        if self.is_vacuous() {
            write!(f, ": vacuous, since no loss exceeds 1")?;
        }
        for assumption in &self.unmet {
            write!(f, "\n  does not apply: it assumes that {assumption}")?;
        }
        Ok(())
    }
}

/// Something that a [`Bound`] assumes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Assumption {
    /// The rows have no weights.
    UnweightedRows,
    /// Every link classifies every training row correctly.
    NoTrainingErrors,
    /// λ₂ is above 0.
    RidgePenalty,
    /// All links share a penalty. One chosen from the data breaks the theorem, and shows here
    /// unless every link chose the same.
    FixedPenalty,
    /// Every coefficient is penalised, so there is no free intercept.
    NoIntercept,
    /// The weights minimise the objective on these rows as they are: neither standardised nor
    /// balanced.
    PlainObjective,
}

impl Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnweightedRows => "the rows have no weights",
            Self::NoTrainingErrors => "every training row is classified correctly",
            Self::RidgePenalty => "the L2 penalty is above 0",
            Self::FixedPenalty => "all links share one penalty, fixed in advance",
            Self::NoIntercept => "there is no unpenalised intercept",
            Self::PlainObjective => {
                "the weights are optimal for these rows, neither standardised nor balanced"
            }
        })
    }
}

fn unmet(checks: &[(Assumption, bool)]) -> Vec<Assumption> {
    checks.iter().filter(|it| !it.1).map(|it| it.0).collect()
}

/// The data's features and labels as a model with this schema has them, matched by name if both
/// sides have names.
fn conformed<'a>(
    schema: &Schema,
    data: &'a TrainingSet<'_>,
) -> Result<(Features<'a>, Array2<bool>)> {
    let x = schema.conform(data.records())?;
    x.require_finite()?;
    data.require_known()?;
    let order = label_order(schema, data.schema())?;
    let y = data.targets().select(Axis(1), &order[..schema.nlabels()]);
    Ok((x, y))
}

fn squared_norm(cells: impl Iterator<Item = (usize, f64)>) -> f64 {
    cells.map(|(_, value)| value * value).sum()
}

/// Liu & Tsang's Theorem 1, for a chain of `q` linear links and the `m` rows that it was fitted to.
///
/// If the chain gets every row right, then with probability `1 − delta` the share of new rows
/// with any label wrong is at most
///
/// `(130R²/m)·(Q′·log₂(8em)·log₂(32m) + log₂(2(2m)^q/δ))`.
///
/// `R` is the largest norm of a link's inputs, and `Q′ = Σ 1/γ²`. The proof needs the geometric
/// margin, so `γ` is the distance from a link's hyperplane to its nearest training row. A link
/// with errors has no such margin, and is given the nominal `1/‖w‖`. In the last term `R` is
/// taken as at least 1, or else shrinking the features would shrink the bound to 0.
///
/// ```
/// use linfa_multilabel::{analysis, presets, synthetic::CcnetData};
///
/// let data = CcnetData::new(200).generate()?;
/// let bound = analysis::margin_bound(&presets::ccnet().fit(&data)?, &data, 0.05)?;
/// assert!(bound.is_vacuous());
/// assert_eq!(bound.unmet, [analysis::Assumption::NoTrainingErrors]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// If a link is not linear, `delta` is not between 0 and 1, or the data does not fit the chain.
pub fn margin_bound(
    chain: &ClassifierChain,
    data: &dyn AsTrainingSet,
    delta: f64,
) -> Result<Bound> {
    require_open_share("delta", delta)?;
    let data = data.as_training_set()?;
    let (x, y) = conformed(chain.schema(), &data)?;
    let mut is_wrong = vec![false; x.nrows()];
    let (mut cost, mut squared_radius) = (0.0, 0.0_f64);
    for link in chain.links() {
        let (model, inputs) = (link.linear()?, Inputs::new(&x, y.view(), link.parents()));
        let mut least_margin = f64::INFINITY;
        for (row, &score) in model.decision_function(&inputs)?.iter().enumerate() {
            let truth = y[[row, link.label()]];
            is_wrong[row] |= (score > 0.0) != truth;
            least_margin = least_margin.min(if truth { score } else { -score });
            squared_radius = squared_radius.max(squared_norm(inputs.row(row)));
        }
        let margin = Some(least_margin).filter(|&it| it > 0.0).unwrap_or(1.0);
        let scaled = |(input, weight): (usize, f64)| (input, weight / margin);
        cost += squared_norm(model.nonzero_weights().map(scaled));
    }
    let (m, q) = (x.nrows() as f64, y.ncols() as f64);
    let capacity = cost * (8.0 * E * m).log2() * (32.0 * m).log2();
    let confidence = 1.0 + q * (2.0 * m).log2() - delta.log2();
    let training_loss = is_wrong.iter().filter(|&&wrong| wrong).count() as f64 / m;
    Ok(Bound {
        value: 130.0 / m * (squared_radius * capacity + squared_radius.max(1.0) * confidence),
        training_loss,
        radius: squared_radius.sqrt(),
        complexity: cost,
        unmet: unmet(&[
            (Assumption::UnweightedRows, data.weights().is_none()),
            (Assumption::NoTrainingErrors, training_loss == 0.0),
        ]),
    })
}

/// CCnet's margin loss: the weighted mean over the rows of a smoothed subset loss.
///
/// Let `g` be the probability of a row's true label set, less that of the likeliest other set.
/// The loss is 1 for `g < 0`, `1 − g/γ` up to `gamma`, and then 0.
///
/// # Errors
/// If the links give no probabilities, `gamma` is not above 0, the data does not fit the chain, or
/// the exact search for a row's likeliest sets exceeds its default budget.
pub fn margin_loss(chain: &ClassifierChain, data: &dyn AsTrainingSet, gamma: f64) -> Result<f64> {
    require_positive("gamma", gamma)?;
    let data = data.as_training_set()?;
    let (x, y) = conformed(chain.schema(), &data)?;
    let exact = chain.clone().with_inference(Inference::exact())?;
    let (mut loss, mut total) = (0.0, 0.0);
    for (row, sets) in exact.distribution(&x)?.likeliest(2)?.iter().enumerate() {
        let runner_up = sets.get(1).map_or(0.0, |set| set.probability);
        let is_likeliest = y.row(row).iter().eq(&sets[0].labels);
        let lead = f64::from(is_likeliest) * (sets[0].probability - runner_up);
        loss += data.weight(row) * (1.0 - lead / gamma).max(0.0);
        total += data.weight(row);
    }
    Ok(loss / total)
}

/// Teisseyre's bound on the expected [`margin_loss`] of a CCnet chain with `K` labels, from the
/// `n` rows that it was fitted to.
///
/// With `‖x‖ ≤ L`, replacing one row changes the loss by at most `β = 4K(L² + K)/(λ₂nγ)`. So with
/// probability `1 − delta`, the expected loss is at most
///
/// `training loss + 2β + (4nβ + 1)·√(ln(1/δ)/(2n))`.
///
/// The theorem needs the label order and the penalty fixed in advance, and every coefficient
/// penalised as it is. The learner below meets that.
///
/// ```
/// use linfa_multilabel::{synthetic::CcnetData, *};
///
/// let data = CcnetData::new(200).generate()?;
/// let learner = ElasticNet::new().penalties(0.01, 0.1).standardize(false).intercept(false);
/// let chain = ClassifierChain::params(learner).fit(&data)?;
/// let bound = analysis::ccnet_bound(&chain, &data, 0.1, 0.05)?;
/// assert!(bound.unmet.is_empty() && bound.is_vacuous());
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As [`margin_loss`], and if a link is not linear or `delta` is not between 0 and 1.
#[doc(alias = "stability_bound")]
pub fn ccnet_bound(
    chain: &ClassifierChain,
    data: &dyn AsTrainingSet,
    gamma: f64,
    delta: f64,
) -> Result<Bound> {
    require_open_share("delta", delta)?;
    let data = data.as_training_set()?;
    let (x, y) = conformed(chain.schema(), &data)?;
    let training_loss = margin_loss(chain, &data, gamma)?;
    let norms = (0..x.nrows()).map(|row| squared_norm(x.row(row)));
    let squared_radius = norms.fold(0.0, f64::max);
    let (mut penalties, mut has_intercept, mut is_plain) = (Vec::new(), false, true);
    for link in chain.links() {
        let model = link.linear()?;
        has_intercept |= model.intercept() != 0.0;
        if link.constant_value().is_none() {
            penalties.push(model.penalty().unwrap_or_default());
            is_plain &= is_optimal(link, model, &x, &y)?;
        }
    }
    let least_l2 = penalties.iter().map(|it| it.1).reduce(f64::min);
    let l2 = least_l2.unwrap_or(0.0);
    let is_fixed = penalties.windows(2).all(|it| it[0] == it[1]);
    let (n, k) = (x.nrows() as f64, y.ncols() as f64);
    let beta = 4.0 * k * (squared_radius + k) / (l2 * n * gamma);
    let deviation = (4.0 * n * beta + 1.0) * (-delta.ln() / (2.0 * n)).sqrt();
    Ok(Bound {
        value: training_loss + 2.0 * beta + deviation,
        training_loss,
        radius: squared_radius.sqrt(),
        complexity: beta,
        unmet: unmet(&[
            (Assumption::UnweightedRows, data.weights().is_none()),
            (Assumption::RidgePenalty, l2 > 0.0),
            (Assumption::FixedPenalty, is_fixed),
            (Assumption::NoIntercept, !has_intercept),
            (Assumption::PlainObjective, is_plain),
        ]),
    })
}

/// Whether the weights meet the optimality conditions of the theorem's objective. A model does not
/// record how it was trained, and this holds or fails whatever the learner was.
fn is_optimal(
    link: &Link,
    model: &LinearModel,
    x: &Features<'_>,
    y: &Array2<bool>,
) -> Result<bool> {
    const TOLERANCE: f64 = 1e-5;
    let inputs = Inputs::new(x, y.view(), link.parents());
    let nrows = x.nrows() as f64;
    // The slope and the mean square of each input that occurs or has a weight.
    let weighted = model.nonzero_weights();
    let mut sums: HashMap<_, _> = weighted.map(|(input, _)| (input, (0.0, 0.0))).collect();
    for (row, &score) in model.decision_function(&inputs)?.iter().enumerate() {
        let residual = f64::from(y[[row, link.label()]]) - sigmoid(score);
        for (input, value) in inputs.row(row) {
            let (slope, square): &mut (f64, f64) = sums.entry(input).or_default();
            *slope += residual * value / nrows;
            *square += value * value / nrows;
        }
    }
    let (l1, l2) = model.penalty().unwrap_or_default();
    Ok(sums.into_iter().all(|(input, (slope, square))| {
        let weight = model.weight(input);
        let pull = slope - 2.0 * l2 * weight;
        let excess = if weight == 0.0 {
            pull.abs() - l1
        } else {
            (pull - l1.copysign(weight)).abs()
        };
        excess <= TOLERANCE * square.sqrt()
    }))
}
