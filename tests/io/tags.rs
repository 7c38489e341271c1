//! A cell of tags is understood whole, or refused.

use linfa_multilabel::MultiLabelData;
use linfa_multilabel::io::ReadOptions;

use crate::{labels, read, refused};

fn options() -> ReadOptions {
    ReadOptions::new().tags("tags")
}

fn table(cells: &[&str]) -> String {
    let row = |cell: &&str| format!("1,\"{}\"\n", cell.replace('"', "\"\""));
    format!("x,tags\n{}", cells.iter().map(row).collect::<String>())
}

/// Each row's tags, joined by ` + `.
fn tags_of(data: &MultiLabelData) -> Vec<String> {
    let row = |digits: &String| {
        let names = data.label_names().unwrap().iter().zip(digits.chars());
        let present = names.filter(|(_, digit)| *digit == '1');
        Vec::from_iter(present.map(|(name, _)| name.as_str())).join(" + ")
    };
    labels(data).iter().map(row).collect()
}

#[track_caller]
fn tags(cells: &[&str]) -> Vec<String> {
    tags_of(&read(&options(), table(cells)))
}

/// The tags are those that Python 3.11's `ast.literal_eval` gives.
#[test]
fn escapes_are_read_as_python_reads_them() {
    for (cell, tag) in [
        (r#"['it\'s \"a\" \\n']"#, r#"it's "a" \n"#),
        (r"['\xe9\u4e2d\U0001f44d']", "é中👍"),
        (r"['a\tb\101\608']", "a\tbA08"),
        (r"['C:\dir\é']", r"C:\dir\é"),
    ] {
        assert_eq!(tags(&[cell, "['z']"]), [tag, "z"]);
    }
    for cell in [
        r"['\ud800']",
        r"['\N{DASH}']",
        "['a\nb']",
        "{'a': 1, 'b'}",
        "['a': 1]",
    ] {
        refused(&options(), table(&[cell]), (2, "tags"), "malformed");
    }
}

#[test]
fn each_way_of_printing_a_list_gives_its_tags() {
    for cells in [
        [r#"["a", "b c"]"#, r#"["a"]"#, "[]"],
        [r#"["\u0061", null, "b c"]"#, "a", "[null]"],
        [
            r#"[{"id": 1, "name": "a"}, {"id": 2, "name": "b c"}]"#,
            r#"{"name": "a"}"#,
            "[]",
        ],
        [
            "[{'id': 1, 'genre': 'a'}, {'id': nan, 'genre': 'b c'}]",
            "[{'genre': 'a'}]",
            "[]",
        ],
        [
            r#"{"choices": ["a", "b c"]}"#,
            r#"{"choices": ["a"]}"#,
            r#"{"choices": []}"#,
        ],
        ["[u'a', b'b c']", r"['\x61',]", "[None]"],
        ["('a', 'b c')", "('a',)", "()"],
        ["(a, b c)", "(a,)", "()"],
        ["{'a', 'b c'}", "frozenset({'a'})", "set()"],
        ["{'a': 100.0, 'b c': 7.0}", "Counter({'a': 2})", "{}"],
        [
            "{'a': True, 'b c': True}",
            r#"{"a": true, "b c": false}"#,
            "{'a': False, 'b c': False}",
        ],
        [
            "{'a': 1, 'b c': 1}",
            "{'a': np.float64(1.0), 'b c': 0}",
            "{'a': 0, 'b c': 0}",
        ],
        ["['a'\n 'b c']", "['a' nan]", "[]"],
        [
            "array(['a',\n  'b c'], dtype='<U3')",
            "array(['a'], dtype=object)",
            "array([], dtype=object)",
        ],
        ["[np.str_('a'), np.str_('b c')]", "[np.str_('a')]", "list()"],
        [r#"c("a", "b c")"#, "a", "character(0)"],
        [r#"{a,"b c"}"#, "{a}", "{}"],
        ["[a, b c]", "[a]", "[]"],
        ["[a; b c]", "[['a']]", "[ ]"],
        ["<a><b c>", "<a>", ""],
        ["&lt;a&gt;&lt;b c&gt;", "&lt;a&gt;", ""],
        ["[a] [b c]", "[a]", ""],
        ["|a|b c|", "|a|", "||"],
        ["'a', 'b c'", "\"a\"", ""],
    ] {
        assert_eq!(tags(&cells), ["a + b c", "a", ""], "{cells:?}");
    }
}

#[test]
fn a_tag_keeps_its_punctuation() {
    for (cell, expected) in [
        (
            r#"["a, b", "12\" pizza", "\ud83d\ude00"]"#,
            "12\" pizza + a, b + 😀",
        ),
        (r#"['it\'s', "a; b|c", 'd]']"#, "a; b|c + d] + it's"),
        (r#"{"a,b",c:d,"e\"f"}"#, "a,b + c:d + e\"f"),
        ("[children's, 1.10, NA]", "1.10 + NA + children's"),
        ("pain (arm, leg), fever", "fever + pain (arm, leg)"),
        ("(no genres listed)", "(no genres listed)"),
        ("[old] news|[0-10)|:)|<3", ":) + <3 + [0-10) + [old] news"),
        ("<c++><a,b>", "a,b + c++"),
    ] {
        assert_eq!(tags(&[cell]), [expected]);
    }
    assert_eq!(
        tags(&["c(1, 4)", "2:3", "a, b"]),
        ["1 + 4", "2 + 3", "a, b"]
    );
    for single in [
        &["C++", "C#", "C", "TCP/IP", "R&D", "R", "I/O"][..],
        &["sports/golf", "sports/tennis", "news/world", "sports"],
        &["toxic", "non-toxic", "severe_toxic", "cs.AI", "cs.LG"],
        &["<unk>", "a", "None", "set(theory)"],
    ] {
        assert_eq!(tags(single), single);
    }
}

#[test]
fn an_unusual_separator_is_found_or_asked_for() {
    for separator in ["#", "/", "+", " / ", "::", "&", "、", "\t"] {
        let cells =
            ["a#b c", "b c", "a", "a#b c#d", "d", "b c#d"].map(|it| it.replace('#', separator));
        let cells = cells.each_ref().map(String::as_str);
        let training = read(&options(), table(&cells));
        assert_eq!(
            training.label_names().unwrap(),
            ["a", "b c", "d"],
            "{separator}"
        );
        assert_eq!(
            labels(&training),
            ["110", "010", "100", "111", "001", "011"]
        );
        let test = read(&options().like(&training.schema()), table(&cells[..1]));
        assert_eq!(labels(&test), ["110"]);
    }
    assert_eq!(tags(&["#a #b", "#b"]), ["a + b", "b"]);
    assert_eq!(tags(&["3 7", "7"]), ["3 + 7", "7"]);
    for cells in [
        &["a#b", "a"][..],
        &["a/b", "b"],
        &["a b", "b"],
        &["a/x", "a/y", "b/x", "b/z"],
        &["a/b", "b/a", "a", "TCP/IP"],
        &["a-b", "b-c", "a", "b", "c"],
    ] {
        refused(&options(), table(cells), (2, "tags"), "`tag_separator`");
        assert_eq!(
            tags_of(&read(&options().tag_separator(','), table(cells))),
            cells
        );
    }
}

#[test]
fn multi_hot_lists_are_told_from_lists_of_ids() {
    for cells in [
        ["[1, 0, 1]", "[0, 0, 1]"],
        ["[1 0\n 1]", "[0 0 1]"],
        ["[1. 0. 1.]", "[0.0, 0.0, 1.0]"],
        ["[True, False, True]", "[false,false,true]"],
        ["[ True False  True]", "(False, False, True)"],
        ["array([1, 0, 1], dtype=int8)", "tensor([0., 0., 1.])"],
        ["[np.int64(1), np.int64(0), np.int64(1)]", "[[0 0 1]]"],
        ["c(1, 0, 1)", "c(FALSE, FALSE, TRUE)"],
        ["[1, -1, 1]", "[-1, -1, 1]"],
        ["1,0,1", "0,0,1"],
        ["1 0 1", "0 0 1"],
        ["101", "001"],
    ] {
        let data = read(&options(), table(&cells));
        assert_eq!(data.label_names().unwrap(), ["0", "1", "2"], "{cells:?}");
        assert_eq!(labels(&data), ["101", "001"], "{cells:?}");
    }
    assert_eq!(tags(&["[0, 1]", "[1, 0]"]), ["1", "0"]);
    assert_eq!(tags(&["[0,0,1,0,0,0,0,0,0,0,1]"]), ["2 + 10"]);
    assert_eq!(
        tags(&["[0, 1]", "[1]", "[0]", "[]"]),
        ["0 + 1", "1", "0", ""]
    );
    assert_eq!(tags(&["[0, 1]", "[3 7]"]), ["0 + 1", "3 + 7"]);
    assert_eq!(tags(&["[1]", "[0]"]), ["1", "0"]);
    assert_eq!(
        labels(&read(&options(), table(&["None", "[1, 0, 1]"]))),
        ["???", "101"]
    );
    let unsure = read(
        &options().unknown_label("-1"),
        table(&["[1, -1, 0]", "[nan, 0, 0]"]),
    );
    assert_eq!(labels(&unsure), ["1?0", "?00"]);
}

#[test]
fn a_list_that_cannot_be_understood_is_refused_at_its_place() {
    for (first, second, words) in [
        ("['a']", "['a', 'b", "cut short"),
        ("['a']", "['a', 'b', ...]", "cut short"),
        ("[a]", "[a, b, c...", "cut short"),
        ("[a]", "[a", "without its partner"),
        ("a", "'b', 'c']", "without its partner"),
        ("[1 0 0]", "[1 0 ... 0]", "cut short"),
        ("a", r#"[{"id": 1, "name": "a"}, {"id"#, "cut short"),
        ("a", r#"c("a", "b""#, "cut short"),
        ("<a><b>", "<a><b", "cut short"),
        ("a", r#"["['a', 'b']"]"#, "quoted twice"),
        ("a", r#"[\"a\", \"b\"]"#, "quoted twice"),
        ("[1, 0, 1]", "oops", "has 1 values"),
        ("a", "['it's', 'b']", "malformed"),
        ("a", "['a'] ['b']", "malformed"),
        ("a", "['a', 'b'}", "cut short"),
        ("a", "[['a', 'b'], ['c', 'd']]", "other lists"),
        ("a", "[[[[[[[['a']]]]]]]]", "too deeply"),
        ("a", "[{'x': 'a', 'y': 'b'}, {}]", "no key `name`"),
        ("a", "{'x': 'a', 'y': 'b'}", "keys or its values"),
        ("[1, 0, 1]", "[1, 0]", "has 2 values, but the first has 3"),
        ("[1, 0, 1]", "[2, 0, 0]", "not a label value"),
        ("[1, 0, 1]", "[0.9, 0.1, 0.2]", "not a label value"),
    ] {
        refused(&options(), table(&[first, second]), (3, "tags"), words);
    }
    let scores = table(&["{'a': 0.9, 'b': 0.1}", "{'b': 0.7, 'a': 0.2}"]);
    refused(&options(), scores, (2, "tags"), "the same tags");
}

#[test]
fn scores_joined_to_tags_are_refused_but_codes_are_not() {
    let scored = options().read_from(table(&["a:0.9|b:0.1", "a:0.4"]).as_bytes());
    assert!(
        scored
            .unwrap_err()
            .to_string()
            .contains("joined to a score")
    );
    let codes = tags(&["icd:250.1|icd:401.9", "icd:250.1"]);
    assert_eq!(codes, ["icd:250.1 + icd:401.9", "icd:250.1"]);
}
