//! A stream as numbered lines of text, whatever its encoding and line ends.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use encoding_rs_rw::{DecodingReader, MalformedError};
use memchr::memchr3;

use super::ReadOptions;
use super::content::{Chunks, Content, Unpacking};
use super::fault::{Fault, Parsed, refuse};
use super::format::Format;
use super::json::starts_json_array;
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
    pub(super) fn of(reader: &'a mut dyn Read, options: &ReadOptions) -> Parsed<Self> {
        Self::new(Content::new(reader, options.limits)?, options)
    }

    /// A byte-order mark wins over the option `encoding`.
    pub(super) fn new(content: Content<'a>, options: &ReadOptions) -> Parsed<Self> {
        let (encoding, mut limits) = (options.named_encoding()?, options.limits);
        // A JSON array is often one line, so its reader limits each item instead.
        let start = encoding
            .decode(&content.start()[..content.start().len().min(256)])
            .0;
        if starts_json_array(&start) && options.format.is_none_or(|it| it == Format::JsonLines) {
            limits.set(Limit::LineBytes, u64::MAX);
        }
        let text = DecodingReader::new(content.bytes, encoding.new_decoder());
        Ok(Self {
            source: BufReader::new(text),
            unpacking: content.unpacking,
            after_return: false,
            ahead: VecDeque::new(),
            line: Line::default(),
            number: 0,
            bytes: 0,
            limits,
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
            bytes.try_reserve(length)?;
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
