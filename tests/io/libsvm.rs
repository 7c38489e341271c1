use linfa_multilabel::io::{Format, ReadOptions};
use linfa_multilabel::ndarray::array;

use crate::{labels, read, refused};

#[test]
fn features_count_from_one_unless_something_says_otherwise() {
    let options = ReadOptions::new;
    for (options, text, first, width) in [
        (options(), "0 2:5", 1, 2),
        (options(), "0 2:5 0:0", 2, 3),
        (options(), "# Column indices are zero-based\n0 2:5", 2, 3),
        (options(), "1 4 1\n0 2:5", 2, 4),
        (options().index_base(0), "0 2:5", 2, 3),
        (options().nfeatures(9), "0 2:5", 1, 9),
    ] {
        let data = read(&options, text);
        assert_eq!(
            data.records().row(0).collect::<Vec<_>>(),
            [(first, 5.0)],
            "{text}"
        );
        assert_eq!(data.nfeatures(), width, "{text}");
    }
}

#[test]
fn rows_may_be_loosely_written() {
    let text = "# note\n2, 0\t2:1 1:2\n\n \n1.0 qid:7 1:3 # 2:9\n   \n2:4";
    let data = read(&ReadOptions::new().nlabels(4), text);
    assert_eq!(labels(&data), ["1010", "0000", "0100", "0000"]);
    let expected = array![[2.0, 1.0], [0.0, 0.0], [3.0, 0.0], [0.0, 4.0]];
    assert_eq!(data.records().to_dense(), expected);
    assert!(data.records().is_sparse());
}

#[test]
fn a_faulty_row_is_refused_at_its_place() {
    let options = || ReadOptions::new().format(Format::Libsvm);
    for (options, text, place, words) in [
        (options(), "0 1:1\n-1 1:1", (2, ""), "`-1` is not a label"),
        (options(), "0 1 1:1", (1, ""), "joined by commas"),
        (options(), "0.5 1:1", (1, ""), "not a label"),
        (options(), "0 1:1 1:2", (1, ""), "twice"),
        (options(), "0 1:1 2:", (1, "#2"), "not a finite number"),
        (options(), "0 1:1,5", (1, "#1"), "not a finite number"),
        (options(), "0 1:1 2", (1, ""), "`index:value`"),
        (
            options(),
            "1 2 2\n0 0:1\n1 1:1",
            (1, ""),
            "promises 1 rows, but the file has 2",
        ),
        (
            options(),
            "1 2 2\n0 2:1",
            (2, ""),
            "feature 2 is out of range",
        ),
        (
            options(),
            "1 2 2\n2 1:1",
            (2, ""),
            "label 2 is out of range",
        ),
        (
            options().index_base(1),
            "0 1:1\n0 0:1",
            (2, ""),
            "`index_base`",
        ),
        (
            options().nfeatures(1),
            "0 1:1\n0 2:1",
            (2, ""),
            "out of range",
        ),
        (
            options().unlabelled(true),
            "some text",
            (1, ""),
            "not a label",
        ),
        (
            options().ignore(["1"]),
            "0 1:1",
            (0, ""),
            "no named columns",
        ),
    ] {
        refused(&options, text, place, words);
    }
}

#[test]
fn hashed_features_cost_no_memory_for_names() {
    let data = read(&ReadOptions::new(), "0 40000000:1");
    assert_eq!((data.nfeatures(), data.feature_names()), (40_000_000, None));
}

#[test]
fn a_declared_width_costs_no_memory() {
    for text in [
        "0 1:1\n1 49999999:1",
        "0 1:1\n9 1000000:1",
        "2 16777216 2\n0 1:1\n1 7:1",
    ] {
        let used = allocation_counter::measure(|| {
            assert_eq!(read(&ReadOptions::new(), text).summary().nonzero_values, 2);
        });
        assert!(used.bytes_total < 1 << 20, "{used:?}");
    }
}
