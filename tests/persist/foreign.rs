//! Models, links and steps from outside the crate.

use linfa_multilabel::ndarray::{Array1, Array2};
use linfa_multilabel::transform::{Transform, TransformModel};
use linfa_multilabel::*;

use crate::{assert_same, assert_says, reloaded, zoo};

/// A learner whose links show their linear form, or hide it.
struct Own {
    shows: bool,
}

struct OwnLink {
    linear: LinearModel,
    shows: bool,
}

impl BinaryLearner for Own {
    type Model = OwnLink;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<OwnLink> {
        let weights = (0..task.inputs().ncols()).map(|at| [-0.0, 0.0, 0.3][at % 3]);
        Ok(OwnLink {
            linear: LinearModel::new(weights, -0.1),
            shows: self.shows,
        })
    }
}

impl BinaryModel for OwnLink {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<Array1<f64>> {
        self.linear.decision_function(x)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }

    fn used_inputs(&self) -> Option<Vec<usize>> {
        self.linear.used_inputs()
    }

    fn convergence(&self) -> Option<Convergence> {
        Some(Convergence::new(false, 7, 0.5))
    }

    fn as_linear(&self) -> Option<&LinearModel> {
        self.shows.then_some(&self.linear)
    }
}

#[derive(Clone)]
struct Unchanged;

impl Transform for Unchanged {
    type Model = Self;

    fn train(&self, _: &TrainingSet<'_>) -> Result<Self> {
        Ok(Self)
    }
}

impl TransformModel for Unchanged {
    fn transform(&self, x: &Features<'_>) -> Result<FeatureMatrix> {
        Ok(x.clone().into_owned())
    }
}

struct Undecided(Schema);

impl MultiLabelModel for Undecided {
    fn schema(&self) -> &Schema {
        &self.0
    }

    fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
        Ok(Array2::zeros((self.0.admit(x)?.nrows(), self.nlabels())))
    }
}

/// Why the model cannot be saved. The attempt must leave an older file as it was.
fn unsaved(model: &dyn MultiLabelModel) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model");
    std::fs::write(&path, "old").unwrap();
    let error = save(model, &path).unwrap_err();
    assert!(matches!(error, Error::Unsupported { .. }), "{error}");
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    error.to_string()
}

#[test]
fn a_link_with_a_linear_form_is_saved_as_that() {
    let data = zoo::table();
    let model = ClassifierChain::params(Own { shows: true }).inference(Inference::exact());
    let model = model.fit(&data).unwrap();
    let loaded = reloaded(&model);
    assert_same("own", &model, &loaded, &data);
    let bits = |chain: &ClassifierChain| chain.coefficients().unwrap().mapv(f64::to_bits);
    assert_eq!(bits(loaded.downcast_ref().unwrap()), bits(&model));
}

#[test]
fn any_other_link_is_refused_by_its_label() {
    let model = BinaryRelevance::params(Own { shows: false });
    let message = unsaved(&model.fit(&zoo::table()).unwrap());
    assert_says(&message, "label `sail`");
    assert_says(&message, "as_linear");
}

#[test]
fn a_foreign_step_or_model_is_refused_by_its_type() {
    let data = zoo::table();
    let pipeline = Pipeline::params(presets::br()).step(Unchanged);
    assert_says(&unsaved(&pipeline.fit(&data).unwrap()), "::Unchanged`");
    let model = Undecided(data.schema());
    assert_says(&unsaved(&model), "not one of linfa-multilabel's");
    assert_says(&unsaved(&AnyModel::new(model)), "::Undecided`");
}

#[test]
fn what_would_not_load_is_not_saved() {
    let data = zoo::table();
    let nest = |depth| {
        let wrap = |inner, _| Pipeline::params(inner).boxed();
        (0..depth)
            .fold(presets::br().boxed(), wrap)
            .fit(&data)
            .unwrap()
    };
    assert_same("nested", &nest(32), &reloaded(&nest(32)), &data);
    assert_says(&unsaved(&nest(33)), "nesting");
}
