//! Workbooks, made here from their XML.

use std::io::{Cursor, Write};

use linfa_multilabel::io::{Limit, ReadOptions};
use linfa_multilabel::ndarray::array;
use zip::write::SimpleFileOptions;

use crate::{assert_same, labels, read, refused, values, warnings};

fn zipped(parts: &[(String, String)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// `|` parts the cells. A cell is a number, a text, `'` and a text, `@` and a date's serial number, or `=` and a formula with no result.
fn sheet(rows: &str, after: &str) -> String {
    let cell = |text: &str| match (text.split_at_checked(1), text.parse::<f64>()) {
        (None, _) if text.is_empty() => "<c/>".into(),
        (_, Ok(_)) => format!("<c><v>{text}</v></c>"),
        (Some(("@", serial)), _) => format!("<c s=\"1\"><v>{serial}</v></c>"),
        (Some(("=", formula)), _) => format!("<c><f>{formula}</f><v></v></c>"),
        (Some(("#", _)), _) => format!("<c t=\"e\"><v>{text}</v></c>"),
        _ => format!(
            "<c t=\"inlineStr\"><is><t>{}</t></is></c>",
            text.trim_start_matches('\'')
        ),
    };
    let row = |row: &str| format!("<row>{}</row>", String::from_iter(row.split('|').map(cell)));
    let rows = String::from_iter(rows.split('\n').map(row));
    format!("<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>")
}

/// Each sheet has its attributes, such as its name.
fn workbook(properties: &str, sheets: &[(&str, String)]) -> Vec<u8> {
    let kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let (mut list, mut links, mut parts) = (String::new(), String::new(), Vec::new());
    for (at, (attributes, xml)) in sheets.iter().enumerate() {
        list += &format!("<sheet {attributes} r:id=\"r{at}\"/>");
        links += &format!(
            "<Relationship Id=\"r{at}\" Type=\"{kind}/worksheet\" Target=\"worksheets/{at}.xml\"/>"
        );
        parts.push((format!("xl/worksheets/{at}.xml"), xml.clone()));
    }
    let root = format!(
        "<Relationship Id=\"r\" Type=\"{kind}/officeDocument\" Target=\"xl/workbook.xml\"/>"
    );
    let styles =
        "<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"22\"/></cellXfs></styleSheet>";
    parts.extend([
        ("_rels/.rels".into(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".into(), format!("<workbook xmlns:r=\"{kind}\"><workbookPr {properties}/><sheets>{list}</sheets></workbook>")),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        ("xl/styles.xml".into(), styles.into()),
    ]);
    zipped(&parts)
}

fn xlsx(rows: &str) -> Vec<u8> {
    workbook("", &[("name=\"a\"", sheet(rows, ""))])
}

fn tags() -> ReadOptions {
    ReadOptions::new().tags("tags")
}

#[test]
fn titles_gaps_and_notes_are_left_out_as_in_csv() {
    let data = read(
        &tags(),
        xlsx("Weather, by \"day\"\n\n|X|Tags\n|1|a\n\n|X|Tags\n|2|\n\n|Source: us"),
    );
    assert_same(&data, &read(&tags(), "X,tags\n1,a\n2,"), "titles");
    for line in ["line 1 ", "line 6 ", "line 9 "] {
        assert!(warnings(&data).contains(line), "{}", warnings(&data));
    }
    let two_columns = read(&tags(), xlsx("x|tags\n1|a\n2|b\n\nSource: us"));
    assert_eq!(two_columns.nrows(), 2);
    let like = tags().like(&two_columns.schema());
    assert_eq!(
        labels(&read(&like, xlsx("x|tags\n1|a\n\n2|b"))),
        ["10", "??", "01"]
    );
    let bare = ReadOptions::new().no_header(true).tags("2");
    assert_eq!(labels(&read(&bare, xlsx("1|a\n2|b"))), ["10", "01"]);
    refused(
        &tags(),
        xlsx("x|tags\n1|a\n2|b|stray"),
        (3, ""),
        "column 3 holds `stray`",
    );
    refused(
        &tags(),
        xlsx("x|tags\n1|a\n2|b\nTotal|3"),
        (4, ""),
        "totals",
    );
    refused(
        &tags(),
        xlsx("x|tags\n1|a\n#DIV/0!|b"),
        (3, "x"),
        "`#DIV/0!` is not a number",
    );
}

#[test]
fn a_real_number_is_not_read_by_the_decimal_mark_of_texts() {
    let data = read(&tags(), xlsx("x|z|tags\n1.234|'1,5|a\n#N/A|2.125|b"));
    assert_eq!(
        values(&data),
        array![[Some(1.234), Some(1.5)], [None, Some(2.125)]]
    );
}

#[test]
fn dates_and_times_are_real_in_both_of_excel_s_calendars() {
    let csv = "day,time,tags\n2021-03-01 18:00,06:00,a\n1904-01-02,00:00,b\n2021-02-13,12:00,a";
    for (properties, [recent, early]) in [
        ("", [44256.75, 1463.0]),
        ("date1904=\"1\"", [42794.75, 1.0]),
    ] {
        let rows = format!("day|time|tags\n@{recent}|@0.25|a\n@{early}|@0|b\n2021-02-13|12:00|a");
        let book = workbook(properties, &[("name=\"a\"", sheet(&rows, ""))]);
        assert_same(&read(&tags(), book), &read(&tags(), csv), properties);
    }
}

#[test]
fn a_merged_cell_holds_in_each_of_its_rows() {
    let merged = "<mergeCells><mergeCell ref=\"C3:C4\"/><mergeCell ref=\"A1:A2\"/><mergeCell ref=\"A3:A4\"/></mergeCells>";
    let book = workbook(
        "",
        &[(
            "name=\"a\"",
            sheet("age||\n|x|tags\n61|1|a\n|2|\n|3|", merged),
        )],
    );
    assert_same(
        &read(&tags(), book),
        &read(&tags(), "age,x,tags\n61,1,a\n61,2,a\n,3,"),
        "xlsx",
    );

    let rows = format!(
        "{}<table:table-row><table:table-cell office:value=\"1\"/>{}</table:table-row>\
         <table:table-row><table:table-cell office:value=\"2\"/><table:covered-table-cell/></table:table-row>",
        ODS_HEADER, "<table:table-cell table:number-rows-spanned=\"2\" office:string-value=\"a\"/>"
    );
    assert_eq!(labels(&read(&tags(), ods(&rows))), ["1", "1"]);
}

const ODS_HEADER: &str = "<table:table-row><table:table-cell office:string-value=\"x\"/>\
    <table:table-cell office:string-value=\"tags\"/></table:table-row>";

fn ods(rows: &str) -> Vec<u8> {
    zipped(&[
        (
            "mimetype".into(),
            "application/vnd.oasis.opendocument.spreadsheet".into(),
        ),
        (
            "META-INF/manifest.xml".into(),
            "<manifest:manifest/>".into(),
        ),
        (
            "content.xml".into(),
            format!("<table:table table:name=\"a\">{rows}</table:table>"),
        ),
    ])
}

#[test]
fn a_formula_without_its_result_is_no_missing_cell() {
    let book = xlsx("x|sum|tags\n1|2|a\n2|=A3+1|b\n3|4|a");
    refused(&tags(), &book, (3, "sum"), "formula whose result");
    assert_eq!(read(&tags().ignore(["sum"]), &book).nfeatures(), 1);
    let data = read(&tags().text(["text"]), xlsx("text|tags\nhi|a\n=)|b\nho|a"));
    assert_eq!(data.records().text(1, "text"), Some("=)"));
}

#[test]
fn several_sheets_with_data_need_the_option() {
    let first = ("name=\"2023\"", sheet("x|tags\n1|a", ""));
    let second = |attributes| (attributes, sheet("x|tags\n1|b\n2|b", ""));
    let notes = ("name=\"Notes\"", sheet("Exported today\nBy us", ""));
    let empty = ("name=\"Empty\"", sheet("", ""));

    let both = workbook("", &[notes.clone(), first.clone(), second("name=\"New\"")]);
    refused(
        &tags(),
        &both,
        (0, ""),
        "`2023`, `New` all have data: name one with the option `sheet`",
    );
    assert_eq!(read(&tags().sheet("new"), &both).nrows(), 2);
    refused(
        &tags().sheet("2024"),
        &both,
        (0, ""),
        "has `Notes`, `2023`, `New`",
    );
    refused(
        &tags().sheet("2023"),
        "x,tags\n1,a",
        (0, ""),
        "for workbooks",
    );

    let one = workbook(
        "",
        &[notes, empty, second("name=\"Old\" state=\"hidden\""), first],
    );
    let data = read(&tags(), one);
    assert_eq!((data.nrows(), data.warnings().len()), (1, 2));
    assert!(warnings(&data).contains("`Old` was left out"));
}

#[test]
fn a_small_workbook_that_claims_much_is_refused() {
    let far = "<row r=\"1048576\"><c r=\"XFD1048576\"><v>1</v></c></row></sheetData>";
    let far = sheet("x|tags\n1|a", "").replace("</sheetData>", far);
    let repeated = "<table:table-row table:number-rows-repeated=\"6000\">\
        <table:table-cell table:number-columns-repeated=\"16000\" office:value=\"1\"/></table:table-row>";
    let padded = sheet("x|tags\n1|a", &" ".repeat(1 << 20));
    for (book, options) in [
        (workbook("", &[("name=\"a\"", far)]), tags()),
        (ods(&format!("{ODS_HEADER}{repeated}")), tags()),
        (
            workbook("", &[("name=\"a\"", padded)]),
            tags().limit(Limit::UnpackedBytes, 1 << 20),
        ),
    ] {
        let error = options.read_from(&book[..]).unwrap_err().to_string();
        assert!(error.contains("`Limit::UnpackedBytes`"), "{error}");
    }
}

#[test]
fn another_file_under_a_workbook_s_name_is_read_or_named() {
    let folder = tempfile::tempdir().unwrap();
    let read_named = |content: &[u8]| {
        std::fs::write(folder.path().join("a.xls"), content).unwrap();
        tags().read(folder.path().join("a.xls"))
    };
    assert_eq!(read_named(b"x\ttags\n1\ta").unwrap().nrows(), 1);
    for (content, words) in [
        (b"<html><table>".to_vec(), "web page"),
        (b"\xD0\x00\x11\xE0".to_vec(), "damaged"),
        (Vec::new(), "empty"),
        (
            zipped(&[("a.csv".into(), "x".into())]),
            "no workbook: unpack it",
        ),
    ] {
        let error = read_named(&content).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}
