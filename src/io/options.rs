//! What a caller can say about a file that the file does not say itself.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::fault::{Fault, Parsed, refuse};
use super::limits::{Limit, Limits};
use super::lines::Lines;
use super::{Format, arff, csv, libsvm};
use crate::data::{MultiLabelData, Schema};
use crate::error::{Error, Result};

/// How to read a data file.
///
/// Where a file is ambiguous, the error names the option that settles it.
///
/// | Option | For | Default |
/// |---|---|---|
/// | [`labels`](Self::labels) | ARFF, CSV | ARFF: the XML file, else `-C`. CSV: none |
/// | [`tags`](Self::tags) | CSV | none |
/// | [`unlabelled`](Self::unlabelled) | all | false |
/// | [`ignore`](Self::ignore) | ARFF, CSV | none |
/// | [`like`](Self::like) | all | the file's own columns |
/// | [`format`](Self::format) | all | by content, else by name, else CSV |
/// | [`xml`](Self::xml) | ARFF | the file beside the data |
/// | [`categorical`](Self::categorical) | CSV | the columns of text |
/// | [`delimiter`](Self::delimiter) | CSV | the comma, semicolon, tab or bar that splits the header |
/// | [`decimal`](Self::decimal) | CSV | the mark that the numbers show |
/// | [`tag_separator`](Self::tag_separator) | CSV | the comma, semicolon or bar in the cells |
/// | [`index_base`](Self::index_base) | LIBSVM | 1, unless an index 0 appears |
/// | [`nfeatures`](Self::nfeatures), [`nlabels`](Self::nlabels) | LIBSVM | up to the highest seen |
/// | [`limit`](Self::limit) | all | see [`Limit`] |
///
/// ```
/// use linfa_multilabel::io::ReadOptions;
///
/// let text = "id;temp;sky;rain\nA;1,5;grey;yes\nB;20;clear;no";
/// let options = ReadOptions::new().labels(["rain"]).ignore(["id"]);
/// let data = options.read_from(text.as_bytes())?;
/// assert_eq!(data.feature_names().unwrap(), ["temp", "sky"]);
/// assert_eq!(data.records().to_dense().row(0).to_vec(), [1.5, 1.0]);
/// # Ok::<(), linfa_multilabel::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    pub(super) ignore: Vec<String>,
    pub(super) labels: Vec<String>,
    pub(super) tags: Option<String>,
    pub(super) unlabelled: bool,
    pub(super) like: Option<Schema>,
    pub(super) xml: Option<PathBuf>,
    pub(super) format: Option<Format>,
    pub(super) categorical: Vec<String>,
    pub(super) delimiter: Option<char>,
    pub(super) decimal: Option<char>,
    pub(super) tag_separator: Option<char>,
    pub(super) index_base: Option<usize>,
    pub(super) nfeatures: Option<usize>,
    pub(super) nlabels: Option<usize>,
    pub(super) limits: Limits,
}

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl ReadOptions {
    /// The defaults, with which [`read`](super::read) works.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves these columns of an ARFF or CSV file out.
    pub fn ignore(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.ignore = strings(columns);
        self
    }

    /// Takes these columns as the labels, in this order. In an ARFF file this overrides the XML
    /// file and `-C`. An empty list sets nothing.
    pub fn labels(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.labels = strings(columns);
        self
    }

    /// Takes the labels from a CSV column that lists each row's tags, such as `rain, wind`.
    pub fn tags(mut self, column: impl Into<String>) -> Self {
        self.tags = Some(column.into());
        self
    }

    /// Reads a file that has no labels, so that every column is a feature. A file that is read
    /// [`like`](Self::like) the training data does not need this.
    pub fn unlabelled(mut self, unlabelled: bool) -> Self {
        self.unlabelled = unlabelled;
        self
    }

    /// Reads a test file into the columns and labels of a model's or a data set's `schema()`.
    ///
    /// Columns are matched by name and coded as in training, and other columns are left out. A
    /// label that has no column is unknown. A tag or LIBSVM label that training lacked becomes a
    /// further label, after the known ones, and [`evaluate`](crate::validation::evaluate) counts
    /// it as a miss. The columns that the other options name may be absent, so the training
    /// file's options will do.
    pub fn like(mut self, schema: &Schema) -> Self {
        self.like = Some(schema.clone());
        self
    }

    /// Takes an ARFF file's labels from this Mulan XML file, and not from the one beside it.
    pub fn xml(mut self, path: impl AsRef<Path>) -> Self {
        self.xml = Some(path.as_ref().into());
        self
    }

    /// Fixes the format, which is otherwise told from the file's name and content.
    pub fn format(mut self, format: Format) -> Self {
        self.format = Some(format);
        self
    }

    /// Reads these columns of a CSV file as categories, even where they hold numbers.
    pub fn categorical(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.categorical = strings(columns);
        self
    }

    /// Fixes the ASCII character between the cells of a CSV file.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Fixes the decimal mark of a CSV file, `'.'` or `','`. The other then divides thousands.
    pub fn decimal(mut self, mark: char) -> Self {
        self.decimal = Some(mark);
        self
    }

    /// Fixes the character between the tags in a cell.
    pub fn tag_separator(mut self, separator: char) -> Self {
        self.tag_separator = Some(separator);
        self
    }

    /// Fixes the index, 0 or 1, of a LIBSVM file's first feature.
    #[doc(alias = "zero_based")]
    pub fn index_base(mut self, base: usize) -> Self {
        self.index_base = Some(base);
        self
    }

    /// Fixes the number of features of a LIBSVM file, and refuses an index beyond them.
    pub fn nfeatures(mut self, count: usize) -> Self {
        self.nfeatures = Some(count);
        self
    }

    /// Fixes the number of labels of a LIBSVM file, and refuses a label beyond them.
    pub fn nlabels(mut self, count: usize) -> Self {
        self.nlabels = Some(count);
        self
    }

    /// Raises or lowers a limit.
    pub fn limit(mut self, limit: Limit, most: u64) -> Self {
        self.limits.set(limit, most);
        self
    }

    /// Reads a file, plain, gzip or bzip2.
    ///
    /// # Errors
    /// [`Error::Parse`] if the file is malformed or ambiguous,
    /// [`Error::LimitExceeded`] past a [`Limit`],
    /// [`Error::Io`] if it cannot be read, and
    /// [`Error::InvalidParameter`] if an option is out of range or contradicts another.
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

    fn validate(&self) -> Result<()> {
        let invalid =
            |name, value: String, expected| Err(Error::invalid_parameter(name, value, expected));
        let is_reserved = |it: &char| !it.is_ascii() || matches!(it, '"' | '\n' | '\r');
        if let Some(delimiter) = self.delimiter.filter(is_reserved) {
            let expected = "an ASCII character other than a quote or a line end";
            return invalid("delimiter", format!("{delimiter:?}"), expected);
        }
        if let Some(mark) = self.decimal.filter(|mark| !matches!(mark, '.' | ',')) {
            return invalid("decimal", format!("{mark:?}"), "'.' or ','");
        }
        if let Some(base) = self.index_base.filter(|&base| base > 1) {
            return invalid("index_base", base.to_string(), "0 or 1");
        }
        match (
            !self.labels.is_empty(),
            self.tags.is_some(),
            self.unlabelled,
        ) {
            (true, true, _) => invalid("tags", "set".into(), "unset if `labels` is set"),
            (true, _, true) | (_, true, true) => invalid(
                "unlabelled",
                "set".into(),
                "unset if `labels` or `tags` is set",
            ),
            _ => Ok(()),
        }
    }
}
