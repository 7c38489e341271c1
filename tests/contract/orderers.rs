//! An orderer from outside chooses each link's parents, and gets batches and progress.

use std::sync::{Arc, Mutex};

use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::{Counter, data, learner, watched, zero_model};

/// Gives each label the three earlier ones that agree with it most.
#[derive(Clone, Copy)]
struct FewParents {
    fits_itself: bool,
}

impl ChainOrderer for FewParents {
    fn plan(&self, fitter: &LinkFitter<'_>) -> Result<ChainPlan> {
        let y = fitter.data().targets();
        let link = |label: usize| {
            let mut parents: Vec<usize> = (label + 1..y.ncols()).collect();
            let differs = |other| {
                (y.column(label).iter().zip(y.column(other)))
                    .filter(|(a, b)| a != b)
                    .count()
            };
            parents.sort_by_key(|&other| differs(other));
            parents.truncate(3);
            (label, parents)
        };
        let wanted: Vec<_> = (0..y.ncols()).rev().map(link).collect();
        Ok(match self.fits_itself {
            true => ChainPlan::from_links(fitter.fit_links(&wanted)?),
            false => ChainPlan::from_parents(wanted),
        })
    }
}

/// Records the size of each batch.
#[derive(Clone, Default)]
struct Batched(Arc<Mutex<Vec<usize>>>);

impl BinaryLearner for Batched {
    type Model = LinearModel;

    fn fit_binary(&self, _: &BinaryTask<'_>) -> Result<LinearModel> {
        Err(Error::custom("a link was fitted alone"))
    }

    fn fit_batch(&self, tasks: &[BinaryTask<'_>]) -> Vec<Result<LinearModel>> {
        self.0.lock().unwrap().push(tasks.len());
        Logistic::new().fit_batch(tasks)
    }

    fn batch_size(&self) -> usize {
        8
    }
}

#[test]
fn chosen_parents_are_fitted_in_batches_with_progress() {
    let data = data(100, 5, 20);
    let fit = |fits_itself| {
        let (batched, reports) = (Batched::default(), Mutex::default());
        let params = ClassifierChain::params(batched.clone()).order(FewParents { fits_itself });
        let model = params.fit(&watched(&data, &reports)).unwrap();

        let mut sizes = batched.0.lock().unwrap().clone();
        sizes.sort_unstable();
        assert_eq!(sizes, [4, 8, 8]);
        let mut reports = reports.into_inner().unwrap();
        reports.dedup();
        assert!(
            reports
                .iter()
                .all(|at| at.stage == Stage::Fitting && at.total == 20)
        );
        assert_eq!(
            (reports.len(), reports[0].done, reports[3].done),
            (4, 0, 20)
        );
        for (position, link) in model.links().iter().enumerate() {
            assert_eq!(
                (link.label(), link.parents().len()),
                (19 - position, position.min(3))
            );
        }
        model.decision_function(&data).unwrap()
    };
    assert_eq!(fit(false), fit(true));
}

#[test]
fn a_search_fits_its_candidates_in_batches() {
    let batched = Batched::default();
    let params = ClassifierChain::params(batched.clone()).order(GreedyOrder::new());
    params.fit(&data(60, 4, 8)).unwrap();
    assert_eq!(*batched.0.lock().unwrap(), [8, 7, 6, 5, 4, 3, 2, 1, 8]);
}

#[test]
fn parents_chosen_with_another_learner_are_kept() {
    let orderer = OrderWith::new(FewParents { fits_itself: false }, LinearSvm::new());
    let model = presets::pcc().order(orderer).fit(&data(50, 3, 6)).unwrap();
    assert_eq!(model.links()[5].parents().len(), 3);
}

struct Given(Vec<(usize, Vec<usize>)>);

impl ChainOrderer for Given {
    fn plan(&self, _: &LinkFitter<'_>) -> Result<ChainPlan> {
        Ok(ChainPlan::from_parents(self.0.clone()))
    }
}

#[test]
fn a_bad_plan_is_refused_before_any_fit() {
    let (data, fits) = (data(20, 2, 2), Counter::default());
    for (plan, message) in [
        (vec![(0, vec![])], "label 1 is left out"),
        (
            vec![(0, vec![1]), (1, vec![])],
            "label 0 reads label 1, which is not before it",
        ),
        (vec![(0, vec![]), (1, vec![1])], "label 1 reads label 1"),
        (vec![(0, vec![]), (1, vec![7])], "label 1 reads label 7"),
        (vec![(0, vec![]), (1, vec![0, 0])], "label 0 is used twice"),
    ] {
        let counting = fits.clone();
        let counted = learner(move |task| {
            counting.bump();
            zero_model(task)
        });
        assert_refused(
            ClassifierChain::params(counted)
                .order(Given(plan))
                .fit(&data),
            message,
        );
    }
    assert_eq!(fits.get(), 0);
}
