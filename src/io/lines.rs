//! A stream as numbered lines of text, whatever its encoding and line ends.

use std::collections::VecDeque;
use std::io::Read;

use encoding_rs::WINDOWS_1252;

use super::fault::{Parsed, refuse};
use super::limits::{Limit, Limits};
use super::unpack::Unpacked;

pub(super) struct Lines<'a> {
    source: Unpacked<'a>,
    chunk: Vec<u8>,
    /// How much of `chunk` has been used.
    used: usize,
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
            source: Unpacked::new(reader, limits)?,
            chunk: Vec::new(),
            used: 0,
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
            decode(&self.raw, &mut self.text);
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
            decode(&self.raw, &mut line);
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
            if self.used == self.chunk.len() {
                self.used = 0;
                if !self.source.refill(&mut self.chunk)? {
                    return Ok(!self.raw.is_empty());
                }
            }
            if std::mem::take(&mut self.after_return) && self.chunk[self.used] == b'\n' {
                self.used += 1;
            }
            let rest = &self.chunk[self.used..];
            let end = rest
                .iter()
                .position(|byte| matches!(byte, b'\n' | b'\r' | 0));
            let part = &rest[..end.unwrap_or(rest.len())];
            (self.limits).check(Limit::LineBytes, self.raw.len() + part.len())?;
            self.raw.extend_from_slice(part);
            self.used += part.len();
            if let Some(end) = end {
                if rest[end] == 0 {
                    refuse!("a zero byte: the file is damaged, or is not text");
                }
                self.after_return = rest[end] == b'\r';
                self.used += 1;
                return Ok(true);
            }
        }
    }
}

/// Each line is decoded alone, since a UTF-8 file may have a comment from a Latin-1 editor.
fn decode(raw: &[u8], text: &mut String) {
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
