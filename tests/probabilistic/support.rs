use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, sigmoid};

/// Noisy labels that depend on a feature and on the label before. `density` of the cells are not 0.
pub(crate) fn table(
    (nrows, nfeatures, nlabels): (usize, usize, usize),
    density: f64,
    seed: u64,
) -> (Array2<f64>, Array2<bool>) {
    let mut random = generator(seed);
    let x = Array2::from_shape_simple_fn((nrows, nfeatures), || {
        f64::from(random.gen_bool(density)) * random.gen_range(-1.0..1.0)
    });
    let mut y = Array2::from_elem((nrows, nlabels), false);
    for row in 0..nrows {
        for label in 0..nlabels {
            let parent = f64::from(label > 0 && y[[row, label - 1]]);
            let score = 4.0 * x[[row, label % nfeatures]] + 2.0 * parent - 1.0;
            y[[row, label]] = random.gen_bool(sigmoid(score));
        }
    }
    (x, y)
}

pub(crate) fn data(shape: (usize, usize, usize), seed: u64) -> MultiLabelData {
    let (x, y) = table(shape, 1.0, seed);
    MultiLabelData::new(x, &y).unwrap()
}

/// A logistic learner that hides its linearity, so that inference takes the general path.
pub(crate) struct Opaque(pub(crate) Logistic);

pub(crate) struct OpaqueModel(pub(crate) LinearModel);

impl BinaryLearner for Opaque {
    type Model = OpaqueModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<OpaqueModel> {
        self.0.fit_binary(task).map(OpaqueModel)
    }
}

impl BinaryModel for OpaqueModel {
    fn decision_function(&self, x: &Inputs<'_>) -> Result<ndarray::Array1<f64>> {
        self.0.decision_function(x)
    }

    fn gives_probabilities(&self) -> bool {
        true
    }
}

/// Labels that no line parts: inside a disc, of equal signs, and either of those. A twentieth are wrong.
pub(crate) fn curved(nrows: usize, seed: u64) -> MultiLabelData {
    let mut random = generator(seed);
    let x = Array2::from_shape_simple_fn((nrows, 3), || random.gen_range(-1.0..1.0_f64));
    let y = Array2::from_shape_fn((nrows, 3), |(row, label)| {
        let (a, b) = (x[[row, 0]], x[[row, 1]]);
        let (inside, alike) = (a * a + b * b < 0.5, a * b > 0.0);
        [inside, alike, inside || alike][label] != random.gen_bool(0.05)
    });
    MultiLabelData::new(x, &y).unwrap()
}

pub(crate) fn errors(model: &dyn MultiLabelModel, test: &MultiLabelData) -> f64 {
    metrics::hamming_loss(test.targets().unwrap(), model.try_predict(test).unwrap()).unwrap()
}

pub(crate) fn is_in(set: usize, label: usize) -> bool {
    set >> label & 1 == 1
}

/// A row per example and a column per label set, whose number has a bit for each label.
pub(crate) fn joint(labels: &LabelDistribution<'_>) -> Array2<f64> {
    let (nrows, nlabels) = labels.marginals().unwrap().dim();
    let mut table = Array2::zeros((nrows, 1 << nlabels));
    for (set, mut column) in table.columns_mut().into_iter().enumerate() {
        let y = Array2::from_shape_fn((nrows, nlabels), |(_, label)| is_in(set, label));
        column.assign(&labels.probability_of(&y).unwrap());
    }
    table
}

pub(crate) fn marginals_of(joint: &Array2<f64>) -> Array2<f64> {
    let shape = (joint.ncols(), joint.ncols().ilog2() as usize);
    joint.dot(&Array2::from_shape_fn(shape, |(set, label)| {
        f64::from(is_in(set, label))
    }))
}
