//! Teisseyre's margin loss, and his stability bound on it.

use std::collections::HashMap;

use ndarray::Array2;

use super::bound::{Assumption, Bound, admit, require_delta, squared_norm, unmet};
use crate::data::{AsTrainingSet, Features};
use crate::error::{Result, require_positive};
use crate::fit::estimator::ClassifierChain;
use crate::model::MultiLabelModel;
use crate::model::inference::Inference;
use crate::model::link::{BinaryModel, Inputs, LinearModel, Link};
use crate::numeric::logistic::sigmoid;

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
    let (x, y) = admit(chain.schema(), &data)?;
    let exact = chain.clone().with_inference(Inference::exact())?;
    let (mut loss, mut total) = (0.0, 0.0);
    for (row, sets) in exact.distribution(&x)?.likeliest(2)?.iter().enumerate() {
        let runner_up = sets.get(1).map_or(0.0, |set| set.probability);
        let is_likeliest = y.row(row).iter().eq(&sets[0].labels);
        let lead = if is_likeliest {
            sets[0].probability - runner_up
        } else {
            0.0
        };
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
    require_delta(delta)?;
    let data = data.as_training_set()?;
    let (x, y) = admit(chain.schema(), &data)?;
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
    let l2 = penalties
        .iter()
        .map(|penalty| penalty.1)
        .reduce(f64::min)
        .unwrap_or(0.0);
    let (n, k) = (x.nrows() as f64, y.ncols() as f64);
    let beta = 4.0 * k * (squared_radius + k) / (l2 * n * gamma);
    let deviation = (4.0 * n * beta + 1.0) * (-delta.ln() / (2.0 * n)).sqrt();
    Ok(Bound {
        value: training_loss + 2.0 * beta + deviation,
        training_loss,
        radius: squared_radius.sqrt(),
        complexity: beta,
        unmet: unmet([
            (Assumption::UnweightedRows, data.weights().is_none()),
            (Assumption::RidgePenalty, l2 > 0.0),
            (
                Assumption::FixedPenalty,
                penalties.windows(2).all(|pair| pair[0] == pair[1]),
            ),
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
