//! Looking through pipelines, searches and blends to the model that scores.

use std::any::Any;

use super::{Blend, Curve, GridSearch, Pipeline};
use crate::data::Features;
use crate::error::Result;
use crate::estimator::BinaryRelevance;
use crate::model::{AnyModel, MultiLabelModel};

/// The one model that scores, inside any pipelines, searches and blends of one member.
pub(crate) struct Innermost<'m> {
    /// Outermost first.
    pipelines: Vec<&'m Pipeline>,
    pub(crate) model: &'m dyn MultiLabelModel,
    pub(crate) curve: Option<Curve>,
}

impl<'m> Innermost<'m> {
    pub(crate) fn of(mut outer: &'m AnyModel) -> Self {
        let (mut pipelines, mut curve) = (Vec::new(), None);
        loop {
            outer = if let Some(pipeline) = outer.downcast_ref::<Pipeline>() {
                pipelines.push(pipeline);
                &pipeline.model
            } else if let Some(search) = outer.downcast_ref::<GridSearch>() {
                &search.model
            } else if let Some(blend) = outer.downcast_ref::<Blend>()
                && let [(_, only)] = blend.members()
            {
                curve = curve.or(blend.curve);
                only
            } else {
                let model = &*outer.inner;
                return Self {
                    pipelines,
                    model,
                    curve,
                };
            };
        }
    }

    pub(crate) fn transform<'a>(&self, x: Features<'a>) -> Result<Features<'a>> {
        (self.pipelines.iter()).try_fold(x, |x, pipeline| Ok(pipeline.transform(&x)?.into_owned()))
    }

    /// As [`Pipeline::source_column`].
    pub(crate) fn source_column(&self, feature: usize) -> Option<usize> {
        (self.pipelines.iter().rev())
            .try_fold(feature, |feature, pipeline| pipeline.source_column(feature))
    }
}

impl Blend {
    /// The only member, if it is binary relevance. Its marginals need no inference.
    pub(crate) fn independent_member(&self) -> Option<&AnyModel> {
        let [(_, only)] = self.members() else {
            return None;
        };
        (Innermost::of(only).model as &dyn Any)
            .is::<BinaryRelevance>()
            .then_some(only)
    }
}
