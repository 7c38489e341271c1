//! The methods that chains are compared with: label powerset, ML-kNN and output codes.
//!
//! Each is an ordinary [`Estimator`](crate::Estimator), and has a [preset](crate::presets).

mod code;
mod knn;

use crate::data::TrainingSet;
use crate::error::Result;
use crate::learner::contract::BinaryLearner;
use crate::learner::{DecisionTree, distinct_sets};
use crate::model::baselines::powerset::PowersetLeaf;
use crate::model::{KnownLabels, Leaf, impl_estimator};
use crate::numeric::sum_by_index;
use crate::observe::Stage;

pub use crate::model::baselines::{LabelPowerset, MlKnn, OutputCode};
pub use code::{Decoding, Encoding, OutputCodeParams};
pub use knn::MlKnnParams;

/// Each label's value, if it is the same in all training rows.
fn constant_values(data: &TrainingSet<'_>) -> Vec<Option<bool>> {
    (0..data.nlabels())
        .map(|label| data.constant_value(label))
        .collect()
}

/// The parameters of [`LabelPowerset`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PowersetParams {
    tree: DecisionTree,
}

recorded!(PowersetParams { tree });

impl LabelPowerset {
    /// Parameters that tell the label sets apart with `tree`.
    pub fn params(tree: DecisionTree) -> PowersetParams {
        PowersetParams { tree }
    }
}

impl PowersetParams {
    fn train_prepared(&self, data: &TrainingSet<'_>) -> Result<LabelPowerset> {
        let data = &data.recording("method", self);
        data.require_finite()?;
        data.require_known()?;
        data.observer().begin(Stage::Fitting, 1)?;
        let (sets, classes) = distinct_sets(data, &Vec::from_iter(data.counted_rows()));
        let classes = Vec::from_iter(classes.into_iter().map(|class| class as usize));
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

fn summarise(leaf: &Leaf, sets: &[KnownLabels]) -> PowersetLeaf {
    let (mut shares, mut total, mut best) = (Vec::new(), 0.0, (0, 0.0));
    for &(class, share) in &leaf.shares {
        shares.extend(sets[class].present.iter().map(|&label| (label, share)));
        total += share;
        if share > best.1 {
            best = (class, share);
        }
    }
    let mut shares = sum_by_index(shares);
    // The rounded total, so that a label in every row gets exactly 1.
    shares.iter_mut().for_each(|share| share.1 /= total);
    PowersetLeaf {
        predicted: sets[best.0].present.clone(),
        shares,
    }
}
