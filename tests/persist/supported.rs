//! Models that meet the default `min_support`, with the records that it needs.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::array;
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::*;

use crate::by_hand::file;
use crate::{assert_same, assert_says, bytes_of, refusal, reloaded, zoo};

/// With three rare wards, a slip in one weight, and some doses missing.
fn admissions() -> MultiLabelData {
    let row = |row: usize| {
        let (dose, weight) = (
            row * 7 % 23,
            if row == 4 { 1 << 30 } else { 50 + row * 5 % 31 },
        );
        let ward = ["a", "b", "c", "east", "west"][if row < 9 { row % 3 } else { 3 + row % 2 }];
        let (rash, cough) = ((6..15).contains(&dose), dose + row % 4 > 16 || row < 9);
        let dose = if row % 13 == 5 {
            "NA".into()
        } else {
            dose.to_string()
        };
        format!("{dose},{weight},{ward},{rash},{cough}\n")
    };
    let file = format!(
        "dose,weight,ward,rash,cough\n{}",
        String::from_iter((0..110).map(row))
    );
    io::ReadOptions::new()
        .label_count(-2)
        .read_from(file.as_bytes())
        .unwrap()
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let trees = BoostedTrees::new()
        .trees(4)
        .node_share(1.0)
        .early_stopping(None);
    let filled = Pipeline::params(presets::pcc()).step(Impute::median());
    let abstaining = (filled.clone()).rule(DecisionRule::new().min_precision(0.99));
    let kernel = BinaryRelevance::params(KernelLogistic::new().landmarks(6));
    let kernel = Pipeline::params(kernel)
        .step(Impute::mean())
        .step(Scale::max_abs());
    let tickets = ["late parcel", "wrong bill"]
        .repeat(15)
        .into_iter()
        .enumerate();
    let tickets = Vec::from_iter(tickets.map(|(row, text)| format!("{text} n{row}")));
    let tickets = MultiLabelData::from_tags(tickets, [["post"], ["pay"]].repeat(15)).unwrap();
    let (admissions, deliveries) = (admissions(), deliveries());
    let control = FeatureControl::new()
        .keep(["hour"])
        .penalty_factor("day", f64::INFINITY);
    let lasso = presets::ccnet().learner(ElasticNet::new().control(control.clone()));
    let fitted = [
        (
            "selection-pooled",
            presets::short_list().control(control).boxed(),
            &deliveries,
        ),
        ("selection-lasso", lasso.boxed(), &deliveries),
        (
            "selection-ranked",
            FeatureBudget::new(presets::pcc(), 1).boxed(),
            &deliveries,
        ),
        (
            "boosted",
            presets::pcc().learner(trees).boxed(),
            &admissions,
        ),
        (
            "auto-table",
            presets::auto(Metric::macro_f1()).boxed(),
            &admissions,
        ),
        ("abstaining", abstaining.boxed(), &admissions),
        ("pool-and-outlier", filled.boxed(), &admissions),
        ("kernel-of-means", kernel.boxed(), &admissions),
        (
            "text-auto",
            presets::auto(Metric::micro_f1()).boxed(),
            &tickets,
        ),
    ]
    .map(|(name, method, data)| (name, method.fit(data).unwrap()));
    let method = presets::many_labels();
    let adding = Shard::new(1, 1)
        .unwrap()
        .adding_to(method.fit(&tickets).unwrap());
    let more = ["late parcel", "wrong bill", "KIRIK 包裹"]
        .repeat(6)
        .into_iter()
        .zip(0..);
    let more = Vec::from_iter(more.map(|(text, row)| format!("{text} n{row}")));
    let more = MultiLabelData::from_tags(more, [["post"], ["pay"], ["broken"]].repeat(6)).unwrap();
    let more = more.with_min_support(1).unwrap();
    let others = [
        ("units-and-fences", method.boxed().fit(&deliveries).unwrap()),
        (
            "added-terms",
            Share::join([adding.fit(&presets::many_labels(), &more).unwrap()]).unwrap(),
        ),
    ];
    fitted.into_iter().chain(others).collect()
}

/// With each kind of unit, and a slip in one weight.
fn deliveries() -> MultiLabelData {
    let row = |row: usize| {
        let weight = if row == 4 { 99999 } else { row * 7 % 31 };
        format!(
            "{weight} kg,{}/3/2021,{}:30,{}\n",
            1 + row % 28,
            row % 24,
            weight > 15
        )
    };
    let file = format!(
        "weight,day,hour,late\n{}",
        String::from_iter((0..60).map(row))
    );
    io::ReadOptions::new()
        .label_count(-1)
        .read_from(file.as_bytes())
        .unwrap()
}

#[test]
fn a_selection_by_hand() {
    let words = |wrappers: &str| {
        file(&format!(
            "0 {wrappers} (3 1 0 0) 0 1 [0 0 1 (2 1 [0 1.0f]) 0.0 0 0 0]"
        ))
    };
    let selection = "12 1 [0] 1 [1] 1 1 [1 [2] 2.5]";
    let bytes = words(&format!("1 [{selection}]"));
    assert_eq!(bytes_of(&load_from(&bytes[..]).unwrap()), bytes);
    for (wrappers, cause) in [
        (format!("2 [{selection}, {selection}]"), "out of place"),
        (
            format!("1 [{}]", selection.replace("[2]", "[3]")),
            "features of a selection",
        ),
        (
            format!("1 [{}]", selection.replace("[2]", "[0]")),
            "a feature twice",
        ),
    ] {
        let error = load_from(&words(&wrappers)[..]).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn units_and_a_profile_by_hand() {
    let words = |wrappers: &str| {
        file(&format!(
            "1 [1 ['w 0]] {wrappers} (1 1 (1 0) 0) 0 1 [0 0 1 (2 1 [0 1.0f]) 0.0 0 0 0]"
        ))
    };
    let (unit, profile) = ("9 (0 0 0 'kg)", "11 1 [0 70.0] 1 [0 0.0 200.0 50.0 90.0]");
    let bytes = words(&format!("2 [{unit}, {profile}]"));
    let tagger = Tagger::new(load_from(&bytes[..]).unwrap());
    assert_eq!(bytes_of(tagger.model()), bytes);
    let score = |cell| {
        tagger
            .explain([cell], 1)
            .map(|why| (why[0].baseline, why[0].tag.score))
            .ok()
    };
    assert_eq!(
        ["80 kg", "-1", "999", "80 lb"].map(score),
        [
            Some((70.0, 80.0)),
            Some((70.0, 50.0)),
            Some((70.0, 90.0)),
            None
        ]
    );
    for (wrappers, cause) in [
        (format!("2 [{unit}, {unit}]"), "a unit is repeated"),
        (format!("2 [{profile}, {unit}]"), "out of place"),
        (format!("2 [{profile}, {profile}]"), "out of place"),
        (
            format!("1 [{}]", profile.replace("90.0", "900.0")),
            "stand-in",
        ),
        (
            format!("1 [{}]", profile.replace("[0 70.0]", "[1 70.0]")),
            "training means",
        ),
        ("1 [10 1]".into(), "column list"),
    ] {
        assert_says(&refusal(&words(&wrappers)), cause);
    }
}

#[test]
fn a_model_of_format_2_reads_cells_as_it_did_even_if_it_is_saved_again() {
    let link = "0 0 1 (2 4 [0 1.0f, 0 2.0f, 0 4.0f, 0 1.0f]) 0.0 0 0 0";
    let mut bytes = file(&format!(
        "1 [2 ('ward 1 3 'a 'b 'c) ('w 0)] 0 (4 1 (1 0) 0) 0 1 [{link}]"
    ));
    bytes[8] = 2;
    let old = load_from(&bytes[..]).unwrap();
    for model in [reloaded(&old), old] {
        let new = io::ReadOptions::new()
            .like(model.schema())
            .read_from(&b"ward,w\nc,10 kg\nC,20 kg"[..]);
        assert_eq!(
            model.decision_function(&new.unwrap()).unwrap(),
            array![[14.0], [20.0]]
        );
    }
}

#[test]
fn they_are_saved_without_what_their_warnings_quote() {
    let (name, model) = models().swap_remove(1);
    let (loaded, x) = (reloaded(&model), zoo::queries(12, model.nfeatures()));
    assert_eq!(
        loaded.probabilities(&x).unwrap(),
        model.probabilities(&x).unwrap()
    );
    assert!(matches!(
        model.warnings()[0],
        Warning::ExtremeValue { row: 4, .. }
    ));
    assert!(matches!(loaded.warnings()[0], Warning::Outlier { .. }));
    assert_same(name, &loaded, &reloaded(&loaded), &x);
}

#[test]
fn a_pool_by_hand() {
    let (ward, link) = (
        "1 [1 ('ward 1 3 'a 'b 'c)]",
        "0 0 1 (2 3 [0 1.0f, 0 2.0f, 0 4.0f]) 0.0 0 0 0",
    );
    let words = |pools: &str| file(&format!("{ward} {pools} (3 1 (1 0) 0) 0 1 [{link}]"));
    let model = load_from(&words("1 [7 (0 0 1)]")[..]).unwrap();
    assert_eq!(bytes_of(&model), words("1 [7 (0 0 1)]"));
    let new = io::ReadOptions::new()
        .like(model.schema())
        .read_from(&b"ward\nc\nz\nb"[..]);
    assert_eq!(
        model.decision_function(&new.unwrap()).unwrap(),
        array![[4.0], [2.0], [2.0]]
    );
    for pools in [
        "1 [7 (1 0 1)]",
        "1 [7 (0 1 1)]",
        "1 [7 (0 0 3)]",
        "2 [7 (0 0 1), 7 (0 0 2)]",
        "2 [3 'id, 7 (0 0 1)]",
    ] {
        assert_says(&refusal(&words(pools)), "a pool is");
    }
}
