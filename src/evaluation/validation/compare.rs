//! Several estimators on the same folds.

use std::fmt::{self, Display};

use super::cross::cross_validate_each;
use super::{CrossValidation, FoldScores};
use crate::data::AsTrainingSet;
use crate::error::{Result, require_at_least};
use crate::evaluation::folds::Folds;
use crate::evaluation::metrics::{Metric, Table};
use crate::model::Estimator;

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
    let unnamed: Vec<_> = estimators.iter().map(|(_, estimator)| estimator).collect();
    let results = cross_validate_each(&unnamed, &data.as_training_set()?, folds, metrics)?;
    let ranks_of = |result: &CrossValidation| {
        let ranks = metrics.iter().enumerate().map(|(at, metric)| {
            let field: Vec<_> = results.iter().map(|other| &other.scores()[at]).collect();
            average_rank(metric, &result.scores()[at], &field)
        });
        ranks.collect()
    };
    let ranks: Vec<Vec<f64>> = results.iter().map(ranks_of).collect();
    let entries = estimators.iter().zip(results).zip(ranks);
    let contenders = entries.map(|(((name, _), result), average_ranks)| Contender {
        name: name.as_ref().into(),
        result,
        average_ranks,
    });
    Ok(Comparison {
        contenders: contenders.collect(),
    })
}

/// `field` includes `own`. No value ranks last, and a fold where nobody has one is left out.
fn average_rank(metric: &Metric, own: &FoldScores, field: &[&FoldScores]) -> f64 {
    let (mut sum, mut folds) = (0.0, 0.0);
    for fold in 0..own.values().len() {
        let merit = |scores: &FoldScores| scores.values()[fold].map(|value| metric.merit(value));
        let merits = field.iter().map(|other| merit(other));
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
        for Contender {
            name,
            result,
            average_ranks,
        } in &self.contenders
        {
            let scores = result.scores().iter().zip(average_ranks);
            let cells =
                scores.flat_map(|(scores, rank)| [scores.to_string(), format!("{rank:.1}")]);
            let features = format!("{:.1}", result.selected_features().mean());
            table.push(name, cells.chain([features]));
            let lines = result.scores().iter().filter_map(FoldScores::note);
            notes.extend(lines.map(|note| format!("\n{name}: {note}")));
        }
        write!(f, "{table}{notes}")
    }
}
