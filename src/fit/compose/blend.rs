//! Fitting a blend whose members and weights the user gives.

use crate::data::TrainingSet;
use crate::error::Result;
use crate::fit::estimator::forced_labels_warning;
use crate::model::{AnyEstimator, Blend, Estimator, Inference, impl_estimator, require_members};
use crate::observe::Stage;

/// The parameters of a [`Blend`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BlendParams {
    members: Vec<(f64, AnyEstimator)>,
    inference: Inference,
}

impl Blend {
    /// Parameters that have no member yet.
    pub fn params() -> BlendParams {
        BlendParams {
            members: Vec::new(),
            inference: Inference::marginal(),
        }
    }
}

impl BlendParams {
    /// Adds a member, which is fitted on all the rows. Only the ratios of the weights matter.
    pub fn member(mut self, weight: f64, estimator: impl Estimator) -> Self {
        self.members.push((weight, estimator.boxed()));
        self
    }

    /// Sets the rule by which the fitted blend predicts.
    pub fn inference(mut self, inference: Inference) -> Self {
        self.inference = inference;
        self
    }

    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<Blend> {
        data.observer().begin(Stage::Fitting, self.members.len())?;
        let fit = |(weight, member): &(f64, AnyEstimator)| {
            let model = member.train(&data.muted())?;
            data.observer().advance(1).map(|()| (*weight, model))
        };
        let members = self.members.iter().map(fit).collect::<Result<Vec<_>>>()?;
        let mut blend = Blend::from_members(members)?.with_inference(self.inference)?;
        (blend.data_warnings).extend(forced_labels_warning(self.inference, data));
        Ok(blend)
    }

    fn check(&self) -> Result<()> {
        require_members(&self.members)?;
        (self.members.iter()).try_for_each(|(_, member)| member.validate())?;
        self.inference.validate()
    }
}

impl_estimator!(BlendParams => Blend);
