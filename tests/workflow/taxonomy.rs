//! Hierarchies and exclusive groups.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, assert_within, generator, hide};

/// Children come first, so that no method obeys by luck. `pet` has two parents.
const NAMES: [&str; 7] = ["siamese", "pet", "cat", "dog", "animal", "tame", "stone"];
const LINKS: [(usize, usize); 5] = [(0, 2), (1, 4), (1, 5), (2, 4), (3, 4)];
const GROUPS: [[usize; 2]; 2] = [[2, 3], [4, 6]];

fn plain(nrows: usize, seed: u64) -> MultiLabelData {
    let mut random = generator(seed);
    let x = Array2::from_shape_simple_fn((nrows, 4), || random.gen_range(-1.0..1.0));
    let mut y = Array2::default((nrows, NAMES.len()));
    for (x, mut y) in x.rows().into_iter().zip(y.rows_mut()) {
        let [animal, cat, tame, siamese] =
            [0, 1, 2, 3].map(|at| x[at] > random.gen_range(-1.5..1.5));
        let (dog, cat) = (animal && !cat && x[3] < 0.5, animal && cat);
        y.assign(&array![
            cat && siamese,
            animal && tame,
            cat,
            dog,
            animal,
            tame,
            !animal && x[1] > 0.0
        ]);
    }
    MultiLabelData::new(x, &y)
        .unwrap()
        .with_label_names(NAMES)
        .unwrap()
}

fn declared(data: MultiLabelData) -> MultiLabelData {
    let data = data.with_hierarchy(LINKS.map(|(child, parent)| (NAMES[child], NAMES[parent])));
    let exclude =
        |data: MultiLabelData, group: [usize; 2]| data.with_exclusive(group.map(|it| NAMES[it]));
    GROUPS.into_iter().try_fold(data.unwrap(), exclude).unwrap()
}

fn is_allowed(labels: &[bool]) -> bool {
    LINKS
        .iter()
        .all(|&(child, parent)| labels[parent] || !labels[child])
        && GROUPS.iter().all(|&[a, b]| !(labels[a] && labels[b]))
}

fn faults(predicted: &Array2<bool>) -> usize {
    predicted
        .outer_iter()
        .filter(|row| !is_allowed(&row.to_vec()))
        .count()
}

/// They reach beyond the training rows, where the links disagree most.
fn queries() -> Array2<f64> {
    plain(150, 9).records().to_dense() * 3.0
}

#[track_caller]
fn assert_obeys(name: &str, model: &AnyModel) {
    let (x, tagger) = (queries(), Tagger::new(model.clone()));
    let all = model.outputs(&x, Needs::ALL).unwrap();
    assert_eq!(faults(all.labels.as_ref().unwrap()), 0, "{name}");
    assert_eq!(all.labels, model.try_predict(&x).ok(), "{name}");
    assert_eq!(all.probabilities, model.probabilities(&x).ok(), "{name}");
    for row in all
        .scores
        .iter()
        .chain(&all.probabilities)
        .flat_map(|it| it.rows())
    {
        assert!(
            LINKS
                .iter()
                .all(|&(child, parent)| row[child] <= row[parent]),
            "{name}"
        );
    }
    for row in all.probabilities.iter().flat_map(|it| it.rows()) {
        assert!(
            GROUPS.iter().all(|&[a, b]| row[a] + row[b] <= 1.0 + 1e-9),
            "{name}"
        );
    }
    for tags in tagger.top_each(&x, NAMES.len()).unwrap() {
        let place = |label| tags.iter().position(|tag| tag.index == label);
        assert!(
            LINKS
                .iter()
                .all(|&(child, parent)| place(parent) < place(child)),
            "{name}"
        );
    }
    for why in tagger.explain((&x, 0), 7).unwrap() {
        let sum = why.baseline + why.effects.iter().map(|it| it.amount).sum::<f64>();
        assert!((sum - why.tag.score).abs() < 1e-6, "{name}: {why}");
    }
}

#[test]
fn every_preset_obeys() -> Result<()> {
    let (free, bound) = (plain(90, 0), declared(plain(90, 0)));
    assert!(faults(&presets::br().fit(&free)?.try_predict(&queries())?) > 10);
    for name in presets::names() {
        assert_obeys(name, &presets::by_name(name, 0)?.fit(&bound)?);
    }
    let partial = declared(hide(&free, 0.3, 0)?.with_label_names(NAMES)?);
    let forest = LabelForest::params(ExtraTrees::new().trees(5));
    let blend = Blend::params()
        .member(1.0, presets::br_logit())
        .member(1.0, forest.clone());
    for method in [
        forest.boxed(),
        blend.boxed(),
        presets::auto(Metric::macro_f1()).boxed(),
    ] {
        assert_obeys(&format!("{method:?}"), &method.fit(&partial)?);
    }
    Ok(())
}

#[test]
fn every_rule_obeys() -> Result<()> {
    let (data, rule) = (declared(plain(240, 1)), DecisionRule::new);
    let uneven = [0.02, 0.02, 0.3, 0.1, 0.95, 0.95, 0.01];
    let mut rules = vec![
        rule().label_thresholds(uneven),
        rule().threshold(0.99).at_least_one(true),
        rule().at_least_one(true),
        rule().tune_label_thresholds(Metric::macro_f1()),
        rule().miss_at_most(0.5),
        rule().min_precision(0.6),
    ];
    rules.extend((1..=7).map(|k| rule().top_k(k)));
    for rule in rules {
        for method in [presets::br_logit().boxed(), presets::pcc().boxed()] {
            let pipeline = Pipeline::params(method).rule(rule.clone());
            assert_obeys(&format!("{rule:?}"), &pipeline.boxed().fit(&data)?);
        }
    }
    let three = Pipeline::params(presets::ecc(0))
        .rule(rule().top_k(3))
        .fit(&data)?;
    let sizes = three
        .try_predict(&queries())?
        .mapv(usize::from)
        .sum_axis(ndarray::Axis(1));
    // Besides a stone, only `tame` is possible.
    assert!(sizes.iter().all(|size| (2..=3).contains(size)) && sizes.sum() > 350);

    let unreachable = Pipeline::params(presets::pcc()).rule(rule().miss_at_most(0.03));
    assert_refused(unreachable.fit(&data), "exclusive group");
    Ok(())
}

#[test]
fn the_distribution_holds_only_allowed_sets() -> Result<()> {
    let (data, x) = (
        declared(plain(120, 2)),
        queries().slice_move(ndarray::s![..6, ..]),
    );
    let sets =
        Vec::from_iter((0..128).map(|bits| Vec::from_iter((0..7).map(|it| bits >> it & 1 == 1))));
    for member in [
        presets::epcc(0).chains(2).boxed(),
        presets::br_logit().boxed(),
    ] {
        let blend = Blend::params().member(1.0, member).fit(&data)?;
        let (labels, mut marginals, mut totals) =
            (blend.distribution(&x)?, Array2::zeros((6, 7)), [0.0; 6]);
        for set in &sets {
            let y = Array2::from_shape_fn((6, 7), |(_, label)| set[label]);
            for (row, chance) in labels.probability_of(&y)?.into_iter().enumerate() {
                assert!(chance == 0.0 || is_allowed(set));
                totals[row] += chance;
                (0..7).for_each(|it| marginals[[row, it]] += chance * f64::from(set[it]));
            }
        }
        assert!(totals.iter().all(|total| (total - 1.0).abs() < 1e-9));
        // Independent links may give `cat` and `dog` more than `animal` has, and do not say how often both of `pet`'s parents are present.
        let given = labels.marginals()?;
        let has_room = |&row: &usize| given[[row, 2]] + given[[row, 3]] <= given[[row, 4]] + 1e-9;
        let rows = Vec::from_iter((0..6).filter(has_room));
        marginals.column_mut(1).assign(&given.column(1));
        assert!(rows.len() > 1);
        assert_within(
            &marginals.select(ndarray::Axis(0), &rows),
            &given.select(ndarray::Axis(0), &rows),
            1e-9,
        );
        assert!(
            labels
                .likeliest(128)?
                .concat()
                .iter()
                .all(|it| is_allowed(&it.labels))
        );

        let mut known = Array2::from_elem((6, 7), None);
        known.column_mut(0).fill(Some(true));
        let given = labels.clone().given(&known)?.predict()?;
        assert!(faults(&given) == 0 && given.column(0).iter().all(|&it| it));
        known[[3, 3]] = Some(true);
        assert_refused(labels.given(&known), "row 3");
        for rule in [
            Inference::greedy(),
            Inference::soft_vote(),
            Inference::beam(2),
            Inference::exact(),
            Inference::f_measure().draws(8),
        ] {
            assert_obeys(
                &format!("{rule:?}"),
                &AnyModel::new(blend.clone().with_inference(rule)?),
            );
        }
    }
    Ok(())
}

#[test]
fn a_parent_comes_first_and_feeds_its_children() -> Result<()> {
    let data = declared(plain(90, 3));
    let mut chains = presets::ecc(0).fit(&data)?.chains().to_vec();
    for method in [
        presets::cc(),
        presets::cc_greedy(),
        presets::cc_dp(),
        presets::pcc().order(FewParents::new()),
    ] {
        chains.push(method.fit(&data)?);
    }
    for chain in chains {
        for (child, parent) in LINKS {
            let link = chain.links().iter().find(|it| it.label() == child).unwrap();
            assert!(link.parents().contains(&parent), "{:?}", chain.order());
        }
    }
    Ok(())
}

#[test]
fn rows_that_list_only_a_child_have_its_parents() -> Result<()> {
    let x = array![[0.0], [1.0], [9.0]];
    let leaves = MultiLabelData::new(
        x,
        &array![
            [Some(1), None, Some(0)],
            [Some(0), Some(1), Some(0)],
            [Some(0), None, Some(0)]
        ],
    )?;
    let data = leaves.clone().with_hierarchy([("0", "1"), ("1", "2")])?;
    let [yes, no] = [true, false].map(Some);
    assert_eq!(
        data.partial_targets(),
        array![[yes, yes, yes], [no, yes, yes], [no, None, no]]
    );
    assert_eq!(data.select_labels(&[2, 0])?.schema().parents_of(1), [0]);

    let model = presets::br()
        .learner(LinearSvm::new().c(100.0))
        .fit(&data)?;
    let precision = validation::evaluate(&model, &leaves.select_rows(&[0, 1])?)?
        .score(&Metric::micro_precision())?;
    assert_eq!(precision, 1.0);
    Ok(())
}

#[test]
fn contradictions_are_refused_by_name() {
    let data = || plain(30, 0);
    assert_refused(
        data().with_hierarchy([("cat", "animl")]),
        "`animl` is none of",
    );
    assert_refused(
        data().with_hierarchy([("cat", "cat")]),
        "`cat` is a child of `cat`",
    );
    assert_refused(
        data().with_hierarchy([
            ("siamese", "cat"),
            ("CAT", "animal"),
            ("animal", "dog"),
            ("dog", "cat"),
        ]),
        "cycle: `cat` is a child of `animal` is a child of `dog` is a child of `cat`",
    );
    assert_refused(data().with_exclusive(["cat", "Cat"]), "two different");
    assert_refused(
        data().with_exclusive(["tame", "animal"]),
        "has both `animal` and `tame`",
    );
    assert_refused(
        declared(data()).with_exclusive(["siamese", "animal"]),
        "no row could have `siamese`",
    );
}

#[test]
fn a_users_model_obeys_once_it_is_wrapped() -> Result<()> {
    struct Contrary(Schema);

    impl MultiLabelModel for Contrary {
        fn schema(&self) -> &Schema {
            &self.0
        }

        fn decision_function(&self, x: &dyn AsFeatures) -> Result<Array2<f64>> {
            let x = self.0.admit(x)?.to_dense();
            Ok(Array2::from_shape_fn((x.nrows(), 7), |(row, at)| {
                x[[row, at % 4]] - at as f64 / 4.0
            }))
        }
    }

    let model = Contrary(declared(plain(30, 0)).schema());
    assert!(faults(&model.try_predict(&queries())?) > 10);
    assert_obeys("own", &AnyModel::new(model));
    Ok(())
}
