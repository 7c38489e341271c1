use approx::assert_relative_eq;
use linfa_multilabel::analysis::{OddsRatio, OddsRatios, rare_features};
use linfa_multilabel::ndarray::{Array2, s};
use linfa_multilabel::synthetic::CcnetData;
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::*;
use rand::Rng;
use rand_distr::StandardNormal;

use crate::common::{generator, hide, on_threads, sigmoid};
use crate::simulation::{Design, STRONG};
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
        assert_eq!(
            [found.has_zero_cell, alone.contains('†')],
            [counts[2] == 0; 2]
        );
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
        assert!(own.parents.is_empty());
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
        report.labels[0].notes[0].contains("imprecise")
            && report.labels[0].notes[1].ends_with(": 5.")
    );
    assert!(report.labels[3].features.is_empty());
    Ok(())
}

#[test]
fn among_too_many_candidates_only_other_rows_give_intervals() -> Result<()> {
    let wide = Design {
        rows: 400,
        features: 5001,
        weight: 1.2,
        ..STRONG
    }
    .draw(0)?;
    let [first, second] =
        [0..200, 200..400].map(|rows| wide.select_rows(&Vec::from_iter(rows)).unwrap());
    let model = presets::ccnet().fit(&first)?;
    let refused = OddsRatios::new(&model, &first)?;
    assert!(refused.notes[0].contains("5001 features") && refused.tested.is_empty());
    assert!(refused.labels.len() == 4 && refused.labels.iter().all(|it| it.features.is_empty()));

    let given = OddsRatios::params()
        .held_out(true)
        .estimate(&model, &second)?;
    assert_eq!(given.tested.len(), model.selected_features().len());
    let ratios = Vec::from_iter(given.labels.iter().flat_map(|it| &it.features));
    assert!(
        !ratios.is_empty()
            && ratios
                .iter()
                .all(|it| it.interval == it.uncorrected_interval)
    );
    Ok(())
}

#[test]
fn a_model_with_too_many_features_gets_the_short_lists_ratios() -> Result<()> {
    let data = Design {
        rows: 300,
        features: 250,
        ..STRONG
    }
    .draw(0)?;
    let (all, short) = (
        odds(presets::br_logit(), &data)?,
        odds(presets::short_list(), &data)?,
    );
    assert!(all.notes[0].contains("short list") && short.notes.is_empty());
    assert_eq!(all.labels, short.labels);
    Ok(())
}

#[test]
fn a_kept_feature_is_not_corrected_and_a_barred_one_is_not_tested() -> Result<()> {
    let data = Design {
        weight: 0.3,
        ..STRONG
    }
    .draw(1)?;
    let control = FeatureControl::new()
        .keep([1])
        .penalty_factor(5, f64::INFINITY);
    let ccnet = presets::ccnet().learner(ElasticNet::new().control(control.clone()));
    for method in [
        presets::short_list().control(control).boxed(),
        ccnet.boxed(),
    ] {
        let model = Pipeline::params(method)
            .step(Scale::standard())
            .fit(&data)?;
        let report = OddsRatios::new(&model, &data)?;
        let ratios = report.labels.iter().flat_map(|it| &it.features);
        let (kept, chosen): (Vec<_>, Vec<_>) = ratios.partition(|it| it.input.index == 1);
        let is_plain = |it: &&OddsRatio| {
            (it.ratio, it.interval) == (it.uncorrected_ratio, it.uncorrected_interval)
        };
        assert!(kept.len() == 4 && kept.iter().all(is_plain) && !chosen.iter().all(is_plain));
        assert!(report.tested.len() == 49 && report.tested.iter().all(|it| it.index != 5));
        #[cfg(feature = "persist")]
        {
            let mut file = Vec::new();
            save_to(&model, &mut file)?;
            assert_eq!(OddsRatios::new(&load_from(&file[..])?, &data)?, report);
        }
    }
    Ok(())
}

#[test]
fn a_feature_that_acts_through_another_label_counts_unless_that_is_adjusted_for() -> Result<()> {
    let mut random = generator(0);
    let x = Array2::from_shape_simple_fn((1500, 5), || random.gen_range(-2.0..2.0));
    let mut y = Array2::from_elem((1500, 2), None);
    for row in 0..1500 {
        let cause = random.gen_bool(sigmoid(1.5 * x[[row, 0]]));
        y[[row, 0]] = Some(cause).filter(|_| row % 10 > 0);
        y[[row, 1]] = Some(random.gen_bool(sigmoid(2.0 * f64::from(cause) - 1.0)));
    }
    let data = MultiLabelData::new(x, &y)?;
    let model = presets::short_list().fit(&data)?;
    let plain = OddsRatios::new(&model, &data)?.labels.remove(1);
    assert!(
        plain.rows == 1500
            && plain.features[0].interval.0 > 1.3
            && plain.features[0].q_value < Some(1e-6)
    );
    let adjusted = OddsRatios::params()
        .adjust_for([0])
        .estimate(&model, &data)?
        .labels
        .remove(1);
    let covers = |it: &OddsRatio, truth: f64| (it.interval.0..it.interval.1).contains(&truth);
    assert!(
        adjusted.rows == 1350
            && covers(&adjusted.features[0], 1.0)
            && covers(&adjusted.parents[0], 2_f64.exp())
    );
    assert!(adjusted.features[0].q_value > Some(0.1));
    let unknown = OddsRatios::params()
        .adjust_for(["gout"])
        .estimate(&model, &data);
    assert!(matches!(unknown, Err(Error::MissingColumn { .. })));
    Ok(())
}

/// With one feature and one label, the q-value is the p-value, and the score's exact tail is a sum over two binomials.
#[test]
fn the_p_value_of_a_rare_flag_is_near_the_exact_one() -> Result<()> {
    let binomial = |n: usize, p: f64| {
        let next = |mass: &mut f64, k: usize| {
            Some(std::mem::replace(
                mass,
                *mass * (n - k) as f64 / (k + 1) as f64 * p / (1.0 - p),
            ))
        };
        Vec::from_iter((0..=n).scan((1.0 - p).powi(n as i32), next))
    };
    for (flagged, both) in [(10, 3), (20, 5), (40, 6)] {
        let x = Array2::from_shape_fn((1000, 1), |(row, _)| f64::from(row < flagged));
        let y = Array2::from_shape_fn((1000, 1), |(row, _)| row < both || row >= 970 + both);
        let found = odds(presets::br_logit(), &MultiLabelData::new(x, &y)?)?.q_values[[0, 0]];
        let score = |a: usize, b: usize| (1000 * a) as f64 - (flagged * (a + b)) as f64;
        let mut exact = 0.0;
        for (a, of_flagged) in binomial(flagged, 0.03).into_iter().enumerate() {
            for (b, of_others) in binomial(1000 - flagged, 0.03).into_iter().enumerate() {
                exact +=
                    2.0 * of_flagged * of_others * f64::from(score(a, b) >= score(both, 30 - both));
            }
        }
        assert!((0.7..1.4).contains(&(found / exact)), "{found} for {exact}");
    }
    Ok(())
}

#[test]
fn wide_storage_outliers_and_threads_change_no_finding() -> Result<()> {
    let data = Design {
        weight: 0.4,
        ..STRONG
    }
    .draw(0)?;
    let plain = odds(presets::short_list(), &data)?;
    assert_eq!(
        on_threads(3, || odds(presets::short_list(), &data).unwrap()),
        plain
    );
    let mut wide = sprs::TriMat::new((500, 1 << 20));
    (data.records().to_dense().indexed_iter())
        .for_each(|((row, at), &x)| wide.add_triplet(row, at * 1000, x));
    let spread = odds(
        presets::short_list(),
        &MultiLabelData::new(wide.to_csr::<usize>(), data.targets()?)?,
    )?;
    let mut x = data.records().to_dense();
    x[[3, 0]] = 99999.0;
    let coded = odds(
        presets::br_logit(),
        &MultiLabelData::new(x, data.targets()?)?,
    )?;
    for (a, b) in plain.labels[0]
        .features
        .iter()
        .zip(&spread.labels[0].features)
    {
        assert_eq!(1000 * a.input.index, b.input.index);
        assert_relative_eq!(a.interval.0, b.interval.0, max_relative = 1e-6);
    }
    assert_relative_eq!(
        coded.labels[0].features[0].ratio,
        0.4_f64.exp(),
        max_relative = 0.25
    );
    Ok(())
}

#[cfg(feature = "io")]
#[test]
fn the_csv_file_has_each_ratio_and_keeps_names_as_text() -> Result<()> {
    let data = CcnetData::new(300).generate()?;
    let mut x = data.records().to_dense().slice_move(s![.., ..4]);
    (x.column_mut(3).indexed_iter_mut()).for_each(|(row, cell)| *cell = f64::from(row < 2));
    let data = MultiLabelData::new(x, data.targets()?)?
        .with_feature_names(["=1+1", "a,b", "c", "secret"])?;
    let (report, folder) = (
        odds(presets::br_logit(), &data)?,
        tempfile::tempdir().unwrap(),
    );
    io::write_odds(folder.path().join("odds.csv"), &report)?;
    let text = std::fs::read_to_string(folder.path().join("odds.csv")).unwrap();
    let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split(','))));
    assert_eq!(
        lines[0][..6],
        ["label", "input", "odds_ratio", "low", "high", "q_value"]
    );
    assert!(lines.len() == 1 + 4 * 3 && text.contains("\"a,b\"") && !text.contains("secret"));
    assert_eq!(lines[1][..2], ["label 0", "'=1+1"]);
    let first = &report.labels[0].features[0];
    for (cell, value) in lines[1][2..].iter().zip([
        first.ratio,
        first.interval.0,
        first.interval.1,
        first.q_value.unwrap(),
    ]) {
        assert_relative_eq!(cell.parse::<f64>().unwrap(), value, max_relative = 1e-5);
    }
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

#[test]
fn a_copy_in_other_units_or_a_full_set_of_flags_hides_no_finding() -> Result<()> {
    let mut random = generator(3);
    let (mut x, mut y) = (Array2::zeros((600, 8)), Array2::from_elem((600, 2), false));
    for (mut row, mut labels) in x.rows_mut().into_iter().zip(y.rows_mut()) {
        let [size, noise] = [(); 2].map(|()| random.sample::<f64, _>(StandardNormal));
        let (is_male, ward) = (random.gen_bool(0.5), random.gen_range(0..3));
        let kilograms = 75.0 + 15.0 * size;
        row[0] = kilograms;
        row[1] = (kilograms * 2.2046).round();
        row[2 + usize::from(is_male)] = 1.0;
        row[4 + ward] = 1.0;
        row[7] = noise;
        labels[0] = random.gen_bool(sigmoid(3.0 * size));
        labels[1] = random.gen_bool(sigmoid(
            1.5 * f64::from(is_male) - 1.5 * f64::from(ward == 0),
        ));
    }
    let names = [
        "kg", "lb", "female", "male", "ward 0", "ward 1", "ward 2", "noise",
    ];
    let data = MultiLabelData::new(x, &y)?.with_feature_names(names)?;
    assert_eq!(
        presets::short_list().fit(&data)?.selected_features().len(),
        3
    );
    for method in [presets::short_list().boxed(), presets::ccnet().boxed()] {
        let odds = OddsRatios::new(&method.fit(&data)?, &data)?;
        let found = |label: usize| {
            let ratios = odds.labels[label]
                .features
                .iter()
                .chain(&odds.labels[label].unlisted);
            let findings = ratios.filter(|it| it.q_value.unwrap() <= 0.1);
            // By the first column of each measurement.
            Vec::from_iter(findings.map(|it| [0, 0, 2, 2, 4, 5, 6, 7][it.input.index]))
        };
        assert_eq!((found(0), found(1)), (vec![0], vec![2, 4]), "{odds}");
        assert_eq!(odds.q_values.row(0), odds.q_values.row(1));
        let per_deviation = |it: &OddsRatio| it.ratio.ln() * [15.0, 33.069][it.input.index];
        assert!(
            (per_deviation(&odds.labels[0].features[0]) - 3.0).abs() < 0.6,
            "{odds}"
        );
    }
    Ok(())
}
