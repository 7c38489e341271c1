use linfa::prelude::*;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::{
    BinaryRelevance, ClassifierChain, DpOrder, EnsembleChain, FeatureMatrix, FixedOrder,
    GreedyOrder, LinearSvm, MultiLabelModel, metrics, presets,
};

use crate::support::{column, labels, sparse};

#[test]
fn the_documented_surface_works() -> linfa_multilabel::Result<()> {
    let data = Dataset::new(column(), labels("10 10 01 01"));
    let model = ClassifierChain::params(LinearSvm::new().c(1.0))
        .order(GreedyOrder::new())
        .fit(&data)?;
    let predicted: Array2<bool> = model.predict(data.records());
    assert_eq!(model.try_predict(data.records())?, predicted);
    assert_eq!(metrics::subset_accuracy(data.targets(), &predicted)?, 1.0);

    let svm = LinearSvm::new;
    assert_eq!(
        BinaryRelevance::params(svm()).fit(&data)?.predict(&data),
        predicted
    );
    assert_eq!(
        ClassifierChain::params(svm())
            .order(FixedOrder::new([1, 0]))
            .fit(&data)?
            .predict(&data),
        predicted
    );
    assert_eq!(
        ClassifierChain::params(svm())
            .order(DpOrder::new())
            .fit(&data)?
            .predict(&data),
        predicted
    );
    assert_eq!(
        EnsembleChain::params(svm())
            .chains(10)
            .seed(7)
            .fit(&data)?
            .predict(&data),
        predicted
    );
    assert_eq!(presets::ccnet().fit(&data)?.predict(&data), predicted);
    Ok(())
}

#[test]
fn generic_code_fits_through_the_trait() {
    type Data = Dataset<f32, bool>;
    fn fit<P: Fit<Array2<f32>, Array2<bool>, linfa_multilabel::Error>>(
        params: P,
        data: &Data,
    ) -> P::Object {
        params.fit(data).unwrap()
    }
    let data = Dataset::new(column().mapv(|value| value as f32), labels("10 10 01 01"));
    assert_eq!(
        fit(presets::cc(), &data).predict(data.records()),
        data.targets()
    );
}

#[test]
fn sparse_records_names_and_weights_come_through() {
    let data = DatasetBase::new(
        FeatureMatrix::from(sparse(&column())),
        labels("10 10 01 01"),
    )
    .with_feature_names(vec!["temp"])
    .with_target_names(vec!["snow", "sun"]);
    let model = presets::cc()
        .order(FixedOrder::by_name(["sun", "snow"]))
        .fit(&data)
        .unwrap();
    assert_eq!(model.predict(data.records()), data.targets());
    assert_eq!(model.schema().feature_names().unwrap(), ["temp"]);

    let model = presets::cc()
        .fit(&data.with_weights(array![1.0, 1.0, 0.0, 0.0]))
        .unwrap();
    assert_eq!(model.predict(&column()), labels("10 10 10 10"));
}

#[test]
#[should_panic(expected = "try_predict")]
fn predict_has_no_way_to_return_an_error() {
    let model = presets::cc()
        .fit(&Dataset::new(column(), labels("1 1 0 0")))
        .unwrap();
    model.predict(&array![[f64::NAN]]);
}
