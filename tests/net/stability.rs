use std::collections::BTreeSet;
use std::ops::ControlFlow;

use linfa_multilabel::analysis::Stability;
use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

use crate::common::on_threads;

#[test]
fn runs_across_orders_are_the_chains_of_those_orders() -> Result<()> {
    let data = ChainData::new(150, 30, 2).seed(2).generate()?;
    let data = data.with_weights((0..150).map(|row| 0.5 + f64::from(row % 2)))?;
    let select = |order: [usize; 2]| presets::ccnet().order(FixedOrder::new(order)).fit(&data);
    let (forward, backward) = (
        select([0, 1])?.selected_features(),
        select([1, 0])?.selected_features(),
    );
    assert_ne!(forward, backward);
    let selections = Stability::across_orders(10).run(&presets::ccnet(), &data)?;
    assert_eq!(
        BTreeSet::from_iter(selections.runs()),
        BTreeSet::from([&forward, &backward])
    );

    let nforward = selections
        .runs()
        .iter()
        .filter(|run| **run == forward)
        .count();
    let shared: Vec<usize> = forward
        .iter()
        .copied()
        .filter(|at| backward.contains(at))
        .collect();
    let overlap = shared.len() as f64 / (forward.len() + backward.len() - shared.len()) as f64;
    let mixed_pairs = (nforward * (10 - nforward)) as f64;
    assert!((selections.agreement() - (1.0 - (1.0 - overlap) * mixed_pairs / 45.0)).abs() < 1e-12);
    assert_eq!(selections.stable_features(1.0), shared);
    assert_eq!(selections.psr(&shared), 1.0);
    assert_eq!(selections.fdr(&[]), 1.0);
    Ok(())
}

#[test]
fn resamples_depend_on_the_seed_and_not_on_the_threads() -> Result<()> {
    let data = CcnetData::new(150).generate()?;
    let run = |threads, seed| {
        on_threads(threads, || {
            Stability::across_resamples(6)
                .seed(seed)
                .run(&presets::ccnet(), &data)
        })
    };
    assert_eq!(run(1, 0)?, run(3, 0)?);
    assert_ne!(run(1, 0)?, run(1, 1)?);
    Ok(())
}

#[test]
fn bad_parameters_are_refused_and_runs_can_be_cancelled() -> Result<()> {
    let data = CcnetData::new(50).generate()?;
    for stability in [
        Stability::across_orders(1),
        Stability::across_resamples(5).row_share(0.0),
    ] {
        assert!(matches!(
            stability.run(&presets::ccnet(), &data),
            Err(Error::InvalidParameter { .. })
        ));
    }
    let observed = data
        .as_training_set()?
        .with_observer(|progress| match progress.done {
            0 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        });
    let cancelled = Stability::across_orders(5).run(&presets::ccnet(), &observed);
    assert!(matches!(cancelled, Err(Error::Cancelled)));
    Ok(())
}

/// The reference values are glmnet's means over 100 draws, each in a random order.
#[test]
#[ignore = "takes a few seconds"]
fn selection_on_the_artificial_data_agrees_with_glmnet() -> Result<()> {
    const DRAWS: u64 = 200;
    for (nrows, signal, psr, fdr) in [
        (100, 0.5, 0.513, 0.165),
        (100, 1.0, 0.983, 0.454),
        (100, 5.0, 1.0, 0.417),
        (300, 0.5, 1.0, 0.421),
        (500, 0.5, 1.0, 0.471),
    ] {
        let mut means = [0.0; 2];
        for seed in 0..DRAWS {
            let source = CcnetData::new(nrows).signal(signal).seed(seed);
            let model = presets::ccnet()
                .order(RandomOrder::new(seed))
                .fit(&source.generate()?)?;
            let (truth, selected) = (source.true_features(), model.selected_features());
            means[0] += metrics::psr(&truth, &selected) / DRAWS as f64;
            means[1] += metrics::fdr(&truth, &selected) / DRAWS as f64;
        }
        let gap = (means[0] - psr).abs().max((means[1] - fdr).abs());
        assert!(gap < 0.07, "n = {nrows}, b = {signal}: {means:?}");
    }
    Ok(())
}
