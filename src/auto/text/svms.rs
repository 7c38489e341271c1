//! The SVMs of one fit, from the scaling of their features to a small model that gives probabilities.

use std::ops::Range;
use std::sync::Arc;

use crate::data::{
    FeatureMatrix, Features, Moments, Schema, Terms, TrainingSet, VectorSpans, Vectoriser,
};
use crate::error::Result;
use crate::fit::stage::Names;
use crate::fit::transform::{Impute, Scale, SharedTransform, Step};
use crate::learner::LinearSvm;
use crate::model::{
    AnyModel, BinaryRelevance, ClassifierChain, Estimator, Link, Pipeline, SecondStage,
};
use crate::numeric::nth_value;

/// The emphasis on a term that goes with no label.
const LEAST_EMPHASIS: f64 = 0.3;
/// A closer fit would be no more accurate.
const TOLERANCE: f64 = 0.1;
/// On so few rows, that would change more predictions in a refit than a few new rows do, and a closer fit is quick.
const FEW_ROWS: usize = 5000;
const TOLERANCE_ON_FEW_ROWS: f64 = 0.005;
/// The weights that are kept: in all, or for each label if that is more. Each takes 5 bytes in a file.
const MOST_WEIGHTS: usize = 1_800_000;
const WEIGHTS_PER_LABEL: usize = 10_000;

/// The terms, with emphasis on those that go with a label, and any other columns.
pub(super) struct SvmFeatures<'a> {
    /// Of the vectorised data.
    schema: Schema,
    /// For the columns that are not text, if there are any.
    steps: Vec<Step>,
    /// What each feature is then multiplied by.
    emphasis: Vec<f64>,
    /// After all of those, and with the names as further rows.
    data: TrainingSet<'a>,
    /// Of each feature in `data`.
    mean_squares: Vec<f64>,
}

impl<'a> SvmFeatures<'a> {
    pub(super) fn learn(
        raw: &TrainingSet<'a>,
        vectoriser: &Vectoriser,
        names: &Names,
    ) -> Result<Self> {
        let mut data = raw.vectorise(vectoriser)?.fenced()?;
        let (schema, mut steps) = (data.schema().clone(), Vec::new());
        let (name_rows, owners) = names.rows(&data);
        let terms = Terms::of(&schema);
        let is_term = Vec::from_iter((0..data.nfeatures()).map(|it| terms.contains(it)));
        let vectors = vector_scales(&data);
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
        let (nonzeros, squares) = mean_nonzeros_and_squares(&data);
        let emphasis = emphasis(
            &data,
            (&nonzeros, &squares),
            &is_term,
            &vectors,
            vectoriser.encoder_share,
        );
        let scaled = squares.iter().zip(&emphasis);
        let mut features = Self {
            mean_squares: scaled.map(|(square, by)| square * by * by).collect(),
            data: data.multiplied(&emphasis),
            schema,
            steps,
            emphasis,
        };
        let name_rows = features.of(&name_rows)?;
        features.data = features.data.with_name_rows(&name_rows, &owners)?;
        Ok(features)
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
        self.fit_within(c, TOLERANCE)
    }

    fn fit_within(&self, c: f64, tolerance: f64) -> Result<BinaryRelevance> {
        let c = c * self.data.nrows() as f64 / self.data.total_weight();
        BinaryRelevance::params(LinearSvm::new().c(c).tolerance(tolerance)).train(&self.data)
    }

    /// Fits the SVMs, folds the emphasis into their weights, rounds those to `f32`, and
    /// drops the ones that move the margins least.
    pub(super) fn finish(
        self,
        c: f64,
        mut stage: SecondStage,
        names: &Names,
        choices: &mut Vec<String>,
    ) -> Result<AnyModel> {
        let data = &self.data;
        let tolerance = if data.nrows() <= FEW_ROWS {
            TOLERANCE_ON_FEW_ROWS
        } else {
            TOLERANCE
        };
        let svms = self.fit_within(c, tolerance)?;
        // A rare term matters to few rows, but much to those, so this lies between its size and its mean effect.
        let sizes: Vec<f64> = self.mean_squares.iter().map(|it| it.powf(0.25)).collect();
        let effect = |(at, weight): (usize, f64)| f64::from((weight.abs() * sizes[at]) as f32);
        let mut effects = Vec::new();
        for link in svms.links() {
            effects.extend(link.linear()?.nonzero_weights().map(effect));
        }
        let most = MOST_WEIGHTS.max(WEIGHTS_PER_LABEL * data.nlabels());
        let (count, mut least) = (effects.len(), -1.0);
        if count > most {
            least = nth_value(&mut effects, count - 1 - most);
            choices.push(format!(
                "Weights: the {most} of {count} that matter most are kept."
            ));
        }
        drop(effects);

        let (nfeatures, mut links) = (data.nfeatures(), svms.links().to_vec());
        for link in links.iter_mut().filter(|it| it.constant_value().is_none()) {
            let svm = link.linear()?;
            let mut weights =
                Vec::from_iter(svm.nonzero_weights().filter(|&it| effect(it) > least));
            for (at, weight) in &mut weights {
                *weight = f64::from((*weight * self.emphasis[*at]) as f32);
            }
            let model = Arc::new(svm.clone().with_sparse_weights(nfeatures, weights)?);
            *link = Link::fitted(link.label(), Vec::new(), nfeatures, model);
        }
        // What the SVMs noticed in their scaled inputs is nothing that the user can find in the data.
        let mut data_warnings = data.labels().never_absent(self.schema.label_names());
        data_warnings.extend_from_slice(data.fenced_cells());
        stage.name_vectors = names.vectors(data.schema());
        let chain = ClassifierChain::from_links(data.schema(), links)?;
        let model = AnyModel::new(BinaryRelevance(ClassifierChain {
            stage: Some(Arc::new(stage)),
            data_warnings,
            ..chain
        }));
        Ok(match self.steps.is_empty() {
            true => model,
            false => AnyModel::new(Pipeline::without_rule(self.schema, self.steps, model)),
        })
    }
}

/// For each feature, the weighted share of the rows that have it, and its mean square. `Moments` would cost a
/// division per cell, for a precision that counts of terms do not need.
fn mean_nonzeros_and_squares(data: &TrainingSet<'_>) -> (Vec<f64>, Vec<f64>) {
    let (mut sums, total) = (vec![(0.0, 0.0); data.nfeatures()], data.total_weight());
    for row in 0..data.nrows() {
        let share = data.weight(row) / total;
        data.records().row(row).for_each(|(at, value)| {
            sums[at].0 += share;
            sums[at].1 += share * value * value;
        });
    }
    sums.into_iter().unzip()
}

/// Each feature of an embedding or of a user's vector, with what undoes its standardising.
fn vector_scales(data: &TrainingSet<'_>) -> Vec<Vec<(usize, f64)>> {
    let unscaled = |features: Range<usize>| features.map(|at| (at, 1.0)).collect();
    let mut vectors = Vec::from_iter(data.schema().embeddings().into_iter().map(unscaled));
    for features in VectorSpans::scaled_whole(data) {
        let moments = Moments::of(data);
        vectors.push(features.map(|at| (at, moments[at].deviation)).collect());
    }
    vectors
}

/// This gives the terms and the `vectors` a mean square length of 1, so that one range of C serves all data. The
/// vectors have equal parts of their `share`. The other features get 1 between them too, and the rare ones no more
/// per cell than the common ones.
fn emphasis(
    data: &TrainingSet<'_>,
    (nonzeros, squares): (&[f64], &[f64]),
    is_term: &[bool],
    vectors: &[Vec<(usize, f64)>],
    share: f64,
) -> Vec<f64> {
    let mut emphasis = greatest_lifts(data, nonzeros);
    for (at, by) in emphasis.iter_mut().enumerate() {
        *by = match is_term[at] {
            true => LEAST_EMPHASIS + by.ln(),
            false => nonzeros[at].sqrt(),
        };
    }
    // The other features, the terms, and then each vector.
    let mut blocks = Vec::from_iter(is_term.iter().map(|&it| usize::from(it)));
    let mut shares = vec![1.0, if vectors.is_empty() { 1.0 } else { 1.0 - share }];
    for vector in vectors {
        for &(at, scale) in vector {
            (emphasis[at], blocks[at]) = (scale, shares.len());
        }
        shares.push(share / vectors.len() as f64);
    }
    let mut totals = vec![0.0_f64; shares.len()];
    for (at, by) in emphasis.iter().enumerate() {
        totals[blocks[at]] += by * by * squares[at];
    }
    for (by, &block) in emphasis.iter_mut().zip(&blocks) {
        if totals[block] > 0.0 {
            *by /= (totals[block] / shares[block]).sqrt();
        }
    }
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
