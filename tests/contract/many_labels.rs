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
fn on_few_rows_the_gradient_of_the_documented_objective_vanishes() {
    let (x, y) = table(301, 6, 18);
    let x = x * 50.0;
    let lengths = x.map_axis(Axis(1), |row| row.dot(&row).sqrt());
    // The rows of weight 0 and 2 are as long as their neighbours, so the median stays.
    let mut by_length: Vec<usize> = (0..301).collect();
    by_length.sort_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
    let (unit, mut weights) = (lengths[by_length[150]], ndarray::Array1::ones(301));
    for pair in [10, 200] {
        (weights[by_length[pair]], weights[by_length[pair + 1]]) = (0.0, 2.0);
    }
    let data = MultiLabelData::new(x.clone(), &y).unwrap();
    let data = data.with_weights(weights.to_vec()).unwrap();
    let chain = ClassifierChain::params(exact().c(0.3)).fit(&data).unwrap();
    // The 299 rows that count weigh 301 in all.
    let (weights, y) = (weights * 299.0 / 301.0, y.mapv(f64::from));
    for link in chain.links() {
        let (model, targets) = (link.model().as_linear().unwrap(), y.column(link.label()));
        let inputs = ndarray::concatenate![Axis(1), &x / unit, y.select(Axis(1), link.parents())];
        let mut w = model.weights().to_owned();
        w.slice_mut(ndarray::s![..6]).mapv_inplace(|it| it * unit);
        let (scores, positives) = (inputs.dot(&w) + model.intercept(), weights.dot(&targets));
        let pulls = ndarray::Array1::from_shape_fn(301, |row| {
            let sign = 2.0 * targets[row] - 1.0;
            let weight = weights[row] * (1.0 + targets[row] * 10.0 / positives);
            let eased = weight / (lengths[row] / unit).max(1.0).powi(2);
            2.0 * 0.3 * eased * sign * (1.0 - sign * scores[row]).max(0.0)
        });
        assert!((pulls.dot(&inputs) - w).iter().all(|it| it.abs() < 2e-3));
        assert!((pulls.sum() - 10.0 * (model.intercept() + 1.0)).abs() < 2e-3);
    }
}

#[test]
fn mined_rows_rank_about_as_well_as_all_the_rows() {
    // Each label has a direction, with values of both signs.
    let mut random = Xoshiro256PlusPlus::seed_from_u64(4);
    let mut noise = |shape| Array2::from_shape_simple_fn(shape, || random.gen_range(-1.0..1.0));
    let directions = noise((150, 40));
    let own = Array2::from_shape_fn((4000, 150), |(row, label)| row % 150 == label);
    let x = own.mapv(f64::from).dot(&directions) + noise((4000, 40)) * 1.3;
    let dense = MultiLabelData::new(x / 6.0, &own).unwrap();
    for data in [dense, topics(4000, 150)] {
        let [train, test] =
            [0..3000, 3000..4000].map(|rows| data.select_rows(&Vec::from_iter(rows)).unwrap());
        let precision = |method: RelevanceParams| {
            validation::score(
                &method.fit(&train).unwrap(),
                &test,
                &[Metric::precision_at_k(1)],
            )
            .unwrap()[0]
        };
        let (mined, all) = (
            precision(BinaryRelevance::params(SparseSvm::new())),
            precision(presets::br()),
        );
        assert!(all > 0.7 && mined > all - 0.03, "{mined} against {all}");
    }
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
