//! The header around a model's records: magic, version, length and checksum.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

/// The format that is written. It rises with each release that adds to the records.
pub(super) const VERSION: u32 = 3;

const VERSION_AT: Range<usize> = 8..12;
const LENGTH_AT: Range<usize> = 12..20;
const CHECKSUM_AT: Range<usize> = 20..24;
pub(super) const HEADER_LENGTH: usize = CHECKSUM_AT.end;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Model,
    Share,
}

impl Kind {
    /// A transfer that takes the file for text changes the first byte or the line ending.
    fn magic(self) -> &'static [u8; 8] {
        match self {
            Self::Model => b"\x89LFML\r\n\x1a",
            Self::Share => b"\x89LFMS\r\n\x1a",
        }
    }

    /// Why a file that starts with `header` is not of this kind.
    fn refusal(self, header: &[u8]) -> &'static str {
        match self {
            Self::Model if header.starts_with(Self::Share.magic()) => {
                "the file is one share of a model: join it with the others first"
            }
            Self::Model => "the file is not a model saved by linfa-multilabel",
            Self::Share if header.starts_with(Self::Model.magic()) => {
                "the file is a whole model, not a share"
            }
            Self::Share => "the file is not a share saved by linfa-multilabel",
        }
    }
}

/// Why a load failed, before the file's name is added.
pub(super) enum Fault {
    Io(io::Error),
    Invalid(String),
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

/// The start of a file, to which the body is appended.
pub(super) fn blank_header() -> Vec<u8> {
    vec![0; HEADER_LENGTH]
}

/// Pads the body with zeros to `least_length`, and fills in the header.
pub(super) fn seal(file: &mut Vec<u8>, kind: Kind, least_length: usize) {
    file.resize(file.len().max(HEADER_LENGTH + least_length), 0);
    let (header, body) = file.split_at_mut(HEADER_LENGTH);
    header[..VERSION_AT.start].copy_from_slice(kind.magic());
    header[VERSION_AT].copy_from_slice(&VERSION.to_le_bytes());
    header[LENGTH_AT].copy_from_slice(&(body.len() as u64).to_le_bytes());
    header[CHECKSUM_AT].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
}

/// Reads one file, and gives its format version and its body if that is whole.
pub(super) fn read(mut reader: impl Read, kind: Kind) -> Result<(u32, Vec<u8>), Fault> {
    let header = read_up_to(&mut reader, HEADER_LENGTH as u64)?;
    check_header(&header, kind).map_err(Fault::Invalid)?;
    let length = number(&header[LENGTH_AT]);
    let body = read_up_to(reader, length)?;
    if (body.len() as u64) < length {
        return Err(Fault::Invalid(format!(
            "the file is cut short: its header promises {length} more bytes, and {} follow",
            body.len()
        )));
    }
    if u64::from(crc32fast::hash(&body)) != number(&header[CHECKSUM_AT]) {
        let cause = "the file is damaged: its checksum does not match";
        return Err(Fault::Invalid(cause.into()));
    }
    Ok((number(&header[VERSION_AT]) as u32, body))
}

/// As [`read`], for a file that holds nothing else.
pub(super) fn read_file(path: &Path, kind: Kind) -> Result<(u32, Vec<u8>), Fault> {
    let mut file = File::open(path)?;
    let found = read(&mut file, kind)?;
    if read_up_to(file, 1)?.is_empty() {
        return Ok(found);
    }
    let cause = "the file is damaged: it goes on after the model's end";
    Err(Fault::Invalid(cause.into()))
}

fn check_header(header: &[u8], kind: Kind) -> Result<(), String> {
    if header.is_empty() {
        return Err("the file is empty".into());
    }
    if header
        .iter()
        .zip(kind.magic())
        .any(|(found, magic)| found != magic)
    {
        return Err(kind.refusal(header).into());
    }
    if header.len() < HEADER_LENGTH {
        return Err("the file is cut short within its header".into());
    }
    match number(&header[VERSION_AT]) {
        0 => Err("the file is damaged: there is no format version 0".into()),
        version if version > VERSION.into() => Err(format!(
            "the file has format version {version}, which is newer than this release's \
             {VERSION}: upgrade linfa-multilabel"
        )),
        _ => Ok(()),
    }
}

/// The buffer grows as bytes arrive, so a false `limit` costs nothing.
fn read_up_to(reader: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn number(little_endian: &[u8]) -> u64 {
    let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
    little_endian.iter().rev().fold(0, shift_in)
}
