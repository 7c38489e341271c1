//! One fitted link, and its cost.

use std::any::Any;
use std::sync::Arc;

use super::{BinaryModel, Line, LinearModel};
use crate::data::Schema;
use crate::error::{Error, Result, require_count};
use crate::numeric::CERTAIN_SCORE;
use crate::warning::Warning;

/// How a link's margin γ is measured. Its cost is 1/γ².
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Margin {
    /// γ = 1/‖w‖², as in equation 1 of Liu & Tsang. The cost is ‖w‖⁴.
    #[default]
    Published,
    /// γ = 1/‖w‖, the distance to the hyperplane. The cost is ‖w‖².
    Geometric,
}

impl Margin {
    /// A link's cost is its weight norm to this power.
    pub(crate) fn power(self) -> i32 {
        match self {
            Self::Published => 4,
            Self::Geometric => 2,
        }
    }
}

/// The fitted classifier of one label, with the parent labels that it reads.
#[derive(Clone)]
pub struct Link {
    label: usize,
    parents: Vec<usize>,
    nfeatures: usize,
    model: Arc<dyn BinaryModel>,
    constant: Option<bool>,
    /// A loaded link gets its model's.
    pub(crate) origin: Option<Arc<Origin>>,
}

/// What the links of one fit know of their training data.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) schema: Schema,
    pub(crate) warnings: Vec<Warning>,
}

impl Link {
    pub(crate) fn fitted(
        label: usize,
        parents: Vec<usize>,
        nfeatures: usize,
        model: Arc<dyn BinaryModel>,
    ) -> Self {
        Self {
            label,
            parents,
            nfeatures,
            model,
            constant: None,
            origin: None,
        }
    }

    pub(crate) fn constant(
        label: usize,
        parents: Vec<usize>,
        nfeatures: usize,
        value: bool,
    ) -> Self {
        let score = if value { CERTAIN_SCORE } else { -CERTAIN_SCORE };
        let model = LinearModel::constant(nfeatures + parents.len(), score);
        Self {
            constant: Some(value),
            ..Self::fitted(label, parents, nfeatures, Arc::new(model))
        }
    }

    /// The label that the link predicts.
    pub fn label(&self) -> usize {
        self.label
    }

    /// The labels that it reads after the features, in the order of its inputs.
    pub fn parents(&self) -> &[usize] {
        &self.parents
    }

    /// The classifier. For a constant label it is linear, with zero weights and a score of ±1000.
    pub fn model(&self) -> &dyn BinaryModel {
        &*self.model
    }

    /// The classifier, if it is an `M`.
    pub fn downcast_ref<M: BinaryModel>(&self) -> Option<&M> {
        (self.model() as &dyn Any).downcast_ref()
    }

    /// The label's value, if it was the same in every training row.
    pub fn constant_value(&self) -> Option<bool> {
        self.constant
    }

    /// The link's share of the margin cost, if its model has a weight norm.
    pub fn cost(&self, margin: Margin) -> Option<f64> {
        self.model
            .weight_norm()
            .map(|norm| norm.powi(margin.power()))
    }

    /// Refuses a link that was fitted on another number of features.
    pub(crate) fn require_features(&self, nfeatures: usize) -> Result<()> {
        if let Some(linear) = self.model.as_linear() {
            require_count(
                "weights in a link",
                nfeatures + self.parents.len(),
                linear.ninputs(),
            )?;
        }
        require_count("features in a link", nfeatures, self.nfeatures)
    }

    /// Drops the link's own copy of the weights that a lane of `lines` holds, if it can.
    pub(crate) fn share_weights(&mut self, lines: &Arc<[Line]>, lane: usize) {
        let linear = self.downcast_ref::<LinearModel>();
        if let Some(packed) = linear.and_then(|linear| linear.packed(lines, lane)) {
            self.model = Arc::new(packed);
        }
    }

    /// The link's linear model, for work that needs its weights.
    pub(crate) fn linear(&self) -> Result<&LinearModel> {
        self.model().as_linear().ok_or_else(|| {
            Error::unsupported(
                "the links are not linear, so they have no weights",
                "fit with `ElasticNet`, `Logistic` or `LinearSvm`",
            )
        })
    }

    pub(crate) fn warning(&self, schema: &Schema) -> Option<Warning> {
        let label = schema.label(self.label);
        if let Some(value) = self.constant {
            return Some(Warning::ConstantLabel { label, value });
        }
        let stopped = self.model.convergence().filter(|end| !end.converged)?;
        Some(Warning::NotConverged {
            label,
            iterations: stopped.iterations,
            residual: stopped.residual,
        })
    }
}

impl_debug!(Link {
    label,
    parents,
    constant
});
