use linfa::dataset::{DatasetBase, Pr};
use linfa::traits::{Fit, PredictInplace};
use linfa_logistic::LogisticRegression;
use linfa_multilabel::compat::{LinfaClassifier, LinfaLinear, LinfaLogistic, LinfaModel};
use linfa_multilabel::ndarray::{Array1, Array2, Axis, array, concatenate, s};
use linfa_multilabel::sprs::CsMat;
use linfa_multilabel::*;

use crate::common::{assert_within, shared};
use crate::{dense, line, sparse, table};

fn adapters() -> [RelevanceParams; 3] {
    let any = LinfaClassifier::new(LogisticRegression::default().alpha(0.01));
    [
        BinaryRelevance::params(LinfaLogistic::new().alpha(0.01)),
        BinaryRelevance::params(LinfaLinear::new()),
        BinaryRelevance::params(any),
    ]
}

#[test]
fn scores_rise_with_the_label_whichever_class_is_commoner_or_first() {
    for method in adapters().into_iter().chain([presets::br_tree()]) {
        for y in [
            array![[false], [false], [false], [true]],
            array![[false], [true], [true], [true]],
        ] {
            for rows in [[0, 1, 2, 3], [3, 2, 1, 0]] {
                let data = dense(&line(), &y).select_rows(&rows).unwrap();
                let scores = method
                    .fit(&data)
                    .unwrap()
                    .decision_function(&line())
                    .unwrap();
                assert!(scores.iter().is_sorted(), "{method:?}");
                assert!(scores[[0, 0]] < 0.0 && scores[[3, 0]] > 0.0, "{method:?}");
            }
        }
    }
}

#[test]
fn constant_labels_and_sparse_data_work_and_weights_are_refused() {
    let y = array![[false, true], [false, true], [true, true], [true, true]];
    for method in adapters() {
        let data = sparse(&line(), &y);
        let model = method.fit(&data).unwrap();
        assert_eq!(model.try_predict(&data).unwrap(), y);
        assert!(matches!(
            model.warnings()[..],
            [Warning::ConstantLabel { .. }]
        ));
        let weighted = data.with_weights([1.0, 2.0, 3.0, 4.0]).unwrap();
        assert!(matches!(
            method.fit(&weighted),
            Err(Error::Unsupported { .. })
        ));
    }
}

#[test]
fn bad_values_and_huge_dense_copies_are_refused() {
    let y = Array2::from_shape_fn((20_000, 1), |(row, _)| row == 0);
    let wide = MultiLabelData::new(CsMat::<f64>::eye(20_000), &y).unwrap();
    let missing = dense(&array![[0.0], [f64::NAN]], &array![[true], [false]]);
    for method in adapters() {
        assert!(matches!(
            method.fit(&missing),
            Err(Error::NonFiniteFeature { row: 1, .. })
        ));
        assert!(matches!(
            method.fit(&wide),
            Err(Error::Link { cause, .. }) if matches!(*cause, Error::LimitExceeded { .. })
        ));
    }
}

#[test]
fn logistic_meets_its_optimality_condition_or_warns() {
    let (x, y) = table();
    let x = x / 100.0;
    let fit = |learner| {
        BinaryRelevance::params(learner)
            .fit(&dense(&x, &y))
            .unwrap()
    };
    let model = fit(LinfaLogistic::new().alpha(3.0));
    assert_eq!(model.warnings(), []);
    let errors = y.mapv(f64::from) - model.probabilities(&x).unwrap();
    assert_within(
        &errors.t().dot(&x),
        &(model.coefficients().unwrap() * 3.0),
        1e-3,
    );
    assert!(matches!(
        fit(LinfaLogistic::new().max_iterations(2)).warnings()[..],
        [Warning::NotConverged { .. }, Warning::NotConverged { .. }]
    ));
}

#[test]
fn logistic_never_fails_silently_on_large_features() {
    let (x, y) = table();
    for scale in [1e8, 1e30, 1e70, 1e150, 1e300] {
        match BinaryRelevance::params(LinfaLogistic::new()).fit(&dense(&(&x * scale), &y)) {
            Ok(model) => assert_eq!(model.warnings().len(), 2, "{scale}"),
            Err(error) => assert!(matches!(error, Error::Link { .. })),
        }
    }
}

#[cfg(feature = "io")]
#[test]
#[ignore = "needs the benchmark data"]
fn logistic_warns_on_unscaled_birds() {
    let data = io::read(shared("data/birds.arff"))
        .unwrap()
        .top_labels(2)
        .unwrap();
    let method = BinaryRelevance::params(LinfaLogistic::new().max_iterations(100));
    assert_eq!(method.fit(&data).unwrap().warnings().len(), 2);
}

#[test]
fn least_squares_leaves_out_dependent_inputs() {
    let (x, y) = table();
    let other_category = 1.0 - &x.slice(s![.., 2..3]);
    let sum = &x.slice(s![.., ..1]) * 0.1 + x.slice(s![.., 1..2]);
    let constants = Array2::from_shape_fn((600, 2), |(_, at)| 0.1 * at as f64);
    let wide = concatenate![Axis(1), x, other_category, sum, constants];
    let method = BinaryRelevance::params(LinfaLinear::new());
    let model = method.fit(&dense(&wide, &y)).unwrap();
    assert_eq!(model.selected_features(), [0, 1, 2, 3, 4, 5]);
    let signs = y.mapv(|y| if y { 1.0 } else { -1.0 });
    let errors = signs - model.decision_function(&wide).unwrap();
    assert_within(&errors.t().dot(&wide), &Array2::zeros((2, 10)), 1e-6);

    let few = dense(&wide, &y).select_rows(&[0, 1, 2, 3]).unwrap();
    assert_eq!(
        method.fit(&few).unwrap().try_predict(&few).unwrap(),
        few.targets().unwrap()
    );
    let blank = dense(
        &Array2::zeros((4, 1)),
        &array![[true], [true], [true], [false]],
    );
    let scores = method
        .fit(&blank)
        .unwrap()
        .decision_function(&blank)
        .unwrap();
    assert_within(&scores, &Array2::from_elem((4, 1), 0.5), 1e-12);
}

/// A linfa classifier that predicts the weighted share of positive rows.
struct Prior(f32);

impl Fit<Array2<f64>, Array1<bool>, linfa::Error> for Prior {
    type Object = Self;

    fn fit(&self, data: &DatasetBase<Array2<f64>, Array1<bool>>) -> Result<Self, linfa::Error> {
        let positive = data.targets.mapv(f32::from).dot(&data.weights);
        Ok(Self(positive / data.weights.sum()))
    }
}

impl PredictInplace<Array2<f64>, Array1<Pr>> for Prior {
    fn predict_inplace(&self, _: &Array2<f64>, y: &mut Array1<Pr>) {
        y.fill(Pr::new(self.0));
    }

    fn default_target(&self, x: &Array2<f64>) -> Array1<Pr> {
        Array1::default(x.nrows())
    }
}

#[test]
fn any_classifier_passes_on_probabilities_and_weights() {
    let data = dense(&line(), &array![[true], [false], [false], [true]]);
    let learner = LinfaClassifier::probabilistic(Prior(0.0)).uses_weights(true);
    let weighted = data.clone().with_weights([1.0, 2.0, 4.0, 1.0]).unwrap();
    let model = BinaryRelevance::params(learner).fit(&weighted).unwrap();
    assert_within(
        &model.probabilities(&data).unwrap(),
        &Array2::from_elem((4, 1), 0.25),
        1e-12,
    );

    let model = adapters()[2].fit(&data).unwrap();
    assert!(model.links()[0].downcast_ref::<LinfaModel>().is_some());
    assert!(model.probabilities(&data).is_err());
}
