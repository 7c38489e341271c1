use linfa_multilabel::metrics::{Evaluation, Metric};
use linfa_multilabel::ndarray::{Array2, Axis, array, s};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::validation::{Folds, cross_validate};
use linfa_multilabel::*;

use crate::common::{hide, largest_gap};

#[test]
fn a_link_is_the_fit_on_the_rows_where_its_label_is_known() -> Result<()> {
    let data = hide(&ChainData::new(150, 6, 3).generate()?, 0.4, 0)?;
    let (labels, tight) = (data.partial_targets(), 1e-9);
    for method in [
        BinaryRelevance::params(Logistic::new().tolerance(tight)),
        BinaryRelevance::params(LinearSvm::new().tolerance(tight)),
        BinaryRelevance::params(ElasticNet::new()),
        BinaryRelevance::params(DecisionTree::new()),
    ] {
        let scores = method.fit(&data)?.decision_function(&data)?;
        for label in 0..3 {
            let rows: Vec<usize> = (0..150)
                .filter(|&row| labels[[row, label]].is_some())
                .collect();
            let y = labels.select(Axis(0), &rows).select(Axis(1), &[label]);
            let alone = method.fit(&MultiLabelData::new(
                data.records().select_rows(&rows)?,
                &y,
            )?)?;
            let gap = largest_gap(
                &alone.decision_function(&data)?,
                &scores.select(Axis(1), &[label]),
            );
            assert!(gap < 1e-4, "{method:?}: {gap}");
        }
    }
    Ok(())
}

#[test]
fn an_unknown_parent_is_read_as_its_probability() -> Result<()> {
    let whole = ChainData::new(200, 5, 2).generate()?;
    let mut y = whole.partial_targets();
    y.slice_mut(s![..;3, 0]).fill(None);
    let data = MultiLabelData::new(whole.records().clone(), &y)?;
    let learner = Logistic::new().tolerance(1e-9);
    let chain = ClassifierChain::params(learner.clone()).fit(&data)?;

    let chances = chain.greedy_conditionals(&data)?;
    let parent = (0..200).map(|row| y[[row, 0]].map_or(chances[[row, 0]], f64::from));
    let mut x = data.records().to_dense();
    x.push_column(ndarray::Array1::from_iter(parent).view())
        .unwrap();
    let by_hand =
        BinaryRelevance::params(learner).fit(&MultiLabelData::new(x, &y.slice(s![.., 1..]))?)?;
    let weights = |link: &Link| link.model().as_linear().unwrap().weights().to_owned();
    assert!(
        (weights(&chain.links()[1]) - weights(&by_hand.links()[0]))
            .iter()
            .all(|it| it.abs() < 1e-5)
    );
    Ok(())
}

#[test]
fn every_preset_learns_from_unknown_labels_or_says_that_it_cannot() -> Result<()> {
    let all = ChainData::new(900, 6, 3).generate()?;
    let [train, test] =
        [0..500, 500..900].map(|rows| all.select_rows(&Vec::from_iter(rows)).unwrap());
    let partial = hide(&train, 0.5, 1)?;
    for name in presets::names() {
        let method = presets::by_name(name, 0)?;
        let error = |data| {
            metrics::hamming_loss(
                test.targets()?,
                &method.fit(data)?.try_predict(test.records())?,
            )
        };
        match error(&partial) {
            Ok(loss) => assert!(loss < error(&train)? + 0.04, "{name}"),
            Err(Error::UnknownLabel { .. }) => {
                assert!(["lp-tree", "ml-knn", "cca", "mmoc"].contains(&name))
            }
            Err(other) => panic!("{name}: {other}"),
        }
    }
    Ok(())
}

#[test]
fn tuning_steps_and_budgets_take_unknown_labels() -> Result<()> {
    let data = hide(&ChainData::new(300, 8, 3).generate()?, 0.4, 2)?;
    let search = GridSearch::params(&Grid::new("c", [1e-6, 1.0]), |c| {
        presets::cc().learner(Logistic::new().c(c))
    });
    let pipeline = Pipeline::params(search)
        .step(SelectByModel::new(FeatureBudget::new(presets::ccnet(), 5)))
        .rule(DecisionRule::new().tune_label_thresholds(Metric::macro_f1()));
    let result = cross_validate(
        &pipeline,
        &data,
        &Folds::stratified(3),
        &[Metric::macro_auc()],
    )?;
    assert!(result.scores()[0].mean() > 0.75);
    assert_eq!(
        result.out_of_fold().known().unwrap(),
        data.partial_targets().mapv(|it| it.is_some())
    );
    Ok(())
}

#[test]
fn metrics_count_the_known_cells() -> Result<()> {
    let truth = array![
        [Some(1), None],
        [Some(0), Some(1)],
        [None, None],
        [Some(1), Some(0)]
    ];
    let evaluation = Evaluation::new(&truth, array![[1, 1], [1, 1], [1, 0], [0, 0]])?
        .with_scores(&array![[0.9, 0.95], [0.6, 0.7], [0.0, 0.99], [0.4, 0.1]])?;
    for (name, expected) in [
        ("subset_accuracy", 1.0 / 3.0),
        ("hamming_loss", 2.0 / 5.0),
        ("micro_f1", 4.0 / 6.0),
        ("macro_f1", (0.5 + 1.0) / 2.0),
        ("example_f1", (1.0 + 2.0 / 3.0 + 0.0) / 3.0),
        ("macro_auc", (0.5 + 1.0) / 2.0),
        ("micro_auc", 5.0 / 6.0),
        ("one_error", 0.0),
        ("precision_at_1", 1.0),
    ] {
        assert!(
            (evaluation.score(&name.parse()?)? - expected).abs() < 1e-12,
            "{name}"
        );
    }
    assert!(
        "f2".parse::<Metric>()
            .unwrap_err()
            .to_string()
            .contains("macro_auc")
    );
    Ok(())
}

#[test]
fn ones_and_blanks_get_a_warning_and_no_known_label_is_an_error() -> Result<()> {
    let x = array![[-2.0], [-1.0], [1.0], [2.0]];
    let y = array![
        [Some(0), None],
        [Some(0), Some(1)],
        [Some(1), None],
        [None, Some(1)]
    ];
    let data = MultiLabelData::new(x.clone(), &y)?.with_label_names(["gout", "rash"])?;
    for name in ["br", "ecc", "auto-subset", "ccnet", "short-list"] {
        let warnings = presets::by_name(name, 0)?.fit(&data)?.warnings();
        let says = |it: &&Warning| {
            it.to_string()
                .contains("`rash` is 1 in 2 of the rows and unknown")
        };
        assert_eq!(warnings.iter().filter(says).count(), 1, "{name}");
    }
    let blank = MultiLabelData::new(x, &Array2::<Option<bool>>::default((4, 2)))?;
    assert!(matches!(
        presets::br().fit(&blank),
        Err(Error::Empty { .. })
    ));
    Ok(())
}

#[test]
fn an_estimator_that_would_take_unknown_for_absent_is_refused() -> Result<()> {
    struct Unaware;
    impl Estimator for Unaware {
        type Model = BinaryRelevance;

        fn train(&self, data: &TrainingSet<'_>) -> Result<BinaryRelevance> {
            presets::br().fit(&TrainingSet::new(data.records(), &data.targets())?)
        }
    }
    let data = hide(&ChainData::new(60, 3, 2).generate()?, 0.3, 0)?;
    let refused = Pipeline::params(Unaware).fit(&data);
    assert!(matches!(refused, Err(Error::UnknownLabel { .. })));
    Ok(())
}
