//! Each method on its own, against the optimality condition computed from the plain inputs.

use ndarray::{Array1, Array2, Axis, concatenate};
use rand::Rng;

use super::coordinate::Descent;
use super::effort::System;
use super::newton::Newton;
use super::objective::{LinkSpec, Svm};
use super::pivot::Tableau;
use super::start::Start;
use crate::data::TrainingSet;
use crate::random::generator;

const C: f64 = 0.1;
const TOLERANCE: f64 = 1e-8;
/// Two links of one label, neither of which has all the other's parents.
const LINKS: [LinkSpec<'_>; 2] = [
    LinkSpec {
        label: 3,
        parents: &[2, 0],
    },
    LinkSpec {
        label: 3,
        parents: &[0, 1],
    },
];

/// Runs `test` on seeded data with uneven row weights, some of them 0.
fn with_svm((nrows, nfeatures, density): (usize, usize, f64), test: impl Fn(&Svm<'_>)) {
    let mut random = generator(1);
    let x = Array2::from_shape_simple_fn((nrows, nfeatures), || {
        f64::from(random.gen_bool(density)) * random.gen_range(-2.0..2.0)
    });
    // The labels share most of their signal, so the parents matter.
    let signal = x.sum_axis(Axis(1));
    let y = Array2::from_shape_fn((nrows, 4), |(row, _)| {
        signal[row] > random.gen_range(-2.0..3.0)
    });
    let weights = (0..nrows).map(|row| (row % 7) as f64 * 0.3);
    let data = TrainingSet::new(&x, &y)
        .unwrap()
        .with_weights(weights)
        .unwrap();
    test(&Svm::new(&data, data.weights(), C, TOLERANCE, 100).unwrap());
}

/// Asserts that the gradient w − 2C Σ s·t·max(0, 1 − t w·z)·z all but vanishes.
fn assert_optimal(svm: &Svm<'_>, link: LinkSpec<'_>, weights: &[f64]) {
    let (x, y) = (
        svm.data.records().to_dense(),
        svm.data.targets().mapv(f64::from),
    );
    // A label that is no parent is a column of zeros, so any weight on it shows in the gradient.
    let is_parent = Array1::from_shape_fn(y.ncols(), |at| f64::from(link.parents.contains(&at)));
    let z = concatenate![Axis(1), x, Array2::ones((x.nrows(), 1)), &y * &is_parent];
    let (w, t) = (
        Array1::from(weights.to_vec()),
        2.0 * &y.column(link.label) - 1.0,
    );
    let s = Array1::from(svm.data.weights().unwrap().to_vec());
    let slack = (1.0 - &t * z.dot(&w)).mapv(|shortfall| shortfall.max(0.0));
    assert!(
        slack.iter().any(|&slack| slack == 0.0),
        "no row is past the hinge"
    );
    let gradient = &w - 2.0 * C * z.t().dot(&(s * t * slack));
    let ratio = (gradient.dot(&gradient) / w.dot(&w)).sqrt();
    assert!(ratio < 1e-6, "{ratio}");
}

/// Descends to `tolerance`, even where Newton's method would be cheaper.
fn descend<'a>(svm: &'a Svm<'a>, tolerance: f64) -> Descent<'a> {
    let mut descent = Descent::new(svm, &LINKS, &[&Start::Cold; 2]);
    for _ in 0..100 {
        let goals: Vec<f64> = descent
            .balls()
            .iter()
            .map(|&ball| svm.goal(ball) * tolerance / TOLERANCE)
            .collect();
        if descent.meets(&goals) {
            return descent;
        }
        descent.advance(&goals, 1.0).unwrap();
    }
    panic!("descent stalled");
}

/// Data of this shape must get `system` for every step. The second link reuses the first's matrix.
fn check_newton(shape: (usize, usize, f64), system: System) {
    with_svm(shape, |svm| {
        let mut newton = Newton::default();
        for link in LINKS {
            let outcome = newton
                .solve(svm, link, &Start::Cold, f64::INFINITY)
                .unwrap();
            assert!(outcome.steps > 1);
            assert_eq!(
                std::mem::take(&mut newton.used),
                vec![system; outcome.steps]
            );
            assert_optimal(svm, link, &outcome.weights);
        }
    });
}

#[test]
fn coordinate_descent_alone_finds_the_optimum() {
    for shape in [(200, 150, 0.1), (150, 10, 1.0)] {
        with_svm(shape, |svm| {
            let descent = descend(svm, TOLERANCE);
            (0..2).for_each(|lane| assert_optimal(svm, LINKS[lane], &descent.weights(lane)));
        });
    }
}

#[test]
fn newton_on_the_gram_matrix_alone_finds_the_optimum() {
    check_newton((700, 12, 1.0), System::Gram);
    check_newton((700, 30, 0.1), System::Gram);
}

#[test]
fn newton_on_the_kernel_matrix_alone_finds_the_optimum() {
    check_newton((120, 400, 0.2), System::Kernel);
    check_newton((80, 200, 1.0), System::Kernel);
}

#[test]
fn newton_with_conjugate_gradients_alone_finds_the_optimum() {
    check_newton((6000, 900, 0.005), System::Conjugate);
}

#[test]
fn pivoting_alone_finds_the_optimum_of_related_links() {
    with_svm((200, 300, 0.15), |svm| {
        let rough = descend(svm, 0.5).start(0);
        let rows = |start: &Start| Vec::from_iter(start.betas().iter().map(|beta| beta.0));
        let mut tableau = Tableau::new(svm, LINKS[0], &rough).unwrap();
        for link in LINKS {
            let solved = tableau.solve(svm, link, &rough, |ball| ball.radius == 0.0);
            let (_, solution) = solved.expect("pivoting gave up");
            let (before, after) = (rows(&rough), rows(&solution));
            assert!(before.iter().any(|row| !after.contains(row)), "no row left");
            assert!(
                after.iter().any(|row| !before.contains(row)),
                "no row entered"
            );
            assert_optimal(svm, link, &solution.weights(svm));
        }
    });
}
