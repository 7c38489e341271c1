use approx::assert_relative_eq;
use linfa_multilabel::analysis::{OddsRatios, rare_features};
use linfa_multilabel::ndarray::{Array2, s};
use linfa_multilabel::synthetic::CcnetData;
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::*;

use crate::common::hide;
use crate::support::near_copies;

fn odds(method: impl Estimator, data: &MultiLabelData) -> Result<OddsRatios> {
    OddsRatios::new(&method.train(&data.as_training_set()?)?, data)
}

#[test]
fn a_two_by_two_table_gives_the_ratio_with_a_half_in_each_cell() -> Result<()> {
    for counts in [[40, 10, 12, 18], [50, 7, 0, 4]] {
        let cells: Vec<usize> = (0..4).flat_map(|cell| vec![cell; counts[cell]]).collect();
        let x = Array2::from_shape_fn((cells.len(), 1), |(row, _)| (cells[row] / 2) as f64);
        let y = Array2::from_shape_fn((cells.len(), 1), |(row, _)| cells[row] % 2);
        let report = odds(presets::br_logit(), &MultiLabelData::new(x, &y)?)?;
        let [a, b, c, d] = counts.map(|count| count as f64 + 0.5);
        let (ratio, spread) = (
            a * d / (b * c),
            (1.959964 * (1. / a + 1. / b + 1. / c + 1. / d).sqrt()).exp(),
        );
        let found = &report.labels[0].features[0];
        assert_relative_eq!(found.ratio, ratio, max_relative = 1e-5);
        assert_relative_eq!(found.interval.0, ratio / spread, max_relative = 1e-5);
        assert_relative_eq!(found.interval.1, ratio * spread, max_relative = 1e-5);
        assert_eq!(
            (found.rows, found.events),
            (counts[2] + counts[3], counts[3])
        );
        let warnings = report.to_string().matches("warning:").count();
        assert_eq!(warnings, usize::from(found.rows < 10));
        let alone = report.labels[0].to_string();
        assert!(alone.contains("not corrected for selection"));
        assert!(report.to_string().starts_with(&alone));
    }
    Ok(())
}

#[test]
fn intervals_cover_the_true_ratio_also_with_copies_and_unknown_labels() -> Result<()> {
    let mut covered = [0; 3];
    for seed in 0..50 {
        let data = CcnetData::new(250).seed(seed).generate()?;
        let data = MultiLabelData::new(
            data.records().to_dense().slice_move(s![.., ..4]),
            data.targets()?,
        )?;
        let (copies, keys) = near_copies(&data, 0.01)?;
        for (case, data) in [copies.with_groups(keys)?, hide(&data, 0.3, seed)?, data]
            .iter()
            .enumerate()
        {
            let report = odds(presets::cc_logit(), data)?;
            for ratio in report.labels.iter().flat_map(|label| &label.features) {
                let truth = f64::from(ratio.input.index < 3).exp();
                covered[case] += usize::from(ratio.interval.0 < truth && truth < ratio.interval.1);
            }
        }
    }
    assert!(
        covered.iter().all(|count| (740..=780).contains(count)),
        "{covered:?} of 800"
    );
    Ok(())
}

#[test]
fn ratios_are_in_own_units_whatever_the_steps() -> Result<()> {
    let data = CcnetData::new(300).generate()?;
    let plain = odds(presets::short_list(), &data)?;
    let mut x = data.records().to_dense();
    x.column_mut(0).mapv_inplace(|value| 60.0 + 12.0 * value);
    x.column_mut(1).mapv_inplace(|value| 3e-9 * value);
    let scaled = Pipeline::params(presets::short_list())
        .step(Impute::median())
        .step(Scale::standard());
    let report = odds(
        scaled.clone(),
        &MultiLabelData::new(x.clone(), data.targets()?)?,
    )?;
    for (plain, own) in plain.labels.iter().zip(&report.labels) {
        assert_eq!(own.parents.len(), own.label.index);
        assert_relative_eq!(
            own.features[0].ratio.powi(12),
            plain.features[0].ratio,
            max_relative = 1e-6
        );
        assert_relative_eq!(
            own.features[1].ratio.powi(3),
            plain.features[1].ratio,
            max_relative = 1e-6
        );
        assert_eq!(
            [&*own.features[0].contrast, &own.features[1].contrast],
            ["per 1", "per 1e-9"]
        );
        #[cfg(feature = "plot")]
        assert!(plot::odds_ratios(own)?.contains(", per 10\n"));
    }
    x.slice_mut(s![..20, 2]).fill(f64::NAN);
    let third = &odds(scaled, &MultiLabelData::new(x, data.targets()?)?)?.labels[0].features[2];
    assert_eq!((third.rows, third.missing), (280, 20));
    Ok(())
}

#[test]
fn what_has_no_ratio_is_said() -> Result<()> {
    let data = CcnetData::new(40).generate()?;
    let (mut x, mut y) = (
        data.records().to_dense().slice_move(s![.., ..6]),
        data.targets()?.clone(),
    );
    let doubled = 2.0 * &x.column(0);
    x.column_mut(5).assign(&doubled);
    y.column_mut(3).fill(false);
    let report = odds(presets::br_logit(), &MultiLabelData::new(x, &y)?)?;
    assert_eq!(report.labels[0].features.len(), 5);
    assert!(
        report.labels[0].notes[0].contains("unstable")
            && report.labels[0].notes[1].ends_with(": 5.")
    );
    assert!(report.labels[3].features.is_empty());
    let wide = synthetic::ChainData::new(30, 201, 2).generate()?;
    assert!(matches!(
        odds(presets::br(), &wide),
        Err(Error::LimitExceeded { found: 201, .. })
    ));
    Ok(())
}

#[test]
fn a_rare_feature_is_counted_in_recorded_values_and_in_groups() -> Result<()> {
    let x = Array2::from_shape_fn((100, 4), |(row, feature)| match feature {
        0 => f64::from(row < 12),
        1 => 5.0 + f64::from(row < 3),
        2 if row >= 4 => f64::NAN,
        _ => row as f64,
    });
    let data = MultiLabelData::new(x, &Array2::from_shape_fn((100, 1), |(row, _)| row % 3 == 0))?;
    let model = Pipeline::params(presets::br_logit())
        .step(Impute::mean())
        .fit(&data)?;
    let counts = |data: &MultiLabelData| {
        let count = |warning| match warning {
            Warning::RareFeature { feature, rows, .. } => (feature.index, rows),
            other => panic!("{other}"),
        };
        Vec::from_iter(rare_features(&model, data).unwrap().into_iter().map(count))
    };
    assert_eq!(counts(&data), [(1, 3), (2, 3)]);
    assert_eq!(
        counts(&data.with_groups((0..100).map(|row| row / 4))?),
        [(0, 3), (1, 1), (2, 1)]
    );
    Ok(())
}

#[cfg(feature = "io")]
#[test]
fn levels_are_compared_with_the_commonest() -> Result<()> {
    use crate::support::{clinic, read_clinic};
    let data = read_clinic(&clinic(800))?;
    let contrasts = |together| -> Result<Vec<String>> {
        let method = presets::short_list().control(FeatureControl::new().levels_together(together));
        let features = odds(method, &data)?.labels.remove(0).features;
        let mut contrasts: Vec<String> = features.into_iter().map(|it| it.contrast).collect();
        contrasts.sort();
        Ok(contrasts)
    };
    assert_eq!(
        contrasts(false)?,
        ["male vs female", "per 1", "west vs unlisted levels"]
    );
    assert_eq!(
        contrasts(true)?,
        [
            "male vs female",
            "north vs east",
            "per 1",
            "south vs east",
            "west vs east"
        ]
    );
    Ok(())
}
