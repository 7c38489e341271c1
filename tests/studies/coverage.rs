//! How often the intervals cover the true ratio, and how many findings are false. `--nocapture` prints the figures.

use linfa_multilabel::*;

use crate::simulation::{Design, STRONG, Tally};

const DRAWS: u64 = 100;
const WEAK: Design = Design {
    weight: 0.25,
    ..STRONG
};
const MODEST: Design = Design {
    weight: 0.35,
    ..STRONG
};

/// The tallies of the short list and of CCnet.
fn assert_valid(name: &str, design: Design) -> Result<[Tally; 2]> {
    let short = design.tally(&presets::short_list(), DRAWS)?;
    let ccnet = design.tally(&presets::ccnet(), DRAWS)?;
    println!("{name}\n  short list: {short}\n  CCnet:      {ccnet}");
    short.assert_valid(name);
    assert!(
        ccnet.covered.value() >= 0.9 && ccnet.false_discoveries.value() <= 0.13,
        "{name}"
    );
    Ok([short, ccnet])
}

#[test]
fn strong_effects() -> Result<()> {
    assert_valid("strong", STRONG).map(drop)
}

#[test]
fn weak_effects_are_found_and_not_overstated() -> Result<()> {
    for tally in assert_valid("weak", WEAK)? {
        assert!(tally.covered_if_false.value() >= 0.85 && tally.true_discoveries.value() >= 2.0);
        let [corrected, plain] = tally.exaggeration.map(|it| it.value());
        assert!(corrected.abs() < 0.35 && plain > 0.6);
        assert!(tally.squared_errors[0].value() < 0.7 * tally.squared_errors[1].value());
    }
    Ok(())
}

#[test]
fn correlated_features() -> Result<()> {
    assert_valid(
        "correlated",
        Design {
            correlation: 0.8,
            ..MODEST
        },
    )
    .map(drop)
}

#[test]
fn with_weak_correlated_features_the_list_has_some_false_ones_but_fewer_than_ccnet() -> Result<()> {
    let design = Design {
        correlation: 0.8,
        ..MODEST
    };
    let weights = design.weights();
    let is_true = |feature: &usize| weights.row(*feature).iter().any(|&it| it != 0.0);
    let truth = Vec::from_iter((0..design.features).filter(is_true));
    let mut rates = [0.0; 2];
    for seed in 0..DRAWS {
        let data = design.draw(seed)?;
        let short = presets::short_list().fit(&data)?.selected_features();
        let ccnet = presets::ccnet().fit(&data)?.selected_features();
        for (rate, selected) in rates.iter_mut().zip([short, ccnet]) {
            *rate += metrics::fdr(&truth, &selected) / DRAWS as f64;
        }
    }
    println!("FDR of the short list and of CCnet: {rates:.2?}");
    assert!(rates[0] < 0.25 && rates[0] < rates[1]);
    Ok(())
}

#[test]
fn rare_labels_and_flags() -> Result<()> {
    assert_valid(
        "rare",
        Design {
            rows: 1000,
            prevalence: 0.04,
            flags: 0.1,
            ..MODEST
        },
    )
    .map(drop)
}

#[test]
fn more_features_than_rows() -> Result<()> {
    assert_valid(
        "wide",
        Design {
            rows: 200,
            features: 300,
            weight: 0.6,
            ..STRONG
        },
    )
    .map(drop)
}

#[test]
fn repeat_visits_and_unknown_labels() -> Result<()> {
    let design = Design {
        rows: 900,
        visits: 3,
        within_groups: 0.5,
        unknown: 0.25,
        ..MODEST
    };
    assert_valid("visits", design).map(drop)
}

#[test]
#[rustfmt::skip]
fn harder_designs() -> Result<()> {
    // With so few findings, a draw's share of false ones is 0 or 1, so that design needs the most draws.
    for (name, draws, design) in [
        ("features correlated .95", 300, Design { correlation: 0.95, weight: 0.5, ..STRONG }),
        ("twelve labels, much alike", 50, Design { labels: 12, between_labels: 0.8, ..MODEST }),
        ("groups of ten", 50, Design { rows: 600, visits: 10, within_groups: 0.5, weight: 0.5, ..STRONG }),
        ("case-control weights", 50, Design { rows: 1500, prevalence: 0.15, case_control: true, ..WEAK }),
        ("80 rows", 50, Design { rows: 80, weight: 1.0, ..STRONG }),
    ] {
        let tally = design.tally(&presets::short_list(), draws)?;
        println!("{name}: {tally}");
        tally.assert_valid(name);
    }
    Ok(())
}

#[test]
fn a_budget_and_a_selecting_step_are_allowed_for() -> Result<()> {
    let costs = [("0", 1.0)];
    let step = SelectByModel::new(FeatureBudget::new(presets::ccnet(), 3));
    for method in [
        presets::short_list().budget(3.0, costs).boxed(),
        FeatureBudget::new(presets::ccnet(), 3).boxed(),
        Pipeline::params(presets::br_logit()).step(step).boxed(),
    ] {
        let tally = Design {
            weight: 0.4,
            ..STRONG
        }
        .tally(&method, DRAWS / 4)?;
        assert!(tally.covered.value() >= 0.92, "{method:?}: {tally}");
    }
    Ok(())
}
