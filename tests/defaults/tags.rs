use crate::*;

fn column(cells: &[&str]) -> String {
    table("x,tags", cells.len(), 0, |row, _| {
        format!("{row}.5,\"{}\"", cells[row].replace('"', "\"\""))
    })
}

#[test]
fn tags_are_read_as_their_writer_meant_them() {
    let cases: [(&[&str], &[&str]); 11] = [
        (
            &[
                r#"[{"label": "a", "value": 0.0}, {"label": "b", "value": 1}]"#,
                r#"[{"label": "a", "value": true}, {"label": "b", "value": false}]"#,
            ],
            &["b", "a"],
        ),
        (&[r#"{"a": 1.0, "b": 0.0}"#, r#"{"a": 0.0}"#], &["a", "?b"]),
        (&["{'a': 1}", "{'b': True}"], &["a", "b"]),
        (&["{'a': 3, 'b': 0}", "{'a': 0, 'b': 2}"], &["a", "b"]),
        (
            &["[np.True_, np.False_]", "[np.False_, np.True_]"],
            &["0", "1"],
        ),
        (
            &["{t,f}", "{f,t}", "{t,NULL}", "{f,f}"],
            &["0", "1", "0|?1", ""],
        ),
        (
            &[
                "{4:3,16:9}",
                "{nan,rice,NULL}",
                "{a;b,'tis}",
                r#"{"NULL","c, \"d\""}"#,
            ],
            &["16:9|4:3", "nan|rice", "'tis|a;b", "NULL|c, \"d\""],
        ),
        (&["c(1, 3)", "2:1", "1:3"], &["1|3", "1|2", "1|2|3"]),
        (&[r#"c("4:3", "16:9")"#, "4:3"], &["16:9|4:3", "4:3"]),
        (&["a|b {", "{c", "d}"], &["a|b {", "{c", "d}"]),
        (
            &["\"Cold, dry air\", Rain", "Rain"],
            &["Cold, dry air|Rain", "Rain"],
        ),
    ];
    for (cells, expected) in cases {
        assert_eq!(label_sets(&read(&tagged(), column(cells))), expected);
    }
}

#[test]
fn tags_that_may_be_meant_otherwise_are_refused_with_the_cause() {
    let cases: [(&[&str], &str); 6] = [
        (&[r#"[{"label": "a", "score": 0.9}]"#], "score"),
        (&["{'a': 0.9}", "{'b': 0.1}"], "score"),
        (&["Cold, dry air", "Rain"], "comma"),
        (&["a;#b", "a"], "separator"),
        (&["a|b", "b|c", "a/c"], "separator"),
        (&["1:3", "2:1", "3:2", "1", "2", "3"], "separator"),
    ];
    for (cells, cause) in cases {
        refused(&tagged(), column(cells), cause);
    }
}

#[test]
fn fasttext_is_read_by_its_own_rules() {
    let options = ReadOptions::new();
    let file = "\"__label__a __label__b one, \"\"two\"\"\"\n__label__c\u{A0}d three\rfour\n__label__0.1 five\n__label__0.10 __label__NA six\n";
    let data = read(&options, file);
    assert_eq!(label_sets(&data), ["a|b", "c\u{A0}d", "0.1", "0.10|NA"]);
    assert_eq!(
        [0, 1].map(|row| data.records().text(row, "text").unwrap()),
        ["one, \"two\"", "three four"]
    );
    refused(&options, "\"__label__a one\ntwo\"\n", "quote");
    let joined = "__label__a one\n__label__a\u{3000}two\n";
    refused(&options, joined, "line 2: the space after the label `a`");
    assert_eq!(read(&options.exact_spelling(true), joined).nlabels(), 2);
}

#[test]
fn test_data_need_not_list_every_tag_of_the_model() -> Result<()> {
    let train = "text,tags\n".to_string() + &"late,post\nbill,pay\nbroken,bug\n".repeat(6);
    let options = tagged().text(["text"]);
    let model = presets::br().fit(&read(&options, train))?;
    let in_memory = MultiLabelData::from_tags(["late", "broken"], [["Post"], ["pay"]])?;
    for test in [
        in_memory,
        read(&options, "text,tags\nlate,Post\nbroken,pay\n"),
    ] {
        // One tag is right, one is missed, and `bug` is a false alarm.
        assert_eq!(score(&model, &test, Metric::micro_f1()), 0.5);
        assert_refused(
            validation::evaluate(&model, &test.top_labels(1)?),
            "no column named",
        );
    }
    Ok(())
}
