//! Looking for a patient in boosted trees, by intersecting the leaves that raise the scores of their labels.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::{Array2, Axis};
use linfa_multilabel::transform::Impute;
use linfa_multilabel::*;
use rand::Rng;

use crate::bytes_of;
use crate::common::{generator, shared};
use crate::decoded::{File, NonLinear, Region};

const PATIENTS: usize = 600;
const MEASUREMENTS: usize = 12;

struct Leaf {
    label: usize,
    parents: Vec<usize>,
    step: f64,
    region: Region,
}

/// With the largest step first.
fn leaves(file: &[u8], nfeatures: usize) -> Vec<Leaf> {
    let mut leaves = Vec::new();
    for ((label, parents, _), link) in File::parse(file).non_linear_links() {
        let NonLinear::Boosted(trees, _) = link else {
            continue;
        };
        for (nodes, _, steps) in trees {
            let regions = Region::of_leaves(nodes, nfeatures + parents.len());
            leaves.extend(steps.iter().zip(regions).map(|(&step, region)| Leaf {
                label: *label,
                parents: parents.clone(),
                step,
                region,
            }));
        }
    }
    leaves.sort_by(|a, b| b.step.total_cmp(&a.step));
    leaves
}

/// Whether the leaves that favour this patient's labels, intersected in turn, ever hold that patient alone.
/// A real attacker would know neither the labels nor when to stop.
fn is_singled_out(leaves: &[Leaf], x: &Array2<f64>, y: &Array2<bool>, patient: usize) -> bool {
    let mut region = Region(vec![(f64::MIN, f64::MAX); x.ncols()]);
    let mut inside = Vec::from_iter(0..x.nrows());
    for leaf in leaves
        .iter()
        .filter(|it| it.step > 0.0 && y[[patient, it.label]])
    {
        let parents = Vec::from_iter(leaf.parents.iter().map(|&it| f64::from(y[[patient, it]])));
        if Region(leaf.region.0[x.ncols()..].to_vec()).holds(&parents) {
            region = region.intersection(&leaf.region).unwrap_or(region);
            inside.retain(|&row| region.holds(x.row(row).as_slice().unwrap()));
        }
        if inside.len() <= 1 {
            break;
        }
    }
    inside == [patient]
}

/// Each label is in so many rows: those that have most of one measurement plus this much noise.
fn patients(sizes: &[usize], noise: f64, seed: u64) -> (Array2<f64>, Array2<bool>) {
    let mut random = generator(seed);
    let x = Array2::from_shape_simple_fn((PATIENTS, MEASUREMENTS), || random.gen_range(0.0..1.0));
    let mut y = Array2::from_elem((PATIENTS, sizes.len()), false);
    for (label, &size) in sizes.iter().enumerate() {
        let risk = |row| (x[[row, label]] + noise * random.gen_range(0.0..1.0), row);
        let mut risks = Vec::from_iter((0..PATIENTS).map(risk));
        risks.sort_by(|a, b| b.0.total_cmp(&a.0));
        risks[..size].iter().for_each(|it| y[[it.1, label]] = true);
    }
    (x, y)
}

fn found(learner: &BoostedTrees, x: &Array2<f64>, y: &Array2<bool>, min_support: usize) -> usize {
    let data = TrainingSet::new(x, y)
        .unwrap()
        .with_min_support(min_support)
        .unwrap();
    let model = BinaryRelevance::params(learner.clone()).fit(&data).unwrap();
    let leaves = leaves(&bytes_of(&model), x.ncols());
    (0..x.nrows())
        .filter(|&row| is_singled_out(&leaves, x, y, row))
        .count()
}

#[test]
fn no_one_with_a_rare_label_is_found_even_without_early_stopping() {
    let learner = BoostedTrees::new().trees(50).early_stopping(None);
    let (x, y) = patients(&[1, 1, 2, 2, 3, 4, 5], 1.0, 0);
    assert!(found(&learner, &x, &y, 1) >= 3);
    assert_eq!(found(&learner, &x, &y, 5), 0);
}

#[test]
fn a_label_that_the_features_do_not_predict_gets_no_trees() {
    let (x, y) = patients(&[6, 8, 12, 20, 40, 120], 1e6, 1);
    let model =
        BinaryRelevance::params(BoostedTrees::new()).fit(&TrainingSet::new(&x, &y).unwrap());
    assert!(leaves(&bytes_of(&model.unwrap()), MEASUREMENTS).is_empty());
    assert!(found(&BoostedTrees::new().early_stopping(None), &x, &y, 1) > 0);
}

#[test]
fn every_leaf_has_five_patients_of_the_class_that_it_favours() {
    let (x, y) = patients(&[8, 30, 200, 590], 0.3, 2);
    // Some patients have six rows: as copies, or as visits that differ a little.
    let of_row =
        Vec::from_iter((0..PATIENTS).flat_map(|it| vec![it; if it % 3 == 0 { 6 } else { 1 }]));
    let (copies, y, mut random) = (
        x.select(Axis(0), &of_row),
        y.select(Axis(0), &of_row),
        generator(3),
    );
    let visits = copies.mapv(|value| value + random.gen_range(0.0..0.01));
    let params = ClassifierChain::params(
        BoostedTrees::new()
            .trees(30)
            .min_leaf(1)
            .early_stopping(None),
    );
    for (x, groups) in [(&copies, None), (&visits, Some(&of_row))] {
        let mut data = TrainingSet::new(x, &y).unwrap();
        if let Some(groups) = groups {
            data = data.with_groups(groups).unwrap();
        }
        let leaves = leaves(&bytes_of(&params.fit(&data).unwrap()), MEASUREMENTS);
        assert!(leaves.len() > 500);
        for leaf in leaves.iter().filter(|leaf| leaf.step != 0.0) {
            let is_counted = |&row: &usize| {
                let parents = leaf.parents.iter().map(|&it| f64::from(y[[row, it]]));
                y[[row, leaf.label]] == (leaf.step > 0.0)
                    && leaf
                        .region
                        .holds(&Vec::from_iter(x.row(row).iter().copied().chain(parents)))
            };
            let mut inside =
                Vec::from_iter((0..x.nrows()).filter(is_counted).map(|row| of_row[row]));
            inside.dedup();
            assert!(inside.len() >= 5, "label {}: {inside:?}", leaf.label);
        }
    }
}

/// The forest of 0.2.0 gave away all 74.
#[test]
#[ignore = "needs the benchmark files"]
fn hardly_any_infarction_patient_with_a_label_set_of_their_own_is_found() {
    let options = io::ReadOptions::new().id("patient").label_count(-12);
    let table = options.read(shared("data/infarction.csv")).unwrap();
    let filling = Pipeline::params(presets::br())
        .step(Impute::median())
        .fit(&table)
        .unwrap();
    let (x, y) = (
        filling.transform(&table).unwrap().to_dense(),
        table.targets().unwrap(),
    );
    let model = presets::auto(Metric::macro_auc())
        .fit(&TrainingSet::new(&x, y).unwrap())
        .unwrap();
    let leaves = leaves(&bytes_of(&model), x.ncols());
    let is_alone = |&row: &usize| y.outer_iter().filter(|set| *set == y.row(row)).count() == 1;
    let alone = Vec::from_iter((0..x.nrows()).filter(is_alone));
    let found = alone
        .iter()
        .filter(|&&row| is_singled_out(&leaves, &x, y, row))
        .count();
    println!(
        "{found} of {} found, in {} leaves",
        alone.len(),
        leaves.len()
    );
    assert!(
        leaves.len() > 100 && alone.len() == 74 && found <= 1,
        "{found}"
    );
}
