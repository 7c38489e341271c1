//! The records for kernels, forests, calibration, blends and draws.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::transform::Scale;
use linfa_multilabel::*;

use crate::by_hand::file;
use crate::{assert_same, assert_says, bytes_of, public, refusal, reloaded, zoo};

/// The zoo's rows, with a missing feature or an unknown label in some.
fn with_gaps() -> MultiLabelData {
    let table = zoo::table();
    let (mut x, mut y) = (table.records().to_dense(), table.partial_targets());
    for row in (0..24).step_by(3) {
        (x[[row, row % 2]], y[[row + 1, row % 4]]) = (f64::NAN, None);
    }
    public(MultiLabelData::new(x, &y).unwrap())
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let (table, gaps) = (zoo::table(), with_gaps());
    let (kernel, trees) = (
        KernelLogistic::new().landmarks(4),
        ExtraTrees::new().trees(2).min_leaf(3),
    );
    let forest = LabelForest::params(trees.clone()).inference(Inference::exact());
    let inner = Blend::params()
        .member(1.0, forest.clone())
        .member(0.5, presets::ml_knn());
    let nested = Blend::params()
        .member(2.0, Pipeline::params(inner).step(Scale::max_abs()))
        .member(
            1.0,
            BinaryRelevance::params(kernel.clone().ranks(false).landmarks(1)),
        )
        .inference(Inference::f_measure());
    let calibrated = |learner: Calibrated| BinaryRelevance::params(learner.folds(2)).boxed();
    let drawn = |rule: Inference| presets::epcc(0).chains(2).inference(rule.draws(5));
    let methods = [
        (
            "kernel-ensemble",
            presets::epcc(0).learner(kernel).chains(2).boxed(),
            &table,
        ),
        (
            "forest-links",
            ClassifierChain::params(trees.clone()).boxed(),
            &gaps,
        ),
        ("forest", forest.boxed(), &gaps),
        (
            "calibrated-trees",
            calibrated(Calibrated::new(DecisionTree::new())),
            &table,
        ),
        (
            "calibrated-forests",
            calibrated(Calibrated::new(trees)),
            &gaps,
        ),
        ("blend", nested.boxed(), &table),
        (
            "ensemble-draws",
            drawn(Inference::f_measure()).boxed(),
            &table,
        ),
    ];
    let fitted = methods.map(|(name, method, data)| (name, method.fit(data).unwrap()));
    let by_hand = load_from(&file(&blend("2 3.0 1.0", "1 (1 0.7) 0"))[..]).unwrap();
    fitted
        .into_iter()
        .chain([("blend-thresholds", by_hand)])
        .collect()
}

const MARGINAL: &str = "(4 128 0 1 0)";

/// Of a label that is always present, and one that never is. It has a warning and a choice.
fn blend(weights: &str, thresholds: &str) -> String {
    let member = |value| format!("(1 1 0 0) 0 1 [0 0 0 {value}]");
    let blend = format!("4 ({weights}) {MARGINAL} ({thresholds}) 0 1 'why");
    format!(
        "0 3 [2 1 (0 0 4 0.5), {blend}, 5 {}] {}",
        member(1),
        member(0)
    )
}

#[test]
fn draws_go_with_every_rule() {
    let chain = presets::pcc().fit(&zoo::unnamed(false)).unwrap();
    for rule in [
        Inference::greedy(),
        Inference::soft_vote(),
        Inference::beam(3),
        Inference::exact(),
        Inference::marginal(),
        Inference::f_measure(),
    ] {
        for inference in [rule.samples(5), rule.draws(5)] {
            let model = chain.clone().with_inference(inference).unwrap();
            let loaded = reloaded(&model);
            let loaded: &ClassifierChain = loaded.downcast_ref().unwrap();
            assert_eq!(loaded.inference(), inference);
        }
    }
}

#[test]
fn they_load_as_they_were_saved() {
    for (name, model) in models() {
        let (loaded, mut x) = (reloaded(&model), zoo::queries(12, model.nfeatures()));
        assert_same(name, &model, &loaded, &x);
        assert!(bytes_of(&loaded) == bytes_of(&model), "{name}");
        if name.contains("forest") {
            x.column_mut(0).fill(f64::NAN);
            assert_same(name, &model, &loaded, &x);
        }
    }
}

#[test]
fn auto_keeps_its_choices_and_its_column_of_ids() {
    let rows = (0..40).map(|row| {
        format!(
            "P{row},{},{}\n",
            row * 7 % 11,
            u8::from(row * 7 % 11 + row % 3 > 8)
        )
    });
    let text = format!("who,x,y\n{}", rows.collect::<String>());
    let options = io::ReadOptions::new().id("who").label_count(-1);
    let data = options.read_from(text.as_bytes()).unwrap();
    let model = presets::auto(Metric::micro_recall()).fit(&data).unwrap();
    let loaded = reloaded(&model);
    let blend: &Blend = loaded.downcast_ref().unwrap();
    assert_eq!(
        (blend.choices(), blend.thresholds()),
        (model.choices(), model.thresholds())
    );
    let new = io::ReadOptions::new()
        .like(loaded.schema())
        .read_from(&b"who,x\nAda,3"[..]);
    assert_eq!(new.unwrap().ids().unwrap(), ["Ada"]);
}

#[test]
fn an_ensemble_stores_its_kernel_map_once() {
    let x = Array2::from_shape_fn((30, 100), |(row, at)| {
        (row * 31 + at * row * 7) as f64 % 13.0
    });
    let data =
        MultiLabelData::new(x, &Array2::from_shape_fn((30, 2), |it| it.0 % 3 == it.1)).unwrap();
    let params = EnsembleChain::params(KernelLogistic::new());
    let [one, five] =
        [1, 5].map(|chains| bytes_of(&params.clone().chains(chains).fit(&data).unwrap()).len());
    assert!(five - one < one / 10, "{one}, {five}");
}

#[track_caller]
fn assert_each_change_refused(words: &str, changes: &[(&str, &str, &str)]) {
    for (good, bad, cause) in changes {
        assert_eq!(words.matches(good).count(), 1, "{good}");
        assert_says(&refusal(&file(&words.replace(good, bad))), cause);
    }
}

#[test]
fn a_kernel_link_by_hand() {
    let map = "1 (1 [1], 1 [2 (0.0 0.0) (4.0 1.0)], 2, 0 2 [0.25 0.75], 8.0)";
    let words = format!("0 0 (2 1 0 0) 0 1 [0 0 4 2 {map} (0 2 3.0 5.0) -1.0 1 0 0, 1 (2.0 0.5)]");
    let model = load_from(&file(&words)[..]).unwrap();
    // The value 1 has the rank ¼.
    let expected = 2.0 * (3.0 + 5.0 * (-8.0 * 0.25_f64).exp() - 1.0) + 0.5;
    assert!(
        (model.decision_function(&array![[7.0, 1.0]]).unwrap()[[0, 0]] - expected).abs() < 1e-12
    );
    assert_each_change_refused(
        &words,
        &[
            (map, "0", "no map"),
            ("1 [1]", "1 [2]", "features of a kernel"),
            ("(4.0 1.0)", "(0.0 1.0)", "ascend"),
            ("(4.0 1.0)", "(4.0 inf)", "knots"),
            ("2, 0 2 [0.25 0.75]", "0, 0 0", "landmarks"),
            ("2, 0 2 [0.25 0.75]", "1000000000000, 1 1 [0]", "too large"),
            ("8.0", "0.0", "gamma"),
            ("0 2 3.0 5.0", "0 1 3.0", "weights"),
            ("-1.0 1", "-1.0 0", "not logistic"),
            ("(2.0 0.5)", "(NaN 0.5)", "calibration"),
        ],
    );
}

#[test]
fn forests_by_hand() {
    let tree = "(3 [(1 0 0.5 1) 0 0], 1 [1])";
    let words = format!("0 0 (1 1 0 0) 0 1 [0 0 4 3 1 [{tree} 2 [0.0 1.0]] 0.25 0]");
    let x = array![[0.5], [0.6], [f64::NAN]];
    let p = load_from(&file(&words)[..])
        .unwrap()
        .probabilities(&x)
        .unwrap();
    assert!(
        (p - array![[0.125], [0.625], [0.625]])
            .iter()
            .all(|gap| gap.abs() < 1e-15)
    );
    assert_each_change_refused(
        &words,
        &[
            ("1 [1]", "0", "missing values"),
            ("0.25", "1.5", "from 0 to 1"),
        ],
    );

    let trees = format!("1 [{tree} 2 [1 (0 1.0f), 2 (0 0.25f) (1 0.75f)]]");
    let words = format!("0 0 (1 2 0 0) 8 {trees} 2 [(0 0) (2 0 1, 0)] 2 [0.5 0.4] {MARGINAL}");
    let p = load_from(&file(&words)[..])
        .unwrap()
        .probabilities(&x)
        .unwrap();
    assert_eq!(p, array![[0.0, 0.0], [0.75, 0.75], [0.75, 0.75]]);
    assert_each_change_refused(
        &words,
        &[
            (&trees, "0", "no trees"),
            ("1 (0 1.0f)", "0", "a leaf is empty"),
            ("0.25f", "0.0f", "share"),
            ("(1 0.75f)", "(2 0.75f)", "sets of a leaf"),
            ("(2 0 1, 0)", "(2 0 2, 0)", "present labels"),
            ("(2 0 1, 0)", "(2 0 1, 1 1)", "both"),
            ("2 [0.5 0.4]", "1 [0.5]", "prevalences"),
        ],
    );
}

#[test]
fn boosted_trees_by_hand() {
    let tree = "(3 [(1 0 0.5 1) 0 0], 1 [1])";
    let words = format!(
        "0 0 (1 1 0 0) 0 1 [0 0 4 4 2 [{tree} 2 [-1.0 2.0], (1 [0], 1 [0]) 1 [0.5]] 0.25 0]"
    );
    let model = load_from(&file(&words)[..]).unwrap();
    assert_eq!(bytes_of(&model), file(&words));
    let scores = model.decision_function(&array![[0.5], [0.6], [f64::NAN]]);
    assert_eq!(scores.unwrap(), array![[-0.25], [2.75], [2.75]]);
    assert_each_change_refused(
        &words,
        &[
            ("2 [-1.0 2.0]", "1 [-1.0]", "leaves"),
            ("2 [-1.0 2.0]", "2 [-1e308 1e308]", "sums"),
            ("0.25", "NaN", "sums"),
            ("(1 0 0.5 1)", "(1 1 0.5 1)", "input"),
        ],
    );
}

#[test]
fn a_blend_by_hand() {
    let words = blend("2 3.0 1.0", "1 (1 0.8) 0");
    let (model, x) = (load_from(&file(&words)[..]).unwrap(), array![[0.0]]);
    assert!((model.probabilities(&x).unwrap()[[0, 0]] - 0.75).abs() < 1e-15);
    assert_eq!(model.try_predict(&x).unwrap(), array![[false]]);
    assert_eq!(model.downcast_ref::<Blend>().unwrap().choices(), ["why"]);
    assert_eq!(bytes_of(&model), file(&words));
    assert_each_change_refused(
        &words,
        &[
            ("2 3.0 1.0", "3 3.0 1.0 1.0", "lacks a member"),
            ("2 3.0 1.0", "1 3.0", "in no blend"),
            ("2 3.0 1.0", "0", "members"),
            ("3.0", "0.0", "weight"),
            ("(1 0.8)", "(2 0.8 0.8)", "thresholds"),
            ("0 1 'why", "1 0.0 1.0 1.0 1 'why", "curve is out of place"),
            ("0 1 'why", "1 0.0 1.0 -1.0 1 'why", "curve is out of range"),
            ("5 (1 1 0 0)", "5 (2 1 0 0)", "features in a member"),
        ],
    );
    let nested = format!("4 (1 1.0) {MARGINAL} 0 0 0 ").repeat(33);
    assert_says(
        &refusal(&file(&format!("0 33 [{nested}] (1 1 0 0) 0 1 [0 0 0 1]"))),
        "nesting",
    );
}
