//! Paths against those of glmnet 4.1-6, run with `thresh = 1e-16`.

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;

fn formula_data(nrows: usize, ncols: usize) -> Result<MultiLabelData> {
    let x = Array2::from_shape_fn((nrows, ncols), |(i, j)| {
        ((i * i * (j + 3) + i * (7 * j + 1) + j * j) % 101 * (j + 1)) as f64 / 50.0
    });
    let y = Array2::from_shape_fn((nrows, 1), |(i, _)| {
        x[[i, 0]] - x[[i, 1]] / 2.0 + x[[i, 2]] / 3.0 + (i * 37 % 11) as f64 / 5.0 > 2.0
    });
    MultiLabelData::new(x, &y)
}

#[test]
fn paths_have_glmnets_length_and_values() -> Result<()> {
    let (net, tall) = (ElasticNet::new, formula_data(80, 6)?);
    let weighted = tall
        .clone()
        .with_weights((0..80).map(|row| f64::from(1 + row % 3)))?;
    // The path's length; then λ, the deviance, the intercept and the first weight at point 30.
    let cases = [
        (
            net(),
            tall.clone(),
            90,
            [1.3498494e-02, 54.570429, -0.104037, 2.198140],
        ),
        (
            net().alpha(0.4),
            weighted.clone(),
            100,
            [3.1626783e-02, 119.954626, 0.089590, 1.603570],
        ),
        (
            net().alpha(0.7).standardize(false),
            tall,
            100,
            [2.5688633e-02, 57.884683, 0.066800, 1.537651],
        ),
        (
            net().intercept(false),
            weighted,
            100,
            [1.7299296e-02, 112.560063, 0.000000, 2.062124],
        ),
        (
            net().alpha(0.8),
            formula_data(30, 45)?,
            100,
            [8.4770793e-02, 20.285463, -0.526490, 1.321536],
        ),
    ];
    for (learner, data, length, expected) in cases {
        let path = learner.path(&data, 0, &[])?;
        assert_eq!(path.len(), length, "{learner:?}");
        let (point, model) = (&path[30], &path[30].model);
        let found = [
            point.lambda,
            point.deviance,
            model.intercept(),
            model.weights()[0],
        ];
        for (found, expected) in found.into_iter().zip(expected) {
            assert!(
                (found - expected).abs() <= 1e-4 * f64::abs(expected),
                "{learner:?}: {found} for {expected}"
            );
        }
    }
    Ok(())
}
