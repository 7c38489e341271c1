use linfa_multilabel::ndarray::{Array1, Axis, concatenate, s};
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

use crate::support::slopes;

fn both(control: &FeatureControl) -> [AnyEstimator; 2] {
    let net = ElasticNet::new().control(control.clone());
    let short = presets::short_list().control(control.clone());
    [short.boxed(), presets::ccnet().learner(net).boxed()]
}

fn norm(values: &Array1<f64>) -> f64 {
    values.dot(values).sqrt()
}

#[test]
fn the_elastic_net_is_optimal_under_factors_and_blocks() -> Result<()> {
    let factors = [
        (0, 0.0),
        (1, 3.0),
        (2, 0.25),
        (3, f64::INFINITY),
        (4, 2.0),
        (5, 4.0),
    ];
    let factor = |input| {
        factors
            .iter()
            .find(|it| it.0 == input)
            .map_or(1.0, |it| it.1)
    };
    let blocks = [vec![4, 5, 6], vec![7, 12, 13], vec![8, 9]];
    let control = (factors.iter()).fold(FeatureControl::new(), |it, &(at, f)| {
        it.penalty_factor(at, f)
    });
    let control = blocks.iter().fold(control, FeatureControl::together);
    let net = || ElasticNet::new().control(control.clone());
    let mut blocks_seen = [0, 0];
    for (seed, density) in [(0, 1.0), (1, 0.2), (2, 1.0)] {
        let data = ChainData::new(200, 12, 3)
            .density(density)
            .seed(seed)
            .generate()?;
        let x = data.records().to_dense();
        let x = concatenate![
            Axis(1),
            x,
            1e3 * &x.slice(s![.., 7..9]) + 10.0 * x.slice(s![.., ..2]).to_owned()
        ];
        let data = MultiLabelData::new(x, data.targets()?)?;
        for (learner, standardize) in [
            (net(), true),
            (net().lambda(0.002), true),
            (net().alpha(0.4).lambda(0.03), true),
            (net().alpha(0.0).lambda(0.03), true),
            (net().lambda(0.01), false),
            (net().folds(3).cross_validated(TuningRule::LeastLoss), true),
        ] {
            let model = ClassifierChain::params(learner.standardize(standardize)).fit(&data)?;
            for link in model.links() {
                assert!(link.model().convergence().unwrap().converged);
                let (linear, (deviations, slopes)) =
                    (link.model().as_linear().unwrap(), slopes(&data, link));
                let scales = if standardize {
                    deviations.clone()
                } else {
                    Array1::ones(slopes.len())
                };
                let (l1, l2) = linear.penalty().unwrap();
                assert_eq!(linear.weights()[3], 0.0);
                let alone =
                    (0..slopes.len()).filter(|it| *it != 3 && !blocks.concat().contains(it));
                for set in alone.map(|it| vec![it]).chain(blocks.clone()) {
                    let price = set.iter().map(|&it| factor(it)).sum::<f64>() / set.len() as f64;
                    let weights = (&linear.weights() * &scales).select(Axis(0), &set);
                    let pull =
                        (&slopes / &scales).select(Axis(0), &set) + 2.0 * l2 * price * &weights;
                    let (strength, size) = (l1 * price * (set.len() as f64).sqrt(), norm(&weights));
                    let excess = match size > 0.0 {
                        true => pull + strength / size * &weights,
                        false => &pull * (1.0 - strength / norm(&pull)).max(0.0),
                    };
                    let excess = excess * (&scales / &deviations).select(Axis(0), &set);
                    assert!(norm(&excess) < 1e-6, "seed {seed}, {set:?}: {excess}");
                    assert!(size == 0.0 || weights.iter().all(|&weight| weight != 0.0));
                    blocks_seen[usize::from(size > 0.0)] += set.len() - 1;
                }
            }
        }
    }
    assert!(blocks_seen[0] > 0 && blocks_seen[1] > 0);
    Ok(())
}

#[test]
fn a_path_starts_with_the_kept_features_alone() -> Result<()> {
    let data = CcnetData::new(200).generate()?;
    let net = ElasticNet::new().control(FeatureControl::new().keep(["x1", "x9"]));
    let path = net.path(&data, 0, &[])?;
    assert_eq!(path[0].model.used_inputs().unwrap(), [0, 8]);
    assert!(path[1].model.used_inputs().unwrap().len() > 2);
    Ok(())
}

#[test]
fn a_very_cheap_feature_does_not_crowd_out_the_rest() -> Result<()> {
    let data = CcnetData::new(300).generate()?;
    for (name, factor) in [("x1", 1e-2), ("x1", 1e-5), ("x9", 1e-3), ("x9", 1e-8)] {
        for method in both(&FeatureControl::new().penalty_factor(name, factor)) {
            let model = method.fit(&data)?;
            assert!(
                model.selected_features().starts_with(&[0, 1, 2]),
                "{name}, {factor}"
            );
            assert_eq!(model.warnings(), []);
        }
    }
    Ok(())
}

#[test]
fn a_price_decides_between_two_copies_and_a_block_brings_its_members() -> Result<()> {
    let data = CcnetData::new(400).generate()?;
    let x = data.records().to_dense();
    let data = MultiLabelData::new(
        concatenate![Axis(1), x, x.slice(s![.., ..1])],
        data.targets()?,
    )?;
    for method in both(
        &FeatureControl::new()
            .penalty_factor(0, 2.0)
            .together([1, 30]),
    ) {
        let selected = method.fit(&data)?.selected_features();
        assert!(!selected.contains(&0) && [1, 30, 50].iter().all(|it| selected.contains(it)));
    }
    Ok(())
}

#[test]
fn names_are_found_in_wide_data() -> Result<()> {
    let data = CcnetData::new(200).generate()?;
    let mut wide = sprs::TriMat::new((200, 1 << 20));
    (data.records().to_dense().indexed_iter())
        .for_each(|((row, at), &x)| wide.add_triplet(row, at * 1000, x));
    let data = MultiLabelData::new(wide.to_csr::<usize>(), data.targets()?)?;
    for method in both(
        &FeatureControl::new()
            .keep([49_000, 17])
            .penalty_factor(1000, f64::INFINITY),
    ) {
        let selected = method.fit(&data)?.selected_features();
        assert!(
            selected.contains(&49_000) && selected.contains(&2000) && !selected.contains(&1000)
        );
    }
    Ok(())
}

#[test]
fn a_budget_in_cost_is_kept() -> Result<()> {
    let data = CcnetData::new(400).generate()?;
    let (costs, control) = (
        [("x1", 5.0), ("x2", 0.1), ("x3", 0.2), ("x50", 2.0)],
        FeatureControl::new().keep(["x50"]),
    );
    let within = |most: f64| {
        let ccnet = presets::ccnet().learner(ElasticNet::new().control(control.clone()));
        let short = presets::short_list()
            .control(control.clone())
            .budget(most, costs);
        [
            FeatureBudget::in_cost(ccnet, most, costs).fit(&data),
            short.fit(&data),
        ]
    };
    for (most, expected) in [
        (7.3, &[0, 1, 2, 49][..]),
        (2.3, &[1, 2, 49]),
        (2.15, &[1, 49]),
        (2.0, &[49]),
    ] {
        for model in within(most) {
            assert_eq!(model?.selected_features(), expected, "{most}");
        }
    }
    for model in within(7.2) {
        let selected = model?.selected_features();
        assert!(!selected.contains(&0) && selected.starts_with(&[1, 2]));
    }
    for refused in within(1.9) {
        assert!(
            refused
                .unwrap_err()
                .to_string()
                .contains("at least 2, to pay for the kept")
        );
    }
    let nothing = FeatureBudget::in_cost(presets::cc(), 0.05, costs).fit(&data)?;
    assert!(nothing.selected_features().is_empty());
    Ok(())
}

#[test]
fn a_bad_control_is_refused_by_name() -> Result<()> {
    let (data, new) = (CcnetData::new(50).generate()?, FeatureControl::new);
    for (control, message) in [
        (
            new().keep(["weight"]),
            "the data has no column named `weight`",
        ),
        (
            new().penalty_factor("x2", -1.0),
            "penalty_factor is -1 for `x2`",
        ),
        (
            new().penalty_factor("x2", f64::NAN),
            "penalty_factor is NaN for `x2`",
        ),
        (
            new().together(["x1", "x2"]).together(["x2", "x3"]),
            "a feature in `together` is `x2`",
        ),
    ] {
        for method in both(&control) {
            let error = method.fit(&data).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
    let negative = presets::short_list().budget(3.0, [("x7", -1.0)]).fit(&data);
    assert!(negative.unwrap_err().to_string().contains("-1 for `x7`"));
    Ok(())
}

#[cfg(feature = "io")]
#[test]
fn a_categorical_column_goes_by_its_name_also_behind_steps() -> Result<()> {
    use crate::support::{clinic, names, read_clinic};
    let data = read_clinic(&clinic(800))?;
    assert_eq!(
        names(&presets::short_list().fit(&data)?),
        ["age", "sex", "ward=west"]
    );
    let levels =
        |names: &[String], column| names.iter().filter(|it| it.starts_with(column)).count();
    for (control, bloods) in [
        (FeatureControl::new().levels_together(true), &[0, 3][..]),
        (
            FeatureControl::new().together(["ward"]).keep(["blood"]),
            &[3],
        ),
    ] {
        for method in both(&control) {
            let model = Pipeline::params(method)
                .step(transform::Scale::standard())
                .fit(&data)?;
            assert_eq!(model.warnings(), []);
            let names = names(&model);
            assert!(levels(&names, "ward") == 4 && bloods.contains(&levels(&names, "blood")));
        }
    }
    let together = presets::short_list().control(FeatureControl::new().levels_together(true));
    let paid_once = together
        .budget(3.0, [("ward", 2.0), ("sex", 9.0)])
        .fit(&data)?;
    assert_eq!(
        names(&paid_once),
        ["age", "ward=east", "ward=north", "ward=south", "ward=west"]
    );
    Ok(())
}
