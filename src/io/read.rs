//! Telling the format of a file or a stream, and reading it with that format's reader.

use std::fs::File;
use std::io::Read;
use std::path::Path;

#[cfg(any(feature = "workbooks", feature = "parquet"))]
use super::binary::BinaryFile;
use super::content::Content;
use super::fasttext::{self, has_label};
use super::fault::{Fault, Parsed, refuse};
use super::json::starts_json_array;
use super::lines::Lines;
use super::{Format, ReadOptions, ambiguity, arff, csv, json_rows, libsvm};
use crate::data::MultiLabelData;
use crate::error::Result;

/// Reads an ARFF, LIBSVM or fastText file, or a Parquet or Arrow file with one column of tags. Other tables need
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
        let data = file.and_then(|file| self.parse(&mut &file, Some((&file, path))));
        self.with_declared_labels(data.map_err(|fault| fault.in_file(path))?)
    }

    /// Reads from memory or a stream. No XML file is looked for, so give one with [`Self::xml`].
    ///
    /// # Errors
    /// As [`Self::read`].
    pub fn read_from(&self, mut reader: impl Read) -> Result<MultiLabelData> {
        self.validate()?;
        self.with_declared_labels(self.parse(&mut reader, None)?)
    }

    /// `data` with what other files and options say of its labels.
    pub(super) fn with_declared_labels(&self, data: MultiLabelData) -> Result<MultiLabelData> {
        self.with_taxonomy(self.with_listed_tags(data)?)
    }

    fn parse(&self, reader: &mut dyn Read, file: Option<(&File, &Path)>) -> Parsed<MultiLabelData> {
        let content = Content::new(reader, self.limits)?;
        if let Some(format) = Format::of_signature(content.start()) {
            self.require_options_for(format)?;
            return self.parse_binary(format, content, file.map(|it| it.0));
        }
        let (mut lines, path) = (Lines::new(content, self)?, file.map(|it| it.1));
        let format = match self.format {
            Some(format) => format,
            None => detect_format(&mut lines, path, self)?,
        };
        self.require_options_for(format)?;
        if let (Format::Arff | Format::Libsvm, Some(column)) =
            (format, self.text_in_training().next())
        {
            let file = format.file();
            let cause = format!("this column was text in training, which {file} cannot give");
            return Err(Fault::new(cause).in_column(column));
        }
        match format {
            Format::Arff => arff::read(&mut lines, self, path),
            Format::Libsvm => ambiguity::settle_rows(libsvm::read(&mut lines, self)?, self),
            Format::Csv | Format::Tsv => csv::read(&mut lines, self),
            Format::JsonLines => json_rows::read(&mut lines, self),
            Format::FastText => fasttext::read(&mut lines, self),
            Format::Workbook | Format::Parquet | Format::Arrow => match lines.peek(0) {
                Ok(None) => refuse!("the file is empty"),
                Ok(Some(line)) if line.trim_start().starts_with('<') => refuse!(
                    "the file is a web page or XML, and not {}: open it, and save it in that format",
                    format.file()
                ),
                _ => refuse!(
                    "the file does not start as {} does: it is damaged, or has another format",
                    format.file()
                ),
            },
        }
    }

    #[cfg_attr(
        not(any(feature = "workbooks", feature = "parquet")),
        allow(unused_variables)
    )]
    fn parse_binary(
        &self,
        format: Format,
        content: Content<'_>,
        file: Option<&File>,
    ) -> Parsed<MultiLabelData> {
        let feature = match format {
            #[cfg(feature = "workbooks")]
            Format::Workbook => {
                return super::workbook::read(&BinaryFile::new(content, file, self.limits)?, self);
            }
            #[cfg(not(feature = "workbooks"))]
            Format::Workbook => "workbooks",
            #[cfg(feature = "parquet")]
            Format::Parquet | Format::Arrow => {
                let file = BinaryFile::new(content, file, self.limits)?;
                return super::columnar::read(file, format, self);
            }
            _ => "parquet",
        };
        refuse!(
            "the file is {}, which needs the cargo feature `{feature}` of linfa-multilabel: build with \
             `--features {feature}`, or add it in Cargo.toml",
            format.file()
        )
    }

    /// Refuses an option about columns or labels that could have no effect.
    fn require_options_for(&self, format: Format) -> Parsed<()> {
        // A test file need not be in the training file's format, for which the options were set.
        if self.like.is_some() {
            return Ok(());
        }
        let first_set = |options: &[(&'static str, bool)]| Some(options.iter().find(|it| it.1)?.0);
        let for_columns = first_set(&[
            ("labels", !self.labels.is_empty()),
            ("label_count", self.label_count.is_some()),
            ("ignore", !self.ignore.is_empty()),
            ("id", self.id.is_some()),
            ("groups", self.groups.is_some()),
            ("unknown_label", self.unknown_label.is_some()),
            ("true_label", !self.true_label.is_empty()),
            ("false_label", !self.false_label.is_empty()),
            ("label_threshold", self.label_threshold.is_some()),
            ("blank_labels", self.blank_labels.is_some()),
            ("as_features", !self.as_features.is_empty()),
        ]);
        let for_cells = first_set(&[
            ("tags", self.tags.is_some()),
            ("text", !self.text.is_empty() && format != Format::FastText),
            ("categorical", !self.categorical.is_empty()),
            ("missing", !self.missing.is_empty()),
        ]);
        let file = format.file();
        let has_header = matches!(format, Format::Csv | Format::Tsv | Format::Workbook);
        let is_table = !matches!(format, Format::Arff | Format::Libsvm | Format::FastText);
        match (for_columns, for_cells) {
            _ if self.no_header && !has_header => {
                refuse!("the option `no_header` is for CSV and workbooks, but this is {file}")
            }
            _ if self.sheet.is_some() && format != Format::Workbook => {
                refuse!("the option `sheet` is for workbooks, but this is {file}")
            }
            (_, Some(option)) if !is_table => {
                refuse!("the option `{option}` is for CSV and other tables, but this is {file}")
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
    let named = match named {
        // Many a program exports its CSV under the name of a workbook.
        Some(Format::Workbook) if lines.peek(0).is_ok_and(|it| it.is_some_and(is_plain)) => None,
        Some(format @ (Format::Workbook | Format::Parquet | Format::Arrow)) => return Ok(format),
        named => named,
    };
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

fn is_plain(line: &str) -> bool {
    !line.trim_start().starts_with('<') && !line.contains('\u{FFFD}')
}

/// Any other JSON document counts too, so that its reader can say what it needs instead.
fn is_json(line: &str) -> bool {
    let is_object = line
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"') && rest.contains(':'));
    is_object || ["{", "[", "[]"].contains(&line.trim_end()) || starts_json_array(line)
}

fn is_pair(word: &str) -> bool {
    word.split_once(':').is_some_and(|(index, value)| {
        let is_index = !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
        (is_index || index == "qid") && value.parse::<f64>().is_ok()
    })
}
