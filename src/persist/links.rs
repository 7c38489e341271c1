//! Links, to and from their records.

use std::sync::Arc;

use super::checks::{require, require_finite, require_indices, within};
use super::decoders::{PartReader, capture_part};
use super::record::{self, Classifier, NonLinear};
use super::{forests, values};
use crate::data::{Exposure, Occurring, Schema};
use crate::error::{Error, Result, require_at_least, require_count, require_positive};
use crate::model::{
    BinaryModel, CalibratedModel, ChainKind, Chains, ClassifierChain, KernelMap, KernelModel,
    LinearModel, Link, LinkSequence, LinkStructure, Ranks, TreeModel,
};
use crate::numeric::sort_by;

pub(super) fn capture_chains(model: Chains<'_>) -> Result<record::Model> {
    let (mut writer, mut chains) = (LinkWriter::default(), Vec::new());
    for chain in model.members {
        chains.push(writer.links(&chain.sequence)?);
    }
    let inference = values::capture_inference(model.inference);
    Ok(match model.kind {
        ChainKind::Relevance => record::Model::Relevance(chains.remove(0)),
        ChainKind::Chain => record::Model::Chain(chains.remove(0), inference),
        ChainKind::Ensemble => record::Model::Ensemble(chains, inference),
    })
}

/// Writes the links of one model.
#[derive(Default)]
struct LinkWriter {
    latest_map: Option<Arc<KernelMap>>,
}

impl LinkWriter {
    fn links(&mut self, sequence: &LinkSequence) -> Result<Vec<record::Link>> {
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
        let (model, platt) = without_calibration(link);
        let record = match model.structure() {
            LinkStructure::Tree(it) => {
                NonLinear::Tree(forests::capture_nodes(&it.tree), it.scores.clone())
            }
            LinkStructure::Forest(it) => {
                NonLinear::Forest(forests::capture_trees(&it.trees), it.prevalence)
            }
            LinkStructure::Boosted(it) => {
                NonLinear::Boosted(forests::capture_trees(&it.trees), it.intercept)
            }
            LinkStructure::Kernel(KernelModel { map, linear }) => {
                let latest = self.latest_map.replace(map.clone());
                let is_new = latest.is_none_or(|latest| !Arc::ptr_eq(&latest, map));
                NonLinear::Kernel(
                    is_new.then(|| capture_kernel(map)),
                    capture_linear(model, linear),
                )
            }
            LinkStructure::Calibrated(_) | LinkStructure::Other => match model.to_saved_part()? {
                Some(part) => NonLinear::Own(capture_part(part)),
                None => {
                    return Ok(model
                        .as_linear()
                        .map(|it| Classifier::Linear(capture_linear(model, it))));
                }
            },
        };
        Ok(Some(Classifier::NonLinear(record, platt)))
    }
}

/// The link's model, and apart from it the slope and the intercept of any calibration.
fn without_calibration(link: &Link) -> (&dyn BinaryModel, Option<(f64, f64)>) {
    match link.model().structure() {
        LinkStructure::Calibrated(it) => (&*it.inner, Some(it.platt)),
        _ => (link.model(), None),
    }
}

/// What a link holds against `min_support`. Its own data may have been other than its chain's.
pub(super) fn exposure(link: &Link) -> Option<&Exposure> {
    let own = match without_calibration(link).0.structure() {
        LinkStructure::Tree(it) => &it.exposure,
        LinkStructure::Forest(it) => &it.exposure,
        LinkStructure::Kernel(it) => &it.map.exposure,
        _ => &None,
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

    pub(super) fn chain(&mut self, records: Vec<record::Link>) -> Result<ClassifierChain> {
        require_count("links", self.schema.nlabels, records.len())?;
        let mut links = Vec::with_capacity(records.len());
        for (at, link) in records.into_iter().enumerate() {
            links.push(within("link", at, self.link(link))?);
        }
        ClassifierChain::from_links(self.schema, links)
    }

    fn link(&mut self, link: record::Link) -> Result<Link> {
        let (label, parents) = (link.label, link.parents);
        let mut sorted = parents.clone();
        sort_by(&mut sorted, usize::cmp);
        require_indices("parents", self.schema.nlabels, &sorted)?;
        let (nfeatures, nparents) = (self.schema.nfeatures, parents.len());
        let model: Arc<dyn BinaryModel> = match link.classifier {
            Classifier::Constant(value) => {
                return Ok(Link::constant(label, parents, nfeatures, value));
            }
            Classifier::Linear(linear) => Arc::new(restore_linear(linear, nfeatures + nparents)?),
            Classifier::OldOwn(part) => self.non_linear(NonLinear::Own(part), nparents)?,
            Classifier::OldTree(nodes, scores) => {
                self.non_linear(NonLinear::Tree(nodes, scores), nparents)?
            }
            Classifier::NonLinear(model, None) => self.non_linear(model, nparents)?,
            Classifier::NonLinear(model, Some(platt)) => {
                require_finite("numbers of a calibration", [&platt.0, &platt.1])?;
                Arc::new(CalibratedModel::new(
                    self.non_linear(model, nparents)?,
                    platt,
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
                let tree = forests::restore_nodes(&nodes, ninputs, scores.len())?;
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
                    self.latest_map = Some(Arc::new(restore_kernel(map, self.schema.nfeatures)?));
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
    let mut model = LinearModel::new([], linear.intercept).with_sparse_weights(ninputs, weights)?;
    model.logistic = linear.logistic;
    model.convergence = linear.convergence.as_ref().map(values::restore_convergence);
    if let Some((l1, l2)) = linear.penalty {
        require(l1 >= 0.0 && l2 >= 0.0, "a penalty is negative or NaN")?;
        model = model.with_penalty(l1, l2);
    }
    Ok(model)
}

fn capture_kernel(map: &KernelMap) -> record::KernelMap {
    record::KernelMap {
        features: map.ranks.features.features().to_vec(),
        knots: map.ranks.knots.clone(),
        nlandmarks: map.nlandmarks(),
        landmarks: values::capture_points(&map.landmarks),
        gamma: map.gamma,
    }
}

fn restore_kernel(map: record::KernelMap, nfeatures: usize) -> Result<KernelMap> {
    let (features, knots) = (map.features, map.knots);
    require_indices("features of a kernel", nfeatures, &features)?;
    require_count("lists of knots", features.len(), knots.len())?;
    for knots in &knots {
        require_finite(
            "knots",
            knots.iter().flat_map(|(value, rank)| [value, rank]),
        )?;
        require(
            knots.is_sorted_by(|a, b| a.0 < b.0),
            "a feature's knots do not ascend",
        )?;
    }
    require_at_least("the number of landmarks", map.nlandmarks, 1)?;
    require_positive("gamma", map.gamma)?;
    let landmarks = values::restore_points(map.landmarks, features.len(), map.nlandmarks)?;
    let features = Occurring::new(features, nfeatures);
    let ranks = Arc::new(Ranks { features, knots });
    Ok(KernelMap::new(ranks, landmarks, map.gamma))
}
