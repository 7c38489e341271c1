//! The records for features that hardly occur, for ids, and for warnings about the data.

use linfa_multilabel::ndarray::array;
use linfa_multilabel::sprs::CsMat;
use linfa_multilabel::transform::{Impute, Scale, TfIdf};
use linfa_multilabel::*;

use crate::by_hand::file;
use crate::common::on_threads;
use crate::{HEADER, assert_same, assert_says, bytes_of, framed, public, refusal, reloaded, zoo};

/// The zoo's six features, spread over `width`.
fn spread(width: usize) -> MultiLabelData {
    let table = zoo::table();
    let (starts, features, values) = table.records().to_sparse().into_raw_storage();
    let features = features.iter().map(|at| at * (width / 6) + 1).collect();
    let x = CsMat::new((table.nrows(), width), starts, features, values);
    public(MultiLabelData::new(x, table.targets().unwrap()).unwrap())
}

fn read(text: &str) -> MultiLabelData {
    public(io::ReadOptions::new().read_from(text.as_bytes()).unwrap())
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let fit = |params: AnyEstimator, width| params.fit(&spread(width)).unwrap();
    let steps = Pipeline::params(presets::br())
        .step(Impute::median())
        .step(TfIdf::new())
        .step(Scale::max_abs());
    vec![
        ("wide-chain", fit(presets::cc().boxed(), 500_000)),
        ("wide-steps", fit(steps.boxed(), 5000)),
        ("wide-code", fit(presets::cca().boxed(), 5000)),
        (
            "wide-numbered",
            presets::br().boxed().fit(&read("0 1:1\n1 9000:1")).unwrap(),
        ),
        ("ids-and-blanks", ids_and_blanks()),
        ("warnings", reloaded(&load_from(&file(WARNED)[..]).unwrap())),
    ]
}

/// Has a column of ids, and a label that is never known to be absent.
fn ids_and_blanks() -> AnyModel {
    let options = io::ReadOptions::new()
        .id("who")
        .label_count(-2)
        .blank_labels(io::BlankLabels::Unknown);
    let data = options.read_from("who,x,a,b\nAda,-1,0,\nBo,1,1,1".as_bytes());
    presets::br().boxed().fit(&public(data.unwrap())).unwrap()
}

const WARNED: &str = "0 1 [2 4 [(1 (1 'b) 2 7 99999.0) (0 0 3 1.7e9) (0 0 4 0.97) (0 0 5 8)]] \
                      (2 1 0 0) 0 1 [0 0 0 1]";

#[test]
fn they_load_as_they_were_saved() {
    for (name, model) in models() {
        let bytes = bytes_of(&model);
        assert!(bytes.len() < 1000, "{name}");
        let x = zoo::queries(2, model.nfeatures());
        assert_same(name, &model, &reloaded(&model), &x);
    }
}

#[test]
fn warnings_about_the_data_are_kept() {
    let warnings = load_from(&file(WARNED)[..]).unwrap().warnings();
    let starts = [
        "row 7 (from 0), feature `b` is 99999",
        "feature 0 has",
        "97%",
        "exact",
    ];
    for (warning, start) in warnings.iter().zip(starts) {
        assert!(warning.to_string().starts_with(start), "{warning}");
    }
    assert_eq!(warnings.len(), 5);
    let again = reloaded(&load_from(&file(WARNED)[..]).unwrap()).warnings();
    assert!(matches!(
        again[..2],
        [
            Warning::Outlier { .. },
            Warning::UnscaledFeature { size: 1e9, .. }
        ]
    ));
    assert_eq!(again[2..], warnings[2..]);

    let data = MultiLabelData::new(array![[0.0], [1.0], [2.0]], &array![[0], [0], [1]]).unwrap();
    let model = presets::auto_f1()
        .zero_division(metrics::ZeroDivision::Zero)
        .fit(&public(data.clone()))
        .unwrap();
    assert_eq!(model.warnings().len(), 1);
    assert_same("auto", &model, &reloaded(&model), &data);
}

#[test]
fn a_padded_file_of_version_1_still_loads_and_is_saved_small() {
    let nfeatures = 500_000;
    let short = file(&format!("0 0 ({nfeatures} 1 0 0) 0 1 [0 0 0 1]"));
    // Version 1 counted 32 bytes for each feature and label, and 8 for each of 1 + 16 weights per feature.
    let footprint = 32 * (nfeatures + 1) + 8 * 17 * nfeatures;
    let mut body = short[HEADER..].to_vec();
    body.resize((footprint - (1 << 26)) / 64, 0);
    let mut padded = framed(&body);
    assert_says(&refusal(&padded), "after its records");
    padded[8] = 1;
    let model = load_from(&padded[..]).unwrap();
    assert_eq!(bytes_of(&model)[HEADER..], short[HEADER..]);
    assert_same("zeros", &model, &reloaded(&model), &spread(nfeatures));
}

#[test]
fn a_narrow_step_gives_its_last_numbers_to_the_unlisted_features() {
    let pipeline = |step: &str| {
        let link = "0 0 1 (0 3 1.0 10.0 100.0) 0.0 0 0 0";
        file(&format!(
            "0 1 [0 (3 1 0 0) 1 [0 5 {step}] 0 1 0] (3 1 0 0) 0 1 [{link}]"
        ))
    };
    let model = load_from(&pipeline("1 [1] 1 (2 1.0 0.0) (2 2.0 4.0)")[..]).unwrap();
    let scores = model.decision_function(&array![[4.0, 5.0, 12.0]]).unwrap();
    assert_eq!(scores, array![[321.0]]);
    for (step, cause) in [
        ("1 [3] 0 (2 0.0 0.0)", "listed features"),
        ("2 [1 1] 0 (3 0.0 0.0 0.0)", "listed features"),
        ("1 [1] 0 (3 0.0 0.0 0.0)", "expected 2 fills"),
        ("1 [1] 1 (2 0.0 1.0) (2 1.0 1.0)", "offset"),
        ("1 [1] 2 (2 1.0 0.0) 0 0", "not above 0"),
    ] {
        assert_says(&refusal(&pipeline(step)), cause);
    }
}

#[test]
fn inconsistent_files_are_refused() {
    let constant = "0 1 [0 0 0 1]";
    for (words, cause) in [
        (
            format!("0 0 (2147483648 1 0 0) {constant}"),
            "more features",
        ),
        (format!("0 1 [2 0] (2 1 0 0) {constant}"), "empty"),
        (
            format!("0 2 [2 1 (0 0 5 8), 2 1 (0 0 5 8)] (2 1 0 0) {constant}"),
            "out of place",
        ),
        (
            format!("0 1 [2 1 (2 0 3 1.0)] (2 1 0 0) {constant}"),
            "warning's feature",
        ),
    ] {
        assert_says(&refusal(&file(&words)), cause);
    }
}

#[test]
fn the_names_of_a_wide_libsvm_file_take_no_room() {
    for first in [0, 1] {
        let text = format!("0 {first}:1\n999 999999:1");
        let steps = Pipeline::params(presets::br()).step(Impute::mean());
        let steps = steps.step(TfIdf::new()).step(Scale::max_abs());
        let used = on_threads(1, || {
            allocation_counter::measure(|| {
                let bytes = bytes_of(&steps.fit(&read(&text)).unwrap());
                assert!(bytes.len() < 20_000);
                let model = load_from(&bytes[..]).unwrap();
                let like = io::ReadOptions::new().like(model.schema());
                let test = like.read_from(&b" 999999:1"[..]).unwrap();
                assert!(model.try_predict(&test).unwrap()[[0, 999]]);
                let name = model.schema().feature(5).name.unwrap();
                assert_eq!(name, format!("#{}", first + 5));
            })
        });
        assert!(used.bytes_max < 4 << 20, "{used:?}");
    }

    // They are names like any others.
    let numbered = read("0 1:1\n1 9000:1");
    let model = reloaded(&presets::br().fit(&numbered).unwrap());
    let names = (1..=9000).rev().map(|at| format!("#{at}"));
    let x = CsMat::new((2, 9000), vec![0, 1, 2], vec![8999, 0], vec![1.0; 2]);
    let reversed = FeatureMatrix::from(x).with_names(names).unwrap();
    assert_eq!(
        model.try_predict(&reversed).unwrap(),
        numbered.targets().unwrap()
    );
}
