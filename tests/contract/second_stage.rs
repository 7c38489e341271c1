//! A chain's second stage, without text.

use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::Array2;
use linfa_multilabel::*;
use rand::Rng;

use crate::common::{assert_refused, assert_within, generator, hide};

const LABELS: usize = 600;

/// A row has the words of three labels, of which the low ones are commoner. Each word gives its label the returned
/// probability: 0.8 for an even label, and 0.3 for an odd one.
fn noisy_topics(nrows: usize, seed: u64) -> (MultiLabelData, Array2<f64>) {
    let mut random = generator(seed);
    let (mut x, mut chances) = (
        sprs::TriMat::new((nrows, LABELS)),
        Array2::zeros((nrows, LABELS)),
    );
    for row in 0..nrows {
        for part in 0..3 {
            let label = part + 3 * (random.gen_range(0..200_usize).pow(2) / 200);
            x.add_triplet(row, label, 1.0);
            chances[[row, label]] = [0.8, 0.3][label % 2];
        }
    }
    let y = chances.mapv(|chance| random.gen_bool(chance));
    (
        MultiLabelData::new(x.to_csr::<usize>(), &y).unwrap(),
        chances,
    )
}

fn score(model: &dyn MultiLabelModel, data: &MultiLabelData, metric: &Metric) -> f64 {
    validation::score(model, data, std::slice::from_ref(metric)).unwrap()[0]
}

#[test]
fn the_probabilities_are_calibrated_and_the_sets_follow_them() -> Result<()> {
    let (train, (test, chances)) = (noisy_topics(6000, 0).0, noisy_topics(1000, 1));
    for train in [hide(&train, 0.3, 0)?, train] {
        let model = presets::many_labels().fit(&train)?;
        let outputs = model.outputs(&test, Needs::ALL)?;
        let probabilities = outputs.probabilities.unwrap();
        let (mut gaps, mut count) = ([0.0; 5], 0.0);
        for (found, chance) in probabilities.iter().zip(&chances).filter(|it| *it.0 > 0.1) {
            gaps[(found * 4.99) as usize] += found - chance;
            count += 1.0;
        }
        let error = gaps.iter().map(|gap| gap.abs()).sum::<f64>() / count;
        // The true chances have two plateaus, which a logistic curve can only approach.
        let bias = gaps.iter().sum::<f64>() / count;
        assert!(error < 0.06 && bias.abs() < 0.025, "{error}, {bias}");
        // The thousands of unlikely cells must not add up to much.
        assert!((probabilities.sum() / chances.sum() - 1.0).abs() < 0.1);

        assert_within(
            &outputs.scores.unwrap().mapv(crate::common::sigmoid),
            &probabilities,
            1e-15,
        );
        let (labels, above) = (
            outputs.labels.unwrap(),
            probabilities.mapv(|it| Some(it) > model.threshold()),
        );
        assert!(labels == model.try_predict(&test)? && &labels & &above == above);
        let best = metrics::micro_f1(test.targets()?, chances.mapv(|it| it > 0.5))?;
        assert!(metrics::micro_f1(test.targets()?, &labels)? > best - 0.05);
        let few = test.select_rows(&[0, 1])?;
        assert_within(
            &model.distribution(&few)?.marginals()?,
            &model.probabilities(&few)?,
            1e-12,
        );
    }
    Ok(())
}

#[test]
fn auto_takes_many_labels_and_tunes_the_threshold_for_its_metric() -> Result<()> {
    let (train, test) = (noisy_topics(3000, 0).0, noisy_topics(1000, 1).0);
    let fit = |metric: &Metric| presets::auto(metric.clone()).fit(&train);
    let many = presets::many_labels().fit(&train)?;
    let micro = fit(&Metric::micro_f1())?;
    assert_eq!(micro.try_predict(&test)?, many.try_predict(&test)?);
    assert_eq!(micro.probabilities(&test)?, many.probabilities(&test)?);
    assert_eq!(fit(&Metric::ndcg_at_k(3))?.thresholds(), micro.thresholds());
    assert_eq!(fit(&Metric::hamming_loss())?.thresholds().unwrap()[0], 0.5);
    for metric in [
        Metric::micro_precision(),
        Metric::micro_recall(),
        Metric::example_recall(),
    ] {
        assert!(
            score(&fit(&metric)?, &test, &metric) > score(&micro, &test, &metric) + 0.05,
            "{metric}"
        );
    }
    // A custom metric reads whole tables, and a built-in one only the cells that are true or predicted.
    for metric in [
        Metric::example_f1(),
        Metric::macro_f1(),
        Metric::subset_accuracy(),
    ] {
        let (inner, few) = (metric.clone(), train.top_labels(40)?);
        let custom = Metric::custom("the same", move |fold| fold.score(&inner));
        let threshold = |metric| {
            presets::many_labels()
                .second_stage(metric)
                .fit(&few)
                .map(|it| it.threshold())
        };
        assert_eq!(threshold(custom)?, threshold(metric)?);
    }
    Ok(())
}

#[test]
fn auto_fills_in_missing_features_for_many_labels() -> Result<()> {
    let (train, test) = (noisy_topics(2000, 0).0, noisy_topics(300, 1).0);
    let with_gaps = |data: &MultiLabelData| {
        let mut x = data.records().to_dense();
        x.slice_mut(ndarray::s![..;7, 400]).fill(f64::NAN);
        MultiLabelData::new(x, data.targets()?)
    };
    let model = presets::auto(Metric::micro_f1()).fit(&with_gaps(&train)?)?;
    assert!(score(&model, &with_gaps(&test)?, &Metric::micro_f1()) > 0.55);
    Ok(())
}

#[test]
fn a_label_that_no_feature_shows_follows_its_companion() -> Result<()> {
    // Each odd label goes with the even one before it, but has too few rows to learn that one's many words.
    let data = |nrows: usize, seed| {
        let mut random = generator(seed);
        let (mut x, mut y) = (
            sprs::TriMat::new((nrows, 600)),
            Array2::default((nrows, 40)),
        );
        for row in 0..nrows {
            let topic = row % 20;
            x.add_triplet(row, 30 * topic + random.gen_range(0..30), 1.0);
            y[[row, 2 * topic]] = true;
            y[[row, 2 * topic + 1]] = random.gen_bool(0.1);
        }
        MultiLabelData::new(x.to_csr::<usize>(), &y)
    };
    let (train, test) = (data(4000, 0)?, data(2000, 1)?);
    let links = ClassifierChain::params(SparseSvm::new()).order(FewParents::new().most(0));
    let recall = |method: ChainParams| {
        Result::<_>::Ok(score(&method.fit(&train)?, &test, &Metric::recall_at_k(2)))
    };
    assert!(recall(links.clone().second_stage(Metric::micro_f1()))? > 0.995);
    assert!(recall(links)? < 0.99);
    Ok(())
}

#[test]
fn only_margins_get_a_second_stage() -> Result<()> {
    let data = crate::data(80, 3, 3);
    let staged = presets::pcc().second_stage(Metric::micro_f1()).fit(&data)?;
    assert_eq!(staged.threshold(), None);
    assert_eq!(
        staged.probabilities(&data)?,
        presets::pcc().fit(&data)?.probabilities(&data)?
    );
    assert_refused(
        presets::cc().second_stage(Metric::ndcg_at_k(0)).fit(&data),
        "k is 0",
    );
    Ok(())
}
