//! Refitting saved models, and the records of recipes and taxonomies.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::transform::{Impute, Scale, TfIdf};
use linfa_multilabel::*;

use crate::common::assert_refused;
use crate::{assert_same, fixtures, public, reloaded};

fn table(nrows: usize) -> MultiLabelData {
    let data = ChainData::new(nrows, 5, 4).generate().unwrap();
    public(data.with_label_names(["b", "c", "d", "e"]).unwrap())
}

fn tickets() -> MultiLabelData {
    let options = io::ReadOptions::new().text(["text"]).tags("tags");
    options.read("examples/tickets.csv").unwrap()
}

fn refitted(model: &AnyModel, data: &dyn AsTrainingSet) -> AnyModel {
    presets::refit(&reloaded(model)).unwrap().fit(data).unwrap()
}

fn composed() -> Vec<AnyEstimator> {
    let kernel = presets::epcc(3)
        .learner(KernelLogistic::new().landmarks(6))
        .chains(2);
    let trees = presets::pcc().learner(BoostedTrees::new().trees(4).early_stopping(None));
    let control = FeatureControl::new().levels_together(true);
    let net = ElasticNet::new()
        .alpha(0.5)
        .cross_validated(TuningRule::OneStandardError)
        .control(control);
    let calibrated = presets::gcc(5).learner(Calibrated::new(LinearSvm::new().c(0.3)));
    let blend = Blend::params()
        .member(1.0, kernel.resample(true))
        .member(2.0, trees)
        .member(1.0, presets::br().learner(net))
        .member(1.0, calibrated)
        .member(1.0, presets::br().learner(ExtraTrees::new().trees(2)))
        .member(1.0, presets::br_tree())
        .member(1.0, presets::short_list())
        .member(1.0, presets::many_labels())
        .member(1.0, LabelForest::params(ExtraTrees::new().trees(2)));
    let steps = Pipeline::params(presets::br_tuned())
        .step(Impute::constant(0.5))
        .step(Scale::max_abs());
    let rules = [
        DecisionRule::new().min_precision(0.55).confidence(0.6),
        DecisionRule::new().miss_at_most(0.3),
        DecisionRule::new().tune_label_thresholds(Metric::macro_f1()),
    ];
    let mut all = vec![blend.inference(Inference::beam(3)).boxed()];
    all.extend(rules.map(|rule| steps.clone().rule(rule).boxed()));
    all
}

fn nested() -> MultiLabelData {
    let data = table(80).with_hierarchy([("b", "d")]).unwrap();
    data.with_tag_list([("f", "")])
        .unwrap()
        .with_exclusive(["d", "f"])
        .unwrap()
}

pub(crate) fn models() -> Vec<(&'static str, AnyModel)> {
    let terms = Pipeline::params(presets::auto(Metric::micro_f1()))
        .vectoriser(Vectoriser::words().max_terms(12));
    vec![
        (
            "recipes-and-taxonomy",
            composed()[0].fit(&nested()).unwrap(),
        ),
        ("recipe-of-precision", composed()[1].fit(&nested()).unwrap()),
        ("recipe-of-text", terms.boxed().fit(&tickets()).unwrap()),
    ]
}

/// The settings' names are part of the format.
#[test]
fn the_stored_recipes_still_fit() {
    for (name, fresh) in models() {
        let data = if name.ends_with("text") {
            tickets()
        } else {
            nested()
        };
        let stored = fixtures::load_newest(name);
        let (old, new) = (stored.schema(), fresh.schema());
        assert_eq!(
            (old.parents_of(0), old.exclusive_groups()),
            (new.parents_of(0), new.exclusive_groups())
        );
        let again = refitted(&stored, &data);
        let gap = crate::common::largest_gap(
            &again.probabilities(&data).unwrap(),
            &stored.probabilities(&data).unwrap(),
        );
        assert!(gap < 0.05, "{name}: {gap}");
    }
}

#[test]
fn on_the_same_rows_a_refit_gives_the_same_model() -> Result<()> {
    let presets = presets::names().map(|name| presets::by_name(name, 7).unwrap());
    let data = table(80);
    for (at, method) in presets.chain(composed()).enumerate() {
        let model = method.fit(&data)?;
        let again = refitted(&refitted(&model, &data), &data);
        let name = presets::names().nth(at).unwrap_or("composed");
        // A search hands its links' solutions to the fit, so those match only within the solver's tolerance.
        if ["cc-greedy", "cc-dp", "cc-exact"].contains(&name) {
            let order = |it: &AnyModel| {
                it.downcast_ref::<ClassifierChain>()
                    .unwrap()
                    .order()
                    .to_vec()
            };
            assert_eq!(
                (order(&model), model.try_predict(&data)?),
                (order(&again), again.try_predict(&data)?)
            );
        } else {
            assert_same(name, &model, &again, &data);
        }
    }
    let (data, auto) = (tickets(), presets::auto(Metric::macro_f1()));
    let precise = Pipeline::params(auto.clone()).rule(DecisionRule::new().min_precision(0.5));
    let counts = Pipeline::params(presets::br())
        .vectoriser(Vectoriser::words().tf_idf(false))
        .step(TfIdf::new());
    let hashed = Pipeline::params(auto.clone()).vectoriser(Vectoriser::words().hashing(10));
    for method in [
        auto.boxed(),
        precise.boxed(),
        hashed.boxed(),
        counts.boxed(),
        presets::many_labels().boxed(),
        presets::auto_f1().boxed(),
    ] {
        let model = method.fit(&data)?;
        assert_same("text", &model, &refitted(&model, &data), &data);
    }
    Ok(())
}

#[test]
fn labels_keep_their_places_and_new_ones_come_last() -> Result<()> {
    let (old, new) = (
        table(80),
        table(120).with_label_names(["E", "a", "c", "b"])?,
    );
    for method in [
        presets::gcc(1).boxed(),
        presets::ecc(0).boxed(),
        presets::many_labels().boxed(),
        presets::auto(Metric::micro_f1()).boxed(),
    ] {
        let model = method.fit(&old.clone().with_hierarchy([("b", "e")])?)?;
        let again = refitted(&model, &new);
        assert_eq!(
            again.schema().label_names().unwrap(),
            ["b", "c", "d", "e", "a"]
        );
        assert_eq!(again.schema().parents_of(0), [3]);
        let (predicted, truth) = (again.try_predict(&new)?, new.targets()?);
        let agree = (0..120).filter(|&row| predicted[[row, 4]] == truth[[row, 1]]);
        assert!(agree.count() > 85 && !predicted.column(2).iter().any(|&it| it));
        if let Some(chain) = model.downcast_ref::<ClassifierChain>() {
            assert_eq!(
                again.downcast_ref::<ClassifierChain>().unwrap().order(),
                [chain.order(), &[4]].concat()
            );
        }
        let unordered = presets::refit(&model)?.boxed().fit(&new);
        assert_refused(unordered, "with_labels_of");
    }
    Ok(())
}

#[test]
fn a_calibration_is_learnt_again_once_the_rows_have_grown() -> Result<()> {
    let all = public(tickets());
    let first = |count: usize| {
        all.select_rows(&Vec::from_iter((0..count).map(|it| it * 7 % 120)))
            .unwrap()
    };
    for method in [
        presets::auto(Metric::micro_f1()).boxed(),
        presets::many_labels().boxed(),
    ] {
        let trials = |model: &AnyModel, count| {
            let (rows, mut trials) = (first(count), 0);
            let watched = rows.as_training_set().unwrap().with_observer(|progress| {
                trials += usize::from(progress.stage == Stage::Validating);
                std::ops::ControlFlow::Continue(())
            });
            let model = refitted(model, &watched);
            drop(watched);
            (model, trials)
        };
        let (model, after_few) = trials(&method.fit(&first(60))?, 70);
        assert!(after_few == 0 && trials(&model, 80).1 > 0);
    }
    Ok(())
}

#[test]
fn a_guarantee_is_set_again_on_the_new_rows() -> Result<()> {
    let precise = Pipeline::params(presets::pcc()).rule(DecisionRule::new().min_precision(0.8));
    let model = precise.boxed().fit(&table(1000))?;
    assert_eq!(
        reloaded(&refitted(&model, &table(20))).warnings().last(),
        Some(&Warning::Abstains)
    );

    let loose = presets::refit(&model)?
        .rule(DecisionRule::new().top_k(1))?
        .fit(&table(20))?;
    assert_eq!(loose.try_predict(&table(20))?.mapv(u8::from).sum(), 20);
    assert!(
        loose
            .downcast_ref::<Pipeline>()
            .unwrap()
            .model()
            .downcast_ref::<ClassifierChain>()
            .is_some()
    );
    Ok(())
}

#[test]
fn a_refit_is_as_private_as_the_model() -> Result<()> {
    let strict = presets::br()
        .boxed()
        .fit(&tickets().with_min_support(12)?)?;
    assert!(strict.nfeatures() < presets::br().fit(&tickets())?.nfeatures());
    assert_eq!(
        refitted(&strict, &tickets()).nfeatures(),
        strict.nfeatures()
    );

    let patients = presets::br().fit(&table(80).with_groups((0..80).map(|row| row / 2))?)?;
    assert_refused(
        presets::refit(&reloaded(&patients))?.fit(&table(80)),
        "groups",
    );
    Ok(())
}

#[test]
fn a_file_for_a_refit_has_the_models_columns_and_its_own_categories() -> Result<()> {
    let read =
        |options: io::ReadOptions, file: &str| options.tags("tags").read_from(file.as_bytes());
    let old = read(
        io::ReadOptions::new().categorical(["ward"]),
        "ward,dose,tags\n1,5,rash\n2,6,itch\n",
    )?;
    let new = read(
        io::ReadOptions::new().refit(&old.schema()),
        "leak,dose,ward,tags\n0,5,1,ache\n1,6,2,rash\n1,7,3,rash\n",
    )?;
    assert_eq!(
        new.feature_names().unwrap(),
        ["ward=1", "ward=2", "ward=3", "dose"]
    );
    assert_eq!(new.label_names().unwrap(), ["itch", "rash", "ache"]);
    Ok(())
}

#[test]
fn a_model_that_does_not_record_its_method_is_refused() -> Result<()> {
    let released = load_from(&fixtures::files()[0].1[..])?;
    assert_refused(presets::refit(&released), "does not record");
    let budget = FeatureBudget::new(presets::pcc(), 1).fit(&table(40))?;
    assert_refused(presets::refit(&budget), "does not record");
    Ok(())
}
