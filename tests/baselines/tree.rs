use linfa_multilabel::baselines::LabelPowerset;
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::*;

use crate::common::assert_within;
use crate::{dense, sparse, table};

fn unpruned() -> DecisionTree {
    DecisionTree::new().complexity(0.0).min_leaf(1)
}

fn fit(tree: DecisionTree, data: &MultiLabelData) -> BinaryRelevance {
    BinaryRelevance::params(tree).fit(data).unwrap()
}

fn first_tree(model: &BinaryRelevance) -> &TreeModel {
    model.links()[0].downcast_ref().unwrap()
}

fn errors(model: &dyn MultiLabelModel, data: &MultiLabelData) -> Array2<bool> {
    model.try_predict(data).unwrap() ^ data.targets().unwrap()
}

fn count<'a>(wrong: impl IntoIterator<Item = &'a bool>) -> usize {
    wrong.into_iter().filter(|&&wrong| wrong).count()
}

#[test]
fn training_errors_equal_scikit_learns() {
    // From sklearn_tree.py with scikit-learn 1.9.1: depth, leaf, then the rows that are wrong
    // for each label and for the label sets.
    let reference = [
        (1, 1, [171, 161, 348]),
        (2, 1, [171, 145, 295]),
        (3, 1, [151, 133, 262]),
        (4, 10, [124, 131, 238]),
        (30, 25, [132, 140, 252]),
        (30, 1, [0, 0, 0]),
    ];
    let (x, y) = table();
    for data in [dense(&x, &y), sparse(&x, &y)] {
        for (depth, leaf, expected) in reference {
            let tree = unpruned().max_depth(depth).min_leaf(leaf);
            let wrong = errors(&fit(tree.clone(), &data), &data);
            let sets = errors(&LabelPowerset::params(tree).fit(&data).unwrap(), &data);
            let either = &sets.column(0) | &sets.column(1);
            let found = [
                count(wrong.column(0)),
                count(wrong.column(1)),
                count(&either),
            ];
            assert_eq!(found, expected, "depth {depth}, leaf {leaf}");
        }
    }
}

#[test]
fn every_function_of_three_bits_is_learnt() {
    let x = Array2::from_shape_fn((8, 3), |(row, bit)| (row >> bit & 1) as f64);
    let y = Array2::from_shape_fn((8, 256), |(row, function)| function >> row & 1 == 1);
    let data = dense(&x, &y);
    assert_eq!(
        count(&errors(&presets::br_tree().fit(&data).unwrap(), &data)),
        0
    );
}

#[test]
fn a_chain_splits_on_its_parents() {
    let (x, mut y) = table();
    y.outer_iter_mut().for_each(|mut row| row[1] = !row[0]);
    let chain = presets::cc_tree().fit(&dense(&x, &y)).unwrap();
    assert_eq!(chain.links()[1].model().used_inputs().unwrap(), [x.ncols()]);
    let predicted = chain.try_predict(&x).unwrap();
    assert!(predicted.outer_iter().all(|row| row[0] != row[1]));
}

#[test]
fn close_and_extreme_values_are_told_apart() {
    let pairs = [
        [f64::from(200.00002f32), f64::from(200.00003f32)],
        [1.0f64.next_down(), 1.0],
        [f64::MAX.next_down(), f64::MAX],
        [f64::MIN, f64::MAX],
        [0.0, 5e-324],
        [-5e-324, -0.0],
    ];
    for [low, high] in pairs {
        let data = dense(&array![[low], [high]], &array![[false], [true]]);
        assert_eq!(count(&errors(&fit(unpruned(), &data), &data)), 0, "{low}");
    }
}

#[test]
fn ties_go_to_the_lower_feature() {
    let data = dense(
        &array![[0.0, -1.0, 0.0], [0.0, 5.0, 1.0]],
        &array![[false], [true]],
    );
    assert_eq!(fit(unpruned(), &data).selected_features(), [1]);
}

#[test]
fn a_very_deep_tree_needs_no_stack() {
    let x = Array2::from_shape_fn((3000, 1), |(row, _)| row as f64);
    let data = dense(&x, &x.mapv(|value| value % 2.0 == 0.0));
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .stack_size(128 << 10);
    let model = threads
        .build()
        .unwrap()
        .install(|| fit(unpruned().max_depth(usize::MAX), &data));
    assert_eq!(first_tree(&model).depth(), 2999);
    assert_eq!(count(&errors(&model, &data)), 0);
}

#[test]
fn pruning_keeps_the_splits_that_repay_their_price() {
    // Of ten errors, one split mends nine. The last takes two more splits.
    let x = Array2::from_shape_fn((30, 1), |(row, _)| row as f64);
    let data = dense(&x, &x.mapv(|value| value < 9.0 || value == 20.0));
    for (complexity, nleaves) in [(0.049, 4), (0.051, 2), (0.89, 2), (0.91, 1)] {
        let model = fit(unpruned().complexity(complexity), &data);
        assert_eq!(first_tree(&model).nleaves(), nleaves, "{complexity}");
    }
    let found = fit(unpruned().complexity(0.1), &data).probabilities(&array![[0.0], [29.0]]);
    assert_within(&found.unwrap(), &array![[9.5 / 10.0], [1.5 / 22.0]], 1e-12);
}

#[test]
fn a_weight_counts_as_copies() {
    let (x, y) = table();
    let copies: Vec<usize> = (0..600).flat_map(|row| vec![row; row % 4]).collect();
    let copied = dense(&x, &y).select_rows(&copies).unwrap();
    let weighted = dense(&x, &y)
        .with_weights((0..600).map(|row| f64::from(row % 4)))
        .unwrap();
    for method in [presets::cc_tree().boxed(), presets::lp_tree().boxed()] {
        let scores = |data| method.fit(data).unwrap().decision_function(&x).unwrap();
        assert_within(&scores(&copied), &scores(&weighted), 1e-12);
    }
}

#[test]
fn equal_small_weights_change_nothing() {
    let (x, y) = table();
    let scores = |weight: f64| {
        let data = dense(&x, &y).with_weights(vec![weight; 600]).unwrap();
        fit(DecisionTree::new(), &data)
            .decision_function(&x)
            .unwrap()
    };
    assert_within(&scores(1.0), &scores(1e-200), 1e-9);
}

#[test]
fn powerset_predicts_the_commonest_set_and_not_the_commonest_labels() {
    let y = array![[1, 1, 0], [0, 1, 1], [1, 0, 0], [1, 0, 0], [0, 1, 0]];
    let data = MultiLabelData::new(Array2::<f64>::ones((5, 1)), &y).unwrap();
    let (model, x) = (presets::lp_tree().fit(&data).unwrap(), array![[1.0]]);
    assert_eq!(model.try_predict(&x).unwrap(), array![[true, false, false]]);
    assert_within(
        &model.probabilities(&x).unwrap(),
        &array![[0.6, 0.6, 0.2]],
        1e-12,
    );
    assert!(model.selected_features().is_empty());
}

#[test]
fn balanced_classes_are_row_weights() {
    let (x, y) = table();
    let y = Array2::from_shape_fn((y.nrows(), 1), |(row, _)| y[[row, 0]] && y[[row, 1]]);
    let (data, tree) = (dense(&x, &y), DecisionTree::new().max_depth(4));
    let sizes = [y.len() - count(&y), count(&y)];
    let weight = |&y: &bool| 1.0 / sizes[usize::from(y)] as f64 * (x.nrows() as f64 / 2.0);
    let weighted = data.clone().with_weights(y.iter().map(weight)).unwrap();
    let scores = |tree, data| fit(tree, data).decision_function(&x).unwrap();
    let balanced = tree.clone().balanced(true);
    assert_within(
        &scores(balanced.clone(), &data),
        &scores(tree.clone(), &weighted),
        1e-9,
    );
    assert_ne!(scores(balanced.clone(), &data), scores(tree.clone(), &data));

    let sets = |tree, data| {
        LabelPowerset::params(tree)
            .fit(data)
            .unwrap()
            .try_predict(&x)
            .unwrap()
    };
    assert_eq!(sets(balanced, &data), sets(tree, &weighted));
}
