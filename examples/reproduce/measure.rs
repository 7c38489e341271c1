//! Cross-validating one method on one data set.

use std::sync::mpsc::{Sender, channel};

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::results::Cell;

const FOLDS: usize = 5;
const SEED: u64 = 0;

/// Trains as `method` does, and reports the margin cost of each chain that has one.
struct CostReporter {
    method: AnyEstimator,
    costs: Sender<f64>,
}

impl Estimator for CostReporter {
    type Model = AnyModel;

    fn train(&self, data: &TrainingSet<'_>) -> Result<AnyModel> {
        let model = self.method.train(data)?;
        if let Some(cost) = model.downcast_ref().and_then(ClassifierChain::margin_cost) {
            self.costs.send(cost).map_err(Error::custom)?;
        }
        Ok(model)
    }
}

pub(crate) fn measure(method: &str, data: &MultiLabelData) -> Result<Cell> {
    let (sender, costs) = channel();
    let reporter = CostReporter {
        // The papers count 0/0 as 0.
        method: match method {
            "auto" => presets::auto(Metric::example_f1().zero_division(ZeroDivision::Zero))
                .seed(SEED)
                .boxed(),
            "auto-f1" => presets::auto_f1()
                .zero_division(ZeroDivision::Zero)
                .seed(SEED)
                .boxed(),
            _ => presets::by_name(method, SEED)?,
        },
        costs: sender,
    };
    let metrics = [
        Metric::example_f1(),
        Metric::macro_f1(),
        Metric::micro_f1(),
        Metric::subset_accuracy(),
    ]
    .map(|metric| metric.zero_division(ZeroDivision::Zero));
    let result = cross_validate(&reporter, data, &Folds::modulo(FOLDS), &metrics)?;
    let mean = |metric: usize| Some(result.scores()[metric].mean());
    let total_cost = costs.try_iter().reduce(|sum, cost| sum + cost);
    let warnings = result.warnings().iter();
    let unconverged =
        warnings.filter(|(_, warning)| matches!(warning, Warning::NotConverged { .. }));
    Ok([
        mean(0),
        mean(1),
        mean(2),
        mean(3),
        Some(result.selected_features().mean()),
        total_cost.map(|total| total / FOLDS as f64),
        Some(unconverged.count() as f64),
    ])
}
