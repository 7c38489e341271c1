//! Reading a file or a stream with the reader of its format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::fault::{Fault, Parsed, refuse};
use super::format::Format;
use super::lines::Lines;
use super::options::ReadOptions;
use super::{arff, csv, libsvm};
use crate::data::MultiLabelData;
use crate::error::Result;

/// Reads an ARFF or LIBSVM file, plain, gzip or bzip2. A CSV file needs [`ReadOptions`], to say
/// which columns are labels.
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
        let mut lines = Lines::new(reader, self.limits)?;
        let format = match self.format {
            Some(format) => format,
            None => Format::detect(&mut lines, path)?,
        };
        // A test file need not be in the training file's format, for which the options were set.
        let is_strict = self.like.is_none();
        let names_columns = !self.labels.is_empty() || !self.ignore.is_empty();
        match format {
            Format::Csv | Format::Tsv => csv::read(&mut lines, self),
            _ if is_strict && (self.tags.is_some() || !self.categorical.is_empty()) => {
                refuse!("the options `tags` and `categorical` are for CSV, which this file is not")
            }
            Format::Arff => arff::read(&mut lines, self, path),
            Format::Libsvm if is_strict && names_columns => {
                refuse!("a LIBSVM file has no named columns for the option `labels` or `ignore`")
            }
            Format::Libsvm => libsvm::read(&mut lines, self),
        }
    }
}
