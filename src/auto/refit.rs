//! Fitting new data with a model's own method and choices, by the recipes in its schemas.

use std::sync::Arc;

use super::text;
use crate::data::{AsTrainingSet, Recipe, Schema, TrainingSet, Vectoriser};
use crate::error::{Error, Result};
use crate::fit::baselines::{MlKnnParams, OutputCodeParams, PowersetParams};
use crate::fit::compose::DecisionRule;
use crate::fit::estimator::{ChainParams, EnsembleParams, RelevanceParams};
use crate::fit::transform::{Impute, Scale, TfIdf};
use crate::fit::{Calibrated, SharedLearner};
use crate::learner::{
    BoostedTrees, DecisionTree, ElasticNet, ExtraTrees, KernelLogistic, LinearSvm, Logistic,
    SparseSvm,
};
use crate::model::{
    AnyEstimator, AnyModel, Blend, ChainKind, Chains, Estimator, LabelForest, MultiLabelModel,
    Pipeline, Structure,
};
use crate::study::selection::ShortList;

/// The parameters of [`presets::refit`](crate::presets::refit): a model's method and choices, for new data.
///
/// | Kept | Learnt again |
/// |---|---|
/// | The labels' order. New labels come last, and one that no row has any more keeps its place | Every link, step and vocabulary |
/// | The learners, steps and terms with their settings, and a search's winner | A penalty or a selection of features that the method chooses for each link |
/// | The order of each chain, a blend's members and weights, and the inference | |
/// | Thresholds. A new label gets their median | The threshold of `min_precision` or `miss_at_most`, so that it still holds |
/// | A second stage's weights | Those, once the rows have grown or shrunk by a quarter since they were learnt |
/// | The hierarchy, the groups of labels and the encoder, unless the data has its own; a higher `min_support` | |
#[derive(Clone, Debug)]
#[must_use]
pub struct Refit {
    schema: Schema,
    method: AnyEstimator,
    /// The model, if it is a pipeline.
    pipeline: Option<Box<Pipeline>>,
}

impl Refit {
    pub(super) fn new(model: &dyn MultiLabelModel) -> Result<Self> {
        Ok(Self {
            schema: model.schema().clone(),
            method: method_of(model)?,
            pipeline: match model.structure() {
                Structure::Pipeline(pipeline) => Some(Box::new(pipeline.clone())),
                _ => None,
            },
        })
    }

    /// Sets a decision rule in place of the model's own.
    ///
    /// # Errors
    /// If a setting of the rule is out of range.
    pub fn rule(mut self, rule: DecisionRule) -> Result<Self> {
        self.method = match self.pipeline.as_deref().filter(|it| !text::is_member(*it)) {
            Some(pipeline) => of_pipeline(pipeline, Some(rule))?,
            None => Pipeline::params(self.method).rule(rule).boxed(),
        };
        self.method.validate().map(|()| self)
    }

    /// Puts the data's labels in the model's order, and fits.
    ///
    /// # Errors
    /// If the data is invalid, has no groups though the model's had, or the observer cancels.
    pub fn fit(&self, data: &dyn AsTrainingSet) -> Result<AnyModel> {
        self.train(&data.as_training_set()?.with_labels_of(&self.schema)?)
    }
}

impl Estimator for Refit {
    type Model = AnyModel;

    fn train(&self, data: &TrainingSet<'_>) -> Result<AnyModel> {
        let (old, new) = (&self.schema, data.schema());
        let names = old.label_names().zip(new.label_names());
        if new.nlabels() < old.nlabels() || names.is_some_and(|(old, new)| !new.starts_with(old)) {
            return Err(Error::unsupported(
                "the data's labels do not start with the model's",
                "put them in order with `TrainingSet::with_labels_of`",
            ));
        }
        let data = data.with_taxonomy_of(old)?.with_encoder_of(old);
        self.method.train(&data.as_private_as(&old.recipe)?)
    }

    fn takes_raw_text(&self) -> bool {
        true
    }

    fn usual_vectoriser(&self, _: &TrainingSet<'_>) -> Vectoriser {
        self.schema.recipe.find("terms").unwrap_or_default()
    }
}

type Train = dyn Fn(&TrainingSet<'_>) -> Result<AnyModel> + Send + Sync;

/// A fit that starts from the data as it is given.
struct Method(Arc<Train>);

impl Estimator for Method {
    type Model = AnyModel;

    fn train(&self, data: &TrainingSet<'_>) -> Result<AnyModel> {
        (self.0)(data)
    }

    fn takes_raw_text(&self) -> bool {
        true
    }
}

fn method(
    train: impl Fn(&TrainingSet<'_>) -> Result<AnyModel> + Send + Sync + 'static,
) -> AnyEstimator {
    Method(Arc::new(train)).boxed()
}

fn method_of(model: &dyn MultiLabelModel) -> Result<AnyEstimator> {
    let recipe = model.schema().recipe.clone();
    let estimator = match model.structure() {
        Structure::Search(search) => return method_of(&search.model),
        _ if recipe.text("min_support").is_none() => return Err(Recipe::lacking("method")),
        Structure::Blend(blend) => return of_blend(blend),
        _ if text::is_member(model) => {
            return text::Member::like(model).map(|it| method(move |data| it.train(data)));
        }
        Structure::Pipeline(pipeline) => return of_pipeline(pipeline, None),
        Structure::Chains(_) if recipe.text("method") == Some("ShortList") => {
            recipe.get::<ShortList>("method")?.boxed()
        }
        Structure::Chains(chains) => of_chains(chains, &recipe)?,
        Structure::Forest(forest) => LabelForest::params(recipe.get("method")?)
            .inference(forest.inference())
            .boxed(),
        Structure::Powerset(_) => recipe.get::<PowersetParams>("method")?.boxed(),
        Structure::Neighbours(_) => recipe.get::<MlKnnParams>("method")?.boxed(),
        Structure::OutputCode(_) => recipe.get::<OutputCodeParams>("method")?.boxed(),
        Structure::Opaque(_) => return Err(Recipe::lacking("method")),
    };
    estimator.validate()?;
    Ok(method(move |data| {
        estimator.train(&data.prepared_as(&recipe)?)
    }))
}

fn of_chains(chains: Chains<'_>, recipe: &Recipe) -> Result<AnyEstimator> {
    let learner = learner(recipe, "learner", 0)?;
    Ok(match chains.kind {
        ChainKind::Relevance => RelevanceParams { learner }.boxed(),
        ChainKind::Chain => ChainParams::like(&chains.members[0], learner).boxed(),
        ChainKind::Ensemble => EnsembleParams::like(chains, learner, recipe)?.boxed(),
    })
}

/// `depth` counts the learners around it.
fn learner(recipe: &Recipe, path: &str, depth: usize) -> Result<SharedLearner> {
    const DEEPEST: usize = 8;
    macro_rules! one_of {
        ($($learner:ident),*) => {
            match recipe.text(path) {
                $(Some(stringify!($learner)) => SharedLearner::new(recipe.get::<$learner>(path)?),)*
                Some("Calibrated") if depth < DEEPEST => {
                    let inner = learner(recipe, &format!("{path}.learner"), depth + 1)?;
                    SharedLearner::new(Calibrated::around(inner, recipe.get(path)?))
                }
                _ => return Err(Recipe::lacking("learner")),
            }
        };
    }
    Ok(one_of!(
        BoostedTrees,
        DecisionTree,
        ElasticNet,
        ExtraTrees,
        KernelLogistic,
        LinearSvm,
        Logistic,
        SparseSvm
    ))
}

fn of_pipeline(pipeline: &Pipeline, rule: Option<DecisionRule>) -> Result<AnyEstimator> {
    let recipe = pipeline.schema.recipe.clone();
    let mut params = Pipeline::params(method_of(&pipeline.model)?);
    if let Some(vectoriser) = recipe.find("terms") {
        params = params.vectoriser(vectoriser);
    }
    for at in 0..pipeline.steps.len() {
        let path = &format!("steps.{at}");
        params = match recipe.text(path) {
            Some("Impute") => params.step(recipe.get::<Impute>(path)?),
            Some("Scale") => params.step(recipe.get::<Scale>(path)?),
            Some("TfIdf") => params.step(recipe.get::<TfIdf>(path)?),
            _ => return Err(Recipe::lacking("steps")),
        };
    }
    let rule = rule.or_else(|| DecisionRule::guarantee_of(pipeline));
    let decision = rule.is_none().then(|| pipeline.decision.clone());
    let params = params.rule(rule.unwrap_or_default());
    params.validate()?;
    Ok(method(move |data| {
        // A rule that holds rows out must do so before the terms are learnt.
        let mut pipeline = match recipe.text("fenced") {
            Some(_) => params.train(&data.prepared_as(&recipe)?)?,
            None => params.train(data)?,
        };
        if let Some(decision) = &decision {
            pipeline.decision = decision.widened(data.nlabels());
        }
        Ok(AnyModel::new(pipeline))
    }))
}

fn of_blend(blend: &Blend) -> Result<AnyEstimator> {
    const REFITTED: &str = "Refit: these choices were made on earlier data, and have been kept.";
    let member = |(weight, member): &(f64, AnyModel)| Ok((*weight, method_of(member)?));
    let members: Vec<_> = blend.members().iter().map(member).collect::<Result<_>>()?;
    let (inference, decision, mut choices) = (
        blend.inference(),
        blend.decision.clone(),
        blend.choices.clone(),
    );
    choices.extend((choices.last().is_some_and(|it| it != REFITTED)).then(|| REFITTED.into()));
    let recipe = blend.schema().recipe.clone();
    Ok(method(move |data| {
        let data = data.weighted_as(&recipe)?;
        let fit = |(weight, member): &(f64, AnyEstimator)| Ok((*weight, member.train(&data)?));
        let members: Vec<_> = members.iter().map(fit).collect::<Result<_>>()?;
        let mut blend = Blend::from_members(members)?.with_inference(inference)?;
        (blend.decision, blend.choices) = (decision.widened(data.nlabels()), choices.clone());
        Ok(AnyModel::new(blend))
    }))
}
