//! Undoing gzip or bzip2, as the first bytes of a stream call for.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;

use super::fault::{Fault, Parsed, refuse};
use super::limits::Limits;

const CHUNK: usize = 64 << 10;
/// Enough bytes to tell a packed file from text that starts with `BZh`.
const SIGNATURE: u64 = 6;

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

/// The stream's content. Each `fill_buf` gives a whole chunk, or all that is left.
pub(super) fn unpacked<'a>(
    mut reader: impl Read + 'a,
    limits: Limits,
) -> Parsed<impl BufRead + 'a> {
    let mut head = Vec::new();
    reader.by_ref().take(SIGNATURE).read_to_end(&mut head)?;
    let reader = Cursor::new(head.clone()).chain(reader);
    let count = Rc::new(Cell::new(0));
    let counted = |reader| Counted(reader, count.clone());
    let (stream, packed): (Box<dyn Read + 'a>, _) = match head[..] {
        [0x1F, 0x8B, ..] => (Box::new(MultiGzDecoder::new(counted(reader))), Some(count)),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72] => {
            (Box::new(MultiBzDecoder::new(counted(reader))), Some(count))
        }
        _ => (Box::new(reader), None),
    };
    let chunks = Chunks {
        stream,
        packed,
        unpacked: 0,
        limits,
    };
    let mut content = BufReader::with_capacity(CHUNK, chunks);
    let start = (content.fill_buf()).map_err(|error| Fault::from(error).at_line(1))?;
    if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        refuse!("the file is {what}");
    }
    Ok(content)
}

/// Fills each buffer that it is given, within the limit on unpacked bytes. So a small file's
/// checksum is tested before its damaged text can be blamed.
struct Chunks<'a> {
    stream: Box<dyn Read + 'a>,
    /// The packed bytes consumed, if the stream is compressed.
    packed: Option<Rc<Cell<u64>>>,
    unpacked: u64,
    limits: Limits,
}

impl Read for Chunks<'_> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        let mut chunk = self.stream.by_ref().take(buffer.len() as u64);
        let read = io::copy(&mut chunk, &mut buffer);
        let Some(packed) = &self.packed else {
            return Ok(read? as usize);
        };
        let read = read.map_err(damaged)?;
        self.unpacked += read;
        let within = self.limits.check_unpacked(self.unpacked, packed.get());
        within.map_err(io::Error::other)?;
        Ok(read as usize)
    }
}

fn damaged(error: io::Error) -> io::Error {
    use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
    match error.kind() {
        InvalidData | InvalidInput | UnexpectedEof => io::Error::other(Fault::new(format!(
            "the compressed data is cut short or damaged ({error})"
        ))),
        _ => error,
    }
}

struct Counted<R>(R, Rc<Cell<u64>>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.set(self.1.get() + read as u64);
        Ok(read)
    }
}
