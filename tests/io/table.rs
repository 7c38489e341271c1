//! A table of a program's own columns.

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::metrics::Metric;
use linfa_multilabel::ndarray::array;
use linfa_multilabel::{Error, MultiLabelModel, Table, presets, validation};

use crate::{assert_same, labels, read, values};

fn data_of(table: &Table) -> linfa_multilabel::MultiLabelData {
    ReadOptions::new().read_table(table).unwrap()
}

#[test]
fn each_kind_of_column_gives_what_a_file_gives() {
    let table = Table::new()
        .ids("visit", [1_u64 << 60, (1 << 60) + 1, 7])
        .groups("patient", &["p".to_owned(), "p".into(), "q".into()])
        .numbers("dose", [Some(1.5), None, Some(f64::NAN)])
        .numbers("weight", ["70 kg", "81.5 kg", ""])
        .numbers("smoker", [true, false, true])
        .categories("ward", [3, 12, 5])
        .categories("region", [Some("NA"), Some(" EU "), None])
        .dates("born", [Some(0), Some(-1), None])
        .dates("seen", ["2021-03-01 12:00:00", "2021-03-02", "NA"])
        .vectors("v", [Some([0.5_f32, 0.0]), None, Some([2.0, 3.0])])
        .text("note", [Some("NA"), None, Some("a, b")])
        .tags("tags", [Some(vec!["a, b", "c"]), Some(vec![]), None]);
    let csv = "visit,patient,dose,weight,smoker,ward,region,born,seen,v.0,v.1,note,tags\n\
        1152921504606846976,p,1.5,70 kg,yes,3,NA,1970-01-01,2021-03-01T12:00,0.5,0,NA,\"['a, b', 'c']\"\n\
        1152921504606846977,p,,81.5 kg,no,12,EU,1969-12-31,2021-03-02,,,,[]\n\
        7,q,,,yes,5,,,,2,3,\"a, b\",NA";
    let options = ReadOptions::new()
        .tags("tags")
        .id("visit")
        .groups("patient");
    let expected = read(&options.text(["note"]).categorical(["ward", "region"]), csv);
    let data = data_of(&table);
    assert_same(&data, &expected, "table");
    assert_eq!(labels(&data), ["11", "00", "??"]);
    assert_eq!(
        (data.ids(), data.groups()),
        (expected.ids(), expected.groups())
    );
    let notes = [0, 1, 2].map(|row| data.records().text(row, "note").unwrap());
    assert_eq!(notes, ["NA", "", "a, b"]);
}

#[test]
fn among_strings_of_tags_none_is_an_empty_cell() {
    let table = Table::new().numbers("x", 0..3);
    let table = table.tags("tags", [Some("a, b"), None, Some("b")]);
    assert_eq!(labels(&data_of(&table)), ["11", "00", "01"]);
}

#[test]
fn a_declared_feature_stays_one_and_a_label_never_becomes_one() {
    let table = (Table::new().numbers("id", 0..30))
        .label("a", (0..30).map(|row| row % 2))
        .label("b", (0..30).map(|row| (row > 0).then_some(row > 9)));
    let data = data_of(&table);
    assert_eq!(data.feature_names().unwrap(), ["id"]);
    assert_eq!(labels(&data)[..2], ["0?", "10"]);
    for options in [
        ReadOptions::new().labels(["b"]),
        ReadOptions::new().unlabelled(true),
    ] {
        assert_eq!(
            options.read_table(&table).unwrap().feature_names().unwrap(),
            ["id"]
        );
    }
}

#[test]
fn a_single_meets_a_threshold_or_a_mark_as_it_prints() {
    let table = Table::new()
        .numbers("x", [-999.9_f32, 1.0])
        .label("y", [0.7_f32, 0.69]);
    let options = ReadOptions::new().label_threshold(0.7).missing(["-999.9"]);
    let data = options.read_table(&table).unwrap();
    assert_eq!(labels(&data), ["1", "0"]);
    assert_eq!(values(&data), array![[None], [Some(1.0)]]);
}

fn visits() -> Table {
    let rows = || 0..60;
    let tags = |row: i32| {
        Vec::from_iter(
            [
                (row % 3 == 0).then_some("rash"),
                (row >= 30).then_some("old"),
            ]
            .into_iter()
            .flatten(),
        )
    };
    Table::new()
        .groups("patient", rows().map(|row| row / 2))
        .numbers("age", rows().map(|row| row - 30))
        .categories("drug", rows().map(|row| ["a", "b", "c"][row as usize % 3]))
        .tags("tags", rows().map(tags))
}

#[test]
fn a_model_predicts_a_table_by_name_and_passes_over_the_rest() {
    let model = presets::br_logit().fit(&visits()).unwrap();
    let new = Table::new()
        .numbers("other", ["many", "1"])
        .label("rash", [0.3, 7.0])
        .groups("patient", [None, Some(1)])
        .text("drug", ["A", "c"])
        .numbers("age", [-25.0, 25.0]);
    assert_eq!(
        model.try_predict(&new).unwrap(),
        array![[false, true], [true, false]]
    );
    let file = read(
        &ReadOptions::new().like(model.schema()),
        "age,drug\n-25,a\n25,c",
    );
    assert_eq!(
        model.probabilities(&new).unwrap(),
        model.probabilities(&file).unwrap()
    );
    let error = model.try_predict(&Table::new().numbers("age", [1]));
    assert!(error.unwrap_err().to_string().contains("column `drug`"));
    let dated = Table::new().categories("drug", ["a"]).dates("age", [1]);
    assert!(
        model
            .try_predict(&dated)
            .unwrap_err()
            .to_string()
            .contains("column `age`")
    );
}

#[test]
fn a_test_table_need_not_have_every_tag() {
    let table = visits();
    let model = presets::br_logit().fit(&table).unwrap();
    let test = |patient| {
        (Table::new()
            .groups("patient", [patient])
            .numbers("age", [-25]))
        .categories("drug", ["a"])
        .tags("tags", [["rash", "cough"]])
    };
    let recall =
        |table: &Table| validation::evaluate(&model, table)?.score(&Metric::micro_recall());
    assert_eq!(recall(&test(99)).unwrap(), 0.5);
    assert!(
        recall(&test(3))
            .unwrap_err()
            .to_string()
            .contains("group `3`")
    );
    assert!(recall(&table).unwrap() > 0.9);
}

#[test]
fn a_fault_names_its_column_and_row() {
    let base = || Table::new().label("y", [true, false]);
    for (table, place, words) in [
        (
            base().numbers("x", [1]),
            (None, "x"),
            "1 cells, but column `y` has 2",
        ),
        (
            base().numbers("y", [1, 2]),
            (None, "y"),
            "more than one column",
        ),
        (
            base().numbers("x", [1.0, f64::INFINITY]),
            (Some(1), "x"),
            "not a finite",
        ),
        (
            base().numbers("x", ["low", "high"]),
            (Some(0), "x"),
            "not a number",
        ),
        (base().numbers("x", [[1], [2]]), (Some(0), "x"), "`vectors`"),
        (
            base().dates("x", [0, 1_600_000_000_000_i64]),
            (Some(1), "x"),
            "days since 1970",
        ),
        (
            base().dates("x", ["soon", "later"]),
            (Some(0), "x"),
            "not a date",
        ),
        (
            base().vectors("x", [vec![1], vec![1, 2]]),
            (Some(1), "x"),
            "the first has 1",
        ),
        (base().vectors("x", [1, 2]), (Some(0), "x"), "no list"),
        (
            base().groups("x", [Some(1), None]),
            (Some(1), "x"),
            "no group",
        ),
        (
            base().ids("w", [1, 2]).ids("x", [1, 2]),
            (None, "x"),
            "two such",
        ),
        (
            base().label("x", [0, 3]),
            (Some(1), "x"),
            "`label_threshold`",
        ),
        (base().tags("x", ["a", "b"]), (None, ""), "both tags and"),
        (Table::new().numbers("x", [1]), (None, ""), "no labels"),
    ] {
        let Err(Error::Parse {
            line: None,
            row,
            column,
            cause,
            ..
        }) = presets::br().fit(&table)
        else {
            panic!("{words}");
        };
        assert_eq!((row, column.as_deref().unwrap_or("")), place, "{cause}");
        assert!(cause.contains(words), "{cause}");
    }
}

#[test]
fn debugging_a_table_shows_no_cell() {
    let table = Table::new().text("note", ["private"]);
    assert_eq!(
        format!("{table:?}"),
        "Table { nrows: 1, names: [\"note\"], .. }"
    );
}
