//! The rule `min_precision`, on rows whose true probabilities are known.

use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, generator};
use crate::support::Echo;

const LABELS: usize = 4;

/// A label is present with the probability of its feature, which is uniform from 0 to 1. So the precision above a
/// threshold t is (1 + t)/2. The rows come in groups of `size`, in which `are_alike` makes all the labels nearly one.
fn rows(ngroups: usize, size: usize, are_alike: bool, seed: u64) -> MultiLabelData {
    let (mut random, shape) = (generator(seed), (ngroups * size, LABELS));
    let mut draws = || {
        let each = Array2::from_shape_simple_fn(shape, || random.gen_range(0.0..1.0));
        let shared = Array2::from_shape_fn(shape, |(row, _)| each[[row / size * size, 0]]);
        if are_alike {
            shared * 0.9999 + each * 1e-4
        } else {
            each
        }
    };
    let x = draws();
    let y = (&x - draws()).mapv(|gap| gap > 0.0);
    let data = MultiLabelData::new(x, &y).unwrap();
    data.with_groups((0..shape.0).map(|row| row / size))
        .unwrap()
}

/// The scores are the features less one half.
fn fit(rule: DecisionRule, data: &MultiLabelData) -> Result<Pipeline> {
    Pipeline::params(Echo)
        .rule(rule.basis(Basis::Scores))
        .fit(data)
}

#[test]
fn the_precision_holds_at_its_confidence_and_is_not_far_exceeded() -> Result<()> {
    const RUNS: u64 = 150;
    for (size, are_alike, confidence) in [
        (1, false, 0.9),
        (1, true, 0.9),
        (3, true, 0.9),
        (1, true, 0.5),
    ] {
        let rule = DecisionRule::new()
            .min_precision(0.8)
            .confidence(confidence);
        let (mut failures, mut recall) = (0.0, 0.0);
        for seed in 0..RUNS {
            let model = fit(rule.clone(), &rows(1600, size, are_alike, seed))?;
            let threshold = (model.thresholds().unwrap()[0] + 0.5).min(1.0);
            failures += f64::from((1.0 + threshold) / 2.0 < 0.8) / RUNS as f64;
            recall += (1.0 - threshold * threshold) / RUNS as f64;
        }
        // The best threshold has a recall of 0.64.
        assert!(
            failures <= 1.0 - confidence && recall > if are_alike { 0.2 } else { 0.4 },
            "{size}: {failures}, {recall}"
        );
    }
    Ok(())
}

#[test]
fn without_evidence_the_model_abstains_and_says_so() -> Result<()> {
    let rule = || DecisionRule::new().min_precision(0.9);
    let noise = MultiLabelData::new(
        rows(2000, 1, false, 0).records().clone(),
        rows(2000, 1, false, 1).targets()?,
    )?;
    for data in [rows(40, 1, false, 0), noise] {
        let model = fit(rule(), &data)?;
        assert!(!model.try_predict(&data)?.iter().any(|&it| it));
        assert_eq!(model.warnings(), [Warning::Abstains]);
    }
    assert_eq!(fit(rule(), &rows(4000, 1, false, 0))?.warnings(), []);
    Ok(())
}

#[test]
fn settings_that_cannot_hold_are_refused() {
    let (rule, data) = (DecisionRule::new, rows(40, 1, false, 0));
    assert_refused(fit(rule().min_precision(90.0), &data), "min_precision");
    assert_refused(fit(rule().min_precision(f64::NAN), &data), "min_precision");
    assert_refused(
        fit(rule().min_precision(0.9).confidence(1.0), &data),
        "confidence",
    );
    assert_refused(
        fit(rule().miss_at_most(0.2).confidence(0.9), &data),
        "only with `min_precision`",
    );
    assert_refused(
        fit(rule().min_precision(0.9).at_least_one(true), &data),
        "at_least_one",
    );
}
