//! Dense `f32` features, and the tall, correlated data on which the logistic solver shares its work.

use linfa_multilabel::ndarray::{Array1, Array2, Axis, ShapeBuilder, concatenate, s};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, sigmoid};
use crate::support::table;

/// Mixtures of four factors. The rows do not fill whole tiles.
fn embeddings(seed: u64) -> (Array2<f32>, Array2<bool>) {
    let (factors, y) = table((403, 4, 9), 1.0, seed);
    let mut random = generator(seed + 100);
    let mut noise = |shape| Array2::from_shape_simple_fn(shape, || random.gen_range(-1.0..1.0));
    let x: Array2<f64> = factors.dot(&noise((4, 21))) + 0.05 * noise((403, 21));
    (x.mapv(|value| value as f32), y)
}

/// The same, with other units, a large offset, a copy and a constant. Odd seeds get an outlier.
fn unruly(seed: u64) -> (Array2<f32>, Array2<bool>) {
    let (mut x, y) = embeddings(seed);
    for (mut column, unit) in x.columns_mut().into_iter().zip([1e-4, 1e5, 30.0]) {
        column *= unit;
    }
    x.column_mut(3).mapv_inplace(|value| value + 1e5);
    let copy = x.column(4).to_owned();
    x.column_mut(5).assign(&copy);
    x.column_mut(6).fill(0.1);
    x[[7, 7]] += (seed % 2) as f32 * 1e6;
    (x, y)
}

#[test]
fn the_excess_loss_is_as_small_as_the_tolerance_says() {
    for seed in 0..12 {
        let (x, y) = [embeddings, unruly, unruly][seed as usize % 3](seed);
        let (c, mut random) = ([1.0, 100.0, 0.01, 1e4][seed as usize % 4], generator(seed));
        let weights = Array1::from_shape_simple_fn(x.nrows(), || random.gen_range(0..3).into());
        let data = TrainingSet::new(&x, &y).unwrap();
        let data = data.with_weights(weights.iter().copied()).unwrap();
        let fit = |tolerance| {
            let learner = Logistic::new().c(c).tolerance(tolerance);
            ClassifierChain::params(learner).fit(&data).unwrap()
        };
        let (usual, close) = (fit(1e-6), fit(1e-10));
        for (usual, close) in usual.links().iter().zip(close.links()) {
            let parents = y.select(Axis(1), usual.parents()).mapv(f64::from);
            let z = concatenate![Axis(1), x.mapv(f64::from), parents];
            let targets = y.column(usual.label()).mapv(f64::from);
            let [usual, close] = [usual, close].map(|link| link.model().as_linear().unwrap());
            assert!(usual.convergence().unwrap().converged, "seed {seed}");
            let scores = |model: &LinearModel| z.dot(&model.weights()) + model.intercept();

            let errors = (scores(close).mapv(sigmoid) - &targets) * &weights;
            assert!(errors.sum().abs() < 1e-6, "seed {seed}");
            for (column, weight) in z.columns().into_iter().zip(close.weights()) {
                let centred = &column - column.mean().unwrap();
                let gradient = centred.dot(&errors) + weight / c;
                let size = (centred.dot(&centred) + 1.0 / c).sqrt();
                assert!(gradient.abs() < 1e-6 * size, "seed {seed}: {gradient}");
            }

            let objective = |model: &LinearModel| {
                let margins = scores(model) * (2.0 * &targets - 1.0);
                let losses = margins.mapv(|margin| (-margin.abs()).exp().ln_1p() - margin.min(0.0));
                losses.dot(&weights) + model.weights().dot(&model.weights()) / (2.0 * c)
            };
            let excess = objective(usual) / objective(close) - 1.0;
            // Beside an outlier only the diagonal measures the gradient, and that misses collinearity.
            let has_outlier = x[[7, 7]] > 1e5;
            let most = if has_outlier { 1e-8 } else { 1e-11 };
            assert!(excess < most, "seed {seed}: {excess}");
        }
    }
}

#[test]
fn singles_give_the_bits_of_the_same_values_as_doubles() {
    let methods = [
        presets::pcc().boxed(),
        presets::auto_f1().chains(2).boxed(),
        presets::br().boxed(),
        presets::cc_tree().boxed(),
        presets::ml_knn().boxed(),
    ];
    for (singles, y) in [embeddings(0), unruly(1), unruly(2)] {
        let (singles, y) = (singles.slice(s![..99, ..]), y.slice(s![..99, ..]));
        let doubles = singles.mapv(f64::from);
        let mut by_column = Array2::zeros(singles.dim().f());
        by_column.assign(&singles);
        for method in &methods {
            let answers = |x: &dyn AsFeatures| {
                let model = method.fit(&TrainingSet::new(x, &y).unwrap()).unwrap();
                (model.decision_function(x).unwrap(), model.warnings())
            };
            let expected = answers(&doubles);
            assert_eq!(answers(&singles), expected);
            assert_eq!(answers(&FeatureMatrix::from(by_column.clone())), expected);
        }
    }
}

#[test]
fn a_single_that_is_not_finite_is_named() {
    let (mut x, y) = embeddings(0);
    x[[5, 2]] = f32::INFINITY;
    let outcome = presets::pcc().fit(&TrainingSet::new(&x, &y).unwrap());
    assert!(
        matches!(outcome, Err(Error::NonFiniteFeature { row: 5, feature, .. }) if feature.index == 2)
    );
}
