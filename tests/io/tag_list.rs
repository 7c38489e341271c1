//! The option `tag_list`.

use linfa_multilabel::io::ReadOptions;
use linfa_multilabel::ndarray::array;
use linfa_multilabel::{MultiLabelData, Result};

use crate::common::assert_refused;

const FILE: &str = "text,tags\nlate again,dry air\nwrong sum,billing\nwho knows,NA\n";

fn with_list(options: ReadOptions, list: impl AsRef<[u8]>) -> Result<MultiLabelData> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, list).unwrap();
    options
        .text(["text"])
        .tags("tags")
        .tag_list(&file)
        .read_from(FILE.as_bytes())
}

#[test]
fn a_list_adds_its_new_tags_however_it_was_saved() -> Result<()> {
    let utf16 = "\u{FEFF}billing\r\nrefund, late\tmoney back\r\nÜber\r\n".encode_utf16();
    for list in [
        b"billing\nrefund, late\tmoney back\n\xC3\x9Cber".to_vec(),
        "\u{FEFF}Tag\tDescription\r\n\r\n BILLING \t\r\n\"refund, late\"\t\"money, \"\"back\"\"\"\r\nÜber\t\t\r\n\t\r\n".into(),
        "# All tags\n__label__refund, late\n__label__Über\nrefund, late\tagain\n".into(),
        utf16.flat_map(u16::to_le_bytes).collect(),
    ] {
        let data = with_list(ReadOptions::new(), list)?;
        assert_eq!(data.label_names().unwrap(), ["billing", "dry air", "refund, late", "Über"]);
        assert_eq!(data.partial_targets().column(3), array![Some(false), Some(false), None]);
    }
    let exact = with_list(ReadOptions::new().exact_spelling(true), "Billing")?;
    assert_eq!(
        exact.label_names().unwrap(),
        ["billing", "dry air", "Billing"]
    );
    Ok(())
}

#[test]
fn a_test_file_is_read_with_the_same_list() -> Result<()> {
    let train = with_list(ReadOptions::new(), "refund")?;
    let test = with_list(ReadOptions::new().like(&train.schema()), "refund")?;
    assert_eq!(test.partial_targets(), train.partial_targets());
    Ok(())
}

#[test]
fn a_doubtful_list_is_refused_at_its_line() {
    for (list, words) in [
        ("", "lists no tags"),
        ("tag,description\nbilling,money\n", "line 2"),
        ("billing; dry air; refund", "a tab before any description"),
        ("billing    money\n", "more than the tag `billing`"),
        ("billing\n\tmoney", "no tag before it"),
        ("billing\t\"money\nback\"", "not closed"),
        ("Our tags\n\nbilling\nrefund", "as a title does"),
        (
            "money\tbilling\nweather\tdry air\nback\trefund",
            "second column",
        ),
        ("dry_air", "may be the same"),
    ] {
        assert_refused(with_list(ReadOptions::new(), list), words);
    }
    assert_refused(with_list(ReadOptions::new(), b"\xDCber"), "not UTF-8");
    let lost = ReadOptions::new().tags("tags").tag_list("no-such-list.txt");
    assert_refused(lost.read_from(FILE.as_bytes()), "no-such-list.txt");

    let data = MultiLabelData::new(array![[1.0]], &array![[1]]).unwrap();
    assert_refused(data.clone().with_tag_list([("a", "")]), "no names");
    assert_refused(
        data.with_label_names(["a"])
            .unwrap()
            .with_tag_list([(" ", "")]),
        "empty",
    );
}
