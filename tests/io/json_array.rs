//! One JSON array of objects, and Label Studio's taxonomies.

use linfa_multilabel::io::{Limit, ReadOptions};

use crate::{assert_same, labels, read, refused};

fn tags() -> ReadOptions {
    ReadOptions::new().tags("tags")
}

const ROWS: [&str; 3] = [
    r#"{"x": 1, "at": {"v": [2, 3]}, "sky": "a,]}", "tags": ["a"]}"#,
    r#"{"tags": [], "sky": "é", "x": null}"#,
    "{}",
];

#[test]
fn an_array_gives_what_its_objects_give_on_a_line_each() {
    let expected = read(&tags(), ROWS.join("\n"));
    assert_eq!(labels(&expected), ["1", "0", "?"]);
    for array in [
        format!("[{}]", ROWS.join(",")),
        format!("\u{FEFF}\n[\r\n\t{}\r\n]\n\n", ROWS.join(" ,\r\n\t")),
        format!("[ {} ]", ROWS.join("\n, ").replace("\": ", "\":\n")),
    ] {
        assert_same(&read(&tags(), &array), &expected, &array);
    }
}

#[test]
fn a_fault_has_its_line_or_where_rows_share_one_its_row() {
    let rows = [
        r#"{"x": 1, "tags": "a"}"#,
        r#"{"x": 2}"#,
        r#"{"x": "warm"}"#,
    ];
    refused(
        &tags(),
        format!("[\n{}\n]", rows.join(",\n")),
        (4, "x"),
        "not a number",
    );
    let error = tags().read_from(format!("[{}]", rows.join(",")).as_bytes());
    assert!(
        error
            .unwrap_err()
            .to_string()
            .starts_with("row 2 (from 0), column `x`")
    );
    for (ending, words) in [
        ("7]", "no JSON object"),
        ("[1]]", "no JSON object"),
        ("{\"x\": NaN}]", "`null` and not `NaN`"),
        ("{\"x\": 2}] [", "malformed"),
        ("{\"x\": 2, \"x\": 3", "malformed"),
    ] {
        let error = tags().read_from(format!("[{},\n{ending}", rows[0]).as_bytes());
        let error = error.unwrap_err().to_string();
        assert!(
            error.starts_with("line ") && error.contains(words),
            "{error}"
        );
    }
    refused(&tags(), "[]", (0, ""), "no rows");
}

#[test]
fn an_object_for_each_column_is_not_taken_for_one_row() {
    let by_column = r#"{"text": {"0": "wet day", "1": "dry day"}, "x": {"0": 1, "1": 2}}"#;
    let options = ReadOptions::new().text(["text"]).unlabelled(true);
    refused(&options, by_column, (0, ""), "orient=\"records\"");
}

#[test]
fn the_line_limit_counts_each_item() {
    let array = format!("[{}]", [ROWS[0]; 50].join(","));
    let options = |most: usize| tags().limit(Limit::LineBytes, most as u64);
    assert_eq!(read(&options(ROWS[0].len()), &array).nrows(), 50);
    let error = options(ROWS[0].len() - 1).read_from(array.as_bytes());
    assert!(error.unwrap_err().to_string().contains("LineBytes"));
}

#[test]
fn a_taxonomy_s_tags_are_its_whole_paths() {
    let array = r#"[
        {"x": 1, "tags": [{"taxonomy": [["sky", "other"], ["road"]]}]},
        {"x": 2, "tags": [{"start": 0, "text": "ice", "taxonomy": [["road", "other"]]}, {"taxonomy": [["road"]]}]},
        {"x": 3, "tags": {"taxonomy": [["sky", "other"]]}},
        {"x": 4, "tags": [{"taxonomy": []}]}
    ]"#;
    let data = read(&tags(), array);
    assert_eq!(
        data.label_names().unwrap(),
        ["road", "road/other", "sky/other"]
    );
    assert_eq!(labels(&data), ["101", "110", "001", "000"]);
}
