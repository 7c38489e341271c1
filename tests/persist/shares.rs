//! Fitting in shares, joining them, and adding labels.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, s};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::{assert_same, assert_says, bytes_of, reloaded, zoo};

fn data(seed: u64) -> MultiLabelData {
    ChainData::new(60, 5, 35).seed(seed).generate().unwrap()
}

fn share(shard: &str, method: &impl Estimator, data: &MultiLabelData) -> Share {
    shard.parse::<Shard>().unwrap().fit(method, data).unwrap()
}

#[test]
fn joined_shares_are_the_whole_fit_to_the_byte() {
    let mut partial = data(0).partial_targets();
    partial.slice_mut(s![..;4, 2]).fill(None);
    partial.column_mut(5).fill(Some(true));
    partial.column_mut(6).fill(Some(false));
    let data = MultiLabelData::new(data(0).records().clone(), &partial).unwrap();
    let scaled = Pipeline::params(presets::cc_logit())
        .step(Scale::standard())
        .rule(DecisionRule::new().threshold(0.3));
    let methods = [
        presets::many_labels().boxed(),
        presets::br().boxed(),
        presets::gcc(3).boxed(),
        presets::cc()
            .learner(DecisionTree::new().min_leaf(8))
            .boxed(),
        presets::pcc().learner(BoostedTrees::new()).boxed(),
        presets::ccnet().boxed(),
        presets::cc_greedy().boxed(),
        presets::ecc(1).chains(2).boxed(),
        presets::ecc(1).chains(2).resample(true).boxed(),
        presets::pcc().learner(KernelLogistic::new()).boxed(),
        scaled.boxed(),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (at, method) in methods.iter().enumerate() {
        let through_a_file = |shard| {
            let file = folder.path().join("share");
            share(shard, method, &data).save(&file).unwrap();
            Share::load(file).unwrap()
        };
        let joined = Share::join(["2/3", "3/3", "1/3"].map(through_a_file)).unwrap();
        assert!(
            bytes_of(&joined) == bytes_of(&method.fit(&data).unwrap()),
            "{at}"
        );
    }
}

#[test]
fn each_link_is_fitted_in_one_share() {
    let (data, mut totals) = (data(0), Vec::new());
    for number in 0..7 {
        let mut total = 0;
        let watched = data.as_training_set().unwrap().with_observer(|progress| {
            total = progress.done;
            std::ops::ControlFlow::Continue(())
        });
        Shard::new(number, 7)
            .unwrap()
            .fit(&presets::cc(), &watched)
            .unwrap();
        drop(watched);
        totals.push(total);
    }
    assert_eq!(totals, [8, 8, 8, 8, 3, 0, 0]);
}

#[test]
fn a_missing_repeated_or_foreign_share_is_named() {
    let (data, cc) = (data(0), presets::cc());
    let own = |shard| share(shard, &cc, &data);
    assert!(matches!(Share::join([]), Err(Error::Shares { .. })));
    assert_refused(Share::join(["0/3", "2/3"].map(own)), "share 1/3 is missing");
    assert_refused(
        Share::join([own("2/3")]),
        "2 shares are missing: 0/3 (or 3/3), 1/3",
    );
    assert_refused(
        Share::join([own("2/1000000000000")]),
        "999999999999 shares are missing, first",
    );
    assert_refused(
        Share::join(["0/2", "1/2", "2/2"].map(own)),
        "share 2/2 repeats share 0/2",
    );

    let weighted = data.clone().with_weights([2.0; 60]).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("stray");
    for (foreign, difference) in [
        (own("1/4"), "another number of shares"),
        (share("1/3", &cc, &self::data(1)), "other data"),
        (share("1/3", &cc, &weighted), "other data"),
        (share("1/3", &presets::br(), &data), "another method"),
        (share("1/3", &presets::gcc(1), &data), "another method"),
        (
            share(
                "1/3",
                &presets::cc().learner(LinearSvm::new().c(2.0)),
                &data,
            ),
            "another method",
        ),
    ] {
        foreign.save(&file).unwrap();
        let message = Share::join([Share::load(&file).unwrap(), own("0/3"), own("2/3")]);
        let message = message.unwrap_err().to_string();
        assert_says(&message, "stray) is not of the same fit as share 0/3");
        assert_says(&message, difference);
    }
}

#[test]
fn what_cannot_be_shared_out_is_refused() {
    for text in ["", "1", "3/2", "0/0", "-1/2", "1/2/3"] {
        assert_refused(text.parse::<Shard>(), "must be I/N");
    }
    let (shard, data) = (Shard::new(0, 2).unwrap(), zoo::table());
    assert_refused(
        shard.fit(&presets::auto_f1(), &data),
        "not fitted link by link",
    );
    let rule = DecisionRule::new().tune_threshold(Metric::micro_f1());
    assert_refused(
        shard.fit(&Pipeline::params(presets::br()).rule(rule), &data),
        "a tuned rule",
    );
}

#[test]
fn a_share_is_no_model_and_damage_is_found() {
    let (data, folder) = (zoo::table(), tempfile::tempdir().unwrap());
    let file = folder.path().join("file");
    save(&presets::cc().fit(&data).unwrap(), &file).unwrap();
    assert_refused(Share::load(&file), "a whole model");
    share("0/1", &presets::cc(), &data).save(&file).unwrap();
    assert_refused(load(&file), "join it with the others");

    let bytes = std::fs::read(&file).unwrap();
    for at in 0..bytes.len() {
        let mut changed = bytes.clone();
        changed[at] ^= 0x81;
        for damaged in [&bytes[..at], &changed] {
            std::fs::write(&file, damaged).unwrap();
            assert!(
                matches!(Share::load(&file), Err(Error::ModelFile { .. })),
                "{at}"
            );
        }
        // With a checksum to match, the records are read, and must not panic.
        let checksum = crc32fast::hash(&changed[24..]).to_le_bytes();
        changed[20..24].copy_from_slice(&checksum);
        std::fs::write(&file, changed).unwrap();
        if let Ok(model) = Share::load(&file).and_then(|share| Share::join([share])) {
            assert_eq!(model.nlabels(), 4);
        }
    }
}

fn with_labels(data: &MultiLabelData, labels: &[usize]) -> MultiLabelData {
    let y = data.targets().unwrap().select(ndarray::Axis(1), labels);
    let data = MultiLabelData::new(data.records().clone(), &y).unwrap();
    data.with_label_names(labels.iter().map(usize::to_string))
        .unwrap()
}

#[test]
fn new_labels_follow_the_old_ones_which_stay_as_they_were() {
    let all = data(0);
    let old = with_labels(&all, &[7, 8, 9]);
    let new = with_labels(&all, &Vec::from_iter(0..35));
    let in_order = with_labels(&all, &Vec::from_iter((7..10).chain(0..7).chain(10..35)));
    let tight = LinearSvm::new().tolerance(1e-8);
    let chain = presets::cc().learner(tight.clone());
    let scaled = Pipeline::params(chain.clone())
        .step(Impute::mean())
        .step(Scale::standard());
    let methods = [
        chain.boxed(),
        presets::br().learner(tight).boxed(),
        scaled.boxed(),
    ];
    for method in methods {
        let base = reloaded(&method.fit(&old).unwrap());
        let add = |number| {
            Shard::new(number, 2)?
                .adding_to(base.clone())
                .fit(&method, &new)
        };
        let model = reloaded(&Share::join([add(1).unwrap(), add(2).unwrap()]).unwrap());
        let scores = model.decision_function(&all).unwrap();
        assert_eq!(
            scores.slice(s![.., ..3]),
            base.decision_function(&all).unwrap()
        );
        let whole = method.fit(&in_order).unwrap();
        assert_eq!(model.schema(), whole.schema());
        let errors: Array2<f64> = scores - whole.decision_function(&all).unwrap();
        assert!(errors.iter().all(|error| error.abs() < 1e-5));
    }
}

#[test]
fn a_tagger_learns_a_new_tag_from_bare_strings() {
    let texts = [
        "late parcel",
        "lost parcel",
        "wrong invoice",
        "unpaid invoice",
    ];
    let old = MultiLabelData::from_tags(texts, [vec!["post"], vec!["post"], vec![], vec![]]);
    let (method, texts) = (
        presets::many_labels(),
        ["my parcel", "a parcel", "an invoice", "my invoice"],
    );
    let base = method.fit(&old.unwrap()).unwrap();
    let new = MultiLabelData::from_tags(texts, [["post"], ["post"], ["bills"], ["bills"]]).unwrap();
    let share = Shard::new(0, 1)
        .unwrap()
        .adding_to(base.clone())
        .fit(&method, &new);
    let model = Share::join([share.unwrap()]).unwrap();
    let [old, new] = [base.schema(), model.schema()].map(|it| it.feature_names().unwrap());
    assert!(new.starts_with(old) && new.contains(&"text:my".into()));
    assert_eq!(
        Tagger::new(model).top("the invoice", 1).unwrap()[0].name,
        "bills"
    );
}

#[test]
fn labels_are_added_only_by_the_models_own_method() {
    let all = data(0);
    let (old, new) = (with_labels(&all, &[0, 1]), with_labels(&all, &[0, 1, 2]));
    let base = presets::pcc().fit(&old).unwrap();
    let shard = Shard::new(0, 1).unwrap().adding_to(base.clone());
    assert_refused(
        shard.fit(&presets::br_logit(), &new),
        "fits binary relevance",
    );
    assert_refused(
        shard.fit(&presets::cc(), &new),
        "only one gives probabilities",
    );
    assert_refused(shard.fit(&presets::epcc(0), &new), "an ensemble cannot add");
    assert_refused(
        shard.fit(&presets::pcc(), &old),
        "no label that the model lacks",
    );
    assert_refused(
        shard.fit(&presets::pcc(), &with_labels(&all, &[1, 2])),
        "named `0`",
    );
    let model = Share::join([shard.fit(&presets::cc_logit(), &new).unwrap()]).unwrap();
    assert_eq!(
        model.downcast_ref::<ClassifierChain>().unwrap().inference(),
        base.inference()
    );
}

#[test]
fn a_large_sparse_model_takes_five_bytes_a_weight() {
    let data = ChainData::new(20, 300, 600).generate().unwrap();
    let model = BinaryRelevance::params(SparseSvm::new())
        .fit(&data)
        .unwrap();
    let weights = model
        .coefficients()
        .unwrap()
        .iter()
        .filter(|&&it| it != 0.0)
        .count();
    assert!(weights > 100_000 && bytes_of(&model).len() < weights * 11 / 2);
    assert_same("many labels", &model, &reloaded(&model), &data);
}
