//! Missing features reach only the learners and links that declare that they take them.

use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::smoother::Smoother;
use crate::{Custom, table};

fn with_cell(value: f64) -> MultiLabelData {
    let (mut x, mut y) = table(30, 3, 3);
    x[[4, 1]] = value;
    y.column_mut(1).fill(true);
    MultiLabelData::new(x, &y).unwrap()
}

#[test]
fn a_learner_that_takes_them_trains_and_predicts_on_them() {
    let (data, smoother) = (with_cell(f64::NAN), || Smoother::new(2.0));
    for params in [
        BinaryRelevance::params(smoother()).boxed(),
        EnsembleChain::params(smoother()).chains(2).boxed(),
        Pipeline::params(ClassifierChain::params(smoother()))
            .rule(DecisionRule::new().at_least_one(true))
            .boxed(),
    ] {
        let model = params.fit(&data).unwrap();
        assert_eq!(model.schema(), &data.schema());
        assert!(
            model
                .probabilities(&data)
                .unwrap()
                .iter()
                .all(|p| (0.0..=1.0).contains(p))
        );
        assert!(model.try_predict(&data).unwrap()[[4, 1]]);
        let infinite = with_cell(f64::INFINITY);
        assert_refused(
            model.try_predict(&infinite),
            "row 4 (from 0), feature 1 is inf",
        );
        assert_refused(params.fit(&infinite), "row 4 (from 0), feature 1 is inf");
    }
}

#[test]
fn one_link_that_does_not_makes_the_chain_refuse_them() {
    let whole = with_cell(0.0);
    let smooth = BinaryRelevance::params(Smoother::new(2.0))
        .fit(&whole)
        .unwrap();
    let mut links = smooth.links().to_vec();
    links[2] = presets::br().fit(&whole).unwrap().links()[2].clone();
    let mixed = ClassifierChain::from_links(smooth.schema(), links).unwrap();
    assert_refused(mixed.try_predict(&with_cell(f64::NAN)), "feature 1 is NaN");
}

#[test]
fn an_ensemble_refuses_them_though_its_first_chain_is_constant() {
    let data =
        MultiLabelData::new(ndarray::array![[1.0], [2.0]], &ndarray::array![[0], [1]]).unwrap();
    let fit = |seed| {
        EnsembleChain::params(DecisionTree::new())
            .resample(true)
            .seed(seed)
            .fit(&data)
            .unwrap()
    };
    let starts_constant =
        |model: &EnsembleChain| model.chains()[0].links()[0].constant_value().is_some();
    let model = (0..20).map(fit).find(starts_constant).unwrap();
    assert_refused(model.try_predict(&ndarray::array![[f64::NAN]]), "is NaN");
    assert_refused(model.probabilities(&ndarray::array![[f64::NAN]]), "is NaN");
}

#[test]
fn the_built_in_learners_refuse_them_from_a_careless_wrapper() {
    fn assert_refuses(inner: impl BinaryLearner) {
        let capabilities = inner.capabilities().missing_features(true);
        let wrapper = Custom(
            move |task: &BinaryTask<'_>| inner.fit_binary(task),
            capabilities,
        );
        let params = ClassifierChain::params(wrapper).order(GreedyOrder::new());
        assert_refused(params.fit(&with_cell(f64::NAN)), "feature 1 is NaN");
    }
    assert_refuses(LinearSvm::new());
    assert_refuses(Logistic::new());
    assert_refuses(ElasticNet::new());
    assert_refuses(DecisionTree::new());
}
