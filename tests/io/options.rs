//! The options that find the labels and say what their cells mean, in each format.

use linfa_multilabel::Error;
use linfa_multilabel::io::{BlankLabels, ReadOptions};
use linfa_multilabel::ndarray::array;

use crate::{labels, read, refused};

fn options() -> ReadOptions {
    ReadOptions::new()
}

/// One row in CSV, ARFF and JSON Lines.
fn in_each_format(names: &[&str], row: &[&str]) -> [String; 3] {
    let attributes: String = names
        .iter()
        .map(|it| format!("@attribute {it} numeric\n"))
        .collect();
    let entries = names
        .iter()
        .zip(row)
        .map(|(name, cell)| format!("{name:?}: {cell}"));
    [
        format!("{}\n{}", names.join(","), row.join(",")),
        format!("@relation r\n{attributes}@data\n{}", row.join(",")),
        format!("{{{}}}", Vec::from_iter(entries).join(", ")),
    ]
}

#[test]
fn labels_are_found_by_pattern_or_by_count() {
    let files = in_each_format(&["key", "x", "Class2", "Class1"], &["7", "5", "1", "0"]);
    for (text, bare) in files.iter().zip(in_each_format(&["z", "x"], &["3", "6"])) {
        for given in [
            options().labels(["Class*"]),
            options().labels(["*S?"]),
            options().label_count(-2),
        ] {
            let given = given.ignore(["k*"]);
            let data = read(&given, text);
            assert_eq!(data.label_names().unwrap(), ["Class2", "Class1"]);
            assert_eq!(data.feature_names().unwrap(), ["x"]);
            let test = read(&given.like(&data.schema()), &bare);
            assert_eq!(labels(&test), ["??"]);
            assert_eq!(test.records().to_dense(), array![[6.0]]);
        }
        let first = read(&options().label_count(1).ignore(["key", "x"]), text);
        assert_eq!(first.label_names().unwrap(), ["Class2"]);
        for (given, words) in [
            (options().label_count(5), "only 4"),
            (options().labels(["y*"]), "lacks"),
        ] {
            let error = given.read_from(text.as_bytes()).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
    }
}

#[test]
fn an_exact_name_wins_over_a_pattern_or_a_list() {
    let data = read(&options().labels(["a*"]), "a1,a*\n5,1");
    assert_eq!(data.label_names().unwrap(), ["a*"]);
    let data = read(&options().labels(["a*"]), "A1,a2\n5,1");
    assert_eq!(data.label_names().unwrap(), ["a2"]);
    let data = read(&options().tags("a,b"), "a;b;a,b\n1;2;rain");
    assert_eq!(
        (data.nfeatures(), &*data.label_names().unwrap()[0]),
        (2, "rain")
    );
}

#[test]
fn tags_may_be_in_several_columns() {
    let text = "tag1,x,tag2\nwet snow,1,wet\nwet,2,NA\n,3,\nNA,4,\nwet,5,wet";
    for columns in ["tag1,tag2", "tag*"] {
        let data = read(&options().tags(columns), text);
        assert_eq!(labels(&data), ["11", "10", "00", "??", "10"]);
        let test = read(
            &options().tags(columns).like(&data.schema()),
            "x,tag1\n1,wet",
        );
        assert_eq!(labels(&test), ["10"]);
    }
    refused(&options().tags("tag1,tag3"), text, (1, "tag3"), "`tags`");
}

#[test]
fn a_file_without_a_header_has_numbered_columns() {
    for delimiter in [",", ";", "\t"] {
        let given = options().no_header(true).label_count(-2);
        let data = read(&given, "1,7,1,0\n2,8,0,1".replace(',', delimiter));
        assert_eq!(data.feature_names().unwrap(), ["1", "2"]);
        assert_eq!(labels(&data), ["10", "01"]);
        // A model knows that its training file had no header.
        for given in [given, options()] {
            let test = read(
                &given.like(&data.schema()),
                "2,9\n1,2".replace(',', delimiter),
            );
            assert_eq!(test.records().to_dense(), array![[2.0, 9.0], [1.0, 2.0]]);
        }
        let named = read(&options().like(&data.schema()), "1,2\n5,6");
        assert_eq!(named.records().to_dense(), array![[5.0, 6.0]]);
    }
    refused(
        &options().no_header(true).tags("2"),
        "1,a\n2,b\n3\n4,a",
        (3, "2"),
        "has 1 cells",
    );
}

#[test]
fn a_numbered_column_is_not_taken_for_the_tag_of_that_number() {
    let given = options().no_header(true).tags("2").ignore(["3"]);
    let text = "5\t3,7\t1\n6\t7\t0";
    let schema = read(&given, text).schema();
    assert_eq!(labels(&read(&options().like(&schema), text)), ["??", "??"]);
    assert_eq!(labels(&read(&given.like(&schema), text)), ["11", "01"]);
}

#[test]
fn without_a_header_an_unclear_delimiter_is_asked_for() {
    let named = read(&options().tags("tags"), "x,tags\n1,a").schema();
    let error = options()
        .no_header(true)
        .like(&named)
        .read_from(&b"1\n2"[..]);
    assert!(error.unwrap_err().to_string().contains("needs a header"));
    let (given, text) = (options().no_header(true).tags("2"), "1,a;b\n2,b;c");
    refused(&given, text, (0, ""), "`delimiter`");
    assert_eq!(labels(&read(&given.delimiter(','), text)), ["110", "011"]);
}

#[test]
fn blank_and_unknown_labels_mean_what_the_options_say() {
    let (given, text) = (options().labels(["a", "b"]), "x,a,b\n1,1.0,\n2,-1.0,NA");
    let absent = given.clone().blank_labels(BlankLabels::Absent);
    refused(&absent, text, (3, "a"), "`unknown_label`");
    assert_eq!(
        labels(&read(&absent.unknown_label("-1"), text)),
        ["10", "??"]
    );
    let unknown = given.clone().blank_labels(BlankLabels::Unknown);
    assert_eq!(labels(&read(&unknown, "x,a,b\n1,x,")), ["1?"]);

    let tags = options().tags("tags").unknown_label("todo");
    let text = "x,tags\n1,a\n2,\n3,TODO\n4,[]";
    assert_eq!(labels(&read(&tags, text)), ["1", "0", "?", "0"]);
    assert_eq!(
        labels(&read(&tags.blank_labels(BlankLabels::Unknown), text)),
        ["1", "?", "?", "0"]
    );

    let given = given.unknown_label("9");
    for text in in_each_format(&["x", "a", "b"], &["9", "9.0", "1"]) {
        let data = read(&given, &text);
        assert_eq!(
            (&*labels(&data)[0], data.summary().feature_sum),
            ("?1", 9.0)
        );
    }
    let nominal = "@relation r\n@attribute a {9,0,1}\n@attribute b {0,1}\n@data\n{1 1}\n0,0";
    assert_eq!(labels(&read(&given, nominal)), ["?1", "00"]);
}

#[test]
fn an_option_that_cannot_apply_is_refused() {
    let [_, arff, json] = in_each_format(&["x", "a"], &["1", "1"]);
    let (libsvm, fasttext) = ("0 1:1", "__label__a text");
    for (given, text, option) in [
        (options().no_header(true), &*arff, "`no_header`"),
        (
            options().no_header(true).format("jsonl".parse().unwrap()),
            &json,
            "`no_header`",
        ),
        (options().missing(["-9"]), &arff, "`missing`"),
        (options().label_count(1), libsvm, "`label_count`"),
        (options().unknown_label("2"), libsvm, "`unknown_label`"),
        (options().ignore(["a"]), fasttext, "`ignore`"),
    ] {
        refused(&given, text, (0, ""), option);
    }
    for given in [
        options().label_count(0),
        options().label_count(1).labels(["a"]),
    ] {
        let error = given.read_from(arff.as_bytes()).unwrap_err();
        assert!(matches!(error, Error::InvalidParameter { .. }), "{error}");
    }
}
