//! A fit warns of an inference that does not suit its data.

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The one feature says nothing about the labels, which each have this `prevalence`.
fn noise(nlabels: usize, prevalence: f64) -> MultiLabelData {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let x = Array2::from_shape_simple_fn((400, 1), || random.gen_range(-1.0..1.0));
    let y = Array2::from_shape_simple_fn((400, nlabels), || random.gen_bool(prevalence));
    MultiLabelData::new(x, &y).unwrap()
}

#[test]
fn forcing_a_label_on_mostly_unlabelled_rows_is_warned_of() {
    let (data, forcing) = (
        noise(2, 0.02),
        presets::auto_f1().zero_division(metrics::ZeroDivision::Zero),
    );
    let rows = data.targets().unwrap().rows().into_iter();
    let empty = rows.filter(|row| row.iter().all(|&on| !on)).count();
    let warnings = forcing.fit(&data).unwrap().warnings();
    let [Warning::UnlabelledRows { share, .. }] = warnings[..] else {
        panic!("{warnings:?}")
    };
    assert_eq!(share, empty as f64 / 400.0);
    assert!(warnings[0].to_string().contains("default rule"));

    let by_thresholds = Pipeline::params(forcing.clone()).rule(DecisionRule::new().threshold(0.5));
    for (quiet, data) in [
        (presets::auto_f1().boxed(), &data),
        (presets::auto_subset().boxed(), &data),
        (by_thresholds.boxed(), &data),
        (forcing.boxed(), &noise(2, 0.6)),
    ] {
        assert_eq!(quiet.fit(data).unwrap().warnings(), []);
    }
}

#[test]
fn an_exact_search_that_will_fail_is_warned_of() {
    let params = presets::pcc().inference(Inference::exact().max_nodes(2000));
    let data = noise(40, 0.5);
    let model = params.fit(&data).unwrap();
    let warnings = model.warnings();
    let [Warning::SearchOverBudget { row, .. }] = warnings[..] else {
        panic!("{warnings:?}")
    };
    assert!(warnings[0].to_string().contains("beam"));
    assert!(
        model
            .try_predict(&data.select_rows(&[row]).unwrap())
            .is_err()
    );
    assert_eq!(
        model
            .with_inference(Inference::beam(16))
            .unwrap()
            .warnings(),
        []
    );

    let data = noise(40, 0.03);
    let model = params.fit(&data).unwrap();
    assert_eq!(model.warnings(), []);
    model.try_predict(&data).unwrap();
}
