//! A stream as numbered lines of text, whatever its encoding and line ends.

use std::collections::VecDeque;
use std::io::{BufRead, Read};

use memchr::memchr3;

use super::encoding::{decode_line, read_fault, without_utf16};
use super::fault::{Parsed, refuse};
use super::limits::{Limit, Limits};
use super::unpack::unpacked;

pub(super) struct Lines<'a> {
    source: Box<dyn BufRead + 'a>,
    /// Whether the last line ended in CR, so that an LF after it ends no other.
    after_return: bool,
    raw: Vec<u8>,
    /// The lines that `peek` has decoded and `advance` has not reached.
    ahead: VecDeque<String>,
    text: String,
    number: usize,
    bytes: usize,
    limits: Limits,
}

impl<'a> Lines<'a> {
    pub(super) fn new(reader: impl Read + 'a, limits: Limits) -> Parsed<Self> {
        Ok(Self {
            source: without_utf16(unpacked(reader, limits)?)?,
            after_return: false,
            raw: Vec::new(),
            ahead: VecDeque::new(),
            text: String::new(),
            number: 0,
            bytes: 0,
            limits,
        })
    }

    /// The current line, without its end.
    pub(super) fn text(&self) -> &str {
        &self.text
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
        if let Some(line) = self.ahead.pop_front() {
            self.text = line;
        } else if self.fetch()? {
            decode_line(&self.raw, &mut self.text);
        } else {
            return Ok(false);
        }
        self.number += 1;
        self.bytes += self.text.len() + 1;
        Ok(true)
    }

    /// The line that `advance` would reach after passing over `skipped` others.
    pub(super) fn peek(&mut self, skipped: usize) -> Parsed<Option<&str>> {
        while self.ahead.len() <= skipped && self.fetch()? {
            let mut line = String::new();
            decode_line(&self.raw, &mut line);
            self.ahead.push_back(line);
        }
        Ok(self.ahead.get(skipped).map(String::as_str))
    }

    /// The remaining lines, each ending in `\n`.
    pub(super) fn read_to_end(&mut self) -> Parsed<String> {
        let mut text = String::new();
        while self.advance()? {
            text.try_reserve(self.text.len() + 1)?;
            text.extend([&self.text, "\n"]);
        }
        Ok(text)
    }

    fn fetch(&mut self) -> Parsed<bool> {
        let line = self.number + self.ahead.len() + 1;
        self.fill_raw().map_err(|fault| fault.at_line(line))
    }

    /// Puts the bytes before the next LF, CRLF or CR in `raw`.
    fn fill_raw(&mut self) -> Parsed<bool> {
        self.raw.clear();
        loop {
            let rest = self.source.fill_buf().map_err(read_fault)?;
            if rest.is_empty() {
                return Ok(!self.raw.is_empty());
            }
            if std::mem::take(&mut self.after_return) && rest[0] == b'\n' {
                self.source.consume(1);
                continue;
            }
            let length = memchr3(b'\n', b'\r', 0, rest).unwrap_or(rest.len());
            let end = rest.get(length).copied();
            (self.limits).check(Limit::LineBytes, self.raw.len() + length)?;
            self.raw.extend_from_slice(&rest[..length]);
            self.source.consume(length + usize::from(end.is_some()));
            match end {
                Some(0) => refuse!("a zero byte: the file is damaged, or is not text"),
                Some(end) => {
                    self.after_return = end == b'\r';
                    return Ok(true);
                }
                None => {}
            }
        }
    }
}
