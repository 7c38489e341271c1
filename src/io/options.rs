//! The options of reading a file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};

use super::format::Format;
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
/// A column of exactly that name wins over the pattern. The tables are CSV, JSON, workbooks, Parquet, Arrow and a
/// [`Table`](crate::Table).
///
/// | Option | For | Default |
/// |---|---|---|
/// | [`labels`](Self::labels), [`label_count`](Self::label_count) | ARFF, tables | ARFF: the XML file, else `-C`. Others: none |
/// | [`tags`](Self::tags) | tables | none |
/// | [`tag_list`](Self::tag_list) | all | the tags that the rows have |
/// | [`hierarchy`](Self::hierarchy), [`exclusive`](Self::exclusive) | all | the nesting in an ARFF file's XML; no groups |
/// | [`text`](Self::text) | tables; in fastText, it names the one column | the columns that are plainly text |
/// | [`unlabelled`](Self::unlabelled) | all | false |
/// | [`blank_labels`](Self::blank_labels) | ARFF, tables | see [`BlankLabels`] |
/// | [`unknown_label`](Self::unknown_label) | ARFF, tables | only `?`, `NA` and the like |
/// | [`true_label`](Self::true_label), [`false_label`](Self::false_label) | ARFF, tables | only 0/1, yes/no and the like |
/// | [`label_threshold`](Self::label_threshold) | ARFF, tables | other numbers are refused |
/// | [`ignore`](Self::ignore) | ARFF, tables | none |
/// | [`id`](Self::id), [`groups`](Self::groups) | ARFF, tables | a column that is plainly an id; no groups |
/// | [`as_features`](Self::as_features) | ARFF, tables | none |
/// | [`merge_rows`](Self::merge_rows) | all | a file with a row for each label is refused |
/// | [`encoding`](Self::encoding) | all | by the byte-order mark, else UTF-8 |
/// | [`missing`](Self::missing) | tables | only blank, `NA` and the like |
/// | [`day_first`](Self::day_first) | tables | the order that the dates show |
/// | [`exact_spelling`](Self::exact_spelling) | tables, fastText | false |
/// | [`like`](Self::like), [`refit`](Self::refit) | all | the file's own columns |
/// | [`format`](Self::format) | all | by content, else by name, else CSV |
/// | [`xml`](Self::xml) | ARFF | the file beside the data |
/// | [`categorical`](Self::categorical) | tables | the columns that are not numbers |
/// | [`no_header`](Self::no_header) | CSV, workbooks | false |
/// | [`sheet`](Self::sheet) | workbooks | the only one with data |
/// | [`delimiter`](Self::delimiter) | CSV | the comma, semicolon, tab or bar that splits the header |
/// | [`decimal`](Self::decimal) | numbers written as text, except in JSON | the mark that the numbers show |
/// | [`tag_separator`](Self::tag_separator) | tables | the one that the cells show |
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
    pub(super) tag_list: Option<PathBuf>,
    pub(super) hierarchy: Option<PathBuf>,
    pub(super) exclusive: Vec<Vec<String>>,
    pub(super) learns_categories: bool,
    pub(super) text: Vec<String>,
    pub(super) label_count: Option<isize>,
    pub(super) unlabelled: bool,
    pub(super) blank_labels: Option<BlankLabels>,
    pub(super) unknown_label: Option<String>,
    pub(super) true_label: Vec<String>,
    pub(super) false_label: Vec<String>,
    pub(super) label_threshold: Option<f64>,
    pub(super) sheet: Option<String>,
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
    pub(super) tag_separator: Option<String>,
    pub(super) index_base: Option<usize>,
    pub(super) nfeatures: Option<usize>,
    pub(super) nlabels: Option<usize>,
    pub(super) limits: Limits,
}

fn strings(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

fn is_same_word(given: &str, text: &str) -> bool {
    let lower = |word| str::chars(word).flat_map(char::to_lowercase);
    lower(given.trim()).eq(lower(text))
}

fn is_numeral(text: &str) -> bool {
    text.contains(|it: char| it.is_ascii_digit())
}

/// Whether an option's value names the cell `text`, which may stand for a `number`. Only numerals match by
/// value, so `0` does not name `no`.
fn is_same_value(given: &str, text: &str, number: Option<f64>) -> bool {
    let is_same = |number| given.trim().parse() == Ok(number);
    is_same_word(given, text) || (is_numeral(text) && number.is_some_and(is_same))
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

        /// Names further label values that mean present, such as `WAHR` or `2`. They match as
        /// [`unknown_label`](Self::unknown_label) does, and win over a value's usual meaning.
        pub fn true_label(values: impl IntoIterator<Item = impl Into<String>>) => true_label = strings(values);

        /// Names further label values that mean absent, in the same way.
        pub fn false_label(values: impl IntoIterator<Item = impl Into<String>>) => false_label = strings(values);

        /// Makes a label present where its number is at least `threshold`, and absent where it is less. It is for votes,
        /// counts and scores, in a column for each label or beside tags.
        pub fn label_threshold(threshold: f64) => label_threshold = Some(threshold);

        /// Names the sheet of a workbook that holds the table.
        pub fn sheet(name: impl Into<String>) => sheet = Some(name.into());

        /// Reads a CSV file or a sheet whose first line is a row. Its columns are named `1`, `2`, ...
        pub fn no_header(no_header: bool) => no_header;

        /// Takes the labels from a column that lists each row's tags, such as `rain, wind` or
        /// `["rain", "wind"]`. `"tag1,tag2"` names several columns, unless one has just that name.
        pub fn tags(column: impl Into<String>) => tags = Some(column.into());

        /// Reads a file that lists the tags, one to a line, each with an optional description after a tab. A listed tag needs no row:
        /// see [`MultiLabelData::with_tag_list`](crate::MultiLabelData::with_tag_list).
        pub fn tag_list(path: impl AsRef<Path>) => tag_list = Some(path.as_ref().into());

        /// Reads the labels' [hierarchy](crate::MultiLabelData::with_hierarchy) from a CSV file with the columns `child` and `parent`, or
        /// from Mulan's XML. A child has a line for each parent, and a line with a blank parent says nothing.
        pub fn hierarchy(path: impl AsRef<Path>) => hierarchy = Some(path.as_ref().into());

        /// Declares [groups](crate::MultiLabelData::with_exclusive) of labels, of each of which a row has at most one.
        pub fn exclusive(groups: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<String>>>) => exclusive = groups.into_iter().map(strings).collect();

        /// Reads these columns as free text, which the model will [vectorise](crate::Vectoriser). A model
        /// remembers them, so a file that is read [`like`](Self::like) it needs no option.
        pub fn text(columns: impl IntoIterator<Item = impl Into<String>>) => text = strings(columns);

        /// Reads a file that has no labels, so that every column is a feature. A file that is read
        /// [`like`](Self::like) the training data does not need this, but with it any labels are passed over.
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

        /// Fixes the format of a text file, which is otherwise told from its name and content.
        pub fn format(format: Format) => format = Some(format);

        /// Reads these columns as categories, even where they hold numbers, dates or phrases. Among codes
        /// such as `EU` and `US`, `NA` is then a category too.
        pub fn categorical(columns: impl IntoIterator<Item = impl Into<String>>) => categorical = strings(columns);

        /// Keeps these columns as features, even if they look like ids or free text.
        pub fn as_features(columns: impl IntoIterator<Item = impl Into<String>>) => as_features = strings(columns);

        /// Names further marks for a missing cell, such as `-999` or `not measured`. Among labels they mean unknown, except
        /// for a valid value such as 0. Among tags, ids and groups, only those that are no numbers count.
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

        /// Fixes what stands between the tags in a cell: a character, or a text such as `" AND "`.
        pub fn tag_separator(separator: impl Into<String>) => tag_separator = Some(separator.into());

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

    /// Reads a new training file for a [refit](crate::presets::refit) of the model that has this `schema`. It is as
    /// [`Self::like`], except that a column's categories are those of the file.
    pub fn refit(mut self, schema: &Schema) -> Self {
        self.learns_categories = true;
        self.like(schema)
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

    /// The column names and patterns in the options.
    pub(super) fn given_names(&self) -> Vec<&str> {
        let mut names = self.whole_columns();
        names.extend(self.id_column().into_iter().chain(self.groups.as_deref()));
        for list in [&self.labels, &self.as_features] {
            names.extend(list.iter().map(String::as_str));
        }
        names.into_iter().map(str::trim).collect()
    }

    /// The column names that the options and the training data lead one to expect.
    pub(super) fn wanted_names(&self) -> HashSet<&str> {
        let labels = self.labels_in_training().unwrap_or_default();
        let features = self.columns_in_training().unwrap_or_default();
        let mut names = HashSet::from_iter(self.given_names());
        names.extend(labels.iter().map(|label| label.trim()));
        names.extend(features.iter().map(|column| column.name().trim()));
        names
    }

    /// Whether the rows may be meant for prediction, so that even an empty one must be kept.
    pub(super) fn is_for_prediction(&self) -> bool {
        self.like.is_some() || self.unlabelled
    }

    /// Whether the caller has named this mark for a missing cell. `-999` is also `-999.0`.
    #[inline]
    pub(super) fn means_missing(&self, text: &str) -> bool {
        let is_same_number =
            |mark: &str| mark.parse::<f64>().is_ok_and(|it| text.parse() == Ok(it));
        (self.missing.iter()).any(|mark| is_same_word(mark, text) || is_same_number(mark))
    }

    /// The same, where a number is a name and so never a mark.
    pub(super) fn means_missing_word(&self, text: &str) -> bool {
        self.means_missing(text) && text.parse::<f64>().is_err()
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
        (self.unknown_label.as_deref()).is_some_and(|value| is_same_value(value, text, number))
    }

    /// What the options `true_label` and `false_label` say of such a cell.
    pub(super) fn named_truth(&self, text: &str, number: Option<f64>) -> Option<bool> {
        let is_among = |values: &[String]| values.iter().any(|it| is_same_value(it, text, number));
        (is_among(&self.true_label).then_some(true))
            .or(is_among(&self.false_label).then_some(false))
    }

    /// Its number, or 0 or 1 if there is a threshold. A word such as `yes` keeps its meaning.
    pub(super) fn thresholded(&self, text: &str, number: Option<f64>) -> Option<f64> {
        match (number, self.label_threshold) {
            (Some(number), Some(threshold)) if is_numeral(text) => {
                Some((number >= threshold).into())
            }
            _ => number,
        }
    }

    /// Whether an option gives label values another meaning than their usual one.
    pub(super) fn recodes_labels(&self) -> bool {
        !self.true_label.is_empty()
            || !self.false_label.is_empty()
            || self.label_threshold.is_some()
    }

    /// Refuses a label value that has two meanings.
    fn require_distinct_label_values(&self) -> Result<()> {
        let others = self.false_label.iter().chain(&self.unknown_label);
        let pairs = (self.true_label.iter())
            .flat_map(|it| others.clone().map(move |other| ("true_label", it, other)));
        let false_pairs = self
            .false_label
            .iter()
            .filter_map(|it| Some(("false_label", it, self.unknown_label.as_ref()?)));
        for (option, value, other) in pairs.chain(false_pairs) {
            if is_same_value(value, other.trim(), other.trim().parse().ok()) {
                let expected = "a value that no other option for labels names";
                return Err(Error::invalid_parameter(option, quoted(value), expected));
            }
        }
        Ok(())
    }

    pub(super) fn validate(&self) -> Result<()> {
        self.named_encoding()?;
        self.require_distinct_label_values()?;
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
        if let Some(threshold) = self.label_threshold.filter(|it| !it.is_finite()) {
            return invalid("label_threshold", threshold.to_string(), "a finite number");
        }
        if self.tag_separator.as_deref() == Some("") {
            return invalid("tag_separator", "empty".into(), "one character or more");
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
