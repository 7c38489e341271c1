//! The words, quoted texts and lists within one line of an ARFF file.

use std::borrow::Cow;

use crate::error::quoted;
use crate::io::fault::{Parsed, refuse};

/// A value, or `None` for a bare `?`.
pub(super) type Value<'a> = Option<Cow<'a, str>>;

/// A number as Java reads it, which allows `2.5f` and `2.5d`.
#[inline]
pub(super) fn number(text: &str) -> Option<f64> {
    let typed = || text.strip_suffix(['f', 'F', 'd', 'D'])?.parse().ok();
    text.parse().ok().or_else(typed)
}

/// What ends a bare value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Weka's own rules: a comma is one more kind of space, and `%` starts a comment anywhere.
    Weka,
    /// What other programs write: each comma ends a value, which may be `very good` or `50%`.
    Commas,
    /// The same, but a space ends a value too.
    Spaces,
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
        self.take_until(|byte| byte > b' ');
        self.0.bytes().next().filter(|&byte| byte != b'%')
    }

    /// Passes over the comma after a value, or in Weka's dialect over any number of them.
    #[inline]
    pub(super) fn skip_separator(&mut self, dialect: Dialect) {
        while self.eat(b',') && dialect == Dialect::Weka {}
    }

    pub(super) fn skip_commas(&mut self) {
        self.skip_separator(Dialect::Weka);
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

    /// A word such as `@data` or `numeric`, in lower case.
    pub(super) fn keyword(&mut self) -> Parsed<String> {
        self.skip_commas();
        let word = match self.peek() {
            Some(quote @ (b'\'' | b'"')) => self.unquote(quote)?,
            _ => (self.take_until(|byte| byte <= b' ' || b",%{[('\"".contains(&byte))).into(),
        };
        Ok(word.to_ascii_lowercase())
    }

    /// A name. Unless it is quoted, backslashes and apostrophes are literal.
    pub(super) fn word(&mut self) -> Parsed<Cow<'a, str>> {
        Ok(match self.peek() {
            Some(quote @ (b'\'' | b'"')) => self.unquote(quote)?,
            _ => (self.take_until(|byte| byte.is_ascii_whitespace() || byte == b'{')).into(),
        })
    }

    #[inline]
    pub(super) fn value(&mut self, dialect: Dialect) -> Parsed<Value<'a>> {
        if let Some(quote @ (b'\'' | b'"')) = self.peek() {
            return self.unquote(quote).map(Some);
        }
        let start = self.0;
        let ends_word = |byte| {
            matches!(byte, b',' | b'{' | b'}' | ..=b' ')
                || (byte == b'%' && dialect == Dialect::Weka)
        };
        let mut bare = self.take_until(ends_word);
        while dialect == Dialect::Commas && self.0.starts_with(' ') {
            self.0 = self.0.trim_start_matches(' ');
            if self.0.starts_with('%') || self.take_until(ends_word).is_empty() {
                break;
            }
            bare = &start[..start.len() - self.0.len()];
        }
        Ok((bare != "?").then_some(bare.into()))
    }

    /// The `{2.5}` that may end a row or an attribute.
    pub(super) fn weight(&mut self) -> Parsed<Option<f64>> {
        self.skip_commas();
        if !self.eat(b'{') {
            return Ok(None);
        }
        let text = self.value(Dialect::Commas)?.unwrap_or("?".into());
        let weight = number(&text).filter(|weight| weight.is_finite() && *weight >= 0.0);
        if weight.is_none() || !self.eat(b'}') {
            refuse!(
                "a weight is a number from 0 up in braces, as in `{{2.5}}`, but found {}",
                quoted(&text)
            );
        }
        self.skip_commas();
        Ok(weight)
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
