//! Inference as a user meets it: its rules, limits and errors.

use linfa_multilabel::ndarray::{Array1, Array2, array, s};
use linfa_multilabel::*;

use crate::common::{largest_gap, on_threads, sigmoid};
use crate::support::{Opaque, data};

fn rules() -> [Inference; 6] {
    [
        Inference::greedy(),
        Inference::soft_vote(),
        Inference::beam(4),
        Inference::exact(),
        Inference::marginal().samples(16),
        Inference::f_measure().samples(16),
    ]
}

#[test]
fn a_beam_of_one_is_the_greedy_chain() {
    // More labels than fit in one word of bits.
    let data = data((80, 4, 70), 1);
    let greedy = presets::pcc().inference(Inference::greedy());
    let greedy = greedy.fit(&data).unwrap();
    let expected = greedy.try_predict(&data).unwrap();
    assert_eq!(
        greedy.distribution(&data).unwrap().predict().unwrap(),
        expected
    );
    let beam = greedy.with_inference(Inference::beam(1)).unwrap();
    assert_eq!(beam.try_predict(&data).unwrap(), expected);
}

#[test]
fn links_that_are_not_linear_give_the_same_answers() {
    let data = data((40, 3, 9), 2);
    let linear = presets::pcc().fit(&data).unwrap();
    let opaque = presets::pcc()
        .learner(Opaque(Logistic::new()))
        .fit(&data)
        .unwrap();
    let marginals = |model: &ClassifierChain| model.probabilities(&data).unwrap();
    assert!(largest_gap(&marginals(&linear), &marginals(&opaque)) < 1e-12);
    for rule in rules() {
        let [linear, opaque] = [&linear, &opaque].map(|model| {
            let model = model.clone().with_inference(rule).unwrap();
            model.try_predict(&data).unwrap()
        });
        assert_eq!(linear, opaque, "{rule:?}");
    }
}

#[test]
fn a_sampled_row_ignores_its_batch_storage_and_threads() {
    let data = data((40, 4, 14), 3);
    let params = presets::epcc(5)
        .chains(3)
        .inference(Inference::f_measure().samples(8));
    let model = params.fit(&data).unwrap();
    let answers = |x: &dyn AsFeatures| {
        (
            model.probabilities(x).unwrap(),
            model.try_predict(x).unwrap(),
        )
    };
    let x = data.records().to_dense();
    let all = on_threads(1, || answers(&x));
    assert_eq!(on_threads(3, || answers(&x)), all);
    assert_eq!(answers(&data.records().to_sparse()), all);
    for part in [s![..;-1, ..], s![17..18, ..], s![0..0, ..]] {
        let expected = (all.0.slice(part).to_owned(), all.1.slice(part).to_owned());
        assert_eq!(answers(&x.slice(part)), expected);
    }
    let reseeded = model
        .clone()
        .with_inference(model.inference().seed(1))
        .unwrap();
    assert_ne!(reseeded.probabilities(&x).unwrap(), all.0);
}

#[test]
fn greedy_conditionals_are_not_marginals() {
    let data = data((200, 3, 4), 4);
    let model = presets::pcc().fit(&data).unwrap();
    let conditionals = model.greedy_conditionals(&data).unwrap();
    let marginals = model.probabilities(&data).unwrap();
    let gaps = &conditionals - &marginals;
    assert!(gaps.column(0).iter().all(|gap| gap.abs() < 1e-12));
    assert!(largest_gap(&conditionals, &marginals) > 0.1);
    let scores = model.decision_function(&data).unwrap();
    assert!(largest_gap(&scores.mapv(sigmoid), &marginals) < 1e-12);
}

#[test]
fn a_soft_vote_averages_the_greedy_conditionals() {
    let data = data((60, 3, 5), 5);
    let model = presets::epcc(0).chains(3).inference(Inference::soft_vote());
    let model = model.fit(&data).unwrap();
    let mut mean = Array2::zeros((60, 5));
    for chain in model.chains() {
        mean += &(chain.greedy_conditionals(&data).unwrap() / 3.0);
    }
    assert!(largest_gap(&model.decision_function(&data).unwrap(), &mean) < 1e-12);
    let predicted = mean.mapv(|p| p > 0.5);
    assert_eq!(model.try_predict(&data).unwrap(), predicted);
    assert_eq!(
        model.distribution(&data).unwrap().predict().unwrap(),
        predicted
    );
}

#[test]
fn three_chains_vote() {
    // Fitted on one row of each class, these links score a constant by their place in the chain.
    struct FirstOnly;
    impl BinaryLearner for FirstOnly {
        type Model = LinearModel;
        fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
            let score = 0.5 - task.inputs().parents().len() as f64;
            Ok(LinearModel::new(vec![0.0; task.inputs().ncols()], score))
        }
    }
    let data = MultiLabelData::new(array![[0.0], [1.0]], &array![[0, 1], [1, 0]]).unwrap();
    let fit = |seed| {
        EnsembleChain::params(FirstOnly)
            .chains(3)
            .seed(seed)
            .fit(&data)
            .unwrap()
    };
    let leads = |model: &EnsembleChain| model.chains().iter().filter(|c| c.order()[0] == 0).count();
    let model = (0..).map(fit).find(|model| leads(model) == 2).unwrap();
    let x = array![[0.0]];
    assert_eq!(
        model.decision_function(&x).unwrap(),
        array![[2.0 / 3.0, 1.0 / 3.0]]
    );
    assert_eq!(model.try_predict(&x).unwrap(), array![[true, false]]);

    // An outside learner shows that it has no probabilities only once it is fitted.
    let refused = ClassifierChain::params(FirstOnly).inference(Inference::exact());
    assert!(matches!(refused.fit(&data), Err(Error::Unsupported { .. })));
}

#[test]
fn exact_search_past_its_budget_is_an_error() {
    let data = data((60, 2, 30), 6);
    let params = presets::pcc().inference(Inference::exact().max_nodes(40));
    let error = params.fit(&data).unwrap().try_predict(&data).unwrap_err();
    assert!(matches!(error, Error::LimitExceeded { limit: 40, .. }));
    let message = error.to_string();
    assert!(
        message.contains("row 0") && message.contains("Inference::beam"),
        "{message}"
    );
}

#[test]
fn an_svm_chain_says_what_to_use_instead() {
    let data = data((30, 2, 3), 7);
    let svm = ClassifierChain::params(LinearSvm::new());
    let ensemble = EnsembleChain::params(LinearSvm::new()).chains(2);
    let model = svm.fit(&data).unwrap();
    let errors = [
        svm.inference(Inference::exact()).validate().unwrap_err(),
        ensemble
            .fit(&data)
            .unwrap()
            .probabilities(&data)
            .unwrap_err(),
        ensemble
            .inference(Inference::soft_vote())
            .validate()
            .unwrap_err(),
        model.probabilities(&data).unwrap_err(),
        model.greedy_conditionals(&data).unwrap_err(),
        model.with_inference(Inference::f_measure()).unwrap_err(),
    ];
    for error in errors {
        assert!(error.to_string().contains("presets::pcc()"), "{error}");
    }
}

#[test]
fn constant_labels_are_certain_yet_may_be_known_otherwise() {
    let x = array![[-2.0], [-1.0], [1.0], [2.0]];
    let y = array![[0, 0, 1], [0, 0, 1], [1, 0, 1], [1, 0, 1]];
    let data = MultiLabelData::new(x.clone(), &y).unwrap();
    let known = Array2::from_shape_fn((4, 3), |(_, label)| (label == 1).then_some(true));
    for rule in rules() {
        let model = presets::pcc().inference(rule).fit(&data).unwrap();
        assert_eq!(model.warnings().len(), 2);
        let free = model.distribution(&x).unwrap();
        let marginals = free.marginals().unwrap();
        assert_eq!(marginals.column(1), Array1::<f64>::zeros(4));
        assert_eq!(marginals.column(2), Array1::<f64>::ones(4));
        assert_eq!(free.likeliest(8).unwrap()[0].len(), 2);
        assert!(
            model
                .decision_function(&x)
                .unwrap()
                .iter()
                .all(|score| score.is_finite())
        );

        let given = free.clone().given(&known).unwrap();
        let gaps = given.marginals().unwrap() - &marginals;
        assert!(gaps.column(0).iter().all(|gap| gap.abs() < 1e-12));
        assert!(
            given
                .predict()
                .unwrap()
                .slice(s![.., 1..])
                .iter()
                .all(|&on| on)
        );
    }
}

#[test]
fn one_label_works_under_every_rule() {
    let y = array![[false], [false], [true], [true]];
    let data = MultiLabelData::new(array![[-2.0], [-1.0], [1.0], [2.0]], &y).unwrap();
    for rule in rules() {
        let model = presets::epcc(0).inference(rule.empty_is_perfect(true));
        assert_eq!(model.fit(&data).unwrap().try_predict(&data).unwrap(), y);
    }
}

#[test]
fn bad_arguments_are_refused_by_name() {
    let data = data((20, 2, 3), 8);
    let model = presets::pcc().fit(&data).unwrap();
    let labels = model.distribution(&data).unwrap();
    let refuse = |rule| presets::pcc().inference(rule).validate().unwrap_err();
    let errors = [
        (refuse(Inference::beam(0)), "beam width is 0"),
        (
            refuse(Inference::marginal().samples(usize::MAX)),
            "samples is",
        ),
        (refuse(Inference::exact().max_nodes(0)), "max_nodes is 0"),
        (labels.likeliest(0).unwrap_err(), "k is 0"),
        (
            labels.probability_of(&array![[0, 1, 0]]).unwrap_err(),
            "20 label rows",
        ),
        (
            labels.given(&Array2::from_elem((20, 2), None)).unwrap_err(),
            "3 labels",
        ),
        (
            model.try_predict(&array![[0.0, f64::NAN]]).unwrap_err(),
            "feature 1 is NaN",
        ),
    ];
    for (error, expected) in errors {
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_chain_of_trees_is_a_distribution() {
    // Pure leaves give infinite log-odds, so some known labels are impossible.
    let data = data((120, 3, 4), 9);
    let model = presets::pcc()
        .learner(DecisionTree::new())
        .fit(&data)
        .unwrap();
    let known = Array2::from_shape_fn((120, 4), |(row, label)| {
        (label == 3 && row % 2 == 0).then_some(true)
    });
    let labels = model.distribution(&data).unwrap().given(&known).unwrap();
    let mut summed = Array2::zeros((120, 4));
    for (row, sets) in labels.likeliest(16).unwrap().iter().enumerate() {
        assert!((sets.iter().map(|set| set.probability).sum::<f64>() - 1.0).abs() < 1e-9);
        for set in sets {
            let present = Array1::from_iter(set.labels.iter().map(|&on| f64::from(on)));
            summed.row_mut(row).scaled_add(set.probability, &present);
        }
    }
    assert!(largest_gap(&summed, &labels.marginals().unwrap()) < 1e-9);
}
