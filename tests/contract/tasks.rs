//! What a task lends its learner: weights, a seed and a cache.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use linfa_multilabel::*;

use crate::common::{assert_refused, assert_within, on_threads};
use crate::{Counter, data, learner, zero_model};

/// Differs between labels, and leaves out a third of the rows.
fn weights_of(label: usize, nrows: usize) -> Vec<f64> {
    (0..nrows)
        .map(|row| ((row + label / 2) % 3) as f64)
        .collect()
}

/// Hands on whole batches, so that links of different weights meet in one.
struct Reweighted<L>(L);

impl<L: BinaryLearner> BinaryLearner for Reweighted<L> {
    type Model = L::Model;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<L::Model> {
        self.fit_batch(&[*task]).remove(0)
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<L::Model>> {
        let of = |task: &BinaryTask<'_>| weights_of(task.label(), task.targets().len());
        let weights: Vec<_> = tasks.iter().map(of).collect();
        let pairs = tasks.iter().zip(&weights);
        let tasks: Vec<_> = pairs
            .map(|(task, own)| task.with_weights(own).unwrap())
            .collect();
        self.0.fit_batch(&tasks)
    }

    fn batch_size(&self) -> usize {
        self.0.batch_size()
    }
}

fn assert_weights_act_as_copies(inner: impl BinaryLearner + Clone) {
    let data = data(90, 5, 5);
    let model = ClassifierChain::params(Reweighted(inner.clone()))
        .fit(&data)
        .unwrap();
    let link = |label: usize| {
        let counts = weights_of(label, data.nrows()).into_iter().enumerate();
        let rows: Vec<_> = counts
            .flat_map(|(row, count)| vec![row; count as usize])
            .collect();
        let copies = data.as_training_set().unwrap().select_rows(&rows).unwrap();
        let fitter = LinkFitter::new(inner.clone(), &copies).unwrap();
        fitter.fit_link(label, &Vec::from_iter(0..label)).unwrap()
    };
    let expected = ClassifierChain::from_links(&data.schema(), (0..5).map(link).collect()).unwrap();
    let scores = |model: &ClassifierChain| model.decision_function(&data).unwrap();
    assert_within(&scores(&model), &scores(&expected), 1e-4);
}

#[test]
fn a_links_own_weights_act_as_copies_of_its_rows() {
    assert_weights_act_as_copies(LinearSvm::new().tolerance(1e-8));
    assert_weights_act_as_copies(Logistic::new().standardize(true).tolerance(1e-9));
    assert_weights_act_as_copies(ElasticNet::new().alpha(0.5).lambda(0.02));
    assert_weights_act_as_copies(DecisionTree::new().max_depth(3));
}

#[cfg(feature = "linfa-0_8")]
#[test]
fn a_learner_that_would_ignore_them_refuses_them() {
    let data = data(30, 2, 1);
    let linear = BinaryRelevance::params(Reweighted(compat::LinfaLinear::new()));
    assert_refused(linear.fit(&data), "would ignore the link's row weights");
    let logistic = BinaryRelevance::params(Reweighted(compat::LinfaLogistic::new()));
    assert_refused(logistic.fit(&data), "would ignore the link's row weights");
}

#[test]
fn bad_weights_are_refused() {
    let y = ndarray::array![[0], [1], [1]];
    let data = MultiLabelData::new(ndarray::array![[1.0], [2.0], [3.0]], &y).unwrap();
    let data = data.with_weights([1.0, 1.0, 0.0]).unwrap();
    for (weights, message) in [
        (vec![1.0], "expected 3 row weights"),
        (vec![1.0, f64::NAN, 0.0], "row 1 (from 0) has weight NaN"),
        (
            vec![0.0, 1.0, 0.0],
            "no rows of positive weight without the label",
        ),
        (
            vec![1.0, 0.0, 0.0],
            "no rows of positive weight with the label",
        ),
        (vec![1.0, 1.0, 2.0], "2 in row 2 (from 0), but must be 0"),
    ] {
        let reweighted = learner(move |task| zero_model(&task.with_weights(&weights)?));
        assert_refused(BinaryRelevance::params(reweighted).fit(&data), message);
    }
}

/// The seeds that `fit` hands to its learner.
fn seeds<T>(
    fit: impl Fn(Box<dyn Fn(&BinaryTask<'_>) -> Result<LinearModel> + Send + Sync>) -> Result<T>,
) -> HashSet<u64> {
    let seen = Arc::new(Mutex::new(HashSet::new()));
    let recorded = seen.clone();
    let fitted = fit(Box::new(move |task| {
        recorded.lock().unwrap().insert(task.seed());
        zero_model(task)
    }));
    assert!(fitted.is_ok());
    seen.lock().unwrap().clone()
}

#[test]
fn seeds_differ_between_links_and_never_between_runs() {
    let data = data(40, 2, 4);
    let ensemble = |seed, resample| {
        seeds(|fit| {
            EnsembleChain::params(learner(fit))
                .chains(3)
                .seed(seed)
                .resample(resample)
                .fit(&data)
        })
    };
    assert_eq!(ensemble(1, false).len(), 12);
    assert_eq!(
        on_threads(1, || ensemble(1, true)),
        on_threads(3, || ensemble(1, false))
    );
    assert!(ensemble(1, false).is_disjoint(&ensemble(2, false)));

    let whole = seeds(|fit| ClassifierChain::params(learner(fit)).fit(&data));
    let alone =
        seeds(|fit| LinkFitter::new(learner(fit), &data.as_training_set()?)?.fit_link(2, &[0, 1]));
    assert!(whole.len() == 4 && alone.is_subset(&whole));
}

#[test]
fn the_cache_has_a_value_for_each_key_type_and_fit() {
    let (data, builds) = (data(20, 2, 6), Counter::default());
    let counting = builds.clone();
    let params = BinaryRelevance::params(learner(move |task| {
        let parity = task.label() % 2;
        let number = task.shared(parity, || {
            counting.bump();
            Ok(parity + *task.shared("nested", || Ok(10_usize))?)
        })?;
        let text = task.shared(parity, || Ok(parity.to_string()))?;
        assert_eq!((*number, &*text), (parity + 10, &parity.to_string()));
        zero_model(task)
    }));
    let data = data.as_training_set().unwrap();
    for fits in 1..=2 {
        params.fit(&data).unwrap();
        assert_eq!(builds.get(), 2 * fits);
    }
}

#[test]
fn a_builders_failure_names_the_first_label() {
    let failing = learner(|task| {
        task.shared::<u8>((), || Err(Error::custom("no room")))?;
        zero_model(task)
    });
    assert_refused(
        BinaryRelevance::params(failing).fit(&data(20, 2, 4)),
        "label 0: no room",
    );
}
