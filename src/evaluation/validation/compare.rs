//! Several estimators on the same folds.

use std::fmt::{self, Display};

use super::cross::{Trainer, cross_validate_each};
use super::{CrossValidation, FoldScores};
use crate::data::AsTrainingSet;
use crate::error::{Result, require_at_least};
use crate::evaluation::folds::Folds;
use crate::evaluation::metrics::Metric;
use crate::model::{AnyModel, Estimator, train_guarded};
use crate::text_table::Table;

/// Cross-validates named estimators on the same folds, and ranks them on each metric.
///
/// Estimators of different types share the list through [`Estimator::boxed`].
///
/// ```
/// use linfa_multilabel::validation::{Folds, compare};
/// use linfa_multilabel::{Estimator, MultiLabelData, metrics::Metric, ndarray::array, presets};
///
/// let x = array![[-3.0], [-2.0], [-1.0], [1.0], [2.0], [3.0]];
/// let y = array![[1, 0], [1, 0], [1, 0], [0, 1], [0, 1], [0, 1]];
/// let data = MultiLabelData::new(x, &y)?;
///
/// let methods = [("BR", presets::br().boxed()), ("CC", presets::cc().boxed())];
/// let comparison = compare(&methods, &data, &Folds::stratified(3), &[Metric::micro_f1()])?;
/// assert_eq!(comparison.contenders()[0].average_ranks, [1.5]);
/// println!("{comparison}");
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// As [`cross_validate`](super::cross_validate), and if there is no estimator.
pub fn compare(
    estimators: &[(impl AsRef<str>, impl Estimator)],
    data: &dyn AsTrainingSet,
    folds: &Folds,
    metrics: &[Metric],
) -> Result<Comparison> {
    require_at_least("the number of estimators", estimators.len(), 1)?;
    for (_, estimator) in estimators {
        estimator.validate()?;
    }
    let (names, estimators): (Vec<&str>, Vec<_>) = (estimators.iter())
        .map(|(name, estimator)| (name.as_ref(), estimator))
        .unzip();
    let train: &Trainer<'_> =
        &|index, data| train_guarded(estimators[index], data).map(AnyModel::new);
    let results = cross_validate_each(names.len(), train, data, folds, metrics)?;
    Ok(Comparison::new(&names, results, metrics))
}

/// The rank of `own` among `all`, which include it, averaged over the folds. A missing value ranks
/// last, and a fold in which all are missing is left out.
fn average_rank(metric: &Metric, own: &FoldScores, all: &[&FoldScores]) -> f64 {
    let (mut sum, mut folds) = (0.0, 0.0);
    for fold in 0..own.values().len() {
        let merit = |scores: &FoldScores| scores.values()[fold].map(|value| metric.merit(value));
        let merits = all.iter().map(|other| merit(other));
        if merits.clone().any(|other| other.is_some()) {
            let better = merits.clone().filter(|&other| other > merit(own)).count();
            let tied = merits.filter(|&other| other == merit(own)).count();
            sum += better as f64 + (tied + 1) as f64 / 2.0;
            folds += 1.0;
        }
    }
    sum / folds
}

/// The result of [`compare`]. It prints as a table, with a row per estimator.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// Never empty.
    contenders: Vec<Contender>,
}

/// One estimator in a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contender {
    /// The name that it was given.
    pub name: String,
    /// Its cross-validation.
    pub result: CrossValidation,
    /// For each metric, its rank in a fold, averaged over the folds. The best is 1, and tied
    /// estimators share the mean of their places.
    pub average_ranks: Vec<f64>,
}

impl Comparison {
    fn new(names: &[&str], results: Vec<CrossValidation>, metrics: &[Metric]) -> Self {
        let mut ranks = vec![Vec::new(); results.len()];
        for (at, metric) in metrics.iter().enumerate() {
            let all: Vec<_> = results.iter().map(|result| &result.scores()[at]).collect();
            for (own, ranks) in all.iter().zip(&mut ranks) {
                ranks.push(average_rank(metric, own, &all));
            }
        }
        let mut contenders = Vec::new();
        for ((&name, result), average_ranks) in names.iter().zip(results).zip(ranks) {
            contenders.push(Contender {
                name: name.into(),
                result,
                average_ranks,
            });
        }
        Self { contenders }
    }

    /// The estimators, in the order given.
    pub fn contenders(&self) -> &[Contender] {
        &self.contenders
    }
}

impl Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Table::default();
        let metrics = self.contenders[0].result.scores().iter();
        let headings = metrics.flat_map(|scores| [scores.name(), "rank"]);
        table.push("method", headings.chain(["features"]));
        let mut notes = String::new();
        for contender in &self.contenders {
            let Contender { name, result, .. } = contender;
            let mut cells = Vec::new();
            for (scores, rank) in result.scores().iter().zip(&contender.average_ranks) {
                cells.extend([scores.to_string(), format!("{rank:.1}")]);
                notes.extend(scores.note().map(|note| format!("\n{name}: {note}")));
            }
            cells.push(format!("{:.1}", result.selected_features().mean()));
            table.push(name, cells);
        }
        write!(f, "{table}{notes}")
    }
}
