//! The file formats, and the options of reading a file.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};

use super::limits::{Limit, Limits};
use crate::data::{Column, Schema};
use crate::error::{Error, Result, quoted};

/// What an empty label cell means. It parses from `"absent"` or `"unknown"`.
///
/// Unless [`ReadOptions::blank_labels`] is set, an empty cell is unknown, as are a `null` and a
/// missing key in JSON. But it is absent among labels that are marked with `x`, and an empty cell
/// of tags has no tags. A label that has only 1s and such cells, or only 1s and `NA`, is refused until this is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlankLabels {
    /// The row does not have the label.
    Absent,
    /// Nobody knows whether it has.
    Unknown,
}

impl FromStr for BlankLabels {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "absent" => Ok(Self::Absent),
            "unknown" => Ok(Self::Unknown),
            _ => Err(Error::invalid_parameter(
                "blank_labels",
                format!("`{word}`"),
                "absent or unknown",
            )),
        }
    }
}

/// How to read a data file.
///
/// Where a file is ambiguous, the error names the option that settles it. An option that takes
/// columns also takes patterns such as `Class*`, where `*` is any text and `?` any one character.
/// A column of exactly that name wins over the pattern.
///
/// | Option | For | Default |
/// |---|---|---|
/// | [`labels`](Self::labels), [`label_count`](Self::label_count) | ARFF, CSV, JSON Lines | ARFF: the XML file, else `-C`. Others: none |
/// | [`tags`](Self::tags) | CSV, JSON Lines | none |
/// | [`text`](Self::text) | CSV, JSON Lines; in fastText, it names the one column | the columns that are plainly text |
/// | [`unlabelled`](Self::unlabelled) | all | false |
/// | [`blank_labels`](Self::blank_labels) | ARFF, CSV, JSON Lines | see [`BlankLabels`] |
/// | [`unknown_label`](Self::unknown_label) | ARFF, CSV, JSON Lines | only `?`, `NA` and the like |
/// | [`ignore`](Self::ignore) | ARFF, CSV, JSON Lines | none |
/// | [`id`](Self::id), [`groups`](Self::groups) | ARFF, CSV, JSON Lines | a column that is plainly an id; no groups |
/// | [`as_features`](Self::as_features) | ARFF, CSV, JSON Lines | none |
/// | [`merge_rows`](Self::merge_rows) | all | a file with a row for each label is refused |
/// | [`encoding`](Self::encoding) | all | by the byte-order mark, else UTF-8 |
/// | [`missing`](Self::missing) | CSV, JSON Lines | only blank, `NA` and the like |
/// | [`day_first`](Self::day_first) | CSV, JSON Lines | the order that the dates show |
/// | [`exact_spelling`](Self::exact_spelling) | CSV, JSON Lines, fastText | false |
/// | [`like`](Self::like) | all | the file's own columns |
/// | [`format`](Self::format) | all | by content, else by name, else CSV |
/// | [`xml`](Self::xml) | ARFF | the file beside the data |
/// | [`categorical`](Self::categorical) | CSV, JSON Lines | the columns that are not numbers |
/// | [`no_header`](Self::no_header) | CSV | false |
/// | [`delimiter`](Self::delimiter) | CSV | the comma, semicolon, tab or bar that splits the header |
/// | [`decimal`](Self::decimal) | CSV | the mark that the numbers show |
/// | [`tag_separator`](Self::tag_separator) | CSV, JSON Lines | the one that the cells show |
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
    pub(super) id: Option<String>,
    pub(super) groups: Option<String>,
    pub(super) labels: Vec<String>,
    pub(super) tags: Option<String>,
    pub(super) text: Vec<String>,
    pub(super) label_count: Option<isize>,
    pub(super) unlabelled: bool,
    pub(super) blank_labels: Option<BlankLabels>,
    pub(super) unknown_label: Option<String>,
    pub(super) no_header: bool,
    pub(super) like: Option<Schema>,
    pub(super) xml: Option<PathBuf>,
    pub(super) format: Option<Format>,
    pub(super) categorical: Vec<String>,
    pub(super) as_features: Vec<String>,
    pub(super) missing: Vec<String>,
    pub(super) merge_rows: Option<bool>,
    pub(super) day_first: Option<bool>,
    pub(super) exact_spelling: bool,
    pub(super) encoding: Option<String>,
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
    /// The defaults, with which [`read`](super::read()) works.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Leaves these columns out.
        pub fn ignore(columns: impl IntoIterator<Item = impl Into<String>>) => ignore = strings(columns);

        /// Takes this column's text as the rows' [ids](crate::MultiLabelData::ids), and not as a feature. A
        /// model remembers the column, so a file that is read [`like`](Self::like) it needs no option. Without
        /// [`groups`](Self::groups), the rows that share an id are a group.
        pub fn id(column: impl Into<String>) => id = Some(column.into());

        /// Takes this column's text as the rows' [groups](crate::MultiLabelData::with_groups), and not as a
        /// feature. No cell may be missing. It may be the column of the ids.
        pub fn groups(column: impl Into<String>) => groups = Some(column.into());

        /// Takes these columns as the labels, in this order. In an ARFF file this overrides the XML
        /// file and `-C`. An empty list sets nothing.
        pub fn labels(columns: impl IntoIterator<Item = impl Into<String>>) => labels = strings(columns);

        /// Takes the first `count` columns as the labels, or if it is negative the last ones. Ignored
        /// columns, ids and groups do not count. In an ARFF file this overrides the XML file and `-C`.
        pub fn label_count(count: isize) => label_count = Some(count);

        /// Says what an empty label cell means.
        pub fn blank_labels(meaning: BlankLabels) => blank_labels = Some(meaning);

        /// Names a label value that means unknown, such as `-1` or `unsure`. It matches in any case,
        /// and as a number: `-1` is also `-1.0`.
        pub fn unknown_label(value: impl Into<String>) => unknown_label = Some(value.into());

        /// Reads a CSV file whose first line is a row. Its columns are named `1`, `2`, ...
        pub fn no_header(no_header: bool) => no_header;

        /// Takes the labels from a column that lists each row's tags, such as `rain, wind` or
        /// `["rain", "wind"]`. `"tag1,tag2"` names several columns, unless one has just that name.
        pub fn tags(column: impl Into<String>) => tags = Some(column.into());

        /// Reads these columns as free text, which the model will [vectorise](crate::Vectoriser). A model
        /// remembers them, so a file that is read [`like`](Self::like) it needs no option.
        pub fn text(columns: impl IntoIterator<Item = impl Into<String>>) => text = strings(columns);

        /// Reads a file that has no labels, so that every column is a feature. A file that is read
        /// [`like`](Self::like) the training data does not need this.
        pub fn unlabelled(unlabelled: bool) => unlabelled;

        /// Reads a test file into the columns and labels of a model's or a data set's `schema()`.
        ///
        /// Columns are matched by name and coded as in training, and other columns are left out. A
        /// label that has no column is unknown. A tag or LIBSVM label that training lacked becomes a
        /// further label, after the known ones, and [`evaluate`](crate::validation::evaluate) counts
        /// it as a miss. The columns that the other options name may be absent, so the training
        /// file's options will do.
        pub fn like(schema: &Schema) => like = Some(schema.clone());

        /// Takes an ARFF file's labels from this Mulan XML file, and not from the one beside it.
        pub fn xml(path: impl AsRef<Path>) => xml = Some(path.as_ref().into());

        /// Fixes the format, which is otherwise told from the file's name and content.
        pub fn format(format: Format) => format = Some(format);

        /// Reads these columns as categories, even where they hold numbers, dates or phrases. Among codes
        /// such as `EU` and `US`, `NA` is then a category too.
        pub fn categorical(columns: impl IntoIterator<Item = impl Into<String>>) => categorical = strings(columns);

        /// Keeps these columns as features, even if they look like ids or free text.
        pub fn as_features(columns: impl IntoIterator<Item = impl Into<String>>) => as_features = strings(columns);

        /// Names further marks for a missing feature, such as `-999` or `not measured`.
        pub fn missing(marks: impl IntoIterator<Item = impl Into<String>>) => missing = strings(marks);

        /// Says whether the rows with the same id, or else with the same features, are one row that has all their labels.
        pub fn merge_rows(merge: bool) => merge_rows = Some(merge);

        /// Says whether `1/2/2021` is the first of February, and not the second of January.
        pub fn day_first(day_first: bool) => day_first = Some(day_first);

        /// Keeps apart the categories and tags that differ only in case, Unicode form or spacing, as the genotypes
        /// `Aa` and `aa` do.
        pub fn exact_spelling(exact: bool) => exact_spelling;

        /// Names the encoding of a file that has no byte-order mark, by a WHATWG name such as `gbk` or `windows-1252`.
        pub fn encoding(name: impl Into<String>) => encoding = Some(name.into());

        /// Fixes the ASCII character between the cells of a CSV file.
        pub fn delimiter(delimiter: char) => delimiter = Some(delimiter);

        /// Fixes the decimal mark of a CSV file, `'.'` or `','`. The other then divides thousands.
        pub fn decimal(mark: char) => decimal = Some(mark);

        /// Fixes the character between the tags in a cell.
        pub fn tag_separator(separator: char) => tag_separator = Some(separator);

        /// Fixes the index, 0 or 1, of a LIBSVM file's first feature.
        #[doc(alias = "zero_based")]
        pub fn index_base(base: usize) => index_base = Some(base);

        /// Fixes the number of features of a LIBSVM file, and refuses an index beyond them.
        pub fn nfeatures(count: usize) => nfeatures = Some(count);

        /// Fixes the number of labels of a LIBSVM file, and refuses a label beyond them.
        pub fn nlabels(count: usize) => nlabels = Some(count);
    }

    /// Raises or lowers a limit.
    pub fn limit(mut self, limit: Limit, most: u64) -> Self {
        self.limits.set(limit, most);
        self
    }

    /// The column of ids: the one given, or else the training data's.
    pub(super) fn id_column(&self) -> Option<&str> {
        (self.id.as_deref()).or_else(|| self.like.as_ref()?.id_column.as_deref())
    }

    /// The training data's columns, if the file is read like that and they have names.
    pub(super) fn columns_in_training(&self) -> Option<&[Column]> {
        self.like.as_ref()?.columns()
    }

    /// The same for its labels.
    pub(super) fn labels_in_training(&self) -> Option<&[String]> {
        self.like.as_ref()?.label_names()
    }

    /// The text columns of the training data, if the file is read like that.
    pub(super) fn text_in_training(&self) -> impl Iterator<Item = &str> {
        let columns = self.like.as_ref().and_then(|it| it.columns.as_ref());
        (columns.into_iter()).flat_map(|all| all.text_columns().map(Column::name))
    }

    /// The names and patterns of the columns whose cells are taken whole, even if they hold lists or objects.
    pub(super) fn whole_columns(&self) -> Vec<&str> {
        let mut names = Vec::new();
        if let Some(list) = &self.tags {
            names.extend(list.split(',').chain([&**list]));
        }
        for list in [&self.ignore, &self.categorical, &self.text] {
            names.extend(list.iter().map(String::as_str));
        }
        names
    }

    /// Whether the rows may be meant for prediction, so that even an empty one must be kept.
    pub(super) fn is_for_prediction(&self) -> bool {
        self.like.is_some() || self.unlabelled
    }

    /// Whether the caller has named this mark for a missing feature. `-999` is also `-999.0`.
    #[inline]
    pub(super) fn means_missing(&self, text: &str) -> bool {
        let is_same_number =
            |mark: &str| mark.parse::<f64>().is_ok_and(|it| text.parse() == Ok(it));
        (self.missing.iter())
            .any(|mark| mark.trim().eq_ignore_ascii_case(text) || is_same_number(mark))
    }

    pub(super) fn named_encoding(&self) -> Result<&'static Encoding> {
        let Some(name) = &self.encoding else {
            return Ok(UTF_8);
        };
        let expected = "a WHATWG name, such as gbk or windows-1252";
        Encoding::for_label_no_replacement(name.as_bytes())
            .ok_or_else(|| Error::invalid_parameter("encoding", quoted(name), expected))
    }

    /// Whether the options say which columns hold the labels.
    pub(super) fn locates_labels(&self) -> bool {
        !self.labels.is_empty() || self.tags.is_some() || self.label_count.is_some()
    }

    /// Whether only the file itself could say where its labels are.
    pub(super) fn needs_labels(&self) -> bool {
        !self.locates_labels() && !self.unlabelled && self.like.is_none()
    }

    /// `number` is what the label cell `text` stands for, if it stands for one.
    pub(super) fn means_unknown(&self, text: &str, number: Option<f64>) -> bool {
        self.unknown_label.as_deref().is_some_and(|value| {
            let is_same = |number| value.parse() == Ok(number);
            // Only numerals match by value: `0` does not make `no` unknown.
            let is_numeral = text.contains(|c: char| c.is_ascii_digit());
            value.eq_ignore_ascii_case(text) || (is_numeral && number.is_some_and(is_same))
        })
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.named_encoding()?;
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
        if self.label_count == Some(0) {
            return invalid("label_count", "0".into(), "above or below 0");
        }
        let sources = [
            ("labels", !self.labels.is_empty()),
            ("tags", self.tags.is_some()),
            ("label_count", self.label_count.is_some()),
            ("unlabelled", self.unlabelled),
        ];
        let mut set = sources.into_iter().filter(|source| source.1);
        if let (Some((first, _)), Some((second, _))) = (set.next(), set.next()) {
            let expected = format!("unset if `{first}` is set");
            return Err(Error::invalid_parameter(second, "set", expected));
        }
        Ok(())
    }
}

/// The format of a data file. It parses from an extension, such as `"arff"`, `"libsvm"` or `"csv"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// ARFF, dense or sparse, as Mulan and MEKA use it: `.arff`.
    Arff,
    /// Multi-label LIBSVM, with or without the first line of the Extreme Classification
    /// Repository: `.svm`, `.libsvm` or `.svmlight`.
    #[doc(alias = "svmlight", alias = "XC")]
    Libsvm,
    /// A table with a header, read with any delimiter and written with commas: `.csv`.
    Csv,
    /// The same, but written with tabs: `.tsv` or `.tab`.
    Tsv,
    /// A JSON object on each line: `.jsonl` or `.ndjson`. It is only read.
    #[doc(alias = "ndjson")]
    JsonLines,
    /// Lines of text with `__label__` words: `.fasttext` or `.ft`. It is only read.
    FastText,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(extension: &str) -> Result<Self> {
        match extension.to_ascii_lowercase().as_str() {
            "arff" => Ok(Self::Arff),
            "svm" | "libsvm" | "svmlight" => Ok(Self::Libsvm),
            "csv" => Ok(Self::Csv),
            "tsv" | "tab" => Ok(Self::Tsv),
            "jsonl" | "ndjson" | "json" => Ok(Self::JsonLines),
            "fasttext" | "ft" => Ok(Self::FastText),
            _ => Err(Error::invalid_parameter(
                "format",
                format!("`{extension}`"),
                "arff, libsvm, svm, csv, tsv, jsonl or fasttext",
            )),
        }
    }
}

impl Format {
    pub(super) fn of_name(path: &Path) -> Result<Self> {
        extension(&unpacked_name(path)).parse()
    }
}

/// The path without a final `.gz` or `.bz2`.
pub(super) fn unpacked_name(path: &Path) -> PathBuf {
    match extension(path).as_str() {
        "gz" | "bz2" => path.with_extension(""),
        _ => path.into(),
    }
}

pub(super) fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}
