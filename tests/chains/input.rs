//! Bad input gets an error that names its cause.

use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::*;

use crate::support::*;

fn named() -> MultiLabelData {
    let x = array![[-2.0, 1.0], [-1.0, 0.0], [1.0, 3.0], [2.0, 0.5]];
    let data = MultiLabelData::new(x, &labels("10 10 01 01")).unwrap();
    data.with_feature_names(["temp", "wind"])
        .unwrap()
        .with_label_names(["snow", "sun"])
        .unwrap()
}

#[test]
fn shapes_must_agree_and_not_be_empty() {
    let error = TrainingSet::new(&column(), &labels("1 0")).unwrap_err();
    assert!(matches!(
        error,
        Error::ShapeMismatch {
            expected: 4,
            found: 2,
            ..
        }
    ));
    for (rows, features, labels, absent) in [
        (0, 1, 1, "rows"),
        (2, 0, 1, "features"),
        (2, 1, 0, "labels"),
    ] {
        let (x, y) = (
            Array2::<f64>::zeros((rows, features)),
            Array2::from_elem((rows, labels), true),
        );
        assert!(
            matches!(TrainingSet::new(&x, &y), Err(Error::Empty { what, .. }) if what == absent)
        );
    }
}

#[test]
fn a_label_must_be_zero_or_one() {
    for bad in [2.0, -1.0, 0.5, f64::NAN] {
        let y = array![[1.0, 0.0], [1.0, 0.0], [0.0, bad], [0.0, 1.0]];
        let message = TrainingSet::new(&column(), &y).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("row 2 (from 0), label 1 is {bad}")),
            "{message}"
        );
    }
}

#[test]
fn weights_must_be_finite_and_not_negative() {
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(matches!(
            named().with_weights([1.0, bad, 1.0, 1.0]),
            Err(Error::InvalidWeight { row: 1, .. })
        ));
    }
    assert!(matches!(
        named().with_weights([1.0]),
        Err(Error::ShapeMismatch { .. })
    ));
    assert!(matches!(
        presets::cc().fit(&named().with_weights([0.0; 4]).unwrap()),
        Err(Error::Empty { .. })
    ));
}

#[test]
fn an_order_must_be_a_permutation() {
    for (order, cause) in [
        (FixedOrder::new([1, 1]), "label `sun` appears twice"),
        (FixedOrder::new([1]), "label `snow` is left out"),
        (
            FixedOrder::new([0, 2]),
            "label 2 is out of range for 2 labels",
        ),
        (
            FixedOrder::by_name(["sun", "hail"]),
            "the data has no label named `hail`",
        ),
    ] {
        let error = presets::cc().order(order).fit(&named()).unwrap_err();
        assert_eq!(error.to_string(), format!("invalid label order: {cause}"));
    }
}

#[test]
fn parameters_must_be_in_range() {
    let chain = |svm| ClassifierChain::params(svm).boxed();
    for (params, parameter) in [
        (chain(LinearSvm::new().c(0.0)), "c"),
        (chain(LinearSvm::new().c(f64::NAN)), "c"),
        (chain(LinearSvm::new().tolerance(1.0)), "tolerance"),
        (chain(LinearSvm::new().max_iterations(0)), "max_iterations"),
        (presets::ecc(0).chains(0).boxed(), "chains"),
        (
            presets::cc()
                .order(ExactOrder::new().max_labels(40))
                .boxed(),
            "max_labels",
        ),
    ] {
        assert!(
            matches!(params.fit(&named()), Err(Error::InvalidParameter { name, .. }) if name == parameter)
        );
    }
    assert!(
        presets::by_name("dp", 0)
            .unwrap_err()
            .to_string()
            .contains("cc-dp")
    );
}

#[test]
fn columns_are_matched_by_name() {
    let model = presets::cc().fit(&named()).unwrap();
    let expected = model.decision_function(&array![[-2.0, 1.0]]).unwrap();
    let shuffled = Features::from(array![[1.0, f64::NAN, -2.0]])
        .with_names(["wind", "id", "temp"])
        .unwrap();
    assert_eq!(model.decision_function(&shuffled).unwrap(), expected);

    let lacking = Features::from(array![[1.0, -2.0]])
        .with_names(["rain", "temp"])
        .unwrap();
    assert!(
        matches!(model.try_predict(&lacking), Err(Error::MissingColumn { name, .. }) if name == "wind")
    );
    assert!(matches!(
        named().with_label_names(["a", "a"]),
        Err(Error::DuplicateName { .. })
    ));
}

#[test]
fn extreme_parameters_end_cleanly() {
    for shape in SHAPES {
        let data = random_data(shape, 3, 0);
        for svm in [
            LinearSvm::new().c(1e-320),
            LinearSvm::new().c(1e12),
            LinearSvm::new().tolerance(1e-300),
        ] {
            let model = presets::cc_dp()
                .learner(svm.max_iterations(50))
                .fit(&data)
                .unwrap();
            assert!(model.margin_cost().unwrap().is_finite());
        }
    }
}

#[test]
fn overflow_is_an_error() {
    let huge = MultiLabelData::new(column() * 1e200, &labels("1 1 0 0")).unwrap();
    assert!(
        presets::cc()
            .fit(&huge)
            .unwrap_err()
            .to_string()
            .contains("row 0")
    );
    assert!(presets::cc_dp().fit(&huge).is_err());
}
