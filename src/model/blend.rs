//! A weighted mean of several models' distributions.

use super::chains::with_distinct;
use super::interface::single_outputs;
use super::{
    AnyModel, ChainKind, Decision, Inference, Innermost, LabelDistribution, MultiLabelModel, Needs,
    Outputs, Source, Structure, concerns_inference, labels_by_blocks, require_probabilities,
    required,
};
use crate::data::{AsFeatures, Features, Schema};
use crate::error::{Error, Result, require_count, require_positive};
use crate::numeric::{log_loss, sigmoid, sorted_set};
use crate::warning::Warning;

/// A weighted mean of several models' distributions over label sets, which follows any [`Inference`].
///
/// A member is a chain, an ensemble, a [`LabelForest`](crate::LabelForest) or another blend, alone or in a pipeline or a
/// search. It can also be any other model that gives probabilities, whose labels are then taken to be
/// independent. A member's own inference and decision rule play no part. The scores are the marginals.
///
/// [`presets::auto`](crate::presets::auto) chooses the members, their weights and the rule for you.
///
/// | Parameter | Default | Range |
/// |---|---|---|
/// | [`member`](crate::BlendParams::member) | none | at least one, each of finite weight above 0 |
/// | [`inference`](crate::BlendParams::inference) | marginal | |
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
    /// Thresholds on the probabilities, or else the inference's own predictions.
    pub(crate) decision: Decision,
    /// No fit makes one, but a stored model of text may have it. It gives the probabilities from the member's scores. It needs an [`Self::independent_member`].
    pub(crate) curve: Option<Curve>,
    pub(crate) choices: Vec<String>,
    /// What the fit noticed about the inference.
    pub(crate) data_warnings: Vec<Warning>,
}

impl Blend {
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
            if *member.schema() != schema || member.schema().taxonomy != schema.taxonomy {
                let what = format!(
                    "member {at} (from 0) has other names, categories or hierarchy than the first"
                );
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
            decision: Decision::OF_MODEL,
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
        self.inference.replace(inference, &mut self.data_warnings);
        self.decision = Decision::OF_MODEL;
        Ok(self)
    }

    /// The rule by which the blend predicts, unless it has [`thresholds`](Self::thresholds).
    pub fn inference(&self) -> Inference {
        self.inference
    }

    /// The probability above which each label is predicted, if `auto` chose thresholds.
    pub fn thresholds(&self) -> Option<&[f64]> {
        self.decision.thresholds()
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
            return Ok(LabelDistribution::independent(
                &self.schema,
                self.probabilities(&x)?,
                &x,
                self.inference,
            ));
        }
        let mut parts = Vec::with_capacity(self.members.len());
        for (weight, member) in &self.members {
            parts.push((*weight, distribution(member, x.view())?));
        }
        Ok(LabelDistribution::mix(parts, &self.schema, self.inference))
    }

    /// The only member, if it is binary relevance or has a second stage. Its marginals need no inference.
    pub(crate) fn independent_member(&self) -> Option<&AnyModel> {
        let [(_, only)] = self.members() else {
            return None;
        };
        let chains = Innermost::of(only).model.structure().chains()?;
        (chains.kind == ChainKind::Relevance || chains.stage().is_some()).then_some(only)
    }

    /// The probabilities of the independent member, and the labels that the inference predicts from them.
    fn outputs_of_member(
        &self,
        only: &AnyModel,
        x: &dyn AsFeatures,
        needs: Needs,
    ) -> Result<Outputs> {
        let is_raw = self.curve.is_some();
        let x = self.schema.features_of(x)?;
        let mut outputs = only.outputs(
            &x,
            Needs {
                ranking: needs.ranking,
                ..Needs::new(false, is_raw, !is_raw)
            },
        )?;
        if let Some(curve) = self.curve {
            outputs.probabilities = outputs
                .scores
                .take()
                .map(|it| it.mapv_into(|score| curve.probability(score)));
        }
        if needs.labels {
            let distribution = match &outputs.probabilities {
                Some(calibrated) if is_raw || Innermost::of(only).stage().is_some() => {
                    LabelDistribution::independent(
                        &self.schema,
                        calibrated.clone(),
                        &x,
                        self.inference,
                    )
                }
                _ => self.distribution(&x)?,
            };
            outputs.labels = Some(distribution.predict()?);
        }
        Ok(outputs)
    }
}

/// What a member gives for rows in the form of its training data.
fn distribution<'m>(member: &'m AnyModel, x: Features<'_>) -> Result<LabelDistribution<'m>> {
    let (schema, inference) = (member.schema(), Inference::marginal());
    let sources: Vec<Source<'m>> = match member.structure() {
        Structure::Pipeline(pipeline) => {
            return distribution(&pipeline.model, pipeline.transform(&x)?);
        }
        Structure::Search(search) => return distribution(&search.model, x),
        Structure::Blend(blend) => return blend.distribution(&x),
        Structure::Forest(forest) => vec![Source::Forest(&forest.forest)],
        Structure::Chains(chains) if chains.is_joint() => chains
            .sequences()
            .into_iter()
            .map(Source::chain)
            .collect::<Result<_>>()?,
        _ => {
            let probabilities = member.probabilities(&x)?;
            let shape = (x.nrows(), schema.nlabels());
            require_probabilities(probabilities.view(), shape, schema.label_names())?;
            return Ok(LabelDistribution::independent(
                schema,
                probabilities,
                &x,
                inference,
            ));
        }
    };
    let x = schema.admit(&x)?.into_owned();
    Ok(LabelDistribution::of(sources, schema, x, inference))
}

pub(crate) fn require_members<T>(members: &[(f64, T)]) -> Result<()> {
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

impl MultiLabelModel for Blend {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    single_outputs!();

    fn outputs(&self, x: &dyn AsFeatures, needs: Needs) -> Result<Outputs> {
        let has_thresholds = self.decision.thresholds().is_some();
        if has_thresholds && needs == Needs::LABELS && self.independent_member().is_some() {
            let predict = |x: &Features<'_>| {
                required(
                    self.decision
                        .labels(self.probabilities(x)?.view(), &self.schema),
                )
            };
            let labels = labels_by_blocks(&self.schema.features_of(x)?, self.nlabels(), &predict)?;
            return Ok(Outputs::of_probabilities(Some(labels), None, needs));
        }
        let inner = Needs {
            labels: needs.labels && !has_thresholds,
            scores: false,
            probabilities: needs.scores || needs.probabilities || has_thresholds,
            ranking: needs.ranking,
        };
        let mut outputs = match self.independent_member() {
            Some(only) if inner.probabilities => self.outputs_of_member(only, x, inner)?,
            _ => self.distribution(x)?.outputs(inner)?,
        };
        if let Some(probabilities) = outputs
            .probabilities
            .as_ref()
            .filter(|_| needs.labels && has_thresholds)
        {
            outputs.labels = self.decision.labels(probabilities.view(), &self.schema);
        }
        Ok(Outputs {
            ranking: outputs.ranking,
            ..Outputs::of_probabilities(outputs.labels, outputs.probabilities, needs)
        })
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Blend(self)
    }

    fn selected_features(&self) -> Vec<usize> {
        let of_members = self.members.iter().flat_map(|it| it.1.selected_features());
        sorted_set(of_members.collect())
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut of_members: Vec<_> = self.members.iter().flat_map(|it| it.1.warnings()).collect();
        of_members.retain(|warning| !concerns_inference(warning));
        with_distinct(&self.data_warnings, of_members)
    }
}

/// The score about which the slope changes. It is part of the model format.
const KNEE: f64 = -2.0;

/// A rising curve from scores to log-odds: two straight lines, joined smoothly. An SVM's margin says ever
/// less as it grows, which Platt's one line cannot follow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Curve {
    pub(crate) intercept: f64,
    /// Far below the knee, and far above it. Neither is under 0.
    pub(crate) slopes: [f64; 2],
}

impl Curve {
    /// What each slope multiplies. The two sum to the score's distance from the knee.
    fn parts(score: f64) -> [f64; 2] {
        let distance = (score - KNEE).clamp(-1e100, 1e100);
        [-log_loss(distance), log_loss(-distance)]
    }

    fn probability(&self, score: f64) -> f64 {
        let [below, above] = Self::parts(score);
        sigmoid(self.intercept + self.slopes[0] * below + self.slopes[1] * above)
    }
}
