//! The order searches prune by what a learner declares, not by its type.

use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::{Counter, Custom, data};

/// The order that each search finds, and how many links the learner fitted for it.
fn search(
    fit: impl Fn(&BinaryTask<'_>) -> Result<LinearModel> + Clone + Send + Sync + 'static,
    capabilities: &Capabilities,
) -> Vec<(Vec<usize>, usize)> {
    let run = |search: usize| {
        let (fits, fit) = (Counter::default(), fit.clone());
        let counting = fits.clone();
        let counted = move |task: &BinaryTask<'_>| {
            counting.bump();
            fit(task)
        };
        let params = ClassifierChain::params(Custom(counted, capabilities.clone()));
        let params = match search {
            0 => params.order(GreedyOrder::new()),
            1 => params.order(DpOrder::new()),
            _ => params.order(ExactOrder::new()),
        };
        (
            params.fit(&data(80, 6, 6)).unwrap().order().to_vec(),
            fits.get(),
        )
    };
    (0..3).map(run).collect()
}

fn svm() -> LinearSvm {
    LinearSvm::new().tolerance(1e-8)
}

#[test]
fn a_wrapper_around_the_svm_keeps_its_pruning() {
    let pruned = search(|task| svm().fit_binary(task), &svm().capabilities());
    let exhaustive = search(|task| svm().fit_binary(task), &Capabilities::new());
    for ((order, fits), (expected, all_fits)) in pruned.into_iter().zip(exhaustive) {
        assert_eq!(order, expected);
        assert_eq!(fits, 6, "only the chosen links reach the wrapper");
        assert!(all_fits > 4 * fits);
    }
}

#[test]
fn a_bound_of_ones_own_saves_fits_and_changes_no_order() {
    let fit = |task: &BinaryTask<'_>| Logistic::new().fit_binary(task);
    let exhaustive = search(fit, &Capabilities::new());
    for share in [0.0, 0.6, 0.99, 1.0] {
        let bound = move |task: &BinaryTask<'_>| Ok(share * fit(task)?.weight_norm().unwrap());
        let bounded = search(fit, &Capabilities::new().least_norm(bound));
        for ((order, fits), (expected, all_fits)) in bounded.iter().zip(&exhaustive) {
            assert_eq!(order, expected);
            assert!(
                fits <= all_fits && (share < 0.9 || 3 * fits < 2 * all_fits),
                "{fits} of {all_fits}"
            );
        }
    }
}

#[test]
fn a_failing_bound_names_its_label() {
    let failing = Capabilities::new().least_norm(|_| Err(Error::custom("no bound")));
    let params = ClassifierChain::params(Custom(crate::zero_model, failing)).order(DpOrder::new());
    assert_refused(params.fit(&data(20, 2, 3)), "label 0: no bound");
}
