//! A workbook, Parquet or Arrow file, which is read at any place, and what it may unpack to.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use super::content::Content;
use super::fault::{Fault, Parsed};
use super::limits::Limits;

trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// Each clone has a position of its own.
#[derive(Clone)]
pub(super) struct BinaryFile {
    bytes: Arc<Mutex<dyn Seekable>>,
    position: u64,
    pub(super) length: u64,
    /// The length before gzip or bzip2 was undone.
    packed: u64,
    pub(super) limits: Limits,
}

impl BinaryFile {
    /// A stream, a pipe or a packed file is held in memory.
    pub(super) fn new(
        mut content: Content<'_>,
        file: Option<&File>,
        limits: Limits,
    ) -> Parsed<Self> {
        let (bytes, length): (Arc<Mutex<dyn Seekable>>, u64) = match file {
            Some(file) if content.packed_size().is_none() && file.metadata()?.is_file() => (
                Arc::new(Mutex::new(file.try_clone()?)),
                file.metadata()?.len(),
            ),
            _ => {
                let mut bytes = Vec::new();
                let length = content.bytes.read_to_end(&mut bytes);
                let length = length.map_err(|error| content.unpacking.explain(error))?;
                (Arc::new(Mutex::new(Cursor::new(bytes))), length as u64)
            }
        };
        Ok(Self {
            bytes,
            position: 0,
            length,
            packed: content.packed_size().unwrap_or(length),
            limits,
        })
    }

    pub(super) fn reader(&self, position: u64) -> BufReader<Self> {
        BufReader::new(Self {
            position,
            ..self.clone()
        })
    }

    /// A length beyond the end of the file is refused before its memory is allocated.
    #[cfg(feature = "parquet")]
    pub(super) fn slice(&self, start: u64, length: u64) -> Parsed<Vec<u8>> {
        if start
            .checked_add(length)
            .is_none_or(|end| end > self.length)
        {
            return Err(damaged("a part lies beyond its end"));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        bytes.resize(length as usize, 0);
        self.reader(start).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn most_unpacked(&self) -> u64 {
        self.limits.most_unpacked(self.packed)
    }

    #[inline]
    pub(super) fn check_unpacked(&self, unpacked: u64) -> Parsed<()> {
        self.limits.check_unpacked(unpacked, self.packed)
    }

    /// The size of text that the other limits allow for, if the cells take `cell_bytes`. A file that is packed
    /// unusually well gets no more room for that.
    pub(super) fn size_as_text(&self, cell_bytes: u64) -> usize {
        const USUAL_PACKING: u64 = 8;
        cell_bytes.min(self.packed.saturating_mul(USUAL_PACKING)) as usize
    }
}

impl Read for BinaryFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        bytes.seek(SeekFrom::Start(self.position.min(self.length)))?;
        let read = bytes.read(buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for BinaryFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// A decoder's complaint, which may quote the file.
pub(super) fn damaged(cause: impl Display) -> Fault {
    const LONGEST: usize = 200;
    let cause: String = cause.to_string().chars().take(LONGEST).collect();
    let cause = cause.replace(char::is_control, " ");
    Fault::new(format!("the file is cut short or damaged ({cause})"))
}

/// Other crates' decoders can panic on a damaged file, which must be an error.
pub(super) fn without_panic<T>(decode: impl FnOnce() -> Parsed<T>) -> Parsed<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| Err(damaged("it is inconsistent")))
}
