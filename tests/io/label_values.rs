//! The options that say what a label's value, a missing mark or a separator is.

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::ndarray::array;
use linfa_multilabel::{Error, MultiLabelData};

use crate::{labels, read, refused, values};

fn column(options: &ReadOptions, cells: &[&str]) -> String {
    let rows = cells
        .iter()
        .zip(1..)
        .map(|(cell, x)| format!("{x},\"{cell}\"\n"));
    let csv = format!("x,y\n{}", String::from_iter(rows));
    labels(&read(&options.clone().labels(["y"]), csv)).concat()
}

#[test]
fn named_words_and_codes_are_labels_in_any_case() {
    let options = ReadOptions::new();
    assert_eq!(column(&options, &["Checked", "UNCHECKED", ""]), "10?");
    let russian = options
        .clone()
        .true_label(["истина"])
        .false_label(["ложь", "-"]);
    assert_eq!(
        column(&russian, &["ИСТИНА", "Ложь", "-", "yes", "NA"]),
        "1001?"
    );
    let codes = options
        .clone()
        .true_label(["2"])
        .false_label(["1"])
        .unknown_label("9");
    assert_eq!(column(&codes, &["2.0", "1", "9", "0"]), "10?0");
    assert_eq!(
        column(&options.clone().false_label(["x"]), &["x", "", "x"]),
        "0?0"
    );
    let half = options.labels(["y"]).true_label(["ja"]);
    refused(&half, "x,y\n1,ja\n2,nein", (3, "y"), "`false_label`");
}

#[test]
fn a_threshold_is_met_by_an_equal_number() {
    let from = |threshold| ReadOptions::new().label_threshold(threshold);
    assert_eq!(
        column(&from(0.5), &["0.5", "0.49", "1", "0", "", "75%"]),
        "1010?1"
    );
    assert_eq!(column(&from(2.0), &["1", "2", "-1", "yes", "no"]), "01010");
    assert_eq!(
        column(&from(2.0).missing(["9", "0"]), &["9", "3", "0"]),
        "?10"
    );
    let options = from(1.5).labels(["y"]);
    assert_eq!(
        labels(&read(&options, "x;y\n1;1,25\n2;1,500")).concat(),
        "01"
    );
    assert_eq!(
        labels(&read(&options, "x;y\n1;1.25\n2;1.500")).concat(),
        "01"
    );
    refused(&options, "x,y\n1,\"1,000\"\n2,0", (2, "y"), "`decimal`");
    refused(
        &ReadOptions::new().labels(["y"]),
        "x;y\n1;0,75",
        (2, "y"),
        "`label_threshold`",
    );
}

#[test]
fn a_threshold_settles_scores_beside_tags() {
    for cells in [
        ["{'a': 0.9, 'b': 0.2}", "{'a': 0.1, 'b': 0.5}"],
        [
            "[{'label': 'a', 'score': 0.9}, {'label': 'b', 'score': 0.2}]",
            "[{'label': 'b', 'score': 0.7}]",
        ],
        ["a:0.9|b:0.2", "a:0.1|b:0.7"],
        ["[0.9, 0.2]", "[0.1, 0.7]"],
    ] {
        let csv = format!("x,tags\n1,\"{}\"\n2,\"{}\"", cells[0], cells[1]);
        let options = ReadOptions::new().tags("tags");
        refused(&options, &csv, (2, "tags"), "`label_threshold`");
        assert_eq!(
            labels(&read(&options.label_threshold(0.5), &csv)),
            ["10", "01"],
            "{csv}"
        );
    }
}

#[test]
fn arff_takes_words_and_a_threshold_too() {
    let arff = "@relation '-C 3'\n@attribute a {oui,non}\n@attribute b {3,0,1}\n@attribute c numeric\n\
                @attribute x numeric\n@data\noui,1,2.5,1\nnon,3,0.5,2\n{3 7}";
    let options = ReadOptions::new().true_label(["oui"]).false_label(["non"]);
    refused(&options, arff, (3, "b"), "`label_threshold`");
    assert_eq!(
        labels(&read(&options.label_threshold(2.0), arff)),
        ["101", "010", "110"]
    );
}

#[test]
fn a_missing_mark_never_takes_a_label_s_own_value() {
    let options = ReadOptions::new().missing(["0", "x", "n.d."]);
    assert_eq!(column(&options, &["0", "1", "N.D.", "x"]), "01??");
    assert_eq!(column(&options, &["x", "", "n.d."]), "10?");
    let data = read(&options.tags("tags"), "v,tags\n0,0\nx,n.d.\n5,7");
    assert_eq!(values(&data).column(0).to_vec(), [None, None, Some(5.0)]);
    assert_eq!(labels(&data), ["10", "??", "01"]);
}

#[test]
fn a_separator_may_be_any_text() {
    for separator in [" AND ", ";#", "::", " – ", "、、"] {
        let cells = ["A, N|b (x|y)", "'A|N'|A, N", "SAND"].map(|it| it.replace('|', separator));
        let csv = format!(
            "x,tags\n1,\"{}\"\n2,\"{}\"\n3,{}",
            cells[0], cells[1], cells[2]
        );
        let data = read(
            &ReadOptions::new().tags("tags").tag_separator(separator),
            csv,
        );
        let mut expected = ["A, N", "A|N", "SAND", "b (x|y)"].map(|it| it.replace('|', separator));
        expected.sort();
        assert_eq!(data.label_names().unwrap(), expected);
    }
    let joined = "x,tags\n1,cold AND wet\n2,wet\n3,cold";
    refused(
        &ReadOptions::new().tags("tags"),
        joined,
        (2, "tags"),
        "`tag_separator`",
    );
}

#[test]
fn contradictory_options_are_refused() {
    let options = ReadOptions::new().labels(["y"]);
    for options in [
        options.clone().true_label(["1"]).false_label(["1.0"]),
        options.clone().false_label(["Nein"]).unknown_label("nein"),
        options.clone().label_threshold(f64::NAN),
        options.tag_separator(""),
    ] {
        let read = options.read_from(&b"x,y\n1,1"[..]);
        assert!(
            matches!(read, Err(Error::InvalidParameter { .. })),
            "{read:?}"
        );
    }
}

#[test]
fn rows_to_predict_may_have_labels_in_any_form() {
    let unnamed = MultiLabelData::from_tags(array![[1.0]], [["y"]]).unwrap();
    let by_position = ReadOptions::new().like(&unnamed.schema()).unlabelled(true);
    assert_eq!(
        values(&read(&by_position, "y,x\nWAHR,5")),
        array![[Some(5.0)]]
    );

    let training = ReadOptions::new().labels(["y"]).label_threshold(0.5);
    let votes = "x,y\n1,0\n2,1\n3,0.7";
    let like = ReadOptions::new().like(&read(&training, votes).schema());
    refused(&like, votes, (4, "y"), "`label_threshold`");
    assert_eq!(labels(&read(&like.unlabelled(true), votes)).concat(), "???");
}
