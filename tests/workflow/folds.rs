use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::validation::Folds;

use crate::common::assert_refused;
use crate::support::calibrated;

fn test_rows(folds: &Folds, y: &Array2<bool>) -> Vec<Vec<usize>> {
    let splits = folds.split(y).unwrap();
    splits.into_iter().map(|split| split.test).collect()
}

#[test]
fn every_row_is_tested_once_in_folds_of_even_size() {
    for seed in 0..30 {
        let (nrows, count) = (7 + 3 * seed as usize, 2 + seed as usize % 6);
        let (_, y) = calibrated(nrows, 6, seed);
        for scheme in [Folds::stratified, Folds::shuffled, Folds::modulo] {
            let mut tested = Vec::new();
            for split in scheme(count).seed(seed).split(&y).unwrap() {
                assert!((nrows / count..=nrows.div_ceil(count)).contains(&split.test.len()));
                let others = (0..nrows).filter(|row| !split.test.contains(row));
                assert!(split.train.iter().copied().eq(others));
                tested.extend(split.test);
            }
            tested.sort_unstable();
            assert!(tested.into_iter().eq(0..nrows));
        }
    }
}

#[test]
fn two_rare_rows_go_to_different_folds() {
    let y = Array2::from_shape_fn((10, 2), |(row, label)| label == 0 || row >= 8);
    for seed in 0..50 {
        for rows in test_rows(&Folds::stratified(2).seed(seed), &y) {
            let rare = rows.iter().filter(|&&row| row >= 8).count();
            assert_eq!((rows.len(), rare), (5, 1));
        }
    }
}

#[test]
fn stratification_spreads_labels_more_evenly_than_shuffling() {
    let (_, y) = calibrated(300, 12, 0);
    let unevenness = |folds: Folds| -> usize {
        let folds = test_rows(&folds, &y);
        let range = |label: usize| {
            let positives = |rows: &Vec<usize>| rows.iter().filter(|&&row| y[[row, label]]).count();
            let counts = folds.iter().map(positives);
            counts.clone().max().unwrap() - counts.min().unwrap()
        };
        (0..12).map(range).sum()
    };
    assert!(3 * unevenness(Folds::stratified(5)) < unevenness(Folds::shuffled(5)));
}

#[test]
fn the_seed_fixes_the_folds() {
    let (_, y) = calibrated(40, 3, 0);
    for scheme in [Folds::stratified, Folds::shuffled] {
        let with_seed = |seed| test_rows(&scheme(4).seed(seed), &y);
        assert_eq!(with_seed(1), with_seed(1));
        assert_ne!(with_seed(1), with_seed(2));
    }
}

#[test]
fn modulo_and_given_folds_are_as_stated() {
    let y = Array2::default((5, 1));
    assert_eq!(
        test_rows(&Folds::modulo(2), &y),
        [vec![0, 2, 4], vec![1, 3]]
    );
    let given = Folds::given([70, 3, 70, usize::MAX, 3]);
    assert_eq!(test_rows(&given, &y), [vec![1, 4], vec![0, 2], vec![3]]);
}

#[test]
fn impossible_folds_are_refused() {
    let y = Array2::<bool>::default((3, 1));
    assert_refused(Folds::modulo(0).split(&y), "at least 2");
    assert_refused(Folds::given([4, 4, 4]).split(&y), "at least 2");
    assert_refused(Folds::stratified(4).split(&y), "at most the 3 rows");
    assert_refused(Folds::given([0, 1]).split(&y), "expected 3 fold numbers");
}
