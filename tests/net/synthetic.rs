use linfa_multilabel::synthetic::{CcnetData, ChainData};
use linfa_multilabel::*;

#[test]
fn a_fit_recovers_the_weights_of_the_ccnet_data() -> Result<()> {
    let data = CcnetData::new(20_000).signal(0.7).generate()?;
    let model = ClassifierChain::params(ElasticNet::new().lambda(0.0)).fit(&data)?;
    for link in model.links() {
        for (input, weight) in link.model().as_linear().unwrap().weights().indexed_iter() {
            let truth = match input {
                0..3 => 0.7,
                3..50 => 0.0,
                _ => 0.1,
            };
            assert!((weight - truth).abs() < 0.1, "input {input}: {weight}");
        }
    }
    Ok(())
}

#[test]
fn sparse_data_has_its_density_and_keeps_its_first_rows() -> Result<()> {
    let draw = |nrows| {
        ChainData::new(nrows, 2000, 4)
            .density(0.01)
            .seed(3)
            .generate()
    };
    let (short, long) = (draw(100)?, draw(1000)?);
    let nonzeros = long.records().to_sparse().nnz();
    assert!((19_000..21_000).contains(&nonzeros), "{nonzeros}");
    let start = long.select_rows(&(0..100).collect::<Vec<_>>())?;
    assert_eq!(start.records().to_sparse(), short.records().to_sparse());
    assert_eq!(start.targets()?, short.targets()?);
    Ok(())
}

#[test]
fn labels_depend_on_the_true_features_and_on_each_other() -> Result<()> {
    let source = ChainData::new(2000, 30, 5).seed(1);
    let model = presets::ccnet().fit(&source.generate()?)?;
    assert!(
        model
            .selected_features()
            .starts_with(&source.true_features())
    );
    for link in &model.links()[1..] {
        let weights = link.model().as_linear().unwrap().weights();
        assert!(weights.iter().skip(30).any(|weight| weight.abs() > 1.0));
    }
    Ok(())
}

#[test]
fn impossible_shapes_are_refused() {
    for source in [
        ChainData::new(0, 1, 1),
        ChainData::new(1, 1, 0),
        ChainData::new(1, 1, 1).density(0.0),
        ChainData::new(usize::MAX, usize::MAX, 1),
    ] {
        assert!(source.generate().is_err(), "{source:?}");
    }
    assert!(CcnetData::new(5).signal(f64::NAN).generate().is_err());
}
