use linfa_multilabel::ndarray::{Array2, ArrayView1, array};
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::assert_within;
use crate::{dense, line, sparse};

#[test]
fn a_worked_case() {
    // With k = 2 the positive rows count 2, 2, 2 and 0 positive neighbours, and the negative rows
    // 1 and 1. The priors are 5/8 and 3/8, and the likelihoods (2, 1, 4)/7 and (1, 3, 1)/5.
    let x = array![[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]];
    let y = array![[true], [true], [true], [false], [true], [false]];
    let model = presets::ml_knn().neighbours(2).fit(&dense(&x, &y)).unwrap();
    let found = model.probabilities(&array![[0.5], [12.0]]).unwrap();
    let (two, one) = (100.0 / 121.0, 25.0 / 88.0);
    assert_within(&found, &array![[two], [one]], 1e-12);
}

/// The method as published, for one label.
fn plain(x: &Array2<f64>, y: ArrayView1<'_, bool>, queries: &Array2<f64>, k: usize) -> Vec<f64> {
    let count = |query: ArrayView1<'_, f64>, skipped: Option<usize>| {
        let distance = |row| {
            x.row(row)
                .iter()
                .zip(query)
                .map(|(a, b)| (a - b) * (a - b))
                .sum()
        };
        let others = (0..x.nrows()).filter(|&row| Some(row) != skipped);
        let mut rows: Vec<(f64, usize)> = others.map(|row| (distance(row), row)).collect();
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows[..k].iter().filter(|near| y[near.1]).count()
    };
    let mut tallies = [vec![0.0; k + 1], vec![0.0; k + 1]];
    for row in 0..x.nrows() {
        tallies[usize::from(y[row])][count(x.row(row), Some(row))] += 1.0;
    }
    let posterior = |query| {
        let count = count(query, None);
        let [absent, present] = tallies.each_ref().map(|tally| {
            let total: f64 = tally.iter().sum();
            (1.0 + total) * (1.0 + tally[count]) / (k as f64 + 1.0 + total)
        });
        present / (absent + present)
    };
    queries.outer_iter().map(posterior).collect()
}

#[test]
fn matches_a_plain_version_despite_ties_and_offsets() {
    for (seed, nrows, offset) in [(0, 30, 0.0), (1, 600, 0.0), (2, 150, 1e9)] {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut draw = |nrows| {
            let value = || offset + 0.1 * f64::from(random.gen_range(-1..3));
            Array2::from_shape_simple_fn((nrows, 4), value)
        };
        let (x, queries) = (draw(nrows), draw(70));
        let y = Array2::from_shape_simple_fn((nrows, 1), || random.gen_bool(0.4));
        let expected =
            Array2::from_shape_vec((70, 1), plain(&x, y.column(0), &queries, 10)).unwrap();
        let sparse_queries = FeatureMatrix::from(queries.clone()).to_sparse();
        for data in [dense(&x, &y), sparse(&x, &y)] {
            let model = presets::ml_knn().fit(&data).unwrap();
            assert_within(&model.probabilities(&queries).unwrap(), &expected, 1e-12);
            assert_within(
                &model.probabilities(&sparse_queries).unwrap(),
                &expected,
                1e-12,
            );
        }
    }
}

#[test]
fn few_rows_lower_k_while_weights_and_overflow_are_refused() {
    let y = array![[true], [true], [false], [false]];
    let model = presets::ml_knn().fit(&dense(&line(), &y)).unwrap();
    assert_eq!(model.neighbours(), 3);
    assert!(matches!(
        model.try_predict(&array![[1e200]]),
        Err(Error::Numerical { .. })
    ));
    let weighted = dense(&line(), &y)
        .with_weights([1.0, 2.0, 1.0, 1.0])
        .unwrap();
    assert!(matches!(
        presets::ml_knn().fit(&weighted),
        Err(Error::Unsupported { .. })
    ));
}
