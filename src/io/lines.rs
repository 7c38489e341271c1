//! A stream as numbered lines of text, whatever its compression, encoding and line ends.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::rc::Rc;

use bzip2::read::MultiBzDecoder;
use encoding_rs_rw::{DecodingReader, MalformedError};
use flate2::read::MultiGzDecoder;
use memchr::memchr3;

use super::ReadOptions;
use super::fault::{Fault, Parsed, refuse};
use super::limits::{Limit, Limits};

#[derive(Default)]
struct Line {
    text: String,
    /// Whether U+FFFD stands for bytes that could not be decoded.
    is_malformed: bool,
    /// Whether the line before it ended in a CR alone.
    follows_return: bool,
}

pub(super) struct Lines<'a> {
    /// Gives UTF-8.
    source: BufReader<DecodingReader<BufReader<Chunks<'a>>>>,
    unpacking: Rc<Unpacking>,
    /// Whether the last line ended in CR, so that an LF after it ends no other.
    after_return: bool,
    /// The lines that `peek` has read and `advance` has not reached.
    ahead: VecDeque<Line>,
    line: Line,
    number: usize,
    bytes: usize,
    limits: Limits,
    /// What starts a comment, whose bytes need not be text.
    pub(super) comment: Option<char>,
}

impl<'a> Lines<'a> {
    /// A byte-order mark wins over the option `encoding`.
    pub(super) fn new(reader: &'a mut dyn Read, options: &ReadOptions) -> Parsed<Self> {
        let unpacking = Rc::default();
        let bytes = unpacked(reader, options.limits, &unpacking)?;
        let text = DecodingReader::new(bytes, options.named_encoding()?.new_decoder());
        Ok(Self {
            source: BufReader::new(text),
            unpacking,
            after_return: false,
            ahead: VecDeque::new(),
            line: Line::default(),
            number: 0,
            bytes: 0,
            limits: options.limits,
            comment: None,
        })
    }

    /// The current line, without its end.
    pub(super) fn text(&self) -> &str {
        &self.line.text
    }

    pub(super) fn follows_return(&self) -> bool {
        self.line.follows_return
    }

    /// The current line's number, from 1.
    pub(super) fn number(&self) -> usize {
        self.number
    }

    /// The bytes of text up to the end of the current line.
    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// Moves to the next line, and says whether there is one.
    pub(super) fn advance(&mut self) -> Parsed<bool> {
        self.peek(0)?;
        let Some(line) = self.ahead.pop_front() else {
            return Ok(false);
        };
        (self.number, self.bytes) = (self.number + 1, self.bytes + line.text.len() + 1);
        if line.is_malformed
            && !self.starts_comment(line.text.split('\u{FFFD}').next().unwrap_or_default())
        {
            let cause = "this line is not UTF-8, or not in the encoding that was named: save the file as UTF-8, or \
                         name its encoding, such as windows-1252, gbk or shift_jis, with the option `encoding`";
            return Err(Fault::new(cause).at_line(self.number));
        }
        self.line = line;
        Ok(true)
    }

    fn starts_comment(&self, text: &str) -> bool {
        let code = self.comment.and_then(|mark| text.split_once(mark));
        code.is_some_and(|(code, _)| code.matches(['"', '\'']).count() % 2 == 0)
    }

    /// The line that `advance` would reach after passing over `skipped` others.
    pub(super) fn peek(&mut self, skipped: usize) -> Parsed<Option<&str>> {
        while self.ahead.len() <= skipped {
            let number = self.number + self.ahead.len() + 1;
            match self.fetch().map_err(|fault| fault.at_line(number))? {
                Some(line) => self.ahead.push_back(line),
                None => break,
            }
        }
        Ok(self.ahead.get(skipped).map(|line| &*line.text))
    }

    /// The remaining lines, each ending in `\n`.
    pub(super) fn read_to_end(&mut self) -> Parsed<String> {
        let mut text = String::new();
        while self.advance()? {
            text.try_reserve(self.text().len() + 1)?;
            text.extend([self.text(), "\n"]);
        }
        Ok(text)
    }

    /// Reads up to the next LF, CRLF or CR. Python on Windows can also write CRCRLF.
    fn fetch(&mut self) -> Parsed<Option<Line>> {
        let (mut bytes, mut line) = (Vec::new(), Line::default());
        loop {
            let rest = match self.source.fill_buf() {
                Err(error) if MalformedError::wrapped_in(&error).is_some() => {
                    (line.is_malformed, self.after_return) = (true, false);
                    self.limits.check(Limit::LineBytes, bytes.len())?;
                    bytes.extend("\u{FFFD}".bytes());
                    continue;
                }
                Ok([]) if bytes.is_empty() => return Ok(None),
                rest => rest.map_err(|error| self.unpacking.explain(error))?,
            };
            if std::mem::take(&mut self.after_return) {
                let feed = [&b"\n"[..], b"\r\n"]
                    .into_iter()
                    .find(|end| rest.starts_with(end));
                line.follows_return = feed.is_none();
                self.source.consume(feed.map_or(0, <[u8]>::len));
                continue;
            }
            let length = memchr3(b'\n', b'\r', 0, rest).unwrap_or(rest.len());
            let end = rest.get(length).copied();
            self.limits.check(Limit::LineBytes, bytes.len() + length)?;
            bytes.extend_from_slice(&rest[..length]);
            self.source.consume(length + usize::from(end.is_some()));
            match end {
                Some(0) => refuse!(
                    "a zero byte: the file is damaged, is not text, or is UTF-16 and needs the option `encoding`"
                ),
                None if length > 0 => continue,
                _ => self.after_return = end == Some(b'\r'),
            }
            // Files that were joined keep their byte-order marks, and DOS ended a file in Ctrl-Z.
            if bytes.starts_with("\u{FEFF}".as_bytes()) {
                bytes.drain(..3);
            }
            bytes.pop_if(|last| *last == 0x1A);
            line.text = String::from_utf8(bytes).map_err(io::Error::other)?;
            return Ok(Some(line));
        }
    }
}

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

/// What the readers in the stack of decoders share with [`Lines`].
#[derive(Default)]
struct Unpacking {
    /// The packed bytes consumed.
    packed: Cell<u64>,
    /// Why unpacking failed, which an `io::Error` cannot carry through the text decoder.
    fault: Cell<Option<Fault>>,
}

impl Unpacking {
    fn explain(&self, error: io::Error) -> Fault {
        self.fault.take().unwrap_or_else(|| error.into())
    }
}

/// The stream's content, without gzip or bzip2. Each `fill_buf` gives a whole chunk, or all that is left.
fn unpacked<'a>(
    reader: &'a mut dyn Read,
    limits: Limits,
    state: &Rc<Unpacking>,
) -> Parsed<BufReader<Chunks<'a>>> {
    let mut head = Vec::new();
    reader.take(SIGNATURE).read_to_end(&mut head)?;
    let reader = Cursor::new(head.clone()).chain(reader);
    let counted = |reader| Counted(reader, state.clone());
    let (stream, is_packed): (Box<dyn Read + 'a>, _) = match head[..] {
        [0x1F, 0x8B, ..] => (Box::new(MultiGzDecoder::new(counted(reader))), true),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, 0x41 | 0x72] => {
            (Box::new(MultiBzDecoder::new(counted(reader))), true)
        }
        _ => (Box::new(reader), false),
    };
    let chunks = Chunks {
        stream,
        state: is_packed.then(|| state.clone()),
        unpacked: 0,
        limits,
    };
    let mut content = BufReader::with_capacity(CHUNK, chunks);
    let start = (content.fill_buf()).map_err(|error| state.explain(error).at_line(1))?;
    if let Some((_, what)) = FOREIGN.iter().find(|(magic, _)| start.starts_with(magic)) {
        refuse!("the file is {what}");
    }
    Ok(content)
}

/// Fills each buffer that it is given, within the limit on unpacked bytes. So a small file's
/// checksum is tested before its damaged text can be blamed.
struct Chunks<'a> {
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
