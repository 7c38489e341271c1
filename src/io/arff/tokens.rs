//! The words, quoted texts and lists within one line of an ARFF file.

use std::borrow::Cow;

use crate::error::quoted;
use crate::io::fault::{Parsed, refuse};

/// A value, or `None` for a bare `?`.
pub(super) type Value<'a> = Option<Cow<'a, str>>;

/// Whether a space ends a bare value, as in `1 0 1`, or belongs to it, as in `very good, bad`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spaces {
    Separate,
    Join,
}

/// The unread part of a line.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    pub(super) fn new(line: &'a str) -> Self {
        Self(line)
    }

    /// The next byte that is not a space, unless the line ends or a comment starts there.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        self.0.bytes().next().filter(|&byte| byte != b'%')
    }

    #[inline]
    pub(super) fn eat(&mut self, symbol: u8) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.0 = &self.0[1..];
        }
        found
    }

    pub(super) fn rest(&self) -> &'a str {
        self.0
    }

    pub(super) fn require_end(&mut self) -> Parsed<()> {
        if self.peek().is_some() {
            refuse!("unexpected {} at the end of the line", quoted(self.0));
        }
        Ok(())
    }

    /// The text before the first ASCII byte at which `ends` holds.
    #[inline]
    fn take_until(&mut self, ends: impl Fn(u8) -> bool) -> &'a str {
        let end = self.0.bytes().position(ends).unwrap_or(self.0.len());
        let (taken, rest) = self.0.split_at(end);
        self.0 = rest;
        taken
    }

    /// A keyword or a name. Unless it is quoted, backslashes and apostrophes are literal.
    pub(super) fn word(&mut self) -> Parsed<Cow<'a, str>> {
        Ok(match self.peek() {
            Some(quote @ (b'\'' | b'"')) => self.unquote(quote)?,
            _ => (self.take_until(|byte| byte.is_ascii_whitespace() || byte == b'{')).into(),
        })
    }

    #[inline]
    pub(super) fn value(&mut self, spaces: Spaces) -> Parsed<Value<'a>> {
        if let Some(quote @ (b'\'' | b'"')) = self.peek() {
            return self.unquote(quote).map(Some);
        }
        let start = self.0;
        let ends_word = |byte| matches!(byte, b',' | b'{' | b'}' | b' ' | b'\t' | b'\x0C');
        let mut bare = self.take_until(ends_word);
        while spaces == Spaces::Join && self.0.starts_with(' ') {
            self.0 = self.0.trim_start_matches(' ');
            if self.0.starts_with('%') || self.take_until(ends_word).is_empty() {
                break;
            }
            bare = &start[..start.len() - self.0.len()];
        }
        Ok((bare != "?").then_some(bare.into()))
    }

    /// Reads values until the line ends or a brace comes. A last comma is allowed.
    pub(super) fn list(&mut self, spaces: Spaces, values: &mut Vec<Value<'a>>) -> Parsed<()> {
        values.clear();
        while !matches!(self.peek(), None | Some(b'{' | b'}')) {
            values.push(self.value(spaces)?);
            self.eat(b',');
        }
        Ok(())
    }

    fn unquote(&mut self, quote: u8) -> Parsed<Cow<'a, str>> {
        let opened = self.0;
        self.0 = &self.0[1..];
        let is_special = |byte| byte == quote || byte == b'\\';
        let mut text = Cow::Borrowed(self.take_until(is_special));
        loop {
            let mut rest = self.0.chars();
            let escaped = match rest.next() {
                Some('\\') => rest.next(),
                Some(_) => {
                    self.0 = rest.as_str();
                    return Ok(text);
                }
                None => None,
            };
            match escaped {
                Some('n') => text.to_mut().push('\n'),
                Some('r') => text.to_mut().push('\r'),
                Some('t') => text.to_mut().push('\t'),
                Some(same @ ('\\' | '\'' | '"' | '%')) => text.to_mut().push(same),
                Some(other) => text.to_mut().extend(['\\', other]),
                None => refuse!("the quote that opens {} is never closed", quoted(opened)),
            }
            self.0 = rest.as_str();
            text.to_mut().push_str(self.take_until(is_special));
        }
    }
}
