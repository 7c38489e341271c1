use linfa_0_9::prelude::*;
use linfa_multilabel::presets;

use crate::support::{column, labels};

#[test]
fn fit_and_predict_are_implemented() {
    let data = Dataset::new(column(), labels("10 10 01 01"));
    let model = Fit::fit(&presets::cc_dp(), &data).unwrap();
    assert_eq!(model.predict(data.records()), data.targets());
    assert_eq!(
        presets::br().fit(&data).unwrap().predict(&data),
        data.targets()
    );
}
