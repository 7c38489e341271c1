//! A learner and an orderer written outside the crate.

use std::sync::atomic::{AtomicUsize, Ordering};

use linfa_multilabel::ndarray::{Array1, Array2, array};
use linfa_multilabel::*;

use crate::support::*;

/// Predicts as the nearest training row.
struct Nearest;

struct Remembered(Array2<f64>, Vec<bool>);

impl BinaryLearner for Nearest {
    type Model = Remembered;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<Remembered> {
        assert!(task.targets().contains(&true) && task.targets().contains(&false));
        Ok(Remembered(
            task.inputs().to_dense(),
            task.targets().to_vec(),
        ))
    }
}

impl BinaryModel for Remembered {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        let score = |row: ndarray::ArrayView1<'_, f64>| {
            let distance = |at: &usize| (&self.0.row(*at) - &row).pow2().sum();
            let nearest = (0..self.1.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
            f64::from(self.1[nearest.unwrap()]) - 0.5
        };
        Ok(x.to_dense().outer_iter().map(score).collect())
    }
}

/// Fits the labels last to first, and hands over its links.
struct Backwards;

impl ChainOrderer for Backwards {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let order: Vec<usize> = (0..fitter.data().nlabels()).rev().collect();
        let links = (0..order.len()).map(|at| fitter.fit_link(order[at], &order[..at]));
        Ok(ChainPlan::from_links(links.collect::<Result<_>>()?))
    }
}

#[test]
fn an_outside_learner_and_orderer_work_together() {
    let data = tiny("100 010 110 000");
    let model = ClassifierChain::params(Nearest)
        .order(Backwards)
        .fit(&data)
        .unwrap();
    assert_eq!(model.order(), [2, 1, 0]);
    assert_eq!(
        model.try_predict(&(column() + 0.1)).unwrap(),
        labels("100 010 110 000")
    );
    assert_eq!(
        model.links()[2]
            .downcast_ref::<Remembered>()
            .unwrap()
            .0
            .row(1),
        array![-1.0, 0.0, 1.0]
    );
    assert_eq!(
        (model.coefficients(), model.selected_features()),
        (None, vec![0])
    );
}

#[test]
fn weights_that_a_learner_would_ignore_are_refused() {
    let data = tiny("1 1 0 0").with_weights([1.0, 2.0, 1.0, 1.0]).unwrap();
    let message = BinaryRelevance::params(Nearest)
        .fit(&data)
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("Nearest would ignore the row weights"),
        "{message}"
    );
}

struct Scripted<F>(F);

impl<F: Fn(&BinaryTask<'_>) -> Result<LinearModel> + Send + Sync + 'static> BinaryLearner
    for Scripted<F>
{
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        self.0(task)
    }
}

#[test]
fn a_learners_failure_names_the_label() {
    let data = tiny("01 01 00 00")
        .with_label_names(["rain", "sun"])
        .unwrap();
    let failing = Scripted(|_: &BinaryTask<'_>| Err(Error::custom("out of ideas")));
    assert_eq!(
        BinaryRelevance::params(failing)
            .fit(&data)
            .unwrap_err()
            .to_string(),
        "label `sun`: out of ideas"
    );
    let diverging = Scripted(|_: &BinaryTask<'_>| Ok(LinearModel::new([f64::NAN], 0.0)));
    assert!(matches!(
        BinaryRelevance::params(diverging).fit(&data),
        Err(Error::Link { .. })
    ));
}

#[test]
fn three_chains_vote() {
    let calls = [AtomicUsize::new(0), AtomicUsize::new(0)];
    // Whatever the order of the calls, two chains vote for label 0 and one for label 1.
    let voter = Scripted(move |task: &BinaryTask<'_>| {
        let vote = calls[task.label()].fetch_add(1, Ordering::Relaxed) < 2 - task.label();
        Ok(LinearModel::new(
            vec![0.0; task.inputs().ncols()],
            f64::from(vote) - 0.5,
        ))
    });
    let model = EnsembleChain::params(voter)
        .chains(3)
        .fit(&tiny("10 10 01 01"))
        .unwrap();
    assert_eq!(
        model.decision_function(&array![[0.0]]).unwrap(),
        array![[2.0 / 3.0, 1.0 / 3.0]]
    );
    assert_eq!(model.try_predict(&array![[0.0]]).unwrap(), labels("10"));
}

#[test]
fn links_fitted_apart_join_into_a_chain() {
    let data = tiny("10 10 01 01");
    let data = data.as_training_set().unwrap();
    let fitter = LinkFitter::new(LinearSvm::new(), &data).unwrap();
    let (first, second) = (
        fitter.fit_link(1, &[]).unwrap(),
        fitter.fit_link(0, &[1]).unwrap(),
    );
    let chain =
        ClassifierChain::from_links(data.schema(), vec![first.clone(), second.clone()]).unwrap();
    assert_eq!(chain.try_predict(&column()).unwrap(), labels("10 10 01 01"));

    assert!(matches!(
        ClassifierChain::from_links(data.schema(), vec![second, first]),
        Err(Error::InvalidOrder { .. })
    ));
    assert!(matches!(
        fitter.fit_link(0, &[0]),
        Err(Error::InvalidOrder { .. })
    ));
    assert!(matches!(
        fitter.fit_link(0, &[2]),
        Err(Error::InvalidParameter { .. })
    ));
}
