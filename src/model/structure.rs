//! What a model is made of, for the code that saves, explains or reports on it.

use super::{
    Blend, Chains, Curve, GridSearch, LabelForest, LinkSequence, MultiLabelModel, Pipeline,
    SecondStage, Step,
};
use crate::data::Features;
use crate::error::Result;
use crate::model::baselines::{LabelPowerset, MlKnn, OutputCode};

/// A model's type, with a view of its parts. `AnyModel` gives that of the model inside.
#[derive(Clone, Copy, Debug)]
pub enum Structure<'a> {
    Chains(Chains<'a>),
    Forest(&'a LabelForest),
    Pipeline(&'a Pipeline),
    Search(&'a GridSearch),
    Blend(&'a Blend),
    Powerset(&'a LabelPowerset),
    Neighbours(&'a MlKnn),
    OutputCode(&'a OutputCode),
    /// A user's model, with the name of its type.
    Opaque(&'static str),
}

impl<'a> Structure<'a> {
    pub(crate) fn chains(self) -> Option<Chains<'a>> {
        match self {
            Self::Chains(chains) => Some(chains),
            _ => None,
        }
    }
}

/// The links of binary relevance, of a chain, or of each of an ensemble's chains.
pub(crate) fn sequences(model: &dyn MultiLabelModel) -> Option<Vec<&LinkSequence>> {
    model.structure().chains().map(Chains::sequences)
}

/// The one model that scores, inside any pipelines, searches and blends of one member.
pub(crate) struct Innermost<'m> {
    /// Outermost first.
    pipelines: Vec<&'m Pipeline>,
    pub(crate) model: &'m dyn MultiLabelModel,
    #[cfg_attr(not(any(feature = "persist", feature = "plot")), allow(dead_code))]
    pub(crate) curve: Option<Curve>,
}

impl<'m> Innermost<'m> {
    pub(crate) fn of(mut model: &'m dyn MultiLabelModel) -> Self {
        let (mut pipelines, mut curve) = (Vec::new(), None);
        loop {
            model = match model.structure() {
                Structure::Pipeline(pipeline) => {
                    pipelines.push(pipeline);
                    &pipeline.model
                }
                Structure::Search(search) => &search.model,
                Structure::Blend(blend) if blend.members().len() == 1 => {
                    curve = curve.or(blend.curve);
                    &blend.members()[0].1
                }
                _ => {
                    return Self {
                        pipelines,
                        model,
                        curve,
                    };
                }
            };
        }
    }

    pub(crate) fn stage(&self) -> Option<&'m SecondStage> {
        self.model.structure().chains()?.stage()
    }

    /// Whether it is quickest to hand raw text straight to the model.
    pub(crate) fn reads_raw_text(&self) -> bool {
        let chains = self.model.structure().chains();
        self.steps().next().is_none() && chains.is_some_and(|it| it.term_table().is_some())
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
