//! The features that the SVMs read: the terms, with emphasis on those that go with a label, and any other columns.

use ndarray::Array2;

use crate::data::{FeatureMatrix, Features, Schema, Terms, TrainingSet, Vectoriser};
use crate::error::Result;
use crate::fit::estimator::BinaryRelevance;
use crate::fit::transform::{Impute, Scale, SharedTransform, Step};
use crate::learner::LinearSvm;
use crate::model::{Estimator, MultiLabelModel};

/// The emphasis on a term that goes with no label.
const LEAST_EMPHASIS: f64 = 0.3;
/// A closer fit would not change the predictions.
const TOLERANCE: f64 = 0.1;

pub(super) struct SvmFeatures<'a> {
    /// Of the vectorised data.
    pub(super) schema: Schema,
    /// For the columns that are not text, if there are any.
    pub(super) steps: Vec<Step>,
    /// What each feature is then multiplied by.
    pub(super) emphasis: Vec<f64>,
    /// After all of those.
    pub(super) data: TrainingSet<'a>,
    /// Of each feature in `data`.
    pub(super) mean_squares: Vec<f64>,
}

impl<'a> SvmFeatures<'a> {
    pub(super) fn learn(raw: &TrainingSet<'a>, vectoriser: &Vectoriser) -> Result<Self> {
        let mut data = raw.vectorise(vectoriser)?.fenced()?;
        let (schema, mut steps) = (data.schema().clone(), Vec::new());
        let terms = Terms::of(&schema);
        let is_term = Vec::from_iter((0..data.nfeatures()).map(|it| terms.contains(it)));
        if is_term.contains(&false) {
            for step in [
                SharedTransform::new(Impute::mean()),
                SharedTransform::new(Scale::standard()),
            ] {
                let (step, output) = step.train(&data)?;
                steps.push(step);
                data = output;
            }
        }
        let sums = Sums::of(&data);
        let emphasis = emphasis(&data, &sums, &is_term);
        let scaled = sums.squares.iter().zip(&emphasis);
        Ok(Self {
            mean_squares: scaled.map(|(square, by)| square * by * by).collect(),
            data: data.multiplied(&emphasis),
            schema,
            steps,
            emphasis,
        })
    }

    /// Other rows, in the form of [`Self::data`].
    pub(super) fn of(&self, raw: &Features<'_>) -> Result<FeatureMatrix> {
        let mut x = self.schema.conform(raw)?.into_owned();
        for step in &self.steps {
            x = step.apply(&x)?;
        }
        x.multiply(&self.emphasis);
        Ok(x)
    }

    /// `c` is for rows of mean weight 1.
    pub(super) fn fit(&self, c: f64) -> Result<BinaryRelevance> {
        let c = c * self.data.nrows() as f64 / self.data.total_weight();
        BinaryRelevance::params(LinearSvm::new().c(c).tolerance(TOLERANCE)).train(&self.data)
    }
}

/// NaN for a label that was constant in training, since its link says nothing of a row.
pub(super) fn margins(svms: &BinaryRelevance, x: &Features<'_>) -> Result<Array2<f64>> {
    let mut margins = svms.decision_function(x)?;
    for link in svms
        .links()
        .iter()
        .filter(|link| link.constant_value().is_some())
    {
        margins.column_mut(link.label()).fill(f64::NAN);
    }
    Ok(margins)
}

/// For each feature, over the rows and as a share of their weight. `Moments` would cost a division
/// per cell, for a precision that counts of terms do not need.
struct Sums {
    nonzeros: Vec<f64>,
    squares: Vec<f64>,
}

impl Sums {
    fn of(data: &TrainingSet<'_>) -> Self {
        let (mut sums, total) = (vec![(0.0, 0.0); data.nfeatures()], data.total_weight());
        for row in 0..data.nrows() {
            let share = data.weight(row) / total;
            data.records().row(row).for_each(|(at, value)| {
                sums[at].0 += share;
                sums[at].1 += share * value * value;
            });
        }
        let (nonzeros, squares) = sums.into_iter().unzip();
        Self { nonzeros, squares }
    }
}

/// This gives the terms a mean square length of 1, so that one range of C serves all data. The other
/// features get the same between them, and the rare ones no more per cell than the common ones.
fn emphasis(data: &TrainingSet<'_>, sums: &Sums, is_term: &[bool]) -> Vec<f64> {
    let mut emphasis = greatest_lifts(data, &sums.nonzeros);
    let mut squares = [0.0_f64; 2];
    for (at, by) in emphasis.iter_mut().enumerate() {
        *by = match is_term[at] {
            true => LEAST_EMPHASIS + by.ln(),
            false => sums.nonzeros[at].sqrt(),
        };
        squares[usize::from(is_term[at])] += *by * *by * sums.squares[at];
    }
    let lengths = squares.map(|sum| if sum > 0.0 { sum.sqrt() } else { 1.0 });
    (emphasis.iter_mut().zip(is_term))
        .for_each(|(by, &is_term)| *by /= lengths[usize::from(is_term)]);
    emphasis
}

/// For each feature, the greatest (rows that have it and a label + 1) / (the rows expected by chance + 1),
/// or 1. It is the naive Bayes scaling of Wang & Manning (2012), but one for all labels, so that their
/// SVMs can share each pass over the rows.
fn greatest_lifts(data: &TrainingSet<'_>, nonzeros: &[f64]) -> Vec<f64> {
    let unit = data.nrows() as f64 / data.total_weight();
    let (mut lifts, mut together) = (vec![1.0_f64; nonzeros.len()], vec![0.0; nonzeros.len()]);
    for label in 0..data.nlabels() {
        let mut positives = 0.0;
        for &row in data.labels().positives(label) {
            let weight = unit * data.weight(row);
            positives += weight;
            (data.records().row(row)).for_each(|(at, _)| together[at] += weight);
        }
        for ((lift, both), share) in lifts.iter_mut().zip(&mut together).zip(nonzeros) {
            *lift = lift.max((std::mem::take(both) + 1.0) / (positives * share + 1.0));
        }
    }
    lifts
}
