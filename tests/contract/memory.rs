//! What is allocated, counted on the one thread that does the work.

use allocation_counter::AllocationInfo;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;

use crate::common::on_threads;
use crate::{data, learner, table, zero_model};

pub(crate) fn measure<T: Send>(work: impl FnOnce() -> T + Send) -> (T, AllocationInfo) {
    on_threads(1, || {
        let mut result = None;
        let info = allocation_counter::measure(|| result = Some(work()));
        (result.unwrap(), info)
    })
}

#[test]
fn marginals_from_trees_allocate_nothing_per_prefix() {
    let data = data(300, 20, 24);
    let model = ClassifierChain::params(DecisionTree::new())
        .fit(&data)
        .unwrap();
    let row = data.select_rows(&[0]).unwrap();
    let allocations = |samples| {
        let model = model
            .clone()
            .with_inference(Inference::marginal().samples(samples))
            .unwrap();
        measure(|| model.probabilities(&row).unwrap()).1.count_total
    };
    // Over 100,000 more prefixes, for which five buffers double ten more times.
    let (few, many) = (allocations(16), allocations(16 << 10));
    assert!(many <= few + 5 * 10, "{few} and {many}");
}

#[test]
fn a_tree_link_does_not_copy_x() {
    let (x, y) = table(500, 400, 2);
    let data = TrainingSet::new(&x, &y).unwrap();
    let fitter = LinkFitter::new(DecisionTree::new(), &data).unwrap();
    fitter.fit_link(0, &[]).unwrap();
    let (link, used) = measure(|| fitter.fit_link(1, &[0]).unwrap());
    assert!(link.downcast_ref::<TreeModel>().unwrap().depth() > 2);
    assert!(used.bytes_max < x.len() as u64 * 8 / 20, "{used:?}");
}

#[test]
fn dense_weights_are_held_once() {
    let data = data(10, 5000, 16);
    let ones = learner(|task| Ok(LinearModel::new(vec![1.0; task.inputs().ncols()], 0.0)));
    let params = BinaryRelevance::params(ones);
    let (_model, used) = measure(|| params.fit(&data).unwrap());
    let training_means = 5000 * 16;
    assert!(
        used.bytes_current - training_means < 16 * 5000 * 8 * 11 / 10,
        "{used:?}"
    );
}

#[test]
fn sparse_weights_and_labels_stay_sparse() {
    const SIZE: usize = 3000;
    let x = FeatureMatrix::from(sprs::CsMat::<f64>::eye(SIZE));
    let y = Array2::from_shape_fn((SIZE, SIZE), |(row, label)| row == label);
    let data = MultiLabelData::new(x, &y).unwrap();
    let params = BinaryRelevance::params(learner(|task| {
        zero_model(task)?.with_sparse_weights(SIZE, [(task.label(), 1.0)])
    }));
    let (model, used) = measure(|| params.fit(&data).unwrap());
    assert!(used.bytes_max < y.len() as u64 / 3, "{used:?}");
    let rows = data.select_rows(&[7, 2999]).unwrap();
    assert_eq!(model.try_predict(&rows).unwrap(), rows.targets().unwrap());
}

#[test]
fn logistic_models_do_not_widen_singles() {
    let (doubles, y) = table(600, 1000, 2);
    let mut x = doubles.mapv(|value| value as f32);
    // Such an offset is taken off the feature.
    x.column_mut(5).mapv_inplace(|value| value + 1e4);
    let rough = Logistic::new().tolerance(0.1);
    let methods = [
        BinaryRelevance::params(Logistic::new()).boxed(),
        presets::pcc().boxed(),
        presets::epcc(0).learner(rough).chains(2).boxed(),
        presets::auto_f1().chains(2).boxed(),
        presets::auto_subset().chains(1).boxed(),
    ];
    let (owned, view) = (MultiLabelData::new(x.clone(), &y).unwrap(), x.view());
    let borrowed = TrainingSet::new(&view, &y).unwrap();
    #[cfg(feature = "linfa-0_8")]
    let of_linfa = linfa::Dataset::new(x.clone(), y.clone());
    let sources: &[(&(dyn AsTrainingSet + Sync), &(dyn AsFeatures + Sync))] = &[
        (&owned, &owned),
        (&borrowed, &view),
        #[cfg(feature = "linfa-0_8")]
        (&of_linfa, &of_linfa),
    ];
    for (method, &(data, rows)) in methods.iter().zip(sources.iter().cycle()) {
        let ((), used) = measure(|| {
            let model = method.fit(data).unwrap();
            model.try_predict(rows).unwrap();
            model.probabilities(rows).unwrap();
        });
        assert!(used.bytes_max < x.len() as u64 * 4, "{method:?}: {used:?}");
    }
}
