//! Encodings, compression and damage, which all formats share.

use std::io::{ErrorKind, Read};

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

/// With a byte-order mark.
pub(crate) fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    [0xFEFF]
        .into_iter()
        .chain(text.encode_utf16())
        .flat_map(order)
        .collect()
}

/// Gives one byte at a time, and is interrupted before each.
struct Trickle<'a> {
    rest: &'a [u8],
    interrupted: bool,
}

impl<'a> Trickle<'a> {
    fn new(rest: &'a [u8]) -> Self {
        Self {
            rest,
            interrupted: false,
        }
    }
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.interrupted = !self.interrupted;
        match self.interrupted {
            true => Err(ErrorKind::Interrupted.into()),
            false => (&mut self.rest).take(1).read(buffer),
        }
    }
}

struct Unplugged;

impl Read for Unplugged {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        Err(ErrorKind::ConnectionReset.into())
    }
}

#[test]
fn encoding_and_packing_do_not_matter() {
    for (options, text) in samples() {
        let (marked, (start, end)) = (format!("\u{FEFF}{text}"), text.as_bytes().split_at(9));
        let forms = [
            marked.clone().into_bytes(),
            utf16(text, u16::to_le_bytes),
            utf16(text, u16::to_be_bytes),
            (text.replace('\n', "\r\n") + "\x1A").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            text.replace('\n', "\n\u{FEFF}").into_bytes(),
            text.trim_end().into(),
            gzip(&utf16(&marked, u16::to_le_bytes)),
            bzip2(&utf16(text, u16::to_be_bytes)),
            [gzip(start), gzip(end)].concat(),
            [bzip2(start), bzip2(end)].concat(),
            [gzip(b""), gzip(start), gzip(end), gzip(b"")].concat(),
            [bzip2(b""), bzip2(start), bzip2(end), bzip2(b"")].concat(),
        ];
        for (form, bytes) in forms.iter().enumerate() {
            let (expected, form) = (read(&options, text), form.to_string());
            assert_same(&read(&options, bytes), &expected, &form);
            let slowly = options.read_from(Trickle::new(bytes)).unwrap();
            assert_same(&slowly, &expected, &form);
        }
    }
}

#[test]
fn a_replacement_character_in_utf16_is_no_damage() {
    let bytes = utf16("x,tags\n1,😀\u{FFFD}", u16::to_le_bytes);
    let data = read(&ReadOptions::new().tags("tags"), bytes);
    assert_eq!(data.label_names().unwrap(), ["😀\u{FFFD}"]);
}

#[test]
fn text_may_be_tiny_or_start_like_a_packed_file() {
    assert_eq!(read(&ReadOptions::new(), "1:1").nrows(), 1);
    for name in ["BZ", "BZh", "BZh9", "PK", "7z", "Rar!"] {
        let data = read(&ReadOptions::new().labels(["y"]), format!("{name},y\n1,0"));
        assert_eq!(data.feature_names().unwrap(), [name]);
    }
    for empty in [vec![], vec![0xFF, 0xFE], gzip(b""), bzip2(b"")] {
        refused(&ReadOptions::new(), empty, (0, ""), "the file is empty");
    }
}

#[test]
fn every_kind_of_line_end_counts_once() {
    let text = "0 1:1\n0 1:1\r\n0 1:1\r\r\n\n\rx";
    refused(&ReadOptions::new(), text, (6, ""), "`x`");
    refused(
        &ReadOptions::new(),
        text.replace('x', "0 1:1\0"),
        (6, ""),
        "zero byte",
    );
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
    const ZIP: &str = if cfg!(feature = "workbooks") {
        "cut short"
    } else {
        "`workbooks`"
    };
    for (bytes, words) in [
        (cut(gzip(text)), "cut short"),
        (cut(bzip2(text)), "cut short"),
        (cut(utf16("0 1:1\n0 2:1", u16::to_le_bytes)), "`encoding`"),
        (utf16("0 1:1", u16::to_le_bytes).split_off(2), "`encoding`"),
        (b"PK\x03\x04....".to_vec(), ZIP),
        (gzip(b"PK\x03\x04...."), ZIP),
        (b"\xFD7zXZ\0".to_vec(), "xz"),
        (b"\x28\xB5\x2F\xFD".to_vec(), "zstd"),
        (b"\xFF\xFE\0\0x\0\0\0".to_vec(), "UTF-32"),
        (b"0 1:1\n\0\0\0".to_vec(), "zero byte"),
    ] {
        let error = ReadOptions::new().read_from(&bytes[..]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error = io::read("no/such.arff").unwrap_err();
    assert!(matches!(error, Error::Io { .. }) && error.to_string().contains("such.arff"));
}

#[test]
fn a_packed_file_is_read_whole_or_not_at_all() {
    let text = samples()[1].1.as_bytes();
    for packed in [gzip(text), bzip2(text)] {
        let cut = (6..packed.len()).map(|length| packed[..length].to_vec());
        let endings: [&[u8]; 3] = [b"\n", &[0; 512], b"more than a header of text"];
        let extended = endings.map(|ending| [&packed, ending].concat());
        for bytes in cut.chain(extended) {
            let error = ReadOptions::new().read_from(&bytes[..]).unwrap_err();
            assert!(matches!(error, Error::Parse { .. }), "{error}");
            assert!(error.to_string().contains("cut short"), "{error}");
        }
    }
}

#[test]
fn a_wrong_checksum_is_blamed_rather_than_the_text_it_covers() {
    let mut bytes = gzip(b"0 1:1\nnonsense\n0 1:1\n");
    let checksum = bytes.len() - 8;
    bytes[checksum] ^= 1;
    refused(&ReadOptions::new(), bytes, (1, ""), "damaged");
}

#[test]
fn a_failing_stream_is_not_taken_for_a_damaged_file() {
    let text = samples()[1].1;
    let (plain, wide) = (text.as_bytes(), utf16(text, u16::to_le_bytes));
    for bytes in [plain.to_vec(), wide, gzip(plain), bzip2(plain)] {
        for length in [0, 3, 21] {
            let result = ReadOptions::new().read_from(bytes[..length].chain(Unplugged));
            let Err(Error::Io { cause, .. }) = result else {
                panic!("{result:?}");
            };
            assert_eq!(cause.kind(), ErrorKind::ConnectionReset);
        }
    }
}

#[test]
fn half_a_utf16_character_is_refused_at_its_line() {
    let lone_surrogate = 0xD83D_u16.to_le_bytes().to_vec();
    let [start, end] = ["x,tags\n1,a\n2,b", "\n3,c"].map(|it| utf16(it, u16::to_le_bytes));
    for rest in [
        vec![b'c'],
        lone_surrogate.clone(),
        [&lone_surrogate, &end[2..]].concat(),
    ] {
        let bytes = [start.clone(), rest].concat();
        for bytes in [gzip(&bytes), bytes] {
            refused(
                &ReadOptions::new().tags("tags"),
                bytes,
                (3, ""),
                "`encoding`",
            );
        }
    }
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
