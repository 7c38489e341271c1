use std::fs;

use linfa_multilabel::io::{self, ReadOptions};
use linfa_multilabel::ndarray::array;

use crate::{assert_same, labels, read, refused};

const HEADER: &str = "@relation 'r: -C 1'\n@attribute rain {0,1}\n@attribute temp numeric\n\
                      @attribute sky {clear,grey,'very dark'}\n@data\n";
const UNMARKED: &str = "@relation r\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n1,0\n";

#[test]
fn layout_does_not_matter() {
    let options = ReadOptions::new();
    let clean = read(&options, format!("{HEADER}1,2.5,'very dark'\n0,0,clear\n"));
    let header = "% note\n\n@RELATION r: -C 1\n\t@Attribute\train{ 0 , 1 } % label\n\
                  @ATTRIBUTE \"temp\" REAL [0,9]\n@attribute sky {clear,\n grey, very dark}\n@DATA\n";
    for rows in [
        " 1 , 2.5 , very dark % comment\n\n{}",
        "1\t2.5\t\"very dark\"\n0 0 clear",
        "1.0,25e-1,'very dark',\n{ }",
        "{2 'very dark', 0 1,1\t2.5}\n{1 0,2 clear}",
        "1,2.5 'very dark'% note\n,0,,0,clear,,% note",
        "{0 1 1 2.5f 2 'very dark'}\n{1,0,2,clear}%",
        "{0 1, 1 2.5, 2 very dark}\n0 0 clear%",
    ] {
        assert_same(&read(&options, format!("{header}{rows}")), &clean, rows);
    }
}

#[test]
fn escapes_count_only_inside_quotes() {
    let text = r#"@relation '-C -1'
        @attribute 'it\'s' numeric
        @attribute it\'s numeric
        @attribute "a\\b\t\%" numeric
        @attribute 'C:\data' {'?',x}
        @attribute y {no,YES}
        @data
        1,2,3,'?',YES"#;
    let data = read(&ReadOptions::new(), text);
    assert_eq!(
        data.feature_names().unwrap(),
        ["it's", r"it\'s", "a\\b\t%", r"C:\data"]
    );
    assert_eq!(data.records().to_dense(), array![[1.0, 2.0, 3.0, 0.0]]);
    assert_eq!(labels(&data), ["1"]);
}

#[test]
fn a_missing_category_is_missing_in_each_of_its_features() {
    let data = read(&ReadOptions::new(), format!("{HEADER}?,1,?\n{{0 ?,1 ?}}"));
    assert_eq!(data.summary().missing_values, 4);
    assert_eq!(labels(&data), ["?", "?"]);
}

#[test]
fn a_faulty_row_is_refused_at_its_place() {
    for (row, column, words) in [
        ("1,2", "sky", "has 2 values, but 3"),
        ("1,2,grey,4", "sky", "has 4 values, but 3"),
        ("1,,grey", "temp", "empty"),
        ("1,warm,grey", "temp", "`warm` is not a number"),
        ("1,45%,grey", "temp", "not a number"),
        ("1,1e999,grey", "temp", "not a finite"),
        ("2,1,grey", "rain", "not declared"),
        ("1,2,'grey", "", "never closed"),
        ("{0 1,1 2", "", "no closing"),
        ("{3 1}", "", "from 0 to 2"),
        ("{1 1,1 2}", "temp", "twice"),
        ("{1}", "temp", "empty"),
        ("{1 2 0 7}", "rain", "`7` is not declared"),
        ("{1 2} 3", "", "unexpected"),
        ("1,2,grey,{-1}", "", "weight"),
        ("1,2,grey,{nan}", "", "weight"),
    ] {
        refused(
            &ReadOptions::new(),
            format!("{HEADER}{row}"),
            (6, column),
            words,
        );
    }
}

#[test]
fn a_faulty_header_is_refused_at_its_place() {
    for (count, attribute, place, words) in [
        ("1", "y {1,2}", (2, "y"), "not a label value"),
        ("1", "y {0,-1}", (2, "y"), "both 0 and -1"),
        ("1", "y string", (2, "y"), "cannot be a label"),
        ("-1", "y date 'yyyy'", (2, "y"), "`ignore`"),
        ("1", "y {0,0}", (2, "y"), "twice"),
        ("1", "y {0,1", (2, "y"), "no closing"),
        ("1", "y {}", (2, "y"), "empty"),
        ("1", "wind speed numeric", (2, "wind"), "needs quotes"),
        ("1", "y relational", (2, "y"), "multi-instance"),
        ("1", "x numeric", (3, "x"), "rename"),
        ("3", "y {0,1}", (1, ""), "no count of labels"),
        ("0", "y {0,1}", (1, ""), "no count of labels"),
    ] {
        let text = format!(
            "@relation 'r: -C {count}'\n@attribute {attribute}\n@attribute x numeric\n@data\n1,1"
        );
        refused(&ReadOptions::new(), text, place, words);
    }
    refused(&ReadOptions::new(), HEADER, (0, ""), "no rows");
    refused(&ReadOptions::new(), "@relation r\n", (0, ""), "`@data`");
}

#[test]
fn minus_one_is_absent_unless_it_stands_beside_zero() {
    let header = "@relation '-C 1'\n@attribute y numeric\n@attribute x numeric\n@data\n-1,5\n";
    let options = ReadOptions::new();
    assert_eq!(labels(&read(&options, format!("{header}+1,5"))), ["0", "1"]);
    refused(&options, format!("{header}0,5"), (6, "y"), "both 0 and -1");
    refused(
        &options,
        format!("{header}{{1 5}}"),
        (6, "y"),
        "both 0 and -1",
    );
    refused(
        &options,
        format!("{header}2,5"),
        (6, "y"),
        "`2` is not a label",
    );
}

#[test]
fn options_say_which_attributes_are_labels() {
    let options = ReadOptions::new;
    refused(&options(), UNMARKED, (0, ""), "`xml` or `labels`");
    assert_eq!(
        labels(&read(&options().labels(["b", "a"]), UNMARKED)),
        ["01"]
    );
    assert_eq!(read(&options().unlabelled(true), UNMARKED).nfeatures(), 2);
    refused(&options().labels(["B"]), UNMARKED, (0, "B"), "it has `b`");
    refused(
        &options().labels(["a"]).ignore(["c"]),
        UNMARKED,
        (0, "c"),
        "`ignore`",
    );
    refused(&options().tags("a"), UNMARKED, (0, ""), "for CSV");
    let both = UNMARKED.replace(" r\n", " 'r: -C 2'\n");
    assert_eq!(labels(&read(&options().ignore(["a"]), both)), ["0"]);
}

#[test]
fn a_count_that_a_filter_may_have_made_stale_is_refused() {
    let filtered =
        |filter: &str| UNMARKED.replace(" r\n", &format!(" 'r: -C -1-weka.filters.{filter}'\n"));
    for (filter, is_doubted) in [
        ("unsupervised.attribute.Remove-R1", true),
        ("unsupervised.attribute.StringToWordVector-R1-W1000", true),
        ("unsupervised.attribute.Copy-R3", true),
        (
            "unsupervised.attribute.InterquartileRange-Rfirst-last",
            true,
        ),
        ("supervised.attribute.AttributeSelection", true),
        ("unsupervised.attribute.Discretize-D-B10", true),
        (
            "unsupervised.attribute.Normalize-S1.0-weka.filters.unsupervised.attribute.NominalToBinary",
            true,
        ),
        ("unsupervised.attribute.Discretize-B10", false),
        ("unsupervised.attribute.Normalize-S1.0-T0.0", false),
        ("unsupervised.instance.RemovePercentage-P66", false),
    ] {
        match is_doubted {
            true => refused(
                &ReadOptions::new(),
                filtered(filter),
                (1, ""),
                "Weka filter",
            ),
            false => assert_eq!(read(&ReadOptions::new(), filtered(filter)).nlabels(), 1),
        }
    }
}

#[test]
fn a_header_that_weka_reads_is_read() {
    let text = "@relation 'r: -c 1'\n@attribute y {0,,1} {0.5}% note\n@attribute x numeric{2}\n\
                @attribute z real% note\n@attribute w integer in metres\n@attribute bag relational\n\
                @attribute inner relational\n@attribute v numeric\n@end inner\n@end bag\n\
                @attribute id string {3}\n@attribute none {}\n@attribute share {10%,20%}\n\
                @data 1,2,3,4,'5',a,?,20%\n{5 a 7 '20%'}";
    let data = read(&ReadOptions::new().ignore(["bag", "id", "none"]), text);
    assert_eq!(
        data.records().to_dense(),
        array![[2.0, 3.0, 4.0, 1.0], [0.0, 0.0, 0.0, 1.0]]
    );
    assert_eq!(labels(&data), ["1", "0"]);
    refused(&ReadOptions::new(), text, (6, "bag"), "`ignore`");
}

#[test]
fn the_label_file_is_found_beside_each_part_of_a_data_set() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let xml = "<m:labels xmlns:m='x'><m:label name='&#98;'/></m:labels>";
    fs::write(path("set.v2.xml"), xml).unwrap();
    fs::write(path("set.v2-test.xml"), "<project/>").unwrap();
    for ending in [
        ".arff",
        "-train.arff.gz",
        "-test.ARFF",
        "-sparse-train.arff.bz2",
    ] {
        let file = path(&format!("set.v2{ending}"));
        fs::write(&file, UNMARKED).unwrap();
        assert_eq!(io::read(file).unwrap().label_names().unwrap(), ["b"]);
    }
    let given = ReadOptions::new().xml(path("set.v2.xml"));
    assert_eq!(labels(&read(&given, UNMARKED)), ["0"]);
}

#[test]
fn a_damaged_label_file_is_refused_and_not_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let (data, xml) = (folder.path().join("a.arff"), folder.path().join("a.xml"));
    fs::write(&data, UNMARKED.replace(" r\n", " 'r: -C 1'\n")).unwrap();
    for (text, words) in [
        ("<labels>\n<label name='b'/>", "ends before"),
        ("<labels>\n<label name='b'></labels>", "line 2: malformed"),
        ("<labels>\n<label/></labels>", "no `name`"),
        ("<labels><lable name='b'/></labels>", "only `<label>`"),
        ("<labels/>", "names no label"),
        (
            "<!DOCTYPE a [<!ENTITY e 'b'>]><labels><label name='&e;'/></labels>",
            "malformed",
        ),
        (
            &format!("<labels>{}", "<label name='b'>".repeat(999)),
            "XmlDepth",
        ),
    ] {
        fs::write(&xml, text).unwrap();
        let error = io::read(&data).unwrap_err().to_string();
        assert!(error.contains("a.xml") && error.contains(words), "{error}");
    }
}
