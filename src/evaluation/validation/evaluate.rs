//! Scoring a fitted model on test data.

use std::collections::HashMap;

use ndarray::{Array2, s};

use crate::data::{AsTrainingSet, Features, Schema, TrainingSet};
use crate::error::{Error, Result, require_count};
use crate::evaluation::metrics::{Evaluation, Metric, Running};
use crate::model::{MultiLabelModel, Needs, required};
use crate::parallel::rows_per_block;

/// Predicts labelled test data, and sets the model's label sets, scores and probabilities (if it
/// gives any) beside the truth. Rows count by their weights, and unknown labels do not count.
///
/// If both sides have names, features and labels are matched by name. A label that the model does
/// not know comes after the model's own, and is a miss wherever it is true. If the model has a hierarchy, the
/// parents of a true label are true.
///
/// ```
/// use linfa_multilabel::metrics::{Metric, ZeroDivision};
/// use linfa_multilabel::{MultiLabelData, ndarray::array, presets, validation};
///
/// let train = MultiLabelData::new(array![[-1.0], [1.0]], &array![[1, 0], [0, 1]])?
///     .with_label_names(["rain", "sun"])?;
/// let test = MultiLabelData::new(array![[-2.0]], &array![[0, 1, 1]])?
///     .with_label_names(["sun", "hail", "rain"])?;
///
/// let evaluation = validation::evaluate(&presets::br().fit(&train)?, &test)?;
/// assert_eq!(evaluation.score(&Metric::micro_recall())?, 0.5);
/// println!("{}", evaluation.report(ZeroDivision::default()));
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// If the model refuses the features, no true label is known, or the data lacks the column of one of the
/// model's labels. A tag that no row lists is just absent. Without names,
/// the numbers of labels must be equal. As [`require_held_out`], if the data shares a group with the training data.
pub fn evaluate(model: &dyn MultiLabelModel, test: &dyn AsTrainingSet) -> Result<Evaluation> {
    let needs = Needs::ALL;
    let test = test.test_set_like(model.schema())?;
    require_held_out(model.schema(), &test)?;
    evaluate_for(model, &test, needs)
}

/// Refuses test data that has rows of a group, or of a repeated id, that the training data has too.
///
/// `trained` is the schema of a [`TrainingSet`], or of a model that was fitted on one. [`evaluate`] and [`score`]
/// call this, and you can call it before a long fit. A loaded model does not know its groups.
///
/// # Errors
/// If a group is on both sides, unless `test` is the very data set that was fitted.
pub fn require_held_out(trained: &Schema, test: &dyn AsTrainingSet) -> Result<()> {
    match (
        &trained.groups,
        &test.test_set_like(trained)?.schema().groups,
    ) {
        (Some(trained), Some(test)) => trained.require_apart_from(test),
        _ => Ok(()),
    }
}

/// Each metric's value on labelled test data, as [`evaluate`] would give it.
///
/// It predicts a block of rows at a time, so it suits thousands of labels. AUC and custom metrics
/// still need all the rows at once.
///
/// ```
/// use linfa_multilabel::{metrics::Metric, synthetic::ChainData, *};
///
/// let data = ChainData::new(200, 10, 8).generate()?;
/// let model = presets::many_labels().fit(&data)?;
/// let scores = validation::score(&model, &data, &[Metric::recall_at_k(1), Metric::recall_at_k(5)])?;
/// assert!(scores[0] < scores[1]);
/// # Ok::<(), Error>(())
/// ```
///
/// # Errors
/// As [`evaluate`] and [`Evaluation::score`].
pub fn score(
    model: &dyn MultiLabelModel,
    test: &dyn AsTrainingSet,
    metrics: &[Metric],
) -> Result<Vec<f64>> {
    let (test, needs) = (test.test_set_like(model.schema())?, Needs::of(metrics));
    require_held_out(model.schema(), &test)?;
    let mut sums: Vec<Running<'_>> = metrics.iter().map(Running::new).collect();
    let mut add = |block: &TrainingSet<'_>| {
        let evaluation = evaluate_for(model, block, needs)?;
        sums.iter_mut().try_for_each(|sum| sum.add(&evaluation))
    };
    let step = rows_per_block(test.nlabels());
    if test.nrows() <= step || !metrics.iter().all(Metric::adds_up_by_rows) {
        add(&test)?;
    } else {
        let rows: Vec<usize> = test.counted_rows().collect();
        (rows.chunks(step)).try_for_each(|rows| add(&test.select_rows(rows)?))?;
    }
    sums.iter().map(Running::value).collect()
}

fn evaluate_for(
    model: &dyn MultiLabelModel,
    test: &TrainingSet<'_>,
    needs: Needs,
) -> Result<Evaluation> {
    let order = label_order(model.schema(), test.schema())?;
    let mut labels = test.labels().select_labels(&order);
    if let Some(taxonomy) = &model.schema().taxonomy {
        labels = taxonomy.with_parents(&labels);
    }
    let truth = labels.row_major().clone();
    let known = truth.slice(s![.., ..model.nlabels()]).to_owned();
    let mut evaluation = predict_for(model, test.records(), known, needs)?;
    add_unseen_labels(&mut evaluation, truth);
    evaluation.known = labels.known_cells();
    evaluation.rows = test.rows().clone();
    if let Some(names) = test.schema().label_names() {
        evaluation.label_names = Some(order.iter().map(|&at| names[at].clone()).collect());
    }
    Ok(evaluation)
}

/// The test data's labels: the model's in its order, then the others.
pub(crate) fn label_order(model: &Schema, test: &Schema) -> Result<Vec<usize>> {
    let (Some(wanted), Some(given)) = (model.label_names(), test.label_names()) else {
        require_count("labels", model.nlabels(), test.nlabels())?;
        return Ok((0..test.nlabels()).collect());
    };
    let mut unmatched: HashMap<&String, usize> = given.iter().zip(0..).collect();
    let mut order = Vec::with_capacity(given.len());
    for name in wanted {
        let missing = || Error::MissingColumn { name: name.clone() };
        order.push(unmatched.remove(name).ok_or_else(missing)?);
    }
    order.extend(given.iter().filter_map(|name| unmatched.get(name)));
    Ok(order)
}

fn add_unseen_labels(evaluation: &mut Evaluation, truth: Array2<bool>) {
    fn widen<T: Clone>(known: &mut Array2<T>, nlabels: usize, fill: T) {
        let mut wide = Array2::from_elem((known.nrows(), nlabels), fill);
        wide.slice_mut(s![.., ..known.ncols()]).assign(known);
        *known = wide;
    }
    let nlabels = truth.ncols();
    evaluation.unseen_labels = nlabels - evaluation.truth.ncols();
    evaluation.truth = truth;
    widen(&mut evaluation.predicted, nlabels, false);
    if let Some(scores) = &mut evaluation.scores {
        widen(scores, nlabels, f64::NEG_INFINITY);
    }
    if let Some(probabilities) = &mut evaluation.probabilities {
        widen(probabilities, nlabels, 0.0);
    }
}

/// The model's outputs on `x`, beside labels that are in the model's order.
pub(super) fn predict_for(
    model: &dyn MultiLabelModel,
    x: &Features<'_>,
    truth: Array2<bool>,
    needs: Needs,
) -> Result<Evaluation> {
    let outputs = model.outputs(x, needs | Needs::LABELS)?;
    let mut evaluation = Evaluation::from_labels(truth, required(outputs.labels)?)?;
    evaluation.label_names = model.schema().label_names.clone();
    if needs.scores {
        evaluation = evaluation.with_scores(&required(outputs.scores)?)?;
    }
    if let Some(probabilities) = outputs.probabilities {
        evaluation = evaluation.with_probabilities(&probabilities)?;
    }
    Ok(evaluation)
}
