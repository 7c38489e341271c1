use approx::assert_abs_diff_eq;
use linfa_multilabel::ndarray::{Array1, Array2, Axis, ShapeBuilder, concatenate, s};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::*;

use crate::common::assert_within;
use crate::support::*;

/// The objective's gradient at a link, over the link's weight norm. Since the objective is
/// 1-strongly convex, that bounds the relative distance to the optimum.
fn relative_gradient(link: &Link, data: &MultiLabelData, c: f64) -> f64 {
    let (model, y) = (link.model().as_linear().unwrap(), data.targets().unwrap());
    let weights: Vec<f64> = model
        .weights()
        .iter()
        .copied()
        .chain([model.intercept()])
        .collect();
    let mut gradient = weights.clone();
    for row in 0..data.nrows() {
        let extra = link
            .parents()
            .iter()
            .map(|&parent| f64::from(y[[row, parent]]))
            .chain([1.0]);
        let inputs: Vec<_> = data
            .records()
            .row(row)
            .chain((data.nfeatures()..).zip(extra))
            .collect();
        let sign = if y[[row, link.label()]] { 1.0 } else { -1.0 };
        let score: f64 = inputs.iter().map(|&(at, value)| value * weights[at]).sum();
        let weight = data.weights().map_or(1.0, |weights| weights[row]);
        let pull = 2.0 * c * weight * sign * (1.0 - sign * score).max(0.0);
        inputs
            .iter()
            .for_each(|&(at, value)| gradient[at] -= pull * value);
    }
    let norm = |vector: &[f64]| vector.iter().map(|value| value * value).sum::<f64>().sqrt();
    norm(&gradient) / norm(&weights)
}

fn assert_optimal(data: &MultiLabelData, c: f64, slack: f64) {
    let model = ClassifierChain::params(LinearSvm::new().c(c).tolerance(1e-7))
        .fit(data)
        .unwrap();
    for link in model
        .links()
        .iter()
        .filter(|link| link.constant_value().is_none())
    {
        assert!(
            link.model().convergence().unwrap().converged,
            "{link:?}, C = {c}"
        );
        let gradient = relative_gradient(link, data, c);
        assert!(gradient < slack, "{link:?}, C = {c}: gradient {gradient}");
    }
}

#[test]
fn the_gradient_vanishes_for_every_shape() {
    for shape in [
        Shape::Tall,
        Shape::Wide,
        Shape::ShortTexts,
        Shape::LongTexts,
    ] {
        for (seed, c) in (0..).zip([0.01, 1.0, 1.0, 100.0]) {
            assert_optimal(&random_data(shape, 10, seed), c, 1e-4);
        }
    }
}

#[test]
fn the_gradient_vanishes_with_row_weights() {
    for shape in [
        Shape::Tall,
        Shape::Wide,
        Shape::ShortTexts,
        Shape::LongTexts,
    ] {
        let data = random_data(shape, 4, 1);
        let weights = (0..data.nrows()).map(|row| (row % 4) as f64 * 0.7);
        assert_optimal(&data.with_weights(weights).unwrap(), 1.0, 1e-4);
    }
}

#[test]
fn the_gradient_vanishes_where_no_matrix_fits() {
    let data = ChainData::new(5000, 4500, 1)
        .density(0.002)
        .generate()
        .unwrap();
    // One large, shared column would stall plain coordinate descent.
    let mut x = sprs::TriMat::new((5000, 4501));
    for row in 0..5000 {
        data.records()
            .row(row)
            .for_each(|(column, value)| x.add_triplet(row, column, value));
        x.add_triplet(row, 4500, 1000.0 + row as f64 % 7.0);
    }
    let data = MultiLabelData::new(x.to_csr::<usize>(), data.targets().unwrap()).unwrap();
    let model = ClassifierChain::params(LinearSvm::new().c(0.01))
        .fit(&data)
        .unwrap();
    assert_eq!(model.warnings(), []);
    assert!(relative_gradient(&model.links()[0], &data, 0.01) < 2.1e-3);
}

#[test]
fn the_gradient_vanishes_on_tall_sparse_data() {
    let data = ChainData::new(8000, 700, 3)
        .density(0.02)
        .generate()
        .unwrap();
    assert_optimal(&data, 10.0, 1e-4);
}

#[test]
fn unscaled_features_converge_at_the_defaults() {
    for seed in 0..10 {
        let data = random_data(Shape::Unscaled, 4, seed);
        let model = presets::cc().fit(&data).unwrap();
        for link in model
            .links()
            .iter()
            .filter(|link| link.constant_value().is_none())
        {
            assert!(link.model().convergence().unwrap().converged);
            assert!(relative_gradient(link, &data, 1.0) < 1e-2);
        }
    }
}

#[test]
fn the_recorded_residual_bounds_the_true_distance() {
    for shape in SHAPES {
        let data = random_data(shape, 5, 3);
        let fit = |tolerance| {
            ClassifierChain::params(LinearSvm::new().tolerance(tolerance))
                .fit(&data)
                .unwrap()
        };
        let (rough, exact) = (fit(0.05), fit(1e-9));
        for (rough, exact) in rough.links().iter().zip(exact.links()) {
            let (rough, exact) = (
                rough.model().as_linear().unwrap(),
                exact.model().as_linear().unwrap(),
            );
            let difference = &rough.weights() - &exact.weights();
            let residual = rough.convergence().map_or(0.0, |end| end.residual);
            // The weights are in the same ball as the optimum, so within its diameter.
            assert!(
                difference.dot(&difference).sqrt()
                    <= (2.0 * residual + 1e-7) * exact.weight_norm().unwrap() * 1.06
            );
        }
    }
}

#[test]
fn running_out_of_steps_is_a_warning() {
    let data = random_data(Shape::Tall, 1, 0);
    let model = BinaryRelevance::params(LinearSvm::new().c(100.0).max_iterations(1))
        .fit(&data)
        .unwrap();
    assert!(matches!(
        model.warnings()[..],
        [Warning::NotConverged { iterations: 1, .. }]
    ));
}

#[test]
fn a_weight_of_two_is_two_copies() {
    let data = random_data(Shape::Tall, 3, 2);
    let copies = |row: usize| row % 3;
    let rows: Vec<usize> = (0..data.nrows())
        .flat_map(|row| vec![row; copies(row)])
        .collect();
    let weighted = data
        .clone()
        .with_weights((0..data.nrows()).map(|row| copies(row) as f64))
        .unwrap();
    let coefficients = |data| presets::cc().fit(data).unwrap().coefficients().unwrap();
    let copied = data.select_rows(&rows).unwrap();
    assert_within(&coefficients(&weighted), &coefficients(&copied), 1e-3);
}

#[test]
fn every_layout_gives_the_same_model() {
    let data = random_data(Shape::Tall, 3, 4);
    let (x, y) = (data.records().to_dense(), data.targets().unwrap());
    let mut column_major = Array2::zeros(x.dim().f());
    column_major.assign(&x);
    let doubled = x.select(Axis(1), &[0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]);
    let padded = sparse(&concatenate![Axis(0), x, x]);
    let (csr, single) = (sparse(&x), x.mapv(|value| value as f32));
    let layouts: [&dyn AsFeatures; 7] = [
        &column_major,
        &doubled.slice(s![.., ..;2]),
        &single,
        &csr,
        &csr.to_csc(),
        &csr.map(|&value| value as f32),
        &padded.slice_outer(x.nrows()..),
    ];
    let params = ClassifierChain::params(LinearSvm::new().tolerance(1e-7));
    let expected = params.fit(&data).unwrap().decision_function(&x).unwrap();
    for layout in layouts {
        let model = params.fit(&TrainingSet::new(layout, y).unwrap()).unwrap();
        assert_within(&model.decision_function(&x).unwrap(), &expected, 1e-5);
        assert_within(&model.decision_function(layout).unwrap(), &expected, 1e-5);
    }
}

#[test]
fn scores_are_the_links_applied_in_turn() {
    let data = random_data(Shape::Tall, 20, 5);
    let model = presets::gcc(1).fit(&data).unwrap();
    let x = data.records().to_dense();
    let scores = model.decision_function(&x).unwrap();
    for (row, link) in
        (0..x.nrows()).flat_map(|row| model.links().iter().map(move |link| (row, link)))
    {
        let parents = link
            .parents()
            .iter()
            .map(|&parent| f64::from(scores[[row, parent]] > 0.0));
        let inputs: Array1<f64> = x.row(row).iter().copied().chain(parents).collect();
        let linear = link.model().as_linear().unwrap();
        assert_abs_diff_eq!(
            scores[[row, link.label()]],
            inputs.dot(&linear.weights()) + linear.intercept(),
            epsilon = 1e-10
        );
    }
}

/// Hides the SVM's bounds, so that a search fits every candidate in full.
struct Unpruned(LinearSvm);

impl BinaryLearner for Unpruned {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        self.0.fit_binary(task)
    }
}

fn assert_pruning_keeps_the_order(svm: LinearSvm, data: &MultiLabelData) {
    let pruned = ClassifierChain::params(svm.clone()).order(DpOrder::new());
    let plain = ClassifierChain::params(Unpruned(svm)).order(DpOrder::new());
    assert_eq!(
        pruned.fit(data).unwrap().order(),
        plain.fit(data).unwrap().order()
    );
}

/// The data with a column of times, one of other times, and one of prices, in this `unit`.
fn with_large_columns(data: &MultiLabelData, unit: f64) -> MultiLabelData {
    let large = Array2::from_shape_fn((data.nrows(), 3), |(row, at)| {
        let spread = |step: usize| (row * step % 101) as f64 / 101.0;
        unit * [
            17.0 + spread(37),
            17.0 + spread(37) + spread(59),
            spread(11).powi(4),
        ][at]
    });
    let x = concatenate![Axis(1), data.records().to_dense(), large];
    let x: FeatureMatrix = if data.records().is_sparse() {
        sparse(&x).into()
    } else {
        x.into()
    };
    MultiLabelData::new(x, data.targets().unwrap()).unwrap()
}

fn iterations(model: &ClassifierChain) -> usize {
    let ends = model
        .links()
        .iter()
        .filter_map(|link| link.model().convergence());
    ends.inspect(|end| assert!(end.converged))
        .map(|end| end.iterations)
        .sum()
}

#[test]
fn large_columns_neither_stall_a_fit_nor_move_its_optimum() {
    for shape in [
        Shape::Tall,
        Shape::Wide,
        Shape::ShortTexts,
        Shape::LongTexts,
    ] {
        let data = random_data(shape, 5, 6);
        // Here the gradient can still be checked, and the columns are already all but unpenalised.
        let moderate = with_large_columns(&data, 1e3);
        assert_optimal(&moderate, 1.0, 1e-3);
        let exact = ClassifierChain::params(LinearSvm::new().tolerance(1e-7));
        let expected = exact.fit(&moderate).unwrap().coefficients().unwrap();
        let usual = iterations(&presets::cc().fit(&data).unwrap());
        for unit in [1e8, 1e17] {
            let large = with_large_columns(&data, unit);
            let model = presets::cc().fit(&large).unwrap();
            assert!(iterations(&model) <= 3 * usual, "{shape:?}");
            let mut weights = model.coefficients().unwrap();
            let added = s![.., data.nfeatures()..data.nfeatures() + 3];
            weights.slice_mut(added).mapv_inplace(|it| it * unit / 1e3);
            assert_within(&weights, &expected, 0.01);
        }
        assert_pruning_keeps_the_order(
            LinearSvm::new().tolerance(1e-6),
            &with_large_columns(&data, 1e8),
        );
    }
}

#[test]
fn an_outlier_in_sparse_data_costs_only_its_row_or_its_feature() {
    for shape in [Shape::ShortTexts, Shape::LongTexts] {
        let data = random_data(shape, 8, 7);
        let (x, y) = (data.records().to_dense(), data.targets().unwrap());
        let fit = |x: &Array2<f64>, weight: f64| {
            let weights = (0..x.nrows()).map(|row| if row == 0 { weight } else { 1.0 });
            let data = MultiLabelData::new(sparse(x), y).unwrap();
            let model = presets::br()
                .fit(&data.with_weights(weights).unwrap())
                .unwrap();
            assert!(
                model
                    .links()
                    .iter()
                    .all(|link| link.model().convergence().unwrap().converged)
            );
            model.coefficients().unwrap()
        };
        let mut changed = x.clone();
        changed.column_mut(3).fill(0.0);
        let (free, held) = (fit(&x, 0.0), fit(&changed, 0.0));
        let expected = Array2::from_shape_fn(free.dim(), |(label, at)| {
            let is_free = (free[[label, 3]] > 0.0) == y[[0, label]];
            (if is_free { &free } else { &held })[[label, at]]
        });
        for outlier in [99999.0, 1e9, 1e20] {
            changed.assign(&x);
            changed[[0, 3]] = outlier;
            assert_within(&fit(&changed, 1.0), &expected, 0.02);
        }
    }
}

#[test]
fn a_tiny_c_is_solved_in_any_storage() {
    let data = random_data(Shape::Tall, 3, 8);
    let stored = MultiLabelData::new(data.records().to_sparse(), data.targets().unwrap()).unwrap();
    for c in [1e-6, 1e-9, 1e-30] {
        for data in [&data, &stored] {
            let model = ClassifierChain::params(LinearSvm::new().c(c))
                .fit(data)
                .unwrap();
            assert_eq!(model.warnings(), []);
            assert!(
                model
                    .links()
                    .iter()
                    .all(|link| relative_gradient(link, data, c) < 2e-3)
            );
        }
    }
}

#[test]
fn large_units_give_the_hard_margin_in_few_steps() {
    let data = ChainData::new(90, 50, 3).generate().unwrap();
    let fit = |unit: f64| {
        let x = data.records().to_dense() * unit;
        let data = MultiLabelData::new(x, data.targets().unwrap()).unwrap();
        let model = presets::br().fit(&data).unwrap();
        for link in model.links() {
            let end = link.model().convergence().unwrap();
            assert!(end.converged && end.iterations < 70, "{unit}: {end:?}");
            assert!(unit > 1e3 || relative_gradient(link, &data, 1.0) < 1e-2);
        }
        model.coefficients().unwrap() * unit
    };
    let moderate = fit(300.0);
    for unit in [1e6, 1e9, 1e15] {
        assert_within(&fit(unit), &moderate, 0.01);
    }
}

#[test]
fn balanced_classes_are_row_weights() {
    for shape in [Shape::Tall, Shape::ShortTexts] {
        let plain = random_data(shape, 5, 9);
        let given = Array1::from_shape_fn(plain.nrows(), |row| (row % 3) as f64);
        let data = plain.clone().with_weights(given.clone()).unwrap();
        let svm = LinearSvm::new().tolerance(1e-7).balanced(true);
        for link in ClassifierChain::params(svm.clone())
            .fit(&data)
            .unwrap()
            .links()
        {
            let y = data.targets().unwrap().column(link.label()).mapv(f64::from);
            let share = y.dot(&given) / given.sum();
            let weights = &given * (&y / share + (1.0 - &y) / (1.0 - share)) / 2.0;
            let explicit = plain.clone().with_weights(weights).unwrap();
            assert!(relative_gradient(link, &explicit, 1.0) < 1e-4);
        }
        assert_pruning_keeps_the_order(svm, &plain);
    }
}
