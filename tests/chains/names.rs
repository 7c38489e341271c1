//! Links and columns are matched by their names.

use linfa_multilabel::ndarray::array;
use linfa_multilabel::*;

fn named(features: [&str; 2], labels: &[&str]) -> MultiLabelData {
    let x = array![[-2.0, 1.0], [-1.0, 0.0], [1.0, 1.0], [2.0, 0.0]];
    let y = ndarray::Array2::from_shape_fn((4, labels.len()), |(row, at)| row >> (at % 2) & 1);
    let data = MultiLabelData::new(x, &y).unwrap();
    let data = data.with_feature_names(features).unwrap();
    data.with_label_names(labels.iter().copied()).unwrap()
}

fn link(data: &MultiLabelData, label: usize, parents: &[usize]) -> Link {
    let fitter = LinkFitter::new(Logistic::new(), &data.as_training_set().unwrap());
    fitter.unwrap().fit_link(label, parents).unwrap()
}

#[track_caller]
fn assert_mismatch(schema: &Schema, links: Vec<Link>, words: &[&str]) {
    let error = ClassifierChain::from_links(schema, links).unwrap_err();
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
    assert!(
        matches!(error, Error::Link { cause, .. } if matches!(*cause, Error::NameMismatch { .. }))
    );
}

#[test]
fn links_of_other_features_or_labels_are_refused_by_name() {
    let data = named(["a", "b"], &["p", "q"]);
    let others = [
        (named(["b", "a"], &["p", "q"]), ["feature 0", "`a`", "`b`"]),
        (named(["a", "c"], &["p", "q"]), ["feature 1", "`b`", "`c`"]),
        (named(["a", "b"], &["q", "p"]), ["label 0", "`p`", "`q`"]),
        (named(["a", "b"], &["p", "r"]), ["label 1", "`q`", "`r`"]),
    ];
    let unnamed = MultiLabelData::new(data.records().to_dense(), data.targets().unwrap());
    let unnamed = unnamed.unwrap();
    for (other, words) in &others {
        for schema in [data.schema(), unnamed.schema()] {
            let links = vec![link(&data, 0, &[]), link(other, 1, &[0])];
            assert_mismatch(&schema, links, words);
        }
    }

    // Without names there are only positions, and a label that a link does not read is no matter.
    let links = vec![link(&unnamed, 0, &[]), link(&data, 1, &[0])];
    ClassifierChain::from_links(&data.schema(), links.clone()).unwrap();
    let wider = named(["a", "b"], &["p", "q", "new"]);
    let links = [links, vec![link(&wider, 2, &[1])]].concat();
    ClassifierChain::from_links(&wider.schema(), links).unwrap();
}

#[cfg(feature = "persist")]
#[test]
fn loaded_links_keep_their_names() {
    let mut file = Vec::new();
    let data = named(["a", "b"], &["p", "q"]).with_min_support(1).unwrap();
    let model = presets::cc().fit(&data).unwrap();
    save_to(&model, &mut file).unwrap();
    let loaded = load_from(&file[..]).unwrap();
    let links = loaded.downcast_ref::<ClassifierChain>().unwrap().links();
    let swapped = named(["b", "a"], &["p", "q"]).schema();
    assert_mismatch(&swapped, links.to_vec(), &["feature 0"]);
}

#[cfg(feature = "io")]
#[test]
fn links_of_categories_in_another_order_are_refused() {
    let read = |categories: &str| {
        let header = format!("@relation '-C 1'\n@attribute p {{0,1}}\n@attribute sky {categories}");
        let text = header + "\n@data\n0,grey\n1,blue\n";
        io::ReadOptions::new().read_from(text.as_bytes()).unwrap()
    };
    let links = vec![link(&read("{blue,grey}"), 0, &[])];
    let words = ["`sky`", "grey, blue", "blue, grey"];
    assert_mismatch(&read("{grey,blue}").schema(), links, &words);
}

#[cfg(feature = "linfa-0_8")]
#[test]
fn names_reach_linfas_predict() {
    use linfa::prelude::*;
    let (x, y) = (array![[1.0, -1.0], [-1.0, 1.0]], array![[true], [false]]);
    let train = Dataset::new(x.clone(), y.clone()).with_feature_names(vec!["a", "b"]);
    let model = presets::cc().fit(&train).unwrap();

    let swapped = Dataset::new(-&x, y.clone()).with_feature_names(vec!["b", "a"]);
    assert_eq!(model.try_predict(&swapped).unwrap(), y);
    let records = FeatureMatrix::from(-&x).with_names(["b", "a"]).unwrap();
    assert_eq!(model.predict(&DatasetBase::new(records, y.clone())), y);
    assert_eq!(model.predict(&swapped), y);
}
