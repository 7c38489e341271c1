//! A value finds the same category whether its file is read like the training data, or is read
//! alone and then given to a model.

use linfa_multilabel::io::ReadOptions;

use crate::read;

fn arff(kind: &str, value: &str) -> String {
    format!("@relation '-C 1'\n@attribute y {{0,1}}\n@attribute x {kind}\n@data\n1,{value}")
}

/// The features that both routes give to `value`, or `None` if both refuse it or take it as missing.
#[track_caller]
fn coded(trained: &str, given: &str, value: &str) -> Option<Vec<f64>> {
    let schema = read(&ReadOptions::new(), arff(trained, "?")).schema();
    let text = arff(given, value);
    let like = ReadOptions::new().like(&schema).read_from(text.as_bytes());
    let like = like.ok().map(|data| data.records().to_dense());
    let like = like.filter(|row| !row.iter().any(|it| it.is_nan()));
    let alone = read(&ReadOptions::new(), &text);
    let admitted = schema.admit(&alone).ok().map(|it| it.to_dense());
    assert_eq!(like, admitted, "{value} of {given}, after {trained}");
    like.map(|row| row.into_iter().collect())
}

#[test]
fn text_wins_over_number_and_number_over_truth() {
    for (trained, given, value, expected) in [
        ("{1,1.0}", "{1.0,2}", "1.0", 1.0),
        ("{yes,true}", "{true,false}", "true", 1.0),
        ("{yes,1.0}", "numeric", "1", 1.0),
        ("{5,-0}", "numeric", "0", 1.0),
        ("{YES,NO}", "numeric", "0", 1.0),
        ("{no,yes}", "{TRUE,FALSE}", "TRUE", 1.0),
        ("{1,0}", "{no,yes}", "yes", 0.0),
        ("numeric", "{yes,no}", "yes", 1.0),
    ] {
        assert_eq!(coded(trained, given, value), Some(vec![expected]));
    }
}

#[test]
fn truth_is_matched_only_in_a_two_valued_column() {
    assert_eq!(coded("{no,maybe,yes}", "numeric", "1"), None);
    assert_eq!(coded("{0,1,2}", "{no,yes}", "yes"), None);
    assert_eq!(coded("{no,yes}", "numeric", "2"), None);
    assert_eq!(coded("{cold,warm}", "{no,yes}", "yes"), None);
}

#[test]
fn both_routes_agree_on_every_pair_of_columns() {
    let lists = [
        "yes",
        "0,1",
        "1,0",
        "no,yes",
        "TRUE,FALSE",
        "1.0,2.0",
        "red,Red",
        "no,red,yes",
        "-0,1e0,2",
        "0,1,1.0,2,3,4,5,red,yes",
    ];
    let nominal = |list: &str| format!("{{{list}}}");
    for trained in lists.map(nominal).into_iter().chain(["numeric".into()]) {
        for list in lists {
            for value in list.split(',') {
                coded(&trained, &nominal(list), value);
            }
        }
        for value in ["0", "1"] {
            coded(&trained, "numeric", value);
        }
    }
}
