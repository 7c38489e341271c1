//! A blend, against the weighted sum of its members' tables of all label sets.

use linfa_multilabel::ndarray::{Array2, ArrayView1, Axis, array};
use linfa_multilabel::transform::{Impute, Scale};
use linfa_multilabel::*;

use crate::common::largest_gap;
use crate::support::*;

const NLABELS: usize = 4;

/// A blend of every kind of member, and the table that it should have for `x`.
fn blend_and_table(x: &MultiLabelData) -> Result<(Blend, Array2<f64>)> {
    let data = data((70, 3, NLABELS), 0);
    let forest = LabelForest::params(ExtraTrees::new().trees(10)).fit(&data)?;
    let kernel = EnsembleChain::params(KernelLogistic::new())
        .chains(2)
        .fit(&data)?;
    let scaled = Pipeline::params(presets::pcc()).step(Scale::standard());
    let scaled = scaled.rule(DecisionRule::new().top_k(1)).fit(&data)?;
    let neighbours = presets::ml_knn().fit(&data)?;

    let chances = neighbours.probabilities(x)?;
    let independent = Array2::from_shape_fn((x.nrows(), 1 << NLABELS), |(row, set)| {
        let chance = |label| (f64::from(!is_in(set, label)) - chances[[row, label]]).abs();
        (0..NLABELS).map(chance).product::<f64>()
    });
    let chain: &ClassifierChain = scaled.model().downcast_ref().unwrap();
    let table = 0.1 * joint(&forest.distribution(x)?)
        + 0.3 * joint(&kernel.distribution(x)?)
        + 0.4 * joint(&chain.distribution(&scaled.transform(x)?)?)
        + 0.2 * independent;
    let inner = Blend::from_members([(1.0, AnyModel::new(forest)), (3.0, AnyModel::new(kernel))])?;
    let members = [
        (4.0, AnyModel::new(inner)),
        (4.0, AnyModel::new(scaled)),
        (2.0, AnyModel::new(neighbours)),
    ];
    Ok((Blend::from_members(members)?, table))
}

fn number(labels: ArrayView1<'_, bool>) -> usize {
    (0..NLABELS)
        .map(|label| usize::from(labels[label]) << label)
        .sum()
}

fn f1(a: usize, b: usize) -> f64 {
    2.0 * f64::from((a & b).count_ones()) / f64::from((a.count_ones() + b.count_ones()).max(1))
}

#[test]
fn each_rule_predicts_what_is_best_under_the_weighted_mean() -> Result<()> {
    let x = data((40, 3, NLABELS), 1);
    let (blend, table) = blend_and_table(&x)?;
    assert!(largest_gap(&joint(&blend.distribution(&x)?), &table) < 1e-12);
    assert!(largest_gap(&blend.probabilities(&x)?, &marginals_of(&table)) < 1e-12);
    let same: fn(usize, usize) -> f64 = |a, b| f64::from(a == b);
    for (inference, gain) in [
        (Inference::exact(), same),
        (Inference::beam(16), same),
        (Inference::f_measure().empty_is_perfect(false), f1),
        (Inference::marginal(), |a, b| {
            -f64::from((a ^ b).count_ones())
        }),
    ] {
        let predicted = blend.clone().with_inference(inference)?.try_predict(&x)?;
        for (ours, row) in predicted.rows().into_iter().zip(table.rows()) {
            let expected = |set| {
                (0..row.len())
                    .map(|truth| row[truth] * gain(set, truth))
                    .sum::<f64>()
            };
            assert!((0..row.len()).all(|set| expected(set) <= expected(number(ours)) + 1e-12));
        }
    }
    Ok(())
}

#[test]
fn a_known_label_reweighs_the_members() -> Result<()> {
    let x = data((20, 3, NLABELS), 2);
    let (blend, mut table) = blend_and_table(&x)?;
    (table.indexed_iter_mut()).for_each(|((_, set), cell)| *cell *= f64::from(!is_in(set, 2)));
    table /= &table.sum_axis(Axis(1)).insert_axis(Axis(1));
    let known = Array2::from_shape_fn((20, NLABELS), |(_, label)| (label == 2).then_some(false));
    let labels = blend.distribution(&x)?.given(&known)?;
    assert!(largest_gap(&joint(&labels), &table) < 1e-12);
    assert!(largest_gap(&labels.marginals()?, &marginals_of(&table)) < 1e-12);
    for (sets, row) in labels.likeliest(3)?.iter().zip(table.rows()) {
        let mut sorted = row.to_vec();
        sorted.sort_by(|a, b| b.total_cmp(a));
        assert!(
            sets.iter()
                .zip(sorted)
                .all(|(set, expected)| (set.probability - expected).abs() < 1e-12)
        );
    }
    Ok(())
}

#[test]
fn the_greedy_rules_weigh_the_members_votes() -> Result<()> {
    let data = data((80, 3, NLABELS), 3);
    let [heavy, light] = [1.0, 0.01].map(|c| ClassifierChain::params(Logistic::new().c(c)));
    let params = Blend::params()
        .member(3.0, heavy.clone())
        .member(1.0, light.clone());
    let (heavy, light) = (heavy.fit(&data)?, light.fit(&data)?);
    let blend = params.inference(Inference::greedy()).fit(&data)?;
    assert_eq!(blend.try_predict(&data)?, heavy.try_predict(&data)?);
    let mean =
        0.75 * heavy.greedy_conditionals(&data)? + 0.25 * light.greedy_conditionals(&data)?;
    assert_eq!(
        blend
            .with_inference(Inference::soft_vote())?
            .try_predict(&data)?,
        mean.mapv(|p| p > 0.5)
    );
    Ok(())
}

#[test]
fn a_missing_feature_passes_if_every_member_takes_it() -> Result<()> {
    let (data, gap) = (curved(40, 0), array![[0.0, 0.0, 0.0], [0.0, f64::NAN, 0.0]]);
    let forest = Blend::params().member(1.0, LabelForest::params(ExtraTrees::new().trees(3)));
    let filled = forest
        .clone()
        .member(1.0, Pipeline::params(presets::pcc()).step(Impute::mean()));
    let model = Pipeline::params(filled)
        .step(Scale::standard())
        .fit(&data)?;
    assert!(
        model
            .probabilities(&gap)?
            .iter()
            .all(|p| (0.0..=1.0).contains(p))
    );
    let error = forest
        .member(1.0, presets::pcc())
        .fit(&data)?
        .try_predict(&gap)
        .unwrap_err();
    assert!(matches!(error, Error::NonFiniteFeature { row: 1, feature, .. } if feature.index == 1));
    Ok(())
}

#[test]
fn members_that_cannot_be_blended_are_refused() -> Result<()> {
    let data = curved(20, 0);
    let refusal = |params: BlendParams| params.fit(&data).unwrap_err().to_string();
    assert!(refusal(Blend::params()).contains("members"));
    for weight in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(refusal(Blend::params().member(weight, presets::pcc())).contains("weight"));
    }
    assert!(refusal(Blend::params().member(1.0, presets::cc())).contains("no probabilities"));

    let member = |data: &MultiLabelData| presets::pcc().boxed().fit(data).map(|model| (1.0, model));
    let renamed = data.clone().with_label_names(["a", "b", "c"])?;
    for (other, cause) in [(data.select_labels(&[0])?, "labels"), (renamed, "member 1")] {
        let error = Blend::from_members([member(&data)?, member(&other)?]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    Ok(())
}
