use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub(crate) fn random(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Noisy labels that depend on a feature and on the label before. `density` of the cells are not 0.
pub(crate) fn table(
    (nrows, nfeatures, nlabels): (usize, usize, usize),
    density: f64,
    seed: u64,
) -> (Array2<f64>, Array2<bool>) {
    let mut random = random(seed);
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

pub(crate) fn sigmoid(score: f64) -> f64 {
    1.0 / (1.0 + (-score).exp())
}

pub(crate) fn largest_gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    assert!(a.iter().chain(b).all(|value| value.is_finite()));
    (a - b).fold(0.0, |most, gap| gap.abs().max(most))
}

pub(crate) fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
    pool.build().unwrap().install(work)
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
