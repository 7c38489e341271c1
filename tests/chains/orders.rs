//! Each search against a plain, unpruned version of its recurrence.

use std::collections::HashMap;

use linfa_multilabel::*;

use crate::common::on_threads;
use crate::support::*;

fn svm() -> LinearSvm {
    LinearSvm::new().tolerance(1e-7)
}

/// Link costs, each from a full fit.
struct Costs<'a> {
    fitter: LinkFitter<'a>,
    margin: Margin,
    known: HashMap<(usize, Vec<usize>), f64>,
}

impl<'a> Costs<'a> {
    fn new(data: &'a MultiLabelData, margin: Margin) -> Self {
        let fitter = LinkFitter::new(svm(), &data.as_training_set().unwrap()).unwrap();
        Self {
            fitter,
            margin,
            known: HashMap::new(),
        }
    }

    fn of_link(&mut self, label: usize, parents: &[usize]) -> f64 {
        let mut set = parents.to_vec();
        set.sort();
        let fit = || {
            self.fitter
                .fit_link(label, parents)
                .unwrap()
                .cost(self.margin)
                .unwrap()
        };
        *self.known.entry((label, set)).or_insert_with(fit)
    }

    fn of_chain(&mut self, order: &[usize]) -> f64 {
        (0..order.len())
            .map(|at| self.of_link(order[at], &order[..at]))
            .sum()
    }

    fn cheapest(&mut self, chains: impl IntoIterator<Item = Vec<usize>>) -> Option<Vec<usize>> {
        let priced = chains
            .into_iter()
            .map(|chain| (self.of_chain(&chain), chain));
        priced
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, chain)| chain)
    }
}

fn extended(chain: &[usize], label: usize) -> Option<Vec<usize>> {
    (!chain.contains(&label)).then(|| [chain, &[label]].concat())
}

fn plain_greedy(costs: &mut Costs<'_>, nlabels: usize) -> Vec<usize> {
    (0..nlabels).fold(vec![], |chain, _| {
        costs
            .cheapest((0..nlabels).filter_map(|label| extended(&chain, label)))
            .unwrap()
    })
}

fn plain_dp(costs: &mut Costs<'_>, nlabels: usize) -> Vec<usize> {
    let mut states = vec![vec![]];
    for _ in 0..nlabels {
        let best_ending_in =
            |label| costs.cheapest(states.iter().filter_map(|state| extended(state, label)));
        states = (0..nlabels).filter_map(best_ending_in).collect();
    }
    costs.cheapest(states).unwrap()
}

fn brute_force(costs: &mut Costs<'_>, nlabels: usize) -> Vec<usize> {
    let mut chains = vec![vec![]];
    for _ in 0..nlabels {
        chains = chains
            .iter()
            .flat_map(|chain| (0..nlabels).filter_map(|label| extended(chain, label)))
            .collect();
    }
    costs.cheapest(chains).unwrap()
}

/// Equal orders, or orders that tie.
fn assert_agrees<O: ChainOrderer>(
    nlabels: usize,
    orderer: fn(Margin) -> O,
    plain: fn(&mut Costs<'_>, usize) -> Vec<usize>,
) {
    for (shape, seed) in SHAPES
        .into_iter()
        .flat_map(|shape| (0..6).map(move |seed| (shape, seed)))
    {
        let margin = if seed % 3 == 2 {
            Margin::Geometric
        } else {
            Margin::Published
        };
        let mut data = random_data(shape, nlabels, seed);
        if seed == 5 {
            data = data
                .clone()
                .with_weights((0..data.nrows()).map(|row| (row % 3) as f64))
                .unwrap();
        }
        let mut costs = Costs::new(&data, margin);
        let model = ClassifierChain::params(svm())
            .order(orderer(margin))
            .fit(&data)
            .unwrap();
        let expected = plain(&mut costs, nlabels);
        let (found, least) = (costs.of_chain(model.order()), costs.of_chain(&expected));
        assert!(
            (found - least).abs() <= 1e-6 * least,
            "{shape:?}, seed {seed}: {:?} at {found}, not {expected:?} at {least}",
            model.order()
        );
    }
}

#[test]
fn pruned_greedy_is_the_plain_one() {
    assert_agrees(8, |margin| GreedyOrder::new().margin(margin), plain_greedy);
}

#[test]
fn pruned_dp_is_the_plain_one() {
    assert_agrees(7, |margin| DpOrder::new().margin(margin), plain_dp);
}

#[test]
fn pruned_dp_is_the_plain_one_with_more_candidates_than_lanes() {
    let data = random_data(Shape::ShortTexts, 12, 9);
    let model = ClassifierChain::params(svm())
        .order(DpOrder::new())
        .fit(&data)
        .unwrap();
    assert_eq!(
        model.order(),
        plain_dp(&mut Costs::new(&data, Margin::Published), 12)
    );
}

#[test]
fn exact_is_brute_force() {
    assert_agrees(5, |margin| ExactOrder::new().margin(margin), brute_force);
}

/// The same SVM under another type, which the searches can only fit in full.
struct Opaque;

impl BinaryLearner for Opaque {
    type Model = LinearModel;

    fn fit_binary(&self, task: &BinaryTask<'_>) -> Result<LinearModel> {
        svm().fit_binary(task)
    }
}

#[test]
fn a_learner_without_bounds_gets_the_same_orders() {
    let data = random_data(Shape::Tall, 5, 1);
    for preset in [presets::cc_greedy(), presets::cc_dp(), presets::cc_exact()] {
        let pruned = preset.clone().learner(svm()).fit(&data).unwrap();
        assert_eq!(
            preset.learner(Opaque).fit(&data).unwrap().order(),
            pruned.order()
        );
    }
}

#[test]
fn the_exact_order_can_beat_cc_dp() {
    let saving = |seed| {
        let data = random_data(Shape::Tall, 6, seed);
        let cost = |preset: ChainParams| preset.fit(&data).unwrap().margin_cost().unwrap();
        1.0 - cost(presets::cc_exact()) / cost(presets::cc_dp())
    };
    let savings: Vec<f64> = (0..20).map(saving).collect();
    assert!(savings.iter().all(|&saving| saving > -1e-3), "{savings:?}");
    assert!(savings.iter().any(|&saving| saving > 0.01), "{savings:?}");
}

#[test]
fn the_exact_order_refuses_too_many_labels() {
    let error = presets::cc_exact()
        .fit(&random_data(Shape::Tall, 17, 0))
        .unwrap_err();
    assert!(matches!(
        error,
        Error::LimitExceeded {
            found: 17,
            limit: 16,
            ..
        }
    ));
    assert!(error.to_string().contains("DpOrder"));
}

#[test]
fn constant_labels_cost_nothing_and_ties_go_to_the_lower_label() {
    let model = presets::cc_greedy()
        .fit(&tiny("1001 1001 0011 0011"))
        .unwrap();
    assert_eq!(model.order(), [1, 3, 0, 2]);
    assert_eq!(model.link_costs().unwrap()[..2], [0.0, 0.0]);
}

#[test]
fn threads_change_nothing() {
    for shape in SHAPES {
        let data = random_data(shape, 10, 7);
        for preset in [
            presets::cc_greedy().boxed(),
            presets::cc_dp().boxed(),
            presets::ecc(3).resample(true).boxed(),
        ] {
            let scores = |threads| {
                on_threads(threads, || {
                    preset.fit(&data).unwrap().decision_function(&data).unwrap()
                })
            };
            assert_eq!(scores(1), scores(3), "{shape:?}");
        }
    }
}

#[test]
fn a_seed_names_one_random_order_for_good() {
    let data = random_data(Shape::Tall, 6, 0);
    let order = |seed| presets::gcc(seed).fit(&data).unwrap().order().to_vec();
    assert_eq!(order(7), [4, 2, 5, 1, 3, 0]);
    assert_ne!(order(7), order(8));
}

#[test]
fn one_learner_can_order_for_another() {
    let data = random_data(Shape::Tall, 4, 0);
    let error = presets::cc_tree()
        .order(DpOrder::new())
        .fit(&data)
        .unwrap_err();
    assert!(error.to_string().contains("OrderWith"), "{error}");

    let model = presets::cc_tree()
        .order(OrderWith::new(DpOrder::new(), LinearSvm::new()))
        .fit(&data)
        .unwrap();
    assert_eq!(model.order(), presets::cc_dp().fit(&data).unwrap().order());
    assert_eq!(model.margin_cost(), None);
}

/// Gives the plan that CC-DP makes for its own data.
struct PlannedOn(MultiLabelData);

impl ChainOrderer for PlannedOn {
    fn plan(&self, _: &LinkFitter<'_>) -> Result<ChainPlan> {
        DpOrder::new().plan(&LinkFitter::new(svm(), &self.0.as_training_set()?)?)
    }
}

#[test]
fn a_searched_plan_gives_the_links_of_its_plain_order_on_any_data() -> Result<()> {
    let chain = || ClassifierChain::params(svm());
    for (shape, seed) in [(Shape::Tall, 0), (Shape::Tall, 1), (Shape::Wide, 0)] {
        let data = random_data(shape, 5, seed);
        let planned = (chain().order(PlannedOn(random_data(Shape::Tall, 5, 0)))).fit(&data)?;
        let plain = (chain().order(FixedOrder::new(planned.order().to_vec()))).fit(&data)?;
        let apart = planned.decision_function(&data)? - plain.decision_function(&data)?;
        assert!(apart.iter().all(|it| it.abs() < 1e-5), "{shape:?}");
    }
    Ok(())
}
