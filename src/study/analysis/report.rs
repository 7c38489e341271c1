//! A linear model's weights, by name.

use std::collections::HashMap;
use std::fmt::{self, Debug, Display};

use crate::data::Schema;
use crate::error::{Error, Named, Result};
use crate::model::{Link, MultiLabelModel, Pipeline, Structure};
use crate::numeric::sort_by;
use crate::text_table::Table;

/// The non-zero weights of a model with linear links, by name: for each label those of the
/// features, and apart from them its effects on later labels. It prints as a table.
///
/// A weight is the change in a label's score for one unit of the feature, as the links read it.
/// After a scaling step that unit is a standard deviation, which makes the weights comparable.
/// For an ensemble, each weight is the mean over its chains.
///
/// ```
/// use linfa_multilabel::{analysis::FeatureReport, synthetic::CcnetData, *};
///
/// let data = CcnetData::new(300).signal(2.0).generate()?;
/// let report = FeatureReport::new(&FeatureBudget::new(presets::ccnet(), 3).fit(&data)?)?;
/// assert_eq!(report.selected[2].name.as_deref(), Some("x3"));
/// assert!(report.labels[0].features.iter().all(|(_, weight)| *weight > 0.0));
/// println!("{report}");
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FeatureReport {
    /// The input features that the predictions depend on, ascending.
    pub selected: Vec<Named>,
    /// The weights for each label, in the data's label order.
    pub labels: Vec<LabelWeights>,
}

/// One label's part of a [`FeatureReport`]. Weights are listed from the largest in size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LabelWeights {
    /// The label.
    pub label: Named,
    /// Its score when every input is 0. That of a constant label is ±1000.
    pub intercept: f64,
    /// The features' weights. In a pipeline these are its input features, unless a step has mixed
    /// them: then they are the ones that the links read.
    pub features: Vec<(Named, f64)>,
    /// What this label, when present, adds to the scores of later ones.
    pub effects: Vec<(Named, f64)>,
}

impl FeatureReport {
    /// Reads a chain, an ensemble or binary relevance, also inside a pipeline, a grid search or an
    /// [`AnyModel`](crate::AnyModel).
    ///
    /// # Errors
    /// If the model is of another kind, or its links are not linear.
    pub fn new(model: &dyn MultiLabelModel) -> Result<Self> {
        let schema = model.schema();
        let selected = model.selected_features().into_iter();
        Ok(Self {
            labels: weights_of(model)?,
            selected: selected.map(|feature| schema.feature(feature)).collect(),
        })
    }
}

fn weights_of(model: &dyn MultiLabelModel) -> Result<Vec<LabelWeights>> {
    match model.structure() {
        Structure::Chains(chains) => {
            let chains = Vec::from_iter(chains.members.iter().map(|chain| chain.links()));
            mean_weights(model.schema(), &chains)
        }
        Structure::Search(search) => weights_of(search.model()),
        Structure::Pipeline(pipeline) => weights_through(pipeline),
        _ => Err(Error::unsupported(
            "this kind of model has no weights to report",
            "use `selected_features`, or fit a chain of linear links such as `presets::ccnet()`",
        )),
    }
}

fn weights_through(pipeline: &Pipeline) -> Result<Vec<LabelWeights>> {
    let mut labels = weights_of(pipeline.model())?;
    let source = |feature: &Named| pipeline.source_column(feature.index);
    let mut features = labels.iter().flat_map(|label| &label.features);
    if features.all(|(feature, _)| source(feature).is_some()) {
        for (feature, _) in labels.iter_mut().flat_map(|label| &mut label.features) {
            feature.index = source(feature).unwrap_or(feature.index);
            let input = pipeline.schema().feature(feature.index);
            // A step may have named its output, as in "age squared".
            feature.name = feature.name.take().or(input.name);
        }
    }
    Ok(labels)
}

#[derive(Clone, Default)]
struct WeightSums {
    intercept: f64,
    features: HashMap<usize, f64>,
    effects: HashMap<usize, f64>,
}

fn mean_weights(schema: &Schema, chains: &[&[Link]]) -> Result<Vec<LabelWeights>> {
    let mut sums = vec![WeightSums::default(); schema.nlabels()];
    let count = chains.len() as f64;
    for link in chains.iter().copied().flatten() {
        let (model, label) = (link.linear()?, link.label());
        sums[label].intercept += model.intercept() / count;
        for (input, weight) in model.nonzero_weights() {
            let sum = match input.checked_sub(schema.nfeatures()) {
                None => sums[label].features.entry(input),
                Some(parent) => sums[link.parents()[parent]].effects.entry(label),
            };
            *sum.or_default() += weight / count;
        }
    }
    let describe = |(label, sums): (usize, WeightSums)| LabelWeights {
        label: schema.label(label),
        intercept: sums.intercept,
        features: largest_first(sums.features, &|feature| schema.feature(feature)),
        effects: largest_first(sums.effects, &|later| schema.label(later)),
    };
    Ok(sums.into_iter().enumerate().map(describe).collect())
}

fn largest_first(weights: HashMap<usize, f64>, name: &dyn Fn(usize) -> Named) -> Vec<(Named, f64)> {
    let mut weights = Vec::from_iter(weights);
    sort_by(&mut weights, |a, b| {
        b.1.abs().total_cmp(&a.1.abs()).then(a.0.cmp(&b.0))
    });
    weights.iter().map(|it| (name(it.0), it.1)).collect()
}

/// The name, or else something like "feature 3".
pub(crate) fn plain_name(named: &Named, kind: &str) -> String {
    (named.name.clone()).unwrap_or_else(|| format!("{kind} {}", named.index))
}

/// The first `most` names, with commas, and how many more there are.
pub(crate) fn plain_list(names: &[String], most: usize) -> String {
    match names.len().saturating_sub(most) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..most].join(", ")),
    }
}

fn signed(weight: f64) -> String {
    if weight == 0.0 || (0.01..1e5).contains(&weight.abs()) {
        format!("{weight:+.3}")
    } else {
        format!("{weight:+.2e}")
    }
}

impl Display for FeatureReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut weights, mut effects) = (Table::default(), Table::default());
        for entry in &self.labels {
            let label = plain_name(&entry.label, "label");
            weights.push(&label, [""; 0]);
            for (feature, weight) in &entry.features {
                let name = plain_name(feature, "feature");
                weights.push(format!("  {name}"), [signed(*weight)]);
            }
            weights.push("  (intercept)", [signed(entry.intercept)]);
            for (later, weight) in &entry.effects {
                let later = plain_name(later, "label");
                effects.push(format!("  {label} -> {later}"), [signed(*weight)]);
            }
        }
        let names = Vec::from_iter(self.selected.iter().map(|it| plain_name(it, "feature")));
        let (count, names) = (names.len(), names.join(", "));
        write!(f, "Selected features ({count}): {names}\n\n{weights}")?;
        if self.labels.iter().any(|entry| !entry.effects.is_empty()) {
            write!(f, "\n\nEffects on later labels\n{effects}")?;
        }
        Ok(())
    }
}
