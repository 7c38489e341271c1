//! Looking through pipelines, searches and blends to the model that scores.

use std::any::Any;

use super::{Blend, Curve, GridSearch, Pipeline};
use crate::data::Features;
use crate::error::Result;
use crate::fit::estimator::BinaryRelevance;
use crate::fit::transform::Step;
use crate::model::{AnyModel, MultiLabelModel};

/// The one model that scores, inside any pipelines, searches and blends of one member.
pub(crate) struct Innermost<'m> {
    /// Outermost first.
    pipelines: Vec<&'m Pipeline>,
    pub(crate) model: &'m dyn MultiLabelModel,
    pub(crate) curve: Option<Curve>,
}

impl<'m> Innermost<'m> {
    pub(crate) fn of(mut model: &'m dyn MultiLabelModel) -> Self {
        let (mut pipelines, mut curve) = (Vec::new(), None);
        loop {
            let any: &dyn Any = model;
            model = if let Some(erased) = any.downcast_ref::<AnyModel>() {
                &*erased.inner
            } else if let Some(pipeline) = any.downcast_ref::<Pipeline>() {
                pipelines.push(pipeline);
                &pipeline.model
            } else if let Some(search) = any.downcast_ref::<GridSearch>() {
                &search.model
            } else if let Some(blend) = any.downcast_ref::<Blend>()
                && let [(_, only)] = blend.members()
            {
                curve = curve.or(blend.curve);
                only
            } else {
                return Self {
                    pipelines,
                    model,
                    curve,
                };
            };
        }
    }

    /// Those of all the pipelines, in the order that they run.
    pub(crate) fn steps(&self) -> impl DoubleEndedIterator<Item = &'m Step> {
        self.pipelines.iter().flat_map(|pipeline| pipeline.steps())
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
