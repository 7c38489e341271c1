use linfa_multilabel::ndarray::{Array2, Axis, array};
use linfa_multilabel::transform::{Impute, Scale, TfIdf, Transform, TransformModel};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, generator};
use crate::support::*;

const NAN: f64 = f64::NAN;

/// With the exact statistics, which a `min_support` of 1 allows.
fn fit<T: Transform>(step: &T, x: &dyn AsFeatures, weights: Option<&[f64]>) -> Result<T::Model> {
    let y = Array2::<bool>::default((x.as_features()?.nrows(), 1));
    let data = TrainingSet::new(x, &y)?.with_min_support(1)?;
    match weights {
        Some(weights) => step.train(&data.with_weights(weights.iter().copied())?),
        None => step.train(&data),
    }
}

fn apply(step: &impl Transform, x: &dyn AsFeatures) -> FeatureMatrix {
    let model = fit(step, x, None).unwrap();
    model.transform(&x.as_features().unwrap()).unwrap()
}

#[test]
fn standard_scaling_centres_only_the_columns_that_are_mostly_filled() {
    let x = array![
        [1e9, 0.0, 5.0],
        [1e9 + 2.0, 0.0, 0.0],
        [1e9 + 4.0, 4.0, 7.0],
        [1e9, 0.0, 1.0]
    ];
    let scaled = apply(&Scale::standard(), &sparse(&x));
    assert!(scaled.is_sparse());
    let mut centres = x.mean_axis(Axis(0)).unwrap();
    centres[1] = 0.0;
    let expected = (&x - centres) / x.std_axis(Axis(0), 0.0);
    assert!(
        (scaled.to_dense() - expected)
            .iter()
            .all(|gap| gap.abs() < 1e-6)
    );
}

#[test]
fn scaling_survives_constant_missing_and_extreme_columns() {
    let x = array![
        [0.1, 0.0, NAN, 1e300, 1e-300, 1.0],
        [0.1, 0.0, NAN, 3e300, 3e-300, NAN],
        [0.1, 0.0, NAN, 1e300, 1e-300, NAN],
        [0.1, 0.0, NAN, 3e300, 3e-300, 3.0],
    ];
    let scaled = apply(&Scale::standard(), &x).to_dense();
    let known = scaled
        .select(Axis(1), &[0, 1, 3, 4, 5])
        .select(Axis(0), &[0, 3]);
    assert_all_close(
        &known,
        array![[0., 0., -1., -1., -1.], [0., 0., 1., 1., 1.]].view(),
    );
    assert_eq!(scaled.mapv(f64::is_nan), x.mapv(f64::is_nan));
    let scaled = apply(&Scale::max_abs(), &array![[-4.0, 0.0], [2.0, 0.0]]);
    assert_eq!(scaled.to_dense(), array![[-1.0, 0.0], [0.5, 0.0]]);
}

#[test]
fn imputing_counts_the_zeros_that_sparse_data_leaves_out() {
    let x = array![[0.0, NAN], [0.0, NAN], [NAN, NAN], [3.0, NAN], [9.0, NAN]];
    for (step, fills) in [
        (Impute::mean(), [3.0, 0.0]),
        (Impute::median(), [1.5, 0.0]),
        (Impute::most_frequent(), [0.0, 0.0]),
        (Impute::constant(-1.0), [-1.0, -1.0]),
    ] {
        let filled = apply(&step, &sparse(&x));
        assert!(filled.is_sparse());
        let expected = Array2::from_shape_fn(x.dim(), |(row, at)| {
            if x[[row, at]].is_nan() {
                fills[at]
            } else {
                x[[row, at]]
            }
        });
        assert_all_close(&filled.to_dense(), expected.view());
    }
}

#[test]
fn a_statistic_is_no_cell_of_fewer_than_five_rows() -> Result<()> {
    // Squares, a value that six rows share, and a value of one row.
    let x = Array2::from_shape_fn((11, 3), |(row, feature)| {
        [row * row, row.clamp(3, 5), usize::from(row == 2) * 37][feature] as f64
    });
    let y = Array2::<bool>::default((11, 1));
    let (data, gaps) = (TrainingSet::new(&x, &y)?, Array2::from_elem((1, 3), NAN));
    let fills = |step: Impute| step.train(&data)?.transform(&gaps.clone().into());
    let around_25 = (9.0 + 16.0 + 25.0 + 36.0 + 49.0) / 5.0;
    assert_all_close(
        &fills(Impute::median())?.to_dense(),
        array![[around_25, 5.0, 0.0]].view(),
    );
    assert_all_close(
        &fills(Impute::mean())?.to_dense(),
        array![[35.0, 46.0 / 11.0, 4.0]].view(),
    );
    let scaled = Scale::max_abs()
        .train(&data)?
        .transform(&array![[128.0, 5.0, 64.0]].into())?;
    assert_eq!(scaled.to_dense(), array![[1.0, 1.0, 1.0]]);
    Ok(())
}

#[test]
fn tf_idf_matches_scikit_learn() {
    let counts = array![
        [3.0, 0.0, 1.0],
        [2.0, 0.0, 0.0],
        [0.0, 0.0, 0.0],
        [4.0, 1.0, 2.0]
    ];
    let plain = array![
        [0.9246884262, 0.0, 0.3807247227],
        [1.0, 0.0, 0.0],
        [0.0, 0.0, 0.0],
        [0.8071771464, 0.3161497445, 0.4985121797],
    ];
    assert_all_close(&apply(&TfIdf::new(), &counts).to_dense(), plain.view());
    let damped = array![
        [2.5669040876, 0.0, 1.5108256238],
        [2.0709620553, 0.0, 0.0],
        [0.0, 0.0, 0.0],
        [2.9187805593, 1.9162907319, 2.5580501452],
    ];
    let step = TfIdf::new().sublinear(true).normalize(false);
    assert_all_close(&apply(&step, &counts).to_dense(), damped.view());
}

/// A step fitted to sparse, weighted rows must equal one fitted to dense copies of them.
fn check_storage_and_weights(step: &impl Transform, missing: f64) {
    for seed in 0..20 {
        let mut random = generator(seed);
        let x = Array2::from_shape_fn((15, 6), |(_, column)| match random.gen_range(0..7) {
            draw if draw < column => 0.0,
            6 => missing,
            _ => f64::from(random.gen_range(1..5)),
        });
        let counts: Vec<usize> = (0..15).map(|_| random.gen_range(0..4)).collect();
        let weights: Vec<f64> = counts.iter().map(|&count| count as f64).collect();
        let copies: Vec<usize> = (0..15).flat_map(|row| vec![row; counts[row]]).collect();

        let weighted = fit(step, &sparse(&x), Some(&weights)).unwrap();
        let copied = fit(step, &x.select(Axis(0), &copies), None).unwrap();
        let known = |output: Result<FeatureMatrix>| {
            let output = output.unwrap().to_dense();
            output.mapv(|value| if value.is_nan() { -99.0 } else { value })
        };
        let expected = known(copied.transform(&x.clone().into()));
        assert_all_close(&known(weighted.transform(&sparse(&x))), expected.view());
    }
}

#[test]
fn storage_changes_nothing_and_weights_count_as_copies() {
    check_storage_and_weights(&Scale::standard(), NAN);
    check_storage_and_weights(&Scale::max_abs(), NAN);
    check_storage_and_weights(&Impute::mean(), NAN);
    check_storage_and_weights(&Impute::median(), NAN);
    check_storage_and_weights(&Impute::most_frequent(), NAN);
    check_storage_and_weights(&TfIdf::new(), 0.0);
}

#[test]
fn steps_refuse_what_they_cannot_take() {
    let with = |value| array![[1.0, 1.0], [1.0, value]];
    let cell = "row 1 (from 0), feature 1 is";
    assert_refused(fit(&Scale::standard(), &with(f64::INFINITY), None), cell);
    assert_refused(fit(&Impute::mean(), &with(f64::INFINITY), None), cell);
    assert_refused(fit(&TfIdf::new(), &with(-1.0), None), cell);
    assert_refused(fit(&TfIdf::new(), &with(NAN), None), cell);
    assert_refused(Impute::constant(NAN).validate(), "finite");
    let fitted = fit(&Scale::standard(), &with(2.0), None).unwrap();
    assert_refused(
        fitted.transform(&array![[1.0]].into()),
        "expected 2 features",
    );
}

#[cfg(feature = "io")]
#[test]
fn a_missing_category_becomes_a_real_one() {
    let text = "colour,pet,y\nred,cat,0\ngreen,dog,1\ngreen,cat,1\nblue,dog,0\npink,,1\n,,0\n";
    let options = io::ReadOptions::new().format(io::Format::Csv).labels(["y"]);
    let data = options.read_from(text.as_bytes()).unwrap();
    let names = data.records().names().unwrap();
    for step in [
        Impute::median(),
        Impute::most_frequent(),
        Impute::constant(0.0),
    ] {
        let filled = apply(&step, data.records());
        let cells: Vec<_> = filled.row(5).map(|(at, it)| (&*names[at], it)).collect();
        assert_eq!(cells, [("colour=green", 1.0)], "{step:?}");
    }
    let shares = apply(&Impute::mean(), data.records()).to_dense();
    assert!((shares.row(5).iter().take(4).sum::<f64>() - 1.0).abs() < 1e-12);
}
