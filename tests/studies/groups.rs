use std::collections::BTreeSet;

use linfa_multilabel::analysis::Stability;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::synthetic::CcnetData;
use linfa_multilabel::validation::{Folds, out_of_fold};
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{generator, largest_gap};
use crate::support::near_copies;

#[test]
fn folds_keep_groups_whole_and_spread_a_rare_label() -> Result<()> {
    for seed in 0..20 {
        let mut random = generator(seed);
        let keys: Vec<usize> = (0..300).map(|_| random.gen_range(0..60)).collect();
        let y = Array2::from_shape_fn((300, 2), |(row, label)| match label {
            0 => keys[row] < 10,
            _ => random.gen_bool(0.4),
        });
        let data = MultiLabelData::new(Array2::<f64>::zeros((300, 1)), &y)?.with_groups(&keys)?;
        for folds in [Folds::stratified(5), Folds::shuffled(5), Folds::modulo(5)] {
            let splits = folds.clone().seed(seed).split_data(&data)?;
            assert_eq!(splits.iter().map(|it| it.test.len()).sum::<usize>(), 300);
            for split in splits {
                let groups =
                    |rows: &[usize]| BTreeSet::from_iter(rows.iter().map(|&row| keys[row]));
                assert!(groups(&split.test).is_disjoint(&groups(&split.train)));
                if folds == Folds::stratified(5) {
                    assert!(split.test.iter().any(|&row| y[[row, 0]]));
                    assert!(
                        (45..=75).contains(&split.test.len()),
                        "{}",
                        split.test.len()
                    );
                }
            }
        }
        assert!(
            Folds::stratified(61)
                .split_data(&data)
                .unwrap_err()
                .to_string()
                .contains("groups")
        );
        assert!(
            Folds::given((0..300).map(|row| row % 2))
                .split_data(&data)
                .is_err()
        );
    }
    Ok(())
}

#[test]
fn near_copies_in_groups_give_the_list_of_one_row_each() -> Result<()> {
    let data = CcnetData::new(150).generate()?;
    let (copies, keys) = near_copies(&data, 0.02)?;
    for method in [presets::short_list().boxed(), presets::ccnet().boxed()] {
        let list = |data| {
            method
                .fit(data)
                .map(|it| BTreeSet::from_iter(it.selected_features()))
        };
        let grouped = copies.clone().with_groups(&keys)?;
        let (alone, grouped, leaky) = (list(&data)?, list(&grouped)?, list(&copies)?);
        assert!(
            alone.symmetric_difference(&grouped).count() <= 1,
            "{alone:?} {grouped:?}"
        );
        assert!(leaky.len() > 3 * alone.len());
    }
    Ok(())
}

#[test]
fn inner_tuning_does_not_learn_the_copies_by_heart() -> Result<()> {
    let noise = CcnetData::new(60).signal(0.0).generate()?;
    let (copies, keys) = near_copies(&noise, 0.02)?;
    let grouped = copies.clone().with_groups(&keys)?;
    let lasso = ElasticNet::new().cross_validated(TuningRule::LeastLoss);
    for method in [
        presets::br_tuned().boxed(),
        presets::auto_subset().boxed(),
        BinaryRelevance::params(lasso).boxed(),
    ] {
        let boldness = |data: &MultiLabelData| -> Result<f64> {
            Ok((method.fit(data)?.probabilities(data)? - 0.5)
                .abs()
                .mean()
                .unwrap())
        };
        let (honest, leaky) = (boldness(&grouped)?, boldness(&copies)?);
        assert!(
            honest < 0.15 && leaky > 0.35,
            "{method:?}: {honest}, {leaky}"
        );
    }
    Ok(())
}

#[test]
fn resamples_draw_whole_groups() -> Result<()> {
    let data = CcnetData::new(120).generate()?;
    let (copies, keys) = near_copies(&data, 0.0)?;
    let grouped = copies.with_groups(keys)?;
    let stable = |data| Stability::across_resamples(5).run(&presets::ccnet(), data);
    assert_eq!(
        stable(&grouped)?.stable_features(0.2),
        stable(&data)?.stable_features(0.2)
    );
    let bagged = EnsembleChain::params(ElasticNet::new().lambda(0.05))
        .chains(3)
        .resample(true);
    let scores = |train| bagged.fit(train)?.probabilities(data.records());
    assert!(largest_gap(&scores(&grouped)?, &scores(&data)?) < 1e-4);
    Ok(())
}

#[test]
fn ids_come_out_beside_held_out_predictions() -> Result<()> {
    let data = CcnetData::new(40)
        .generate()?
        .with_ids(100..140)?
        .select_rows(&Vec::from_iter(5..40))?;
    let held_out = out_of_fold(&presets::pcc(), &data, &Folds::stratified(3))?;
    assert_eq!(held_out.ids().unwrap()[..2], ["105", "106"]);
    assert!(data.clone().with_ids(0..3).is_err() && data.with_groups(0..3).is_err());
    Ok(())
}
