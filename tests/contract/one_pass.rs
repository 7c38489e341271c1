//! A caller that needs several outputs pays for one pass of inference.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use linfa_multilabel::ndarray::Array1;
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::*;

/// Logistic links that count how often they are asked.
#[derive(Clone, Default)]
struct Counting(Arc<AtomicUsize>);

struct Counted(LinearModel, Counting);

impl Counting {
    fn during<T>(&self, work: impl FnOnce() -> Result<T>) -> usize {
        self.0.store(0, Ordering::Relaxed);
        work().unwrap();
        self.0.load(Ordering::Relaxed)
    }
}

impl BinaryLearner for Counting {
    type Model = Counted;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<Counted> {
        Ok(Counted(Logistic::new().fit_binary(task)?, self.clone()))
    }
}

impl BinaryModel for Counted {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        self.1.0.fetch_add(1, Ordering::Relaxed);
        self.0.decision_function(x)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }
}

#[test]
fn evaluating_and_tagging_cost_what_the_probabilities_do() {
    let data = ChainData::new(40, 4, 3).generate().unwrap();
    let links = Counting::default();
    let chain = |inference| ClassifierChain::params(links.clone()).inference(inference);
    let blend = Blend::params()
        .member(1.0, chain(Inference::greedy()))
        .member(2.0, presets::pcc());
    let methods = [
        BinaryRelevance::params(links.clone()).boxed(),
        chain(Inference::marginal()).boxed(),
        chain(Inference::f_measure()).boxed(),
        Pipeline::params(chain(Inference::marginal()))
            .rule(DecisionRule::new().threshold(0.3))
            .boxed(),
        blend.clone().boxed(),
        blend.inference(Inference::f_measure()).boxed(),
    ];
    for method in methods {
        let model = method.fit(&data).unwrap();
        let one_pass = links.during(|| model.probabilities(&data));
        assert!(one_pass > 0);
        assert_eq!(
            links.during(|| validation::evaluate(&model, &data)),
            one_pass
        );

        let tagger = Tagger::new(model);
        let one_row = links.during(|| tagger.top((&data, 0), 1));
        assert_eq!(links.during(|| tagger.predict((&data, 0))), one_row);
    }
}
