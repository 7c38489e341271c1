//! Summaries and label subsets.

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::{MultiLabelData, Named};

use crate::{labels, read};

fn data() -> MultiLabelData {
    let text = "x,a,b,c,d\n1,0,1,0,1\n2,1,0,0,1\nNA,0,0,0,1\n0,0,1,0,1\n5,1,?,0,1\n6,0,0,0,0";
    read(&ReadOptions::new().labels(["a", "b", "c", "d"]), text)
}

#[test]
fn the_summary_matches_a_worked_case() {
    let summary = data().summary();
    let indices = |labels: &[Named]| labels.iter().map(|it| it.index).collect::<Vec<_>>();
    assert_eq!(summary.positives, [2, 2, 0, 5]);
    assert_eq!((summary.cardinality, summary.density), (1.5, 0.375));
    assert_eq!(
        (summary.distinct_label_sets, summary.unlabelled_rows),
        (4, 1)
    );
    assert_eq!((summary.feature_sum, summary.nonzero_values), (14.0, 4));
    assert_eq!((summary.missing_values, summary.unknown_labels), (1, 1));
    assert_eq!(indices(&summary.rare_labels), [0, 1]);
    assert_eq!(indices(&summary.constant_labels), [2]);
    assert!(summary.to_string().contains("constant labels      1: `c`"));
}

#[test]
fn top_labels_stay_in_file_order_and_ties_go_to_the_earlier() {
    let names = |count| {
        data()
            .top_labels(count)
            .unwrap()
            .label_names()
            .unwrap()
            .concat()
    };
    assert_eq!(
        [names(1), names(2), names(3), names(9)],
        ["d", "ad", "abd", "abcd"]
    );
    assert!(data().top_labels(0).is_err());
}

#[test]
fn dropping_rows_keeps_their_weights_and_unknown_cells() {
    let data = data().with_weights([1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).unwrap();
    let kept = data
        .select_labels(&[1, 0])
        .unwrap()
        .drop_unlabelled()
        .unwrap();
    assert_eq!(labels(&kept), ["10", "01", "10", "?1"]);
    assert_eq!(kept.weights().unwrap(), [1.0, 2.0, 4.0, 5.0]);
    assert!(data.select_labels(&[2]).unwrap().drop_unlabelled().is_err());
    assert!(data.select_labels(&[4]).is_err());
}

#[test]
fn prevalence_is_of_the_known_labels() {
    let text = "x,a,b\n1,1,\n2,NA,\n3,NA,\n4,0,";
    let summary = read(&ReadOptions::new().labels(["a", "b"]), text).summary();
    assert_eq!(summary.prevalence, [Some(0.5), None]);
    assert!(
        summary
            .to_string()
            .ends_with("1   50.0%  a\n        0       ?  b")
    );
}
