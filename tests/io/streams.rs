//! Encodings, compression and damage, which all formats share.

use std::io::Read;

use linfa_multilabel::Error;
use linfa_multilabel::io::{self, ReadOptions};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{assert_same, read, refused};

fn samples() -> [(ReadOptions, &'static str); 3] {
    let arff = "@relation '-C 1'\n@attribute grêle {0,1}\n@attribute 'x y' {a,b,c}\n@data\n\
                1,b,{2}\n{1 ?}\n";
    [
        (ReadOptions::new(), arff),
        (ReadOptions::new(), "2 3 2\n0,1 0:1.5 2:1\n 1:2 # é\n"),
        (
            ReadOptions::new().tags("tags"),
            "x;c;tags\n1,5;é;\"grêle;a\"\n2;b;\n",
        ),
    ]
}

fn all_of(mut stream: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    bytes
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    all_of(flate2::read::GzEncoder::new(
        bytes,
        flate2::Compression::fast(),
    ))
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    all_of(bzip2::read::BzEncoder::new(
        bytes,
        bzip2::Compression::fast(),
    ))
}

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn encoding_and_packing_do_not_matter() {
    for (options, text) in samples() {
        let (marked, (start, end)) = (format!("\u{FEFF}{text}"), text.as_bytes().split_at(9));
        let forms = [
            marked.clone().into_bytes(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(text, u16::to_le_bytes),
            text.chars().map(|latin| latin as u8).collect(),
            (text.replace('\n', "\r\n") + "\x1A").into_bytes(),
            gzip(&utf16(&marked, u16::to_le_bytes)),
            [gzip(start), gzip(end)].concat(),
            [bzip2(start), bzip2(end)].concat(),
        ];
        for (form, bytes) in forms.iter().enumerate() {
            assert_same(
                &read(&options, bytes),
                &read(&options, text),
                &form.to_string(),
            );
        }
    }
}

#[test]
fn line_ends_and_characters_may_straddle_the_reader_s_buffer() {
    for shift in 0..12 {
        let text = format!(
            "#{}\r\n{}x",
            " ".repeat(shift),
            "0 1:1 #😀\r\n".repeat(6000)
        );
        for bytes in [utf16(&text, u16::to_le_bytes), text.into_bytes()] {
            refused(&ReadOptions::new(), bytes, (6002, ""), "`x`");
        }
    }
}

#[test]
fn a_damaged_or_foreign_file_is_named_as_such() {
    let text = samples()[1].1.as_bytes();
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 3].to_vec();
    for (bytes, words) in [
        (cut(gzip(text)), "cut short"),
        (cut(bzip2(text)), "cut short"),
        (cut(utf16("0 1:1\n0 2:1", u16::to_le_bytes)), "cut short"),
        (b"PK\x03\x04....".to_vec(), "save it as CSV"),
        (b"0 1:1\n\0\0\0".to_vec(), "zero byte"),
    ] {
        let error = ReadOptions::new().read_from(&bytes[..]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = io::read("no/such.arff").unwrap_err();
    assert!(matches!(error, Error::Io { .. }) && error.to_string().contains("such.arff"));
}

#[test]
fn content_wins_over_a_misleading_name() {
    let folder = tempfile::tempdir().unwrap();
    for (options, text) in &samples()[..2] {
        for name in ["a.csv", "a.txt", "a.arff.gz", "a.svm", "a"] {
            let path = folder.path().join(name);
            std::fs::write(&path, text).unwrap();
            assert_same(&io::read(path).unwrap(), &read(options, text), name);
        }
    }
}

#[test]
fn random_damage_gives_data_or_a_one_line_error() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let symbols = b"\n\r\t ,;:{}'\"\\%#?-09.e\xC3\xA9";
    for (options, text) in samples() {
        for _ in 0..2000 {
            let mut bytes = text.as_bytes().to_vec();
            for _ in 0..rng.gen_range(1..4) {
                let at = rng.gen_range(0..bytes.len());
                let symbol = symbols[rng.gen_range(0..symbols.len())];
                bytes.splice(at..at + rng.gen_range(0..2), [symbol]);
            }
            match options.read_from(&bytes[..]) {
                Ok(data) => assert_eq!(data.partial_targets().nrows(), data.nrows()),
                Err(error) => assert!(!error.to_string().contains('\n'), "{error}"),
            }
        }
    }
}
