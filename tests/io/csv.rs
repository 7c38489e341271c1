use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::ndarray::array;

use crate::{assert_same, labels, read, refused, values, warnings};

fn columns() -> ReadOptions {
    ReadOptions::new().labels(["rain", "wind"])
}

fn tags() -> ReadOptions {
    ReadOptions::new().tags("tags")
}

/// One table with its labels in each style, and the options that read it.
fn tables() -> Vec<(ReadOptions, Vec<Vec<&'static str>>)> {
    let table = |labels: [Vec<&'static str>; 4]| {
        let features = [
            ["temp", "city"],
            ["1.5", "Zürich"],
            ["-20", "Ås, N"],
            ["", "Zürich"],
        ];
        (features
            .iter()
            .zip(labels)
            .map(|(x, y)| [x, &y[..]].concat()))
        .collect()
    };
    let styles = [
        ["0", "1"],
        ["0.0", "1.0"],
        ["-1", "+1"],
        ["FALSE", "True"],
        ["no", "YES"],
    ];
    let mut tables: Vec<_> = (styles.into_iter())
        .map(|[no, yes]| [["rain", "wind"], [yes, yes], [no, no], [no, yes]].map(Vec::from))
        .map(|labels| (columns(), table(labels)))
        .collect();
    for both in [
        "wind, rain",
        "rain;wind;",
        "rain|wind",
        "['rain', \"wind\"]",
    ] {
        tables.push((
            tags(),
            table(["tags", both, "", "wind"].map(|cell| vec![cell])),
        ));
    }
    tables
}

fn save(table: &[Vec<&str>], delimiter: &str, dress: fn(String) -> String) -> String {
    let cell = |cell: &&str| match cell.contains(delimiter) || cell.contains('"') {
        true => dress(format!("\"{}\"", cell.replace('"', "\"\""))),
        false => dress(cell.to_string()),
    };
    let line = |row: &Vec<&str>| row.iter().map(cell).collect::<Vec<_>>().join(delimiter) + "\n";
    table.iter().map(line).collect()
}

#[test]
fn each_way_of_saving_gives_the_same_data() {
    let clean = read(
        &columns(),
        "temp,city,rain,wind\n1.5,Zürich,1,1\n-20,\"Ås, N\",0,0\nNA,Zürich,0,1",
    );
    assert_eq!(
        values(&clean).column(0),
        array![Some(1.5), Some(-20.0), None]
    );
    assert_eq!(labels(&clean), ["11", "00", "01"]);
    for (options, table) in tables() {
        for delimiter in [",", ";", "\t", "|"] {
            let plain = save(&table, delimiter, |cell| cell);
            let (header, empty) = (plain.lines().next().unwrap(), delimiter.repeat(3));
            let each_line = |end: &str| plain.replace('\n', end);
            for text in [
                save(&table, delimiter, |cell| format!("  {cell} ")),
                save(&table, delimiter, |cell| match cell.starts_with('"') {
                    true => cell,
                    false => format!("\"{cell}\""),
                }),
                save(&table, delimiter, |cell| match cell.contains('.') {
                    true => format!("\"{}\"", cell.replace('.', ",")),
                    false => cell,
                }),
                each_line("\r\n"),
                each_line("\r"),
                each_line(&format!("\n\n{empty}\n")),
                each_line(&format!("{empty}\n")),
                each_line(&format!("\n{delimiter}")).replacen("", delimiter, 1),
                format!("\u{FEFF}sep={delimiter}\n{plain}"),
                format!("\"Weather, 5\" gauge{empty}\nrain\n\n{plain}"),
                format!("{plain}{header}\n# checked twice\n"),
                format!("{plain}{empty}\nSource: our own{empty}\n"),
                plain
                    .replacen(header, &header.to_uppercase(), 1)
                    .replace("TEMP", "temp")
                    .replace("CITY", "city"),
            ] {
                assert_same(&read(&options, &text), &clean, &text);
            }
        }
    }
}

#[test]
fn numbers_are_read_as_a_spreadsheet_shows_them() {
    for (cell, value) in [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1.234.567", 1_234_567.0),
        ("1,234,567", 1_234_567.0),
        ("0,125", 0.125),
        ("1,5E-3", 0.0015),
        ("1.234", 1.234),
        ("−2", -2.0),
        ("(2.5)", -2.5),
        ("2.5-", -2.5),
        ("-$3", -3.0),
        ("3,50 €", 3.5),
        ("1.1%", 0.011),
        ("'7", 7.0),
        ("１．５", 1.5),
        ("TRUE", 1.0),
    ] {
        let data = read(&tags(), format!("x\ttags\n{cell}\ta"));
        assert_eq!(data.records().to_dense(), array![[value]], "{cell}");
    }
}

#[test]
fn the_decimal_mark_comes_from_other_cells_or_from_the_option() {
    let first = |options: &ReadOptions, text| read(options, text).records().to_dense()[[0, 0]];
    let (commas, semicolons) = ("x,tags\n\"1,234\",a", "x;tags\n1.234;a");
    refused(&tags(), commas, (2, "x"), "`decimal`");
    refused(&tags(), semicolons, (2, "x"), "`decimal`");
    assert_eq!(first(&tags().decimal('.'), commas), 1234.0);
    assert_eq!(first(&tags().decimal(','), commas), 1.234);
    assert_eq!(first(&tags(), "x;y;tags\n1.234;0,5;a"), 1234.0);
    assert_eq!(first(&tags(), "x;y;tags\n1.234;0.5;a"), 1.234);
    refused(&tags(), "x;tags\n0.5;a\n0,5;a", (3, "x"), "`0.5` on line 2");
}

#[test]
fn a_column_that_is_nearly_numeric_is_not_taken_for_categories() {
    for (cells, line, words) in [
        (["1", "2", "5more"], 4, "not a number"),
        (["-", "-", "3"], 2, "not a number"),
        (["1", "2", "yes"], 4, "not a number"),
        (["1 kg", "2 kg", "3"], 2, "with a unit"),
        (["1 kg", "2 kg", "300 g"], 4, "another unit"),
        (["060Y", "018M", "045Y"], 3, "another unit"),
        (["$1", "€2", "$3"], 3, "another unit"),
    ] {
        let text = format!("tags,x\na,{}", cells.join("\na,"));
        refused(&tags(), &text, (line, "x"), words);
        refused(&tags(), &text, (line, "x"), "`categorical`");
        let data = read(&tags().categorical(["x"]), &text);
        assert!(data.records().columns().unwrap()[0].categories().is_some());
    }
}

#[test]
fn what_is_left_out_gets_a_warning() {
    let data = read(
        &tags(),
        "Report\n,ID,sky,tags\n0,7,Grey,sun\n1,8,grey,Sun\n2,9,blue,",
    );
    assert_eq!(data.feature_names().unwrap(), ["sky"]);
    for words in [
        "line 1 is not a row",
        "column 1 has no name",
        "`ID` looks like an ID",
    ] {
        assert!(warnings(&data).contains(words), "{words}");
    }
    assert_eq!(data.warnings().len(), 3);
}

#[test]
fn an_empty_label_is_unknown_but_an_empty_list_of_tags_is_not() {
    assert_eq!(
        labels(&read(&columns(), "x,rain,wind\n1,,NA\n2,?,0")),
        ["??", "?0"]
    );
    assert_eq!(
        labels(&read(&tags(), "x,tags\n1,\n2,NA\n3,a\n4,[]")),
        ["0", "?", "1", "0"]
    );
}

#[test]
fn an_unclear_tag_separator_is_asked_for() {
    let names = |options: ReadOptions, text| read(&options, text).label_names().unwrap().to_vec();
    let (spaces, mixed) = ("x,tags\n1,haze road\n2,road", "x,tags\n1,\"a,b|c\"");
    refused(&tags(), spaces, (2, "tags"), "`tag_separator`");
    refused(&tags(), mixed, (2, "tags"), "`tag_separator`");
    assert_eq!(names(tags().tag_separator(' '), spaces), ["haze", "road"]);
    assert_eq!(names(tags().tag_separator('|'), mixed), ["a,b", "c"]);
    assert_eq!(
        names(tags(), "x,tags\n1,film noir\n2,war"),
        ["film noir", "war"]
    );
}

#[test]
fn a_faulty_table_is_refused_at_its_place() {
    for (text, place, words) in [
        ("x,rain,wind\n1,0\n1,0,1", (2, "wind"), "has 2 cells"),
        ("x,rain,wind\n1,5,0,1", (2, ""), "has 4 cells"),
        ("x,rain,wind,\n1,5,0,1", (2, ""), "has 4 cells"),
        ("x,,rain,wind\n1,5,0,1", (2, ""), "no name"),
        ("x,rain,wind\n\"1,0,1\n2,0,1", (2, ""), "never closed"),
        (
            "x,rain,wind\n\"1,0,1\n\"2\",0,1",
            (2, ""),
            "follows the quoted cell",
        ),
        (
            "x,rain,wind\n\"a\nb\",0,1\nc,2,1",
            (4, "rain"),
            "`2` is not a label",
        ),
        ("x,rain,wind\n1,0.5,1", (2, "rain"), "not a label"),
        ("x,rain,wind\n1,0,-1", (2, "wind"), "both 0 and -1"),
        ("x,rain,wind\ninf,0,1", (2, "x"), "not a finite"),
        ("x,x,rain,wind\n1,2,0,1", (1, "x"), "more than one"),
        ("x,rain,wnid\n1,0,1", (1, "wind"), "`wnid`"),
        ("1,0,1\nx,rain,wind\n1,0,1", (1, ""), "header is below"),
        ("x,rain,wind\na,0,1\nTotal,0,1", (3, ""), "totals"),
        ("x,rain,wind\n", (0, ""), "no rows"),
        ("\n", (0, ""), "empty"),
    ] {
        refused(&columns(), text, place, words);
    }
    refused(
        &ReadOptions::new(),
        "x,rain\n1,0",
        (0, ""),
        "`labels` or `tags`",
    );
    refused(&tags(), "x,tags\n1,", (0, "tags"), "no row has a tag");
}

#[test]
fn a_file_without_labels_needs_only_its_header() {
    let options = ReadOptions::new().unlabelled(true);
    for text in [
        "x,y\n1.5,2",
        "Title;\n\nx;y\n1,5;2",
        "A title\nx\ty\n1,5\t2",
        "0,1\n1.5,2",
    ] {
        let data = read(&options, text);
        assert_eq!(data.records().to_dense(), array![[1.5, 2.0]], "{text}");
        assert_eq!(data.nlabels(), 0);
    }
    assert_eq!(read(&options, "x\n1\n2").nrows(), 2);
    assert_eq!(
        read(&options.clone().delimiter(' '), "x  y\n1   2").nfeatures(),
        2
    );
    refused(&options, "1.5,2\n3,4", (1, ""), "no names");
}

#[test]
fn contradictory_options_are_refused() {
    let invalid = [
        columns().tags("tags"),
        tags().unlabelled(true),
        tags().decimal(';'),
        tags().delimiter('é'),
        tags().index_base(2),
    ];
    for options in invalid {
        let error = options.read_from(&b"x,tags\n1,a"[..]).unwrap_err();
        assert!(matches!(
            error,
            linfa_multilabel::Error::InvalidParameter { .. }
        ));
    }
}

fn column(name: &str, cells: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let rows: String = cells
        .into_iter()
        .map(|cell| format!("\na\t{cell}"))
        .collect();
    format!("tags\t{name}{rows}")
}

#[test]
fn a_unit_that_every_number_has_is_taken_off() {
    for cells in [
        ["060Y", "001Y"],
        ["60 kg", "1 kg"],
        ["60mm", "1.0mm"],
        ["60 years", "1 year"],
        ["60°C", "1°C"],
    ] {
        let data = read(&tags(), column("x", cells));
        assert_eq!(data.records().to_dense(), array![[60.0], [1.0]]);
        let test = read(&tags().like(&data.schema()), column("x", [cells[0]]));
        assert_eq!(test.records().to_dense(), array![[60.0]]);
    }
    for codes in [
        ["2D", "3D", "4D"],
        ["1st", "2nd", "3rd"],
        ["1 Oak St", "2 Elm Rd", "3 Oak St"],
    ] {
        assert_eq!(read(&tags(), column("x", codes)).nfeatures(), 3);
    }
    let unheard_of = column("x", (1..20).map(|amount| format!("{amount}qq")));
    refused(&tags(), unheard_of, (2, "x"), "unit");
}

#[test]
fn an_identifier_is_noticed_by_its_name_or_its_values() {
    let is_noticed = |text: String| match tags().read_from(text.as_bytes()) {
        Ok(data) => data.ids().is_some(),
        Err(error) => error.to_string().contains("`id`"),
    };
    let serial = || (0..30).map(|row| 1000 + 137 * row);
    for name in [
        "movieId",
        "filmID",
        "patient_id",
        "Study Id",
        "id_film",
        "userid",
        "order no.",
    ] {
        assert!(is_noticed(column(name, serial())), "{name}");
    }
    assert!(!is_noticed(column("income", serial())));
    assert!(!is_noticed(column(
        "lipid",
        serial().map(|it| format!("{it}.5"))
    )));
    assert!(is_noticed(column("row", 0..30)));
    assert!(is_noticed(column("userId", (0..300).map(|row| row / 10))));
    assert!(is_noticed(column(
        "patient",
        (0..1500).map(|row| format!("P{}", row / 3))
    )));
    assert!(!is_noticed(column(
        "state",
        (0..1500).map(|row| format!("S{}", row % 50))
    )));
}

#[test]
fn a_quote_in_tsv_is_text_unless_it_quotes_a_cell() {
    for cells in [
        ["\"Never\" again", "fine", "tired"],
        ["\"never again", "fine", "a screen of 27\""],
        ["fine", "tired", "\"never closed"],
        ["\"", "\"", "a \"b\""],
    ] {
        for (options, skipped) in [
            (tags(), 0),
            (ReadOptions::new().no_header(true).tags("1"), 7),
        ] {
            let data = read(&options, &column("x", cells)[skipped..]);
            let found = data.records().columns().unwrap()[0].categories().unwrap();
            assert!(
                cells.iter().all(|cell| found.contains(&cell.to_string())),
                "{found:?}"
            );
            assert_eq!(data.nrows(), 3);
        }
    }
    let data = read(&tags(), column("x", ["\"two\nlines\"", "\"a\ttab\""]));
    assert_eq!(
        data.records().columns().unwrap()[0].categories().unwrap(),
        ["a\ttab", "two\nlines"]
    );
}

#[test]
fn a_row_is_not_taken_for_the_header() {
    let options = ReadOptions::new;
    for (options, text) in [
        (
            options().tags("1"),
            "so sad\t3\tk1\nfine\t1\tk2\nwell\t1\tk3",
        ),
        (options().tags("2"), "so sad\t2\tk1\nfine\t1\tk2"),
        (options().tags("joy"), "so sad\tgrief\nfine\tjoy\nwell\tjoy"),
        (options().labels(["1"]), "1,0.5,2.5\n0,1.5,3"),
        (options().label_count(-2), "red,small,0,1\nblue,big,1,1"),
        (options().label_count(1), "yes,red\nno,blue"),
        (options().unlabelled(true), "red,small,1.5\nblue,big,2"),
    ] {
        refused(&options, text, (1, ""), "`no_header`");
    }
    refused(
        &options().tags("2"),
        "so sad,a\nfine,b",
        (1, "2"),
        "`no_header`",
    );
    for options in [options().labels(["0", "1"]), options().label_count(-2)] {
        assert_eq!(labels(&read(&options, "x,0,1\n5,1,0")), ["10"]);
    }
}

#[test]
fn labels_may_be_ticked() {
    for mark in ["x", "X", "✓"] {
        let data = read(
            &columns(),
            format!("v,rain,wind\n1,{mark},\n2,,\n3,NA,{mark}"),
        );
        assert_eq!(labels(&data), ["10", "00", "?1"]);
    }
    // Here `x` means no, or perhaps unknown.
    refused(&columns(), "v,rain,wind\n1,x,✓", (2, "rain"), "not a label");
    refused(
        &columns(),
        "v,rain,wind\n1,0,1\n2,x,1",
        (3, "rain"),
        "`unknown_label`",
    );
}
