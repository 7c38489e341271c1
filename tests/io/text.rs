//! Columns of free text.

use linfa_multilabel::io::{self, Format, ReadOptions};
use linfa_multilabel::*;

use crate::{labels, read, refused, warnings};

fn options() -> ReadOptions {
    ReadOptions::new().text(["text"]).tags("tags")
}

fn texts(data: &MultiLabelData) -> Vec<&str> {
    (0..data.nrows())
        .map(|row| data.records().text(row, "text").unwrap())
        .collect()
}

#[test]
fn every_format_gives_the_same_texts() {
    let csv = "text,tags\n\"Hi, \"\"you\"\"\",a\nNA,b\n,a\n12,";
    let tsv = "text\ttags\nHi, \"you\"\ta\nNA\tb\n\ta\n12\t";
    let jsonl = r#"{"text": "Hi, \"you\"", "tags": ["a"]}
{"text": "NA", "tags": ["b"]}
{"text": null, "tags": ["a"]}
{"text": 12, "tags": []}"#;
    let fasttext = "__label__a Hi, \"you\"\n__label__b NA\n__label__a\n12";
    for (options, file) in [
        (options(), csv),
        (options(), tsv),
        (options(), jsonl),
        (ReadOptions::new(), fasttext),
    ] {
        let data = read(&options, file);
        assert_eq!(texts(&data), ["Hi, \"you\"", "NA", "", "12"], "{file}");
        assert_eq!(labels(&data), ["10", "01", "10", "00"], "{file}");
        assert_eq!(data.nfeatures(), 0);
    }
}

#[test]
fn a_file_like_the_training_data_needs_no_option() {
    let data = read(&options(), "text,tags\nlate parcel,a\nwrong invoice,b");
    let like = ReadOptions::new().like(&data.schema());
    let files = [
        "text\n\"late, again\"\n\"\"\n7",
        "note;text\nx;late, again\ny;\nz;7",
        "{\"text\": \"late, again\"}\n{\"text\": \"\"}\n{\"text\": \"7\"}",
    ];
    for file in files {
        assert_eq!(
            texts(&read(&like, file)),
            ["late, again", "", "7"],
            "{file}"
        );
    }
    refused(
        &like.format(Format::Libsvm),
        "0 1:1",
        (0, "text"),
        "was text in training",
    );
}

#[test]
fn a_column_of_sentences_is_text() {
    let table = |cell: fn(usize) -> String| {
        let rows = String::from_iter((0..60).map(|row| format!("{},a\n", cell(row))));
        warnings(&read(
            &ReadOptions::new().tags("tags"),
            format!("note,tags\n{rows}"),
        ))
    };
    assert!(table(|row| format!("my parcel is {row} days late")).contains("read as free text"));
    let two_cases = table(|row| {
        format!(
            "{} parcel {} is late once more",
            ["My", "my"][row % 2],
            row / 2
        )
    });
    assert!(two_cases.contains("free text") && !two_cases.contains("alike"));
    assert!(table(|row| format!("我的包裹晚了{row}天")).contains("read as free text"));
    assert_eq!(
        table(|row| ["not at all", "now and then", "all the time"][row % 3].into()),
        ""
    );
}

#[test]
fn a_wrong_text_column_is_refused() {
    let named = |name| ReadOptions::new().text([name]).tags("tags");
    refused(
        &named("tags"),
        "text,tags\nx,a",
        (1, "tags"),
        "option `text`",
    );
    let error = named("txet").read_from(&b"text,tags\nx,a"[..]).unwrap_err();
    assert!(error.to_string().contains("txet"), "{error}");
}

#[test]
fn a_cell_of_ten_megabytes_is_read_whole() {
    let cell = "long text ".repeat(1_000_000) + "end";
    assert!(texts(&read(&options(), format!("text,tags\n{cell},a\nshort,b"))) == [&*cell, "short"]);
}

#[test]
fn text_is_written_as_text_or_refused() {
    let data =
        MultiLabelData::from_tags(["=1+1", "two\nlines, \"quoted\""], [["a"], ["b"]]).unwrap();
    let mut csv = Vec::new();
    io::write_to(&mut csv, &data, Format::Csv).unwrap();
    assert!(csv.starts_with(b"text,a,b\n'=1+1,1,0\n"));
    assert_eq!(
        texts(&read(
            &ReadOptions::new().text(["text"]).label_count(-2),
            csv
        )),
        texts(&data)
    );
    for format in [Format::Arff, Format::Libsvm] {
        assert!(
            io::write_to(Vec::new(), &data, format)
                .unwrap_err()
                .to_string()
                .contains("write CSV")
        );
    }
}

#[test]
fn top_tags_are_written_as_text_with_their_probabilities() {
    let data = read(
        &ReadOptions::new().id("day").tags("tags"),
        "day,x,tags\nMon,-2,=cold\nTue,2,warm",
    );
    let top = Tagger::new(presets::pcc().fit(&data).unwrap())
        .top_each(&data, 1)
        .unwrap();
    let mut csv = Vec::new();
    io::write_tags(&mut csv, &data, &top).unwrap();
    let [first, second] = [0, 1].map(|row| top[row][0].probability.unwrap());
    let expected = format!("day,tag_1,probability_1\nMon,'=cold,{first}\nTue,warm,{second}\n");
    assert_eq!(String::from_utf8(csv).unwrap(), expected);
    assert!(io::write_tags(Vec::new(), &data, &top[..1]).is_err());
}
