//! A loaded model is the model that was saved.

use linfa_multilabel::baselines::{Decoding, Encoding, OutputCode};
use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::transform::{Impute, Scale, TfIdf};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, shared};
use crate::{assert_same, assert_says, bytes_of, public, reloaded, zoo};

fn methods() -> Vec<(&'static str, AnyEstimator)> {
    let tuned = DecisionRule::new().tune_label_thresholds(Metric::micro_f1());
    let pipeline = Pipeline::params(presets::br())
        .step(TfIdf::new())
        .rule(tuned);
    let mean_field = OutputCode::params(Encoding::MaxMargin).decoding(Decoding::MeanField);
    vec![
        ("br", presets::br().boxed()),
        ("cc", presets::cc().boxed()),
        ("gcc", presets::gcc(1).boxed()),
        ("ecc", presets::ecc(1).resample(true).boxed()),
        ("cc_greedy", presets::cc_greedy().boxed()),
        ("cc_dp", presets::cc_dp().boxed()),
        ("cc_exact", presets::cc_exact().boxed()),
        ("ccnet", presets::ccnet().boxed()),
        ("br_net", presets::br_net().boxed()),
        ("budget", FeatureBudget::new(presets::ccnet(), 2).boxed()),
        ("br_logit", presets::br_logit().boxed()),
        ("cc_logit", presets::cc_logit().boxed()),
        ("br_tuned", presets::br_tuned().boxed()),
        ("pcc", presets::pcc().boxed()),
        ("epcc", presets::epcc(1).boxed()),
        ("br_tree", presets::br_tree().boxed()),
        ("cc_tree", presets::cc_tree().boxed()),
        ("lp_tree", presets::lp_tree().boxed()),
        ("ml_knn", presets::ml_knn().boxed()),
        ("cca", presets::cca().boxed()),
        ("mmoc", presets::mmoc().boxed()),
        ("auto_f1", presets::auto_f1().boxed()),
        ("auto_subset", presets::auto_subset().boxed()),
        ("auto", presets::auto(Metric::macro_f1()).boxed()),
        (
            "calibrated",
            presets::cc()
                .learner(Calibrated::new(LinearSvm::new()))
                .boxed(),
        ),
        (
            "kernels",
            presets::epcc(1)
                .learner(KernelLogistic::new())
                .chains(2)
                .resample(true)
                .boxed(),
        ),
        (
            "boosted",
            presets::pcc()
                .learner(
                    BoostedTrees::new()
                        .min_leaf(3)
                        .trees(5)
                        .early_stopping(None),
                )
                .boxed(),
        ),
        ("mean field", mean_field.boxed()),
        ("tuned pipeline", pipeline.boxed()),
    ]
}

/// Enough labels that sums over them are unrolled.
fn many_labels() -> MultiLabelData {
    let mut random = generator(2);
    let x = Array2::from_shape_simple_fn((30, 4), || random.gen_range(0.0..1.0));
    let label = |(row, at): (usize, usize)| x[[row, at % 4]] > random.gen_range(0.3..0.9);
    let y = Array2::from_shape_fn((30, 9), label);
    public(MultiLabelData::new(x, &y).unwrap())
}

#[test]
fn every_method_predicts_the_same_bits() {
    let one_row = zoo::table().select_rows(&[0]).unwrap();
    for data in [zoo::table(), zoo::unnamed(true), many_labels(), one_row] {
        let x = zoo::queries(12, data.nfeatures());
        for (name, method) in methods() {
            let model = match method.fit(&data) {
                // Some methods need rows to hold out.
                Err(_) if data.nrows() == 1 => continue,
                model => model.unwrap(),
            };
            let loaded = reloaded(&model);
            assert_same(name, &model, &loaded, &x);
            assert_same(name, &model, &loaded, &data);
            assert_eq!(bytes_of(&loaded), bytes_of(&model), "{name}");
        }
    }
}

#[test]
fn every_kind_of_record_keeps_its_type_and_outputs() {
    for (name, model) in zoo::models() {
        let loaded = reloaded(&model);
        assert_eq!(format!("{loaded:?}"), format!("{model:?}"));
        assert_same(name, &model, &loaded, &zoo::queries(40, 6));
    }
}

fn both<M: MultiLabelModel + Clone>(name: &str) -> (M, M) {
    let (_, model) = zoo::models().into_iter().find(|it| it.0 == name).unwrap();
    let typed = |model: &AnyModel| model.downcast_ref::<M>().unwrap().clone();
    (typed(&model), typed(&reloaded(&model)))
}

#[test]
fn a_chain_keeps_its_order_links_and_inference() {
    for name in [
        "chain",
        "chain-sparse-weights",
        "chain-unconverged",
        "chain-exact",
    ] {
        let (saved, loaded) = both::<ClassifierChain>(name);
        assert_eq!(loaded.order(), saved.order());
        assert_eq!(loaded.inference(), saved.inference());
        for (a, b) in saved.links().iter().zip(loaded.links()) {
            assert_eq!(
                (a.parents(), a.constant_value()),
                (b.parents(), b.constant_value())
            );
            assert_eq!(
                a.model().as_linear().unwrap(),
                b.model().as_linear().unwrap()
            );
        }
    }
    let (_, hasty) = both::<ClassifierChain>("chain-unconverged");
    assert!(matches!(hasty.warnings()[0], Warning::NotConverged { .. }));
}

#[test]
fn a_search_keeps_its_table() {
    let (saved, loaded) = both::<GridSearch>("search");
    assert_eq!(loaded.candidates(), saved.candidates());
    assert_eq!(loaded.to_string(), saved.to_string());
}

#[test]
fn a_pipeline_keeps_its_names_and_a_selection_may_be_empty() {
    let (saved, loaded) = both::<Pipeline>("pipeline-selection");
    assert!(saved.steps()[1].feature_names().is_some());
    assert_eq!(
        loaded.steps()[1].feature_names(),
        saved.steps()[1].feature_names()
    );
    assert_eq!(loaded.model().schema(), saved.model().schema());

    let nothing = SelectByModel::new(ClassifierChain::params(ElasticNet::new().lambda(1e3)));
    let model = Pipeline::params(presets::br())
        .step(nothing)
        .step(Scale::standard());
    let model = model.fit(&zoo::table()).unwrap();
    assert_eq!(model.selected_features(), [0; 0]);
    assert_same("empty", &model, &reloaded(&model), &zoo::table());
}

#[test]
fn a_loaded_model_matches_new_data_by_name() {
    let model = Pipeline::params(presets::cc()).step(Impute::mean());
    let model = model.fit(&zoo::table()).unwrap();
    let loaded = reloaded(&model);
    let read = |text: &str| {
        ReadOptions::new()
            .unlabelled(true)
            .read_from(text.as_bytes())
            .unwrap()
    };
    let plain = read("wind,größe,sky,warm\n1,,grey,hot\n8,2,black,cold\n");
    let shuffled = read("warm,extra,sky,größe,wind\nhot,7,grey,,1\ncold,7,black,2,8\n");
    assert_eq!(
        loaded.decision_function(&shuffled).unwrap(),
        model.decision_function(&plain).unwrap()
    );
    let error = loaded.try_predict(&read("wind,größe,warm\n1,2,hot\n"));
    assert_says(&error.unwrap_err().to_string(), "`sky`");
}

#[test]
fn a_model_that_samples_very_many_sets_is_padded_and_still_loads() {
    let data =
        MultiLabelData::new(array![[0.0], [1.0]], &Array2::from_elem((2, 20), true)).unwrap();
    let params = presets::pcc().inference(Inference::greedy().samples(1 << 20));
    let model = params.fit(&public(data.clone())).unwrap();
    let footprint = 32 * 20 + (1 << 20) * (64 + 20 / 4);
    let bytes = bytes_of(&model);
    assert_eq!(bytes.len(), crate::HEADER + (footprint - (1 << 26)) / 64);
    assert_same("samples", &model, &reloaded(&model), &data);
}

#[test]
#[ignore = "needs the shared data sets"]
fn models_of_real_text_predict_the_same_bits() {
    let train = public(io::read(shared("data/medical-train.arff")).unwrap());
    let test = io::read(shared("data/medical-test.arff")).unwrap();
    let wanted = [
        "cc", "ecc", "ccnet", "pcc", "cc_tree", "lp_tree", "ml_knn", "cca", "auto_f1",
    ];
    for (name, method) in methods().iter().filter(|it| wanted.contains(&it.0)) {
        let model = method.fit(&train).unwrap();
        println!("{name}: {} bytes", bytes_of(&model).len());
        assert_same(name, &model, &reloaded(&model), &test);
    }
}
