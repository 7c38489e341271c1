//! Links, steps and models that encode themselves.

use linfa_multilabel::ndarray::{Array1, Array2};
use linfa_multilabel::transform::{Scale, Transform, TransformModel};
use linfa_multilabel::*;

use crate::{assert_same, assert_says, bytes_of, refusal, zoo};

/// A link that scores its last input, a step that keeps the first feature, or a model that scores
/// the first feature. Each multiplies by its number.
#[derive(Clone)]
struct Times(f64);

struct TimesModel(Times, Schema);

impl Times {
    fn encode(&self, tag: &str) -> Result<Option<SavedPart>> {
        if self.0.is_nan() {
            return Err(Error::custom("cannot encode NaN"));
        }
        Ok(Some(SavedPart::new(tag, self.0.to_le_bytes())))
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        Ok(Self(f64::from_le_bytes(
            bytes.try_into().map_err(Error::custom)?,
        )))
    }

    fn first_feature(&self, x: &Features<'_>, copies: usize) -> Array2<f64> {
        let x = x.to_dense();
        Array2::from_shape_fn((x.nrows(), copies), |(row, _)| self.0 * x[[row, 0]])
    }
}

impl BinaryLearner for Times {
    type Model = Self;

    fn fit_binary(&self, _: &BinaryTask<'_>) -> Result<Self> {
        Ok(self.clone())
    }
}

impl BinaryModel for Times {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        Ok((0..x.nrows())
            .map(|row| self.0 * x.get(row, x.ncols() - 1) - 0.25)
            .collect())
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        self.encode("link/1")
    }
}

impl Transform for Times {
    type Model = Self;

    fn train(&self, _: &TrainingSet<'_>) -> Result<Self> {
        Ok(self.clone())
    }
}

impl TransformModel for Times {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        Ok(self.first_feature(x, 1).into())
    }

    fn source_column(&self, _: usize) -> Option<usize> {
        Some(0)
    }

    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        self.encode("step/1")
    }
}

impl Estimator for Times {
    type Model = TimesModel;

    fn train(&self, data: &TrainingSet<'_>) -> Result<TimesModel> {
        Ok(TimesModel(self.clone(), data.schema().clone()))
    }
}

impl MultiLabelModel for TimesModel {
    fn schema(&self) -> &Schema {
        &self.1
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(self.0.first_feature(&self.1.admit(x)?, self.nlabels()))
    }

    fn to_saved_part(&self) -> Result<Option<SavedPart>> {
        self.0.encode("model/1")
    }
}

pub(crate) fn decoders() -> Decoders {
    Decoders::new()
        .encoder(crate::encoders::Letters)
        .link("link/1", Times::decode)
        .step("step/1", Times::decode)
        .model("model/1", |bytes, schema| {
            Ok(TimesModel(Times::decode(bytes)?, schema))
        })
}

/// A model for each kind of part.
pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let fit = |params: AnyEstimator| params.fit(&zoo::table()).unwrap();
    let step = Pipeline::params(presets::cc())
        .step(Times(-2.0))
        .step(Scale::standard());
    vec![
        ("own-link", fit(ClassifierChain::params(Times(1.5)).boxed())),
        ("own-step", fit(step.boxed())),
        (
            "own-model",
            fit(Pipeline::params(Times(0.5)).step(Scale::standard()).boxed()),
        ),
    ]
}

#[track_caller]
fn refusal_with(file: &[u8], decoders: &Decoders) -> String {
    match load_from_with(file, decoders) {
        Err(Error::ModelFile { cause, .. }) => cause,
        other => panic!("expected a refusal, got {other:?}"),
    }
}

#[test]
fn own_parts_load_with_their_decoders() {
    for (name, model) in models() {
        let loaded = load_from_with(&bytes_of(&model)[..], &decoders()).unwrap();
        assert_same(name, &model, &loaded, &zoo::table());
    }
    let alone = TimesModel(Times(3.0), zoo::table().schema());
    let loaded = load_from_with(&bytes_of(&alone)[..], &decoders()).unwrap();
    assert_eq!(loaded.downcast_ref::<TimesModel>().unwrap().0.0, 3.0);
}

#[test]
fn a_missing_or_failing_decoder_is_named() {
    let fail = |_: &[u8]| Err::<Times, _>(Error::custom("bad bytes"));
    let failing = (Decoders::new().link("link/1", fail).step("step/1", fail))
        .model("model/1", |_, _| {
            Err::<TimesModel, _>(Error::custom("bad bytes"))
        });
    for (name, model) in models() {
        let (file, kind) = (bytes_of(&model), name.trim_start_matches("own-"));
        let missing = refusal(&file);
        assert_says(&missing, &format!("no decoder for the {kind} `{kind}/1`"));
        assert!(!missing.contains("inconsistent"), "{missing}");
        assert_says(
            &refusal_with(&file, &failing),
            &format!("`{kind}/1` failed: bad bytes"),
        );
    }
}

#[test]
fn a_decoded_model_must_have_the_stored_schema() {
    let other = MultiLabelData::new(ndarray::array![[1.0]], &ndarray::array![[1]]).unwrap();
    let wrong = decoders().model("model/1", move |_, _| {
        Ok(TimesModel(Times(1.0), other.schema()))
    });
    let file = bytes_of(&TimesModel(Times(1.0), zoo::table().schema()));
    assert_says(&refusal_with(&file, &wrong), "another schema");
}

#[test]
fn a_failed_encoding_writes_nothing() {
    let model = BinaryRelevance::params(Times(f64::NAN))
        .fit(&zoo::table())
        .unwrap();
    let mut file = Vec::new();
    assert_says(
        &save_to(&model, &mut file).unwrap_err().to_string(),
        "cannot encode NaN",
    );
    assert!(file.is_empty());
}
