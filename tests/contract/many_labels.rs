//! `presets::many_labels`, its learner and its orderer.

use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::ndarray::{Array2, Axis};
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::common::{assert_refused, assert_within, on_threads};
use crate::memory::measure;
use crate::{data, learner, table, zero_model};

/// Each row has two labels, the word of each, and three other words.
fn topics(nrows: usize, nlabels: usize) -> MultiLabelData {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let (mut x, mut tags) = (sprs::TriMat::new((nrows, 2 * nlabels)), Vec::new());
    for row in 0..nrows {
        let labels = [row % nlabels, random.gen_range(0..nlabels)];
        let others = [(); 3].map(|()| nlabels + random.gen_range(0..nlabels));
        (labels.into_iter().chain(others)).for_each(|word| x.add_triplet(row, word, 1.0));
        tags.push(labels.map(|label| format!("{label:05}")));
    }
    MultiLabelData::from_tags(x.to_csr::<usize>(), tags).unwrap()
}

fn exact() -> SparseSvm {
    SparseSvm::new().tolerance(1e-5).least_weight(0.0)
}

fn scores(learner: impl BinaryLearner, data: &MultiLabelData) -> Array2<f64> {
    let model = ClassifierChain::params(learner).fit(data).unwrap();
    assert_eq!(model.warnings(), []);
    model.decision_function(data).unwrap()
}

#[test]
fn the_sparse_svm_solves_its_documented_objective() {
    let (x, y) = table(301, 6, 18);
    let x = x * 50.0;
    let lengths = x.map_axis(Axis(1), |row| row.dot(&row).sqrt());
    // The rows of weight 0 and 2 are as long as their neighbours, so the median stays.
    let mut by_length: Vec<usize> = (0..301).collect();
    by_length.sort_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
    let (unit, mut weights) = (lengths[by_length[150]], vec![1.0; 301]);
    for pair in [10, 200] {
        (weights[by_length[pair]], weights[by_length[pair + 1]]) = (0.0, 2.0);
    }
    let eased = (0..301).map(|row| weights[row] / (lengths[row] / unit).max(1.0).powi(2));
    let scaled = MultiLabelData::new(&x / unit, &y)
        .unwrap()
        .with_weights(eased)
        .unwrap();
    let given = MultiLabelData::new(x, &y)
        .unwrap()
        .with_weights(weights)
        .unwrap();
    // The 299 rows that count weigh 301 in all.
    let svm = LinearSvm::new().c(0.3 * 299.0 / 301.0).tolerance(1e-7);
    assert_within(&scores(exact().c(0.3), &given), &scores(svm, &scaled), 1e-3);
}

#[test]
fn no_row_is_left_inside_the_margin_of_a_rare_label() {
    let data = topics(1500, 40);
    let unit = (0..1500).map(|row| data.records().row(row).map(|it| it.1 * it.1).sum::<f64>());
    let eased = unit.map(|squared| 1.0 / (squared / 5.0).max(1.0));
    let x = data.records().to_dense() / 5f64.sqrt();
    let scaled = MultiLabelData::new(x, data.targets().unwrap()).unwrap();
    let oracle = scores(
        LinearSvm::new().tolerance(1e-6),
        &scaled.with_weights(eased).unwrap(),
    );
    assert_within(&scores(exact(), &data), &oracle, 2e-3);
}

#[test]
fn the_scale_of_the_features_does_not_matter() {
    let (x, y) = table(100, 5, 3);
    let at_scale = |scale: f64| scores(exact(), &MultiLabelData::new(&x * scale, &y).unwrap());
    for scale in [1e-200, 1e-6, 1e9, 1e200] {
        assert_within(&at_scale(scale), &at_scale(1.0), 1e-3);
    }
}

#[test]
fn a_link_keeps_its_largest_weights() {
    let data = data(60, 700, 1);
    let weights = |least| {
        let model = BinaryRelevance::params(SparseSvm::new().least_weight(least)).fit(&data);
        model.unwrap().coefficients().unwrap()
    };
    let (all, few) = (weights(0.0), weights(1e9));
    let mut sizes = Vec::from_iter(all.iter().map(|weight| weight.abs()));
    sizes.sort_by(|a, b| b.total_cmp(a));
    assert!(sizes[699] > 0.0);
    assert_eq!(
        few,
        all.mapv(|it| if it.abs() >= sizes[199] { it } else { 0.0 })
    );
}

#[test]
fn bad_settings_are_refused_and_a_stalled_link_warns() {
    let data = data(80, 2, 1);
    let fit = |learner: SparseSvm| BinaryRelevance::params(learner).fit(&data);
    assert_refused(fit(SparseSvm::new().c(0.0)), "c is 0");
    assert_refused(
        fit(SparseSvm::new().tolerance(f64::NAN)),
        "tolerance is NaN",
    );
    assert_refused(
        fit(SparseSvm::new().least_weight(-1.0)),
        "least_weight is -1",
    );
    for c in [1e9, 1e300] {
        let warnings = fit(SparseSvm::new().c(c)).unwrap().warnings();
        assert!(
            matches!(warnings[..], [Warning::NotConverged { .. }]),
            "{c}"
        );
    }
    assert_eq!(
        fit(SparseSvm::new().c(1e-300)).unwrap().selected_features(),
        [0usize; 0]
    );
}

#[test]
fn only_a_predictable_companion_becomes_a_parent() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let x = Array2::from_shape_simple_fn((2000, 4), || random.gen_range(-1.0..1.0));
    let mut y = Array2::default((2000, 5));
    for (x, mut y) in x.outer_iter().zip(y.outer_iter_mut()) {
        // A quadrant is linear only given one of its half planes. The coin is in no feature.
        let (half, coin) = (x[0] > -0.2, random.gen_bool(0.5));
        let labels = [
            half && x[1] > 0.0,
            half,
            coin,
            coin && x[2] > 0.0,
            x[3] > 0.8,
        ];
        y.assign(&ndarray::aview1(&labels));
    }
    let data = MultiLabelData::new(x, &y).unwrap();
    let chain = presets::many_labels().fit(&data).unwrap();
    let with_parents = chain
        .links()
        .iter()
        .filter(|link| !link.parents().is_empty());
    assert!(
        with_parents
            .map(|it| (it.label(), it.parents()))
            .eq([(0, &[1][..])])
    );
    assert_eq!((chain.order()[0], chain.order()[4]), (1, 4));

    let plain = presets::many_labels().order(FewParents::new().most(0));
    let mistakes = |model: &ClassifierChain| {
        let wrong = model.try_predict(&data).unwrap() ^ &y;
        wrong.column(0).iter().filter(|&&wrong| wrong).count()
    };
    assert!(3 * mistakes(&chain) < mistakes(&plain.fit(&data).unwrap()));
}

#[test]
fn threads_change_nothing() {
    let data = topics(300, 50);
    let fit = || presets::many_labels().fit(&data).unwrap().coefficients();
    assert_eq!(on_threads(1, fit), on_threads(3, fit));
}

#[test]
fn many_thin_links_are_not_packed_dense() {
    const WIDTH: usize = 100_000;
    let x = FeatureMatrix::from(sprs::CsMat::<f64>::eye(WIDTH).slice_outer(0..2).to_owned());
    let data = MultiLabelData::new(x, &Array2::from_shape_fn((2, 192), |cell| cell.0)).unwrap();
    let params = BinaryRelevance::params(learner(|task| {
        let inputs = (task.label() % 24..WIDTH).step_by(24);
        zero_model(task)?.with_sparse_weights(WIDTH, inputs.map(|input| (input, 1.0)))
    }));
    let (model, used) = measure(|| params.fit(&data).unwrap());
    assert!(used.bytes_max < 192 * WIDTH as u64 * 8 / 2, "{used:?}");
    let expected = Array2::from_shape_fn((2, 192), |(row, label)| f64::from(label % 24 == row));
    assert_eq!(model.decision_function(&data).unwrap(), expected);
}

#[test]
fn ranking_and_scoring_hold_no_table_of_all_rows() {
    let (train, test) = (topics(3000, 1000), topics(9000, 1000));
    let tagger = Tagger::new(presets::many_labels().fit(&train).unwrap());
    let (tags, ranking) = measure(|| tagger.top_each(&test, 2).unwrap());
    let (labels, predicting) = measure(|| tagger.model().try_predict(&test).unwrap());
    let metric = [Metric::precision_at_k(1)];
    let (score, scoring) = measure(|| validation::score(tagger.model(), &test, &metric).unwrap());
    for used in [ranking, predicting, scoring] {
        assert!(used.bytes_max < 9000 * 1000 * 8 / 3, "{used:?}");
    }

    let truth = test.targets().unwrap();
    let hits = (0..9000).filter(|&row| truth[[row, tags[row][0].index]]);
    assert_eq!(score, [hits.count() as f64 / 9000.0]);
    assert!(score[0] > 0.95);
    let last = test.select_rows(&[8999]).unwrap();
    assert_eq!(tags[8999], tagger.top_each(&last, 2).unwrap()[0]);
    assert_eq!(
        labels.row(8999),
        tagger.model().try_predict(&last).unwrap().row(0)
    );
}

#[test]
fn scores_by_blocks_are_those_of_all_the_rows() {
    let known = topics(1100, 1000);
    let model = presets::many_labels().fit(&known.select_rows(&Vec::from_iter(0..200)).unwrap());
    let mut y = known.partial_targets();
    // One label is known only in the last block, and one only in the first.
    y.slice_mut(ndarray::s![..1090, 3]).fill(None);
    y.slice_mut(ndarray::s![10.., 4]).fill(None);
    let test = MultiLabelData::new(known.records().clone(), &y).unwrap();
    let weights = (0..1100).map(|row| {
        if row % 50 == 0 {
            0.0
        } else {
            1.0 + (row % 3) as f64
        }
    });
    let (model, test) = (model.unwrap(), test.with_weights(weights).unwrap());
    let metrics = [
        Metric::example_f1(),
        Metric::macro_precision().zero_division(ZeroDivision::Skip),
        Metric::micro_f1(),
        Metric::ndcg_at_k(2),
    ];
    let whole = validation::evaluate(&model, &test).unwrap();
    for (metric, score) in metrics
        .iter()
        .zip(validation::score(&model, &test, &metrics).unwrap())
    {
        assert!(
            (score - whole.score(metric).unwrap()).abs() < 1e-12,
            "{metric}"
        );
    }
}
