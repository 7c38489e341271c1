//! Links, to and from their records.

use std::any::Any;
use std::sync::Arc;

use super::checks::{require, require_ascending, require_finite, within};
use super::own::{self, PartReader};
use super::record::{self, Classifier, NonLinear};
use super::{forests, kernels, values};
use crate::data::{Exposure, Schema};
use crate::error::{Error, Result, require_count};
use crate::model::chain::LinkSequence;
use crate::model::link::{
    BinaryModel, CalibratedModel, ForestModel, KernelMap, KernelModel, LinearModel, Link, TreeModel,
};

/// Writes the links of one model.
#[derive(Default)]
pub(super) struct LinkWriter {
    latest_map: Option<Arc<KernelMap>>,
}

impl LinkWriter {
    pub(super) fn links(&mut self, sequence: &LinkSequence) -> Result<Vec<record::Link>> {
        let capture = |link: &Link| {
            let foreign = || foreign_link(sequence.schema(), link);
            Ok(record::Link {
                label: link.label(),
                parents: link.parents().to_vec(),
                classifier: self.classifier(link)?.ok_or_else(foreign)?,
            })
        };
        sequence.links().iter().map(capture).collect()
    }

    /// `None` for a link from outside the crate that has no saved form.
    fn classifier(&mut self, link: &Link) -> Result<Option<Classifier>> {
        if let Some(value) = link.constant_value() {
            return Ok(Some(Classifier::Constant(value)));
        }
        let (model, line) = match link.downcast_ref() {
            Some(CalibratedModel { inner, line }) => (&**inner, Some(*line)),
            None => (link.model(), None),
        };
        Ok(match self.non_linear(model)? {
            Some(model) => Some(Classifier::NonLinear(model, line)),
            None => (model.as_linear()).map(|it| Classifier::Linear(capture_linear(model, it))),
        })
    }

    fn non_linear(&mut self, model: &dyn BinaryModel) -> Result<Option<NonLinear>> {
        let any: &dyn Any = model;
        Ok(
            if let Some(TreeModel { tree, scores, .. }) = any.downcast_ref() {
                Some(NonLinear::Tree(values::capture_tree(tree), scores.clone()))
            } else if let Some(KernelModel { map, linear }) = any.downcast_ref() {
                let is_new =
                    (self.latest_map.replace(map.clone())).is_none_or(|it| !Arc::ptr_eq(&it, map));
                let map = is_new.then(|| kernels::capture(map));
                Some(NonLinear::Kernel(map, capture_linear(model, linear)))
            } else if let Some(forest) = any.downcast_ref() {
                Some(forests::capture_link(forest))
            } else if let Some(boosted) = any.downcast_ref() {
                Some(forests::capture_boosted(boosted))
            } else {
                model
                    .to_saved_part()?
                    .map(|part| NonLinear::Own(own::capture(part)))
            },
        )
    }
}

/// What a link holds against `min_support`. Its own data may have been other than its chain's.
pub(super) fn exposure(link: &Link) -> Option<&Exposure> {
    let model: &dyn Any = match link.downcast_ref() {
        Some(CalibratedModel { inner, .. }) => &**inner,
        None => link.model(),
    };
    let own = if let Some(TreeModel { exposure, .. }) = model.downcast_ref() {
        exposure
    } else if let Some(ForestModel { exposure, .. }) = model.downcast_ref() {
        exposure
    } else if let Some(KernelModel { map, .. }) = model.downcast_ref() {
        &map.exposure
    } else {
        &None
    };
    (own.as_ref()).or_else(|| link.origin.as_ref()?.schema.exposure.as_ref())
}

fn foreign_link(schema: &Schema, link: &Link) -> Error {
    Error::unsupported(
        format!(
            "cannot save the link of label {}, which is neither linear nor a `TreeModel` or another built-in type",
            schema.label(link.label())
        ),
        "implement `BinaryModel::to_saved_part`, or `as_linear` if the link is linear",
    )
}

/// A chain asks the link itself, not its linear form, for all but the scores.
fn capture_linear(model: &dyn BinaryModel, linear: &LinearModel) -> record::Linear {
    record::Linear {
        weights: values::capture_weights(linear),
        intercept: linear.intercept(),
        logistic: model.gives_probabilities(),
        convergence: model.convergence().map(values::capture_convergence),
        penalty: linear.penalty(),
    }
}

/// Reads the links of one model.
pub(super) struct LinkReader<'a> {
    schema: &'a Schema,
    parts: &'a dyn PartReader,
    latest_map: Option<Arc<KernelMap>>,
}

impl<'a> LinkReader<'a> {
    pub(super) fn new(schema: &'a Schema, parts: &'a dyn PartReader) -> Self {
        Self {
            schema,
            parts,
            latest_map: None,
        }
    }

    /// The order of the labels and parents is left for `LinkSequence` to check.
    pub(super) fn links(&mut self, links: Vec<record::Link>) -> Result<Vec<Link>> {
        require_count("links", self.schema.nlabels, links.len())?;
        let restore = |(at, link)| {
            (self.link(link)).map_err(|cause| within(format_args!("link {at}"), &cause))
        };
        links.into_iter().enumerate().map(restore).collect()
    }

    fn link(&mut self, link: record::Link) -> Result<Link> {
        let record::Link {
            label,
            parents,
            classifier,
        } = link;
        let mut sorted = parents.clone();
        sorted.sort_unstable();
        require_ascending("parents", self.schema.nlabels, sorted)?;
        let (nfeatures, nparents) = (self.schema.nfeatures, parents.len());
        let model: Arc<dyn BinaryModel> = match classifier {
            Classifier::Constant(value) => {
                return Ok(Link::constant(label, parents, nfeatures, value));
            }
            Classifier::Linear(linear) => Arc::new(restore_linear(linear, nfeatures + nparents)?),
            Classifier::OldOwn(part) => self.non_linear(NonLinear::Own(part), nparents)?,
            Classifier::OldTree(nodes, scores) => {
                self.non_linear(NonLinear::Tree(nodes, scores), nparents)?
            }
            Classifier::NonLinear(model, None) => self.non_linear(model, nparents)?,
            Classifier::NonLinear(model, Some(line)) => {
                require_finite("numbers of a calibration", [&line.0, &line.1])?;
                Arc::new(CalibratedModel::new(
                    self.non_linear(model, nparents)?,
                    line,
                ))
            }
        };
        Ok(Link::fitted(label, parents, nfeatures, model))
    }

    fn non_linear(&mut self, model: NonLinear, nparents: usize) -> Result<Arc<dyn BinaryModel>> {
        let ninputs = self.schema.nfeatures + nparents;
        Ok(match model {
            NonLinear::Own(part) => self.parts.link(&part, ninputs)?,
            NonLinear::Tree(nodes, scores) => {
                require_finite("leaves' scores", &scores)?;
                let tree = values::restore_tree(&nodes, ninputs, scores.len())?;
                Arc::new(TreeModel {
                    tree,
                    scores,
                    ninputs,
                    exposure: None,
                })
            }
            NonLinear::Forest(trees, prevalence) => {
                Arc::new(forests::restore_link(trees, prevalence, ninputs)?)
            }
            NonLinear::Boosted(trees, intercept) => {
                Arc::new(forests::restore_boosted(trees, intercept, ninputs)?)
            }
            NonLinear::Kernel(map, linear) => {
                if let Some(map) = map {
                    self.latest_map = Some(Arc::new(kernels::restore(map, self.schema.nfeatures)?));
                }
                let map = (self.latest_map.clone())
                    .ok_or_else(|| Error::custom("a kernel link has no map"))?;
                require(linear.logistic, "a kernel link is not logistic")?;
                let linear = Arc::new(restore_linear(linear, map.nlandmarks() + nparents)?);
                Arc::new(KernelModel { map, linear })
            }
        })
    }
}

fn restore_linear(linear: record::Linear, ninputs: usize) -> Result<LinearModel> {
    let weights = values::restore_weights(linear.weights, ninputs)?;
    require(linear.intercept.is_finite(), "the intercept is not finite")?;
    let mut model = if linear.logistic {
        LinearModel::logistic([], linear.intercept)
    } else {
        LinearModel::new([], linear.intercept)
    };
    model = model.with_sparse_weights(ninputs, weights)?;
    if let Some(end) = &linear.convergence {
        model = model.with_convergence(values::restore_convergence(end));
    }
    if let Some((l1, l2)) = linear.penalty {
        require(l1 >= 0.0 && l2 >= 0.0, "a penalty is negative or NaN")?;
        model = model.with_penalty(l1, l2);
    }
    Ok(model)
}
