use approx::assert_abs_diff_eq;
use linfa_multilabel::analysis::{LabelRisk, RiskReport};
use linfa_multilabel::metrics::Evaluation;
use linfa_multilabel::ndarray::{Array1, Array2, Axis, array};
use linfa_multilabel::synthetic::CcnetData;
use linfa_multilabel::validation::evaluate;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, sigmoid};
use crate::support::near_copies;

fn risk(truth: &Array2<bool>, risks: &Array2<f64>) -> Result<LabelRisk> {
    Ok(
        RiskReport::new(&Evaluation::new(truth, truth)?.with_probabilities(risks)?)?
            .labels
            .remove(0),
    )
}

#[test]
fn the_auc_and_its_interval_are_delongs_from_all_pairs() -> Result<()> {
    let mut random = generator(0);
    let risks = Array2::from_shape_simple_fn((90, 1), || f64::from(random.gen_range(1..12)) / 16.0);
    let truth = risks.mapv(|risk| random.gen_bool(risk));
    let of = |class| {
        Array1::from_iter(
            risks
                .iter()
                .zip(&truth)
                .filter(|it| *it.1 == class)
                .map(|it| *it.0),
        )
    };
    let (cases, controls) = (of(true), of(false));
    let wins = Array2::from_shape_fn((cases.len(), controls.len()), |(i, j)| {
        f64::from(cases[i] > controls[j]) + f64::from(cases[i] == controls[j]) / 2.0
    });
    let part = |axis| {
        wins.mean_axis(Axis(axis))
            .map(|it| it.var(1.0) / it.len() as f64)
            .unwrap()
    };
    let (auc, error) = (wins.mean().unwrap(), (part(0) + part(1)).sqrt());
    let bound = |z: f64| sigmoid((auc / (1.0 - auc)).ln() + z * error / (auc * (1.0 - auc)));

    let found = risk(&truth, &risks)?;
    assert_abs_diff_eq!(found.auc.unwrap(), auc, epsilon = 1e-12);
    assert_abs_diff_eq!(
        found.auc_interval.unwrap().0,
        bound(-1.959964),
        epsilon = 1e-7
    );
    assert_abs_diff_eq!(
        found.auc_interval.unwrap().1,
        bound(1.959964),
        epsilon = 1e-7
    );
    let brier = (&risks - truth.mapv(f64::from)).powi(2).mean().unwrap();
    assert_abs_diff_eq!(found.brier.unwrap(), brier, epsilon = 1e-12);
    assert_eq!(
        found.calibration.iter().map(|bin| bin.rows).sum::<usize>(),
        90
    );
    Ok(())
}

#[test]
fn calibration_tells_true_risks_from_bold_ones() -> Result<()> {
    let mut random = generator(1);
    let scores = Array2::from_shape_simple_fn((20_000, 1), || random.gen_range(-4.0..1.0));
    let truth = scores.mapv(|score| random.gen_bool(sigmoid(score)));
    let honest = risk(&truth, &scores.mapv(sigmoid))?;
    assert_abs_diff_eq!(honest.calibration_slope.unwrap(), 1.0, epsilon = 0.05);
    assert_abs_diff_eq!(honest.observed_over_expected.unwrap(), 1.0, epsilon = 0.03);
    assert!(
        honest
            .calibration
            .iter()
            .all(|it| it.rows == 2000 && (it.observed - it.predicted).abs() < 0.04)
    );
    let bold = risk(&truth, &(2.0 * scores).mapv(sigmoid))?;
    assert_abs_diff_eq!(bold.calibration_slope.unwrap(), 0.5, epsilon = 0.03);
    Ok(())
}

#[test]
fn copies_in_groups_do_not_narrow_the_interval() -> Result<()> {
    let model = presets::pcc().fit(&CcnetData::new(200).generate()?)?;
    let test = CcnetData::new(150).seed(1).generate()?;
    let (copies, keys) = near_copies(&test, 0.0)?;
    let width = |data: &MultiLabelData| -> Result<f64> {
        let (low, high) = RiskReport::new(&evaluate(&model, data)?)?.labels[0]
            .auc_interval
            .unwrap();
        Ok(high - low)
    };
    assert_abs_diff_eq!(width(&copies)? / width(&test)?, 0.5, epsilon = 0.02);
    assert_abs_diff_eq!(
        width(&copies.with_groups(keys)?)?,
        width(&test)?,
        epsilon = 1e-9
    );
    Ok(())
}

#[test]
fn a_figure_that_the_rows_cannot_give_is_absent() -> Result<()> {
    let truth = array![
        [Some(0), None, Some(1)],
        [Some(0), None, Some(0)],
        [None, None, Some(0)]
    ];
    let bare = Evaluation::new(&truth, Array2::<bool>::default((3, 3)))?;
    assert!(matches!(
        RiskReport::new(&bare),
        Err(Error::Unsupported { .. })
    ));
    let values = array![[0.0, 0.5, 1.0], [0.0, 0.5, 0.0], [0.3, 0.5, 0.0]];
    let report = RiskReport::new(&bare.clone().with_probabilities(&values)?)?;
    let figures = report
        .labels
        .iter()
        .map(|it| (it.rows, it.auc, it.auc_interval, it.brier));
    assert!(figures.eq([
        (2, None, None, Some(0.0)),
        (0, None, None, None),
        (3, Some(1.0), None, Some(0.0))
    ]));
    assert!(!report.to_string().contains("NaN"));
    let ranked = &RiskReport::new(&bare.with_scores(&values)?)?.labels[2];
    assert_eq!((ranked.auc, ranked.brier), (Some(1.0), None));
    Ok(())
}

#[test]
fn calibration_intervals_cover_true_risks_also_in_groups() -> Result<()> {
    use crate::simulation::{Design, STRONG};
    const DRAWS: u64 = 100;
    for visits in [1, 5] {
        let design = Design {
            visits,
            within_groups: 0.6,
            labels: 1,
            features: 36,
            weight: 0.4,
            ..STRONG
        };
        let large = Design {
            rows: 40_000,
            ..design
        }
        .draw(DRAWS)?;
        let model = presets::br_logit().fit(&large)?;
        let (mut covered, mut counts) = ([0; 3], [0; 3]);
        for seed in 0..DRAWS {
            let risk = RiskReport::new(&validation::evaluate(
                &model,
                &design
                    .draw(seed)?
                    .with_groups((0..500).map(|row| row / visits + 100_000))?,
            )?)?
            .labels
            .remove(0);
            let bins = risk
                .calibration
                .iter()
                .map(|bin| (2, bin.interval, bin.predicted));
            let whole = [
                risk.calibration_slope_interval,
                risk.observed_over_expected_interval,
            ];
            for (kind, (low, high), truth) in
                (0..2).map(|at| (at, whole[at].unwrap(), 1.0)).chain(bins)
            {
                covered[kind] += usize::from((low..high).contains(&truth));
                counts[kind] += 1;
            }
        }
        assert!(
            (0..3).all(|at| 100 * covered[at] >= 90 * counts[at]),
            "{covered:?} of {counts:?}"
        );
        assert!(100 * covered[2] <= 98 * counts[2]);
    }
    Ok(())
}

#[test]
fn a_net_benefit_is_the_true_flags_less_the_weighted_false_ones() -> Result<()> {
    let data = synthetic::CcnetData::new(200).generate()?;
    let held_out = validation::evaluate(&presets::br_logit().fit(&data)?, &data)?;
    let (risks, truth) = (held_out.probabilities().unwrap(), data.targets()?);
    let curve = RiskReport::new(&held_out)?.labels.remove(1).net_benefits;
    assert!(curve.len() > 20);
    for point in curve {
        let worth = |row| {
            if truth[[row, 1]] {
                1.0
            } else {
                -point.threshold / (1.0 - point.threshold)
            }
        };
        let flagged = (0..200).filter(|&row| risks[[row, 1]] >= point.threshold);
        assert!((point.of_model - flagged.map(worth).sum::<f64>() / 200.0).abs() < 1e-9);
        assert!((point.of_all - (0..200).map(worth).sum::<f64>() / 200.0).abs() < 1e-9);
    }
    Ok(())
}
