use linfa_multilabel::analysis::{Assumption, ccnet_bound, margin_bound, margin_loss};
use linfa_multilabel::ndarray::{Array2, array};
use linfa_multilabel::synthetic::ChainData;
use linfa_multilabel::*;

#[test]
fn the_margin_bound_matches_a_worked_case() -> Result<()> {
    let data = MultiLabelData::new(
        array![[-2.0], [-0.5], [0.5], [2.0]],
        &array![[0], [0], [1], [1]],
    )?;
    let bound = margin_bound(&presets::cc().fit(&data)?, &data, 0.5)?;
    // By symmetry the hyperplane is x = 0, so γ = ½, Q′ = 4 and R = 2.
    let expected = 130.0 * (4.0 * (32.0 * std::f64::consts::E).log2() * 7.0 + 5.0);
    assert!((bound.value / expected - 1.0).abs() < 0.01, "{bound:?}");
    assert!(bound.unmet.is_empty() && bound.to_string().contains("vacuous"));
    Ok(())
}

#[test]
fn the_margin_bound_bites_on_many_well_separated_rows() -> Result<()> {
    let y = Array2::from_shape_fn((200_000, 1), |(row, _)| row % 2 == 0);
    let data = MultiLabelData::new(y.mapv(|on| if on { 1.0 } else { -1.0 }), &y)?;
    let chain = presets::cc().fit(&data.select_rows(&[0, 1])?)?;
    let bound = margin_bound(&chain, &data, 0.05)?;
    assert!(!bound.is_vacuous() && !bound.to_string().contains("vacuous"));
    Ok(())
}

fn set_probability(chain: &ClassifierChain, x: &[f64], set: &[bool]) -> f64 {
    let conditional = |link: &Link| {
        let model = link.model().as_linear().unwrap();
        let parents = link.parents().iter().map(|&parent| f64::from(set[parent]));
        let inputs = x.iter().copied().chain(parents);
        let score =
            model.intercept() + inputs.zip(model.weights()).map(|(z, w)| z * w).sum::<f64>();
        1.0 / (1.0 + if set[link.label()] { -score } else { score }.exp())
    };
    chain.links().iter().map(conditional).product()
}

#[test]
fn the_margin_loss_matches_enumeration() -> Result<()> {
    let data = ChainData::new(80, 6, 4).generate()?;
    let chain = presets::ccnet().order(RandomOrder::new(1)).fit(&data)?;
    let (x, gamma) = (data.records().to_dense(), 0.3);
    let mut expected = 0.0;
    for (x, y) in x.rows().into_iter().zip(data.targets()?.rows()) {
        let probability = |set: &[bool]| set_probability(&chain, &x.to_vec(), set);
        let sets = (0..16).map(|bits| [0, 1, 2, 3].map(|label| bits >> label & 1 == 1));
        let rival = sets
            .filter(|set| y.iter().ne(set))
            .map(|set| probability(&set))
            .fold(0.0, f64::max);
        expected += (1.0 - (probability(&y.to_vec()) - rival) / gamma).clamp(0.0, 1.0) / 80.0;
    }
    assert!((margin_loss(&chain, &data, gamma)? - expected).abs() < 1e-9);
    let reordered = data.select_labels(&[2, 0, 3, 1])?;
    assert!((margin_loss(&chain, &reordered, gamma)? - expected).abs() < 1e-9);
    Ok(())
}

fn plain() -> ElasticNet {
    ElasticNet::new()
        .penalties(0.01, 0.5)
        .standardize(false)
        .intercept(false)
}

#[test]
fn the_ccnet_bound_is_the_slides_formula() -> Result<()> {
    let x = array![[3.0, 4.0], [1.0, 0.0], [0.0, -1.0], [-2.0, 1.0]];
    let data = MultiLabelData::new(x, &array![[1, 0], [1, 1], [0, 1], [0, 0]])?;
    let chain = ClassifierChain::params(plain()).fit(&data)?;
    let bound = ccnet_bound(&chain, &data, 0.25, 0.1)?;
    let size = 2.0 * (25.0 + 2.0) / (0.5 * 0.25);
    let gap = 8.0 * size / 4.0 + (16.0 * size + 1.0) * (10_f64.ln() / 8.0).sqrt();
    assert!((bound.value - margin_loss(&chain, &data, 0.25)? - gap).abs() < 1e-9);
    assert_eq!((bound.radius, bound.unmet), (5.0, vec![]));
    Ok(())
}

#[test]
fn each_broken_assumption_is_named() -> Result<()> {
    let data = ChainData::new(100, 5, 3).generate()?;
    let unmet = |learner, data: &MultiLabelData| -> Result<_> {
        Ok(ccnet_bound(
            &ClassifierChain::params(learner).fit(data)?,
            data,
            0.1,
            0.05,
        )?
        .unmet)
    };
    for (learner, broken) in [
        (plain().penalties(0.01, 0.0), Assumption::RidgePenalty),
        (plain().alpha(0.5).bic(), Assumption::FixedPenalty),
        (plain().intercept(true), Assumption::NoIntercept),
        (plain().standardize(true), Assumption::PlainObjective),
        (plain().balanced(true), Assumption::PlainObjective),
    ] {
        assert_eq!(unmet(learner, &data)?, [broken]);
    }
    assert_eq!(
        unmet(plain(), &data.with_weights([2.0; 100])?)?,
        [Assumption::UnweightedRows]
    );
    Ok(())
}

#[test]
fn bad_arguments_are_refused() -> Result<()> {
    let data = ChainData::new(30, 3, 2).generate()?;
    let (net, svm) = (presets::ccnet().fit(&data)?, presets::cc().fit(&data)?);
    assert!(matches!(
        margin_loss(&svm, &data, 0.1),
        Err(Error::Unsupported { .. })
    ));
    assert!(margin_loss(&net, &data, 0.0).is_err());
    assert!(margin_bound(&svm, &data, 1.0).is_err());
    let fewer = margin_bound(&svm, &data.select_labels(&[0])?, 0.1);
    assert!(matches!(fewer, Err(Error::MissingColumn { .. })));
    Ok(())
}
