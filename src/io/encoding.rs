//! Which encoding a file, or one of its lines, is decoded with.

use std::io::{self, BufRead, BufReader};

use encoding_rs::{UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_rw::{DecodingReader, MalformedError};

use super::fault::{Fault, Parsed};

/// Turns UTF-16, with or without a byte-order mark, into UTF-8. Other bytes pass unchanged.
pub(super) fn without_utf16<'a>(mut bytes: impl BufRead + 'a) -> Parsed<Box<dyn BufRead + 'a>> {
    let encoding = match bytes.fill_buf()? {
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => UTF_16LE,
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => UTF_16BE,
        _ => return Ok(Box::new(bytes)),
    };
    let text = DecodingReader::new(bytes, encoding.new_decoder_with_bom_removal());
    Ok(Box::new(BufReader::new(text)))
}

/// The fault behind an error from the stream of [`without_utf16`].
pub(super) fn read_fault(error: io::Error) -> Fault {
    match MalformedError::wrapped_in(&error) {
        Some(_) => Fault::new("the file starts as UTF-16, but is cut short or damaged"),
        None => error.into(),
    }
}

/// Each line is decoded alone, since a UTF-8 file may have a comment from a Latin-1 editor.
pub(super) fn decode_line(raw: &[u8], text: &mut String) {
    const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
    const DOS_END_OF_FILE: &[u8] = b"\x1A";
    let raw = raw.strip_prefix(BYTE_ORDER_MARK).unwrap_or(raw);
    let raw = raw.strip_suffix(DOS_END_OF_FILE).unwrap_or(raw);
    text.clear();
    match std::str::from_utf8(raw) {
        Ok(line) => text.push_str(line),
        Err(_) => text.push_str(&WINDOWS_1252.decode_without_bom_handling(raw).0),
    }
}
