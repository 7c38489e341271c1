//! The parameters of a label powerset, and its training.

use std::collections::{BTreeMap, HashMap};

use super::constant_values;
use crate::data::TrainingSet;
use crate::error::Result;
use crate::learner::DecisionTree;
use crate::learner::contract::BinaryLearner;
use crate::model::baselines::powerset::{LabelPowerset, PowersetLeaf};
use crate::model::impl_estimator;
use crate::model::link::Leaf;
use crate::observe::Stage;

/// The parameters of [`LabelPowerset`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PowersetParams {
    tree: DecisionTree,
}

impl LabelPowerset {
    /// Parameters that tell the label sets apart with `tree`.
    pub fn params(tree: DecisionTree) -> PowersetParams {
        PowersetParams { tree }
    }
}

impl PowersetParams {
    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<LabelPowerset> {
        data.require_finite()?;
        data.require_known()?;
        data.observer().begin(Stage::Fitting, 1)?;
        let (sets, classes) = label_sets(data);
        let (mut tree, leaves) = self.tree.fit_classes(&data.narrowed(), &[], &classes)?;
        if let Some(occurring) = data.few_occurring() {
            tree.widen(&occurring);
        }
        data.observer().advance(1)?;
        Ok(LabelPowerset {
            schema: data.schema().exposing(Leaf::exposure(&leaves, data)),
            tree,
            leaves: leaves.iter().map(|leaf| summarise(leaf, &sets)).collect(),
            constants: constant_values(data),
        })
    }

    fn check(&self) -> Result<()> {
        self.tree.validate()
    }
}

impl_estimator!(PowersetParams => LabelPowerset);

/// The distinct label sets in order of appearance, and each row's. Weightless rows get the first.
fn label_sets(data: &TrainingSet<'_>) -> (Vec<Vec<usize>>, Vec<usize>) {
    let (mut sets, mut known) = (Vec::new(), HashMap::new());
    let mut classes = vec![0; data.nrows()];
    for (row, labels) in data.targets().outer_iter().enumerate() {
        if data.weight(row) > 0.0 {
            let set: Vec<usize> = (0..labels.len()).filter(|&label| labels[label]).collect();
            classes[row] = *known.entry(set).or_insert_with_key(|set| {
                sets.push(set.clone());
                sets.len() - 1
            });
        }
    }
    (sets, classes)
}

fn summarise(leaf: &Leaf, sets: &[Vec<usize>]) -> PowersetLeaf {
    let (mut shares, mut total, mut best) = (BTreeMap::new(), 0.0, (0, 0.0));
    for &(class, share) in &leaf.shares {
        for &label in &sets[class] {
            *shares.entry(label).or_insert(0.0) += share;
        }
        total += share;
        if share > best.1 {
            best = (class, share);
        }
    }
    // The rounded total, so that a label in every row gets exactly 1.
    shares.values_mut().for_each(|share| *share /= total);
    PowersetLeaf {
        predicted: sets[best.0].clone(),
        shares: shares.into_iter().collect(),
    }
}
