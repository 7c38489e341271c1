//! Liu & Tsang's bound on a chain's subset error.

use std::f64::consts::E;

use super::bound::{Assumption, Bound, admit, require_delta, squared_norm, unmet};
use crate::data::AsTrainingSet;
use crate::error::Result;
use crate::fit::estimator::ClassifierChain;
use crate::model::MultiLabelModel;
use crate::model::link::{BinaryModel, Inputs};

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
    require_delta(delta)?;
    let data = data.as_training_set()?;
    let (x, y) = admit(chain.schema(), &data)?;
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
        let margin = if least_margin > 0.0 {
            least_margin
        } else {
            1.0
        };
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
        unmet: unmet([
            (Assumption::UnweightedRows, data.weights().is_none()),
            (Assumption::NoTrainingErrors, training_loss == 0.0),
        ]),
    })
}
