//! Undoing compression and UTF-16, as the first bytes of a stream call for.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::rc::Rc;

use bzip2::read::MultiBzDecoder;
use encoding_rs::{Decoder, Encoding, UTF_16BE, UTF_16LE};
use flate2::read::MultiGzDecoder;

use super::fault::{Fault, Parsed, refuse};
use super::limits::Limits;

const CHUNK: usize = 64 << 10;

/// The first bytes of files that are taken for data files, and what to do with each.
const FOREIGN: [(&[u8], &str); 7] = [
    (
        b"PK\x03\x04",
        "a zip archive or a workbook: unpack it, or save it as CSV",
    ),
    (b"\xD0\xCF\x11\xE0", "an Excel workbook: save it as CSV"),
    (b"\xFD7zXZ", "packed with xz: unpack it"),
    (b"\x28\xB5\x2F\xFD", "packed with zstd: unpack it"),
    (b"Rar!\x1A", "a RAR archive: unpack it"),
    (b"7z\xBC\xAF", "a 7z archive: unpack it"),
    (b"\xFF\xFE\0\0", "UTF-32 text: save it as UTF-8"),
];

type Stream<'a> = Box<dyn Read + 'a>;

/// A stream's text in chunks, as UTF-8 or a one-byte encoding.
pub(super) struct Unpacked<'a> {
    stream: Stream<'a>,
    /// The packed bytes consumed, if the stream is compressed.
    packed: Option<Rc<Cell<u64>>>,
    unpacked: u64,
    utf16: Option<Decoder>,
    ended: bool,
    limits: Limits,
}

impl<'a> Unpacked<'a> {
    pub(super) fn new(reader: impl Read + 'a, limits: Limits) -> Parsed<Self> {
        let (head, stream) = peek(Box::new(reader))?;
        let count = Rc::new(Cell::new(0));
        let counted = |stream| Counted(stream, count.clone());
        let (stream, packed): (Stream<'a>, _) = match head[..] {
            [0x1F, 0x8B, ..] => (Box::new(MultiGzDecoder::new(counted(stream))), Some(count)),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72, ..] => {
                (Box::new(MultiBzDecoder::new(counted(stream))), Some(count))
            }
            _ => (stream, None),
        };
        let (head, stream) = peek(stream).map_err(|error| damaged(error, packed.is_some()))?;
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| head.starts_with(magic)) {
            refuse!("the file is {what}");
        }
        Ok(Self {
            stream,
            packed,
            unpacked: 0,
            utf16: utf16_kind(&head).map(Encoding::new_decoder_with_bom_removal),
            ended: false,
            limits,
        })
    }

    /// Replaces `chunk` with the next one, and says whether there was one.
    pub(super) fn refill(&mut self, chunk: &mut Vec<u8>) -> Parsed<bool> {
        chunk.clear();
        if self.ended {
            return Ok(false);
        }
        let read = self.stream.by_ref().take(CHUNK as u64).read_to_end(chunk);
        let read = read.map_err(|error| damaged(error, self.packed.is_some()))?;
        self.ended = read < CHUNK;
        self.unpacked += read as u64;
        if let Some(packed) = &self.packed {
            self.limits.check_unpacked(self.unpacked, packed.get())?;
        }
        if let Some(decoder) = &mut self.utf16 {
            // Two bytes give at most three, and a split pair may be waiting from the last chunk.
            let mut text = String::with_capacity(2 * read + 16);
            let (.., malformed) = decoder.decode_to_string(chunk, &mut text, self.ended);
            if malformed {
                refuse!("the file starts as UTF-16, but is cut short or damaged");
            }
            *chunk = text.into_bytes();
        }
        Ok(!chunk.is_empty())
    }
}

/// The first bytes, and a stream that still starts with them.
fn peek(mut stream: Stream<'_>) -> io::Result<(Vec<u8>, Stream<'_>)> {
    let mut head = Vec::new();
    stream.by_ref().take(8).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

fn utf16_kind(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xFF, 0xFE, ..] | [1..=255, 0, 1..=255, 0, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, 1..=255, ..] => Some(UTF_16BE),
        _ => None,
    }
}

fn damaged(error: io::Error, packed: bool) -> Fault {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    if packed && matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof) {
        return Fault::new(format!(
            "the compressed data is cut short or damaged ({error})"
        ));
    }
    error.into()
}

struct Counted<'a>(Stream<'a>, Rc<Cell<u64>>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.set(self.1.get() + read as u64);
        Ok(read)
    }
}
