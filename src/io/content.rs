//! A stream's bytes, without their gzip or bzip2 packing.

use std::cell::Cell;
use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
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
const FOREIGN: [(&[u8], &str); 6] = [
    (
        b"FEA1\0",
        "in the first Feather format: write it again, which gives Arrow",
    ),
    (b"\xFD7zXZ", "packed with xz: unpack it"),
    (b"\x28\xB5\x2F\xFD", "packed with zstd: unpack it"),
    (b"Rar!\x1A", "a RAR archive: unpack it"),
    (b"7z\xBC\xAF", "a 7z archive: unpack it"),
    (b"\xFF\xFE\0\0", "UTF-32 text: save it as UTF-8"),
];

/// What the readers in the stack of decoders share with the reader of the content.
#[derive(Default)]
pub(super) struct Unpacking {
    /// The packed bytes consumed.
    packed: Cell<u64>,
    /// Why unpacking failed, which an `io::Error` cannot carry through the text decoder.
    fault: Cell<Option<Fault>>,
}

impl Unpacking {
    pub(super) fn explain(&self, error: io::Error) -> Fault {
        self.fault.take().unwrap_or_else(|| error.into())
    }
}

pub(super) struct Content<'a> {
    /// Each `fill_buf` gives a whole chunk, or all that is left.
    pub(super) bytes: BufReader<Chunks<'a>>,
    pub(super) unpacking: Rc<Unpacking>,
}

impl<'a> Content<'a> {
    pub(super) fn new(reader: &'a mut dyn Read, limits: Limits) -> Parsed<Self> {
        let unpacking = Rc::<Unpacking>::default();
        let mut head = Vec::new();
        reader.take(SIGNATURE).read_to_end(&mut head)?;
        let reader = Cursor::new(head.clone()).chain(reader);
        let counted = |reader| Counted(reader, unpacking.clone());
        let (stream, is_packed): (Box<dyn Read + 'a>, _) = match head[..] {
            [0x1F, 0x8B, ..] => (Box::new(MultiGzDecoder::new(counted(reader))), true),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72] => {
                (Box::new(MultiBzDecoder::new(counted(reader))), true)
            }
            _ => (Box::new(reader), false),
        };
        let chunks = Chunks {
            stream,
            state: is_packed.then(|| unpacking.clone()),
            unpacked: 0,
            limits,
        };
        let mut bytes = BufReader::with_capacity(CHUNK, chunks);
        let start = (bytes.fill_buf()).map_err(|error| unpacking.explain(error).at_line(1))?;
        if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
            refuse!("the file is {what}");
        }
        Ok(Self { bytes, unpacking })
    }

    /// The first chunk.
    pub(super) fn start(&self) -> &[u8] {
        self.bytes.buffer()
    }

    /// The packed bytes read so far, if the stream is packed.
    #[cfg(any(feature = "workbooks", feature = "parquet"))]
    pub(super) fn packed_size(&self) -> Option<u64> {
        Some(self.bytes.get_ref().state.as_ref()?.packed.get())
    }
}

/// Fills each buffer that it is given, within the limit on unpacked bytes. So a small file's
/// checksum is tested before its damaged text can be blamed.
pub(super) struct Chunks<'a> {
    stream: Box<dyn Read + 'a>,
    /// `None` if the stream is not compressed.
    state: Option<Rc<Unpacking>>,
    unpacked: u64,
    limits: Limits,
}

impl Read for Chunks<'_> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        let mut chunk = self.stream.by_ref().take(buffer.len() as u64);
        let read = io::copy(&mut chunk, &mut buffer);
        let Some(state) = &self.state else {
            return Ok(read? as usize);
        };
        let fault = match read {
            Ok(read) => {
                self.unpacked += read;
                match (self.limits).check_unpacked(self.unpacked, state.packed.get()) {
                    Ok(()) => return Ok(read as usize),
                    Err(fault) => fault,
                }
            }
            Err(error) if [InvalidData, InvalidInput, UnexpectedEof].contains(&error.kind()) => {
                Fault::new(format!(
                    "the compressed data is cut short or damaged ({error})"
                ))
            }
            Err(error) => return Err(error),
        };
        state.fault.set(Some(fault));
        Err(InvalidData.into())
    }
}

struct Counted<R>(R, Rc<Unpacking>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.packed.set(self.1.packed.get() + read as u64);
        Ok(read)
    }
}
