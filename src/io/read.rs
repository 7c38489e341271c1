//! Telling the format of a file or a stream, and reading it with that format's reader.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::fasttext::{self, has_label};
use super::fault::{Fault, Parsed, refuse};
use super::lines::Lines;
use super::{Format, ReadOptions, ambiguity, arff, csv, jsonl, libsvm};
use crate::data::MultiLabelData;
use crate::error::Result;

/// Reads an ARFF, LIBSVM or fastText file, plain, gzip or bzip2. CSV and JSON Lines need
/// [`ReadOptions`], to say which columns are labels.
///
/// ```no_run
/// let data = linfa_multilabel::io::read("yeast.arff")?;
/// println!("{}", data.summary());
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
///
/// # Errors
/// As [`ReadOptions::read`].
pub fn read(path: impl AsRef<Path>) -> Result<MultiLabelData> {
    ReadOptions::new().read(path)
}

impl ReadOptions {
    /// Reads a file, plain, gzip or bzip2.
    ///
    /// # Errors
    /// [`Error::Parse`](crate::Error::Parse) if the file is malformed or ambiguous,
    /// [`Error::LimitExceeded`](crate::Error::LimitExceeded) past a [`Limit`](super::Limit),
    /// [`Error::Io`](crate::Error::Io) if it cannot be read, and
    /// [`Error::InvalidParameter`](crate::Error::InvalidParameter) if an option is out of range or
    /// contradicts another.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<MultiLabelData> {
        self.validate()?;
        let path = path.as_ref();
        let file = File::open(path).map_err(Fault::from);
        let data = file.and_then(|mut file| self.parse(&mut file, Some(path)));
        Ok(data.map_err(|fault| fault.in_file(path))?)
    }

    /// Reads from memory or a stream. No XML file is looked for, so give one with [`Self::xml`].
    ///
    /// # Errors
    /// As [`Self::read`].
    pub fn read_from(&self, mut reader: impl Read) -> Result<MultiLabelData> {
        self.validate()?;
        Ok(self.parse(&mut reader, None)?)
    }

    fn parse(&self, reader: &mut dyn Read, path: Option<&Path>) -> Parsed<MultiLabelData> {
        let mut lines = Lines::new(reader, self)?;
        let format = match self.format {
            Some(format) => format,
            None => detect_format(&mut lines, path, self)?,
        };
        // A test file need not be in the training file's format, for which the options were set.
        if self.like.is_none() {
            self.require_options_for(format)?;
        }
        if let (Format::Arff | Format::Libsvm, Some(column)) =
            (format, self.text_in_training().next())
        {
            let cause = "this column was text in training, which only CSV, JSON Lines and fastText files give";
            return Err(Fault::new(cause).in_column(column));
        }
        match format {
            Format::Arff => arff::read(&mut lines, self, path),
            Format::Libsvm => ambiguity::settle_rows(libsvm::read(&mut lines, self)?, self),
            Format::Csv | Format::Tsv => csv::read(&mut lines, self),
            Format::JsonLines => jsonl::read(&mut lines, self),
            Format::FastText => fasttext::read(&mut lines, self),
        }
    }

    /// Refuses an option about columns or labels that could have no effect.
    fn require_options_for(&self, format: Format) -> Parsed<()> {
        let first_set = |options: &[(&'static str, bool)]| Some(options.iter().find(|it| it.1)?.0);
        let for_columns = first_set(&[
            ("labels", !self.labels.is_empty()),
            ("label_count", self.label_count.is_some()),
            ("ignore", !self.ignore.is_empty()),
            ("id", self.id.is_some()),
            ("groups", self.groups.is_some()),
            ("unknown_label", self.unknown_label.is_some()),
            ("blank_labels", self.blank_labels.is_some()),
            ("as_features", !self.as_features.is_empty()),
        ]);
        let for_cells = first_set(&[
            ("tags", self.tags.is_some()),
            ("text", !self.text.is_empty() && format != Format::FastText),
            ("categorical", !self.categorical.is_empty()),
            ("missing", !self.missing.is_empty()),
        ]);
        let file = match format {
            Format::Csv | Format::Tsv => return Ok(()),
            Format::Arff => "an ARFF file",
            Format::Libsvm => "a LIBSVM file",
            Format::JsonLines => "a JSON Lines file",
            Format::FastText => "a fastText file",
        };
        match (for_columns, for_cells) {
            _ if self.no_header => refuse!("the option `no_header` is for CSV, but this is {file}"),
            (_, Some(option)) if format != Format::JsonLines => {
                refuse!("the option `{option}` is for CSV and JSON Lines, but this is {file}")
            }
            (Some(option), _) if matches!(format, Format::Libsvm | Format::FastText) => {
                refuse!("{file} has no named columns for the option `{option}`")
            }
            _ => Ok(()),
        }
    }
}

/// How many lines are looked at for a sign of the format.
const LOOKAHEAD: usize = 1000;

/// Tells the format from the file's content and its name. Content that can be only one format wins over the name.
fn detect_format(
    lines: &mut Lines<'_>,
    path: Option<&Path>,
    options: &ReadOptions,
) -> Parsed<Format> {
    let named = path.and_then(|path| Format::of_name(path).ok());
    for skipped in 0..LOOKAHEAD {
        let Some(line) = lines.peek(skipped)?.map(str::trim_start) else {
            break;
        };
        let first = line.split([' ', '\t', '\'', '"']).next().unwrap_or(line);
        if (["@relation", "@attribute"].iter()).any(|word| first.eq_ignore_ascii_case(word)) {
            return Ok(Format::Arff);
        }
        if is_json(line) && !options.no_header {
            return Ok(Format::JsonLines);
        }
        // The names or the cells of a table may start with `__label__` too.
        if has_label(line)
            && !options.locates_labels()
            && !matches!(named, Some(Format::Csv | Format::Tsv))
        {
            return Ok(Format::FastText);
        }
        let uncommented = line.split(['#', '%']).next().unwrap_or_default();
        let is_label_list = |word: &&str| word.bytes().all(|b| b"0123456789,.+-".contains(&b));
        match (uncommented.split_whitespace()).find(|word| !is_label_list(word)) {
            Some(word) if is_pair(word) => return Ok(Format::Libsvm),
            Some(_) => break,
            None => {}
        }
    }
    // As a table, such a file would be refused for want of an option.
    if options.needs_labels() && matches!(named, None | Some(Format::Csv | Format::Tsv)) {
        for skipped in 0..LOOKAHEAD {
            let first = lines
                .peek(skipped)?
                .and_then(|it| it.split_whitespace().next());
            if first.is_some_and(has_label) {
                return Ok(Format::FastText);
            }
        }
    }
    Ok(named.unwrap_or(Format::Csv))
}

/// A whole JSON document counts too, so that its reader can say what it needs instead.
fn is_json(line: &str) -> bool {
    let is_object = line
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"') && rest.contains(':'));
    is_object || ["{", "["].contains(&line.trim_end()) || line.starts_with("[{\"")
}

fn is_pair(word: &str) -> bool {
    word.split_once(':').is_some_and(|(index, value)| {
        let is_index = !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
        (is_index || index == "qid") && value.parse::<f64>().is_ok()
    })
}
