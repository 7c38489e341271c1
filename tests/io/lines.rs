//! JSON Lines and fastText files.

use linfa_multilabel::io::{self, BlankLabels, Format, ReadOptions};
use linfa_multilabel::ndarray::array;

use crate::{assert_same, labels, read, refused, values, warnings};

fn tags() -> ReadOptions {
    ReadOptions::new().tags("tags")
}

#[test]
fn json_lines_give_what_the_same_table_gives() {
    let json = r#"{"z": 1.5, "sky": "gr\u00eay", "wet": true, "tags": ["a", "b, c"]}

        {"tags": [], "wet": false, "sky": "clear", "z": null}
        {"z": "3", "tags": null}
        {"z": 1e2, "sky": "clear", "wet": true, "tags": "a"}
        {}"#;
    let csv = "z;sky;wet;tags\n1.5;grêy;1;['a', 'b, c']\n;clear;0;\n3;;;NA\n100;clear;1;a\n;;;NA";
    let data = read(&tags(), json);
    assert_same(&data, &read(&tags(), csv), json);
    assert_eq!(labels(&data), ["11", "00", "??", "10", "??"]);
    let absent = read(&tags().blank_labels(BlankLabels::Absent), json);
    assert_eq!(labels(&absent), ["11", "00", "00", "10", "00"]);

    let new = r#"{"wet": false, "notes": ["x"], "sky": null, "z": 2}"#;
    let test = read(&ReadOptions::new().like(&data.schema()), new);
    assert_eq!(values(&test), array![[Some(2.0), None, Some(0.0)]]);
    assert_eq!(labels(&test), ["??"]);
}

#[test]
fn nested_values_become_columns() {
    let json = r#"{"at": {"x": 1, "v": [2, 3]}, "y": {"a": true, "b": 0}, "who": {"ids": ["p"]}}
        {"at": null, "y": {"a": false}, "who": 7}"#;
    let options = ReadOptions::new().labels(["y.*"]);
    refused(&options, json, (1, "who.ids"), "`ignore`");
    let data = read(&options.clone().ignore(["who"]), json);
    assert_eq!(data.feature_names().unwrap(), ["at.x", "at.v.0", "at.v.1"]);
    assert_eq!(
        values(&data),
        array![[Some(1.0), Some(2.0), Some(3.0)], [None, None, None]]
    );
    assert_eq!(labels(&data), ["10", "0?"]);
    let keyed = read(&ReadOptions::new().tags("y").ignore(["who"]), json);
    assert_eq!(labels(&keyed), ["10", "0?"]);
    let numbers = |text| labels(&read(&tags(), text));
    assert_eq!(numbers("{\"tags\": [1, 0, 1]}"), ["101"]);
    assert_eq!(numbers("{\"tags\": [3, 7]}\n{\"tags\": [7]}"), ["11", "01"]);
}

#[test]
fn a_faulty_json_line_is_refused_at_its_place() {
    let first = r#"{"x": 1, "tags": ["a"]}"#;
    for (line, column, words) in [
        (r#"{"x": 2, "tags": ["a""#, "", "malformed JSON"),
        (r#"{"x": NaN}"#, "", "`null` and not `NaN`"),
        (r#"{"x": 2} {"x": 3}"#, "", "one whole object"),
        ("[1, 2]", "", "no JSON object"),
        (&"[".repeat(100_000), "", "nesting"),
        (r#"{"x": 2, "x": 3}"#, "x", "twice"),
        (r#"{"x": "warm"}"#, "x", "not a number"),
        (r#"{"x": 1e999}"#, "x", "not a finite"),
    ] {
        refused(&tags(), format!("{first}\n{line}"), (2, column), words);
    }
    refused(&ReadOptions::new(), first, (0, ""), "`tags` or `labels`");
}

#[test]
fn fasttext_labels_may_stand_anywhere_in_a_line() {
    let text = "no label, yet\n__label__c++ __label__1 , a \"text\n\nrain __label__a,b\t__label__1";
    let data = read(&ReadOptions::new(), text);
    assert_eq!(data.label_names().unwrap(), ["1", "a,b", "c++"]);
    assert_eq!(labels(&data), ["000", "101", "110"]);
    let texts = [0, 1, 2].map(|row| data.records().text(row, "text").unwrap());
    assert_eq!(texts, ["no label, yet", ", a \"text", "rain"]);
    assert_eq!(warnings(&data), "");

    let like = ReadOptions::new().like(&data.schema());
    assert_eq!(
        labels(&read(&like, "__label__new __label__1 text")),
        ["1001"]
    );
    assert_eq!(
        labels(&read(&like.format(Format::FastText), "text")),
        ["???"]
    );
    refused(
        &ReadOptions::new(),
        "__label__a x\n__label__ b",
        (2, ""),
        "no name",
    );
    assert!(io::write_to(Vec::new(), &data, Format::FastText).is_err());
}

#[test]
fn a_table_with_fasttext_s_prefix_in_it_stays_a_table() {
    let options = ReadOptions::new().labels(["__label__*"]);
    assert_eq!(labels(&read(&options, "__label__a\tx\n1\t5")), ["1"]);
}
