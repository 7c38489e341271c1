use linfa::Dataset;
use linfa::traits::{Fit, Transformer};
use linfa_multilabel::compat::LinfaStep;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::{MultiLabelData, MultiLabelModel, Pipeline, PipelineParams, presets, sprs};
use linfa_preprocessing::linear_scaling::LinearScaler;
use linfa_preprocessing::norm_scaling::NormScaler;
use linfa_preprocessing::whitening::Whitener;

use crate::common::assert_refused;
use crate::support::*;

fn after(step: LinfaStep) -> PipelineParams {
    Pipeline::params(presets::br()).step(step)
}

#[test]
fn a_scaler_gives_what_linfa_gives_and_keeps_the_names() {
    let (x, y) = calibrated(30, 3, 0);
    let data = Dataset::new(x.clone(), y).with_feature_names(vec!["a", "b", "c"]);
    let params = after(LinfaStep::new(LinearScaler::standard()).keeps_columns(true));
    let model = params.fit(&data).unwrap();
    let expected = LinearScaler::standard()
        .fit(&data)
        .unwrap()
        .transform(x.clone());
    assert_eq!(model.transform(&sparse(&x)).unwrap().to_dense(), expected);
    assert_eq!(
        model.model().schema().feature_names().unwrap(),
        ["a", "b", "c"]
    );
    let result = cross_validate(&params, &data, &Folds::modulo(3), &[Metric::micro_auc()]);
    assert!(result.unwrap().scores()[0].mean() > 0.6);
}

#[test]
fn whiteners_and_transformers_that_need_no_fit_work_too() {
    let data = calibrated_data(30, 2, 0);
    let model = after(LinfaStep::new(Whitener::pca())).fit(&data).unwrap();
    let white = model.transform(&data).unwrap().to_dense();
    assert_all_close(&(white.t().dot(&white) / 29.0), Array2::eye(2).view());
    assert_eq!(model.source_column(0), None);

    let data = MultiLabelData::new(array![[3.0, 4.0], [0.0, 2.0]], &array![[0], [1]]).unwrap();
    let model = after(LinfaStep::fixed(NormScaler::l2()))
        .fit(&data)
        .unwrap();
    assert_eq!(
        model.transform(&data).unwrap().to_dense(),
        array![[0.6, 0.8], [0.0, 1.0]]
    );
}

#[test]
fn what_linfa_would_mishandle_is_refused() {
    let params = after(LinfaStep::new(LinearScaler::standard()));
    let weighted = calibrated_data(2, 1, 0).with_weights([1.0, 2.0]).unwrap();
    assert_refused(params.fit(&weighted), "ignore row weights");
    let y = array![[0], [1]];
    let missing = MultiLabelData::new(array![[1.0], [f64::NAN]], &y).unwrap();
    assert_refused(params.fit(&missing), "row 1 (from 0), feature 0 is NaN");
    let wide = MultiLabelData::new(sprs::CsMat::<f64>::zero((2, 1 << 27)), &y).unwrap();
    assert_refused(params.fit(&wide), "keeps sparse data sparse");
}

#[test]
fn a_nan_that_a_step_makes_is_blamed_on_the_step() {
    let params = after(LinfaStep::fixed(NormScaler::l2()));
    let data = |x| MultiLabelData::new(x, &array![[0], [1]]).unwrap();
    let (blank, whole) = (data(array![[3.0], [0.0]]), data(array![[3.0], [-1.0]]));
    let blame = "NormScaler made NaN out of row 1";
    assert_refused(params.fit(&blank), blame);
    assert_refused(params.fit(&whole).unwrap().try_predict(&blank), blame);
}
