//! An error bound, with the assumptions that the model and data fail.

use std::fmt::{self, Display};

use ndarray::{Array2, Axis};

use crate::data::{Features, Schema, TrainingSet};
use crate::error::{Error, Result};
use crate::evaluation::validation::label_order;

/// A bound on a chain's expected loss, from [`margin_bound`](super::margin_bound) or
/// [`ccnet_bound`](super::ccnet_bound). It prints as a verdict.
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

pub(super) fn unmet(checks: impl IntoIterator<Item = (Assumption, bool)>) -> Vec<Assumption> {
    let failed = checks.into_iter().filter(|(_, holds)| !holds);
    failed.map(|(assumption, _)| assumption).collect()
}

pub(super) fn require_delta(delta: f64) -> Result<()> {
    if delta > 0.0 && delta < 1.0 {
        return Ok(());
    }
    Err(Error::invalid_parameter(
        "delta",
        delta,
        "above 0 and below 1",
    ))
}

/// The data's features and labels as a model with this schema has them, matched by name if both
/// sides have names.
pub(super) fn admit<'a>(
    schema: &Schema,
    data: &'a TrainingSet<'_>,
) -> Result<(Features<'a>, Array2<bool>)> {
    let x = schema.conform(data.records())?;
    x.require_finite()?;
    data.require_known()?;
    let order = label_order(schema, data.schema())?;
    Ok((
        x,
        data.targets().select(Axis(1), &order[..schema.nlabels()]),
    ))
}

pub(super) fn squared_norm(cells: impl Iterator<Item = (usize, f64)>) -> f64 {
    cells.map(|(_, value)| value * value).sum()
}
