//! A learner from outside gets all that the built-in ones do.

use std::ops::ControlFlow;
use std::sync::Arc;

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;

use crate::common::{assert_refused, assert_within, on_threads};
use crate::smoother::{SmoothLink, Smoother};
use crate::{Counter, data, learner, table, zero_model};

#[test]
fn it_learns_what_no_linear_link_can() {
    let (x, _) = table(300, 2, 1);
    let y = Array2::from_shape_fn((300, 1), |(row, _)| x[[row, 0]] * x[[row, 1]] > 0.0);
    let data = MultiLabelData::new(x, &y).unwrap();
    let model = ClassifierChain::params(Smoother::new(5.0))
        .fit(&data)
        .unwrap();
    assert!(metrics::subset_accuracy(&y, model.try_predict(&data).unwrap()).unwrap() > 0.9);
}

#[test]
fn x_is_prepared_once_for_all_links_of_all_chains() {
    for threads in [1, 2, 8] {
        let smoother = Smoother::new(2.0);
        let params = EnsembleChain::params(smoother.clone()).chains(6);
        let model = on_threads(threads, || params.fit(&data(200, 4, 8)).unwrap());
        assert_eq!(smoother.preparations.get(), 1);
        let points = |link: &Link| Arc::as_ptr(&link.downcast_ref::<SmoothLink>().unwrap().points);
        let mut links = model.chains().iter().flat_map(ClassifierChain::links);
        let first = points(links.next().unwrap());
        assert!(links.all(|link| points(link) == first));
    }
}

#[test]
fn it_is_cancelled_within_a_link() {
    let (data, reports) = (data(500, 2, 1), Counter::default());
    let stopping = data.as_training_set().unwrap().with_observer(|progress| {
        reports.bump();
        assert_eq!(progress.done, 0);
        match reports.get() {
            100 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    });
    let result = ClassifierChain::params(Smoother::new(1.0)).fit(&stopping);
    assert!(matches!(result, Err(Error::Cancelled)));
    assert_eq!(reports.get(), 100);
}

#[test]
fn its_marginals_are_those_of_enumeration_and_need_only_prepared_rows() {
    let (data, smoother) = (data(40, 3, 4), Smoother::new(2.0));
    let params = ClassifierChain::params(smoother.clone()).order(FixedOrder::new([2, 0, 3, 1]));
    let model = params.fit(&data).unwrap();
    let marginals = model.probabilities(&data).unwrap();
    assert_eq!(smoother.table_calls.get(), 0);

    let mut expected = Array2::zeros((40, 4));
    for set in 0..16 {
        let y = Array2::from_shape_fn((40, 4), |(_, label)| set >> label & 1 == 1);
        let mut joint = Array2::<f64>::ones((40, 1));
        for link in model.links() {
            let scores = crate::prediction::scores_given(link, data.records(), &y);
            let sign = if y[[0, link.label()]] { 1.0 } else { -1.0 };
            (joint.iter_mut().zip(scores)).for_each(|(p, score)| *p /= 1.0 + (-sign * score).exp());
        }
        expected += &(y.mapv(f64::from) * joint);
    }
    assert_within(&marginals, &expected, 1e-12);
}

#[cfg(feature = "persist")]
#[test]
fn it_is_saved_and_loaded() {
    let data = data(30, 3, 3);
    let chain = EnsembleChain::params(Smoother::new(2.0))
        .chains(2)
        .inference(Inference::f_measure());
    let model = Pipeline::params(chain)
        .step(transform::Scale::standard())
        .fit(&data)
        .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    save(&model, &path).unwrap();

    let decoders = Decoders::new().link(crate::smoother::TAG, SmoothLink::decode);
    let loaded = load_with(&path, &decoders).unwrap();
    assert_eq!(
        loaded.probabilities(&data).unwrap(),
        model.probabilities(&data).unwrap()
    );
    assert_eq!(
        loaded.try_predict(&data).unwrap(),
        model.try_predict(&data).unwrap()
    );
    assert_refused(load(&path), "no decoder for the link `tests/smoother/1`");
}

#[test]
fn declared_probabilities_are_held_to() {
    let (data, fits) = (data(20, 2, 2), Counter::default());
    let counting = fits.clone();
    let mut margins = learner(move |task| {
        counting.bump();
        zero_model(task)
    });
    margins.1 = Capabilities::new().probabilities(false);
    let params = ClassifierChain::params(margins).inference(Inference::exact());
    assert_refused(params.fit(&data), "needs probabilities");
    assert_eq!(fits.get(), 0);

    let mut boaster = learner(zero_model);
    boaster.1 = Capabilities::new().probabilities(true);
    assert_refused(
        ClassifierChain::params(boaster).fit(&data),
        "declares probabilities",
    );
}
