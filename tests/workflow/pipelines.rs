use linfa_multilabel::ndarray::{Array2, Axis, array};
use linfa_multilabel::transform::{FittedScale, Impute, Scale, Transform, TransformModel};
use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::support::*;

fn named(x: Array2<f64>, names: &[&str]) -> FeatureMatrix {
    let x = FeatureMatrix::from(x);
    x.with_names(names.iter().copied()).unwrap()
}

fn abc() -> MultiLabelData {
    let (x, y) = calibrated(40, 3, 0);
    MultiLabelData::new(named(x, &["a", "b", "c"]), &y).unwrap()
}

#[test]
fn a_pipeline_equals_its_parts_applied_in_turn() {
    let (mut x, y) = calibrated(40, 3, 0);
    x[[5, 1]] = f64::NAN;
    let params = Pipeline::params(presets::cc())
        .step(Impute::mean())
        .step(Scale::standard());
    let pipeline = params.fit(&TrainingSet::new(&x, &y).unwrap()).unwrap();

    let mut features = FeatureMatrix::from(x.clone());
    let imputer = Impute::mean()
        .train(&TrainingSet::new(&features, &y).unwrap())
        .unwrap();
    features = imputer.transform(&features).unwrap();
    let scaler = Scale::standard()
        .train(&TrainingSet::new(&features, &y).unwrap())
        .unwrap();
    features = scaler.transform(&features).unwrap();
    let chain = presets::cc()
        .fit(&TrainingSet::new(&features, &y).unwrap())
        .unwrap();

    assert_eq!(
        pipeline.steps()[1].downcast_ref::<FittedScale>(),
        Some(&scaler)
    );
    let scores = chain.decision_function(&features).unwrap();
    assert_eq!(pipeline.decision_function(&x).unwrap(), scores);
    let inner: &ClassifierChain = pipeline.model().downcast_ref().unwrap();
    assert_eq!(
        inner
            .decision_function(&pipeline.transform(&x).unwrap())
            .unwrap(),
        scores
    );
    assert_eq!(
        pipeline
            .try_predict(&Array2::<f64>::zeros((0, 3)))
            .unwrap()
            .dim(),
        (0, 3)
    );
}

#[test]
fn names_and_selected_features_survive_the_steps() {
    let params = Pipeline::params(presets::br())
        .step(Keep(vec![2, 0]))
        .step(Scale::max_abs());
    let pipeline = params.fit(&abc()).unwrap();
    assert_eq!(
        pipeline.model().schema().feature_names().unwrap(),
        ["c", "a"]
    );
    assert_eq!(pipeline.selected_features(), [0, 2]);
    assert_eq!(
        [0, 1, 2].map(|at| pipeline.source_column(at)),
        [Some(2), Some(0), None]
    );
}

#[test]
fn new_data_is_matched_by_name() {
    let data = abc();
    let pipeline = Pipeline::params(presets::cc())
        .step(Scale::standard())
        .fit(&data)
        .unwrap();
    let x = data.records().to_dense();
    let shuffled = named(x.select(Axis(1), &[2, 0, 0, 1]), &["c", "extra", "a", "b"]);
    let expected = pipeline.decision_function(&x).unwrap();
    assert_all_close(
        &pipeline.decision_function(&shuffled).unwrap(),
        expected.view(),
    );
    let lacking = named(x.select(Axis(1), &[0, 2]), &["a", "c"]);
    assert_refused(pipeline.try_predict(&lacking), "no column named `b`");
}

#[test]
fn a_value_that_stays_missing_is_refused_by_the_callers_row_and_feature() {
    let params = Pipeline::params(presets::br())
        .step(Keep(vec![2]))
        .step(Scale::standard());
    let (mut x, y) = calibrated(10, 3, 0);
    let pipeline = params.fit(&TrainingSet::new(&x, &y).unwrap()).unwrap();
    x[[1, 0]] = f64::NAN;
    assert_eq!(pipeline.try_predict(&x).unwrap().nrows(), 10);
    x[[7, 2]] = f64::NAN;
    let cause = "row 7 (from 0), feature 2 is NaN";
    assert_refused(pipeline.try_predict(&x), cause);
    let data = TrainingSet::new(&x, &y).unwrap();
    assert_refused(params.fit(&data.select_rows(&[5, 6, 7]).unwrap()), cause);
}

/// A step that gives the same output whatever it gets.
#[derive(Clone)]
struct Fixed(Array2<f64>, Option<usize>);

impl Transform for Fixed {
    type Model = Self;

    fn train(&self, _: &TrainingSet<'_>) -> Result<Self> {
        Ok(self.clone())
    }
}

impl TransformModel for Fixed {
    fn transform(&self, _: &Features<'_>) -> Result<FeatureMatrix> {
        Ok(self.0.clone().into())
    }

    fn source_column(&self, _: usize) -> Option<usize> {
        self.1
    }
}

#[test]
fn a_mixing_step_selects_all_its_inputs_and_a_faulty_one_is_caught() {
    let fit = |step| {
        Pipeline::params(presets::br())
            .step(Keep(vec![0, 1]))
            .step(step)
            .fit(&abc())
    };
    let column = calibrated(40, 1, 0).0;
    let mixed = fit(Fixed(column.clone(), None)).unwrap();
    assert_eq!(mixed.selected_features(), [0, 1]);
    assert_eq!(mixed.steps()[1].feature_names(), None);
    assert_refused(
        mixed.try_predict(&array![[0.0, 0.0, 0.0]]),
        "1 transformed rows",
    );
    assert_refused(fit(Fixed(array![[1.0]], None)), "40 transformed rows");
    assert_refused(fit(Fixed(column, Some(2))), "source_column is 2");
}
