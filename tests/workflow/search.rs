use linfa_multilabel::metrics::Metric;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::common::{assert_refused, on_threads};
use crate::support::*;

fn chain((c, top): (f64, usize)) -> PipelineParams {
    let chain = ClassifierChain::params(LinearSvm::new().c(c));
    Pipeline::params(chain).rule(DecisionRule::new().top_k(top))
}

#[test]
fn the_table_holds_each_cross_validation_and_the_winner_is_refitted() {
    let (data, folds) = (calibrated_data(60, 3, 0), Folds::modulo(3));
    let grid = Grid::new("c", [0.001, 1.0]).and("top", [1, 3]);
    let wrong_rows = Metric::custom_loss("wrong rows", |fold| {
        Ok(1.0 - fold.score(&Metric::subset_accuracy())?)
    });
    for (metric, winner) in [
        (Metric::hamming_loss(), 2),
        (Metric::micro_recall(), 1),
        (wrong_rows, 2),
    ] {
        let params = GridSearch::params(&grid, chain)
            .metric(metric.clone())
            .folds(folds.clone());
        let search = params.fit(&data).unwrap();
        println!("{search}");
        for (candidate, &setting) in search.candidates().iter().zip(grid.settings()) {
            let alone = cross_validate(
                &chain(setting),
                &data,
                &folds,
                std::slice::from_ref(&metric),
            );
            assert_eq!(candidate.scores, alone.unwrap().scores()[0]);
        }
        assert_eq!(search.best_index(), winner);
        let refitted = chain(grid.settings()[winner]).fit(&data).unwrap();
        let scores = refitted.decision_function(&data).unwrap();
        assert_eq!(search.decision_function(&data).unwrap(), scores);
        assert_eq!(
            search.try_predict(&data).unwrap(),
            refitted.try_predict(&data).unwrap()
        );
        assert_eq!(search.candidates()[1].name, "c=0.001, top=3");
    }
}

#[test]
fn the_search_does_not_depend_on_the_threads() {
    let data = calibrated_data(60, 3, 0);
    let grid = Grid::new("c", [0.01, 0.1, 1.0, 10.0]).and("top", [1, 2]);
    let run = || GridSearch::params(&grid, chain).fit(&data).unwrap();
    assert_eq!(
        on_threads(1, run).candidates(),
        on_threads(3, run).candidates()
    );
}

#[test]
fn a_bad_grid_is_refused_before_any_fit() {
    let recorder = Recorder::default();
    let search = |values: &[f64]| {
        let grid = Grid::new("c", values.to_vec());
        GridSearch::params(&grid, |c| chain((c, 1)).step(recorder.clone())).fit(&numbered(20))
    };
    assert_refused(search(&[]), "the size of the grid is 0");
    assert_refused(search(&[1.0, -1.0]), "c is -1");
    assert!(recorder.fits().is_empty());
}

/// Three levels: cross-validation of a grid search over pipelines that tune their threshold.
#[test]
fn nested_tuning_never_sees_a_held_out_row() {
    let recorder = Recorder::default();
    let tuned = DecisionRule::new()
        .tune_threshold(Metric::micro_f1())
        .folds(Folds::shuffled(2));
    let search = GridSearch::params(&Grid::new("c", [0.1, 1.0]), |c| {
        let svm = BinaryRelevance::params(LinearSvm::new().c(c));
        Pipeline::params(svm)
            .step(recorder.clone())
            .rule(tuned.clone())
    });
    let search = search.folds(Folds::stratified(2));
    // On one thread the outer folds run in turn, so the record divides among them.
    let run = || {
        cross_validate(
            &search,
            &numbered(36),
            &Folds::modulo(3),
            &[Metric::micro_f1()],
        )
    };
    on_threads(1, run).unwrap();

    // Two candidates in two folds, and the refit. Each is one fit, and two for its threshold.
    let per_fold = (2 * 2 + 1) * (1 + 2);
    let fits = recorder.fits();
    assert_eq!(fits.len(), 3 * per_fold);
    for (fold, fits) in fits.chunks(per_fold).enumerate() {
        assert!(
            fits.iter()
                .flat_map(|fit| &fit.ids)
                .all(|id| id % 3 != fold)
        );
        let sizes: Vec<usize> = fits.iter().map(|fit| fit.ids.len()).collect();
        assert_eq!(sizes, [12, 6, 6, 12, 6, 6, 12, 6, 6, 12, 6, 6, 24, 12, 12]);
    }
}
