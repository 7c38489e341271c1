use std::io::{Read, repeat};

use flate2::{Compression, read::GzEncoder};
use linfa_multilabel::Error;
use linfa_multilabel::io::{Limit, ReadOptions};

#[track_caller]
fn over(options: &ReadOptions, text: impl Read, limit: Limit) {
    match options.read_from(text) {
        Err(error @ Error::LimitExceeded { .. }) => {
            assert!(
                error.to_string().contains(&format!("`Limit::{limit:?}`")),
                "{error}"
            );
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_small_file_that_claims_much_is_refused() {
    for (text, limit) in [
        ("1000000000000 3 2\n0 0:1\n1 1:1", Limit::Rows),
        ("2 1000000000000 2\n0 0:1\n1 1:1", Limit::Features),
        ("2 3 1000000000000\n0 0:1\n1 1:1", Limit::Labels),
        ("1000000 3 1000000\n0 0:1\n1 1:1", Limit::LabelCells),
        ("0 100000000000000:1", Limit::Features),
        ("0 99999999999999999999999:1", Limit::Features),
        ("100000000000000 1:1", Limit::Labels),
        (&"999999 1:1\n".repeat(1000), Limit::LabelCells),
    ] {
        over(&ReadOptions::new(), text.as_bytes(), limit);
    }
}

#[test]
fn an_endless_line_is_refused() {
    over(
        &ReadOptions::new().limit(Limit::LineBytes, 1 << 20),
        repeat(b'x'),
        Limit::LineBytes,
    );
}

#[test]
fn an_endless_packed_stream_is_refused() {
    let packed = GzEncoder::new(repeat(b'\n'), Compression::fast());
    let options = ReadOptions::new().limit(Limit::UnpackedBytes, 1 << 18);
    over(&options, packed, Limit::UnpackedBytes);
}

#[test]
fn the_line_limit_counts_one_line_without_its_end() {
    for end in ["\n", "\r\n", "\r"] {
        let text = ["0 1:1", "0 1:1", "0 1:1.25", "0 1:1"].join(end);
        let wide = crate::streams::utf16(&text, u16::to_le_bytes);
        for bytes in [wide, text.into_bytes()] {
            let options = |most| ReadOptions::new().limit(Limit::LineBytes, most);
            assert_eq!(crate::read(&options(8), &bytes).nrows(), 4);
            let error = options(7).read_from(&bytes[..]).unwrap_err();
            assert!(matches!(error, Error::LimitExceeded { .. }), "{error}");
            assert!(error.to_string().contains("line 3"), "{error}");
        }
    }
}

#[test]
fn the_unpacked_limit_counts_the_bytes_of_packed_files_before_decoding() {
    let text = "0 1:1\n".repeat(20_000);
    let wide = crate::streams::utf16(&text, u16::to_le_bytes);
    for bytes in [wide, text.into_bytes()] {
        let options = |most: usize| ReadOptions::new().limit(Limit::UnpackedBytes, most as u64);
        let packed = || GzEncoder::new(&bytes[..], Compression::fast());
        assert!(options(bytes.len()).read_from(packed()).is_ok());
        over(&options(bytes.len() - 1), packed(), Limit::UnpackedBytes);
        assert_eq!(crate::read(&options(1), &bytes).nrows(), 20_000);
    }
}

#[test]
fn one_hot_coding_cannot_blow_a_file_up() {
    let values: Vec<String> = (0..1000).map(|value| value.to_string()).collect();
    let file = |name: &str, rows: &str| {
        let values = values.join(",");
        format!(
            "@relation '-C 1'\n@attribute y {{0,1}}\n@attribute {name} {{{values}}}\n@data\n{rows}"
        )
    };
    let options = ReadOptions::new().limit(Limit::Expansion, 1 << 20);
    over(
        &options,
        file("x", &"1,?\n".repeat(2000))
            .replace(&values[64..].join(","), "")
            .as_bytes(),
        Limit::Expansion,
    );
    over(
        &options,
        file(&"x".repeat(2000), "1,1").as_bytes(),
        Limit::Expansion,
    );
    let data = crate::read(&options, file("x", &"1,5\n".repeat(1000)));
    assert!(data.records().is_sparse());
}

#[test]
fn each_limit_admits_exactly_its_value() {
    let arff = "@relation '-C 2'\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute x {p,q,r}\n\
                @data\n1,0,p\n0,1,q\n1,1,r";
    let csv = "a,b,x\n1,0,p\n0,1,q\n1,1,r";
    for (limit, size) in [
        (Limit::Rows, 3),
        (Limit::Features, 3),
        (Limit::Columns, 3),
        (Limit::Labels, 2),
        (Limit::LabelCells, 6),
    ] {
        for text in [arff, csv] {
            let options = |most| ReadOptions::new().labels(["a", "b"]).limit(limit, most);
            assert_eq!(crate::read(&options(size), text).nrows(), 3);
            over(&options(size - 1), text.as_bytes(), limit);
        }
    }
}

#[test]
fn a_file_of_real_rows_may_have_more_label_cells() {
    let row = "199999 0:0.125 1:0.125 2:0.125 3:0.125 4:0.125 5:0.125 6:0.125\n";
    let text = format!("3000 7 200000\n{}", row.repeat(3000));
    let data = ReadOptions::new().read_from(text.as_bytes()).unwrap();
    assert_eq!(data.nrows() * data.nlabels(), 600_000_000);
    let lowered = ReadOptions::new().limit(Limit::LabelCells, 599_999_999);
    over(&lowered, text.as_bytes(), Limit::LabelCells);
}
