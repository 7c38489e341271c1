use linfa_multilabel::metrics::{Metric, ZeroDivision};
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::validation::{Folds, evaluate};
use linfa_multilabel::*;

use crate::common::hide;

/// The mean share of true labels missed over many training sets, and its standard error.
fn missed(
    method: &AnyEstimator,
    share: f64,
    prepare: impl Fn(MultiLabelData, u64) -> Result<MultiLabelData>,
) -> Result<(f64, f64)> {
    let recall = Metric::example_recall().zero_division(ZeroDivision::Skip);
    let run = |seed| {
        let all = ChainData::new(460, 8, 4).seed(seed).generate()?;
        let [train, test] = [0..160, 160..460].map(|rows| all.select_rows(&Vec::from_iter(rows)));
        let pipeline =
            Pipeline::params(method.clone()).rule(DecisionRule::new().miss_at_most(share));
        Ok(1.0 - evaluate(&pipeline.fit(&prepare(train?, seed)?)?, &test?)?.score(&recall)?)
    };
    let shares = (0..150)
        .map(run)
        .collect::<Result<ndarray::Array1<f64>>>()?;
    Ok((shares.mean().unwrap(), shares.std(1.0) / 150_f64.sqrt()))
}

#[test]
fn the_guarantee_holds_and_is_not_far_too_careful() -> Result<()> {
    let visits = |data: MultiLabelData, _| {
        let rows: Vec<usize> = (0..160).flat_map(|row| vec![row; 1 + row % 4]).collect();
        data.select_rows(&rows)?.with_groups(rows)
    };
    for (name, share) in [("pcc", 0.1), ("cc", 0.3)] {
        let method = presets::by_name(name, 0)?;
        for (case, (mean, error)) in [
            ("plain", missed(&method, share, |data, _| Ok(data))?),
            ("visits", missed(&method, share, visits)?),
            (
                "unknown",
                missed(&method, share, |data, seed| hide(&data, 0.3, seed))?,
            ),
        ] {
            println!("{name}, {case}: {mean:.3} ± {error:.3} for {share}");
            assert!(
                mean <= share + error && mean > share - 0.05,
                "{name}, {case}: {mean}"
            );
        }
    }
    Ok(())
}

#[test]
fn the_threshold_is_the_highest_that_the_bound_allows() -> Result<()> {
    let data = CcnetData::new(200).generate()?;
    let rule = DecisionRule::new()
        .miss_at_most(0.2)
        .folds(Folds::modulo(2));
    let model = Pipeline::params(presets::br_logit())
        .rule(rule)
        .fit(&data)?;
    let [held_out, rest] = [0, 1].map(|first| {
        data.select_rows(&Vec::from_iter((first..200).step_by(2)))
            .unwrap()
    });
    let (risks, y) = (
        presets::br_logit().fit(&rest)?.probabilities(&held_out)?,
        held_out.targets()?,
    );
    let bound = |threshold: f64| {
        let missed = Array2::from_shape_fn(y.dim(), |cell| {
            f64::from(y[cell] && risks[cell] <= threshold)
        });
        let rows = missed.rows().into_iter().zip(y.rows());
        let losses = rows.map(|(missed, y)| missed.sum() / y.mapv(f64::from).sum());
        let losses: Vec<f64> = losses.filter(|loss| !loss.is_nan()).collect();
        (losses.iter().sum::<f64>() + 1.0) / (losses.len() + 1) as f64
    };
    let threshold = model.thresholds().unwrap()[0];
    assert!(bound(threshold) <= 0.2 + 1e-9 && bound(threshold.next_up()) > 0.2);
    Ok(())
}

#[test]
fn a_share_that_cannot_be_promised_is_refused() -> Result<()> {
    let data = CcnetData::new(24).generate()?;
    for share in [0.1, 0.0, 1.0, f64::NAN] {
        let fit = Pipeline::params(presets::br())
            .rule(DecisionRule::new().miss_at_most(share))
            .fit(&data);
        assert!(matches!(
            fit,
            Err(Error::InvalidParameter {
                name: "miss_at_most",
                ..
            })
        ));
    }
    Ok(())
}
