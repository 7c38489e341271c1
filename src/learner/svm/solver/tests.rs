//! Each method on its own, against the optimality condition computed from the plain inputs.

use ndarray::{Array1, Array2, Axis, concatenate};
use rand::Rng;

use super::coordinate_descent::Descent;
use super::cost_model::System;
use super::directions::{Gram, factorise_kernel};
use super::iterate::Iterate;
use super::newton::Newton;
use super::pivoting::Tableau;
use super::problem::{LinkSpec, Start, Svm};
use crate::data::TrainingSet;
use crate::numeric::generator;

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
fn with_svm(shape: (usize, usize, f64), test: impl Fn(&Svm<'_>)) {
    with_cells(shape, |cell| cell, test);
}

/// The same, with each cell mapped.
fn with_cells(
    (nrows, nfeatures, density): (usize, usize, f64),
    map: fn(f64) -> f64,
    test: impl Fn(&Svm<'_>),
) {
    let mut random = generator(1);
    let x = Array2::from_shape_simple_fn((nrows, nfeatures), || {
        f64::from(random.gen_bool(density)) * random.gen_range(-2.0..2.0)
    });
    // The labels share most of their signal, so the parents matter.
    let signal = x.sum_axis(Axis(1));
    let y = Array2::from_shape_fn((nrows, 4), |(row, _)| {
        signal[row] > random.gen_range(-2.0..3.0)
    });
    let x = x.mapv(map);
    let weights = (0..nrows).map(|row| (row % 7) as f64 * 0.3);
    let data = TrainingSet::new(&x, &y)
        .unwrap()
        .with_weights(weights)
        .unwrap();
    test(&Svm::new(&data, data.weights(), C, TOLERANCE, 100).unwrap());
}

/// [X | 1 | Y] and the labels. A label that is no parent is a column of zeros.
fn plain_inputs(svm: &Svm<'_>, link: LinkSpec<'_>) -> (Array2<f64>, Array2<f64>) {
    let (x, y) = (
        svm.data.records().to_dense(),
        svm.data.targets().mapv(f64::from),
    );
    let is_parent = Array1::from_shape_fn(y.ncols(), |at| f64::from(link.parents.contains(&at)));
    let z = concatenate![Axis(1), x, Array2::ones((x.nrows(), 1)), &y * &is_parent];
    (z, y)
}

/// Asserts that the gradient w − 2C Σ s·t·max(0, 1 − t w·z)·z all but vanishes.
fn assert_optimal(svm: &Svm<'_>, link: LinkSpec<'_>, weights: &[f64]) {
    let (z, y) = plain_inputs(svm, link);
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
    let is_solved = (0..100).any(|_| descent.solve(tolerance / TOLERANCE).unwrap());
    assert!(is_solved, "descent stalled");
    descent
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
        // Descent soon finds every active row, so some are withheld.
        let mut betas = descend(svm, 0.5).start(0).betas().to_vec();
        betas.retain(|beta| beta.0 % 10 > 0);
        let rough = Start::dual(betas, LINKS[0], Vec::new());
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

#[test]
fn a_gram_direction_stays_exact_as_rows_leave_and_come_back() {
    with_svm((100, 60, 1.0), |svm| {
        let (z, _) = plain_inputs(svm, LINKS[0]);
        let (mut gram, mut point) = (Gram::new(svm), Iterate::new(svm, LINKS[0], &Start::Cold));
        point.gradient = z.sum_axis(Axis(0)).to_vec();
        // The first and the last matrix are summed afresh, and the others by the rows that change.
        for rows in [1..80, 3..82, 2..81, 30..100] {
            point.active = rows.filter(|row| row % 7 > 0).collect();
            let direction = Array1::from(gram.direction(svm, &point).unwrap());
            let mut residual = &direction + &Array1::from(point.gradient.clone());
            for &row in &point.active {
                let cells = z.row(row as usize);
                residual.scaled_add(svm.curvatures[row as usize] * cells.dot(&direction), &cells);
            }
            assert!(residual.iter().all(|it| it.abs() < 1e-9), "{residual}");
        }
    });
}

#[test]
fn the_kernel_matrix_of_binary_rows_is_the_plain_one() {
    with_cells(
        (90, 200, 0.15),
        |cell| f64::from(cell != 0.0),
        |svm| {
            let rows: Vec<usize> = (0..90).filter(|row| row % 7 > 0).collect();
            let z = plain_inputs(svm, LINKS[0]).0.select(Axis(0), &rows);
            let softness = Array1::from_iter(rows.iter().map(|&row| 1.0 / svm.curvatures[row]));
            let expected = Array1::linspace(-1.0, 1.0, rows.len());
            let mut vector = (z.dot(&z.t().dot(&expected)) + softness * &expected).to_vec();
            let rows = Vec::from_iter(rows.iter().map(|&row| row as u32));
            let factor = factorise_kernel(svm, &rows, &svm.parent_mask(LINKS[0].parents));
            factor.unwrap().solve(&mut vector);
            assert!(
                (expected - Array1::from(vector))
                    .iter()
                    .all(|it| it.abs() < 1e-9)
            );
        },
    );
}
