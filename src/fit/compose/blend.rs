//! A weighted mean of several models' distributions.

use std::any::Any;
use std::collections::HashSet;

use ndarray::Array2;

use super::{Curve, GridSearch, Pipeline, Thresholds};
use crate::data::{AsFeatures, FeatureMatrix, Features, Schema, TrainingSet, distinct};
use crate::error::{Error, Result, require_count, require_positive};
use crate::evaluation::metrics::require_probabilities;
use crate::fit::estimator::{concerns_inference, forced_labels_warning, sequences};
use crate::fit::forest::LabelForest;
use crate::model::inference::{Inference, LabelDistribution, Source};
use crate::model::{AnyEstimator, AnyModel, Estimator, MultiLabelModel, impl_fit};
use crate::observe::Stage;
use crate::warning::Warning;

/// A weighted mean of several models' distributions over label sets, which follows any [`Inference`].
///
/// A member is a chain, an ensemble, a [`LabelForest`] or another blend, alone or in a pipeline or a
/// search. It can also be any other model that gives probabilities, whose labels are then taken to be
/// independent. A member's own inference and decision rule play no part. The scores are the marginals.
///
/// [`presets::auto`](crate::presets::auto) chooses the members, their weights and the rule for you.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`member`](BlendParams::member) | none | at least one, each of finite weight above 0 |
/// | [`inference`](BlendParams::inference) | marginal | |
///
/// ```
/// use linfa_multilabel::{synthetic::ChainData, *};
///
/// let data = ChainData::new(100, 5, 3).generate()?;
/// let model = Blend::params()
///     .member(2.0, presets::pcc())
///     .member(1.0, LabelForest::params(ExtraTrees::new().trees(50)))
///     .inference(Inference::exact())
///     .fit(&data)?;
/// let likeliest = model.distribution(&data)?.likeliest(1)?;
/// assert_eq!(model.try_predict(&data)?.row(0).to_vec(), likeliest[0][0].labels);
/// # Ok::<(), Error>(())
/// ```
#[doc(alias = "VotingClassifier", alias = "mixture")]
#[derive(Clone, Debug)]
pub struct Blend {
    /// Admits missing features, which each member refuses for itself if it must.
    schema: Schema,
    /// Never empty. All give probabilities, and have the schema's features and labels.
    members: Vec<(f64, AnyModel)>,
    inference: Inference,
    /// Predict in place of the inference.
    pub(crate) thresholds: Option<Thresholds>,
    /// Gives the probabilities from the member's scores. It needs an [`Self::independent_member`].
    pub(crate) curve: Option<Curve>,
    pub(crate) choices: Vec<String>,
    /// What the fit noticed about the inference.
    pub(crate) data_warnings: Vec<Warning>,
}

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

    /// Joins fitted models, each with its weight. The blend predicts by [`Inference::marginal`].
    ///
    /// # Errors
    /// If there is no member, a weight is not finite and above 0, a member gives no probabilities, or
    /// their features or labels differ.
    pub fn from_members(members: impl IntoIterator<Item = (f64, AnyModel)>) -> Result<Self> {
        let members: Vec<_> = members.into_iter().collect();
        require_members(&members)?;
        let mut schema = members[0].1.schema().clone();
        schema.admits_missing = true;
        schema.profile = schema.profile.map(|profile| profile.without_fences());
        for (at, (_, member)) in members.iter().enumerate() {
            require_count(
                "features in a member",
                schema.nfeatures(),
                member.nfeatures(),
            )?;
            require_count("labels in a member", schema.nlabels(), member.nlabels())?;
            if *member.schema() != schema {
                let what =
                    format!("member {at} (from 0) has other names or categories than the first");
                return Err(Error::unsupported(
                    what,
                    "fit all the members on the same columns",
                ));
            }
            distribution(member, Features::dense(0, schema.nfeatures(), Vec::new()))?;
        }
        Ok(Self {
            schema,
            members,
            inference: Inference::marginal(),
            thresholds: None,
            curve: None,
            choices: Vec::new(),
            data_warnings: Vec::new(),
        })
    }

    /// Each member with its weight. Only the ratios of the weights matter.
    pub fn members(&self) -> &[(f64, AnyModel)] {
        &self.members
    }

    /// The same members, predicting by this rule and not by any [`thresholds`](Self::thresholds).
    ///
    /// # Errors
    /// If a parameter is out of range.
    pub fn with_inference(mut self, inference: Inference) -> Result<Self> {
        inference.validate()?;
        if inference != self.inference {
            self.data_warnings.clear();
        }
        (self.inference, self.thresholds) = (inference, None);
        Ok(self)
    }

    /// The rule by which the blend predicts, unless it has [`thresholds`](Self::thresholds).
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The probability above which each label is predicted, if `auto` chose thresholds.
    pub fn thresholds(&self) -> Option<&[f64]> {
        self.thresholds
            .as_ref()
            .map(|thresholds| &*thresholds.values)
    }

    /// What `auto` chose in the fit and why, a line for each choice. The wording may change between releases.
    pub fn choices(&self) -> &[String] {
        &self.choices
    }

    /// The weighted mean of the members' joint distributions of the labels, for each row of `x`.
    ///
    /// # Errors
    /// As [`Schema::admit`], for any member.
    pub fn distribution(&self, x: &dyn AsFeatures) -> Result<LabelDistribution<'_>> {
        let x = self.schema.admit(x)?;
        if self.curve.is_some() {
            let probabilities = FeatureMatrix::from(self.probabilities(&x)?).with_origins_of(&x);
            return Ok(LabelDistribution::independent(
                &self.schema,
                probabilities,
                self.inference,
            ));
        }
        let parts = (self.members.iter())
            .map(|(weight, member)| Ok((*weight, distribution(member, x.view())?)));
        let parts = parts.collect::<Result<_>>()?;
        Ok(LabelDistribution::mix(parts, &self.schema, self.inference))
    }
}

/// What a member gives for rows in the form of its training data.
fn distribution<'m>(member: &'m AnyModel, x: Features<'_>) -> Result<LabelDistribution<'m>> {
    let (model, schema): (&dyn Any, _) = (&*member.inner, member.schema());
    let sources: Vec<Source<'m>> = if let Some(pipeline) = model.downcast_ref::<Pipeline>() {
        return distribution(&pipeline.model, pipeline.transform(&x)?);
    } else if let Some(search) = model.downcast_ref::<GridSearch>() {
        return distribution(&search.model, x);
    } else if let Some(blend) = model.downcast_ref::<Blend>() {
        return blend.distribution(&x);
    } else if let Some(forest) = model.downcast_ref::<LabelForest>() {
        vec![Source::Forest(&forest.forest)]
    } else if let Some(chains) = sequences(&*member.inner) {
        chains
            .into_iter()
            .map(Source::chain)
            .collect::<Result<_>>()?
    } else {
        let probabilities = member.probabilities(&x)?;
        require_probabilities(
            probabilities.view(),
            (x.nrows(), schema.nlabels()),
            schema.label_names(),
        )?;
        let probabilities = FeatureMatrix::from(probabilities).with_origins_of(&x);
        return Ok(LabelDistribution::independent(
            schema,
            probabilities,
            Inference::marginal(),
        ));
    };
    let x = schema.admit(&x)?.into_owned();
    Ok(LabelDistribution::of(
        sources,
        schema,
        x,
        Inference::marginal(),
    ))
}

fn require_members<T>(members: &[(f64, T)]) -> Result<()> {
    if members.is_empty() {
        let what = "members in the blend";
        return Err(Error::Empty { what });
    }
    (members.iter()).try_for_each(|(weight, _)| require_positive("a member's weight", *weight))?;
    require_positive(
        "the members' total weight",
        members.iter().map(|it| it.0).sum(),
    )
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
}

impl Estimator for BlendParams {
    type Model = Blend;

    fn train(&self, data: &TrainingSet<'_>) -> Result<Blend> {
        self.validate()?;
        let data = &data.vectorised()?;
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

    fn validate(&self) -> Result<()> {
        require_members(&self.members)?;
        (self.members.iter()).try_for_each(|(_, member)| member.validate())?;
        self.inference.validate()
    }
}

impl_fit!(BlendParams);

impl MultiLabelModel for Blend {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        self.probabilities(x)
    }

    fn try_predict(&self, x: &dyn AsFeatures) -> Result<Array2<bool>> {
        match &self.thresholds {
            Some(thresholds) => Ok(thresholds.predict(self.probabilities(x)?.view())),
            None => self.distribution(x)?.predict(),
        }
    }

    fn probabilities(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        match (self.independent_member(), self.curve) {
            (Some(only), Some(curve)) => Ok(only
                .decision_function(x)?
                .mapv_into(|score| curve.probability(score))),
            (Some(only), None) => only.probabilities(x),
            (None, _) => self.distribution(x)?.marginals(),
        }
    }

    fn selected_features(&self) -> Vec<usize> {
        let all: Vec<usize> = self
            .members
            .iter()
            .flat_map(|it| it.1.selected_features())
            .collect();
        distinct(all.iter().copied(), self.nfeatures())
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut seen = HashSet::new();
        let of_members = self
            .members
            .iter()
            .flat_map(|(_, member)| member.warnings());
        let of_members =
            of_members.filter(|it| !concerns_inference(it) && seen.insert(format!("{it:?}")));
        self.data_warnings
            .iter()
            .cloned()
            .chain(of_members)
            .collect()
    }
}
