//! Every layout of the weights, and every mix of links, scores as the links do one by one.

use std::sync::{Arc, Mutex};

use linfa_multilabel::ndarray::{Array1, Array2, array};
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{assert_refused, assert_within};
use crate::{Counter, data, learner, table, zero_model};

/// The link's own scores, with its parents read from `y`. Only a task lends such inputs.
pub fn scores_given(link: &Link, x: &Features<'_>, y: &Array2<bool>) -> Array1<f64> {
    let mut y = y.clone();
    // The label must vary, to reach a learner.
    (y[[0, link.label()]], y[[1, link.label()]]) = (true, false);
    let scores = Arc::new(Mutex::new(Array1::zeros(0)));
    let (asked, answer) = (link.clone(), scores.clone());
    let asker = learner(move |task| {
        *answer.lock().unwrap() = asked.model().decision_function(&task.inputs())?;
        zero_model(task)
    });
    let fitter = LinkFitter::new(asker, &TrainingSet::new(x, &y).unwrap()).unwrap();
    fitter.fit_link(link.label(), link.parents()).unwrap();
    scores.lock().unwrap().clone()
}

/// Has a weight for about `share` of the features, and for every parent.
fn random_model(task: &BinaryTask<'_>, share: f64) -> LinearModel {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(task.seed());
    let intercept = random.gen_range(-1.0..1.0);
    let weight = |input| match input >= task.data().nfeatures() || random.gen_bool(share) {
        true => random.gen_range(-1.0..1.0),
        false => 0.0,
    };
    LinearModel::logistic((0..task.inputs().ncols()).map(weight), intercept)
}

/// Counts the calls of `decision_function`, and may hide that it is linear.
struct Watched {
    linear: LinearModel,
    is_hidden: bool,
    calls: Counter,
}

impl BinaryModel for Watched {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        self.calls.bump();
        self.linear.decision_function(x)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn as_linear(&self) -> Option<&LinearModel> {
        (!self.is_hidden).then_some(&self.linear)
    }
}

/// 40 links, of which the first 16 are dense and the rest very sparse. The first has distant readers.
fn links<M: BinaryModel>(
    data: &MultiLabelData,
    wrap: impl Fn(usize, LinearModel) -> M + Send + Sync + 'static,
) -> Vec<Link> {
    let share = |label| if (20..36).contains(&label) { 0.9 } else { 0.01 };
    let fit = learner(move |task| Ok(wrap(task.label(), random_model(task, share(task.label())))));
    let label = |position: usize| (position + 20) % 40;
    let parents = |position: usize| match position {
        0 => vec![],
        15 | 39 => vec![label(0), label(position - 1)],
        _ => vec![label(position - 1)],
    };
    let wanted: Vec<_> = (0..40).map(|at| (label(at), parents(at))).collect();
    let data = data.as_training_set().unwrap();
    LinkFitter::new(fit, &data)
        .unwrap()
        .fit_links(&wanted)
        .unwrap()
}

fn chain(data: &MultiLabelData, links: Vec<Link>) -> ClassifierChain {
    let chain = ClassifierChain::from_links(&data.schema(), links).unwrap();
    chain
        .with_inference(Inference::greedy().samples(32))
        .unwrap()
}

#[test]
fn packed_links_score_as_they_do_alone() {
    let data = data(600, 50, 40);
    let loose = links(&data, |_, linear| linear);
    let model = chain(&data, loose.clone());
    let scores = model.decision_function(&data).unwrap();
    assert_eq!(
        model
            .decision_function(&data.records().to_sparse())
            .unwrap(),
        scores
    );
    let (predicted, coefficients) = (
        scores.mapv(|score| score > 0.0),
        model.coefficients().unwrap(),
    );
    for (before, after) in loose.iter().zip(model.links()) {
        let label = before.label();
        assert_eq!(
            scores_given(before, data.records(), &predicted),
            scores.column(label)
        );
        assert_eq!(
            scores_given(after, data.records(), &predicted),
            scores.column(label)
        );
        let [before, after] =
            [before, after].map(|link| link.downcast_ref::<LinearModel>().unwrap());
        assert_eq!(before, after);
        assert_eq!(before.weights().as_slice(), after.weights().as_slice());
        assert_eq!(
            coefficients.row(label),
            before.weights().slice(ndarray::s![..50])
        );
    }
}

#[test]
fn a_link_that_is_not_linear_leaves_the_others_packed() {
    let data = data(600, 50, 40);
    let few = data.select_rows(&[0, 1, 2]).unwrap();
    let linear = chain(&data, links(&data, |_, linear| linear));
    for hidden in [vec![20], vec![27, 28, 3], vec![19]] {
        let (linear_calls, hidden_calls) = (Counter::default(), Counter::default());
        let (counters, labels) = ([linear_calls.clone(), hidden_calls.clone()], hidden.clone());
        let mixed = links(&data, move |label, linear| {
            let is_hidden = labels.contains(&label);
            let calls = counters[usize::from(is_hidden)].clone();
            Watched {
                linear,
                is_hidden,
                calls,
            }
        });
        let mixed = chain(&data, mixed);
        assert_eq!(
            mixed.decision_function(&data).unwrap(),
            linear.decision_function(&data).unwrap()
        );
        assert_eq!(hidden_calls.get(), hidden.len());
        assert_within(
            &mixed.probabilities(&few).unwrap(),
            &linear.probabilities(&few).unwrap(),
            1e-12,
        );
        assert_eq!(linear_calls.get(), 0);
    }
}

#[test]
fn sparse_weights_are_the_same_model_as_dense_ones() {
    let dense = LinearModel::new([0.0, 3.0, 0.0, 0.0, 0.0, -4.0], 1.0);
    let blank = || LinearModel::new([], 1.0);
    let sparse = blank()
        .with_sparse_weights(6, [(1, 3.0), (2, 0.0), (5, -4.0)])
        .unwrap();
    assert_eq!(sparse, dense);
    assert_eq!(sparse.weights(), array![0.0, 3.0, 0.0, 0.0, 0.0, -4.0]);
    assert_eq!(
        (sparse.weight_norm(), sparse.used_inputs()),
        (Some(5.0), Some(vec![1, 5]))
    );
    assert_refused(
        blank().with_sparse_weights(6, [(1, 3.0), (1, 2.0)]),
        "must be above 1",
    );
    assert_refused(
        blank().with_sparse_weights(6, [(6, 3.0)]),
        "must be below 6",
    );
}

#[test]
fn a_link_fitted_on_other_features_is_not_joined() {
    let (x, y) = table(30, 4, 1);
    let fitter = LinkFitter::new(DecisionTree::new(), &TrainingSet::new(&x, &y).unwrap()).unwrap();
    let links = vec![fitter.fit_link(0, &[]).unwrap()];
    let joined = ClassifierChain::from_links(&data(30, 2, 1).schema(), links);
    assert_refused(joined, "expected 2 features in a link, found 4");
}
